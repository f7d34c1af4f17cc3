//! Whole paks, read from memory.

use sha1::{Digest, Sha1};

use crate::archive::{Archive, Coverage};
use crate::base::error::Kind;
use crate::codec::Key;
use crate::formats::ReadOptions;
use crate::formats::testing::{expected, files, files_of, open};
use crate::samples::noise;
use crate::samples::unreal::{Content, KEY, Pak};
use crate::source::Source;
use crate::{fuzzing, mutation};

fn members() -> [(&'static str, Vec<u8>); 4] {
    [
        ("a/b/long.bin", noise(1, 300)),
        ("a/B.txt", noise(2, 40)),
        ("a/c.txt", noise(3, 1)),
        ("ёж", Vec::new()),
    ]
}

fn key() -> Key {
    Key(KEY.as_bytes().try_into().unwrap())
}

/// A pak of one compressed member, without a hash over its index, so that tests can edit that.
fn editable(version: u32, codec: &'static str, content: &[u8]) -> Vec<u8> {
    let pak = Pak {
        hash_indexes: false,
        ..Pak::new(version, codec, &[("a", content)])
    };
    pak.build()
}

/// Where the record of the member `a` starts in the index of version 9 or less.
fn record_in_index(pak: &[u8]) -> usize {
    let name = b"\x02\0\0\0a\0";
    pak.windows(name.len())
        .rposition(|bytes| bytes == name)
        .unwrap()
        + name.len()
}

fn archive_of(pak: &[u8]) -> Archive {
    let options = ReadOptions::default();
    open(&Source::memory("a.pak", pak), &options).unwrap().0
}

#[test]
fn a_hash_may_cover_the_content_but_an_altered_member_fails_both_ways() {
    let content = noise(1, 9000);
    let mut pak = editable(8, "Zlib", &content);
    assert_eq!(
        archive_of(&pak).verify(0).unwrap(),
        Some(Coverage::StoredBytes)
    );

    let hash_at = record_in_index(&pak) + 28;
    pak[hash_at..][..20].copy_from_slice(&Sha1::digest(&content));
    assert_eq!(archive_of(&pak).verify(0).unwrap(), Some(Coverage::Content));

    let mut altered = editable(8, "Zlib", &noise(2, 9000));
    let hash_at = record_in_index(&altered) + 28;
    altered[hash_at..][..20].copy_from_slice(&Sha1::digest(&content));
    let error = archive_of(&altered).verify(0).unwrap_err();
    assert!(error.to_string().contains("its SHA-1 does not match"));
}

#[test]
fn an_old_method_that_is_only_a_hint_means_the_games_own_codec() {
    let content = noise(1, 9000);
    for (codec, method) in [("LZ4", 0x10), ("LZ4", 0x20), ("LZ4", 0x14), ("Zlib", 0x11)] {
        let mut pak = editable(4, codec, &content);
        let method_at = record_in_index(&pak) + 24;
        pak[method_at] = method;
        assert_eq!(files(&pak).unwrap(), expected(&[("a", &content)]));
    }
}

#[test]
fn an_index_that_matches_its_hash_but_does_not_parse_is_a_games_own_format() {
    // The count of entries, the length of the name, and the offset of the data.
    for distance in [-7, -3, 6] {
        let mut pak = editable(3, "", b"content");
        let at = record_in_index(&pak).strict_add_signed(distance);
        pak[at] = 0x70;
        let unhashed = files(&pak).unwrap_err().to_string();
        assert!(unhashed.contains("damaged"), "{unhashed}");

        let footer_at = pak.len() - 44;
        let index_at = u64::from_le_bytes(pak[footer_at + 8..][..8].try_into().unwrap());
        let hash = Sha1::digest(&pak[index_at as usize..footer_at]);
        pak[footer_at + 24..].copy_from_slice(&hash);
        let hashed = files(&pak).unwrap_err().to_string();
        assert!(
            hashed.contains("a game's own format") && !hashed.contains("damaged"),
            "{hashed}"
        );
    }
}

#[test]
fn a_doubtful_key_is_used_only_where_the_pak_proves_it() {
    let remembered = ReadOptions {
        remembered_keys: vec![Key([7; 32]), key()],
        ..ReadOptions::default()
    };
    let shortened = ReadOptions {
        shortened_keys: vec![key()],
        ..ReadOptions::default()
    };
    let read = |pak: Pak, options| files_of(&Source::memory("a.pak", &pak.build()), options);
    for (options, refusal) in [
        (&remembered, Kind::KeyMissing),
        (&shortened, Kind::WrongKey),
    ] {
        let index = Pak {
            encrypt_index: true,
            ..Pak::new(11, "", &members())
        };
        let compressed = Pak {
            encrypt_data: true,
            ..Pak::new(11, "Zlib", &members())
        };
        let stored = Pak {
            encrypt_data: true,
            ..Pak::new(11, "", &[("a.bin", noise(1, 300))])
        };
        assert_eq!(read(index, options).unwrap(), expected(&members()));
        assert_eq!(read(compressed, options).unwrap(), expected(&members()));
        assert_eq!(read(stored, options).unwrap_err().kind, refusal);
    }
}

#[test]
fn a_key_is_judged_by_packages_and_texts_where_nothing_is_compressed() {
    let package = [&[0xC1, 0x83, 0x2A, 0x9E][..], &[0xEE; 60]].concat();
    let utf16: Vec<u8> =
        "\u{FEFF}[Корабли]\r\n[/Script/Engine.GameEngine]\r\nbSmoothFrameRate=true"
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
    let open_with = |name: &str, content: &[u8], keys: &[Key]| {
        let pak = Pak {
            encrypt_data: true,
            ..Pak::new(11, "", &[("bin", &[0xEE; 99][..]), (name, content)])
        };
        let options = ReadOptions {
            keys: keys.to_vec(),
            ..ReadOptions::default()
        };
        let opened = open(&Source::memory("a.pak", &pak.build()), &options);
        opened.map(|(archive, _)| archive.has_unproved_key())
    };
    let wrong = Key([7; 32]);
    for (name, content) in [
        ("A.uasset", &package[..]),
        ("A.UMAP", &package),
        (
            "a.ini",
            b"[/Script/Engine.GameEngine]\r\nbSmoothFrameRate=true\r\n",
        ),
        ("wide.ini", &utf16),
    ] {
        assert!(
            !open_with(name, content, &[wrong, key()]).unwrap(),
            "{name}"
        );
        let refusal = open_with(name, content, &[wrong]).unwrap_err();
        assert_eq!(refusal.kind, Kind::WrongKey, "{name}");
    }
    // Neither of these shows anything, so the right key must not be refused for it.
    for (name, content) in [("a.bin", [0xEE; 99]), ("shift-jis.txt", [0x93; 99])] {
        assert!(open_with(name, &content, &[key()]).unwrap(), "{name}");
    }
}

#[test]
fn withstands_mutations() {
    // Without hashes, the damage gets past the check and into the index's parser.
    let pak = |version, codec| Pak {
        block_size: 50,
        hash_indexes: false,
        ..Pak::new(version, codec, &members()).with("gone", Content::Deleted)
    };
    let paks = [
        pak(1, "Zlib"),
        pak(3, "Gzip"),
        pak(7, "LZ4"),
        Pak {
            is_8a: true,
            encrypt_data: true,
            ..pak(8, "")
        },
        Pak {
            encrypt_index: true,
            ..pak(9, "Zlib")
        },
        Pak {
            encrypt_data: true,
            ..pak(11, "Zstd")
        },
        Pak {
            flat: true,
            ..pak(13, "Oodle")
        },
        Pak {
            ctr: true,
            plain: true,
            encrypt_data: true,
            ..pak(15, "LZ4")
        },
        Pak {
            ctr: true,
            flat: true,
            encrypt_data: true,
            encrypt_index: true,
            ..pak(15, "")
        },
    ];
    mutation::withstands("unreal", fuzzing::unreal, &paks.map(|pak| pak.build()));
}
