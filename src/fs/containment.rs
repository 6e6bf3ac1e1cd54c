//! A bug in one view fails that view, and leaves the mount up.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::model::{Error, Result};
use crate::source::Reader;

thread_local! {
    static IS_CONTAINED: Cell<bool> = const { Cell::new(false) };
}

/// Whether a panic on this thread is about to be turned into an error.
pub fn is_panic_contained() -> bool {
    IS_CONTAINED.get()
}

/// `work` only reads and fills caches, and no lock that it takes is left poisoned, so nothing is broken after it.
pub fn contain_panic<T>(reader: &Reader, path: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let was_contained = IS_CONTAINED.replace(true);
    let outcome = catch_unwind(AssertUnwindSafe(work));
    IS_CONTAINED.set(was_contained);
    outcome.unwrap_or_else(|_| {
        reader.abandon();
        Err(Error::unreadable(path, "effectivefs has a bug here, whose place is in the log; please report it"))
    })
}
