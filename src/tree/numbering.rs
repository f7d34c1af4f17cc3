//! Names for files that collide.

use std::collections::{HashMap, HashSet};

use crate::base::names::{folded, numbered};

/// Hands out `name (2)`, `name (3)` and so on, at a steady cost however many there are.
#[derive(Default)]
pub struct Numbering {
    taken: HashSet<String>,
    last_numbers: HashMap<String, u32>,
}

impl Numbering {
    /// Gives `name` itself if it is free, and else the next free number of it.
    pub fn claim(&mut self, name: &str) -> String {
        if self.reserve(name) {
            return name.to_owned();
        }
        // Long names that are cut to the same stem share a counter.
        let stem = folded(&numbered(name, u32::MAX));
        let number = self.last_numbers.entry(stem).or_insert(1);
        loop {
            *number += 1;
            let candidate = numbered(name, *number);
            if self.taken.insert(folded(&candidate)) {
                return candidate;
            }
        }
    }

    /// Keeps `name` from being handed out, and tells whether it was still free.
    pub fn reserve(&mut self, name: &str) -> bool {
        self.taken.insert(folded(name))
    }
}
