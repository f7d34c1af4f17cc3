//! Keeps a block from being downloaded twice at once.
//!
//! Each reader that lacks a block gets a [`Ticket`] to wait on. The first also gets the [`Download`],
//! and must settle it with the block or an error, which wakes the others.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use bytes::Bytes;

use crate::base::error::{Result, error};
use crate::base::threads::lock;

/// The kernel repeats a failed read at once, which would double its reader's wait. So a download
/// that took longer than this to fail also answers the next request that comes within this time.
const REPEAT_WINDOW: Duration = Duration::from_secs(1);

/// The block or the error, and when it arrived.
#[derive(Clone, Default)]
pub struct Ticket(Arc<OnceLock<(Result<Bytes>, Instant)>>);

impl Ticket {
    pub fn wait(&self) -> Result<Bytes> {
        let (block, _) = self.0.wait();
        block.clone()
    }

    /// Gives false if the ticket was settled before.
    fn settle(&self, block: Result<Bytes>) -> bool {
        self.0.set((block, Instant::now())).is_ok()
    }

    fn settled_at(&self) -> Option<Instant> {
        self.0.get().map(|&(_, time)| time)
    }
}

/// The downloads under way, and those that have just failed, by the index of their block.
#[derive(Default)]
pub struct Downloads {
    tickets: Mutex<HashMap<u64, Ticket>>,
}

pub struct Download<'a> {
    pub index: u64,
    ticket: Ticket,
    since: Instant,
    downloads: &'a Downloads,
}

impl Downloads {
    /// Joins the download of a block, or starts one if there is none and the block is not `cached`.
    pub fn join(
        &self,
        index: u64,
        cached: impl FnOnce() -> Option<Bytes>,
    ) -> (Ticket, Option<Download<'_>>) {
        let mut tickets = lock(&self.tickets);
        let ticket = Ticket::default();
        // The cache is asked under the lock, in case the download ended a moment ago.
        if let Some(block) = cached() {
            ticket.settle(Ok(block));
            return (ticket, None);
        }
        if let Some(earlier) = tickets.get(&index).cloned() {
            let Some(failed_at) = earlier.settled_at() else {
                return (earlier, None);
            };
            tickets.remove(&index);
            if failed_at.elapsed() < REPEAT_WINDOW {
                return (earlier, None);
            }
        }
        tickets.insert(index, ticket.clone());
        let download = Download {
            index,
            ticket: ticket.clone(),
            since: Instant::now(),
            downloads: self,
        };
        (ticket, Some(download))
    }
}

impl Download<'_> {
    /// Wakes those who wait. Only the first call counts.
    pub fn settle(&self, block: Result<Bytes>) {
        let is_slow_failure = block.is_err() && self.since.elapsed() > REPEAT_WINDOW;
        let mut tickets = lock(&self.downloads.tickets);
        let is_first_call = self.ticket.settle(block);
        if is_first_call && !is_slow_failure {
            tickets.remove(&self.index);
        }
    }
}

impl Drop for Download<'_> {
    fn drop(&mut self) {
        if self.ticket.settled_at().is_none() {
            self.settle(Err(error!(Io, "the download was abandoned")));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_second_reader_of_a_block_waits_for_the_first() {
        let downloads = Downloads::default();
        let (_, download) = downloads.join(7, || None);
        let (ticket, second_download) = downloads.join(7, || None);
        assert!(second_download.is_none());
        download.unwrap().settle(Ok("block".into()));
        assert_eq!(ticket.wait().unwrap(), "block");
    }

    #[test]
    fn an_abandoned_download_fails_its_readers_and_can_be_made_again() {
        let downloads = Downloads::default();
        let (ticket, download) = downloads.join(7, || None);
        drop(download);
        assert!(ticket.wait().is_err());
        assert!(downloads.join(7, || None).1.is_some());
    }

    #[test]
    fn a_slow_failure_answers_one_more_request() {
        let downloads = Downloads::default();
        let mut download = downloads.join(7, || None).1.unwrap();
        download.since -= 2 * REPEAT_WINDOW;
        drop(download);
        assert!(downloads.join(7, || None).1.is_none());
        assert!(downloads.join(7, || None).1.is_some());
    }
}
