//! Streams a tar or tar.gz and keeps only its configuration, in memory.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use tar::EntryType;

use super::memory::{Item, MemoryTree};
use super::{Audience, MAX_FILE_SIZE, split, too_large, unreadable};
use crate::model::{MAX_DEPTH, Result};

const MAX_KEPT: u64 = 4 << 30;
/// What a name costs towards that limit, so that an archive of empty files has a limit too.
const ENTRY_COST: u64 = 256;
/// The most that one entry's headers may take. The tar crate holds a long name in memory, whatever size it claims.
const MAX_HEADER_SIZE: u64 = 16 << 20;
/// Linux's own limit. No such link could be unpacked.
const MAX_LINK_TARGET: usize = 4095;

/// The tree is rooted at the Splunk `etc` if there is one, and otherwise inside the archive's single top folder.
pub(super) fn open(path: &Path, progress: &dyn Fn(u64)) -> Result<(MemoryTree, Vec<String>)> {
    let scan = |keep| scan(path, keep, MAX_KEPT, progress).map_err(|error| unreadable(&path.to_string_lossy(), &error));
    // A diag is mostly logs, some of them JSON. Only an archive with no Splunk in it is read again for other formats.
    let mut contents = scan(is_splunk_file)?;
    if !contents.has_splunk_layer || contents.has_manifest {
        contents = scan(is_data_file)?;
        contents.etc = None;
    }
    let mut tree = contents.tree;
    if let Some(etc) = &contents.etc {
        tree = tree.enter(etc);
    }
    let warnings = tree.broken_links(&contents.links);
    Ok((tree, warnings))
}

struct Contents {
    tree: MemoryTree,
    links: Vec<String>,
    /// The shallowest folder that has layers under `system/` or `apps/`.
    etc: Option<String>,
    has_splunk_layer: bool,
    has_manifest: bool,
}

fn is_splunk_file(path: &str) -> bool {
    [".conf", ".meta", ".conf.spec", "/passwd", "/splunk.version"]
        .iter()
        .any(|ending| path.ends_with(ending) || *path == ending[1..])
}

fn is_data_file(path: &str) -> bool {
    let endings = ["yaml", "yml", "eyaml", "json", "toml", "ini", "cfg", "conf", "env", "pp"];
    split(path).1.rsplit_once('.').is_none_or(|(_, ending)| endings.contains(&ending)) || path.contains("_vars/")
}

fn scan(path: &Path, keep: fn(&str) -> bool, mut room: u64, progress: &dyn Fn(u64)) -> io::Result<Contents> {
    let (file, mut tree) = (File::open(path)?, MemoryTree::new(None));
    tree.audience = Audience::of_open(&file);
    let mut file = BufReader::with_capacity(256 << 10, Counted { inner: file, count: 0, report: progress });
    let stream: Box<dyn Read> = if file.fill_buf()?.starts_with(&[0x1f, 0x8b]) {
        Box::new(BufReader::with_capacity(256 << 10, flate2::bufread::MultiGzDecoder::new(file)))
    } else {
        Box::new(file)
    };
    let allowance = std::cell::Cell::new(MAX_HEADER_SIZE);
    let mut archive = tar::Archive::new(Rationed { inner: stream, allowance: &allowance });
    let mut contents = Contents { tree, links: Vec::new(), etc: None, has_splunk_layer: false, has_manifest: false };

    for entry in archive.entries()? {
        let mut entry = entry.map_err(damaged)?;
        allowance.set(entry.size().saturating_add(MAX_HEADER_SIZE));
        room -= contents.add(&mut entry, keep, room)?;
    }
    // tar takes the end of the data for the end of the archive, so look for the marker. Reading on checks gzip's sum.
    allowance.set(u64::MAX);
    if io::copy(&mut archive.into_inner(), &mut io::sink()).map_err(damaged)? == 0 {
        return Err(damaged(io::Error::other("its end marker is missing")));
    }
    Ok(contents)
}

fn damaged(error: io::Error) -> io::Error {
    let cause = error.to_string();
    // The tar crate quotes what it could not read, which may be anything.
    let cause = if cause.contains("cksum") || cause.contains("numeric field") { "a header is invalid" } else { &cause };
    io::Error::other(format!("the archive is cut off, damaged or no tar file ({cause})"))
}

impl Contents {
    /// Returns how many bytes the entry keeps in memory.
    fn add(&mut self, entry: &mut tar::Entry<impl Read>, keep: fn(&str) -> bool, room: u64) -> io::Result<u64> {
        let Some(path) = normalise(&entry.path_bytes()) else { return Ok(0) };
        let kind = entry.header().entry_type();
        let link =
            entry.link_name_bytes().map(|target| String::from_utf8_lossy(&target).into_owned()).unwrap_or_default();
        self.has_manifest |=
            ["effective.toml", "hiera.yaml"].contains(&split(&path).1) && path.matches('/').count() <= 1;
        let is_wanted = !matches!(kind, EntryType::Directory | EntryType::Symlink) && keep(&path);
        if !is_wanted && !matches!(kind, EntryType::Directory | EntryType::Symlink) {
            return Ok(0);
        }
        if link.len() > MAX_LINK_TARGET {
            return Err(io::Error::other(format!("{path}: the link's target is longer than {MAX_LINK_TARGET} bytes")));
        }
        // A hard link takes no room here, but is parsed and merged like a copy.
        let linked = match kind {
            EntryType::Link => normalise(link.as_bytes()).and_then(|target| self.tree.read(&target).ok()?),
            _ => None,
        };
        let size = linked.as_ref().map_or(entry.size(), |bytes| bytes.len() as u64);
        let cost = ENTRY_COST * (1 + path.matches('/').count() as u64)
            + (path.len() + link.len()) as u64
            + size.min(MAX_FILE_SIZE);
        if cost > room {
            return Err(io::Error::other(format!(
                "it holds more than the limit of {} GiB of configuration",
                MAX_KEPT >> 30
            )));
        }
        let item = match kind {
            EntryType::Directory => Item::Folder(Default::default()),
            EntryType::Symlink => {
                self.links.push(path.clone());
                Item::Link(link)
            }
            EntryType::Link => match linked {
                Some(bytes) => Item::File(bytes),
                None => Item::Unavailable(format!("it is a hard link to {link}, which is not configuration")),
            },
            _ if entry.size() > MAX_FILE_SIZE => return Err(io::Error::other(format!("{path}: {}", too_large()))),
            EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {
                let mut bytes = Vec::with_capacity(entry.size() as usize);
                entry.read_to_end(&mut bytes).map_err(damaged)?;
                Item::File(bytes.into())
            }
            _ => Item::Unavailable("it is not a regular file".into()),
        };
        self.note_layer(&path);
        self.tree.insert(&path, item);
        Ok(cost)
    }

    fn note_layer(&mut self, path: &str) {
        let names: Vec<&str> = path.split('/').collect();
        let etc = match names.as_slice() {
            _ if !path.ends_with(".conf") => return,
            [etc @ .., "system", "default" | "local", _] | [etc @ .., "apps", _, "default" | "local", _] => Some(etc),
            [.., "default" | "local", _] => None,
            _ => return,
        };
        self.has_splunk_layer = true;
        let depth = |path: &String| path.split('/').filter(|name| !name.is_empty()).count();
        if let Some(etc) = etc.filter(|etc| self.etc.as_ref().is_none_or(|best| etc.len() < depth(best))) {
            self.etc = Some(etc.join("/"));
        }
    }
}

/// `None` for a path that climbs out, is empty or nests past the limit.
fn normalise(path: &[u8]) -> Option<String> {
    let path = String::from_utf8_lossy(path);
    let names: Vec<&str> = path.split('/').filter(|name| !matches!(*name, "" | ".")).collect();
    ((1..=MAX_DEPTH).contains(&names.len()) && !names.contains(&"..")).then(|| names.join("/"))
}

struct Counted<'a> {
    inner: File,
    count: u64,
    report: &'a dyn Fn(u64),
}

impl Read for Counted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.inner.read(buffer)?;
        self.count += length as u64;
        (self.report)(self.count);
        Ok(length)
    }
}

struct Rationed<'a, R> {
    inner: R,
    allowance: &'a std::cell::Cell<u64>,
}

impl<R: Read> Read for Rationed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.inner.read(buffer)?;
        let left = self.allowance.get().checked_sub(length as u64);
        self.allowance.set(left.ok_or_else(|| io::Error::other("a header is too large"))?);
        Ok(length)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether 100 files of `size` bytes fit in `room`, or else the refusal.
    fn scan_files(extension: &str, size: usize, room: u64) -> Result<(), String> {
        let mut archive = tar::Builder::new(tempfile::NamedTempFile::new().unwrap());
        for index in 0..100 {
            let mut header = tar::Header::new_gnu();
            header.set_size(size as u64);
            archive.append_data(&mut header, format!("{index}.{extension}"), &*vec![b'#'; size]).unwrap();
        }
        let file = archive.into_inner().unwrap();
        scan(file.path(), is_splunk_file, room, &|_| ()).map(drop).map_err(|error| error.to_string())
    }

    #[test]
    fn configuration_and_its_names_count_towards_the_limit_and_logs_do_not() {
        let refusal = Err("it holds more than the limit of 4 GiB of configuration".to_owned());
        assert_eq!(scan_files("conf", 1000, 130_000), Ok(()));
        assert_eq!(scan_files("conf", 1100, 130_000), refusal);
        assert_eq!(scan_files("conf", 0, 20_000), refusal);
        assert_eq!(scan_files("log", 1100, 0), Ok(()));
    }
}
