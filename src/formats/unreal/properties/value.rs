//! A property's value, with all that is needed to write its very bytes again.
//!
//! A value keeps what its JSON hides, such as the encoding of a string or the bits of a NaN. So it
//! is written without its type, and without the engine's version.

use std::borrow::Cow;
use std::sync::Arc;

use super::labels;
use super::types::{Enumeration, Field, Link, Number, Record, Type};
use crate::formats::unreal::package::Reference;
use crate::formats::unreal::package::names::Name;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    Bool(bool),
    WideBool(bool),
    /// The number's bits, in the low bytes.
    Number(Number, u64),
    Name(Word),
    String(StoredString),
    Text(Box<Text>),
    EnumName(Box<Word>, Arc<Link>),
    EnumNumber(Number, u64, Option<Arc<Enumeration>>),
    Object(Reference),
    SoftObject(Box<SoftPath>),
    Guid([u32; 4]),
    Record(Arc<Record>, Box<[Value]>),
    List(Box<List>),
    Array(Box<[Value]>),
    /// An array of numbers, which stays as compact as it is stored.
    Numbers(Number, Box<[u8]>),
    Collection(Box<Collection>),
    Optional(Option<Box<Value>>),
    Instanced(Box<Instanced>),
    Opaque(Box<Opaque>),
}

/// An FName, spelt out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word {
    pub text: Box<str>,
    /// A table of names may repeat one. `None` for a name that is yet to be looked up or added.
    pub stored: Option<Name>,
}

impl Word {
    pub fn new(text: &str) -> Self {
        Self {
            text: text.into(),
            stored: None,
        }
    }

    pub fn none() -> Self {
        Self::new("None")
    }

    pub fn is_none(&self) -> bool {
        &*self.text == "None"
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoredString {
    pub text: Box<str>,
    pub encoding: Encoding,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// Latin-1 and a NUL.
    Narrow,
    /// UTF-16 and a NUL.
    Wide,
    /// UTF-8 and no NUL. An FString has this form only when it is empty.
    Bare,
}

impl StoredString {
    /// An FString in the form that the engine would choose.
    pub fn new(text: &str) -> Self {
        let encoding = match text {
            "" => Encoding::Bare,
            _ if text.is_ascii() => Encoding::Narrow,
            _ => Encoding::Wide,
        };
        Self {
            text: text.into(),
            encoding,
        }
    }

    pub fn bare(text: &str) -> Self {
        Self {
            text: text.into(),
            encoding: Encoding::Bare,
        }
    }
}

/// An FText.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Text {
    pub flags: u32,
    pub history: History,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum History {
    /// From 4.23, a bool says that no string follows.
    Empty {
        has_bool: bool,
    },
    Invariant(StoredString),
    /// The namespace, the key and the source string.
    Base([StoredString; 3]),
    /// The id of a string table, and a key in it.
    Table(Word, StoredString),
}

/// The bytes that say which history a text has.
impl History {
    pub const NONE: u8 = 0xFF;
    pub const BASE: u8 = 0;
    pub const TABLE: u8 = 11;
}

impl Text {
    /// The string, if the text has neither namespace nor key.
    pub fn plain(&self) -> Option<&str> {
        match &self.history {
            History::Empty { .. } => Some(""),
            History::Invariant(string) => Some(&string.text),
            History::Base([namespace, key, source]) => {
                let is_plain = namespace.text.is_empty() && key.text.is_empty();
                is_plain.then_some(&source.text)
            }
            History::Table(..) => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SoftPath {
    /// Before 4.18.
    String(StoredString),
    Names {
        /// The package, and before 5.1 the asset too.
        first: Word,
        asset: Option<Word>,
        sub_path: StoredString,
    },
}

impl SoftPath {
    /// `None` if it leads nowhere.
    pub fn spell(&self) -> Option<String> {
        match self {
            Self::String(path) => {
                (!matches!(&*path.text, "" | "None")).then(|| (*path.text).into())
            }
            Self::Names {
                first,
                asset,
                sub_path,
            } => {
                let mut path = first.text.to_string();
                if let Some(asset) = asset.as_ref().filter(|asset| !asset.is_none()) {
                    path.push('.');
                    path.push_str(&asset.text);
                }
                if !sub_path.text.is_empty() {
                    path.push(':');
                    path.push_str(&sub_path.text);
                }
                (path != "None").then_some(path)
            }
        }
    }
}

/// The stored properties of an object or a struct.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct List {
    pub owner: Arc<Link>,
    pub properties: Vec<Property>,
    pub framing: Framing,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Framing {
    /// Each property has a tag, and the name `None` follows the last.
    Tagged { end: Option<Name> },
    Unversioned {
        slot_count: u32,
        /// The stored header, if another tool has written it otherwise than the cooker would.
        odd_header: Option<Box<[u8]>>,
    },
    /// The object's class stores no list at all, and only data of its own.
    Absent,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Property {
    pub field: Arc<Field>,
    pub value: Value,
    /// Its place in the schema, if the list is unversioned.
    pub slot: u32,
    /// Whether an unversioned list has only a bit for it, which says that it is all zeros.
    pub is_zero: bool,
}

impl List {
    pub fn labels(&self) -> Vec<Cow<'_, str>> {
        let properties = self.properties.iter();
        labels::distinct(properties.map(|property| Cow::from(&*property.field.label)))
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        let mut properties = self.properties.iter();
        let found = properties.find(|property| &*property.field.name == name)?;
        Some(&found.value)
    }
}

/// A set or a map.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Collection {
    pub shape: Shape,
    pub inheritance: Inheritance,
    pub keys: Vec<Value>,
    /// Empty in a set.
    pub values: Vec<Value>,
}

/// How a collection is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Set,
    Object,
    Pairs,
}

impl Shape {
    pub fn of_map(key_type: &Type, keys: &[Value]) -> Self {
        let is_opaque = |key| matches!(key, &Value::Opaque(_));
        match key_type.can_name_members() && !keys.iter().any(is_opaque) {
            true => Self::Object,
            false => Self::Pairs,
        }
    }
}

/// What a collection does with the keys that its default has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Inheritance {
    Removes(Vec<Value>),
    ReplacesAll,
    /// A map inside one of the engine's own layouts has no default.
    Absent,
}

impl Collection {
    pub fn removed(&self) -> &[Value] {
        match &self.inheritance {
            Inheritance::Removes(keys) => keys,
            Inheritance::ReplacesAll | Inheritance::Absent => &[],
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instanced {
    /// The byte that the oldest have in front.
    pub version: Option<u8>,
    /// The struct and its value.
    pub content: Option<(Reference, Value)>,
}

/// A value that is kept but not understood.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Opaque {
    pub ty: Type,
    pub bytes: Box<[u8]>,
}

/// How the JSON refers to the bytes of an opaque value.
pub fn fingerprint(bytes: &[u8]) -> String {
    format!("{} bytes, {:08X}", bytes.len(), crc32fast::hash(bytes))
}

impl Value {
    pub fn opaque(ty: &Type, bytes: &[u8]) -> Self {
        Self::Opaque(Box::new(Opaque {
            ty: ty.clone(),
            bytes: bytes.into(),
        }))
    }

    pub fn as_list(&self) -> Option<&List> {
        match self {
            Self::List(list) => Some(list),
            _ => None,
        }
    }

    /// Whether it is shown as `null`.
    pub fn is_null(&self) -> bool {
        match self {
            Self::Object(reference) => *reference == Reference::None,
            Self::SoftObject(path) => path.spell().is_none(),
            Self::Optional(value) => value.as_deref().is_none_or(Self::is_null),
            Self::Instanced(instanced) => instanced.content.is_none(),
            _ => false,
        }
    }

    /// Calls `visit` with this value and with each that lies in it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        let mut walk_all = |values: &'a [Self]| values.iter().for_each(|value| value.walk(visit));
        match self {
            Self::Record(_, values) | Self::Array(values) => walk_all(values),
            Self::Collection(collection) => {
                walk_all(collection.removed());
                walk_all(&collection.keys);
                walk_all(&collection.values);
            }
            Self::List(list) => list.properties.iter().for_each(|it| it.value.walk(visit)),
            Self::Optional(Some(value)) => value.walk(visit),
            Self::Instanced(instanced) => {
                if let Some((_, value)) = &instanced.content {
                    value.walk(visit);
                }
            }
            _ => {}
        }
    }
}

/// The rows of a data table or a curve table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rows {
    /// `None` if an empty table does not say what its rows would be.
    pub row_struct: Option<Arc<Link>>,
    /// The byte that says which curves a curve table holds.
    pub curve_mode: Option<u8>,
    pub rows: Vec<(Word, List)>,
}

impl Rows {
    pub fn labels(&self) -> Vec<Cow<'_, str>> {
        let names = self.rows.iter().map(|(name, _)| &*name.text);
        labels::distinct(names.map(labels::escape))
    }
}
