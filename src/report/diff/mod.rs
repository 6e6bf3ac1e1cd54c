//! What changes in effect between two sources, two views, or two moments.

mod pairs;
mod text;

use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexMap;
use serde::Serialize;

pub use pairs::{Pair, Side, pairs_of_sources, pairs_of_views};

use super::compare::{Difference, compare};
use super::mask::Shown;
use super::{Mask, Progress};
use crate::model::{Document, Error, KeyPath, Node, Origin, Reason, Result, Secrets, Syntax, Value};
use crate::source::split;

#[derive(Clone, Copy, Default)]
pub struct Options {
    pub show_secrets: bool,
    pub hide_shipped: bool,
    pub hide_identity: bool,
    /// Only count the stanzas that come or go whole and touch nothing else.
    pub is_what_if: bool,
    pub ignored_edits: bool,
}

/// In the order of reporting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    Changed,
    Removed,
    Added,
    /// A secret that is encrypted on at least one side.
    Incomparable,
    /// An edit that a higher layer hides.
    Ignored,
}

#[derive(Serialize)]
pub struct Change {
    pub kind: ChangeKind,
    pub views: Vec<String>,
    pub key: String,
    pub old: Option<Setting>,
    pub new: Option<Setting>,
    /// The line whose coming, going or edit made the difference.
    pub cause: Option<Origin>,
    /// How many other stanzas inherit the value.
    pub reaches: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub beaten_by: Option<Winner>,
    /// Part of a stanza or top-level key that is on one side only, and that nothing inherits from.
    #[serde(skip)]
    is_standalone: bool,
    #[serde(skip)]
    narrowness: u8,
    #[serde(skip)]
    path: KeyPath,
    #[serde(skip)]
    syntax: Syntax,
}

#[derive(Serialize)]
pub struct Setting {
    pub value: Shown,
    pub origin: Origin,
}

#[derive(Serialize)]
pub struct Winner {
    #[serde(flatten)]
    pub setting: Setting,
    pub reason: Reason,
}

#[derive(Default, Serialize)]
pub struct Diff {
    pub old: String,
    pub new: String,
    /// What matters most comes first.
    pub changes: Vec<Change>,
    /// Folders and views that one side lacks.
    pub only_in_old: Vec<String>,
    pub only_in_new: Vec<String>,
    /// In a what-if: keys of stanzas that come or go whole.
    pub plain_additions: usize,
    pub plain_removals: usize,
    pub hidden: usize,
    /// Views that could not be compared, with the cause.
    pub failures: Vec<String>,
}

impl Diff {
    pub fn is_same(&self) -> bool {
        self.changes.is_empty()
            && self.only_in_old.is_empty()
            && self.only_in_new.is_empty()
            && self.plain_additions + self.plain_removals == 0
    }

    pub fn new(old: &Side, new: &Side, pairs: &[Pair], options: Options, progress: Progress) -> Result<Diff> {
        let mut collector = Collector::new(options);
        for (done, pair) in pairs.iter().enumerate() {
            progress(done, pairs.len());
            let mask = || {
                Mask::new(new.engine, &new.reader, &pair.new, options.show_secrets).and(Mask::new(
                    old.engine,
                    &old.reader,
                    &pair.old,
                    options.show_secrets,
                ))
            };
            collector.add(
                new,
                pair,
                [pair.resolve(old.engine, &old.reader, &pair.old), pair.resolve(new.engine, &new.reader, &pair.new)],
                mask,
            );
        }
        Ok(Diff { old: old.label.clone(), new: new.label.clone(), ..collector.finish() })
    }
}

pub type Resolved = Result<Option<Arc<Document>>>;

/// What makes two changes in different views one change.
type Identity = (String, KeyPath, Option<Value>, Option<Value>, bool);

/// Gathers the differences of many views, and reports each once with all the views that have it.
pub struct Collector {
    options: Options,
    changes: IndexMap<Identity, Change, foldhash::fast::RandomState>,
    /// The changes of each pair of documents that was compared, by digest. Many contexts share their documents.
    compared: HashMap<[u128; 2], Vec<usize>>,
    hidden: foldhash::HashSet<Identity>,
    diff: Diff,
}

impl Collector {
    pub fn new(options: Options) -> Collector {
        Collector {
            options,
            changes: Default::default(),
            compared: Default::default(),
            hidden: Default::default(),
            diff: Diff::default(),
        }
    }

    /// Pairs must come with the widest contexts of each family first.
    pub fn add(&mut self, side: &Side, pair: &Pair, documents: [Resolved; 2], mask: impl FnOnce() -> Mask) {
        let (old, new) = match documents {
            [Ok(Some(old)), Ok(Some(new))] => (old, new),
            [Ok(Some(old)), Ok(None)] if old.syntax == Syntax::Conf => (old, Arc::new(Document::empty(Syntax::Conf))),
            [Ok(None), Ok(Some(new))] if new.syntax == Syntax::Conf => (Arc::new(Document::empty(Syntax::Conf)), new),
            [Ok(old), Ok(new)] => {
                self.diff.only_in_old.extend(old.map(|_| pair.old.clone()));
                return self.diff.only_in_new.extend(new.map(|_| pair.new.clone()));
            }
            [Err(error), _] | [_, Err(error)] => return self.fail(&pair.new, &error),
        };
        let label = if pair.old == pair.new { pair.new.clone() } else { format!("{} -> {}", pair.old, pair.new) };
        let digests = [&old, &new].map(|document| {
            crate::model::digest(&(
                document.digest(),
                document.base.as_ref().map(|base| base.digest()),
                &pair.family,
                pair.narrowness,
            ))
        });
        if digests[0] == digests[1] {
            return;
        }
        let mut indices = self.compared.remove(&digests).unwrap_or_else(|| {
            let differences = compare(&old, &new, self.options.ignored_edits);
            let mask = if differences.is_empty() { Mask::default() } else { mask() };
            differences
                .into_iter()
                .filter_map(|difference| self.record(side, pair, new.syntax, difference, &mask))
                .collect()
        });
        indices.retain(|&index| self.changes[index].narrowness == pair.narrowness);
        indices.iter().for_each(|&index| self.changes[index].views.push(label.clone()));
        self.compared.insert(digests, indices);
    }

    fn fail(&mut self, view: &str, error: &Error) {
        self.diff.failures.push(format!("{view}: {error}"));
    }

    fn record(
        &mut self,
        side: &Side,
        pair: &Pair,
        syntax: Syntax,
        difference: Difference,
        mask: &Mask,
    ) -> Option<usize> {
        let Difference { path, old, new, is_standalone, reaches, beaten_by } = difference;
        if side.engine.system.is_hypothetical(&side.reader, &pair.new, &path[0]) {
            return None;
        }
        let value = |node: &Option<Node>| node.as_ref().map(|node| node.value.clone());
        let identity = (pair.family.clone(), path.clone(), value(&old), value(&new), beaten_by.is_some());
        let (system, both) = (&side.engine.system, || old.iter().chain(&new));
        if self.options.hide_shipped && both().all(|node| system.is_shipped(&node.origin))
            || self.options.hide_identity && system.is_host_identity(split(&pair.new).1, &path)
        {
            self.hidden.insert(identity);
            return None;
        }
        let entry = self.changes.entry(identity);
        let index = entry.index();
        entry.or_insert_with(|| {
            let is_hidden = mask.hides(&path, both().chain(beaten_by.iter().map(|(winner, _)| winner)));
            let setting =
                |node: &Node| Setting { value: mask.show(syntax, &path, node, is_hidden), origin: node.origin.clone() };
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
            let was_uncovered = |new: &&Node| {
                old.iter()
                    .flat_map(Node::losers)
                    .any(|(loser, _)| loser.origin.file == new.origin.file && loser.value == new.value)
            };
            Change {
                kind,
                cause: new.as_ref().filter(|new| !was_uncovered(new)).or(old.as_ref()).map(|node| node.origin.clone()),
                views: Vec::new(),
                key: syntax.spell(&path).to_string(),
                old: old.as_ref().map(setting),
                new: new.as_ref().map(setting),
                reaches,
                beaten_by: beaten_by
                    .as_ref()
                    .map(|(winner, reason)| Winner { setting: setting(winner), reason: reason.clone() }),
                is_standalone: is_standalone && reaches == 0,
                narrowness: pair.narrowness,
                path: path.clone(),
                syntax,
            }
        });
        Some(index)
    }

    pub fn finish(self) -> Diff {
        let mut diff = Diff { changes: self.changes.into_values().collect(), hidden: self.hidden.len(), ..self.diff };
        if self.options.is_what_if {
            for plain in diff.changes.extract_if(.., |change| change.is_standalone) {
                *(if plain.kind == ChangeKind::Added {
                    &mut diff.plain_additions
                } else {
                    &mut diff.plain_removals
                }) += 1;
            }
        }
        diff.changes.sort_by(|a, b| {
            (a.section(), a.narrowness, &a.views, &a.path).cmp(&(b.section(), b.narrowness, &b.views, &b.path))
        });
        diff
    }
}

impl Change {
    /// A value that replaces another, or that other stanzas inherit, matters more than one that stands alone.
    fn section(&self) -> (u8, ChangeKind) {
        match self.kind {
            ChangeKind::Ignored | ChangeKind::Incomparable => (1, self.kind),
            _ if self.kind == ChangeKind::Changed || self.reaches > 0 => (0, ChangeKind::Changed),
            _ => (if self.is_standalone { 2 } else { 1 }, self.kind),
        }
    }
}
