//! Choosing the key where only the data is encrypted, for which the format has no check.
//!
//! The members have to tell. Under a wrong key a compressed block does not decode, a package has no
//! signature, and a text is not text. A pak with none of those takes its key on trust.

use std::collections::HashSet;

use crate::archive::{Contents, EntryKind, Member, Paths, Place, Table};
use crate::base::error::{Kind, Result, fail};
use crate::base::text::strip_suffix;
use crate::codec::{AES_BLOCK, Cipher, Key};
use crate::formats::unreal::package::MAGIC;
use crate::formats::{Encrypted, ReadOptions};

/// More than one member is tried, since any one may be damaged.
const COMPRESSED_SAMPLES: usize = 8;
const STORED_SAMPLES: usize = 32;
/// So much of the start of a stored member is looked at.
const SAMPLE_BYTES: u64 = 256;
/// So many more blocks of ASCII under one key than under another are no accident.
const CLEAR_LEAD: usize = 2;

const PACKAGES: [&str; 2] = [".uasset", ".umap"];
const TEXTS: [&str; 7] = [
    ".ini",
    ".txt",
    ".json",
    ".csv",
    ".xml",
    ".uproject",
    ".uplugin",
];

/// What a member's name says of its content.
#[derive(Clone, Copy)]
enum Expected {
    Package,
    Text,
}

/// What some content shows of the key that decrypted it. Of two, the later one counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Evidence {
    None,
    Wrong,
    Right,
}

/// Gives the table its cipher, if anything is encrypted.
pub fn choose(table: &mut Table, options: &ReadOptions) -> Result<()> {
    let contents = &mut table.contents;
    if samples(contents, 1, |_| true).is_empty() {
        return Ok(());
    }
    match try_keys(contents, &table.paths, options) {
        Err(error) if error.kind == Kind::KeyMissing && options.key_is_optional => {
            contents.cipher = None;
            Ok(())
        }
        outcome => outcome,
    }
}

fn try_keys(contents: &mut Contents, paths: &Paths, options: &ReadOptions) -> Result<()> {
    let can_be_decoded =
        |member: &Member| member.is_compressed() && contents.codec(member).is_supported();
    let compressed = samples(contents, COMPRESSED_SAMPLES, can_be_decoded);
    if !compressed.is_empty() {
        return use_key_that_decodes(contents, &compressed, options);
    }
    let telling = telling_members(contents, paths);
    let mut unjudged = Vec::new();
    for key in options.all_keys() {
        contents.cipher = Some(Cipher::new(key));
        match judge_by_content(contents, &telling)? {
            Evidence::Right => {
                contents.use_proven_key(key);
                return Ok(());
            }
            Evidence::Wrong if !options.salvage => {}
            Evidence::Wrong | Evidence::None => unjudged.push(key),
        }
    }
    let is_unjudged = |key: &Key| unjudged.contains(key);
    let given: Vec<Key> = options.keys.iter().copied().filter(is_unjudged).collect();
    let key = match given[..] {
        [] if !options.shortened_keys.iter().any(is_unjudged) => {
            return Err(options.no_key_for(Encrypted::Files));
        }
        [] => fail!(
            WrongKey,
            "the key is a text of over 32 characters, and nothing in this archive can show it to be right; if it is, give only its first 32"
        ),
        [key] => key,
        _ => least_noisy(contents, &given)?,
    };
    contents.cipher = Some(Cipher::new(key));
    log::warn!(
        "{}: the key could not be checked, since nothing that is encrypted is compressed, a package or a text; a wrong key gives noise",
        contents.part(0)?.location.shown()
    );
    Ok(())
}

/// The first few encrypted members that are `wanted`.
fn samples(contents: &Contents, count: usize, wanted: impl Fn(&Member) -> bool) -> Vec<u32> {
    let members = (0..).zip(&contents.members);
    let matching =
        members.filter(|(_, member)| member.encrypted && member.size > 0 && wanted(member));
    matching.map(|(index, _)| index).take(count).collect()
}

fn use_key_that_decodes(
    contents: &mut Contents,
    members: &[u32],
    options: &ReadOptions,
) -> Result<()> {
    for &member in members {
        let block = contents.layout.block(contents, member, 0)?;
        for key in options.all_keys() {
            contents.cipher = Some(Cipher::new(key));
            match contents.decode_block(&block) {
                Ok(_) => {
                    contents.use_proven_key(key);
                    return Ok(());
                }
                Err(error) if error.is_permanent() => {}
                Err(error) => return Err(error),
            }
        }
    }
    Err(options.no_key_for(Encrypted::Files))
}

/// The first few members that are stored encrypted, and whose names say what they hold.
fn telling_members(contents: &Contents, paths: &Paths) -> Vec<(u32, Expected)> {
    let telling = paths.entries.iter().filter_map(|entry| {
        let EntryKind::File(index) = entry.kind else {
            return None;
        };
        let member = contents.member(index);
        if !member.encrypted || member.is_compressed() || member.size < AES_BLOCK {
            return None;
        }
        let has = |suffix: &&str| strip_suffix(entry.path.of(&paths.text), suffix).is_some();
        if PACKAGES.iter().any(has) {
            return Some((index, Expected::Package));
        }
        TEXTS.iter().any(has).then_some((index, Expected::Text))
    });
    telling.take(STORED_SAMPLES).collect()
}

fn judge_by_content(contents: &Contents, members: &[(u32, Expected)]) -> Result<Evidence> {
    let mut strongest = Evidence::None;
    for &(member, expected) in members {
        let start = read_start(contents, member)?;
        strongest = strongest.max(match expected {
            Expected::Package if start.starts_with(&MAGIC) => Evidence::Right,
            Expected::Package => Evidence::Wrong,
            Expected::Text => judge_text(&start),
        });
    }
    // A file may be named wrongly, so a key stays in doubt if it makes sense of other files.
    if strongest == Evidence::Wrong && count_ascii_blocks(contents)? >= CLEAR_LEAD {
        return Ok(Evidence::None);
    }
    Ok(strongest)
}

/// Zeros count as text, for the sake of UTF-16. Noise gives a block of such text once in four
/// million times. Text in any other encoding has at least no control characters.
fn judge_text(start: &[u8]) -> Evidence {
    let is_plain = |byte: &u8| *byte == 0 || byte.is_ascii_graphic() || byte.is_ascii_whitespace();
    let blocks = start.chunks_exact(AES_BLOCK as usize);
    let count = blocks.len();
    let plain_blocks = blocks.filter(|block| block.iter().all(is_plain)).count();
    let is_utf16 = start.starts_with(b"\xFF\xFE") || start.starts_with(b"\xFE\xFF");
    let has_controls = start.iter().any(|byte| byte.is_ascii() && !is_plain(byte));
    if plain_blocks * 2 > count {
        Evidence::Right
    } else if has_controls && !is_utf16 {
        Evidence::Wrong
    } else {
        Evidence::None
    }
}

/// The one key under which the files' first bytes are clearly not noise.
fn least_noisy(contents: &mut Contents, keys: &[Key]) -> Result<Key> {
    let mut scores = Vec::new();
    for &key in keys {
        contents.cipher = Some(Cipher::new(key));
        scores.push((count_ascii_blocks(contents)?, key));
    }
    scores.sort();
    match scores[..] {
        [.., (second_best, _), (best, key)] if best >= second_best + CLEAR_LEAD => Ok(key),
        _ => fail!(
            Unsupported,
            "several keys were given, and nothing in this archive tells which is its own; give only that one"
        ),
    }
}

/// Sixteen bytes of noise are all ASCII once in 65,536 times, while text and headers mostly are.
fn count_ascii_blocks(contents: &Contents) -> Result<usize> {
    // ECB repeats a block under any key, so each counts once.
    let mut ascii_blocks = HashSet::new();
    for member in samples(contents, STORED_SAMPLES, |member| !member.is_compressed()) {
        let start = read_start(contents, member)?;
        let blocks = start.chunks_exact(AES_BLOCK as usize);
        ascii_blocks.extend(blocks.filter(|block| block.is_ascii()).map(<[u8]>::to_vec));
    }
    Ok(ascii_blocks.len())
}

fn read_start(contents: &Contents, member: u32) -> Result<Vec<u8>> {
    match contents.layout.place(contents, member)? {
        Place::Stored(extent) => contents.read_extent(&extent, 0..extent.len.min(SAMPLE_BYTES)),
        _ => Ok(Vec::new()),
    }
}
