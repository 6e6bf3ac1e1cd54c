//! What a result was made from: whether that still holds, and who else could have read it.

use std::mem::size_of;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use super::Kind;
use super::audience::{Audience, Audiences, Right};
use super::disk::{self, Stamp};
use super::monitor::{Moment, Monitor, Need, Place, Watched};
use crate::model::{Weigh, digest};

#[derive(Debug)]
pub(super) enum Seen {
    /// A file's content, or with no stamp its absence.
    Content {
        stamp: Option<Stamp>,
        read_at: u64,
    },
    Kind(Option<Kind>),
    /// The digest of a listing.
    Listing(u128),
    Audience(Right, Audience),
    /// Content whose stamp might not move on the next write. Only the watcher's silence keeps it valid.
    Racy,
}

#[derive(Debug)]
pub(super) struct Observation {
    path: PathBuf,
    seen: Seen,
    /// The [`Place`] that the path led to when this was last known to hold.
    place: AtomicU64,
}

#[derive(Debug, Default)]
pub struct Record {
    seen: Vec<Observation>,
    /// The records of cached results that were used. Sharing them keeps a check linear in the size of the source.
    nested: Vec<Arc<Record>>,
    pub audiences: Audiences,
    /// A read failed or was cut short, so this result serves one request only.
    pub(super) is_single_use: bool,
    /// The moment at which everything here was last known to hold.
    held_at: AtomicU64,
    /// Something here can change without an event.
    is_unwatched: AtomicBool,
}

impl Record {
    pub(super) fn observe(&mut self, path: PathBuf, seen: Seen, watched: &Watched) {
        *self.is_unwatched.get_mut() |= !watched.is_complete;
        self.seen.push(Observation { path, seen, place: watched.place().0.into() });
    }

    pub(super) fn nest(&mut self, nested: &Arc<Record>) {
        self.audiences = self.audiences.and(nested.audiences);
        self.is_single_use |= nested.is_single_use;
        self.nested.push(nested.clone());
    }

    /// Ends the recording of reads that were made for the request at `moment`.
    pub(super) fn close(mut self, moment: Moment) -> Arc<Record> {
        self.nested.sort_unstable_by_key(Arc::as_ptr);
        self.nested.dedup_by_key(|nested| Arc::as_ptr(nested));
        self.nested.shrink_to_fit();
        self.seen.shrink_to_fit();
        self.inherit_unwatched();
        *self.held_at.get_mut() = moment.now;
        Arc::new(self)
    }

    /// Whether it was made or checked after `moment`, and so is new enough for a request that has waited since then.
    pub fn is_newer_than(&self, moment: Moment) -> bool {
        self.held_at.load(Ordering::Acquire) > moment.now
    }

    /// Whether the record is known to hold, without asking the disk.
    pub(super) fn surely_holds(&self, moment: Moment) -> bool {
        let held_at = self.held_at.load(Ordering::Acquire);
        if self.is_single_use {
            return held_at == moment.now;
        }
        held_at >= moment.now || held_at >= moment.last_change && !self.is_unwatched.load(Ordering::Acquire)
    }

    pub(super) fn holds(&self, monitor: &Monitor, moment: Moment) -> bool {
        if self.surely_holds(moment) {
            return true;
        }
        let held_at = self.held_at.load(Ordering::Acquire);
        let is_watched = !self.is_unwatched.load(Ordering::Acquire);
        if self.is_single_use || !self.nested.iter().all(|record| record.holds(monitor, moment)) {
            return false;
        }
        for observation in &self.seen {
            if is_watched && monitor.is_unchanged(Place(observation.place.load(Ordering::Relaxed)), held_at) {
                continue;
            }
            // The path may now lead through other folders, which need watches of their own.
            let Ok(watched) = monitor.watch(&observation.path, observation.seen.need()) else { return false };
            if !observation.is_still_so(&watched) {
                return false;
            }
            // Only now, or the next check would find the new place unchanged and take the old content for its own.
            self.is_unwatched.fetch_or(!watched.is_complete, Ordering::Release);
            observation.place.store(watched.place().0, Ordering::Relaxed);
        }
        self.inherit_unwatched();
        self.held_at.fetch_max(moment.now, Ordering::Release);
        true
    }

    fn inherit_unwatched(&self) {
        let nested = self.nested.iter().any(|record| record.is_unwatched.load(Ordering::Acquire));
        self.is_unwatched.fetch_or(nested, Ordering::Release);
    }
}

impl Observation {
    fn is_still_so(&self, watched: &Watched) -> bool {
        let path = &self.path;
        match &self.seen {
            Seen::Content { stamp, read_at } => {
                watched.written_at <= *read_at && disk::stamp(path).is_ok_and(|now| now == *stamp)
            }
            Seen::Kind(kind) => disk::kind(path).is_ok_and(|now| now == *kind),
            Seen::Listing(listing) => disk::list(path).is_ok_and(|now| digest(&now) == *listing),
            Seen::Audience(right, audience) => Audience::of(path, *right) == *audience,
            Seen::Racy => false,
        }
    }
}

impl Seen {
    fn need(&self) -> Need {
        match self {
            Seen::Content { .. } | Seen::Audience(Right::Read, _) | Seen::Racy => Need::Content,
            Seen::Kind(_) | Seen::Audience(Right::Reach, _) => Need::Name,
            Seen::Listing(_) => Need::Listing,
        }
    }
}

impl Weigh for Record {
    fn weight(&self) -> usize {
        let paths: usize = self.seen.iter().map(|observation| observation.path.capacity()).sum();
        size_of::<Record>() + self.seen.capacity() * size_of::<Observation>() + paths + self.nested.capacity() * 8
    }
}
