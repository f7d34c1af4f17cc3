//! The dependencies of Unreal assets.

use crate::harness::World;
use crate::samples::assets::{uasset, uasset_of};
use crate::samples::unreal::Pak;

const PORT: &str = "\
Engine/Content/Basic.uasset
Foo/Content/Maps/Port.uexp
Foo/Content/Maps/Port.umap
Foo/Content/Rock_2.001.ubulk
Foo/Content/Rock_2.m.ubulk
Foo/Content/Rock_2.uasset
Foo/Content/Rock_2.ubulk
Foo/Content/Rock_2.uptnl
Foo/Mods/Bare/Content/B.uasset
Foo/Plugins/Dir/Content/Wave.uasset
";

fn world() -> World {
    let (w, leaf) = (World::new(), uasset(&["/Script/Engine"]));
    let base = [
        (
            "Foo/Content/Maps/Port.umap",
            uasset(&["/Game/Rock_2", "/Engine/Basic", "/Game/Missing", "/Temp/X"]),
        ),
        ("Foo/Content/Maps/Port.uexp", Vec::new()),
        ("Foo/Content/Rock_2.uasset", leaf.clone()),
        ("Foo/Content/Rock_2.ubulk", Vec::new()),
        ("Foo/Content/Rock_2.001.ubulk", Vec::new()),
        ("Foo/Content/Rock_2.m.ubulk", Vec::new()),
        ("Foo/Content/Rock.uasset", leaf.clone()),
        ("Foo/Content/OnlyInTheNameTable.uasset", leaf.clone()),
        ("Foo/Content/Broken.uasset", b"not a package".to_vec()),
        ("Foo/Config/Game.ini", Vec::new()),
        ("Engine/Content/Basic.uasset", leaf.clone()),
    ];
    // The patch adds dependencies, one of which closes a cycle.
    let patch = [
        ("Foo/Content/Rock_2.uasset", uasset_of(-8, &["/water/WAVE"])),
        ("Foo/Content/Rock_2.uptnl", Vec::new()),
        ("Foo/Plugins/Dir/Water.uplugin", Vec::new()),
        (
            "Foo/Plugins/Dir/Content/Wave.uasset",
            uasset_of(-9, &["/Game/Maps/Port", "/Bare/B"]),
        ),
        ("Foo/Mods/Bare/Content/B.uasset", leaf),
    ];
    w.write("game/base.pak", Pak::new(11, "Zlib", &base).build());
    w.write("game/base_P.pak", Pak::new(11, "", &patch).build());
    w
}

#[test]
fn the_whole_set_is_found_across_archives_plugins_and_a_cycle() {
    let w = world();
    for asset in [
        "/Game/Maps/Port",
        "/game/maps/port.Port",
        "Foo/Content/Maps/Port.umap",
        "foo/content/maps/port.uexp",
        "/Water/Wave",
    ] {
        assert_eq!(
            w.run(&format!("pakfs deps game --asset {asset}"))
                .warns("1 package needed but in no archive"),
            PORT
        );
    }
    w.run("pakfs deps -v game --asset /Game/Maps/Port")
        .warns("in no archive: /Game/Missing");
}

#[test]
fn an_asset_that_is_missing_or_unreadable_is_a_failure() {
    let w = world();
    w.run("pakfs deps game --asset /Game/Nope")
        .fails("no such asset");
    w.run("pakfs deps game --asset Foo/Config/Game.ini")
        .fails("not a .uasset or .umap");
    assert_eq!(
        w.run("pakfs deps game --asset /Game/Broken")
            .fails("lacks the signature")
            .stdout(),
        "Foo/Content/Broken.uasset\n"
    );
}

#[test]
fn extract_takes_that_set_and_what_include_adds() {
    let w = world();
    w.run("pakfs extract game --to out --asset /Game/Maps/Port --include '*.ini'")
        .ok();
    let mut expected: Vec<_> = PORT.lines().chain(["Foo/Config/Game.ini"]).collect();
    expected.sort_unstable();
    assert_eq!(w.tree("out").into_keys().collect::<Vec<_>>(), expected);
}
