//! The keys and values of one map, in order.

use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::OnceLock;

use hashbrown::HashTable;

use super::{Node, Reason, Text};

/// Up to here, comparing every key is faster than hashing one.
const SCANNED: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub name: Text,
    /// A number, boolean or null in YAML: `1` and `"1"` are two keys.
    pub typed: bool,
}

impl<T: Into<Text>> From<T> for Key {
    fn from(name: T) -> Key {
        Key { name: name.into(), typed: false }
    }
}

impl Key {
    /// `"1"` for `1`, and the other way round.
    pub fn namesake(&self) -> Key {
        Key { name: self.name.clone(), typed: !self.typed }
    }
}

impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

/// Most maps are small or are only ever printed, so unlike an `IndexMap` this hashes nothing until it is searched.
#[derive(Clone, Default)]
pub struct Entries {
    pairs: Vec<(Key, Node)>,
    index: OnceLock<Box<Index>>,
}

#[derive(Clone, Default)]
struct Index {
    positions: HashTable<u32>,
    hasher: foldhash::fast::RandomState,
}

impl Index {
    fn of(pairs: &[(Key, Node)]) -> Index {
        let mut index = Index { positions: HashTable::with_capacity(pairs.len()), ..Index::default() };
        (0..pairs.len()).for_each(|position| index.add(pairs, position));
        index
    }

    fn add(&mut self, pairs: &[(Key, Node)], position: usize) {
        let hash = |position: &u32| self.hasher.hash_one(&*pairs[*position as usize].0.name);
        self.positions.insert_unique(hash(&(position as u32)), position as u32, hash);
    }
}

impl Entries {
    pub fn with_capacity(capacity: usize) -> Entries {
        Entries::distinct(Vec::with_capacity(capacity))
    }

    /// For pairs that are known to have no key twice.
    pub fn distinct(pairs: Vec<(Key, Node)>) -> Entries {
        Entries { pairs, index: OnceLock::new() }
    }

    /// Gives the pairs back if a key is there twice.
    pub fn if_distinct(pairs: Vec<(Key, Node)>) -> Result<Entries, Vec<(Key, Node)>> {
        let entries = Entries::distinct(pairs);
        let is_distinct = entries.keys().enumerate().all(|(position, key)| entries.position(key) == Some(position));
        if is_distinct { Ok(entries) } else { Err(entries.pairs) }
    }

    pub fn len(&self) -> usize {
        self.pairs.len()
    }

    pub fn is_empty(&self) -> bool {
        self.pairs.is_empty()
    }

    pub fn pairs(&self) -> &[(Key, Node)] {
        &self.pairs
    }

    pub fn iter(&self) -> std::slice::Iter<'_, (Key, Node)> {
        self.pairs.iter()
    }

    pub fn keys(&self) -> impl Iterator<Item = &Key> {
        self.pairs.iter().map(|(key, _)| key)
    }

    pub fn values(&self) -> impl Iterator<Item = &Node> {
        self.pairs.iter().map(|(_, node)| node)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&Key, &mut Node)> {
        self.pairs.iter_mut().map(|(key, node)| (&*key, node))
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Node> {
        self.iter_mut().map(|(_, node)| node)
    }

    fn search(&self, name: &[u8], accepts: impl Fn(&Key) -> bool) -> Option<usize> {
        let matches = |(key, _): &(Key, Node)| *key.name == *name && accepts(key);
        if self.pairs.len() <= SCANNED {
            return self.pairs.iter().position(matches);
        }
        let Index { positions, hasher } = &**self.index.get_or_init(|| Box::new(Index::of(&self.pairs)));
        let candidates = positions.iter_hash(hasher.hash_one(name)).map(|&position| position as usize);
        candidates.filter(|&position| matches(&self.pairs[position])).min()
    }

    fn position(&self, key: &Key) -> Option<usize> {
        self.search(&key.name, |other| other.typed == key.typed)
    }

    pub fn contains_key(&self, key: &Key) -> bool {
        self.position(key).is_some()
    }

    pub fn get(&self, key: &Key) -> Option<&Node> {
        Some(&self.pairs[self.position(key)?].1)
    }

    pub fn get_mut(&mut self, key: &Key) -> Option<&mut Node> {
        self.position(key).map(|position| &mut self.pairs[position].1)
    }

    /// The first of `1` and `"1"`, where there are both.
    pub fn named(&self, name: &[u8]) -> Option<&Node> {
        Some(&self.pairs[self.search(name, |_| true)?].1)
    }

    /// A key that is here already keeps its place, and then this returns its old value and its new one.
    pub fn insert(&mut self, key: Key, node: Node) -> Option<(Node, &mut Node)> {
        let Some(position) = self.position(&key) else {
            self.push(key, node);
            return None;
        };
        let present = &mut self.pairs[position].1;
        Some((std::mem::replace(present, node), present))
    }

    /// Adds a value of lower rank, which loses if its key is here already.
    pub fn insert_below(&mut self, key: &Key, node: &Node, reason: impl FnOnce() -> Reason) {
        match self.get_mut(key) {
            Some(winner) => winner.overrides(node.clone(), reason()),
            None => drop(self.push(key.clone(), node.clone())),
        }
    }

    pub fn get_or_insert_with(&mut self, key: Key, make: impl FnOnce() -> Node) -> &mut Node {
        let position = self.position(&key).unwrap_or_else(|| self.push(key, make()));
        &mut self.pairs[position].1
    }

    fn push(&mut self, key: Key, node: Node) -> usize {
        let position = self.pairs.len();
        self.pairs.push((key, node));
        if let Some(index) = self.index.get_mut() {
            index.add(&self.pairs, position);
        }
        position
    }

    pub fn remove(&mut self, key: &Key) -> Option<Node> {
        let position = self.position(key)?;
        Some(self.rearranged().remove(position).1)
    }

    pub fn retain(&mut self, keeps: impl Fn(&Key) -> bool) {
        self.rearranged().retain(|(key, _)| keeps(key));
    }

    pub fn sort(&mut self) {
        self.rearranged().sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
    }

    fn rearranged(&mut self) -> &mut Vec<(Key, Node)> {
        self.index.take();
        &mut self.pairs
    }
}

impl fmt::Debug for Entries {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.pairs.fmt(formatter)
    }
}

impl Extend<(Key, Node)> for Entries {
    fn extend<I: IntoIterator<Item = (Key, Node)>>(&mut self, pairs: I) {
        pairs.into_iter().for_each(|(key, node)| drop(self.insert(key, node)));
    }
}

impl FromIterator<(Key, Node)> for Entries {
    fn from_iter<I: IntoIterator<Item = (Key, Node)>>(pairs: I) -> Entries {
        let pairs = pairs.into_iter();
        let mut entries = Entries::with_capacity(pairs.size_hint().0);
        entries.extend(pairs);
        entries
    }
}

impl IntoIterator for Entries {
    type Item = (Key, Node);
    type IntoIter = std::vec::IntoIter<(Key, Node)>;

    fn into_iter(self) -> Self::IntoIter {
        self.pairs.into_iter()
    }
}

impl<'a> IntoIterator for &'a Entries {
    type Item = &'a (Key, Node);
    type IntoIter = std::slice::Iter<'a, (Key, Node)>;

    fn into_iter(self) -> Self::IntoIter {
        self.pairs.iter()
    }
}

#[cfg(test)]
mod tests {
    use indexmap::IndexMap;
    use proptest::prelude::*;

    use super::*;
    use crate::model::{Origin, Value};

    proptest! {
        #![proptest_config(crate::testing::seeded(300))]

        #[test]
        fn any_edits_leave_what_an_index_map_would_hold(
            edits in prop::collection::vec((0..20u8, 0..16u8, any::<bool>()), 0..80),
        ) {
            let (mut entries, mut model) = (Entries::default(), IndexMap::<Key, u32>::new());
            let line_of = |node: &Node| node.origin.line;
            for ((edit, name, typed), line) in edits.into_iter().zip(1..) {
                let (key, node) =
                    (Key { name: name.to_string().into(), typed }, Node::new(Value::Null, Origin::new("", line)));
                prop_assert_eq!(entries.get(&key).map(line_of), model.get(&key).copied());
                let first = model.iter().find(|(other, _)| other.name == key.name).map(|(_, line)| *line);
                prop_assert_eq!(entries.named(&key.name).map(line_of), first);
                match edit {
                    0 => prop_assert_eq!(entries.remove(&key).as_ref().map(line_of), model.shift_remove(&key)),
                    1 => {
                        entries.sort();
                        model.sort_keys();
                    }
                    2 => {
                        entries.retain(|other| other.name != key.name);
                        model.retain(|other, _| other.name != key.name);
                    }
                    3..8 => prop_assert_eq!(
                        line_of(entries.get_or_insert_with(key.clone(), || node)),
                        *model.entry(key).or_insert(line)
                    ),
                    _ => prop_assert_eq!(entries.insert(key.clone(), node).map(|(old, _)| line_of(&old)), model.insert(key, line)),
                }
            }
            prop_assert!(entries.into_iter().map(|(key, node)| (key, node.origin.line)).eq(model));
        }
    }
}
