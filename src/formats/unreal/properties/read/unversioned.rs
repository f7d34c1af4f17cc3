//! Unversioned lists, in which only a schema says what the values are.

use std::sync::Arc;

use super::plain::read_bits;
use super::reader::Reader;
use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};
use crate::formats::unreal::package::Reference;
use crate::formats::unreal::properties::types::{Field, Link, Number, Schema, Step, Type};
use crate::formats::unreal::properties::value::{
    Framing, History, List, Property, Text, Value, Word,
};
use crate::formats::unreal::properties::{native, runs};

impl Reader<'_> {
    pub(super) fn unversioned_list(
        &mut self,
        cursor: &mut Cursor,
        owner: &Arc<Link>,
    ) -> Result<List> {
        let schema = self.schemas.schema(owner)?;
        if schema.lineage.is_empty() {
            return Err(schema.lack());
        }
        let slot_count = schema.slots.len() as u32;
        let mut start = cursor.clone();
        let present = runs::read(cursor)?;
        self.spend(present.len() as u64 / 8)?;
        let header = start.take(cursor.position() - start.position())?;
        let mut cookers_header = Vec::with_capacity(header.len());
        runs::write(&mut cookers_header, &present, slot_count);
        let is_odd = header != cookers_header;
        if is_odd && present.is_empty() && schema.missing.is_none() {
            self.signs.miscounted = schema.lineage.first().cloned();
        }

        let mut properties = Vec::with_capacity(present.len());
        for runs::Present { slot, is_zero } in present {
            let field = field_in(&schema, slot)?;
            let value = match is_zero {
                true => self.zero(&field.ty)?,
                false => self.stored(cursor, &field.ty)?,
            };
            properties.push(Property {
                field: field.clone(),
                value,
                slot,
                is_zero,
            });
        }
        Ok(List {
            owner: owner.clone(),
            properties,
            framing: Framing::Unversioned {
                slot_count,
                odd_header: is_odd.then(|| header.into()),
            },
        })
    }

    /// Reads a value that lies directly in a list, where an enum is a number.
    fn stored(&mut self, cursor: &mut Cursor, ty: &Type) -> Result<Value> {
        let Type::Enum(link, number) = ty else {
            return self.value(cursor, ty);
        };
        self.spend(1)?;
        let bits = read_bits(cursor, *number)?;
        let names = self.schemas.enumeration(link)?;
        Ok(Value::EnumNumber(*number, bits, names))
    }

    /// The value whose memory is all zeros.
    fn zero(&mut self, ty: &Type) -> Result<Value> {
        let layout = native::resolve(ty, self.engine);
        self.nested(|reader| {
            Ok(match layout {
                Type::Bool => Value::Bool(false),
                Type::WideBool => Value::WideBool(false),
                Type::Number(number) => Value::Number(*number, 0),
                // A zero bit shows neither width, so the value gets neither.
                Type::ShortOrLong => Value::Number(Number::I8, 0),
                Type::NamedByte(names) => Value::EnumNumber(Number::U8, 0, Some(names.clone())),
                Type::Enum(link, number) => {
                    Value::EnumNumber(*number, 0, reader.schemas.enumeration(link)?)
                }
                Type::Name => Value::Name(Word::none()),
                Type::Object | Type::Interface => Value::Object(Reference::None),
                Type::Guid => Value::Guid([0; 4]),
                Type::Record(record) => {
                    let members = record.members.iter().map(|(_, ty)| reader.zero(ty));
                    Value::Record(record.clone(), members.collect::<Result<_>>()?)
                }
                Type::Struct(link) => Value::List(Box::new(reader.zero_list(link)?)),
                Type::Skipped([Step::Bytes(size)]) => Value::opaque(ty, &vec![0; *size as usize]),
                Type::SoftObject => Value::SoftObject(Box::new(reader.null_soft_path())),
                Type::Text => Value::Text(Box::new(Text {
                    flags: 0,
                    history: History::Empty { has_bool: true },
                })),
                Type::Skipped(_) | Type::Unknown(_) => {
                    fail!(Unsupported, "a value of an unknown layout is all zeros")
                }
                // Any other is empty, and is what stored zeros would give.
                _ => reader.value(&mut Cursor::new(&[0; 8], "a value"), layout)?,
            })
        })
    }

    fn zero_list(&mut self, owner: &Arc<Link>) -> Result<List> {
        let schema = self.schemas.schema(owner)?;
        if schema.missing.is_some() {
            return Err(schema.lack());
        }
        let mut properties = Vec::new();
        for slot in 0..schema.slots.len() as u32 {
            let field = field_in(&schema, slot)?;
            properties.push(Property {
                field: field.clone(),
                value: self.zero(&field.ty)?,
                slot,
                is_zero: true,
            });
        }
        Ok(List {
            owner: owner.clone(),
            framing: Framing::Unversioned {
                slot_count: properties.len() as u32,
                odd_header: None,
            },
            properties,
        })
    }
}

fn field_in(schema: &Schema, slot: u32) -> Result<&Arc<Field>> {
    let name = schema.lineage.first().map_or("a struct", |name| name);
    match schema.slots.get(slot as usize) {
        Some(Some(field)) => Ok(field),
        Some(None) => fail!(Unsupported, "the mappings leave out a property of {name}"),
        None if schema.missing.is_some() => Err(schema.lack()),
        None => fail!(Damaged, "{name} has more properties than the mappings say"),
    }
}
