//! Reads for one request, and caches what is made from them.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use arcstr::ArcStr;
use quick_cache::sync::{Cache, DefaultLifecycle};
use quick_cache::{OptionsBuilder, Weighter};

use super::monitor::{Cover, Moment, Monitor, Need};
use super::record::{Observation, Seen};
use super::saves::{Settled, settle};
use super::{Audience, Entry, Kind, RawEntry, Record, Source, disk, join, unreadable};
use crate::model::{Result, Text, Weigh, digest};

const UNWEIGHED_MEMOS: usize = 16;
const WORTH_FREEING: u64 = 16 << 20;
/// A file smaller than this is parsed in less time than a thread takes to start.
const WORTH_A_THREAD: u64 = 32 << 10;

type MemoKey = (TypeId, String);

#[derive(Clone)]
pub(super) struct Memo {
    value: Result<Option<Arc<dyn Any + Send + Sync>>>,
    record: Arc<Record>,
    weight: usize,
}

#[derive(Clone)]
pub(super) struct ByWeight;

impl Weighter<MemoKey, Memo> for ByWeight {
    fn weight(&self, (_, key): &MemoKey, memo: &Memo) -> u64 {
        (200 + key.len() + memo.weight) as u64
    }
}

pub(super) type Memos = Cache<MemoKey, Memo, ByWeight, foldhash::fast::RandomState>;

pub(super) fn new_memos(capacity: u64) -> Memos {
    // One shard, so that a single entry may be nearly as large as the whole cache.
    let options = OptionsBuilder::new().shards(1).estimated_items_capacity(256).weight_capacity(capacity).build();
    Cache::with_options(
        options.expect("both capacities are set"),
        ByWeight,
        Default::default(),
        DefaultLifecycle::default(),
    )
}

pub struct Reader<'a> {
    source: &'a Source,
    moment: Moment,
    record: RefCell<Record>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(source: &'a Source) -> Reader<'a> {
        Reader {
            source,
            moment: source.monitor.as_ref().map(Monitor::catch_up).unwrap_or_default(),
            record: RefCell::default(),
        }
    }

    /// Runs `work`, and returns what it read as well.
    pub fn recorded<T>(&self, work: impl FnOnce(&Reader) -> T) -> (T, Arc<Record>) {
        let inner = Reader { source: self.source, moment: self.moment, record: RefCell::default() };
        let value = work(&inner);
        let mut record = inner.record.into_inner();
        record.nested.sort_unstable_by_key(Arc::as_ptr);
        record.nested.dedup_by_key(|nested| Arc::as_ptr(nested));
        record.nested.shrink_to_fit();
        record.is_fleeting |= record.nested.iter().any(|nested| nested.is_fleeting);
        record.note_unwatched(false);
        *record.held_at.get_mut() = self.moment.now;
        (value, Arc::new(record))
    }

    pub fn holds(&self, record: &Record) -> bool {
        self.source.monitor.as_ref().is_none_or(|monitor| record.holds(monitor, self.moment))
    }

    /// Like [`Reader::holds`], but says no where the answer would take a look at the disk.
    pub fn surely_holds(&self, record: &Record) -> bool {
        record.is_vouched_for(self.moment)
    }

    /// The result of `make`, reused for as long as everything it read stays the same. `key` and `T` identify it.
    pub fn cached<T: Weigh + Send + Sync + 'static>(
        &self,
        key: &str,
        make: impl FnOnce(&Reader) -> Result<T>,
    ) -> Result<Arc<T>> {
        let value = self.memo(key.to_owned(), |reader, _| Ok(Some(Arc::new(make(reader)?))))?;
        Ok(value.expect("a memo that is made here always holds a value"))
    }

    /// Like [`Reader::cached`], for a result that a command which runs once will not ask for again.
    pub fn cached_if_live<T: Weigh + Send + Sync + 'static>(
        &self,
        key: &str,
        make: impl FnOnce(&Reader) -> Result<T>,
    ) -> Result<Arc<T>> {
        if self.source.monitor.is_some() { self.cached(key, make) } else { make(self).map(Arc::new) }
    }

    /// Tells the cache that a walk of the whole source is done with what it has read so far.
    pub fn move_on(&self) {
        if self.source.monitor.is_none() && self.source.memos.weight() > WORTH_FREEING {
            self.source.memos.clear();
        }
    }

    /// The file at `path`, parsed once for each version of it. `flavour` tells apart two parsers that make one type.
    pub fn parsed<T: Weigh + Send + Sync + 'static>(
        &self,
        path: &str,
        flavour: &str,
        parse: impl FnOnce(&ArcStr, Text) -> Result<T>,
    ) -> Result<Option<Arc<T>>> {
        self.memo([flavour, ":", path].concat(), |reader, previous| {
            match reader.read_settled(path, previous.is_some())? {
                Settled::Whole(bytes) => bytes.map(|bytes| parse(&path.into(), bytes).map(Arc::new)).transpose(),
                Settled::Ceaseless => Ok(previous),
            }
        })
    }

    fn memo<T: Weigh + Send + Sync + 'static>(
        &self,
        key: String,
        make: impl FnOnce(&Reader, Option<Arc<T>>) -> Result<Option<Arc<T>>>,
    ) -> Result<Option<Arc<T>>> {
        let key = (TypeId::of::<T>(), key);
        let typed = |memo: Memo| memo.value.map(|value| value.and_then(|value| value.downcast::<T>().ok()));
        let memo = match self.source.memos.get(&key) {
            Some(memo) if self.holds(&memo.record) => memo,
            outdated => {
                let (value, record) = self.recorded(|reader| make(reader, outdated.and_then(|memo| typed(memo).ok()?)));
                // Weighing walks the whole value, which a command that makes only a few can spare itself.
                let is_weighed = self.source.monitor.is_some() || self.source.memos.len() >= UNWEIGHED_MEMOS;
                let weight = record.weight()
                    + value.iter().flatten().filter(|_| is_weighed).map(|value| value.weight()).sum::<usize>();
                let memo = Memo { value: value.map(|value| value.map(|value| value as _)), record, weight };
                self.source.memos.insert(key, memo.clone());
                memo
            }
        };
        if self.source.monitor.is_some() {
            self.record.borrow_mut().nested.push(memo.record.clone());
        }
        typed(memo)
    }

    /// Runs `load` for the large files among `paths` on every core, so that they are cached when they are asked for.
    pub fn preload<'p>(&self, paths: impl Iterator<Item = &'p str>, load: impl Fn(&Reader, &str) + Sync) {
        let size = |path| self.source.store.disk_path(path)?.metadata().ok().map(|metadata| metadata.len());
        let large: Vec<&str> = paths.filter(|path| size(path) > Some(WORTH_A_THREAD)).collect();
        let (source, moment) = (self.source, self.moment);
        if large.len() > 1 {
            crate::cores::for_each(&large, |path| load(&Reader { source, moment, record: RefCell::default() }, path));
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

    fn read_settled(&self, path: &str, has_fallback: bool) -> Result<Settled<Option<Text>>> {
        let settled = match (self.source.store.disk_path(path), &self.source.monitor) {
            (None, _) => self.source.store.read(path).map(Settled::Whole),
            (Some(disk_path), None) => disk::read(&disk_path).map(|file| Settled::Whole(file.map(|file| file.bytes))),
            (Some(disk_path), Some(monitor)) => settle(monitor, &disk_path, Need::Content, has_fallback, disk::read)
                .map(|(settled, cover)| {
                    let Settled::Whole(file) = settled else {
                        self.record.borrow_mut().is_fleeting = true;
                        return Settled::Ceaseless;
                    };
                    let seen = match &file {
                        Some(file) if file.was_disturbed || file.stamp.is_racy() => Seen::Racy,
                        file => Seen::Content(file.as_ref().map(|file| file.stamp)),
                    };
                    self.observe(disk_path, seen, &cover);
                    Settled::Whole(file.map(|file| file.bytes))
                }),
        };
        self.or_fleeting(path, settled)
    }

    pub fn kind(&self, path: &str) -> Result<Option<Kind>> {
        let look = |path: &std::path::Path| Ok(disk::stamp(path)?.map(|stamp| stamp.kind()));
        self.inspect(path, Need::Name, look, |kind| Seen::Kind(*kind), || self.source.store.kind(path))
    }

    pub fn is_folder(&self, path: &str) -> Result<bool> {
        Ok(self.kind(path)? == Some(Kind::Folder))
    }

    /// Sorted bytewise, with links followed. Empty if there is no such folder.
    pub fn list(&self, path: &str) -> Result<Vec<Entry>> {
        let seen = |listing: &Option<Vec<RawEntry>>| Seen::Listing(digest(listing));
        let listing = self.inspect(path, Need::Listing, disk::list, seen, || self.source.store.list(path))?;
        let follow = |(name, kind): RawEntry| {
            // A link that can't be followed stays in the list, so that only those who need it get the error.
            let is_link = kind.is_none();
            let kind = kind.or_else(|| self.kind(&join(path, &name)).unwrap_or(Some(Kind::Folder)))?;
            Some(Entry { name, kind, is_link })
        };
        Ok(listing.into_iter().flatten().filter_map(follow).collect())
    }

    fn inspect<T: super::saves::Sample>(
        &self,
        path: &str,
        need: Need,
        look: impl Fn(&std::path::Path) -> io::Result<Option<T>>,
        seen: impl FnOnce(&Option<T>) -> Seen,
        look_in_store: impl FnOnce() -> io::Result<Option<T>>,
    ) -> Result<Option<T>> {
        let found = match (self.source.store.disk_path(path), &self.source.monitor) {
            (None, _) => look_in_store(),
            (Some(disk_path), None) => look(&disk_path),
            (Some(disk_path), Some(monitor)) => {
                settle(monitor, &disk_path, need, false, look).map(|(settled, cover)| {
                    let Settled::Whole(found) = settled else { return None };
                    self.observe(disk_path, seen(&found), &cover);
                    found
                })
            }
        };
        self.or_fleeting(path, found)
    }

    /// Who could read `path` themselves. The files of an archive count as the archive.
    pub fn audience(&self, path: &str) -> Audience {
        let disk_path = match self.source.store.disk_path(path) {
            Some(disk_path) => disk_path,
            None if self.source.is_archive() => self.source.root.clone(),
            None => return Audience::NOBODY,
        };
        let audience = self.cached(&disk_path.clone().to_string_lossy(), |reader| {
            let cover =
                self.source.monitor.as_ref().map(|monitor| monitor.cover(&disk_path, Need::Content)).transpose();
            let cover = reader.or_fleeting(path, cover)?;
            let audience = Audience::of(&disk_path);
            if let Some(cover) = cover {
                reader.observe(disk_path, Seen::Audience(audience), &cover);
            }
            Ok(audience)
        });
        audience.map_or(Audience::NOBODY, |audience| *audience)
    }

    /// Whether the mode of a file on disk lets every user read it, whatever the folders above it allow.
    pub fn is_world_readable(&self, path: &str) -> bool {
        use std::os::unix::fs::MetadataExt;
        self.source
            .store
            .disk_path(path)
            .and_then(|path| path.metadata().ok())
            .is_some_and(|metadata| metadata.mode() & 0o4 != 0)
    }

    fn observe(&self, path: PathBuf, seen: Seen, cover: &Cover) {
        let mut record = self.record.borrow_mut();
        *record.is_unwatched.get_mut() |= !cover.is_watched;
        record.seen.push(Observation { path, seen, place: cover.place().into() });
    }

    /// A failure may pass without leaving a trace on disk, so it is tried again on the next request.
    fn or_fleeting<T>(&self, path: &str, result: io::Result<T>) -> Result<T> {
        self.record.borrow_mut().is_fleeting |= result.is_err();
        result.map_err(|error| unreadable(path, &error))
    }
}

struct Bytes(Text);

impl Weigh for Bytes {
    fn weight(&self) -> usize {
        self.0.len()
    }
}

impl Weigh for Audience {
    fn weight(&self) -> usize {
        0
    }
}
