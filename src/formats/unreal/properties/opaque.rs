//! The engine's structs that have a layout of their own, and are kept without being shown.
//!
//! An unversioned list states no sizes, so the properties after such a struct can be read only if
//! its end is found. A layout here says just enough for that.

use super::types::Step::{self, *};
use crate::formats::unreal::package::Engine;

/// The releases that changed a layout here, and nothing else about properties. Newest first.
pub const MINOR_CHANGES: [Engine; 5] = [
    Engine(5, 8),
    Engine(5, 5),
    Engine(5, 3),
    Engine(4, 27),
    Engine(4, 25),
];

const BYTE_ARRAY: Step = Array(&[Bytes(1)]);
const WORD_ARRAY: Step = Array(&[Bytes(4)]);
const NIAGARA_TYPE: Step = List("NiagaraTypeDefinition");
/// The chances and the aliases by which a mesh's triangles are picked, and their total.
const SAMPLER: Step = All(&[WORD_ARRAY, WORD_ARRAY, Bytes(4)]);
/// Ties each vertex of one level of a cloth to the next level.
const CLOTH_SKIN: Step = Array(&[Bytes(64)]);

pub const SKIPPED: &[(&str, &[Step])] = &[
    (
        "AnimationAttributeIdentifier",
        &[Name, Name, Bytes(4), SoftObject],
    ),
    ("AttributeCurve", &[TimedLists]),
    (
        "ClothLODDataCommon",
        &[List("ClothLODDataCommon"), CLOTH_SKIN, CLOTH_SKIN],
    ),
    (
        "ClothTetherData",
        &[List("ClothTetherData"), Array(&[Array(&[Bytes(12)])])],
    ),
    ("ColorMaterialInput", &[MATERIAL_INPUT, Bool, INPUT_COLOR]),
    ("CompressedRichCurve", &[Bytes(8), BYTE_ARRAY]),
    ("ExpressionInput", &[MATERIAL_INPUT]),
    ("FontCharacter", &[Bytes(21)]),
    ("FontData", &[Bool, ObjectOr(&[String, Bytes(2)]), Bytes(4)]),
    ("InstancedPropertyBag", &[PROPERTY_BAG]),
    (
        "InstancedStructContainer",
        &[Bytes(1), Columns(&[Object, BYTE_ARRAY])],
    ),
    ("KeyHandleMap", &[]),
    (
        "LevelSequenceObjectReferenceMap",
        &[Array(&[Bytes(32), String])],
    ),
    ("MaterialAttributesInput", &[MATERIAL_INPUT]),
    (
        "MaterialLayersFunctionsTree",
        &[Array(&[Bytes(16)]), Array(&[Bytes(8)]), Bytes(4)],
    ),
    ("MaterialOverrideNanite", &[NANITE_OVERRIDE]),
    ("MidiEvent", &[Bytes(4), MIDI_MESSAGE]),
    (
        "MovieSceneDoubleChannel",
        &[CHANNEL_KEYS, Bytes(8), CHANNEL_END],
    ),
    ("MovieSceneEvalTemplatePtr", &[NamedList]),
    (
        "MovieSceneEvaluationFieldEntityTree",
        &[TREE, Array(&[Bytes(8)])],
    ),
    ("MovieSceneEvaluationKey", &[Bytes(12)]),
    ("MovieSceneEventParameters", &[SoftObject, BYTE_ARRAY]),
    (
        "MovieSceneFloatChannel",
        &[CHANNEL_KEYS, Bytes(4), CHANNEL_END],
    ),
    ("MovieSceneFrameRange", &[Bytes(10)]),
    ("MovieSceneSegment", &[Bytes(14), Bool, Array(&[SECTION])]),
    ("MovieSceneSequenceID", &[Bytes(4)]),
    ("MovieSceneSequenceInstanceDataPtr", &[NamedList]),
    (
        "MovieSceneSubSectionFieldData",
        &[TREE, Array(&[Object, Bytes(17)])],
    ),
    (
        "MovieSceneSubSequenceTree",
        &[TREE, Array(&[Bytes(5), WARP_COUNTER])],
    ),
    (
        "MovieSceneTimeWarpVariant",
        &[If(&[Bytes(8)], &[TIME_WARP])],
    ),
    ("MovieSceneTrackFieldData", &[TREE, WORD_ARRAY]),
    ("MovieSceneTrackIdentifier", &[Bytes(4)]),
    ("MovieSceneTrackImplementationPtr", &[NamedList]),
    ("NameCurveKey", &[Bytes(4), Name]),
    ("NiagaraDataChannelVariable", &[Name, NIAGARA_TYPE]),
    (
        "NiagaraDataInterfaceGPUParamInfo",
        &[String, String, GPU_FUNCTIONS],
    ),
    ("NiagaraVariable", &[Name, NIAGARA_TYPE, BYTE_ARRAY]),
    ("NiagaraVariableBase", &[Name, NIAGARA_TYPE]),
    ("NiagaraVariableWithOffset", &[Name, NIAGARA_TYPE, Bytes(4)]),
    ("PCGDataPtrWrapper", &[Object]),
    ("RawAnimSequenceTrack", &[BulkArray, BulkArray, BulkArray]),
    ("RigVMPropertyBag", &[PROPERTY_BAG]),
    ("ScalarMaterialInput", &[MATERIAL_INPUT, Bool, Bytes(4)]),
    ("SectionEvaluationDataTree", &[TREE, Array(&[SECTION])]),
    ("ShaderValueTypeHandle", &[SHADER_TYPE]),
    ("SkeletalMeshSamplingLODBuiltData", &[SAMPLER]),
    (
        "SkeletalMeshSamplingRegionBuiltData",
        &[WORD_ARRAY, WORD_ARRAY, SAMPLER, WORD_ARRAY],
    ),
    ("Spline", &[ByByte(&[(0, &[]), (1, SPLINE_CURVES)])]),
    ("StateTreeInstanceData", &[STATE_TREE]),
    ("StringCurveKey", &[Bytes(4), String]),
    ("UniversalObjectLocatorFragment", &[LOCATOR]),
    ("Vector2MaterialInput", &[MATERIAL_INPUT, Bool, Bytes(8)]),
    ("VectorMaterialInput", &[MATERIAL_INPUT, Bool, Bytes(12)]),
    ("WorldConditionQueryDefinition", WORLD_CONDITION),
];

/// These are known to be no lists, so that reading one as a list could only mislead.
pub const UNKNOWN: &[&str] = &[
    "ControlRigOverrideContainer",
    "EdGraphPinType",
    "InstancedOverridablePropertyBag",
    "PCGPoint",
    "PCGPointArray",
    "UniqueNetIdRepl",
];

/// An expression, the number of its output, the input's name and five masks. Up to 5.1, cooking
/// adds the expression's name.
const MATERIAL_INPUT: Step = All(&[
    Since(Engine(5, 1), &[Object], &[]),
    Bytes(4),
    Name,
    Bytes(20),
    Since(Engine(5, 2), &[], &[Name]),
]);
const INPUT_COLOR: Step = Since(Engine(5, 6), &[Bytes(16)], &[Bytes(4)]);

const NANITE_OVERRIDE: Step = Since(
    Engine(5, 2),
    &[If(&[Object], &[]), List("MaterialOverrideNanite")],
    &[SoftObject, Bool, Object],
);

/// How a channel goes on past its two ends, and the times and the values of its keys.
const CHANNEL_KEYS: Step = All(&[Bytes(2), BulkArray, BulkArray]);
/// Whether the default value counts, the frame rate, and whether the editor shows the curve.
const CHANNEL_END: Step = All(&[Bool, Bytes(8), Since(Engine(5, 0), &[Bytes(4)], &[])]);

/// A sequence's tree up to its items. It has a root node, and then its other nodes and its items,
/// each after an array that says which belong together.
const TREE: Step = {
    const NODE: Step = Bytes(26);
    const GROUPS: Step = Array(&[Bytes(12)]);
    All(&[NODE, GROUPS, Array(&[NODE]), GROUPS])
};
const SECTION: Step = List("SectionEvaluationData");
const WARP_COUNTER: Step = Since(
    Engine(5, 5),
    &[],
    &[Since(Engine(4, 27), &[List("MovieSceneWarpCounter")], &[])],
);
const TIME_WARP: Step = ByByte(&[
    (1, &[Object]),
    (2, &[List("MovieSceneTimeWarpFixedFrame")]),
    (3, &[List("FrameRate")]),
    (4, &[List("MovieSceneTimeWarpLoop")]),
    (5, &[List("MovieSceneTimeWarpClamp")]),
    (6, &[List("MovieSceneTimeWarpLoopFloat")]),
    (7, &[List("MovieSceneTimeWarpClampFloat")]),
]);

/// One step of the way by which a sequence finds an object that it moves.
const LOCATOR: Step = ByName(&[
    ("None", &[]),
    ("actor", &[List("DirectPathObjectLocator")]),
    ("animinst", &[List("AnimInstanceLocatorFragment")]),
    ("ls_lazy_obj_ptr", &[List("LegacyLazyObjectPtrFragment")]),
    ("subobj", &[List("SubObjectLocator")]),
]);

/// A note or the like, a tempo, a time signature, a text, or a message of the running game.
const MIDI_MESSAGE: Step = ByByte(&[
    (1, &[Bytes(3)]),
    (2, &[Bytes(3)]),
    (4, &[Bytes(2)]),
    (8, &[Bytes(3)]),
    (16, &[]),
]);

/// Each function has two names and its specifiers, later also its variable inputs and outputs,
/// and then the ways in which it is used.
const GPU_FUNCTIONS: Step = {
    const VARIABLES: Step = Array(&[Name, Object]);
    const FUNCTION: &[Step] = &[
        Name,
        String,
        Array(&[Name, Name]),
        Since(Engine(5, 2), &[VARIABLES, VARIABLES], &[]),
        Since(Engine(5, 6), &[Bytes(2)], &[]),
    ];
    Since(Engine(4, 25), &[Array(FUNCTION)], &[])
};

/// A bag that is not empty describes its properties, and then has the size of their values.
const PROPERTY_BAG: Step = {
    const METADATA: &[Step] = &[Array(&[Name, String]), Since(Engine(5, 4), &[Object], &[])];
    // These are the property's flags, and the type of a map's keys.
    const ADDED_IN_5_8: &[Step] = &[Bytes(9), Object];
    // A property has the object of its type, a GUID, a name, a kind, and the containers around it.
    const PROPERTY: &[Step] = &[
        Object,
        Bytes(16),
        Name,
        Bytes(1),
        Since(Engine(5, 3), &[FewBytes], &[Unknown]),
        If(METADATA, &[]),
        Since(Engine(5, 8), ADDED_IN_5_8, &[]),
    ];
    const BAG: Step = If(&[Array(PROPERTY), BYTE_ARRAY], &[]);
    Since(Engine(5, 2), &[BAG], &[Unknown])
};

/// A shader's value is one of four kinds of number or else a struct, and may be an array of them.
/// Numbers come alone, in a vector or in a matrix.
const SHADER_TYPE: Step = {
    const IS_ARRAY: Step = Since(Engine(5, 1), &[Bool], &[]);
    const SHAPE: Step = ByByte(&[(0, &[]), (1, &[Bytes(1)]), (2, &[Bytes(2)])]);
    const NUMBERS: &[Step] = &[IS_ARRAY, SHAPE];
    const MEMBERS: Step = Array(&[Name, Struct("ShaderValueTypeHandle")]);
    ByByte(&[
        (0, NUMBERS),
        (1, NUMBERS),
        (2, NUMBERS),
        (3, NUMBERS),
        (4, &[IS_ARRAY, Name, MEMBERS]),
    ])
};

/// The curves of position, rotation, scale and length. A point is a float, a value with its two
/// tangents, and a byte. After its points, a curve says whether and where it loops.
const SPLINE_CURVES: &[Step] = {
    const LOOP: Step = All(&[Bool, Bytes(4)]);
    const VECTORS: Step = All(&[Array(&[Bytes(5 + 3 * 24)]), LOOP]);
    const QUATERNIONS: Step = All(&[Array(&[Bytes(5 + 3 * 32)]), LOOP]);
    const FLOATS: Step = All(&[Array(&[Bytes(5 + 3 * 4)]), LOOP]);
    &[VECTORS, QUATERNIONS, VECTORS, FLOATS]
};

const STATE_TREE: Step = Since(
    Engine(5, 4),
    &[List("StateTreeInstanceStorage")],
    &[List("StateTreeInstanceData")],
);

const WORLD_CONDITION: &[Step] = &[
    List("WorldConditionQueryDefinition"),
    If(&[List("WorldConditionQuerySharedDefinition")], &[]),
];
