//! What all remote archives of one command share: the client, the caches and the threads.

use bytes::Bytes;
use quick_cache::sync::{Cache, DefaultLifecycle};
use quick_cache::{DefaultHashBuilder, OptionsBuilder, UnitWeighter};

use super::Address;
use super::cache::{DownloadCache, Settings};
use super::http::Client;
use super::pin::BLOCK;
use super::priority::WaitingReads;
use super::retry::Patience;
use crate::base::error::{Error, Kind, Result, error};
use crate::base::pool::Pool;
use crate::base::text;

/// How many downloads a command should run side by side to hide a server's latency.
pub const SIDE_BY_SIDE: usize = 16;
const THREADS_AHEAD: usize = 8;
const BLOCKS_IN_MEMORY: u64 = (48 << 20) / BLOCK;

pub struct Network {
    pub(super) settings: Settings,
    pub(super) client: Client,
    pub(super) cache: DownloadCache,
    /// The blocks in memory, by their file's serial number and their index.
    pub(super) memory: Cache<(u64, u64), Bytes>,
    pub(super) waiting: WaitingReads,
    /// These threads download what a reader is about to ask for.
    pub(super) ahead: Pool,
    /// These threads download what may be wanted later.
    pub(super) background: Pool,
}

/// Where a fact about an address came from.
pub(super) enum Answer<T> {
    Server(T),
    /// The cache's note of an earlier answer.
    Cache(Bytes),
}

impl Network {
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            client: Client::default(),
            cache: DownloadCache::new(settings),
            memory: memory_cache(),
            waiting: WaitingReads::default(),
            ahead: Pool::new("http-ahead", THREADS_AHEAD),
            background: Pool::new("http-behind", SIDE_BY_SIDE),
        }
    }

    /// Downloads a small text file whole. Also gives the address that its lines are relative to.
    pub fn text(&self, address: &Address) -> Result<(Address, String)> {
        let key = format!("{}.list", address.cache_key());
        let download = |patience| self.client.get_text(address, patience);
        let note = match self.ask_or_recall(address, &key, download)? {
            Answer::Server((base, body)) => {
                let note = [base.to_string().as_bytes(), b"\n", &body].concat();
                self.cache.store_note(&key, note.clone());
                note.into()
            }
            Answer::Cache(note) => note,
        };
        let mut parts = note.splitn(2, |&byte| byte == b'\n');
        let base = String::from_utf8_lossy(parts.next().unwrap_or_default());
        let body = parts.next().unwrap_or_default();
        Ok((address.join(&base)?, text::decode(body)?))
    }

    /// Makes the versions that were just fetched the ones that are served offline.
    pub fn finish_keeping(&self) -> Result<()> {
        self.cache.finish_keeping()
    }

    /// Asks the server about `address`. Offline, or when the server is gone, gives the note `key`.
    pub(super) fn ask_or_recall<T>(
        &self,
        address: &Address,
        key: &str,
        ask: impl FnOnce(Patience) -> Result<T>,
    ) -> Result<Answer<T>> {
        if self.settings.offline {
            return self.recall(key).map(Answer::Cache);
        }
        // A fetch is for the server's present version, so it never falls back on a note.
        let Some(note) = self.cache.peek(key).filter(|_| !self.settings.keep) else {
            return ask(Patience::FULL).map(Answer::Server);
        };
        match ask(Patience::BRIEF) {
            Err(error) if error.kind == Kind::Unreachable => {
                log::warn!("{address}: {error}; going on with what is in the cache");
                Ok(Answer::Cache(note))
            }
            outcome => outcome.map(Answer::Server),
        }
    }

    pub(super) fn recall(&self, key: &str) -> Result<Bytes> {
        let note = self.cache.peek(key).ok_or_else(not_cached)?;
        if self.settings.keep {
            self.cache.store_note(key, note.to_vec());
        }
        Ok(note)
    }
}

fn memory_cache() -> Cache<(u64, u64), Bytes> {
    let options = OptionsBuilder::new()
        .shards(1)
        .weight_capacity(BLOCKS_IN_MEMORY)
        .estimated_items_capacity(BLOCKS_IN_MEMORY as usize)
        // Half is left for newcomers, so that what is downloaded ahead stays until it is read.
        .hot_allocation(0.5)
        .build()
        .expect("the options are constants");
    let hasher = DefaultHashBuilder::default();
    Cache::with_options(options, UnitWeighter, hasher, DefaultLifecycle::default())
}

pub fn not_cached() -> Error {
    error!(NotCached, "not in the download cache")
}
