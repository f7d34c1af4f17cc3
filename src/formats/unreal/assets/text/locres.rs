//! Reading a `.locres`, which holds the translations for one culture.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::bounds::{self, NAMESPACE_WEIGHT, check_count, check_used_up};
use super::json::{self, Texts};
use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};
use crate::formats::converter::Plan;
use crate::formats::unreal::text::ReadFString;
use crate::formats::{FileRange, Files};
use crate::tree::Id;

/// Version 0 has no header.
pub const MAGIC: &[u8] = b"\x0E\x14\x74\x75\x67\x4A\x03\xFC\x4A\x15\x90\x9D\xC3\x37\x7F\x1B";
/// From this version on, names have hashes and strings have use counts.
pub const WITH_HASHES: u8 = 2;

#[derive(Default)]
pub struct Locres<'a> {
    pub version: u8,
    pub namespaces: BTreeMap<Cow<'a, str>, Namespace<'a>>,
    /// The texts, which entries may share.
    strings: Vec<Cow<'a, str>>,
}

pub struct Namespace<'a> {
    /// Its place in the file's order.
    pub position: u32,
    pub hash: u32,
    pub entries: BTreeMap<Cow<'a, str>, Entry>,
}

pub struct Entry {
    /// Its place in the file's order.
    pub position: u32,
    pub key_hash: u32,
    /// The game shows the translation only for a source text with this hash.
    pub source_hash: u32,
    /// An index into the strings, which is known to be valid.
    string: u32,
}

pub fn plan_locres(files: &dyn Files, file: Id) -> Result<Plan> {
    let whole = FileRange::whole(files, file);
    let _room = bounds::reserve_for_view(whole.size)?;
    let bytes = whole.read(files)?;
    json::as_view(&Locres::parse(&bytes)?.texts(), whole.size)
}

impl<'a> Locres<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let mut locres = Self::default();
        let mut fields = Cursor::new(bytes, "the translation");
        if !bytes.starts_with(MAGIC) {
            locres.read_namespaces(fields)?;
            return Ok(locres);
        }
        fields.skip(MAGIC.len() as u64)?;
        locres.version = match fields.u8()? {
            version @ 1..=3 => version,
            other => fail!(
                Unsupported,
                "the translation has the unknown version {other}"
            ),
        };
        let strings_offset = fields.u64()?;
        let namespaces = fields.records(1, strings_offset.saturating_sub(fields.position()))?;
        locres.read_strings(fields)?;
        locres.read_namespaces(namespaces)?;
        Ok(locres)
    }

    pub fn entry(&self, namespace: &str, key: &str) -> Option<&Entry> {
        self.namespaces.get(namespace)?.entries.get(key)
    }

    pub fn texts(&self) -> Texts<'_> {
        let mut texts = Texts::new();
        for (name, namespace) in &self.namespaces {
            let text_of = |entry: &Entry| &self.strings[entry.string as usize][..];
            let entries = namespace.entries.iter();
            let entries = entries.map(|(key, entry)| (&key[..], text_of(entry)));
            texts.insert(name, entries.collect());
        }
        texts
    }

    fn read_strings(&mut self, mut fields: Cursor<'a>) -> Result<()> {
        for _ in 0..fields.count()? {
            self.strings.push(fields.fstring()?);
            check_count(self.strings.len() as u64)?;
            let _use_count = self.read_newer_field(&mut fields)?;
        }
        check_used_up(&fields)
    }

    fn read_namespaces(&mut self, mut fields: Cursor<'a>) -> Result<()> {
        let _entry_count = self.read_newer_field(&mut fields)?;
        let mut weight = 0;
        for position in 0..fields.count()? as u32 {
            weight += NAMESPACE_WEIGHT;
            check_count(weight)?;
            let hash = self.read_newer_field(&mut fields)?;
            let name = fields.fstring()?;
            let mut namespace = self.namespaces.remove(&name).unwrap_or(Namespace {
                position,
                hash,
                entries: BTreeMap::new(),
            });
            for _ in 0..fields.count()? {
                weight += 1;
                check_count(weight)?;
                let (key, entry) = self.read_entry(&mut fields, weight as u32)?;
                namespace.entries.insert(key, entry);
            }
            self.namespaces.insert(name, namespace);
        }
        check_used_up(&fields)
    }

    fn read_entry(
        &mut self,
        fields: &mut Cursor<'a>,
        position: u32,
    ) -> Result<(Cow<'a, str>, Entry)> {
        let key_hash = self.read_newer_field(fields)?;
        let key = fields.fstring()?;
        let source_hash = fields.u32()?;
        let string = if self.version == 0 {
            self.strings.push(fields.fstring()?);
            self.strings.len() as u32 - 1
        } else {
            fields.u32()?
        };
        if string as usize >= self.strings.len() {
            fail!(Damaged, "the translation is damaged: a text is missing");
        }
        let entry = Entry {
            position,
            key_hash,
            source_hash,
            string,
        };
        Ok((key, entry))
    }

    /// Reads a hash or a count that the older versions lack, which then is 0.
    fn read_newer_field(&self, fields: &mut Cursor) -> Result<u32> {
        match self.version {
            WITH_HASHES.. => fields.u32(),
            _ => Ok(0),
        }
    }
}
