//! The only user of fuser: a thin adapter from the kernel's requests to the filesystem.

use std::ffi::OsStr;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::mpsc::SyncSender;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use fuser::{
    Errno, FileAttr, FileHandle, FileType, FopenFlags, Generation, INodeNo, InitFlags, KernelConfig, LockOwner,
    MountOption, OpenFlags, ReplyAttr, ReplyData, ReplyDirectory, ReplyEmpty, ReplyEntry, ReplyOpen, ReplyXattr,
    Request, Session, SessionACL,
};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::mounts::SUBTYPE;
use super::workers::Workers;
use crate::fs::{Caller, Dentry, Failure, Filesystem, Inode, ROOT};
use crate::source::Kind;

const FOREVER: Duration = Duration::from_secs(365 * 24 * 3600);
const LINGER: Duration = Duration::from_micros(100);
/// These threads answer only what is at hand. Anything that can take time gets a thread of its own.
const REQUEST_THREADS: usize = 2;

pub fn mount(
    filesystem: Arc<Filesystem>,
    pressure: SyncSender<()>,
    mountpoint: &Path,
    source: &str,
    allow_other: bool,
) -> io::Result<(Session<Adapter>, Kernel)> {
    let mut config = fuser::Config::default();
    let name = source.replace([',', '\\'], "_");
    config.mount_options = vec![
        MountOption::RO,
        MountOption::DefaultPermissions,
        MountOption::NoExec,
        MountOption::FSName(name),
        MountOption::Subtype(SUBTYPE.into()),
    ];
    config.acl = if allow_other { SessionACL::All } else { SessionACL::Owner };
    config.n_threads = Some(REQUEST_THREADS);
    let device = Arc::new(OnceLock::new());
    let adapter = Adapter { filesystem, pressure, workers: Workers::default(), device: device.clone() };
    let session = Session::new(adapter, mountpoint, &config)?;
    let _ = device.set(session.as_fd().try_clone_to_owned()?);
    let kernel = Kernel(session.notifier());
    Ok((session, kernel))
}

/// Both calls fail harmlessly when the kernel has dropped the entry already.
#[derive(Clone)]
pub struct Kernel(fuser::Notifier);

impl Kernel {
    pub fn invalidate(&self, entry: &Dentry) {
        let _ = self.0.inval_entry(INodeNo(entry.parent), entry.name.as_ref());
    }

    pub fn delete(&self, entry: &Dentry) {
        let _ = self.0.delete(INodeNo(entry.parent), INodeNo(entry.number), entry.name.as_ref());
    }
}

#[derive(Clone)]
pub struct Adapter {
    filesystem: Arc<Filesystem>,
    pressure: SyncSender<()>,
    workers: Workers,
    device: Arc<OnceLock<OwnedFd>>,
}

impl From<Failure> for Errno {
    fn from(failure: Failure) -> Errno {
        Errno::from_i32(failure.errno())
    }
}

fn caller(request: &Request) -> Caller {
    Caller { uid: request.uid().unwrap_or(u32::MAX), gid: request.gid().unwrap_or(u32::MAX), pid: request.pid() }
}

fn attributes(inode: &Inode) -> (Duration, FileAttr) {
    let attributes = FileAttr {
        ino: INodeNo(inode.number),
        size: inode.size(),
        blocks: inode.size().div_ceil(512),
        atime: inode.mtime,
        mtime: inode.mtime,
        ctime: inode.mtime,
        crtime: inode.mtime,
        kind: if inode.is_folder() { FileType::Directory } else { FileType::RegularFile },
        perm: inode.access.mode,
        nlink: 1,
        uid: inode.access.uid,
        gid: inode.access.gid,
        rdev: 0,
        blksize: 4096,
        flags: 0,
    };
    (if inode.never_changes() { FOREVER } else { Duration::ZERO }, attributes)
}

fn reply_with_bytes(reply: ReplyXattr, room: u32, bytes: Result<Vec<u8>, Failure>) {
    match bytes {
        Ok(bytes) if room == 0 => reply.size(bytes.len() as u32),
        Ok(bytes) if bytes.len() > room as usize => reply.error(Failure::BufferTooSmall.into()),
        Ok(bytes) => reply.data(&bytes),
        Err(failure) => reply.error(failure.into()),
    }
}

impl Adapter {
    /// So that a slow view blocks only its own readers. If no thread can be had, the dropped reply answers EIO.
    fn aside(&self, work: impl FnOnce(&Adapter) + Send + 'static) {
        let adapter = self.clone();
        if let Err(error) = self.workers.run(move || work(&adapter)) {
            tracing::error!("can't start a thread for a request: {error}");
        }
    }

    /// A walk such as `grep -r` sends its next lookup within microseconds, and waking a sleeping core takes longer.
    fn linger(&self) {
        let (Some(device), began) = (self.device.get(), Instant::now()) else { return };
        let is_idle = || poll(&mut [PollFd::new(device, PollFlags::IN)], Some(&Timespec::default())) == Ok(0);
        while is_idle() && began.elapsed() < LINGER {
            std::thread::yield_now();
        }
    }

    fn reply_with_entry(&self, reply: ReplyEntry, inode: &Inode) {
        // Only a folder that is always there may be trusted without a lookup.
        let is_fixed = inode.parent == ROOT && inode.is_folder() && self.filesystem.has_fixed_top();
        let (attributes_last, attributes) = attributes(inode);
        reply.entry_with_ttls(
            &attributes_last,
            if is_fixed { &FOREVER } else { &Duration::ZERO },
            &attributes,
            Generation(0),
        );
        if self.filesystem.is_over_budget() {
            let _ = self.pressure.try_send(());
        }
    }
}

impl fuser::Filesystem for Adapter {
    fn init(&mut self, _: &Request, config: &mut KernelConfig) -> io::Result<()> {
        // Without it, the kernel lets only one lookup at a time into each folder.
        let _ = config.add_capabilities(InitFlags::FUSE_PARALLEL_DIROPS);
        Ok(())
    }

    fn lookup(&self, request: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEntry) {
        let (caller, Some(name)) = (caller(request), name.to_str()) else {
            return reply.error(Failure::NoSuchPath.into());
        };
        if let Some(inode) = self.filesystem.lookup_warm(&caller, parent.0, name) {
            self.reply_with_entry(reply, &inode);
            return self.linger();
        }
        let name = name.to_owned();
        self.aside(move |adapter| match adapter.filesystem.lookup(&caller, parent.0, &name) {
            Ok(inode) => adapter.reply_with_entry(reply, &inode),
            Err(failure) => reply.error(failure.into()),
        });
    }

    fn forget(&self, _: &Request, inode: INodeNo, lookups: u64) {
        self.filesystem.forget(inode.0, lookups);
    }

    fn getattr(&self, _: &Request, inode: INodeNo, _: Option<FileHandle>, reply: ReplyAttr) {
        match self.filesystem.inode(inode.0).map(|inode| attributes(&inode)) {
            Ok((lasts, attributes)) => reply.attr(&lasts, &attributes),
            Err(failure) => reply.error(failure.into()),
        }
    }

    /// ENOSYS tells the kernel to open files by itself from now on, and to keep their pages.
    fn open(&self, _: &Request, _: INodeNo, _: OpenFlags, _: bool, reply: ReplyOpen) {
        reply.error(Errno::ENOSYS);
    }

    fn read(
        &self,
        _: &Request,
        inode: INodeNo,
        _: FileHandle,
        offset: u64,
        size: u32,
        _: OpenFlags,
        _: Option<LockOwner>,
        reply: ReplyData,
    ) {
        self.filesystem.read(inode.0, offset, size as usize, |bytes| match bytes {
            Ok(bytes) => reply.data(bytes),
            Err(failure) => reply.error(failure.into()),
        });
    }

    fn opendir(&self, request: &Request, inode: INodeNo, _: OpenFlags, reply: ReplyOpen) {
        let caller = caller(request);
        self.aside(move |adapter| match adapter.filesystem.open_folder(&caller, inode.0) {
            Ok(handle) => reply.opened(FileHandle(handle), FopenFlags::empty()),
            Err(failure) => reply.error(failure.into()),
        });
    }

    fn readdir(&self, _: &Request, _: INodeNo, handle: FileHandle, offset: u64, mut reply: ReplyDirectory) {
        let entries = match self.filesystem.folder_entries(handle.0) {
            Ok(entries) => entries,
            Err(failure) => return reply.error(failure.into()),
        };
        for (index, entry) in entries.iter().enumerate().skip(offset as usize) {
            let kind = if entry.kind == Kind::Folder { FileType::Directory } else { FileType::RegularFile };
            if reply.add(INodeNo(entry.number), index as u64 + 1, kind, &entry.name) {
                break;
            }
        }
        reply.ok();
    }

    fn releasedir(&self, _: &Request, _: INodeNo, handle: FileHandle, _: OpenFlags, reply: ReplyEmpty) {
        self.filesystem.close_folder(handle.0);
        reply.ok();
    }

    fn getxattr(&self, request: &Request, inode: INodeNo, name: &OsStr, room: u32, reply: ReplyXattr) {
        let (caller, name) = (caller(request), name.as_bytes().to_vec());
        let is_slow = Filesystem::is_slow_attribute(&name);
        let answer = move |adapter: &Adapter| {
            reply_with_bytes(reply, room, adapter.filesystem.attribute(&caller, inode.0, &name))
        };
        if is_slow { self.aside(answer) } else { answer(self) }
    }

    fn listxattr(&self, request: &Request, inode: INodeNo, room: u32, reply: ReplyXattr) {
        reply_with_bytes(reply, room, self.filesystem.attribute_names(&caller(request), inode.0));
    }
}
