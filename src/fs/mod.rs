//! The filesystem, callable without a kernel. Each version of a file is an inode of its own that never changes, so a
//! descriptor can't be torn; each lookup checks the source, so a name can't be stale.

mod access;
mod attributes;
mod build;
mod errno;
mod inodes;
pub mod status;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant, SystemTime};

use foldhash::HashMap;
use parking_lot::{Condvar, Mutex};

pub use access::Caller;
pub use attributes::REQUEST_ATTRIBUTE;
pub use errno::Failure;
pub use inodes::{Dentry, Inode, ROOT};

use crate::engine::Engine;
use crate::source::{Kind, Monitor, join};
use inodes::{Content, Inodes};

/// A build that takes longer holds its folder's lock in the kernel, which a notification would have to wait for.
const SLOW_BUILD: Duration = Duration::from_millis(100);

#[derive(Clone, Copy)]
pub struct Options {
    pub allow_other: bool,
    pub cache_size: u64,
}

pub struct FolderEntry {
    pub name: String,
    pub kind: Kind,
    pub number: u64,
}

pub struct Filesystem {
    engine: Engine,
    options: Options,
    owner: Caller,
    started: SystemTime,
    inodes: Mutex<Inodes>,
    /// By path: its last content and when that was first seen. It outlives eviction, so an unchanged view keeps its mtime.
    mtimes: quick_cache::sync::Cache<u128, (u128, SystemTime), quick_cache::UnitWeighter, foldhash::fast::RandomState>,
    /// The paths being built, so that many readers of one slow view build it once.
    building: Mutex<HashMap<String, Instant>>,
    built: Condvar,
    open_folders: Mutex<HashMap<u64, Arc<Vec<FolderEntry>>>>,
    next_handle: AtomicU64,
}

impl Filesystem {
    pub fn new(mut engine: Engine, monitor: Monitor, options: Options) -> Filesystem {
        const BYTES_PER_MTIME: u64 = 100;
        // The shares leave an eighth for the watcher's tables and for what the allocator holds back.
        let share = |sixteenths| options.cache_size / 16 * sixteenths;
        engine.source.make_live(monitor, share(7));
        let (owner, started) = (Caller::this_process(), SystemTime::now());
        let mtimes = quick_cache::sync::Cache::with(
            256,
            (share(1) / BYTES_PER_MTIME).max(256),
            quick_cache::UnitWeighter,
            Default::default(),
            Default::default(),
        );
        let inodes =
            Mutex::new(Inodes::new(build::folder(String::new(), ROOT, &owner, options, started), share(6) as usize));
        let (building, built, open_folders, next_handle) = Default::default();
        Filesystem { engine, options, owner, started, inodes, mtimes, building, built, open_folders, next_handle }
    }

    pub fn inode(&self, number: u64) -> Result<Arc<Inode>, Failure> {
        self.inodes.lock().get(number).ok_or(Failure::UnknownInode)
    }

    /// The answer, if it takes no look at the source. Each answer counts as one lookup until [`Filesystem::forget`].
    pub fn lookup_warm(&self, caller: &Caller, parent: u64, name: &str) -> Option<Arc<Inode>> {
        let reader = self.engine.source.reader();
        let mut inodes = self.inodes.lock();
        let (inode, record) = inodes.current(&join(&inodes.get(parent)?.path, name))?;
        (reader.surely_holds(&record) && self.admits(caller, inode.visible_to)).then(|| inodes.remember(inode, record))
    }

    /// May wait for a save to end, and for a view to be built.
    pub fn lookup(&self, caller: &Caller, parent: u64, name: &str) -> Result<Arc<Inode>, Failure> {
        let path = join(&self.inode(parent)?.path, name);
        let reader = self.engine.source.reader();
        let _turn = self.take_turn(&path);
        let current = self.inodes.lock().current(&path);
        let (inode, record) = match current.filter(|(_, record)| path != status::FILE_NAME && reader.holds(record)) {
            Some(current) => current,
            None => {
                let (inode, record) = reader.recorded(|reader| self.build(reader, parent, &path));
                (Arc::new(inode?), record)
            }
        };
        if !self.admits(caller, inode.visible_to) {
            return Err(Failure::Denied);
        }
        Ok(self.inodes.lock().remember(inode, record))
    }

    fn take_turn<'a>(&'a self, path: &'a str) -> impl Drop + 'a {
        struct Turn<'a>(&'a Filesystem, &'a str);
        impl Drop for Turn<'_> {
            fn drop(&mut self) {
                self.0.building.lock().remove(self.1);
                self.0.built.notify_all();
            }
        }
        let mut building = self.building.lock();
        self.built.wait_while(&mut building, |building| building.contains_key(path));
        building.insert(path.to_owned(), Instant::now());
        Turn(self, path)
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

    /// The listing is fixed for the handle, since offsets into a changing list lose or repeat names.
    pub fn open_folder(&self, caller: &Caller, number: u64) -> Result<u64, Failure> {
        let (folder, reader) = (self.inode(number)?, self.engine.source.reader());
        let listing = self.engine.list(&reader, &folder.path).map_err(|error| Failure::logged(&folder.path, &error))?;
        if !self.admits(caller, self.audience(&reader, &listing.reveals)) {
            return Err(Failure::Denied);
        }
        let dots = [(".", number), ("..", folder.parent)].map(|(name, number)| FolderEntry {
            name: name.to_owned(),
            kind: Kind::Folder,
            number,
        });
        let entries = listing.entries.into_iter().map(|entry| FolderEntry {
            number: build::number_of(&join(&folder.path, &entry.name)),
            name: entry.name,
            kind: entry.kind,
        });
        let handle = self.next_handle.fetch_add(1, Ordering::Relaxed);
        self.open_folders.lock().insert(handle, Arc::new(dots.into_iter().chain(entries).collect()));
        Ok(handle)
    }

    pub fn folder_entries(&self, handle: u64) -> Result<Arc<Vec<FolderEntry>>, Failure> {
        self.open_folders.lock().get(&handle).cloned().ok_or(Failure::UnknownInode)
    }

    pub fn close_folder(&self, handle: u64) {
        self.open_folders.lock().remove(&handle);
    }

    pub fn has_fixed_top(&self) -> bool {
        self.engine.system.has_fixed_top()
    }

    pub fn is_over_budget(&self) -> bool {
        self.inodes.lock().is_over_budget()
    }

    /// The least recently used entries. The kernel forgets an inode only under memory pressure, unless it is told to.
    pub fn entries_to_evict(&self) -> Vec<Dentry> {
        let busy = self.busy_folders();
        self.inodes.lock().evict(|folder| busy.iter().any(|busy| busy == folder))
    }

    /// The files whose sources have changed. Lookups notice that by themselves; this is for tools that watch one file.
    pub fn outdated_entries(&self) -> Vec<Dentry> {
        let (reader, busy) = (self.engine.source.reader(), self.busy_folders());
        let files = self.inodes.lock().current_files();
        let outdated = files.into_iter().filter(|(inode, record)| inode.failure().is_none() && !reader.holds(record));
        let idle = outdated.filter(|(inode, _)| !busy.iter().any(|busy| busy == crate::source::split(&inode.path).0));
        idle.filter_map(|(inode, record)| self.inodes.lock().retire(&inode, &record)).collect()
    }

    fn busy_folders(&self) -> Vec<String> {
        let building = self.building.lock();
        building
            .iter()
            .filter(|(_, since)| since.elapsed() > SLOW_BUILD)
            .map(|(path, _)| crate::source::split(path).0.to_owned())
            .collect()
    }

    /// Takes in pending events, and returns a number that grows when a view may have changed.
    pub fn last_change(&self) -> u64 {
        self.engine.source.monitor().map_or(0, Monitor::last_change)
    }
}
