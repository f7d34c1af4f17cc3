//! A string table, whose texts are one namespace of source texts.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::bounds::{self, check_count, check_used_up};
use super::json::{self, Saved, Texts, in_old_order, mention};
use crate::base::cursor::Cursor;
use crate::base::error::{Kind, Result, fail};
use crate::formats::converter::{Plan, TakenBack};
use crate::formats::unreal::assets::asset::Asset;
use crate::formats::unreal::edit::Editor;
use crate::formats::unreal::package::names::Name;
use crate::formats::unreal::text::{ReadFString, put_fstring};

/// A string table's own fields begin within this many bytes of its export's start.
const LONGEST_PROPERTIES: usize = 64;

struct StringTable<'a> {
    namespace: Cow<'a, str>,
    /// Where the entries begin in the export. They and the notes fill the rest of it.
    entries_start: usize,
    entries: BTreeMap<Cow<'a, str>, Entry<'a>>,
    /// The notes for translators as they are stored, which the view leaves out.
    notes: Cursor<'a>,
}

struct Entry<'a> {
    position: u32,
    text: Cow<'a, str>,
}

pub fn plan_string_table(asset: &Asset) -> Result<Plan> {
    let _room = bounds::reserve_for_view(asset.export.size)?;
    let export = asset.export.read(asset.files)?;
    json::as_view(&StringTable::find(&export)?.texts(), asset.export.size)
}

pub fn take_back_string_table(asset: &Asset, saved: &[u8]) -> Result<TakenBack> {
    let saved = Saved::parse(saved)?;
    let texts = saved.texts();
    let export = bounds::read_whole(asset.files, asset.export)?;
    let table = StringTable::find(&export)?;
    if table.texts() == texts {
        return Ok(TakenBack::default());
    }
    let namespace = &table.namespace[..];
    let Some(entries) = texts.get(namespace).filter(|_| texts.len() == 1) else {
        fail!(
            Unsupported,
            "a string table has only one namespace, which must stay; put all keys under {namespace:?}"
        );
    };
    let bytes = table.write(entries)?;
    bounds::check_size((table.entries_start + bytes.len()) as u64)?;
    let mut editor = Editor::open(asset.files, asset.package)?;
    editor.splice(
        asset.export_index,
        table.entries_start..export.len(),
        &bytes,
    )?;
    let mut taken = editor.finish()?;

    let is_changed = |key: &&str| {
        table
            .entries
            .get(*key)
            .is_some_and(|it| it.text != entries[key])
    };
    let changed = Vec::from_iter(entries.keys().copied().filter(is_changed));
    taken.warnings.extend(mention(&changed).map(|keys| {
        format!(
            "a table holds source texts, so the game will no longer translate {keys}; to change \
             only one language, edit its .locres"
        )
    }));
    Ok(taken)
}

impl<'a> StringTable<'a> {
    /// The properties end in four zeros, and only the right start leads to the export's end.
    fn find(export: &'a [u8]) -> Result<Self> {
        let starts = 4..LONGEST_PROPERTIES;
        for start in starts.filter(|&start| export.get(start - 4..start) == Some(&[0; 4])) {
            match Self::parse(Cursor::new(export, "the string table").ahead(start as u64)?) {
                Err(error) if error.kind == Kind::Damaged => {}
                outcome => return outcome,
            }
        }
        fail!(Damaged, "the string table has no known layout")
    }

    fn parse(mut fields: Cursor<'a>) -> Result<Self> {
        let namespace = fields.fstring()?;
        let entries_start = fields.position() as usize;
        let mut entries = BTreeMap::new();
        for position in 0..fields.count()? as u32 {
            let key = fields.fstring()?;
            let text = fields.fstring()?;
            entries.insert(key, Entry { position, text });
            check_count(entries.len() as u64)?;
        }
        let notes = fields.clone();
        for _ in 0..fields.count()? {
            read_notes_of_key(&mut fields)?;
        }
        check_used_up(&fields)?;
        Ok(Self {
            namespace,
            entries_start,
            entries,
            notes,
        })
    }

    fn texts(&self) -> Texts<'_> {
        let entries = self.entries.iter();
        let entries = entries.map(|(key, entry)| (&key[..], &entry.text[..]));
        Texts::from([(&self.namespace[..], entries.collect())])
    }

    /// The new entries, and the notes of those keys that were not removed.
    fn write(&self, entries: &BTreeMap<&str, &str>) -> Result<Vec<u8>> {
        let mut bytes = Vec::from((entries.len() as u32).to_le_bytes());
        let position = |key: &str| self.entries.get(key).map(|it| it.position);
        for (key, text) in in_old_order(entries, position) {
            put_fstring(&mut bytes, key);
            put_fstring(&mut bytes, text);
        }
        let mut fields = self.notes.clone();
        let mut kept = Vec::new();
        for _ in 0..fields.count()? {
            let (key, stored) = read_notes_of_key(&mut fields)?;
            if entries.contains_key(&key[..]) {
                kept.push(stored);
            }
        }
        bytes.extend((kept.len() as u32).to_le_bytes());
        bytes.extend(kept.concat());
        Ok(bytes)
    }
}

/// Gives the key, and all the bytes that were read.
fn read_notes_of_key<'a>(fields: &mut Cursor<'a>) -> Result<(Cow<'a, str>, &'a [u8])> {
    let mut start = fields.clone();
    let key = fields.fstring()?;
    for _ in 0..fields.count()? {
        let _topic = Name::read(fields)?;
        let _note = fields.fstring()?;
    }
    Ok((key, start.take(fields.position() - start.position())?))
}
