//! Compares two versions of one conf, context by context, and looks at each shared stanza only once.

mod booleans;
mod dangers;
mod partial;
mod reach;
mod standing;

pub(super) use partial::lookup;

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use partial::{all_names, bases_of, own_names, stanza, with_stanzas};
use reach::Reach;

use crate::format::conf::DEFAULT_STANZA;
use crate::model::{Document, Key, Map, Node, Syntax, Text};
use crate::system::compare::{Addresses, Both, Comparison, Difference, Notice, Question, compare_maps};

#[derive(Default)]
pub struct ConfComparison {
    conf: String,
    /// The pairs of documents that have been compared, each with the narrowness of its widest view.
    compared: HashMap<Addresses, u8>,
    /// By pair of bases: the stanzas that gain or lose a key of their own.
    restructured: HashMap<Addresses, Vec<Key>>,
    /// By pair of bases and narrowness: the stanzas with a change that no wider view has.
    unreported: HashMap<(Addresses, u8), Vec<Key>>,
    reaches: HashMap<u32, Reach>,
}

impl Comparison for ConfComparison {
    fn differences(&mut self, documents: Both, question: Question) -> Vec<Difference> {
        self.compared.entry(Addresses::of(documents)).or_insert(question.narrowness);
        self.compare(documents, question)
    }

    fn reach(&mut self, change: u32, difference: &Difference, documents: Both) -> usize {
        // Only [default] and the bare [scheme] of an input are inherited from.
        let name = &difference.path[0];
        if **name != *DEFAULT_STANZA && (self.conf != "inputs" || name.contains(&b':')) {
            return 0;
        }
        self.reaches.entry(change).or_default().add(difference, documents)
    }

    fn dangers(&self, [old, new]: Both) -> Vec<Notice> {
        dangers::find(&self.conf, old, new)
    }

    fn lookup(&self, document: &Document, path: &[Text]) -> Option<Node> {
        partial::lookup(document, path)
    }
}

impl ConfComparison {
    pub fn new(conf: &str) -> ConfComparison {
        ConfComparison { conf: conf.to_owned(), ..ConfComparison::default() }
    }

    fn compare(&mut self, documents: Both, question: Question) -> Vec<Difference> {
        let [old, new] = match bases_of(documents) {
            None => documents.map(|document| document.top().clone()),
            Some(bases) => {
                let from_bases = [self.restructured(documents, bases), self.unreported(bases, question)].concat();
                documents.map(|document| with_stanzas(document, own_names(documents).chain(&from_bases)))
            }
        };
        let mut differences = compare_maps(Syntax::Conf, &old, &new, question.with_hidden_edits);
        add_changed_inheritance(&old, &new, &mut differences);
        differences.retain(|difference| !booleans::is_respelling(difference));
        standing::judge(&self.conf, documents, [&old, &new], &mut differences);
        differences
    }

    /// A base's stanza that drops a key may inherit the same value there, and another from this context's own `[default]`.
    fn restructured(&mut self, documents: Both, [old, new]: Both) -> Vec<Key> {
        let has_own_default = |document: &&Arc<Document>| {
            let default = |document: &Document| document.top().get(DEFAULT_STANZA).map(|node| node.value.clone());
            document.with_bases().skip(1).any(|base| default(base) != default(document))
        };
        if !documents.iter().any(has_own_default) {
            return Vec::new();
        }
        let differs = |name: &&Key| {
            let [old, new] = [old, new].map(|base| stanza(base, &name.name).and_then(Node::as_map));
            old.zip(new).is_some_and(|(old, new)| !old.own().keys().eq(new.own().keys()))
        };
        let names = || all_names(new).filter(differs).cloned().collect();
        self.restructured.entry(Addresses::of([old, new])).or_insert_with(names).clone()
    }

    /// A base is usually the document of a wider view, whose changes have been reported. But the base of a user's view
    /// is the app's view less what that user's roles hide, and no other view may have shown that.
    fn unreported(&mut self, bases: Both, question: Question) -> Vec<Key> {
        let addresses = Addresses::of(bases);
        let is_a_wider_view = self.compared.get(&addresses).is_some_and(|widest| *widest < question.narrowness);
        if is_a_wider_view || Arc::ptr_eq(bases[0], bases[1]) {
            return Vec::new();
        }
        let key = (addresses, question.narrowness);
        if let Some(names) = self.unreported.get(&key) {
            return names.clone();
        }
        let mut differences = self.compare(bases, question);
        differences.retain(|difference| !(question.is_reported)(difference));
        let mut names: Vec<Key> = differences.iter().map(|difference| difference.path[0].clone().into()).collect();
        names.dedup();
        self.unreported.insert(key, names.clone());
        names
    }
}

/// A stanza can inherit something else though no parent changed, as when its scheme becomes a modular one.
fn add_changed_inheritance(old: &Map, new: &Map, differences: &mut Vec<Difference>) {
    let places = |name: &Text, sides: [Option<&Node>; 2]| (name.clone(), sides.map(|node| Some(node?.origin.clone())));
    let parents = differences.iter().filter(|found| !found.path[0].contains(&b':'));
    let reported: HashSet<_> = parents
        .filter_map(|found| Some(places(found.path.get(1)?, [found.old.as_ref(), found.new.as_ref()])))
        .collect();
    // Stanzas share what they inherit, so each pair of parents is looked at once, by their addresses.
    let mut unexplained: HashMap<[Option<usize>; 2], Vec<Key>> = HashMap::default();
    for (name, new) in new.own() {
        let Some((old, new)) = old.get_exact(name).and_then(Node::as_map).zip(new.as_map()) else { continue };
        let parents = [old, new].map(|stanza| stanza.inherited().map(|entries| Arc::as_ptr(entries).addr()));
        let keys = unexplained.entry(parents).or_insert_with(|| {
            let all: BTreeSet<&Key> =
                [old, new].into_iter().filter_map(Map::inherited).flat_map(|entries| entries.keys()).collect();
            let differs = |key: &&Key| {
                let sides = [old, new].map(|stanza| stanza.get_inherited(&key.name));
                sides[0].map(|node| &node.value) != sides[1].map(|node| &node.value)
                    && !reported.contains(&places(&key.name, sides))
            };
            all.into_iter().filter(differs).cloned().collect()
        });
        for key in keys.iter().filter(|key| !old.own().contains_key(key) && !new.own().contains_key(key)) {
            let path = [name.name.clone(), key.name.clone()].into();
            differences.push(Difference::new(path, old.get_exact(key).cloned(), new.get_exact(key).cloned()));
        }
    }
}
