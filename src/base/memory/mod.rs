//! The budget for memory, and the caches that live in it.
//!
//! A mount may have hundreds of readers, each of which wants a decoded block or a converted view.
//! So that they cannot exhaust the machine together, the process has one budget, used in two ways:
//!
//! - Work that needs a buffer takes a [`Reservation`] first, and waits until there is room.
//! - What was made stays in a [`Cache`] until its room is needed, or the cache is dropped.
//!
//! The budget has a share for small items, one for large items and one for small views. So a read
//! of a small file never waits behind a queue of large blocks, and a copy of a whole folder does
//! not push out the views that were just listed. `budget.rs` explains who waits and what is evicted.

mod budget;

use std::any::Any;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

use bytes::Bytes;

use super::error::Result;
use budget::Budget;
pub use budget::{LARGE, Reservation, is_held_by_this_thread};

const SMALL_SHARE: u64 = 32 << 20;
const LARGE_SHARE: u64 = 160 << 20;
const VIEW_SHARE: u64 = 64 << 20;

static BUDGET: LazyLock<Budget> =
    LazyLock::new(|| Budget::new(SMALL_SHARE, LARGE_SHARE).with_views(VIEW_SHARE));

/// Waits for room for `size` bytes, and holds it until the result is dropped.
pub fn reserve(size: u64) -> Reservation<'static> {
    BUDGET.reserve(size)
}

/// Whether even a small item may have to wait, as when many readers wait for storage that stalls.
pub fn is_crowded() -> bool {
    BUDGET.is_crowded()
}

/// Two numbers by which a cache's owner tells its items apart.
pub type Key = (u64, u64);

/// One owner's items in the budget. Dropping it frees them.
pub struct Cache {
    id: u64,
}

impl Default for Cache {
    fn default() -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = NEXT_ID.fetch_add(1, Relaxed);
        Self { id }
    }
}

impl Cache {
    /// The cached bytes, or else what `make` gives, which may use up to `size` bytes.
    ///
    /// Callers that ask for one key at once share one call of `make`. It may itself use the budget.
    pub fn get_or_make<T: Into<Bytes>>(
        &self,
        key: Key,
        size: u64,
        make: impl FnOnce() -> Result<T>,
    ) -> Result<Bytes> {
        BUDGET.get_or_make(self.in_budget(key), size, make)
    }

    /// Whether [`Self::get_or_make`] would do without making the item.
    pub fn has_or_is_making(&self, key: Key) -> bool {
        BUDGET.has_or_is_making(self.in_budget(key))
    }

    /// Stores bytes that were made along the way. It never waits.
    pub fn keep_bytes(&self, key: Key, bytes: Bytes) {
        BUDGET.keep_bytes(self.in_budget(key), bytes);
    }

    /// What [`Self::get_or_make`] or [`Self::keep_bytes`] stored, unless it has been evicted.
    pub fn bytes(&self, key: Key) -> Option<Bytes> {
        self.get::<Bytes>(key).as_deref().cloned()
    }

    /// Stores views that are made already and hold `size` bytes. It never waits.
    pub fn keep_views<T: Any + Send + Sync>(&self, key: Key, views: Arc<T>, size: u64) {
        BUDGET.keep_views(self.in_budget(key), views, size);
    }

    /// What [`Self::keep_views`] stored, unless it has been evicted.
    pub fn get<T: Any + Send + Sync>(&self, key: Key) -> Option<Arc<T>> {
        BUDGET.get(self.in_budget(key))?.downcast().ok()
    }

    /// Drops an item that its reader is done with.
    pub fn forget(&self, key: Key) {
        let key = self.in_budget(key);
        BUDGET.forget(key..=key);
    }

    fn in_budget(&self, (first, second): Key) -> budget::Key {
        (self.id, first, second)
    }
}

impl Drop for Cache {
    fn drop(&mut self) {
        BUDGET.forget(self.in_budget((0, 0))..=self.in_budget((u64::MAX, u64::MAX)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dropping_a_cache_frees_its_items_and_the_caches_in_them() {
        let innermost = Arc::new(());
        let inner = Cache::default();
        inner.keep_views((0, 0), Arc::clone(&innermost), 1);
        let outer = Cache::default();
        outer.keep_views((1, 2), Arc::new(inner), 1);
        drop(outer);
        assert_eq!(Arc::strong_count(&innermost), 1);
    }
}
