//! Notices readers that go through files or folders in order, and picks what to read ahead.
//!
//! The kernel serves what is in its cache without telling us, so a reader that is given everything
//! would vanish from sight. Each batch therefore has a trigger: its first item, which is left out.
//! When the reader asks us for that one, it is time for the next batch.

use std::collections::VecDeque;
use std::sync::Mutex;

use crate::base::threads::lock;

const MAX_READERS: usize = 4;
const BATCH_ITEMS: usize = 256;
/// The most bytes in one batch. Two batches may be ahead of a reader.
const BATCH_BYTES: u64 = 4 << 20;
/// A larger item is not worth a guess.
const LARGEST_ITEM: u64 = BATCH_BYTES / 2;

/// A file or a folder.
#[derive(Clone, Copy)]
pub struct Upcoming {
    /// Its place in the order in which programs meet them.
    pub position: u64,
    pub bytes: u64,
}

/// The positions that a reader is about to ask for.
#[derive(Debug, Default, PartialEq)]
pub struct Batch {
    /// The first item, which must stay out of the kernel's cache so that we see the reader get there.
    pub trigger: Option<u64>,
    pub rest: Vec<u64>,
}

pub struct SequentialReaders {
    /// How many items in a row make a reader sequential.
    threshold: usize,
    /// The reader that was seen last comes first.
    readers: Mutex<VecDeque<Reader>>,
}

struct Reader {
    last_request: u64,
    /// The last position that the reader has asked for or been given.
    frontier: u64,
    /// The item after the frontier. A request past this is some other reader's.
    after_frontier: u64,
    next_trigger: u64,
    /// How many items the reader has asked for or been given.
    run_length: usize,
}

impl SequentialReaders {
    pub fn new(threshold: usize) -> Self {
        Self {
            threshold,
            readers: Mutex::default(),
        }
    }

    /// Notes a request for `position`. `items_after` gives what follows any position, in order.
    pub fn note<Items: Iterator<Item = Upcoming>>(
        &self,
        position: u64,
        items_after: impl Fn(u64) -> Items,
    ) -> Batch {
        let mut readers = lock(&self.readers);
        let known = readers
            .iter()
            .position(|reader| reader.continues_at(position));
        let mut reader = match known.and_then(|at| readers.remove(at)) {
            Some(reader) => reader,
            None => Reader::starting_at(position),
        };
        reader.advance_to(position);

        let mut batch = Batch::default();
        if reader.run_length >= self.threshold && position >= reader.next_trigger {
            batch = reader.take_batch(items_after(reader.frontier));
        }
        if let Some(next) = items_after(reader.frontier).next() {
            reader.after_frontier = next.position;
        } else {
            reader.after_frontier = reader.frontier;
        }
        readers.push_front(reader);
        readers.truncate(MAX_READERS);
        batch
    }
}

impl Reader {
    fn starting_at(position: u64) -> Self {
        Self {
            last_request: position,
            frontier: position,
            after_frontier: position,
            next_trigger: position,
            run_length: 1,
        }
    }

    fn continues_at(&self, position: u64) -> bool {
        (self.last_request..=self.after_frontier).contains(&position)
    }

    fn advance_to(&mut self, position: u64) {
        if position != self.last_request {
            self.run_length += 1;
        }
        self.last_request = position;
        self.frontier = self.frontier.max(position);
    }

    /// A batch is no longer than the run so far, so that a short run wastes little.
    fn take_batch(&mut self, upcoming: impl Iterator<Item = Upcoming>) -> Batch {
        let mut batch = Batch::default();
        let mut bytes = 0;
        for (number, item) in upcoming.take(self.run_length.min(BATCH_ITEMS)).enumerate() {
            bytes += item.bytes.min(LARGEST_ITEM);
            if bytes > BATCH_BYTES {
                break;
            }
            self.frontier = item.position;
            self.run_length += 1;
            let is_trigger = number == 0;
            if is_trigger {
                self.next_trigger = item.position;
            }
            if item.bytes > LARGEST_ITEM {
                continue;
            }
            if is_trigger {
                batch.trigger = Some(item.position);
            } else {
                batch.rest.push(item.position);
            }
        }
        batch
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn note(readers: &SequentialReaders, position: u64, size_at: fn(u64) -> u64) -> Batch {
        let upcoming = move |position| Upcoming {
            position,
            bytes: size_at(position),
        };
        readers.note(position, |after| (after + 1..).map(upcoming))
    }

    fn batch(trigger: u64, rest: impl IntoIterator<Item = u64>) -> Batch {
        Batch {
            trigger: Some(trigger),
            rest: rest.into_iter().collect(),
        }
    }

    #[test]
    fn a_reader_that_jumps_about_gets_nothing() {
        let readers = SequentialReaders::new(3);
        for position in [50, 10, 11, 11, 90, 30, 31, 70] {
            assert_eq!(note(&readers, position, |_| 1), Batch::default());
        }
    }

    #[test]
    fn each_trigger_brings_a_longer_batch_and_two_readers_are_told_apart() {
        let readers = SequentialReaders::new(3);
        let batches = [0, 100, 1, 101, 2, 102, 3].map(|position| note(&readers, position, |_| 1));
        assert_eq!(
            batches[4..],
            [batch(3, [4, 5]), batch(103, [104, 105]), batch(6, 7..=12)]
        );
        // It is not yet at the trigger.
        assert_eq!(note(&readers, 4, |_| 1), Batch::default());
    }

    #[test]
    fn a_batch_is_bounded_and_leaves_out_large_items() {
        let readers = SequentialReaders::new(3);
        let size_at = |position| {
            if position % 10 == 0 {
                1 << 30
            } else {
                100 << 10
            }
        };
        let mut given = 0;
        for position in 0..1000 {
            let batch = note(&readers, position, size_at);
            given += batch.rest.len();
            assert!(batch.rest.into_iter().map(size_at).sum::<u64>() <= BATCH_BYTES);
        }
        assert!(given > 700, "{given}");
    }
}
