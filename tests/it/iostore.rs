//! IoStore containers: their tables, names, load order, hashes, keys and faults.

use std::fs::{self, File};

use serde_json::json;

use crate::harness::nginx::Nginx;
use crate::harness::server::Server;
use crate::harness::{Files, World, errno, files, forget_pages, has_programs, read_at};
use crate::samples::iostore::{Built, Container, Encryption, SHADER, chunk_id};
use crate::samples::unreal::{KEY, Pak};
use crate::samples::{V1, enpak1, noise};

const NO_FILES: &[(&str, &str)] = &[];

pub fn write(w: &World, stem: &str, container: &Built) {
    for (path, bytes) in container.files(stem) {
        w.write(&path, bytes);
    }
}

fn members() -> Files {
    files(&[
        ("Foo/Content/Empty.ubulk", Vec::new()),
        ("Foo/Content/Long.ubulk", noise(1, 5 * 4096 + 7)),
        ("Foo/Content/Whole.ubulk", noise(2, 2 * 4096)),
        ("Foo/ёж.ubulk", noise(3, 1)),
    ])
}

fn container(version: u8, codec: &'static str) -> Container {
    Container::new(version, codec, &Vec::from_iter(members()))
}

/// `Long.ubulk` alone has blocks in the second partition.
fn in_partitions() -> Built {
    let mut split = container(8, "");
    split.partition_size = 9000;
    split.build()
}

/// A container of one file, which holds `text`.
fn saying(path: &str, text: &str) -> Built {
    Container::new(8, "", &[(path, text)]).build()
}

#[test]
fn every_version_codec_and_cipher_gives_the_same_files() {
    let w = World::new();
    let mut codecs = vec!["", "Zlib", "Gzip", "LZ4", "Zstd"];
    codecs.extend(cfg!(feature = "oodle").then_some("Oodle"));
    let plain = (2..=10).zip(codecs.iter().cycle());
    let mut containers: Vec<_> = plain
        .map(|(version, codec)| container(version, codec))
        .collect();
    for (version, encryption) in [
        (3, Encryption::Ecb),
        (10, Encryption::Ecb),
        (10, Encryption::Ctr),
    ] {
        for codec in ["", "Zlib"] {
            containers.push(Container {
                encryption,
                signed: version == 3,
                ..container(version, codec)
            });
        }
    }
    for (gap, partition_size) in [(5, u64::MAX), (0, 9000), (0, 8192)] {
        containers.push(Container {
            gap,
            partition_size,
            ..container(8, "")
        });
    }

    let long = &members()["Foo/Content/Long.ubulk"];
    for (number, container) in containers.iter().enumerate() {
        write(&w, &format!("{number}/a"), &container.build());
        let point = w.mount(&format!("{number}/a.utoc m --key {KEY}"));
        let path = point.join("Foo/Content/Long.ubulk");
        for offset in [4 * 4096 + 1, 4095, 17] {
            let expected = &long[offset..long.len().min(offset + 9000)];
            assert!(
                read_at(&path, offset as u64, 9000).unwrap() == expected,
                "{number}"
            );
            forget_pages(&File::open(&path).unwrap());
        }
        assert!(w.tree("m") == members(), "{number}");
        let verified = w.run(&format!(
            "pakfs unmount m && pakfs verify {number} --key {KEY}"
        ));
        assert!(verified.ok().contains("ok, 4 files read, 3 with a hash"));
    }
}

#[test]
fn a_container_goes_by_any_of_its_files_and_a_pak_takes_it_along() {
    let w = World::new();
    write(&w, "a", &in_partitions());
    w.write("a.pak", Pak::new(11, "", &[("Foo/Game.ini", "x")]).build());
    for name in ["a.utoc", "a.ucas", "a_s1.ucas"] {
        assert!(w.mounted(name) == members(), "{name}");
    }
    let mut both = members();
    both.insert("Foo/Game.ini".into(), "x".into());
    for names in ["a.pak", "a.pak a.utoc", "a.*"] {
        assert!(w.mounted(names) == both, "{names}");
        assert_eq!(w.run(&format!("pakfs info --json {names}")).json().len(), 2);
    }
    assert_eq!(w.run("pakfs list a.pak").stderr(), "");

    w.run("mkdir up; for f in a.*; do cp $f up/${f^^}; done; cp a_s*.ucas up")
        .ok();
    w.run("cd up; for f in a_s*; do mv $f ${f^^}; done").ok();
    assert!(w.mounted("up/A.PAK") == both);
    assert!(w.mounted("up") == both);
}

#[test]
fn another_games_pak_takes_no_container_along_and_its_end_is_not_downloaded() {
    let w = World::new();
    let text = "x".repeat(600 << 10);
    let pak = enpak1(1, &[V1::Open("R"), V1::File("a", &text), V1::Close(0)]);
    w.write("a.pak", &pak);
    write(&w, "a", &saying("A", "a"));
    assert_eq!(w.run("pakfs list a.pak").ok(), "R/a\n");

    let last_byte = format!("-{}", pak.len() - 1);
    let server = Server::start(pak);
    assert_eq!(w.run(&format!("pakfs list {}", server.url)).ok(), "R/a\n");
    for (_, request) in &server.state().requests {
        assert!(
            request.contains("/a.pak") && !request.contains(&last_byte),
            "{request}"
        );
    }
}

#[test]
fn a_games_folder_is_the_union_of_its_paks_and_containers_in_the_engines_order() {
    let w = World::new();
    let paks = "game/Foo/Content/Paks";
    let base = [("A", "base"), ("B", "base"), ("C", "base"), ("D", "base")];
    let loose = [("A", "pak"), ("Game.ini", "pak")];
    write(
        &w,
        &format!("{paks}/Foo-Windows"),
        &Container::new(8, "Zlib", &base).build(),
    );
    w.write(
        &format!("{paks}/Foo-Windows.pak"),
        Pak::new(11, "", &loose).build(),
    );
    write(
        &w,
        &format!("{paks}/Foo-Windows_10_P"),
        &saying("B", "patch 10"),
    );
    write(
        &w,
        &format!("{paks}/Foo-Windows_9_P"),
        &saying("B", "patch 9"),
    );
    for stem in ["Foo-Windows_9_P", "Foo-Windows_10_P"] {
        let stub = Pak::new(11, "", NO_FILES).build();
        w.write(&format!("{paks}/{stem}.pak"), stub);
    }
    write(&w, &format!("{paks}/~mods/NoPak_P"), &saying("C", "mod"));
    write(
        &w,
        &format!("{paks}/~mods/NoPak_P.o"),
        &saying("D", "editor"),
    );
    let expected = [
        ("A", "base"),
        ("B", "patch 10"),
        ("C", "base"),
        ("D", "base"),
        ("Game.ini", "pak"),
    ];
    w.run("pakfs list game")
        .warns("NoPak_P.o.utoc: the game does not load a container without its .pak");
    assert_eq!(w.mounted("game"), files(&expected));
    assert_eq!(w.mounted(&format!("{paks}/~mods"))["C"], b"mod");

    let apart = w.mounted("game --no-merge");
    assert_eq!(apart["Foo-Windows_9_P (2)/B"], b"patch 9");
    assert_eq!(apart.len(), 10);
}

#[test]
fn chunks_without_a_path_are_named_by_their_id() {
    let w = World::new();
    let shader = chunk_id(0xAB, SHADER);
    let mixed = Container {
        mount_point: "../../../Foo/Content",
        ..Container::new(5, "Zlib", &[("A", "a")])
    };
    write(
        &w,
        "game/Foo",
        &mixed.with_chunk(shader, None, "code").build(),
    );
    let no_index = Container::empty(3, "").with_chunk(chunk_id(0, 7), None, "classes");
    write(&w, "game/global", &no_index.build());
    write(&w, "game/nothing", &Container::empty(8, "").build());
    let expected = [
        ("Foo/Content/A", "a"),
        (".iostore/Foo/ab0000000000000000000009.shader", "code"),
        (
            ".iostore/global/000000000000000000000007.script-objects",
            "classes",
        ),
    ];
    assert_eq!(w.mounted("game"), files(&expected));
}

#[test]
fn info_list_and_extract_describe_a_container() {
    let w = World::new();
    let locked = Container {
        encryption: Encryption::Ecb,
        ..container(6, "Zstd")
    };
    write(&w, "a", &locked.build());
    let info = &w
        .run(&format!("pakfs info --json a.ucas --key {KEY}"))
        .json()[0];
    let described = json!([
        info["format"],
        info["version"],
        info["files"],
        info["size"],
        info["encrypted"]
    ]);
    assert_eq!(described, json!(["iostore", 6, 4, 7 * 4096 + 8, true]));
    assert!(info["stored_size"].as_u64() < info["size"].as_u64());
    let listed = w
        .run(&format!("pakfs list --json a.utoc --key {KEY}"))
        .json();
    assert_eq!(listed[2]["path"], "Foo/Content/Long.ubulk");
    assert_eq!(listed[2]["codec"], "zstd");
    w.run(&format!("pakfs extract a.utoc --to out --key {KEY}"))
        .ok();
    assert!(w.tree("out") == members());
}

#[test]
fn a_changed_byte_is_found_by_either_hash() {
    let w = World::new();
    for (version, sha1) in [(3, true), (3, false), (5, true), (8, false)] {
        let mut built = Container {
            sha1,
            ..container(version, "")
        }
        .build();
        write(&w, "a", &built);
        w.run("pakfs verify a.utoc").ok();

        built.partitions[0][9000] ^= 1;
        write(&w, "a", &built);
        let verified = w.run("pakfs verify a.utoc");
        verified
            .fails("Long.ubulk: the member is damaged")
            .fails("1 of 4 files bad");
        let point = w.mount("a.utoc m --verify");
        assert_eq!(
            errno(read_at(point.join("Foo/Content/Long.ubulk"), 0, 1)),
            Some(libc::EIO)
        );
        assert_eq!(fs::read(point.join("Foo/ёж.ubulk")).unwrap(), noise(3, 1));
        w.run("pakfs unmount m").ok();
    }
}

#[test]
fn the_right_key_is_found_among_several_and_a_wrong_one_is_named() {
    let w = World::new();
    let wrong = "f".repeat(64);
    let no_index = Container::empty(10, "").with_chunk(chunk_id(1, SHADER), None, "code");
    for plain in [container(5, "Zlib"), container(10, ""), no_index] {
        write(&w, "plain/a", &plain.build());
        let encryption = match plain.version {
            10 => Encryption::Ctr,
            _ => Encryption::Ecb,
        };
        write(
            &w,
            "a",
            &Container {
                encryption,
                ..plain
            }
            .build(),
        );
        w.refuses("a.utoc", "no key was given; pass the game's AES key");
        w.refuses(&format!("a.utoc --key {wrong}"), "wrong key");
        assert!(w.mounted(&format!("a.utoc --key {wrong} --key {KEY}")) == w.mounted("plain"));
    }
}

#[test]
fn a_missing_or_false_data_file_is_named() {
    let w = World::new();
    write(&w, "game/a", &in_partitions());
    w.run("rm game/a_s1.ucas").ok();
    w.refuses("game/a.utoc", "a_s1.ucas is missing");
    w.refuses("game", "a_s1.ucas is missing");
    let salvaged = w
        .run("pakfs list game --salvage")
        .warns("a_s1.ucas is missing");
    assert_eq!(
        salvaged,
        "Foo/ёж.ubulk\nFoo/Content/Empty.ubulk\nFoo/Content/Whole.ubulk\n"
    );

    let placeholder = "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n";
    write(&w, "b", &saying("A", "a"));
    w.write("b.ucas", placeholder);
    w.refuses("b.utoc", "b.ucas is a placeholder of Git LFS");
    w.run("rm b.ucas").ok();
    w.refuses("b.utoc", "b.ucas is missing");
    w.write("c.ucas", "data");
    w.refuses("c.ucas", "c.utoc");
    w.write("c.utoc", placeholder);
    w.refuses("c.utoc", "Git LFS");
}

#[test]
fn a_data_file_that_is_cut_short_can_be_salvaged() {
    let w = World::new();
    let mut built = container(8, "").build();
    built.partitions[0].truncate(6 * 4096);
    write(&w, "a", &built);
    w.refuses("a.utoc", "a.ucas");
    w.refuses("a.utoc", "cut short");
    let mut whole = members();
    whole.retain(|path, _| path.contains("Long") || path.contains("Empty"));
    assert!(w.mounted("a.utoc --salvage") == whole);
    w.run("pakfs verify a.utoc --salvage")
        .fails("2 damaged members left out");
}

#[test]
fn a_table_whose_data_is_on_demand_is_skipped_in_a_folder_and_refused_alone() {
    let w = World::new();
    let on_demand = Container {
        on_demand: true,
        ..container(6, "")
    };
    write(&w, "game/streamed", &on_demand.build());
    write(&w, "game/local", &saying("A", "a"));
    w.write("game/streamed.pak", Pak::new(11, "", NO_FILES).build());
    assert_eq!(w.mounted("game").len(), 5);
    w.run("rm game/streamed.ucas").ok();
    assert_eq!(w.run("pakfs list game").warns("on-demand"), "A\n");
    w.refuses("game/streamed.utoc", "on-demand");
    for start in ["dnamedno", "UE ON-DEMAND TOC"] {
        w.write("a.uondemandtoc", format!("{start:64}"));
        w.refuses("a.uondemandtoc", "on-demand");
    }
}

#[test]
fn a_table_that_cannot_be_read_is_refused_by_cause() {
    let w = World::new();
    let changes: [(usize, &[u8], &str); 7] = [
        (16, &[0], "unknown version 0"),
        (16, &[1], "engine 4.25"),
        (16, &[11], "unknown version 11"),
        (24, &[0xFF; 4], "4294967295 entries"),
        (28, &[0xFF; 4], "cut short"),
        (32, &[16], "block records of 16 bytes"),
        (44, &[0; 4], "block size is 0"),
    ];
    for (offset, bytes, cause) in changes {
        let mut built = container(8, "").build();
        built.table[offset..][..bytes.len()].copy_from_slice(bytes);
        write(&w, "a", &built);
        w.refuses("a.utoc", cause);
    }
    w.write("a.utoc", noise(1, 500));
    w.refuses("a.utoc", "signature");
}

#[test]
fn a_codec_that_is_unknown_costs_only_the_files_that_use_it() {
    let w = World::new();
    let members = [("A", "a"), ("B", "b"), ("C", "c")];
    write(&w, "a", &Container::new(8, "Bespoke", &members).build());
    w.run("pakfs list a.utoc")
        .warns("\"Bespoke\" is not supported, so 2 members");
    let point = w.mount("a.utoc");
    assert_eq!(errno(fs::read(point.join("A"))), Some(libc::EIO));
    assert_eq!(fs::read(point.join("C")).unwrap(), b"c");
}

#[test]
fn a_server_sends_only_the_blocks_that_are_read_and_fetch_takes_every_partition() {
    if !has_programs(&["nginx"]) {
        return;
    }
    let w = World::new();
    let members = [("Big", noise(1, 3 << 20)), ("Small", noise(2, 100))];
    let split = Container {
        block_size: 64 << 10,
        partition_size: 2 << 20,
        ..Container::new(8, "", &members)
    };
    write(&w, "www/a", &split.build());
    w.write("www/a.pak", Pak::new(11, "", &[("Game.ini", "x")]).build());
    w.write("www/paks.txt", "a.pak\n");
    let nginx = Nginx::start(&w);
    let url = &nginx.url;

    let point = w.mount(&format!("{url}/a.pak m"));
    assert_eq!(fs::read(point.join("Small")).unwrap(), members[1].1);
    assert!(nginx.traffic().1 < 200 << 10, "{:?}", nginx.traffic());
    w.run("pakfs unmount m").ok();
    w.run(&format!("pakfs verify {url}/a.ucas --offline"))
        .fails("--offline forbids");

    w.run(&format!("pakfs fetch @{url}/paks.txt")).ok();
    let before = nginx.traffic();
    assert!(w.mounted(&format!("@{url}/paks.txt --offline --verify")) == w.mounted("www"));
    assert_eq!(w.mounted(&format!("{url}/a.utoc --offline")).len(), 2);
    assert_eq!(nginx.traffic(), before);

    w.run("rm www/a_s1.ucas; pakfs cache clear").ok();
    w.refuses(&format!("{url}/a.utoc"), "a_s1.ucas is missing");
}
