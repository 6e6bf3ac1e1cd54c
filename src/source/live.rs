//! Reads from a source that may change at any time. Each is watched, waits out a save, and is recorded.

use std::io;
use std::path::{Path, PathBuf};

use super::audience::{Audience, Audiences, Right};
use super::monitor::{Monitor, Need, Watched};
use super::record::Seen;
use super::saves::{Sample, Settled, settle};
use super::{Kind, RawEntry, Reader, disk};
use crate::model::{Text, Weigh, digest};

pub(super) struct Live<'a> {
    pub reader: &'a Reader<'a>,
    pub monitor: &'a Monitor,
    pub path: PathBuf,
}

impl Live<'_> {
    pub fn read(self) -> io::Result<Settled<Option<Text>>> {
        let before = self.audience_to_reach()?;
        let is_shared = self.reader.source.is_shared;
        let (settled, watched) = self.settle(Need::Content, |path| disk::read(path, is_shared))?;
        let Settled::Whole(file) = settled else {
            self.reader.record.borrow_mut().is_single_use = true;
            self.restrict(Audiences::of_content(self.audience(&self.path, Right::Read)));
            return Ok(Settled::Ceaseless);
        };
        self.restrict(match &file {
            Some(file) => Audiences::of_content(before.and(file.audience)),
            None => Audiences::of_name(before),
        });
        let seen = match &file {
            Some(file) if file.was_disturbed || file.stamp.is_racy() => Seen::Racy,
            file => Seen::Content { stamp: file.as_ref().map(|file| file.stamp), read_at: watched.at },
        };
        self.observe(seen, &watched);
        Ok(Settled::Whole(file.map(|file| file.bytes)))
    }

    pub fn kind(self) -> io::Result<Option<Kind>> {
        self.restrict(Audiences::of_name(self.audience_to_reach()?));
        let (settled, watched) = self.settle(Need::Name, disk::kind)?;
        let Settled::Whole(kind) = settled else { return Ok(None) };
        self.observe(Seen::Kind(kind), &watched);
        Ok(kind)
    }

    pub fn list(self) -> io::Result<Option<Vec<RawEntry>>> {
        let before = self.audience(&self.path, Right::Read);
        let (settled, watched) = self.settle(Need::Listing, disk::list)?;
        let Settled::Whole(listing) = settled else { return Ok(None) };
        if listing.is_some() && self.reader.source.is_shared {
            self.restrict(Audiences::of_content(before.and(Audience::of(&self.path, Right::Read))));
        } else {
            self.restrict(Audiences::of_name(before));
        }
        self.observe(Seen::Listing(digest(&listing)), &watched);
        Ok(listing)
    }

    fn settle<T: Sample>(
        &self,
        need: Need,
        look: impl Fn(&Path) -> io::Result<Option<T>>,
    ) -> io::Result<(Settled<Option<T>>, Watched)> {
        settle(self.monitor, &self.reader.patience, &self.path, need, look)
    }

    fn observe(self, seen: Seen, watched: &Watched) {
        self.reader.record.borrow_mut().observe(self.path, seen, watched);
    }

    fn restrict(&self, audiences: Audiences) {
        self.reader.restrict(audiences);
    }

    /// The names of one folder share an answer, but for links, which lead through folders of their own.
    fn audience_to_reach(&self) -> io::Result<Audience> {
        if !self.reader.source.is_shared {
            return Ok(Audience::NOBODY);
        }
        let is_link = self.monitor.watch(&self.path, Need::Name)?.ends_in_link;
        let parent = self.path.parent().unwrap_or(&self.path);
        Ok(self.audience(if is_link { &self.path } else { parent }, Right::Reach))
    }

    /// Who has a right to `path`. The answer is recorded like any other read, so that a chmod shows at once.
    pub fn audience(&self, path: &Path, right: Right) -> Audience {
        if !self.reader.source.is_shared {
            return Audience::NOBODY;
        }
        let audience = self.reader.cached(&format!("{right:?} {}", path.display()), |reader| {
            let need = if right == Right::Read { Need::Content } else { Need::Name };
            let watched = reader.or_single_use(&path.to_string_lossy(), self.monitor.watch(path, need))?;
            let audience = Audience::of(path, right);
            reader.record.borrow_mut().observe(path.to_owned(), Seen::Audience(right, audience), &watched);
            Ok(audience)
        });
        audience.map_or(Audience::NOBODY, |audience| *audience)
    }
}

impl Weigh for Audience {
    fn weight(&self) -> usize {
        0
    }
}
