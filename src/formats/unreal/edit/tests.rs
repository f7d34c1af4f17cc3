//! An edit is right if it gives what the cooker would have written for the edited asset.

use std::collections::BTreeMap;

use super::{Editor, Piece};
use crate::base::error::Result;
use crate::formats::unreal::assets;
use crate::formats::unreal::linker::Linker;
use crate::formats::unreal::package::load_lists::CREATED_BEFORE_READ;
use crate::formats::unreal::package::{ObjectPath, Package, Reference};
use crate::formats::unreal::testing::{PackageFiles, real_packages};
use crate::formats::{Files, MemoryFiles};
use crate::samples::cooked::{Cooker, Place, cook};
use crate::samples::packages::Form;

/// The length of what stands for the properties in a sample.
const PROPERTIES: usize = 11;

fn all_forms() -> impl Iterator<Item = Form> {
    Form::LEGACY.into_iter().chain(Form::ZEN)
}

fn sample(form: Form, class: &str, write: impl Fn(&mut Cooker)) -> PackageFiles {
    cook(form, class, write).named("Asset")
}

fn edit(
    package: &PackageFiles,
    how: impl for<'a> FnOnce(&mut Editor<'a>, &'a Linker) -> Result<()>,
) -> Result<PackageFiles> {
    let files = MemoryFiles::new(package);
    let linker = Linker::default();
    let mut editor = Editor::open(&files, files.id(&package[0].0))?;
    how(&mut editor, &linker)?;
    let changes = editor.finish()?;
    let mut edited = package.clone();
    edited.retain(|(name, _)| !changes.deleted.contains(name));
    for (name, bytes) in changes.written {
        match edited.iter_mut().find(|file| file.0 == name) {
            Some(file) => file.1 = bytes.into(),
            None => edited.push((name, bytes.into())),
        }
    }
    Ok(edited)
}

fn header(package: &PackageFiles) -> Package {
    Package::parse(&package[0].1.clone().into()).unwrap()
}

#[test]
fn every_kind_of_payload_is_still_found_after_a_splice() {
    for form in all_forms() {
        let with_padding = |padding| {
            sample(form, "Thing", |out| {
                out.zeros(padding);
                out.bulk(Place::Ubulk, b"first");
                out.bulk(Place::Optional, b"optional");
                out.bulk(Place::Ubulk, b"second");
                out.bulk(Place::Inline, b"inline");
                if !form.is_zen() {
                    out.bulk(Place::EndOfFile, b"behind");
                }
            })
        };
        let (short, long) = (with_padding(0), with_padding(13));
        let grown = edit(&short, |it, _| {
            it.splice(0, PROPERTIES..PROPERTIES, &[0; 13])
        });
        assert!(grown.unwrap() == long, "{form:?}");
        let shrunk = edit(&long, |it, _| {
            it.splice(0, PROPERTIES..PROPERTIES + 13, &[])
        });
        assert!(shrunk.unwrap() == short, "{form:?}");
    }
}

#[test]
fn bulk_data_grows_and_shrinks_with_its_map_and_its_file() {
    let few = [(Place::Inline, &b"only"[..])];
    let many = [
        (Place::Ubulk, &b"the largest"[..]),
        (Place::Ubulk, b"larger"),
        (Place::Inline, b"small"),
    ];
    for form in all_forms() {
        let with = |payloads: &[(Place, &[u8])]| {
            sample(form, "Thing", |out| {
                payloads.iter().for_each(|it| out.bulk(it.0, it.1));
                out.zeros(3);
            })
        };
        let is_ue4 = matches!(form, Form::Ue413 | Form::Ue415 | Form::Ue418 | Form::Ue427);
        let piece = |&(place, bytes): &(Place, &[u8])| Piece::Payload {
            flags: match place {
                Place::Inline => 0x48,
                _ if is_ue4 => 0x501,
                _ => 0x1_0501,
            },
            bytes: bytes.into(),
        };
        for (old, new) in [(&few[..], &many[..]), (&many, &few)] {
            let edited = edit(&with(old), |editor, _| {
                let mut pieces = Vec::from_iter(new.iter().map(piece));
                pieces.push(Piece::Fields(vec![0]));
                let range = PROPERTIES..editor.export(0).len() - 2;
                editor.replace_bulk_data(0, range, old.len(), &pieces)
            });
            assert!(edited.unwrap() == with(new), "{form:?}");
        }
        let leaving_some = edit(&with(&many), |editor, _| {
            editor.replace_bulk_data(0, 0..PROPERTIES, 0, &[])
        });
        let refusal = leaving_some.unwrap_err().to_string();
        assert!(refusal.contains("further bulk data"), "{form:?}");
    }
}

#[test]
fn a_value_that_happens_to_equal_its_position_is_no_place() {
    for count in [0, 116] {
        let package = sample(Form::Ue427, "Thing", |out| {
            let position = out.serial_offset + out.position() + 20;
            out.u32s(&[0, count, 0, position as u32, 0]);
        });
        let edited = edit(&package, |it, _| it.name("New").map(drop)).unwrap();
        assert!(edited[1] == package[1]);
    }
}

#[test]
fn the_end_of_the_properties_follows_them() {
    let package = sample(Form::Ue54, "Thing", |_| {});
    let edited = edit(&package, |it, _| it.splice(0, 0..7, &[1; 20])).unwrap();
    assert_eq!(header(&edited).exports[0].property_list, [0, 20]);
}

#[test]
fn a_new_import_is_appended_once_and_loaded_before_its_user() {
    let icon = ObjectPath::parse("/Game/UI/Icon_2.Icon_2:Inner").unwrap();
    let class = ObjectPath::new("/Script/Engine", "Texture2D");
    let has_lists = |form: &Form| !matches!(form, Form::Ue413 | Form::ZenA | Form::ZenB);
    for form in all_forms().filter(has_lists) {
        let mut import = Reference::None;
        let edited = edit(&sample(form, "Thing", |_| {}), |editor, linker| {
            import = editor.import(linker, 0, &icon, Some(&class))?;
            assert_eq!(editor.import(linker, 0, &icon, None)?, import);
            Ok(())
        });
        let edited = edited.unwrap();
        let package = header(&edited);
        let lists = package.load_lists().unwrap().unwrap();
        assert_eq!(lists[0][CREATED_BEFORE_READ], [import], "{form:?}");
        if form.is_zen() {
            assert_eq!(
                package.listed_packages().unwrap().unwrap(),
                [&*icon.package]
            );
            continue;
        }
        let (files, linker) = (MemoryFiles::new(&edited), Linker::default());
        let links = linker.links(&files, files.id("Asset.uasset"), &package);
        assert_eq!(links.path(import).unwrap().as_ref(), Some(&icon));
        assert_eq!(links.class(import).unwrap().as_ref(), Some(&class));
    }
}

#[test]
fn the_shaders_of_an_old_material_are_not_moved() {
    let material = sample(Form::Ue418, "Material", |out| {
        out.u32s(&[(out.serial_offset + out.position() + 104) as u32]);
        out.zeros(100);
    });
    assert!(edit(&material, |it, _| it.splice(0, 0..1, &[5])).is_ok());
    let refusal = edit(&material, |it, _| it.name("New").map(drop)).unwrap_err();
    assert!(refusal.to_string().contains("shaders"));
}

/// The bytes of the package's views, by their suffixes.
fn views(package: &PackageFiles) -> BTreeMap<&'static str, Vec<u8>> {
    let files = MemoryFiles::new(package);
    let file = files.id(&package[0].0);
    let converter = assets::converters().remove(0);
    let mut views = BTreeMap::new();
    if !converter.suffixes(files.tree().name(file)).is_empty() {
        for (suffix, view) in converter.plan(&files, file).unwrap_or_default().beside {
            // The head and the first pixels or samples are enough, and decoding all would be slow.
            let start = view.read(&files, 0..view.size().min(2000));
            views.insert(suffix, start.unwrap().concat());
        }
    }
    views
}

#[test]
fn real_packages_keep_their_views_when_all_in_them_moves() {
    let Some(packages) = real_packages() else {
        return;
    };
    let splice_all = |package, old: usize, new: &[u8]| {
        edit(package, |editor, _| {
            let mut exports = 0..editor.package().exports.len();
            exports.try_for_each(|export| editor.splice(export, 0..old, new))
        })
    };
    let mut with_views = 0;
    let mut faults = Vec::new();
    for (place, package) in packages.iter().filter(|it| header(&it.1).is_cooked()) {
        let moved = match splice_all(package, 0, &[0xEE; 13]) {
            Ok(moved) => moved,
            Err(fault) if fault.to_string().contains("shaders") => continue,
            Err(fault) => {
                faults.push(format!("{place}: {fault}"));
                continue;
            }
        };
        let named = edit(&moved, |editor, _| editor.name("Nämé").map(drop)).unwrap();
        let before = views(package);
        with_views += usize::from(!before.is_empty());
        if views(&named) != before {
            faults.push(format!("{place}: other views"));
        }
        let restored = edit(&moved, |editor, _| {
            let mut exports = 0..editor.package().exports.len();
            exports.try_for_each(|export| editor.splice(export, 0..13, &[]))
        });
        if restored.unwrap() != *package {
            faults.push(format!("{place}: not restored"));
        }
    }
    println!("{with_views} have views");
    assert!(faults.is_empty(), "{faults:#?}");
    assert!(with_views > 100);
}

#[test]
fn mutations() {
    let joined = |form| {
        let files = sample(form, "Thing", |out| out.bulk(Place::Inline, b"inline"));
        Vec::from_iter(files.into_iter().flat_map(|(_, bytes)| bytes))
    };
    let forms = [Form::Ue427, Form::Ue56, Form::ZenA, Form::ZenB, Form::ZenD];
    let exercise = crate::fuzzing::package_edit;
    crate::mutation::withstands("package_edit", exercise, &forms.map(joined));
}
