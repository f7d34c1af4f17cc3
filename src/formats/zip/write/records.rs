//! The headers, the table and the end record of a ZIP archive.

use crate::base::error::{Result, error};
use crate::formats::packing::{InputFile, Output};
use crate::formats::zip::end;
use crate::formats::zip::entry::{IS_UTF8, LOCAL_HEADER_BYTES, LOCAL_SIGNATURE, TABLE_SIGNATURE};

pub const STORED: u16 = 0;
pub const DEFLATE: u16 = 8;
/// CryEngine refuses any later version.
const VERSION: u16 = 20;
/// `unzip` takes a name from MS-DOS for code page 437, even if it is marked as UTF-8.
const MADE_ON_UNIX: u16 = 3 << 8 | VERSION;
const FILE_MODE: u32 = libc::S_IFREG | 0o644;
/// The first day that ZIP has, 1 January 1980, so that equal files give an equal archive.
const DATE: u16 = 1 << 5 | 1;

pub struct Member<'a> {
    pub file: &'a InputFile<'a>,
    pub name: Vec<u8>,
    is_utf8: bool,
    /// The fields from here on are known once the member's bytes are written.
    pub method: u16,
    pub crc: u32,
    pub stored_size: u64,
    pub offset: u64,
}

impl<'a> Member<'a> {
    /// The length of `name` must fit in 16 bits.
    pub fn new(file: &'a InputFile<'a>, name: Vec<u8>, is_utf8: bool) -> Self {
        Self {
            file,
            name,
            is_utf8,
            method: STORED,
            crc: 0,
            stored_size: 0,
            offset: 0,
        }
    }

    pub fn header_len(&self) -> usize {
        LOCAL_HEADER_BYTES as usize + self.name.len()
    }

    pub fn local_header(&self) -> Result<Vec<u8>> {
        Ok([LOCAL_SIGNATURE, &self.shared_fields()?, &self.name].concat())
    }

    fn table_entry(&self) -> Result<Vec<u8>> {
        let mut entry = TABLE_SIGNATURE.to_vec();
        entry.extend(MADE_ON_UNIX.to_le_bytes());
        entry.extend(self.shared_fields()?);
        // The comment's length, the disk and the internal attributes are all 0.
        entry.extend([0; 6]);
        entry.extend((FILE_MODE << 16).to_le_bytes());
        entry.extend(in_32_bits(self.offset)?);
        entry.extend(&self.name);
        Ok(entry)
    }

    fn shared_fields(&self) -> Result<Vec<u8>> {
        let flags = if self.is_utf8 { IS_UTF8 } else { 0 };
        let (time, extra_len) = (0, 0_u16);
        let mut fields = Vec::new();
        for number in [VERSION, flags, self.method, time, DATE] {
            fields.extend(number.to_le_bytes());
        }
        fields.extend(self.crc.to_le_bytes());
        fields.extend(in_32_bits(self.stored_size)?);
        fields.extend(in_32_bits(self.file.size())?);
        fields.extend((self.name.len() as u16).to_le_bytes());
        fields.extend(extra_len.to_le_bytes());
        Ok(fields)
    }
}

/// There must be no more than 65,535 `members`.
pub fn write_table(members: &[Member], output: &mut Output) -> Result<()> {
    let start = output.position();
    for member in members {
        output.append(&member.table_entry()?)?;
    }
    let count = members.len() as u16;
    let (disk, comment_len) = (0, 0_u16);
    let mut record = end::SIGNATURE.to_vec();
    for number in [disk, disk, count, count] {
        record.extend(number.to_le_bytes());
    }
    record.extend(in_32_bits(output.position() - start)?);
    record.extend(in_32_bits(start)?);
    record.extend(comment_len.to_le_bytes());
    output.append(&record)?;
    in_32_bits(output.position()).map(drop)
}

/// A size or an offset. The largest number of 32 bits would send a reader to a Zip64 field.
pub fn in_32_bits(number: u64) -> Result<[u8; 4]> {
    let number = u32::try_from(number).ok().filter(|&it| it < u32::MAX);
    number.map(u32::to_le_bytes).ok_or_else(|| {
        error!(
            Unsupported,
            "the games read no ZIP archive or member of 4 GiB or more; split the folder into several"
        )
    })
}
