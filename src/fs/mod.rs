//! The filesystem, callable without a kernel. Each version of a file is an inode of its own that never changes, so a
//! descriptor can't be torn; each lookup checks the source, so a name can't be stale.

mod access;
mod attributes;
mod build;
mod containment;
mod errno;
mod inodes;
mod listings;
mod progress;
pub mod status;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::{Duration, SystemTime};

pub use access::{Access, Caller};
pub use attributes::{REQUEST_ATTRIBUTE, STATUS_ATTRIBUTE};
pub use containment::is_panic_contained;
pub use errno::Failure;
pub use inodes::{Dentry, Inode, ROOT};
pub use listings::FolderEntry;
use parking_lot::Mutex;

use crate::engine::Engine;
use crate::source::{Moment, Monitor, split};
use inodes::{Content, Inodes};

/// A build that takes longer holds its folder's lock in the kernel, which a notification would have to wait for.
const SLOW_BUILD: Duration = Duration::from_millis(100);

#[derive(Clone, Copy)]
pub struct Options {
    pub allow_other: bool,
    pub cache_size: u64,
}

pub struct Filesystem {
    engine: Engine,
    options: Options,
    owner: Caller,
    groups: access::CallerGroups,
    started: SystemTime,
    inodes: Mutex<Inodes>,
    /// By path: its last content and when that was first seen. It outlives eviction, so an unchanged view keeps its mtime.
    mtimes: quick_cache::sync::Cache<u128, (u128, SystemTime), quick_cache::UnitWeighter, foldhash::fast::RandomState>,
    in_progress: progress::InProgress,
    open_folders: listings::OpenFolders,
}

impl Filesystem {
    pub fn new(mut engine: Engine, monitor: Monitor, options: Options) -> Filesystem {
        const BYTES_PER_MTIME: u64 = 200;
        // The shares leave room for the program itself, and for what the allocator holds back.
        let share = |sixteenths| options.cache_size / 16 * sixteenths;
        engine.source.make_live(monitor, share(7), options.allow_other);
        let (owner, started) = (Caller::this_process(), SystemTime::now());
        let mtimes = quick_cache::sync::Cache::with(
            256,
            (share(1) / BYTES_PER_MTIME).max(256),
            quick_cache::UnitWeighter,
            Default::default(),
            Default::default(),
        );
        let root = build::folder(Default::default(), ROOT, &owner, options, started);
        Filesystem {
            engine,
            options,
            owner,
            groups: access::CallerGroups::new(),
            started,
            inodes: Mutex::new(Inodes::new(root, share(5) as usize)),
            mtimes,
            in_progress: Default::default(),
            open_folders: Default::default(),
        }
    }

    pub fn inode(&self, number: u64) -> Result<Arc<Inode>, Failure> {
        self.inodes.lock().get(number).ok_or(Failure::UnknownInode)
    }

    /// The answer, if it takes no look at the source. Each answer counts as one lookup until [`Filesystem::forget`].
    pub fn lookup_warm(&self, caller: &Caller, parent: u64, name: &str) -> Option<Arc<Inode>> {
        let reader = self.engine.source.reader();
        let (inode, record) = {
            let inodes = self.inodes.lock();
            inodes.current(&inodes.get(parent)?.path.join(name))?
        };
        let is_guarded = inode.is_folder() && self.guards_folders(caller);
        if is_guarded || !reader.surely_holds(&record) || !self.may_know_of(caller, &inode, None) {
            return None;
        }
        Some(self.inodes.lock().remember(inode, record))
    }

    /// May wait for a save to end, and for a view to be built. The request came at the moment `asked_at`.
    pub fn lookup(&self, caller: &Caller, parent: u64, name: &str, asked_at: Moment) -> Result<Arc<Inode>, Failure> {
        let folder = self.inode(parent)?;
        let path = folder.path.join(name);
        let reader = self.engine.source.reader();
        if path == status::FILE_NAME {
            if !self.admits(caller, crate::source::Audience::NOBODY, None) {
                return Err(Failure::Denied);
            }
            let inode = Arc::new(self.status_file());
            return Ok(self.inodes.lock().remember(inode, Arc::default()));
        }
        let _started = self.in_progress.start(&path);
        let current = self.inodes.lock().current(&path);
        let (inode, record) = match current {
            Some((inode, record)) if record.is_newer_than(asked_at) || reader.holds(&record) => (inode, record),
            _ => match reader.recorded(|reader| self.build(reader, parent, &path)) {
                (Ok(inode), record) => (Arc::new(inode), record),
                // That a name is absent is as private as that it exists.
                (Err((failure, audience)), _) if self.admits(caller, audience, Some(&folder)) => return Err(failure),
                (Err(_), _) => return Err(Failure::Denied),
            },
        };
        if !self.may_know_of(caller, &inode, Some(&folder)) {
            return Err(Failure::Denied);
        }
        Ok(self.inodes.lock().remember(inode, record))
    }

    /// Whoever could find the name out for themselves, or may read what it names.
    fn may_know_of(&self, caller: &Caller, inode: &Inode, folder: Option<&Inode>) -> bool {
        self.admits(caller, inode.visible_to, folder)
            || !matches!(inode.content, Content::Folder) && self.admits(caller, inode.access.audience, folder)
    }

    pub fn moment(&self) -> Moment {
        self.engine.source.monitor().map(Monitor::moment).unwrap_or_default()
    }

    pub fn forget(&self, number: u64, lookups: u64) {
        // Freeing a large view takes a while, so it happens outside the lock.
        let forgotten = self.inodes.lock().forget(number, lookups);
        drop(forgotten);
    }

    pub fn read<T>(&self, number: u64, offset: u64, size: usize, reply: impl FnOnce(Result<&[u8], Failure>) -> T) -> T {
        match self.inode(number).as_deref() {
            Ok(Inode { content: Content::File { bytes, .. }, .. }) => {
                let rest = bytes.get(offset as usize..).unwrap_or_default();
                reply(Ok(&rest[..size.min(rest.len())]))
            }
            Ok(Inode { content: Content::Failed(_), .. }) => reply(Err(Failure::BrokenView)),
            Ok(_) => reply(Err(Failure::IsFolder)),
            Err(failure) => reply(Err(*failure)),
        }
    }

    /// Whether the kernel may go on finding this inode without a lookup: it is a folder that is always there.
    pub fn is_permanent(&self, inode: &Inode) -> bool {
        inode.parent == ROOT && inode.is_folder() && self.engine.system.contexts().is_always_there(&inode.path)
    }

    pub fn is_over_budget(&self) -> bool {
        self.inodes.lock().is_over_budget()
    }

    /// What the views weigh that stay only because someone holds them open.
    pub fn weight_held_open(&self) -> u64 {
        self.inodes.lock().weight_held_open() as u64
    }

    pub fn empty_cache(&self) {
        self.engine.source.empty_cache();
    }

    /// The least recently used entries, or with `is_urgent` all. The kernel forgets an inode only when it is told to.
    pub fn entries_to_evict(&self, is_urgent: bool) -> Vec<Dentry> {
        let slow = self.in_progress.slower_than(SLOW_BUILD);
        self.inodes.lock().evict(is_urgent, |folder| slow.iter().any(|path| split(path).0 == folder))
    }

    /// The files whose sources have changed. Lookups notice that by themselves; this is for tools that watch one file.
    pub fn outdated_entries(&self) -> Vec<Dentry> {
        let (reader, files) = (self.engine.source.reader(), self.inodes.lock().current_files());
        let outdated: Vec<_> =
            files.into_iter().filter(|(inode, record)| inode.failure().is_none() && !reader.holds(record)).collect();
        let busy = self.in_progress.slower_than(Duration::ZERO);
        let mut entries = Vec::new();
        for (inode, record) in outdated {
            if busy.iter().all(|path| split(path).0 != split(&inode.path).0) {
                entries.extend(self.inodes.lock().retire(&inode, &record));
            }
        }
        entries
    }

    /// Takes in pending events, and returns a number that grows when a view may have changed.
    pub fn last_change(&self) -> u64 {
        self.engine.source.monitor().map_or(0, Monitor::last_change)
    }
}
