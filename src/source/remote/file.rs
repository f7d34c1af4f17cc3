//! One version of one remote archive.

use std::io::Read;
use std::ops::Range;
use std::sync::Arc;
use std::time::SystemTime;

use bytes::Bytes;

use super::downloads::{Download, Downloads, Ticket};
use super::guard::{Guard, Suspect};
use super::http::{RangeReply, changed};
use super::marks::Marks;
use super::network::{Network, not_cached};
use super::pin::{BLOCK, Pin};
use super::read_ahead::ReadAhead;
use super::retry::{Failure, Patience, Retries};
use super::route::Route;
use super::transfer::Transfer;
use super::{Address, in_background};
use crate::base::error::Result;

/// The most that one request asks for when nobody waits for it.
const PIECE: u64 = 2 << 20;
/// Reading ahead is capped, since an index may put the blocks of one member terabytes apart.
const MAX_PIECES_AHEAD: usize = 16;

pub struct RemoteFile {
    pub(super) network: Arc<Network>,
    pub(super) pin: Pin,
    pub(super) guard: Guard,
    /// Whether the pin comes from the cache, since the server was not to be asked or did not answer.
    pub(super) is_recalled: bool,
    route: Route,
    /// This number tells this file's blocks from others in memory.
    serial: u64,
    downloads: Downloads,
    read_ahead: ReadAhead,
}

impl RemoteFile {
    /// `led_to` is where a request for `address` has just been answered.
    pub(super) fn new(
        network: &Arc<Network>,
        address: &Address,
        led_to: &Address,
        pin: Pin,
    ) -> Self {
        Self {
            network: Arc::clone(network),
            guard: Guard::new(&pin),
            pin,
            is_recalled: false,
            route: Route::new(address, led_to),
            serial: fastrand::u64(..),
            downloads: Downloads::default(),
            read_ahead: ReadAhead::default(),
        }
    }

    pub fn len(&self) -> u64 {
        self.pin.marks.len
    }

    pub fn modified(&self) -> SystemTime {
        let date = self.pin.marks.last_modified.as_deref();
        httpdate::parse_http_date(date.unwrap_or_default()).unwrap_or(SystemTime::UNIX_EPOCH)
    }

    pub fn identity(&self) -> &str {
        &self.pin.id
    }

    pub fn address(&self) -> &Address {
        &self.route.address
    }

    pub fn is_offline(&self) -> bool {
        self.network.settings.offline
    }

    pub(in crate::source) fn fill(&self, offset: u64, mut buffer: &mut [u8]) -> Result<()> {
        let blocks = self.blocks(offset..offset + buffer.len() as u64)?;
        let mut skip = (offset % BLOCK) as usize;
        for (index, block) in (offset / BLOCK..).zip(blocks) {
            self.guard.note_read(index, &block);
            let mut wanted = block.get(skip..).unwrap_or_default();
            let copied = wanted.read(buffer)?;
            buffer = &mut buffer[copied..];
            skip = 0;
        }
        Ok(())
    }

    /// Brings `range` into the cache, and waits for that.
    pub fn fetch(&self, range: Range<u64>) -> Result<()> {
        self.blocks(range)?;
        Ok(())
    }

    /// Whether reading `range` would download nothing.
    pub fn is_cached(&self, range: Range<u64>) -> bool {
        let mut indexes = range.start / BLOCK..range.end.div_ceil(BLOCK);
        indexes.all(|index| matches!(self.cached(index), Ok(Some(_))))
    }

    /// Cuts `range` into the parts that are worth a request each.
    pub fn pieces(range: Range<u64>) -> impl Iterator<Item = Range<u64>> {
        let indexes = range.start / PIECE..range.end.div_ceil(PIECE);
        indexes.map(move |index| {
            let start = index * PIECE;
            let end = start.saturating_add(PIECE);
            start.max(range.start)..end.min(range.end)
        })
    }

    /// Notes a read of `range` in a member that ends at `end`, and downloads ahead of a steady reader.
    pub fn note_read(self: &Arc<Self>, range: Range<u64>, end: u64) {
        if let Some(ahead) = self.read_ahead.advance(range, end) {
            self.fetch_ahead(ahead);
        }
    }

    /// Starts on bytes that a reader is about to ask for.
    pub fn fetch_ahead(self: &Arc<Self>, range: Range<u64>) {
        for piece in Self::pieces(range).take(MAX_PIECES_AHEAD) {
            let file = Arc::clone(self);
            self.network.ahead.run(move || {
                // The reader meets any error again, and reports it.
                let _ = file.fetch(piece);
            });
        }
    }

    /// Starts on bytes that may be wanted later, behind any read that is waiting.
    pub fn fetch_behind(
        self: &Arc<Self>,
        range: Range<u64>,
        on_failure: impl FnOnce() + Send + 'static,
    ) {
        let Some(piece) = Self::pieces(range.clone()).next() else {
            return;
        };
        let rest = piece.end..range.end;
        let file = Arc::clone(self);
        self.network.background.run(move || {
            if let Err(error) = in_background(|| file.fetch(piece)) {
                log::info!("{}: {error}", file.address());
                on_failure();
            } else if !rest.is_empty() {
                // The rest joins the back of the queue, so that small members pass a large one.
                file.fetch_behind(rest, on_failure);
            }
        });
    }

    /// The blocks that hold `range`, from memory, from disk, or downloaded by whoever came first.
    pub(super) fn blocks(&self, range: Range<u64>) -> Result<Vec<Bytes>> {
        // A damaged table may point past the end, where there is nothing to ask a server for.
        let range = range.start..range.end.min(self.len());
        if range.is_empty() {
            return Ok(Vec::new());
        }
        let indexes = range.start / BLOCK..range.end.div_ceil(BLOCK);
        let mut cached = Vec::new();
        for index in indexes.clone() {
            cached.push(self.cached(index)?);
        }
        if cached.iter().all(Option::is_some) {
            return Ok(cached.into_iter().flatten().collect());
        }
        if self.is_offline() {
            return Err(not_cached());
        }

        let turn = self.network.waiting.take_turn();
        let mut own_downloads = Vec::new();
        let mut tickets = Vec::new();
        for (index, block) in indexes.zip(cached) {
            let cached_by_now = || block.or_else(|| self.in_memory(index));
            let (ticket, download) = self.downloads.join(index, cached_by_now);
            tickets.push(ticket);
            own_downloads.extend(download);
        }
        if let Err(error) = self.download(&own_downloads) {
            for download in &own_downloads {
                download.settle(Err(error.clone()));
            }
        }
        // A ticket may be for a background download, which waits until this turn has ended.
        drop(turn);
        tickets.iter().map(Ticket::wait).collect()
    }

    fn in_memory(&self, index: u64) -> Option<Bytes> {
        self.network.memory.get(&(self.serial, index))
    }

    fn keep_in_memory(&self, index: u64, block: Bytes) {
        self.network.memory.insert((self.serial, index), block);
    }

    fn cached(&self, index: u64) -> Result<Option<Bytes>> {
        if let Some(block) = self.in_memory(index) {
            return Ok(Some(block));
        }
        let stored = self.network.cache.load_block(&self.pin.block_key(index))?;
        let stored = stored.filter(|block| block.len() == self.pin.block_len(index));
        if let Some(block) = &stored {
            self.keep_in_memory(index, block.clone());
        }
        Ok(stored)
    }

    /// Carries out the downloads that fell to this reader, with one request for each run of neighbours.
    fn download(&self, own_downloads: &[Download]) -> Result<()> {
        let Network { client, cache, .. } = &*self.network;
        for run in own_downloads.chunk_by(|download, next| download.index + 1 == next.index) {
            let range = self.pin.bytes_of(run[0].index, run[run.len() - 1].index);
            let retries = Retries::new(Patience::FULL, &client.link);
            let mut transfer = Transfer::new(range, retries, |range| self.request(range));
            for download in run {
                let block = Bytes::from(transfer.next(self.pin.block_len(download.index))?);
                cache.store_block(&self.pin.block_key(download.index), &block)?;
                self.keep_in_memory(download.index, block.clone());
                download.settle(Ok(block));
            }
        }
        Ok(())
    }

    /// One attempt to get `range` of the pinned version.
    fn request(&self, range: &Range<u64>) -> Result<RangeReply, Failure> {
        let client = &self.network.client;
        let reply = self.route.request(client, range, &self.pin.marks)?;
        if !self.is_same_file(&reply.marks, &reply.from)? {
            self.route.forget_shortcut();
            return Err(changed());
        }
        Ok(reply)
    }

    /// Whether a reply that came `from` an address, and agrees with the pin, has the pinned file.
    pub(super) fn is_same_file(&self, marks: &Marks, from: &Address) -> Result<bool, Failure> {
        self.guard.is_same_file(&Suspect {
            network: &self.network,
            pin: &self.pin,
            marks,
            route: Route::new(self.address(), from),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_cover_a_range_and_meet_at_fixed_places() {
        let pieces: Vec<_> = RemoteFile::pieces(5..2 * PIECE + 7).collect();
        assert_eq!(
            pieces,
            [5..PIECE, PIECE..2 * PIECE, 2 * PIECE..2 * PIECE + 7]
        );
        let last = u64::MAX - 1..u64::MAX;
        assert_eq!(RemoteFile::pieces(last.clone()).next(), Some(last));
    }
}
