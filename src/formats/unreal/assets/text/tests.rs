use serde_json::{Value, json};

use super::json::Saved;
use super::locres::{Locres, WITH_HASHES};
use super::locres_writer::{self, name_hash, source_hash};
use crate::Archives;
use crate::formats::MemoryFiles;
use crate::formats::unreal::assets::testing::{refusal, view, withstands};
use crate::formats::unreal::assets::testing_edits::{self, Game};
use crate::formats::unreal::testing::corpus;
use crate::samples::cooked::{Cooked, locres, string_table};
use crate::samples::packages::Form;

const ENTRIES: [(&str, &str, &str); 3] = [
    ("", "ahoy", "Grüße \"🚀\"\n"),
    ("Ships", "brig", "Бриг"),
    ("Ships", "snow", "Бриг"),
];

fn json_of(sample: &Cooked) -> Value {
    serde_json::from_slice(&view(sample, ".json")).unwrap()
}

#[test]
fn every_version_of_a_translation_gives_the_same_json() {
    let expected = json!({
        "": {"ahoy": "Grüße \"🚀\"\n"},
        "Ships": {"brig": "Бриг", "snow": "Бриг"},
    });
    for version in 0..=3 {
        let mut sample = locres(version, &ENTRIES);
        assert_eq!(json_of(&sample), expected, "{version}");
        sample.file_mut("locres").push(0);
        assert!(refusal(&sample).contains("follow their end"));
    }
    assert!(refusal(&locres(4, &ENTRIES)).contains("version 4"));
}

#[test]
fn a_text_that_is_shared_past_the_limit_is_refused() {
    let text = "x".repeat(1 << 20);
    let keys = Vec::from_iter((0..65).map(|number| number.to_string()));
    let entries = Vec::from_iter(keys.iter().map(|key| ("", &key[..], &text[..])));
    assert!(refusal(&locres(3, &entries)).contains("past the limit"));
}

#[test]
fn a_small_file_may_share_its_texts_but_not_expand_a_thousandfold() {
    let sharing = |text: &str| {
        let keys = Vec::from_iter((0..2_000).map(|number| number.to_string()));
        locres(
            3,
            &Vec::from_iter(keys.iter().map(|key| ("", &key[..], text))),
        )
    };
    let line = "A line that every sailor says. ".repeat(10);
    assert_eq!(json_of(&sharing(&line))[""]["1999"], line);
    assert!(refusal(&sharing(&"\x01".repeat(30_000))).contains("expand past the limit"));
}

#[test]
fn a_flood_of_namespaces_is_refused() {
    let count = 250_001u32;
    let empty_namespaces = [&count.to_le_bytes()[..], &vec![0; 8 * count as usize]].concat();
    let sample = Cooked::single("locres", &empty_namespaces);
    assert!(refusal(&sample).contains("limit of 2 million"));
}

#[test]
fn a_string_table_is_one_namespace() {
    for form in [Form::Ue427, Form::ZenD] {
        let sample = string_table(form, "Ships", &[("brig", "Бриг"), ("none", "")]);
        let expected = json!({"Ships": {"brig": "Бриг", "none": ""}});
        assert_eq!(json_of(&sample), expected);
    }
}

#[test]
fn mutations() {
    withstands("unreal_locres", &[locres(0, &ENTRIES), locres(3, &ENTRIES)]);
    let table = string_table(Form::Ue50, "Ships", &[("brig", "Бриг")]);
    withstands("unreal_string_table", &[table]);
}

fn shown(game: &Game) -> Value {
    serde_json::from_slice(&game.view()).unwrap()
}

fn save(game: &mut Game, json: &Value) -> String {
    game.save(".json", json.to_string().as_bytes()).unwrap()
}

/// The namespace, the key and the source hash of each entry, in the file's order.
fn entries_of(bytes: &[u8]) -> Vec<(String, u32)> {
    let mut entries = Vec::new();
    for (name, namespace) in Locres::parse(bytes).unwrap().namespaces {
        for (key, entry) in namespace.entries {
            entries.push((entry.position, format!("{name}/{key}"), entry.source_hash));
        }
    }
    entries.sort();
    entries
        .into_iter()
        .map(|(_, name, hash)| (name, hash))
        .collect()
}

#[test]
fn keys_are_changed_added_and_removed_in_every_version() {
    let old = [
        ("Z", "y", "1"),
        ("Z", "x", "2"),
        ("Z", "w", "3"),
        ("Gone", "v", "4"),
    ];
    let edited = json!({"": {"new": ""}, "Z": {"a": "Бриг", "w": "Бриг", "y": "бриг"}});
    for version in 0..=3 {
        let mut game = Game::of(&locres(version, &old));
        let unchanged = shown(&game);
        assert_eq!(save(&mut game, &unchanged), "");
        assert!(game == Game::of(&locres(version, &old)));

        let warnings = save(&mut game, &edited);
        assert!(warnings.contains(r#"the key "a" and 1 more"#), "{warnings}");
        assert_eq!(shown(&game), edited);
        let expected = [
            ("Z/y", 0),
            ("Z/w", 0),
            ("Z/a", source_hash("Бриг")),
            ("/new", 0),
        ];
        let expected = expected.map(|(name, hash)| (name.to_owned(), hash));
        assert_eq!(entries_of(&game.0[0].1), expected);
    }
}

#[test]
fn hashes_are_the_engine_s() {
    assert_eq!(source_hash("Key"), 0xB418_9458);
    assert_eq!(name_hash(2, "Key"), 0xB418_9458);
    assert_eq!(name_hash(3, "Key"), 0x3150_BE87);
    assert_eq!(name_hash(3, ""), 0);
}

#[test]
fn json_as_editors_save_it_gives_the_same_file() {
    let result_of = |bytes: &[u8]| {
        let mut game = Game::of(&locres(3, &ENTRIES));
        game.save(".json", bytes).unwrap();
        game
    };
    let text = "{\n\t\"Ships\": {\"brig\": \"Бриг\"}\n}\n";
    let utf16 = [0xFEFF].into_iter().chain(text.encode_utf16());
    for saved in [
        text.replace('\n', "\r\n").into_bytes(),
        format!("\u{FEFF}{text}").into_bytes(),
        utf16.flat_map(u16::to_le_bytes).collect(),
    ] {
        assert!(result_of(&saved) == result_of(text.as_bytes()));
    }
}

#[test]
fn what_is_no_table_of_texts_is_refused_with_its_line() {
    let game = Game::of(&locres(3, &ENTRIES));
    for (saved, cause) in [
        (&b"{\"a\": {\n\"b\": 7}}"[..], "expected a string at line 2"),
        (b"{\"a\": \"b\"}", "expected an object"),
        (
            b"{\"a\": {\"b\": \"\",\n\"b\": \"\"}}",
            "\"b\" is there twice at line 2",
        ),
        (b"{\"a\": {\"b\": \"\",}}", "trailing comma"),
        (br#"{"a": {"b": "\u0000"}}"#, r"may not hold \u0000"),
        (b"{\"a\": {\"b\": \"\xFC\"}}", "save it as UTF-8"),
    ] {
        let refusal = game.refusal(".json", saved);
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn a_string_table_is_rewritten_and_keeps_the_notes_of_its_keys() {
    for form in [Form::Ue418, Form::Ue427, Form::Ue56, Form::ZenD] {
        let table = |entries| Game::of(&string_table(form, "Ships", entries));
        let mut game = table(&[("snow", "Snow"), ("hoy", "Hoy"), ("brig", "Brig")]);
        let edited = json!({"Ships": {"ark": "Ark", "brig": "Бриг", "snow": "Snow"}});
        let warnings = save(&mut game, &edited);
        assert!(
            warnings.contains(r#"translate the key "brig";"#),
            "{warnings}"
        );
        assert!(game == table(&[("snow", "Snow"), ("brig", "Бриг"), ("ark", "Ark")]));

        assert_eq!(save(&mut game, &json!({"Ships": {"ark": "Ark"}})), "");
        assert_eq!(shown(&game), json!({"Ships": {"ark": "Ark"}}));
        let (_, last_file) = game.0.last().unwrap();
        assert!(!last_file.windows(4).any(|it| it == b"Keep"));
        for other in [r#"{"Boats": {}}"#, r#"{"Ships": {}, "": {}}"#] {
            assert!(
                game.refusal(".json", other.as_bytes())
                    .contains(r#"under "Ships""#)
            );
        }
    }
}

#[test]
fn real_string_tables_come_back_byte_for_byte() {
    let Some(games) = Game::all_real("StringTable") else {
        return;
    };
    assert!(games.len() >= 2);
    for (place, original) in games {
        let mut game = original.clone();
        let mut edited = shown(&game);
        let keys = edited.as_object_mut().unwrap().values_mut().next().unwrap();
        for text in keys.as_object_mut().unwrap().values_mut() {
            *text = "Другой".into();
        }
        keys["new"] = "New".into();
        save(&mut game, &edited);
        assert_eq!(shown(&game), edited, "{place}");
        save(&mut game, &shown(&original));
        assert!(game == original, "{place}");
    }
}

/// Epic's English and German files.
fn real_cultures() -> Option<[Vec<u8>; 2]> {
    let pak = corpus()?.join("unreal/unrealpak-ue5/Minimal-Oodle.pak");
    let archives = Archives::open([pak.to_str().unwrap()], &[]).unwrap();
    let folder = "CUE4ParseFixtures/Content/Localization/CUE4ParseFixtures";
    Some(["en", "de"].map(|culture| {
        let path = format!("{folder}/{culture}/CUE4ParseFixtures.locres");
        let mut bytes = Vec::new();
        std::io::copy(&mut archives.file(&path).unwrap(), &mut bytes).unwrap();
        bytes
    }))
}

#[test]
fn english_with_the_german_texts_is_epic_s_german_file() {
    let Some([english, german]) = real_cultures() else {
        return;
    };
    let at = |culture: &str, bytes: &[u8]| (format!("L/{culture}/G.locres"), bytes.to_vec());
    let texts = shown(&Game(vec![at("de", &german)]));
    let mut game = Game(vec![
        at("en", &english),
        at("bad", b"?"),
        at("fr", &english),
    ]);
    assert_eq!(save(&mut game, &texts), "");
    assert!(game.0[0].1 == german);

    // A key that is removed and added again has its source hash from another culture.
    let sorted_entries = |bytes| std::collections::BTreeSet::from_iter(entries_of(bytes));
    save(&mut game, &json!({}));
    assert_eq!(save(&mut game, &texts), "");
    assert_eq!(sorted_entries(&game.0[0].1), sorted_entries(&german));

    let few = locres(1, &ENTRIES).0.remove(0).1;
    let files = MemoryFiles::new(&[at("ar", &few), at("en", &english)]);
    let json = texts.to_string();
    let created = super::create_locres(&files, "L/de/G.locres", json.as_bytes()).unwrap();
    assert!(created.written == [("L/de/G.locres".to_owned(), german.into())]);
    assert!(created.warnings.is_empty());
    let astray = super::create_locres(&files, "L/de/H.locres", json.as_bytes());
    assert!(
        astray
            .err()
            .unwrap()
            .to_string()
            .contains("no folder beside")
    );
}

#[test]
fn real_translations_of_every_version_are_written_as_they_were() {
    let Some(corpus) = corpus() else { return };
    for version in 1..=3 {
        let path = corpus.join(format!("unreal-assets/locres/ver_{version}.locres"));
        let bytes = std::fs::read(path).unwrap();
        let old = Locres::parse(&bytes).unwrap();
        let saved = Saved::parse(&view(&Cooked::single("locres", &bytes), ".json")).unwrap();
        let written = locres_writer::write(&old, &saved.texts(), |_, key, _| panic!("{key}"));
        assert!(written == bytes, "{version}");
        for (name, namespace) in old.namespaces.iter().filter(|_| version >= WITH_HASHES) {
            assert_eq!(namespace.hash, name_hash(version, name));
            for (key, entry) in &namespace.entries {
                assert_eq!(entry.key_hash, name_hash(version, key));
            }
        }
    }
}

#[test]
fn mutations_of_edits() {
    let saved = || Vec::from(r#"{"Ships": {"ark": "\n", "brig": "Бриг"}}"#);
    let translations = [0, 3].map(|version| (locres(version, &ENTRIES), saved()));
    testing_edits::withstands("unreal_locres_edit", &translations);
    let table = string_table(Form::Ue50, "Ships", &[("brig", "Brig")]);
    testing_edits::withstands("unreal_string_table_edit", &[(table, saved())]);
}
