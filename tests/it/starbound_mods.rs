//! Making mods for Starbound.

use serde_json::json;

use crate::corpus;
use crate::harness::{World, files};
use crate::samples::other_paks::starbound;

#[test]
fn a_real_mod_is_extracted_and_packed_again_with_its_metadata() {
    let Some(w) = corpus::world() else { return };
    for name in ["example", "priority"] {
        let real = format!("corpus/other-paks/starbound-{name}.pak");
        w.run(&format!("pakfs extract {real} --to {name}")).ok();
        let pack = format!("pakfs pack {name} --format starbound --to {name}.pak");
        assert_eq!(w.run(&pack).exits(0, "").stderr(), "");
        assert_eq!(w.mounted(&format!("{name}.pak")), w.mounted(&real));
        let infos = w
            .run(&format!("pakfs info --json {real} {name}.pak"))
            .json();
        assert!(!infos[0]["metadata"].as_object().unwrap().is_empty());
        assert_eq!(infos[0]["metadata"], infos[1]["metadata"]);
        assert_eq!(infos[0]["size"], infos[1]["size"]);
    }
}

#[test]
fn info_and_extract_give_what_a_mod_says_of_itself() {
    let w = World::new();
    let metadata = json!({"name": "boats", "author": "A\x1b[2J", "version": "1.2"});
    w.write("a.pak", starbound(metadata.clone(), &[("/a", "1")]));
    let info = w.run("pakfs info a.pak").ok();
    let lines = "name         boats\n  author       A\\u{1b}[2J\n  version      1.2\n";
    assert!(info.ends_with(lines), "{info}");

    w.write("out/_metadata", "mine");
    w.run("pakfs extract a.pak --to out").fails("--force");
    assert_eq!(w.tree("out"), files(&[("_metadata", "mine")]));
    w.run("pakfs extract a.pak --to out --force").ok();
    let written = corpus::read_json(w.path("out/_metadata"));
    assert_eq!(json!(written), metadata);
    w.run("pakfs extract a.pak --to some --include a").ok();
    assert_eq!(w.tree("some"), files(&[("a", "1")]));
}

#[test]
fn a_patch_has_only_its_own_metadata_and_is_told_how_to_win() {
    let w = World::new();
    let base = json!({"name": "base", "priority": -9_999_999_999_i64});
    w.write(
        "game/assets/packed.pak",
        starbound(base.clone(), &[("/A", "1")]),
    );
    w.write("mod/a", "2");
    let pack = |to: &str| w.run(&format!("pakfs pack mod --base game --force --to {to}"));
    pack("mine.pak").warns("put it in the folder mods");
    assert_eq!(
        w.tree(".")["mine.pak"],
        starbound(json!({}), &[("/A", "2")])
    );
    pack("whole.pak --whole").ok();
    assert_eq!(w.tree(".")["whole.pak"], starbound(base, &[("/A", "2")]));

    let other = starbound(json!({"name": "other"}), &[("/a", "3")]);
    w.write("game/mods/other.pak", other);
    pack("game/mods/mine.pak").warns("loses to game/mods/other.pak");
    assert_eq!(w.run("pakfs cat game a").ok(), "3");
    w.write("mod/_metadata", r#"{"name": "base"}"#);
    pack("game/mods/mine.pak").warns("the name \"base\" too");
    w.write("mod/_metadata", "{\n\"priority\" 1}");
    pack("game/mods/mine.pak").fails("_metadata: it is not a JSON object");
    w.write("mod/_metadata", r#"{"priority": 1}"#);
    pack("game/mods/mine.pak").ok();
    assert_eq!(w.run("pakfs cat game a").ok(), "2");
}
