//! Finding the members of a ZIP archive that has lost its table, by their local headers.

use std::io::Read;

use super::entry::{Entry, LOCAL_HEADER_BYTES, LOCAL_SIGNATURE};
use super::members::Members;
use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};
use crate::source::Source;

/// The record that follows a member whose header has no sizes.
const DESCRIPTOR_SIGNATURE: &[u8] = b"PK\x07\x08";
/// The signature, the CRC, and two sizes of 32 or of 64 bits.
const DESCRIPTOR_BYTES: u64 = 16;
const ZIP64_DESCRIPTOR_BYTES: u64 = 24;

/// Adds up to `most` members from the start of the file, for as long as they follow each other.
pub fn walk(source: &Source, members: &mut Members, most: u64) -> Result<()> {
    let mut offset = 0;
    while members.count() < most && source.has_at(offset, LOCAL_SIGNATURE)? {
        let header = source.read(offset, LOCAL_HEADER_BYTES)?;
        let mut entry = Entry::in_local_header(&header, offset)?;
        let rest = source.read(offset + LOCAL_HEADER_BYTES, entry.rest_len())?;
        let name = entry.read_rest(&rest, members.encoding)?;
        entry.offset = offset;
        let start = offset + LOCAL_HEADER_BYTES + entry.rest_len();
        if entry.has_descriptor() {
            offset = read_descriptor(source, start, &mut entry).map_err(|e| e.about(&name))?;
        } else if source.contains(start, entry.stored) {
            offset = start + entry.stored;
        } else {
            fail!(Damaged, "the ZIP archive is cut short inside {name}");
        }
        members.add(&name, entry.stored_name(&rest), &entry)?;
    }
    Ok(())
}

/// Completes the entry of a member whose bytes begin at `start`. Gives the offset of the next.
fn read_descriptor(source: &Source, start: u64, entry: &mut Entry) -> Result<u64> {
    let position = find_descriptor(source, start)?;
    entry.stored = position - start;
    let is_zip64 = entry.has_zip64_field || entry.stored > u32::MAX.into();
    let len = if is_zip64 {
        ZIP64_DESCRIPTOR_BYTES
    } else {
        DESCRIPTOR_BYTES
    };
    let bytes = source.read(position, len)?;
    let mut fields = Cursor::new(&bytes, "a ZIP descriptor").ahead(4)?;
    entry.crc = fields.u32()?;
    entry.size = if is_zip64 {
        fields.ahead(8)?.u64()?
    } else {
        fields.ahead(4)?.u32()?.into()
    };
    Ok(position + len)
}

/// The signature may occur by chance, but hardly with its distance from `start` as the stored size.
fn find_descriptor(source: &Source, start: u64) -> Result<u64> {
    let mut last_bytes = [0; 12];
    for (count, byte) in (1_u64..).zip(source.reader(start..source.len()).bytes()) {
        last_bytes.copy_within(1.., 0);
        last_bytes[11] = byte?;
        if last_bytes.starts_with(DESCRIPTOR_SIGNATURE) {
            let distance = count - last_bytes.len() as u64;
            if last_bytes.ends_with(&(distance as u32).to_le_bytes()) {
                return Ok(start + distance);
            }
        }
    }
    fail!(Damaged, "the ZIP archive is cut short inside it")
}
