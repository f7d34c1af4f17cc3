//! An LZ4 frame, decoded a block at a time.

use crate::base::cursor::Cursor;
use crate::base::error::{Result, error, fail};

const SIGNATURE: u32 = 0x184D_2204;
/// The signature, the flags, the block size and a checksum of those two.
const SHORTEST_HEADER: u64 = 7;

const INDEPENDENT_BLOCKS: u8 = 0x20;
const HAS_BLOCK_CHECKSUMS: u8 = 0x10;
const HAS_CONTENT_SIZE: u8 = 0x08;
const HAS_DICTIONARY: u8 = 0x01;

/// Set in the length of a block that is not compressed.
const STORED_BLOCK: u32 = 1 << 31;
/// How far a block may refer back into those before it.
const WINDOW: usize = 64 << 10;
const BEST_RATIO: usize = 255;

/// The stored bytes of a frame.
pub trait FrameInput {
    /// Gives fewer than `len` bytes only at the end.
    fn read(&self, position: u64, len: u64) -> Result<Vec<u8>>;
}

impl FrameInput for &[u8] {
    fn read(&self, position: u64, len: u64) -> Result<Vec<u8>> {
        let rest = self.get(position as usize..).unwrap_or_default();
        Ok(rest[..rest.len().min(len as usize)].to_vec())
    }
}

/// Decodes a frame that is in memory, and must hold `len` bytes.
pub fn decode(frame: &[u8], len: u64) -> Result<Vec<u8>> {
    let mut output = vec![0; (len as usize).min(frame.len().saturating_mul(BEST_RATIO))];
    let written = FrameDecoder::new(&frame)?.read(&frame, &mut output)?;
    if written as u64 != len {
        fail!(
            Damaged,
            "its lz4 data is damaged: a frame gave {written} bytes instead of {len}"
        );
    }
    Ok(output)
}

/// A decoder keeps no decoded block, since that may take 4 MiB and every checkpoint would hold
/// one. To go on inside a block, it decodes the block again.
#[derive(Clone)]
pub struct FrameDecoder {
    flags: u8,
    largest_block: usize,
    /// Where the current block starts in the input.
    position: u64,
    /// The last bytes that were decoded before the current block.
    window: Vec<u8>,
    /// How much of the current block has been given out.
    given: usize,
}

struct Block {
    bytes: Vec<u8>,
    /// Where the next block starts in the input.
    end: u64,
}

impl FrameDecoder {
    pub fn new(input: &impl FrameInput) -> Result<Self> {
        let header = input.read(0, SHORTEST_HEADER)?;
        let mut header = Cursor::new(&header, "the LZ4 frame");
        if header.u32()? != SIGNATURE {
            fail!(Damaged, "its lz4 data is damaged: no frame starts there");
        }
        let flags = header.u8()?;
        let largest_block = match header.u8()? >> 4 {
            4 => 64 << 10,
            5 => 256 << 10,
            6 => 1 << 20,
            7 => 4 << 20,
            code => fail!(Damaged, "its lz4 data is damaged: block size code {code}"),
        };
        if flags & HAS_DICTIONARY != 0 {
            fail!(Unsupported, "its lz4 data needs a dictionary");
        }
        let mut position = SHORTEST_HEADER;
        if flags & HAS_CONTENT_SIZE != 0 {
            position += 8;
        }
        Ok(Self {
            flags,
            largest_block,
            position,
            window: Vec::new(),
            given: 0,
        })
    }

    pub fn largest_block(&self) -> u64 {
        self.largest_block as u64
    }

    /// Fills `output`, unless the frame ends first. Gives the number of bytes.
    pub fn read(&mut self, input: &impl FrameInput, output: &mut [u8]) -> Result<usize> {
        let mut written = 0;
        while written < output.len() {
            let Some(block) = self.current_block(input)? else {
                break;
            };
            let unread = block.bytes.get(self.given..).unwrap_or_default();
            let len = unread.len().min(output.len() - written);
            output[written..][..len].copy_from_slice(&unread[..len]);
            written += len;
            self.given += len;
            if len == unread.len() {
                self.move_past(&block);
            }
        }
        Ok(written)
    }

    /// Whether all that was decoded has been given out. Some writers leave the end mark off, so
    /// what follows a block is not looked at.
    pub fn is_between_blocks(&self) -> bool {
        self.given == 0
    }

    /// Decodes the current block, or gives `None` at the end of the frame.
    fn current_block(&self, input: &impl FrameInput) -> Result<Option<Block>> {
        let Ok(header) = input.read(self.position, 4)?.try_into() else {
            return Ok(None);
        };
        let header = u32::from_le_bytes(header);
        if header == 0 {
            return Ok(None);
        }
        let len = u64::from(header & !STORED_BLOCK);
        if len > self.largest_block as u64 {
            fail!(Damaged, "its lz4 data is damaged: a block of {len} bytes");
        }
        let stored = input.read(self.position + 4, len)?;
        if stored.len() as u64 != len {
            fail!(Damaged, "its lz4 data is damaged: a block is cut short");
        }
        let bytes = if header & STORED_BLOCK != 0 {
            stored
        } else {
            self.decompress(&stored)?
        };
        let mut end = self.position + 4 + len;
        if self.flags & HAS_BLOCK_CHECKSUMS != 0 {
            end += 4;
        }
        Ok(Some(Block { bytes, end }))
    }

    fn decompress(&self, stored: &[u8]) -> Result<Vec<u8>> {
        let room = self.largest_block.min(stored.len() * BEST_RATIO);
        lz4_flex::block::decompress_with_dict(stored, room, &self.window)
            .map_err(|cause| error!(Damaged, "its lz4 data is damaged: {cause}"))
    }

    fn move_past(&mut self, block: &Block) {
        self.position = block.end;
        self.given = 0;
        if self.flags & INDEPENDENT_BLOCKS != 0 {
            return;
        }
        let newest = &block.bytes[block.bytes.len().saturating_sub(WINDOW)..];
        let too_old = (self.window.len() + newest.len()).saturating_sub(WINDOW);
        self.window.drain(..too_old);
        self.window.extend_from_slice(newest);
    }
}
