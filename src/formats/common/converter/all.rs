//! The converters of all games together, and the names of the views that they might give.

use super::Converter;
use crate::base::names;

/// The most suffixes that one name may have, from all converters. Inode numbers of 32 bits leave
/// room for no more.
pub const MAX_SUFFIXES: usize = 15;

/// A converter is known by its position here.
pub struct Converters(pub Vec<Box<dyn Converter>>);

impl Converters {
    /// All that a view might add to this name, each once, in the order of a listing.
    pub fn suffixes(&self, name: &str) -> Vec<&'static str> {
        let mut suffixes = Vec::new();
        for suffix in self.0.iter().flat_map(|each| each.suffixes(name)) {
            if !suffixes.contains(suffix) {
                suffixes.push(*suffix);
            }
        }
        debug_assert!(suffixes.len() <= MAX_SUFFIXES, "{name}");
        suffixes
    }

    /// The converters that claim this name.
    pub fn claiming(&self, name: &str) -> impl Iterator<Item = usize> {
        (0..self.0.len()).filter(move |&at| !self.0[at].suffixes(name).is_empty())
    }

    /// The converters that might give this name a view with `suffix`.
    pub fn offering(&self, name: &str, suffix: &str) -> impl Iterator<Item = usize> {
        (0..self.0.len()).filter(move |&at| self.0[at].suffixes(name).contains(&suffix))
    }

    /// Each way to read `name` as that of a view: the original's name, and the suffix.
    pub fn originals<'n>(&self, name: &'n str) -> impl Iterator<Item = (&'n str, &'static str)> {
        name.rmatch_indices('.').filter_map(move |(dot, _)| {
            let (original, ending) = name.split_at(dot);
            let mut suffixes = self.0.iter().flat_map(|each| each.suffixes(original));
            let suffix = suffixes.find(|suffix| names::compare(suffix, ending).is_eq())?;
            Some((original, *suffix))
        })
    }
}
