//! What is being worked on, and since when. A source can hang, as on a dead NFS server.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

#[derive(Default)]
pub struct InProgress(Mutex<Vec<(String, Instant)>>);

pub struct Started<'a> {
    all: &'a InProgress,
    entry: (String, Instant),
}

impl InProgress {
    /// The work on `path` lasts until the result is dropped.
    pub fn start(&self, path: &str) -> Started<'_> {
        let entry = (path.to_owned(), Instant::now());
        self.0.lock().push(entry.clone());
        Started { all: self, entry }
    }

    pub fn slower_than(&self, limit: Duration) -> Vec<String> {
        self.0.lock().iter().filter(|(_, since)| since.elapsed() > limit).map(|(path, _)| path.clone()).collect()
    }
}

impl Drop for Started<'_> {
    fn drop(&mut self) {
        let mut all = self.all.0.lock();
        if let Some(index) = all.iter().position(|entry| *entry == self.entry) {
            all.swap_remove(index);
        }
    }
}
