//! Quake's PACK: a header, and a table of 64-byte entries.

use std::borrow::Cow;
use std::io::Read;
use std::ops::Range;

use encoding_rs::WINDOWS_1252;

use crate::archive::{Description, Member, Table};
use crate::base::code_page::CodePage;
use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};
use crate::base::limits;
use crate::formats::ReadOptions;
use crate::source::Source;

pub const SIGNATURE: &[u8] = b"PACK";
const HEADER: u64 = 12;
const NAME: u64 = 56;
const ENTRY: u64 = 64;
const DAIKATANA_ENTRY: u64 = 72;

pub fn read(source: &Source, options: &ReadOptions) -> Result<Table> {
    let head = source.read(0, source.len().min(HEADER))?;
    let mut header = Cursor::new(&head, "the header");
    header.skip(SIGNATURE.len() as u64)?;
    let offset = u64::from(header.u32()?);
    let len = u64::from(header.u32()?);
    limits::check_table(len)?;
    limits::check_entries(len / ENTRY)?;
    if is_daikatana(source, offset, len)? {
        fail!(
            Foreign,
            "this is a Daikatana archive, with entries of 72 bytes, which pakfs does not read"
        );
    }

    let mut table = Table::new(Description::new("quake", None), source, options.salvage);
    let extent_check = check_extent(source, offset, len);
    if extent_check.is_ok() || options.salvage {
        each_entry(source, offset..offset + len, ENTRY, |name, member| {
            table.add_file(Table::TOP, &decode(name, options.encoding), Ok(member))?;
            Ok(())
        })?;
    }
    table.finish(extent_check)
}

fn check_extent(source: &Source, offset: u64, len: u64) -> Result<()> {
    if !source.contains(offset, len) {
        fail!(
            Damaged,
            "the table, {len} bytes at offset {offset}, runs past the end of the archive: it is cut short or damaged"
        );
    }
    if !len.is_multiple_of(ENTRY) {
        fail!(
            Damaged,
            "the table is damaged: its length, {len}, is not a multiple of 64"
        );
    }
    Ok(())
}

/// Visits the entries of `table` that are wholly in the file.
fn each_entry(
    source: &Source,
    table: Range<u64>,
    entry_size: u64,
    mut visit: impl FnMut(&[u8], Member) -> Result<()>,
) -> Result<()> {
    let present = table.end.min(source.len()).saturating_sub(table.start);
    let mut reader = source.reader(table);
    let mut bytes = vec![0; entry_size as usize];
    for _ in 0..present / entry_size {
        reader.read_exact(&mut bytes)?;
        let mut entry = Cursor::new(&bytes, "an entry");
        let name = entry.padded(NAME)?;
        let offset = entry.u32()?;
        let size = entry.u32()?;
        visit(name, Member::stored(offset, size))?;
    }
    Ok(())
}

/// Daikatana keeps the signature, so where both entry sizes divide the table, the entries decide.
fn is_daikatana(source: &Source, offset: u64, len: u64) -> Result<bool> {
    if !len.is_multiple_of(DAIKATANA_ENTRY) || !source.contains(offset, len) {
        return Ok(false);
    }
    if !len.is_multiple_of(ENTRY) {
        return Ok(true);
    }
    let mut fits_as_quake = true;
    each_entry(source, offset..offset + len, ENTRY, |name, member| {
        let is_inside = member.size == 0 || source.contains(member.offset, member.size);
        fits_as_quake &= !name.is_empty() && is_inside;
        Ok(())
    })?;
    if fits_as_quake {
        return Ok(false);
    }
    // The size is that of the decompressed file, so only the offset must fit.
    let mut fits_as_daikatana = true;
    each_entry(
        source,
        offset..offset + len,
        DAIKATANA_ENTRY,
        |name, member| {
            fits_as_daikatana &=
                !name.is_empty() && (HEADER..=source.len()).contains(&member.offset);
            Ok(())
        },
    )?;
    Ok(fits_as_daikatana)
}

pub fn decode(name: &[u8], code_page: Option<CodePage>) -> Cow<'_, str> {
    match (code_page, str::from_utf8(name)) {
        (Some(code_page), _) => code_page.decode(name),
        (None, Ok(name)) => name.into(),
        (None, Err(_)) => CodePage::Web(WINDOWS_1252).decode(name),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::testing::{assert_refused, expected, files, files_of};
    use crate::samples::{Bytes, noise, quake};
    use crate::{fuzzing, mutation};

    #[test]
    fn the_table_may_come_first_and_names_end_at_a_nul_or_the_field() {
        let long = "n".repeat(56);
        let archive = Bytes::default()
            .raw("PACK")
            .u32s(&[12, 192])
            .padded("maps/a\0junk", 56)
            .u32s(&[204, 1])
            .raw(&long)
            .u32s(&[205, 2])
            .padded(b"caf\xE9\x80", 56)
            .u32s(&[0, 0])
            .raw("abc");
        assert_eq!(
            files(&archive.0).unwrap(),
            expected(&[("maps/a", "a"), (&long, "bc"), ("café€", "")])
        );
    }

    #[test]
    fn a_damaged_table_is_refused_or_salvaged() {
        let whole = quake(&[("a", "1"), ("b", "2")]);
        let cut = &whole[..whole.len() - 1];
        assert_refused(cut, "runs past the end");
        let salvage = ReadOptions {
            salvage: true,
            ..ReadOptions::default()
        };
        let salvaged = files_of(&Source::memory("a.pak", cut), &salvage);
        assert_eq!(salvaged.unwrap(), expected(&[("a", "1")]));
        let odd = Bytes::default().raw("PACK").u32s(&[12, 65]).zeros(65);
        assert_refused(&odd.0, "not a multiple of 64");
    }

    #[test]
    fn withstands_mutations() {
        let members = [
            ("a/b/long", noise(1, 300)),
            ("a/B", noise(2, 40)),
            ("a/b", noise(3, 1)),
            ("ёж", vec![]),
        ];
        let samples = [quake(&members), quake(&[("nine divide by 72", "x"); 9])];
        mutation::withstands("quake", fuzzing::quake, &samples);
    }
}
