//! What an unversioned list must get past: the engine's own structs, and faults in mappings.

use serde_json::{Value, json};

use super::{Game, edited, input, json_of};
use crate::fuzzing::unreal_properties as fuzz;
use crate::mutation::withstands;
use crate::samples::Bytes;
use crate::samples::packages::{Form, MAGIC, Package};
use crate::samples::properties::{Mapped, bytes, ints, join, usmap};

const UNVERSIONED_PROPERTIES: u32 = 0x2000;
const INT: &[u8] = &[2];
const STRUCT: &[u8] = &[9];
const INT16: &[u8] = &[22];

/// The lists inside the layouts, each of which has one integer here.
const INNER_LISTS: [&str; 10] = [
    "ClothLODDataCommon",
    "ClothTetherData",
    "DirectPathObjectLocator",
    "MovieSceneTimeWarpLoop",
    "MovieSceneWarpCounter",
    "SectionEvaluationData",
    "StateTreeInstanceData",
    "StateTreeInstanceStorage",
    "WorldConditionQueryDefinition",
    "WorldConditionQuerySharedDefinition",
];

/// The header of a list that stores its first `count` slots.
fn first_slots(count: usize) -> Bytes {
    bytes().u16s(&[(count as u16) << 9 | 0x100])
}

fn inner_list() -> Bytes {
    first_slots(1).u32s(&[77])
}

/// Bytes that are no good count, bool, name or reference, so that a wrong step into them fails.
fn filler(size: usize) -> Bytes {
    bytes().raw(vec![0x77; size])
}

/// An array of two items of this size.
fn array(item_size: usize) -> Bytes {
    join([ints(&[2]), filler(2 * item_size)])
}

fn files(mut package: Package, export: Bytes) -> Vec<(String, Vec<u8>)> {
    package.flags |= UNVERSIONED_PROPERTIES;
    let header = package.header(export.len().into());
    match package.form.is_zen() {
        true => vec![("A.uasset".into(), [header, export.0].concat())],
        false => vec![
            ("A.uasset".into(), header),
            ("A.uexp".into(), export.u32s(&[MAGIC]).0),
        ],
    }
}

/// A package whose export is of the class `Object`, which has these structs and then `After`.
struct Sample {
    files: Vec<(String, Vec<u8>)>,
    usmap: Vec<u8>,
}

impl Sample {
    fn new(package: Package, structs: &[(&str, Bytes)]) -> Self {
        let mut members = Vec::from_iter(structs.iter().map(|(name, _)| (*name, STRUCT, *name)));
        members.push(("After", INT, ""));
        let mut mapped: Vec<Mapped> = vec![("Object", &members)];
        mapped.extend(INNER_LISTS.map(|name| (name, &[("Number", INT, "")][..])));
        let values = join(structs.iter().map(|(_, value)| value.clone()));
        let export = join([first_slots(members.len()), values, ints(&[1234, 0])]);
        Self {
            files: files(package, export),
            usmap: usmap(4, &mapped),
        }
    }

    fn game(&self) -> Game {
        Game::new(self.files.clone(), &self.usmap).unwrap()
    }
}

/// Each struct as `form`'s engines store it.
fn structs_of(package: &mut Package) -> Vec<(&'static str, Bytes)> {
    let form = package.form;
    let mut name = |text| Bytes(package.name(text));
    let (word, actor) = (name("Word"), name("actor"));
    let attribute = join([
        name("/Script/Engine"),
        name("SectionEvaluationData"),
        ints(&[0]),
    ]);
    let word = || word.clone();
    let text = || bytes().fstring("Text");
    let object = || ints(&[1]);
    let tree = |item| {
        join([
            filler(26),
            array(12),
            array(26),
            array(12),
            ints(&[1]),
            item,
        ])
    };
    let gpu_info = |end| {
        let function = join([word(), text(), ints(&[1]), word(), word(), end]);
        join([text(), text(), ints(&[1]), function])
    };
    let variables = || join([ints(&[1]), word(), object(), ints(&[0])]);
    let bag = |end| {
        let property = join([object(), filler(16), word(), bytes().raw([3, 1, 1]), end]);
        join([ints(&[1, 1]), property, array(1)])
    };
    let curve = |value_size: usize| array(5 + 3 * value_size).u32s(&[1]).f32s(&[0.5]);
    let bulk = |size: usize| join([ints(&[size as i32]), array(size)]);
    let old_input = || join([filler(4), word(), filler(20), word()]);
    let input = || join([object(), filler(4), word(), filler(20)]);
    let constant = |input: Bytes, size| join([input, ints(&[1]), filler(size)]);
    match form {
        Form::Ue427 => vec![
            ("ExpressionInput", old_input()),
            ("MaterialAttributesInput", old_input()),
            ("ColorMaterialInput", constant(old_input(), 4)),
            ("ScalarMaterialInput", constant(old_input(), 4)),
            ("Vector2MaterialInput", constant(old_input(), 8)),
            ("VectorMaterialInput", constant(old_input(), 12)),
            (
                "MovieSceneEventParameters",
                join([word(), text(), array(1)]),
            ),
            (
                "MovieSceneSegment",
                join([filler(14), ints(&[1, 1]), inner_list()]),
            ),
            (
                "MovieSceneSubSectionFieldData",
                tree(join([object(), filler(17)])),
            ),
            (
                "MovieSceneSubSequenceTree",
                tree(join([filler(5), inner_list()])),
            ),
            ("SectionEvaluationDataTree", tree(inner_list())),
            (
                "LevelSequenceObjectReferenceMap",
                join([ints(&[1]), filler(32), text()]),
            ),
            ("NiagaraDataInterfaceGPUParamInfo", gpu_info(bytes())),
            (
                "ClothLODDataCommon",
                join([inner_list(), array(64), array(64)]),
            ),
            ("CompressedRichCurve", join([filler(8), array(1)])),
            ("SkeletalMeshSamplingRegionBuiltData", {
                join([array(4), array(4), array(4), array(4), filler(4), array(4)])
            }),
        ],
        Form::ZenC => vec![
            ("ColorMaterialInput", constant(input(), 4)),
            ("NiagaraDataInterfaceGPUParamInfo", gpu_info(variables())),
            ("InstancedPropertyBag", bag(ints(&[0]))),
            ("StateTreeInstanceData", inner_list()),
            (
                "AttributeCurve",
                join([array(4), attribute, inner_list(), inner_list()]),
            ),
            ("ShaderValueTypeHandle", {
                let matrix = bytes().raw([3]).u32s(&[0]).raw([2, 3, 4]);
                join([
                    bytes().raw([4]),
                    ints(&[1]),
                    word(),
                    ints(&[1]),
                    word(),
                    matrix,
                ])
            }),
            (
                "ClothTetherData",
                join([inner_list(), ints(&[1]), array(12)]),
            ),
            ("RawAnimSequenceTrack", join([bulk(12), bulk(16), bulk(12)])),
            ("AnimationAttributeIdentifier", {
                join([word(), word(), filler(4), word(), word(), text()])
            }),
            ("InstancedStructContainer", {
                join([bytes().raw([0]), ints(&[2, 1, 1]), array(1), array(1)])
            }),
            (
                "WorldConditionQueryDefinition",
                join([inner_list(), ints(&[1]), inner_list()]),
            ),
        ],
        _ => vec![
            ("ColorMaterialInput", constant(input(), 16)),
            (
                "NiagaraDataInterfaceGPUParamInfo",
                gpu_info(join([variables(), filler(2)])),
            ),
            ("RigVMPropertyBag", {
                bag(join([
                    ints(&[1, 1]),
                    word(),
                    text(),
                    object(),
                    filler(9),
                    object(),
                ]))
            }),
            ("MovieSceneSubSequenceTree", tree(filler(5))),
            (
                "MovieSceneTimeWarpVariant",
                join([ints(&[0]).raw([4]), inner_list()]),
            ),
            ("MovieSceneSequenceInstanceDataPtr", {
                join([
                    bytes().fstring("/Script/A.SectionEvaluationData"),
                    inner_list(),
                ])
            }),
            (
                "UniversalObjectLocatorFragment",
                join([actor, inner_list()]),
            ),
            (
                "MaterialLayersFunctionsTree",
                join([array(16), array(8), filler(4)]),
            ),
            ("MidiEvent", filler(4).raw([4, 3, 4])),
            ("PCGDataPtrWrapper", object()),
            (
                "Spline",
                join([bytes().raw([1]), curve(24), curve(32), curve(24), curve(4)]),
            ),
        ],
    }
}

fn sample_of(form: Form) -> (Sample, Vec<(&'static str, Bytes)>) {
    let mut package = Package::new(form, "Object");
    let structs = structs_of(&mut package);
    (Sample::new(package, &structs), structs)
}

fn export_of(game: &Game) -> Value {
    json_of(game)["Asset"].take()
}

#[test]
fn the_engine_s_own_structs_are_kept_whole_and_what_follows_can_be_edited() {
    for form in [Form::Ue427, Form::ZenC, Form::ZenD] {
        let (sample, structs) = sample_of(form);
        let game = sample.game();
        let mut json = json_of(&game);
        let export = &mut json["Asset"];
        assert_eq!(export["Properties"]["After"], 1234, "{form:?}: {export}");
        for (name, stored) in &structs {
            let mark = format!("{} bytes, {:08X}", stored.len(), crc32fast::hash(&stored.0));
            assert_eq!(
                export["Properties"][name]["$opaque"], mark,
                "{form:?}: {name}"
            );
        }

        export["Properties"]["After"] = 1235.into();
        let mut expected = sample.files.clone();
        let (_, last) = expected.last_mut().unwrap();
        let after = last.windows(4).rposition(|it| it == ints(&[1234]).0);
        last[after.unwrap()] += 1;
        assert_eq!(edited(&game, &json, &sample.usmap).files, expected);
    }
}

#[test]
fn a_form_of_a_struct_that_is_not_known_leaves_its_export_unread() {
    let package = Package::new(Form::ZenD, "Object");
    let export = export_of(&Sample::new(package, &[("Spline", bytes().raw([2]))]).game());
    assert!(export["$unread"].as_str().unwrap().contains("not known"));
}

#[test]
fn two_vectors_are_shown() {
    let package = Package::new(Form::Ue427, "Object");
    let stored = bytes().f32s(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    let sample = Sample::new(package, &[("TwoVectors", stored)]);
    let mut json = json_of(&sample.game());
    let second = &mut json["Asset"]["Properties"]["TwoVectors"]["v2"];
    assert_eq!(*second, json!({"X": 4.0, "Y": 5.0, "Z": 6.0}));
    second["X"] = 7.5.into();
    assert_eq!(json_of(&edited(&sample.game(), &json, &sample.usmap)), json);
}

#[test]
fn without_global_utoc_a_class_is_found_by_its_hash_but_a_struct_is_not() {
    let is_read = |class| {
        let sample = Sample::new(Package::new(Form::ZenC, class), &[]);
        export_of(&sample.game()).get("$unread").is_none()
    };
    assert!(is_read("Object"));
    assert!(!is_read("ClothTetherData"));
}

#[test]
fn an_object_that_stores_no_list_has_no_properties_and_takes_none() {
    let mut package = Package::new(Form::Ue56, "RigVM");
    package.names[0] = "/Script/RigVM".into();
    let usmap = usmap(4, &[("RigVM", &[("Number", INT, "")])]);
    // These bytes would do for a list too.
    let game = Game::new(files(package, inner_list().zeros(4)), &usmap).unwrap();
    let mut json = json_of(&game);
    let expected = json!({"Class": "/Script/RigVM.RigVM", "Properties": {}, "$native": 10});
    assert_eq!(json["Asset"], expected);
    let take_back = |json: &Value| game.take_back(json.to_string().as_bytes());
    assert!(take_back(&json).unwrap().written.is_empty());

    json["Asset"]["Properties"]["Number"] = 1.into();
    let refusal = take_back(&json).err().unwrap().to_string();
    assert!(refusal.contains("store no properties"), "{refusal}");
}

/// A game whose mappings call every 64-bit integer one of 16 bits, and those mappings.
fn with_confused_widths(export: Bytes) -> (Game, Vec<u8>) {
    let classes: [Mapped; 2] = [
        ("IntSerialization", &[("SignedInt64Variable", INT16, "")]),
        ("Team", &[("Money", INT16, ""), ("Debt", INT16, "")]),
    ];
    let usmap = usmap(0, &classes);
    let files = files(Package::new(Form::Ue427, "Team"), export);
    (Game::new(files, &usmap).unwrap(), usmap)
}

#[test]
fn the_bytes_settle_a_width_that_the_mappings_leave_open() {
    // The second slot has a zero bit.
    let header = || bytes().u16s(&[2 << 9 | 0x180]).raw([0b10]);
    for (stored, money) in [
        (bytes().u16s(&[900]), 900),
        (bytes().u64s(&[70_000]), 70_000),
    ] {
        let (game, usmap) = with_confused_widths(join([header(), stored, ints(&[0])]));
        let mut json = json_of(&game);
        assert_eq!(
            json["Asset"]["Properties"],
            json!({"Money": money, "Debt": 0})
        );
        json["Asset"]["Properties"]["Money"] = (money + 1).into();
        assert_eq!(json_of(&edited(&game, &json, &usmap)), json);

        json["Asset"]["Properties"]["Debt"] = 5.into();
        let refusal = game.take_back(json.to_string().as_bytes()).err().unwrap();
        assert!(refusal.to_string().contains("16 bits or 64"), "{refusal}");
    }
    let (game, _) = with_confused_widths(header().u64s(&[5]).zeros(20));
    let why = export_of(&game)["$unread"].take();
    assert!(why.as_str().unwrap().contains("16 bits or 64"));
}

#[test]
fn the_engine_s_weak_references_are_mended_only_in_mappings_that_are_known_to_be_faulty() {
    const SOFT: &[u8] = &[17];
    const INT64: &[u8] = &[21];
    let export_with = |long| {
        let classes: [Mapped; 2] = [
            ("IntSerialization", &[("SignedInt64Variable", long, "")]),
            ("Timeline", &[("PropertySetObject", SOFT, "")]),
        ];
        let export = join([first_slots(1), ints(&[1, 0])]);
        let files = files(Package::new(Form::Ue427, "Timeline"), export);
        export_of(&Game::new(files, &usmap(0, &classes)).unwrap())
    };
    assert_eq!(
        export_with(INT16)["Properties"]["PropertySetObject"],
        "Asset"
    );
    assert!(export_with(INT64)["$unread"].is_string());
}

#[test]
fn mutations_of_the_engine_s_own_structs() {
    let seeds = [Form::Ue427, Form::ZenD].map(|form| {
        let (sample, _) = sample_of(form);
        input(&sample.usmap, &sample.files)
    });
    withstands("unreal_properties", fuzz::package, &seeds);
}
