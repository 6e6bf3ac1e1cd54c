//! How far a changed default reaches.

use std::sync::Arc;

use foldhash::HashMap;

use super::bases::{Bases, Both, bases_of};
use crate::format::conf::DEFAULT_STANZA;
use crate::model::{Entries, Key, Map, Node, Origin, Syntax};
use crate::report::compare::Difference;

/// Counting takes a walk of the whole view, so it waits until a change that is reported needs it.
pub struct Heirs<'a> {
    documents: Both<'a>,
    counts: [Option<HashMap<Origin, usize>>; 2],
}

impl<'a> Heirs<'a> {
    pub fn new(documents: Both<'a>) -> Heirs<'a> {
        Heirs { documents, counts: [None, None] }
    }

    /// How many stanzas that are on both sides inherit the value.
    pub fn of(&mut self, Difference { path, old, new, .. }: &Difference, bases: &mut Bases) -> usize {
        let side = usize::from(new.is_some());
        let (document, other) = (self.documents[side], self.documents[1 - side]);
        let ([stanza, key], Some(node)) = (&path[..], new.as_ref().or(old.as_ref())) else { return 0 };
        let is_own = || document.top().get(stanza).and_then(Node::as_map).is_some_and(|own| own.get_own(key).is_some());
        // Only [default] and the bare [scheme] of an input have heirs, and a partial document has no inputs.
        match bases_of(self.documents) {
            _ if document.syntax != Syntax::Conf || stanza.contains(&b':') => 0,
            Some(_) if **stanza == *DEFAULT_STANZA => bases.heirs([document, other], key),
            Some(_) => 0,
            None => {
                let counts = self.counts[side].get_or_insert_with(|| heirs_by_origin(document.top(), other.top()));
                counts.get(&node.origin).copied().filter(|_| is_own()).unwrap_or(0)
            }
        }
    }
}

/// For each inherited setting, how many stanzas take it that `other` has too.
fn heirs_by_origin(top: &Map, other: &Map) -> HashMap<Origin, usize> {
    let is_in_other = |key: &Key| other.get_exact(key).is_some();
    let stanzas = || top.own().iter().filter(|(key, _)| is_in_other(key)).filter_map(|(_, node)| node.as_map());
    let mut families: HashMap<usize, (&Entries, usize)> = HashMap::default();
    for inherited in stanzas().filter_map(Map::inherited) {
        families.entry(Arc::as_ptr(inherited).addr()).or_insert((inherited, 0)).1 += 1;
    }
    let mut heirs: HashMap<Origin, usize> = HashMap::default();
    for (inherited, size) in families.into_values() {
        inherited.values().for_each(|node| *heirs.entry(node.origin.clone()).or_default() += size);
    }
    for hidden in stanzas().flat_map(|stanza| stanza.own().keys().filter_map(|key| stanza.get_inherited(&key.name))) {
        heirs.entry(hidden.origin.clone()).and_modify(|count| *count -= 1);
    }
    heirs
}
