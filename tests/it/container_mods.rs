//! Mods for games with IoStore containers. A game passes over a faulty one in silence, so each way
//! of being faulty has a test, which reads the mod's bytes without pakfs's help.

use std::fs;

use crate::corpus::world;
use crate::harness::World;
use crate::samples::cooked::{Place, cook};
use crate::samples::iostore::package_id;
use crate::samples::packages::Form;
use crate::samples::pictures::{decode_png, encode_png};

const GAMES: &str = "corpus/iostore-writing";
const UE58: &str = "corpus/iostore/ue58-game";
const FIXTURES: &str = "CUE4ParseFixtures/Content";
const REFERENCER: &str = "CUE4ParseFixtures/Content/PatchFixtures/DA_PatchReferencer";

/// A plain container.
struct Mod {
    utoc: Vec<u8>,
    ucas: Vec<u8>,
}

fn number(bytes: &[u8], at: usize, width: usize) -> usize {
    let mut wide = [0; 8];
    wide[..width].copy_from_slice(&bytes[at..at + width]);
    u64::from_le_bytes(wide) as usize
}

impl Mod {
    fn read(w: &World, stem: &str) -> Self {
        let read = |extension| fs::read(w.path(format!("{stem}.{extension}"))).unwrap();
        Self {
            utoc: read("utoc"),
            ucas: read("ucas"),
        }
    }

    fn id(&self) -> u64 {
        number(&self.utoc, 56, 8) as u64
    }

    fn chunk_ids(&self) -> &[[u8; 12]] {
        &self.utoc[144..].as_chunks().0[..number(&self.utoc, 24, 4)]
    }

    /// The position, the stored size and the method of each block.
    fn blocks(&self) -> Vec<(usize, usize, u8)> {
        let records = self.utoc[144 + 22 * self.chunk_ids().len()..].chunks(12);
        let records = records.take(number(&self.utoc, 28, 4));
        Vec::from_iter(records.map(|it| (number(it, 0, 5), number(it, 5, 3), it[11])))
    }

    /// The container's header, which is its last chunk.
    fn header(&self) -> &[u8] {
        let (position, size, _) = *self.blocks().last().unwrap();
        &self.ucas[position..position + size]
    }

    fn header_has(&self, ids: &[u64]) -> bool {
        let wanted = Vec::from_iter(ids.iter().flat_map(|id| id.to_le_bytes()));
        self.header().windows(wanted.len()).any(|it| it == wanted)
    }
}

fn pack(base: &str) -> String {
    format!("pakfs pack mod --base {base} --to Mine_P.pak --force")
}

/// Changes the last byte of a package's exports, in the old form.
fn edit_in_old_form(w: &World, game: &str, stem: &str) {
    w.run(&format!(
        "rm -rf mod; pakfs extract {game} --legacy --include '{stem}.*' --to mod"
    ))
    .exits(0, "");
    let path = format!("mod/{stem}.uexp");
    let size = w.path(&path).metadata().unwrap().len();
    w.write_at(&path, size - 5, [0x5A]);
}

/// Each game, a package of it, its engine, and the versions of its table and its header.
const CASES: [(&str, &str, &str, u8, u8); 4] = [
    (
        "ue427",
        "Demo/Content/_AssemblyStorm/TestMod/TestModUI",
        "4.27",
        3,
        0,
    ),
    (
        "ue51",
        "ToonTanks/Content/Assets/Materials/M_TextureBase",
        "5.1",
        5,
        2,
    ),
    (
        "ue55",
        "Demo/Content/ThirdPerson/Blueprints/BP_ThirdPersonCharacter",
        "5.5",
        8,
        4,
    ),
    (
        "ue56",
        "Demo/Content/LevelPrototyping/Meshes/SM_Cube",
        "5.6",
        8,
        5,
    ),
];

#[test]
fn a_mod_has_all_that_the_engine_asks_of_it() {
    let Some(w) = world() else { return };
    for (name, stem, engine, table_version, header_version) in CASES {
        let game = format!("{GAMES}/{name}-game");
        edit_in_old_form(&w, &game, stem);
        assert_eq!(w.run(&pack(&game)).stderr(), "");
        let made = Mod::read(&w, "Mine_P");

        // It has a pak, and the package is not in that.
        assert_eq!(w.path("Mine_P.pak").metadata().unwrap().len(), 339);
        // Its versions are the game's.
        assert_eq!(made.utoc[16], table_version);
        match header_version {
            0 => assert_eq!(number(made.header(), 0, 8) as u64, made.id()),
            _ => assert_eq!(made.header()[..5], [b'n', b'C', b'o', b'I', header_version]),
        }
        // It is neither compressed nor encrypted nor signed, and has one partition and no seeds.
        assert_eq!(made.utoc[80..88], [8, 0, 0, 0, 0, 0, 0, 0]);
        assert_eq!(made.utoc[88..96], [0xFF; 8]);
        for (position, size, method) in made.blocks() {
            assert_eq!((position % 16, method), (0, 0));
            assert!(position + size.next_multiple_of(16) <= made.ucas.len());
        }
        // The header lists the package, and has the container's id.
        let id = package_id(&format!(
            "/Game/{}",
            stem.split_once("/Content/").unwrap().1
        ));
        let owners = Vec::from_iter(made.chunk_ids().iter().map(|it| number(it, 0, 8) as u64));
        assert_eq!(owners, [id, made.id()]);
        assert!(made.header_has(&[id]));

        // The package is Zen, and has the edit and the game's imports.
        let both = format!("{game} Mine_P.pak");
        let chunk = w.run(&format!(
            "pakfs cat Mine_P.pak {stem}.uasset | head -c 4 | od -An -tx1"
        ));
        assert_ne!(chunk.ok().trim(), "c1 83 2a 9e");
        w.run(&format!(
            "rm -rf out; pakfs extract {both} --legacy --include '{stem}.*' --to out && \
             cmp out/{stem}.uexp mod/{stem}.uexp"
        ))
        .exits(0, "");
        let deps = |base| {
            w.run(&format!("pakfs deps {base} --asset {stem}.uasset"))
                .stdout()
        };
        assert_eq!(deps(&both), deps(&game));
        w.run("pakfs verify Mine_P.pak").ok();
        let info = w.run(&format!("pakfs info --json {game}")).json();
        assert!(info.iter().any(|it| it["engine"] == engine), "{info:?}");
    }
}

#[test]
fn a_replaced_package_keeps_the_games_entry_with_its_shader_hashes() {
    let Some(w) = world() else { return };
    let game = format!("{GAMES}/ue51-game");
    w.run(&format!(
        "cp -r {GAMES}/ue51-cooked mod && chmod -R u+w mod && rm mod/*/*/Maps/Main.*"
    ))
    .ok();
    w.run(&pack(&game)).ok();
    let made = Mod::read(&w, "Mine_P");
    let own = Mod::read(
        &w,
        &format!("{game}/ToonTanks/Content/Paks/ToonTanks-Windows"),
    );
    // Only the container's id differs.
    assert!(made.header()[16..] == own.header()[16..]);
}

#[test]
fn a_newly_cooked_level_goes_in_with_its_imports_in_the_order_of_their_ids() {
    let Some(w) = world() else { return };
    let maps = "ToonTanks/Content/Maps";
    w.run(&format!(
        "mkdir -p mod/{maps} && cp {GAMES}/ue51-cooked/{maps}/Main.* mod/{maps}"
    ))
    .ok();
    w.run(&pack(&format!("{GAMES}/ue51-game"))).ok();
    let made = Mod::read(&w, "Mine_P");
    assert_eq!(number(&made.chunk_ids()[0], 0, 8), 0xF962_5725_C96E_9F48);
    let count = number(made.header(), 40, 4);
    let imports = &made.header()[56..56 + 8 * count];
    let games = fs::read(w.path(format!("{GAMES}/headers/ue51.header"))).unwrap();
    assert!(count > 5 && games.windows(imports.len()).any(|it| it == imports));
}

#[test]
fn what_an_asset_editor_saved_goes_back() {
    let Some(w) = world() else { return };
    let packed = |edit: &str| {
        let folder = format!("{GAMES}/edited/{edit}");
        w.run(&format!("rm -rf mod; cp -r {folder} mod && {}", pack(UE58)))
            .ok();
        w.run(&format!("pakfs cat Mine_P.pak {REFERENCER}.uasset > zen"))
            .ok();
        let zen = fs::read(w.path("zen")).unwrap();
        assert!(zen.ends_with(&fs::read(w.path(format!("{folder}/{REFERENCER}.uexp"))).unwrap()));
        zen
    };
    let has = |zen: &[u8], wanted: &[u8]| zen.windows(wanted.len()).any(|it| it == wanted);
    assert!(has(
        &packed("new-name"),
        &0xF325_9B9B_0B6E_0F8D_u64.to_le_bytes()
    ));
    let name_count = number(&packed("late-name"), 60, 4);
    assert!(name_count > 20);

    let zen = packed("new-import");
    let texture = "/Game/Fixtures/Textures/T_BC1";
    assert!(has(&zen, texture.as_bytes()));
    assert!(Mod::read(&w, "Mine_P").header_has(&[package_id(texture)]));
    // The load lists have the game's own import and the new one.
    assert_eq!(number(&zen, 48, 4) - number(&zen, 44, 4), 8);
}

#[test]
fn a_picture_goes_back_and_loose_files_go_into_the_pak() {
    let Some(w) = world() else { return };
    let view = format!("{FIXTURES}/Fixtures/Textures/T_BGRA8.uasset.png");
    let original = w.run(&format!("pakfs cat --convert {UE58} {view} > old.png"));
    original.ok();
    let (width, _, mut rgba) = decode_png(&fs::read(w.path("old.png")).unwrap());
    rgba[..4].copy_from_slice(&[1, 2, 3, 255]);
    w.write(&format!("mod/{view}"), encode_png(width, &rgba));
    w.write("mod/CUE4ParseFixtures/Config/Mine.ini", "[Mine]");
    assert_eq!(w.run(&pack(UE58)).stderr(), "");

    let point = w.mount(&format!("--convert {UE58} Mine_P.pak"));
    let (_, _, shown) = decode_png(&fs::read(point.join(&view)).unwrap());
    assert!(shown == rgba);
    w.run("mkdir alone && cp Mine_P.pak alone").ok();
    let in_pak = w.run("pakfs list alone/Mine_P.pak").ok();
    assert_eq!(in_pak, "CUE4ParseFixtures/Config/Mine.ini\n");
}

#[test]
fn the_three_files_are_one_and_each_mod_has_an_id_of_its_own() {
    let Some(w) = world() else { return };
    let (_, stem, ..) = CASES[3];
    w.run(&format!(
        "cp -r {GAMES}/ue56-game game && chmod -R u+w game"
    ))
    .ok();
    let paks = "game/Demo/Content/Paks";
    let pack_as = |name: &str| w.run(&format!("pakfs pack mod --base game --to {paks}/{name}"));
    // With loose files alone, the container is only a header.
    w.write("mod/Demo/Config/Game.ini", "[Mine]");
    pack_as("Loose_P.pak").exits(0, "");
    let loose = Mod::read(&w, &format!("{paks}/Loose_P"));
    assert_eq!(loose.chunk_ids().len(), 1);

    edit_in_old_form(&w, "game", stem);
    w.write(&format!("{paks}/Mine_P.ucas"), "in the way");
    pack_as("Mine_P.pak").fails("Mine_P.ucas");
    assert!(!w.path(format!("{paks}/Mine_P.pak")).exists());
    pack_as("Mine_P.pak --force").ok();
    let first = Mod::read(&w, &format!("{paks}/Mine_P"));
    // The earlier version is not taken for the game, and so nothing counts as unchanged.
    pack_as("Mine_P.pak --force").exits(0, "");
    assert!(Mod::read(&w, &format!("{paks}/Mine_P")).ucas == first.ucas);

    // Of two containers with one priority, the name that sorts first wins.
    pack_as("Other_P.pak").warns("rename it Other_1_P.pak");
    pack_as("A_P.pak").ok();
    pack_as("Plain.pak").warns("this name loses to");
    let ids = ["Loose_P", "Mine_P", "Other_P", "A_P", "Demo-Windows"];
    let ids = ids.map(|name| Mod::read(&w, &format!("{paks}/{name}")).id());
    assert_eq!(std::collections::BTreeSet::from(ids).len(), ids.len());

    pack_as("global.pak --force").fails("would replace the game's");
    pack_as("New_P.utoc").fails("end the name in _P.pak");
    pack_as("New_P.pak --whole").fails("make a patch");
}

#[test]
fn an_encrypted_or_signed_game_gets_a_plain_mod_and_the_second_a_warning() {
    let Some(w) = world() else { return };
    let with_key = |game| format!("corpus/iostore/{game} --key $(cat corpus/iostore/{game}.key)");
    w.write("mod/Demo/Content/Mine.m.ubulk", "mapped");
    for (game, version) in [("made-v2-signed-ecb", 2), ("made-v10-ctr", 10)] {
        let stderr = w.run(&pack(&with_key(game))).exits(0, "").stderr();
        assert_eq!(stderr.contains("is signed"), version == 2, "{stderr}");
        let made = Mod::read(&w, "Mine_P");
        assert_eq!((made.utoc[16], made.utoc[80]), (version, 8));
        assert_eq!(made.blocks()[0], (16_384, 6, 0));
        assert_eq!(
            w.run("pakfs cat Mine_P.pak Demo/Content/Mine.m.ubulk").ok(),
            "mapped"
        );
    }
}

#[test]
fn what_no_game_would_load_is_refused_by_name_and_nothing_is_written() {
    let Some(w) = world() else { return };
    let cube = CASES[3].1;
    let old_cube = format!("{GAMES}/ue55-cooked/Demo/Content/Meshes/SM_Cube");
    let zen = |game: &str, path: &str| format!("pakfs cat {GAMES}/{game}-game {path}.uasset");
    let widget = CASES[0].1;
    let cases = [
        (
            "ue56",
            format!("echo junk > mod/{cube}.uasset"),
            "lacks the signature",
        ),
        (
            "ue56",
            format!("{} | head -c 3000 > mod/{cube}.uasset", zen("ue56", cube)),
            "cut short",
        ),
        (
            "ue56",
            format!(
                "{} > mod/{cube}.uasset",
                zen("ue55", "Demo/Content/Meshes/SM_Cube")
            ),
            "engine 5.4 to 5.5",
        ),
        (
            "ue56",
            format!("{} > mod/{cube}2.uasset", zen("ue56", cube)),
            "calls itself",
        ),
        (
            "ue56",
            "touch mod/Demo/Content/LevelPrototyping/Meshes/.wh.SM_Cube.uasset".into(),
            "no mod can delete",
        ),
        (
            "ue56",
            format!("cp corpus/uasset/UE56-SimpleRefsRoot.uasset mod/{cube}.uasset"),
            "of the editor",
        ),
        (
            "ue56",
            format!("cp {old_cube}.u* mod/Demo/Content"),
            "and the game has 5.6",
        ),
        (
            "ue55",
            format!("cp {old_cube}.uasset mod/Demo/Content"),
            "its .uexp is missing",
        ),
        (
            "ue56",
            format!("echo junk > mod/{cube}.uexp"),
            "a .uexp needs",
        ),
        (
            "ue51",
            format!("cp {GAMES}/ue51-Main.zen mod/ToonTanks/Content/Maps/Main.umap"),
            "add that container",
        ),
        (
            "ue427",
            format!("cp {GAMES}/ue427-cooked/{widget}.u* mod/Demo/Content"),
            "over the whole game",
        ),
    ];
    for (game, prepare, cause) in cases {
        let folders = "mod/Demo/Content/LevelPrototyping/Meshes mod/ToonTanks/Content/Maps";
        w.run(&format!("rm -rf mod; mkdir -p {folders}; {prepare}"))
            .exits(0, "");
        let ran = w.run(&pack(&format!("{GAMES}/{game}-game")));
        ran.fails(cause).fails("/Content/");
        assert_eq!(w.run("ls | grep -c Mine_P").stdout(), "0\n");
    }
}

#[test]
fn a_new_material_and_a_class_that_the_game_lacks_get_warnings() {
    let Some(w) = world() else { return };
    for (class, warning) in [
        ("Material", "no shaders"),
        ("Kraken", "/Script/Engine.Kraken"),
    ] {
        let package = cook(Form::Ue56, class, |out| out.bulk(Place::Ubulk, b"bulk"));
        for (path, bytes) in package.named("mod/Demo/Content/Mine/Asset") {
            w.write(&path, bytes);
        }
        w.run(&pack(&format!("{GAMES}/ue56-game"))).warns(warning);
        let listed = w
            .run("pakfs deps Mine_P.pak --asset /Game/Mine/Asset")
            .stdout();
        assert_eq!(
            listed,
            "Demo/Content/Mine/Asset.uasset\nDemo/Content/Mine/Asset.ubulk\n"
        );
    }
}

#[test]
fn the_old_form_says_its_engine_and_is_no_change_until_it_is_edited() {
    let Some(w) = world() else { return };
    let extract = format!("pakfs extract {UE58} --legacy --to mod");
    let said = w.run(&format!(
        "{extract} --asset /Game/PatchFixtures/DA_PatchReferencer"
    ));
    assert!(said.stdout().contains("engine version 5.7"));
    assert!(said.stdout().contains("is of engine 5.7 to 6.0"));
    let names = Vec::from_iter(w.tree("mod").into_keys());
    assert_eq!(names.len(), 4, "{names:?}");
    w.run(&pack(UE58)).fails("nothing");

    w.run(&format!(
        "rm mod/{REFERENCER}.uasset; {extract} --include '{REFERENCER}.uexp'"
    ))
    .fails("DA_PatchReferencer.uexp: it already exists");
    w.run("pakfs extract corpus/iostore/ue58-uncompressed --legacy --to out")
        .fails("global.utoc");
    w.run(&format!(
        "pakfs extract {GAMES}/ue427-game --legacy --to out"
    ))
    .warns("Missing");
}
