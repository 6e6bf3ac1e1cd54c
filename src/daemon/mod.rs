//! The process around the filesystem: mounting, threads, signals and the way out.

mod fuse;
pub mod inotify;
pub mod log;
mod memory;
pub mod mounts;
mod tripwire;
mod workers;

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread;
use std::time::Duration;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::engine::Engine;
use crate::fs::{Filesystem, Options};
use mounts::Mount;

/// The exit status after a panic: `EX_SOFTWARE`.
const CRASHED: i32 = 70;

/// Serves until the mount is unmounted or a signal comes. `on_ready` runs once the mount answers.
pub fn serve(engine: Engine, mountpoint: &Path, options: Options, on_ready: impl FnOnce()) -> io::Result<()> {
    memory::avoid_huge_pages();
    // Before mounting, so that an early signal can't leave a dead mount behind.
    let mut signals = Signals::new([SIGTERM, SIGINT, SIGHUP])?;
    let name = engine.source.root.to_string_lossy().into_owned();
    let (monitor, changes) = inotify::monitor(Some(mountpoint.to_owned()));
    let filesystem = Arc::new(Filesystem::new(engine, monitor, options));
    let (pressure, pressure_felt) = sync_channel(1);
    // The handshake frees a 16 MiB buffer, which a request thread would otherwise take and make resident by zeroing it.
    let (session, kernel) =
        memory::frugally(|| fuse::mount(filesystem.clone(), pressure, mountpoint, &name, options.allow_other))?;

    let mount = Mount::at(mountpoint)?;
    let leave = move |status| {
        // Lazily, since an open file would otherwise hold the daemon up. Exiting then fails whatever is still in flight.
        if let Err(error) = mount.as_ref().map_or(Ok(()), Mount::detach) {
            tracing::error!("can't unmount: {error}");
        }
        std::process::exit(status)
    };
    let leave_after_panic = leave.clone();
    std::panic::set_hook(Box::new(move |panic| {
        tracing::error!("stopping after a bug: {panic}");
        leave_after_panic(CRASHED)
    }));
    thread::Builder::new().name("signals".into()).spawn(move || {
        signals.forever().next();
        tracing::info!("stopping on a signal");
        leave(0)
    })?;

    // The kernel is notified only from threads that serve no request and hold no lock. Anything else deadlocks.
    let (evicting, evicted) = (filesystem.clone(), kernel.clone());
    thread::Builder::new().name("evict".into()).spawn(move || {
        memory::relieve(&pressure_felt, || {
            evicting.entries_to_evict().iter().for_each(|entry| evicted.invalidate(entry))
        });
    })?;
    thread::Builder::new().name("announce".into()).spawn(move || announce_changes(&filesystem, &kernel, &changes))?;

    let session = session.spawn()?;
    tracing::info!("serving {name} at {}", mountpoint.display());
    let _ = sd_notify::notify(&[sd_notify::NotifyState::Ready]);
    on_ready();
    session.join()?;
    tracing::info!("stopping, since the mount is gone");
    Ok(())
}

/// Keeps the event queue short, and deletes outdated files from the kernel's view, which wakes tools such as `entr`.
fn announce_changes(filesystem: &Filesystem, kernel: &fuse::Kernel, changes: &Receiver<()>) {
    const PAUSE: Duration = Duration::from_millis(100);
    let mut announced = 0;
    for () in changes {
        thread::sleep(PAUSE);
        let last_change = filesystem.last_change();
        if std::mem::replace(&mut announced, last_change) != last_change {
            filesystem.outdated_entries().iter().for_each(|entry| kernel.delete(entry));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The test runs itself again, and that copy is the daemon.
    #[test]
    fn a_panic_unmounts_and_exits() {
        const MOUNTPOINT: &str = "PANIC_TEST_MOUNTPOINT";
        if let Some(mountpoint) = std::env::var_os(MOUNTPOINT) {
            let engine = crate::testing::engine(&Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/splunk"));
            serve(engine, mountpoint.as_ref(), Options { allow_other: false, cache_size: 1 << 20 }, || {
                panic!("on purpose")
            })
            .unwrap();
        }
        let folder = tempfile::tempdir().unwrap();
        let mut daemon = std::process::Command::new(std::env::current_exe().unwrap());
        let daemon = daemon.arg("a_panic_unmounts_and_exits").env(MOUNTPOINT, folder.path()).output().unwrap();
        assert_eq!(daemon.status.code(), Some(CRASHED));
        assert!(Mount::at(folder.path()).unwrap().is_none());
    }
}
