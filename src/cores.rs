//! Work on more than one core.

use std::io;
use std::sync::LazyLock;
use std::thread::{Builder, Scope, ScopedJoinHandle};

use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

/// For a thread that walks values as deep as they may nest.
pub const STACK_SIZE: usize = 16 << 20;

static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));

/// Starts `work` on a thread of its own.
pub fn spawn<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: impl FnOnce() -> T + Send + 'scope,
) -> io::Result<ScopedJoinHandle<'scope, T>> {
    Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, work)
}

/// Calls `work` once for each item, on as many cores as help, and gives the results in order.
///
/// Each call has a pool of its own. In a shared one, a read that hangs on a dead folder would hold up every other view.
pub fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync + Send) -> Vec<R> {
    // Inside another call, the cores are busy already.
    let is_nested = rayon::current_thread_index().is_some();
    let threads = if is_nested || items.len() < 2 { 1 } else { (*CORES).min(items.len()) };
    let in_parallel = || {
        let pool = ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_SIZE);
        let all = || items.par_iter().with_max_len(1).map(&work).collect();
        // A scoped pool has ended its threads by the time that it returns.
        pool.build_scoped(|thread| thread.run(), |pool| pool.install(all)).ok()
    };
    (threads > 1).then(in_parallel).flatten().unwrap_or_else(|| items.iter().map(&work).collect())
}
