//! The reader, with its bounds, and the values that hold other values.

use std::collections::HashMap;
use std::sync::Arc;

use super::plain::{check_bool, keep, read_bits, read_bool, read_count, read_string};
use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};
use crate::formats::unreal::package::{Engine, Reference};
use crate::formats::unreal::properties::native;
use crate::formats::unreal::properties::references::References;
use crate::formats::unreal::properties::tags::{StoredTag, TagForm};
use crate::formats::unreal::properties::types::{
    Enumeration, Field, Link, MAX_DEPTH, Number, Schema, Type,
};
use crate::formats::unreal::properties::value::{
    Collection, Inheritance, Instanced, List, Shape, Value,
};

/// Where a reader learns of classes, structs and enums.
pub trait Schemas {
    fn schema(&self, link: &Link) -> Result<Arc<Schema>>;

    fn enumeration(&self, link: &Link) -> Result<Option<Arc<Enumeration>>>;
}

/// What reading has shown besides the values.
#[derive(Clone, Default)]
pub struct Signs {
    /// The values that are opaque because they could not be read.
    pub misread: u32,
    /// A struct whose empty list skips another number of slots than its schema has.
    pub miscounted: Option<Arc<str>>,
}

pub struct Reader<'a> {
    pub(super) references: &'a References<'a>,
    pub(super) schemas: &'a dyn Schemas,
    pub(super) engine: Engine,
    pub signs: Signs,
    /// How many more values may be made. It bounds memory, and the time that trying takes.
    pub(super) allowance: u64,
    depth: usize,
    /// What a [`Type::ShortOrLong`] is read as.
    pub(super) open_width: Number,
    pub(super) has_used_open_width: bool,
    pub(super) tag: StoredTag,
    /// The rows of a table repeat their tags, and so share their fields.
    pub(super) fields: HashMap<Vec<u8>, Arc<Field>>,
    links: HashMap<Reference, Arc<Link>>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(
        references: &'a References<'a>,
        schemas: &'a dyn Schemas,
        engine: Engine,
    ) -> Self {
        Self {
            references,
            schemas,
            engine,
            signs: Signs::default(),
            allowance: 0,
            depth: 0,
            open_width: Number::I16,
            has_used_open_width: false,
            tag: StoredTag::default(),
            fields: HashMap::new(),
            links: HashMap::new(),
        }
    }

    pub(super) fn is_unversioned(&self) -> bool {
        self.references.package.has_unversioned_properties()
    }

    pub(super) fn tag_form(&self) -> TagForm {
        TagForm {
            engine: self.engine,
            ue4_version: self.references.package.ue4_version(),
        }
    }

    pub(super) fn spend(&mut self, values: u64) -> Result<()> {
        self.allowance = self.allowance.saturating_sub(values);
        if self.allowance == 0 {
            fail!(Unsupported, "it is past the limit on the number of values");
        }
        Ok(())
    }

    /// Makes one value, a level further down.
    pub(super) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.spend(1)?;
        if self.depth == MAX_DEPTH {
            fail!(Unsupported, "its values nest past the limit of {MAX_DEPTH}");
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// What `read` makes of `bytes`, or `None` unless it uses up exactly those.
    pub(super) fn attempt<T>(
        &mut self,
        bytes: &[u8],
        read: impl FnOnce(&mut Self, &mut Cursor) -> Result<T>,
    ) -> Result<Option<T>> {
        let misread_before = self.signs.misread;
        let mut cursor = Cursor::new(bytes, "a value");
        match read(self, &mut cursor) {
            Ok(value) if cursor.remaining() == 0 => return Ok(Some(value)),
            Err(error) if !error.is_permanent() || self.allowance == 0 => return Err(error),
            _ => self.signs.misread = misread_before,
        }
        Ok(None)
    }

    pub(super) fn misread(&mut self, ty: &Type, bytes: &[u8]) -> Value {
        self.signs.misread += 1;
        Value::opaque(ty, bytes)
    }

    pub(super) fn link(&mut self, reference: Reference) -> Result<Arc<Link>> {
        if let Some(link) = self.links.get(&reference) {
            return Ok(link.clone());
        }
        let link = self.references.link(reference)?;
        self.links.insert(reference, link.clone());
        Ok(link)
    }

    pub(super) fn list(&mut self, cursor: &mut Cursor, owner: &Arc<Link>) -> Result<List> {
        match self.is_unversioned() {
            true => self.unversioned_list(cursor, owner),
            false => self.tagged_list(cursor, owner),
        }
    }

    pub(super) fn value(&mut self, cursor: &mut Cursor, ty: &Type) -> Result<Value> {
        let layout = native::resolve(ty, self.engine);
        self.nested(|reader| match layout {
            Type::Struct(link) | Type::List(link) => {
                Ok(Value::List(Box::new(reader.list(cursor, link)?)))
            }
            Type::Record(record) => {
                if record.has_cooked_flag && !read_bool(cursor)? {
                    fail!(Damaged, "a value for each platform is not cooked");
                }
                let members = record.members.iter();
                let members = members.map(|(_, ty)| reader.value(cursor, ty));
                Ok(Value::Record(
                    record.clone(),
                    members.collect::<Result<_>>()?,
                ))
            }
            Type::Array(item) => reader.array(cursor, item),
            Type::Set(key) => reader.collection(cursor, key, None, true),
            Type::Map(key, value) => reader.collection(cursor, key, Some(value), true),
            Type::Pairs(key, value) => reader.collection(cursor, key, Some(value), false),
            Type::Optional(item) => {
                let content = read_bool(cursor)?.then(|| reader.value(cursor, item));
                Ok(Value::Optional(content.transpose()?.map(Box::new)))
            }
            Type::Instanced => reader.instanced(cursor),
            Type::Skipped(steps) => keep(cursor, ty, |cursor| reader.skip(cursor, steps)),
            _ => reader.leaf(cursor, layout),
        })
    }

    /// Reads a value that holds no others.
    fn leaf(&mut self, cursor: &mut Cursor, ty: &Type) -> Result<Value> {
        Ok(match ty {
            Type::Bool => Value::Bool(check_bool(cursor.u8()?.into())?),
            Type::WideBool => Value::WideBool(read_bool(cursor)?),
            Type::Number(number) => Value::Number(*number, read_bits(cursor, *number)?),
            Type::ShortOrLong => {
                self.has_used_open_width = true;
                Value::Number(self.open_width, read_bits(cursor, self.open_width)?)
            }
            Type::NamedByte(names) => {
                Value::EnumNumber(Number::U8, cursor.u8()?.into(), Some(names.clone()))
            }
            Type::Name => Value::Name(self.word(cursor)?),
            Type::Enum(link, _) => Value::EnumName(Box::new(self.word(cursor)?), link.clone()),
            Type::Object | Type::Interface => Value::Object(self.reference(cursor)?),
            Type::Guid => Value::Guid(cursor.u32s()?),
            Type::String | Type::Utf8String | Type::AnsiString => read_string(cursor, ty)?,
            Type::Text => self.text(cursor)?,
            Type::SoftObject | Type::AssetObject | Type::PresumedSoftObject => {
                Value::SoftObject(Box::new(self.soft_path(cursor, ty)?))
            }
            Type::Unknown(name) => fail!(Unsupported, "the layout of {name} is not known"),
            _ => fail!(Unsupported, "a tag does not state the type of its items"),
        })
    }

    pub(super) fn reference(&self, cursor: &mut Cursor) -> Result<Reference> {
        self.references.check(Reference::read(cursor)?)
    }

    fn array(&mut self, cursor: &mut Cursor, item: &Type) -> Result<Value> {
        let count = read_count(cursor)?;
        if let Type::Number(number) = item {
            let bytes = cursor.take(count * number.size() as u64)?;
            return Ok(Value::Numbers(*number, bytes.into()));
        }
        Ok(Value::Array(self.values(cursor, item, count)?.into()))
    }

    pub(super) fn values(
        &mut self,
        cursor: &mut Cursor,
        ty: &Type,
        count: u64,
    ) -> Result<Vec<Value>> {
        (0..count).map(|_| self.value(cursor, ty)).collect()
    }

    /// Reads a map, or a set if there is no `value` type.
    fn collection(
        &mut self,
        cursor: &mut Cursor,
        key: &Type,
        value: Option<&Type>,
        inherits: bool,
    ) -> Result<Value> {
        let inheritance = if !inherits {
            Inheritance::Absent
        } else if cursor.clone().i32()? == -1 {
            cursor.skip(4)?;
            Inheritance::ReplacesAll
        } else {
            let count = read_count(cursor)?;
            Inheritance::Removes(self.values(cursor, key, count)?)
        };
        let mut keys = Vec::new();
        let mut values = Vec::new();
        for _ in 0..read_count(cursor)? {
            keys.push(self.value(cursor, key)?);
            if let Some(value) = value {
                values.push(self.value(cursor, value)?);
            }
        }
        Ok(Value::Collection(Box::new(Collection {
            shape: value.map_or(Shape::Set, |_| Shape::of_map(key, &keys)),
            inheritance,
            keys,
            values,
        })))
    }

    fn instanced(&mut self, cursor: &mut Cursor) -> Result<Value> {
        // Before 5.3 it is an experiment of the engine's, which may have a version in front.
        let is_versioned = self.engine < Engine(5, 4) && !self.starts_instanced(cursor.clone());
        let version = is_versioned.then(|| cursor.u8()).transpose()?;
        let reference = self.reference(cursor)?;
        let size = cursor.count()?;
        let bytes = cursor.take(size)?;
        let content = match reference {
            Reference::None if bytes.is_empty() => None,
            Reference::None => fail!(Damaged, "an instanced struct has bytes but no type"),
            _ => {
                let ty = Type::Struct(self.link(reference)?);
                let value = self.attempt(bytes, |reader, cursor| reader.value(cursor, &ty))?;
                Some((reference, value.unwrap_or_else(|| self.misread(&ty, bytes))))
            }
        };
        Ok(Value::Instanced(Box::new(Instanced { version, content })))
    }

    /// Whether a reference and a size that fit each other come next.
    fn starts_instanced(&self, mut cursor: Cursor) -> bool {
        match (self.reference(&mut cursor), cursor.count()) {
            (Ok(Reference::None), Ok(size)) => size == 0,
            (Ok(_), Ok(size)) => size <= cursor.remaining(),
            _ => false,
        }
    }
}
