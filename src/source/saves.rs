//! Waits out a save in progress, so that a read gives the old file or the new one and never half of either.

use std::ffi::OsString;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use foldhash::{HashMap, HashSet};

use super::disk::{self, DiskFile, Stamp};
use super::monitor::{Change, ChangeKind, Cover, Monitor, Need};
use super::trace::Found;
use super::{Kind, RawEntry};

/// A finished `ln` or truncate(2) looks just like a save in progress, so every wait has an end.
const LONGEST_SAVE: Duration = Duration::from_secs(1);
/// How long a removed or emptied file may take to come back.
const GRACE: Duration = Duration::from_millis(100);
/// How long a file that changed before it was watched must have been still.
const STILLNESS: Duration = Duration::from_millis(10);
const POLL: Duration = Duration::from_micros(250);

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Writing,
    Gone,
    Done,
}

struct Save {
    phase: Phase,
    until: Instant,
    heard_at: u64,
    finished_at: u64,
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
            ChangeKind::Closed => (Phase::Done, Duration::ZERO),
            _ if change.is_from_file_watch => return,
            ChangeKind::Created => (Phase::Writing, LONGEST_SAVE),
            ChangeKind::Arrived => (Phase::Done, Duration::ZERO),
            ChangeKind::RenamedAway => (Phase::Gone, LONGEST_SAVE),
            ChangeKind::Removed => (Phase::Gone, GRACE),
            ChangeKind::Attributes | ChangeKind::Overflow => return,
        };
        if self.recent.len() > self.prune_above {
            self.recent.retain(|_, save| save.until + LONGEST_SAVE > change.at);
            self.prune_above = self.recent.len() * 2 + 64;
        }
        let finished_at =
            if phase == Phase::Done { now } else { self.recent.get(&change.path).map_or(0, |save| save.finished_at) };
        self.recent.insert(change.path, Save { phase, until: change.at + wait, heard_at: now, finished_at });
    }

    /// The saves that bear on what was found at a spot.
    fn around<'a>(&'a self, cover: &'a Cover, need: Need, names: &'a HashSet<OsString>) -> Vec<&'a Save> {
        if need != Need::Listing || cover.spot.found != Found::Folder {
            return self.recent.get(&cover.spot.path).into_iter().collect();
        }
        let is_inside = |path: &Path| {
            path.parent() == Some(&cover.spot.path) && path.file_name().is_some_and(|name| names.contains(name))
        };
        self.recent.iter().filter(|(path, _)| is_inside(path)).map(|(_, save)| save).collect()
    }
}

pub(super) enum Settled<T> {
    Whole(T),
    /// One save follows another with no gap to read in. The caller has an earlier version to fall back on.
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

/// Looks at `path` until no save gets in the way.
pub(super) fn settle<T: Sample>(
    monitor: &Monitor,
    path: &Path,
    need: Need,
    has_fallback: bool,
    look: impl Fn(&Path) -> io::Result<Option<T>>,
) -> io::Result<(Settled<Option<T>>, Cover)> {
    let (began, first_look) = (Instant::now(), monitor.now());
    loop {
        let this_look = monitor.now();
        let cover = monitor.cover(path, need)?;
        let found = look(path)?;
        let file = found.as_ref().and_then(Sample::file);
        let is_exact =
            found.is_some() == (cover.spot.found != Found::Nothing) && file.is_none_or(|file| !file.was_disturbed);
        let last_change = match (&found, file, need) {
            (_, Some(file), _) => Some(file.stamp),
            (Some(_), None, Need::Listing) => disk::stamp(path)?,
            (Some(_), None, _) => return Ok((Settled::Whole(found), cover)),
            (None, ..) => cover.spot.path.parent().and_then(|folder| disk::stamp(folder).ok()?),
        };
        let Some(last_change) = last_change.filter(|stamp| !is_exact || stamp.age() < LONGEST_SAVE) else {
            return Ok((Settled::Whole(found), cover));
        };
        let looks_unfinished = looks_unfinished(&cover, file, last_change);
        let unfinished = if file.is_some() { Phase::Writing } else { Phase::Gone };
        let (is_unsettled, saw_one_finish) = monitor.with_saves(|saves, names| {
            let saves = saves.around(&cover, need, names);
            let is_in_the_way =
                |save: &&Save| save.heard_at > this_look || save.phase == unfinished && save.until > Instant::now();
            (saves.iter().any(is_in_the_way), saves.iter().any(|save| save.finished_at > first_look + 1))
        });
        if !is_unsettled
            && !looks_unfinished
            && (is_exact || !cover.is_watched && file.is_none_or(|file| !file.was_disturbed))
        {
            return Ok((Settled::Whole(found), cover));
        }
        match began.elapsed() {
            waited if waited < LONGEST_SAVE => std::thread::sleep(POLL.max(waited / 100)),
            _ if saw_one_finish && has_fallback => return Ok((Settled::Ceaseless, cover)),
            _ if saw_one_finish && file.is_some() => {
                return Err(io::Error::other("it is rewritten without pause, so no whole version can be read"));
            }
            _ => return Ok((Settled::Whole(found), Cover { is_watched: false, ..cover })),
        }
    }
}

/// The signs of a save that events can't give.
fn looks_unfinished(cover: &Cover, file: Option<&DiskFile>, last_change: Stamp) -> bool {
    // A new file shows before its event does.
    let is_fresh_and_empty = file.is_some_and(|file| file.bytes.is_empty()) && last_change.age() < GRACE;
    let began_unheard = cover.heard_since.is_none_or(|since| {
        since + STILLNESS > last_change.changed_at() && since.elapsed().is_ok_and(|heard| heard < LONGEST_SAVE)
    });
    is_fresh_and_empty
        || began_unheard && (last_change.age() < STILLNESS || file.is_some() && is_open_for_writing(&cover.spot.path))
}

/// As far as /proc shows: all processes to root, and a user's own to others.
fn is_open_for_writing(path: &Path) -> bool {
    let entries = |folder: PathBuf| std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    entries("/proc".into()).flat_map(|process| entries(process.join("fd"))).any(|descriptor| {
        descriptor.read_link().is_ok_and(|target| target == path)
            && descriptor.symlink_metadata().is_ok_and(|link| link.mode() & 0o200 != 0)
    })
}
