//! The cache's note of which version an address had, and how that version is cut into blocks.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Address;
use super::marks::Marks;
use crate::base::error::{Result, error};
use crate::base::text::fingerprint;

/// The unit of downloading and caching. It is part of the cache's format.
pub const BLOCK: u64 = 128 << 10;

/// The [`fingerprint`]s of some blocks, by their indexes.
pub type Fingerprints = BTreeMap<u64, String>;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Pin {
    /// The name of the cache's folder for this version's blocks.
    pub id: String,
    #[serde(flatten)]
    pub marks: Marks,
    /// The blocks that hold the archive's table. Release 0.1.0 did not note them.
    #[serde(default)]
    pub table: Option<Fingerprints>,
    /// Whether the table came from replies with several marks, so that not even `marks` are trusted.
    #[serde(default)]
    pub always_compare: bool,
}

impl Pin {
    /// Mounts that meet the same version get the same `id`, and so share its blocks.
    pub fn new(address: &Address, marks: Marks) -> Self {
        let facts = [
            &address.cache_key(),
            &marks.path_hash,
            &marks.len.to_string(),
            marks.etag.as_deref().unwrap_or_default(),
            marks.last_modified.as_deref().unwrap_or_default(),
        ];
        Self {
            id: fingerprint(facts.join("\n")),
            ..Self::unique(marks)
        }
    }

    /// A pin that shares no blocks with any earlier one.
    pub fn unique(marks: Marks) -> Self {
        Self {
            id: fingerprint(fastrand::u128(..).to_le_bytes()),
            marks,
            table: None,
            always_compare: false,
        }
    }

    /// The same blocks under the marks that the server gives them now, which saves comparing again.
    pub fn with_proven_marks(self, marks: &Marks) -> Self {
        Self {
            marks: marks.clone(),
            always_compare: false,
            ..self
        }
    }

    pub fn parse(note: &[u8]) -> Result<Self> {
        serde_json::from_slice(note)
            .map_err(|cause| error!(CacheDamaged, "the cache is damaged: {cause}"))
    }

    pub fn to_note(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("a pin has only strings and numbers")
    }

    pub fn block_key(&self, index: u64) -> String {
        format!("{}/{index}", self.id)
    }

    /// Every block but the last has [`BLOCK`] bytes.
    pub fn block_len(&self, index: u64) -> usize {
        let bytes = self.bytes_of(index, index);
        (bytes.end - bytes.start) as usize
    }

    /// Where the blocks from `first` to `last` are in the file.
    pub fn bytes_of(&self, first: u64, last: u64) -> Range<u64> {
        let start_of = |index: u64| index.saturating_mul(BLOCK).min(self.marks.len);
        start_of(first)..start_of(last.saturating_add(1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FIRST_RELEASE: &[u8] =
        br#"{"id":"f00d","place":"beef","len":131073,"etag":"\"1\"","last_modified":null}"#;

    #[test]
    fn a_note_of_the_first_release_is_read_and_gains_a_table() {
        let mut pin = Pin::parse(FIRST_RELEASE).unwrap();
        assert_eq!(pin.block_key(1), "f00d/1");
        assert_eq!(pin.marks.path_hash, "beef");
        assert!(pin.table.is_none() && !pin.always_compare);
        pin.table = Some([(1, fingerprint("table"))].into());
        assert!(Pin::parse(&pin.to_note()).unwrap() == pin);
    }

    #[test]
    fn blocks_end_with_the_file() {
        let pin = Pin::parse(FIRST_RELEASE).unwrap();
        let lengths = [0, 1, 2, u64::MAX].map(|index| pin.block_len(index));
        assert_eq!(lengths, [128 << 10, 1, 0, 0]);
        assert_eq!(pin.bytes_of(0, 1), 0..131_073);
    }
}
