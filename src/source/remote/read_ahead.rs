//! Tells a steady reader of a member from one that skips about, and sizes the reading ahead.
//!
//! A read does not say who made it. So one that starts near the end of an earlier read, in the same
//! member, counts as that reader's. The more a reader has read, the further the download runs ahead.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Mutex;

use crate::base::threads::lock;

const MAX_READERS: usize = 16;
/// The kernel sends a few reads at once, and they arrive in any order.
const SLACK: u64 = 512 << 10;
/// A reader is steady after this many bytes. A look at a file's header takes fewer.
const STEADY_AFTER: u64 = 192 << 10;
/// The download runs ahead by this many times what has been read, up to [`LARGEST_WINDOW`].
const WINDOW_GROWTH: u64 = 4;
const LARGEST_WINDOW: u64 = 16 << 20;

/// The latest readers of one file, the most recent first.
#[derive(Default)]
pub struct ReadAhead(Mutex<VecDeque<Reader>>);

struct Reader {
    member_end: u64,
    position: u64,
    bytes_read: u64,
    requested_to: u64,
}

impl ReadAhead {
    /// Notes a read, and gives the range to download ahead of it, which never passes `member_end`.
    pub fn advance(&self, read: Range<u64>, member_end: u64) -> Option<Range<u64>> {
        let mut readers = lock(&self.0);
        let len = read.end.saturating_sub(read.start);
        let is_continued = |reader: &Reader| {
            reader.member_end == member_end && reader.position.abs_diff(read.start) <= SLACK
        };
        let Some(index) = readers.iter().position(is_continued) else {
            readers.push_front(Reader {
                member_end,
                position: read.end,
                bytes_read: len,
                requested_to: 0,
            });
            readers.truncate(MAX_READERS);
            return None;
        };
        let mut reader = readers.remove(index)?;
        reader.bytes_read = reader.bytes_read.saturating_add(len);
        reader.position = reader.position.max(read.end);
        let ahead = reader.next_request();
        readers.push_front(reader);
        ahead
    }
}

impl Reader {
    fn next_request(&mut self) -> Option<Range<u64>> {
        let window = self.bytes_read.saturating_mul(WINDOW_GROWTH);
        let window = window.min(LARGEST_WINDOW);
        let start = self.requested_to.max(self.position);
        let end = self.position.saturating_add(window).min(self.member_end);
        if self.bytes_read < STEADY_AFTER || end <= start {
            return None;
        }
        // Topping the window up at every read would take a request for each.
        if end - start < window / 4 && end < self.member_end {
            return None;
        }
        self.requested_to = end;
        Some(start..end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const READ: u64 = 128 << 10;

    #[test]
    fn a_steady_reader_is_served_to_the_end_of_its_member_in_few_requests() {
        let readers = ReadAhead::default();
        let member_end = 500 * READ;
        let read = |number| readers.advance(number * READ..(number + 1) * READ, member_end);
        let requests: Vec<_> = (0..500).filter_map(read).collect();
        assert!(requests.len() < 30);
        assert_eq!(requests[0].start, 2 * READ);
        assert!(requests.windows(2).all(|pair| pair[0].end == pair[1].start));
        assert_eq!(requests.last().unwrap().end, member_end);
    }

    #[test]
    fn nothing_is_downloaded_ahead_of_a_reader_that_skips_about() {
        let readers = ReadAhead::default();
        for start in (0..50).map(|number| number * 10 * READ) {
            assert_eq!(readers.advance(start..start + 2 * READ, u64::MAX), None);
        }
    }
}
