//! Hands out room in the budget: who waits for it, and which items make way.
//!
//! Threads that want room in a share queue up in the order of their coming. The first in the queue
//! evicts the items that were used longest ago until its size fits. A size that is larger than the
//! whole share fits once the share is empty.
//!
//! Two rules keep that from going wrong:
//!
//! - A large item is not evicted while it is being read. Otherwise two readers would push out each
//!   other's item, and make it again for every few pages. The second reader waits instead, though
//!   for no longer than [`LONGEST_TURN`].
//! - A thread that holds room may need more, as when a conversion reads a compressed block. Such a
//!   *holder* skips the queue, since those ahead of it may be waiting for its room. If all holders
//!   are waiting for more, one of them goes over the limit, so that there is no deadlock.

use std::any::Any;
use std::cell::Cell;
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::marker::PhantomData;
use std::ops::RangeInclusive;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use bytes::Bytes;

use crate::base::error::{Result, error};
use crate::base::threads::lock;

/// An item that takes more than this to make belongs to the large share.
pub const LARGE: u64 = 2 << 20;
/// What an item costs besides its bytes.
const BOOKKEEPING: u64 = 256;
/// A large item that was used this recently counts as being read.
const IN_USE_FOR: Duration = Duration::from_millis(100);
/// A large item of this age can be evicted, however busy it is.
const LONGEST_TURN: Duration = Duration::from_secs(2);

/// A cache's id, and the item's key in that cache.
pub type Key = (u64, u64, u64);
type Value = Arc<dyn Any + Send + Sync>;

thread_local! {
    static RESERVATIONS_HELD: Cell<usize> = const { Cell::new(0) };
}

/// Whether this thread has room that others may be waiting for. It must then wait for no lock that
/// is held around a call to the budget.
pub fn is_held_by_this_thread() -> bool {
    RESERVATIONS_HELD.get() > 0
}

pub struct Budget {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    small: Share,
    large: Share,
    views: Share,
    items: BTreeMap<Key, Item>,
    /// The items that a thread is making. It has its room already, so a holder may wait for it.
    being_made: HashMap<Key, Arc<OnceLock<Result<Bytes>>>>,
    /// The values of removed items. One may own a cache, so it is dropped only outside the lock.
    removed: Vec<Value>,
    /// How many holders are not waiting, and so will give their room back.
    running_holders: usize,
    /// Orders events: it rises with each use of an item, and each wait for room.
    clock: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Small,
    Large,
    Views,
}

impl Class {
    fn of(size: u64) -> Self {
        if size > LARGE {
            Self::Large
        } else {
            Self::Small
        }
    }
}

#[derive(Default)]
struct Share {
    limit: u64,
    /// The bytes that items and reservations take.
    used: u64,
    /// The bytes that reservations take, which cannot be evicted.
    reserved: u64,
    /// The items, by the clock at their last use.
    items: BTreeMap<u64, Key>,
    /// The threads that wait for room, each as the clock when it began.
    queue: VecDeque<u64>,
}

struct Item {
    value: Value,
    cost: u64,
    class: Class,
    /// Its key in [`Share::items`].
    last_use: u64,
    /// `None` for views that were made for a listing, and that nobody has read yet.
    read_at: Option<Instant>,
    made_at: Instant,
}

pub struct Reservation<'a> {
    budget: &'a Budget,
    size: u64,
    /// It is counted for the thread that took it.
    _not_send: PhantomData<*const ()>,
}

impl Budget {
    pub fn new(small_limit: u64, large_limit: u64) -> Self {
        let mut state = State::default();
        state.small.limit = small_limit;
        state.large.limit = large_limit;
        Self {
            state: Mutex::new(state),
            changed: Condvar::new(),
        }
    }

    pub fn with_views(self, limit: u64) -> Self {
        lock(&self.state).views.limit = limit;
        self
    }

    pub fn get_or_make<T: Into<Bytes>>(
        &self,
        key: Key,
        size: u64,
        make: impl FnOnce() -> Result<T>,
    ) -> Result<Bytes> {
        let mut state = lock(&self.state);
        if !state.has_or_is_making(key) {
            state = self.wait_for_room(state, size, Some(key));
        }
        let cached = state.use_item(key);
        if let Some(bytes) = cached.and_then(|value| value.downcast_ref().cloned()) {
            return Ok(bytes);
        }
        if let Some(outcome) = state.being_made.get(&key).cloned() {
            loop {
                if let Some(outcome) = outcome.get() {
                    return outcome.clone();
                }
                state = self.wait(state);
            }
        }
        state.being_made.insert(key, Arc::default());
        let mut making = Making {
            key,
            outcome: None,
            room: self.take_room(state, size),
        };
        let outcome = make().map(T::into);
        making.outcome = Some(outcome.clone());
        outcome
    }

    pub fn keep_views(&self, key: Key, value: Value, size: u64) {
        let class = match Class::of(size) {
            Class::Large => Class::Large,
            _ => Class::Views,
        };
        // Large views were made inside a reservation, so they have had their wait.
        self.keep(key, value, size, class);
    }

    pub fn keep_bytes(&self, key: Key, bytes: Bytes) {
        let size = bytes.len() as u64;
        self.keep(key, Arc::new(bytes), size, Class::of(size));
    }

    fn keep(&self, key: Key, value: Value, size: u64, class: Class) {
        let mut state = lock(&self.state);
        state.remove(key);
        state.make_room(class, size);
        state.insert(key, value, size, class);
        unlock(state);
    }

    pub fn has_or_is_making(&self, key: Key) -> bool {
        lock(&self.state).has_or_is_making(key)
    }

    pub fn get(&self, key: Key) -> Option<Value> {
        lock(&self.state).use_item(key).cloned()
    }

    pub fn forget(&self, keys: RangeInclusive<Key>) {
        let mut state = lock(&self.state);
        while let Some((&key, _)) = state.items.range(keys.clone()).next() {
            state.remove(key);
            self.changed.notify_all();
        }
        unlock(state);
    }

    pub fn reserve(&self, size: u64) -> Reservation<'_> {
        let state = self.wait_for_room(lock(&self.state), size, None);
        self.take_room(state, size)
    }

    pub fn is_crowded(&self) -> bool {
        let state = lock(&self.state);
        state.small.reserved > state.small.limit / 2
    }

    /// Returns when `size` may be taken, or when another thread has taken on the item `wanted`.
    fn wait_for_room<'a>(
        &self,
        mut state: MutexGuard<'a, State>,
        size: u64,
        wanted: Option<Key>,
    ) -> MutexGuard<'a, State> {
        let class = Class::of(size);
        let is_holder = is_held_by_this_thread();
        let ticket = state.tick();
        if !is_holder {
            state.share_mut(class).queue.push_back(ticket);
        }
        while !wanted.is_some_and(|key| state.has_or_is_making(key)) {
            let has_turn = is_holder || state.share(class).queue.front() == Some(&ticket);
            if has_turn && state.make_room(class, size) {
                break;
            }
            let is_last_holder = is_holder && state.running_holders == 1;
            if is_last_holder && state.share(class).items.is_empty() {
                break;
            }
            state = self.wait(state);
        }
        let queue = &mut state.share_mut(class).queue;
        queue.retain(|&waiting| waiting != ticket);
        if !queue.is_empty() {
            self.changed.notify_all();
        }
        state
    }

    fn take_room(&self, mut state: MutexGuard<State>, size: u64) -> Reservation<'_> {
        if !is_held_by_this_thread() {
            state.running_holders += 1;
        }
        let share = state.share_mut(Class::of(size));
        share.used += size;
        share.reserved += size;
        RESERVATIONS_HELD.set(RESERVATIONS_HELD.get() + 1);
        unlock(state);
        Reservation {
            budget: self,
            size,
            _not_send: PhantomData,
        }
    }

    /// Returns at the next change, or when an item may have fallen out of use.
    fn wait<'a>(&self, mut state: MutexGuard<'a, State>) -> MutexGuard<'a, State> {
        let is_holder = usize::from(is_held_by_this_thread());
        state.running_holders -= is_holder;
        let waited = self.changed.wait_timeout(state, IN_USE_FOR / 2);
        let (mut state, _) = waited.unwrap_or_else(PoisonError::into_inner);
        state.running_holders += is_holder;
        state
    }
}

/// Gives up the lock, and only then frees the items that were removed.
fn unlock(mut state: MutexGuard<State>) {
    let removed = std::mem::take(&mut state.removed);
    drop(state);
    drop(removed);
}

impl State {
    fn share(&self, class: Class) -> &Share {
        match class {
            Class::Small => &self.small,
            Class::Large => &self.large,
            Class::Views => &self.views,
        }
    }

    fn share_mut(&mut self, class: Class) -> &mut Share {
        match class {
            Class::Small => &mut self.small,
            Class::Large => &mut self.large,
            Class::Views => &mut self.views,
        }
    }

    fn tick(&mut self) -> u64 {
        self.clock += 1;
        self.clock
    }

    fn has_or_is_making(&self, key: Key) -> bool {
        self.items.contains_key(&key) || self.being_made.contains_key(&key)
    }

    fn use_item(&mut self, key: Key) -> Option<&Value> {
        let now = self.tick();
        let item = self.items.get_mut(&key)?;
        let before = std::mem::replace(&mut item.last_use, now);
        item.read_at = Some(Instant::now());
        let class = item.class;
        let share = self.share_mut(class);
        share.items.remove(&before);
        share.items.insert(now, key);
        Some(&self.items[&key].value)
    }

    fn insert(&mut self, key: Key, value: Value, size: u64, class: Class) {
        let item = Item {
            value,
            cost: size + BOOKKEEPING,
            class,
            last_use: self.tick(),
            read_at: None,
            made_at: Instant::now(),
        };
        let share = self.share_mut(class);
        share.used += item.cost;
        share.items.insert(item.last_use, key);
        self.items.insert(key, item);
    }

    fn remove(&mut self, key: Key) {
        if let Some(item) = self.items.remove(&key) {
            let share = self.share_mut(item.class);
            share.used -= item.cost;
            share.items.remove(&item.last_use);
            self.removed.push(item.value);
        }
    }

    /// Evicts items until `size` fits, and tells whether it does.
    fn make_room(&mut self, class: Class, size: u64) -> bool {
        loop {
            let share = self.share(class);
            if share.used == 0 || share.used.saturating_add(size) <= share.limit {
                return true;
            }
            let mut oldest_first = share.items.values();
            let Some(&key) = oldest_first.find(|key| self.items[key].may_be_evicted()) else {
                return false;
            };
            self.remove(key);
        }
    }
}

impl Item {
    fn may_be_evicted(&self) -> bool {
        let is_being_read = self
            .read_at
            .is_some_and(|time| time.elapsed() <= IN_USE_FOR);
        self.class != Class::Large || !is_being_read || self.made_at.elapsed() > LONGEST_TURN
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        RESERVATIONS_HELD.set(RESERVATIONS_HELD.get() - 1);
        let mut state = lock(&self.budget.state);
        let share = state.share_mut(Class::of(self.size));
        share.used -= self.size;
        share.reserved -= self.size;
        if !is_held_by_this_thread() {
            state.running_holders -= 1;
        }
        self.budget.changed.notify_all();
    }
}

/// Hands an item to those who wait for it, or an error if making it panicked.
struct Making<'a> {
    key: Key,
    outcome: Option<Result<Bytes>>,
    /// Giving this back wakes those who wait.
    room: Reservation<'a>,
}

impl Drop for Making<'_> {
    fn drop(&mut self) {
        let outcome = self.outcome.take();
        let outcome = outcome.unwrap_or_else(|| Err(error!(Io, "decoding met a bug in pakfs")));
        let mut state = lock(&self.room.budget.state);
        if let Ok(bytes) = &outcome {
            let class = Class::of(self.room.size);
            state.insert(self.key, Arc::new(bytes.clone()), bytes.len() as u64, class);
            state.use_item(self.key);
        }
        if let Some(shared) = state.being_made.remove(&self.key) {
            shared.get_or_init(|| outcome);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;
    use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
    use std::thread;

    use super::*;
    use crate::base::threads::catch_panic;

    const BLOCK: u64 = 2 * LARGE;

    fn on_threads(count: u64, work: impl Fn(u64) + Sync) {
        thread::scope(|scope| {
            for number in 0..count {
                let work = &work;
                scope.spawn(move || work(number));
            }
        });
    }

    #[test]
    fn readers_of_one_item_make_it_once() {
        let budget = Budget::new(1 << 20, BLOCK);
        let calls = AtomicU64::new(0);
        on_threads(8, |_| {
            let bytes = budget.get_or_make((0, 0, 0), 3, || {
                calls.fetch_add(1, Relaxed);
                thread::sleep(Duration::from_millis(20));
                Ok(b"abc".to_vec())
            });
            assert_eq!(bytes.unwrap(), "abc");
        });
        assert_eq!(calls.into_inner(), 1);
    }

    #[test]
    fn no_more_is_made_at_once_than_fits() {
        let budget = Budget::new(1 << 20, 3 * BLOCK);
        let under_way = AtomicU64::new(0);
        on_threads(16, |_| {
            let _room = budget.reserve(BLOCK);
            assert!(under_way.fetch_add(1, Relaxed) < 3);
            thread::sleep(Duration::from_millis(5));
            under_way.fetch_sub(1, Relaxed);
        });
    }

    #[test]
    fn the_item_that_was_used_longest_ago_goes_first() {
        let budget = Budget::new(2 * (100 + BOOKKEEPING), BLOCK);
        let is_made = |number| {
            let mut is_made = false;
            let make = || {
                is_made = true;
                Ok(vec![0; 100])
            };
            budget.get_or_make((0, 0, number), 100, make).unwrap();
            is_made
        };
        let made = [1, 2, 1, 3, 1, 2].map(is_made);
        assert_eq!(made, [true, true, false, true, false, true]);
    }

    #[test]
    fn holders_that_all_need_more_do_not_wait_for_each_other() {
        let budget = Budget::new(1 << 20, 4 * BLOCK);
        let all_hold_room = Barrier::new(4);
        on_threads(4, |_| {
            let _outer = budget.reserve(BLOCK);
            all_hold_room.wait();
            let _inner = budget.reserve(9 * BLOCK);
        });
        assert_eq!(lock(&budget.state).large.used, 0);
    }

    #[test]
    fn a_holder_does_not_wait_for_an_item_whose_reader_waits_for_its_room() {
        let budget = Budget::new(1 << 20, BLOCK);
        let read = || budget.get_or_make((0, 0, 0), BLOCK, || Ok(b"abc".to_vec()));
        thread::scope(|scope| {
            let _room = budget.reserve(BLOCK);
            let other = scope.spawn(read);
            while lock(&budget.state).large.queue.is_empty() {
                thread::yield_now();
            }
            assert_eq!(read().unwrap(), "abc");
            assert_eq!(other.join().unwrap().unwrap(), "abc");
        });
    }

    #[test]
    fn reservations_crowd_the_budget_but_cached_items_do_not() {
        let budget = Budget::new(1000, BLOCK);
        let item = budget.get_or_make((0, 0, 0), 700, || Ok(vec![0; 700]));
        assert!(item.is_ok() && !budget.is_crowded());
        let room = budget.reserve(700);
        assert!(budget.is_crowded());
        drop(room);
        assert!(!budget.is_crowded());
    }

    #[test]
    fn a_failure_or_a_panic_is_not_remembered_and_costs_no_room() {
        let budget = Budget::new(1 << 20, BLOCK);
        let make = |make: fn() -> Result<Vec<u8>>| budget.get_or_make((0, 0, 0), BLOCK, make);
        assert!(make(|| Err(error!(Io, "no"))).is_err());
        assert!(catch_panic(|| make(|| panic!("on purpose"))).is_none());
        assert_eq!(lock(&budget.state).large.used, 0);
        assert_eq!(make(|| Ok(b"yes".to_vec())).unwrap(), "yes");
    }
}
