//! Sets and maps.

use std::collections::HashSet;

use super::build::{Builder, OPEN_WIDTH};
use super::json::{Json, Scalar};
use super::lists::{match_labels, real_name};
use crate::base::error::Result;
use crate::formats::unreal::package::names::Name;
use crate::formats::unreal::properties::labels::fold;
use crate::formats::unreal::properties::show::{key_labels, key_text};
use crate::formats::unreal::properties::types::Type;
use crate::formats::unreal::properties::value::{Collection, Inheritance, Shape, Value};
use crate::formats::unreal::properties::write::Writer;

/// A key and its value, with the JSON that gave them.
struct Entry<'a> {
    key: Value,
    value: Option<Value>,
    json: Json<'a>,
}

impl Builder<'_> {
    /// Builds a map, or a set if there is no `value` type.
    pub fn collection(
        &mut self,
        key: &Type,
        value: Option<&Type>,
        inherits: bool,
        old: Option<&Value>,
        json: Json,
    ) -> Result<Value> {
        let nothing = Collection {
            shape: Shape::Pairs,
            inheritance: match inherits {
                true => Inheritance::Removes(Vec::new()),
                false => Inheritance::Absent,
            },
            keys: Vec::new(),
            values: Vec::new(),
        };
        let old = match old {
            Some(Value::Collection(old)) => old,
            _ => &nothing,
        };
        let (inheritance, items) = if inherits && json.member("$removed").is_some() {
            let members = json.exactly(&["$removed", "$items"])?;
            let removed = self.values(key, old.removed(), &members[0].items()?)?;
            (Inheritance::Removes(removed), members[1])
        } else if old.inheritance == Inheritance::ReplacesAll {
            (Inheritance::ReplacesAll, json)
        } else {
            (nothing.inheritance.clone(), json)
        };
        let entries = match value {
            None => self.set_items(key, old, items)?,
            Some(value) if key.can_name_members() && items.is_object() => {
                self.named_entries(key, value, old, items)?
            }
            Some(value) => self.pairs(key, value, old, items)?,
        };
        if !entries.iter().map(|entry| &entry.key).eq(&old.keys) {
            self.refuse_repeats(&entries)?;
        }
        let (keys, values): (Vec<_>, Vec<_>) =
            entries.into_iter().map(|it| (it.key, it.value)).unzip();
        Ok(Value::Collection(Box::new(Collection {
            shape: value.map_or(Shape::Set, |_| Shape::of_map(key, &keys)),
            inheritance,
            keys,
            values: values.into_iter().flatten().collect(),
        })))
    }

    fn set_items<'j>(
        &mut self,
        ty: &Type,
        old: &Collection,
        json: Json<'j>,
    ) -> Result<Vec<Entry<'j>>> {
        let items = json.items()?;
        let keys = self.values(ty, &old.keys, &items)?;
        let entry = |(key, json)| Entry {
            key,
            value: None,
            json,
        };
        Ok(keys.into_iter().zip(items).map(entry).collect())
    }

    fn pairs<'j>(
        &mut self,
        key: &Type,
        value: &Type,
        old: &Collection,
        json: Json<'j>,
    ) -> Result<Vec<Entry<'j>>> {
        let mut entries = Vec::new();
        for (at, pair) in json.items()?.into_iter().enumerate() {
            let members = pair.exactly(&["Key", "Value"])?;
            entries.push(Entry {
                key: self.value(key, old.keys.get(at), members[0])?,
                value: Some(self.value(value, old.values.get(at), members[1])?),
                json: members[0],
            });
        }
        Ok(entries)
    }

    /// The old keys keep their order, since tools sort an object's members. New ones follow.
    fn named_entries<'j>(
        &mut self,
        key_type: &Type,
        value_type: &Type,
        old: &Collection,
        json: Json<'j>,
    ) -> Result<Vec<Entry<'j>>> {
        let members = json.members()?;
        let old_labels = key_labels(&old.keys, self.references)?;
        let places = match_labels(&old_labels, &members)?;
        let mut members = Vec::from_iter(members.into_iter().zip(places));
        members.sort_by_key(|(_, place)| place.unwrap_or(usize::MAX));
        let mut entries = Vec::new();
        for ((label, json), place) in members {
            let key = match place.filter(|&at| old_labels[at] == label) {
                Some(at) => old.keys[at].clone(),
                None => {
                    let name = real_name(&label, json)?;
                    let scalar = match key_type {
                        Type::Number(_) if name.parse::<i128>().is_ok() => Scalar::Number(name),
                        Type::Number(_) => return Err(json.refuse("its key must be an integer")),
                        Type::ShortOrLong => return Err(json.refuse(OPEN_WIDTH)),
                        _ => Scalar::String(name.into()),
                    };
                    self.leaf(key_type, None, scalar, json)?
                }
            };
            let old_value = place.and_then(|at| old.values.get(at));
            let value = Some(self.value(value_type, old_value, json)?);
            entries.push(Entry { key, value, json });
        }
        Ok(entries)
    }

    fn refuse_repeats(&mut self, entries: &[Entry]) -> Result<()> {
        let mut seen = HashSet::new();
        for entry in entries {
            if !seen.insert(self.identity(&entry.key)?) {
                return Err(entry.json.repeated());
            }
        }
        Ok(())
    }

    /// Bytes that are the same for two keys if the engine takes the keys for the same.
    fn identity(&mut self, key: &Value) -> Result<Vec<u8>> {
        if let Value::Name(_) | Value::String(_) | Value::EnumName(..) = key {
            let text = key_text(key, self.references)?.unwrap_or_default();
            return Ok(fold(&text).into());
        }
        let mut store = |name: &str| -> Result<Name> { self.editor.name(name) };
        let mut writer = Writer::new(&mut store);
        writer.value(key)?;
        Ok(writer.out)
    }
}
