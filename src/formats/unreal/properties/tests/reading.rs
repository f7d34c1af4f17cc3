use serde_json::{Value, json};

use super::{Game, STORAGES, armoury, json_of, mappings, thing};
use crate::samples::Bytes;
use crate::samples::packages::{Form, MAGIC, Package};
use crate::samples::properties::{
    Draft, ENGINE_CLASSES, Mapped, ROW, Storage, TABLE, bytes, game, ints, join, usmap, weapons,
};

fn properties(game: &Game) -> Value {
    json_of(game)["Thing"]["Properties"].take()
}

fn unread(game: &Game) -> String {
    json_of(game)["Thing"]["$unread"].as_str().unwrap().into()
}

#[test]
fn every_storage_gives_the_promised_text() {
    let expected = format!(
        r#"{{
  "DT_Weapons": {{
    "Class": "/Script/Engine.DataTable",
    "Properties": {{
      "RowStruct": "/Game/S_Weapon.S_Weapon"
    }},
    "Rows": {{
      "Sword": {ROW},
      "Bow": {ROW}
    }}
  }}
}}
"#
    );
    for storage in STORAGES {
        assert_eq!(armoury(storage).view().unwrap(), expected, "{storage:?}");
    }
}

#[test]
fn every_version_of_mappings_is_read() {
    let expected = armoury(Storage::OldTags).view().unwrap();
    for version in 0..=4 {
        let game = Game::new(game(Storage::Unversioned), &usmap(version, &ENGINE_CLASSES));
        assert_eq!(game.unwrap().view().unwrap(), expected);
    }
    let error = Game::new(Vec::new(), &usmap(5, &[])).err().unwrap();
    assert!(error.to_string().contains("version 5"));
}

#[test]
fn unversioned_properties_have_no_view_without_mappings_that_fit() {
    let why = |usmap: &[u8]| {
        let game = Game::new(game(Storage::Unversioned), usmap).unwrap();
        game.view().unwrap_err().to_string()
    };
    assert!(why(&[]).contains(".usmap"));
    // The table itself reads well with these, but another package of the game does not.
    let mut classes = ENGINE_CLASSES;
    classes[1].1 = &classes[1].1[..1];
    let why = why(&usmap(4, &classes));
    assert!(
        why.contains("do not fit this game: UserDefinedStruct has"),
        "{why}"
    );
}

#[test]
fn rows_of_an_absent_struct_are_unread_and_not_guessed() {
    let files = weapons(Storage::Unversioned, &["Sword"]).named(TABLE);
    let table = json_of(&Game::new(files, &mappings()).unwrap())["DT_Weapons"].take();
    assert_eq!(
        table["$unread"],
        "neither the mappings nor a package has S_Weapon"
    );
    assert!(table["Properties"].is_object() && table.get("Rows").is_none());
}

#[test]
fn a_tagged_value_that_is_not_understood_is_opaque_and_the_list_goes_on() {
    let game = thing(Storage::OldTags, &[], |draft| {
        let lone_surrogate = ints(&[-2]).u16s(&[0xD800, 0]);
        draft.list([
            draft.tag(
                "Own",
                &["StructProperty", "Secret"],
                bytes().raw("123456789"),
            ),
            draft.tag("Long", &["IntProperty"], ints(&[0, 0])),
            draft.tag("Broken", &["StrProperty"], lone_surrogate),
            draft.tag("$Last", &["FloatProperty"], ints(&[0x7FC0_0001])),
            draft.tag("$Last", &["FloatProperty"], bytes().f32s(&[0.1])),
        ])
    });
    let shown = properties(&game);
    assert_eq!(shown["Own"], json!({"$opaque": "9 bytes, CBF43926"}));
    assert_eq!(shown["Long"], json!({"$opaque": "8 bytes, 6522DF69"}));
    assert!(shown["Broken"]["$opaque"].is_string());
    assert_eq!(
        [&shown["$$Last"], &shown["$$Last#2"]],
        [&json!("NaN"), &json!(0.1)]
    );
    let reformatted = json_of(&game).to_string();
    assert!(
        game.take_back(reformatted.as_bytes())
            .unwrap()
            .written
            .is_empty()
    );
}

#[test]
fn what_an_old_tag_leaves_out_is_found_by_trying_or_in_the_mappings() {
    let write = |draft: &Draft| {
        let map = |name, key, value, entry: Bytes| {
            draft.tag(
                name,
                &["MapProperty", key, value],
                join([ints(&[0, 1]), entry]),
            )
        };
        let level = draft.list([draft.tag("Power", &["IntProperty"], ints(&[5]))]);
        let byte_array = |name, item| {
            draft.tag(
                name,
                &["ArrayProperty", "ByteProperty"],
                join([ints(&[1]), item]),
            )
        };
        draft.list([
            byte_array("Bytes", bytes().raw([7])),
            byte_array("Kinds", draft.name("EKind::Melee")),
            map(
                "ById",
                "StructProperty",
                "StructProperty",
                join([ints(&[1, 2, 3, -1]), level]),
            ),
            map(
                "Places",
                "IntProperty",
                "StructProperty",
                ints(&[-4, 9999, 8]),
            ),
        ])
    };
    let shown = properties(&thing(Storage::OldTags, &[], write));
    assert_eq!(
        [&shown["Bytes"], &shown["Kinds"]],
        [&json!([7]), &json!(["Melee"])]
    );
    let id = "000000010000000200000003FFFFFFFF";
    assert_eq!(shown["ById"], json!([{"Key": id, "Value": {"Power": 5}}]));
    assert!(shown["Places"]["$opaque"].is_string());

    let usmap = usmap(4, &[("Thing", &[("Places", &[24, 2, 9], "IntPoint")])]);
    let shown = properties(&thing(Storage::OldTags, &usmap, write));
    assert_eq!(shown["Places"], json!({"-4": {"X": 9999, "Y": 8}}));
}

const SHAPES: [Mapped; 3] = [
    (
        "Thing",
        &[
            ("Tint", &[9], "Color"),
            ("Inner", &[9], "Inner"),
            ("Loop", &[9], "Loop"),
        ],
    ),
    (
        "Inner",
        &[
            ("Tag", &[5], ""),
            ("Owner", &[4], ""),
            ("Grade", &[26, 0], "EGrade"),
        ],
    ),
    ("Loop", &[("Loop", &[9], "Loop")]),
];

#[test]
fn a_zero_bit_stands_for_a_value_with_every_member_zero() {
    let list = |_: &Draft| bytes().u16s(&[2 << 9 | 0x180]).raw([0b10, 1, 2, 3, 4]);
    let game = thing(Storage::Unversioned, &usmap(4, &SHAPES), list);
    assert!(
        game.view()
            .unwrap()
            .contains(r#""Tint": {"R": 3, "G": 2, "B": 1, "A": 4}"#)
    );
    let inner = json!({"Tag": "None", "Owner": null, "Grade": "Poor"});
    assert_eq!(properties(&game)["Inner"], inner);

    let mut json = json_of(&game);
    json["Thing"]["Properties"]["Inner"]["Grade"] = "EGrade::Fine".into();
    let edited = super::edited(&game, &json, &usmap(4, &SHAPES));
    // The struct loses its bit, and the members that are still zero keep theirs.
    let list = [0, 5, 1, 2, 3, 4, 0x80, 7, 0b011, 1];
    assert!(
        edited.files[1].1.starts_with(&list),
        "{:?}",
        edited.files[1].1
    );
}

#[test]
fn values_that_nest_without_end_are_given_up() {
    let only_loop = 2 | 1 << 9 | 0x100;
    let stored = |_: &Draft| bytes().u16s(&[only_loop]).u16s(&[0x300; 5000]);
    let zero = |_: &Draft| bytes().u16s(&[only_loop | 0x80]).raw([1]);
    let usmap = usmap(4, &SHAPES);
    assert!(unread(&thing(Storage::Unversioned, &usmap, stored)).contains("nest past the limit"));
    assert!(unread(&thing(Storage::Unversioned, &usmap, zero)).contains("nest past the limit"));
}

#[test]
fn the_deepest_value_is_read_and_taken_back_on_a_small_stack() {
    let work = || {
        let game = thing(Storage::OldTags, &[], |draft| {
            let wrap = |inner, _| draft.list([draft.tag("In", &["StructProperty", "In"], inner)]);
            (0..100).fold(draft.list([]), wrap)
        });
        let view = game.view().unwrap();
        assert_eq!(view.matches("\"In\"").count(), 49);
        let without_opaque = view.replace("\"In\": {\"$opaque\"", "\"In\": {}, \"x\": {\"y\"");
        assert!(game.take_back(without_opaque.as_bytes()).is_err());
    };
    let thread = std::thread::Builder::new().stack_size(512 << 10);
    thread.spawn(work).unwrap().join().unwrap();
}

#[test]
fn a_few_bytes_cannot_stand_for_millions_of_zeros() {
    let names = Vec::from_iter((0..12).map(|level| format!("Level{level}")));
    let members = Vec::from_iter(names.iter().map(|name| [("Part", &[9][..], &name[..]); 8]));
    let owners = ["Thing"]
        .into_iter()
        .chain(names.iter().map(String::as_str));
    let mut structs: Vec<Mapped> = owners.zip(members.iter().map(|it| &it[..])).collect();
    structs.push(("Level11", &[]));
    let zero = |_: &Draft| bytes().u16s(&[0x380]).raw([1]);
    let game = thing(Storage::Unversioned, &usmap(4, &structs), zero);
    assert!(unread(&game).contains("number of values"));
}

/// A package whose header does not state its versions, with one old tag of these types.
fn with_one_tag(form: Form, types: &[&str], value: impl Fn(&mut Package) -> Bytes) -> Game {
    let mut package = Package::new(form, "Thing");
    let value = value(&mut package);
    let tag = bytes().raw(package.name("It")).raw(package.name(types[0]));
    let parameters = join(types[1..].iter().map(|name| Bytes(package.name(name))));
    let tag = tag
        .u32s(&[value.len(), 0])
        .raw(parameters.0)
        .zeros(1)
        .raw(value.0);
    let export = tag.raw(package.name("None")).zeros(4);
    let header = package.header(export.len().into());
    let files = match form.is_zen() {
        true => vec![("A.uasset".into(), [header, export.0].concat())],
        false => vec![
            ("A.uasset".into(), header),
            ("A.uexp".into(), export.u32s(&[MAGIC]).0),
        ],
    };
    Game::new(files, &[]).unwrap()
}

#[test]
fn engines_that_one_header_may_be_of_are_tried_in_turn() {
    let shown = |game: Game| json_of(&game)["Asset"]["Properties"]["It"].take();
    for bool_size in [0, 4] {
        let empty_text = |_: &mut Package| bytes().zeros(4).raw([0xFF]).zeros(bool_size);
        assert_eq!(
            shown(with_one_tag(Form::Ue427, &["TextProperty"], empty_text)),
            ""
        );
    }
    for names in SOFT_PATHS {
        assert_eq!(shown(with_soft_path(names)), "/Game/A.A");
    }
}

/// The names of one soft reference in 5.0, and in 5.1.
const SOFT_PATHS: [&[&str]; 2] = [&["/Game/A.A"], &["/Game/A", "A"]];

fn with_soft_path(names: &[&str]) -> Game {
    with_one_tag(Form::ZenB, &["SoftObjectProperty"], |package| {
        join(names.iter().map(|name| Bytes(package.name(name)))).zeros(4)
    })
}

#[test]
fn the_game_s_other_packages_settle_how_a_new_soft_reference_is_stored() {
    let types = ["ArrayProperty", "SoftObjectProperty"];
    let alone = with_one_tag(Form::ZenB, &types, |_| ints(&[0]));
    let json = alone.view().unwrap().replace("[]", r#"["/Game/B.B"]"#);
    let refusal = alone.take_back(json.as_bytes()).err().unwrap();
    assert!(refusal.to_string().contains("5.0 and 5.1"), "{refusal}");

    for (names, has_two_names) in SOFT_PATHS.into_iter().zip([false, true]) {
        let other = (
            "Other.uasset".into(),
            with_soft_path(names).files.remove(0).1,
        );
        let game = Game::new(vec![alone.files[0].clone(), other], &[]).unwrap();
        let (_, written) = game.take_back(json.as_bytes()).unwrap().written.remove(0);
        let has_one_name = written.windows(9).any(|text| text == b"/Game/B.B");
        assert_ne!(has_one_name, has_two_names);
    }
}
