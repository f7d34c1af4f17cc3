//! JSON as values.
//!
//! Each value is built from its type, its JSON, and the old value in the same place if there is
//! one. The old value gives what the JSON hides, so that what is unchanged comes out the same.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use super::json::Json;
use super::known::{Choices, Known};
use crate::base::error::{Result, fail};
use crate::formats::unreal::edit::Editor;
use crate::formats::unreal::linker::Linker;
use crate::formats::unreal::package::{Engine, Reference};
use crate::formats::unreal::properties::native;
use crate::formats::unreal::properties::read::{Object, Schemas};
use crate::formats::unreal::properties::references::References;
use crate::formats::unreal::properties::types::{Link, MAX_DEPTH, Number, Record, Type, bits_of};
use crate::formats::unreal::properties::value::{Instanced, Value, fingerprint};
use crate::formats::unreal::properties::write::Writer;

pub const OPEN_WIDTH: &str = "the mappings do not say whether this integer has 16 bits or 64; make \
    them with UE4SS or Dumper-7";

pub struct Builder<'a> {
    pub editor: Editor<'a>,
    pub linker: &'a Linker,
    /// Of the package as it was.
    pub references: &'a References<'a>,
    pub schemas: &'a dyn Schemas,
    pub engine: Engine,
    /// Whether the package may as well be of 5.0 as of 5.1, whose soft references differ.
    pub is_soft_path_in_doubt: bool,
    pub objects: &'a [Object],
    /// The export that is being built.
    pub export: usize,
    pub warnings: Vec<String>,
    pub memo: Memo<'a>,
}

/// What a builder works out only once, and only if an edit needs it.
#[derive(Default)]
pub struct Memo<'a> {
    known: OnceCell<Known<'a>>,
    pub choices: HashMap<Arc<Link>, Rc<Choices>>,
    /// The package's exports and imports, by their folded spellings.
    pub references: Option<HashMap<String, Reference>>,
    /// The classes, structs and enums that the edit has imported.
    pub imported: HashMap<Reference, Arc<Link>>,
    /// The values of unknown enums that have been looked for among the package's names.
    pub vetted: HashSet<String>,
    depth: usize,
}

impl<'a> Builder<'a> {
    pub fn known(&self) -> &Known<'a> {
        self.memo.known.get_or_init(|| Known::learn(self.objects))
    }

    pub fn warn(&mut self, json: Json, warning: impl std::fmt::Display) {
        /// Each costs a pass over the file, and nobody reads more.
        const MAX_WARNINGS: usize = 20;
        if self.warnings.len() < MAX_WARNINGS {
            self.warnings.push(json.refuse(warning).to_string());
        }
    }

    pub fn value(&mut self, ty: &Type, old: Option<&Value>, json: Json) -> Result<Value> {
        if self.memo.depth > MAX_DEPTH {
            return Err(json.refuse(format_args!("values nest past the limit of {MAX_DEPTH}")));
        }
        self.memo.depth += 1;
        let value = self.by_type(ty, old, json);
        self.memo.depth -= 1;
        value
    }

    fn by_type(&mut self, ty: &Type, old: Option<&Value>, json: Json) -> Result<Value> {
        let layout = native::resolve(ty, self.engine);
        let holds_opaque = matches!(old, Some(Value::Optional(Some(content))) if matches!(**content, Value::Opaque(_)));
        if let Some(mark) = opaque_mark(json).filter(|_| !holds_opaque) {
            return self.opaque(ty, old, mark);
        }
        // A struct with a layout of its own may still be stored as a list.
        if let (Type::Struct(_), Some(Value::List(list))) = (ty, old) {
            return Ok(Value::List(Box::new(self.list(
                &list.owner,
                Some(list),
                json,
            )?)));
        }
        match layout {
            Type::Struct(link) | Type::List(link) => {
                let list = self.list(link, old.and_then(Value::as_list), json)?;
                Ok(Value::List(Box::new(list)))
            }
            Type::Record(record) => self.record(record, old, json),
            Type::Array(item) => match **item {
                Type::Number(number) => self.numbers(number, old, json),
                _ => {
                    let old_items = match old {
                        Some(Value::Array(items)) => &items[..],
                        _ => &[],
                    };
                    Ok(Value::Array(
                        self.values(item, old_items, &json.items()?)?.into(),
                    ))
                }
            },
            Type::Set(key) => self.collection(key, None, true, old, json),
            Type::Map(key, value) => self.collection(key, Some(value), true, old, json),
            Type::Pairs(key, value) => self.collection(key, Some(value), false, old, json),
            Type::Optional(item) => self.optional(item, old, json),
            Type::Instanced => self.instanced(old, json),
            Type::ShortOrLong => self.short_or_long(old, json),
            Type::Text if json.is_object() => self.keyed_text(old, json),
            _ => self.leaf(layout, old, json.scalar()?, json),
        }
    }

    pub fn values(&mut self, ty: &Type, old: &[Value], items: &[Json]) -> Result<Vec<Value>> {
        let items = items.iter().enumerate();
        items
            .map(|(at, item)| self.value(ty, old.get(at), *item))
            .collect()
    }

    /// Only a value that was stored has shown how wide such an integer is.
    fn short_or_long(&mut self, old: Option<&Value>, json: Json) -> Result<Value> {
        match old {
            Some(Value::Number(width @ (Number::I16 | Number::I64), _)) => {
                self.value(&Type::Number(*width), old, json)
            }
            Some(zero) if json.text == "0" => Ok(zero.clone()),
            _ => Err(json.refuse(OPEN_WIDTH)),
        }
    }

    fn numbers(&mut self, number: Number, old: Option<&Value>, json: Json) -> Result<Value> {
        let mut old_items = match old {
            Some(Value::Numbers(_, bytes)) => bytes.chunks(number.size()),
            _ => [].chunks(1),
        };
        let mut bytes = Vec::new();
        for item in json.items()? {
            let old = old_items
                .next()
                .map(|it| Value::Number(number, bits_of(it)));
            let new = self.leaf(&Type::Number(number), old.as_ref(), item.scalar()?, item)?;
            if let Value::Number(_, bits) = new {
                bytes.extend(&bits.to_le_bytes()[..number.size()]);
            }
        }
        Ok(Value::Numbers(number, bytes.into()))
    }

    fn record(&mut self, record: &Arc<Record>, old: Option<&Value>, json: Json) -> Result<Value> {
        let old_members = match old {
            Some(Value::Record(_, members)) => &members[..],
            _ => &[],
        };
        let names = Vec::from_iter(record.members.iter().map(|(name, _)| *name));
        let mut members = Vec::with_capacity(names.len());
        for (at, json) in json.exactly(&names)?.into_iter().enumerate() {
            members.push(self.value(&record.members[at].1, old_members.get(at), json)?);
        }
        Ok(Value::Record(record.clone(), members.into()))
    }

    fn optional(&mut self, item: &Type, old: Option<&Value>, json: Json) -> Result<Value> {
        if json.is_null() {
            // One that is set to a null reference looks the same as one that is not set.
            let unchanged = old.filter(|old| old.is_null()).cloned();
            return Ok(unchanged.unwrap_or(Value::Optional(None)));
        }
        let old_content = match old {
            Some(Value::Optional(content)) => content.as_deref(),
            _ => None,
        };
        let content = self.value(item, old_content, json)?;
        Ok(Value::Optional(Some(Box::new(content))))
    }

    fn instanced(&mut self, old: Option<&Value>, json: Json) -> Result<Value> {
        let old = match old {
            Some(Value::Instanced(old)) => Some(&**old),
            _ => None,
        };
        let version = old.map_or_else(|| self.known().instanced_version, |old| old.version);
        let mut content = None;
        if !json.is_null() {
            let members = json.exactly(&["Struct", "Value"])?;
            let old = old.and_then(|old| old.content.as_ref());
            let old_struct = old.map(|(reference, _)| Value::Object(*reference));
            let new_struct = self.value(&Type::Object, old_struct.as_ref(), members[0])?;
            let Value::Object(reference @ (Reference::Import(_) | Reference::Export(_))) =
                new_struct
            else {
                return Err(members[0].expected("the path of a struct"));
            };
            let link = match self.memo.imported.get(&reference) {
                Some(link) => link.clone(),
                None => self.references.link(reference)?,
            };
            let old_value = old
                .filter(|(it, _)| *it == reference)
                .map(|(_, value)| value);
            let value = self.value(&Type::Struct(link), old_value, members[1])?;
            content = Some((reference, value));
        }
        Ok(Value::Instanced(Box::new(Instanced { version, content })))
    }

    /// Finds the bytes that `mark` stands for.
    fn opaque(&mut self, ty: &Type, old: Option<&Value>, mark: Json) -> Result<Value> {
        let wanted = mark.string()?;
        // The view may be of a release, or of a mount without mappings, that understood less.
        if let Some(old) = old {
            let mut no_new_names = |name: &str| fail!(Unsupported, "{name} is a new name");
            let mut writer = Writer::new(&mut no_new_names);
            if writer.value(old).is_ok() && fingerprint(&writer.out) == wanted {
                return Ok(old.clone());
            }
        }
        let alike = self.known().opaque(&wanted);
        let content_type = match ty {
            Type::Optional(item) => Some(&**item),
            _ => None,
        };
        for opaque in alike {
            let value = Value::opaque(&opaque.ty, &opaque.bytes);
            if opaque.ty == *ty {
                return Ok(value);
            }
            if Some(&opaque.ty) == content_type {
                return Ok(Value::Optional(Some(Box::new(value))));
            }
        }
        Err(mark.refuse(match alike {
            [] => "the package has no such opaque value; keep it as it was, or remove it",
            _ => "an opaque value can only be copied to a place of the same type",
        }))
    }
}

/// The string in `{"$opaque": "..."}`.
fn opaque_mark(json: Json) -> Option<Json> {
    /// Room for the mark and any indentation, which spares larger objects a second parse.
    const LONGEST: usize = 1 << 10;
    let may_be_mark = json.is_object() && json.text.len() < LONGEST && json.text.contains("opaque");
    may_be_mark.then(|| json.member("$opaque"))?
}
