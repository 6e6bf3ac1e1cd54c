//! Our mounts, as the kernel lists them.

use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use bstr::ByteSlice;
use rustix::io::Errno;
use rustix::mount::UnmountFlags;

pub const SUBTYPE: &str = "effectivefs";

#[derive(Clone, PartialEq)]
pub struct Mount {
    pub point: PathBuf,
    /// Tells this mount from a later one at the same place.
    device: Vec<u8>,
}

impl Mount {
    /// Those that nothing else is mounted over.
    pub fn all() -> io::Result<Vec<Mount>> {
        let mut ours: Vec<Mount> = Vec::new();
        for line in std::fs::read("/proc/self/mountinfo")?.lines() {
            let fields: Vec<&[u8]> = line.split_str(" ").collect();
            let [_, _, device, root, point, ref rest @ ..] = fields[..] else { continue };
            let unescaped = [("\\040", " "), ("\\011", "\t"), ("\\012", "\n"), ("\\134", "\\")]
                .iter()
                .fold(point.to_vec(), |path, (code, byte)| path.replace(code, byte));
            let point = PathBuf::from(OsString::from_vec(unescaped));
            ours.retain(|mount| mount.point != point);
            let kind = rest.iter().skip_while(|field| **field != b"-").nth(1);
            if root == b"/" && kind.and_then(|kind| kind.strip_prefix(b"fuse.")) == Some(SUBTYPE.as_bytes()) {
                ours.push(Mount { point, device: device.to_vec() });
            }
        }
        Ok(ours)
    }

    /// `point` comes from [`real_path`].
    pub fn at(point: &Path) -> io::Result<Option<Mount>> {
        Ok(Mount::all()?.into_iter().find(|mount| mount.point == point))
    }

    /// The mount that `path` lies in, and the rest of the path.
    pub fn around(path: &Path) -> io::Result<Option<(Mount, PathBuf)>> {
        let (path, mounts) = (real_path(path), Mount::all()?);
        let inside = mounts
            .into_iter()
            .filter_map(|mount| Some((mount.clone(), path.strip_prefix(&mount.point).ok()?.to_owned())));
        Ok(inside.min_by_key(|(_, rest)| rest.as_os_str().len()))
    }

    pub fn is_dead(&self) -> bool {
        matches!(rustix::fs::statfs(&self.point), Err(Errno::NOTCONN | Errno::CONNABORTED))
    }

    /// Takes the mount out of the tree at once. Files that are open keep working for as long as the daemon runs.
    pub fn detach(&self) -> io::Result<()> {
        if Mount::at(&self.point)?.as_ref() != Some(self) {
            return Ok(());
        }
        match rustix::mount::unmount(&self.point, UnmountFlags::DETACH) {
            Err(Errno::PERM) => {
                let run = |helper| Command::new(helper).args(["-u", "-z", "--"]).arg(&self.point).output();
                let output = run("fusermount3").or_else(|_| run("fusermount"))?;
                if output.status.success() {
                    Ok(())
                } else {
                    Err(io::Error::other(output.stderr.trim_ascii().to_str_lossy()))
                }
            }
            other => Ok(other?),
        }
    }
}

/// Absolute and without links, as far as the path exists and answers.
pub fn real_path(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let resolved = absolute
        .ancestors()
        .find_map(|known| Some(known.canonicalize().ok()?.join(absolute.strip_prefix(known).ok()?)));
    resolved.unwrap_or(absolute).components().collect()
}
