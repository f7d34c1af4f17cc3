//! What the fuzz targets and the mutation tests do with an input. Each tells whether it was accepted.
//!
//! This file is a module of the library in those two builds, since the parsers are private.

#[path = "larian.rs"]
pub mod larian;
#[path = "quake_assets.rs"]
pub mod quake_assets;
#[path = "unreal_edits.rs"]
pub mod unreal_edits;

use crate::archive::Archive;
use crate::base::error::Result;
use crate::base::names;
use crate::base::text;
use crate::codec::Key;
use crate::formats::converter::{MAX_SUFFIXES, PICTURES};
use crate::formats::view::View;
use crate::formats::{self, Files, MemoryFiles, ReadOptions, unreal};
use crate::source::remote::{Address, disk};
use crate::source::{Location, Source};
use crate::tree::{Layer, ROOT, Tree};
use crate::volume;

pub use unreal::properties::exercise as unreal_properties;

/// Odd, so that reads straddle blocks.
const READ_SIZE: u64 = 50_001;

pub fn enpak1(bytes: &[u8]) -> bool {
    bytes.starts_with(b"ENPAK\0") && bytes.get(8) != Some(&2) && archive(bytes)
}

pub fn enpak2(bytes: &[u8]) -> bool {
    bytes.starts_with(b"ENPAK\0") && bytes.get(8) != Some(&1) && archive(bytes)
}

pub fn quake(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PACK") && archive(bytes)
}

pub fn unreal(bytes: &[u8]) -> bool {
    archive(bytes)
}

pub fn archive(bytes: &[u8]) -> bool {
    open_both_ways(&Source::memory("input.pak", bytes))
}

/// Takes the first of `files`, with the others beside it.
pub fn archive_in_parts(files: &[(&str, &[u8])]) -> bool {
    open_both_ways(&Source::memory_with_siblings(files))
}

/// An archive that is refused is opened again, to salvage it.
fn open_both_ways(source: &Source) -> bool {
    let mut options = ReadOptions {
        keys: vec![Key(*b"0123456789abcdefghijklmnopqrstuv")],
        check_unused_parts: true,
        ..ReadOptions::default()
    };
    let is_accepted = open_and_read(source, &options).is_ok();
    if !is_accepted {
        options.salvage = true;
        let _ = open_and_read(source, &options);
    }
    is_accepted
}

fn open_and_read(source: &Source, options: &ReadOptions) -> Result<()> {
    let table = formats::read(source, options)?;
    let (archive, names) = Archive::new(source.clone(), table);
    let tree = Tree::merge(&[Layer::new(names, None)?])?;
    let members = archive.contents.members.len();
    assert_eq!(tree.files().count(), members, "a member was lost");
    check_names(&tree);
    for member in tree.files().filter_map(|id| tree.member(id)) {
        let _ = archive.verify(member);
        let size = archive.member(member).size;
        for offset in (0..size).step_by(READ_SIZE as usize) {
            let Ok(pieces) = archive.read(member, offset, READ_SIZE) else {
                break;
            };
            assert_eq!(pieces.concat().len() as u64, (size - offset).min(READ_SIZE));
        }
    }
    Ok(())
}

fn check_names(tree: &Tree) {
    let is_forbidden = |character: char| character.is_control() || names::is_separator(character);
    for id in ROOT + 1..tree.len() {
        let name = tree.name(id);
        assert!(!matches!(name, "" | "." | ".."), "{name:?}");
        assert!(!name.contains(is_forbidden), "{name:?}");
        let found = tree.child(tree.parent(id), name);
        assert_eq!(found, Some(id), "{name:?} cannot be found");
    }
}

/// Stands between the files of one input.
pub const NEXT_FILE: &[u8] = b"\n+\n";

/// Takes a package's header, perhaps its `.uexp`, and perhaps its `.ubulk`.
pub fn unreal_asset(bytes: &[u8]) -> bool {
    views(&package_files(bytes))
}

fn package_files(bytes: &[u8]) -> Vec<(&str, &[u8])> {
    let is_zen = unreal::package::zen::is_zen(bytes);
    let paths: &[&str] = match is_zen {
        true => &["A.uasset", "A.ubulk"],
        false => &["A.uasset", "A.uexp", "A.ubulk"],
    };
    split_files(paths, bytes)
}

/// Takes the files of a mesh, of its material and of that one's texture, joined as those of an asset.
pub fn unreal_materials(bytes: &[u8]) -> bool {
    let mut paths = vec![
        "Game/Content/Asset.uasset",
        "Game/Content/Asset.uexp",
        "Game/Content/MI_Rock.uasset",
        "Game/Content/MI_Rock.uexp",
        "Game/Content/T_Rock_N.uasset",
        "Game/Content/T_Rock_N.uexp",
        "Game/Content/T_Rock_N.ubulk",
    ];
    if unreal::package::zen::is_zen(bytes) {
        paths.retain(|path| !path.ends_with(".uexp"));
    }
    views(&split_files(&paths, bytes))
}

fn split_files<'a>(paths: &[&'a str], bytes: &'a [u8]) -> Vec<(&'a str, &'a [u8])> {
    let mut inputs = Vec::new();
    let mut rest = bytes;
    for &path in paths {
        let mut places = rest.windows(NEXT_FILE.len());
        let Some(end) = places.position(|place| place == NEXT_FILE) else {
            inputs.push((path, rest));
            break;
        };
        inputs.push((path, &rest[..end]));
        rest = &rest[end + NEXT_FILE.len()..];
    }
    inputs
}

pub fn unreal_locres(bytes: &[u8]) -> bool {
    views(&[("Game.locres", bytes)])
}

/// Takes a length of two bytes, a `.ucas` of that length, and then the `.utoc`.
pub fn iostore(bytes: &[u8]) -> bool {
    let Some((len, rest)) = bytes.split_first_chunk() else {
        return false;
    };
    let Some((data, table)) = rest.split_at_checked(u16::from_le_bytes(*len).into()) else {
        return false;
    };
    archive_in_parts(&[("input.utoc", table), ("input.ucas", data)])
}

pub fn container_header(bytes: &[u8]) -> bool {
    let header = unreal::iostore::container_header::ContainerHeader::parse(bytes);
    header.is_ok_and(|it| it.packages.ids().all(|id| it.packages.entry(id).is_ok()))
}

pub fn actors(bytes: &[u8]) -> bool {
    let bytes = bytes.to_vec().into();
    let mut objects = unreal::package::script_objects::ScriptObjects::default();
    let has_classes = objects.add(&bytes, None).is_ok();
    let level = unreal::package::Package::parse(&bytes);
    let actors = level.and_then(|level| unreal::actors::in_header(&level, "Port"));
    actors.is_ok() || has_classes
}

pub fn uasset(bytes: &[u8]) -> bool {
    let head = unreal::package::legacy::read::Head::parse(&bytes.to_vec().into());
    head.and_then(|head| head.imported_packages()).is_ok()
}

/// Takes a package with its exports in the same file, and makes every kind of edit to it.
pub fn package_edit(bytes: &[u8]) -> bool {
    let files = MemoryFiles::new(&[("Game/Content/A.uasset", bytes)]);
    unreal::edit::exercise(&files, files.id("Game/Content/A.uasset")).is_ok()
}

/// Takes a package of either form with its exports in the same file, and converts it both ways.
pub fn old_form(bytes: &[u8]) -> bool {
    use unreal::convert::{NewTables, Original, to_legacy, with_kept_tables};
    use unreal::package::{Engine, Whole};
    let files = MemoryFiles::new(&[("A.uasset", bytes)]);
    let file = files.id("A.uasset");
    let convert = || -> Result<()> {
        let mut legacy = Whole::read(&files, file)?;
        let mut original = None;
        if legacy.header.is_zen() {
            let (zen, linker) = (legacy, unreal::linker::Linker::default());
            let links = linker.links(&files, file, &zen.header);
            legacy = to_legacy(&links, &zen, Engine(5, 4).versions())?.whole;
            legacy.lay_out()?;
            let legacy = legacy.clone();
            with_kept_tables(
                original.insert(Original {
                    zen,
                    legacy: legacy.clone(),
                }),
                &legacy,
            )?;
        }
        let tables = NewTables::new(&legacy, original.as_ref())?;
        for engine in [Engine(5, 1), Engine(5, 6)] {
            let texts = legacy.header.names.texts();
            tables.build("/Game/A", texts, engine, true)?.lay_out()?;
        }
        Ok(())
    };
    convert().is_ok()
}

pub fn tf(bytes: &[u8]) -> bool {
    views(&[("a.tf", bytes)])
}

pub fn cff(bytes: &[u8]) -> bool {
    views(&[("a.cff", bytes), ("hull.tf", ONE_PIXEL_TF)])
}

pub fn clf(bytes: &[u8]) -> bool {
    views(&[("a.clf", bytes), ("hull.tf", ONE_PIXEL_TF)])
}

const ONE_PIXEL_TF: &[u8] = &[0, 0, 0, 0, 0, 1, 1, 0, 1, 0, 0, 0, 1, 0, 0, 0, 7, 7];

/// Plans the views of every file, and reads each whole and by ranges.
///
/// The input counts as accepted if the first file has a view, and nothing failed.
pub fn views(inputs: &[(&str, &[u8])]) -> bool {
    let files = MemoryFiles::new(inputs);
    let converters = formats::converters();
    let mut is_accepted = true;
    for (number, (path, _)) in inputs.iter().enumerate() {
        let file = files.id(path);
        let name = files.tree().name(file);
        let Some(converter) = converters.iter().rfind(|it| !it.suffixes(name).is_empty()) else {
            continue;
        };
        let Ok(plan) = converter.plan(&files, file) else {
            is_accepted = false;
            continue;
        };
        let suffixes = converter.suffixes(name);
        assert!(suffixes.len() <= MAX_SUFFIXES);
        assert!(plan.beside.iter().all(|(it, _)| suffixes.contains(it)));
        assert!(plan.pictures.is_empty() || suffixes.contains(&PICTURES));
        is_accepted &= plan.failures.is_empty();
        is_accepted &= number > 0 || plan.views().next().is_some();
        for view in plan.views() {
            is_accepted &= read_view(&files, view).is_ok();
        }
    }
    is_accepted
}

fn read_view(files: &MemoryFiles, view: &dyn View) -> Result<()> {
    let size = view.size();
    let mut in_thirds = Vec::new();
    // The end comes first, since it is what depends on the rest.
    for third in (0..3).rev() {
        let range = size * third / 3..size * (third + 1) / 3;
        if !range.is_empty() {
            in_thirds.splice(..0, view.read(files, range)?);
        }
    }
    let bytes = in_thirds.concat();
    assert_eq!(bytes.len() as u64, size);
    assert!(size == 0 || view.read(files, 0..size)?.concat() == bytes);
    Ok(())
}

pub fn edited_png(bytes: &[u8]) -> bool {
    crate::media::png_decode::decode(bytes).is_ok()
}

pub fn keys(bytes: &[u8]) -> bool {
    text::decode(bytes)
        .and_then(|text| unreal::keys::parse(&text))
        .is_ok()
}

pub fn lsx(bytes: &[u8]) -> bool {
    use formats::larian::modules::{enabled_modules, own_module};
    text::decode(bytes).is_ok_and(|text| enabled_modules(&text).is_ok() | own_module(&text).is_ok())
}

/// Takes a texture, and perhaps its gloss. Those two then get a part each.
pub fn dds(bytes: &[u8]) -> bool {
    let mut places = bytes.windows(NEXT_FILE.len());
    let Some(end) = places.position(|place| place == NEXT_FILE) else {
        return views(&[("a.dds", bytes)]);
    };
    views(&[
        ("a.dds", &bytes[..end]),
        ("a.dds.1", &[7; 32]),
        ("a.dds.a", &bytes[end + NEXT_FILE.len()..]),
        ("a.dds.1a", &[7; 32]),
    ])
}

pub fn binary_xml(bytes: &[u8]) -> bool {
    views(&[("a.mtl", bytes)])
}

/// Whatever is accepted must read the same once it has been written again.
pub fn edited_xml(bytes: &[u8]) -> bool {
    use formats::cryengine::text::rewrite;
    let Ok(text) = rewrite(bytes) else {
        return false;
    };
    assert_eq!(rewrite(text.as_bytes()).unwrap(), text);
    true
}

pub fn starbound_metadata(bytes: &[u8]) -> bool {
    formats::starbound::metadata::Metadata::from_file(bytes).is_ok()
}

pub fn mod_manifest(bytes: &[u8]) -> bool {
    text::decode(bytes).is_ok_and(|text| formats::zip::mod_list::mod_id(&text).is_ok())
}

pub fn list(bytes: &[u8]) -> bool {
    let Ok(text) = text::decode(bytes) else {
        return false;
    };
    let remote = volume::list::parse(
        &text,
        &Location::Url(Address::parse("https://user:secret@example.com/game/list").unwrap()),
    );
    for location in remote.iter().flatten() {
        assert!(
            matches!(location, Location::Url(_)),
            "a list from a URL named a local file"
        );
        let shown = location.shown();
        assert!(
            !shown.contains('?') && !shown.split('/').nth(2).unwrap().contains('@'),
            "{shown} has a secret"
        );
        assert!(!location.stem().contains('/'));
    }
    volume::list::parse(&text, &Location::Path("/nonexistent/list".into())).is_ok()
        && remote.is_ok()
}

pub fn cache_block(bytes: &[u8]) -> bool {
    let sealed = [&disk::seal("key", bytes), bytes].concat();
    assert_eq!(
        disk::unseal("key", sealed.clone().into()).as_deref(),
        Some(bytes)
    );
    assert_eq!(disk::unseal("other", sealed.into()), None);
    let opened = disk::unseal("key", bytes.to_vec().into());
    assert!(opened.as_ref().is_none_or(|block| block[..] == bytes[4..]));
    opened.is_some()
}
