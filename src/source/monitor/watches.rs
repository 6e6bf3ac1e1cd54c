//! The watches that the kernel holds for us: adding them, knowing which can be trusted, and giving them back.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::events::Watcher;

/// What one watch costs here and in notify, beside the copies of its path.
const WATCH_WEIGHT: usize = 512;
/// Fewer unused watches than this are not worth the rereads that releasing them can cause.
const WORTH_RELEASING: usize = 64;

#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Health {
    pub watches: usize,
    pub overflows: u64,
    /// How many paths are checked on every request instead, by cause.
    pub unwatched: BTreeMap<String, usize>,
}

/// Why a path has no watch that hears every change.
#[derive(Clone, PartialEq)]
pub enum Flaw {
    NoInotify,
    NotLocal,
    Refused(String),
}

pub struct Watch {
    pub since: SystemTime,
    /// Whether someone has listed this folder, so that every new name in it matters.
    pub is_listed: bool,
    pub flaw: Option<Flaw>,
    /// The last moment at which the file may have been written, whatever its stamp says.
    pub written_at: u64,
    /// Needed since the last reset.
    is_used: bool,
    /// A mount may have put another inode at this path.
    is_in_doubt: bool,
}

pub struct Watches {
    pub watcher: Option<Box<dyn Watcher>>,
    /// By real path.
    by_path: BTreeMap<PathBuf, Watch>,
    pub weight: usize,
}

fn weight_of(path: &Path) -> usize {
    WATCH_WEIGHT + 5 * path.as_os_str().len()
}

impl Watches {
    pub fn new(watcher: Option<Box<dyn Watcher>>) -> Watches {
        Watches { watcher, by_path: BTreeMap::new(), weight: 0 }
    }

    pub fn get(&self, path: &Path) -> Option<&Watch> {
        self.by_path.get(path)
    }

    /// The watch on `path`, now marked as needed. `None` if it has to be added first.
    pub fn reuse(&mut self, path: &Path) -> Option<&mut Watch> {
        let watch = self.by_path.get_mut(path).filter(|watch| !watch.is_in_doubt)?;
        watch.is_used = true;
        Some(watch)
    }

    /// notify adds every watch on its one thread, so it is never given a path that could hang.
    pub fn add(&mut self, path: &Path, is_file: bool, is_local: bool, now: u64) -> &mut Watch {
        let parent = path.parent().and_then(|parent| self.by_path.get(parent));
        let is_local = is_local && parent.is_none_or(|parent| parent.flaw != Some(Flaw::NotLocal));
        let flaw = match &mut self.watcher {
            None => Some(Flaw::NoInotify),
            Some(_) if !is_local => Some(Flaw::NotLocal),
            Some(watcher) => watcher.watch(path, is_file).err().map(|error| Flaw::Refused(error.to_string())),
        };
        let watch = self.by_path.entry(path.to_owned()).or_insert_with(|| {
            self.weight += weight_of(path);
            let since = SystemTime::now();
            Watch { since, is_listed: false, flaw: None, written_at: now, is_used: true, is_in_doubt: false }
        });
        watch.flaw = flaw;
        watch.is_used = true;
        watch.is_in_doubt = false;
        watch
    }

    pub fn note_write(&mut self, path: &Path, now: u64) {
        if let Some(watch) = self.by_path.get_mut(path) {
            watch.written_at = now;
        }
    }

    pub fn doubt_all(&mut self) {
        for watch in self.by_path.values_mut() {
            watch.is_in_doubt = true;
        }
    }

    /// Releases the watches at and below `path` that `is_outdated` picks.
    pub fn release_under(&mut self, path: &Path, is_outdated: impl Fn(&Watch) -> bool) {
        let from_path = self.by_path.range::<Path, _>((Bound::Included(path), Bound::Unbounded));
        let under = from_path.take_while(|(watched, _)| watched.starts_with(path));
        let outdated: Vec<PathBuf> =
            under.filter(|(_, watch)| is_outdated(watch)).map(|(watched, _)| watched.clone()).collect();
        for watched in outdated {
            self.by_path.remove(&watched);
            self.weight -= weight_of(&watched);
            if let Some(watcher) = &mut self.watcher {
                watcher.unwatch(&watched);
            }
        }
    }

    pub fn release_all(&mut self) {
        self.release_under(Path::new("/"), |_| true);
    }

    /// Called at each reset. Releases what nothing has needed since the last one, such as an old release's folders.
    pub fn release_unused(&mut self) {
        let used = self.by_path.values().filter(|watch| watch.is_used).count();
        if used == 0 {
            return;
        }
        if self.by_path.len() - used >= used.max(WORTH_RELEASING) {
            self.release_under(Path::new("/"), |watch| !watch.is_used);
        }
        for watch in self.by_path.values_mut() {
            watch.is_used = false;
        }
    }

    pub fn health(&self, overflows: u64) -> Health {
        let mut health = Health { overflows, ..Health::default() };
        for watch in self.by_path.values() {
            let cause = match &watch.flaw {
                None => {
                    health.watches += 1;
                    continue;
                }
                Some(Flaw::NoInotify) => "inotify is not available",
                Some(Flaw::NotLocal) => "a network or unknown filesystem",
                Some(Flaw::Refused(cause)) => cause,
            };
            *health.unwatched.entry(cause.to_owned()).or_default() += 1;
        }
        health
    }
}

/// Whether every change to this filesystem passes through this kernel's inotify. On a dead server, the call hangs.
pub fn is_local(path: &Path) -> bool {
    const RAMFS: u32 = 0x8584_58f6;
    const ZFS: u32 = 0x2fc1_2fc1;
    const SQUASHFS: u32 = 0x7371_7368;
    const EROFS: u32 = 0xe0f5_e1e2;
    let named = [
        libc::EXT4_SUPER_MAGIC,
        libc::XFS_SUPER_MAGIC,
        libc::BTRFS_SUPER_MAGIC,
        libc::TMPFS_MAGIC,
        libc::F2FS_SUPER_MAGIC,
        libc::OVERLAYFS_SUPER_MAGIC,
    ];
    let mut local = named.into_iter().map(|magic| magic as u32).chain([RAMFS, ZFS, SQUASHFS, EROFS]);
    rustix::fs::statfs(path).is_ok_and(|filesystem| local.any(|magic| magic == filesystem.f_type as u32))
}
