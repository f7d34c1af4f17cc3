//! Reading a range of a member, and deciding when that member is checked against its hash.
//!
//! A hash covers a whole member, and a read is of a part. So a check goes one of two ways.
//!
//! - It is made *first*: the read waits until all of the member has been hashed. That is the way
//!   for a member that is short or is decoded whole anyway, and for the end of a long one.
//! - It *follows* the reads: each is served at once, and hashed if it carries on from where the
//!   hash stands. The read that completes the hash gets the verdict. That is the way through a long
//!   member, and on a server, where checking first would download what nobody asked for.
//!
//! Either way the verdict is kept. A sound member is never hashed again, and every later read of a
//! damaged one fails.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use bytes::Bytes;

use super::Archive;
use super::check::SHORT_MEMBER;
use super::decode::{QUICK_BYTES, Reuse};
use super::member::Place;
use super::verdicts::{Check, Strictness};
use crate::base::error::Result;
use crate::source::Mapped;

/// A read that starts further than this past the hash is a jump, which the hash does not follow.
const REACH: u64 = 4 << 20;
/// A local member is checked once parsers have read one part in so many of it.
const PARSED_SHARE: u64 = 4;

#[derive(Clone, Copy, PartialEq)]
enum Timing {
    First,
    Following,
    /// The read has no part in the check.
    Later,
}

impl Archive {
    /// From now on, every member is checked before its first byte is served.
    pub fn verify_before_reading(&mut self) {
        self.strictness = Strictness::Strict;
    }

    /// Up to `len` bytes of a member from `offset`, in pieces.
    pub fn read(&self, index: u32, offset: u64, len: u64) -> Result<Vec<Bytes>> {
        let range = self.clamp(index, offset, len);
        self.read_checked(index, range.clone(), |check| {
            self.timing(index, &range, check)
        })
    }

    /// Like [`Self::read`], for a parser, which may want only the header of a large member. The
    /// check waits until it costs at most a few times what has been read of the member anyway.
    pub fn read_for_parser(&self, index: u32, offset: u64, len: u64) -> Result<Vec<Bytes>> {
        let range = self.clamp(index, offset, len);
        self.read_checked(index, range.clone(), |check| {
            let len = range.end - range.start;
            let parsed = check.parsed_bytes.fetch_add(len, Relaxed) + len;
            if self.is_remote() || self.strictness == Strictness::Strict {
                self.timing(index, &range, check)
            } else if parsed >= self.member(index).size / PARSED_SHARE {
                Timing::First
            } else {
                Timing::Later
            }
        })
    }

    /// The same bytes as [`Self::read`] without a copy, where they lie in a local file as they are.
    pub fn mapped(&self, index: u32, offset: u64, len: u64) -> Option<Mapped<'_>> {
        let range = self.clamp(index, offset, len);
        if range.is_empty() || self.involves_check(index, &range) {
            return None;
        }
        self.map(index, range)
    }

    /// Whether a read is short, and waits for no disk, no download and no memory.
    pub fn is_quick(&self, index: u32, offset: u64, len: u64) -> bool {
        let range = self.clamp(index, offset, len);
        if range.is_empty() {
            return true;
        }
        if !self.involves_check(index, &range) {
            return self.decodes_quickly(index, range);
        }
        let size = self.member(index).size;
        let checksum = self.checksum_extent(index);
        size <= QUICK_BYTES
            && checksum.is_none_or(|checksum| self.is_at_hand(checksum))
            && self.decodes_quickly(index, 0..size)
    }

    fn read_checked(
        &self,
        index: u32,
        range: Range<u64>,
        timing: impl FnOnce(&Check) -> Timing,
    ) -> Result<Vec<Bytes>> {
        if range.is_empty() {
            return Ok(Vec::new());
        }
        if !self.needs_check(index) {
            return self.decode(index, range, Reuse::Unlikely);
        }
        let check = self.verdicts.check_of(index);
        check.fail_if_damaged()?;
        let size = self.member(index).size;
        // Following a read of the whole member checks it just as early, and reads it only once.
        let timing = match range == (0..size) {
            true => Timing::Following,
            false => timing(&check),
        };
        if timing == Timing::First {
            self.finish_check(index, &check)?;
        }
        // If this read overtakes the one before it, the hash asks for its bytes afterwards.
        let is_past_the_hash = range.start > check.hashed_bytes.load(Relaxed);
        let reuse = match timing == Timing::Following && is_past_the_hash {
            true => Reuse::Likely,
            false => Reuse::Unlikely,
        };
        let pieces = self.decode(index, range.clone(), reuse);
        let pieces = pieces.inspect_err(|error| self.remember(&check, error))?;
        if timing == Timing::Following {
            self.follow_read(index, &check, range, &pieces)?;
        }
        Ok(pieces)
    }

    /// Whether a read of `range` hashes anything, or fails for what hashing has found.
    fn involves_check(&self, index: u32, range: &Range<u64>) -> bool {
        if !self.needs_check(index) {
            return false;
        }
        if self.is_remote() || self.member(index).size <= SHORT_MEMBER {
            return true;
        }
        let check = self.verdicts.check_of(index);
        check.failure.get().is_some() || self.timing_in_long(index, range, &check) != Timing::Later
    }

    fn timing(&self, index: u32, range: &Range<u64>, check: &Check) -> Timing {
        let size = self.member(index).size;
        if self.strictness == Strictness::Strict || self.is_one_block(index) {
            return Timing::First;
        }
        if self.is_remote() {
            // To reach the end of its own stream, a read downloads all of that anyway.
            let is_stream = matches!(self.place(index), Ok(Place::Stream { .. }));
            return match is_stream && range.end == size {
                true => Timing::First,
                false => Timing::Following,
            };
        }
        match size <= SHORT_MEMBER {
            true => Timing::First,
            false => self.timing_in_long(index, range, check),
        }
    }

    /// The timing for a long local member. This reads nothing, so that `mapped` may ask.
    fn timing_in_long(&self, index: u32, range: &Range<u64>, check: &Check) -> Timing {
        let hashed = check.hashed_bytes.load(Relaxed);
        if self.strictness == Strictness::Strict || range.end == self.member(index).size {
            Timing::First
        } else if range.end > hashed && range.start <= hashed + REACH {
            Timing::Following
        } else {
            Timing::Later
        }
    }

    fn clamp(&self, index: u32, offset: u64, len: u64) -> Range<u64> {
        let size = self.member(index).size;
        offset.min(size)..offset.saturating_add(len).min(size)
    }
}
