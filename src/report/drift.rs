//! The keys on which many hosts disagree.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::sync::Arc;

use arcstr::ArcStr;
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use serde::Serialize;

use super::Shown;
use super::diff::{Options, Pair, Side};
use super::files::coverage::Coverage;
use super::text::{ALERT, FAINT, STRONG, count, some_of};
use super::{Mask, Report, Terminal};
use crate::model::{Document, KeyPath, Node, Origin, Result, Syntax, Text, Value, ViewPath, digest, secrets};
use crate::source::split;
use crate::system::System;
use crate::system::compare::{Comparison, Question};

#[derive(Serialize)]
pub struct Drift {
    hosts: Vec<String>,
    /// Those with the fewest odd hosts come first.
    pub keys: Vec<Disagreement>,
    coverage: Coverage,
}

#[derive(Serialize)]
pub struct Disagreement {
    view: ViewPath,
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
    documents: HashMap<u128, Arc<Document>>,
    by_host: HashMap<usize, Arc<Document>>,
    mask: Option<Mask>,
}

/// Takes in one host at a time, so that each source can be closed before the next is opened.
#[derive(Default)]
pub struct Fleet {
    hosts: Vec<ArcStr>,
    pairs: BTreeSet<Pair>,
    views: HashMap<ViewPath, Variants>,
    coverage: Coverage,
}

impl Fleet {
    /// With no paths, every view that is not one person's.
    pub fn add(&mut self, host: &Side, paths: &[ViewPath], options: Options) -> Result<()> {
        let (engine, reader) = (host.engine, &host.reader);
        let mut pairs = Vec::new();
        for path in paths {
            pairs.extend(
                engine.files_under(reader, path)?.into_iter().map(|file| Pair::listed(engine, file.clone(), file)),
            );
        }
        if paths.is_empty() {
            let shared = engine
                .covering_views(reader)?
                .into_iter()
                .filter(|view| !engine.system.contexts().is_personal(&view.path));
            pairs.extend(shared.map(Pair::from));
        }
        let mut layers = HashSet::default();
        for pair in pairs {
            let Some(document) = pair.resolve(engine, reader, &pair.new)? else { continue };
            layers.extend(document.layers.iter().filter(|layer| layer.contributes).map(|layer| layer.file.clone()));
            let variants = self.views.entry(pair.new.clone()).or_default();
            let version = digest(&document.with_bases().map(Document::digest).collect::<Vec<_>>());
            if !variants.documents.contains_key(&version) {
                let mask = Mask::new(engine, reader, &pair.new, &document, options.show_secrets);
                variants.mask = Some(match variants.mask.take() {
                    Some(earlier) => earlier.and(mask),
                    None => mask,
                });
            }
            variants.by_host.insert(self.hosts.len(), variants.documents.entry(version).or_insert(document).clone());
            self.pairs.insert(pair);
        }
        if paths.is_empty() {
            self.coverage.add(engine, reader, &layers, None);
        } else {
            self.coverage.read += layers.len();
            self.coverage.gaps.insert(format!("all but {}", paths.join(", ")));
        }
        self.hosts.push(host.label.as_str().into());
        Ok(())
    }

    pub fn has_views(&self) -> bool {
        !self.views.is_empty()
    }

    /// `system` is that of any host. It says what is shipped and what is host identity.
    pub fn drift(self, system: &dyn System, options: Options) -> Result<Drift> {
        self.coverage.require_something("any of these sources")?;
        let mut keys = Vec::new();
        for family in Vec::from_iter(&self.pairs).chunk_by(|a, b| a.family == b.family) {
            // What the hosts have for each key that a wider view has shown, and that is not told again for an app.
            let (mut comparison, mut shown) = (system.contexts().comparison(&family[0].family), HashMap::default());
            for pair in family {
                let variants = self.variants(system, pair);
                for path in differing_keys(&mut *comparison, pair, &variants) {
                    let found: Vec<Option<Node>> =
                        variants.iter().map(|(document, _)| comparison.lookup(document, &path)).collect();
                    let is_hidden = options.hide_identity
                        && system.vendor().is_host_identity(split(&pair.new).1, &path)
                        || options.hide_shipped
                            && found.iter().flatten().all(|node| system.vendor().is_shipped(&node.origin));
                    let hosts = variants.iter().zip(&found).flat_map(|((_, hosts), node)| {
                        hosts.iter().map(move |host| (host, node.as_ref().map(|node| digest(&node.value))))
                    });
                    let outcome = digest(&(&path, hosts.collect::<BTreeMap<_, _>>()));
                    if !is_hidden && *shown.entry(outcome).or_insert(pair.narrowness) == pair.narrowness {
                        keys.push(self.disagreement(pair, &path, &variants, found));
                    }
                }
            }
        }
        keys.sort_by_key(|key| {
            let usual = key.groups.last().map(|usual| usual.hosts.len());
            (key.incomparable, std::cmp::Reverse(usual), key.groups.iter().any(|group| group.value.is_none()))
        });
        Ok(Drift { hosts: self.hosts.iter().map(|host| host.to_string()).collect(), keys, coverage: self.coverage })
    }

    /// Each form of a view, with the hosts that have it. A host with nothing of its own there has a wider view's.
    fn variants(&self, system: &dyn System, pair: &Pair) -> Vec<(Arc<Document>, Vec<usize>)> {
        let wider = if pair.is_covering { system.contexts().wider_views(&pair.new) } else { Vec::new() };
        let views: Vec<&Variants> =
            [&pair.new].into_iter().chain(&wider).filter_map(|view| self.views.get(view)).collect();
        let syntax = views[0].documents.values().next().map_or(Syntax::Nested, |document| document.syntax);
        let (empty, mut variants) = (Arc::new(Document::empty(syntax)), IndexMap::new());
        for host in 0..self.hosts.len() {
            let document = views.iter().find_map(|view| view.by_host.get(&host)).unwrap_or(&empty);
            variants.entry(Arc::as_ptr(document)).or_insert_with(|| (document.clone(), Vec::new())).1.push(host);
        }
        variants.into_values().collect()
    }

    fn disagreement(
        &self,
        pair: &Pair,
        path: &[Text],
        variants: &[(Arc<Document>, Vec<usize>)],
        found: Vec<Option<Node>>,
    ) -> Disagreement {
        let (syntax, mask) = (variants[0].0.syntax, self.views[&pair.new].mask.as_ref().expect("a view has a mask"));
        let key = mask.at(syntax, path, found.iter().flatten());
        let mut groups: IndexMap<Option<Value>, Group> = IndexMap::new();
        for (mut node, (_, hosts)) in found.into_iter().zip(variants) {
            // A stanza that has no key of its own is only there or not.
            if syntax == Syntax::Conf && path.len() == 1 {
                node = node.map(|node| node.with_value(Value::string("present")));
            }
            let group = groups.entry(node.as_ref().map(|node| node.value.clone())).or_insert_with(|| Group {
                value: node.as_ref().map(|node| key.show(node)),
                origin: node.as_ref().map(|node| node.origin.clone()),
                hosts: Vec::new(),
            });
            group.hosts.extend(hosts.iter().map(|&host| self.hosts[host].clone()));
        }
        let incomparable = secrets::are_incomparable(groups.keys().flatten());
        let mut groups: Vec<Group> = groups.into_values().collect();
        groups.sort_by_key(|group| group.hosts.len());
        Disagreement { view: pair.new.clone(), key: mask.key(syntax, path), groups, incomparable }
    }
}

fn differing_keys(
    comparison: &mut dyn Comparison,
    pair: &Pair,
    variants: &[(Arc<Document>, Vec<usize>)],
) -> BTreeSet<KeyPath> {
    // With no personal views here, whatever a view shares with a wider one has been seen there.
    let question = Question { narrowness: pair.narrowness, with_hidden_edits: false, is_reported: &|_| true };
    let differences =
        variants[1..].iter().flat_map(|(other, _)| comparison.differences([&variants[0].0, other], question));
    differences.map(|difference| difference.path).collect()
}

impl Report for Drift {
    const NAME: &'static str = "drift";

    fn write_text(&self, out: &mut Terminal<impl Write>) -> std::io::Result<()> {
        match self.keys.len() {
            0 => out.line(STRONG, format_args!("The {} hosts agree on every key that was read.", self.hosts.len()))?,
            keys => {
                out.line(STRONG, format_args!("The {} hosts disagree on {}.", self.hosts.len(), count(keys, "key")))?
            }
        }
        for key in &self.keys {
            let remark = if key.incomparable { "  (encrypted, so these can't be compared)" } else { "" };
            out.line(STRONG, format_args!("{} {}{remark}", key.view, key.key))?;
            for (index, group) in key.groups.iter().enumerate() {
                let (style, hosts) = (if index + 1 < key.groups.len() { ALERT } else { FAINT }, some_of(&group.hosts));
                match group.value.as_ref().zip(group.origin.as_ref()) {
                    Some((value, origin)) => out.line(style, format_args!("  {hosts}: {value}  ({origin})"))?,
                    None => out.line(style, format_args!("  {hosts}: (absent)"))?,
                }
            }
        }
        self.coverage.write(out)
    }
}
