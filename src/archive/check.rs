//! Taking the check of a member further, and what follows from its outcome.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use bytes::Bytes;

use super::Archive;
use super::checksum::{Algorithm, Checksum, Coverage};
use super::contents::LONGEST_WHOLE;
use super::decode::Reuse;
use super::verdicts::{Check, Progress, RunningHash, ServedEarly, Strictness};
use crate::base::error::{Error, Kind, Result};
use crate::base::memory;
use crate::base::threads::lock;
use crate::codec::Codec;

/// A local member up to this size is checked before its first byte is served. The cache can hold
/// what that check decodes until the reader asks for it.
pub const SHORT_MEMBER: u64 = 16 << 20;

impl Archive {
    /// The damage of a member that has just been salvaged. It is given once, for a warning.
    pub fn take_salvaged_damage(&self, index: u32) -> Option<Error> {
        if self.strictness != Strictness::Salvage {
            return None;
        }
        lock(&self.verdicts.salvaged).remove(&index)
    }

    pub(super) fn needs_check(&self, index: u32) -> bool {
        let has_checksum = self.has_checksums() || self.has_checksum_in_stream(index);
        has_checksum && !self.verdicts.is_cleared(index)
    }

    /// Whether the member is a long stream of a codec that ends with a checksum of its own.
    fn has_checksum_in_stream(&self, index: u32) -> bool {
        let member = self.member(index);
        let codec = self.contents.codec(member);
        member.size > LONGEST_WHOLE && matches!(codec, Codec::Zlib | Codec::Gzip)
    }

    /// Hashes all of the member that has not been hashed yet.
    pub(super) fn finish_check(&self, index: u32, check: &Check) -> Result<()> {
        let size = self.member(index).size;
        let reuse = match size <= SHORT_MEMBER || self.is_one_block(index) {
            true => Reuse::Likely,
            false => Reuse::Unlikely,
        };
        self.advance(index, check, |hash, _| {
            self.hash_up_to(index, hash, size, reuse)
        })
    }

    /// Hashes `pieces`, which are `range` of the member, or notes them for when the hash gets there.
    pub(super) fn follow_read(
        &self,
        index: u32,
        check: &Check,
        range: Range<u64>,
        pieces: &[Bytes],
    ) -> Result<()> {
        self.advance(index, check, |hash, served_early| {
            if range.start > hash.position {
                let end = served_early.entry(range.start).or_default();
                *end = range.end.max(*end);
                return Ok(());
            }
            self.hash_pieces(index, hash, range, pieces)?;
            while let Some(next) = served_early.first_entry()
                && *next.key() <= hash.position
            {
                self.hash_up_to(index, hash, next.remove(), Reuse::Unlikely)?;
            }
            Ok(())
        })
    }

    /// Lets `work` take the member's hash further, and gives the verdict if that reaches the end.
    fn advance(
        &self,
        index: u32,
        check: &Check,
        work: impl FnOnce(&mut RunningHash, &mut ServedEarly) -> Result<()>,
    ) -> Result<()> {
        // Whoever has the lock may be waiting for memory that this thread holds. Such a thread
        // must not wait in turn, so it hashes by itself if the lock is taken.
        let mut shared = match memory::is_held_by_this_thread() {
            true => check.progress.try_lock().ok(),
            false => Some(lock(&check.progress)),
        };
        let mut own = Progress::default();
        let progress = shared.as_deref_mut().unwrap_or(&mut own);
        check.fail_if_damaged()?;
        if self.verdicts.is_cleared(index) {
            return Ok(());
        }
        if progress.hash.is_none() {
            progress.hash = self.start_hash(index)?;
        }
        let Some(hash) = &mut progress.hash else {
            return Ok(());
        };

        let outcome = work(hash, &mut progress.served_early).and_then(|()| {
            check.hashed_bytes.fetch_max(hash.position, Relaxed);
            match hash.position == self.member(index).size {
                true => self.judge(index, hash),
                false => Ok(()),
            }
        });
        match outcome {
            // The member may have sound blocks, which salvaging serves.
            Err(error) if error.kind == Kind::Damaged && self.strictness == Strictness::Salvage => {
                self.salvage(index, error);
                Ok(())
            }
            outcome => outcome.inspect_err(|error| self.remember(check, error)),
        }
    }

    /// Gives `None` if the member has no hash, or if that would have to be downloaded.
    fn start_hash(&self, index: u32) -> Result<Option<RunningHash>> {
        if self.strictness != Strictness::Strict
            && let Some(remote) = self.source.remote()
            && let Some(extent) = self.checksum_extent(index)
            && !remote.is_cached(extent.range())
        {
            return Ok(None);
        }
        let checksums = match self.checksums(index) {
            // A table that is cut short has lost its last hashes.
            Err(error) if error.is_permanent() && self.strictness == Strictness::Salvage => {
                Vec::new()
            }
            checksums => checksums?,
        };
        let checksum = match checksums.into_iter().next() {
            Some(checksum) => checksum,
            // The decoder fails at the end of such a stream, so any hash of the content will do,
            // and an empty value matches every one.
            None if self.has_checksum_in_stream(index) => Checksum {
                algorithm: Algorithm::Crc32,
                covers: Coverage::Content,
                value: Vec::new(),
            },
            None => {
                self.verdicts.clear(index);
                return Ok(None);
            }
        };
        Ok(Some(RunningHash::new(checksum)))
    }

    /// Clears the member or fails, now that `hash` has reached its end.
    fn judge(&self, index: u32, hash: &RunningHash) -> Result<()> {
        if hash.matches() {
            self.verdicts.pass(index);
            return Ok(());
        }
        // Only the likeliest meaning of the stored hash has been tried so far.
        let others: Vec<Checksum> = self.checksums(index)?.into_iter().skip(1).collect();
        let outcome = match others.is_empty() {
            true => Err(hash.checksum.mismatch()),
            false => self.verify_against(index, others),
        };
        match outcome {
            Err(error) if error.kind == Kind::HashMismatch => self.excuse(index, error),
            outcome => outcome.map(drop),
        }
    }

    /// Lets a member be served although its hash does not match, or else fails with `mismatch`.
    fn excuse(&self, index: u32, mismatch: Error) -> Result<()> {
        if self.strictness == Strictness::Strict {
            return Err(mismatch);
        }
        if self.is_packers_habit() {
            return Ok(());
        }
        if self.strictness == Strictness::Normal {
            return Err(mismatch);
        }
        self.salvage(index, mismatch);
        Ok(())
    }

    fn is_packers_habit(&self) -> bool {
        let verdicts = &self.verdicts;
        if let Some(&is_habit) = verdicts.is_packers_habit.get() {
            return is_habit;
        }
        // A wrong key would make every hash of the content fail too.
        let is_habit =
            !verdicts.has_any_passed() && !self.has_unproved_key() && self.has_only_wrong_hashes();
        if verdicts.is_packers_habit.set(is_habit).is_ok() && is_habit {
            log::warn!(
                "{}: none of the hashes that were tried matches, which is taken for its packer's habit; its members are not checked",
                self.name
            );
        }
        is_habit
    }

    fn salvage(&self, index: u32, damage: Error) {
        lock(&self.verdicts.salvaged).insert(index, damage);
        self.verdicts.clear(index);
    }

    /// Makes every later read of a member fail, if `error` shows it to be damaged.
    pub(super) fn remember(&self, check: &Check, error: &Error) {
        let is_damage = matches!(error.kind, Kind::Damaged | Kind::HashMismatch);
        if is_damage && self.strictness != Strictness::Salvage {
            check.failure.get_or_init(|| error.clone());
        }
    }
}
