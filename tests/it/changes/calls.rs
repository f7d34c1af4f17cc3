//! The calls that programs make on a file, beyond those of the model test.

use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt, PermissionsExt};

use nix::errno::Errno;
use nix::fcntl::{AT_FDCWD, RenameFlags, renameat2};

use super::{saved, world};
use crate::harness::{World, errno, eventually, files, forget_pages};
use crate::samples::quake;
use crate::samples::zip::{STORED, zip};

fn mounted() -> World {
    let w = world();
    w.mount("game.pak m --changes mod");
    w
}

fn open(w: &World, path: &str) -> File {
    let mut options = File::options();
    options.read(true).write(true).open(w.path(path)).unwrap()
}

#[test]
fn times_modes_and_links_are_kept() {
    let w = mounted();
    w.run(
        "set -e; cd m; touch -d @1000000000.5 Maps/a Old; touch -d @-1.25 Maps/b; chmod 751 Maps/c Maps
         (umask 0; : >new); ln -s Maps/a link; ln Maps/d twin; printf er >>twin",
    )
    .ok();
    let check = "cd m; stat -c %.2Y Maps/a Old Maps/b; stat -c %a Maps/c Maps new; stat -c %h twin
        readlink link; cat link Maps/d";
    let expected = "1000000000.50\n1000000000.50\n-1.25\n751\n751\n666\n2\nMaps/a\noldolder";
    assert_eq!(w.run(check).ok(), expected);
    w.mount("game.pak m --changes mod --replace");
    assert_eq!(w.run(check).ok(), expected);
}

#[test]
fn a_shared_mapping_saves() {
    let w = mounted();
    let file = open(&w, "m/Maps/a");
    // SAFETY: nothing else changes this file.
    let mut mapping = unsafe { memmap2::MmapMut::map_mut(&file) }.unwrap();
    mapping[0] = b'O';
    mapping.flush().unwrap();
    file.sync_all().unwrap();
    assert_eq!(saved(&w, "mod"), files(&[("Maps/a", "Old")]));
}

#[test]
fn a_read_only_file_can_be_written_by_the_program_that_makes_it() {
    let w = mounted();
    let mut options = File::options();
    options.write(true).create_new(true).mode(0o444);
    let mut file = options.open(w.path("m/object")).unwrap();
    file.write_all(b"whole").unwrap();
    assert_eq!(
        w.run("stat -c %a mod/object; cat mod/object").ok(),
        "444\nwhole"
    );
}

#[test]
fn a_deleted_file_works_until_it_is_closed_and_then_frees_its_space() {
    let w = mounted();
    w.write("m/new", "new");
    let daemon = w.daemon(&w.path("m"));
    let holds_a_deleted_file = || {
        let descriptors = w.run(&format!("ls -l /proc/{daemon}/fd")).stdout();
        descriptors.contains("(deleted)")
    };
    for (path, expected) in [("m/Maps/a", b"old!"), ("m/new", b"new!")] {
        let file = open(&w, path);
        fs::remove_file(w.path(path)).unwrap();
        assert_eq!(file.metadata().unwrap().nlink(), 0);
        file.write_all_at(b"!", 3).unwrap();
        file.set_permissions(Permissions::from_mode(0o600)).unwrap();
        forget_pages(&file);
        let mut bytes = [0; 4];
        file.read_exact_at(&mut bytes, 0).unwrap();
        assert_eq!(&bytes, expected);
        assert!(holds_a_deleted_file());
        drop(file);
        eventually("the daemon lets go", || !holds_a_deleted_file());
    }
    assert_eq!(saved(&w, "mod"), files(&[("Maps/.wh.a", "")]));
}

#[test]
fn a_listing_shows_each_name_once_while_its_files_are_saved_and_deleted() {
    let w = World::new();
    let name = |number| format!("{number:03}-{}", "x".repeat(45));
    w.write(
        "game.pak",
        quake(&Vec::from_iter((0..600).map(|it| (name(it), "")))),
    );
    let point = w.mount("game.pak m --changes mod");
    for number in 600..900 {
        File::create(point.join(name(number))).unwrap();
    }
    let mut listed = Vec::new();
    for entry in fs::read_dir(&point).unwrap() {
        let entry = entry.unwrap();
        if listed.len() % 2 == 0 {
            fs::write(point.join("tmp"), "saved").unwrap();
            fs::rename(point.join("tmp"), entry.path()).unwrap();
        } else {
            fs::remove_file(entry.path()).unwrap();
        }
        listed.push(entry.file_name().into_string().unwrap());
    }
    assert_eq!(listed, Vec::from_iter((0..900).map(name)));
}

#[test]
fn editors_that_use_other_spellings_in_one_folder_each_see_their_own_saves() {
    let w = mounted();
    let maps = w.path("m/Maps");
    let edit = |name: &str| {
        let (file, spare) = (maps.join(name), maps.join(format!("{name}.tmp")));
        for round in 0..12 {
            fs::write(&spare, [round]).unwrap();
            fs::rename(spare.with_extension("TMP"), maps.join(name.to_uppercase())).unwrap();
            assert_eq!(fs::read(&file).unwrap(), [round]);
            assert!(!spare.exists());
        }
    };
    std::thread::scope(|scope| {
        for name in ["a", "b", "c"] {
            scope.spawn(|| edit(name));
        }
    });
}

/// A kill during a notification would hang the daemon on some kernels, though not on all.
#[test]
fn stale_names_are_dropped_by_notification_only_where_no_path_leads_to_them() {
    let w = world();
    let mut daemon = w.spawn("pakfs mount game.pak m --changes mod -f -vv 2>log");
    eventually("it is mounted", || w.path("m/Maps").exists());
    let script = "set -e; cd m/Maps; cat a b
        save() { printf new >tmp; mv TMP ${1^}; cat $1; test ! -e tmp; }
        notified() { grep -c 'by notification' ~/log || true; }
        save a; notified; fusermount3 -uz ~/m; save b; notified";
    assert_eq!(w.run(script).ok(), "oldoldnew0\nnew1\n");
    assert_eq!(daemon.exit_code(), Some(0));
}

#[test]
fn a_name_with_no_room_for_its_whiteout_can_be_saved_but_not_deleted() {
    let w = World::new();
    let name = "x".repeat(252);
    w.write("game.pak", zip(STORED, &[(&name, "old")]));
    let path = w.mount("game.pak m --changes mod").join(&name);
    fs::write(&path, "new").unwrap();
    assert_eq!(errno(fs::remove_file(&path)), Some(libc::ENAMETOOLONG));
    let renamed = fs::rename(&path, w.path("m/short"));
    assert_eq!(errno(renamed), Some(libc::ENAMETOOLONG));
    assert_eq!(saved(&w, "mod"), files(&[(name, "new")]));
}

#[test]
fn the_flags_of_opening_and_renaming_hold_under_any_spelling() {
    let w = mounted();
    let rename = |to, flags| renameat2(AT_FDCWD, &w.path("m/Maps/a"), AT_FDCWD, &w.path(to), flags);
    let refused = rename("m/Maps/B", RenameFlags::RENAME_NOREPLACE);
    assert_eq!(refused, Err(Errno::EEXIST));
    let refused = rename("m/Maps/b", RenameFlags::RENAME_EXCHANGE);
    assert_eq!(refused, Err(Errno::EINVAL));
    let refused = File::create_new(w.path("m/MAPS/C"));
    assert_eq!(errno(refused), Some(libc::EEXIST));
    assert!(saved(&w, "mod").is_empty());

    w.run("exec 3>>m/Maps/d 4>>m/Maps/D; printf 1 >&3; printf 2 >m/maps/d; printf 3 >&4; printf 4 >&3")
        .ok();
    assert_eq!(saved(&w, "mod"), files(&[("Maps/d", "234")]));
}

#[test]
fn what_is_not_offered_fails_and_changes_nothing() {
    let w = mounted();
    let create = |name: &str| errno(File::create(w.path("m").join(name)));
    for name in [".wh.a", "Maps/.wh.a", ".pakfs.json", ".PAKFS.journal"] {
        assert_eq!(create(name), Some(libc::EINVAL), "{name}");
    }
    assert_eq!(
        errno(fs::rename(w.path("m/Old"), w.path("m/New"))),
        Some(libc::EXDEV)
    );
    w.run("mkfifo m/pipe").exits(1, "not permitted");
    w.run("touch m/$'\\xff'").exits(1, "Invalid or incomplete");
    w.run("chown 12345 m/Maps/a").exits(1, "not permitted");
    assert_eq!(
        w.run("ls -A m mod").ok(),
        "m:\nMaps\nOld\n\nmod:\n.pakfs.json\n"
    );
}

#[test]
fn a_saved_file_that_is_edited_in_the_folder_itself_shows_in_the_mount() {
    let w = mounted();
    w.run("printf one >m/Maps/a; cat m/Maps/a; printf two >mod/Maps/a; touch -d @1 mod/Maps/a")
        .ok();
    eventually("it shows", || {
        fs::read(w.path("m/Maps/a")).unwrap() == b"two"
    });
}
