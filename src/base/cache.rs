//! A bounded cache in memory, for decoded blocks, views and downloads.

use std::hash::Hash;

use bytes::Bytes;
use quick_cache::sync::{Cache, DefaultLifecycle};
use quick_cache::{DefaultHashBuilder, OptionsBuilder, Weighter};

/// Its `get_or_insert_with` makes a second caller wait for the first one's result.
pub type ByteCache<Key> = Cache<Key, Bytes, CappedLength>;

/// Weighs an item by its length, up to a quarter of the cache.
///
/// The cache drops anything heavier than itself, and a huge block would then be decoded again
/// for every page that is read from it.
#[derive(Clone)]
pub struct CappedLength(u64);

impl<Key> Weighter<Key, Bytes> for CappedLength {
    fn weight(&self, _: &Key, value: &Bytes) -> u64 {
        const BOOKKEEPING: u64 = 256;
        (value.len() as u64 + BOOKKEEPING).min(self.0)
    }
}

pub fn byte_cache<Key: Eq + Hash>(capacity: u64) -> ByteCache<Key> {
    let options = OptionsBuilder::new()
        .shards(1)
        .weight_capacity(capacity)
        .estimated_items_capacity(1024)
        // Half is left for newcomers, since most items are used for a moment and never again.
        .hot_allocation(0.5)
        .build()
        .expect("the options are constants");
    Cache::with_options(options, CappedLength(capacity / 4), DefaultHashBuilder::default(), DefaultLifecycle::default())
}
