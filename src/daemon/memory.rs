//! Keeps the whole process under its cache size.
//!
//! The caches count what they hold, but only roughly, and the allocator keeps freed memory for a while. So the resident
//! size has the last word. Near the limit, freed memory goes back to the system at once. At the limit, the caches go.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::Duration;

use mimalloc::sys::mi_option_purge_delay;

use crate::fs::status::resident_memory;
use crate::fs::{Dentry, Filesystem};

/// How long memory must stay plentiful before freed memory is worth keeping again.
const CALM: Duration = Duration::from_secs(1);
/// Below this, the program itself would take most of the limit, and the caches would be emptied to no purpose.
const LOWEST_LIMIT: u64 = 32 << 20;
/// A daemon that starts out larger than this holds an archive, which no eviction can free.
const PROGRAM_SIZE: u64 = 16 << 20;

/// Huge pages round each thread's heap up to megabytes, which takes the daemon far past its cache size.
pub fn avoid_huge_pages() {
    let _ = rustix::thread::disable_transparent_huge_pages(true);
}

/// While `work` runs, freed memory goes straight back to the system. Otherwise it is kept for some seconds, to be used again.
pub fn returning_memory_at_once<T>(work: impl FnOnce() -> T) -> T {
    let usual = mimalloc::option_get(mi_option_purge_delay);
    mimalloc::collect(true);
    mimalloc::option_set(mi_option_purge_delay, 0);
    let result = work();
    mimalloc::option_set(mi_option_purge_delay, usual);
    result
}

pub struct Budget {
    filesystem: Arc<Filesystem>,
    limit: u64,
    pressure: SyncSender<()>,
}

impl Budget {
    /// The receiver is for [`Budget::relieve`].
    pub fn new(filesystem: Arc<Filesystem>, cache_size: u64) -> (Arc<Budget>, Receiver<()>) {
        mimalloc::collect(true);
        let limit = cache_size.max(LOWEST_LIMIT) + resident_memory().saturating_sub(PROGRAM_SIZE);
        let (pressure, pressure_felt) = sync_channel(1);
        (Arc::new(Budget { filesystem, limit, pressure }), pressure_felt)
    }

    fn is_over(&self, sixteenths: u64) -> bool {
        let (resident, mark) = (resident_memory(), self.limit / 16 * sixteenths);
        resident > mark && resident > mark + self.filesystem.weight_held_open()
    }

    pub fn note_new_inode(&self) {
        if self.filesystem.is_over_budget() {
            let _ = self.pressure.try_send(());
        }
    }

    /// Each worker calls this itself, since only a thread can give back the pages of its own heap.
    pub fn tidy(&self, is_building: bool) {
        if !self.is_over(12) {
            return;
        }
        let _ = self.pressure.try_send(());
        mimalloc::collect(true);
        if !is_building && self.is_over(15) {
            self.filesystem.empty_cache();
            mimalloc::collect(true);
        }
    }

    /// Evicts views whenever memory is short. A burst of reads frees many times the cache in a second.
    pub fn relieve(&self, pressure: &Receiver<()>, invalidate: impl Fn(&Dentry)) {
        let evict = |is_urgent| self.filesystem.entries_to_evict(is_urgent).iter().for_each(&invalidate);
        while pressure.recv().is_ok() {
            returning_memory_at_once(|| {
                evict(false);
                while pressure.recv_timeout(CALM).is_ok() {
                    evict(false);
                }
                mimalloc::collect(true);
                if self.is_over(15) {
                    evict(true);
                    // The kernel's word that it has let go comes on another thread.
                    std::thread::sleep(CALM);
                    mimalloc::collect(true);
                }
            });
        }
    }
}
