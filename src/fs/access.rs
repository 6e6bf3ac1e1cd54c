//! Who may read what. The kernel enforces the modes; the requests that it does not check are checked here.

use super::Filesystem;
use crate::source::{Audience, Reader};

#[derive(Clone, Copy, Debug)]
pub struct Caller {
    pub uid: u32,
    pub gid: u32,
    pub pid: u32,
}

impl Caller {
    pub fn this_process() -> Caller {
        Caller {
            uid: rustix::process::geteuid().as_raw(),
            gid: rustix::process::getegid().as_raw(),
            pid: std::process::id(),
        }
    }

    /// A request carries only the main group.
    fn is_in(&self, group: u32) -> bool {
        let status = || std::fs::read_to_string(format!("/proc/{}/status", self.pid)).unwrap_or_default();
        self.gid == group
            || status()
                .lines()
                .filter_map(|line| line.strip_prefix("Groups:"))
                .flat_map(str::split_whitespace)
                .any(|id| id.parse() == Ok(group))
    }
}

#[derive(Clone, Copy, Debug, Hash)]
pub struct Access {
    pub uid: u32,
    pub gid: u32,
    pub mode: u16,
    pub(super) audience: Audience,
}

impl Access {
    /// The owner's write bit changes nothing on a read-only mount, and makes copies of a view ordinary files.
    pub(super) fn new(audience: Audience, mounter: &Caller, is_folder: bool) -> Access {
        let (user, group, readers) = match audience {
            Audience::Everyone => (None, None, 0o444),
            // Root reads anything, so it can give a view to its sources' owner. Any other mounter keeps it.
            Audience::Only { user, group } => {
                (user.filter(|_| mounter.uid == 0), group, if group.is_some() { 0o440 } else { 0o400 })
            }
        };
        let mode = 0o200 | readers | if is_folder { readers >> 2 } else { 0 };
        Access { uid: user.unwrap_or(mounter.uid), gid: group.unwrap_or(mounter.gid), mode, audience }
    }
}

impl Filesystem {
    /// Who can read every one of `paths`, and list the source.
    pub(super) fn audience(&self, reader: &Reader, paths: &[impl AsRef<str>]) -> Audience {
        if !self.options.allow_other {
            return Audience::NOBODY;
        }
        paths.iter().fold(reader.audience(""), |audience, path| audience.and(reader.audience(path.as_ref())))
    }

    pub(super) fn admits(&self, caller: &Caller, audience: Audience) -> bool {
        match audience {
            Audience::Everyone => true,
            Audience::Only { user, group } => {
                [Some(0), Some(self.owner.uid), user].contains(&Some(caller.uid))
                    || group.is_some_and(|group| caller.is_in(group))
            }
        }
    }
}
