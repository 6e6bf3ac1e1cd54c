//! Work on more than one core.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{Builder, Scope, ScopedJoinHandle};

use rustix::thread::{sched_getaffinity, sched_getcpu, sched_setaffinity};

/// For a thread that walks values as deep as they may nest.
pub const STACK_SIZE: usize = 16 << 20;

/// Starts `work` on another core.
///
/// On a virtual machine Linux often queues a new thread behind its parent, and moves it only some 8 ms later, which is
/// longer than most of our work takes. So the parent gives way once, and the thread moves itself.
pub fn spawn<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: impl FnOnce() -> T + Send + 'scope,
) -> io::Result<ScopedJoinHandle<'scope, T>> {
    let parents_core = sched_getcpu();
    let thread = Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, move || {
        // It fails where there is no other core to go to.
        let _ = step_off(parents_core);
        work()
    });
    std::thread::yield_now();
    thread
}

fn step_off(core: usize) -> io::Result<()> {
    let allowed = sched_getaffinity(None)?;
    let mut others = allowed;
    others.unset(core);
    sched_setaffinity(None, &others)?;
    Ok(sched_setaffinity(None, &allowed)?)
}

/// Calls `work` once for each item, on as many cores as help.
pub fn for_each<T: Sync>(items: &[T], work: impl Fn(&T) + Sync) {
    let next = AtomicUsize::new(0);
    let share = || std::iter::from_fn(|| items.get(next.fetch_add(1, Ordering::Relaxed))).for_each(&work);
    std::thread::scope(|scope| {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        // A helper that can't start leaves its share to the others.
        (1..cores.min(items.len())).for_each(|_| drop(spawn(scope, share)));
        share();
    });
}
