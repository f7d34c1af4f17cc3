//! Values as JSON. `docs/unreal-json.md` promises this form to users.

use std::borrow::Cow;

use super::labels;
use super::references::References;
use super::types::{Number, Record, bits_of, short_name};
use super::value::{Collection, History, List, Rows, Shape, Text, Value, fingerprint};
use crate::base::error::{Error, Result, error};
use crate::base::limits;

/// The string that a value is shown as. `None` if it is shown as anything else.
pub fn spelling<'a>(value: &'a Value, references: &'a References) -> Result<Option<Cow<'a, str>>> {
    Ok(match value {
        Value::Name(word) => Some(Cow::from(&*word.text)),
        Value::String(string) => Some(Cow::from(&*string.text)),
        Value::Text(text) => text.plain().map(Cow::from),
        Value::EnumName(word, _) => Some(short_name(&word.text).into()),
        Value::EnumNumber(number, bits, Some(names)) => {
            let name = names.name_of(number.integer(*bits));
            name.map(|name| short_name(name).into())
        }
        Value::Object(reference) => references.spell(*reference)?,
        Value::SoftObject(path) => path.spell().map(Cow::from),
        Value::Guid([a, b, c, d]) => Some(format!("{a:08X}{b:08X}{c:08X}{d:08X}").into()),
        Value::Number(Number::F32, bits) => word_for(f32::from_bits(*bits as u32).into()),
        Value::Number(Number::F64, bits) => word_for(f64::from_bits(*bits)),
        _ => None,
    })
}

/// JSON has no numbers for these.
fn word_for(float: f64) -> Option<Cow<'static, str>> {
    match float {
        f64::INFINITY => Some("Infinity".into()),
        f64::NEG_INFINITY => Some("-Infinity".into()),
        _ => float.is_nan().then_some("NaN".into()),
    }
}

/// A key as the name of a member. `None` unless it is shown as a string or an integer.
pub fn key_text<'a>(key: &'a Value, references: &'a References) -> Result<Option<Cow<'a, str>>> {
    Ok(spelling(key, references)?.or_else(|| match key {
        Value::Number(number, bits) | Value::EnumNumber(number, bits, _) if !number.is_float() => {
            Some(number.integer(*bits).to_string().into())
        }
        _ => None,
    }))
}

/// The members of a map that is shown as an object.
pub fn key_labels<'a>(keys: &'a [Value], references: &'a References) -> Result<Vec<Cow<'a, str>>> {
    let texts = keys.iter().map(|key| key_text(key, references));
    let texts = texts.collect::<Result<Vec<_>>>()?;
    let texts = texts.into_iter().map(Option::unwrap_or_default);
    Ok(labels::distinct(texts.map(labels::escape)))
}

/// One member at the top of the JSON.
pub struct Shown<'a> {
    pub properties: Option<&'a List>,
    pub rows: Option<&'a Rows>,
    pub unread: Option<&'a Error>,
    pub native_bytes: u64,
}

/// Writes the JSON of a package, an export at a time.
pub struct Printer<'a> {
    references: &'a References<'a>,
    out: Vec<u8>,
    depth: usize,
    /// Whether the innermost open container stays on one line.
    is_inline: bool,
    /// Whether that container has nothing in it yet.
    is_empty: bool,
}

impl<'a> Printer<'a> {
    pub fn new(references: &'a References<'a>) -> Self {
        let mut out = Vec::with_capacity(2 << 10);
        out.push(b'{');
        Self {
            references,
            out,
            depth: 1,
            is_inline: false,
            is_empty: true,
        }
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.close(b'}');
        self.out.push(b'\n');
        self.out.shrink_to_fit();
        self.out
    }

    pub fn export(&mut self, index: usize, shown: &Shown) -> Result<()> {
        let references = self.references;
        let class = references.package.export(index)?.class;
        self.key(&references.exports()?[index])?;
        self.container(*b"{}", false, |printer| {
            printer.member("Class", &Value::Object(class))?;
            if let Some(list) = shown.properties {
                printer.key("Properties")?;
                printer.list(list)?;
            }
            if let Some(rows) = shown.rows {
                printer.key("Rows")?;
                printer.rows(rows)?;
            }
            if let Some(why) = shown.unread {
                printer.string_member("$unread", &why.to_string())?;
            }
            if shown.native_bytes > 0 {
                printer.key("$native")?;
                printer.scalar(&shown.native_bytes)?;
            }
            Ok(())
        })
    }

    fn rows(&mut self, table: &Rows) -> Result<()> {
        self.container(*b"{}", false, |printer| {
            for (label, (_, row)) in table.labels().iter().zip(&table.rows) {
                printer.key(label)?;
                printer.list(row)?;
            }
            Ok(())
        })
    }

    fn list(&mut self, list: &List) -> Result<()> {
        self.container(*b"{}", false, |printer| {
            for (label, property) in list.labels().iter().zip(&list.properties) {
                printer.member(label, &property.value)?;
            }
            Ok(())
        })
    }

    fn value(&mut self, value: &Value) -> Result<()> {
        if let Some(text) = spelling(value, self.references)? {
            return self.scalar(&text);
        }
        match value {
            Value::Bool(is_true) | Value::WideBool(is_true) => self.scalar(is_true),
            Value::Number(number, bits) | Value::EnumNumber(number, bits, _) => match number {
                Number::F32 => self.scalar(&f32::from_bits(*bits as u32)),
                Number::F64 => self.scalar(&f64::from_bits(*bits)),
                Number::U64 => self.scalar(bits),
                _ => self.scalar(&(number.integer(*bits) as i64)),
            },
            Value::Text(text) => self.text(text),
            Value::Record(record, members) => self.record(record, members),
            Value::List(list) => self.list(list),
            Value::Array(items) => self.array(items),
            Value::Numbers(number, bytes) => self.container(*b"[]", true, |printer| {
                for item in bytes.chunks(number.size()) {
                    printer.item(&Value::Number(*number, bits_of(item)))?;
                }
                Ok(())
            }),
            Value::Collection(collection) if collection.removed().is_empty() => {
                self.entries(collection)
            }
            Value::Collection(collection) => self.container(*b"{}", false, |printer| {
                printer.key("$removed")?;
                printer.array(collection.removed())?;
                printer.key("$items")?;
                printer.entries(collection)
            }),
            Value::Optional(Some(content)) => self.value(content),
            Value::Instanced(instanced) => match &instanced.content {
                Some((reference, content)) => self.container(*b"{}", false, |printer| {
                    printer.member("Struct", &Value::Object(*reference))?;
                    printer.member("Value", content)
                }),
                None => self.scalar(&()),
            },
            Value::Opaque(opaque) => self.container(*b"{}", true, |printer| {
                printer.string_member("$opaque", &fingerprint(&opaque.bytes))
            }),
            _ => self.scalar(&()),
        }
    }

    fn text(&mut self, text: &Text) -> Result<()> {
        self.container(*b"{}", true, |printer| match &text.history {
            History::Base([namespace, key, source]) => {
                printer.string_member("Namespace", &namespace.text)?;
                printer.string_member("Key", &key.text)?;
                printer.string_member("SourceString", &source.text)
            }
            History::Table(table, key) => {
                printer.string_member("TableId", &table.text)?;
                printer.string_member("Key", &key.text)
            }
            History::Empty { .. } | History::Invariant(_) => Ok(()),
        })
    }

    fn record(&mut self, record: &Record, members: &[Value]) -> Result<()> {
        let is_container =
            |member: &Value| matches!(member, Value::Array(_) | Value::Collection(_));
        self.container(*b"{}", !members.iter().any(is_container), |printer| {
            let mut shown = record.shown.iter();
            shown.try_for_each(|&at| printer.member(record.members[at].0, &members[at]))
        })
    }

    fn array(&mut self, items: &[Value]) -> Result<()> {
        let is_inline = items.iter().all(|item| matches!(item, Value::Number(..)));
        self.container(*b"[]", is_inline, |printer| {
            items.iter().try_for_each(|item| printer.item(item))
        })
    }

    fn entries(&mut self, map: &Collection) -> Result<()> {
        match map.shape {
            Shape::Set => self.array(&map.keys),
            Shape::Object => self.container(*b"{}", false, |printer| {
                let labels = key_labels(&map.keys, printer.references)?;
                let mut entries = labels.iter().zip(&map.values);
                entries.try_for_each(|(label, value)| printer.member(label, value))
            }),
            Shape::Pairs => self.container(*b"[]", false, |printer| {
                for (key, value) in map.keys.iter().zip(&map.values) {
                    printer.separate()?;
                    printer.container(*b"{}", false, |printer| {
                        printer.member("Key", key)?;
                        printer.member("Value", value)
                    })?;
                }
                Ok(())
            }),
        }
    }

    fn container(
        &mut self,
        [opening, closing]: [u8; 2],
        is_inline: bool,
        fill: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let outer_is_inline = std::mem::replace(&mut self.is_inline, is_inline);
        self.out.push(opening);
        self.depth += 1;
        self.is_empty = true;
        fill(self)?;
        self.close(closing);
        self.is_inline = outer_is_inline;
        Ok(())
    }

    fn close(&mut self, bracket: u8) {
        self.depth -= 1;
        if !self.is_empty && !self.is_inline {
            self.new_line();
        }
        self.out.push(bracket);
        self.is_empty = false;
    }

    /// Makes way for the next member or item.
    fn separate(&mut self) -> Result<()> {
        match (self.is_empty, self.is_inline) {
            (true, _) => {}
            (false, true) => self.out.extend(b", "),
            (false, false) => self.out.push(b','),
        }
        if !self.is_inline {
            self.new_line();
        }
        self.is_empty = false;
        limits::check_view(self.out.len() as u64)
    }

    fn new_line(&mut self) {
        self.out.push(b'\n');
        self.out.resize(self.out.len() + 2 * self.depth, b' ');
    }

    fn key(&mut self, label: &str) -> Result<()> {
        self.separate()?;
        self.scalar(label)?;
        self.out.extend(b": ");
        Ok(())
    }

    fn item(&mut self, value: &Value) -> Result<()> {
        self.separate()?;
        self.value(value)
    }

    fn member(&mut self, label: &str, value: &Value) -> Result<()> {
        self.key(label)?;
        self.value(value)
    }

    fn string_member(&mut self, label: &str, text: &str) -> Result<()> {
        self.key(label)?;
        self.scalar(text)
    }

    fn scalar(&mut self, scalar: &(impl serde::Serialize + ?Sized)) -> Result<()> {
        serde_json::to_writer(&mut self.out, scalar).map_err(|cause| error!(Damaged, "{cause}"))
    }
}
