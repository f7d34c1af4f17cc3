//! An entry in its two forms: the full record, and the encoded one of version 10 and up.

use super::version::PakVersion;
use crate::formats::unreal::pak::entry::header_len;

/// Each block is a zlib stream of this many bytes of its file, or of the rest of it.
pub const BLOCK: u64 = 64 << 10;

const NOT_COMPRESSED: u8 = 0;
/// Zlib's bit before version 8, and from then on the footer's first slot, where we name it.
const ZLIB: u8 = 1;
const DELETED_FLAG: u8 = 2;

#[derive(Default)]
pub struct Entry {
    /// The offset of the header that stands before the data.
    pub offset: u64,
    pub size: u64,
    /// Empty unless the file is compressed.
    pub block_lens: Vec<u32>,
    /// The hash of the bytes as they are stored.
    pub sha1: [u8; 20],
    pub is_deletion: bool,
}

/// The length of the record of a file with this many compressed blocks.
pub fn record_len(version: PakVersion, blocks: u64) -> u64 {
    let has_short_method = version == PakVersion::V8a;
    let block_list = (blocks > 0).then_some(blocks);
    header_len(version.number(), has_short_method, block_list)
}

impl Entry {
    pub fn deletion() -> Self {
        Self {
            is_deletion: true,
            ..Self::default()
        }
    }

    pub fn stored_size(&self) -> u64 {
        if !self.is_compressed() {
            return self.size;
        }
        self.block_lens.iter().copied().map(u64::from).sum()
    }

    fn is_compressed(&self) -> bool {
        !self.block_lens.is_empty()
    }

    fn method(&self) -> u8 {
        if self.is_compressed() {
            ZLIB
        } else {
            NOT_COMPRESSED
        }
    }

    /// The copy of the record that stands before the data. It leaves the offset 0.
    pub fn header(&self, version: PakVersion) -> Vec<u8> {
        let mut header = self.record(version);
        header[..size_of::<u64>()].fill(0);
        header
    }

    pub fn record(&self, version: PakVersion) -> Vec<u8> {
        let mut record = Vec::new();
        record.extend(self.offset.to_le_bytes());
        record.extend(self.stored_size().to_le_bytes());
        record.extend(self.size.to_le_bytes());
        if version == PakVersion::V8a {
            record.push(self.method());
        } else {
            record.extend(u32::from(self.method()).to_le_bytes());
        }
        record.extend(self.sha1);

        let mut block_size = 0;
        if self.is_compressed() {
            self.add_block_list(version, &mut record);
            block_size = self.size.min(BLOCK) as u32;
        }
        record.push(if self.is_deletion { DELETED_FLAG } else { 0 });
        record.extend(block_size.to_le_bytes());
        record
    }

    fn add_block_list(&self, version: PakVersion, record: &mut Vec<u8>) {
        let mut position = record_len(version, self.block_lens.len() as u64);
        if version < PakVersion::RELATIVE_BLOCKS {
            position += self.offset;
        }
        record.extend((self.block_lens.len() as u32).to_le_bytes());
        for &len in &self.block_lens {
            record.extend(position.to_le_bytes());
            position += u64::from(len);
            record.extend(position.to_le_bytes());
        }
    }

    /// `None` if there are more blocks than the encoding can count.
    pub fn encoded(&self) -> Option<Vec<u8>> {
        const BLOCK_SIZE_UNIT: u64 = 2048;
        let block_count = u16::try_from(self.block_lens.len()).ok()?;
        let is_short = |number: u64| u32::from(u32::try_from(number).is_ok());

        let mut bits = u32::from(block_count) << 6;
        bits |= u32::from(self.method()) << 23;
        bits |= is_short(self.stored_size()) << 29;
        bits |= is_short(self.size) << 30;
        bits |= is_short(self.offset) << 31;
        if self.is_compressed() {
            bits |= (BLOCK / BLOCK_SIZE_UNIT) as u32;
        }

        let mut encoded = bits.to_le_bytes().to_vec();
        add_short_or_long(&mut encoded, self.offset);
        add_short_or_long(&mut encoded, self.size);
        if self.is_compressed() {
            add_short_or_long(&mut encoded, self.stored_size());
        }
        // The length of a single block is the stored size.
        if block_count > 1 {
            encoded.extend(self.block_lens.iter().flat_map(|len| len.to_le_bytes()));
        }
        Some(encoded)
    }
}

fn add_short_or_long(bytes: &mut Vec<u8>, number: u64) {
    match u32::try_from(number) {
        Ok(short) => bytes.extend(short.to_le_bytes()),
        Err(_) => bytes.extend(number.to_le_bytes()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_offset_past_4_gib_is_encoded_in_64_bits() {
        let entry = Entry {
            offset: 1 << 32,
            size: 5,
            ..Entry::default()
        };
        let expected = [0, 0, 0, 0x60, 0, 0, 0, 0, 1, 0, 0, 0, 5, 0, 0, 0];
        assert_eq!(entry.encoded().unwrap(), expected);
    }

    #[test]
    fn blocks_count_from_the_start_of_the_pak_before_version_5() {
        let entry = Entry {
            offset: 1000,
            size: 20,
            block_lens: vec![9],
            ..Entry::default()
        };
        for (version, start) in [(PakVersion::V4, 1073_u64), (PakVersion::V5, 73)] {
            assert_eq!(entry.header(version)[52..60], start.to_le_bytes());
        }
    }
}
