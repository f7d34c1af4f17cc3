//! JSON as it was saved, parsed one level at a time.
//!
//! A value is a piece of the text. So a number keeps its digits until its type is known, no second
//! copy of a large table is built, and an error can work out its line and pointer afterwards.

use std::borrow::Cow;
use std::fmt::{self, Display};

use serde::Deserialize;
use serde::de::{MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::base::error::{Error, Result, error};
use crate::base::text::printable;
use crate::formats::unreal::properties::labels;

#[derive(Clone, Copy)]
pub struct Json<'a> {
    /// The whole file.
    document: &'a str,
    pub text: &'a str,
}

pub type Member<'a> = (Cow<'a, str>, Json<'a>);

/// A value that holds no others, or the name of a member that stands for one.
pub enum Scalar<'a> {
    Null,
    Bool(bool),
    Number(&'a str),
    String(Cow<'a, str>),
    Container,
}

impl<'a> Json<'a> {
    pub fn parse(document: &'a str) -> Result<Self> {
        match serde_json::from_str::<&RawValue>(document) {
            Ok(value) => Ok(Self {
                document,
                text: value.get(),
            }),
            Err(_) if document.trim().is_empty() => Err(error!(
                Damaged,
                "it is empty; save it again, or delete it to keep the original"
            )),
            Err(cause) => Err(error!(Damaged, "it is not JSON: {cause}")),
        }
    }

    fn part(self, value: &'a RawValue) -> Self {
        Self {
            text: value.get(),
            ..self
        }
    }

    pub fn is_object(self) -> bool {
        self.text.starts_with('{')
    }

    pub fn is_array(self) -> bool {
        self.text.starts_with('[')
    }

    pub fn is_null(self) -> bool {
        self.text == "null"
    }

    pub fn scalar(self) -> Result<Scalar<'a>> {
        Ok(match self.text.as_bytes().first() {
            Some(b'n') => Scalar::Null,
            Some(b't') => Scalar::Bool(true),
            Some(b'f') => Scalar::Bool(false),
            Some(b'"') => Scalar::String(self.string()?),
            Some(b'{' | b'[') => Scalar::Container,
            _ => Scalar::Number(self.text),
        })
    }

    pub fn string(self) -> Result<Cow<'a, str>> {
        let text = serde_json::from_str(self.text).map_err(|_| self.expected("a string"));
        text.map(|Text(text)| text)
    }

    pub fn items(self) -> Result<Vec<Self>> {
        let items: Vec<_> =
            serde_json::from_str(self.text).map_err(|_| self.expected("an array"))?;
        Ok(items.into_iter().map(|item| self.part(item)).collect())
    }

    /// The members in the file's order. A name that repeats is refused.
    pub fn members(self) -> Result<Vec<Member<'a>>> {
        let members = self
            .all_members()
            .ok_or_else(|| self.expected("an object"))?;
        let names = Vec::from_iter(members.iter().map(|(name, _)| name));
        match labels::first_repeat(&names) {
            Some(at) => Err(members[at].1.repeated()),
            None => Ok(members),
        }
    }

    fn all_members(self) -> Option<Vec<Member<'a>>> {
        let Members(members) = serde_json::from_str(self.text).ok()?;
        let members = members.into_iter();
        Some(
            members
                .map(|(Text(name), value)| (name, self.part(value)))
                .collect(),
        )
    }

    /// The values of an object that must have just these members, in any case and order.
    pub fn exactly(self, names: &[&str]) -> Result<Vec<Self>> {
        let expected = || self.expected(format_args!("an object of {}", names.join(", ")));
        if !self.is_object() {
            return Err(expected());
        }
        let members = self.members()?;
        let find = |name: &&str| {
            let found = members.iter().find(|(it, _)| it.eq_ignore_ascii_case(name));
            found.map(|(_, value)| *value)
        };
        let values: Option<Vec<_>> = names.iter().map(find).collect();
        values
            .filter(|_| members.len() == names.len())
            .ok_or_else(expected)
    }

    /// The member with this name, in any case, if this is an object that has it.
    pub fn member(self, name: &str) -> Option<Self> {
        let members = self.all_members()?;
        let (_, value) = members
            .iter()
            .find(|(it, _)| it.eq_ignore_ascii_case(name))?;
        Some(*value)
    }

    /// An error that says where this value is.
    pub fn refuse(self, why: impl Display) -> Error {
        self.blame(error!(Damaged, "{}", printable(&why.to_string())))
    }

    pub fn refuse_without_mappings(self, why: impl Display) -> Error {
        self.blame(error!(NeedsMappings, "{}", printable(&why.to_string())))
    }

    pub fn expected(self, what: impl Display) -> Error {
        self.refuse(format_args!(
            "{} does not fit: it must be {what}",
            self.excerpt()
        ))
    }

    pub fn repeated(self) -> Error {
        self.refuse("this key is there twice; names count as the same in any case of letters")
    }

    pub fn blame(self, error: Error) -> Error {
        error.about(self.place())
    }

    /// The line and the JSON pointer.
    pub fn place(self) -> String {
        let before = &self.document[..self.offset()];
        let line = 1 + before.bytes().filter(|&byte| byte == b'\n').count();
        match self.pointer().as_str() {
            "" => format!("line {line}"),
            pointer => format!("line {line}, {}", printable(pointer)),
        }
    }

    fn offset(self) -> usize {
        self.text.as_ptr().addr() - self.document.as_ptr().addr()
    }

    fn pointer(self) -> String {
        let mut pointer = String::new();
        let mut outer = Self {
            text: self.document.trim_start(),
            ..self
        };
        while outer.offset() < self.offset() {
            let mut children = outer.children().into_iter();
            let Some((name, child)) = children.rfind(|(_, it)| it.offset() <= self.offset()) else {
                break;
            };
            push_step(&mut pointer, &name);
            outer = child;
        }
        pointer
    }

    /// The members, or the items by their numbers.
    pub fn children(self) -> Vec<Member<'a>> {
        if !self.is_array() {
            return self.all_members().unwrap_or_default();
        }
        let items = self.items().unwrap_or_default().into_iter().enumerate();
        items
            .map(|(at, item)| (at.to_string().into(), item))
            .collect()
    }

    /// The start of the text, on one line.
    pub fn excerpt(self) -> String {
        const LONGEST: usize = 200;
        let mut characters = self.text.lines().map(str::trim).flat_map(str::chars);
        let mut excerpt: String = characters.by_ref().take(LONGEST).collect();
        if characters.next().is_some() {
            excerpt.push('…');
        }
        printable(&excerpt).into()
    }
}

pub fn push_step(pointer: &mut String, name: &str) {
    pointer.push('/');
    pointer.push_str(&name.replace('~', "~0").replace('/', "~1"));
}

/// A string that is borrowed from the file unless it has an escape.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// Unlike a map, this keeps the order of the members, and those that repeat.
#[derive(Default)]
struct Members<'a>(Vec<(Text<'a>, &'a RawValue)>);

impl<'a> Deserialize<'a> for Members<'a> {
    fn deserialize<D: serde::Deserializer<'a>>(source: D) -> Result<Self, D::Error> {
        source.deserialize_map(Self::default())
    }
}

impl<'a> Visitor<'a> for Members<'a> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut source: A) -> Result<Self, A::Error> {
        while let Some(member) = source.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}
