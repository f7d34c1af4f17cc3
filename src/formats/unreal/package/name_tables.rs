//! The three forms in which a table of names is stored. Each is written in the form it was read in.
//!
//! Each reader takes a cursor into `file`, of which the table keeps the parts that were read.

use std::borrow::Cow;

use bytes::Bytes;

use super::names::{Names, Stored};
use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};
use crate::formats::unreal::text::{ReadFString, put_fstring};

/// Stands before the hashes of a Zen name table, and so proves that one is there.
pub const HASH_VERSION: u64 = 0xC164_0000;

impl Names {
    /// Reads the table of a legacy package.
    pub fn read_legacy(
        file: &Bytes,
        table: &mut Cursor,
        count: u64,
        has_hashes: bool,
    ) -> Result<Self> {
        let mut names = Self::default();
        let mut start = table.clone();
        for _ in 0..count {
            names.push(&table.fstring()?)?;
            if has_hashes {
                table.skip(4)?;
            }
        }
        names.stored.count = names.count();
        names.stored.texts = file.slice_ref(start.take(table.position() - start.position())?);
        Ok(names)
    }

    pub fn to_legacy(&self, has_hashes: bool) -> Vec<u8> {
        let mut table = self.stored.texts.to_vec();
        // Beside its text, a name has a length, a NUL and the hashes.
        table.reserve(self.appended().map(|text| text.len() + 9).sum());
        for text in self.appended() {
            match text {
                // Elsewhere an empty string has no NUL, but a name must have one.
                "" => table.extend([1, 0, 0, 0, 0]),
                _ => put_fstring(&mut table, text),
            }
            if has_hashes {
                table.extend_from_slice(legacy_hashes(text).map(u16::to_le_bytes).as_flattened());
            }
        }
        table
    }

    /// Reads a name batch, the form of UE5's Zen packages and containers.
    pub fn read_batch(file: &Bytes, batch: &mut Cursor) -> Result<Self> {
        let mut names = Self::default();
        let count = u64::from(batch.u32()?);
        if count == 0 {
            return Ok(names);
        }
        let text_size = u64::from(batch.u32()?);
        check_hash_version(batch)?;
        let hashes = batch.take(count * 8)?;
        let lengths = batch.take(count * 2)?;
        let texts = batch.take(text_size)?;
        names.reserve(count as usize, texts.len());
        let mut unread = Cursor::new(texts, "the table of names");
        for &length in lengths.as_chunks().0 {
            names.push(&Length::decode(length).read_text(&mut unread)?)?;
        }
        names.stored = Stored {
            count: names.count(),
            texts: file.slice_ref(texts),
            hashes: file.slice_ref(hashes),
            lengths: file.slice_ref(lengths),
        };
        Ok(names)
    }

    pub fn to_batch(&self) -> Vec<u8> {
        let mut lengths = self.stored.lengths.to_vec();
        let mut texts = self.stored.texts.to_vec();
        for text in self.appended() {
            lengths.extend(Length::of(text).encode());
            texts.extend(zen_bytes(text));
        }
        let mut batch = (self.count() as u32).to_le_bytes().to_vec();
        if self.count() > 0 {
            batch.extend((texts.len() as u32).to_le_bytes());
            batch.extend(self.zen_hashes());
            batch.extend(lengths);
            batch.extend(texts);
        }
        batch
    }

    /// Reads all of an old name list, the form of UE4's Zen packages and containers.
    pub fn read_old_list(list: &Bytes) -> Result<Self> {
        let mut unread = Cursor::new(list, "the list of names");
        let mut names = Self::default();
        while unread.remaining() > 0 {
            let length = Length::decode(unread.array()?);
            if length.is_utf16 {
                unread.skip(unread.position() % 2)?;
            }
            names.push(&length.read_text(&mut unread)?)?;
        }
        names.stored.count = names.count();
        names.stored.texts = list.clone();
        Ok(names)
    }

    /// Keeps the hashes that go with an old name list.
    pub fn read_old_hashes(&mut self, table: &Bytes) -> Result<()> {
        check_hash_version(&mut Cursor::new(table, "the package"))?;
        self.stored.hashes = table.slice(8..);
        Ok(())
    }

    pub fn to_old_list(&self) -> Vec<u8> {
        let mut list = self.stored.texts.to_vec();
        for text in self.appended() {
            let length = Length::of(text);
            list.extend(length.encode());
            if length.is_utf16 {
                list.resize(list.len().next_multiple_of(2), 0);
            }
            list.extend(zen_bytes(text));
        }
        list
    }

    /// [`HASH_VERSION`], and the hash of each name. The engine trusts these.
    pub fn zen_hashes(&self) -> Vec<u8> {
        let mut hashes = [&HASH_VERSION.to_le_bytes()[..], &self.stored.hashes].concat();
        for text in self.appended() {
            let hash: u64 = cityhasher::hash(zen_bytes(&text.to_ascii_lowercase()));
            hashes.extend(hash.to_le_bytes());
        }
        hashes
    }
}

fn check_hash_version(table: &mut Cursor) -> Result<()> {
    if table.u64()? != HASH_VERSION {
        fail!(Damaged, "the package is damaged: its names are missing");
    }
    Ok(())
}

/// A text as the engine holds it: a byte for each character if all are ASCII, and else UTF-16.
fn zen_bytes(text: &str) -> Vec<u8> {
    if text.is_ascii() {
        return text.into();
    }
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// The table of a CRC-32 that takes the highest bit first.
const CRC_TABLE: [u32; 256] = {
    let mut table = [0; 256];
    let mut step = 0;
    while step < 256 * 8 {
        let byte = step / 8;
        let crc = if step % 8 == 0 {
            (byte as u32) << 24
        } else {
            table[byte]
        };
        table[byte] = (crc << 1) ^ ((crc >> 31) * 0x04C1_1DB7);
        step += 1;
    }
    table
};

/// The hash that ignores case and the one that does not, each cut to 16 bits.
fn legacy_hashes(text: &str) -> [u16; 2] {
    let bytes_in_unit = if text.is_ascii() { 1 } else { 2 };
    let mut without_case: u32 = 0;
    let mut widened = Vec::with_capacity(4 * text.len());
    for unit in text.encode_utf16() {
        widened.extend_from_slice(&u32::from(unit).to_le_bytes());
        let upper = u8::try_from(unit).map_or(unit, |byte| byte.to_ascii_uppercase().into());
        // The engine shifts this hash the wrong way for its table.
        for byte in &upper.to_le_bytes()[..bytes_in_unit] {
            without_case = (without_case >> 8) ^ CRC_TABLE[usize::from(without_case as u8 ^ byte)];
        }
    }
    [without_case as u16, crc32fast::hash(&widened) as u16]
}

/// The length and encoding of one text in a Zen name table.
struct Length {
    characters: u16,
    is_utf16: bool,
}

impl Length {
    fn of(text: &str) -> Self {
        Self {
            characters: text.encode_utf16().count() as u16,
            is_utf16: !text.is_ascii(),
        }
    }

    fn decode(stored: [u8; 2]) -> Self {
        let bits = u16::from_be_bytes(stored);
        Self {
            characters: bits & 0x7FFF,
            is_utf16: bits & 0x8000 != 0,
        }
    }

    fn encode(&self) -> [u8; 2] {
        (u16::from(self.is_utf16) << 15 | self.characters).to_be_bytes()
    }

    fn read_text<'a>(&self, texts: &mut Cursor<'a>) -> Result<Cow<'a, str>> {
        let characters = u64::from(self.characters);
        if self.is_utf16 {
            let bytes = texts.take(characters * 2)?;
            return Ok(encoding_rs::UTF_16LE.decode_without_bom_handling(bytes).0);
        }
        Ok(encoding_rs::mem::decode_latin1(texts.take(characters)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples;

    #[test]
    fn a_name_ends_at_its_first_nul_and_is_written_as_it_was() {
        let table = samples::Bytes::default()
            .fstring("/Game/Fx\0\0ke")
            .fstring("\0\0\0")
            .fstring("Ёж\0ик");
        let table = Bytes::from(table.0);
        let names = Names::read_legacy(&table, &mut Cursor::new(&table, "it"), 3, false).unwrap();
        assert_eq!(Vec::from_iter(names.texts()), ["/Game/Fx", "", "Ёж"]);
        assert_eq!(names.to_legacy(false), table);
    }

    #[test]
    fn an_old_list_aligns_utf16() {
        let list = Bytes::from_static(b"\x00\x03a\xE9c\x80\x01\x00\x01\x04\x00\x01z");
        let mut names = Names::read_old_list(&list).unwrap();
        assert_eq!(Vec::from_iter(names.texts()), ["aéc", "Ё", "z"]);
        names.find_or_add("é").unwrap();
        let longer = [&list[..], b"\x80\x01\x00\xE9\x00"].concat();
        assert_eq!(names.to_old_list(), longer);
    }

    #[test]
    fn a_batch_of_no_names_is_only_its_count() {
        let file = Bytes::from_static(&[0, 0, 0, 0, 9]);
        let mut batch = Cursor::new(&file, "it");
        let names = Names::read_batch(&file, &mut batch).unwrap();
        assert_eq!(names.texts().len(), 0);
        assert_eq!(batch.remaining(), 1);
        assert_eq!(names.to_batch(), [0; 4]);
    }

    #[test]
    fn a_new_name_has_the_hashes_that_the_engine_gives_it() {
        let mut names = Names::default();
        names.find_or_add("None").unwrap();
        let zen_hash = 0x7537_0F5B_A635_2DC2_u64.to_le_bytes();
        assert_eq!(names.zen_hashes()[8..], zen_hash);
        assert_eq!(legacy_hashes("None"), [0x03F4, 0x0DC5]);
    }
}
