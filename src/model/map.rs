//! An ordered map that may inherit keys by reference.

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
        self.runs().flat_map(|run| run.pairs).map(|(key, node)| (key, node))
    }

    /// All the keys in order. No run is empty.
    pub fn runs(&self) -> impl Iterator<Item = Run<'_>> {
        let (mut own, inherited) = (self.own.pairs(), self.inherited.as_deref().map_or(&[][..], Entries::pairs));
        let mut passed = 0;
        let steps = std::iter::from_fn(move || {
            let (start, rest) = (passed, &inherited[passed..]);
            // The inherited keys that sort before the next own key, which hides its namesake.
            let (found, taken) = match own.first() {
                None if rest.is_empty() => return None,
                Some((next, _)) if !rest.is_empty() => (rest.binary_search_by(|(key, _)| key.name.cmp(&next.name)), 1),
                _ => (Err(rest.len()), own.len()),
            };
            let (Ok(before) | Err(before)) = found;
            passed += before + usize::from(found.is_ok());
            Some([
                Run { pairs: &rest[..before], inherited_from: Some(start) },
                Run { pairs: own.split_off(..taken)?, inherited_from: None },
            ])
        });
        steps.flatten().filter(|run| !run.pairs.is_empty())
    }
}

/// Keys that follow one another in a map, and are all its own or all inherited.
pub struct Run<'a> {
    pub pairs: &'a [(Key, Node)],
    /// Where they begin among the inherited keys.
    pub inherited_from: Option<usize>,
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
