//! `--changes`: saving in a mount.

mod calls;
mod model;
mod packing;
mod record;
mod views;

use std::fs::File;
use std::io::Write;

use nix::sys::signal::{Signal, kill};

use crate::harness::{Files, World, eventually, files, has_ended};
use crate::samples::quake;

fn with_game(w: World) -> World {
    let members = ["Maps/a", "Maps/b", "Maps/c", "Maps/d", "Old/e"].map(|path| (path, "old"));
    w.write("game.pak", quake(&members));
    w
}

fn world() -> World {
    with_game(World::new())
}

/// The files in a folder of changes, but for its record.
fn saved(w: &World, folder: &str) -> Files {
    let mut files = w.tree(folder);
    files.retain(|path, _| path != ".pakfs.json" && path != ".pakfs.journal");
    files
}

#[track_caller]
fn assert_only_the_changes_are_left(w: &World) {
    assert_eq!(w.mounts().len(), 0);
    let left = w.run("ls -A . .local/state/pakfs").ok();
    assert_eq!(left, ".:\n.local\ngame.pak\nmod\n\n.local/state/pakfs:\n");
}

#[test]
fn every_way_of_saving_lands_under_the_games_path_and_carries_on() {
    let w = world();
    w.mount("game.pak m --changes mod");
    assert_eq!(w.mounts(), [w.path("m")]);
    assert_eq!(w.tree("m").len(), 5);
    assert!(saved(&w, "mod").is_empty());
    w.run(
        "set -e; cd m
         printf ' in place' >>MAPS/A
         printf renamed >Maps/.tmp; mv Maps/.tmp Maps/b
         mv Maps/c Maps/c~; printf backed-up >Maps/c; rm Maps/c~
         printf respelt >Maps/.tmp; mv Maps/.tmp maps/D
         mkdir -p New/Deep; printf added >New/Deep/f",
    )
    .ok();
    assert_eq!(w.run("cat m/Maps/a").ok(), "old in place");
    w.run("pakfs unmount game.pak").ok();

    let mut expected = files(&[
        ("Maps/a", "old in place"),
        ("Maps/b", "renamed"),
        ("Maps/c", "backed-up"),
        ("Maps/d", "respelt"),
        ("New/Deep/f", "added"),
    ]);
    assert_eq!(saved(&w, "mod"), expected);
    assert_only_the_changes_are_left(&w);
    expected.insert("Old/e".into(), "old".into());
    assert_eq!(w.mounted("game.pak --changes mod"), expected);
}

#[test]
fn any_spelling_leads_to_the_one_file_at_once() {
    let w = world();
    w.mount("game.pak m --changes mod");
    let script = "set -e; cd m/Maps; cat a b c
         printf 1 >tmp; mv tmp A; cat a A
         printf 2 >tmp; mv tmp a; cat A
         rm B; test ! -e b; mv C New; test ! -e c; cat NEW
         test ! -e later; printf 3 >LATER; cat later
         printf 4 >B; ls; cd ..; rm -r OLD; ls";
    assert_eq!(
        w.run(script).ok(),
        "oldoldold112old3LATER\nNew\na\nb\nd\nMaps\n"
    );
    let expected = [
        ("Maps/.wh.c", ""),
        ("Maps/LATER", "3"),
        ("Maps/New", "old"),
        ("Maps/a", "2"),
        ("Maps/b", "4"),
        ("Old/.wh.e", ""),
    ];
    assert_eq!(saved(&w, "mod"), files(&expected));
}

#[test]
fn of_two_spellings_in_the_folder_itself_the_later_wins_and_the_earlier_is_kept() {
    let w = world();
    // The pause outlasts a tick of the file system's clock.
    w.run(
        "set -e; mkdir -p mod/MAPS; cd mod/MAPS
         printf first >a; printf first >B; sleep 0.05; printf second >A; printf second >b",
    )
    .ok();
    w.run("pakfs mount game.pak m --changes mod")
        .warns("two spellings");
    let expected = [
        ("B~", "first"),
        ("a", "second"),
        ("a~", "first"),
        ("b", "second"),
    ];
    assert_eq!(w.tree("mod/Maps"), files(&expected));
}

#[test]
fn a_deletion_lasts_and_takes_only_what_was_there() {
    let w = world();
    w.mount("game.pak m --changes mod");
    w.run(
        "set -e; cd m; sed -i s/o/O/ Maps/a; rm Maps/a; mv Old Older; mkdir New
         cd ..; pakfs unmount m",
    )
    .ok();
    w.mount("game.pak m --changes mod");
    assert_eq!(
        w.run("ls m m/Maps").ok(),
        "m:\nMaps\nNew\nOlder\n\nm/Maps:\nb\nc\nd\n"
    );

    // An update of the game adds files to the folder that was deleted, and to the one that was made.
    let members = ["Maps/a", "New/f", "Old/e", "Old/g"].map(|path| (path, "new"));
    w.write("next.pak", quake(&members));
    w.mount("next.pak m --changes mod --replace");
    let left = w.tree("m");
    assert_eq!(Vec::from_iter(left.keys()), ["New/f", "Old/g", "Older/e"]);
}

#[test]
fn whatever_ends_the_mount_nothing_is_lost_or_left() {
    let w = with_game(World::alone());
    let endings = [
        "kill -TERM $daemon",
        "kill -HUP $daemon",
        "fusermount3 -uz m",
        "kill -KILL $daemon; pakfs status --json | grep -F \"$PWD/m\" | grep '\"alive\":false' && pakfs unmount m",
    ];
    let mut written = "old".to_owned();
    for ending in endings {
        w.mount("game.pak m --changes mod");
        let daemon = w.daemon(&w.path("m"));
        // It is not even closed.
        let mut file = File::options()
            .append(true)
            .open(w.path("m/Maps/a"))
            .unwrap();
        file.write_all(b"+").unwrap();
        written.push('+');

        w.run(&format!("daemon={daemon}; {ending}")).ok();
        // The daemon may still be writing its record, at the top of the folder.
        assert_eq!(w.tree("mod/Maps"), files(&[("a", &written)]), "{ending}");
        drop(file);
        eventually(ending, || has_ended(daemon));
        assert_only_the_changes_are_left(&w);
    }
}

#[test]
fn a_killed_mount_gives_way_to_the_next() {
    let w = world();
    w.mount("game.pak m --changes mod");
    w.run("printf new >m/Maps/a").ok();
    kill(w.daemon(&w.path("m")), Signal::SIGKILL).unwrap();
    w.mount("game.pak m --changes mod");
    assert_eq!(w.mounts().len(), 1);
    assert_eq!(w.run("cat m/Maps/a").ok(), "new");
}

#[test]
fn two_mounts_never_share_a_folder() {
    let mut w = world();
    let point = w.mount("game.pak --changes mod/a 7>&1 | cat");
    assert_eq!(w.mount("game.pak --changes ./mod/a/"), point);
    assert_ne!(w.mount("game.pak"), point);
    w.run("ln -s mod/a link").ok();
    for folder in ["mod/a", "link", "mod", "mod/a/sub"] {
        w.run(&format!("pakfs mount game.pak n --changes {folder}"))
            .fails("Paks/game already saves its changes there");
    }
    // As from cron, which sees none of the records.
    let elsewhere = w.path("run").display().to_string();
    w.env.push(("XDG_RUNTIME_DIR", elsewhere));
    w.run("pakfs mount game.pak n --changes mod/a")
        .fails("another mount saves its changes there");
    assert!(!w.path("n").exists() && !w.path("mod/a/sub").exists());
    w.run("printf new >Paks/game/Maps/a").ok();
}

#[test]
fn replacing_keeps_the_changes_and_waits_for_editors() {
    let w = world();
    w.mount("game.pak m --changes mod");
    let editor = File::create(w.path("m/Maps/a")).unwrap();
    w.write("next.pak", quake(&[("f", "next")]));
    w.run("mv next.pak game.pak; pakfs mount game.pak --changes mod --replace")
        .fails("cannot replace")
        .fails("busy");
    drop(editor);
    assert_eq!(w.mount("game.pak --changes mod --replace"), w.path("m"));
    assert_eq!(w.tree("m"), files(&[("Maps/a", ""), ("f", "next")]));
}

#[test]
fn odd_names_work_and_unfit_folders_are_refused() {
    let w = world();
    w.mount(r"game.pak 'a: b,c' --changes 'мод: 1, \x'");
    w.run("printf new >'a: b,c/f'; pakfs unmount 'a: b,c'").ok();
    assert_eq!(saved(&w, r"мод: 1, \x"), files(&[("f", "new")]));

    w.refuses("game.pak --changes game.pak", "this is a file");
    w.refuses("game.pak --changes Paks", "apart from the mount point");
    w.refuses("game.pak --changes .", "a folder of their own");
    w.refuses("missing.pak --changes mod", "missing.pak");
    assert!(!w.path("mod").exists());
}
