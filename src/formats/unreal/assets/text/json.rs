//! Writing texts as JSON, and reading them again as an editor has saved them.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fmt;
use std::io::Write;
use std::marker::PhantomData;

use bytes::Bytes;
use serde::de::{Error as _, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::bounds::{NAMESPACE_WEIGHT, check_count, longest_json};
use crate::base::error::{Result, error, fail};
use crate::base::text;
use crate::formats::converter::Plan;

/// The texts by namespace and key.
pub type Texts<'a> = BTreeMap<&'a str, BTreeMap<&'a str, &'a str>>;

pub fn as_view(texts: &Texts, stored_size: u64) -> Result<Plan> {
    let limit = longest_json(stored_size);
    // Zeroed memory costs nothing until it is written, and writing past its end fails.
    let mut json = vec![0; limit as usize];
    let mut room = &mut json[..];
    if serde_json::to_writer_pretty(&mut room, texts).is_err() || writeln!(room).is_err() {
        fail!(
            Unsupported,
            "the texts expand past the limit, from {stored_size} bytes to more than {limit}"
        );
    }
    let len = limit as usize - room.len();
    json.truncate(len);
    json.shrink_to_fit();
    Ok(Plan::single(".json", Bytes::from(json)).editable())
}

pub struct Saved(Object<Object<Text>>);

impl Saved {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        if bytes.len() as u64 > longest_json(u32::MAX.into()) {
            fail!(Unsupported, "it is past the limit of 128 MiB for texts");
        }
        let json = text::decode_any_length(bytes)?;
        let namespaces: Object<Object<Text>> = serde_json::from_str(&json).map_err(|cause| {
            let cause = text::printable(&cause.to_string()).into_owned();
            error!(
                Damaged,
                r#"it is not JSON of the form {{"namespace": {{"key": "text"}}}}: {cause}"#
            )
        })?;
        let weight_of = |keys: &Object<Text>| NAMESPACE_WEIGHT + keys.0.len() as u64;
        check_count(namespaces.0.values().map(weight_of).sum())?;
        Ok(Self(namespaces))
    }

    pub fn texts(&self) -> Texts<'_> {
        let mut texts = Texts::new();
        for (namespace, keys) in &self.0.0 {
            let keys = keys.0.iter().map(|(key, text)| (&key.0[..], &text.0[..]));
            texts.insert(&namespace.0, keys.collect());
        }
        texts
    }
}

/// The members of `saved`. Those that had a position come first, in that order.
pub fn in_old_order<'a, V>(
    saved: &'a BTreeMap<&str, V>,
    old_position: impl Fn(&str) -> Option<u32>,
) -> Vec<(&'a str, &'a V)> {
    let mut members = Vec::from_iter(saved.iter().map(|(name, value)| (*name, value)));
    members.sort_by_cached_key(|(name, _)| old_position(name).unwrap_or(u32::MAX));
    members
}

/// Names some keys in a warning.
pub fn mention(keys: &[&str]) -> Option<String> {
    let (first, others) = keys.split_first()?;
    Some(match others.len() {
        0 => format!("the key {first:?}"),
        count => format!("the key {first:?} and {count} more"),
    })
}

/// A string that the engine can hold, which ends each of its own at the first NUL.
#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(try_from = "String")]
struct Text(String);

impl TryFrom<String> for Text {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        match text.contains('\0') {
            true => Err(r"a string may not hold \u0000"),
            false => Ok(Self(text)),
        }
    }
}

/// Unlike a plain map, this refuses a name that repeats, of which one value would be lost.
struct Object<V>(BTreeMap<Text, V>);

impl<'a, V: Deserialize<'a>> Deserialize<'a> for Object<V> {
    fn deserialize<D: Deserializer<'a>>(source: D) -> Result<Self, D::Error> {
        source.deserialize_map(ObjectVisitor(PhantomData))
    }
}

struct ObjectVisitor<V>(PhantomData<V>);

impl<'a, V: Deserialize<'a>> Visitor<'a> for ObjectVisitor<V> {
    type Value = Object<V>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut source: A) -> Result<Object<V>, A::Error> {
        let mut members = BTreeMap::<Text, V>::new();
        while let Some(name) = source.next_key()? {
            match members.entry(name) {
                Entry::Vacant(place) => place.insert(source.next_value()?),
                Entry::Occupied(taken) => {
                    let name = &taken.key().0;
                    return Err(A::Error::custom(format!("{name:?} is there twice")));
                }
            };
        }
        Ok(Object(members))
    }
}
