//! A range of a file in the tree. It holds no bytes, so a view can keep it and read it when asked.

use bytes::Bytes;

use super::files::Files;
use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};
use crate::tree::Id;

/// A range that is known to lie inside its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileRange {
    pub file: Id,
    pub offset: u64,
    pub size: u64,
}

impl FileRange {
    pub fn whole(files: &dyn Files, file: Id) -> Self {
        Self {
            file,
            offset: 0,
            size: files.size(file),
        }
    }

    /// A range that one file of an asset gives for another. An error names the file that is short.
    pub fn within(files: &dyn Files, file: Id, offset: u64, size: u64) -> Result<Self> {
        let actual = files.size(file);
        if offset.checked_add(size).is_none_or(|end| end > actual) {
            fail!(
                Damaged,
                "{} is cut short, or belongs to another version of the asset: it has {actual} \
                 bytes, and {size} are needed at its byte {offset}",
                files.tree().name(file)
            );
        }
        Ok(Self { file, offset, size })
    }

    pub fn end(self) -> u64 {
        self.offset + self.size
    }

    /// The `size` bytes at `offset` from this range's start. Fails unless all of them are inside.
    pub fn part(self, offset: u64, size: u64) -> Result<Self> {
        if offset.checked_add(size).is_none_or(|end| end > self.size) {
            fail!(
                Damaged,
                "it is damaged or cut short: {size} bytes are needed at byte {}, past the end at {}",
                self.offset.saturating_add(offset),
                self.end()
            );
        }
        Ok(Self {
            file: self.file,
            offset: self.offset + offset,
            size,
        })
    }

    /// All that follows the first `len` bytes.
    pub fn after(self, len: u64) -> Result<Self> {
        self.part(len, self.size.saturating_sub(len))
    }

    /// Splits off the first `len` bytes, and keeps the rest.
    pub fn take(&mut self, len: u64) -> Result<Self> {
        let taken = self.part(0, len)?;
        *self = self.after(len)?;
        Ok(taken)
    }

    pub fn read(self, files: &dyn Files) -> Result<Bytes> {
        files.read(self.file, self.offset, self.size)
    }

    /// The first `len` bytes, or all of a shorter range.
    pub fn head(self, files: &dyn Files, len: u64) -> Result<Bytes> {
        files.read(self.file, self.offset, self.size.min(len))
    }

    /// The `N` little-endian numbers at `offset` from this range's start.
    pub fn u32s<const N: usize>(self, files: &dyn Files, offset: u64) -> Result<[u32; N]> {
        let bytes = self.part(offset, 4 * N as u64)?.read(files)?;
        Cursor::new(&bytes, "the file").u32s()
    }
}
