//! The only user of notify.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, channel, sync_channel};
use std::time::Instant;

use notify::event::{AccessKind, AccessMode, CreateKind, ModifyKind, RenameMode};
use notify::{
    Config, ErrorKind, Event, EventKind, EventKindMask, INotifyWatcher, RecursiveMode, WatchPathConfig, Watcher as _,
};

use super::tripwire::Tripwire;
use crate::source::{Change, ChangeKind, Monitor, Watcher};

const FILE_WATCH: u64 = 1;

/// A monitor, and a bell that rings when there are events for it to take in.
pub fn monitor(mountpoint: Option<PathBuf>) -> (Monitor, Receiver<()>) {
    let (bell, rung) = sync_channel(1);
    let watcher = Inotify::new(move || bell.try_send(()).unwrap_or_default());
    let watcher = watcher
        .inspect_err(|error| tracing::warn!("inotify is not available ({error}), so every read checks the source"));
    (Monitor::new(watcher.ok().map(|watcher| Box::new(watcher) as _), mountpoint), rung)
}

pub struct Inotify {
    watcher: INotifyWatcher,
    changes: Receiver<Change>,
    tripwire: Option<Tripwire>,
}

impl Inotify {
    pub fn new(ring: impl Fn() + Send + 'static) -> notify::Result<Inotify> {
        let (sender, changes) = channel();
        let handler = move |event: notify::Result<Event>| {
            let lost = Change {
                path: PathBuf::new(),
                kind: ChangeKind::Overflow,
                is_from_file_watch: false,
                at: Instant::now(),
            };
            if let Some(change) = event.ok().filter(|event| !event.need_rescan()).map_or(Some(lost), translate) {
                let _ = sender.send(change);
                ring();
            }
        };
        // By default notify also reports every open, our own included.
        let config = Config::default().with_event_kinds(EventKindMask::CORE | EventKindMask::ACCESS_CLOSE);
        let (watcher, tripwire) = Tripwire::around(|| INotifyWatcher::new(handler, config));
        Ok(Inotify { watcher: watcher?, changes, tripwire })
    }
}

fn translate(event: Event) -> Option<Change> {
    let kind = match event.kind {
        EventKind::Create(CreateKind::Folder) | EventKind::Modify(ModifyKind::Name(RenameMode::To)) => {
            ChangeKind::Arrived
        }
        EventKind::Create(_) => ChangeKind::Created,
        // Its two halves come as events of their own.
        EventKind::Modify(ModifyKind::Name(RenameMode::Both)) => return None,
        EventKind::Modify(ModifyKind::Name(_)) => ChangeKind::RenamedAway,
        EventKind::Modify(ModifyKind::Data(_)) => ChangeKind::Written,
        EventKind::Access(AccessKind::Close(AccessMode::Write)) => ChangeKind::Closed,
        EventKind::Remove(_) => ChangeKind::Removed,
        _ => ChangeKind::Attributes,
    };
    let is_from_file_watch = event.user_data() == Some(FILE_WATCH);
    Some(Change { path: event.paths.into_iter().next()?, kind, is_from_file_watch, at: Instant::now() })
}

impl Watcher for Inotify {
    fn watch(&mut self, path: &Path, is_file: bool) -> io::Result<()> {
        // The path had no link in it a moment ago. One that has just taken its place may lead to a filesystem that hangs.
        let config = WatchPathConfig::new(RecursiveMode::NonRecursive)
            .with_dereference_symlinks(false)
            .with_user_data(if is_file { FILE_WATCH } else { 0 });
        self.watcher.watch_with(path, config).map_err(|error| match error.kind {
            ErrorKind::MaxFilesWatch => {
                io::Error::other("the watch limit is reached; raise fs.inotify.max_user_watches")
            }
            ErrorKind::Io(error) => io::Error::other(error.kind().to_string()),
            _ => io::Error::other("the path went away while it was being watched"),
        })
    }

    /// It fails harmlessly where notify has dropped the watch by itself, as it does for what is removed.
    fn unwatch(&mut self, path: &Path) {
        let _ = self.watcher.unwatch(path);
    }

    /// notify hands over every queued event before it adds a watch, even one that can't be added. That is undocumented,
    /// so a test pins it.
    fn drain(&mut self) -> Vec<Change> {
        if self.tripwire.as_ref().is_none_or(Tripwire::is_tripped) {
            let _ = self.watcher.watch(Path::new("/dev/null/drain"), RecursiveMode::NonRecursive);
        }
        self.changes.try_iter().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_drain_returns_every_event_that_came_before_it() {
        let folder = tempfile::tempdir().unwrap();
        let mut inotify = Inotify::new(|| ()).unwrap();
        inotify.watch(folder.path(), false).unwrap();
        for round in 0..2000 {
            let path = folder.path().join(round.to_string());
            std::fs::write(&path, "x").unwrap();
            assert!(
                inotify.drain().iter().any(|change| change.path == path && change.kind == ChangeKind::Closed),
                "round {round}"
            );
        }
    }
}
