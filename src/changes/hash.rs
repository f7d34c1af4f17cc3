//! The hash by which the record knows an original.

use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};
use crate::volume::{Item, Volume};

/// The BLAKE3 hash of a file's bytes. The record has it in hex.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Hash(blake3::Hash);

impl Hash {
    /// Hashes a file or a view.
    pub fn of(volume: &Volume, item: Item, size: u64) -> Result<Self> {
        let mut hasher = blake3::Hasher::new();
        volume.read_whole(item, size, |piece| {
            hasher.update(piece);
            Ok::<_, Error>(())
        })?;
        Ok(hasher.finalize().into())
    }
}

impl From<blake3::Hash> for Hash {
    fn from(hash: blake3::Hash) -> Self {
        Self(hash)
    }
}

impl From<Hash> for String {
    fn from(hash: Hash) -> Self {
        hash.0.to_string()
    }
}

impl TryFrom<String> for Hash {
    type Error = blake3::HexError;

    fn try_from(hex: String) -> Result<Self, Self::Error> {
        hex.parse().map(Self)
    }
}
