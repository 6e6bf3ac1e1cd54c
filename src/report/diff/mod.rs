//! What changes in effect between two sources, two views, or two moments.

mod pairs;
mod text;

use std::sync::{Arc, Weak};

use arcstr::ArcStr;
use foldhash::HashMap;
use indexmap::IndexMap;
use serde::Serialize;

pub use pairs::{Pair, Side, pairs_of_sources, pairs_of_views};

use super::compare::{Difference, compare};
use super::mask::Shown;
use super::{Mask, Progress};
use crate::engine::Engine;
use crate::model::{Document, Error, KeyPath, Node, Origin, Reason, Result, Secrets, Syntax};
use crate::source::{Reader, split};

const LOOK_AHEAD: usize = 64;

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
    pub views: Vec<ArcStr>,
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
    #[expect(clippy::vec_box, reason = "a change is large, and sorting moves each one many times")]
    pub changes: Vec<Box<Change>>,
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
        let (old_engine, (resolved, old_documents)) = (old.engine, std::sync::mpsc::sync_channel(LOOK_AHEAD));
        std::thread::scope(|scope| {
            // The old side is resolved on another core.
            crate::cores::spawn(scope, move || {
                let reader = old_engine.source.reader();
                resolve_all(old_engine, &reader, pairs, |pair| &pair.old)
                    .try_for_each(|document| resolved.send(document))
                    .is_ok()
            })?;
            let new_documents = resolve_all(new.engine, &new.reader, pairs, |pair| &pair.new);
            for ((done, pair), (new_document, old_document)) in
                pairs.iter().enumerate().zip(new_documents.zip(old_documents))
            {
                progress(done, pairs.len());
                let mask = || {
                    Mask::new(new.engine, &new.reader, &pair.new, options.show_secrets).and(Mask::new(
                        old.engine,
                        &old.reader,
                        &pair.old,
                        options.show_secrets,
                    ))
                };
                collector.add(new, pair, [old_document, new_document], mask);
            }
            Ok(Diff { old: old.label.clone(), new: new.label.clone(), ..collector.finish() })
        })
    }
}

fn resolve_all<'a>(
    engine: &'a Engine,
    reader: &'a Reader,
    pairs: &'a [Pair],
    path: fn(&Pair) -> &String,
) -> impl Iterator<Item = Resolved> + 'a {
    pairs.chunk_by(|a, b| a.family == b.family).flat_map(move |family| {
        reader.move_on();
        family.iter().map(move |pair| pair.resolve(engine, reader, path(pair)))
    })
}

pub type Resolved = Result<Option<Arc<Document>>>;

/// A digest of what makes two changes in different views one change: the family, the key and both values.
type Identity = u128;

/// The weak references keep any other documents from taking the two addresses.
struct Compared {
    _documents: [Weak<Document>; 2],
    changes: Vec<usize>,
}

/// Gathers the differences of many views, and reports each once with all the views that have it.
pub struct Collector {
    options: Options,
    changes: IndexMap<Identity, Box<Change>, foldhash::fast::RandomState>,
    /// By the documents' addresses and the contexts' narrowness. Many contexts share their documents.
    compared: HashMap<([usize; 2], u8), Compared>,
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
        if Arc::ptr_eq(&old, &new) {
            return;
        }
        let label: ArcStr = if pair.old == pair.new {
            pair.new.as_str().into()
        } else {
            format!("{} -> {}", pair.old, pair.new).into()
        };
        let key = ([&old, &new].map(|document| Arc::as_ptr(document).addr()), pair.narrowness);
        let compared = self.compared.remove(&key).unwrap_or_else(|| {
            let differences = compare(&old, &new, self.options.ignored_edits);
            let mask = if differences.is_empty() { Mask::default() } else { mask() };
            let changes = differences
                .into_iter()
                .filter_map(|difference| self.record(side, pair, new.syntax, difference, &mask))
                .collect();
            Compared { _documents: [&old, &new].map(Arc::downgrade), changes }
        });
        compared.changes.iter().for_each(|&index| self.changes[index].views.push(label.clone()));
        self.compared.insert(key, compared);
    }

    fn fail(&mut self, view: &str, error: &Error) {
        self.diff.failures.push(format!("{view}: {error}"));
    }

    /// Returns the change, unless it is hidden or a wider context has it.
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
        let values = [&old, &new].map(|node| node.as_ref().map(|node| &node.value));
        let identity = crate::model::digest(&(&pair.family, &path, values, beaten_by.is_some()));
        let (system, both) = (&side.engine.system, || old.iter().chain(&new));
        if self.options.hide_shipped && both().all(|node| system.is_shipped(&node.origin))
            || self.options.hide_identity && system.is_host_identity(split(&pair.new).1, &path)
        {
            self.hidden.insert(identity);
            return None;
        }
        let entry = self.changes.entry(identity);
        let index = entry.index();
        let change = entry.or_insert_with(|| {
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
            Box::new(Change {
                kind,
                cause: new.as_ref().filter(|new| !was_uncovered(new)).or(old.as_ref()).map(|node| node.origin.clone()),
                views: Vec::with_capacity(1),
                key: syntax.spell(&path).to_string(),
                old: old.as_ref().map(setting),
                new: new.as_ref().map(setting),
                reaches,
                beaten_by: beaten_by
                    .as_ref()
                    .map(|(winner, reason)| Winner { setting: setting(winner), reason: reason.clone() }),
                is_standalone: is_standalone && reaches == 0,
                narrowness: pair.narrowness,
                path,
                syntax,
            })
        });
        (change.narrowness == pair.narrowness).then_some(index)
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
        diff.changes.sort_by(|a, b| (a.section(), a.narrowness, &a.views).cmp(&(b.section(), b.narrowness, &b.views)));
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
