//! What earlier releases stored still opens. The scripts in `tests/released`, and `record_mods`,
//! recorded it with those programs.

use crate::guides::{MODDING, examples, modders_world};
use crate::harness::World;
use crate::samples::cooked::Place;
use crate::samples::cooked_textures::TextureSample;
use crate::samples::iostore::Container;
use crate::samples::packages::Form;
use crate::samples::unreal::Pak;

/// Where the recorded cache was downloaded from. Nothing listens there now.
const SERVER: &str = "http://127.0.0.1:18431";

/// Each release's recording, and the number of archives in it.
const RELEASES: [(&[u8], usize); 3] = [
    (include_bytes!("../released/0.1.0.tar.gz"), 5),
    (include_bytes!("../released/0.2.0.tar.gz"), 14),
    (include_bytes!("../released/0.3.0.tar.gz"), 18),
];

/// A home with the archives and the cache of a release, and the files that they were made from.
fn world(recording: &[u8]) -> World {
    let w = World::new();
    w.write("release.tar.gz", recording);
    w.run("tar --no-same-owner -xzf release.tar.gz && mv cache .cache")
        .ok();
    assert_eq!(w.tree("files").len(), 5);
    w
}

#[test]
fn every_archive_that_pack_wrote_opens_whole() {
    for (recording, count) in RELEASES {
        let w = world(recording);
        let archives = w.run("ls archives/*.pak").ok();
        assert_eq!(archives.lines().count(), count);
        for archive in archives.lines() {
            let original = match archive {
                "archives/quake.pak" => w.tree("ascii-files"),
                _ => w.tree("files"),
            };
            assert!(w.mounted(archive) == original, "{archive}");
            w.run(&format!("pakfs verify {archive}")).ok();
            let copy = format!("{archive}.extracted");
            w.run(&format!("pakfs extract {archive} --to {copy}")).ok();
            assert!(w.tree(&copy) == original, "{archive}");
        }
    }
}

#[test]
fn a_folder_of_changes_opens_and_packs_whole_with_every_kind_of_mark() {
    // This release made whiteouts as devices, or as names where devices were not allowed.
    let recording = include_bytes!("../released/0.2.0-changes.tar.gz");
    check_folders_of_changes(recording, &["clean", "killed", "named"]);
}

#[test]
fn a_folder_of_changes_opens_and_packs_whole_with_its_record_or_its_journal() {
    let recording = include_bytes!("../released/0.3.0-changes.tar.gz");
    check_folders_of_changes(recording, &["clean", "killed"]);
}

fn check_folders_of_changes(recording: &[u8], kinds: &[&str]) {
    let w = World::new();
    w.write("release.tar.gz", recording);
    w.run("tar --no-same-owner --xattrs -xzf release.tar.gz")
        .ok();
    for kind in kinds {
        let mut shown = w.tree(&format!("shown/{kind}"));
        assert_eq!(shown.len(), 10);
        let changes = format!("--changes changes/{kind}");
        let pack = format!("pakfs pack changes/{kind} --base game.pak --to Mine_P.pak --force");
        w.run(&pack).ok();
        assert_eq!(w.mounted("game.pak Mine_P.pak"), shown, "{kind}");
        // With the mod installed, the marks seem to delete nothing. They must stay all the same.
        assert_eq!(w.mounted(&format!("game.pak Mine_P.pak {changes}")), shown);
        assert_eq!(w.mounted(&format!("game.pak {changes}")), shown, "{kind}");

        // Work goes on where each kind of mark is, and nothing that was deleted comes back.
        w.run(&format!(
            "set -e; pakfs mount game.pak m {changes}; cd m/G
             rm -r anew folder; mkdir -p gone/deep anew; echo 7 >a/gone; mv a/gone a/moved
             cd ~; pakfs unmount m"
        ))
        .ok();
        shown.retain(|path, _| !path.starts_with("G/anew/") && path != "G/folder");
        shown.insert("G/a/moved".into(), "7\n".into());
        assert_eq!(w.mounted(&format!("game.pak {changes}")), shown, "{kind}");
        w.run(&pack).ok();
        assert_eq!(w.mounted("game.pak Mine_P.pak"), shown, "{kind}");
    }
}

/// The games that have a folder of changes and an installed mod in the recording of mods.
const MODDED_GAMES: [&str; 7] = ["Foo", "Bar", "BG3", "Quake", "Q3", "KCD", "Starbound"];
/// The recording has this in place of the home that it was made in.
const RECORDED_HOME: &str = "/home/modder";

/// The arguments that mount a game with its installed mod.
fn with_its_mod(game: &str) -> String {
    match game {
        "BG3" => "Games/BG3 .local/share/Larian*/*/Mods/*.pak".into(),
        _ => format!("Games/{game}"),
    }
}

#[test]
#[ignore = "it records a release, as tests/released/VERSION-mods.tar.gz"]
fn record_mods() {
    let w = modders_world();
    let texture = TextureSample::new("B8G8R8A8", 4, 4, &[Place::Inline]).cook(Form::ZenD);
    let (path, package) = texture.named("Bar/Content/Asset").remove(0);
    let container = Container::empty(8, "Zlib").with_package("/Game/Asset", &path, &[], package);
    let stem = "Games/Bar/Bar/Content/Paks/Bar-Windows";
    for (path, bytes) in container.build().files(stem) {
        w.write(&path, bytes);
    }
    let config = [("Bar/Config/DefaultGame.ini", "[Sea]\n")];
    w.write(&format!("{stem}.pak"), Pak::new(11, "", &config).build());

    w.run(&examples(MODDING)).exits(0, "");
    let edit = "pakfs edit ~/Games/Bar && cp art/rock.png Paks/Bar/Bar/Content/Asset.uasset.png";
    w.run(&format!("{edit} && pakfs pack Mods/Bar --install"))
        .exits(0, "");
    w.run("pakfs unmount Paks/*").ok();
    for game in MODDED_GAMES {
        w.write_tree(&format!("shown/{game}"), &w.mounted(&with_its_mod(game)));
    }
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released");
    w.run(&format!(
        "sed -i \"s#$HOME#{RECORDED_HOME}#g\" Mods/*/.pakfs.json &&
         tar --create --sort=name --owner=0 --group=0 --numeric-owner Games Mods .local/share/Larian* shown |
         gzip -9n >'{folder}'/$(pakfs --version | cut -d' ' -f2)-mods.tar.gz"
    ))
    .ok();
}

#[test]
fn installed_mods_open_and_their_edited_views_pack_again() {
    let w = World::new();
    let recording = include_bytes!("../released/0.3.0-mods.tar.gz");
    w.write("release.tar.gz", recording);
    let relocate = format!("sed -i \"s#{RECORDED_HOME}#$HOME#g\" Mods/*/.pakfs.json");
    w.run(&format!(
        "tar --no-same-owner -xzf release.tar.gz && {relocate}"
    ))
    .ok();
    for game in MODDED_GAMES {
        let shown = w.tree(&format!("shown/{game}"));
        assert!(w.mounted(&with_its_mod(game)) == shown, "{game}");

        // The record says which game it is, and which files may be replaced.
        let install = format!("pakfs pack Mods/{game} --install");
        w.run(&install).exits(0, "");
        assert!(w.mounted(&with_its_mod(game)) == shown, "{game}");

        let installed = w.run(&install).exits(0, "").stdout();
        for path in installed.lines() {
            std::fs::remove_file(path).unwrap();
        }
        assert!(w.mounted(&format!("Games/{game}")) != shown, "{game}");
        w.run(&install).exits(0, "");
        assert!(w.mounted(&with_its_mod(game)) == shown, "{game}");
    }
}

#[test]
fn a_download_cache_still_serves_offline() {
    for (recording, _) in RELEASES {
        let w = world(recording);
        let fetched = format!("{SERVER}/enpak1.pak");
        let fetched_by_list = format!("@{SERVER}/list.txt");
        let only_read = format!("{SERVER}/unreal.pak");
        for archive in [fetched, fetched_by_list, only_read] {
            let served = w.mounted(&format!("{archive} --offline"));
            assert!(served == w.tree("files"), "{archive}");
        }
        w.run("pakfs cache clear").ok();
        w.run(&format!("pakfs list {SERVER}/enpak1.pak --offline"))
            .fails("cache");
    }
}

#[test]
fn a_remembered_key_still_opens_its_archive() {
    let w = World::new();
    let pak = Pak {
        encrypt_index: true,
        ..Pak::new(11, "", &[("a", "")])
    };
    w.write("locked.pak", pak.build());
    w.run("pakfs list locked.pak").fails("--key");
    // As 0.2.0 writes it.
    let keys = "# Keys that pakfs tries on every encrypted archive, one a line.
0x303132333435363738396162636465666768696A6B6C6D6E6F70717273747576 # /games/locked.pak
";
    w.write(".config/pakfs/keys", keys);
    assert_eq!(w.run("pakfs list locked.pak").ok(), "a\n");
}
