//! A tar or tar.gz as a source, without unpacking it.
//!
//! A diag is mostly logs, so the first pass keeps only what is likely to be read, and a digest of the rest. Any file can
//! still be read: that takes another pass, which brings in all the files with its extension.

mod stream;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use foldhash::HashMap;
use parking_lot::Mutex;
use stream::{Entry, damaged, each_entry};
use tar::EntryType;

use super::files::digest_of;
use super::memory::{Backing, Item, MemoryTree};
use super::{Audience, MAX_FILE_SIZE, split, too_large, unreadable};
use crate::model::{MAX_DEPTH, Result, Text};

const MAX_KEPT: u64 = 4 << 30;
/// What a name costs towards that limit, so that an archive of empty files has a limit too.
const ENTRY_COST: u64 = 256;
/// Linux's own limit. No such link could be unpacked.
const MAX_LINK_TARGET: usize = 4095;
/// Small files of any kind are kept up to these sizes, each and in all, which spares most archives a second pass.
const SMALL_FILE: u64 = 128 << 10;
const SMALL_FILES: u64 = 8 << 20;

/// A file in an archive.
#[derive(Clone)]
pub(super) struct Member {
    index: usize,
    pub size: u64,
    pub digest: u128,
    pub is_executable: bool,
}

pub(super) struct Archive(Mutex<Contents>);

struct Contents {
    file: File,
    /// By the member's index.
    kept: HashMap<usize, Text>,
    room: u64,
}

/// By its first bytes. The oldest tar format has no mark there, so the name `.tar` counts too.
pub(super) fn is_archive(path: &Path) -> Result<bool> {
    let is_marked = File::open(path).and_then(|file| stream::is_archive(&file));
    Ok(is_marked.map_err(|error| unreadable(&path.to_string_lossy(), &error))?
        || path.extension() == Some("tar".as_ref()))
}

/// `is_likely_read` picks the files to keep from the start.
pub(super) fn open(path: &Path, is_likely_read: fn(&str) -> bool, progress: &dyn Fn(u64)) -> Result<MemoryTree> {
    let tree = File::open(path).and_then(|file| scan(file, is_likely_read, MAX_KEPT, progress));
    tree.map_err(|error| unreadable(&path.to_string_lossy(), &error))
}

/// One app's archive, from inside a source.
pub(super) fn open_package(file: File) -> io::Result<MemoryTree> {
    scan(file, |path| path.ends_with(".conf") || path.ends_with(".meta"), MAX_KEPT, &|_| ())
}

fn scan(file: File, is_likely_read: fn(&str) -> bool, room: u64, progress: &dyn Fn(u64)) -> io::Result<MemoryTree> {
    let contents = Contents { file: file.try_clone()?, kept: HashMap::default(), room };
    let mut scan = Scan { tree: MemoryTree::default(), contents, is_likely_read, room_for_small: SMALL_FILES };
    scan.tree.audience = Audience::of_open(&file);
    each_entry(&file, progress, |index, entry| scan.add(index, entry))?;
    scan.tree.backing = Backing::Archive(Archive(Mutex::new(scan.contents)));
    Ok(scan.tree)
}

struct Scan {
    tree: MemoryTree,
    contents: Contents,
    is_likely_read: fn(&str) -> bool,
    room_for_small: u64,
}

impl Scan {
    fn add(&mut self, index: usize, entry: &mut Entry) -> io::Result<()> {
        let Some(path) = normalise(&entry.path_bytes()) else { return Ok(()) };
        let link = String::from_utf8_lossy(&entry.link_name_bytes().unwrap_or_default()).into_owned();
        if link.len() > MAX_LINK_TARGET {
            return Err(io::Error::other(format!("{path}: the link's target is longer than {MAX_LINK_TARGET} bytes")));
        }
        self.contents.spend(ENTRY_COST * (1 + path.matches('/').count() as u64) + (path.len() + link.len()) as u64)?;
        let item = match entry.header().entry_type() {
            // `git archive` puts the commit's id in one of these.
            EntryType::XGlobalHeader => return Ok(()),
            EntryType::Directory => Item::Folder(Default::default()),
            EntryType::Symlink => Item::Link(link),
            EntryType::Link => match normalise(link.as_bytes()).and_then(|target| self.tree.member(&target)) {
                Some(member) => {
                    // A hard link takes no room here, but is parsed and merged like a copy.
                    self.contents.spend(member.size.min(MAX_FILE_SIZE))?;
                    Item::Member(member)
                }
                None => Item::Unavailable(format!("it is a hard link to {link}, which the archive lacks")),
            },
            EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => self.member(&path, index, entry)?,
            _ => Item::Unavailable("it is not a regular file".into()),
        };
        self.tree.insert(&path, item);
        Ok(())
    }

    fn member(&mut self, path: &str, index: usize, entry: &mut Entry) -> io::Result<Item> {
        let (size, is_likely_read) = (entry.size(), (self.is_likely_read)(path));
        if size > MAX_FILE_SIZE && (is_likely_read || entry.header().entry_type() == EntryType::GNUSparse) {
            // A sparse file can claim any size, and would take as long to digest.
            let refusal = io::Error::other(format!("{path}: {}", too_large()));
            return if is_likely_read { Err(refusal) } else { Ok(Item::Unavailable(too_large().to_string())) };
        }
        let is_small = !is_likely_read && size <= SMALL_FILE.min(self.room_for_small);
        if is_small {
            self.room_for_small -= size;
        }
        let digest = if is_likely_read || is_small {
            xxhash_rust::xxh3::xxh3_128(&self.contents.keep(index, entry)?)
        } else {
            digest_of(&mut *entry).map_err(damaged)?
        };
        let is_executable = entry.header().mode().is_ok_and(|mode| mode & 0o100 != 0);
        Ok(Item::Member(Member { index, size, digest, is_executable }))
    }
}

impl Contents {
    fn spend(&mut self, cost: u64) -> io::Result<()> {
        let refusal =
            || io::Error::other(format!("it holds more than the limit of {} GiB of configuration", MAX_KEPT >> 30));
        self.room = self.room.checked_sub(cost).ok_or_else(refusal)?;
        Ok(())
    }

    fn keep(&mut self, index: usize, entry: &mut Entry) -> io::Result<Text> {
        self.spend(entry.size())?;
        let mut bytes = Vec::with_capacity(entry.size() as usize);
        entry.read_to_end(&mut bytes).map_err(damaged)?;
        Ok(self.kept.entry(index).or_insert(bytes.into()).clone())
    }
}

impl Archive {
    /// Roughly the bytes that it holds in memory.
    pub fn weight(&self) -> usize {
        (MAX_KEPT - self.0.lock().room) as usize
    }
    pub fn read(&self, path: &str, member: &Member) -> io::Result<Text> {
        if member.size > MAX_FILE_SIZE {
            return Err(too_large());
        }
        let mut contents = self.0.lock();
        if let Some(bytes) = contents.kept.get(&member.index) {
            return Ok(bytes.clone());
        }
        let extension = |path: &str| split(path).1.rsplit_once('.').map(|(_, extension)| extension.to_owned());
        each_entry(&contents.file.try_clone()?, &|_| (), |index, entry| {
            let is_alike = entry.size() <= 64 * SMALL_FILE
                && extension(&String::from_utf8_lossy(&entry.path_bytes())) == extension(path);
            if (index == member.index || is_alike) && !contents.kept.contains_key(&index) {
                contents.keep(index, entry)?;
            }
            Ok(())
        })?;
        let bytes =
            contents.kept.get(&member.index).filter(|bytes| xxhash_rust::xxh3::xxh3_128(bytes) == member.digest);
        let bytes = bytes.cloned();
        bytes.ok_or_else(|| {
            contents.kept.remove(&member.index);
            io::Error::other("the archive has been rewritten since it was opened")
        })
    }
}

/// `None` for a path that climbs out, is empty or nests past the limit.
fn normalise(path: &[u8]) -> Option<String> {
    let path = String::from_utf8_lossy(path);
    let names: Vec<&str> = path.split('/').filter(|name| !matches!(*name, "" | ".")).collect();
    ((1..=MAX_DEPTH).contains(&names.len()) && !names.contains(&"..")).then(|| names.join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scan_files(extension: &str, size: usize, room: u64) -> Result<MemoryTree, String> {
        let mut archive = tar::Builder::new(tempfile::NamedTempFile::new().unwrap());
        for index in 0..10 {
            let mut header = tar::Header::new_gnu();
            header.set_size(size as u64);
            archive.append_data(&mut header, format!("{index}.{extension}"), &*vec![index; size]).unwrap();
        }
        let file = archive.into_inner().unwrap();
        scan(file.reopen().unwrap(), |path| path.ends_with(".conf"), room, &|_| ()).map_err(|error| error.to_string())
    }

    #[test]
    fn configuration_and_names_count_towards_the_limit_and_logs_do_not() {
        let refusal = Some("it holds more than the limit of 4 GiB of configuration".to_owned());
        assert_eq!(scan_files("conf", 1000, 13_000).err(), None);
        assert_eq!(scan_files("conf", 1100, 13_000).err(), refusal);
        assert_eq!(scan_files("conf", 0, 2_000).err(), refusal);
        assert_eq!(scan_files("log", 200_000, 13_000).err(), None);
    }

    #[test]
    fn a_file_that_was_not_kept_can_still_be_read() {
        let tree = scan_files("big", 200_000, MAX_KEPT).unwrap();
        assert_eq!(tree.read("7.big").unwrap().unwrap().to_vec(), vec![7; 200_000]);
    }
}
