//! Decides when listing a folder is cheaper than going on answering for its names one by one.
//!
//! A program that opens files by name, as a game or an importer does, costs a round trip for each
//! name. A listing gives the kernel all of a folder's names at once. So a folder is listed when its
//! lookups have cost about as much as that will, and a wrong guess at most doubles the work.

use std::collections::HashMap;
use std::sync::Mutex;

use crate::base::threads::lock;
use crate::tree::Id;

/// The kernel takes in about so many listed names in the time of one round trip.
const NAMES_PER_LOOKUP: usize = 50;
/// One name says nothing of the others.
const FEWEST_LOOKUPS: usize = 2;

/// For each folder, how many of its names were looked up since it was last found worth listing.
#[derive(Default)]
pub struct Lookups(Mutex<HashMap<Id, usize>>);

impl Lookups {
    /// Notes a lookup in a folder that has so many `names`.
    pub fn is_worth_listing(&self, folder: Id, names: usize) -> bool {
        let mut counts = lock(&self.0);
        let count = counts.entry(folder).or_default();
        *count += 1;
        let is_worth_it = *count >= FEWEST_LOOKUPS.max(names / NAMES_PER_LOOKUP);
        if is_worth_it {
            counts.remove(&folder);
        }
        is_worth_it && names > FEWEST_LOOKUPS
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_larger_folder_takes_more_lookups() {
        let lookups = Lookups::default();
        let needed = |folder, names| (1..1000).find(|_| lookups.is_worth_listing(folder, names));
        assert_eq!(needed(1, 2), None);
        assert_eq!(needed(2, 10), Some(2));
        assert_eq!(needed(3, 5000), Some(100));
    }
}
