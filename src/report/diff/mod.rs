//! What changes in effect between two sources, two views, or two moments.

mod change;
mod collector;
mod files;
mod notices;
mod pairs;
mod plan;
mod text;
mod values;

use std::fmt;
use std::sync::Arc;

use serde::{Serialize, Serializer};

pub use collector::{Collector, Versions};
pub use pairs::{Pair, Side, pairs_of_sources, pairs_of_views};

use super::{Mask, Progress};
use crate::engine::Engine;
use crate::model::{Document, Error, Result, ViewPath};
use crate::source::Reader;
use crate::system::splunk::fleet::Deployment;
use change::Change;
use notices::Notice;
use plan::Plan;

const LOOK_AHEAD: usize = 64;

#[derive(Clone, Copy, Default)]
pub struct Options {
    pub show_secrets: bool,
    pub hide_shipped: bool,
    pub hide_identity: bool,
    /// Only count the stanzas that come or go whole and touch nothing else.
    pub is_what_if: bool,
    /// Every default that differs is the vendor's doing, whether or not a version number says so.
    pub is_upgrade: bool,
    /// Find hidden edits in the views themselves, for a caller that has no earlier version of the files.
    pub with_hidden_edits: bool,
}

/// A view that could not be compared.
pub struct Failure {
    pub view: ViewPath,
    pub error: Error,
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}: {}", self.view, self.error)
    }
}

impl Serialize for Failure {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[derive(Default, Serialize)]
pub struct Diff {
    pub old: String,
    pub new: String,
    /// Whom a Splunk source pushes the change to.
    pub deployments: Vec<Deployment>,
    /// The changes that destroy data or stop it.
    pub dangers: Vec<Notice>,
    /// The local settings that an upgrade leaves in need of a look.
    pub upgrade_notes: Vec<Notice>,
    /// What matters most comes first.
    pub changes: Vec<Change>,
    /// How many of the changes, at their end, are between values that the vendor ships.
    pub shipped_changes: usize,
    /// Folders and views that one side lacks.
    pub only_in_old: Vec<ViewPath>,
    pub only_in_new: Vec<ViewPath>,
    /// In a what-if: keys of stanzas that come or go whole.
    pub plain_additions: usize,
    pub plain_removals: usize,
    pub hidden: usize,
    pub failures: Vec<Failure>,
    /// Each file that differs. Two views of one source have none.
    pub files: Vec<files::ChangedFile>,
    /// The folder that was compared, where the sources hold more than that.
    pub only_within: Option<String>,
}

impl Diff {
    pub fn is_same(&self) -> bool {
        !self.has_effect() && self.failures.is_empty() && self.files.iter().all(|file| !file.outcome.is_difference())
    }

    fn has_effect(&self) -> bool {
        self.changes.len()
            + self.only_in_old.len()
            + self.only_in_new.len()
            + self.plain_additions
            + self.plain_removals
            + self.upgrade_notes.len()
            > 0
    }

    /// With `paths`, only the views under them, and the files that were read for those.
    pub fn of_sources(
        old: &Side,
        new: &Side,
        paths: &[ViewPath],
        options: Options,
        progress: Progress,
    ) -> Result<Diff> {
        let plan = Plan::of_sources(old, new, paths, options)?;
        let (diff, traces) = Diff::compare(old, new, &plan, options, progress)?;
        let mut diff = Diff { deployments: plan.deployments, upgrade_notes: plan.upgrade_notes, ..diff };
        if paths.is_empty() {
            diff.note_contexts(old, new)?;
        }
        let mut causes: foldhash::HashSet<_> = Default::default();
        for change in &diff.changes {
            causes.insert([&change.old, &change.new].map(|setting| Some(setting.as_ref()?.origin.file.clone())));
        }
        if diff.only_in_old.len() + diff.only_in_new.len() > 0 {
            causes.insert([None, None]);
        }
        let account =
            files::Account { sides: [old, new], traces: &traces, options, is_limited: !paths.is_empty(), causes };
        diff.files = account.changed_files(!diff.failures.is_empty());
        diff.only_within = new.engine.found_in.clone().or_else(|| old.engine.found_in.clone());
        Ok(diff)
    }

    pub fn of_views(
        old: (&Side, &ViewPath),
        new: (&Side, &ViewPath),
        options: Options,
        progress: Progress,
    ) -> Result<Diff> {
        let (diff, _) = Diff::compare(old.0, new.0, &Plan::of_pairs(pairs_of_views(old, new)?), options, progress)?;
        // Nothing goes from one view to another.
        Ok(Diff { dangers: Vec::new(), ..diff })
    }

    fn compare(
        old: &Side,
        new: &Side,
        plan: &Plan,
        options: Options,
        progress: Progress,
    ) -> Result<(Diff, [files::Traces; 2])> {
        let (sources, pairs) = (Sources { old, new, plan, options }, &plan.pairs);
        let mut collector = Collector::new(&*new.engine.system, &sources, options);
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
                collector.add(pair, [old_document, new_document]);
            }
            let (diff, traces) = collector.finish();
            Ok((Diff { old: old.label.clone(), new: new.label.clone(), ..diff }, traces))
        })
    }
}

struct Sources<'a> {
    old: &'a Side<'a>,
    new: &'a Side<'a>,
    plan: &'a Plan,
    options: Options,
}

impl Versions for Sources<'_> {
    fn resolve(&self, pair: &Pair) -> [Resolved; 2] {
        [(self.old, &pair.old), (self.new, &pair.new)].map(|(side, path)| pair.resolve(side.engine, &side.reader, path))
    }

    fn mask(&self, pair: &Pair, [old, new]: [&Arc<Document>; 2]) -> Mask {
        let mask = |side: &Side, path, document| {
            Mask::new(side.engine, &side.reader, path, document, self.options.show_secrets)
        };
        mask(self.new, &pair.new, new).and(mask(self.old, &pair.old, old))
    }

    fn is_for_hosts(&self, pair: &Pair) -> bool {
        self.plan.is_for_hosts(pair)
    }

    fn labels(&self, pair: &Pair) -> Option<Arc<[arcstr::ArcStr]>> {
        self.plan.labels([&pair.old, &pair.new])
    }

    fn stood_for(&self, pair: &Pair) -> Option<Vec<ViewPath>> {
        let [old, new] =
            [self.old, self.new].map(|side| side.engine.system.contexts().stood_for(&side.reader, &pair.new));
        let old: foldhash::HashSet<ViewPath> = old?.into_iter().collect();
        Some(new?.into_iter().filter(|view| old.contains(view)).collect())
    }
}

fn resolve_all<'a>(
    engine: &'a Engine,
    reader: &'a Reader,
    pairs: &'a [Pair],
    path: fn(&Pair) -> &ViewPath,
) -> impl Iterator<Item = Resolved> + 'a {
    pairs.chunk_by(|a, b| a.family == b.family).flat_map(move |family| {
        reader.move_on();
        family.iter().map(move |pair| pair.resolve(engine, reader, path(pair)))
    })
}

pub type Resolved = Result<Option<Arc<Document>>>;
