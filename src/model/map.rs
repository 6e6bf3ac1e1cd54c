//! An ordered map that may inherit keys by reference.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use indexmap::{Equivalent, IndexMap};

use super::{Node, Text};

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

impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

#[derive(Hash)]
struct Named<'a>(&'a [u8]);

impl Equivalent<Key> for Named<'_> {
    fn equivalent(&self, key: &Key) -> bool {
        self.0 == &*key.name
    }
}

pub type Entries = IndexMap<Key, Node, foldhash::fast::RandomState>;

#[derive(Clone, Debug, Default)]
pub struct Map {
    own: Arc<Entries>,
    inherited: Option<Arc<Entries>>,
}

impl From<Entries> for Map {
    fn from(own: Entries) -> Map {
        Map { own: Arc::new(own), inherited: None }
    }
}

impl Map {
    /// Makes `inherited` supply the keys that this map lacks. Both must be sorted.
    pub fn inherit(&mut self, inherited: Option<Arc<Entries>>) {
        self.inherited = inherited.filter(|entries| !entries.is_empty());
    }

    pub fn own(&self) -> &Entries {
        &self.own
    }

    pub fn own_mut(&mut self) -> &mut Entries {
        Arc::make_mut(&mut self.own)
    }

    pub fn inherited(&self) -> Option<&Arc<Entries>> {
        self.inherited.as_ref()
    }

    pub fn is_empty(&self) -> bool {
        self.own.is_empty() && self.inherited.is_none()
    }

    pub fn get(&self, name: &[u8]) -> Option<&Node> {
        self.get_own(name).or_else(|| self.get_inherited(name))
    }

    pub fn get_own(&self, name: &[u8]) -> Option<&Node> {
        self.own.get(&Named(name))
    }

    /// What `name` would be if this map did not set it.
    pub fn get_inherited(&self, name: &[u8]) -> Option<&Node> {
        self.inherited.as_ref()?.get(&Named(name))
    }

    /// Like [`Map::get`], but tells `1` from `"1"`.
    pub fn get_exact(&self, key: &Key) -> Option<&Node> {
        self.own.get(key).or_else(|| self.inherited.as_ref()?.get(key))
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Key, &Node)> {
        let (mut own, mut inherited) = (0, 0);
        std::iter::from_fn(move || {
            let next_own = self.own.get_index(own);
            let Some(next_inherited) = self.inherited.as_ref().and_then(|entries| entries.get_index(inherited)) else {
                own += 1;
                return next_own;
            };
            let order = next_own.map_or(std::cmp::Ordering::Greater, |(key, _)| key.name.cmp(&next_inherited.0.name));
            own += usize::from(order.is_le());
            inherited += usize::from(order.is_ge());
            if order.is_le() { next_own } else { Some(next_inherited) }
        })
    }
}

impl PartialEq for Map {
    fn eq(&self, other: &Map) -> bool {
        self.iter().count() == other.iter().count()
            && self.iter().all(|(key, node)| other.get_exact(key).is_some_and(|twin| twin.value == node.value))
    }
}

impl Hash for Map {
    fn hash<H: Hasher>(&self, state: &mut H) {
        // A sum, so that the order of keys plays no part.
        let hasher = foldhash::quality::FixedState::default();
        self.iter().fold(0u64, |sum, (key, node)| sum.wrapping_add(hasher.hash_one((key, &node.value)))).hash(state);
    }
}
