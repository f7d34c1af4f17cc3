//! Reads the kinds of field that several of these formats have.

use bytes::Bytes;

use crate::base::cursor::Cursor;
use crate::base::error::Result;
use crate::base::limits;
use crate::formats::{FileRange, Files};

/// A name in a field of `width` bytes.
pub fn name(cursor: &mut Cursor, width: u64) -> Result<String> {
    Ok(String::from_utf8_lossy(cursor.padded(width)?).into_owned())
}

/// Reads the number at the start of `rest`, and leaves `rest` after it.
pub fn take_u32(files: &dyn Files, rest: &mut FileRange) -> Result<u32> {
    let [number] = rest.take(4)?.u32s(files, 0)?;
    Ok(number)
}

/// Reads `count` records of a model, of `size` bytes each.
pub fn records(
    files: &dyn Files,
    range: FileRange,
    offset: u32,
    count: u32,
    size: u64,
) -> Result<Bytes> {
    let records = range.part(offset.into(), u64::from(count) * size)?;
    limits::check_model(records.size)?;
    records.read(files)
}
