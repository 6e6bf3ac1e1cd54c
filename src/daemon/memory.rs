//! Keeps the process near its cache size. The caches count what they hold, and this deals with the allocator.

use std::sync::mpsc::Receiver;
use std::time::Duration;

use mimalloc::sys::mi_option_purge_delay;

/// How long the cache must stay within its budget before freed memory is worth keeping again.
const CALM: Duration = Duration::from_secs(1);

/// Huge pages round each thread's heap up to megabytes, which takes the daemon far past its cache size.
pub fn avoid_huge_pages() {
    let _ = rustix::thread::disable_transparent_huge_pages(true);
}

/// While `work` runs, freed memory goes straight back to the system. Otherwise it is kept for some seconds, to be used again.
pub fn frugally<T>(work: impl FnOnce() -> T) -> T {
    let usual = mimalloc::option_get(mi_option_purge_delay);
    mimalloc::collect(true);
    mimalloc::option_set(mi_option_purge_delay, 0);
    let result = work();
    mimalloc::option_set(mi_option_purge_delay, usual);
    result
}

/// Calls `evict` whenever the cache is over its budget. A burst of reads frees many times the cache in a second.
pub fn relieve(pressure: &Receiver<()>, evict: impl Fn()) {
    while pressure.recv().is_ok() {
        frugally(|| {
            evict();
            std::iter::from_fn(|| pressure.recv_timeout(CALM).ok()).for_each(|()| evict());
        });
    }
}
