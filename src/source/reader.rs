//! Reads for one request.

use std::cell::RefCell;
use std::io;
use std::rc::Rc;
use std::sync::Arc;

use crate::model::SourcePath;

use super::audience::Right;
use super::live::Live;
use super::monitor::{Moment, Monitor};
use super::saves::{Patience, Settled};
use super::{Audiences, Entry, Kind, RawEntry, Record, Source, Store, disk, join, unreadable};
use crate::model::{Error, Result, Text, Weigh};

/// A file smaller than this is parsed in less time than a thread takes to start.
const WORTH_A_THREAD: u64 = 32 << 10;

pub struct Reader<'a> {
    pub(super) source: &'a Source,
    moment: Moment,
    pub(super) patience: Rc<Patience>,
    pub(super) record: RefCell<Record>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(source: &'a Source) -> Reader<'a> {
        Reader::at(source, source.monitor.as_ref().map(Monitor::catch_up).unwrap_or_default())
    }

    fn at(source: &'a Source, moment: Moment) -> Reader<'a> {
        Reader { source, moment, patience: Rc::default(), record: RefCell::default() }
    }

    /// Makes readers for other threads. What they read is not recorded here, so it is for a command that runs once.
    pub fn forks(&self) -> impl Fn() -> Reader<'a> + Sync + use<'a> {
        let (source, moment) = (self.source, self.moment);
        move || Reader::at(source, moment)
    }

    /// Runs `work`, and returns what it read as well.
    pub fn recorded<T>(&self, work: impl FnOnce(&Reader) -> T) -> (T, Arc<Record>) {
        let inner = Reader { patience: self.patience.clone(), record: RefCell::default(), ..*self };
        let value = work(&inner);
        (value, inner.record.into_inner().close(self.moment))
    }

    pub fn holds(&self, record: &Record) -> bool {
        self.source.monitor.as_ref().is_none_or(|monitor| record.holds(monitor, self.moment))
    }

    /// Like [`Reader::holds`], but says no where the answer would take a look at the disk.
    pub fn surely_holds(&self, record: &Record) -> bool {
        record.surely_holds(self.moment)
    }

    /// The file at `path`, parsed once for each version of it. `flavour` tells apart two parsers that make one type.
    pub fn parsed<T: Weigh + Send + Sync + 'static>(
        &self,
        path: &str,
        flavour: &str,
        parse: impl FnOnce(&SourcePath, Text) -> Result<T>,
    ) -> Result<Option<Arc<T>>> {
        self.memo([flavour, ":", path].concat(), |reader, previous| match (reader.read_settled(path)?, previous) {
            (Settled::Whole(bytes), _) => bytes.map(|bytes| parse(&path.into(), bytes).map(Arc::new)).transpose(),
            (Settled::Ceaseless, Some(previous)) => {
                reader.restrict(previous.audiences);
                Ok(Some(previous.value))
            }
            (Settled::Ceaseless, None) => {
                Err(Error::unreadable(path, "it is rewritten without pause, so no whole version can be read"))
            }
        })
    }

    /// Runs `load` for the large files among `paths` on every core, so that they are cached when they are asked for.
    pub fn preload<'p>(&self, paths: impl Iterator<Item = &'p str>, load: impl Fn(&Reader, &str) + Sync) {
        let size = |path| self.source.store.disk_path(path)?.metadata().ok().map(|metadata| metadata.len());
        let large: Vec<&str> = paths.filter(|path| size(path) > Some(WORTH_A_THREAD)).collect();
        let (source, moment) = (self.source, self.moment);
        if large.len() > 1 {
            crate::cores::map(&large, |path| load(&Reader::at(source, moment), path));
        }
    }

    /// A file's bytes, or `None` if there is no such file.
    pub fn read(&self, path: &str) -> Result<Option<Text>> {
        Ok(self.parsed(path, "bytes", |_, bytes| Ok(Bytes(bytes)))?.map(|bytes| bytes.0.clone()))
    }

    /// Like [`Reader::read`], without a BOM and converted from UTF-16.
    pub fn read_text(&self, path: &str) -> Result<Option<Text>> {
        Ok(self.read(path)?.map(|bytes| crate::format::decode(bytes).text))
    }

    fn live(&self, path: &str) -> Option<Live<'_>> {
        Some(Live { reader: self, monitor: self.source.monitor.as_ref()?, path: self.source.store.disk_path(path)? })
    }

    fn read_settled(&self, path: &str) -> Result<Settled<Option<Text>>> {
        if let Some((package, inner)) = self.package_at(path)? {
            return self.or_single_use(path, package.0.read(inner).map(Settled::Whole));
        }
        let settled = match self.live(path) {
            Some(live) => live.read(),
            None => {
                self.source.log.note_file(path);
                self.source.store.read(path).map(Settled::Whole)
            }
        };
        let settled = self.or_single_use(path, settled)?;
        if let Settled::Whole(Some(bytes)) = &settled {
            super::git::refuse_stand_in(bytes).map_err(|error| unreadable(path, &error))?;
        }
        Ok(settled)
    }

    pub fn kind(&self, path: &str) -> Result<Option<Kind>> {
        if let Some((package, inner)) = self.package_at(path)? {
            return self.or_single_use(path, package.0.kind(inner));
        }
        self.or_single_use(path, self.live(path).map_or_else(|| self.source.store.kind(path), Live::kind))
    }

    pub fn is_folder(&self, path: &str) -> Result<bool> {
        Ok(self.kind(path)? == Some(Kind::Folder))
    }

    /// A live source can vanish, as in a redeployment. It has no views then, and not empty ones.
    pub fn is_source_gone(&self) -> Result<bool> {
        Ok(self.source.monitor.is_some() && !self.is_folder("")?)
    }

    /// Sorted bytewise, with links followed. Empty if there is no such folder.
    pub fn list(&self, path: &str) -> Result<Vec<Entry>> {
        let listing = match (self.package_at(path)?, self.live(path)) {
            (Some((package, inner)), _) => package.0.list(inner),
            (None, Some(live)) => live.list(),
            (None, None) => {
                self.source.log.note_folder(path);
                self.source.store.list(path)
            }
        };
        let follow = |(name, kind): RawEntry| {
            // A link that can't be followed stays in the list, so that only those who need it get the error.
            let is_link = kind.is_none();
            let kind = kind.or_else(|| self.kind(&join(path, &name)).unwrap_or(Some(Kind::Folder)))?;
            Some(Entry { name, kind, is_link })
        };
        Ok(self.or_single_use(path, listing)?.into_iter().flatten().filter_map(follow).collect())
    }

    /// Who could have read all that this reader has read so far, and could list the source.
    pub fn audiences(&self) -> Audiences {
        let of_source = match (&self.source.store, &self.source.monitor) {
            (Store::Disk(root), Some(monitor)) => {
                Live { reader: self, monitor, path: root.clone() }.audience(root, Right::Read)
            }
            // An archive's bytes are as private as its file was then, and as it is now.
            (Store::Memory(tree), Some(monitor)) if tree.is_archive() => {
                let path = &self.source.root;
                Live { reader: self, monitor, path: path.clone() }.audience(path, Right::Read).and(tree.audience)
            }
            _ => return Audiences::NOBODY,
        };
        self.record.borrow().audiences.and(Audiences::of_content(of_source))
    }

    /// For bytes that were read from a file earlier, when `then` could read it.
    pub(super) fn restrict_to_readers_of(&self, path: &std::path::Path, then: super::Audience) {
        if let Some(monitor) = &self.source.monitor {
            let now = Live { reader: self, monitor, path: path.to_owned() }.audience(path, Right::Read);
            self.restrict(Audiences::of_content(now.and(then)));
        }
    }

    pub(super) fn restrict(&self, audiences: Audiences) {
        let mut record = self.record.borrow_mut();
        record.audiences = record.audiences.and(audiences);
    }

    /// For reads that only decide what to mask. Nothing of them shows, so they keep nobody out.
    pub fn for_masking<T>(&self, read: impl FnOnce() -> T) -> T {
        let before = self.record.borrow().audiences;
        let value = read();
        self.record.borrow_mut().audiences = before;
        value
    }

    /// Whether the mode of a file on disk lets every user read it, whatever the folders above it allow.
    pub fn is_world_readable(&self, path: &str) -> bool {
        self.source.store.disk_path(path).is_some_and(|path| disk::is_world_readable(&path))
    }

    /// What is being made from these reads is cut short, so it serves one request only, and only the owner.
    pub fn abandon(&self) {
        self.record.borrow_mut().is_single_use = true;
        self.restrict(Audiences::NOBODY);
    }

    /// A failure may pass without leaving a trace on disk, so it is tried again on the next request.
    pub(super) fn or_single_use<T>(&self, path: &str, result: io::Result<T>) -> Result<T> {
        if result.is_err() {
            self.record.borrow_mut().is_single_use = true;
            self.restrict(Audiences::of_name(super::Audience::NOBODY));
        }
        result.map_err(|error| unreadable(path, &error))
    }
}

struct Bytes(Text);

impl Weigh for Bytes {
    fn weight(&self) -> usize {
        self.0.len()
    }
}
