//! An ordered map that may inherit keys by reference.

use std::cmp::Ordering;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use super::{Entries, Key, Node};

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
        self.own.named(name)
    }

    /// What `name` would be if this map did not set it.
    pub fn get_inherited(&self, name: &[u8]) -> Option<&Node> {
        self.inherited.as_ref()?.named(name)
    }

    /// Like [`Map::get`], but tells `1` from `"1"`.
    pub fn get_exact(&self, key: &Key) -> Option<&Node> {
        self.own.get(key).or_else(|| self.inherited.as_ref()?.get(key))
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Key, &Node)> {
        let (mut own, mut inherited) = (self.own.pairs(), self.inherited.as_deref().map_or(&[][..], Entries::pairs));
        std::iter::from_fn(move || {
            let order = match (own.first(), inherited.first()) {
                (Some((own, _)), Some((inherited, _))) => own.name.cmp(&inherited.name),
                (Some(_), None) => Ordering::Less,
                (None, _) => Ordering::Greater,
            };
            let next_inherited = if order.is_ge() { inherited.split_off_first() } else { None };
            let (key, node) = if order.is_le() { own.split_off_first() } else { next_inherited }?;
            Some((key, node))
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
