//! Translations (`.locres`) and string tables, as JSON of the form `{namespace: {key: text}}`.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::Write;

use bytes::Bytes;

use super::asset::Asset;
use crate::base::cursor::Cursor;
use crate::base::error::{Kind, Result, fail};
use crate::base::limits;
use crate::base::memory::{self, Reservation};
use crate::formats::converter::Plan;
use crate::formats::unreal::package::names::Name;
use crate::formats::unreal::text::ReadFString;
use crate::formats::{FileRange, Files};
use crate::tree::Id;

const LOCRES_MAGIC: &[u8] = b"\x0E\x14\x74\x75\x67\x4A\x03\xFC\x4A\x15\x90\x9D\xC3\x37\x7F\x1B";
/// A string table's own fields begin within this many bytes of its export's start.
const LONGEST_PROPERTIES: usize = 64;
/// The most texts in one file. The largest games have some hundreds of thousands.
const MAX_TEXTS: u64 = 2_000_000;
/// A namespace takes as much memory as this many texts.
const NAMESPACE_WEIGHT: u64 = 8;

type Texts<'a> = BTreeMap<Cow<'a, str>, Entries<'a>>;
type Entries<'a> = BTreeMap<Cow<'a, str>, Cow<'a, str>>;

pub fn plan_locres(files: &dyn Files, file: Id) -> Result<Plan> {
    let (bytes, _room) = read_whole(files, FileRange::whole(files, file))?;
    let mut fields = Cursor::new(&bytes, "the translation");
    if !bytes.starts_with(LOCRES_MAGIC) {
        return as_json(&read_namespaces(fields, 0, &[])?, &bytes);
    }
    fields.skip(LOCRES_MAGIC.len() as u64)?;
    let version = fields.u8()?;
    if !(1..=3).contains(&version) {
        fail!(
            Unsupported,
            "the translation has the unknown version {version}"
        );
    }
    let strings_offset = fields.u64()?;
    let namespaces = fields.records(1, strings_offset.saturating_sub(fields.position()))?;
    let strings = read_strings(fields, version)?;
    as_json(&read_namespaces(namespaces, version, &strings)?, &bytes)
}

/// The texts that the entries share, from version 1 on.
fn read_strings(mut fields: Cursor<'_>, version: u8) -> Result<Vec<Cow<'_, str>>> {
    let mut strings = Vec::new();
    for _ in 0..fields.count()? {
        strings.push(fields.fstring()?);
        check_count(strings.len() as u64)?;
        if version >= 2 {
            let _use_count = fields.i32()?;
        }
    }
    check_used_up(&fields)?;
    Ok(strings)
}

fn read_namespaces<'a>(
    mut fields: Cursor<'a>,
    version: u8,
    strings: &'a [Cow<'a, str>],
) -> Result<Texts<'a>> {
    let hash_size = if version >= 2 { 4 } else { 0 };
    if version >= 2 {
        let _entry_count = fields.u32()?;
    }
    let mut texts = Texts::new();
    let mut weight = 0;
    for _ in 0..fields.count()? {
        weight += NAMESPACE_WEIGHT;
        check_count(weight)?;
        fields.skip(hash_size)?;
        let entries = texts.entry(fields.fstring()?).or_default();
        for _ in 0..fields.count()? {
            fields.skip(hash_size)?;
            let key = fields.fstring()?;
            let _source_hash = fields.u32()?;
            let text = match version {
                0 => fields.fstring()?,
                _ => shared_text(strings, fields.u32()?)?.into(),
            };
            entries.insert(key, text);
            weight += 1;
            check_count(weight)?;
        }
    }
    check_used_up(&fields)?;
    Ok(texts)
}

fn shared_text<'a>(strings: &'a [Cow<str>], index: u32) -> Result<&'a str> {
    match strings.get(index as usize) {
        Some(text) => Ok(text),
        None => fail!(Damaged, "the translation is damaged: a text is missing"),
    }
}

pub fn plan_string_table(asset: &Asset) -> Result<Plan> {
    let (export, _room) = read_whole(asset.files, asset.export)?;
    // The properties end in four zeros, and only the right start leads to the export's end.
    let starts = 4..LONGEST_PROPERTIES;
    for start in starts.filter(|&start| export.get(start - 4..start) == Some(&[0; 4])) {
        match read_string_table(&export[start..]) {
            Err(error) if error.kind == Kind::Damaged => {}
            texts => return as_json(&texts?, &export),
        }
    }
    fail!(Damaged, "the string table has no known layout")
}

fn read_string_table(bytes: &[u8]) -> Result<Texts<'_>> {
    let mut fields = Cursor::new(bytes, "the string table");
    let namespace = fields.fstring()?;
    let mut entries = Entries::new();
    for _ in 0..fields.count()? {
        entries.insert(fields.fstring()?, fields.fstring()?);
        check_count(entries.len() as u64)?;
    }
    // The notes for translators follow, which the view leaves out.
    for _ in 0..fields.count()? {
        let _key = fields.fstring()?;
        for _ in 0..fields.count()? {
            let _topic = Name::read(&mut fields)?;
            let _note = fields.fstring()?;
        }
    }
    check_used_up(&fields)?;
    Ok(Texts::from([(namespace, entries)]))
}

/// Reads a whole file of texts, and reserves the memory for parsing it and for its JSON.
fn read_whole(files: &dyn Files, range: FileRange) -> Result<(Bytes, Reservation<'static>)> {
    /// The file and its parsed texts take this many times its size.
    const GROWTH: u64 = 6;
    if range.size > limits::ASSET_BYTES {
        fail!(Unsupported, "the texts are past the limit of 64 MiB");
    }
    let room = memory::reserve(GROWTH * range.size + longest_json(range.size));
    Ok((range.read(files)?, room))
}

fn check_used_up(fields: &Cursor) -> Result<()> {
    match fields.remaining() {
        0 => Ok(()),
        count => fail!(
            Damaged,
            "the texts are damaged: {count} bytes follow their end"
        ),
    }
}

fn check_count(count: u64) -> Result<()> {
    if count > MAX_TEXTS {
        fail!(Unsupported, "the texts are past the limit of 2 million");
    }
    Ok(())
}

/// Any number of entries can share one long text, so a small file can spell out a huge one. The
/// JSON of a real file is about as long as the file, and this allows far more.
fn longest_json(stored_size: u64) -> u64 {
    (16 * stored_size + (1 << 20)).min(2 * limits::ASSET_BYTES)
}

fn as_json(texts: &Texts, stored: &[u8]) -> Result<Plan> {
    let limit = longest_json(stored.len() as u64);
    // Zeroed memory costs nothing until it is written, and writing past its end fails.
    let mut json = vec![0; limit as usize];
    let mut room = &mut json[..];
    if serde_json::to_writer_pretty(&mut room, texts).is_err() || writeln!(room).is_err() {
        fail!(
            Unsupported,
            "the texts expand past the limit, from {} bytes to more than {limit}",
            stored.len()
        );
    }
    let len = limit as usize - room.len();
    json.truncate(len);
    json.shrink_to_fit();
    Ok(Plan::single(".json", Bytes::from(json)))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::formats::unreal::assets::testing::{refusal, view, withstands};
    use crate::samples::cooked::{Cooked, locres, string_table};
    use crate::samples::packages::Form;

    const ENTRIES: [(&str, &str, &str); 3] = [
        ("", "ahoy", "Grüße \"🚀\"\n"),
        ("Ships", "brig", "Бриг"),
        ("Ships", "snow", "Бриг"),
    ];

    fn json_of(sample: &Cooked) -> Value {
        serde_json::from_slice(&view(sample, ".json")).unwrap()
    }

    #[test]
    fn every_version_of_a_translation_gives_the_same_json() {
        let expected = json!({
            "": {"ahoy": "Grüße \"🚀\"\n"},
            "Ships": {"brig": "Бриг", "snow": "Бриг"},
        });
        for version in 0..=3 {
            let mut sample = locres(version, &ENTRIES);
            assert_eq!(json_of(&sample), expected, "{version}");
            sample.file_mut("locres").push(0);
            assert!(refusal(&sample).contains("follow their end"));
        }
        assert!(refusal(&locres(4, &ENTRIES)).contains("version 4"));
    }

    #[test]
    fn a_text_that_is_shared_past_the_limit_is_refused() {
        let text = "x".repeat(1 << 20);
        let keys = Vec::from_iter((0..65).map(|number| number.to_string()));
        let entries = Vec::from_iter(keys.iter().map(|key| ("", &key[..], &text[..])));
        assert!(refusal(&locres(3, &entries)).contains("past the limit"));
    }

    #[test]
    fn a_small_file_may_share_its_texts_but_not_expand_a_thousandfold() {
        let sharing = |text: &str| {
            let keys = Vec::from_iter((0..2_000).map(|number| number.to_string()));
            locres(
                3,
                &Vec::from_iter(keys.iter().map(|key| ("", &key[..], text))),
            )
        };
        let line = "A line that every sailor says. ".repeat(10);
        assert_eq!(json_of(&sharing(&line))[""]["1999"], line);
        assert!(refusal(&sharing(&"\x01".repeat(30_000))).contains("expand past the limit"));
    }

    #[test]
    fn a_flood_of_namespaces_is_refused() {
        let count = 250_001u32;
        let empty_namespaces = [&count.to_le_bytes()[..], &vec![0; 8 * count as usize]].concat();
        let sample = Cooked::single("locres", &empty_namespaces);
        assert!(refusal(&sample).contains("limit of 2 million"));
    }

    #[test]
    fn a_string_table_is_one_namespace() {
        for form in [Form::Ue427, Form::ZenD] {
            let sample = string_table(form, "Ships", &[("brig", "Бриг"), ("none", "")]);
            let expected = json!({"Ships": {"brig": "Бриг", "none": ""}});
            assert_eq!(json_of(&sample), expected);
        }
    }

    #[test]
    fn mutations() {
        withstands("unreal_locres", &[locres(0, &ENTRIES), locres(3, &ENTRIES)]);
        let table = string_table(Form::Ue50, "Ships", &[("brig", "Бриг")]);
        withstands("unreal_string_table", &[table]);
    }
}
