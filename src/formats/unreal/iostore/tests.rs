//! Whole containers, from bytes in memory.

use super::without_partition_number;
use crate::base::error::{Kind, Result};
use crate::codec::Key;
use crate::formats::ReadOptions;
use crate::formats::testing::{expected, files_of};
use crate::samples::iostore::{Built, Container, Encryption, SHADER, chunk_id};
use crate::samples::unreal::KEY;
use crate::samples::{Bytes, noise};
use crate::source::Source;

/// The places follow the header and the ids of [`members`].
const PLACES: usize = 144 + 2 * 12;

fn members() -> [(&'static str, Vec<u8>); 2] {
    [("a/long", noise(1, 150)), ("short", noise(2, 20))]
}

fn container(version: u8, codec: &'static str, encryption: Encryption) -> Container {
    Container {
        block_size: 64,
        encryption,
        ..Container::new(version, codec, &members())
    }
}

fn read(built: &Built, options: &ReadOptions) -> Result<Vec<(String, Vec<u8>)>> {
    let files = [
        ("a.utoc", &built.table[..]),
        ("a.ucas", &built.partitions[0]),
    ];
    files_of(&Source::memory_with_siblings(&files), options)
}

fn with_key() -> ReadOptions {
    ReadOptions {
        keys: vec![Key([7; 32]), Key(KEY.as_bytes().try_into().unwrap())],
        ..ReadOptions::default()
    }
}

#[test]
fn a_chunk_may_start_inside_a_block_that_another_has_too() {
    let mut built = container(8, "Zlib", Encryption::None).build();
    built.table[PLACES + 10..][..10].copy_from_slice(&[0, 0, 0, 0, 60, 0, 0, 0, 0, 80]);
    let long = noise(1, 150);
    let last_meta = built.table.len() - 24;
    built.table[last_meta..][..20].copy_from_slice(&blake3::hash(&long[60..140]).as_bytes()[..20]);
    let files = read(&built, &ReadOptions::default()).unwrap();
    assert_eq!(
        files,
        expected(&[("a/long", &long[..]), ("short", &long[60..140])])
    );
}

#[test]
fn a_chunk_that_is_longer_than_its_blocks_is_never_served() {
    for size in [21, 200] {
        let mut built = container(8, "", Encryption::None).build();
        built.table[PLACES + 19] = size;
        let refusal = read(&built, &ReadOptions::default()).unwrap_err();
        assert!(refusal.to_string().contains("block"), "{refusal}");
    }
}

#[test]
fn unknown_flags_reserved_bytes_and_a_longer_file_are_ignored() {
    let mut built = container(2, "Zlib", Encryption::None).build();
    built.table[80] = 0xE0;
    built.table[81..144].fill(0xFF);
    built.table[52..56].fill(0xFF);
    built.table.extend([0xFF; 40]);
    assert_eq!(
        read(&built, &ReadOptions::default()).unwrap(),
        expected(&members())
    );
}

#[test]
fn a_damaged_index_is_told_from_a_wrong_key_and_salvaged_by_id() {
    let mut built = container(8, "", Encryption::Ecb).build();
    let block_records_end = PLACES + 2 * 10 + 5 * 4 + 4 * 12;
    built.table[block_records_end] ^= 1;
    let mut options = with_key();
    assert_eq!(
        read(&built, &options).unwrap_err().kind,
        Kind::PartlyDamaged
    );

    options.salvage = true;
    let salvaged = read(&built, &options).unwrap();
    assert_eq!(salvaged.len(), 2);
    assert!(
        salvaged
            .iter()
            .all(|(path, _)| path.starts_with(".iostore/a/"))
    );
    assert!(salvaged.iter().any(|(_, bytes)| *bytes == noise(1, 150)));

    options.keys.pop();
    assert_eq!(read(&built, &options).unwrap_err().kind, Kind::WrongKey);
}

#[test]
fn a_table_that_lost_only_hashes_at_its_end_can_be_salvaged() {
    let mut options = with_key();
    for encryption in [Encryption::None, Encryption::Ctr] {
        let mut built = container(10, "Zlib", encryption).build();
        built.table.truncate(built.table.len() - 30);
        options.salvage = false;
        let refusal = read(&built, &options).unwrap_err();
        assert!(refusal.to_string().contains("cut short"), "{refusal}");
        options.salvage = true;
        assert_eq!(read(&built, &options).unwrap(), expected(&members()));
    }
}

#[test]
fn a_wrong_count_is_not_salvaged_as_a_lost_end() {
    const HASH_SEEDS: usize = 84;
    let mut built = container(8, "", Encryption::None).build();
    // Three more seeds move the block records by exactly one.
    built.table[HASH_SEEDS] += 3;
    let options = ReadOptions {
        salvage: true,
        ..ReadOptions::default()
    };
    let refusal = read(&built, &options).unwrap_err();
    assert!(refusal.to_string().contains("cut short"), "{refusal}");
}

#[test]
fn too_many_partitions_are_refused_by_the_limit() {
    const PARTITIONS: usize = 52;
    let mut built = container(8, "", Encryption::None).build();
    built.table[PARTITIONS..][..4].copy_from_slice(&4097_u32.to_le_bytes());
    let refusal = read(&built, &ReadOptions::default()).unwrap_err();
    assert!(refusal.to_string().contains("limit of 4,096"), "{refusal}");
}

#[test]
fn a_remembered_key_is_used_only_where_the_container_proves_it() {
    let mut no_index = Container::empty(10, "").with_chunk(chunk_id(1, SHADER), None, noise(1, 40));
    no_index.encryption = Encryption::Ctr;
    let mut built = no_index.build();
    let options = ReadOptions {
        remembered_keys: with_key().keys,
        ..ReadOptions::default()
    };
    assert_eq!(read(&built, &options).unwrap()[0].1, noise(1, 40));

    let meta = built.table.len() - 24;
    built.table[meta..].fill(0);
    assert_eq!(read(&built, &options).unwrap_err().kind, Kind::KeyMissing);
    assert_eq!(
        read(&built, &with_key()).unwrap_err().kind,
        Kind::Unsupported
    );
}

#[test]
fn an_unsupported_codec_is_not_taken_for_a_wrong_key() {
    let mut no_index =
        Container::empty(8, "Secret").with_chunk(chunk_id(1, SHADER), None, noise(1, 40));
    no_index.encryption = Encryption::Ecb;
    let refusal = read(&no_index.build(), &with_key()).unwrap_err();
    assert!(refusal.to_string().contains("\"Secret\""), "{refusal}");
}

#[test]
fn only_a_number_after_the_suffix_makes_a_partition() {
    assert_eq!(without_partition_number("a_S12"), Some("a"));
    assert_eq!(without_partition_number("a_s"), None);
    assert_eq!(without_partition_number("pakchunk1"), None);
}

#[test]
fn it_withstands_mutation() {
    let signed = Container {
        signed: true,
        ..container(2, "", Encryption::None)
    };
    let shader = container(8, "Zlib", Encryption::None).with_chunk(chunk_id(1, SHADER), None, "x");
    let samples = [signed, shader, container(10, "LZ4", Encryption::Ctr)].map(|container| {
        let built = container.build();
        let data = Bytes::default().u16s(&[built.partitions[0].len() as u16]);
        data.raw(&built.partitions[0]).raw(built.table).0
    });
    crate::mutation::withstands("iostore", crate::fuzzing::iostore, &samples);
}
