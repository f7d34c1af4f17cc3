//! Tagged lists, in which each value follows its name, its type and its size.

use std::sync::Arc;

use super::plain::read_count;
use super::reader::Reader;
use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};
use crate::formats::unreal::package::names::Name;
use crate::formats::unreal::properties::native;
use crate::formats::unreal::properties::types::{Field, Link, Number, Type};
use crate::formats::unreal::properties::value::{Framing, List, Property, Value};

impl Reader<'_> {
    pub(super) fn tagged_list(&mut self, cursor: &mut Cursor, owner: &Arc<Link>) -> Result<List> {
        let names = &self.references.package.names;
        let mut properties = Vec::new();
        loop {
            let name = Name::read(&mut cursor.clone())?;
            if name.number == 0 && names.text(name)? == "None" {
                properties.shrink_to_fit();
                return Ok(List {
                    owner: owner.clone(),
                    properties,
                    framing: Framing::Tagged {
                        end: Some(Name::read(cursor)?),
                    },
                });
            }
            let field = self.tag(cursor)?;
            let payload = cursor.take(self.tag.size)?;
            let (field, value) = match field.ty {
                Type::Bool if payload.is_empty() => (field, Value::Bool(self.tag.is_true)),
                Type::Bool => fail!(Damaged, "the tag of a bool has a size"),
                _ => self.tagged_value(owner, field, payload)?,
            };
            properties.push(Property {
                field,
                value,
                slot: 0,
                is_zero: false,
            });
        }
    }

    fn tag(&mut self, cursor: &mut Cursor) -> Result<Arc<Field>> {
        /// A field takes the memory of this many values, or more if its name is long.
        const FIELD_COST: usize = 8;
        self.spend(1)?;
        let names = &self.references.package.names;
        let form = self.tag_form();
        form.read(cursor, names, &mut self.tag)?;
        if let Some(field) = self.fields.get(&self.tag.bytes) {
            return Ok(field.clone());
        }
        let field = Arc::new(form.field(names, &self.tag)?);
        self.spend((FIELD_COST + field.name.len() / 8) as u64)?;
        self.fields.insert(self.tag.bytes.clone(), field.clone());
        Ok(field)
    }

    /// Gives the value, and the field with the type that it turned out to have.
    fn tagged_value(
        &mut self,
        owner: &Link,
        field: Arc<Field>,
        payload: &[u8],
    ) -> Result<(Arc<Field>, Value)> {
        if let Some(value) = self.payload(&field, &field.ty, payload)? {
            return Ok((field, value));
        }
        let mut candidates = Vec::new();
        if let Some(ty) = self.type_in_schema(owner, &field)? {
            candidates = self.readings(&ty, false);
        }
        candidates.extend(self.readings(&field.ty, false));
        for ty in candidates.into_iter().filter(|ty| *ty != field.ty) {
            if let Some(value) = self.payload(&field, &ty, payload)? {
                return Ok((field.with_type(ty), value));
            }
        }
        let value = self.misread(&field.ty, payload);
        Ok((field, value))
    }

    fn payload(&mut self, field: &Field, ty: &Type, payload: &[u8]) -> Result<Option<Value>> {
        let item_tag = field.tag.as_ref().and_then(|tag| tag.item_tag.as_ref());
        self.attempt(payload, |reader, cursor| match (ty, item_tag) {
            (Type::Array(item), Some(item_tag)) => {
                let count = read_count(cursor)?;
                cursor.skip(item_tag.bytes.len() as u64)?;
                let items = reader.nested(|reader| reader.values(cursor, item, count))?;
                Ok(Value::Array(items.into()))
            }
            _ => reader.value(cursor, ty),
        })
    }

    /// The field's type, with what its tag leaves out taken from the schema of its `owner`.
    fn type_in_schema(&self, owner: &Link, field: &Field) -> Result<Option<Type>> {
        if !field.ty.is_incomplete() {
            return Ok(None);
        }
        let schema = match self.schemas.schema(owner) {
            Err(error) if error.is_permanent() => return Ok(None),
            schema => schema?,
        };
        let mut known = schema.slots.iter().flatten();
        let known = known.find(|known| known.name.eq_ignore_ascii_case(&field.name));
        Ok(known.map(|known| field.ty.completed_by(&known.ty)))
    }

    /// Each way in which a value of this type may be stored, with the likeliest first.
    fn readings(&self, ty: &Type, is_key: bool) -> Vec<Type> {
        /// Only types that the engine cannot have come to more.
        const MAX_READINGS: usize = 8;
        let each = |ty, is_key| self.readings(ty, is_key).into_iter().map(Arc::new);
        match ty {
            Type::Struct(link) if native::layout(link, self.engine).is_some() => {
                vec![ty.clone(), Type::List(link.clone())]
            }
            Type::UnstatedByte(link) => {
                vec![
                    Type::Number(Number::U8),
                    Type::Enum(link.clone(), Number::U8),
                ]
            }
            Type::UnstatedStruct(link) if is_key => {
                vec![
                    Type::List(link.clone()),
                    Type::Guid,
                    Type::PresumedSoftObject,
                ]
            }
            Type::UnstatedStruct(link) => vec![Type::List(link.clone()), Type::PresumedSoftObject],
            Type::Array(item) => each(item, false).map(Type::Array).collect(),
            Type::Set(item) => each(item, true).map(Type::Set).collect(),
            Type::Optional(item) => each(item, false).map(Type::Optional).collect(),
            Type::Map(key, value) => {
                let values = Vec::from_iter(each(value, false));
                let mut maps = Vec::new();
                for key in each(key, true) {
                    maps.extend(values.iter().map(|it| Type::Map(key.clone(), it.clone())));
                }
                maps.truncate(MAX_READINGS);
                maps
            }
            _ => vec![ty.clone()],
        }
    }
}
