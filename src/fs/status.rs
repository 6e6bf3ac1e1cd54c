//! The daemon's account of itself, served as an unlisted file that only the owner can read.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::build::Version;
use super::containment::contain_panic;
use super::inodes::Content;
use super::{Filesystem, Inode, ROOT};
use crate::model::digest;
use crate::source::{Audience, Health, Monitor};

pub const FILE_NAME: &str = ".effectivefs-status";
/// Work on one view that has taken this long is reported as stuck.
const STUCK: Duration = Duration::from_secs(10);

#[derive(Serialize, Deserialize)]
pub struct Status {
    pub source: String,
    pub system: String,
    pub pid: u32,
    pub uptime_seconds: u64,
    /// The daemon's whole resident memory.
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

impl Status {
    fn fail(&mut self, view: &str, cause: &impl ToString) {
        self.failing.insert(FailingView { view: view.to_owned(), cause: cause.to_string() });
    }

    pub(super) fn to_json(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("a status has only strings for keys")
    }
}

pub fn resident_memory() -> u64 {
    let counts = std::fs::read_to_string("/proc/self/statm").unwrap_or_default();
    let pages: u64 = counts.split(' ').nth(1).and_then(|pages| pages.parse().ok()).unwrap_or(0);
    pages * rustix::param::page_size() as u64
}

impl Filesystem {
    /// What is known without a look at the source. Only stuck views are failing here.
    pub(super) fn quick_status(&self) -> Status {
        let mut status = Status {
            source: self.source_name(),
            system: self.engine.system.name().to_owned(),
            pid: self.owner.pid,
            uptime_seconds: self.started.elapsed().unwrap_or_default().as_secs(),
            cache_used: resident_memory(),
            cache_size: self.options.cache_size,
            watcher: self.engine.source.monitor().map(Monitor::health).unwrap_or_default(),
            warnings: BTreeSet::new(),
            failing: BTreeSet::new(),
        };
        let cause = format!(
            "it has had no answer for over {} s, so a path that it needs may hang; the other views were not checked",
            STUCK.as_secs()
        );
        for path in self.in_progress.slower_than(STUCK) {
            status.fail(if path.is_empty() { "." } else { &path }, &cause);
        }
        status
    }

    /// Resolves every context, so that the answer covers views that nobody has read yet.
    pub(super) fn status_file(&self) -> Inode {
        let (engine, reader) = (&self.engine, self.engine.source.reader());
        let mut status = self.quick_status();
        status.warnings.extend(engine.source.warnings());
        let covering = {
            let _started = self.in_progress.start("*");
            contain_panic(&reader, "*", || {
                engine.require(&reader, &Default::default()).and_then(|_| engine.distinct_views(&reader))
            })
        };
        for view in covering.inspect_err(|error| status.fail("*", error)).unwrap_or_default() {
            let _started = self.in_progress.start(&view.path);
            // A record of its own, or this reader would keep those of all views alive together.
            let (resolved, _) = reader
                .recorded(|reader| contain_panic(reader, &view.path, || engine.resolve_covering(reader, &view.path)));
            match resolved {
                Ok(Some(document)) => status.warnings.extend(document.notable_warnings().map(ToString::to_string)),
                Ok(None) => {}
                Err(error) => status.fail(&view.path, &error),
            }
        }
        // A view can also fail in one rendering only.
        let files = self.inodes.lock().current_files();
        for (inode, record) in &files {
            if let Some(error) = inode.failure()
                && reader.holds(record)
            {
                status.fail(&inode.path, error);
            }
        }
        status.watcher = self.quick_status().watcher;
        let bytes = Arc::new(status.to_json());
        let version = Version { bytes: digest(&bytes), provenance: 0 };
        self.file(
            &FILE_NAME.into(),
            ROOT,
            Content::File { view: None, is_part: false, bytes },
            Audience::NOBODY,
            version,
        )
    }
}
