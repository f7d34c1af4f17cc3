//! What is known so far of whether each member of an archive is sound.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use super::checksum::{Checksum, Hasher};
use crate::base::error::{Error, Result};
use crate::base::threads::lock;

#[derive(Clone, Copy, PartialEq)]
pub enum Strictness {
    /// A member whose hash does not match is served with a warning.
    Salvage,
    Normal,
    /// Every member is checked before its first byte, whatever that costs, and none is excused.
    Strict,
}

pub struct Verdicts {
    /// For each member, whether it may be served with no further check.
    cleared: Box<[AtomicBool]>,
    /// The members that have failed, or whose check is under way.
    checks: Mutex<HashMap<u32, Arc<Check>>>,
    /// The damage of members that are served all the same, until it has been reported.
    pub salvaged: Mutex<HashMap<u32, Error>>,
    has_any_passed: AtomicBool,
    /// Whether the packer stored wrong hashes throughout. The first mismatch settles this.
    pub is_packers_habit: OnceLock<bool>,
}

/// The check of one member.
#[derive(Default)]
pub struct Check {
    pub failure: OnceLock<Error>,
    /// This is held while hashing, so that several readers hash a member once.
    pub progress: Mutex<Progress>,
    /// The position of the hash, for those who must not wait for the lock.
    pub hashed_bytes: AtomicU64,
    /// How many bytes parsers have asked for.
    pub parsed_bytes: AtomicU64,
}

#[derive(Default)]
pub struct Progress {
    pub hash: Option<RunningHash>,
    pub served_early: ServedEarly,
}

/// The start and the end of each range that was served before the hash got there.
pub type ServedEarly = BTreeMap<u64, u64>;

/// The hash of a member from its start up to some place.
pub struct RunningHash {
    pub checksum: Checksum,
    pub hasher: Hasher,
    /// That place, as an offset in the content.
    pub position: u64,
    /// The same place among the stored bytes, if those are what is hashed.
    pub stored_position: u64,
}

impl Verdicts {
    pub fn new(members: usize) -> Self {
        Self {
            cleared: (0..members).map(|_| AtomicBool::new(false)).collect(),
            checks: Mutex::default(),
            salvaged: Mutex::default(),
            has_any_passed: AtomicBool::new(false),
            is_packers_habit: OnceLock::new(),
        }
    }

    pub fn is_cleared(&self, index: u32) -> bool {
        self.cleared[index as usize].load(Relaxed) || self.is_packers_habit.get() == Some(&true)
    }

    /// Lets a member be served from now on.
    pub fn clear(&self, index: u32) {
        self.cleared[index as usize].store(true, Relaxed);
        lock(&self.checks).remove(&index);
    }

    /// Clears a member whose hash has matched.
    pub fn pass(&self, index: u32) {
        self.has_any_passed.store(true, Relaxed);
        self.clear(index);
    }

    pub fn has_any_passed(&self) -> bool {
        self.has_any_passed.load(Relaxed)
    }

    pub fn check_of(&self, index: u32) -> Arc<Check> {
        Arc::clone(lock(&self.checks).entry(index).or_default())
    }
}

impl Check {
    pub fn fail_if_damaged(&self) -> Result<()> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }
}

impl RunningHash {
    pub fn new(checksum: Checksum) -> Self {
        Self {
            hasher: checksum.hasher(),
            checksum,
            position: 0,
            stored_position: 0,
        }
    }

    pub fn matches(&self) -> bool {
        self.checksum.matches(&self.hasher)
    }
}
