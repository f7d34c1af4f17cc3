//! A `.usmap` file: the classes, structs and enums that a tool has found in a running game.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::definition::{Definition, Member};
use super::{faults, hashed};
use crate::base::cursor::Cursor;
use crate::base::error::{Error, Result, fail};
use crate::base::limits;
use crate::codec::Codec;
use crate::formats::unreal::properties::labels::fold;
use crate::formats::unreal::properties::types::{
    Enumeration, Field, Link, MAX_DEPTH, Number, Type,
};

const SIGNATURE: [u8; 2] = [0xC4, 0x30];
const WITH_ENGINE_VERSIONS: u8 = 1;
const WITH_LONG_NAMES: u8 = 2;
const WITH_LARGE_ENUMS: u8 = 3;
const WITH_ENUM_VALUES: u8 = 4;

/// The kinds of properties, by their numbers in the file.
const KINDS: [&str; 34] = [
    "Byte",
    "Bool",
    "Int",
    "Float",
    "Object",
    "Name",
    "Delegate",
    "Double",
    "Array",
    "Struct",
    "Str",
    "Text",
    "Interface",
    "MulticastDelegate",
    "WeakObject",
    "LazyObject",
    "AssetObject",
    "SoftObject",
    "UInt64",
    "UInt32",
    "UInt16",
    "Int64",
    "Int16",
    "Int8",
    "Map",
    "Set",
    "Enum",
    "FieldPath",
    "Optional",
    "Utf8Str",
    "AnsiStr",
    "Class",
    "MulticastInlineDelegate",
    "SoftClass",
];

/// Both tables go by folded names, since dumps differ from packages in the case of some.
pub struct Mappings {
    /// What messages call the file.
    pub name: String,
    structs: HashMap<String, Definition>,
    enums: HashMap<String, Arc<Enumeration>>,
    classes_by_hash: OnceLock<HashMap<u64, Arc<str>>>,
}

impl Mappings {
    pub fn open(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let read = || {
            let mut bytes = Vec::new();
            File::open(path)?
                .take(limits::ASSET_BYTES + 1)
                .read_to_end(&mut bytes)?;
            Self::parse(name.clone(), &bytes)
        };
        read().map_err(|error: Error| error.about(format_args!("the mappings {name}")))
    }

    pub fn parse(name: String, bytes: &[u8]) -> Result<Self> {
        let (version, body) = unpack(bytes)?;
        let mappings = Self::parse_body(name, version, &body, false)?;
        let witness = mappings.definition(faults::WITNESS);
        match witness.is_some_and(faults::are_shown_by) {
            true => Self::parse_body(mappings.name, version, &body, true),
            false => Ok(mappings),
        }
    }

    fn parse_body(name: String, version: u8, body: &[u8], has_faults: bool) -> Result<Self> {
        let simple_type = |kind| match kind {
            "Int16" if has_faults => Type::ShortOrLong,
            _ => Type::simple(&format!("{kind}Property")),
        };
        let mut parser = Parser {
            cursor: Cursor::new(body, "the file"),
            version,
            has_faults,
            names: Vec::new(),
            simple_types: KINDS.map(simple_type),
        };
        for _ in 0..parser.cursor.count()? {
            let name = parser.text()?;
            parser.names.push(Link::named(name));
        }
        let mut enums = HashMap::new();
        for _ in 0..parser.cursor.count()? {
            enums.insert(fold(&parser.name()?.name), Arc::new(parser.enumeration()?));
        }
        let mut structs = HashMap::new();
        for _ in 0..parser.cursor.count()? {
            let definition = parser.definition()?;
            structs.insert(fold(&definition.name), definition);
        }
        Ok(Self {
            name,
            structs,
            enums,
            classes_by_hash: OnceLock::new(),
        })
    }

    pub(super) fn definition(&self, name: &str) -> Option<&Definition> {
        if let Some(hash) = hashed::script_hash(name) {
            let classes = self
                .classes_by_hash
                .get_or_init(|| hashed::classes(&self.structs));
            return self.structs.get(&fold(classes.get(&hash)?));
        }
        self.structs.get(&fold(name))
    }

    pub(super) fn enumeration(&self, name: &str) -> Option<&Arc<Enumeration>> {
        self.enums.get(&fold(name))
    }
}

/// Gives the file's version, and all that follows its header.
fn unpack(bytes: &[u8]) -> Result<(u8, Vec<u8>)> {
    if !bytes.starts_with(&SIGNATURE) {
        fail!(Foreign, "it is not a .usmap file");
    }
    let mut header = Cursor::new(bytes, "the file").ahead(2)?;
    let version = header.u8()?;
    if version > WITH_ENUM_VALUES {
        fail!(
            Unsupported,
            "it has the version {version}, and pakfs reads 0 to 4"
        );
    }
    if version >= WITH_ENGINE_VERSIONS && header.u32()? != 0 {
        let _object_versions = header.take(8)?;
        let count = header.count()?;
        let _custom_versions = header.records(count, 20)?;
        let _changelist = header.u32()?;
    }
    let codec = match header.u8()? {
        0 => Codec::None,
        1 => Codec::Oodle,
        2 => Codec::Brotli,
        3 => Codec::Zstd,
        other => fail!(Unsupported, "it has the unknown compression {other}"),
    };
    let mut sizes = [header.u32()?, header.u32()?].map(u64::from);
    // Some tools overstate the sizes of a file that is not compressed.
    if codec == Codec::None {
        sizes = [header.remaining(); 2];
    }
    let [stored, size] = sizes;
    if size.max(bytes.len() as u64) > limits::ASSET_BYTES {
        fail!(Unsupported, "it is past the limit of 64 MiB");
    }
    Ok((version, codec.decode(header.take(stored)?.into(), size)?))
}

struct Parser<'a> {
    cursor: Cursor<'a>,
    version: u8,
    /// Whether the file has the known [`faults`].
    has_faults: bool,
    /// Any of them may name a struct or an enum.
    names: Vec<Arc<Link>>,
    simple_types: [Type; KINDS.len()],
}

impl Parser<'_> {
    /// A count of one byte, which has two from `version` on.
    fn short_count(&mut self, version: u8) -> Result<u16> {
        match self.version >= version {
            true => self.cursor.u16(),
            false => self.cursor.u8().map(u16::from),
        }
    }

    fn text(&mut self) -> Result<String> {
        const MAX_NAMES: usize = 2_000_000;
        const LONGEST_NAME: u16 = 4096;
        let len = self.short_count(WITH_LONG_NAMES)?;
        if self.names.len() == MAX_NAMES || len > LONGEST_NAME {
            fail!(
                Unsupported,
                "its names are past the limit on their number or length"
            );
        }
        Ok(String::from_utf8_lossy(self.cursor.take(len.into())?).into())
    }

    fn optional_name(&mut self) -> Result<Option<Arc<Link>>> {
        let index = self.cursor.u32()?;
        match self.names.get(index as usize) {
            None if index != u32::MAX => fail!(Damaged, "the file is damaged: a name is missing"),
            name => Ok(name.cloned()),
        }
    }

    fn name(&mut self) -> Result<Arc<Link>> {
        Ok(self.optional_name()?.unwrap_or_else(|| Link::named("None")))
    }

    fn enumeration(&mut self) -> Result<Enumeration> {
        let mut entries = Vec::new();
        for position in 0..self.short_count(WITH_LARGE_ENUMS)? {
            let value = match self.version >= WITH_ENUM_VALUES {
                true => self.cursor.u64()? as i64,
                false => position.into(),
            };
            entries.push((value, self.name()?.name.clone()));
        }
        Ok(Enumeration::new(entries))
    }

    fn definition(&mut self) -> Result<Definition> {
        let name = self.name()?.name.clone();
        let parent = self.optional_name()?;
        let slot_count = self.cursor.u16()?.into();
        let mut members = Vec::new();
        for _ in 0..self.cursor.u16()? {
            let slot = self.cursor.u16()?.into();
            let items = self.cursor.u8()?.into();
            let member = self.name()?.name.clone();
            let mut ty = self.kind(0)?;
            if self.has_faults {
                ty = faults::mend(&name, &member, ty);
            }
            let field = Field::new(member, 0, ty);
            members.push(Member {
                slot,
                items,
                field: Arc::new(field),
            });
        }
        Ok(Definition {
            name,
            parent,
            slot_count,
            members,
        })
    }

    fn kind(&mut self, depth: usize) -> Result<Type> {
        if depth == MAX_DEPTH {
            fail!(Damaged, "the file is damaged: a type has no end");
        }
        let number = usize::from(self.cursor.u8()?);
        let mut inner = || self.kind(depth + 1).map(Arc::new);
        Ok(match KINDS.get(number).copied() {
            Some("Array") => Type::Array(inner()?),
            Some("Set") => Type::Set(inner()?),
            Some("Optional") => Type::Optional(inner()?),
            Some("Map") => Type::Map(inner()?, inner()?),
            Some("Enum") => match *inner()? {
                Type::Number(underlying) if !underlying.is_float() => {
                    Type::Enum(self.name()?, underlying)
                }
                Type::ShortOrLong => Type::Unknown(self.name()?.name.clone()),
                _ => Type::Enum(self.name()?, Number::U8),
            },
            Some("Struct") => Type::Struct(self.name()?),
            // Tools write this number for today's soft references too, and no engine that has the
            // old kind has unversioned properties.
            Some("AssetObject") => Type::SoftObject,
            Some(_) => self.simple_types[number].clone(),
            None => Type::Unknown(format!("the kind {number} of property").into()),
        })
    }
}
