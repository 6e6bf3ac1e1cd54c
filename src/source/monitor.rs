//! Knows when nothing can have changed. It only ever saves a look at the disk: it never decides that something did change.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;
use rustix::event::{PollFd, PollFlags, Timespec};

use super::saves::Saves;
use super::trace::{Found, Spot, trace};

/// The kernel's events, behind a seam that lets tests lose them.
pub trait Watcher: Send {
    /// Watches one folder's entries, or one file's inode.
    fn watch(&mut self, path: &Path, is_file: bool) -> io::Result<()>;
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
    Closed,
    /// Renamed into place, or a new folder.
    Arrived,
    RenamedAway,
    Removed,
    Attributes,
    /// Events were lost.
    Overflow,
}

/// A point in the order of requests and changes.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Moment {
    pub now: u64,
    pub last_change: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Need {
    /// Whether the path exists, and as what.
    Name,
    Content,
    Listing,
}

#[derive(Clone)]
pub(super) struct Cover {
    pub spot: Spot,
    /// Every change to what is needed will raise an event.
    pub is_watched: bool,
    /// Since when events for the spot itself have been heard.
    pub heard_since: Option<SystemTime>,
}

impl Cover {
    pub fn place(&self) -> u64 {
        place_of(&self.spot.path)
    }
}

/// A real path, in short. Two that collide only cause a needless look at the disk.
fn place_of(path: &Path) -> u64 {
    xxhash_rust::xxh3::xxh3_64(path.as_os_str().as_encoded_bytes())
}

#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Health {
    pub watches: usize,
    pub overflows: u64,
    /// How many paths are checked on every request instead, by cause.
    pub unwatched: BTreeMap<String, usize>,
}

struct Watch {
    since: SystemTime,
    is_listed: bool,
    /// Why this watch can't be trusted to hear everything.
    flaw: Option<String>,
}

pub struct Monitor(Mutex<State>);

struct State {
    watcher: Option<Box<dyn Watcher>>,
    moment: Moment,
    /// By real path.
    watches: BTreeMap<PathBuf, Watch>,
    /// Where each folder's path leads, and whether the whole way is watched.
    folders: HashMap<PathBuf, (Spot, bool)>,
    /// Every name that was looked up, in any folder. Events for other names matter only to listings.
    names: HashSet<OsString>,
    /// The folders and links that some path leads through. A change to one of them can change where any path leads.
    waypoints: HashSet<u64>,
    last_upheaval: u64,
    /// When each place last changed, since the last upheaval.
    touched: HashMap<u64, u64>,
    saves: Saves,
    /// Polled, because a mount over a watched folder raises no event.
    mount_table: Option<File>,
    mountpoint: Option<PathBuf>,
    overflows: u64,
}

impl Monitor {
    /// With no watcher, every request checks the disk. Paths that lead into `mountpoint` are refused.
    pub fn new(watcher: Option<Box<dyn Watcher>>, mountpoint: Option<PathBuf>) -> Monitor {
        Monitor(Mutex::new(State {
            watcher,
            moment: Moment::default(),
            watches: BTreeMap::new(),
            folders: HashMap::default(),
            names: HashSet::default(),
            waypoints: HashSet::default(),
            last_upheaval: 0,
            touched: HashMap::default(),
            saves: Saves::default(),
            mount_table: File::open("/proc/self/mountinfo").ok(),
            mountpoint,
            overflows: 0,
        }))
    }

    /// Takes in every pending event. The drain and the change of state share one lock, so no request can slip between them.
    pub(super) fn catch_up(&self) -> Moment {
        self.0.lock().catch_up()
    }

    /// A number that grows whenever something that was read may have changed.
    pub fn last_change(&self) -> u64 {
        self.catch_up().last_change
    }

    /// Whether no event since the moment `since` bears on a place, or on the way to it.
    pub(super) fn is_untouched(&self, place: u64, since: u64) -> bool {
        let state = self.0.lock();
        state.last_upheaval <= since && state.touched.get(&place).is_none_or(|touched| *touched <= since)
    }

    pub(super) fn now(&self) -> u64 {
        self.0.lock().moment.now
    }

    pub(super) fn with_saves<T>(&self, ask: impl FnOnce(&Saves, &HashSet<OsString>) -> T) -> T {
        let mut state = self.0.lock();
        state.catch_up();
        ask(&state.saves, &state.names)
    }

    /// Watches all that `path` depends on. Call it before reading, so that no change falls between the two.
    pub(super) fn cover(&self, path: &Path, need: Need) -> io::Result<Cover> {
        let mut state = self.0.lock();
        let (spot, mut is_watched) = state.resolve(path);
        if state.mountpoint.as_ref() == Some(&spot.path) {
            return Err(io::Error::other("it leads into the mount itself"));
        }
        match (need, spot.found) {
            // The inode's own watch hears a write through another hard link, even one made later.
            (Need::Content, Found::File) => is_watched &= state.watch(&spot.path, true).flaw.is_none(),
            (Need::Listing, Found::Folder) => {
                let watch = state.watch(&spot.path, false);
                watch.is_listed = true;
                is_watched &= watch.flaw.is_none();
            }
            _ => {}
        }
        let parent = spot.path.parent().and_then(|parent| state.watches.get(parent));
        let heard_since = parent.filter(|watch| watch.flaw.is_none()).map(|watch| watch.since);
        Ok(Cover { spot, is_watched, heard_since })
    }

    pub fn health(&self) -> Health {
        let state = self.0.lock();
        let mut health = Health { overflows: state.overflows, ..Health::default() };
        for watch in state.watches.values() {
            match &watch.flaw {
                Some(flaw) => *health.unwatched.entry(flaw.clone()).or_default() += 1,
                None => health.watches += 1,
            }
        }
        health
    }
}

impl State {
    fn catch_up(&mut self) -> Moment {
        self.moment.now += 1;
        if self.mounts_changed() {
            self.start_over();
        }
        for change in self.watcher.as_mut().map(|watcher| watcher.drain()).unwrap_or_default() {
            self.apply(change);
        }
        self.moment
    }

    fn mounts_changed(&self) -> bool {
        let Some(table) = &self.mount_table else { return false };
        rustix::event::poll(&mut [PollFd::new(table, PollFlags::PRI)], Some(&Timespec::default())) != Ok(0)
    }

    fn start_over(&mut self) {
        self.watches.clear();
        self.upheaval();
    }

    fn upheaval(&mut self) {
        self.folders.clear();
        self.touched.clear();
        (self.last_upheaval, self.moment.last_change) = (self.moment.now, self.moment.now);
    }

    fn touch(&mut self, path: &Path) {
        self.touched.insert(place_of(path), self.moment.now);
        self.moment.last_change = self.moment.now;
    }

    fn apply(&mut self, change: Change) {
        if change.kind == ChangeKind::Overflow {
            self.overflows += 1;
            self.saves = Saves::default();
            return self.start_over();
        }
        let changes_a_name = !matches!(change.kind, ChangeKind::Written | ChangeKind::Closed);
        if let Some(folder) = change
            .path
            .parent()
            .filter(|folder| changes_a_name && self.watches.get(*folder).is_some_and(|watch| watch.is_listed))
        {
            self.touch(folder);
        }
        if change.path.file_name().is_none_or(|name| self.names.contains(name)) {
            self.touch(&change.path);
            if changes_a_name {
                self.forget_under(&change.path, change.kind == ChangeKind::Attributes);
            }
        }
        self.saves.note(change, self.moment.now);
    }

    /// Another inode may stand at `path` now. After a mere chmod, only a watch that had failed is worth trying again.
    fn forget_under(&mut self, path: &Path, only_flawed: bool) {
        let under = self.watches.range::<Path, _>((Bound::Included(path), Bound::Unbounded));
        let outdated: Vec<PathBuf> = under
            .take_while(|(watched, _)| watched.starts_with(path))
            .filter(|(_, watch)| !only_flawed || watch.flaw.is_some())
            .map(|(watched, _)| watched.clone())
            .collect();
        outdated.iter().for_each(|watched| drop(self.watches.remove(watched)));
        if self.waypoints.contains(&place_of(path)) || path.parent().is_none() {
            self.upheaval();
        }
    }

    fn resolve(&mut self, path: &Path) -> (Spot, bool) {
        let (Some(parent), Some(last)) = (path.parent(), path.components().next_back()) else {
            return (Spot::root(), true);
        };
        let (folder, mut is_watched) = self.folders.get(parent).cloned().unwrap_or_else(|| {
            let resolved = self.resolve(parent);
            // An unwatched path can come to lead elsewhere without a word, but then nothing trusts its watches anyway.
            self.folders.insert(parent.to_owned(), resolved.clone());
            resolved
        });
        // Only the last name that is looked up can be anything but a waypoint.
        self.waypoints.insert(place_of(&folder.path));
        let mut previous = None;
        let spot = trace(folder, last.as_ref(), &mut |folder, name| {
            self.waypoints.extend(previous.replace(place_of(&folder.join(name))));
            is_watched &= self.watch_name(folder, name);
            self.mountpoint
                .as_ref()
                .is_none_or(|mountpoint| mountpoint.file_name() != Some(name) || mountpoint.parent() != Some(folder))
        });
        self.waypoints.extend(previous.filter(|last| *last != place_of(&spot.path)));
        (spot, is_watched)
    }

    fn watch_name(&mut self, folder: &Path, name: &OsStr) -> bool {
        if !self.names.contains(name) {
            self.names.insert(name.to_owned());
        }
        match self.watches.get(folder) {
            Some(watch) => watch.flaw.is_none(),
            None => self.watch(folder, false).flaw.is_none(),
        }
    }

    fn watch(&mut self, path: &Path, is_file: bool) -> &mut Watch {
        self.watches.entry(path.to_owned()).or_insert_with(|| {
            let watched = self.watcher.as_mut().map(|watcher| watcher.watch(path, is_file));
            let flaw = match watched {
                None => Some("inotify is not available".to_owned()),
                Some(Err(error)) => Some(error.to_string()),
                Some(Ok(())) => (!is_local(path)).then(|| "a network or unknown filesystem".to_owned()),
            };
            Watch { since: SystemTime::now(), is_listed: false, flaw }
        })
    }
}

/// Whether every change to this filesystem passes through this kernel's inotify.
fn is_local(path: &Path) -> bool {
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
