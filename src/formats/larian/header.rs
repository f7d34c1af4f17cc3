//! The header of an LSPK archive, which version 13 has at the end of the file.

use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};
use crate::source::Source;

pub const SIGNATURE: &[u8] = b"LSPK";
const LONGEST_HEADER: u64 = 40;
const FOOTER_BYTES: u64 = 40;
const MD5_BYTES: u64 = 16;
const IS_SOLID: u8 = 4;

#[derive(Default)]
pub struct Header {
    pub version: u32,
    pub table_offset: u64,
    /// Only version 13 relies on this length.
    pub table_len: u64,
    /// The count of entries in version 10. Later versions start their table with it.
    pub count: u64,
    /// What version 10 adds to the offsets in the first file.
    pub data_offset: u64,
    /// How many files make up the archive. 0 in version 15, which does not say.
    pub parts: u16,
    pub priority: u8,
    flags: u8,
}

/// `head` is the start of the file.
pub fn is_larian(source: &Source, head: &[u8]) -> Result<bool> {
    Ok(head.starts_with(SIGNATURE) || Header::at_end(source)?.is_some())
}

impl Header {
    pub fn read(source: &Source) -> Result<Self> {
        let head = source.read(0, source.len().min(LONGEST_HEADER))?;
        // The first member of version 13 is at offset 0, and may be an archive itself.
        match Self::at_end(source)? {
            Some(footer) if footer.fits(source) || !head.starts_with(SIGNATURE) => Ok(footer),
            _ => Self::at_start(&head),
        }
    }

    pub fn is_solid(&self) -> bool {
        self.flags & IS_SOLID != 0
    }

    /// Whether a footer is that of the whole file, and not that of the file's last member.
    fn fits(&self, source: &Source) -> bool {
        self.table_offset + self.table_len + FOOTER_BYTES == source.len()
    }

    fn at_end(source: &Source) -> Result<Option<Self>> {
        let Some(start) = source.len().checked_sub(FOOTER_BYTES) else {
            return Ok(None);
        };
        let bytes = source.read(start, FOOTER_BYTES)?;
        let mut fields = Cursor::new(&bytes, "the Larian footer");
        if !bytes.ends_with(SIGNATURE) || fields.u32()? != 13 {
            return Ok(None);
        }
        Ok(Some(Self {
            version: 13,
            table_offset: fields.u32()?.into(),
            table_len: fields.u32()?.into(),
            parts: fields.u16()?,
            flags: fields.u8()?,
            priority: fields.u8()?,
            ..Self::default()
        }))
    }

    fn at_start(head: &[u8]) -> Result<Self> {
        let mut fields = Cursor::new(head, "the Larian header").ahead(4)?;
        match fields.u32()? {
            10 => Self::version_10(fields),
            version @ (15 | 16 | 18) => Self::from_version_15(version, fields),
            version => fail!(
                Unsupported,
                "this is a Larian archive of version {version}; pakfs reads 10, 13, 15, 16 and 18"
            ),
        }
    }

    fn version_10(mut fields: Cursor) -> Result<Self> {
        Ok(Self {
            version: 10,
            data_offset: fields.u32()?.into(),
            table_len: fields.u32()?.into(),
            parts: fields.u16()?,
            flags: fields.u8()?,
            priority: fields.u8()?,
            count: fields.u32()?.into(),
            table_offset: fields.position(),
        })
    }

    fn from_version_15(version: u32, mut fields: Cursor) -> Result<Self> {
        let mut header = Self {
            version,
            table_offset: fields.u64()?,
            table_len: fields.u32()?.into(),
            flags: fields.u8()?,
            priority: fields.u8()?,
            ..Self::default()
        };
        // Packers compute the MD5 in several ways, so it proves nothing.
        fields.skip(MD5_BYTES)?;
        if version > 15 {
            header.parts = fields.u16()?;
        }
        Ok(header)
    }
}
