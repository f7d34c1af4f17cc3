//! Writing a `.locres` as the engine's own tool does.

use std::collections::HashMap;

use super::json::{Texts, in_old_order};
use super::locres::{Locres, MAGIC, WITH_HASHES};
use crate::formats::unreal::text::put_fstring;

/// Writes `texts` in the version, the order and with the hashes of `model`.
///
/// `new_source_hash` takes the namespace, the key and the text of an entry that `model` lacks.
pub fn write<'a>(
    model: &Locres,
    texts: &'a Texts,
    mut new_source_hash: impl FnMut(&'a str, &'a str, &'a str) -> u32,
) -> Vec<u8> {
    let mut writer = Writer {
        version: model.version,
        ..Writer::default()
    };
    writer.put_newer_field(texts.values().map(|it| it.len() as u32).sum());
    writer.put(texts.len() as u32);
    let position = |name: &str| model.namespaces.get(name).map(|it| it.position);
    for (namespace, entries) in in_old_order(texts, position) {
        writer.put_name(namespace, model.namespaces.get(namespace).map(|it| it.hash));
        writer.put(entries.len() as u32);
        let position = |key: &str| model.entry(namespace, key).map(|it| it.position);
        for (key, text) in in_old_order(entries, position) {
            let old = model.entry(namespace, key);
            writer.put_name(key, old.map(|it| it.key_hash));
            writer.put(match old {
                Some(old) => old.source_hash,
                None => new_source_hash(namespace, key, text),
            });
            writer.put_text(text);
        }
    }
    writer.finish()
}

#[derive(Default)]
struct Writer<'a> {
    version: u8,
    /// All that follows the header.
    body: Vec<u8>,
    /// Each distinct text, with its uses. The engine gives a string away at its last use.
    strings: Vec<(&'a str, u32)>,
    string_indexes: HashMap<&'a str, usize>,
}

impl<'a> Writer<'a> {
    fn put(&mut self, number: u32) {
        self.body.extend(number.to_le_bytes());
    }

    fn put_newer_field(&mut self, number: u32) {
        if self.version >= WITH_HASHES {
            self.put(number);
        }
    }

    fn put_name(&mut self, name: &str, old_hash: Option<u32>) {
        self.put_newer_field(old_hash.unwrap_or_else(|| name_hash(self.version, name)));
        if name.is_empty() && self.version > 0 {
            // The engine writes even an empty name with its NUL.
            self.put(1);
            self.body.push(0);
        } else {
            put_fstring(&mut self.body, name);
        }
    }

    fn put_text(&mut self, text: &'a str) {
        if self.version == 0 {
            return put_fstring(&mut self.body, text);
        }
        let index = *self
            .string_indexes
            .entry(text)
            .or_insert(self.strings.len());
        match self.strings.get_mut(index) {
            Some((_, uses)) => *uses += 1,
            None => self.strings.push((text, 1)),
        }
        self.put(index as u32);
    }

    fn finish(mut self) -> Vec<u8> {
        if self.version == 0 {
            return self.body;
        }
        let header_size = MAGIC.len() + 1 + 8;
        let strings_offset = (header_size + self.body.len()) as u64;
        self.put(self.strings.len() as u32);
        for (text, uses) in std::mem::take(&mut self.strings) {
            put_fstring(&mut self.body, text);
            self.put_newer_field(uses);
        }
        [
            MAGIC,
            &[self.version],
            &strings_offset.to_le_bytes(),
            &self.body,
        ]
        .concat()
    }
}

/// A CRC of the UTF-16 units, each widened to 32 bits.
pub fn source_hash(text: &str) -> u32 {
    let units = text.encode_utf16().map(u32::from);
    crc32fast::hash(&Vec::from_iter(units.flat_map(u32::to_le_bytes)))
}

pub fn name_hash(version: u8, name: &str) -> u32 {
    if version <= WITH_HASHES || name.is_empty() {
        return source_hash(name);
    }
    let bytes = Vec::from_iter(name.encode_utf16().flat_map(u16::to_le_bytes));
    let hash: u64 = cityhasher::hash(bytes);
    let (low, high) = (hash as u32, (hash >> 32) as u32);
    low.wrapping_add(high.wrapping_mul(23))
}
