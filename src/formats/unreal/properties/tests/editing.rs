use proptest::collection::{btree_map, btree_set, vec};
use proptest::prelude::*;
use serde_json::{Value, json};

use super::{Game, STORAGES, armoury, edited, json_of, mappings, thing};
use crate::samples::properties::{
    Draft, ENGINE_CLASSES, ROW, Storage, TABLE, bytes, game, ints, usmap, weapons,
};

/// The view with the first `old` replaced.
fn replaced(game: &Game, old: &str, new: &str) -> Vec<u8> {
    let view = game.view().unwrap();
    assert!(view.contains(old), "{old}");
    view.replacen(old, new, 1).into()
}

fn written(game: &Game, json: &[u8]) -> Vec<(String, bytes::Bytes)> {
    game.take_back(json).unwrap().written
}

#[test]
fn json_as_editors_save_it_changes_nothing() {
    for game in STORAGES.map(armoury) {
        let view = game.view().unwrap();
        let utf16 = format!("\u{feff}{view}");
        let saved = [
            format!("\u{feff}{}", view.replace('\n', "\r\n")).into_bytes(),
            utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            view.replace("  ", "\t").into(),
            view.replace("4.0", "4").replace(": 7", ": 0.7e1").into(),
            view.replace("Damage", "DAMAGE")
                .replace("\"X\"", "\"x\"")
                .into(),
            view.replace("Меч", "\\u041c\\u0435\\u0447").into(),
            view.replace("\"Ranged\"", "\"E_Kind::Ranged\"").into(),
        ];
        for json in saved {
            assert_eq!(written(&game, &json), []);
        }
    }
}

#[test]
fn sorting_the_members_changes_only_the_order_of_the_rows() {
    for storage in STORAGES {
        let game = armoury(storage);
        let sorted = edited(&game, &json_of(&game), &mappings()).view().unwrap();
        let swapped = game
            .view()
            .unwrap()
            .replace("Sword", "@")
            .replace("Bow", "Sword");
        assert_eq!(sorted, swapped.replace('@', "Bow"));
    }
}

#[test]
fn a_copied_row_has_the_bytes_that_the_cooker_gives_it() {
    for storage in [Storage::OldTags, Storage::NewTags] {
        let game = armoury(storage);
        let json = replaced(&game, "}\n    }\n", &format!("}}, \"Axe\": {ROW}}}"));
        let cooked = weapons(storage, &["Sword", "Bow", "Axe"]);
        let uexp = written(&game, &json)
            .into_iter()
            .find(|(path, _)| path.ends_with("uexp"));
        let uexp = uexp.unwrap().1;
        // The sample's table has the new name earlier, so only the rows' values are compared.
        let row_len = cooked.0[1].1.len() - game.files[1].1.len() - 8;
        assert_eq!(uexp.len(), cooked.0[1].1.len());
        assert_eq!(
            uexp[uexp.len() - row_len..],
            cooked.0[1].1[uexp.len() - row_len..]
        );
    }
}

#[test]
fn an_integer_that_a_tool_has_rounded_gets_a_warning() {
    let game = thing(Storage::OldTags, &[], |draft| {
        let serial = bytes().u64s(&[1_234_605_616_436_508_552]);
        draft.list([draft.tag("Serial", &["Int64Property"], serial)])
    });
    let warnings = |new| {
        let json = replaced(&game, "1234605616436508552", new);
        game.take_back(&json).unwrap().warnings.concat()
    };
    assert!(
        warnings("1234605616436508700")
            .contains("/Serial: 1234605616436508552 has become 1234605616436508700")
    );
    assert_eq!(warnings("1234605616436500000"), "");
}

#[test]
fn an_empty_file_is_called_empty() {
    let refusal = armoury(Storage::OldTags).take_back(b"\r\n").err().unwrap();
    assert!(refusal.to_string().contains("it is empty"), "{refusal}");
}

#[test]
fn a_mistake_gets_its_place_and_what_would_fit() {
    let sword = "/DT_Weapons/Rows/Sword";
    let mistakes = [
        (
            "12.5",
            "\"high\"",
            "line 9, @/Damage: \"high\" does not fit: it must be a number",
        ),
        ("12.5", "1e39", "a number that fits in 4 bytes"),
        (
            "12.5,",
            "12,5,",
            "it is not JSON: key must be a string at line 9",
        ),
        (
            "\"Count\": 0",
            "\"Count\": 0.5",
            "@/Count: 0.5 does not fit: it must be a whole",
        ),
        (
            "[3, 1]",
            "[3, 2147483648]",
            "@/Seen/1: 2147483648 does not fit: it must be a whole number from -2147483648 to 2147483647",
        ),
        ("615", "616", "from 0 to 18446744073709551615"),
        ("[3, 1]", "[3, 3]", "@/Seen/1: this key is there twice"),
        (
            "\"Gold\"",
            "\"SILVER\"",
            "@/Prices/$items/SILVER: this key is there twice",
        ),
        (
            "\"Bow\"",
            "\"sword\"",
            "/Rows/sword: this key is there twice",
        ),
        ("\"Count\"", "\"bRare\"", "@/bRare: this key is there twice"),
        (
            "\"Count\"",
            "\"Cuont\"",
            "S_Weapon has no known property Cuont; it has Count, ",
        ),
        ("true", "1", "it must be true or false"),
        (
            "\"Y\": 4.0, ",
            "",
            "@/Offset: {\"X\": 0.0, \"Z\": -1.5} does not fit: it must be an object of X, Y, Z",
        ),
        (
            "\"Ranged\"",
            "\"EOther::Ranged\"",
            "a value of E_Kind, not of EOther",
        ),
        (
            "/Game/T_Icon.T_Icon",
            "T_Icon",
            "it must be the name of an export, null, or a path",
        ),
        ("/Game/Hit.Hit", "Hit", "it must be null, or a path"),
        ("Меч", "a\\u0000b", "cannot hold a NUL"),
        ("\"Bow\"", "\"$Bow\"", "write $$ for a real one"),
        (
            "12.5",
            "{\"$opaque\": \"1 bytes, 0\"}",
            "no such opaque value",
        ),
        (
            "Engine.DataTable",
            "Engine.Actor",
            "/DT_Weapons/Class: the class of an export cannot",
        ),
        (
            "/Game/S_Weapon.S_Weapon",
            "/Game/T_Icon.T_Icon",
            "RowStruct of a table cannot",
        ),
        (
            "DT_Weapons",
            "DT_Armour",
            "/DT_Armour: the package has no such export",
        ),
        (
            "\"Rows\"",
            "\"Lines\"",
            "an export has Class and Properties",
        ),
    ];
    for game in STORAGES.map(armoury) {
        for (old, new, message) in mistakes {
            let error = game.take_back(&replaced(&game, old, new)).err().expect(new);
            assert!(
                error.to_string().contains(&message.replace('@', sword)),
                "{error}"
            );
        }
    }
}

#[test]
fn a_name_that_the_enum_lacks_is_refused_or_else_warned_of() {
    let known = armoury(Storage::Unversioned);
    let error = known
        .take_back(&replaced(&known, "Ranged", "Mellee"))
        .err()
        .unwrap();
    assert!(
        error
            .to_string()
            .ends_with("no such value; it has Melee, Ranged"),
        "{error}"
    );

    let unknown = armoury(Storage::OldTags);
    let changes = unknown
        .take_back(&replaced(&unknown, "Ranged", "Mellee"))
        .unwrap();
    assert!(changes.warnings[0].contains("E_Kind::Mellee is new to the package"));
}

#[test]
fn a_new_property_in_a_tagged_package_needs_a_type() {
    for storage in [Storage::OldTags, Storage::NewTags] {
        let mut json = json_of(&armoury(storage));
        let level = json!({"Note": "é", "Grade": "Fine", "Extras": [{"Power": 1}, {"Extras": []}]});
        json["DT_Weapons"]["Rows"]["Bow"]["Levels"][0] = level;
        json["DT_Weapons"]["Properties"]["bStripFromClientBuilds"] = true.into();
        let error = armoury(storage)
            .take_back(json.to_string().as_bytes())
            .err()
            .unwrap();
        assert!(error.to_string().contains(".usmap"), "{error}");

        let mapped = Game::new(game(storage), &usmap(4, &ENGINE_CLASSES)).unwrap();
        assert_eq!(json_of(&edited(&mapped, &json, &[])), json);
    }
}

#[test]
fn a_new_reference_becomes_an_import_with_a_class() {
    let game = armoury(Storage::OldTags);
    let has = |bytes: &[u8], text: &str| bytes.windows(text.len()).any(|it| it == text.as_bytes());
    let spelt = "/Script/Paper2D.PaperSprite'/Game/New.New'";
    let changes = game
        .take_back(&replaced(&game, "/Game/T_Icon.T_Icon", spelt))
        .unwrap();
    assert!(has(&changes.written[0].1, "PaperSprite"));
    assert!(changes.warnings[0].ends_with("neither the game nor the mod has /Game/New"));

    let mut json = json_of(&game);
    json["DT_Weapons"]["Rows"]["Axe"] = json!({"Icon": "/Game/Other.Thing"});
    let error = game.take_back(json.to_string().as_bytes()).err().unwrap();
    assert!(error.to_string().contains("put it in front"), "{error}");

    let mut other = Draft::new(Storage::OldTags);
    other.export("Thing", "Material", other.list([]), bytes());
    let files = [game.files.clone(), other.cook().named("Game/Content/Other")].concat();
    let game = Game::new(files, &[]).unwrap();
    let changes = game.take_back(json.to_string().as_bytes()).unwrap();
    assert_eq!(changes.written[0].0, format!("{TABLE}.uasset"));
    assert!(has(&changes.written[0].1, "Material") && changes.warnings.is_empty());
}

#[test]
fn an_opaque_value_can_be_copied_to_its_own_type_or_removed() {
    let game = thing(Storage::OldTags, &[], |draft| {
        let secret = |name, of, number| draft.tag(name, &["StructProperty", of], ints(&[number]));
        draft.list([
            secret("A", "Secret", 1),
            secret("B", "Secret", 2),
            secret("C", "Other", 3),
        ])
    });
    let mut json = json_of(&game);
    let properties = json["Thing"]["Properties"].as_object_mut().unwrap();
    let a = properties.remove("A").unwrap();
    properties["B"] = a.clone();
    assert_eq!(json_of(&edited(&game, &json, &[])), json);
    json["Thing"]["Properties"]["C"] = a;
    let error = game.take_back(json.to_string().as_bytes()).err().unwrap();
    assert!(error.to_string().contains("a place of the same type"));
}

#[test]
fn a_view_that_understood_less_still_goes_back() {
    let game = armoury(Storage::OldTags);
    let crc = crc32fast::hash(&12.5_f32.to_le_bytes());
    let opaque = format!("{{\"$opaque\": \"4 bytes, {crc:08X}\"}}");
    assert_eq!(written(&game, &replaced(&game, "12.5", &opaque)), []);
    let unread = br#"{"DT_Weapons": {"$unread": "why", "$native": 1}}"#;
    assert_eq!(written(&game, unread), []);
}

fn float() -> impl Strategy<Value = Value> {
    // The view has the fewest digits that an f32 needs, which a double reads alike.
    // Of two spellings that are equally short and near, it has serde_json's.
    let shortest =
        |float: f32| serde_json::from_str(&serde_json::to_string(&float).unwrap()).unwrap();
    (-1e6_f32..1e6).prop_map(shortest)
}

fn row() -> impl Strategy<Value = Value> {
    let text = prop_oneof![
        "[^\0]{0,9}".prop_map(Value::from),
        "[^\0]{0,9}".prop_map(|it| json!({"Namespace": "N", "Key": "K", "SourceString": it})),
        Just(json!({"TableId": "/Game/Texts.Texts", "Key": "K"})),
    ];
    let path = |class: &'static str| {
        let spell = move |number: u8| json!(format!("/Game/{class}_{number}.{class}"));
        prop_oneof![Just(Value::Null), (0..3_u8).prop_map(spell)]
    };
    let level = any::<i32>().prop_map(|power| json!({"Power": power}));
    let members: Vec<(&str, BoxedStrategy<Value>)> = vec![
        ("Damage", float().boxed()),
        ("Count", any::<i32>().prop_map(Value::from).boxed()),
        ("bRare", any::<bool>().prop_map(Value::from).boxed()),
        ("Title", text.boxed()),
        ("Kind", "Melee|Ranged".prop_map(Value::from).boxed()),
        (
            "Offset",
            float()
                .prop_map(|x| json!({"X": x, "Y": 0.0, "Z": -0.0}))
                .boxed(),
        ),
        ("Icon", path("Icon").boxed()),
        ("Sound", path("Sound").boxed()),
        ("Serial", any::<u64>().prop_map(Value::from).boxed()),
        (
            "Seen",
            btree_set(any::<i32>(), 0..4)
                .prop_map(|it| json!(it))
                .boxed(),
        ),
        (
            "Prices",
            btree_map("[a-zä]{1,3}(_0?[0-9])?", any::<i32>(), 0..4)
                .prop_map(|it| json!(it))
                .boxed(),
        ),
        (
            "Levels",
            vec(prop_oneof![level, Just(json!({}))], 0..3)
                .prop_map(Value::from)
                .boxed(),
        ),
    ];
    let present = |(name, value): (&'static str, BoxedStrategy<Value>)| {
        proptest::option::weighted(0.7, value.prop_map(move |value| (name.to_owned(), value)))
    };
    let members = Vec::from_iter(members.into_iter().map(present));
    members.prop_map(|members| Value::Object(members.into_iter().flatten().collect()))
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(48))]

    #[test]
    fn random_edits_read_back(rows in btree_map("Sword|Bow|Row_[0-9]", row(), 0..4)) {
        for storage in STORAGES {
            let mut files = game(storage);
            for number in 0..3 {
                let mut icon = Draft::new(Storage::OldTags);
                icon.export("Icon", "Texture2D", icon.list([]), bytes());
                files.extend(icon.cook().named(&format!("Game/Content/Icon_{number}")));
            }
            let game = Game::new(files, &mappings()).unwrap();
            let mut json = json_of(&game);
            json["DT_Weapons"]["Rows"] = json!(rows);
            let json: Value = serde_json::from_str(&json.to_string()).unwrap();
            prop_assert_eq!(json_of(&edited(&game, &json, &mappings())), json);
        }
    }
}
