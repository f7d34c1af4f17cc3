use super::*;
use crate::formats::larian::entries::Entries;
use crate::formats::larian::header::Header;
use crate::formats::packing::testing::{assert_warns, job, written};
use crate::formats::testing::{expected, files, open};
use crate::samples::larian::Lspk;
use crate::samples::larian_modules::meta;
use crate::source::Source;

fn job_of_version<'a>(version: &str, members: &[(&str, impl AsRef<[u8]>)]) -> Job<'a> {
    let mut job = job("/no/such/Mods/a.pak", members);
    job.settings.version = Some(version.into());
    job
}

#[test]
fn every_version_and_codec_reads_back() {
    let long = "text ".repeat(100);
    let members = [("a/Ёж", &*long), ("b.WEM", &long), ("c", ""), ("d", "x")];
    for version in ["13", "18"] {
        for &compression in Compression::ALL {
            let mut job = job_of_version(version, &members);
            job.settings.compression = Some(compression);
            let archive = written(&LspkWriter, &job).unwrap();
            assert_eq!(files(&archive).unwrap(), expected(&members));

            let source = Source::memory("a.pak", &archive);
            let entries = Entries::read(&source, &Header::read(&source).unwrap()).unwrap();
            let entries = Vec::from_iter(entries.iter().flatten());
            let codecs = Vec::from_iter(entries.iter().map(|it| it.codec().name().to_owned()));
            assert_eq!(codecs, [compression.name(), "none", "none", "none"]);
            let first = if version == "13" { 0 } else { 40 };
            assert!(entries.iter().all(|entry| entry.offset % 64 == first));
            assert_eq!(entries[0].crc != 0, version == "13");
        }
        let empty = job_of_version(version, &members[..0]);
        assert_eq!(files(&written(&LspkWriter, &empty).unwrap()).unwrap(), []);
    }
}

#[test]
fn the_hash_is_of_the_members_in_bytewise_order_plus_one() {
    // The MD5 of "abc" is 900150983cd24fb0d6963f7d28e17f72.
    let hash = hex::decode("910251993dd350b1d797407e29e28073").unwrap();
    let members = [("Z", "a"), ("a/b", "b"), ("b", "c")];
    let archive = written(&LspkWriter, &job_of_version("18", &members)).unwrap();
    assert_eq!(archive[22..38], hash);
    assert_eq!(archive[41..104], [0xAD; 63]);
    let archive = written(&LspkWriter, &job_of_version("13", &members)).unwrap();
    assert_eq!(archive[archive.len() - 24..][..16], hash);
}

#[test]
fn a_path_has_at_most_255_bytes() {
    let write = |len| written(&LspkWriter, &job("a.pak", &[("a".repeat(len), "")]));
    assert!(write(255).is_ok());
    assert!(write(256).unwrap_err().to_string().contains("allows 255"));
}

#[test]
fn what_remains_to_do_is_said() {
    let warns = |name, path: &str, content: &str, expected: &[&str]| {
        assert_warns(&LspkWriter, &job(name, &[(path, content)]), expected);
    };
    let (fine, own) = ("/no/such/Mods/a.pak", "Mods/Any/meta.lsx");
    warns(fine, "Localization/English/a.xml", "", &[]);
    warns("/no/a.zip", "a", "", &["end in .pak", "Gate 3/Mods"]);
    warns(
        fine,
        own,
        &meta("AB"),
        &["Folder \"Any\", Name \"\", UUID ab"],
    );
    warns(fine, own, "<save/>", &["no ModuleInfo"]);
    warns(fine, "Mods/B/meta.lsx", &meta("a"), &["Folder is \"Any\""]);
    let templates = "Public/New/RootTemplates/_merged.lsx";
    warns(fine, templates, "", &["Mods/New/meta.lsx", "only as LSF"]);
}

#[test]
fn the_games_own_archives_are_told_from_mods() {
    let cases = [
        ("Data/Assets.pak", 0, Maker::Game),
        ("Data/Localization/French/French.pak", 5, Maker::Game),
        ("Data/Gustav_Textures.pak", 5, Maker::Game),
        ("Data/Patch8_Hotfix1.pak", 30, Maker::LikelyGame),
        ("Data/GameTweaks.pak", 31, Maker::Modder),
        ("Mods/Patch.pak", 0, Maker::Modder),
        ("Downloads/Other.pak", 0, Maker::Modder),
    ];
    let archives = cases.map(|(path, priority, _)| {
        let mut sample = Lspk::new(18, &[]);
        sample.priority = priority;
        let source = Source::memory(&format!("/no/such/{path}"), &sample.build());
        open(&source, &ReadOptions::default()).unwrap().0
    });
    for (archive, (path, _, maker)) in archives.iter().zip(cases) {
        assert_eq!(LspkWriter.maker(archive, &archives), maker, "{path}");
    }
}
