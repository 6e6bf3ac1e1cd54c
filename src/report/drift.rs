//! The keys on which many hosts disagree.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::sync::Arc;

use arcstr::ArcStr;
use indexmap::IndexMap;
use serde::Serialize;

use super::compare::compare;
use super::diff::{Options, Side};
use super::mask::Shown;
use super::text::{ALERT, FAINT, STRONG, count, some_of};
use super::{Mask, Report, Terminal};
use crate::model::{Document, KeyPath, Node, Origin, Result, Secrets, Syntax, Value};
use crate::source::split;

#[derive(Serialize)]
pub struct Drift {
    hosts: Vec<String>,
    /// Those with the fewest odd hosts come first.
    pub keys: Vec<Disagreement>,
}

#[derive(Serialize)]
pub struct Disagreement {
    view: String,
    key: String,
    /// Smallest first.
    groups: Vec<Group>,
    /// Some values are encrypted, so they may be equal after all.
    incomparable: bool,
}

#[derive(Serialize)]
struct Group {
    /// Left out where the key is absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<Shown>,
    /// On the first of the hosts.
    origin: Option<Origin>,
    hosts: Vec<ArcStr>,
}

/// One view on every host. Hosts that have the same document share one copy, so memory grows with the drift.
#[derive(Default)]
struct Variants {
    documents: IndexMap<u128, (Arc<Document>, Vec<usize>)>,
    mask: Option<Mask>,
}

/// Takes in one host at a time, so that each source can be closed before the next is opened.
#[derive(Default)]
pub struct Fleet {
    hosts: Vec<ArcStr>,
    views: BTreeMap<String, Variants>,
}

impl Fleet {
    /// With no paths, the widest views: for Splunk, `global/`.
    pub fn add(&mut self, host: &Side, paths: &[String], options: Options) -> Result<()> {
        let mut views =
            paths.iter().map(|path| host.engine.files_under(&host.reader, path)).collect::<Result<Vec<_>>>()?.concat();
        if paths.is_empty() {
            views.extend(
                host.engine.survey(&host.reader)?.into_iter().filter(|view| view.narrowness == 0).map(|view| view.path),
            );
        }
        for path in views.into_iter().collect::<BTreeSet<_>>() {
            let document = host.engine.view(&host.reader, &path)?.document;
            let mask = || Mask::new(host.engine, &host.reader, &path, options.show_secrets);
            let variants = self.views.entry(path.clone()).or_default();
            if !variants.documents.contains_key(&document.digest()) {
                variants.mask = Some(variants.mask.take().map_or_else(mask, |earlier| earlier.and(mask())));
            }
            variants
                .documents
                .entry(document.digest())
                .or_insert_with(|| (document, Vec::new()))
                .1
                .push(self.hosts.len());
        }
        self.hosts.push(host.label.as_str().into());
        Ok(())
    }

    pub fn has_views(&self) -> bool {
        !self.views.is_empty()
    }

    /// `any_host` says what is shipped and what is host identity.
    pub fn drift(self, any_host: &Side, options: Options) -> Drift {
        let (system, mut keys) = (&any_host.engine.system, Vec::new());
        for (view, Variants { documents, mask }) in self.views {
            let mut variants: Vec<_> = documents.into_values().collect();
            let syntax = variants[0].0.syntax;
            let having: BTreeSet<usize> = variants.iter().flat_map(|(_, hosts)| hosts.iter().copied()).collect();
            variants.push((
                Arc::new(Document::empty(syntax)),
                (0..self.hosts.len()).filter(|host| !having.contains(host)).collect(),
            ));
            variants.retain(|(_, hosts)| !hosts.is_empty());
            let differences =
                variants[1..].iter().flat_map(|(document, _)| compare(&variants[0].0, document, &[], false));
            let paths: BTreeSet<KeyPath> = differences.map(|difference| difference.path).collect();
            for path in
                paths.iter().filter(|path| !(options.hide_identity && system.is_host_identity(split(&view).1, path)))
            {
                let found: Vec<Option<&Node>> =
                    variants.iter().map(|(document, _)| document.root.descend(path)).collect();
                if options.hide_shipped && found.iter().flatten().all(|node| system.is_shipped(&node.origin)) {
                    continue;
                }
                let mask = mask.clone().unwrap_or_default();
                let is_hidden = mask.hides(path, found.iter().flatten().copied());
                // A stanza that has no key of its own is only there or not.
                let bare = |node: &Node| {
                    if syntax == Syntax::Conf && path.len() == 1 {
                        node.with_value(Value::string("present"))
                    } else {
                        node.clone()
                    }
                };
                let mut groups: IndexMap<Option<Value>, Group> = IndexMap::new();
                for (node, (_, hosts)) in found.iter().map(|node| node.map(bare)).zip(&variants) {
                    let new_group = || Group {
                        value: node.as_ref().map(|node| mask.show(syntax, path, node, is_hidden)),
                        origin: node.as_ref().map(|node| node.origin.clone()),
                        hosts: Vec::new(),
                    };
                    groups
                        .entry(node.as_ref().map(|node| node.value.clone()))
                        .or_insert_with(new_group)
                        .hosts
                        .extend(hosts.iter().map(|&host| self.hosts[host].clone()));
                }
                let incomparable = groups.keys().flatten().filter(|value| !Secrets::is_harmless(value)).count() > 1
                    && groups.keys().flatten().any(Secrets::is_encrypted);
                let mut groups: Vec<Group> = groups.into_values().collect();
                groups.sort_by_key(|group| group.hosts.len());
                keys.push(Disagreement {
                    view: view.clone(),
                    key: syntax.spell(path).to_string(),
                    groups,
                    incomparable,
                });
            }
        }
        keys.sort_by_key(|key| {
            (
                key.incomparable,
                std::cmp::Reverse(key.groups.last().map(|usual| usual.hosts.len())),
                key.groups.iter().any(|group| group.value.is_none()),
            )
        });
        Drift { hosts: self.hosts.iter().map(|host| host.to_string()).collect(), keys }
    }
}

impl Report for Drift {
    const NAME: &'static str = "drift";

    fn write_text(&self, out: &mut Terminal<impl Write>) -> std::io::Result<()> {
        match self.keys.len() {
            0 => out.line(STRONG, format_args!("The {} hosts agree on every key.", self.hosts.len()))?,
            keys => {
                out.line(STRONG, format_args!("The {} hosts disagree on {}.", self.hosts.len(), count(keys, "key")))?
            }
        }
        for key in &self.keys {
            out.line(
                STRONG,
                format_args!(
                    "{} {}{}",
                    key.view,
                    key.key,
                    if key.incomparable { "  (encrypted, so these can't be compared)" } else { "" }
                ),
            )?;
            for (index, group) in key.groups.iter().enumerate() {
                let style = if index + 1 < key.groups.len() { ALERT } else { FAINT };
                match group.value.as_ref().zip(group.origin.as_ref()) {
                    Some((value, origin)) => {
                        out.line(style, format_args!("  {}: {value}  ({origin})", some_of(&group.hosts)))?
                    }
                    None => out.line(style, format_args!("  {}: (absent)", some_of(&group.hosts)))?,
                }
            }
        }
        Ok(())
    }
}
