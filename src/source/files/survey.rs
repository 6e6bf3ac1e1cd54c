//! What has been found out about a source's files. A diff asks twice: to choose its views, and to account for each file.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::HashMap;
use parking_lot::Mutex;

use super::super::{Source, git};
use super::{Files, is_same};

/// Enough files to be worth handing to another core.
const FILES_AT_ONCE: usize = 512;

pub struct Survey {
    /// Tells this source from the others that it is compared with.
    number: u64,
    /// By the folder, and whether it was walked as git sees it.
    pub(super) walks: Mutex<HashMap<(String, bool), Files>>,
    ignored: OnceLock<Vec<String>>,
    /// By the other source's number and a path, whether the two have the same file there.
    verdicts: Mutex<HashMap<u64, HashMap<String, bool>>>,
}

impl Default for Survey {
    fn default() -> Survey {
        static SOURCES: AtomicU64 = AtomicU64::new(0);
        let (walks, ignored, verdicts) = Default::default();
        Survey { number: SOURCES.fetch_add(1, Ordering::Relaxed), walks, ignored, verdicts }
    }
}

impl Source {
    /// What git ignores in a working copy.
    pub(super) fn ignored_paths(&self) -> impl Iterator<Item = String> {
        let ignored = self.survey.ignored.get_or_init(|| git::ignored(&self.root));
        ignored.iter().map(|path| path.trim_end_matches('/').to_owned())
    }

    /// Those of `paths` at which the two have other content, or at which either can't be read.
    pub(super) fn unequal_files<'p>(&self, other: &Source, mut paths: Vec<&'p String>) -> Vec<&'p String> {
        let mut verdicts = self.survey.verdicts.lock().remove(&other.survey.number).unwrap_or_default();
        let unknown: Vec<&String> = paths.iter().copied().filter(|path| !verdicts.contains_key(*path)).collect();
        let judge = |path: &&String| {
            (path.to_string(), is_same(self.store.content(path), other.store.content(path)).unwrap_or(false))
        };
        let parts: Vec<&[&String]> = unknown.chunks(FILES_AT_ONCE).collect();
        verdicts
            .extend(crate::cores::map(&parts, |part| part.iter().map(judge).collect::<Vec<_>>()).into_iter().flatten());
        paths.retain(|path| !verdicts[*path]);
        self.survey.verdicts.lock().insert(other.survey.number, verdicts);
        paths
    }
}
