//! Knows when nothing can have changed, so that a cached result can be used without a look at the disk.
//!
//! Before a path is read, [`Monitor::watch`] follows it one name at a time, as the kernel does. It puts an inotify
//! watch on every folder on the way, and on the file's own inode, which also hears a write through another hard link.
//! The real path where the walk ends is the path's *place*, and the folders and links on the way are *waypoints*.
//!
//! Each request begins with [`Monitor::catch_up`], which takes in every pending event and moves a counter on. That
//! counter is the clock here, and a reading of it is a *moment*. An event stamps its place with the current moment, so
//! a result that was good at an earlier moment needs a new look only at the places with a later stamp.
//!
//! Some changes can redirect any path: a waypoint is replaced, something is mounted, or events are lost. Then the
//! monitor *resets*. It forgets all places, and every result is checked against the disk once more. It also resets when
//! its tables outgrow their share of the cache. A reset is always safe, since the monitor only ever saves work.
//!
//! One lock guards the tables. Nothing that can wait on the source's filesystem runs under it, so a dead NFS server
//! holds up only the requests that need it. Events are read, and watches on local filesystems are added, under that
//! lock, since no request may slip between an event and its effect.

mod events;
mod state;
mod watches;

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub use events::{Change, ChangeKind, Watcher};
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
pub use state::Moment;
pub(super) use state::Place;
use state::{Route, State};
pub use watches::Health;
use watches::Watch;

use super::saves::Save;
use super::trace::{Found, Spot, trace};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Need {
    /// Whether the path exists, and as what.
    Name,
    Content,
    Listing,
}

/// What the monitor can say of a path that it has just begun to watch.
#[derive(Clone)]
pub(super) struct Watched {
    pub spot: Spot,
    /// Every change to what is needed will raise an event.
    pub is_complete: bool,
    pub ends_in_link: bool,
    /// Since when events for the spot itself have been heard.
    pub heard_since: Option<SystemTime>,
    /// The moment at which this was true.
    pub at: u64,
    /// For a file: the last moment at which it may have been written without its stamp moving.
    pub written_at: u64,
}

impl Watched {
    pub fn place(&self) -> Place {
        Place::of(&self.spot.path)
    }
}

pub struct Monitor {
    state: Mutex<State>,
    mountpoint: Option<PathBuf>,
}

impl Monitor {
    /// With no watcher, every request checks the disk. Paths that lead into `mountpoint` are refused.
    pub fn new(watcher: Option<Box<dyn Watcher>>, mountpoint: Option<PathBuf>) -> Monitor {
        Monitor { state: Mutex::new(State::new(watcher)), mountpoint }
    }

    pub(super) fn limit_to(&mut self, bytes: u64) {
        self.state.get_mut().budget = bytes as usize;
    }

    /// Takes in every pending event.
    pub(super) fn catch_up(&self) -> Moment {
        self.state.lock().catch_up()
    }

    /// A number that grows whenever something that was read may have changed.
    pub fn last_change(&self) -> u64 {
        self.catch_up().last_change
    }

    pub fn moment(&self) -> Moment {
        self.state.lock().moment
    }

    pub fn health(&self) -> Health {
        let state = self.state.lock();
        state.watches.health(state.overflows)
    }

    /// Whether no event since the moment `since` bears on a place, or on the way to it.
    pub(super) fn is_unchanged(&self, place: Place, since: u64) -> bool {
        self.state.lock().is_unchanged(place, since)
    }

    /// The recent saves that bear on what was found at a spot, as of now.
    pub(super) fn saves_around(&self, spot: &Spot, need: Need) -> Vec<Save> {
        let mut state = self.state.lock();
        state.catch_up();
        if need == Need::Listing && spot.found == Found::Folder {
            state.saves.inside(&spot.path, |path| state.is_of_interest(path))
        } else {
            state.saves.at(&spot.path).into_iter().collect()
        }
    }

    /// Watches all that `path` depends on. Call it before reading, so that no change falls between the two.
    pub(super) fn watch(&self, path: &Path, need: Need) -> io::Result<Watched> {
        let Route { spot, is_watched: mut is_complete, ends_in_link } = self.follow(path, false);
        if self.mountpoint.as_ref() == Some(&spot.path) {
            return Err(io::Error::other("it leads into the mount itself"));
        }
        let mut written_at = 0;
        match (need, spot.found) {
            (Need::Content, Found::File) => {
                let watch = self.watch_on(&spot.path, true);
                is_complete &= watch.flaw.is_none();
                if watch.flaw.is_none() {
                    written_at = watch.written_at;
                }
            }
            (Need::Listing, Found::Folder) => {
                let mut watch = self.watch_on(&spot.path, false);
                watch.is_listed = true;
                is_complete &= watch.flaw.is_none();
            }
            _ => {}
        }
        let state = self.state.lock();
        let parent = spot.path.parent().and_then(|parent| state.watches.get(parent));
        let heard_since = parent.filter(|watch| watch.flaw.is_none()).map(|watch| watch.since);
        Ok(Watched { spot, is_complete, ends_in_link, heard_since, at: state.moment.now, written_at })
    }

    /// With `leads_on`, the path is a folder on the way to another, so its own place is a waypoint too.
    fn follow(&self, path: &Path, leads_on: bool) -> Route {
        let (Some(parent), Some(last)) = (path.parent(), path.components().next_back()) else {
            return Route { spot: Spot::root(), is_watched: true, ends_in_link: false };
        };
        let (began, known) = {
            let state = self.state.lock();
            (state.moment.now, state.route(parent))
        };
        let Route { spot: folder, mut is_watched, .. } = known.unwrap_or_else(|| self.follow(parent, true));
        let mut passed = Vec::new();
        let spot = trace(folder, last.as_ref(), &mut |folder, name| {
            let place = Place::of(&folder.join(name));
            passed.push(place);
            self.state.lock().take_interest(place);
            is_watched &= self.watch_on(folder, false).flaw.is_none();
            !self.is_mountpoint(folder, name)
        });
        let end = Place::of(&spot.path);
        let route = Route { spot, is_watched, ends_in_link: passed.iter().any(|place| *place != end) };
        let mut state = self.state.lock();
        state.mark_waypoints(passed.into_iter().filter(|place| leads_on || *place != end), began);
        if leads_on {
            state.keep_route(path, &route, began);
        }
        route
    }

    fn is_mountpoint(&self, folder: &Path, name: &OsStr) -> bool {
        self.mountpoint.as_ref().is_some_and(|point| point.file_name() == Some(name) && point.parent() == Some(folder))
    }

    fn watch_on(&self, path: &Path, is_file: bool) -> MappedMutexGuard<'_, Watch> {
        if let Ok(watch) = MutexGuard::try_map(self.state.lock(), |state| state.watches.reuse(path)) {
            return watch;
        }
        let is_local = watches::is_local(path);
        MutexGuard::map(self.state.lock(), |state| state.watches.add(path, is_file, is_local, state.moment.now))
    }
}
