//! The process around the filesystem: mounting, threads, signals and the way out.

mod fuse;
pub mod inotify;
pub mod log;
mod memory;
pub mod mounts;
mod pending;
mod tripwire;
mod workers;

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread;
use std::time::Duration;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::engine::Engine;
use crate::fs::{Filesystem, Options, is_panic_contained};
use mounts::Mount;

/// The exit status after a panic outside any one view: `EX_SOFTWARE`.
const CRASHED: i32 = 70;

/// Serves until the mount is unmounted or a signal comes. `on_ready` runs once the mount answers.
pub fn serve(engine: Engine, mountpoint: &Path, options: Options, on_ready: impl FnOnce()) -> io::Result<()> {
    memory::avoid_huge_pages();
    // Before mounting, so that an early signal can't leave a dead mount behind.
    let signals = Signals::new([SIGTERM, SIGINT, SIGHUP])?;
    // As it was named, since that is how `mount -a` knows that an fstab line is mounted already.
    let name = engine.request.absolute(engine.request.source.as_ref()).to_string_lossy().into_owned();
    let (monitor, changes) = inotify::monitor(Some(mountpoint.to_owned()));
    let filesystem = Arc::new(Filesystem::new(engine, monitor, options));
    let (budget, pressure) = memory::Budget::new(filesystem.clone(), options.cache_size);
    let (tidying, pending) = (budget.clone(), Arc::<pending::Pending>::default());
    let workers = workers::Workers::new(move |is_building| tidying.tidy(is_building));
    let adapter =
        fuse::Adapter { filesystem: filesystem.clone(), budget: budget.clone(), workers, pending: pending.clone() };
    // The handshake frees a 16 MiB buffer, which a request thread would otherwise take and make resident by zeroing it.
    let (session, kernel) =
        memory::returning_memory_at_once(|| fuse::mount(adapter, mountpoint, &name, options.allow_other))?;
    leave_on_signals_and_bugs(Mount::at(mountpoint)?, signals)?;

    // The kernel is notified only from threads that serve no request and hold no lock. Anything else deadlocks.
    let (evicted, listening, (changed, to_announce)) = (kernel.clone(), filesystem.clone(), sync_channel(1));
    spawn("evict", move || budget.relieve(&pressure, |entry| evicted.invalidate(entry)))?;
    spawn("events", move || take_in_events(&listening, &changes, &changed))?;
    // Deleting an outdated file from the kernel's view wakes tools such as `entr`.
    spawn("announce", move || {
        for () in to_announce {
            filesystem.outdated_entries().iter().for_each(|entry| kernel.delete(entry));
        }
    })?;
    spawn("deadlines", move || pending.enforce_deadlines())?;

    let session = session.spawn()?;
    tracing::info!("serving {name} at {}", mountpoint.display());
    let _ = sd_notify::notify(&[sd_notify::NotifyState::Ready]);
    on_ready();
    session.join()?;
    tracing::info!("stopping, since the mount is gone");
    Ok(())
}

fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    thread::Builder::new().name(name.into()).spawn(work).map(drop)
}

fn leave_on_signals_and_bugs(mount: Option<Mount>, mut signals: Signals) -> io::Result<()> {
    let leave = move |status| {
        // Lazily, since an open file would otherwise hold the daemon up. Exiting then fails whatever is still in flight.
        if let Err(error) = mount.as_ref().map_or(Ok(()), Mount::detach) {
            tracing::error!("can't unmount: {error}");
        }
        std::process::exit(status)
    };
    let leave_after_panic = leave.clone();
    std::panic::set_hook(Box::new(move |panic| {
        // Only the place, since a panic's message may quote a value.
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        if is_panic_contained() {
            return tracing::error!("a view fails after a bug at {place}");
        }
        tracing::error!("stopping after a bug at {place}");
        leave_after_panic(CRASHED)
    }));
    spawn("signals", move || {
        signals.forever().next();
        tracing::info!("stopping on a signal");
        leave(0)
    })
}

/// Keeps the event queue short while nobody reads. It never looks at the source, so it can't hang.
fn take_in_events(filesystem: &Filesystem, events: &Receiver<()>, changed: &SyncSender<()>) {
    const PAUSE: Duration = Duration::from_millis(100);
    let mut known_change = 0;
    for () in events {
        thread::sleep(PAUSE);
        let last_change = filesystem.last_change();
        if last_change != known_change {
            known_change = last_change;
            let _ = changed.try_send(());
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
