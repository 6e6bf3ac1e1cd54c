//! Local settings that can all be deleted together, with no change for any app, user or role.
//!
//! Wherever a line may win, some lines below it with the same value could take its place. It is reported only if one
//! of those is sure to stay, and that one is then never reported itself. No user's roles come into this: a line may
//! win wherever an access rule could hide all the lines above it.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use crate::model::SourcePath;
use foldhash::{HashMap, HashSet};

use super::super::confs::{INPUTS, PROPS, is_global_only};
use super::super::context::Context;
use super::super::layout::{FileRole, Layout};
use super::super::metadata::Metadata;
use super::super::roles::Roles;
use crate::format::conf::DEFAULT_STANZA;
use crate::model::{Code, Diagnostic, Document, Map, Node, Origin, Severity, Text, Value};
use crate::source::Reader;

/// Keeps the work linear where very many apps repeat one setting.
const MAX_FALLBACK_LINES: usize = 16;

/// What would take a line's place in one context.
#[derive(PartialEq)]
enum Fallback {
    /// Any of these, strongest first.
    Lines(Vec<Origin>),
    Default {
        origin: Origin,
        key: Text,
    },
}

struct File {
    role: FileRole,
    /// `None` if it can't be read.
    metadata: Option<Arc<Metadata>>,
}

/// One key in one context.
struct Slot<'a> {
    context: Context<'a>,
    name: &'a Text,
    stanza: &'a Map,
    key: &'a Text,
}

pub struct Redundancy<'a> {
    reader: &'a Reader<'a>,
    layout: &'a Layout,
    conf: &'a str,
    files: HashMap<SourcePath, Option<Rc<File>>>,
    /// For each local line that may win, a fallback for each context. `None` once some context needs the line.
    fallbacks: HashMap<Origin, Option<Vec<Fallback>>>,
    /// The local lines that do win somewhere. Others may be reported as repeated, or as never winning.
    winners: HashSet<Origin>,
    /// For each key of `[default]`: its value, and in how many contexts every role has that one.
    defaults: HashMap<Text, (Value, usize)>,
    contexts: usize,
}

impl<'a> Redundancy<'a> {
    pub fn new(reader: &'a Reader<'a>, layout: &'a Layout, conf: &'a str) -> Redundancy<'a> {
        let (files, fallbacks, winners, defaults) = Default::default();
        Redundancy { reader, layout, conf, files, fallbacks, winners, defaults, contexts: 0 }
    }

    /// `document` is merged with no access rule applied.
    pub fn add(&mut self, context: Context, document: &Document) {
        self.contexts += 1;
        for (name, node) in document.top().own() {
            let Some(stanza) = node.as_map() else { continue };
            for (key, winner) in stanza.own() {
                let slot = Slot { context, name: &name.name, stanza, key: &key.name };
                if *name.name == *DEFAULT_STANZA && self.is_open_to_all(&slot, winner) {
                    let (value, count) = self.defaults.entry(key.name.clone()).or_insert((winner.value.clone(), 0));
                    *count += usize::from(*value == winner.value);
                }
                self.add_key(&slot, winner);
            }
        }
    }

    fn add_key(&mut self, slot: &Slot, winner: &Node) {
        if self.is_administrators(&winner.origin) {
            self.winners.insert(winner.origin.clone());
        } else if winner.losers().next().is_none() {
            return;
        }
        let lines: Vec<&Node> = std::iter::once(winner).chain(winner.losers().map(|(loser, _)| loser)).collect();
        for (rank, line) in lines.iter().enumerate() {
            let is_always_beaten = rank > 0 && self.have_one_owner(&lines[rank - 1].origin, &line.origin);
            if !is_always_beaten && self.is_administrators(&line.origin) {
                let fallback = self.fallback(slot, line, &lines[rank + 1..]);
                let known = self.fallbacks.entry(line.origin.clone()).or_insert(Some(Vec::new()));
                match (known.as_mut(), fallback) {
                    (Some(known), Some(fallback)) if known.last() != Some(&fallback) => known.push(fallback),
                    (_, Some(_)) => {}
                    (_, None) => *known = None,
                }
            }
            if rank + 1 == lines.len() || self.is_open_to_all(slot, line) {
                break;
            }
        }
    }

    fn fallback(&mut self, slot: &Slot, line: &Node, below: &[&Node]) -> Option<Fallback> {
        if below.is_empty() {
            return self.default_fallback(slot, line);
        }
        let mut origins = Vec::new();
        for next in below.iter().take(MAX_FALLBACK_LINES).take_while(|next| next.value == line.value) {
            if self.have_one_owner(&line.origin, &next.origin) || self.is_open_to_all(slot, next) {
                origins.push(next.origin.clone());
                if !self.is_administrators(&next.origin) {
                    break;
                }
            }
        }
        if origins.is_empty() { None } else { Some(Fallback::Lines(origins)) }
    }

    fn default_fallback(&mut self, slot: &Slot, line: &Node) -> Option<Fallback> {
        // In these, a stanza's own key also beats a parent's or a competing stanza's, and is what its children inherit.
        let stands_alone = match self.conf {
            PROPS | "outputs" | "serverclass" | "authorize" => false,
            INPUTS => slot.name.starts_with(b"monitor://"),
            _ => true,
        };
        let default = slot.stanza.get_inherited(slot.key)?;
        if !stands_alone || default.value != line.value || default.origin.file == line.origin.file {
            return None;
        }
        // A key that is exported without its stanza is all that brings the stanza into other apps.
        let file = self.file(&line.origin)?;
        let gate = file.metadata.as_ref()?.gate(self.conf, true, None).enter(slot.name);
        if !gate.is_open() && gate.enter(slot.key).is_open() {
            return None;
        }
        Some(Fallback::Default { origin: default.origin.clone(), key: slot.key.clone() })
    }

    fn file(&mut self, origin: &Origin) -> Option<Rc<File>> {
        if let Some(file) = self.files.get(&origin.file) {
            return file.clone();
        }
        let role = self.layout.role_of(&origin.file);
        let file = role.map(|role| Rc::new(File { metadata: Metadata::load(self.reader, &role.owner).ok(), role }));
        self.files.insert(origin.file.clone(), file.clone());
        file
    }

    fn is_administrators(&mut self, origin: &Origin) -> bool {
        self.file(origin).is_some_and(|file| file.role.is_administrators())
    }

    /// Then the same rules hide both or neither.
    fn have_one_owner(&mut self, one: &Origin, other: &Origin) -> bool {
        self.file(one).zip(self.file(other)).is_some_and(|(one, other)| one.role.owner.path == other.role.owner.path)
    }

    /// Whether a user with no role at all may read the line.
    fn is_open_to_all(&mut self, slot: &Slot, line: &Node) -> bool {
        if slot.context == Context::Global || is_global_only(self.conf) {
            return true;
        }
        let (Some(file), nobody) = (self.file(&line.origin), Roles::default()) else { return false };
        let is_open = |metadata: &Arc<Metadata>| {
            metadata.gate(self.conf, false, Some(&nobody)).enter(slot.name).enter(slot.key).is_open()
        };
        file.role.owner.is_users() || file.metadata.as_ref().is_some_and(is_open)
    }

    pub fn findings(mut self) -> Vec<Diagnostic> {
        let candidates: BTreeMap<Origin, Vec<Fallback>> = std::mem::take(&mut self.fallbacks)
            .into_iter()
            .filter_map(|(origin, fallbacks)| Some((origin, fallbacks?)))
            .collect();
        let (mut findings, mut kept, mut reported) = (Vec::new(), HashSet::default(), HashSet::default());
        for (origin, fallbacks) in &candidates {
            if kept.contains(origin) {
                continue;
            }
            let replacements: Option<Vec<&Origin>> =
                fallbacks.iter().map(|fallback| self.lasting(fallback, &kept, &reported)).collect();
            let Some(replacements) = replacements else { continue };
            let Some(first) = replacements.first() else { continue };
            findings.push(self.describe(origin, first));
            reported.insert(origin);
            kept.extend(replacements);
        }
        findings
    }

    /// A line of the fallback that no finding says to delete.
    fn lasting<'f>(
        &mut self,
        fallback: &'f Fallback,
        kept: &HashSet<&Origin>,
        reported: &HashSet<&Origin>,
    ) -> Option<&'f Origin> {
        match fallback {
            // [default] keeps its value like any other stanza, so it only has to be the same for everyone.
            Fallback::Default { origin, key } => {
                let is_same_everywhere = self.defaults.get(key).is_some_and(|(_, count)| *count == self.contexts);
                is_same_everywhere.then_some(origin)
            }
            Fallback::Lines(lines) => {
                let is_safe = |line: &&Origin| self.winners.contains(line) && !reported.contains(line);
                let (winner, already_kept) =
                    (lines.iter().find(is_safe), lines.iter().filter(is_safe).find(|line| kept.contains(line)));
                lines.iter().find(|line| !self.is_administrators(line)).or(already_kept).or(winner)
            }
        }
    }

    fn describe(&mut self, origin: &Origin, replacement: &Origin) -> Diagnostic {
        let message = format!("without this line, {replacement} would give the same value");
        let mut fix = "delete it, unless it is there to pin the value".to_owned();
        if let Some((own, other)) = self.file(origin).zip(self.file(replacement))
            && !other.role.owner.is_system()
            && own.role.owner.name != other.role.owner.name
        {
            fix += &format!(", or this file is also used without the app {}", other.role.owner.name);
        }
        Diagnostic::warning(Code::Redundant, origin.clone(), message, fix).rated(Severity::Note)
    }
}
