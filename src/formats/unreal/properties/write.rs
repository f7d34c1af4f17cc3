//! Values as bytes.

use super::runs::{self, Present};
use super::types::Tag;
use super::value::{
    Collection, Encoding, Framing, History, Inheritance, Instanced, List, Property, Rows, SoftPath,
    StoredString, Text, Value, Word,
};
use crate::base::error::{Result, fail};
use crate::formats::unreal::package::Reference;
use crate::formats::unreal::package::names::Name;

pub struct Writer<'a> {
    pub out: Vec<u8>,
    /// Finds a name in the package's table, or adds it.
    store: &'a mut dyn FnMut(&str) -> Result<Name>,
}

impl<'a> Writer<'a> {
    pub fn new(store: &'a mut dyn FnMut(&str) -> Result<Name>) -> Self {
        Self {
            out: Vec::new(),
            store,
        }
    }

    pub fn rows(&mut self, table: &Rows) -> Result<()> {
        self.count(table.rows.len());
        self.out.extend(table.curve_mode);
        for (name, row) in &table.rows {
            self.word(name)?;
            self.list(row)?;
        }
        Ok(())
    }

    pub fn list(&mut self, list: &List) -> Result<()> {
        match &list.framing {
            Framing::Tagged { end } => {
                for property in &list.properties {
                    self.tagged(property)?;
                }
                self.name(*end, "None")
            }
            Framing::Unversioned {
                slot_count,
                odd_header,
            } => {
                match odd_header {
                    Some(header) => self.out.extend(header),
                    None => runs::write(&mut self.out, &present(&list.properties), *slot_count),
                }
                let mut stored = list.properties.iter().filter(|property| !property.is_zero);
                stored.try_for_each(|property| self.value(&property.value))
            }
            Framing::Absent => Ok(()),
        }
    }

    fn tagged(&mut self, property: &Property) -> Result<()> {
        let Some(tag) = &property.field.tag else {
            fail!(Unsupported, "{} has no tag", property.field.label);
        };
        self.sized(tag, |writer| {
            match (&property.value, tag.truth, &tag.item_tag) {
                (Value::Bool(is_true), Some((at, bit)), _) => {
                    let at = writer.out.len() - tag.bytes.len() + at;
                    writer.out[at] |= bit * u8::from(*is_true);
                    Ok(())
                }
                (Value::Array(items), _, Some(item_tag)) => {
                    writer.count(items.len());
                    writer.sized(item_tag, |writer| writer.values(items))
                }
                (value, ..) => writer.value(value),
            }
        })
    }

    /// Writes a tag, and gives it the size of what `write` puts after it.
    fn sized(&mut self, tag: &Tag, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let size_at = self.out.len() + tag.size_at;
        self.out.extend(&tag.bytes);
        let start = self.out.len();
        write(self)?;
        self.put_size(size_at, start);
        Ok(())
    }

    fn put_size(&mut self, at: usize, start: usize) {
        let size = (self.out.len() - start) as u32;
        self.out[at..at + 4].copy_from_slice(&size.to_le_bytes());
    }

    pub fn value(&mut self, value: &Value) -> Result<()> {
        match value {
            Value::Bool(is_true) => self.out.push(u8::from(*is_true)),
            Value::WideBool(is_true) => self.bool(*is_true),
            Value::Number(number, bits) | Value::EnumNumber(number, bits, _) => {
                self.out.extend(&bits.to_le_bytes()[..number.size()]);
            }
            Value::Name(word) => self.word(word)?,
            Value::EnumName(word, _) => self.word(word)?,
            Value::String(string) => self.string(string),
            Value::Text(text) => self.text(text)?,
            Value::Object(reference) => self.reference(*reference),
            Value::SoftObject(path) => self.soft_path(path)?,
            Value::Guid(parts) => self.out.extend(parts.map(u32::to_le_bytes).as_flattened()),
            Value::Record(record, members) => {
                if record.has_cooked_flag {
                    self.bool(true);
                }
                self.values(members)?;
            }
            Value::List(list) => self.list(list)?,
            Value::Array(items) => {
                self.count(items.len());
                self.values(items)?;
            }
            Value::Numbers(number, bytes) => {
                self.count(bytes.len() / number.size());
                self.out.extend(bytes);
            }
            Value::Collection(collection) => self.collection(collection)?,
            Value::Optional(content) => {
                self.bool(content.is_some());
                if let Some(content) = content {
                    self.value(content)?;
                }
            }
            Value::Instanced(instanced) => self.instanced(instanced)?,
            Value::Opaque(opaque) => self.out.extend(&opaque.bytes),
        }
        Ok(())
    }

    fn values(&mut self, values: &[Value]) -> Result<()> {
        values.iter().try_for_each(|value| self.value(value))
    }

    fn collection(&mut self, collection: &Collection) -> Result<()> {
        match &collection.inheritance {
            Inheritance::Removes(keys) => {
                self.count(keys.len());
                self.values(keys)?;
            }
            Inheritance::ReplacesAll => self.out.extend((-1_i32).to_le_bytes()),
            Inheritance::Absent => {}
        }
        self.count(collection.keys.len());
        for (at, key) in collection.keys.iter().enumerate() {
            self.value(key)?;
            if let Some(value) = collection.values.get(at) {
                self.value(value)?;
            }
        }
        Ok(())
    }

    fn instanced(&mut self, instanced: &Instanced) -> Result<()> {
        self.out.extend(instanced.version);
        let Some((reference, value)) = &instanced.content else {
            self.out.extend([0; 8]);
            return Ok(());
        };
        self.reference(*reference);
        self.count(0);
        let start = self.out.len();
        self.value(value)?;
        self.put_size(start - 4, start);
        Ok(())
    }

    fn text(&mut self, text: &Text) -> Result<()> {
        self.out.extend(text.flags.to_le_bytes());
        match &text.history {
            History::Empty { has_bool } => {
                self.out.push(History::NONE);
                if *has_bool {
                    self.bool(false);
                }
            }
            History::Invariant(string) => {
                self.out.push(History::NONE);
                self.bool(true);
                self.string(string);
            }
            History::Base(strings) => {
                self.out.push(History::BASE);
                strings.iter().for_each(|string| self.string(string));
            }
            History::Table(table, key) => {
                self.out.push(History::TABLE);
                self.word(table)?;
                self.string(key);
            }
        }
        Ok(())
    }

    fn soft_path(&mut self, path: &SoftPath) -> Result<()> {
        match path {
            SoftPath::String(path) => self.string(path),
            SoftPath::Names {
                first,
                asset,
                sub_path,
            } => {
                self.word(first)?;
                if let Some(asset) = asset {
                    self.word(asset)?;
                }
                self.string(sub_path);
            }
        }
        Ok(())
    }

    fn string(&mut self, string: &StoredString) {
        let text = &string.text;
        match string.encoding {
            Encoding::Bare => {
                self.count(text.len());
                self.out.extend(text.as_bytes());
            }
            Encoding::Narrow => {
                let bytes = encoding_rs::mem::encode_latin1_lossy(text);
                self.count(bytes.len() + 1);
                self.out.extend(bytes.iter().chain(&[0]));
            }
            Encoding::Wide => {
                let units = text.encode_utf16().chain([0]);
                self.count(units.clone().count().wrapping_neg());
                self.out.extend(units.flat_map(u16::to_le_bytes));
            }
        }
    }

    fn word(&mut self, word: &Word) -> Result<()> {
        self.name(word.stored, &word.text)
    }

    fn name(&mut self, stored: Option<Name>, text: &str) -> Result<()> {
        let name = match stored {
            Some(name) => name,
            None => (self.store)(text)?,
        };
        self.out.extend(name.to_bytes());
        Ok(())
    }

    fn reference(&mut self, reference: Reference) {
        self.out.extend(reference.to_i32().to_le_bytes());
    }

    fn bool(&mut self, is_true: bool) {
        self.count(is_true.into());
    }

    fn count(&mut self, count: usize) {
        self.out.extend((count as u32).to_le_bytes());
    }
}

/// What the header of an unversioned list has to say of its properties.
pub fn present(properties: &[Property]) -> Vec<Present> {
    let describe = |property: &Property| Present {
        slot: property.slot,
        is_zero: property.is_zero,
    };
    properties.iter().map(describe).collect()
}
