//! Keeps two versions of a file from mixing.
//!
//! A reply whose length or validators contradict the pin never gets this far. One that agrees, but
//! is marked otherwise in some way, may come from a mirror, from another edge of a CDN, or from a
//! new file. To tell which, the archive's table is downloaded again from there and compared.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::Network;
use super::http::Part;
use super::pin::{Fingerprints, Pin};
use super::retry::{Failure, Patience, Retries};
use super::route::Route;
use super::transfer::Transfer;
use super::version::Version;
use crate::base::error::{Kind, Result};
use crate::base::text::fingerprint;
use crate::base::threads::lock;

/// Some tables hold no hashes, so this many other cached blocks are compared as well.
const SAMPLES: usize = 3;
/// How often to ask for a reply that is marked like the one in question.
const MOST_TRIES: usize = 8;
/// A server may mark every reply differently.
const MOST_VERDICTS: usize = 1024;

pub struct Guard {
    /// The blocks that were read while the archive was being opened.
    table: Mutex<Fingerprints>,
    is_opening: AtomicBool,
    /// For each version that was examined, whether it is the pinned file.
    verdicts: Mutex<HashMap<Version, bool>>,
    /// Held during a comparison, so that many readers cause only one.
    comparing: Mutex<()>,
    /// No two replies have the same validators.
    marks_never_repeat: AtomicBool,
}

impl Guard {
    pub fn new(pin: &Pin) -> Self {
        let mut verdicts = HashMap::new();
        if !pin.always_compare {
            verdicts.insert(pin.version.clone(), true);
        }
        Self {
            table: Mutex::new(pin.table.clone().unwrap_or_default()),
            is_opening: AtomicBool::new(true),
            verdicts: Mutex::new(verdicts),
            comparing: Mutex::default(),
            marks_never_repeat: AtomicBool::new(false),
        }
    }

    pub fn note_read(&self, index: u64, block: &[u8]) {
        if self.is_opening.load(Relaxed) {
            let mut table = lock(&self.table);
            table.entry(index).or_insert_with(|| fingerprint(block));
        }
    }

    /// Ends the opening. Gives `pin` with its table, if that is news.
    pub fn table_was_read(&self, pin: &Pin) -> Option<Pin> {
        if !self.is_opening.swap(false, Relaxed) {
            return None;
        }
        let table = Some(lock(&self.table).clone());
        if table == pin.table {
            return None;
        }
        // The verdicts so far rest on a part of the table at most, and any of the versions may
        // have supplied the rest. So each must prove itself again, the pinned one too.
        let mut verdicts = lock(&self.verdicts);
        let always_compare = pin.always_compare || verdicts.len() > 1;
        if always_compare {
            verdicts.clear();
        }
        Some(Pin {
            table,
            always_compare,
            ..pin.clone()
        })
    }

    /// Whether the replies that are marked like `suspect` have the pinned file.
    pub fn is_same_file(&self, suspect: &Suspect) -> Result<bool, Failure> {
        if let Some(verdict) = self.verdict(suspect.version) {
            return Ok(verdict);
        }
        let _comparing = lock(&self.comparing);
        if let Some(verdict) = self.verdict(suspect.version) {
            return Ok(verdict);
        }
        let verdict = match self.compare(suspect) {
            Err(error) if error.kind == Kind::Unreachable => return Err(Failure::transient(error)),
            outcome => outcome?,
        };
        let mut verdicts = lock(&self.verdicts);
        if verdicts.len() >= MOST_VERDICTS {
            verdicts.clear();
        }
        verdicts.insert(suspect.version.clone(), verdict);
        Ok(verdict)
    }

    fn verdict(&self, version: &Version) -> Option<bool> {
        lock(&self.verdicts).get(version).copied()
    }

    fn compare(&self, suspect: &Suspect) -> Result<bool> {
        let Suspect { network, pin, .. } = suspect;
        log::info!(
            "{}: a reply is marked otherwise than before; comparing the table",
            suspect.route.address
        );
        let known = self.known_blocks(network, pin);
        let indexes: Vec<u64> = known.keys().copied().collect();
        for run in indexes.chunk_by(|index, next| index + 1 == *next) {
            let range = pin.bytes_of(run[0], run[run.len() - 1]);
            let request = |range: &Range<u64>| self.request_from(suspect, range);
            // The caller tries again with a new reply, which may need no comparison.
            let retries = Retries::new(Patience::NESTED, &network.client.link);
            let mut transfer = Transfer::new(range, retries, request);
            for index in run {
                let block = transfer.next(pin.block_len(*index))?;
                if fingerprint(block) != known[index] {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// The table, and a few blocks from all over the rest of what is cached.
    fn known_blocks(&self, network: &Network, pin: &Pin) -> Fingerprints {
        let mut known = lock(&self.table).clone();
        let mut others = network.store.block_indexes(&pin.id);
        others.retain(|index| !known.contains_key(index));
        let step = others.len().div_ceil(SAMPLES).max(1);
        for index in others.into_iter().step_by(step) {
            if let Some(block) = network.store.peek(&pin.block_key(index)) {
                known.insert(index, fingerprint(block));
            }
        }
        known
    }

    /// Asks until the suspect itself answers. What another edge holds proves nothing about it.
    fn request_from(&self, suspect: &Suspect, range: &Range<u64>) -> Result<Part, Failure> {
        let client = &suspect.network.client;
        let mut strangers = HashSet::new();
        for tries in 1..=MOST_TRIES {
            let part = suspect.route.request(client, range, &suspect.pin.version)?;
            // Some servers weaken or drop a validator by the range that is asked for, so the
            // suspect's very marks may never come with this range.
            if part.version.is_weakly_equal(suspect.version)
                || (tries == MOST_TRIES && part.version.is_compatible(suspect.version))
            {
                return Ok(part);
            }
            if self.verdict(&part.version).is_some() {
                continue;
            }
            // The suspect's link has expired, and this is the one that replaces it.
            if part.version.has_validators_of(suspect.version) {
                return Ok(part);
            }
            strangers.insert(part.version.clone());
            if strangers.len() == MOST_TRIES {
                self.marks_never_repeat.store(true, Relaxed);
            }
            // Then the next reply is the nearest that there is to the one in question.
            if self.marks_never_repeat.load(Relaxed) {
                return Ok(part);
            }
        }
        Err(Failure::transient(
            "the server marks the file in several ways, and one of them could not be checked",
        ))
    }
}

/// A version that agrees with the pin, and the way to ask it for blocks.
pub struct Suspect<'a> {
    pub network: &'a Network,
    pub pin: &'a Pin,
    pub version: &'a Version,
    pub route: Route,
}
