//! The values that hold no others: numbers, strings, texts and enums.

use std::sync::Arc;

use super::build::Builder;
use super::json::{Json, Scalar};
use crate::base::error::Result;
use crate::formats::unreal::package::Engine;
use crate::formats::unreal::properties::labels::nearest;
use crate::formats::unreal::properties::show::spelling;
use crate::formats::unreal::properties::types::{Enumeration, Link, Number, Type, short_name};
use crate::formats::unreal::properties::value::{History, StoredString, Text, Value, Word};

/// The flag of a text that is the same in every language.
const IS_CULTURE_INVARIANT: u32 = 2;

impl Builder<'_> {
    /// `json` is where the `scalar` stands, for messages.
    pub fn leaf(
        &mut self,
        ty: &Type,
        old: Option<&Value>,
        scalar: Scalar,
        json: Json,
    ) -> Result<Value> {
        if let Some(old) = self.unchanged(old, &scalar)? {
            return Ok(old);
        }
        let string = || match &scalar {
            Scalar::String(text) => without_nul(text, json),
            _ => Err(json.expected("a string")),
        };
        let bool = || match scalar {
            Scalar::Bool(is_true) => Ok(is_true),
            _ => Err(json.expected("true or false")),
        };
        Ok(match ty {
            Type::Bool => Value::Bool(bool()?),
            Type::WideBool => Value::WideBool(bool()?),
            Type::Number(number) => {
                let bits = bits(*number, &scalar, json)?;
                self.warn_of_rounding(old, bits, json);
                Value::Number(*number, bits)
            }
            Type::Name => Value::Name(new_word(string()?, json)?),
            Type::String => Value::String(StoredString::new(string()?)),
            Type::AnsiString if !string()?.is_ascii() => return Err(json.expected("ASCII")),
            Type::Utf8String | Type::AnsiString => Value::String(StoredString::bare(string()?)),
            Type::Text => Value::Text(Box::new(self.plain_text(old, string()?))),
            Type::Guid => Value::Guid(guid(&scalar).ok_or_else(|| json.expected("32 hex digits"))?),
            Type::NamedByte(names) => enum_number(Number::U8, Some(names.clone()), &scalar, json)?,
            Type::Enum(link, _) => self.enum_name(link, &scalar, json)?,
            Type::Object | Type::Interface => Value::Object(self.reference(old, &scalar, json)?),
            Type::SoftObject | Type::PresumedSoftObject | Type::AssetObject => {
                Value::SoftObject(Box::new(self.soft_path(ty, &scalar, json)?))
            }
            Type::UnstatedByte(_) | Type::UnstatedStruct(_) => {
                return Err(json.refuse_without_mappings(
                    "only the game's .usmap file says what this container holds",
                ));
            }
            _ => return Err(json.expected("an $opaque value, since its layout is not known")),
        })
    }

    /// Tools that hold every number in a double change large integers that nobody has touched.
    fn warn_of_rounding(&mut self, old: Option<&Value>, bits: u64, json: Json) {
        let Some(&Value::Number(number @ (Number::I64 | Number::U64), old_bits)) = old else {
            return;
        };
        let (old, new) = (number.integer(old_bits), number.integer(bits));
        if old != new && old as f64 == new as f64 {
            let why = "a tool such as jq 1.6 may have rounded it; if so, put the old value back";
            self.warn(json, format_args!("{old} has become {new}: {why}"));
        }
    }

    /// The old value, if it is shown as the same string or as `null`.
    fn unchanged(&self, old: Option<&Value>, scalar: &Scalar) -> Result<Option<Value>> {
        let Some(old) = old else {
            return Ok(None);
        };
        let is_same = match scalar {
            Scalar::Null => old.is_null(),
            Scalar::String(text) => spelling(old, self.references)?.as_ref() == Some(text),
            _ => false,
        };
        Ok(is_same.then(|| old.clone()))
    }

    /// Builds a value that lies directly in an unversioned list, where an enum is a number.
    pub fn unversioned_value(
        &mut self,
        ty: &Type,
        old: Option<&Value>,
        json: Json,
    ) -> Result<Value> {
        let Type::Enum(link, number) = ty else {
            return self.value(ty, old, json);
        };
        let scalar = json.scalar()?;
        if let Some(old) = self.unchanged(old, &scalar)? {
            return Ok(old);
        }
        check_prefix(link, &scalar, json)?;
        enum_number(*number, self.schemas.enumeration(link)?, &scalar, json)
    }

    fn enum_name(&mut self, link: &Arc<Link>, scalar: &Scalar, json: Json) -> Result<Value> {
        check_prefix(link, scalar, json)?;
        let names = self.schemas.enumeration(&*self.locate(link)?)?;
        let name = match (&names, scalar) {
            // The engine stores this for a number that has no name.
            (_, Scalar::String(text)) if text == "None" && !has_entry(&names, text) => {
                return Ok(Value::EnumName(Box::new(Word::none()), link.clone()));
            }
            (Some(names), _) => entry(names, scalar, json)?.1,
            (None, Scalar::String(text)) => text,
            (None, _) => return Err(json.expected("the name of one of the enum's values")),
        };
        let name = match self.known().prefix(link) {
            Some(prefix) => format!("{prefix}{}", short_name(name)),
            None => name.to_owned(),
        };
        let word = new_word(&name, json)?;
        let mut stored_names = self.references.package.names.texts();
        let needs_vetting = names.is_none() && self.memo.vetted.insert(name.clone());
        if needs_vetting && !stored_names.any(|stored| stored.eq_ignore_ascii_case(&name)) {
            let why =
                "is new to the package, and only a .usmap file can tell whether the enum has it";
            self.warn(json, format_args!("{name} {why}"));
        }
        Ok(Value::EnumName(Box::new(word), link.clone()))
    }

    fn plain_text(&self, old: Option<&Value>, string: &str) -> Text {
        let string = StoredString::new(string);
        let was_invariant =
            matches!(old, Some(Value::Text(old)) if matches!(old.history, History::Invariant(_)));
        // In UE4 the layout of an invariant text depends on the version, and the other's does not.
        let history = match was_invariant || self.engine >= Engine(5, 0) {
            true => History::Invariant(string),
            false => History::Base([StoredString::new(""), StoredString::new(""), string]),
        };
        Text {
            flags: IS_CULTURE_INVARIANT,
            history,
        }
    }

    /// Builds a text that has a key, by which the game finds its translation.
    pub fn keyed_text(&mut self, old: Option<&Value>, json: Json) -> Result<Value> {
        let old = match old {
            Some(Value::Text(old)) if old.plain().is_none() => Some(&**old),
            _ => None,
        };
        let old_history = old.map(|old| &old.history);
        let string = |json: Json, old: Option<&StoredString>| -> Result<StoredString> {
            let text = json.string()?;
            match old.filter(|old| *old.text == *text) {
                Some(old) => Ok(old.clone()),
                None => without_nul(&text, json).map(StoredString::new),
            }
        };
        let history = if json.member("TableId").is_some() {
            let members = json.exactly(&["TableId", "Key"])?;
            let table = members[0].string()?;
            match old_history {
                Some(History::Table(old_table, old_key)) if *old_table.text == *table => {
                    History::Table(old_table.clone(), string(members[1], Some(old_key))?)
                }
                _ => History::Table(new_word(&table, members[0])?, string(members[1], None)?),
            }
        } else {
            let members = json.exactly(&["Namespace", "Key", "SourceString"])?;
            let part = |at: usize| match old_history {
                Some(History::Base(old)) => string(members[at], Some(&old[at])),
                _ => string(members[at], None),
            };
            History::Base([part(0)?, part(1)?, part(2)?])
        };
        let flags = old.map_or(0, |old| old.flags);
        Ok(Value::Text(Box::new(Text { flags, history })))
    }
}

pub fn without_nul<'a>(text: &'a str, json: Json) -> Result<&'a str> {
    match text.contains('\0') {
        true => Err(json.refuse("the engine's strings cannot hold a NUL")),
        false => Ok(text),
    }
}

pub fn new_word(text: &str, json: Json) -> Result<Word> {
    const LONGEST_NAME: usize = 1023;
    if text.encode_utf16().count() > LONGEST_NAME {
        return Err(json.refuse(format_args!("a name has at most {LONGEST_NAME} characters")));
    }
    Ok(match without_nul(text, json)? {
        "" => Word::none(),
        text => Word::new(text),
    })
}

fn bits(number: Number, scalar: &Scalar, json: Json) -> Result<u64> {
    if !number.is_float() {
        return integer_bits(number, scalar, json);
    }
    let (text, is_word) = match scalar {
        Scalar::Number(digits) => (*digits, false),
        Scalar::String(word) if matches!(&**word, "NaN" | "Infinity" | "-Infinity") => {
            (&**word, true)
        }
        _ => return Err(json.expected("a number")),
    };
    let bits = match number {
        Number::F32 => {
            let float = text
                .parse()
                .ok()
                .filter(|it: &f32| is_word || it.is_finite());
            float.map(|float| float.to_bits().into())
        }
        _ => {
            let float = text
                .parse()
                .ok()
                .filter(|it: &f64| is_word || it.is_finite());
            float.map(f64::to_bits)
        }
    };
    bits.ok_or_else(|| {
        json.expected(format_args!(
            "a number that fits in {} bytes",
            number.size()
        ))
    })
}

fn integer_bits(number: Number, scalar: &Scalar, json: Json) -> Result<u64> {
    let width = 8 * number.size();
    let range = match number.is_signed() {
        true => -(1_i128 << (width - 1))..=(1 << (width - 1)) - 1,
        false => 0..=(1_i128 << width) - 1,
    };
    match integer(scalar).filter(|integer| range.contains(integer)) {
        Some(integer) => Ok(integer as u64 & u64::MAX >> (64 - width)),
        None => {
            let (least, most) = range.into_inner();
            Err(json.expected(format_args!("a whole number from {least} to {most}")))
        }
    }
}

/// Tools write `3.0` and `1e+17` for integers too. Each counts by its digits, with no rounding.
fn integer(scalar: &Scalar) -> Option<i128> {
    let Scalar::Number(text) = scalar else {
        return None;
    };
    if let Ok(integer) = text.parse() {
        return Some(integer);
    }
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let fraction = fraction.trim_end_matches('0');
    let digits: i128 = format!("{whole}{fraction}").parse().ok()?;
    let exponent = i64::from(exponent.parse::<i32>().ok()?) - fraction.len() as i64;
    let scale = 10_i128.checked_pow(exponent.unsigned_abs().try_into().ok()?)?;
    match exponent {
        0.. => digits.checked_mul(scale),
        _ => (digits % scale == 0).then(|| digits / scale),
    }
}

fn guid(scalar: &Scalar) -> Option<[u32; 4]> {
    let Scalar::String(text) = scalar else {
        return None;
    };
    let bytes: [u8; 16] = hex::decode(&**text).ok()?.try_into().ok()?;
    let (words, _) = bytes.as_chunks();
    Some([0, 1, 2, 3].map(|at| u32::from_be_bytes(words[at])))
}

fn enum_number(
    number: Number,
    names: Option<Arc<Enumeration>>,
    scalar: &Scalar,
    json: Json,
) -> Result<Value> {
    let bits = match (&names, scalar) {
        (Some(names), Scalar::String(_)) => {
            let value = entry(names, scalar, json)?.0.to_string();
            integer_bits(number, &Scalar::Number(&value), json)?
        }
        _ => integer_bits(number, scalar, json)?,
    };
    Ok(Value::EnumNumber(number, bits, names))
}

fn has_entry(names: &Option<Arc<Enumeration>>, wanted: &str) -> bool {
    let mut entries = names.iter().flat_map(|names| names.entries());
    entries.any(|(_, name)| short_name(name) == wanted)
}

/// The value and the full name of the entry that a name or a number stands for.
fn entry<'a>(names: &'a Enumeration, scalar: &Scalar, json: Json) -> Result<(i64, &'a str)> {
    let wanted = match scalar {
        Scalar::String(text) => short_name(text),
        _ => "",
    };
    let number = integer(scalar);
    let is_wanted = |(value, name): &&(i64, Arc<str>)| match number {
        Some(number) => number == i128::from(*value),
        None => short_name(name).eq_ignore_ascii_case(wanted),
    };
    if let Some((value, name)) = names.entries().iter().find(is_wanted) {
        return Ok((*value, name));
    }
    let known = names.entries().iter().map(|(_, name)| short_name(name));
    let known = nearest(wanted, known);
    Err(json.refuse(format_args!("the enum has no such value; it has {known}")))
}

/// Refuses `EOther::Melee` for a value of `EKind`.
fn check_prefix(link: &Link, scalar: &Scalar, json: Json) -> Result<()> {
    match scalar {
        Scalar::String(text) if link.has_name() => match text.rsplit_once("::") {
            Some((prefix, _)) if !prefix.eq_ignore_ascii_case(&link.name) => Err(json.refuse(
                format_args!("this is a value of {}, not of {prefix}", link.name),
            )),
            _ => Ok(()),
        },
        _ => Ok(()),
    }
}
