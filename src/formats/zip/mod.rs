//! ZIP: the `.pak` of CryEngine and Dying Light, and the `.pk3` and `.pk4` of id Tech 3 and 4.

mod end;
mod entry;
mod layout;
mod members;
pub mod mod_list;
mod order;
mod salvage;
mod table;
mod write;

use std::path::Path;

use super::converter::{Converter, ViewOptions};
use super::packing::Writer;
use super::{Format, ReadOptions, Slot, cryengine, dds};
use crate::archive::{Archive, Table};
use crate::base::error::Result;
use crate::source::Source;
use end::End;
use entry::LOCAL_SIGNATURE;
use members::Members;

/// An archive starts with this if it was written to be split over several files.
const SPLIT_SIGNATURE: &[u8] = b"PK\x07\x08";

pub struct Zip;

impl Format for Zip {
    fn name(&self) -> &'static str {
        "zip"
    }

    fn kind(&self) -> &'static str {
        "a ZIP archive"
    }

    fn recognises(&self, _source: &Source, head: &[u8]) -> Result<bool> {
        let signatures = [LOCAL_SIGNATURE, end::SIGNATURE, SPLIT_SIGNATURE];
        Ok(signatures.iter().any(|start| head.starts_with(start)))
    }

    /// Anything may have been put in front of an archive, and behind it.
    fn is_found_by_search(&self, source: &Source, head: &[u8]) -> Result<bool> {
        Ok(!starts_like_unreal(head) && End::find(source)?.is_some())
    }

    fn read(&self, source: &Source, options: &ReadOptions) -> Result<Table> {
        let mut members = Members::new(source, options);
        let outcome = table::read(source, options, &mut members);
        members.table.paths.last_keeps_name = order::is_id_tech(&source.location.file_name());
        members.finish(outcome)
    }

    fn extensions(&self) -> &'static [&'static str] {
        &[".pak", ".pk3", ".pk4"]
    }

    fn load_order(&self, folder: &Path, archives: &[&Archive]) -> Vec<Slot> {
        order::load_order(folder, archives)
    }

    fn converters(&self, _: &ViewOptions) -> Vec<Box<dyn Converter>> {
        vec![Box::new(dds::Textures), Box::new(cryengine::BinaryXml)]
    }

    fn writers(&self) -> &'static [&'static dyn Writer] {
        &[&write::ZipWriter]
    }
}

/// An Unreal pak that is cut short has lost its signature, and must not pass for a ZIP among its
/// last members. It starts with its first member's record: an offset of 0, and then a size.
fn starts_like_unreal(head: &[u8]) -> bool {
    match head.as_chunks::<8>().0 {
        [offset, size, ..] => *offset == [0; 8] && *size != [0; 8],
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use crate::base::error::Kind;
    use crate::formats::testing::{self, assert_refused, files, salvaged};
    use crate::samples::zip::{DEFLATE, Entry, STORED, ZSTD, Zip, zip};
    use crate::samples::{Bytes, noise};
    use crate::{fuzzing, mutation};

    const FILES: [(&str, &str); 3] = [("a/b.txt", "stored"), ("c", "deflated"), ("d", "zstd")];

    fn sample(is_zip64: bool) -> Zip {
        let mut entries = vec![Entry::new("folder/", STORED, "")];
        for ((name, content), method) in FILES.into_iter().zip([STORED, DEFLATE, ZSTD]) {
            entries.push(Entry::new(name, method, content));
        }
        Zip {
            is_zip64,
            ..Zip::of(&entries)
        }
    }

    /// Changes a field of the end record.
    fn with_end_field(mut archive: Vec<u8>, offset: usize, value: &[u8]) -> Vec<u8> {
        let end = archive.len() - 22;
        archive[end + offset..][..value.len()].copy_from_slice(value);
        archive
    }

    #[test]
    fn a_prefix_a_comment_and_junk_change_nothing() {
        for is_zip64 in [false, true] {
            let mut archive = sample(is_zip64);
            let plain = archive.build();
            archive.comment = Zip::default().build();
            for bytes in [
                archive.build(),
                [&b"#!/bin/sh\n"[..], &plain].concat(),
                [&plain[..], b"junk PK\x05\x06"].concat(),
                [&[0; 100][..], &plain, b"junk"].concat(),
                plain,
            ] {
                assert_eq!(files(&bytes).unwrap(), testing::expected(&FILES));
            }
        }
    }

    #[test]
    fn names_are_utf8_or_else_code_page_437() {
        let archive = zip(STORED, &[("é".as_bytes(), "1"), (b"\x81\x9d", "2")]);
        let names: Vec<String> = files(&archive)
            .unwrap()
            .into_iter()
            .map(|file| file.0)
            .collect();
        assert_eq!(names, ["é", "ü¥"]);
    }

    #[test]
    fn the_count_may_wrap_but_the_table_must_not_end_before_it() {
        let with_count = |count| with_end_field(sample(false).build(), 10, &[count]);
        assert_eq!(files(&with_count(1)).unwrap().len(), 3);
        assert_refused(&with_count(5), "4 of its 5");
        assert_eq!(salvaged(&with_count(5)).len(), 3);
    }

    #[test]
    fn encrypted_tables_and_split_archives_are_refused_by_name() {
        let mut archive = sample(false);
        archive.comment = Bytes::default().u32s(&[8]).u16s(&[3, 1]).0;
        let with_disk = |disk: u16| with_end_field(sample(false).build(), 4, &disk.to_le_bytes());
        for (bytes, cause) in [
            (archive.build(), "table is encrypted"),
            (with_disk(0x8000), "table is encrypted"),
            (with_disk(2), "split over several files"),
        ] {
            assert_refused(&bytes, cause);
        }
    }

    #[test]
    fn without_its_table_the_whole_members_are_salvaged() {
        let archive = sample(false).build();
        let last_data = archive.windows(4).position(|bytes| bytes == b"zstd");
        let cut = &archive[..last_data.unwrap()];
        assert_eq!(files(cut).unwrap_err().kind, Kind::PartlyDamaged);
        assert_refused(cut, "ZIP");
        assert_eq!(salvaged(cut), files(&archive).unwrap()[..2]);
    }

    #[test]
    fn with_a_ruined_table_the_members_are_salvaged_too() {
        let whole = sample(false).build();
        for ruined in [
            with_end_field(whole.clone(), 12, &[0xFF; 4]),
            with_end_field(whole.clone(), 16, &[1, 0]),
        ] {
            assert_refused(&ruined, "ZIP");
            assert_eq!(salvaged(&ruined), files(&whole).unwrap());
        }
    }

    #[test]
    fn a_size_that_no_file_can_have_is_refused() {
        let mut archive = sample(true);
        archive.entries[2].size = 1 << 63;
        assert_refused(&archive.build(), "no file can have");
    }

    #[test]
    fn a_member_with_data_and_a_size_of_zero_is_not_shown_as_empty() {
        let entry = Entry {
            size: 0,
            ..Entry::new("a", DEFLATE, "content")
        };
        assert_refused(&Zip::of(&[entry]).build(), "a size of 0");
    }

    #[test]
    fn mutations_give_data_or_an_error() {
        let mut long_names = sample(false);
        long_names.entries[1] = Entry::new("a\\Ёж.txt", DEFLATE, noise(1, 300));
        let samples = [long_names.build(), sample(true).build()];
        mutation::withstands("zip", fuzzing::archive, &samples);
    }
}
