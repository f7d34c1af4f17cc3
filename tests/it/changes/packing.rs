//! `pack` while an editor is in the middle of a save.

use std::fs::{self, File};
use std::io::Write;

use super::world;
use crate::harness::{eventually, files};

#[test]
fn half_of_a_save_is_refused_and_the_earlier_mod_stays() {
    let w = world();
    w.mount("game.pak m --changes mod");
    w.run("printf first >m/Maps/a; pakfs pack mod --to pak1.pak")
        .ok();
    let cause = format!("(pid {}) is writing to it; pack again", std::process::id());
    for path in ["m/MAPS/A", "mod/Maps/a"] {
        let mut editor = File::create(w.path(path)).unwrap();
        editor.write_all(b"half").unwrap();
        w.run("pakfs pack mod --to pak1.pak --force").fails(&cause);
    }
    assert_eq!(w.mounted("pak1.pak"), files(&[("Maps/a", "first")]));
}

#[test]
fn a_save_that_ends_soon_is_waited_for_and_a_namesake_elsewhere_is_not() {
    let w = world();
    w.mount("game.pak m --changes mod");
    let mut editor = File::create(w.path("m/Maps/a")).unwrap();
    editor.write_all(b"half").unwrap();
    let _reader = File::open(w.path("m/Maps/a")).unwrap();
    let namesake = File::create(w.path("a")).unwrap();
    eventually("the namesake has another time", || {
        (&namesake).write_all(b"x").unwrap();
        let time = |path| fs::metadata(w.path(path)).unwrap().modified().unwrap();
        time("a") != time("mod/Maps/a")
    });

    let mut pack = w.spawn("pakfs pack mod --to pak1.pak");
    std::thread::sleep(std::time::Duration::from_millis(300));
    editor.write_all(b" and half").unwrap();
    drop(editor);
    assert_eq!(pack.exit_code(), Some(0));
    assert_eq!(w.mounted("pak1.pak"), files(&[("Maps/a", "half and half")]));
}
