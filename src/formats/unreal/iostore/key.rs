//! Finding an encrypted container's key among those that are on offer.

use sha1::{Digest, Sha1};

use super::container::{ChunkPlace, Container};
use super::directory::DirectoryIndex;
use crate::archive::Contents;
use crate::base::cursor::Cursor;
use crate::base::error::{Error, Kind, Result, fail};
use crate::codec::{AES_BLOCK, Cipher, Key};
use crate::formats::{Encrypted, ReadOptions};

/// More than one chunk is tried, since any one may be damaged.
const SAMPLES: usize = 4;

/// What trying a key on a chunk shows.
enum Evidence {
    Right(Key),
    Wrong,
    /// No key would help, since the chunk's codec is not supported.
    Undecodable(Error),
    /// The chunk has no hash, and is not compressed.
    None,
}

/// Gives `contents` its cipher, and decrypts `index`.
pub fn unlock(
    container: &Container,
    places: &[[u8; 10]],
    options: &ReadOptions,
    contents: &mut Contents,
    index: &mut [u8],
) -> Result<()> {
    if index.is_empty() && container.header.blocks == 0 {
        return Ok(());
    }
    let evidence = match options
        .all_keys()
        .find(|&key| opens_index(container, index, key))
    {
        Some(key) => Evidence::Right(key),
        // The index is missing or damaged, or else no key is right.
        None => try_on_chunks(container, places, options, contents)?,
    };
    match evidence {
        Evidence::Right(key) => {
            contents.use_proven_key(key);
            Cipher::new(key).decrypt(index, container.index_nonce(), 0);
            Ok(())
        }
        _ if !index.is_empty() => Err(options.no_key_for(Encrypted::Index)),
        _ if options.key_is_optional => Ok(()),
        Evidence::Undecodable(error) => Err(error.about("the key cannot be checked")),
        Evidence::None if !options.keys.is_empty() => fail!(
            Unsupported,
            "the key cannot be checked, since the container has no index, no hashes and nothing compressed"
        ),
        _ => Err(options.no_key_for(Encrypted::Files)),
    }
}

/// Under a wrong key the index is noise, which does not parse.
fn opens_index(container: &Container, index: &[u8], key: Key) -> bool {
    let decrypted = |bytes: &[u8]| {
        let mut bytes = bytes.to_vec();
        Cipher::new(key).decrypt(&mut bytes, container.index_nonce(), 0);
        bytes
    };
    // The length of the mount point rules out most keys, before megabytes are decrypted.
    let start = decrypted(index.get(..AES_BLOCK as usize).unwrap_or_default());
    let len = Cursor::new(&start, "the directory index").i32();
    let is_likely = len.is_ok_and(|len| (len.unsigned_abs() as usize) < index.len());
    is_likely && DirectoryIndex::parse(&decrypted(index)).is_ok()
}

fn try_on_chunks(
    container: &Container,
    places: &[[u8; 10]],
    options: &ReadOptions,
    contents: &mut Contents,
) -> Result<Evidence> {
    let mut so_far = Evidence::None;
    for sample in smallest_chunks(places) {
        for key in options.all_keys() {
            contents.cipher = Some(Cipher::new(key));
            let evidence = try_on_chunk(container, contents, sample, key);
            contents.cipher = None;
            match (evidence?, &so_far) {
                (Evidence::Right(key), _) => return Ok(Evidence::Right(key)),
                (Evidence::None, _) | (_, Evidence::Wrong) => {}
                (stronger, _) => so_far = stronger,
            }
        }
    }
    Ok(so_far)
}

/// A chunk of a few bytes could come out right by chance, so those come last.
fn smallest_chunks(places: &[[u8; 10]]) -> Vec<(u32, ChunkPlace)> {
    let mut smallest: Vec<(u32, ChunkPlace)> = Vec::new();
    for (chunk, place) in (0..).zip(places.iter().map(ChunkPlace::decode)) {
        if place.size > 0 {
            smallest.push((chunk, place));
            smallest.sort_by_key(|(_, place)| (place.size < AES_BLOCK, place.size));
            smallest.truncate(SAMPLES);
        }
    }
    smallest
}

/// `contents` must have the cipher of `key`.
fn try_on_chunk(
    container: &Container,
    contents: &Contents,
    (chunk, place): (u32, ChunkPlace),
    key: Key,
) -> Result<Evidence> {
    let mut sha1 = Sha1::new();
    let mut blake3 = blake3::Hasher::new();
    let mut is_compressed = false;
    let mut skip = (place.offset % container.header.block_size) as usize;
    let mut left = place.size as usize;
    for number in container.blocks_of(place) {
        let Ok(block) = container.block_at(number) else {
            return Ok(Evidence::None);
        };
        let bytes = match contents.decode_block(&block) {
            Ok(bytes) => bytes,
            Err(error) if error.kind == Kind::Unsupported => {
                return Ok(Evidence::Undecodable(error));
            }
            Err(error) if error.is_permanent() => return Ok(Evidence::Wrong),
            Err(error) => return Err(error),
        };
        let content = bytes.get(std::mem::take(&mut skip)..).unwrap_or_default();
        let content = &content[..content.len().min(left)];
        left -= content.len();
        sha1.update(content);
        blake3.update(content);
        is_compressed |= block.codec != 0;
    }
    Ok(match container.hash_of(chunk)? {
        Some(hash) if blake3.finalize().as_bytes().starts_with(&hash) => Evidence::Right(key),
        Some(hash) if sha1.finalize()[..] == hash => Evidence::Right(key),
        Some(_) => Evidence::Wrong,
        None if is_compressed => Evidence::Right(key),
        None => Evidence::None,
    })
}
