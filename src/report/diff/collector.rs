//! Gathers the differences of many views, and reports each once with all the views that have it.

use std::sync::Arc;

use arcstr::ArcStr;
use foldhash::{HashMap, HashSet};

use super::change::{Change, ChangeKind};
use super::files::Traces;
use super::notices::Notices;
use super::{Diff, Failure, Options, Pair, Resolved};
use crate::model::{Document, Error, Node, Syntax, Text, ViewPath, digest};
use crate::report::Mask;
use crate::source::split;
use crate::system::System;
use crate::system::compare::{Addresses, Both, Comparison, Difference, PlainComparison, Question, Standing};

/// The two things that are compared: two sources, or one source at two moments.
pub trait Versions {
    fn resolve(&self, pair: &Pair) -> [Resolved; 2];

    fn mask(&self, pair: &Pair, documents: Both) -> Mask;

    /// Whether a pair is compared in place of the views of hosts that a source feeds.
    fn is_for_hosts(&self, _: &Pair) -> bool {
        false
    }

    /// For such a pair, all of those views.
    fn labels(&self, _: &Pair) -> Option<Arc<[ArcStr]>> {
        None
    }

    /// For a view that only stands for others: those of them that both versions have.
    fn stood_for(&self, pair: &Pair) -> Option<Vec<ViewPath>>;
}

/// A digest of what makes two changes in one family of views one change: the key, both values, and what hides it.
/// It is in halves because a `u128` would pad every entry of a table with millions.
type Identity = [u64; 2];

/// No change spans two families, so this is forgotten between them.
struct Family {
    name: String,
    comparison: Box<dyn Comparison>,
    /// Each change's place in the diff, and the narrowness of the views that have it. There is a table for each stanza
    /// or top-level key, since one table for all would miss the processor's cache at every key.
    known: HashMap<Text, HashMap<Identity, (u32, u8)>>,
    hidden: HashSet<Identity>,
    /// The places of the changes between two documents, by the contexts' narrowness. Many contexts share their documents.
    compared: HashMap<(Addresses, u8), Vec<u32>>,
}

impl Family {
    fn new(name: &str, comparison: Box<dyn Comparison>) -> Family {
        let (known, hidden, compared) = Default::default();
        Family { name: name.to_owned(), comparison, known, hidden, compared }
    }
}

pub struct Collector<'a> {
    system: &'a dyn System,
    versions: &'a dyn Versions,
    options: Options,
    family: Family,
    diff: Diff,
    traces: [Traces; 2],
    dangers: Notices,
    /// The failures of hosts that stand for others. One line can fail thousands of their views, and is told once.
    shared_failures: HashSet<Error>,
}

impl<'a> Collector<'a> {
    pub fn new(system: &'a dyn System, versions: &'a dyn Versions, options: Options) -> Collector<'a> {
        let family = Family::new("", Box::new(PlainComparison));
        let (diff, traces, dangers, shared_failures) = Default::default();
        Collector { system, versions, options, family, diff, traces, dangers, shared_failures }
    }

    /// Pairs must come in their own order: by family, with the widest contexts first.
    pub fn add(&mut self, pair: &Pair, documents: [Resolved; 2]) {
        let (old, new) = match documents {
            [Ok(old), Ok(new)] => (old, new),
            [Err(error), _] | [_, Err(error)] => {
                if !self.versions.is_for_hosts(pair) || self.shared_failures.insert(error.clone()) {
                    self.diff.failures.push(Failure { view: pair.new.clone(), error });
                }
                return;
            }
        };
        if !old.as_ref().zip(new.as_ref()).is_some_and(|(old, new)| Arc::ptr_eq(old, new)) {
            for (traces, document) in self.traces.iter_mut().zip([&old, &new]) {
                traces.note_layers(pair, document.as_deref());
            }
        }
        let no_stanzas = || Arc::new(Document::empty(Syntax::Conf));
        match (old, new) {
            (Some(old), Some(new)) if Arc::ptr_eq(&old, &new) => {}
            (Some(old), Some(new)) => self.compare(pair, [&old, &new]),
            (Some(old), None) if old.syntax == Syntax::Conf => self.compare(pair, [&old, &no_stanzas()]),
            (None, Some(new)) if new.syntax == Syntax::Conf => self.compare(pair, [&no_stanzas(), &new]),
            (Some(old), None) => {
                self.traces[0].note_lone_view(&old);
                self.diff.only_in_old.push(pair.old.clone());
            }
            (None, Some(new)) => {
                self.traces[1].note_lone_view(&new);
                self.diff.only_in_new.push(pair.new.clone());
            }
            (None, None) => {}
        }
    }

    fn compare(&mut self, pair: &Pair, documents: Both) {
        if self.family.name != pair.family {
            self.family = Family::new(&pair.family, self.system.contexts().comparison(&pair.family));
        }
        let key = (Addresses::of(documents), pair.narrowness);
        let (places, holds_for_others) = match self.family.compared.remove(&key) {
            Some(places) => (places, true),
            None => {
                let mut differences = self.differences(pair, documents);
                let found = differences.len();
                self.keep_real(pair, documents, &mut differences);
                let holds_for_others = differences.len() == found;
                (self.record(pair, documents, differences), holds_for_others)
            }
        };
        if !places.is_empty() {
            self.label(pair, documents, &places);
        }
        if holds_for_others {
            self.family.compared.insert(key, places);
        }
    }

    /// Adds a pair's views to the changes at `places`, and to the dangers among them.
    fn label(&mut self, pair: &Pair, documents: Both, places: &[u32]) {
        let own = || if pair.old == pair.new { pair.new.to_string() } else { format!("{} -> {}", pair.old, pair.new) };
        let labels = self.versions.labels(pair).unwrap_or_else(|| [own().into()].into());
        for &place in places {
            self.diff.changes[place as usize].views.extend(labels.iter().cloned());
        }
        let mask = std::cell::LazyCell::new(|| self.versions.mask(pair, documents));
        for danger in self.family.comparison.dangers(documents) {
            self.dangers.add(danger, &mask, &labels);
        }
    }

    fn differences(&mut self, pair: &Pair, documents: Both) -> Vec<Difference> {
        let (Family { known, comparison, .. }, by_file) = (&mut self.family, self.versions.is_for_hosts(pair));
        let is_reported = |difference: &Difference| {
            let known = known.get(&difference.path[0]).and_then(|known| known.get(&identity(difference, by_file)));
            known.is_some_and(|(_, narrowness)| *narrowness < pair.narrowness)
        };
        let with_hidden_edits = self.options.with_hidden_edits;
        comparison.differences(
            documents,
            Question { narrowness: pair.narrowness, with_hidden_edits, is_reported: &is_reported },
        )
    }

    /// A view that only stands for others may have a difference that each of them overrides.
    fn keep_real(&self, pair: &Pair, documents: Both, differences: &mut Vec<Difference>) {
        if differences.is_empty() {
            return;
        }
        let Some(real_views) = self.versions.stood_for(pair) else { return };
        let mut unconfirmed: Vec<usize> = (0..differences.len()).collect();
        for view in real_views {
            let real = Pair { old: view.clone(), new: view, ..pair.clone() };
            let [Ok(Some(old)), Ok(Some(new))] = self.versions.resolve(&real) else { return };
            let has = |document: &Document, path: &[Text], node: &Option<Node>| {
                let found = self.family.comparison.lookup(document, path);
                found.as_ref().map(Node::as_text) == node.as_ref().map(Node::as_text)
            };
            let is_the_same_view = Arc::ptr_eq(&old, documents[0]) && Arc::ptr_eq(&new, documents[1]);
            unconfirmed.retain(|&index| {
                let Difference { path, old: was, new: now, beaten_by, .. } = &differences[index];
                !(is_the_same_view || beaten_by.is_some() || has(&old, path, was) && has(&new, path, now))
            });
            if unconfirmed.is_empty() {
                return;
            }
        }
        let mut indices = 0..;
        differences.retain(|_| indices.next().is_some_and(|index| unconfirmed.binary_search(&index).is_err()));
    }

    /// Returns the places of the changes, but for those that are hidden or that a wider context has.
    fn record(&mut self, pair: &Pair, documents: Both, differences: Vec<Difference>) -> Vec<u32> {
        let (mask, by_file) = (std::cell::OnceCell::new(), self.versions.is_for_hosts(pair));
        let (mut places, mut differences) = (Vec::new(), differences.into_iter().peekable());
        while let Some(top) = differences.peek().map(|next| next.path[0].clone()) {
            let known = self.family.known.entry(top.clone()).or_default();
            while let Some(difference) = differences.next_if(|next| next.path[0] == top) {
                let (identity, is_hidden) =
                    (identity(&difference, by_file), is_hidden(self.options, self.system, pair, &difference));
                for (traces, node) in self.traces.iter_mut().zip([&difference.old, &difference.new]) {
                    traces.note_value(node.as_ref(), is_hidden);
                }
                if is_hidden {
                    self.diff.hidden += usize::from(self.family.hidden.insert(identity));
                    continue;
                }
                let next_place = self.diff.changes.len() as u32;
                let (place, narrowness) = *known.entry(identity).or_insert((next_place, pair.narrowness));
                let reaches = self.family.comparison.reach(place, &difference, documents);
                if place == next_place {
                    let mask = mask.get_or_init(|| self.versions.mask(pair, documents));
                    let change = Change::new(difference, documents[1].syntax, mask);
                    self.diff.changes.push(Change { narrowness, ..change });
                }
                if reaches > 0 {
                    let change = &mut self.diff.changes[place as usize];
                    change.reaches = reaches;
                    change.standing = Standing::Connected;
                }
                if narrowness == pair.narrowness {
                    places.push(place);
                }
            }
        }
        places
    }

    pub fn finish(self) -> (Diff, [Traces; 2]) {
        let mut diff = self.diff;
        if self.options.is_what_if {
            for plain in diff.changes.extract_if(.., |change| change.standing == Standing::Standalone) {
                match plain.kind {
                    ChangeKind::Added => diff.plain_additions += 1,
                    _ => diff.plain_removals += 1,
                }
            }
        }
        let vendor = self.system.vendor();
        let is_shipped =
            |change: &Change| change.old.iter().chain(&change.new).all(|setting| vendor.is_shipped(&setting.origin));
        sort(&mut diff.changes, is_shipped);
        diff.shipped_changes = diff.changes.len() - diff.changes.partition_point(|change| !is_shipped(change));
        diff.dangers = self.dangers.finish();
        (diff, self.traces)
    }
}

fn is_hidden(
    options: Options,
    system: &dyn System,
    pair: &Pair,
    Difference { path, old, new, .. }: &Difference,
) -> bool {
    options.hide_shipped && old.iter().chain(new).all(|node| system.vendor().is_shipped(&node.origin))
        || options.hide_identity && system.vendor().is_host_identity(split(&pair.new).1, path)
}

/// With `by_file`, the same edit in the apps of two kinds of host is two changes, so that each shows its own origins.
fn identity(Difference { path, old, new, beaten_by, .. }: &Difference, by_file: bool) -> Identity {
    let files = if by_file { [old, new].map(|node| node.as_ref().map(|node| &node.origin.file)) } else { [None; 2] };
    let winner = beaten_by.as_deref().map(|(winner, _)| (&winner.origin, &winner.value));
    let digest = digest(&(path, [old, new].map(|node| node.as_ref().map(|node| &node.value)), winner, files));
    [digest as u64, (digest >> 64) as u64]
}

/// The owner's before the vendor's, then by section, narrowness and views. Neighbours mostly have the same views, and
/// then share one copy of them as their key.
fn sort(changes: &mut [Change], is_shipped: impl Fn(&Change) -> bool) {
    let mut views: Arc<[ArcStr]> = Arc::default();
    changes.sort_by_cached_key(|change| {
        if *views != *change.views {
            views = change.views[..].into();
        }
        (is_shipped(change), change.section(), change.narrowness, views.clone())
    });
}
