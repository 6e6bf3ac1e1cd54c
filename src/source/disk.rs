//! The system calls. "Absent" means that nothing is there; every other failure is an error.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;
use std::time::{Duration, SystemTime};

use rustix::fs::{AtFlags, CWD, FileType, Mode, OFlags, SeekFrom, Statx, StatxFlags};

use super::{Audience, Kind, MAX_FILE_SIZE, RawEntry};
use crate::model::Text;

/// Differs whenever a file's content or permissions do, unless both changes fall in one clock tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    device: (u32, u32),
    inode: u64,
    mode: u16,
    size: u64,
    modified: (i64, u32),
    changed: (i64, u32),
}

impl Stamp {
    fn new(status: &Statx) -> Stamp {
        Stamp {
            device: (status.stx_dev_major, status.stx_dev_minor),
            inode: status.stx_ino,
            mode: status.stx_mode,
            size: status.stx_size,
            modified: (status.stx_mtime.tv_sec, status.stx_mtime.tv_nsec),
            changed: (status.stx_ctime.tv_sec, status.stx_ctime.tv_nsec),
        }
    }

    fn file_type(&self) -> FileType {
        FileType::from_raw_mode(self.mode.into())
    }

    pub fn kind(&self) -> Kind {
        if self.file_type() == FileType::Directory { Kind::Folder } else { Kind::File }
    }

    pub fn changed_at(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::new(self.changed.0.clamp(0, 1 << 40) as u64, self.changed.1)
    }

    /// The time since the last change, or until it if the file's clock is ahead of ours.
    pub fn age(&self) -> Duration {
        self.changed_at().elapsed().unwrap_or_else(|ahead| ahead.duration())
    }

    /// Whether another write could still land without moving this stamp.
    pub fn is_racy(&self) -> bool {
        let counts_whole_seconds = self.changed.1 == 0;
        self.age() < Duration::from_millis(if counts_whole_seconds { 2100 } else { 20 })
    }
}

pub struct DiskFile {
    pub bytes: Text,
    pub stamp: Stamp,
    /// The file changed while it was being read.
    pub was_disturbed: bool,
    /// Who could read these very bytes.
    pub audience: Audience,
}

fn unless_absent<T>(path: &Path, result: Result<T, impl Into<io::Error>>) -> io::Result<Option<T>> {
    match result.map_err(Into::into) {
        Ok(found) => Ok(Some(found)),
        // A listing spells such a name with U+FFFD, and skipping it would silently drop a layer.
        Err(_) if path.to_string_lossy().contains('\u{fffd}') => {
            Err(io::Error::other("a name in this path is not UTF-8; rename it"))
        }
        Err(error) if matches!(error.raw_os_error(), Some(libc::ENOENT | libc::ENOTDIR | libc::ENAMETOOLONG)) => {
            Ok(None)
        }
        Err(error) => Err(error),
    }
}

/// Follows links, and makes a network filesystem ask its server.
pub fn stamp(path: &Path) -> io::Result<Option<Stamp>> {
    let status = rustix::fs::statx(CWD, path, AtFlags::STATX_FORCE_SYNC, StatxFlags::BASIC_STATS);
    Ok(unless_absent(path, status)?.as_ref().map(Stamp::new))
}

pub fn not_regular() -> io::Error {
    io::Error::other("it is not a regular file")
}

pub fn is_world_readable(path: &Path) -> bool {
    stamp(path).is_ok_and(|stamp| stamp.is_some_and(|stamp| stamp.mode & 0o4 != 0))
}

/// Without `is_shared`, nobody else will be served these bytes, so their audience is not worked out.
pub fn read(path: &Path, is_shared: bool) -> io::Result<Option<DiskFile>> {
    // Checked before opening, since opening a FIFO or a device has effects of its own.
    let Some(before) = stamp(path)? else { return Ok(None) };
    if before.file_type() != FileType::RegularFile {
        return Err(not_regular());
    }
    if before.size > MAX_FILE_SIZE {
        return Err(super::too_large());
    }
    let opened =
        rustix::fs::open(path, OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty());
    let Some(file) = unless_absent(path, opened)?.map(File::from) else { return Ok(None) };
    // Both before the bytes and after them, since a file can be emptied of a secret and then opened to all.
    let audience_now = || if is_shared { Audience::of_open(&file) } else { Audience::NOBODY };
    let audience = audience_now();
    let mut bytes = Vec::with_capacity(before.size as usize + 1);
    if (&file).take(MAX_FILE_SIZE + 1).read_to_end(&mut bytes)? as u64 > MAX_FILE_SIZE {
        return Err(super::too_large());
    }
    if bytes.is_empty() {
        // A truncate shows before its timestamp and its event do. This seek takes the inode's lock, and so waits for both.
        let _ = rustix::fs::seek(&file, SeekFrom::Data(0));
    }
    let stamp = Stamp::new(&rustix::fs::statx(&file, "", AtFlags::EMPTY_PATH, StatxFlags::BASIC_STATS)?);
    Ok(Some(DiskFile {
        was_disturbed: stamp != before,
        bytes: bytes.into(),
        stamp,
        audience: audience.and(audience_now()),
    }))
}

/// Sorted bytewise.
pub fn list(path: &Path) -> io::Result<Option<Vec<RawEntry>>> {
    let Some(entries) = unless_absent(path, fs::read_dir(path))? else { return Ok(None) };
    let mut listed = Vec::new();
    for entry in entries {
        let entry = entry?;
        let kind = entry
            .file_type()
            .ok()
            .filter(|kind| !kind.is_symlink())
            .map(|kind| if kind.is_dir() { Kind::Folder } else { Kind::File });
        listed.push((entry.file_name().to_string_lossy().into_owned(), kind));
    }
    listed.sort_unstable();
    Ok(Some(listed))
}

pub fn kind(path: &Path) -> io::Result<Option<Kind>> {
    Ok(stamp(path)?.map(|stamp| stamp.kind()))
}
