//! Translated strings, which name a text of a `.loca` by its handle.
//!
//! Older files store the untranslated text before the handle, and newer ones a version. The type
//! `TranslatedFSString` goes on with arguments, each of which holds another such string.

use super::numbers;
use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};
use crate::formats::common::xml::{Element, Reader, Writer};
use crate::formats::larian::lsf::Form;

const MAX_LEVELS: u32 = 32;

/// What both kinds start with. A file has either the version or the text.
struct Head<'a> {
    version: u16,
    text: &'a [u8],
    handle: &'a [u8],
}

/// Adds a `TranslatedString` to the element that was just opened.
pub fn show_plain(value: &mut Cursor, form: Form, xml: &mut Writer) -> Result<()> {
    let has_version = form.versions_strings(false);
    let head = read_head(value, has_version)?;
    xml.attribute("handle", head.handle);
    match has_version {
        true => xml.number("version", head.version),
        false => xml.attribute("value", head.text),
    }
    Ok(())
}

/// Adds a `TranslatedFSString` to the element that was just opened.
pub fn show_with_arguments(value: &mut Cursor, form: Form, xml: &mut Writer) -> Result<()> {
    let string = WithArguments::read(value, form.versions_strings(true), 0)?;
    string.show(xml)
}

/// An argument's value is stored after its string and shown before it, so all is read first.
struct WithArguments<'a> {
    head: Head<'a>,
    arguments: Vec<Argument<'a>>,
}

struct Argument<'a> {
    key: &'a [u8],
    string: WithArguments<'a>,
    value: &'a [u8],
}

impl<'a> WithArguments<'a> {
    fn read(value: &mut Cursor<'a>, has_version: bool, level: u32) -> Result<Self> {
        check_level(level)?;
        let head = read_head(value, has_version)?;
        let count = value.u32()?;
        let arguments = value.repeat(count, |value| {
            Ok(Argument {
                key: read_text(value)?,
                string: Self::read(value, has_version, level + 1)?,
                value: read_text(value)?,
            })
        })?;
        Ok(Self { head, arguments })
    }

    fn show(&self, xml: &mut Writer) -> Result<()> {
        xml.attribute("value", self.head.text);
        xml.attribute("handle", self.head.handle);
        if self.head.version != 0 {
            xml.number("version", self.head.version);
        }
        xml.number("arguments", self.arguments.len() as u64);
        if self.arguments.is_empty() {
            return Ok(());
        }
        xml.start("arguments")?;
        for argument in &self.arguments {
            xml.start("argument")?;
            xml.attribute("key", argument.key);
            xml.attribute("value", argument.value);
            xml.start("string")?;
            argument.string.show(xml)?;
            xml.end();
            xml.end();
        }
        xml.end();
        Ok(())
    }
}

fn read_head<'a>(value: &mut Cursor<'a>, has_version: bool) -> Result<Head<'a>> {
    let (version, text) = match has_version {
        true => (value.u16()?, &[][..]),
        false => (0, read_text(value)?),
    };
    Ok(Head {
        version,
        text,
        handle: read_text(value)?,
    })
}

fn read_text<'a>(value: &mut Cursor<'a>) -> Result<&'a [u8]> {
    let len = value.u32()?;
    Ok(without_nuls(value.take(len.into())?))
}

/// A stored string ends in a NUL, and sometimes in several.
pub fn without_nuls(mut stored: &[u8]) -> &[u8] {
    while let [text @ .., 0] = stored {
        stored = text;
    }
    stored
}

/// The bytes of the `TranslatedString` that `element` describes. The element is closed.
pub fn parse_plain(element: &Element, form: Form, xml: &mut Reader) -> Result<Vec<u8>> {
    let stored = parse_head(element, form.versions_strings(false), xml)?;
    xml.end()?;
    Ok(stored)
}

/// Parses a `TranslatedFSString`, which lies inside `level` others.
pub fn parse_with_arguments(
    element: &Element,
    form: Form,
    xml: &mut Reader,
    level: u32,
) -> Result<Vec<u8>> {
    check_level(level)?;
    let mut stored = parse_head(element, form.versions_strings(true), xml)?;
    let mut arguments = Vec::new();
    while next_named("arguments", xml)?.is_some() {
        while let Some(argument) = next_named("argument", xml)? {
            let Some(string) = next_named("string", xml)? else {
                fail!(Damaged, "an <argument> needs a <string> inside");
            };
            let mut bytes = stored_text(argument.require("key")?);
            bytes.extend(parse_with_arguments(&string, form, xml, level + 1)?);
            bytes.extend(stored_text(argument.get("value").unwrap_or_default()));
            arguments.push(bytes);
            xml.end()?;
        }
    }
    stored.extend((arguments.len() as u32).to_le_bytes());
    stored.extend(arguments.concat());
    Ok(stored)
}

fn next_named(name: &str, xml: &mut Reader) -> Result<Option<Element>> {
    match xml.next_child()? {
        Some(child) if child.name != name => Err(child.unexpected()),
        child => Ok(child),
    }
}

fn parse_head(element: &Element, has_version: bool, xml: &mut Reader) -> Result<Vec<u8>> {
    let text = element.get("value").unwrap_or_default();
    let version: u16 = numbers::whole(element.get("version").unwrap_or_default())?;
    if has_version && !text.is_empty() {
        xml.warn("the value of a translated string is left out; its text belongs in a .loca");
    }
    let mut stored = match has_version {
        true => version.to_le_bytes().to_vec(),
        false => stored_text(text),
    };
    stored.extend(stored_text(element.require("handle")?));
    Ok(stored)
}

fn stored_text(text: &str) -> Vec<u8> {
    let len = text.len() as u32 + 1;
    [&len.to_le_bytes(), text.as_bytes(), &[0]].concat()
}

fn check_level(level: u32) -> Result<()> {
    if level >= MAX_LEVELS {
        fail!(
            Unsupported,
            "its arguments nest past the limit of {MAX_LEVELS} levels"
        );
    }
    Ok(())
}
