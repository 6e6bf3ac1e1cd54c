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
    /// As mount(8) shows it.
    pub source: PathBuf,
    /// Tells this mount from a later one at the same place, and finds it again after a folder above it is renamed.
    device: Vec<u8>,
}

impl Mount {
    /// Those that nothing else is mounted over.
    pub fn all() -> io::Result<Vec<Mount>> {
        let mut ours: Vec<Mount> = Vec::new();
        for line in std::fs::read("/proc/self/mountinfo")?.lines() {
            let fields: Vec<&[u8]> = line.split_str(" ").collect();
            let [_, _, device, root, point, ref rest @ ..] = fields[..] else { continue };
            let point = unescape(point);
            ours.retain(|mount| mount.point != point);
            let mut tail = rest.iter().skip_while(|field| **field != b"-").skip(1);
            let (Some(kind), Some(source)) = (tail.next(), tail.next()) else { continue };
            if root == b"/" && kind.strip_prefix(b"fuse.") == Some(SUBTYPE.as_bytes()) {
                ours.push(Mount { point, source: unescape(source), device: device.to_vec() });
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
        let Some(Mount { point, .. }) = Mount::all()?.into_iter().find(|mount| mount.device == self.device) else {
            return Ok(());
        };
        match rustix::mount::unmount(&point, UnmountFlags::DETACH) {
            Err(Errno::PERM) => {
                let run = |helper| Command::new(helper).args(["-u", "-z", "--"]).arg(&point).output();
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

fn unescape(field: &[u8]) -> PathBuf {
    let mut path = field.to_vec();
    for (code, byte) in [("\\040", " "), ("\\011", "\t"), ("\\012", "\n"), ("\\134", "\\")] {
        path = path.replace(code, byte);
    }
    OsString::from_vec(path).into()
}

/// Like [`crate::source::real_path`], for a path that may be a mountpoint.
pub fn real_path(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    // A stopped daemon would never say whether its own top is a link.
    let tidy: PathBuf = absolute.components().collect();
    if matches!(Mount::at(&tidy), Ok(Some(_))) {
        return tidy;
    }
    crate::source::real_path(path)
}
