//! A package's table of names, and the ids that are hashes of names.

use std::borrow::Cow;
use std::collections::HashMap;
use std::mem;

use bytes::Bytes;

use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};
use crate::base::limits;

/// This keeps many uses of one huge name from filling the memory.
const MAX_BYTES_READ: usize = 4096;
/// The engine's own limit on a name, in UTF-16 units.
const MAX_UNITS_WRITTEN: usize = 1023;
/// Going through a table so many times costs about as much as making its index.
const SCANS_BEFORE_INDEX: usize = 64;

/// An FName: a text from the package's table, and perhaps a numeric suffix.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Name {
    pub index: u32,
    /// 0 for no suffix, and otherwise one more than the suffix.
    pub number: u32,
}

impl Name {
    pub fn read(cursor: &mut Cursor) -> Result<Self> {
        Ok(Self {
            index: cursor.u32()?,
            number: cursor.u32()?,
        })
    }

    /// Reads the form in Zen headers, whose top two bits say which table is meant.
    pub fn read_mapped(cursor: &mut Cursor) -> Result<Self> {
        let mut name = Self::read(cursor)?;
        name.index &= 0x3FFF_FFFF;
        Ok(name)
    }

    pub fn to_bytes(self) -> [u8; 8] {
        (u64::from(self.number) << 32 | u64::from(self.index)).to_le_bytes()
    }
}

/// Objects share names for free, so without a bound a small table could spell gigabytes.
pub fn check_text<'a>(names: impl Iterator<Item = &'a str>, objects: usize) -> Result<()> {
    let longest = names.map(str::len).max().unwrap_or(0);
    if longest.saturating_mul(objects) > limits::NAME_BYTES {
        fail!(
            Unsupported,
            "the names of its objects may take more than the limit of 512 MiB"
        );
    }
    Ok(())
}

/// Names are only ever appended, since exports hold their indexes.
#[derive(Clone, Default)]
pub struct Names {
    /// All the texts, end to end.
    text: String,
    ends: Vec<usize>,
    pub(super) stored: Stored,
    lookup: Lookup,
}

/// Finds a text in a table. Most tables are searched only a few times, and so never get an index.
#[derive(Clone, Default)]
struct Lookup {
    scans: usize,
    /// The first index of each of the first `indexed` texts.
    indexes: HashMap<String, u32>,
    indexed: usize,
}

/// The names that were read, as they were read. A text tells neither its encoding nor its hashes.
#[derive(Clone, Default)]
pub(super) struct Stored {
    pub count: usize,
    pub texts: Bytes,
    /// These two are empty where the form has them between the texts.
    pub hashes: Bytes,
    pub lengths: Bytes,
}

impl Names {
    /// A table with the same texts, which is yet to be stored in any form.
    pub fn copy_texts(&self) -> Self {
        Self {
            text: self.text.clone(),
            ends: self.ends.clone(),
            ..Self::default()
        }
    }

    /// Makes room for `count` more texts, which have so many `bytes` together.
    pub(super) fn reserve(&mut self, count: usize, bytes: usize) {
        self.ends.reserve(count);
        self.text.reserve(bytes);
    }

    /// Appends a text, even if the table has it already.
    pub fn push(&mut self, text: &str) -> Result<()> {
        if text.len() > MAX_BYTES_READ {
            fail!(
                Damaged,
                "the package is damaged: its name table holds something that is not a name"
            );
        }
        // Modders overwrite names in place, and fill up what is left with NULs.
        let end = text.find('\0').unwrap_or(text.len());
        self.text.push_str(&text[..end]);
        self.ends.push(self.text.len());
        Ok(())
    }

    /// The FName that spells `spelt`, whose text is appended if the table lacks it.
    pub fn find_or_add(&mut self, spelt: &str) -> Result<Name> {
        let (text, number) = split_number(spelt);
        let index = self.index_or_add(text)?;
        Ok(Name { index, number })
    }

    /// The index of `text`, which is appended if the table lacks it.
    pub fn index_or_add(&mut self, text: &str) -> Result<u32> {
        let is_too_long =
            text.len() > MAX_UNITS_WRITTEN && text.encode_utf16().count() > MAX_UNITS_WRITTEN;
        if is_too_long || text.contains('\0') {
            fail!(
                Unsupported,
                "a name has at most 1,023 characters, and none of them is NUL"
            );
        }
        if let Some(index) = self.index_of(text) {
            return Ok(index);
        }
        let index = self.count() as u32;
        self.push(text)?;
        Ok(index)
    }

    fn index_of(&mut self, text: &str) -> Option<u32> {
        if self.lookup.scans < SCANS_BEFORE_INDEX {
            self.lookup.scans += 1;
            let mut start = 0;
            let is_text = |&end: &usize| {
                let start = mem::replace(&mut start, end);
                end - start == text.len() && self.text[start..end] == *text
            };
            return self.ends.iter().position(is_text).map(|it| it as u32);
        }
        for index in self.lookup.indexed..self.count() {
            let own = self.text_at(index).to_owned();
            self.lookup.indexes.entry(own).or_insert(index as u32);
        }
        self.lookup.indexed = self.count();
        self.lookup.indexes.get(text).copied()
    }

    pub fn count(&self) -> usize {
        self.ends.len()
    }

    /// The texts in the order of their indexes.
    pub fn texts(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.count()).map(|index| self.text_at(index))
    }

    /// The texts that were appended since the table was read.
    pub fn appended(&self) -> impl ExactSizeIterator<Item = &str> {
        (self.stored.count..self.count()).map(|index| self.text_at(index))
    }

    fn text_at(&self, index: usize) -> &str {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.text[start..self.ends[index]]
    }

    /// The text of `name` without its suffix.
    pub fn text(&self, name: Name) -> Result<&str> {
        if name.index as usize >= self.count() {
            fail!(
                Damaged,
                "the package is damaged: it uses a name that is not in its table"
            );
        }
        Ok(self.text_at(name.index as usize))
    }

    /// Whether `name` is spelt so, in any case of letters, as the engine compares names.
    pub fn spells(&self, name: Name, spelt: &str) -> bool {
        self.spell(name)
            .is_ok_and(|own| own.eq_ignore_ascii_case(spelt))
    }

    /// The text of `name` with its suffix, as in `Rock_2`.
    pub fn spell(&self, name: Name) -> Result<Cow<'_, str>> {
        let text = self.text(name)?;
        Ok(match name.number.checked_sub(1) {
            Some(suffix) => format!("{text}_{suffix}").into(),
            None => text.into(),
        })
    }
}

/// The text and the [`Name::number`] of a name. A suffix with a leading zero stays in the text.
pub fn split_number(spelt: &str) -> (&str, u32) {
    if let Some((text, digits)) = spelt.rsplit_once('_')
        && let Ok(suffix) = digits.parse::<u32>()
        && suffix < i32::MAX.cast_unsigned()
        && suffix.to_string() == digits
        && !text.is_empty()
    {
        return (text, suffix + 1);
    }
    (spelt, 0)
}

/// The id by which IoStore knows the package with a name such as `/Game/Ships/Brig`.
pub fn package_id(name: &str) -> u64 {
    let mut bytes = Vec::with_capacity(2 * name.len());
    for unit in name.encode_utf16() {
        // The engine folds only A to Z.
        let folded = u8::try_from(unit).map_or(unit, |byte| byte.to_ascii_lowercase().into());
        bytes.extend_from_slice(&folded.to_le_bytes());
    }
    cityhasher::hash(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_ignore_the_case_of_ascii_letters_only() {
        assert_eq!(package_id("/Game/A"), 0x4553_6791_432B_D5D0);
        assert_eq!(package_id("/GAME/a"), package_id("/Game/A"));
        assert_ne!(package_id("/Game/Đ"), package_id("/Game/đ"));
    }

    #[test]
    fn a_name_is_added_once_and_spelt_as_it_was_given() {
        let mut names = Names::default();
        for spelt in [
            "Rock_2", "Rock", "Rock_0", "Rock_02", "Rock_+2", "_2", "rock",
        ] {
            let name = names.find_or_add(spelt).unwrap();
            assert_eq!(names.spell(name).unwrap(), spelt);
        }
        let texts = Vec::from_iter(names.texts());
        assert_eq!(texts, ["Rock", "Rock_02", "Rock_+2", "_2", "rock"]);
        assert!(names.find_or_add(&"a".repeat(1024)).is_err());
    }

    #[test]
    fn a_repeated_text_is_found_at_its_first_place_with_and_without_the_index() {
        let mut names = Names::default();
        for text in ["Rock", "Tree", "Tree"] {
            names.push(text).unwrap();
        }
        for round in 0..SCANS_BEFORE_INDEX as u32 {
            let new = format!("Bush{round}");
            assert_eq!(names.index_or_add("Tree").unwrap(), 1);
            assert_eq!(names.index_or_add(&new).unwrap(), 3 + round);
            assert_eq!(names.index_or_add(&new).unwrap(), 3 + round);
        }
    }
}
