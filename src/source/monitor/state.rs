//! What the monitor knows, and how each event changes that. Nothing here looks at the source.

use std::fs::File;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use rustix::event::{PollFd, PollFlags, Timespec};

use super::events::{Change, ChangeKind, Watcher};
use super::watches::Watches;
use crate::source::saves::Saves;
use crate::source::trace::Spot;

const PLACE_WEIGHT: usize = 64;
const ROUTE_WEIGHT: usize = 160;

/// A point in the order of requests and changes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moment {
    pub(in crate::source) now: u64,
    pub(in crate::source) last_change: u64,
}

/// A real path, as a hash. Two that collide only cause a needless look at the disk.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Place(pub u64);

impl Place {
    pub fn of(path: &Path) -> Place {
        Place(xxhash_rust::xxh3::xxh3_64(path.as_os_str().as_encoded_bytes()))
    }
}

#[derive(Default)]
struct Interest {
    changed_at: u64,
    /// Some path leads through this folder or link, so a change to it can change where that path leads.
    is_waypoint: bool,
}

/// Where a path leads, and whether the whole way is watched.
#[derive(Clone)]
pub struct Route {
    pub spot: Spot,
    pub is_watched: bool,
    /// The last name of the path is a link.
    pub ends_in_link: bool,
}

pub struct State {
    pub moment: Moment,
    pub watches: Watches,
    pub saves: Saves,
    pub overflows: u64,
    /// The most that these tables may weigh.
    pub budget: usize,
    /// Every place that was looked up since the last reset. Events for others matter only to listings.
    places: HashMap<Place, Interest>,
    /// By the path of a folder, as it was asked for.
    routes: HashMap<PathBuf, Route>,
    routes_weight: usize,
    last_reset: u64,
    /// Polled, because a mount over a watched folder raises no event.
    mount_table: Option<File>,
}

impl State {
    pub fn new(watcher: Option<Box<dyn Watcher>>) -> State {
        State {
            moment: Moment::default(),
            watches: Watches::new(watcher),
            saves: Saves::default(),
            overflows: 0,
            budget: usize::MAX,
            places: HashMap::default(),
            routes: HashMap::default(),
            routes_weight: 0,
            last_reset: 0,
            mount_table: File::open("/proc/self/mountinfo").ok(),
        }
    }

    pub fn catch_up(&mut self) -> Moment {
        self.moment.now += 1;
        if self.mounts_changed() {
            self.watches.doubt_all();
            self.reset();
        }
        for change in self.watches.watcher.as_mut().map(|watcher| watcher.drain()).unwrap_or_default() {
            self.apply(change);
        }
        self.moment
    }

    fn mounts_changed(&self) -> bool {
        let Some(table) = &self.mount_table else { return false };
        rustix::event::poll(&mut [PollFd::new(table, PollFlags::PRI)], Some(&Timespec::default())) != Ok(0)
    }

    /// Forgets where every path leads, so that each record looks at the disk once before it is trusted again.
    fn reset(&mut self) {
        self.moment.now += 1;
        self.moment.last_change = self.moment.now;
        self.last_reset = self.moment.now;
        self.places = HashMap::default();
        self.routes = HashMap::default();
        self.routes_weight = 0;
        self.watches.release_unused();
    }

    fn apply(&mut self, change: Change) {
        let path = &change.path;
        match change.kind {
            ChangeKind::Overflow => {
                self.overflows += 1;
                self.saves = Saves::default();
                self.watches.release_all();
                return self.reset();
            }
            ChangeKind::Written | ChangeKind::Closed => {
                self.watches.note_write(path, self.moment.now);
                self.touch(path);
            }
            _ => {
                // Another inode may stand there now. After a mere chmod, only a watch that failed is worth a new try.
                let is_chmod = change.kind == ChangeKind::Attributes;
                self.watches.release_under(path, |watch| !is_chmod || watch.flaw.is_some());
                self.touch_name(path);
            }
        }
        self.saves.note(change, self.moment.now);
    }

    fn touch_name(&mut self, path: &Path) {
        let Some(folder) = path.parent() else { return self.reset() };
        if self.watches.get(folder).is_some_and(|watch| watch.is_listed) {
            self.touch(folder);
        }
        self.touch(path);
        if self.places.get(&Place::of(path)).is_some_and(|interest| interest.is_waypoint) {
            self.reset();
        }
    }

    fn touch(&mut self, path: &Path) {
        if let Some(interest) = self.places.get_mut(&Place::of(path)) {
            interest.changed_at = self.moment.now;
            self.moment.last_change = self.moment.now;
        }
    }

    pub fn is_of_interest(&self, path: &Path) -> bool {
        self.places.contains_key(&Place::of(path))
    }

    pub fn is_unchanged(&self, place: Place, since: u64) -> bool {
        self.last_reset <= since && self.places.get(&place).is_some_and(|interest| interest.changed_at <= since)
    }

    /// From now on, events for this place count.
    pub fn take_interest(&mut self, place: Place) {
        if PLACE_WEIGHT * self.places.len() + self.routes_weight + self.watches.weight > self.budget {
            self.reset();
            if self.watches.weight > self.budget / 2 {
                self.watches.release_all();
            }
        }
        self.places.entry(place).or_default();
    }

    /// `waypoints` were passed by a walk that started at the moment `began`. One may have changed behind its back.
    pub fn mark_waypoints(&mut self, waypoints: impl Iterator<Item = Place>, began: u64) {
        let mut was_overtaken = false;
        for place in waypoints {
            let interest = self.places.entry(place).or_default();
            was_overtaken |= !interest.is_waypoint && interest.changed_at > began;
            interest.is_waypoint = true;
        }
        if was_overtaken {
            self.reset();
        }
    }

    pub fn route(&self, folder: &Path) -> Option<Route> {
        self.routes.get(folder).cloned()
    }

    /// An unwatched path can come to lead elsewhere without an event, so its route is not kept.
    pub fn keep_route(&mut self, folder: &Path, route: &Route, began: u64) {
        if route.is_watched && self.last_reset <= began {
            self.routes_weight += ROUTE_WEIGHT + folder.as_os_str().len() + route.spot.path.as_os_str().len();
            self.routes.insert(folder.to_owned(), route.clone());
        }
    }
}
