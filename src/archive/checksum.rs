//! The hashes and CRCs that archives store for their members.

use sha1::{Digest, Sha1};

use crate::base::error::{Error, error};

#[derive(Clone, PartialEq, Eq)]
pub struct Checksum {
    pub algorithm: Algorithm,
    pub covers: Coverage,
    /// A hash may be cut short. A CRC is little-endian.
    pub value: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Algorithm {
    Sha1,
    Blake3,
    Crc32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coverage {
    /// The bytes as they lie in the archive, compressed and encrypted.
    StoredBytes,
    Content,
}

pub enum Hasher {
    Sha1(Sha1),
    Blake3(Box<blake3::Hasher>),
    Crc32(crc32fast::Hasher),
}

impl Checksum {
    pub fn crc32(crc: u32, covers: Coverage) -> Self {
        Self {
            algorithm: Algorithm::Crc32,
            covers,
            value: crc.to_le_bytes().to_vec(),
        }
    }

    pub(super) fn hasher(&self) -> Hasher {
        match self.algorithm {
            Algorithm::Sha1 => Hasher::Sha1(Sha1::new()),
            Algorithm::Blake3 => Hasher::Blake3(Box::default()),
            Algorithm::Crc32 => Hasher::Crc32(crc32fast::Hasher::new()),
        }
    }

    /// Whether this is the checksum of all that `hasher` has been given.
    pub(super) fn matches(&self, hasher: &Hasher) -> bool {
        let value = &self.value;
        match hasher {
            Hasher::Sha1(sha1) => sha1.clone().finalize().starts_with(value),
            Hasher::Blake3(blake3) => blake3.finalize().as_bytes().starts_with(value),
            Hasher::Crc32(crc) => crc.clone().finalize().to_le_bytes().starts_with(value),
        }
    }

    pub(super) fn mismatch(&self) -> Error {
        let name = match self.algorithm {
            Algorithm::Sha1 => "SHA-1",
            Algorithm::Blake3 => "BLAKE3 hash",
            Algorithm::Crc32 => "CRC-32",
        };
        error!(
            HashMismatch,
            "the member is damaged: its {name} does not match"
        )
    }
}

impl Hasher {
    pub fn update(&mut self, bytes: &[u8]) {
        match self {
            Self::Sha1(hasher) => hasher.update(bytes),
            Self::Blake3(hasher) => {
                hasher.update(bytes);
            }
            Self::Crc32(hasher) => hasher.update(bytes),
        }
    }
}
