//! Copies of decoders in the middle of their streams.
//!
//! Each stream owns its checkpoints, but they all lie in one table, which bounds their memory
//! however many archives are open. Losing a checkpoint costs only time, so a full table drops one,
//! and nobody waits for room.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use super::decoder::Decoder;
use crate::base::error::Result;
use crate::base::threads::lock;

/// So many checkpoints take 83 MiB for deflate, and 110 MiB for LZ4.
pub const MAX_SPACED: usize = 1_760;
const MAX_RECENT: usize = 128;

/// A stream's id, and how many bytes of it the decoder has decoded.
type Key = (u64, u64);

static TABLE: Mutex<CheckpointTable<Arc<Decoder>>> = Mutex::new(CheckpointTable::new());

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// One of the checkpoints that lie at even distances, for readers who jump.
    Spaced,
    /// The decoder as a reader left it. That reader is likely to go on from there.
    Recent,
}

/// The checkpoints of one stream. Dropping this frees them.
pub struct Checkpoints {
    stream_id: u64,
}

impl Checkpoints {
    pub fn new() -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self {
            stream_id: NEXT_ID.fetch_add(1, Relaxed),
        }
    }

    /// The last checkpoint that is not past `offset`.
    pub fn nearest(&self, offset: u64) -> Option<Arc<Decoder>> {
        lock(&TABLE).nearest(self.stream_id, offset)
    }

    /// A decoder to go on with from the nearest checkpoint. A recent checkpoint is used up, which
    /// spares a steady reader a copy for each piece.
    pub fn resume(&self, offset: u64) -> Result<Option<Decoder>> {
        let Some(checkpoint) = self.nearest(offset) else {
            return Ok(None);
        };
        lock(&TABLE).remove_if_recent((self.stream_id, checkpoint.offset()));
        let decoder = Arc::try_unwrap(checkpoint).or_else(|shared| shared.try_clone())?;
        Ok(Some(decoder))
    }

    pub fn keep(&self, decoder: Decoder, role: Role) {
        let key = (self.stream_id, decoder.offset());
        lock(&TABLE).keep(key, Arc::new(decoder), role);
    }
}

impl Drop for Checkpoints {
    fn drop(&mut self) {
        lock(&TABLE).remove_stream(self.stream_id);
    }
}

struct CheckpointTable<T> {
    checkpoints: BTreeMap<Key, T>,
    spaced: Vec<Key>,
    /// The oldest is first.
    recent: VecDeque<Key>,
}

impl<T: Clone> CheckpointTable<T> {
    const fn new() -> Self {
        Self {
            checkpoints: BTreeMap::new(),
            spaced: Vec::new(),
            recent: VecDeque::new(),
        }
    }

    fn nearest(&self, stream_id: u64, offset: u64) -> Option<T> {
        let mut earlier = self.checkpoints.range((stream_id, 0)..=(stream_id, offset));
        let (_, checkpoint) = earlier.next_back()?;
        Some(checkpoint.clone())
    }

    fn keep(&mut self, key: Key, checkpoint: T, role: Role) {
        if self.checkpoints.contains_key(&key) {
            return;
        }
        self.checkpoints.insert(key, checkpoint);
        match role {
            Role::Spaced => self.spaced.push(key),
            Role::Recent => self.recent.push_back(key),
        }
        // Dropping the oldest would leave a whole stretch of a stream without any. Dropping one
        // at random only thins them out.
        if self.spaced.len() > MAX_SPACED {
            let dropped = self.spaced.swap_remove(fastrand::usize(..MAX_SPACED));
            self.checkpoints.remove(&dropped);
        }
        if self.recent.len() > MAX_RECENT
            && let Some(dropped) = self.recent.pop_front()
        {
            self.checkpoints.remove(&dropped);
        }
    }

    fn remove_if_recent(&mut self, key: Key) {
        if let Some(place) = self.recent.iter().rposition(|&recent| recent == key) {
            self.recent.remove(place);
            self.checkpoints.remove(&key);
        }
    }

    fn remove_stream(&mut self, stream_id: u64) {
        let is_of_another = |key: &Key| key.0 != stream_id;
        self.checkpoints.retain(|key, _| is_of_another(key));
        self.spaced.retain(is_of_another);
        self.recent.retain(is_of_another);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_is_of_the_same_stream_and_not_past_the_offset() {
        let mut table = CheckpointTable::new();
        for key in [(1, 4), (1, 8), (2, 6)] {
            table.keep(key, key, Role::Spaced);
        }
        assert_eq!(table.nearest(1, 7), Some((1, 4)));
        assert_eq!(table.nearest(1, 8), Some((1, 8)));
        assert_eq!(table.nearest(2, 5), None);
    }

    #[test]
    fn the_table_is_bounded_and_steady_readers_do_not_push_out_the_spaced_ones() {
        let mut table = CheckpointTable::new();
        table.keep((1, 4), (), Role::Spaced);
        for piece in 0..10_000 {
            table.keep((2, piece), (), Role::Recent);
        }
        assert_eq!(table.nearest(1, 4), Some(()));
        for piece in 0..10_000 {
            table.keep((3, piece), (), Role::Spaced);
        }
        assert_eq!(table.checkpoints.len(), MAX_SPACED + MAX_RECENT);
    }
}
