//! Everything that a command has asked its source for. A live source keeps records instead.

use std::collections::BTreeSet;

use parking_lot::Mutex;

#[derive(Default)]
pub struct ReadLog {
    /// Whether or not they exist.
    files: Mutex<BTreeSet<String>>,
    folders: Mutex<BTreeSet<String>>,
}

impl ReadLog {
    pub(super) fn note_file(&self, path: &str) {
        self.files.lock().insert(path.to_owned());
    }

    pub(super) fn note_folder(&self, path: &str) {
        self.folders.lock().insert(path.to_owned());
    }

    pub fn files(&self) -> BTreeSet<String> {
        self.files.lock().clone()
    }

    pub fn folders(&self) -> BTreeSet<String> {
        self.folders.lock().clone()
    }
}
