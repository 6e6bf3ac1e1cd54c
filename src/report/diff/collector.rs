//! Gathers the differences of many views, and reports each once with all the views that have it.

use std::sync::Arc;

use arcstr::ArcStr;
use foldhash::{HashMap, HashSet};

use super::bases::{Addresses, Bases, Both, bases_of};
use super::change::{Change, ChangeKind, Setting, Winner};
use super::heirs::Heirs;
use super::{Diff, Failure, Options, Pair, Resolved, Side};
use crate::model::{Document, Key, Node, Secrets, Syntax, Text, digest};
use crate::report::Mask;
use crate::report::compare::{Difference, compare};
use crate::source::split;

/// A digest of what makes two changes in one family of views one change: the key and both values.
/// It is in halves because a `u128` would pad every entry of a table with millions.
type Identity = [u64; 2];

/// No change spans two families, so this is forgotten between them.
#[derive(Default)]
struct Family {
    name: String,
    /// Each change's place in the diff, and the narrowness of the views that have it. There is a table for each stanza
    /// or top-level key, since one table for all would miss the processor's cache at every key.
    known: HashMap<Text, HashMap<Identity, (u32, u8)>>,
    hidden: HashSet<Identity>,
    /// The places of the changes between two documents, by the contexts' narrowness. Many contexts share their documents.
    compared: HashMap<(Addresses, u8), Vec<u32>>,
    /// Likewise for two bases: the stanzas with a change that no wider context has.
    unreported: HashMap<(Addresses, u8), Vec<Key>>,
    bases: Bases,
}

pub struct Collector {
    options: Options,
    family: Family,
    diff: Diff,
}

impl Collector {
    pub fn new(options: Options) -> Collector {
        Collector { options, family: Family::default(), diff: Diff::default() }
    }

    /// Pairs must come in their own order: by family, with the widest contexts first.
    pub fn add(&mut self, side: &Side, pair: &Pair, documents: [Resolved; 2], mask: impl FnOnce() -> Mask) {
        let (old, new) = match documents {
            [Ok(Some(old)), Ok(Some(new))] => (old, new),
            [Ok(Some(old)), Ok(None)] if old.syntax == Syntax::Conf => (old, Arc::new(Document::empty(Syntax::Conf))),
            [Ok(None), Ok(Some(new))] if new.syntax == Syntax::Conf => (Arc::new(Document::empty(Syntax::Conf)), new),
            [Ok(old), Ok(new)] => {
                self.diff.only_in_old.extend(old.map(|_| pair.old.clone()));
                return self.diff.only_in_new.extend(new.map(|_| pair.new.clone()));
            }
            [Err(error), _] | [_, Err(error)] => {
                return self.diff.failures.push(Failure { view: pair.new.clone(), error });
            }
        };
        if Arc::ptr_eq(&old, &new) {
            return;
        }
        if self.family.name != pair.family {
            self.family = Family { name: pair.family.clone(), ..Family::default() };
        }
        let label: ArcStr = if pair.old == pair.new {
            pair.new.as_str().into()
        } else {
            format!("{} -> {}", pair.old, pair.new).into()
        };
        let key = (Addresses::of([&old, &new]), pair.narrowness);
        let places =
            self.family.compared.remove(&key).unwrap_or_else(|| self.record_all(side, pair, [&old, &new], mask));
        places.iter().for_each(|&place| self.diff.changes[place as usize].views.push(label.clone()));
        self.family.compared.insert(key, places);
    }

    fn differences(&mut self, documents: Both, narrowness: u8) -> Vec<Difference> {
        let mut also = self.family.bases.restructured(documents).to_vec();
        also.extend(bases_of(documents).map(|bases| self.unreported(bases, narrowness)).unwrap_or_default());
        compare(documents[0], documents[1], &also, self.options.ignored_edits)
    }

    /// A base is mostly a wider context's document. But one that a user's roles narrow may be no other view's.
    fn unreported(&mut self, bases: Both, narrowness: u8) -> Vec<Key> {
        let addresses = Addresses::of(bases);
        if Arc::ptr_eq(bases[0], bases[1])
            || (0..narrowness).any(|wider| self.family.compared.contains_key(&(addresses.clone(), wider)))
        {
            return Vec::new();
        }
        let key = (addresses, narrowness);
        let names = self.family.unreported.remove(&key).unwrap_or_else(|| {
            let mut differences = self.differences(bases, narrowness);
            differences.retain(|difference| {
                let known =
                    self.family.known.get(&difference.path[0]).and_then(|known| known.get(&identity(difference)));
                known.is_none_or(|(_, reported_at)| *reported_at == narrowness)
            });
            differences.dedup_by(|a, b| a.path[0] == b.path[0]);
            differences.iter().map(|difference| difference.path[0].clone().into()).collect()
        });
        self.family.unreported.insert(key, names.clone());
        names
    }

    /// Returns the places of the changes, but for those that are hidden or that a wider context has.
    fn record_all(&mut self, side: &Side, pair: &Pair, [old, new]: Both, mask: impl FnOnce() -> Mask) -> Vec<u32> {
        let differences = self.differences([old, new], pair.narrowness);
        let mask = if differences.is_empty() { Mask::default() } else { mask() };
        let (mut heirs, mut places, mut differences) =
            (Heirs::new([old, new]), Vec::new(), differences.into_iter().peekable());
        while let Some(top) = differences.peek().map(|next| next.path[0].clone()) {
            let is_real = !side.engine.system.is_hypothetical(&side.reader, &pair.new, &top);
            let known = self.family.known.entry(top.clone()).or_default();
            for difference in std::iter::from_fn(|| differences.next_if(|next| next.path[0] == top)).filter(|_| is_real)
            {
                let identity = identity(&difference);
                if is_hidden(self.options, side, pair, &difference) {
                    self.diff.hidden += usize::from(self.family.hidden.insert(identity));
                    continue;
                }
                let &mut (place, narrowness) = known.entry(identity).or_insert_with(|| {
                    let reaches = heirs.of(&difference, &mut self.family.bases);
                    self.diff.changes.push(describe(difference, reaches, new.syntax, pair.narrowness, &mask));
                    (self.diff.changes.len() as u32 - 1, pair.narrowness)
                });
                places.extend((narrowness == pair.narrowness).then_some(place));
            }
        }
        places
    }

    pub fn finish(self) -> Diff {
        let mut diff = self.diff;
        if self.options.is_what_if {
            for plain in diff.changes.extract_if(.., |change| change.is_standalone) {
                match plain.kind {
                    ChangeKind::Added => diff.plain_additions += 1,
                    _ => diff.plain_removals += 1,
                }
            }
        }
        sort(&mut diff.changes);
        diff
    }
}

fn is_hidden(options: Options, side: &Side, pair: &Pair, Difference { path, old, new, .. }: &Difference) -> bool {
    let system = &side.engine.system;
    options.hide_shipped && old.iter().chain(new).all(|node| system.is_shipped(&node.origin))
        || options.hide_identity && system.is_host_identity(split(&pair.new).1, path)
}

fn identity(Difference { path, old, new, beaten_by, .. }: &Difference) -> Identity {
    let digest = digest(&(path, [old, new].map(|node| node.as_ref().map(|node| &node.value)), beaten_by.is_some()));
    [digest as u64, (digest >> 64) as u64]
}

fn describe(difference: Difference, reaches: usize, syntax: Syntax, narrowness: u8, mask: &Mask) -> Change {
    let Difference { path, old, new, is_standalone, beaten_by } = difference;
    let both = || old.iter().chain(&new);
    let kind = match (&old, &new) {
        _ if beaten_by.is_some() => ChangeKind::Ignored,
        (None, _) => ChangeKind::Added,
        (_, None) => ChangeKind::Removed,
        _ if both().any(|node| Secrets::is_encrypted(&node.value))
            && !both().any(|node| Secrets::is_harmless(&node.value)) =>
        {
            ChangeKind::Incomparable
        }
        _ => ChangeKind::Changed,
    };
    let was_uncovered = old.as_ref().zip(new.as_ref()).is_some_and(|(old, new)| {
        old.losers().any(|(loser, _)| loser.origin.file == new.origin.file && loser.value == new.value)
    });
    let is_hidden = mask.hides(&path, both().chain(beaten_by.as_deref().map(|(winner, _)| winner)));
    let setting = |node: Node| Setting { value: mask.show(syntax, &path, &node, is_hidden), origin: node.origin };
    Change {
        kind,
        views: Default::default(),
        old: old.map(setting),
        new: new.map(setting),
        reaches,
        beaten_by: beaten_by.map(|winner| Box::new(Winner { setting: setting(winner.0), reason: winner.1 })),
        was_uncovered,
        is_standalone: is_standalone && reaches == 0,
        narrowness,
        path,
        syntax,
    }
}

/// By section, narrowness and views. Neighbours mostly have the same views, and then share one copy of them as their key.
fn sort(changes: &mut [Change]) {
    let mut views: Arc<[ArcStr]> = Arc::default();
    changes.sort_by_cached_key(|change| {
        if *views != *change.views {
            views = change.views[..].into();
        }
        (change.section(), change.narrowness, views.clone())
    });
}
