//! Work on more than one core.

use std::io;
use std::thread::{Builder, Scope, ScopedJoinHandle};

use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

/// For a thread that walks values as deep as they may nest.
pub const STACK_SIZE: usize = 16 << 20;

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
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(items.len());
    let pool = (threads > 1).then(|| ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_SIZE).build());
    match pool {
        Some(Ok(pool)) => pool.install(|| items.par_iter().with_max_len(1).map(work).collect()),
        _ => items.iter().map(work).collect(),
    }
}
