//! Members that do not match their hashes: who notices, and when.

use std::fs::{self, File};
use std::io::{ErrorKind, Read};

use crate::harness::server::Server;
use crate::harness::{World, errno, forget_pages, read_at};
use crate::samples::cooked::Place;
use crate::samples::cooked_textures::TextureSample;
use crate::samples::iostore::Container;
use crate::samples::larian::{self, Lspk};
use crate::samples::noise;
use crate::samples::packages::Form;
use crate::samples::unreal::Pak;
use crate::samples::zip::{DEFLATE, Entry, STORED, ZSTD, Zip, zip};

/// Past the size up to which a mount checks a member before its first byte.
const LONG: usize = 17 << 20;

/// Changes the byte at `offset` of `content`, which lies in `archive` as it is.
fn damaged(mut archive: Vec<u8>, content: &[u8], offset: usize) -> Vec<u8> {
    let start = archive.windows(16).position(|at| at == &content[..16]);
    archive[start.unwrap() + offset] ^= 1;
    archive
}

fn with_wrong_crc(name: &str, method: u16, content: &[u8]) -> Entry {
    let mut entry = Entry::new(name, method, content);
    entry.crc ^= 1;
    entry
}

#[test]
fn a_mount_s_log_says_how_to_read_a_damaged_member() {
    let w = World::new();
    let content = noise(1, 999);
    let archive = zip(STORED, &[("bad", &content[..])]);
    w.write("a.pak", damaged(archive, &content, 500));
    let _daemon = w.spawn("pakfs mount -f a.pak m 2>log");
    crate::harness::eventually("it is mounted", || w.path("m/bad").exists());
    w.run("cat m/bad").fails("Input/output error");
    assert!(w.run("cat log").ok().contains("does not match; --salvage"));
}

#[test]
fn every_reader_refuses_a_damaged_member_unless_it_is_to_salvage() {
    let w = World::new();
    let content = noise(1, 600_000);
    let members = [("G/bad", &content[..]), ("G/good", b"good")];
    let in_larian = members.map(|(path, bytes)| larian::Entry::new(path, larian::STORED, bytes));
    for (name, archive) in [
        ("zip.pak", zip(STORED, &members)),
        ("v8.pak", Pak::new(8, "", &members).build()),
        ("v11.pak", Pak::new(11, "", &members).build()),
        ("larian.pak", Lspk::new(13, &in_larian).build()),
    ] {
        w.write(name, damaged(archive, &content, 500_000));
    }
    let mut container = Container::new(8, "", &members).build();
    container.partitions[0] = damaged(container.partitions[0].clone(), &content, 500_000);
    crate::iostore::write(&w, "a", &container);
    let mut as_it_is = content.clone();
    as_it_is[500_000] ^= 1;

    for archive in ["zip.pak", "v8.pak", "v11.pak", "larian.pak", "a.utoc"] {
        let cat = w.run(&format!("pakfs cat {archive} G/bad"));
        assert_eq!(cat.fails("does not match; --salvage").stdout(), "");
        w.run(&format!("pakfs extract {archive} --to {archive}.out"))
            .fails("G/bad: the member is damaged");
        let extracted = w.tree(&format!("{archive}.out"));
        assert!(extracted.contains_key("G/good") && !extracted.contains_key("G/bad"));

        let m = w.mount(&format!("{archive} m"));
        assert_eq!(errno(read_at(m.join("G/bad"), 0, 1)), Some(libc::EIO));
        assert_eq!(fs::read(m.join("G/good")).unwrap(), b"good");
        w.run("pakfs unmount m").ok();

        let archives = pakfs::Archives::open([w.path(archive)], &[]).unwrap();
        let read = archives.file("G/bad").unwrap().read(&mut [0]);
        assert_eq!(read.unwrap_err().kind(), ErrorKind::InvalidData);

        let salvaged = w.run(&format!("pakfs cat {archive} G/bad --salvage"));
        assert!(salvaged.warns("G/bad: the member is damaged").as_bytes() == as_it_is);
    }
}

#[test]
fn a_compressed_member_is_checked_before_its_first_byte() {
    let w = World::new();
    let content = noise(1, 50_000).repeat(100);
    let entries = [
        with_wrong_crc("whole", DEFLATE, &content[..300_000]),
        with_wrong_crc("stream", DEFLATE, &content),
        with_wrong_crc("zstd", ZSTD, &content),
    ];
    w.write("zip.pak", Zip::of(&entries).build());
    // This version has no CRC, but zlib ends with a checksum.
    let mut in_larian = larian::Entry::new("zlib", larian::ZLIB, &content);
    *in_larian.stored.last_mut().unwrap() ^= 1;
    w.write("larian.pak", Lspk::new(18, &[in_larian]).build());
    let m = w.mount("zip.pak larian.pak m");
    for name in ["whole", "stream", "zstd", "zlib"] {
        let read = read_at(m.join(name), 0, 1);
        assert_eq!(errno(read), Some(libc::EIO), "{name}");
    }
}

#[test]
fn a_long_member_fails_with_its_last_byte_and_from_then_on() {
    let w = World::new();
    let content = noise(1, 1 << 14).repeat(LONG >> 14);
    let entries = [
        with_wrong_crc("jumped", DEFLATE, &content),
        with_wrong_crc("straight", STORED, &content),
        Entry::new("good", STORED, &content),
    ];
    w.write("a.pak", Zip::of(&entries).build());
    let m = w.mount("a.pak m");
    assert!(read_at(m.join("jumped"), 9 << 20, 99).unwrap() == content[..99]);
    let last_byte = read_at(m.join("jumped"), LONG as u64 - 1, 1);
    assert_eq!(errno(last_byte), Some(libc::EIO));
    assert_eq!(errno(fs::read(m.join("straight"))), Some(libc::EIO));
    for name in ["jumped", "straight"] {
        forget_pages(&File::open(m.join(name)).unwrap());
        assert_eq!(errno(read_at(m.join(name), 9 << 20, 1)), Some(libc::EIO));
    }
    assert!(fs::read(m.join("good")).unwrap() == content);
}

#[test]
fn on_a_server_a_member_is_checked_once_all_of_it_has_been_read() {
    let w = World::new();
    let content = noise(1, 3 << 20);
    let archive = Pak::new(11, "", &[("a", &content)]).build();
    let server = Server::start(damaged(archive, &content, 999));
    let m = w.mount(&format!("{} m", server.url));
    assert!(read_at(m.join("a"), (3 << 20) - 9, 9).unwrap() == content[(3 << 20) - 9..]);
    let downloaded: usize = w.tree(".cache").values().map(Vec::len).sum();
    assert!(downloaded < 1 << 20, "{downloaded}");
    assert_eq!(errno(fs::read(m.join("a"))), Some(libc::EIO));
    w.run(&format!("pakfs cat {} a", server.url))
        .fails("SHA-1 does not match");
}

#[test]
fn wrong_hashes_throughout_are_the_packers_habit() {
    let w = World::new();
    let wrong = |number: usize| with_wrong_crc(&number.to_string(), STORED, b"content");
    let mut entries: Vec<Entry> = (0..8).map(wrong).collect();
    w.write("habit.pak", Zip::of(&entries).build());
    let extract = w.run("pakfs extract habit.pak --to out");
    extract.warns("its packer's habit");
    assert_eq!(extract.stderr().lines().count(), 1);
    assert_eq!(w.tree("out").len(), 8);
    w.run("pakfs verify habit.pak").fails("8 of 8 files bad");

    w.write("few.pak", Zip::of(&entries[..7]).build());
    entries[7] = Entry::new("7", STORED, "content");
    w.write("one-passes.pak", Zip::of(&entries).build());
    for archive in ["few.pak", "one-passes.pak"] {
        w.run(&format!("pakfs cat {archive} 0")).fails("CRC-32");
    }
}

#[test]
fn damaged_bulk_data_is_not_read_for_a_listing_and_gives_no_picture_and_no_mod() {
    let w = World::new();
    let texture = TextureSample::new("DXT1", 512, 512, &[Place::Ubulk, Place::Inline]);
    let mut members = texture.cook(Form::Ue427).named("G/Content/T");
    members.push(("G/a.ini".into(), b"a".to_vec()));
    let archive = Pak::new(11, "", &members).build();
    w.write("G.pak", damaged(archive, &texture.mip(0), 5_000));
    let listed = w.run("pakfs list --convert --long G.pak").ok();
    assert!(listed.contains("T.uasset.png"));
    w.run("pakfs cat G.pak G/Content/T.uasset.png >/dev/null")
        .fails("SHA-1 does not match");
    w.write("mod/G/a.ini", "b");
    w.run("pakfs pack mod --base G.pak --whole --to new.pak")
        .fails("SHA-1 does not match");
    assert!(!w.path("new.pak").exists());
}

#[test]
fn a_pak_that_was_edited_in_place_differs() {
    let w = World::new();
    let content = noise(1, 100);
    let original = Pak::new(8, "", &[("a", &content)]).build();
    w.write("a.pak", &original);
    w.write("b.pak", damaged(original.clone(), &content, 50));
    assert_eq!(w.run("pakfs diff a.pak b.pak").ok(), "M\ta\n");
    let rows = w.run("pakfs conflicts --json a.pak b.pak").json();
    assert_eq!(rows[0]["same"], false);
    let server = Server::start(original);
    let changes = w.run(&format!("pakfs diff {} b.pak", server.url));
    assert_eq!(changes.ok(), "M\ta\n");
}

#[test]
fn conflicts_says_that_a_package_is_torn() {
    let w = World::new();
    let cooked = |side, fill| {
        let mut texture = TextureSample::new("G8", side, side, &[Place::Inline]);
        texture.fill = Some(vec![fill]);
        texture.cook(Form::Ue427)
    };
    for (name, files) in [
        ("base", cooked(8, 1)),
        ("resized", cooked(16, 1)),
        ("header", cooked(8, 1).without("uexp")),
        ("repainted", cooked(8, 2).without("uasset")),
        ("longer", cooked(16, 2).without("uasset")),
    ] {
        w.write(name, Pak::new(11, "", &files.named("T")).build());
    }
    for (archives, is_torn) in [
        ("base repainted", false),
        ("base header", false),
        ("base repainted resized", false),
        ("header longer repainted", false),
        ("base resized repainted", true),
        ("resized header", true),
        ("header repainted longer", true),
    ] {
        let rows = w.run(&format!("pakfs conflicts --json {archives}")).json();
        let has_torn_row = rows.iter().any(|row| row["torn"] == true);
        assert_eq!(has_torn_row, is_torn, "{archives}");
    }
    assert_eq!(
        w.run("pakfs conflicts resized repainted").ok(),
        "repainted wins over resized\n  T.uexp\n\n\
         A package is torn: these files do not fit each other\n  \
         T.uasset from resized\n  T.uexp from repainted\n"
    );
}
