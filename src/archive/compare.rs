//! Whether two members, of any two archives, have the same content.
//!
//! People edit archives in place, which leaves the stored hashes as they were. So two local
//! members are compared byte by byte, whatever their hashes say. The hash of a member on a server
//! is trusted, since that saves downloading it.

use bytes::{Buf, Bytes};

use super::Archive;
use super::checksum::{Algorithm, Checksum, Coverage};
use super::decode::Reuse;
use super::member::{Block, Member, Place, block_numbers};
use crate::base::error::Result;

/// A hash that is cut shorter than this proves nothing by being equal.
const SHORTEST_PROOF: usize = 16;

/// A member with its archive.
#[derive(Clone, Copy)]
pub struct ArchivedFile<'a> {
    pub archive: &'a Archive,
    pub index: u32,
}

impl ArchivedFile<'_> {
    pub fn size(self) -> u64 {
        self.member().size
    }

    /// Reading an archive's members in the order of this number decodes nothing twice.
    pub fn solid_offset(self) -> u64 {
        self.archive.solid_offset(self.index)
    }

    pub fn has_same_content(self, other: Self) -> Result<bool> {
        if self.size() != other.size() {
            return Ok(false);
        }
        if self.size() == 0 || self.is_itself(other) {
            return Ok(true);
        }
        let is_any_remote = self.archive.is_remote() || other.archive.is_remote();
        if is_any_remote && self.has_trusted_hash() && other.has_trusted_hash() {
            let verdict = compare_hashes(&self.hashes()?, &other.hashes()?);
            match verdict {
                HashVerdict::Same => return Ok(true),
                HashVerdict::Different => return Ok(false),
                HashVerdict::SameStoredBytes if self.decodes_like(other)? => return Ok(true),
                HashVerdict::SameStoredBytes | HashVerdict::Unknown => {}
            }
        }
        self.reads_like(other)
    }

    fn member(self) -> Member {
        *self.archive.member(self.index)
    }

    fn has_trusted_hash(self) -> bool {
        let archive = self.archive;
        archive.has_checksums() && (archive.is_remote() || archive.verify(self.index).is_ok())
    }

    /// Whether both are one member of one archive, which was opened twice.
    fn is_itself(self, other: Self) -> bool {
        let identities = |file: Self| {
            let parts = file.archive.contents.parts.iter();
            parts.map(|part| part.identity()).collect::<Vec<_>>()
        };
        self.index == other.index
            && self.archive.source.len() == other.archive.source.len()
            && identities(self) == identities(other)
    }

    fn hashes(self) -> Result<Vec<Hash>> {
        let member = self.member();
        let is_plain = !member.is_compressed() && !member.encrypted;
        let describe = |checksum: Checksum| {
            let is_of_content = is_plain || checksum.covers == Coverage::Content;
            Hash {
                algorithm: checksum.algorithm,
                value: checksum.value,
                is_of_content,
                input_len: if is_of_content {
                    member.size
                } else {
                    member.stored
                },
            }
        };
        let checksums = self.named(self.archive.checksums(self.index))?;
        Ok(checksums.into_iter().map(describe).collect())
    }

    /// Whether equal stored bytes would give equal content: the key, codec and blocks are alike.
    fn decodes_like(self, other: Self) -> Result<bool> {
        let key = self.archive.contents.proven_key;
        let has_same_key = key.is_some() && key == other.archive.contents.proven_key;
        if self.member().encrypted && !has_same_key {
            return Ok(false);
        }
        let (block_size, skip) = match (self.place()?, other.place()?) {
            (Place::Stored(own), Place::Stored(others)) => {
                return Ok(own.encryption == others.encryption);
            }
            (
                Place::Blocks { block_size, skip },
                Place::Blocks {
                    block_size: other_size,
                    skip: other_skip,
                },
            ) if block_size == other_size && skip == other_skip => (block_size, skip),
            _ => return Ok(false),
        };
        for number in block_numbers(&(0..self.size()), block_size, skip) {
            if self.block_recipe(number)? != other.block_recipe(number)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn place(self) -> Result<Place> {
        let contents = &self.archive.contents;
        self.named(contents.layout.place(contents, self.index))
    }

    /// All that decides what a block decodes to, apart from the member's stored bytes and the key.
    fn block_recipe(self, number: u64) -> Result<impl PartialEq> {
        let contents = &self.archive.contents;
        let block = contents.layout.block(contents, self.index, number);
        let Block {
            extent,
            codec,
            size,
        } = self.named(block)?;
        let codec = contents.codecs.get(usize::from(codec)).cloned();
        let start = extent.offset.wrapping_sub(self.member().offset);
        Ok((codec, size, start, extent.len, extent.encryption))
    }

    fn reads_like(self, other: Self) -> Result<bool> {
        let chunk_size = |file: Self| file.archive.chunk_size(file.index);
        let len = chunk_size(self).max(chunk_size(other));
        for offset in (0..self.size()).step_by(len as usize) {
            let range = offset..self.size().min(offset.saturating_add(len));
            let read = |file: Self| {
                let pieces = file
                    .archive
                    .decode(file.index, range.clone(), Reuse::Unlikely);
                file.named(pieces)
            };
            if !are_equal(read(self)?, read(other)?) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Says in an error which of the two archives is at fault.
    fn named<T>(self, outcome: Result<T>) -> Result<T> {
        outcome.map_err(|error| error.about(&self.archive.name))
    }
}

/// One way to read the hash that is stored for a member. Some formats leave several open.
#[derive(Clone)]
struct Hash {
    algorithm: Algorithm,
    value: Vec<u8>,
    /// Whether the hash is of the content, and not of compressed or encrypted bytes.
    is_of_content: bool,
    input_len: u64,
}

#[derive(Debug, PartialEq, Eq)]
enum HashVerdict {
    Same,
    Different,
    /// The contents are equal if both members are decoded in the same way.
    SameStoredBytes,
    Unknown,
}

/// Gives only a verdict that holds whichever reading of each hash is the true one.
fn compare_hashes(own: &[Hash], others: &[Hash]) -> HashVerdict {
    let pairs = || own.iter().flat_map(|a| others.iter().map(move |b| (a, b)));
    let differ_in_content = |(a, b): (&Hash, &Hash)| {
        let are_comparable = a.algorithm == b.algorithm && a.value.len() == b.value.len();
        are_comparable && a.is_of_content && b.is_of_content && a.value != b.value
    };
    if pairs().next().is_some() && pairs().all(differ_in_content) {
        return HashVerdict::Different;
    }
    if !pairs().all(|(a, b)| a.value == b.value && a.value.len() >= SHORTEST_PROOF) {
        return HashVerdict::Unknown;
    }
    // The values are equal, so both come from the same algorithm and the same input.
    let possible =
        pairs().filter(|(a, b)| a.algorithm == b.algorithm && a.input_len == b.input_len);
    let mut verdict = HashVerdict::Unknown;
    for (a, b) in possible {
        if !a.is_of_content || !b.is_of_content {
            return HashVerdict::SameStoredBytes;
        }
        verdict = HashVerdict::Same;
    }
    verdict
}

/// Compares two runs of bytes that may be cut into pieces at different places.
fn are_equal(own: Vec<Bytes>, others: Vec<Bytes>) -> bool {
    let mut others = others.into_iter().filter(|piece| !piece.is_empty());
    let mut other = Bytes::new();
    for mut piece in own {
        while !piece.is_empty() {
            if other.is_empty() {
                let Some(next) = others.next() else {
                    return false;
                };
                other = next;
            }
            let len = piece.len().min(other.len());
            if piece[..len] != other[..len] {
                return false;
            }
            piece.advance(len);
            other.advance(len);
        }
    }
    other.is_empty() && others.next().is_none()
}

#[cfg(test)]
mod tests {
    use super::HashVerdict::{Different, Same, SameStoredBytes, Unknown};
    use super::*;

    fn of_content(algorithm: Algorithm, value: u8) -> Hash {
        let len = if algorithm == Algorithm::Crc32 { 4 } else { 20 };
        Hash {
            algorithm,
            value: vec![value; len],
            is_of_content: true,
            input_len: 100,
        }
    }

    fn plain(value: u8) -> Vec<Hash> {
        vec![of_content(Algorithm::Sha1, value)]
    }

    /// A hash that may be of the stored bytes or of the content.
    fn compressed(value: u8) -> Vec<Hash> {
        let content = of_content(Algorithm::Sha1, value);
        let stored = Hash {
            is_of_content: false,
            input_len: 40,
            ..content.clone()
        };
        vec![stored, content]
    }

    #[test]
    fn hashes_of_the_content_settle_it_both_ways() {
        assert_eq!(compare_hashes(&plain(1), &plain(1)), Same);
        assert_eq!(compare_hashes(&plain(1), &plain(2)), Different);
        assert_eq!(compare_hashes(&plain(1), &compressed(1)), Same);
    }

    #[test]
    fn hashes_of_stored_bytes_prove_no_difference() {
        assert_eq!(
            compare_hashes(&compressed(1), &compressed(1)),
            SameStoredBytes
        );
        assert_eq!(compare_hashes(&compressed(1), &compressed(2)), Unknown);
        assert_eq!(compare_hashes(&plain(1), &compressed(2)), Unknown);
    }

    #[test]
    fn a_crc_proves_only_a_difference() {
        let crc = |value| [of_content(Algorithm::Crc32, value)];
        assert_eq!(compare_hashes(&crc(1), &crc(2)), Different);
        assert_eq!(compare_hashes(&crc(1), &crc(1)), Unknown);
        assert_eq!(compare_hashes(&crc(1), &plain(2)), Unknown);
    }

    #[test]
    fn a_hash_of_an_unstated_algorithm_proves_only_equality() {
        let either = |value| {
            [Algorithm::Sha1, Algorithm::Blake3].map(|algorithm| of_content(algorithm, value))
        };
        assert_eq!(compare_hashes(&either(1), &either(1)), Same);
        assert_eq!(compare_hashes(&either(1), &either(2)), Unknown);
    }

    #[test]
    fn a_missing_hash_proves_nothing() {
        assert_eq!(compare_hashes(&[], &plain(1)), Unknown);
        assert_eq!(compare_hashes(&[], &[]), Unknown);
    }

    #[test]
    fn pieces_are_compared_however_they_are_cut() {
        let cut = |text: &'static str| text.split('|').map(Bytes::from).collect();
        assert!(are_equal(cut("ab|cde||f"), cut("a|bcdef|")));
        assert!(!are_equal(cut("ab|cde"), cut("a|bcdx")));
        assert!(!are_equal(cut("ab"), cut("ab|c")));
        assert!(!are_equal(cut("abc"), cut("ab")));
    }
}
