//! Local settings that can be deleted with no change for anyone.

use foldhash::HashMap;

use super::super::metadata::Metadata;
use super::super::users::Roles;
use crate::format::conf::DEFAULT_STANZA;
use crate::model::{Diagnostic, Document, Map, Node, Origin, Severity, Text, Value};
use crate::source::{Reader, split};

/// What would take a setting's place.
#[derive(Clone, PartialEq)]
struct Replacement {
    origin: Origin,
    key: Text,
    /// The setting's own.
    stanza: Text,
    is_inherited: bool,
}

#[derive(Default)]
pub struct Redundancy {
    /// For each local setting that wins somewhere. Empty once some context needs it.
    replacements: HashMap<Origin, Vec<Replacement>>,
    /// For each key of `[default]`: its value, and in how many contexts it has that one.
    defaults: HashMap<Text, (Value, usize)>,
    contexts: usize,
}

impl Redundancy {
    pub fn add(&mut self, conf: &str, document: &Document) {
        self.contexts += 1;
        for (key, node) in document.top().get(DEFAULT_STANZA).and_then(Node::as_map).into_iter().flat_map(Map::own) {
            let (value, count) = self.defaults.entry(key.name.clone()).or_insert_with(|| (node.value.clone(), 0));
            *count += usize::from(*value == node.value);
        }
        for (name, stanza) in document.top().own().iter().filter_map(|(name, node)| Some((&name.name, node.as_map()?)))
        {
            // In these, a stanza's own key also beats a parent's or a rival stanza's, and is what its children inherit.
            let stands_alone =
                !["props", "inputs", "outputs"].contains(&conf) || conf == "inputs" && name.starts_with(b"monitor://");
            for (key, node) in stanza.own().iter().filter(|(_, node)| is_owners(&node.origin)) {
                let runner_up = node.losers().next().map(|(loser, _)| loser);
                let next = runner_up.or(stanza.get_inherited(&key.name).filter(|_| stands_alone));
                let same = next.filter(|next| next.value == node.value && next.origin.file != node.origin.file);
                let replacement = same.map(|next| Replacement {
                    origin: next.origin.clone(),
                    key: key.name.clone(),
                    stanza: name.clone(),
                    is_inherited: runner_up.is_none(),
                });
                let known =
                    self.replacements.entry(node.origin.clone()).or_insert_with(|| Vec::from_iter(replacement.clone()));
                match replacement {
                    Some(other) if !known.is_empty() && !known.contains(&other) => known.push(other),
                    Some(_) => {}
                    None => known.clear(),
                }
            }
        }
    }

    pub fn findings(&self, reader: &Reader, conf: &str) -> Vec<Diagnostic> {
        let holds_for_all = |origin: &Origin, replacement: &Replacement| {
            let is_one_default =
                || self.defaults.get(&replacement.key).is_some_and(|(_, count)| *count == self.contexts);
            let shares_its_rules = !replacement.is_inherited && owner_of(origin) == owner_of(&replacement.origin);
            (!replacement.is_inherited || is_one_default() && !is_exported_alone(reader, conf, origin, replacement))
                && (shares_its_rules || is_open_to_all(reader, conf, replacement))
        };
        let finding = |(origin, replacements): (&Origin, &Vec<Replacement>)| {
            let first =
                replacements.first().filter(|_| replacements.iter().all(|other| holds_for_all(origin, other)))?;
            let message = format!("without this line, {} would give the same value", first.origin);
            let fix = "delete it, unless it is there to pin the value";
            Some(Diagnostic::warning("redundant", origin.clone(), message, fix).rated(Severity::Note))
        };
        self.replacements.iter().filter_map(finding).collect()
    }
}

fn is_owners(origin: &Origin) -> bool {
    origin.file.contains("/local/") && !origin.file.starts_with("apps/learned/")
}

fn owner_of(origin: &Origin) -> &str {
    split(split(&origin.file).0).0
}

/// A key that is exported without its stanza is all that brings the stanza into other apps.
fn is_exported_alone(
    reader: &Reader,
    conf: &str,
    origin: &Origin,
    Replacement { stanza, key, .. }: &Replacement,
) -> bool {
    Metadata::load(reader, owner_of(origin)).is_ok_and(|metadata| {
        let gate = metadata.gate(conf, true, None).enter(stanza);
        !gate.is_open() && gate.enter(key).is_open()
    })
}

/// Whether a user with no role at all may read it.
fn is_open_to_all(
    reader: &Reader,
    conf: &str,
    Replacement { origin, stanza, key, is_inherited }: &Replacement,
) -> bool {
    let stanza = if *is_inherited { DEFAULT_STANZA } else { stanza };
    let nobody = Roles { names: Default::default(), sees_everything: false };
    Metadata::load(reader, owner_of(origin))
        .is_ok_and(|metadata| metadata.gate(conf, false, Some(&nobody)).enter(stanza).enter(key).is_open())
}
