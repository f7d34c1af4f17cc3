//! ZIP-based, Larian, Chromium, Starbound and PopCap archives, through mounts and commands.

use std::fs;
use std::io::{Cursor, Write};

use serde_json::json;

use crate::harness::nginx::Nginx;
use crate::harness::{Files, World, errno, files, has_programs, read_at};
use crate::samples::larian::{self, Lspk};
use crate::samples::other_paks::{brotli, chromium, gzip, popcap, starbound};
use crate::samples::unreal::Pak;
use crate::samples::zip::{DEFLATE, Entry, STORED, ZSTD, Zip, zip};
use crate::samples::{enpak2, noise, quake};

/// Past the size up to which a member is decoded whole.
const LONG: usize = 5_000_000;

fn long_content() -> Vec<u8> {
    let runs = (0..20).map(|seed| noise(seed, 10_000).repeat(LONG / 200_000));
    runs.collect::<Vec<_>>().concat()
}

fn lspk(version: u32, method: u8, path: &str, content: &[u8]) -> Vec<u8> {
    Lspk::new(version, &[larian::Entry::new(path, method, content)]).build()
}

/// An archive of each format that stores `content` as it is, where the format has a choice, with
/// the format's name. The member is called `7`, since Chromium has only numbers.
fn of_each_format(content: &[u8]) -> Vec<(&'static str, Vec<u8>)> {
    let member = [("7", content)];
    let mut archives = vec![
        ("zip", zip(STORED, &member)),
        ("chromium", chromium(4, &[(7, content.to_vec())], &[])),
        ("chromium", chromium(5, &[(7, content.to_vec())], &[])),
        ("starbound", starbound(json!({}), &member)),
        ("popcap", popcap(&member)),
        ("quake", quake(&member)),
        ("enpak", enpak2(&member)),
        ("unreal", Pak::new(11, "", &member).build()),
    ];
    for version in [10, 13, 18] {
        archives.push(("larian", lspk(version, larian::STORED, "7", content)));
    }
    archives
}

#[test]
fn every_command_works_on_each_format() {
    let w = World::new();
    let content = noise(1, 10_000);
    for (format, archive) in of_each_format(&content) {
        w.write("a.pak", archive);
        let expected = files(&[("7", &content)]);
        assert_eq!(w.mounted("a.pak --verify"), expected, "{format}");
        assert_eq!(w.run("pakfs info a.pak --json").json()[0]["format"], format);
        w.run("pakfs verify a.pak && rm -rf out && pakfs extract a.pak --to out")
            .ok();
        assert_eq!(w.tree("out"), expected, "{format}");
    }
}

#[test]
fn an_archive_that_holds_one_of_another_kind_is_not_taken_for_it() {
    let w = World::new();
    for (inner_format, inner) in of_each_format(b"inside") {
        for (number, (_, outer)) in of_each_format(&inner).into_iter().enumerate() {
            w.write(&format!("{number}.pak"), outer);
        }
        let sizes = w.run("for pak in *.pak; do pakfs list --json $pak || exit; done");
        let sizes: Vec<_> = sizes.json().iter().map(|row| row["size"].clone()).collect();
        assert_eq!(sizes, vec![json!(inner.len()); 11], "{inner_format}");
    }
}

#[test]
fn an_archive_that_is_cut_short_is_not_taken_for_a_zip_inside_it() {
    let w = World::new();
    let member = [("inner.zip", zip(STORED, &[("a", "inside")]))];
    for outer in [zip(STORED, &member), Pak::new(11, "", &member).build()] {
        w.write("a.pak", &outer[..outer.len() - 30]);
        w.refuses("a.pak", "cut short");
    }
}

#[test]
fn what_another_zip_writer_makes_is_read() {
    let w = World::new();
    let expected = files(&[("Ёж/a.txt", noise(1, 70_000)), ("b", Vec::new())]);
    for is_zip64 in [false, true] {
        let options = ::zip::write::SimpleFileOptions::default().large_file(is_zip64);
        // Written as a stream, so that the sizes follow each member.
        let mut writer = ::zip::ZipWriter::new_stream(Cursor::new(Vec::new()));
        writer.add_directory("empty", options).unwrap();
        for (path, content) in &expected {
            writer.start_file(path, options).unwrap();
            writer.write_all(content).unwrap();
        }
        let archive = writer.finish().unwrap().into_inner().into_inner();
        w.write("a.pk3", &archive);
        assert_eq!(w.mounted("a.pk3 --verify"), expected);
        w.run("pakfs mount a.pk3 m && test -d m/empty && pakfs unmount m")
            .ok();

        w.write("cut.pk3", &archive[..archive.len() - 100]);
        w.run("pakfs list cut.pk3").fails("ZIP").fails("--salvage");
        assert_eq!(w.mounted("cut.pk3 --salvage --verify"), expected);
    }
}

#[test]
fn a_long_member_is_read_backwards_and_whole() {
    let w = World::new();
    let content = long_content();
    let solid = Lspk::solid(18, &[("first", &b"abc"[..]), ("7", &content)]);
    for archive in [
        zip(DEFLATE, &[("7", &content)]),
        zip(ZSTD, &[("7", &content)]),
        lspk(18, larian::ZLIB, "7", &content),
        lspk(16, larian::LZ4, "7", &content),
        solid.build(),
        chromium(5, &[(7, gzip(&content))], &[]),
    ] {
        w.write("a.pak", archive);
        let path = w.mount("a.pak m").join("7");
        for offset in (0..LONG - 5_000).rev().step_by(700_001) {
            let read = read_at(&path, offset as u64, 5_000).unwrap();
            assert!(read == content[offset..][..5_000], "at {offset}");
        }
        assert!(fs::read(&path).unwrap() == content);
        w.run("pakfs unmount m && pakfs verify a.pak").ok();
    }
}

#[test]
fn a_member_that_decodes_to_another_size_than_it_states_fails_alone() {
    let w = World::new();
    let mut in_zip = vec![Entry::new("good", DEFLATE, "good")];
    let mut in_larian = vec![larian::Entry::new("good", larian::LZ4, "good")];
    for content in [noise(1, 3_000), long_content()] {
        let sizes = [content.len() as u64 - 1, content.len() as u64 + 1];
        for method in [STORED, DEFLATE, ZSTD] {
            let entry = Entry::new("bad", method, &content);
            in_zip.extend(sizes.map(|size| Entry {
                size,
                ..entry.clone()
            }));
        }
        for method in [larian::ZLIB, larian::LZ4, larian::ZSTD] {
            let entry = larian::Entry::new("bad", method, &content);
            in_larian.extend(sizes.map(|size| larian::Entry {
                size,
                ..entry.clone()
            }));
        }
    }
    for archive in [Zip::of(&in_zip).build(), Lspk::new(18, &in_larian).build()] {
        w.write("a.pak", archive);
        let point = w.mount("a.pak m");
        let paths = fs::read_dir(&point).unwrap().map(|e| e.unwrap().path());
        let failed = paths.filter(|path| errno(fs::read(path)) == Some(libc::EIO));
        assert_eq!(failed.count(), 12);
        assert_eq!(fs::read(point.join("good")).unwrap(), b"good");
        w.run("pakfs unmount m").ok();
        w.run("pakfs verify a.pak").fails("");
    }
}

#[test]
fn verify_finds_a_changed_byte_by_the_formats_crc() {
    let w = World::new();
    for mut archive in [
        zip(STORED, &[("a", "precious")]),
        lspk(13, larian::STORED, "a", b"precious"),
        lspk(16, larian::LZ4, "a", b"precious"),
    ] {
        let at = archive.windows(8).position(|bytes| bytes == b"precious");
        archive[at.unwrap()] = b'P';
        w.write("a.pak", archive);
        w.run("pakfs verify a.pak 1>&2").fails("CRC-32");
        let point = w.mount("a.pak m --verify");
        assert_eq!(errno(fs::read(point.join("a"))), Some(libc::EIO));
        w.run("pakfs unmount m").ok();
    }
}

#[test]
fn an_unsupported_codec_or_a_password_fails_only_its_member() {
    let w = World::new();
    let locked = Entry {
        flags: 1,
        ..Entry::new("locked", STORED, "abc")
    };
    let entries = [
        Entry::new("good", DEFLATE, "good"),
        Entry::new("odd", 12, "abc"),
        locked.clone(),
    ];
    w.write("a.pak", Zip::of(&entries).build());
    w.run("pakfs mount a.pak m")
        .exits(0, "\"bzip2 or CryEngine encryption\" is not supported")
        .warns("1 member cannot be read, being encrypted");
    assert_eq!(fs::read(w.path("m/good")).unwrap(), b"good");
    assert_eq!(errno(fs::read(w.path("m/odd"))), Some(libc::EIO));
    assert_eq!(errno(fs::read(w.path("m/locked"))), Some(libc::EIO));

    w.write("locked.pak", Zip::of(&[locked]).build());
    w.run("pakfs list locked.pak").fails("encrypted");
}

#[test]
fn list_names_the_new_codecs() {
    let w = World::new();
    w.write("a.pak", zip(DEFLATE, &[("a", "a")]));
    w.write("b.pak", chromium(5, &[(1, brotli(b"a"))], &[]));
    let rows = w.run("pakfs list --json b.pak a.pak").json();
    let codecs: Vec<_> = rows.iter().map(|row| &row["codec"]).collect();
    assert_eq!(codecs, ["brotli", "deflate"]);
}

/// Writes `NAME.pak` and two more parts, which look like archives themselves. Gives the tree.
fn write_larian_in_parts(w: &World, stem: &str) -> Files {
    let expected = files(&[
        ("a", b"first".to_vec()),
        ("b", quake(&[("inner", "1")])),
        ("c", zip(STORED, &[("inner", "2")])),
    ]);
    let entries = (0..).zip(&expected).map(|(part, (path, content))| {
        larian::Entry::new(path, larian::STORED, content).in_part(part)
    });
    let parts = Lspk::new(18, &entries.collect::<Vec<_>>()).parts();
    for (suffix, part) in ["", "_1", "_2"].iter().zip(parts) {
        w.write(&format!("{stem}{suffix}.pak"), part);
    }
    expected
}

#[test]
fn a_part_leads_to_its_first_file_and_a_missing_one_is_named() {
    let w = World::new();
    let mut expected = write_larian_in_parts(&w, "game/Textures");
    for archive in ["game", "game/Textures.pak", "game/Textures_2.pak", "game/*"] {
        assert_eq!(w.mounted(&format!("{archive} m")), expected, "{archive}");
        assert_eq!(w.run(&format!("pakfs list {archive}")).stderr(), "");
    }
    // No header claims this one, so it is an archive of its own.
    w.write("game/Textures_3.pak", lspk(18, larian::LZ4, "d", b"own"));
    assert_eq!(w.run("pakfs list game/Textures_3.pak").ok(), "d\n");

    w.run("rm game/Textures_1.pak game/Textures_3.pak").ok();
    w.run("pakfs list game")
        .fails("Textures_1.pak, which is missing");
    expected.remove("b");
    assert_eq!(w.mounted("game m --salvage"), expected);
}

#[test]
fn each_format_is_read_from_a_url_and_after_a_fetch_without_one() {
    if !has_programs(&["nginx"]) {
        return;
    }
    let w = World::new();
    let server = Nginx::start(&w);
    let content = noise(1, 600_000);
    let long = long_content();
    let mut cases = vec![("T_2".to_owned(), write_larian_in_parts(&w, "www/T"))];
    let mut serve = |archive: Vec<u8>, content: &[u8]| {
        let stem = format!("number{}", cases.len());
        w.write(&format!("www/{stem}.pak"), archive);
        cases.push((stem, files(&[("7", content)])));
    };
    for (_, archive) in of_each_format(&content) {
        serve(archive, &content);
    }
    serve(zip(DEFLATE, &[("7", &content)]), &content);
    serve(zip(DEFLATE, &[("7", &long)]), &long);
    serve(Lspk::solid(18, &[("7", &content)]).build(), &content);
    for (stem, expected) in cases {
        let url = format!("{}/{stem}.pak", server.url);
        assert!(w.mounted(&format!("{url} m")) == expected, "{stem}");
        w.run(&format!("pakfs cache clear && pakfs fetch {url}"))
            .ok();
        let offline = w.mounted(&format!("{url} m --offline --verify"));
        assert!(offline == expected, "{stem}");
    }
}

#[test]
fn mounting_a_zip_downloads_only_its_ends() {
    if !has_programs(&["nginx"]) {
        return;
    }
    let w = World::new();
    let server = Nginx::start(&w);
    let members = (0..200).map(|number| (format!("{number}"), vec![0; 100_000]));
    w.write("www/a.pak", zip(STORED, &members.collect::<Vec<_>>()));
    let point = w.mount(&format!("{}/a.pak", server.url));
    assert_eq!(fs::read_dir(point).unwrap().count(), 200);
    let (_, bytes) = server.traffic();
    assert!(bytes < 2_000_000, "{bytes} bytes of 20 million");
}
