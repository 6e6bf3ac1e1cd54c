//! What the bases of partial documents add to a comparison. Many contexts share their bases, so each answer is kept.

use std::sync::{Arc, Weak};

use foldhash::HashMap;

use crate::format::conf::DEFAULT_STANZA;
use crate::model::{Document, Key, Map, Node, Text};

/// The old and the new.
pub type Both<'a> = [&'a Arc<Document>; 2];

/// Two documents by their addresses, which the weak references keep any others from taking.
#[derive(Clone)]
pub struct Addresses([Weak<Document>; 2]);

impl Addresses {
    pub fn of(documents: Both) -> Addresses {
        Addresses(documents.map(Arc::downgrade))
    }

    fn numbers(&self) -> [usize; 2] {
        self.0.each_ref().map(|document| document.as_ptr().addr())
    }
}

impl PartialEq for Addresses {
    fn eq(&self, other: &Addresses) -> bool {
        self.numbers() == other.numbers()
    }
}

impl Eq for Addresses {}

impl std::hash::Hash for Addresses {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.numbers().hash(state);
    }
}

/// A whole document stands for its own base. `None` if both are whole.
pub fn bases_of(documents: Both) -> Option<Both> {
    let is_partial = documents.iter().any(|document| document.base.is_some());
    is_partial.then(|| documents.map(|document| document.base.as_ref().unwrap_or(document)))
}

#[derive(Default)]
pub struct Bases {
    restructured: HashMap<Addresses, Vec<Key>>,
    heirs: HashMap<(Addresses, Text), usize>,
}

impl Bases {
    /// The stanzas of the bases that gain or lose a key of their own, for a context with a `[default]` of its own. What
    /// they inherit in its place may be the same in the base, and another value here.
    pub fn restructured(&mut self, documents: Both) -> &[Key] {
        let has_own_default = |document: &&Arc<Document>| {
            let [own, base] =
                [Some(*document), document.base.as_ref()].map(|document| document?.top().get(DEFAULT_STANZA));
            document.base.is_some() && own.map(|node| &node.value) != base.map(|node| &node.value)
        };
        let Some([old, new]) = bases_of(documents).filter(|_| documents.iter().any(has_own_default)) else {
            return &[];
        };
        self.restructured.entry(Addresses::of([old, new])).or_insert_with(|| {
            let differs = |name: &&Key| {
                stanza(old, name)
                    .zip(stanza(new, name))
                    .is_some_and(|(old, new)| !old.own().keys().eq(new.own().keys()))
            };
            names(new).filter(differs).cloned().collect()
        })
    }

    /// How many stanzas that both partial documents have take `key` from the first one's `[default]`.
    pub fn heirs(&mut self, documents: Both, key: &Text) -> usize {
        let inherits = |[own, other]: Both, name: &Key| {
            *name.name != *DEFAULT_STANZA
                && stanza(other, name).is_some()
                && stanza(own, name).is_some_and(|stanza| stanza.get_own(key).is_none())
        };
        let bases = bases_of(documents).unwrap_or(documents);
        let count_in_bases = || names(bases[0]).filter(|name| inherits(bases, name)).count();
        let in_bases = *self.heirs.entry((Addresses::of(bases), key.clone())).or_insert_with(count_in_bases);
        let partial = documents.into_iter().filter(|document| document.base.is_some());
        let own: foldhash::HashSet<&Key> = partial.flat_map(|document| document.top().own().keys()).collect();
        let count = |documents| own.iter().filter(|name| inherits(documents, name)).count();
        in_bases + count(documents) - count(bases)
    }
}

fn stanza<'a>(document: &'a Document, name: &Key) -> Option<&'a Map> {
    document.with_bases().find_map(|document| document.top().get_exact(name)).and_then(Node::as_map)
}

/// Of every stanza in a document and its bases, once each.
fn names(document: &Document) -> impl Iterator<Item = &Key> {
    let mut seen = foldhash::HashSet::default();
    document.with_bases().flat_map(|document| document.top().own().keys()).filter(move |name| seen.insert(*name))
}
