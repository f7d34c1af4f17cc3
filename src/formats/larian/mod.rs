//! Larian's LSPK, of Divinity: Original Sin 2 and Baldur's Gate 3.

pub mod converter;
mod entries;
mod header;
mod loca;
mod lsf;
mod lsx;
mod members;
pub mod modules;
mod order;
mod parts;
mod profile;
mod write;

use std::path::Path;

use super::converter::{Converter, ViewOptions};
use super::packing::Writer;
use super::{Format, ReadOptions, Slot};
use crate::archive::{Archive, Table};
use crate::base::error::Result;
use crate::source::Source;

pub struct Larian;

impl Format for Larian {
    fn name(&self) -> &'static str {
        "larian"
    }

    fn usual_places(&self) -> &'static [&'static str] {
        &["Data", "DefEd/Data"]
    }

    fn kind(&self) -> &'static str {
        "a Larian archive"
    }

    fn recognises(&self, source: &Source, head: &[u8]) -> Result<bool> {
        header::is_larian(source, head)
    }

    fn is_told_by_its_end(&self) -> bool {
        true
    }

    fn read(&self, source: &Source, options: &ReadOptions) -> Result<Table> {
        members::read(source, options.salvage)
    }

    fn main_file(&self, source: &Source) -> Result<Option<Source>> {
        Ok(parts::first_file(source))
    }

    fn load_order(&self, folder: &Path, archives: &[&Archive]) -> Vec<Slot> {
        order::load_order(folder, archives)
    }

    fn converters(&self, _: &ViewOptions) -> Vec<Box<dyn Converter>> {
        vec![Box::new(converter::LarianConverter)]
    }

    fn writers(&self) -> &'static [&'static dyn Writer] {
        &[&write::LspkWriter]
    }
}

#[cfg(test)]
mod tests {
    use crate::formats::testing::{self, assert_refused, files, salvaged};
    use crate::samples::larian::{Entry, LZ4, Lspk, STORED, VERSIONS, ZLIB, ZSTD};
    use crate::samples::noise;
    use crate::source::Source;
    use crate::{fuzzing, mutation};

    const FILES: [(&str, &str); 5] = [
        ("Mods/a.lsx", "stored"),
        ("Mods/Ёж.txt", "zlib"),
        ("b", "lz4"),
        ("c", "zstd"),
        ("empty", ""),
    ];

    fn entries() -> Vec<Entry> {
        let with_methods = FILES.into_iter().zip([STORED, ZLIB, LZ4, ZSTD, LZ4]);
        let entry = |((path, content), method)| Entry::new(path, method, content);
        with_methods.map(entry).collect()
    }

    fn expected() -> Vec<(String, Vec<u8>)> {
        testing::expected(&FILES)
    }

    #[test]
    fn every_version_is_read_plain_solid_and_empty() {
        for version in VERSIONS {
            let plain = Lspk::new(version, &entries()).build();
            assert_eq!(files(&plain).unwrap(), expected(), "{version}");
            let solid = Lspk::solid(version, &FILES).build();
            assert_eq!(files(&solid).unwrap(), expected(), "{version}");
            assert_eq!(files(&Lspk::new(version, &[]).build()).unwrap(), []);
        }
    }

    #[test]
    fn every_version_finds_its_parts_and_a_part_finds_its_first_file() {
        for version in VERSIONS {
            let mut entries = entries();
            entries[1].part = 2;
            entries[2].part = 1;
            let parts = Lspk::new(version, &entries).parts();
            let first = Source::memory_with_siblings(&[
                ("T.pak", &parts[0]),
                ("T_1.pak", &parts[1]),
                ("T_2.pak", &parts[2]),
                ("T_3.pak", b"unclaimed"),
            ]);
            assert_eq!(
                testing::files_of(&first, &Default::default()).unwrap(),
                expected(),
                "{version}"
            );
            let is_part = |name| {
                let file = first.sibling(name).unwrap().unwrap();
                super::parts::first_file(&file).is_some()
            };
            assert!(is_part("T_1.pak") && is_part("T_2.pak") && !is_part("T_3.pak"));
        }
    }

    #[test]
    fn a_cut_or_an_unknown_version_is_refused_by_name() {
        let archive = Lspk::new(18, &entries()).build();
        assert_refused(&archive[..archive.len() - 1], "cut short");
        let archive = Lspk::new(19, &entries()).build();
        assert_refused(&archive, "Larian archive of version 19");

        // Only version 10 has its table at the start.
        let archive = Lspk::new(10, &entries()[..2]).build();
        assert_eq!(salvaged(&archive[..archive.len() - 1]), expected()[..1]);
    }

    #[test]
    fn a_table_that_expands_beyond_any_real_one_is_refused() {
        let alike = vec![Entry::new("a", STORED, ""); 80_000];
        for version in [13, 18] {
            assert_refused(&Lspk::new(version, &alike).build(), "expands from");
        }
    }

    #[test]
    fn mutations_give_data_or_an_error() {
        let mut with_deletion = entries();
        with_deletion.push(Entry::deletion("old"));
        let samples = [
            Lspk::new(10, &entries()[..2]).build(),
            Lspk::new(13, &entries()).build(),
            Lspk::new(16, &with_deletion).build(),
            Lspk::solid(18, &[("a", noise(1, 40).repeat(9)), ("b", noise(2, 30))]).build(),
        ];
        mutation::withstands("larian", fuzzing::archive, &samples);
    }
}
