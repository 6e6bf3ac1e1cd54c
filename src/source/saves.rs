//! Waits out a save in progress, so that a read gives the old file or the new one and never half of either.
//!
//! Few programs save atomically. `>` empties a file and then writes it, and vim moves it aside and writes a new one.
//! So each look at the disk is followed by the question whether a save got in its way. If one did, the look is thrown
//! away and taken again a little later.
//!
//! Events give most of the answer. A file is being written from its first write until it is closed, and one that has
//! just gone may be about to come back. Events can't tell who closed a file, and there are none from before its folder
//! was watched. For those cases, a file that changed within the last second is also sought among the open files in /proc.
//!
//! A finished `ln` or truncate(2) looks just like a save that has stalled, so every wait has an end. A save that is
//! over a second old is read as it stands. All the waits of one request draw on one [`Patience`], so they do not add up
//! over the layers of a view. When that runs out under back-to-back saves, the last whole version is used.

use std::cell::Cell;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use foldhash::HashMap;

use super::disk::{self, DiskFile, Stamp};
use super::monitor::{Change, ChangeKind, Monitor, Need, Watched};
use super::trace::Found;
use super::writers::is_open_for_writing;
use super::{Kind, RawEntry};

const LONGEST_SAVE: Duration = Duration::from_secs(1);
/// How long a removed or emptied file may take to come back.
const GRACE: Duration = Duration::from_millis(100);
/// How long a file that changed before it was watched must have been still.
const STILLNESS: Duration = Duration::from_millis(10);
/// So many saves in a row, each so soon after the last, leave no time to search /proc between them.
const BURST: (u32, Duration) = (10, Duration::from_millis(50));
const POLL: Duration = Duration::from_micros(250);

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Created,
    Writing,
    Gone,
    /// Some writer closed it. Another may still be at work.
    Closed,
    RenamedIntoPlace,
}

#[derive(Clone, Copy)]
pub(super) struct Save {
    phase: Phase,
    /// When it is no longer waited for.
    until: Instant,
    last_event: Instant,
    /// The moments of its last event, and of the end of the last save here.
    heard_at: u64,
    finished_at: u64,
    /// How many saves have ended here with no pause between their events.
    in_a_row: u32,
}

/// The recent events, by real path.
#[derive(Default)]
pub(super) struct Saves {
    recent: HashMap<PathBuf, Save>,
    prune_above: usize,
}

impl Saves {
    pub fn note(&mut self, change: Change, now: u64) {
        let (phase, wait) = match change.kind {
            ChangeKind::Written => (Phase::Writing, LONGEST_SAVE),
            ChangeKind::Closed => (Phase::Closed, Duration::ZERO),
            _ if change.is_from_file_watch => return,
            ChangeKind::Created => (Phase::Created, LONGEST_SAVE),
            ChangeKind::Arrived => (Phase::RenamedIntoPlace, Duration::ZERO),
            ChangeKind::RenamedAway => (Phase::Gone, LONGEST_SAVE),
            ChangeKind::Removed => (Phase::Gone, GRACE),
            ChangeKind::Attributes | ChangeKind::Overflow => return,
        };
        if self.recent.len() > self.prune_above {
            self.recent.retain(|_, save| save.last_event + 2 * LONGEST_SAVE > change.at);
            self.prune_above = self.recent.len() * 2 + 64;
        }
        let mut save =
            Save { phase, until: change.at + wait, last_event: change.at, heard_at: now, finished_at: 0, in_a_row: 0 };
        let is_finished = matches!(phase, Phase::Closed | Phase::RenamedIntoPlace);
        if let Some(earlier) = self.recent.get(&change.path) {
            let pause = change.at.saturating_duration_since(earlier.last_event);
            save.finished_at = earlier.finished_at;
            // Writes that follow one another are one save, which is timed from the first.
            if phase == Phase::Writing && earlier.phase == phase && pause < LONGEST_SAVE {
                save.until = earlier.until;
            }
            if pause < BURST.1 {
                save.in_a_row = earlier.in_a_row + u32::from(is_finished && earlier.phase != phase);
            }
        }
        if is_finished {
            save.finished_at = now;
        }
        self.recent.insert(change.path, save);
    }

    pub fn at(&self, path: &Path) -> Option<Save> {
        self.recent.get(path).copied()
    }

    pub fn inside(&self, folder: &Path, matters: impl Fn(&Path) -> bool) -> Vec<Save> {
        let inside = self.recent.iter().filter(|(path, _)| path.parent() == Some(folder) && matters(path));
        inside.map(|(_, save)| *save).collect()
    }
}

/// How long one request has waited for saves so far.
#[derive(Default)]
pub(super) struct Patience(Cell<Duration>);

pub(super) enum Settled<T> {
    Whole(T),
    /// One save follows another with no gap to read in.
    Ceaseless,
}

/// Something that is read from a path.
pub(super) trait Sample {
    fn file(&self) -> Option<&DiskFile> {
        None
    }
}

impl Sample for DiskFile {
    fn file(&self) -> Option<&DiskFile> {
        Some(self)
    }
}

impl Sample for Kind {}

impl Sample for Vec<RawEntry> {}

/// What stands in the way of trusting one look.
#[derive(Default)]
struct Doubts {
    /// Events show a save that is under a second old.
    is_being_saved: bool,
    /// Something else suggests a save, and does not say when it began.
    looks_unfinished: bool,
    saw_a_save_end: bool,
    /// Another save began while /proc was being searched.
    search_was_overtaken: bool,
}

/// Looks at `path` until no save gets in the way.
pub(super) fn settle<T: Sample>(
    monitor: &Monitor,
    patience: &Patience,
    path: &Path,
    need: Need,
    look: impl Fn(&Path) -> io::Result<Option<T>>,
) -> io::Result<(Settled<Option<T>>, Watched)> {
    let (first_look, mut overtaken_searches) = (monitor.moment().now, 0);
    loop {
        let (began, this_look) = (Instant::now(), monitor.moment().now);
        let watched = monitor.watch(path, need)?;
        let found = look(path)?;
        // Where saves come faster than /proc can be searched, a close has to be taken at its word.
        let trusts_a_close = overtaken_searches >= 2;
        let doubts = Look { monitor, path, need, watched: &watched, first_look, this_look, trusts_a_close }
            .doubts(found.as_ref())?;
        overtaken_searches += u32::from(doubts.search_was_overtaken);
        if !doubts.is_being_saved && !doubts.looks_unfinished {
            return Ok((Settled::Whole(found), watched));
        }
        let waited = patience.0.get();
        if waited >= LONGEST_SAVE {
            // A save that began while we waited for another file still gets its second.
            let is_over = doubts.saw_a_save_end || waited >= 2 * LONGEST_SAVE;
            if doubts.is_being_saved && is_over && need == Need::Content {
                return Ok((Settled::Ceaseless, watched));
            }
            if !doubts.is_being_saved || is_over {
                return Ok((Settled::Whole(found), Watched { is_complete: false, ..watched }));
            }
        }
        std::thread::sleep(POLL.max(waited / 100));
        patience.0.set(waited + began.elapsed());
    }
}

struct Look<'a> {
    monitor: &'a Monitor,
    path: &'a Path,
    need: Need,
    watched: &'a Watched,
    /// The moments just before the first look at this path, and just before this one.
    first_look: u64,
    this_look: u64,
    trusts_a_close: bool,
}

impl Look<'_> {
    fn doubts<T: Sample>(&self, found: Option<&T>) -> io::Result<Doubts> {
        let (spot, file) = (&self.watched.spot, found.and_then(Sample::file));
        let last_change = match (found, file) {
            (_, Some(file)) => Some(file.stamp),
            (Some(_), None) if self.need == Need::Listing => disk::stamp(self.path)?,
            (Some(_), None) => None,
            (None, _) => spot.path.parent().and_then(|folder| disk::stamp(folder).ok()?),
        };
        let was_disturbed = file.is_some_and(|file| file.was_disturbed)
            || self.watched.is_complete && found.is_some() != (spot.found != Found::Nothing);
        let Some(last_change) = last_change.filter(|stamp| was_disturbed || stamp.age() < LONGEST_SAVE) else {
            return Ok(Doubts::default());
        };

        let mut doubts = self.doubts_from_events(file.is_some());
        doubts.looks_unfinished |= was_disturbed;
        if doubts.is_being_saved || doubts.looks_unfinished {
            return Ok(doubts);
        }
        let began_unheard = self.began_unheard(last_change);
        // A new file shows before its event does.
        let is_new_and_empty = file.is_some_and(|file| file.bytes.is_empty()) && last_change.age() < GRACE;
        if is_new_and_empty || began_unheard && last_change.age() < STILLNESS {
            return Ok(Doubts { looks_unfinished: true, ..doubts });
        }
        let is_doubtful_close = |save: &Save| save.phase == Phase::Closed && save.in_a_row < BURST.0;
        let was_closed = || !self.trusts_a_close && self.saves().iter().any(is_doubtful_close);
        if let Some(file) = file
            && (began_unheard || was_closed())
        {
            // A writer that left while /proc was being searched has moved the stamp, unless it had nothing more to say.
            let has_writer = is_open_for_writing(&spot.path) || disk::stamp(self.path)? != Some(file.stamp);
            doubts = self.doubts_from_events(true);
            doubts.search_was_overtaken = doubts.is_being_saved;
            doubts.looks_unfinished |= has_writer;
        }
        Ok(doubts)
    }

    fn saves(&self) -> Vec<Save> {
        self.monitor.saves_around(&self.watched.spot, self.need)
    }

    fn doubts_from_events(&self, is_file: bool) -> Doubts {
        let mut doubts = Doubts::default();
        for save in self.saves() {
            let is_unfinished = match save.phase {
                Phase::Created | Phase::Writing => is_file,
                Phase::Gone => !is_file,
                Phase::Closed | Phase::RenamedIntoPlace => false,
            };
            let is_overdue = is_unfinished && save.until <= Instant::now();
            doubts.is_being_saved |= !is_overdue && (is_unfinished || save.heard_at > self.this_look);
            doubts.saw_a_save_end |= save.finished_at > self.first_look + 1;
        }
        doubts
    }

    /// Whether the last change may be part of a save whose start no watch has heard.
    fn began_unheard(&self, last_change: Stamp) -> bool {
        self.watched.heard_since.is_none_or(|since| {
            since + STILLNESS > last_change.changed_at() && since.elapsed().is_ok_and(|heard| heard < LONGEST_SAVE)
        })
    }
}
