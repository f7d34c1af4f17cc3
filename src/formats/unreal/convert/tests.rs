use super::kept_tables::import_paths;
use super::{NewTables, OldForm, Original, to_legacy, with_kept_tables};
use crate::formats::unreal::edit::Editor;
use crate::formats::unreal::linker::Linker;
use crate::formats::unreal::package::legacy::fields::Field;
use crate::formats::unreal::package::names::package_id;
use crate::formats::unreal::package::zen::graph::Graph;
use crate::formats::unreal::package::{Engine, Form, ObjectPath, Package, Reference, Whole, parts};
use crate::formats::unreal::testing::{corpus, open_volume};
use crate::formats::{FileRange, Files, MemoryFiles};
use crate::samples::cooked::{Place, cook};
use crate::samples::level::Level;
use crate::samples::packages::Form as Sample;
use crate::tree::ROOT;

const GAME_OF_5_8: &str = "iostore/ue58-game";

/// Each game of the corpus, with the files that the cooker wrote for some of its packages.
fn games_and_cooks() -> Vec<(String, MemoryFiles)> {
    let Some(corpus) = corpus() else {
        return Vec::new();
    };
    let mut all = Vec::new();
    for name in ["ue427", "ue51", "ue55", "ue56"] {
        let cook = corpus.join(format!("iostore-writing/{name}-cooked"));
        let mut files = Vec::new();
        for entry in walkdir::WalkDir::new(&cook).into_iter().map(Result::unwrap) {
            let path = entry.path().strip_prefix(&cook).unwrap().to_str().unwrap();
            files.extend(std::fs::read(entry.path()).map(|bytes| (path.to_owned(), bytes)));
        }
        let game = format!("iostore-writing/{name}-game");
        all.push((game, MemoryFiles::new(&files)));
    }
    let pak = open_volume("unreal/unrealpak-ue5/Legacy-Unversioned-Uncompressed.pak");
    let files = pak
        .tree
        .files()
        .map(|it| (pak.tree.path(it), bytes_of(&pak, it)));
    all.push((GAME_OF_5_8.into(), MemoryFiles::new(&Vec::from_iter(files))));
    all
}

fn bytes_of(files: &dyn Files, file: u32) -> Vec<u8> {
    FileRange::whole(files, file).read(files).unwrap().into()
}

fn headers(files: &dyn Files) -> impl Iterator<Item = u32> {
    let tree = files.tree();
    tree.files()
        .filter(|&it| parts::header_stem(tree.name(it)).is_some())
}

fn joined(mut whole: Whole) -> Vec<u8> {
    let mut bytes = whole.lay_out().unwrap();
    whole.put_body(&mut bytes);
    bytes
}

#[track_caller]
fn assert_same(ours: &[u8], theirs: &[u8], path: &str) {
    let first = ours.iter().zip(theirs).position(|(a, b)| a != b);
    assert_eq!((ours.len(), first), (theirs.len(), None), "{path}");
}

/// What Epic's tools would make of a package. They drop the names that no export uses, which pakfs
/// keeps, since an editor does not keep their count right.
fn as_epic_builds_it(legacy: &Whole, theirs: &[u8], engine: Engine) -> (Vec<u8>, Vec<u64>) {
    let theirs = Package::parse(&theirs.to_vec().into()).unwrap();
    let (Form::Legacy(tables), Form::Zen(zen)) = (&legacy.header.form, &theirs.form) else {
        panic!("the packages have the wrong forms");
    };
    let used = tables
        .summary
        .count(&legacy.header.stored, Field::UsedNames);
    let texts = legacy.header.names.texts().take(used.unwrap() as usize);
    let graph = Graph::parse(&zen.graph, zen.commands.len());
    let is_in_circle = graph.is_ok_and(|graph| graph.bundles.len() > 1);
    let new = NewTables::new(legacy, None).unwrap();
    let built = new.build(&theirs.name().unwrap(), texts, engine, is_in_circle);
    (joined(built.unwrap()), new.packages.into_keys().collect())
}

#[test]
fn a_cooked_package_becomes_what_epics_tools_make_of_it() {
    let mut compared = 0;
    for (name, cook) in games_and_cooks().into_iter().skip(1) {
        let (game, linker) = (open_volume(&name), Linker::default());
        let engine = OldForm::new(&game, &linker).unwrap().release.oldest;
        for file in headers(&cook) {
            let path = cook.tree().path(file);
            let theirs = match game.tree.find(ROOT, &path) {
                Some(file) => bytes_of(&game, file),
                None => {
                    std::fs::read(corpus().unwrap().join("iostore-writing/ue51-Main.zen")).unwrap()
                }
            };
            let legacy = Whole::read(&cook, file).unwrap();
            let (mut ours, imports) = as_epic_builds_it(&legacy, &theirs, engine);
            // These were cooked apart from the game, with a header of another length.
            if name == GAME_OF_5_8 {
                ours[20..24].copy_from_slice(&theirs[20..24]);
            }
            assert_same(&ours, &theirs, &path);
            let zen = Package::parse(&ours.into()).unwrap();
            let id = package_id(&zen.name().unwrap());
            if let Some(entry) = linker.catalog(&game).unwrap().entry(id).unwrap() {
                assert_eq!(imports, entry.imports, "{path}");
            }
            compared += 1;
        }
    }
    assert!(compared >= 39 || corpus().is_none(), "{compared}");
}

#[test]
fn the_old_form_has_the_cookers_exports_and_imports() {
    let mut with_all_imports = 0;
    for (name, cook) in games_and_cooks() {
        let (game, linker) = (open_volume(&name), Linker::default());
        for file in headers(&cook) {
            let path = cook.tree().path(file);
            let Some(zen) = game.tree.find(ROOT, &path) else {
                continue;
            };
            let old_form = OldForm::new(&game, &linker).unwrap();
            let [header, exports] = old_form.files(zen).unwrap();
            let uexp = parts::companion(cook.tree(), file, ".uexp").unwrap();
            assert_same(&exports, &bytes_of(&cook, uexp), &path);
            let ours = Package::parse(&header.into()).unwrap();
            let theirs = Package::read(&cook, file).unwrap();
            assert!(old_form.release.fits(&ours) && old_form.release.fits(&theirs));
            assert!(ours.import_count() >= theirs.import_count(), "{path}");
            if old_form.with_stand_ins() == 0 {
                assert_eq!(import_paths(&ours).unwrap(), import_paths(&theirs).unwrap());
                with_all_imports += 1;
            }
        }
    }
    assert!(
        with_all_imports >= 5 || corpus().is_none(),
        "{with_all_imports}"
    );
}

#[test]
fn every_package_comes_back_from_its_old_form_in_both_ways() {
    for (name, _) in games_and_cooks() {
        let (game, linker) = (open_volume(&name), Linker::default());
        let old_form = OldForm::new(&game, &linker).unwrap();
        for file in headers(&game).filter(|&it| OldForm::converts(&game, it)) {
            let (path, theirs) = (game.tree.path(file), bytes_of(&game, file));
            let [header, exports] = old_form.files(file).unwrap();
            let legacy = Whole::new(Package::parse(&header.into()).unwrap(), &exports.into());
            let legacy = legacy.unwrap();
            let original = old_form.original(file).unwrap();
            let mut kept = with_kept_tables(&original, &legacy).unwrap().expect(&path);
            assert_eq!(kept.header.names.count(), legacy.header.names.count());
            kept.header.names = original.zen.header.names.clone();
            assert_same(&joined(kept), &theirs, &path);

            if old_form.release.oldest >= Engine(5, 3) {
                let (mut ours, _) = as_epic_builds_it(&legacy, &theirs, old_form.release.oldest);
                ours[20..24].copy_from_slice(&theirs[20..24]);
                assert_same(&ours, &theirs, &path);
            }
        }
    }
}

#[test]
fn a_payload_that_an_editor_has_moved_is_found_again() {
    let with_padding = |padding| {
        let files = cook(Sample::ZenD, "Thing", |out| {
            out.zeros(padding);
            out.bulk(Place::Inline, b"inline");
        });
        MemoryFiles::new(&files.named("A"))
    };
    let (files, linker) = (with_padding(0), Linker::default());
    let file = files.id("A.uasset");
    let zen = Whole::read(&files, file).unwrap();
    let links = linker.links(&files, file, &zen.header);
    let legacy = to_legacy(&links, &zen, Engine(5, 6).versions())
        .unwrap()
        .whole;

    let longer = with_padding(13);
    let mut edited = legacy.clone();
    edited.exports = Whole::read(&longer, file).unwrap().exports;
    let original = Original { zen, legacy };
    let kept = NewTables::new(&edited, Some(&original))
        .and_then(|tables| tables.build("/Game/Asset", [], Engine(5, 6), false));
    let expected = Package::read(&longer, file).unwrap().bulk_map;
    assert_eq!(kept.unwrap().header.bulk_map, expected);
}

#[test]
fn a_new_reference_in_layout_b_goes_through_the_old_form() {
    if corpus().is_none() {
        return;
    }
    let (game, linker) = (open_volume("iostore-writing/ue51-game"), Linker::default());
    let path = "ToonTanks/Content/Assets/Materials/M_Texture_Inst.uasset";
    let file = game.tree.find(ROOT, path).unwrap();
    let other = ObjectPath::new("/Game/Assets/Materials/M_EmissiveBase", "M_EmissiveBase");
    let mut editor = Editor::open(&game, file).unwrap();
    let import = editor.import(&linker, 0, &other, None).unwrap();
    let written = MemoryFiles::new(&editor.finish().unwrap().written);

    let legacy = Whole::read(&written, written.id(path)).unwrap();
    let original = OldForm::new(&game, &linker)
        .unwrap()
        .original(file)
        .unwrap();
    assert!(with_kept_tables(&original, &legacy).unwrap().is_none());
    let tables = NewTables::new(&legacy, Some(&original)).unwrap();
    let package = tables.packages.values().position(|it| *it == other.package);
    let built = tables.build("/Game/A", legacy.header.names.texts(), Engine(5, 1), false);
    let built = built.unwrap();
    assert!(built.exports == original.zen.exports);
    let Form::Zen(zen) = built.header.form else {
        panic!()
    };
    let graph = Graph::parse(&zen.graph, zen.commands.len()).unwrap();
    let arc = graph.import_arcs[package.unwrap()][0];
    assert_eq!(Reference::Import(arc.import as usize), import);
}

#[test]
fn mutations() {
    let joined = |form| {
        let files = cook(form, "Thing", |out| out.bulk(Place::Inline, b"inline")).0;
        Vec::from_iter(files.into_iter().flat_map(|(_, bytes)| bytes))
    };
    let mut asset = Level::asset("/Game/Spawns", "/Script/Foo.Spawns");
    asset.add("Crab", "/Game/Crab.Crab_C", 0, &["/Game/Shell.Shell"]);
    let samples = [joined(Sample::ZenB), joined(Sample::Ue56), asset.zen()];
    crate::mutation::withstands("old_form", crate::fuzzing::old_form, &samples);
}
