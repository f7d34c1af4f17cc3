//! Decides on which shelf of the cache a block or a note goes, and what a failure there means.
//!
//! A mount stores on the recent shelf, where a failure costs only another download. `fetch` stores
//! on the kept shelf, where a failure is an error. Its notes go there last, once all blocks have.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::Mutex;

use bytes::Bytes;

use super::disk::{self, SEAL_BYTES, Shelf};
use crate::base::error::{Error, Result, error};
use crate::base::threads::lock;

pub const DEFAULT_CACHE_SIZE: u64 = 4 << 30;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub offline: bool,
    pub cache_size: u64,
    /// Whatever is read must be stored for good, as `fetch` promises.
    pub keep: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            offline: false,
            cache_size: DEFAULT_CACHE_SIZE,
            keep: false,
        }
    }
}

pub struct DownloadCache {
    settings: Settings,
    /// The bytes that may be stored before the recent shelf is measured again.
    allowance: Mutex<u64>,
    /// The notes that [`Self::finish_keeping`] will store, or remove where they are `None`.
    pending_notes: Mutex<BTreeMap<String, Option<Vec<u8>>>>,
}

impl DownloadCache {
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            allowance: Mutex::new(0),
            pending_notes: Mutex::default(),
        }
    }

    /// Loads a block or a note, from the kept shelf if it can, and leaves it on its shelf.
    pub fn peek(&self, key: &str) -> Option<Bytes> {
        Shelf::ALL.into_iter().find_map(|shelf| shelf.load(key))
    }

    /// The note from each shelf that has one.
    pub fn notes(&self, key: &str) -> Vec<Bytes> {
        let load = |shelf: Shelf| shelf.load(key);
        Shelf::ALL.into_iter().filter_map(load).collect()
    }

    pub fn store_note(&self, key: &str, note: Vec<u8>) {
        self.store_recent(key, &note);
        if self.settings.keep {
            lock(&self.pending_notes).insert(key.to_owned(), Some(note));
        }
    }

    pub fn remove_note(&self, key: &str) {
        Shelf::Recent.remove(key);
        if self.settings.keep {
            lock(&self.pending_notes).insert(key.to_owned(), None);
        }
    }

    /// Ends a fetch, and makes its versions the ones that are served offline.
    pub fn finish_keeping(&self) -> Result<()> {
        Shelf::Kept.sync().map_err(not_stored)?;
        for (key, note) in lock(&self.pending_notes).iter() {
            match note {
                Some(note) => Shelf::Kept.store(key, note).map_err(not_stored)?,
                None => Shelf::Kept.remove(key),
            }
        }
        Shelf::Kept.sync().map_err(not_stored)
    }

    /// During a fetch, this moves the block to the kept shelf.
    pub fn load_block(&self, key: &str) -> Result<Option<Bytes>> {
        if let Some(block) = Shelf::Kept.load(key) {
            return Ok(Some(block));
        }
        let Some(block) = Shelf::Recent.load(key) else {
            return Ok(None);
        };
        if self.settings.keep {
            self.store_block(key, &block)?;
        }
        Ok(Some(block))
    }

    pub fn store_block(&self, key: &str, block: &[u8]) -> Result<()> {
        if self.settings.keep {
            Shelf::Kept.store(key, block).map_err(not_stored)?;
            Shelf::Recent.remove(key);
        } else {
            self.store_recent(key, block);
        }
        Ok(())
    }

    /// Which blocks of the version with this `id` are cached.
    pub fn block_indexes(&self, id: &str) -> BTreeSet<u64> {
        let names = Shelf::ALL.into_iter().flat_map(|shelf| shelf.names_in(id));
        names.filter_map(|name| name.parse().ok()).collect()
    }

    fn store_recent(&self, key: &str, bytes: &[u8]) {
        if self.make_room((SEAL_BYTES + bytes.len()) as u64)
            && let Err(cause) = Shelf::Recent.store(key, bytes)
        {
            log::info!("{}", not_stored(cause));
        }
    }

    /// Whether `len` more bytes fit on the recent shelf. Other mounts fill it too, so it has to be
    /// measured. That is slow, so each time room is made for many files.
    fn make_room(&self, len: u64) -> bool {
        let limit = self.settings.cache_size;
        let mut allowance = lock(&self.allowance);
        if *allowance < len
            && let Ok(folder) = Shelf::Recent.folder()
        {
            *allowance = (limit / 16).max(len).min(limit);
            disk::evict(&folder, limit - *allowance);
        }
        let fits = len <= *allowance;
        if fits {
            *allowance -= len;
        }
        fits
    }
}

fn not_stored(cause: io::Error) -> Error {
    error!(
        CacheUnwritable,
        "cannot store the download in the cache: {cause}"
    )
}
