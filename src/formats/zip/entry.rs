//! A member as a ZIP archive describes it: in the table, and again just before its bytes.

use std::borrow::Cow;

use crate::base::code_page::CodePage;
use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};

pub const TABLE_SIGNATURE: &[u8] = b"PK\x01\x02";
pub const LOCAL_SIGNATURE: &[u8] = b"PK\x03\x04";
/// The parts of fixed length, which a name and other fields follow.
pub const TABLE_ENTRY_BYTES: usize = 46;
pub const LOCAL_HEADER_BYTES: u64 = 30;

const IS_ENCRYPTED: u16 = 1;
const SIZES_FOLLOW: u16 = 8;
pub const IS_UTF8: u16 = 0x800;

const ZIP64_TAG: u16 = 1;
const UNICODE_PATH_TAG: u16 = 0x7075;
/// This value means that the true number is in the Zip64 field.
const TOO_LARGE: u64 = u32::MAX as u64;

pub struct Entry {
    flags: u16,
    pub method: u16,
    pub crc: u32,
    pub stored: u64,
    pub size: u64,
    /// Where the local header is.
    pub offset: u64,
    pub has_zip64_field: bool,
    name_len: u16,
    extra_len: u16,
    comment_len: u16,
}

impl Entry {
    pub fn in_table(bytes: &[u8]) -> Result<Self> {
        let mut fields = Cursor::new(bytes, "the ZIP table");
        if fields.take(4)? != TABLE_SIGNATURE {
            fail!(
                Damaged,
                "the ZIP table is damaged: an entry lacks its signature"
            );
        }
        let _version_made_by = fields.u16()?;
        let mut entry = Self::shared_fields(&mut fields)?;
        entry.comment_len = fields.u16()?;
        let _disk_and_attributes = fields.take(8)?;
        entry.offset = fields.u32()?.into();
        Ok(entry)
    }

    pub fn in_local_header(bytes: &[u8], offset: u64) -> Result<Self> {
        let mut fields = Cursor::new(bytes, "a ZIP header");
        if fields.take(4)? != LOCAL_SIGNATURE {
            fail!(
                Damaged,
                "the ZIP archive is damaged: no member starts at offset {offset}"
            );
        }
        Self::shared_fields(&mut fields)
    }

    fn shared_fields(fields: &mut Cursor) -> Result<Self> {
        let _version_needed = fields.u16()?;
        let flags = fields.u16()?;
        let method = fields.u16()?;
        let _time = fields.u32()?;
        Ok(Self {
            flags,
            method,
            crc: fields.u32()?,
            stored: fields.u32()?.into(),
            size: fields.u32()?.into(),
            name_len: fields.u16()?,
            extra_len: fields.u16()?,
            comment_len: 0,
            offset: 0,
            has_zip64_field: false,
        })
    }

    pub fn is_encrypted(&self) -> bool {
        self.flags & IS_ENCRYPTED != 0
    }

    /// Whether the local header leaves the sizes to a record after the member's bytes.
    pub fn has_descriptor(&self) -> bool {
        self.flags & SIZES_FOLLOW != 0
    }

    /// The length of the name and the other fields that follow the fixed part.
    pub fn rest_len(&self) -> u64 {
        u64::from(self.name_len) + u64::from(self.extra_len) + u64::from(self.comment_len)
    }

    /// The name as it is stored, out of the fields that follow the fixed part.
    pub fn stored_name<'a>(&self, rest: &'a [u8]) -> &'a [u8] {
        rest.get(..self.name_len.into()).unwrap_or(rest)
    }

    /// Reads the fields that follow the fixed part: completes the entry, and gives its name.
    pub fn read_rest<'a>(
        &mut self,
        rest: &'a [u8],
        encoding: Option<CodePage>,
    ) -> Result<Cow<'a, str>> {
        let mut rest = Cursor::new(rest, "a ZIP entry");
        let name = rest.take(self.name_len.into())?;
        let extra = rest.take(self.extra_len.into())?;
        // Without the field, a number that looks too large means what it says.
        if let Some(mut field) = extra_field(extra, ZIP64_TAG) {
            self.has_zip64_field = true;
            for number in [&mut self.size, &mut self.stored, &mut self.offset] {
                if *number == TOO_LARGE {
                    *number = field.u64()?;
                }
            }
        }
        match unicode_path(extra, name) {
            Some(path) => Ok(path.into()),
            None => Ok(self.decode(name, encoding)),
        }
    }

    /// macOS writes UTF-8 without saying so, so the flag only overrules the user's `encoding`.
    fn decode<'a>(&self, name: &'a [u8], encoding: Option<CodePage>) -> Cow<'a, str> {
        if let Some(encoding) = encoding
            && self.flags & IS_UTF8 == 0
        {
            return encoding.decode(name);
        }
        match str::from_utf8(name) {
            Ok(name) => name.into(),
            Err(_) => CodePage::Dos(437).decode(name),
        }
    }
}

/// The name in UTF-8, which some packers add to a `stored_name` in their own code page.
///
/// A tool that renames the member may leave the field as it was, so it has the stored name's CRC.
fn unicode_path<'a>(extra: &'a [u8], stored_name: &[u8]) -> Option<&'a str> {
    let mut field = extra_field(extra, UNICODE_PATH_TAG)?;
    let version = field.u8().ok()?;
    let crc = field.u32().ok()?;
    let path = str::from_utf8(field.take(field.remaining()).ok()?).ok()?;
    let is_current = version == 1 && crc == crc32fast::hash(stored_name);
    (is_current && !path.is_empty()).then_some(path)
}

/// Extra fields each have a tag and a length. Some writers put mere filling there instead.
fn extra_field(extra: &[u8], wanted_tag: u16) -> Option<Cursor<'_>> {
    let mut extra = Cursor::new(extra, "an extra field of a ZIP entry");
    while extra.remaining() >= 4 {
        let tag = extra.u16().ok()?;
        let len = extra.u16().ok()?;
        let field = extra.records(len.into(), 1).ok()?;
        if tag == wanted_tag {
            return Some(field);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::Bytes;

    /// The name of an entry that is stored as `???`, and has a Unicode path.
    fn name_with(version: u8, name_of_crc: &str, path: &[u8]) -> String {
        let extra = Bytes::default()
            .u16s(&[0x5455, 0, 0x7075, 5 + path.len() as u16])
            .raw([version])
            .u32s(&[crc32fast::hash(name_of_crc.as_bytes())])
            .raw(path);
        let start = Bytes::default().raw(LOCAL_SIGNATURE).zeros(22);
        let header = start.u16s(&[3, extra.len() as u16]);
        let mut entry = Entry::in_local_header(&header.0, 0).unwrap();
        let rest = [b"???", &extra.0[..]].concat();
        let encoding = Some(CodePage::Dos(866));
        entry.read_rest(&rest, encoding).unwrap().into()
    }

    #[test]
    fn a_unicode_path_wins_unless_it_is_stale_or_unsound() {
        assert_eq!(name_with(1, "???", "меч".as_bytes()), "меч");
        assert_eq!(name_with(1, "renamed", "меч".as_bytes()), "???");
        assert_eq!(name_with(2, "???", "меч".as_bytes()), "???");
        assert_eq!(name_with(1, "???", b"\xFF"), "???");
        assert_eq!(name_with(1, "???", b""), "???");
    }
}
