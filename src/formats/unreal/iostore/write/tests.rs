use std::collections::BTreeMap;
use std::path::Path;

use super::{Table, container_header, directory_index};
use crate::formats::ReadOptions;
use crate::formats::packing::{Content, InputFile, Output};
use crate::formats::testing::open;
use crate::formats::unreal::iostore::chunk_id::Numbering;
use crate::formats::unreal::iostore::container_header::{ContainerHeader, PackageEntry};
use crate::formats::unreal::iostore::{Dialect, PATHLESS_FOLDER, container_of};
use crate::formats::unreal::testing::corpus;
use crate::source::Source;
use crate::tree::Tree;

fn dialect(table_version: u8, header_version: u32) -> Dialect {
    Dialect {
        table_version,
        header_version,
        has_short_entries: false,
        numbering: Numbering::Engine5,
        block_size: 65_536,
        sample: None,
    }
}

/// Epic's tools can keep each chunk from crossing a multiple of this, unless it starts at one.
const SECTOR: u64 = 2048;

/// The `.utoc` and the `.ucas` for the chunks of a container, laid out as in that one.
fn write_again(utoc: &Path, keeps_to_sectors: bool) -> [Vec<u8>; 2] {
    let (archive, layer) = open(&Source::local(utoc).unwrap(), &ReadOptions::default()).unwrap();
    let tree = Tree::merge(&[layer]).unwrap();
    let container = container_of(&archive).unwrap();
    let ids = container.read_ids().unwrap();
    let member = |file| archive.member(tree.member(file).unwrap());
    let mut files = Vec::from_iter(tree.files());

    let ucas = tempfile::NamedTempFile::new().unwrap();
    let mut data = Output::new(ucas.as_file(), &|_| {});
    let mut table = Table::new(dialect(container.header.version, 5));
    files.sort_by_key(|&file| member(file).offset);
    for &file in &files {
        let start = data.position();
        if keeps_to_sectors && start / SECTOR != (start + member(file).size - 1) / SECTOR {
            data.reserve((start.next_multiple_of(SECTOR) - start) as usize)
                .unwrap();
        }
        let bytes = archive.read(tree.member(file).unwrap(), 0, u64::MAX);
        let content = Content::Memory(bytes.unwrap().concat().into());
        let path = tree.path(file);
        let id = ids.of(member(file).detail);
        table
            .add(id, &InputFile { path, content }, &mut data)
            .unwrap();
    }
    data.finish().unwrap();

    let count = container.header.chunks;
    let place_in_original = |id| (0..count).position(|chunk| ids.of(chunk) == id);
    table
        .chunks
        .sort_by_key(|chunk| place_in_original(chunk.id));
    let mut paths = Vec::from_iter(files.iter().map(|&it| (member(it).detail, tree.path(it))));
    paths.retain(|(_, path)| !path.starts_with(PATHLESS_FOLDER));
    paths.sort();
    let index = match paths.is_empty() {
        true => Vec::new(),
        false => directory_index(&Vec::from_iter(paths.iter().map(|it| (it.0, &*it.1)))),
    };
    let mut bytes = table.to_bytes(container.header.container_id, &index);

    // A mod needs no perfect hash, so its seeds and their count are copied.
    let original = std::fs::read(utoc).unwrap();
    let seeds = container.sections.places.end as usize..container.sections.blocks.start as usize;
    bytes.splice(seeds.start..seeds.start, original[seeds].iter().copied());
    bytes[84..88].copy_from_slice(&original[84..88]);
    [bytes, std::fs::read(ucas.path()).unwrap()]
}

#[test]
fn the_plain_containers_of_epics_tools_are_written_again_byte_for_byte() {
    let Some(corpus) = corpus() else { return };
    let paks = corpus.join("iostore/ue58-game/CUE4ParseFixtures/Content/Paks");
    let plain = "iostore/ue58-uncompressed/CUE4ParseFixtures-Minimal-Uncompressed-Windows.utoc";
    for (utoc, keeps_to_sectors) in [
        (paks.join("CUE4ParseFixtures-PatchBase.utoc"), false),
        (paks.join("CUE4ParseFixtures-PatchBase_0_P.utoc"), false),
        (paks.join("global.utoc"), false),
        (corpus.join(plain), true),
    ] {
        let written = write_again(&utoc, keeps_to_sectors);
        for (bytes, path) in written.iter().zip([&utoc, &utoc.with_extension("ucas")]) {
            let original = std::fs::read(path).unwrap();
            let first = bytes.iter().zip(&original).position(|(a, b)| a != b);
            assert_eq!((bytes.len(), first), (original.len(), None), "{path:?}");
        }
    }
}

fn entries_of(header: &ContainerHeader) -> BTreeMap<u64, PackageEntry> {
    let with_entry = |id| (id, header.packages.entry(id).unwrap().unwrap());
    header.packages.ids().map(with_entry).collect()
}

#[test]
fn the_headers_of_real_games_are_written_again_byte_for_byte() {
    let Some(corpus) = corpus() else { return };
    let read = |path| std::fs::read(corpus.join(path)).unwrap();
    let patch = read(
        "iostore/ue58-game/CUE4ParseFixtures/Content/Paks/CUE4ParseFixtures-PatchBase_0_P.ucas",
    );
    for original in [
        read("iostore-writing/headers/ue51.header"),
        read("iostore-writing/headers/ue53.header"),
        patch[720..808].to_vec(),
    ] {
        let header = ContainerHeader::parse(&original).unwrap();
        let id = u64::from_le_bytes(*original[8..].first_chunk().unwrap());
        let bytes = container_header(&dialect(5, header.version), id, &entries_of(&header));
        let first = bytes.iter().zip(&original).position(|(a, b)| a != b);
        assert_eq!((bytes.len(), first), (original.len(), None));
    }
}

#[test]
fn every_version_of_the_header_keeps_the_fields_that_it_has() {
    let versions = (0..=5).map(|version| (version, false));
    for (version, has_short_entries) in versions.chain([(0, true)]) {
        let has_size = version == 0 && !has_short_entries;
        let entry = PackageEntry {
            size: if has_size { 900 } else { 0 },
            load_order: if has_size { 4 } else { 0 },
            exports: if version <= 2 { 3 } else { 0 },
            bundles: if version <= 2 { 2 } else { 0 },
            imports: vec![99, 10],
            shaders: vec![[7; 20]; version.min(1) as usize],
        };
        let packages = BTreeMap::from([(10, PackageEntry::default()), (20, entry)]);
        let dialect = Dialect {
            has_short_entries,
            ..dialect(5, version)
        };
        let header = ContainerHeader::parse(&container_header(&dialect, 1, &packages)).unwrap();
        assert_eq!(entries_of(&header), packages, "{version}");
    }
}
