//! The only code that reads configuration. Every read is recorded, and a result stays valid while its record holds.
//!
//! Paths are relative to the source, with `/` between names. An absolute path always means the disk.

mod archive;
mod audience;
mod cache;
mod disk;
mod files;
mod git;
mod live;
mod log;
mod memory;
mod monitor;
mod overlay;
mod packages;
mod reader;
mod record;
mod saves;
mod trace;
mod writers;

use std::path::{Path, PathBuf};

pub use audience::{Audience, Audiences};
pub use files::{Changes, Files};
pub use git::top_of_repository;
pub use monitor::{Change, ChangeKind, Health, Moment, Monitor, Watcher};
pub use packages::inside_package;
pub use reader::Reader;
pub use record::Record;

use crate::model::{Error, Result, Text};
use memory::MemoryTree;
use overlay::Overlay;

pub const MAX_FILE_SIZE: u64 = 256 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    Folder,
    /// Anything else. Reading it fails unless it is a regular file.
    File,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Entry {
    pub name: String,
    pub kind: Kind,
    pub is_link: bool,
}

impl Entry {
    pub fn new(name: impl Into<String>, kind: Kind) -> Entry {
        Entry { name: name.into(), kind, is_link: false }
    }
}

/// A listed name. The kind is `None` for a link, whose target decides it.
type RawEntry = (String, Option<Kind>);

/// Where the files come from.
pub enum Store {
    Disk(PathBuf),
    Memory(MemoryTree),
    Overlay(Box<Overlay>),
    /// One folder of a store that several overlays take from.
    Part(std::sync::Arc<Store>, String),
}

impl Store {
    fn warnings(&self) -> Vec<String> {
        match self {
            Store::Disk(_) | Store::Part(..) => Vec::new(),
            Store::Memory(tree) => tree.broken_links(),
            Store::Overlay(overlay) => overlay.replacement.iter().flat_map(Store::warnings).collect(),
        }
    }
    /// The file on disk behind `path`, if that is where it is read from.
    fn disk_path(&self, path: &str) -> Option<PathBuf> {
        match self {
            _ if path.starts_with('/') => Some(path.into()),
            Store::Disk(root) if path.is_empty() => Some(root.clone()),
            Store::Disk(root) => Some(root.join(path)),
            Store::Memory(_) | Store::Overlay(_) | Store::Part(..) => None,
        }
    }

    fn read(&self, path: &str) -> std::io::Result<Option<Text>> {
        match self {
            _ if path.starts_with('/') => Ok(disk::read(path.as_ref(), false)?.map(|file| file.bytes)),
            Store::Disk(root) => Ok(disk::read(&root.join(path), false)?.map(|file| file.bytes)),
            Store::Memory(tree) => tree.read(path),
            Store::Overlay(overlay) => overlay.read(path),
            Store::Part(whole, folder) => whole.read(&join(folder, path)),
        }
    }

    fn kind(&self, path: &str) -> std::io::Result<Option<Kind>> {
        match self {
            _ if path.starts_with('/') => disk::kind(path.as_ref()),
            Store::Disk(root) if path.is_empty() => disk::kind(root),
            Store::Disk(root) => disk::kind(&root.join(path)),
            Store::Memory(tree) => tree.kind(path),
            Store::Overlay(overlay) => overlay.kind(path),
            Store::Part(whole, folder) => whole.kind(&join(folder, path)),
        }
    }

    fn list(&self, path: &str) -> std::io::Result<Option<Vec<RawEntry>>> {
        match self {
            _ if path.starts_with('/') => disk::list(path.as_ref()),
            Store::Disk(root) => disk::list(&root.join(path)),
            Store::Memory(tree) => tree.list(path),
            Store::Overlay(overlay) => overlay.list(path),
            Store::Part(whole, folder) => whole.list(&join(folder, path)),
        }
    }
}

/// One configuration tree, and the cache of what has been made from it.
pub struct Source {
    store: Store,
    /// The folder that relative paths start from. For an archive, the archive itself.
    pub root: PathBuf,
    /// Archives that were read when the source was opened: each one's name in paths, and its place on disk.
    attached: Vec<(String, PathBuf, std::sync::Arc<packages::Package>)>,

    pub log: log::ReadLog,
    survey: files::Survey,
    memos: cache::Memos,
    monitor: Option<Monitor>,
    /// Other users will be served from it, so each read also finds out who else could make it.
    is_shared: bool,
}

/// For a command that runs once. A mount sets its own size.
const DEFAULT_CACHE_SIZE: u64 = 1 << 30;

impl Source {
    fn new(store: Store, root: PathBuf) -> Source {
        let memos = cache::new_memos(DEFAULT_CACHE_SIZE);
        Source {
            store,
            root,
            attached: Vec::new(),
            log: log::ReadLog::default(),
            survey: files::Survey::default(),
            memos,
            monitor: None,
            is_shared: false,
        }
    }

    /// Links in `root` are followed on every read, so a `current ->` link can be retargeted.
    pub fn folder(root: PathBuf) -> Source {
        Source::new(Store::Disk(root.clone()), root)
    }

    /// `is_likely_read` picks the files to hold from the start. `progress` hears how many bytes have been read.
    pub fn archive(path: PathBuf, is_likely_read: fn(&str) -> bool, progress: &dyn Fn(u64)) -> Result<Source> {
        Ok(Source::new(Store::Memory(archive::open(&path, is_likely_read, progress)?), path))
    }

    /// The folder `root` as it was at `revision`.
    pub fn git(root: PathBuf, working_folder: &Path, revision: &str) -> Result<Source> {
        Ok(Source::new(Store::Memory(git::open(&root, working_folder, revision)?), root))
    }

    pub fn is_archive_file(path: &Path) -> Result<bool> {
        archive::is_archive(path)
    }

    /// What is in the source, and can't be read through it.
    pub fn warnings(&self) -> Vec<String> {
        self.store.warnings()
    }

    /// The name of the folder that paths start from, if it has one.
    pub fn folder_name(&self) -> Option<String> {
        match &self.store {
            Store::Memory(tree) if tree.is_archive() => {
                Some(split(&tree.root).1.to_owned()).filter(|name| !name.is_empty())
            }
            _ => Some(self.root.file_name()?.to_string_lossy().into_owned()),
        }
    }

    /// The folder in which this source differs from the one that it was made from, if it is such a copy.
    pub fn replaced_folders(&self) -> Vec<&str> {
        let (mut folders, mut store) = (Vec::new(), &self.store);
        while let Store::Overlay(overlay) = store {
            folders.push(&*overlay.at);
            store = &overlay.base;
        }
        folders
    }

    /// The same source with `folder` as its root.
    pub fn enter(self, folder: &str) -> Source {
        let root = if self.is_archive() { self.root } else { self.root.join(folder) };
        let store = match self.store {
            Store::Memory(tree) => Store::Memory(tree.enter(folder)),
            _ => Store::Disk(root.clone()),
        };
        Source::new(store, root)
    }

    /// For a source that is one file: the folder that holds it, and the file's name.
    pub fn step_out(mut self) -> (Source, String) {
        let name = self.root.file_name().unwrap_or_default().to_string_lossy().into_owned();
        self.root.pop();
        let store = match self.store {
            Store::Memory(tree) => Store::Memory(tree.step_out()),
            _ => Store::Disk(self.root.clone()),
        };
        (Source::new(store, self.root), name)
    }

    /// The same source with the folder `at` taken from `replacement`, or gone. Paths under `kept` stay as they were.
    pub fn replace(self, at: String, replacement: Option<Source>, kept: &'static [&'static str]) -> Source {
        let overlay = Overlay { base: self.store, at, replacement: replacement.map(|source| source.store), kept };
        Source { attached: self.attached, ..Source::new(Store::Overlay(Box::new(overlay)), self.root) }
    }

    /// Like [`Source::replace`], for several folders. Each comes with the folder of `other` that takes its place.
    pub fn replace_from(
        mut self,
        other: Source,
        folders: Vec<(String, String)>,
        kept: &'static [&'static str],
    ) -> Source {
        let whole = std::sync::Arc::new(other.store);
        for (at, from) in folders {
            self = self.replace(at, Some(Source::new(Store::Part(whole.clone(), from), PathBuf::new())), kept);
        }
        self
    }

    /// From now on, results are checked against the disk before they are used again.
    pub fn make_live(&mut self, mut monitor: Monitor, cache_size: u64, is_shared: bool) {
        monitor.limit_to(cache_size / 4);
        self.monitor = Some(monitor);
        self.memos = cache::new_memos(cache_size / 4 * 3);
        self.is_shared = is_shared;
    }

    pub fn monitor(&self) -> Option<&Monitor> {
        self.monitor.as_ref()
    }

    pub fn empty_cache(&self) {
        self.memos.clear();
    }

    /// For a git revision: the folders of the working copy that no revision has, since git ignores them.
    pub fn ignored_by_git(&self) -> Vec<String> {
        if self.is_revision() { git::ignored(&self.root) } else { Vec::new() }
    }

    pub fn is_revision(&self) -> bool {
        matches!(&self.store, Store::Memory(tree) if !tree.is_archive())
    }

    /// The file on disk behind `path`, if that is where it is read from.
    pub fn disk_path(&self, path: &str) -> Option<PathBuf> {
        self.store.disk_path(path)
    }

    pub fn is_on_disk(&self) -> bool {
        matches!(self.store, Store::Disk(_))
    }

    pub fn is_archive(&self) -> bool {
        matches!(&self.store, Store::Memory(tree) if tree.is_archive())
    }

    /// How to ask this source for something that the user named by its place on disk.
    pub fn path_to(&self, absolute: &Path) -> String {
        // The paths in an archive's own effective.toml start at the archive.
        if self.is_archive()
            && let Ok(inner) = absolute.strip_prefix(&self.root)
        {
            return inner.to_string_lossy().into_owned();
        }
        let shared = self
            .root
            .ancestors()
            .enumerate()
            .find_map(|(up, ancestor)| Some((up, absolute.strip_prefix(ancestor).ok()?)));
        let relative = shared.map(|(up, rest)| join(&vec![".."; up].join("/"), &rest.to_string_lossy()));
        let leads_there = |path: &String| match &self.store {
            Store::Memory(tree) => !tree.is_archive() && tree.contains(path),
            _ => !path.starts_with("..") || self.root.join(path).canonicalize().ok() == absolute.canonicalize().ok(),
        };
        relative.filter(leads_there).unwrap_or_else(|| absolute.to_string_lossy().into_owned())
    }

    /// A reader that sees every change that was complete before this call.
    pub fn reader(&self) -> Reader<'_> {
        Reader::new(self)
    }
}

/// Absolute and without links, as far as the path exists and answers.
pub fn real_path(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let resolved = absolute
        .ancestors()
        .find_map(|known| Some(known.canonicalize().ok()?.join(absolute.strip_prefix(known).ok()?)));
    resolved.unwrap_or(absolute).components().collect()
}

/// Joins two source paths, either of which may be empty.
pub fn join(folder: &str, path: &str) -> String {
    let path = path.trim_start_matches("./");
    match (folder.trim_end_matches('/'), path) {
        (_, "" | ".") => folder.to_owned(),
        _ if folder.is_empty() || path.starts_with('/') => path.to_owned(),
        (folder, _) => [folder, "/", path].concat(),
    }
}

/// The rest of `path`, if it is at or below `folder`.
pub fn inside<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder)?;
    if rest.is_empty() || folder.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

/// The folder and the last name of a path.
pub fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

fn too_large() -> std::io::Error {
    std::io::Error::other(format!("the file is larger than the limit of {} MiB", MAX_FILE_SIZE >> 20))
}

fn unreadable(path: &str, error: &std::io::Error) -> Error {
    let cause = error.to_string();
    Error::unreadable(if path.is_empty() { "." } else { path }, cause.split(" (os error").next().unwrap_or(&cause))
}
