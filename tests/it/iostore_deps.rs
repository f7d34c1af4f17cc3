//! The dependencies of packages in IoStore containers, which go by id.

use std::fs;

use crate::harness::nginx::Nginx;
use crate::harness::{World, eventually, has_programs};
use crate::iostore::write;
use crate::samples::assets::uasset;
use crate::samples::iostore::{
    CONTAINER_ID, Container, HEADER, PACKAGE, chunk_id, editor_container_header, package_id,
};
use crate::samples::level::Level;
use crate::samples::noise;
use crate::samples::unreal::Pak;

/// No package needs to be read, so none is one.
const UNREADABLE: &str = "not a package";
const PORT: &str = "Foo/Content/Maps/Port.umap";
/// The package's name does not follow from this path.
const WAVE: &str = "Engine/Plugins/Sea/Runtime/Content/Wave.uasset";

fn base() -> Container {
    let imports = ["/Game/Rock", "/Sea/Wave"];
    Container::empty(8, "Zlib")
        .with_package("/Game/Maps/Port", PORT, &imports, UNREADABLE)
        .with_package(
            "/Game/Rock",
            "Foo/Content/Rock.uasset",
            &["/Game/Moss"],
            UNREADABLE,
        )
        .with_bulk("/Game/Rock", "Foo/Content/Rock.ubulk", "bulk")
        .with_package("/Game/Moss", "Foo/Content/Moss.uasset", &[], UNREADABLE)
        .with_package("/Sea/Wave", WAVE, &["/Game/Maps/Port"], UNREADABLE)
}

fn deps(w: &World, arguments: &str) -> Vec<String> {
    let printed = w.run(&format!("pakfs deps {arguments}")).ok();
    printed.lines().map(String::from).collect()
}

#[test]
fn the_last_container_that_lists_a_package_decides_and_no_package_is_read() {
    let w = World::new();
    write(&w, "game/a", &base().build());
    let rock = ["Foo/Content/Rock.uasset", "Foo/Content/Rock.ubulk"];
    for asset in [
        "/Game/Maps/Port",
        "/sea/WAVE.Wave",
        PORT,
        "foo/content/maps/port",
    ] {
        let expected = [WAVE, PORT, "Foo/Content/Moss.uasset", rock[0], rock[1]];
        assert_eq!(deps(&w, &format!("game --asset {asset}")), expected);
    }

    // The patch drops an import, and leaves the bulk data to the base.
    let patch = Container::empty(8, "").with_package("/Game/Rock", rock[0], &[], UNREADABLE);
    write(&w, "game/a_P", &patch.build());
    assert_eq!(deps(&w, &format!("game --asset {}", rock[1])), rock);
    w.run("pakfs extract game --asset /Game/Maps/Port --to out")
        .ok();
    assert!(w.tree("out").keys().eq([WAVE, PORT, rock[0], rock[1]]));
}

#[test]
fn old_and_new_packages_need_each_other() {
    let w = World::new();
    write(&w, "game/a", &base().build());
    let old = [
        ("Foo/Content/Moss.uasset", uasset(&["/Game/Lichen"])),
        ("Foo/Content/Moss.uexp", Vec::new()),
        ("Foo/Content/Lichen.uasset", uasset(&["/Sea/Wave"])),
    ];
    w.write("game/old_P.pak", Pak::new(11, "", &old).build());
    let found = deps(&w, "game --asset /Game/Rock");
    assert_eq!(found.len(), 7, "{found:?}");
    assert_eq!(deps(&w, "game --asset /Game/Lichen"), found);
}

#[test]
fn an_editor_only_part_comes_with_its_package_and_adds_its_imports() {
    const MOSS: &str = "Foo/Content/Moss.uasset";
    const PART: &str = "Foo/Content/Moss.o.uasset";
    const SKETCH: &str = "Foo/Content/Sketch.uasset";
    let w = World::new();
    let game = base().with_package("/Game/Sketch", SKETCH, &[], UNREADABLE);
    write(&w, "game/a", &game.build());
    assert_eq!(deps(&w, "game --asset /Game/Moss"), [MOSS]);

    let moss = package_id("/Game/Moss");
    let mut part_id = chunk_id(moss, PACKAGE);
    part_id[8..10].copy_from_slice(&1_u16.to_be_bytes());
    let header = editor_container_header(&[(moss, vec![package_id("/Game/Sketch")])]);
    let editor = Container::empty(8, "")
        .with_chunk(part_id, Some(PART), UNREADABLE)
        .with_chunk(chunk_id(CONTAINER_ID, HEADER), None, header);
    write(&w, "game/a.o", &editor.build());
    for asset in ["/Game/Moss", MOSS, PART] {
        let found = deps(&w, &format!("game --asset {asset}"));
        assert_eq!(found, [PART, MOSS, SKETCH]);
    }
    assert_eq!(deps(&w, "game/a.o.utoc --asset /Game/Moss"), [PART]);

    // The part must not stand in for a package that a pak has replaced.
    let old = [(MOSS, uasset(&["/Script/Engine"]))];
    w.write("game/old_P.pak", Pak::new(11, "", &old).build());
    assert_eq!(deps(&w, "game --asset /Game/Moss"), [MOSS]);
    assert!(deps(&w, "game --asset /Game/Rock").contains(&MOSS.to_owned()));
}

#[test]
fn a_missing_package_is_named_by_its_importer_or_else_by_its_id() {
    let w = World::new();
    let mut hat = Level::asset("/Game/Hat", "/Script/Engine.StaticMesh");
    hat.import("/Game/Felt_2.Felt_2");
    let alone = Container::empty(8, "")
        .with_package("/Game/Hat", "Hat.uasset", &["/Game/Felt_2"], hat.zen())
        .with_package("/Game/Cap", "Cap.uasset", &["/Game/A"], UNREADABLE);
    write(&w, "mod", &alone.build());
    let both = "mod.utoc --asset /Game/Hat --asset /Game/Cap";
    w.run(&format!("pakfs deps {both}"))
        .warns("2 packages needed but in no archive");
    let verbose = w.run(&format!("pakfs deps -v {both}"));
    verbose.warns("in no archive: /Game/Felt_2\n");
    verbose.warns("in no archive: the package with the id 0x45536791432bd5d0\n");
}

#[test]
fn a_package_that_no_header_lists_or_no_path_names_still_has_its_imports() {
    let w = World::new();
    write(&w, "game/a", &base().build());
    let mut hat = Level::asset("/Game/Hat", "/Script/Engine.StaticMesh");
    hat.import("/Game/Moss.Moss");
    let id = chunk_id(package_id("/Game/Hat"), PACKAGE);
    write(
        &w,
        "game/b",
        &Container::empty(8, "")
            .with_chunk(id, None, hat.zen())
            .build(),
    );
    let path = format!(".iostore/b/{}.package", hex::encode(id));
    for asset in ["/Game/Hat", &path] {
        let found = deps(&w, &format!("game --asset {asset}"));
        assert_eq!(found, [&path, "Foo/Content/Moss.uasset"]);
    }
}

#[test]
fn a_header_that_does_not_parse_costs_only_the_dependencies_of_its_own_packages() {
    let w = World::new();
    write(&w, "game/a", &base().build());
    let broken = Container::empty(8, "")
        .with_chunk(
            chunk_id(package_id("/Game/Rock"), PACKAGE),
            Some("Foo/Content/Rock.uasset"),
            "new",
        )
        .with_chunk(
            chunk_id(CONTAINER_ID, HEADER),
            None,
            "nCoI\x05\0\0\0 and no more",
        );
    write(&w, "game/a_P", &broken.build());
    assert_eq!(w.mounted("game")["Foo/Content/Rock.uasset"], b"new");
    assert_eq!(
        deps(&w, "game --asset /Game/Moss"),
        ["Foo/Content/Moss.uasset"]
    );
    let port = w.run("pakfs deps game --asset /Game/Maps/Port");
    port.fails("a_P.utoc: Foo/Content/Rock.uasset: the container header is damaged");
    assert_eq!(port.stdout().lines().count(), 4);
}

#[test]
fn a_header_that_expands_beyond_any_real_one_is_refused() {
    let w = World::new();
    let rock = chunk_id(package_id("/Game/Rock"), PACKAGE);
    let header = vec![0; (16 << 20) + 1];
    let mut container = Container::empty(8, "Zstd")
        .with_chunk(chunk_id(CONTAINER_ID, HEADER), None, header)
        .with_chunk(rock, Some("Foo/Content/Rock.uasset"), "rock");
    // The sample stores every third block as it is, which here is a single byte.
    container.block_size = 8 << 20;
    write(&w, "a", &container.build());
    w.run("pakfs deps a.utoc --asset Foo/Content/Rock.uasset")
        .fails("the container header expands from");
}

#[test]
fn reading_or_fetching_an_asset_downloads_what_it_needs_and_nothing_else() {
    if !has_programs(&["nginx"]) {
        return;
    }
    let w = World::new();
    let moss = noise(1, 1 << 20);
    let bulk = Container::empty(8, "")
        .with_bulk("/Game/Other", "Foo/Content/Other.ubulk", noise(2, 2 << 20))
        .with_bulk("/Game/Moss", "Foo/Content/Moss.ubulk", &moss);
    write(&w, "www/a", &base().build());
    write(&w, "www/b", &bulk.build());
    let nginx = Nginx::start(&w);
    let game = format!("{0}/a.utoc {0}/b.utoc", nginx.url);

    let point = w.mount(&format!("{game} m"));
    fs::read(point.join(PORT)).unwrap();
    eventually("the bulk data is downloaded", || {
        nginx.traffic().1 > 1 << 20
    });
    assert!(nginx.traffic().1 < 3 << 19);
    w.run("pakfs unmount m && pakfs cache clear").ok();

    w.run(&format!("pakfs fetch {game} --asset /Game/Maps/Port"))
        .ok();
    assert!(nginx.traffic().1 < 3 << 20);
    w.run(&format!(
        "pakfs extract {game} --offline --asset /Game/Maps/Port --to out"
    ))
    .ok();
    assert!(w.tree("out")["Foo/Content/Moss.ubulk"] == moss);
}
