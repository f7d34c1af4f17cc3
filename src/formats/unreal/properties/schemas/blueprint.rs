//! The classes, structs and enums that Blueprints define. Each is an export, with its fields or
//! values in its tail.

use std::sync::Arc;

use bytes::Bytes;

use super::definition::{Definition, Member};
use crate::base::cursor::Cursor;
use crate::base::error::{Error, Result, fail};
use crate::base::limits;
use crate::formats::unreal::package::names::Name;
use crate::formats::unreal::package::{Engine, Reference};
use crate::formats::unreal::properties::read::{Exports, Schemas, engines_to_try, read_count};
use crate::formats::unreal::properties::references::References;
use crate::formats::unreal::properties::runs::MAX_SLOTS;
use crate::formats::unreal::properties::types::{Enumeration, Field, MAX_DEPTH, Number, Type};

/// One export of a package that defines something.
pub struct Blueprint<'a> {
    references: &'a References<'a>,
    name: Arc<str>,
    tail: Bytes,
}

impl<'a> Blueprint<'a> {
    /// `schemas` need only know the engine's own classes. `None` if there is no such export.
    pub fn find(
        references: &'a References<'a>,
        schemas: &dyn Schemas,
        name: &Arc<str>,
    ) -> Result<Option<Self>> {
        let package = references.package;
        let is_wanted = |&index: &usize| {
            let spelt = package.names.spell(package.exports[index].name);
            spelt.is_ok_and(|spelt| spelt.eq_ignore_ascii_case(name))
        };
        let is_nested = |&index: &usize| package.exports[index].outer != Reference::None;
        let Some(index) = (0..package.exports.len())
            .filter(is_wanted)
            .min_by_key(is_nested)
        else {
            return Ok(None);
        };
        let place = package.locate_export(references.files, references.file, index)?;
        let bytes = place.head(references.files, limits::ASSET_BYTES)?;
        for engine in engines_to_try(package) {
            let object = Exports::new(references, schemas, engine).parse(index, &bytes)?;
            if object.properties.is_ok() {
                return Ok(Some(Self {
                    references,
                    name: name.clone(),
                    tail: bytes.slice(object.tail.start as usize..),
                }));
            }
        }
        fail!(
            Unsupported,
            "the package that defines {name} cannot be read"
        )
    }

    pub fn enumeration(&self) -> Result<Enumeration> {
        let mut cursor = Cursor::new(&self.tail, "an enum");
        let mut entries = Vec::new();
        for _ in 0..read_count(&mut cursor)?.min(MAX_SLOTS.into()) {
            let name = self
                .references
                .package
                .names
                .spell(Name::read(&mut cursor)?)?;
            entries.push((cursor.u64()? as i64, name.into()));
        }
        Ok(Enumeration::new(entries))
    }

    pub fn definition(&self) -> Result<Definition> {
        let parse = |has_flags| {
            let mut parser = Parser {
                references: self.references,
                cursor: Cursor::new(&self.tail, "a Blueprint's fields"),
                has_flags,
                oddities: 0,
            };
            let definition = parser.definition(self.name.clone())?;
            Ok((definition, parser.oddities))
        };
        let best = match self.references.package.is_at_least(Engine(5, 8)) {
            Some(is_new) => parse(!is_new),
            None => match (parse(true), parse(false)) {
                (Ok(old), Ok(new)) => Ok(if old.1 < new.1 { old } else { new }),
                (Err(error), _) | (_, Err(error)) if !Error::is_permanent(&error) => Err(error),
                (old, new) => old.or(new),
            },
        };
        best.map(|(definition, _)| definition)
    }
}

struct Parser<'a> {
    references: &'a References<'a>,
    cursor: Cursor<'a>,
    /// Before 5.8, each field has the flags of an object.
    has_flags: bool,
    /// Counts what few real fields have, which tells the two layouts apart where both parse.
    oddities: u32,
}

impl Parser<'_> {
    fn definition(&mut self, name: Arc<str>) -> Result<Definition> {
        let parent = match Reference::read(&mut self.cursor)? {
            Reference::None => None,
            parent => Some(self.references.link(parent)?),
        };
        let functions = self.cursor.count()?;
        self.cursor.records(functions, 4)?;
        let mut members = Vec::new();
        let mut slot = 0;
        for _ in 0..self.cursor.count()? {
            let (field, items) = self.field(0)?;
            members.push(Member {
                slot,
                items,
                field: Arc::new(field),
            });
            slot += items;
            if slot > MAX_SLOTS {
                fail!(Damaged, "{name} has too many properties");
            }
        }
        Ok(Definition {
            name,
            parent,
            slot_count: slot,
            members,
        })
    }

    /// Gives a field, and how many items it has.
    fn field(&mut self, depth: usize) -> Result<(Field, u32)> {
        let names = &self.references.package.names;
        let kind = names.text(Name::read(&mut self.cursor)?)?;
        let name = names.spell(Name::read(&mut self.cursor)?)?;
        if self.has_flags {
            self.cursor.skip(4)?;
        }
        let items = self.cursor.u32()?;
        if !(1..=MAX_SLOTS).contains(&items) || depth == MAX_DEPTH {
            fail!(Damaged, "a Blueprint's field is damaged");
        }
        let _size_flags_and_replication = self.cursor.take(14)?;
        let notifier = names.spell(Name::read(&mut self.cursor)?)?;
        let _condition = self.cursor.u8()?;
        self.oddities += u32::from(items != 1) + u32::from(notifier != "None");
        Ok((Field::new(name.into(), 0, self.kind(kind, depth)?), items))
    }

    /// Reads what follows in a field of this kind.
    fn kind(&mut self, kind: &str, depth: usize) -> Result<Type> {
        let inner =
            |parser: &mut Self| parser.field(depth + 1).map(|(field, _)| Arc::new(field.ty));
        Ok(match kind {
            "ByteProperty" => match Reference::read(&mut self.cursor)? {
                Reference::None => Type::Number(Number::U8),
                names => Type::Enum(self.references.link(names)?, Number::U8),
            },
            "EnumProperty" => {
                let names = self.references.link(Reference::read(&mut self.cursor)?)?;
                match *inner(self)? {
                    Type::Number(number) if !number.is_float() => Type::Enum(names, number),
                    _ => fail!(Damaged, "a Blueprint's enum is no integer"),
                }
            }
            "StructProperty" => {
                Type::Struct(self.references.link(Reference::read(&mut self.cursor)?)?)
            }
            "ArrayProperty" => Type::Array(inner(self)?),
            "SetProperty" => Type::Set(inner(self)?),
            "OptionalProperty" => Type::Optional(inner(self)?),
            "MapProperty" => Type::Map(inner(self)?, inner(self)?),
            _ => {
                let ty = Type::simple(kind);
                self.cursor.skip(trailer_size(kind, &ty)?)?;
                ty
            }
        })
    }
}

/// How many bytes end a field whose type takes no parameter.
fn trailer_size(kind: &str, ty: &Type) -> Result<u64> {
    Ok(match ty {
        _ if kind.ends_with("ClassProperty") => 8,
        Type::Bool => 6,
        Type::FieldPath => 8,
        Type::Object | Type::Interface | Type::SoftObject | Type::LazyObject => 4,
        Type::Delegate | Type::MulticastDelegate => 4,
        Type::Unknown(_) => fail!(Unsupported, "a Blueprint has a field of the kind {kind}"),
        _ => 0,
    })
}
