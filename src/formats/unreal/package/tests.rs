use std::collections::BTreeMap;

use super::legacy::read::Head;
use super::names::Names;
use super::*;
use crate::formats::MemoryFiles;
use crate::formats::unreal::testing::real_packages;
use crate::samples::assets::uasset_of;
use crate::samples::packages::{Form as Sample, Package as SamplePackage};

fn parse(bytes: Vec<u8>) -> Package {
    Package::parse(&bytes.into()).unwrap()
}

fn all_forms() -> impl Iterator<Item = Sample> {
    Sample::LEGACY.into_iter().chain(Sample::ZEN)
}

#[test]
fn imports_have_their_suffix_and_end_at_a_nul() {
    for layout in [-7, -8, -9] {
        let bytes = uasset_of(layout, &["/Game/Rock_2", "/Game/Fx\0\0\0", "\0\0"]);
        let head = Head::parse(&bytes.into()).unwrap();
        let packages = head.imported_packages().unwrap();
        assert_eq!(Vec::from_iter(packages), ["/Game/Fx", "/Game/Rock_2"]);
    }
}

#[test]
fn exports_are_found_in_every_engine() {
    for form in all_forms() {
        let bytes = SamplePackage::new(form, "Texture2D").header(77);
        let size = bytes.len() as u64;
        assert_eq!(header_size(&bytes).unwrap(), size);
        let package = parse(bytes);
        let export = &package.exports[0];
        assert_eq!((export.offset, export.size), (size, 77), "{form:?}");
        assert_eq!(export.outer, Reference::None);
        assert_eq!(package.export_path(0).unwrap(), "Asset");
        assert!(package.is_script(export.class, "/Script/Engine", "Texture2D"));
        assert!(!package.is_script(export.class, "/Script/Engine", "Texture"));
        if form.is_zen() {
            assert_eq!(package.zen_bits(export.class), Some(0x5B93_BCA7_96D1_FA6F));
            assert_eq!(package.name().unwrap(), "/Game/Asset");
        }
    }
}

#[test]
fn the_bytes_alone_tell_the_engines() {
    let describe = |form| {
        let package = parse(SamplePackage::new(form, "Texture2D").header(77));
        let (oldest, newest) = package.engines().into_inner();
        assert_eq!(package.is_at_least(oldest), Some(true));
        assert_eq!(
            package.is_at_least(newest),
            (oldest == newest).then_some(true)
        );
        format!("{oldest}-{newest}")
    };
    assert_eq!(
        Vec::from_iter(all_forms().map(describe)).join(" "),
        "4.0-4.13 4.15-4.15 4.16-4.27 4.16-4.27 5.0-5.0 5.4-5.5 5.6-5.6 \
         4.26-4.27 5.0-5.1 5.3-5.3 5.6-6.0"
    );
}

#[test]
fn every_form_of_the_bulk_map_is_read() {
    for form in all_forms().filter(|form| form.has_bulk_map()) {
        let mut sample = SamplePackage::new(form, "SoundWave");
        sample.bulk_map = vec![(0x48, 5, 6), (0x10501, 7, 8)];
        let map = parse(sample.header(0)).bulk_map;
        let map = Vec::from_iter(map.iter().map(|r| (r.flags, r.offset, r.size)));
        assert_eq!(map, sample.bulk_map);
    }
}

#[test]
fn every_real_package_comes_back_byte_for_byte() {
    let Some(packages) = real_packages() else {
        return;
    };
    let mut forms = BTreeMap::<String, usize>::new();
    let mut faults = Vec::new();
    for (place, package) in packages {
        let files = MemoryFiles::new(package);
        let mut joined = package[0].1.clone();
        let uexp = package.iter().find(|(name, _)| name.ends_with(".uexp"));
        joined.extend(uexp.iter().flat_map(|(_, bytes)| bytes));
        let written = Whole::read(&files, files.id(&package[0].0)).and_then(|mut whole| {
            let form = match &whole.header.form {
                Form::Zen(tables) => format!("{:?}", tables.layout),
                Form::Legacy(_) if !whole.header.is_cooked() => "editor".into(),
                Form::Legacy(tables) => tables.summary.layout.to_string(),
            };
            *forms.entry(form).or_default() += 1;
            let mut bytes = whole.lay_out()?;
            whole.put_body(&mut bytes);
            Ok(bytes)
        });
        match written {
            Ok(bytes) if bytes == joined => {}
            Ok(bytes) => {
                let first = bytes.iter().zip(&joined).position(|(a, b)| a != b);
                faults.push(format!("{place}: differs at {first:?}"));
            }
            Err(fault) => faults.push(format!("{place}: {fault}")),
        }
    }
    println!("{forms:?}");
    assert!(faults.is_empty(), "{faults:#?}");
    let expected = ["-7", "-8", "-9", "A", "B", "C", "D", "editor"];
    assert_eq!(Vec::from_iter(forms.keys()), expected);
}

/// Writing keeps stored names as they are, so the test above proves nothing about new ones.
#[test]
fn the_names_of_real_packages_are_encoded_as_the_cooker_does() {
    let Some(packages) = real_packages() else {
        return;
    };
    let mut faults = Vec::new();
    for (place, files) in packages {
        let package = parse(files[0].1.clone());
        let mut fresh = Names::default();
        package.names.texts().for_each(|it| fresh.push(it).unwrap());
        let encode = |names: &Names| match &package.form {
            Form::Legacy(tables) => names.to_legacy(tables.summary.versions.ue4 >= 504),
            Form::Zen(_) if package.engines().start().0 == 4 => {
                [names.to_old_list(), names.zen_hashes()].concat()
            }
            Form::Zen(_) => names.to_batch(),
        };
        // Other tools than Epic's leave the hashes at 0.
        let (new, stored) = (encode(&fresh), encode(&package.names));
        let is_same = new.iter().zip(&stored).all(|(a, b)| a == b || *b == 0);
        if !is_same || new.len() != stored.len() {
            faults.push(place);
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn mutations() {
    let samples = [-7, -8, -9].map(|layout| uasset_of(layout, &["/Game/Rock_2", "/Game/Ёж"]));
    crate::mutation::withstands("uasset", crate::fuzzing::uasset, &samples);
}
