//! Unreal paks: versions, codecs, keys and hashes.

use std::fs::{self, File};
use std::io::Read;

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::harness::{World, errno, files, private_memory, read_at};
use crate::samples::unreal::{Content, KEY, Pak};
use crate::samples::{Bytes, noise};

const WRONG_KEY: &str = "vutsrqponmlkjihgfedcba9876543210";

fn members() -> [(&'static str, Vec<u8>); 5] {
    [
        ("G/a/long", noise(1, 20_001)),
        ("G/a/exact", noise(2, 8192)),
        ("G/ab/地图.txt", noise(3, 17)),
        ("G/empty", Vec::new()),
        ("top", noise(4, 4096)),
    ]
}

fn flip(bytes: &mut [u8], at: usize) -> &[u8] {
    bytes[at] ^= 1;
    bytes
}

#[test]
fn every_version_is_read_with_every_codec_cipher_and_layout_that_it_has() {
    let w = World::new();
    for (version, is_8a) in (1..=15).map(|version| (version, false)).chain([(8, true)]) {
        let mut paks = Vec::new();
        for codec in ["", "Zlib", "Gzip", "LZ4", "Oodle", "Zstd"]
            .into_iter()
            .take(if version < 8 { 5 } else { 6 })
        {
            let pak = Pak {
                is_8a,
                ..Pak::new(version, codec, &members())
            };
            let encrypted = Pak {
                encrypt_data: version >= 3,
                encrypt_index: version >= 4,
                block_size: 5000,
                flat: version >= 13,
                ..pak.clone()
            };
            let ctr = Pak {
                ctr: version >= 15,
                ..encrypted.clone()
            };
            paks.extend([
                pak,
                encrypted,
                Pak {
                    plain: true,
                    ..ctr.clone()
                },
                Pak {
                    encrypt_index: false,
                    ..ctr
                },
            ]);
        }
        paks.iter().enumerate().for_each(|(number, pak)| {
            w.write(&format!("v{version}{is_8a}/{number}.pak"), pak.build())
        });
        let expected: Vec<_> = (0..paks.len())
            .flat_map(|number| members().map(|(path, bytes)| (format!("{number}/{path}"), bytes)))
            .collect();
        assert!(
            w.mounted(&format!(
                "v{version}{is_8a} --no-merge --verify --key {KEY}"
            )) == files(&expected),
            "version {version}"
        );
    }
}

#[test]
fn mount_points_line_paks_up_and_an_empty_pak_is_normal() {
    let w = World::new();
    w.write(
        "1.pak",
        Pak {
            mount_point: "../../../Game/Content/",
            ..Pak::new(11, "", &[("a", "1"), ("b", "1")])
        }
        .build(),
    );
    w.write(
        "2.pak",
        Pak {
            mount_point: "D:/game",
            ..Pak::new(3, "", &[("content/a", "2")])
        }
        .build(),
    );
    w.write(
        "3.pak",
        Pak {
            mount_point: "/",
            ..Pak::new(11, "", &members()[..0])
        }
        .build(),
    );
    w.write("3.utoc", "");
    assert_eq!(
        w.mounted("1.pak 2.pak 3.pak"),
        files(&[("Game/Content/a", "2"), ("Game/Content/b", "1")])
    );
    assert_eq!(
        w.run("pakfs list 3.pak")
            .warns("skipping 3.utoc: it lacks the signature"),
        ""
    );
}

#[test]
fn archives_and_members_may_pass_4_gib() {
    let (w, hole, block) = (World::new(), 5 << 30, noise(5, 4096).repeat(256));
    for version in [8, 11] {
        let pak = Pak {
            hole,
            block_size: 1 << 20,
            ..Pak::new(version, "Zstd", &members())
        };
        w.write_at(
            "a.pak",
            hole,
            pak.with("huge", Content::Repeated(block.clone(), 4100))
                .build(),
        );
        let m = w.mount("a.pak m");
        assert_eq!(fs::read(m.join("G/a/long")).unwrap(), members()[0].1);
        assert_eq!(
            read_at(m.join("huge"), (4100 << 20) - 10, 99).unwrap(),
            block[block.len() - 10..]
        );
        assert_eq!(read_at(m.join("hole"), hole - 53 - 3, 99).unwrap(), [0; 3]);
        w.run("pakfs unmount m && rm a.pak").ok();
    }
}

#[test]
fn keys_come_in_every_form_from_every_place() {
    let mut w = World::new();
    w.write(
        "a.pak",
        Pak {
            encrypt_index: true,
            ..Pak::new(11, "", &[("a", "1")])
        }
        .build(),
    );
    let (hex, base64) = (hex::encode(KEY), BASE64_STANDARD.encode(KEY));
    let json = format!(
        r#"{{"EncryptionKey": null, "SecondaryEncryptionKeys": [null, {{"Key": null}}, {{"Name": null, "Key": "{base64}"}}]}}"#
    );
    let forms = [
        hex.clone(),
        format!(" 0X{} \r\n", hex.to_uppercase()),
        format!("\u{feff}\"0x{hex}\"\r\n"),
        format!("'{base64}'"),
        format!("{KEY}\n"),
        format!("# mods\r\n{WRONG_KEY}\r\n\r\n“{hex}” # game\r\n"),
        format!("{},{base64}", hex::encode(WRONG_KEY)),
        format!("\u{feff}{json}"),
    ];
    for form in forms {
        w.write("utf-8", &form);
        w.write(
            "utf-16",
            format!("\u{feff}{form}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect::<Vec<_>>(),
        );
        w.env = vec![("FORM", form)];
        let ways = format!(
            "--key {WRONG_KEY} --key \"$FORM\"; pakfs list a.pak --key-file utf-8; pakfs list a.pak --key-file utf-16"
        );
        assert_eq!(
            w.run(&format!(
                "pakfs list a.pak {ways}; PAKFS_KEY=$FORM pakfs list a.pak"
            ))
            .ok(),
            "a\n".repeat(4),
            "{:?}",
            w.env
        );
    }
    assert_eq!(w.mounted("a.pak -o key-file=utf-8"), files(&[("a", "1")]));
}

#[test]
fn a_key_is_never_shown() {
    let (w, hex) = (World::new(), hex::encode(KEY));
    w.write(
        "a.pak",
        Pak {
            encrypt_index: true,
            ..Pak::new(11, "", &[("a", "1")])
        }
        .build(),
    );
    w.write("bad.key", format!("{hex}\n{hex}0\n"));
    let daemon = w.daemon(&w.mount(&format!("a.pak m --key 0x{hex} --key={WRONG_KEY}")));
    let mut seen = w
        .run(&format!(
            "cat /proc/{daemon}/cmdline /proc/mounts .local/state/pakfs/*; pakfs status --json"
        ))
        .ok();
    assert!(seen.contains("--key"));
    let base64 = BASE64_STANDARD.encode(KEY);
    for (line, status, message) in [
        (
            format!("pakfs list a.pak --key {}", &hex[1..]),
            2,
            "64 hex digits",
        ),
        (
            format!("pakfs list a.pak --key-file {hex}"),
            1,
            "No such file",
        ),
        (format!("pakfs mount a.pak -o key={hex}"), 2, "key-file"),
        (
            format!("pakfs mount a.pak -o convert,key-file={hex},ro"),
            1,
            "No such file",
        ),
        (
            format!("pakfs mount a.pak -o key:{hex}"),
            2,
            "unknown option",
        ),
        (
            format!("pakfs mount a.pak -o {base64}"),
            2,
            "unknown option",
        ),
        (
            format!("pakfs list a.pak --key0x{hex}"),
            2,
            "unexpected argument",
        ),
        (
            format!("pakfs list a.pak --key-file={base64}"),
            1,
            "No such file",
        ),
        (
            format!("pakfs list a.pak --key-file='{hex} '"),
            1,
            "No such file",
        ),
        (
            format!("pakfs mount a.pak --key {KEY} {hex}"),
            2,
            "put --key before each key",
        ),
        (format!("pakfs status {hex}"), 2, "unexpected argument"),
        (
            format!("RUST_LOG=trace pakfs list a.pak --key {hex}"),
            0,
            "",
        ),
        (
            "pakfs list a.pak --key-file bad.key".into(),
            1,
            "line 2 is not a key",
        ),
    ] {
        seen += &w.run(&line).exits(status, message).stderr();
    }
    assert!(
        !seen.contains(&hex[2..20]) && !seen.contains(&base64[2..20]) && !seen.contains(WRONG_KEY),
        "{seen}"
    );
}

#[test]
fn each_reason_not_to_open_an_index_has_its_own_message() {
    let w = World::new();
    let plain = Pak::new(9, "", &members());
    let mut encrypted = Pak {
        encrypt_index: true,
        ..plain.clone()
    }
    .build();
    let end = encrypted.len();
    w.write("a.pak", &encrypted);
    w.refuses("a.pak", "the index is encrypted, and no key was given");
    w.refuses(&format!("a.pak --key {WRONG_KEY}"), "wrong key");
    w.write("a.pak", flip(&mut encrypted, end - 300));
    w.refuses(
        &format!("a.pak --key {WRONG_KEY} --key {KEY}"),
        "the index is damaged",
    );

    let patched = |pak: &Pak, from_end: usize, byte: u8| {
        let mut bytes = pak.build();
        let at = bytes.len() - from_end;
        bytes[at] = byte;
        bytes
    };
    let newer = Pak::new(11, "", &[("a", "1")]);
    // A mount point, one entry, a seed, neither secondary index, 12 bytes of entries and no plain ones.
    let index = Bytes::default()
        .fstring("/")
        .u32s(&[1, 0, 0, 0, 0, 12])
        .zeros(16);
    let without_names = index
        .clone()
        .zeros(17)
        .u32s(&[0x5A6F12E1, 11])
        .u64s(&[0, index.len().into()])
        .zeros(180);
    for (bytes, cause) in [
        (
            patched(&plain, 300, 0xFF),
            "the index is damaged: its SHA-1",
        ),
        (
            Pak {
                frozen: true,
                ..plain.clone()
            }
            .build(),
            "frozen",
        ),
        (patched(&newer, 200, 16), "unknown Unreal pak version 16"),
        (patched(&newer, 200, 7), "version 7 but has another shape"),
        (patched(&newer, 190, 1), "outside the archive"),
        (
            patched(&newer, 221 + 126 + 11 + 2, 0xFF),
            "the directory index is damaged: its SHA-1",
        ),
        (without_names.0, "no directory index"),
    ] {
        w.write("a.pak", bytes);
        w.refuses("a.pak", cause);
    }
    w.write("a.pak", patched(&newer, 221 + 126 + 2, 0xFF));
    w.run("pakfs list a.pak && pakfs verify a.pak")
        .fails("the path hash index is damaged");
    w.refuses("a.pak --verify --salvage", "the path hash index is damaged");
}

#[test]
fn a_large_index_is_held_to_its_hash_whether_or_not_its_damage_parses() {
    let w = World::new();
    let members: Vec<_> = (0..20_000)
        .map(|number| (format!("{number:05}.ini"), "x"))
        .collect();
    let pak = Pak::new(8, "", &members).build();
    w.write("a.pak", &pak);
    assert_eq!(
        w.run("pakfs list a.pak").ok().lines().count(),
        members.len()
    );
    let name = pak
        .windows(9)
        .position(|bytes| bytes == b"12345.ini")
        .unwrap();
    // A letter of a name, and the top byte of its length.
    for at in [name, name - 1] {
        w.write("a.pak", flip(&mut pak.clone(), at));
        w.refuses("a.pak --salvage", "the index is damaged: its SHA-1");
    }
}

#[test]
fn encrypted_data_needs_its_key_and_a_wrong_one_is_caught_where_it_can_be() {
    let w = World::new();
    w.write(
        "zlib.pak",
        Pak {
            encrypt_data: true,
            ..Pak::new(11, "Zlib", &members())
        }
        .build(),
    );
    w.write(
        "stored.pak",
        Pak {
            encrypt_data: true,
            ..Pak::new(11, "", &members())
        }
        .build(),
    );
    w.write(
        "binary.pak",
        Pak {
            encrypt_data: true,
            ..Pak::new(11, "", &[("a", [0xFF; 99])])
        }
        .build(),
    );
    w.refuses("zlib.pak", "no key was given");
    w.refuses("stored.pak --salvage", "no key was given");
    w.refuses(&format!("zlib.pak --key {WRONG_KEY}"), "wrong key");
    w.run(&format!("pakfs list binary.pak --key {WRONG_KEY}"))
        .warns("the key could not be checked");
    w.refuses(
        &format!("binary.pak --key {WRONG_KEY} --key {KEY}"),
        "give only that one",
    );
    for pak in ["zlib.pak", "stored.pak"] {
        assert!(
            w.mounted(&format!(
                "{pak} --key {} --key {KEY} --key {WRONG_KEY}",
                "0".repeat(64)
            )) == files(&members())
        );
    }
}

#[test]
fn one_flipped_byte_costs_one_member() {
    let w = World::new();
    for (version, codec) in [(8, ""), (11, ""), (11, "Zlib")] {
        let mut bytes = Pak::new(version, codec, &members()).build();
        w.write("a.pak", &bytes);
        assert_eq!(
            w.run("pakfs verify a.pak").ok(),
            "a.pak: ok, 5 files read, 4 with a hash to check\n"
        );
        w.write("a.pak", flip(&mut bytes, 9000));
        let report = w
            .run("pakfs verify a.pak")
            .fails("a.pak: G/a/long: the member is damaged")
            .stderr();
        assert!(report.contains("1 of 5 files bad"));
        let m = w.mount("a.pak m --verify");
        assert_eq!(errno(read_at(m.join("G/a/long"), 0, 1)), Some(libc::EIO));
        assert_eq!(fs::read(m.join("G/a/exact")).unwrap(), members()[1].1);
        w.run("pakfs unmount m").ok();
    }
    // With --salvage, only the damaged block fails, which shows that no other is decoded.
    let m = w.mount("a.pak m --salvage");
    assert_eq!(errno(fs::read(m.join("G/a/long"))), Some(libc::EIO));
    assert_eq!(
        read_at(m.join("G/a/long"), 20_000, 9).unwrap(),
        members()[0].1[20_000..]
    );
    // A shadowed member is verified too.
    w.write("b.pak", Pak::new(11, "", &members()).build());
    assert!(
        w.run("pakfs verify a.pak b.pak")
            .fails("G/a/long")
            .stdout()
            .contains("b.pak: ok")
    );
}

#[test]
fn an_unknown_codec_fails_alone_and_is_never_served_as_stored() {
    let w = World::new();
    w.write("a.pak", Pak::new(11, "Brotli", &members()).build());
    w.write("b.pak", Pak::new(11, "", &[("fine", "1")]).build());
    w.run("pakfs mount a.pak b.pak m")
        .warns("\"Brotli\" is not supported, so 4 members");
    assert_eq!(errno(fs::read(w.path("m/top"))), Some(libc::EIO));
    assert_eq!(
        w.run("stat -c %s m/top; cat m/fine m/G/empty").ok(),
        "4096\n1"
    );
}

#[test]
fn salvage_serves_the_sound_entries_of_an_index() {
    let w = World::new();
    w.write(
        "a.pak",
        Pak::new(11, "Zlib", &members())
            .with("bad", Content::Claim(1 << 40))
            .build(),
    );
    w.refuses("a.pak", "bad: a block of it decodes to");
    assert!(w.mounted("a.pak --salvage --verify") == files(&members()));
}

#[test]
fn a_compressed_member_of_2_gib_is_read_in_under_150_mib() {
    let (w, block) = (World::new(), noise(6, 256).repeat(256));
    let pak = Pak {
        block_size: block.len(),
        ..Pak::new(11, "Zlib", &members()[..0])
    };
    w.write(
        "a.pak",
        pak.with("huge", Content::Repeated(block.clone(), 32_768))
            .build(),
    );
    let m = w.mount("a.pak m");
    let (daemon, mut file, mut read) = (
        w.daemon(&m),
        File::open(m.join("huge")).unwrap(),
        block.clone(),
    );
    for number in 0..32_768 {
        file.read_exact(&mut read).unwrap();
        assert!(read == block);
        assert!(number % 256 != 255 || private_memory(daemon) < 150 << 10);
    }
    assert_eq!(file.read(&mut read).unwrap(), 0);
}
