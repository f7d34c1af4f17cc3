//! Views in a mount with changes.

use super::saved;
use crate::harness::World;
use crate::samples::cooked::Place;
use crate::samples::cooked_textures::TextureSample;
use crate::samples::packages::Form;
use crate::samples::quake;
use crate::samples::quake_assets::{lmp, mdl, palette, sprite};
use crate::samples::unreal::Pak;

const MOUNT: &str = "game.pak m --changes mod --convert --replace";

pub fn mounted() -> World {
    let w = World::new();
    let members = [
        ("gfx/palette.lmp", palette()),
        ("pics/a.lmp", lmp(2, &[1, 2])),
        ("pics/b.lmp", lmp(2, &[3, 4])),
        ("pics/c.lmp", lmp(2, &[5, 6])),
        ("pics/d.spr", sprite(None)),
        ("progs/e.mdl", mdl(0)),
    ];
    w.write("game.pak", quake(&members));
    let texture = TextureSample::new("B8G8R8A8", 4, 4, &[Place::Ubulk, Place::Inline]);
    let members = texture.cook(Form::Ue427).named("Rock");
    w.write("unreal.pak", Pak::new(11, "", &members).build());
    w.mount(MOUNT);
    w
}

#[test]
fn the_views_of_a_replaced_original_are_gone_at_once_and_for_good() {
    let w = mounted();
    let script =
        "set -e; cd m/pics; cat *.png d.spr.pictures/* >/dev/null; touch c.lmp; test -e c.lmp.png
        printf x >>a.lmp; test ! -e a.lmp.png
        printf x >tmp; mv tmp b.lmp; test ! -e b.lmp.png
        printf x >c.lmp; test ! -e c.lmp.png
        printf x >>d.spr; test ! -e d.spr.pictures; ls";
    let left = "a.lmp\nb.lmp\nc.lmp\nd.spr\n";
    assert_eq!(w.run(script).ok(), left);
    w.mount(MOUNT);
    assert_eq!(w.run("ls m/pics; test ! -e m/pics/a.lmp.png").ok(), left);
}

#[test]
fn a_package_s_views_go_with_any_of_its_files() {
    let w = mounted();
    for part in ["uasset", "uexp", "ubulk"] {
        let mount = format!("unreal.pak u --changes {part} --convert --replace");
        w.mount(&mount);
        w.run(&format!(
            "test -e u/Rock.uasset.png && printf x >>u/Rock.{part}"
        ))
        .ok();
        w.run("test ! -e u/Rock.uasset.png").ok();
        w.mount(&mount);
        assert_eq!(w.run("ls u").ok(), "Rock.uasset\nRock.ubulk\nRock.uexp\n");
    }
}

#[test]
fn a_folder_with_views_can_be_deleted_and_moved() {
    let w = mounted();
    w.run("set -e; cd m; rm pics/a.lmp*; rm pics/b.lmp; mv pics moved; rm -r progs; mkdir pics")
        .ok();
    let check = "ls m m/pics; ls m/moved | grep lmp; test ! -e m/pics/b.lmp.png";
    let left = "m:\ngfx\nmoved\npics\n\nm/pics:\nc.lmp\nc.lmp.png\n";
    assert_eq!(w.run(check).ok(), left);
    w.mount(MOUNT);
    assert_eq!(w.run(check).ok(), left);
}

#[test]
fn a_deleted_view_returns_unedited_at_the_next_mount() {
    let w = mounted();
    let game = w.tree("m");
    let edits = "set -e; cd m/pics; printf x >a.lmp.png; printf x >d.spr.pictures/0.png
        rm a.lmp.png b.lmp.png; rm -r d.spr.pictures; test ! -e a.lmp.png";
    for _ in 0..2 {
        w.run(edits).ok();
        w.mount(MOUNT);
        assert!(w.tree("m") == game);
    }
    w.run("pakfs pack mod --to pak1.pak")
        .fails("nothing in it differs");

    w.run("printf again >m/pics/a.lmp.png").ok();
    w.mount(MOUNT);
    assert_eq!(w.run("cat m/pics/a.lmp.png").ok(), "again");
}

#[test]
fn a_view_that_cannot_go_back_refuses_to_be_saved_over() {
    let w = mounted();
    assert_eq!(
        w.run("stat -c %a m/progs/e.mdl.glb m/pics/a.lmp.png").ok(),
        "444\n644\n"
    );
    for attempt in [
        "printf x >e.mdl.glb",
        "printf x | dd of=e.mdl.glb conv=notrunc",
        "chmod u+w e.mdl.glb",
        "mv e.mdl.glb backup",
        "cp --remove-destination e.mdl e.mdl.glb",
        "printf x >tmp; mv -f tmp E.MDL.GLB",
    ] {
        w.run(&format!("cd m/progs; {attempt}"))
            .exits(1, "Permission denied");
        assert_eq!(w.run("ls m/progs/*.glb").ok(), "m/progs/e.mdl.glb\n");
    }
    assert_eq!(Vec::from_iter(saved(&w, "mod").keys()), ["progs/tmp"]);
}
