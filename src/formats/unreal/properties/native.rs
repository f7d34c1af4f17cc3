//! The engine's structs that have a layout of their own, and so are no lists of properties.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use super::opaque::{SKIPPED, UNKNOWN};
use super::types::{Enumeration, Link, Number, Record, Type};
use crate::formats::unreal::package::Engine;

const F32: Type = Type::Number(Number::F32);
const I32: Type = Type::Number(Number::I32);
const U8: Type = Type::Number(Number::U8);
const XYZW: [&str; 4] = ["X", "Y", "Z", "W"];

pub static DELEGATE: LazyLock<Type> =
    LazyLock::new(|| record([("Object", Type::Object), ("FunctionName", Type::Name)]));

pub static FIELD_PATH: LazyLock<Type> = LazyLock::new(|| {
    let path = Type::Array(Arc::new(Type::Name));
    record([("Path", path), ("ResolvedOwner", Type::Object)])
});

/// The layout of a struct. `None` if it is a list.
pub fn layout(link: &Link, engine: Engine) -> Option<&'static Type> {
    static LAYOUTS: LazyLock<Layouts> = LazyLock::new(all_layouts);
    let name = match &*link.name {
        _ if link.file.is_some() => return None,
        // Until the engine took these names, a game could give them to structs of its own.
        "MidiEvent" if engine < Engine(5, 4) => return None,
        "Spline" if engine < Engine(5, 6) => return None,
        name if name.starts_with("Vector_NetQuantize") && engine < Engine(5, 0) => "Vector",
        name => name,
    };
    LAYOUTS.get(name)
}

/// The type that says how a value of `ty` is stored, where `ty` only stands for another.
pub fn resolve(ty: &Type, engine: Engine) -> &Type {
    static MULTICAST: LazyLock<Type> = LazyLock::new(|| Type::Array(Arc::new(DELEGATE.clone())));
    static FLOAT: Type = F32;
    static DOUBLE: Type = Type::Number(Number::F64);
    static GUID: Type = Type::Guid;
    match ty {
        Type::Struct(link) => layout(link, engine).unwrap_or(ty),
        Type::Real if engine < Engine(5, 0) => &FLOAT,
        Type::Real => &DOUBLE,
        Type::LazyObject => &GUID,
        Type::Delegate => &DELEGATE,
        Type::MulticastDelegate => &MULTICAST,
        Type::FieldPath => &FIELD_PATH,
        _ => ty,
    }
}

type Layouts = HashMap<String, Type>;

fn all_layouts() -> Layouts {
    let mut layouts = Layouts::new();
    add_geometry(&mut layouts);
    add_integer_vectors(&mut layouts);
    let mut add = |name: &str, layout| layouts.insert(name.into(), layout);
    for (name, layout) in others() {
        add(name, layout);
    }
    for (name, steps) in SKIPPED {
        add(name, Type::Skipped(steps));
    }
    for name in UNKNOWN {
        add(name, Type::Unknown((*name).into()));
    }
    layouts
}

fn members(members: impl IntoIterator<Item = (&'static str, Type)>) -> Record {
    let members = Vec::from_iter(members);
    Record {
        shown: (0..members.len()).collect(),
        members,
        has_cooked_flag: false,
    }
}

fn record(list: impl IntoIterator<Item = (&'static str, Type)>) -> Type {
    Type::Record(Arc::new(members(list)))
}

fn uniform(names: &[&'static str], ty: &Type) -> Type {
    record(names.iter().map(|name| (*name, ty.clone())))
}

/// Each of these comes in the engine's own precision, and in floats and doubles by name.
fn add_geometry(layouts: &mut Layouts) {
    let precisions = [
        (None, Type::Real),
        (Some('f'), F32),
        (Some('d'), Type::Number(Number::F64)),
    ];
    for (letter, real) in precisions {
        let vector = |size: usize| uniform(&XYZW[..size], &real);
        let bounds =
            |size, flag| record([("Min", vector(size)), ("Max", vector(size)), (flag, U8)]);
        let planes = ["XPlane", "YPlane", "ZPlane", "WPlane"];
        let shapes = [
            ("Vector2D", "Vector2", vector(2)),
            ("Vector", "Vector3", vector(3)),
            ("Vector4", "Vector4", vector(4)),
            ("Quat", "Quat4", vector(4)),
            ("Plane", "Plane4", vector(4)),
            (
                "Rotator",
                "Rotator3",
                uniform(&["Pitch", "Yaw", "Roll"], &real),
            ),
            ("Box2D", "Box2", bounds(2, "bIsValid")),
            ("Box", "Box3", bounds(3, "IsValid")),
            ("Matrix", "Matrix44", uniform(&planes, &vector(4))),
        ];
        for (plain_name, stem, layout) in shapes {
            let name = letter.map_or(plain_name.into(), |letter| format!("{stem}{letter}"));
            layouts.insert(name, layout);
        }
    }
}

fn add_integer_vectors(layouts: &mut Layouts) {
    let integers = [
        ("Int", Number::I32),
        ("Int32", Number::I32),
        ("Int64", Number::I64),
        ("Uint", Number::U32),
        ("Uint32", Number::U32),
        ("Uint64", Number::U64),
    ];
    for (prefix, number) in integers {
        for (shape, size) in [("Point", 2), ("Vector2", 2), ("Vector", 3), ("Vector4", 4)] {
            let layout = uniform(&XYZW[..size], &Type::Number(number));
            layouts.insert(format!("{prefix}{shape}"), layout);
        }
    }
}

fn others() -> Vec<(&'static str, Type)> {
    let color = Record {
        shown: vec![2, 1, 0, 3],
        ..members(["B", "G", "R", "A"].map(|name| (name, U8)))
    };
    let cooked = |list: &[(&'static str, Type)]| {
        Type::Record(Arc::new(Record {
            has_cooked_flag: true,
            ..members(list.to_vec())
        }))
    };
    let per_quality = |ty: Type| {
        let levels = Type::Pairs(Arc::new(I32), Arc::new(ty.clone()));
        cooked(&[("Default", ty), ("PerQuality", levels)])
    };
    let vector = uniform(&XYZW[..3], &Type::Real);
    let frame_rate = uniform(&["Numerator", "Denominator"], &I32);
    let packed_bits = ("PackedBits", Type::Number(Number::U32));
    vec![
        ("DeprecateSlateVector2D", uniform(&XYZW[..2], &F32)),
        ("LinearColor", uniform(&["R", "G", "B", "A"], &F32)),
        ("Color", Type::Record(Arc::new(color))),
        ("TwoVectors", uniform(&["v1", "v2"], &vector)),
        ("RichCurveKey", rich_curve_key()),
        ("SimpleCurveKey", uniform(&["Time", "Value"], &F32)),
        ("NavAgentSelector", record([packed_bits])),
        ("SmartName", record([("DisplayName", Type::Name)])),
        ("PerPlatformFloat", cooked(&[("Default", F32)])),
        ("PerPlatformInt", cooked(&[("Default", I32)])),
        ("PerPlatformBool", cooked(&[("Default", Type::WideBool)])),
        ("PerPlatformFrameRate", cooked(&[("Default", frame_rate)])),
        ("PerQualityLevelInt", per_quality(I32)),
        ("PerQualityLevelFloat", per_quality(F32)),
        ("Guid", Type::Guid),
        ("DateTime", Type::Number(Number::I64)),
        ("Timespan", Type::Number(Number::I64)),
        ("FrameNumber", I32),
        ("GameplayTagContainer", Type::Array(Arc::new(Type::Name))),
        ("InstancedStruct", Type::Instanced),
        ("SoftObjectPath", Type::SoftObject),
        ("SoftClassPath", Type::SoftObject),
        ("StringAssetReference", Type::AssetObject),
        ("StringClassReference", Type::AssetObject),
    ]
}

fn rich_curve_key() -> Type {
    let mode = |prefix: &str, names: &[&str]| {
        let names = names.iter().map(|name| format!("{prefix}{name}").into());
        Type::NamedByte(Arc::new(Enumeration::new((0..).zip(names).collect())))
    };
    let interpolation = mode("RCIM_", &["Linear", "Constant", "Cubic", "None"]);
    let tangent = mode("RCTM_", &["Auto", "User", "Break", "None", "SmartAuto"]);
    let weight = mode("RCTWM_Weighted", &["None", "Arrive", "Leave", "Both"]);
    record([
        ("InterpMode", interpolation),
        ("TangentMode", tangent),
        ("TangentWeightMode", weight),
        ("Time", F32),
        ("Value", F32),
        ("ArriveTangent", F32),
        ("ArriveTangentWeight", F32),
        ("LeaveTangent", F32),
        ("LeaveTangentWeight", F32),
    ])
}
