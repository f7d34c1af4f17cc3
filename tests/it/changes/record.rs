//! The record, `.pakfs.json`.

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value, json};

use super::{views, world};
use crate::harness::World;
use crate::samples::unreal::{KEY, Pak};

fn record(w: &World) -> Value {
    serde_json::from_slice(&fs::read(w.path("mod/.pakfs.json")).unwrap()).unwrap()
}

/// Gives the hashes of what the mount at `m` shows now, as the record has them.
fn hashes(w: &World, paths: &[&str]) -> Value {
    let mut hashes = BTreeMap::new();
    for path in paths {
        let bytes = fs::read(w.path("m").join(path)).unwrap();
        hashes.insert(path.to_lowercase(), blake3::hash(&bytes).to_string());
    }
    json!(hashes)
}

#[test]
fn it_says_how_to_read_the_game_but_has_no_key() {
    let w = World::new();
    let pak = Pak {
        encrypt_index: true,
        ..Pak::new(11, "", &[("a", "")])
    };
    w.write("locked.pak", pak.build());
    w.write("list", "locked.pak");
    w.write("keys", KEY);
    w.mount(&format!(
        "@list m --changes mod --key {KEY} --key-file keys --encoding cp866 --no-merge"
    ));
    let game = json!({
        "archives": [format!("@{}", w.path("list").display())],
        "encoding": "IBM866",
        "key_files": [w.path("keys")],
        "mappings": null,
        "no_merge": true,
        "salvage": false,
        "skips_unreadable": false,
    });
    assert_eq!(record(&w)["game"], game);
    assert!(!record(&w).to_string().contains(KEY));
    assert_eq!(w.run("ls -A m").ok(), "locked\n");
}

#[test]
fn it_has_the_hashes_of_a_view_and_of_all_of_a_package_even_after_a_kill() {
    let w = views::mounted();
    let package = ["Rock.uasset", "Rock.ubulk", "Rock.uexp"];
    let mount = "unreal.pak m --changes mod --convert --replace";
    w.mount(mount);
    let of_package = hashes(&w, &package);
    let with_view = hashes(&w, &[&package[..], &["Rock.uasset.png"]].concat());

    w.run("printf 1 >m/Rock.uasset.png; printf 2 >m/Rock.uasset.png; printf new >m/new")
        .ok();
    w.run(&format!("kill -KILL {}", w.daemon(&w.path("m"))))
        .ok();
    w.mount(mount);
    assert_eq!(record(&w)["originals"], with_view);

    // A change that is undone leaves no hash behind.
    w.run("pakfs unmount m; rm mod/Rock.uasset.png").ok();
    w.mount(mount);
    assert_eq!(record(&w)["originals"], json!({}));
    w.run("rm m/Rock.ubulk; pakfs unmount m").ok();
    assert_eq!(record(&w)["originals"], of_package);
    assert_eq!(
        w.run("ls -A mod").ok(),
        ".pakfs.json\n.wh.Rock.ubulk\nnew\n"
    );
}

#[test]
fn one_that_cannot_be_read_stops_the_mount_and_is_never_overwritten() {
    let w = world();
    for (json, cause) in [
        (
            "<<<<<<< HEAD",
            "mod/.pakfs.json: this record of the changes is damaged",
        ),
        (r#"{"version": 2}"#, "upgrade pakfs"),
    ] {
        w.write("mod/.pakfs.json", json);
        w.refuses("game.pak --changes mod", cause);
        assert_eq!(w.run("cat mod/.pakfs.json; rm mod/.pakfs.json").ok(), json);

        w.mount("game.pak m --changes mod");
        w.write("mod/.pakfs.json", json);
        w.run("printf new >>m/Maps/a; pakfs unmount m").ok();
        assert_eq!(w.run("cat mod/.pakfs.json").ok(), json);
    }
}

#[test]
fn what_pack_notes_in_it_meanwhile_outlasts_the_mount() {
    let w = world();
    w.mount("game.pak m --changes mod");
    let mut edited = record(&w);
    edited["installed"] = json!({ "/game/Mine_P.pak": blake3::hash(b"").to_string() });
    w.write("mod/.pakfs.json", edited.to_string());
    w.run("rm -r m/Old; pakfs unmount m").ok();
    assert_eq!(record(&w)["installed"], edited["installed"]);
    assert_eq!(record(&w)["hidden"], json!(["old"]));
}

#[test]
fn a_file_that_is_put_into_the_folder_during_a_mount_is_never_replaced() {
    let w = World::new();
    w.write("game.pak", Pak::new(11, "", &[("G/a", "old")]).build());
    w.mount("game.pak m --changes mod");
    w.write("mod/G/a", "mine");
    w.write("mod/G/new", "mine");
    for change in [
        "chmod +x a",
        "echo more >>a",
        "sed -i s/o/O/ a",
        "mv a b",
        "echo 1 >new",
        "echo 1 >t; mv t new",
    ] {
        let said = w.run(&format!("cd m/G; {change}")).stderr();
        assert!(said.contains("File exists"), "{change}: {said}");
    }
    w.run("pakfs unmount m").ok();
    let shown = w.mounted("game.pak --changes mod");
    assert_eq!([&shown["G/a"], &shown["G/new"]], [b"mine"; 2]);
}
