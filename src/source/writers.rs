//! Whether some process has a file open for writing, as far as /proc shows: all processes to root, and a user's own to others.

use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustix::fs::{AtFlags, Dir, Mode, OFlags, open, readlinkat_raw, statat};

pub fn is_open_for_writing(path: &Path) -> bool {
    let Ok(processes) = std::fs::read_dir("/proc") else { return false };
    for process in processes.flatten() {
        let is_process = process.file_name().as_bytes().first().is_some_and(u8::is_ascii_digit);
        if is_process
            && let Ok(descriptors) = open(process.path().join("fd"), OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())
            && has_writer(descriptors, path.as_os_str().as_bytes()) == Ok(true)
        {
            return true;
        }
    }
    false
}

/// It reads the links and never follows them, since one may lead to a filesystem that hangs.
fn has_writer(descriptors: OwnedFd, path: &[u8]) -> rustix::io::Result<bool> {
    let (mut descriptors, mut target) = (Dir::new(descriptors)?, vec![0; path.len() + 1]);
    while let Some(descriptor) = descriptors.read() {
        let (descriptor, folder) = (descriptor?, descriptors.fd()?);
        let length = readlinkat_raw(folder, descriptor.file_name(), &mut target[..]).unwrap_or(0);
        // The link's own mode shows how the file was opened.
        if target[..length] == *path
            && statat(folder, descriptor.file_name(), AtFlags::SYMLINK_NOFOLLOW)
                .is_ok_and(|link| link.st_mode & 0o200 != 0)
        {
            return Ok(true);
        }
    }
    Ok(false)
}
