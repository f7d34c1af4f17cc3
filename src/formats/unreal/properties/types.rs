//! What a property is: its type, and its place in a struct or class.

use std::sync::Arc;

use super::labels;
use crate::base::error::{Error, error};
use crate::formats::unreal::package::Engine;
use crate::tree::Id;

/// How deep types and values may nest. Real ones stay under 20, and threads have small stacks.
pub const MAX_DEPTH: usize = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F32,
    F64,
}

impl Number {
    pub fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// The integer that the low bytes of `bits` stand for.
    pub fn integer(self, bits: u64) -> i128 {
        if !self.is_signed() {
            return bits.into();
        }
        let unused = 64 - 8 * self.size();
        ((bits << unused) as i64 >> unused).into()
    }
}

/// The bits of a little-endian number of up to 8 bytes.
pub fn bits_of(bytes: &[u8]) -> u64 {
    let push = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
    bytes.iter().rev().fold(0, push)
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    Bool,
    Number(Number),
    Name,
    String,
    Utf8String,
    AnsiString,
    Text,
    Object,
    Interface,
    SoftObject,
    /// The soft reference of engines before 4.18, which is one string.
    AssetObject,
    LazyObject,
    Delegate,
    MulticastDelegate,
    FieldPath,
    /// An enum, with the integer that underlies it.
    Enum(Arc<Link>, Number),
    /// A struct, in the engine's own layout if it has one, and otherwise as a list.
    Struct(Arc<Link>),
    Array(Arc<Type>),
    Set(Arc<Type>),
    Map(Arc<Type>, Arc<Type>),
    Optional(Arc<Type>),
    /// An integer in mappings that have one name for those of 16 and of 64 bits.
    ShortOrLong,
    /// A type whose layout is not known.
    Unknown(Arc<str>),

    /// A struct that is stored as a list, whatever its name.
    List(Arc<Link>),
    /// Old tags do not say whether the bytes in a container are numbers or names of an enum.
    UnstatedByte(Arc<Link>),
    /// Old tags do not say which struct a set or map holds.
    UnstatedStruct(Arc<Link>),
    /// A soft reference in place of an unstated struct, which counts only if it looks like a path.
    PresumedSoftObject,

    /// A bool of four bytes, as the engine's own layouts have it.
    WideBool,
    /// A float in UE4, and a double from UE5.
    Real,
    Guid,
    /// A byte whose values the engine names.
    NamedByte(Arc<Enumeration>),
    Record(Arc<Record>),
    /// An array of keys and values, with no removed keys in front.
    Pairs(Arc<Type>, Arc<Type>),
    Instanced,
    /// A struct that is stepped over, and kept as it is.
    Skipped(&'static [Step]),
}

/// The types that take no parameter, by the engine's names. A tag uses the first name of each.
static SIMPLE: [(&str, Type); 30] = [
    ("BoolProperty", Type::Bool),
    ("IntProperty", Type::Number(Number::I32)),
    ("FloatProperty", Type::Number(Number::F32)),
    ("DoubleProperty", Type::Number(Number::F64)),
    ("ByteProperty", Type::Number(Number::U8)),
    ("Int8Property", Type::Number(Number::I8)),
    ("Int16Property", Type::Number(Number::I16)),
    ("Int64Property", Type::Number(Number::I64)),
    ("UInt16Property", Type::Number(Number::U16)),
    ("UInt32Property", Type::Number(Number::U32)),
    ("UInt64Property", Type::Number(Number::U64)),
    ("NameProperty", Type::Name),
    ("StrProperty", Type::String),
    ("Utf8StrProperty", Type::Utf8String),
    ("AnsiStrProperty", Type::AnsiString),
    ("TextProperty", Type::Text),
    ("ObjectProperty", Type::Object),
    ("ObjectPtrProperty", Type::Object),
    ("ClassProperty", Type::Object),
    ("WeakObjectProperty", Type::Object),
    ("InterfaceProperty", Type::Interface),
    ("SoftObjectProperty", Type::SoftObject),
    ("SoftClassProperty", Type::SoftObject),
    ("AssetObjectProperty", Type::AssetObject),
    ("LazyObjectProperty", Type::LazyObject),
    ("DelegateProperty", Type::Delegate),
    ("MulticastDelegateProperty", Type::MulticastDelegate),
    ("MulticastInlineDelegateProperty", Type::MulticastDelegate),
    ("MulticastSparseDelegateProperty", Type::MulticastDelegate),
    ("FieldPathProperty", Type::FieldPath),
];

impl Type {
    /// The type of this name that takes no parameter, or else an unknown one.
    pub fn simple(name: &str) -> Self {
        match SIMPLE.iter().find(|(known, _)| *known == name) {
            Some((_, simple)) => simple.clone(),
            None => Self::Unknown(name.into()),
        }
    }

    pub fn simple_name(&self) -> Option<&'static str> {
        let (name, _) = SIMPLE.iter().find(|(_, simple)| simple == self)?;
        Some(name)
    }

    /// Whether a map with such keys is a JSON object.
    pub fn can_name_members(&self) -> bool {
        match self {
            Self::Number(number) => !number.is_float(),
            Self::Name | Self::String | Self::Utf8String | Self::AnsiString => true,
            Self::Enum(..) | Self::UnstatedByte(_) | Self::ShortOrLong => true,
            _ => false,
        }
    }

    /// Whether a tag has left a part of this type out.
    pub fn is_incomplete(&self) -> bool {
        match self {
            Self::UnstatedByte(_) | Self::UnstatedStruct(_) => true,
            Self::Array(item) | Self::Set(item) | Self::Optional(item) => item.is_incomplete(),
            Self::Map(key, value) => key.is_incomplete() || value.is_incomplete(),
            _ => false,
        }
    }

    /// This type, with the parts that its tag left out taken from `other` where they fit.
    pub fn completed_by(&self, other: &Self) -> Self {
        let part = |own: &Self, other: &Self| Arc::new(own.completed_by(other));
        match (self, other) {
            (Self::UnstatedByte(_), Self::Enum(..) | Self::Number(Number::U8)) => other.clone(),
            (
                Self::UnstatedStruct(_),
                Self::Struct(_) | Self::List(_) | Self::Guid | Self::PresumedSoftObject,
            ) => other.clone(),
            (Self::Array(own), Self::Array(other)) => Self::Array(part(own, other)),
            (Self::Set(own), Self::Set(other)) => Self::Set(part(own, other)),
            (Self::Optional(own), Self::Optional(other)) => Self::Optional(part(own, other)),
            (Self::Map(key, value), Self::Map(other_key, other_value)) => {
                Self::Map(part(key, other_key), part(value, other_value))
            }
            _ => self.clone(),
        }
    }
}

/// Names a class, a struct or an enum.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Link {
    pub name: Arc<str>,
    /// The package that defines it, if it is a Blueprint's and the game has that package.
    pub file: Option<Id>,
}

impl Link {
    pub fn named(name: impl Into<Arc<str>>) -> Arc<Self> {
        Arc::new(Self {
            name: name.into(),
            file: None,
        })
    }

    /// Stands for what has no known name, and is told from its like by `place`.
    pub fn unnamed(place: impl std::fmt::Display) -> Arc<Self> {
        Self::named(format!("#{place}"))
    }

    pub fn has_name(&self) -> bool {
        !self.name.starts_with('#')
    }
}

/// A struct of the engine's that is its members' values and nothing else.
#[derive(Debug, PartialEq, Eq)]
pub struct Record {
    /// In the stored order.
    pub members: Vec<(&'static str, Type)>,
    /// The positions of the members in the order in which they are shown.
    pub shown: Vec<usize>,
    /// Whether a bool stands in front which says that the struct is cooked.
    pub has_cooked_flag: bool,
}

/// A part of a struct that is only stepped over.
#[derive(Debug, PartialEq, Eq)]
pub enum Step {
    Bytes(u64),
    /// A count of one byte, and so many bytes.
    FewBytes,
    Name,
    String,
    Object,
    /// An object, and these steps if it is null.
    ObjectOr(&'static [Step]),
    SoftObject,
    Bool,
    /// A bool, and the first steps if it is set, or else the second.
    If(&'static [Step], &'static [Step]),
    /// The first steps from this engine on, and the second before it.
    Since(Engine, &'static [Step], &'static [Step]),
    /// A byte, and the steps for its value. With any other, the layout is not known.
    ByByte(&'static [(u8, &'static [Step])]),
    /// The same for a name.
    ByName(&'static [(&'static str, &'static [Step])]),
    All(&'static [Step]),
    Array(&'static [Step]),
    /// A count, then the first step so many times, then the second, and so on.
    Columns(&'static [Step]),
    /// The size of an item, and an array of such items.
    BulkArray,
    /// A list of the struct with this name.
    List(&'static str),
    /// The path of a struct, and a list of that struct unless the path is empty.
    NamedList,
    /// An array of times, the path of a struct, and a list of that struct for each time.
    TimedLists,
    /// The struct with this name, in its own layout. It may be the one that is being read.
    Struct(&'static str),
    /// The layout is not known from here on.
    Unknown,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Enumeration {
    /// Each value with its name, which may have a prefix such as `EKind::`. Sorted by value.
    entries: Vec<(i64, Arc<str>)>,
}

impl Enumeration {
    pub fn new(mut entries: Vec<(i64, Arc<str>)>) -> Self {
        entries.sort_by_key(|(value, _)| *value);
        Self { entries }
    }

    pub fn entries(&self) -> &[(i64, Arc<str>)] {
        &self.entries
    }

    pub fn name_of(&self, value: i128) -> Option<&str> {
        let is_less = |(known, _): &(i64, _)| i128::from(*known) < value;
        let (found, name) = self.entries.get(self.entries.partition_point(is_less))?;
        (i128::from(*found) == value).then_some(name)
    }
}

/// An enum's value without its prefix.
pub fn short_name(name: &str) -> &str {
    name.rsplit_once("::").map_or(name, |(_, short)| short)
}

/// One property of a struct or class, or one item of a property that is a fixed-size array.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub name: Arc<str>,
    /// Which item of a fixed-size array it is.
    pub index: u32,
    /// What JSON calls it, unless that repeats in one object.
    pub label: Arc<str>,
    pub ty: Type,
    /// What stands before its value in a tagged list.
    pub tag: Option<Box<Tag>>,
}

impl Field {
    pub fn new(name: Arc<str>, index: u32, ty: Type) -> Self {
        Self {
            label: labels::of_property(&name, index),
            name,
            index,
            ty,
            tag: None,
        }
    }

    pub fn with_type(&self, ty: Type) -> Arc<Self> {
        Arc::new(Self { ty, ..self.clone() })
    }
}

/// The bytes of a tag, with zeros for what depends on the value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tag {
    pub bytes: Vec<u8>,
    pub size_at: usize,
    /// The byte and the bit that hold the value of a bool.
    pub truth: Option<(usize, u8)>,
    /// With old tags, an array of structs has this one after its count.
    pub item_tag: Option<Box<Tag>>,
}

/// The slots of a struct or class: its own properties first, and then its parent's.
#[derive(Debug, Default)]
pub struct Schema {
    /// Mappings may leave a slot out.
    pub slots: Vec<Option<Arc<Field>>>,
    /// Its own name, and those of its ancestors.
    pub lineage: Vec<Arc<str>>,
    /// The first of it and its ancestors that nothing defines. The slots end before that one's.
    pub missing: Option<Arc<str>>,
}

impl Schema {
    /// The error for when the slots of what is missing are needed.
    pub fn lack(&self) -> Error {
        match self.missing.as_deref() {
            Some(name) if !name.starts_with('#') => {
                error!(Unsupported, "neither the mappings nor a package has {name}")
            }
            _ => error!(
                Unsupported,
                "a class or struct has no name, since global.utoc or its own package is missing"
            ),
        }
    }
}
