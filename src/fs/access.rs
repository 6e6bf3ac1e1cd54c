//! Who may read what. The kernel enforces the modes; the requests that it does not check are checked here.

use std::os::unix::fs::MetadataExt;
use std::sync::atomic::{AtomicBool, Ordering};

use super::Filesystem;
use super::inodes::{Content, Inode};
use crate::model::Weigh;
use crate::source::{Audience, Audiences, Reader};

/// The number that the kernel gives the machine's own PID namespace.
const INITIAL_PID_NAMESPACE: u64 = 0xefff_fffc;

#[derive(Clone, Copy, Debug)]
pub struct Caller {
    pub uid: u32,
    pub gid: u32,
    /// 0 for a process outside the daemon's PID namespace.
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

    /// A line of the caller's /proc/PID/status.
    pub fn status(&self, field: &str) -> Option<String> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.pid)).ok()?;
        status.lines().find_map(|line| Some(line.strip_prefix(field)?.trim().to_owned()))
    }
}

/// A request carries only the caller's main group, and /proc has the rest. In a sidecar, /proc lacks the callers.
pub(super) struct CallerGroups {
    /// Whether there are processes that /proc does not show, or shows under other numbers.
    may_be_hidden: bool,
    is_proc_ours: bool,
    has_hidden_caller: AtomicBool,
}

impl CallerGroups {
    pub fn new() -> CallerGroups {
        let own_pid = std::process::id().to_string();
        let is_proc_ours = std::fs::read_link("/proc/self").is_ok_and(|pid| pid.as_os_str() == &*own_pid)
            && std::fs::File::open("/proc/1/status").is_ok();
        let is_in_container = std::fs::metadata("/proc/self/ns/pid").is_ok_and(|ns| ns.ino() != INITIAL_PID_NAMESPACE);
        let has_hidden_caller = AtomicBool::new(!is_proc_ours);
        CallerGroups { may_be_hidden: is_in_container || !is_proc_ours, is_proc_ours, has_hidden_caller }
    }

    /// `None` if that can't be found out.
    fn is_member(&self, caller: &Caller, group: u32) -> Option<bool> {
        if caller.gid == group {
            return Some(true);
        }
        if !self.is_proc_ours {
            return None;
        }
        Some(caller.status("Groups:")?.split_whitespace().any(|id| id.parse() == Ok(group)))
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
            Audience::Only { user, group: None } => (user, None, 0o400),
            Audience::Only { user, group } => (user, group, 0o440),
        };
        // Root reads anything, so it can give a view to its sources' owner. Any other mounter keeps it.
        let uid = if mounter.uid == 0 { user.unwrap_or(0) } else { mounter.uid };
        let mode = 0o200 | readers | if is_folder { readers >> 2 } else { 0 };
        Access { uid, gid: group.unwrap_or(mounter.gid), mode, audience }
    }
}

struct Guard(Audience);

impl Weigh for Guard {
    fn weight(&self) -> usize {
        0
    }
}

impl Filesystem {
    /// Who may be served what has been made from this reader's reads so far.
    pub(super) fn audiences(&self, reader: &Reader) -> Audiences {
        let mut audiences = reader.audiences();
        if self.engine.request.has_given_values() {
            audiences.of_content = Audience::NOBODY;
        }
        audiences
    }

    /// `folder` is the one that the kernel has just let the caller into.
    pub(super) fn admits(&self, caller: &Caller, audience: Audience, folder: Option<&Inode>) -> bool {
        let Audience::Only { user, group } = audience else { return true };
        if [Some(0), Some(self.owner.uid), user].contains(&Some(caller.uid)) {
            return true;
        }
        let Some(group) = group else { return false };
        self.groups.is_member(caller, group).unwrap_or_else(|| {
            folder
                .map(|folder| self.access_of(folder))
                .is_some_and(|access| access.audience.group() == Some(group) && access.uid != caller.uid)
        })
    }

    /// Whether the kernel must ask for a folder's mode each time, since [`Filesystem::access_of`] may change it.
    pub fn folder_modes_may_change(&self) -> bool {
        self.options.allow_other && self.groups.may_be_hidden
    }

    /// Whether [`Filesystem::access_of`] reads the source, now that `caller` has come.
    pub fn guards_folders(&self, caller: &Caller) -> bool {
        if !self.folder_modes_may_change() {
            return false;
        }
        self.groups.has_hidden_caller.fetch_or(caller.pid == 0, Ordering::Relaxed) || caller.pid == 0
    }

    /// Where callers' groups are hidden, a folder whose names need a group gets that group, and so the kernel checks it.
    pub fn access_of(&self, inode: &Inode) -> Access {
        if !matches!(inode.content, Content::Folder) || !self.guards_folders(&self.owner) {
            return inode.access;
        }
        let guard = self.engine.source.reader().cached(&inode.path, |reader| {
            let of_source = reader.audiences().of_names;
            self.engine.list(reader, &inode.path)?;
            let of_listing = reader.audiences().of_names;
            Ok(Guard(if of_listing.group().is_some() { of_listing } else { of_source }))
        });
        guard.map_or(inode.access, |guard| Access::new(guard.0, &self.owner, true))
    }
}
