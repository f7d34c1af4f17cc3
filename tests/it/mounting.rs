//! Mount options, `--replace`, stale mounts, and slips in naming a mount.

use std::fs::{self, File};
use std::io;

use nix::sys::signal::Signal;

use crate::harness::{World, errno, eventually, files};
use crate::samples::iostore::Container;
use crate::samples::properties::usmap;
use crate::samples::quake;
use crate::samples::unreal::Pak;

fn world() -> World {
    let w = World::new();
    w.write("a.pak", quake(&[("f", "#!/bin/sh\n")]));
    w.write("next.pak", quake(&[("f", "next")]));
    w
}

#[test]
fn noexec_nosymfollow_and_umask_are_honoured() {
    let w = world();
    w.mount("a.pak plain -o umask=027");
    assert_eq!(
        w.run("plain/F && stat -c %a plain plain/f").ok(),
        "750\n750\n"
    );

    w.mount("a.pak m -o umask=027,noexec,nosymfollow");
    w.run("m/f").exits(126, "Permission denied");
    assert_eq!(errno(fs::read(w.path("m/F"))), Some(libc::ELOOP));
    let options = w.run("findmnt -no VFS-OPTIONS m").ok();
    assert!(options.starts_with("ro,nosuid,nodev,noexec"), "{options}");
    assert_eq!(
        options.contains("nosymfollow"),
        nix::unistd::geteuid().is_root()
    );
}

#[test]
fn rw_gets_a_note_unless_it_comes_from_fstab() {
    let w = world();
    w.run("pakfs mount a.pak m -o rw").warns("read-only");
    assert_eq!(w.run("pakfs a.pak n -o rw 2>&1 >/dev/null").ok(), "");
}

#[test]
fn a_kill_during_mounting_leaves_no_folder_for_good() {
    let w = world();
    // The daemon waits for this lock, halfway through.
    fs::create_dir(w.path("mod")).unwrap();
    let folder = File::open(w.path("mod")).unwrap();
    folder.lock().unwrap();
    let mut daemon = w.spawn("pakfs mount -f a.pak --changes mod");
    eventually("the mount point is made", || w.path("Paks/a").exists());
    daemon.signal(Signal::SIGKILL);
    assert_eq!(daemon.exit_code(), None);
    assert!(w.path("Paks/a").exists());

    w.mounted("next.pak");
    assert!(w.mounts().is_empty() && !w.path("Paks").exists());
    assert_eq!(w.run("ls -A .local/state/pakfs").ok(), "");
}

#[test]
fn a_stale_mount_is_marked_and_replaced_in_place_even_while_busy() {
    let w = world();
    let point = w.mount("a.pak m");
    let reader = File::open(point.join("f")).unwrap();
    assert_eq!(w.status()[0]["stale"], false);

    w.run("echo junk >junk; mv junk a.pak").ok();
    assert_eq!(w.status()[0]["stale"], true);
    w.run("pakfs status | grep -F \"$PWD/m\" | grep stale").ok();
    w.run("pakfs mount a.pak --replace").fails("a.pak");
    assert_eq!(w.tree("m"), files(&[("f", "#!/bin/sh\n")]));

    w.run("mv next.pak a.pak; pakfs mount a.pak m")
        .fails("--replace");
    assert_eq!(w.mount("a.pak --replace"), point);
    assert_eq!(w.tree("m"), files(&[("f", "next")]));
    assert_eq!(io::read_to_string(reader).unwrap(), "#!/bin/sh\n");
    assert_eq!(w.mounts().len(), 1);
    assert_eq!(w.status()[0]["stale"], false);
    w.run("pakfs unmount m; test ! -e m").ok();
}

#[test]
fn a_change_to_any_file_of_an_archive_makes_it_stale() {
    let w = World::new();
    let container = Container::new(5, "", &[("f", "a")]).build();
    for (name, bytes) in container.files("a") {
        w.write(&name, bytes);
    }
    let point = w.mount("a.utoc");
    w.run("cp a.ucas copy; mv copy a.ucas").ok();
    assert_eq!(w.status()[0]["stale"], true);
    assert_ne!(w.mount("a.utoc"), point);
}

#[test]
fn replace_takes_any_mount_at_a_given_place_and_needs_none() {
    let w = world();
    assert_eq!(w.mount("a.pak --replace"), w.path("Paks/a"));
    assert_eq!(w.mount("next.pak --replace"), w.path("Paks/next"));
    w.mount("next.pak Paks/a --replace");
    assert_eq!(w.tree("Paks/a"), files(&[("f", "next")]));
}

#[test]
fn slips_in_naming_get_a_hint() {
    let w = world();
    w.run("pakfs mount a.pak b.pk")
        .warns("b.pk: there is no such archive, so it is taken for the mount point");
    assert_eq!(w.run("pakfs mount a.pak b.pk 2>&1 >/dev/null").ok(), "");
    for typo in ["b.utoc", "b.UCAS", "b.pk3", "b.pk4"] {
        w.run(&format!("pakfs mount a.pak {typo}")).fails(typo);
    }
    w.write("full/notes.txt", "");
    w.run("pakfs mount a.pak full")
        .fails("a mount point must be empty");
    w.run("mkdir game; cp a.pak game; pakfs mount game full")
        .fails("a mount point must be empty");
    let listing = w.run("pakfs list full 2>&1 || true").ok();
    assert!(listing.contains("no .pak file") && !listing.contains("mount point"));
    w.run("cp next.pak full; pakfs mount a.pak full; pakfs unmount full")
        .warns("full: a mount point must be empty, so");

    w.mount("next.pak");
    w.run("mkdir next; pakfs unmount next b.pk").ok();
    assert!(w.mounts().is_empty());
    w.run("pakfs unmount next").fails("`pakfs status` lists");
}

#[test]
fn a_writable_mount_leaves_out_its_own_installed_mod() {
    let w = World::new();
    let members = [("G/a.ini", "old"), ("G/b.ini", "old")];
    w.write(
        "game/G/Content/Paks/G.pak",
        Pak::new(11, "", &members).build(),
    );
    w.mount("game m --changes mod");
    w.run("echo new | tee m/G/a.ini m/G/b.ini").ok();
    w.run("pakfs pack mod --install").exits(0, "");
    assert_eq!(w.status()[0]["stale"], false);
    assert_eq!(w.mount("game m --changes mod"), w.path("m"));

    // Removing a file from the folder undoes its change.
    w.run("pakfs unmount m && rm mod/G/a.ini").ok();
    let shown = files(&[("G/a.ini", "old"), ("G/b.ini", "new\n")]);
    assert_eq!(w.mounted("game --changes mod"), shown);
    assert_eq!(w.mounted("game --changes other")["G/a.ini"], b"new\n");
}

#[test]
fn new_mappings_are_not_ignored_for_a_mount_that_exists() {
    let w = World::new();
    w.write("bin/xdg-open", "#!/bin/sh\n");
    w.run("chmod +x bin/xdg-open").ok();
    let game = Pak::new(11, "", &[("G/a.ini", "")]);
    w.write("game/G/Content/Paks/G.pak", game.build());
    w.write("G.usmap", usmap(3, &[]));

    let without = w.mount("game --convert");
    assert_ne!(w.mount("game --convert --mappings G.usmap"), without);

    let edit = |options| {
        w.run(&format!("pakfs edit game {options}"))
            .exits(0, "")
            .stderr()
    };
    assert!(!edit("").contains("--replace"));
    assert!(edit("--mappings G.usmap").contains("--replace"));
    assert!(!edit("").contains("--replace"));
    w.run("cp G.usmap game").ok();
    assert!(edit("").contains("--replace"));
    assert!(!edit("--replace").contains("--replace"));
    assert!(!edit("").contains("--replace"));
}
