//! The only user of fuser: a thin adapter from the kernel's requests to the filesystem.

use std::ffi::OsStr;
use std::io;

use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use fuser::{
    Errno, FileAttr, FileHandle, FileType, FopenFlags, Generation, INodeNo, InitFlags, KernelConfig, LockOwner,
    MountOption, OpenFlags, ReplyAttr, ReplyData, ReplyDirectory, ReplyEmpty, ReplyEntry, ReplyOpen, ReplyXattr,
    Request, RequestId, Session, SessionACL,
};

use super::memory::Budget;
use super::mounts::SUBTYPE;
use super::pending::{Awaited, Pending};
use super::workers::{Subject, Workers};
use crate::fs::{Access, Caller, Dentry, Failure, Filesystem, FolderEntry, Inode, status};
use crate::source::Kind;

const FOREVER: Duration = Duration::from_secs(365 * 24 * 3600);

/// These threads answer only what is at hand. Anything that can take time goes to a worker.
const REQUEST_THREADS: usize = 2;

pub fn mount(
    adapter: Adapter,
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
    let session = Session::new(adapter, mountpoint, &config)?;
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
    pub filesystem: Arc<Filesystem>,
    pub budget: Arc<Budget>,
    pub workers: Arc<Workers>,
    pub pending: Arc<Pending>,
}

impl From<Failure> for Errno {
    fn from(failure: Failure) -> Errno {
        Errno::from_i32(failure.errno())
    }
}

fn caller(request: &Request) -> Caller {
    Caller { uid: request.uid().unwrap_or(u32::MAX), gid: request.gid().unwrap_or(u32::MAX), pid: request.pid() }
}

fn attributes(inode: &Inode, access: Access) -> FileAttr {
    FileAttr {
        ino: INodeNo(inode.number),
        size: inode.size(),
        blocks: inode.size().div_ceil(512),
        atime: inode.mtime,
        mtime: inode.mtime,
        ctime: inode.mtime,
        crtime: inode.mtime,
        kind: if inode.is_folder() { FileType::Directory } else { FileType::RegularFile },
        perm: access.mode,
        nlink: 1,
        uid: access.uid,
        gid: access.gid,
        rdev: 0,
        blksize: 4096,
        flags: 0,
    }
}

fn reply_with_bytes(reply: ReplyXattr, room: u32, bytes: Result<Vec<u8>, Failure>) {
    match bytes {
        Ok(bytes) if room == 0 => reply.size(bytes.len() as u32),
        Ok(bytes) if bytes.len() > room as usize => reply.error(Failure::BufferTooSmall.into()),
        Ok(bytes) => reply.data(&bytes),
        Err(failure) => reply.error(failure.into()),
    }
}

fn reply_with_entries(mut reply: ReplyDirectory, offset: u64, entries: Result<Arc<Vec<FolderEntry>>, Failure>) {
    let entries = match entries {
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

impl Adapter {
    /// Hands a request to a worker, so that a slow view blocks only its own readers.
    fn defer<R: Send + 'static>(
        &self,
        request: &Request,
        (folder, name): (INodeNo, &str),
        (reply, fail): (R, fn(R, Errno)),
        work: impl FnOnce(&Adapter, &Caller, Awaited<R>) + Send + 'static,
    ) {
        let (adapter, caller) = (self.clone(), caller(request));
        // The status covers every view, and its reader keeps its own time.
        let reply = self.pending.add(request.request_id(), caller, name != status::FILE_NAME, reply, fail);
        self.workers.run(Subject { folder: folder.0, name: name.to_owned() }, move || {
            if !reply.is_abandoned() {
                work(&adapter, &caller, reply);
            }
        });
    }

    /// How long the kernel may keep an inode's attributes.
    fn lifetime(&self, inode: &Inode) -> Duration {
        let may_change = inode.is_parts() || inode.is_folder() && self.filesystem.folder_modes_may_change();
        if may_change { Duration::ZERO } else { FOREVER }
    }

    fn reply_with_entry(&self, reply: ReplyEntry, inode: &Inode, access: Access) {
        let name_lasts = if self.filesystem.is_permanent(inode) { FOREVER } else { Duration::ZERO };
        reply.entry_with_ttls(&self.lifetime(inode), &name_lasts, &attributes(inode, access), Generation(0));
        self.budget.note_new_inode();
    }

    /// Answers at once, unless `is_slow`.
    fn answer_with_bytes(
        &self,
        request: &Request,
        inode: INodeNo,
        (reply, room): (ReplyXattr, u32),
        is_slow: bool,
        bytes: impl FnOnce(&Filesystem, &Caller) -> Result<Vec<u8>, Failure> + Send + 'static,
    ) {
        if !is_slow {
            return reply_with_bytes(reply, room, bytes(&self.filesystem, &caller(request)));
        }
        self.defer(request, (inode, "/attributes"), (reply, ReplyXattr::error), move |adapter, caller, reply| {
            let bytes = bytes(&adapter.filesystem, caller);
            if let Some(reply) = reply.take() {
                reply_with_bytes(reply, room, bytes);
            }
        });
    }
}

impl fuser::Filesystem for Adapter {
    fn init(&mut self, _: &Request, config: &mut KernelConfig) -> io::Result<()> {
        // Without it, the kernel lets only one lookup at a time into each folder.
        let _ = config.add_capabilities(InitFlags::FUSE_PARALLEL_DIROPS);
        Ok(())
    }

    fn interrupt(&self, _: &Request, request: RequestId) -> Result<(), Errno> {
        self.pending.interrupt(request)
    }

    fn lookup(&self, request: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEntry) {
        let Some(name) = name.to_str() else { return reply.error(Failure::NoSuchPath.into()) };
        if let Some(inode) = self.filesystem.lookup_warm(&caller(request), parent.0, name) {
            return self.reply_with_entry(reply, &inode, inode.access);
        }
        let (owned_name, asked_at) = (name.to_owned(), self.filesystem.moment());
        self.defer(request, (parent, name), (reply, ReplyEntry::error), move |adapter, caller, reply| {
            let filesystem = &adapter.filesystem;
            let found = filesystem.lookup(caller, parent.0, &owned_name, asked_at);
            match (found.map(|inode| (filesystem.access_of(&inode), inode)), reply.take()) {
                (Ok((access, inode)), Some(reply)) => adapter.reply_with_entry(reply, &inode, access),
                (Ok((_, inode)), None) => filesystem.forget(inode.number, 1),
                (Err(failure), Some(reply)) => reply.error(failure.into()),
                (Err(_), None) => {}
            }
        });
    }

    fn forget(&self, _: &Request, inode: INodeNo, lookups: u64) {
        self.filesystem.forget(inode.0, lookups);
    }

    fn getattr(&self, request: &Request, number: INodeNo, _: Option<FileHandle>, reply: ReplyAttr) {
        let inode = match self.filesystem.inode(number.0) {
            Ok(inode) => inode,
            Err(failure) => return reply.error(failure.into()),
        };
        if !inode.is_folder() || !self.filesystem.guards_folders(&caller(request)) {
            return reply.attr(&self.lifetime(&inode), &attributes(&inode, inode.access));
        }
        self.defer(request, (number, "/mode"), (reply, ReplyAttr::error), move |adapter, _, reply| {
            let access = adapter.filesystem.access_of(&inode);
            if let Some(reply) = reply.take() {
                reply.attr(&adapter.lifetime(&inode), &attributes(&inode, access));
            }
        });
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
        self.defer(request, (inode, "."), (reply, ReplyOpen::error), move |adapter, caller, reply| {
            match (adapter.filesystem.open_folder(caller, inode.0), reply.take()) {
                (Ok(handle), Some(reply)) => reply.opened(FileHandle(handle), FopenFlags::empty()),
                (Ok(handle), None) => adapter.filesystem.close_folder(handle),
                (Err(failure), Some(reply)) => reply.error(failure.into()),
                (Err(_), None) => {}
            }
        });
    }

    fn readdir(&self, request: &Request, inode: INodeNo, handle: FileHandle, offset: u64, reply: ReplyDirectory) {
        if let Some(entries) = self.filesystem.folder_entries(handle.0, offset == 0).transpose() {
            return reply_with_entries(reply, offset, entries);
        }
        self.defer(request, (inode, "."), (reply, ReplyDirectory::error), move |adapter, caller, reply| {
            let entries = adapter.filesystem.list_again(caller, handle.0);
            if let Some(reply) = reply.take() {
                reply_with_entries(reply, offset, entries);
            }
        });
    }

    fn releasedir(&self, _: &Request, _: INodeNo, handle: FileHandle, _: OpenFlags, reply: ReplyEmpty) {
        self.filesystem.close_folder(handle.0);
        reply.ok();
    }

    fn getxattr(&self, request: &Request, inode: INodeNo, name: &OsStr, room: u32, reply: ReplyXattr) {
        let name = name.as_bytes().to_vec();
        let is_slow = Filesystem::is_slow_attribute(&name);
        self.answer_with_bytes(request, inode, (reply, room), is_slow, move |filesystem, caller| {
            filesystem.attribute(caller, inode.0, &name)
        });
    }

    fn listxattr(&self, request: &Request, inode: INodeNo, room: u32, reply: ReplyXattr) {
        let is_slow = self.filesystem.guards_folders(&caller(request));
        self.answer_with_bytes(request, inode, (reply, room), is_slow, move |filesystem, caller| {
            filesystem.attribute_names(caller, inode.0)
        });
    }
}
