//! The daemon's account of itself, served as an unlisted file that only the owner can read.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Filesystem;
use crate::source::{Health, Monitor};

pub const FILE_NAME: &str = ".effectivefs-status";

#[derive(Serialize, Deserialize)]
pub struct Status {
    pub source: String,
    pub system: String,
    pub pid: u32,
    pub uptime_seconds: u64,
    pub cache_used: u64,
    pub cache_size: u64,
    pub watcher: Health,
    pub warnings: BTreeSet<String>,
    pub failing: BTreeSet<FailingView>,
}

#[derive(Serialize, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
pub struct FailingView {
    pub view: String,
    pub cause: String,
}

impl Filesystem {
    /// Resolves the source's survey, so that the answer covers views that nobody has read yet.
    pub(super) fn status_json(&self) -> Vec<u8> {
        let (engine, reader) = (&self.engine, self.engine.source.reader());
        let (mut warnings, mut failing): (BTreeSet<_>, BTreeSet<_>) =
            (engine.source.warnings.iter().cloned().collect(), BTreeSet::new());
        let mut fail = |view: &str, cause: &dyn ToString| {
            failing.insert(FailingView { view: view.to_owned(), cause: cause.to_string() });
        };
        for view in engine.survey(&reader).inspect_err(|error| fail("*", error)).unwrap_or_default() {
            match engine.system.resolve_surveyed(&reader, &view.path) {
                Ok(document) => warnings
                    .extend(document.iter().flat_map(|document| document.notable_warnings()).map(ToString::to_string)),
                Err(error) => fail(&view.path, &error),
            }
        }
        // A view can also fail in one rendering only.
        let files = self.inodes.lock().current_files();
        for (inode, record) in &files {
            if let Some(error) = inode.failure().filter(|_| reader.holds(record)) {
                fail(&inode.path, error);
            }
        }
        let status = Status {
            source: self.source_name(),
            system: engine.system.name().to_owned(),
            pid: self.owner.pid,
            uptime_seconds: self.started.elapsed().unwrap_or_default().as_secs(),
            cache_used: engine.source.cache_use() + self.inodes.lock().weight() as u64,
            cache_size: self.options.cache_size,
            watcher: engine.source.monitor().map(Monitor::health).unwrap_or_default(),
            warnings,
            failing,
        };
        serde_json::to_vec(&status).expect("a status has only strings for keys")
    }
}
