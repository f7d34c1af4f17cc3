//! Keeps two versions of a file from mixing.
//!
//! A reply whose length or validators contradict the pin never gets this far. One that agrees with
//! it but has other marks is a [`Suspect`]. It may come from a mirror, from another edge of a CDN,
//! or from a new file. To tell which, the guard keeps a hash of each block that was read while the
//! archive was opened, which is its table. It downloads those blocks again from the suspect, and
//! compares them. The verdict then holds for every reply with those marks.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::http::RangeReply;
use super::marks::Marks;
use super::network::Network;
use super::pin::{Fingerprints, Pin};
use super::retry::{Failure, Patience, Retries};
use super::route::Route;
use super::transfer::Transfer;
use crate::base::error::{Kind, Result};
use crate::base::text::fingerprint;
use crate::base::threads::lock;

/// Some tables hold no hashes, so this many other cached blocks are compared as well.
const SAMPLES: usize = 3;
/// How often to ask for a reply that has the suspect's marks.
const MAX_TRIES: usize = 8;
/// The verdicts are capped, since a server may mark every reply differently.
const MAX_VERDICTS: usize = 1024;

pub struct Guard {
    table: Mutex<Fingerprints>,
    is_opening: AtomicBool,
    /// For all marks that were examined, whether they are those of the pinned file.
    verdicts: Mutex<HashMap<Marks, bool>>,
    /// This is held during a comparison, so that many readers cause only one.
    comparing: Mutex<()>,
    /// Whether the server was seen to give every reply new validators.
    marks_never_repeat: AtomicBool,
}

impl Guard {
    pub fn new(pin: &Pin) -> Self {
        let mut verdicts = HashMap::new();
        if !pin.always_compare {
            verdicts.insert(pin.marks.clone(), true);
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

    /// Stops noting blocks. Gives `pin` with the table, unless it has that table already.
    pub fn table_was_read(&self, pin: &Pin) -> Option<Pin> {
        if !self.is_opening.swap(false, Relaxed) {
            return None;
        }
        let table = Some(lock(&self.table).clone());
        if table == pin.table {
            return None;
        }
        // If replies had several marks, each was compared with only a part of the table, and any of
        // them may have supplied the rest. So all must be compared again, the pinned ones too.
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

    /// Whether the replies that have the suspect's marks are of the pinned file.
    pub fn is_same_file(&self, suspect: &Suspect) -> Result<bool, Failure> {
        if let Some(verdict) = self.verdict(suspect.marks) {
            return Ok(verdict);
        }
        let _comparing = lock(&self.comparing);
        if let Some(verdict) = self.verdict(suspect.marks) {
            return Ok(verdict);
        }
        let verdict = match self.compare(suspect) {
            Err(error) if error.kind == Kind::Unreachable => return Err(Failure::transient(error)),
            outcome => outcome?,
        };
        let mut verdicts = lock(&self.verdicts);
        if verdicts.len() >= MAX_VERDICTS {
            verdicts.clear();
        }
        verdicts.insert(suspect.marks.clone(), verdict);
        Ok(verdict)
    }

    fn verdict(&self, marks: &Marks) -> Option<bool> {
        lock(&self.verdicts).get(marks).copied()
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
        let mut others = network.cache.block_indexes(&pin.id);
        others.retain(|index| !known.contains_key(index));
        let step = others.len().div_ceil(SAMPLES).max(1);
        for index in others.into_iter().step_by(step) {
            if let Some(block) = network.cache.peek(&pin.block_key(index)) {
                known.insert(index, fingerprint(block));
            }
        }
        known
    }

    /// Asks until the suspect itself answers. What another edge holds proves nothing about it.
    fn request_from(&self, suspect: &Suspect, range: &Range<u64>) -> Result<RangeReply, Failure> {
        let client = &suspect.network.client;
        let mut other_marks = HashSet::new();
        for tries in 1..=MAX_TRIES {
            let reply = suspect.route.request(client, range, &suspect.pin.marks)?;
            // Some servers always weaken or drop a validator for certain ranges.
            if reply.marks.is_weakly_equal(suspect.marks)
                || (tries == MAX_TRIES && reply.marks.is_compatible(suspect.marks))
            {
                return Ok(reply);
            }
            if self.verdict(&reply.marks).is_some() {
                continue;
            }
            // Only the path is new, so the suspect's link has expired and this one replaces it.
            if reply.marks.has_validators_of(suspect.marks) {
                return Ok(reply);
            }
            other_marks.insert(reply.marks.clone());
            if other_marks.len() == MAX_TRIES {
                self.marks_never_repeat.store(true, Relaxed);
            }
            // Where marks never repeat, any new reply has to stand in for the suspect.
            if self.marks_never_repeat.load(Relaxed) {
                return Ok(reply);
            }
        }
        Err(Failure::transient(
            "the server marks the file in several ways, and one of them could not be checked",
        ))
    }
}

/// Marks that agree with the pin, and the route on which they were met.
pub struct Suspect<'a> {
    pub network: &'a Network,
    pub pin: &'a Pin,
    pub marks: &'a Marks,
    pub route: Route,
}
