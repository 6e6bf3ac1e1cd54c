//! What a result was made from, and whether that still holds.

use std::mem::size_of;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use super::disk::{self, Stamp};
use super::monitor::{Moment, Monitor, Need};
use super::{Audience, Kind};
use crate::model::{Weigh, digest};

#[derive(Debug)]
pub(super) enum Seen {
    /// A file's content, or `None` for its absence.
    Content(Option<Stamp>),
    Kind(Option<Kind>),
    /// The digest of a listing.
    Listing(u128),
    Audience(Audience),
    /// Content whose stamp might not move on the next write. Only the watcher's silence keeps it valid.
    Racy,
}

#[derive(Debug)]
pub(super) struct Observation {
    pub path: PathBuf,
    pub seen: Seen,
    /// Where the path led when it was last looked at, as the monitor names that place.
    pub place: AtomicU64,
}

#[derive(Debug, Default)]
pub struct Record {
    pub(super) seen: Vec<Observation>,
    /// The records of cached results that were used. Sharing them keeps a check linear in the size of the source.
    pub(super) nested: Vec<Arc<Record>>,
    /// A read failed or was cut short, so this result serves one request only.
    pub(super) is_fleeting: bool,
    /// The moment at which everything here was last known to hold.
    pub(super) held_at: AtomicU64,
    /// Something here can change without an event.
    pub(super) is_unwatched: AtomicBool,
}

impl Record {
    /// Whether the record is known to hold, without asking the disk.
    pub(super) fn is_vouched_for(&self, moment: Moment) -> bool {
        let held_at = self.held_at.load(Ordering::Acquire);
        held_at == moment.now
            || !self.is_fleeting
                && (held_at > moment.now || held_at >= moment.last_change && !self.is_unwatched.load(Ordering::Acquire))
    }

    pub(super) fn holds(&self, monitor: &Monitor, moment: Moment) -> bool {
        if self.is_vouched_for(moment) {
            return true;
        }
        let mut is_unwatched = false;
        let held_at = Some(self.held_at.load(Ordering::Acquire)).filter(|_| !self.is_unwatched.load(Ordering::Acquire));
        let holds = !self.is_fleeting
            && self.nested.iter().all(|record| record.holds(monitor, moment))
            && self.seen.iter().all(|Observation { path, seen, place }| {
                if held_at.is_some_and(|held_at| monitor.is_untouched(place.load(Ordering::Relaxed), held_at)) {
                    return true;
                }
                // The path may now lead through other folders, which need watches of their own.
                let Ok(cover) = monitor.cover(path, seen.need()) else { return false };
                is_unwatched |= !cover.is_watched;
                place.store(cover.place(), Ordering::Relaxed);
                match seen {
                    Seen::Content(stamp) => disk::stamp(path).is_ok_and(|now| now == *stamp),
                    Seen::Kind(kind) => disk::stamp(path).is_ok_and(|now| now.map(|stamp| stamp.kind()) == *kind),
                    Seen::Listing(listing) => disk::list(path).is_ok_and(|now| digest(&now) == *listing),
                    Seen::Audience(audience) => Audience::of(path) == *audience,
                    Seen::Racy => false,
                }
            });
        if holds {
            self.note_unwatched(is_unwatched);
            self.held_at.fetch_max(moment.now, Ordering::Release);
        }
        holds
    }

    pub(super) fn note_unwatched(&self, own: bool) {
        let nested = self.nested.iter().any(|record| record.is_unwatched.load(Ordering::Acquire));
        self.is_unwatched.fetch_or(own || nested, Ordering::Release);
    }
}

impl Seen {
    fn need(&self) -> Need {
        match self {
            Seen::Content(_) | Seen::Audience(_) | Seen::Racy => Need::Content,
            Seen::Kind(_) => Need::Name,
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
