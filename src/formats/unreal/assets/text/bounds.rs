//! The limits on a file of texts.

use bytes::Bytes;

use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};
use crate::base::limits;
use crate::base::memory::{self, Reservation};
use crate::formats::{FileRange, Files};

/// The most texts in one file. The largest games have some hundreds of thousands.
const MAX_TEXTS: u64 = 2_000_000;
/// A namespace takes as much memory as this many texts.
pub const NAMESPACE_WEIGHT: u64 = 8;

pub fn read_whole(files: &dyn Files, range: FileRange) -> Result<Bytes> {
    check_size(range.size)?;
    range.read(files)
}

/// Reserves the memory for parsing a file of texts, and for its JSON.
pub fn reserve_for_view(stored_size: u64) -> Result<Reservation<'static>> {
    /// The file and its parsed texts take this many times its size.
    const GROWTH: u64 = 8;
    check_size(stored_size)?;
    Ok(memory::reserve(
        GROWTH * stored_size + longest_json(stored_size),
    ))
}

pub fn check_size(stored_size: u64) -> Result<()> {
    if stored_size > limits::ASSET_BYTES {
        fail!(Unsupported, "the texts are past the limit of 64 MiB");
    }
    Ok(())
}

pub fn check_used_up(fields: &Cursor) -> Result<()> {
    match fields.remaining() {
        0 => Ok(()),
        count => fail!(
            Damaged,
            "the texts are damaged: {count} bytes follow their end"
        ),
    }
}

pub fn check_count(count: u64) -> Result<()> {
    if count > MAX_TEXTS {
        fail!(Unsupported, "the texts are past the limit of 2 million");
    }
    Ok(())
}

/// Any number of entries can share one long text, so a small file can spell out a huge one. The
/// JSON of a real file is about as long as the file, and this allows far more.
pub fn longest_json(stored_size: u64) -> u64 {
    (16 * stored_size + (1 << 20)).min(2 * limits::ASSET_BYTES)
}
