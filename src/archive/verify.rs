//! Hashing one member, to compare it with the hash or CRC that its archive stores for it.

use std::ops::Range;

use bytes::Bytes;

use super::Archive;
use super::checksum::{Checksum, Coverage};
use super::decode::{CHUNK, Reuse};
use super::member::Place;
use super::verdicts::RunningHash;
use crate::base::error::{Kind, Result};

/// If so many members from all over an archive fail and none passes, its packer is at fault.
const HABIT_SAMPLES: usize = 8;

impl Archive {
    pub fn has_checksums(&self) -> bool {
        self.contents.layout.has_checksums()
    }

    /// The member is sound if it has any one of these.
    pub fn checksums(&self, index: u32) -> Result<Vec<Checksum>> {
        if self.member(index).size == 0 {
            return Ok(Vec::new());
        }
        self.contents.layout.checksums(&self.contents, index)
    }

    /// Fails if the member is damaged. Tells what its checksum covered, if it has one.
    pub fn verify(&self, index: u32) -> Result<Option<Coverage>> {
        self.verify_against(index, self.checksums(index)?)
    }

    pub(super) fn verify_against(
        &self,
        index: u32,
        checksums: Vec<Checksum>,
    ) -> Result<Option<Coverage>> {
        let mut first_failure = None;
        for checksum in checksums {
            let mut hash = RunningHash::new(checksum);
            let failure = match self.hash_up_to(index, &mut hash, u64::MAX, Reuse::Unlikely) {
                Ok(()) if hash.matches() => {
                    self.verdicts.pass(index);
                    return Ok(Some(hash.checksum.covers));
                }
                Ok(()) => hash.checksum.mismatch(),
                Err(error) if error.is_permanent() => error,
                Err(error) => return Err(error),
            };
            first_failure.get_or_insert(failure);
        }
        first_failure.map_or(Ok(None), Err)
    }

    /// Whether the archive's packer stores wrong hashes as a habit. From each of several stretches
    /// of the table, this tries the smallest member, which costs the least to read or download.
    pub(super) fn has_only_wrong_hashes(&self) -> bool {
        let indexes = 0..self.contents.members.len() as u32;
        let size = |index: &u32| self.member(*index).size;
        let filled: Vec<u32> = indexes.filter(|index| size(index) > 0).collect();
        let boundary = |stretch: usize| stretch * filled.len() / HABIT_SAMPLES;
        (0..HABIT_SAMPLES).all(|stretch| {
            let members = filled[boundary(stretch)..boundary(stretch + 1)].iter();
            let outcome = members.copied().min_by_key(size).map(|at| self.verify(at));
            matches!(outcome, Some(Err(error)) if error.kind == Kind::HashMismatch)
        })
    }

    /// Takes `hash` on to the end of `range`, whose content is `pieces`. It must have reached the
    /// start of `range`.
    pub(super) fn hash_pieces(
        &self,
        index: u32,
        hash: &mut RunningHash,
        range: Range<u64>,
        pieces: &[Bytes],
    ) -> Result<()> {
        if !self.covers_content(index, &hash.checksum) {
            return self.hash_up_to(index, hash, range.end, Reuse::Unlikely);
        }
        let mut start = range.start;
        for piece in pieces {
            let hashed_before = (hash.position - start) as usize;
            if let Some(fresh) = piece.get(hashed_before..) {
                hash.hasher.update(fresh);
                hash.position += fresh.len() as u64;
            }
            start += piece.len() as u64;
        }
        Ok(())
    }

    /// Takes `hash` on to the offset `end` of the content, and reads what that needs.
    pub(super) fn hash_up_to(
        &self,
        index: u32,
        hash: &mut RunningHash,
        end: u64,
        reuse: Reuse,
    ) -> Result<()> {
        let end = end.min(self.member(index).size);
        if hash.position >= end {
            return Ok(());
        }
        if !self.covers_content(index, &hash.checksum) {
            self.hash_stored_bytes(index, hash, self.stored_len_of_start(index, end)?)?;
            hash.position = end;
        }
        let chunk = self.chunk_size(index);
        while hash.position < end {
            let range = hash.position..end.min(hash.position.saturating_add(chunk));
            let pieces = self.decode(index, range.clone(), reuse)?;
            self.hash_pieces(index, hash, range, &pieces)?;
        }
        Ok(())
    }

    fn covers_content(&self, index: u32, checksum: &Checksum) -> bool {
        let member = self.member(index);
        let is_plain = !member.is_compressed() && !member.encrypted;
        checksum.covers == Coverage::Content || (is_plain && member.stored == member.size)
    }

    /// How many of a member's stored bytes are sure to be needed for its first `len` bytes.
    fn stored_len_of_start(&self, index: u32, len: u64) -> Result<u64> {
        let member = self.member(index);
        if len == member.size {
            return Ok(member.stored);
        }
        if let Place::Stream { .. } = self.place(index)? {
            return Ok(0);
        }
        let last = self.locate(index, len - 1..len).pop();
        let end = last.map_or(0, |last| last.offset.saturating_add(last.len));
        Ok(end.saturating_sub(member.offset).min(member.stored))
    }

    fn hash_stored_bytes(&self, index: u32, hash: &mut RunningHash, end: u64) -> Result<()> {
        let extent = self.member(index).extent();
        let part = self.contents.part(extent.part)?;
        while hash.stored_position < end {
            let chunk_end = end.min(hash.stored_position + CHUNK);
            let chunk = extent.slice(hash.stored_position..chunk_end);
            // A hash that follows a reader must not pass for a second one, and download ahead.
            if let Some(remote) = part.remote()
                && !remote.is_cached(chunk.range())
            {
                remote.note_read(chunk.range(), extent.range().end);
            }
            hash.hasher.update(&part.read(chunk.offset, chunk.len)?);
            hash.stored_position = chunk_end;
        }
        Ok(())
    }
}
