//! What the kernel reports about watched files and folders.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Instant;

/// The kernel's events, behind a seam that lets tests lose them.
pub trait Watcher: Send {
    /// Watches one folder's entries, or one file's inode.
    fn watch(&mut self, path: &Path, is_file: bool) -> io::Result<()>;

    /// Gives the watch back to the kernel, if it still has one.
    fn unwatch(&mut self, path: &Path);

    /// Every change that happened before this call and was not returned yet.
    fn drain(&mut self) -> Vec<Change>;
}

#[derive(Debug)]
pub struct Change {
    pub path: PathBuf,
    pub kind: ChangeKind,
    /// Heard on a file's own inode, which may no longer be the one at `path`.
    pub is_from_file_watch: bool,
    pub at: Instant,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ChangeKind {
    Created,
    Written,
    /// A descriptor that could write was closed. It is the only sign of a write through mmap.
    Closed,
    /// Renamed into place, or a new folder.
    Arrived,
    RenamedAway,
    Removed,
    Attributes,
    /// Events were lost.
    Overflow,
}
