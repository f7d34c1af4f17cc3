use std::io::{Cursor, Read};
use std::time::SystemTime;

use super::*;
use crate::formats::packing::testing::{assert_warns, job, written};
use crate::formats::packing::{Content, DiskFile};
use crate::samples::{Bytes, noise};

#[test]
fn no_header_has_more_than_its_name() {
    let archive = written(&ZipWriter, &job("a.pak", &[("d/é", "abc")])).unwrap();
    let shared = Bytes::default()
        .u16s(&[20, 0x800, 0, 0, 33])
        .u32s(&[crc32fast::hash(b"abc"), 3, 3])
        .u16s(&[4, 0]);
    let member = Bytes::default().raw("PK\x03\x04").raw(&shared.0);
    let member = member.raw("d/éabc");
    let entry = Bytes::default().raw("PK\x01\x02").u16s(&[0x314]);
    let entry = entry.raw(&shared.0).zeros(6);
    let entry = entry.u32s(&[0o100_644 << 16, 0]).raw("d/é");
    let end = Bytes::default().raw("PK\x05\x06").u16s(&[0, 0, 1, 1]);
    let end = end.u32s(&[entry.len(), member.len()]).u16s(&[0]);
    assert_eq!(archive, [member.0, entry.0, end.0].concat());
}

#[test]
fn a_second_reader_joins_the_pieces_and_only_what_shrinks_is_deflated() {
    let text = b"0123456".repeat(150_000);
    let mixed = [noise(1, 1 << 20), vec![0; 1 << 20]].concat();
    let files = [
        ("empty", Vec::new(), false),
        ("film.BK2", vec![0; 99], false),
        ("mixed", mixed, true),
        ("short", b"abc".to_vec(), false),
        ("text", text, true),
    ];
    let contents = Vec::from_iter(files.iter().map(|(path, bytes, _)| (path, bytes)));
    let archive = written(&ZipWriter, &job("a.pak", &contents)).unwrap();
    let mut archive = zip::ZipArchive::new(Cursor::new(archive)).unwrap();
    for (path, content, is_deflated) in files {
        let mut member = archive.by_name(path).unwrap();
        let is_stored = member.compression() == zip::CompressionMethod::Stored;
        assert_eq!(is_stored, !is_deflated, "{path}");
        let mut read = Vec::new();
        member.read_to_end(&mut read).unwrap();
        assert!(read == content, "{path}");
    }
}

#[test]
fn what_would_need_zip64_is_refused_before_anything_is_read() {
    let many = Vec::from_iter((0..=u16::MAX).map(|number| (number.to_string(), "")));
    let error = written(&ZipWriter, &job("a.pak", &many)).unwrap_err();
    assert!(error.to_string().contains("more than 65,535"), "{error}");

    let mut large = job("a.pak", &[("a", "")]);
    large.top.files[0].content = Content::Disk(DiskFile {
        location: "/no/such/file".into(),
        size: u32::MAX.into(),
        changed: SystemTime::UNIX_EPOCH,
    });
    let error = written(&ZipWriter, &large).unwrap_err();
    assert!(error.to_string().contains("4 GiB"), "{error}");
}

#[test]
fn it_warns_of_what_an_id_tech_engine_would_not_find() {
    let with_path = |name, len| job(name, &[("a".repeat(len), "")]);
    assert_warns(&ZipWriter, &with_path("a.pk3", 63), &[]);
    assert_warns(&ZipWriter, &with_path("a.pk3", 64), &["cuts paths at 63"]);
    assert_warns(&ZipWriter, &with_path("a.pk4", 64), &[]);
    let with_code = job("a.pk4", &[("binary.conf", ""), ("def/a.def", "")]);
    assert_warns(&ZipWriter, &with_code, &["binary.conf"]);
}

#[test]
fn a_name_tells_who_made_an_id_tech_archive() {
    for name in ["pak0.pk3", "PAK000.pk4", "pak6-misc.pk3", "mp-pak0.pk3"] {
        assert_eq!(id_tech::maker_by_name(name), Maker::Game, "{name}");
    }
    for name in ["pak7-mine.pk3", "z_mine.pk3", "pakrat.pk3"] {
        assert_eq!(id_tech::maker_by_name(name), Maker::Modder, "{name}");
    }
    assert_eq!(id_tech::maker_by_name("pak8.pk3"), Maker::LikelyGame);
}
