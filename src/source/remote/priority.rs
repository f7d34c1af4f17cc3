//! Keeps downloads that nobody waits for behind those that somebody does.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::sync::{Condvar, Mutex};
use std::time::Duration;

use crate::base::threads::lock;

/// A background download waits no longer than this. One stalled server must not stop the downloads from others.
const LONGEST_WAIT: Duration = Duration::from_secs(5);

thread_local! {
    static IN_BACKGROUND: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work`. From now on, the calling thread's downloads go behind those of readers.
pub fn in_background<T>(work: impl FnOnce() -> T) -> T {
    IN_BACKGROUND.set(true);
    work()
}

/// The downloads that a reader is waiting for.
#[derive(Default)]
pub struct WaitingReads {
    queue: Mutex<Queue>,
    one_has_ended: Condvar,
}

/// Reads are numbered in the order in which they began.
#[derive(Default)]
struct Queue {
    next_number: u64,
    under_way: BTreeSet<u64>,
}

/// A read holds its turn for as long as it downloads.
pub struct Turn<'a> {
    reads: &'a WaitingReads,
    number: u64,
}

impl WaitingReads {
    /// A read goes at once. The background first waits for the reads that are ahead of it, but not
    /// for later ones, or a program that reads one file after another would starve it.
    pub fn take_turn(&self) -> Option<Turn<'_>> {
        let mut queue = lock(&self.queue);
        let number = queue.next_number;
        if IN_BACKGROUND.get() {
            let is_behind = |queue: &mut Queue| queue.under_way.range(..number).next().is_some();
            let ended = &self.one_has_ended;
            drop(ended.wait_timeout_while(queue, LONGEST_WAIT, is_behind));
            return None;
        }
        queue.next_number += 1;
        queue.under_way.insert(number);
        Some(Turn {
            reads: self,
            number,
        })
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        lock(&self.reads.queue).under_way.remove(&self.number);
        self.reads.one_has_ended.notify_all();
    }
}
