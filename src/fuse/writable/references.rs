//! Counts how often the kernel was given each inode, to know when it has let go of one.

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use crate::base::threads::lock;
use crate::changes::Number;

pub struct References {
    /// The game's members have the lowest numbers, and a listing counts them by the thousand.
    of_members: Vec<AtomicU64>,
    of_others: Mutex<HashMap<Number, u64>>,
}

impl References {
    pub fn new(members: u32) -> Self {
        Self {
            of_members: (0..members).map(|_| AtomicU64::new(0)).collect(),
            of_others: Mutex::default(),
        }
    }

    /// Notes that a reply is about to give the kernel an inode.
    pub fn add(&self, number: Number) {
        if let Some(references) = self.of_member(number) {
            references.fetch_add(1, SeqCst);
        } else {
            *lock(&self.of_others).entry(number).or_default() += 1;
        }
    }

    /// Gives whether the kernel has thereby let go of the inode, so that no program has it open.
    pub fn remove(&self, number: Number, count: u64) -> bool {
        if let Some(references) = self.of_member(number) {
            return references.fetch_sub(count, SeqCst) == count;
        }
        let mut others = lock(&self.of_others);
        let left = others.remove(&number).unwrap_or(0).saturating_sub(count);
        if left > 0 {
            others.insert(number, left);
        }
        left == 0
    }

    fn of_member(&self, number: Number) -> Option<&AtomicU64> {
        self.of_members.get(usize::try_from(number).ok()?)
    }
}
