//! The keys on which many hosts disagree.

mod apps;
mod hosts;
mod text;

use std::collections::BTreeSet;
use std::sync::Arc;

use arcstr::ArcStr;
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use serde::Serialize;

pub use hosts::Host;

use super::diff::{Options, Pair, Side};
use super::files::coverage::Coverage;
use super::{Mask, Shown};
use crate::model::{Document, KeyPath, Node, Origin, Result, Syntax, Text, Value, ViewPath, digest, secrets};
use crate::source::split;
use crate::system::System;
use crate::system::compare::{Comparison, Question};
use apps::{App, Apps};

#[derive(Serialize)]
pub struct Drift {
    hosts: Vec<String>,
    /// Those that some host lacks, or has in another version.
    apps: Vec<App>,
    same_apps: usize,
    /// For each host, on how many of the keys it differs from most hosts. The oddest comes first.
    odd_keys: IndexMap<ArcStr, usize>,
    /// Also those that differ only with their app.
    #[serde(skip)]
    lists_every_key: bool,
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
    /// The app whose absence or version is all that makes it differ.
    #[serde(skip_serializing_if = "Option::is_none")]
    with_app: Option<String>,
}

impl Disagreement {
    /// The place of the group that is larger than any other.
    fn usual(&self) -> Option<usize> {
        let [.., next, largest] = &self.groups[..] else { return None };
        (largest.hosts.len() > next.hosts.len()).then(|| self.groups.len() - 1)
    }
}

impl Drift {
    pub fn is_none(&self) -> bool {
        self.keys.is_empty() && self.apps.is_empty()
    }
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
    /// The addresses of those documents, since the hosts of one source share theirs.
    addresses: HashSet<usize>,
    by_host: HashMap<usize, Arc<Document>>,
    mask: Option<Mask>,
}

/// Takes in one host at a time, so that each source can be closed before the next is opened.
#[derive(Default)]
pub struct Fleet {
    hosts: Vec<ArcStr>,
    pairs: BTreeSet<Pair>,
    views: HashMap<ViewPath, Variants>,
    apps: Apps,
    /// The files that the views of the source at hand are made from.
    layers: HashSet<crate::model::SourcePath>,
    coverage: Coverage,
}

impl Fleet {
    pub fn add(&mut self, source: &Side, host: Host, options: Options) -> Result<()> {
        let (engine, reader, number) = (source.engine, &source.reader, self.hosts.len());
        if host.views.iter().any(|pair| pair.is_covering) {
            self.apps.add(number, engine.system.catalogue().packages(reader, &host.folder)?);
        }
        for pair in host.views {
            let Some(mut document) = pair.resolve(engine, reader, &pair.old)? else { continue };
            let variants = self.views.entry(pair.new.clone()).or_default();
            if !variants.addresses.contains(&Arc::as_ptr(&document).addr()) {
                self.layers
                    .extend(document.layers.iter().filter(|layer| layer.contributes).map(|layer| layer.file.clone()));
                let version = digest(&document.with_bases().map(Document::digest).collect::<Vec<_>>());
                if !variants.documents.contains_key(&version) {
                    let mask = Mask::new(engine, reader, &pair.old, &document, options.show_secrets);
                    variants.mask =
                        Some(variants.mask.take().into_iter().fold(mask, |mask, earlier| earlier.and(mask)));
                    variants.addresses.insert(Arc::as_ptr(&document).addr());
                }
                document = variants.documents.entry(version).or_insert(document).clone();
            }
            variants.by_host.insert(number, document);
            self.pairs.insert(Pair { old: pair.new.clone(), ..pair });
        }
        self.hosts.push(host.name.into());
        Ok(())
    }

    /// Call it after the last host of each source, with any paths that the comparison was limited to.
    pub fn account_for(&mut self, source: &Side, paths: &[ViewPath]) {
        let layers = std::mem::take(&mut self.layers);
        if paths.is_empty() {
            self.coverage.add(source.engine, &source.reader, &layers, None);
        } else {
            self.coverage.read += layers.len();
            self.coverage.gaps.insert(format!("all but {}", paths.join(", ")));
        }
    }

    pub fn has_views(&self) -> bool {
        !self.views.is_empty()
    }

    /// `system` is that of any host. It says what is shipped and what is host identity.
    pub fn drift(mut self, system: &dyn System, options: Options, lists_every_key: bool) -> Result<Drift> {
        let mut apps = std::mem::take(&mut self.apps);
        self.coverage.require_something("any of these sources")?;
        let mut keys = Vec::new();
        for family in Vec::from_iter(&self.pairs).chunk_by(|a, b| a.family == b.family) {
            // What the hosts have for each key that a wider view has shown, and that is not told again for an app.
            let (mut comparison, mut shown) = (system.contexts().comparison(&family[0].family), HashMap::default());
            for pair in family {
                let variants = self.variants(system, pair);
                let mark = |hosts: &[usize]| hosts.iter().map(digest).fold(0, u128::wrapping_add);
                let marks: Vec<u128> = variants.iter().map(|(_, hosts)| mark(hosts)).collect();
                for path in differing_keys(&mut *comparison, pair, &variants) {
                    let found: Vec<Option<Node>> =
                        variants.iter().map(|(document, _)| comparison.lookup(document, &path)).collect();
                    let is_hidden = options.hide_identity
                        && system.vendor().is_host_identity(split(&pair.new).1, &path)
                        || options.hide_shipped
                            && found.iter().flatten().all(|node| system.vendor().is_shipped(&node.origin));
                    // A sum is the same however the hosts are split into variants.
                    let mut outcome = digest(&path);
                    for (hosts, node) in marks.iter().zip(&found) {
                        outcome =
                            outcome.wrapping_add(hosts.wrapping_mul(digest(&node.as_ref().map(|node| &node.value))));
                    }
                    if is_hidden || *shown.entry(outcome).or_insert(pair.narrowness) != pair.narrowness {
                        continue;
                    }
                    let values = found.iter().zip(&variants).map(|(node, (_, hosts))| (node.as_ref(), &hosts[..]));
                    let with_app = apps.explain(system, values);
                    if with_app.is_none() || lists_every_key {
                        keys.push(Disagreement { with_app, ..self.disagreement(pair, &path, &variants, found) });
                    }
                }
            }
        }
        keys.sort_by_key(|key| {
            let usual = key.groups.last().map(|usual| usual.hosts.len());
            (key.incomparable, std::cmp::Reverse(usual), key.groups.iter().any(|group| group.value.is_none()))
        });
        let mut odd_keys: IndexMap<ArcStr, usize> = IndexMap::new();
        for key in keys.iter().filter(|key| key.with_app.is_none() && !key.incomparable) {
            for host in key.groups[..key.usual().unwrap_or(0)].iter().flat_map(|group| &group.hosts) {
                *odd_keys.entry(host.clone()).or_default() += 1;
            }
        }
        odd_keys.sort_by(|a, a_keys, b, b_keys| b_keys.cmp(a_keys).then(a.cmp(b)));
        let ((apps, same_apps), hosts) = (
            apps.differing(&self.hosts, system.catalogue().product()),
            self.hosts.iter().map(ArcStr::to_string).collect(),
        );
        Ok(Drift { hosts, apps, same_apps, odd_keys, lists_every_key, keys, coverage: self.coverage })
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
        Disagreement { view: pair.new.clone(), key: mask.key(syntax, path), groups, incomparable, with_app: None }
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
