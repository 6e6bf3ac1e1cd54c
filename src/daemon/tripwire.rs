//! Tells, in one system call, that inotify has queued nothing since the last look.
//!
//! notify reads its events on a thread of its own, and a round trip to that thread costs more than the FUSE request
//! that it serves. The kernel raises SIGIO inside the very call that changes a file, so a blocked SIGIO that is not
//! pending proves that there is nothing to ask for.
#![allow(unsafe_code)]

use std::collections::BTreeSet;
use std::os::fd::{FromRawFd, OwnedFd, RawFd};

pub struct Tripwire(OwnedFd);

impl Tripwire {
    /// `open` must make one inotify instance. There is no wire if a thread runs already, since it could take the signal.
    pub fn around<T>(open: impl FnOnce() -> T) -> (T, Option<Tripwire>) {
        let is_only_thread = std::fs::read_dir("/proc/self/task").is_ok_and(|threads| threads.count() == 1);
        let (signals, before) = (is_only_thread.then(block_sigio).flatten(), inotify_descriptors());
        let opened = open();
        let wire = match inotify_descriptors().difference(&before).collect::<Vec<_>>()[..] {
            [&inotify] => signals.filter(|_| raise_sigio_for(inotify)).map(Tripwire),
            _ => None,
        };
        (opened, wire)
    }

    /// Resets the wire, so drain the events after this call and not before.
    pub fn is_tripped(&self) -> bool {
        rustix::io::read(&self.0, &mut [0; size_of::<libc::signalfd_siginfo>()]) != Err(rustix::io::Errno::AGAIN)
    }
}

fn inotify_descriptors() -> BTreeSet<RawFd> {
    let open = std::fs::read_dir("/proc/self/fd").into_iter().flatten().flatten();
    let inotify =
        open.filter(|entry| entry.path().read_link().is_ok_and(|target| target.as_os_str() == "anon_inode:inotify"));
    inotify.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
}

/// Blocks it in this thread and in all that start later, and returns a descriptor that reads it.
fn block_sigio() -> Option<OwnedFd> {
    // SAFETY: the set is initialised before it is used, and a descriptor that `signalfd` returns has no other owner.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::sigemptyset(&mut set);
        libc::sigaddset(&mut set, libc::SIGIO);
        let is_blocked = libc::pthread_sigmask(libc::SIG_BLOCK, &set, std::ptr::null_mut()) == 0;
        let descriptor = if is_blocked { libc::signalfd(-1, &set, libc::SFD_NONBLOCK | libc::SFD_CLOEXEC) } else { -1 };
        (descriptor >= 0).then(|| OwnedFd::from_raw_fd(descriptor))
    }
}

fn raise_sigio_for(descriptor: RawFd) -> bool {
    // SAFETY: these calls take and return integers only, and the descriptor is open for as long as its watcher lives.
    unsafe {
        libc::fcntl(descriptor, libc::F_SETOWN, libc::getpid()) == 0
            && libc::fcntl(descriptor, libc::F_SETFL, libc::fcntl(descriptor, libc::F_GETFL) | libc::O_ASYNC) == 0
            && libc::fcntl(descriptor, libc::F_GETFL) & libc::O_ASYNC != 0
    }
}
