//! How many stanzas take a changed default. A change is reported once for many contexts, so it reaches every stanza
//! that inherits it in any of them.

use foldhash::{HashMap, HashSet};

use super::partial::{all_names, bases_of, own_names, stanza};
use crate::format::conf::DEFAULT_STANZA;
use crate::model::{Key, Node, Text};
use crate::system::compare::{Addresses, Both, Difference};

#[derive(Default)]
pub struct Reach {
    reached: HashSet<Text>,
    /// For each pair of bases: its stanzas that would inherit the value, but that every context so far has its own form of.
    unreached: HashMap<Addresses, Vec<Key>>,
}

impl Reach {
    /// Adds the stanzas that are on both sides and inherit the value. Returns how many there are by now.
    pub fn add(&mut self, Difference { path, old, new, .. }: &Difference, documents: Both) -> usize {
        let ([parent, key], Some(node)) = (&path[..], new.as_ref().or(old.as_ref())) else { return 0 };
        let documents = if new.is_some() { [documents[1], documents[0]] } else { documents };
        let lacks_key = |[own, other]: Both, name: &Key| {
            let own = stanza(own, &name.name).and_then(Node::as_map);
            name.name != *parent
                && stanza(other, &name.name).is_some()
                && own.is_some_and(|own| own.get_own(key).is_none())
        };
        match bases_of(documents) {
            None => {
                let top = documents[0].top();
                if top.get(parent).and_then(Node::as_map).is_none_or(|parent| parent.get_own(key).is_none()) {
                    return self.reached.len();
                }
                for (name, stanza) in top.own() {
                    let inherited = stanza.as_map().and_then(|stanza| stanza.get_inherited(key));
                    if inherited.is_some_and(|inherited| inherited.origin == node.origin) && lacks_key(documents, name)
                    {
                        self.reached.insert(name.name.clone());
                    }
                }
            }
            // A partial document has no inputs, so only its [default] is inherited from.
            Some(bases) if **parent == *DEFAULT_STANZA => {
                let own: HashSet<&Key> = own_names(documents).collect();
                let in_bases = || all_names(bases[0]).filter(|name| lacks_key(bases, name)).cloned().collect();
                let unreached = self.unreached.entry(Addresses::of(bases)).or_insert_with(in_bases);
                self.reached.extend(unreached.extract_if(.., |name| !own.contains(name)).map(|name| name.name));
                self.reached
                    .extend(own.into_iter().filter(|name| lacks_key(documents, name)).map(|name| name.name.clone()));
            }
            Some(_) => {}
        }
        self.reached.len()
    }
}
