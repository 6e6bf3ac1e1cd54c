//! What changes in effect between two sources, two views, or two moments.

mod bases;
mod change;
mod collector;
mod heirs;
mod pairs;
mod text;

use std::fmt;
use std::sync::Arc;

use serde::{Serialize, Serializer};

pub use collector::Collector;
pub use pairs::{Pair, Side, pairs_of_sources, pairs_of_views};

use super::{Mask, Progress};
use crate::engine::Engine;
use crate::model::{Document, Error, Result};
use crate::source::Reader;
use change::Change;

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

/// A view that could not be compared.
pub struct Failure {
    pub view: String,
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
    /// What matters most comes first.
    pub changes: Vec<Change>,
    /// Folders and views that one side lacks.
    pub only_in_old: Vec<String>,
    pub only_in_new: Vec<String>,
    /// In a what-if: keys of stanzas that come or go whole.
    pub plain_additions: usize,
    pub plain_removals: usize,
    pub hidden: usize,
    pub failures: Vec<Failure>,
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
