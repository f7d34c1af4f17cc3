//! A place in a stream, with all that is needed to decode on from there.

use super::deflate::DeflateDecoder;
use super::input::Input;
use crate::base::error::{Result, fail};
use crate::codec::Codec;
use crate::codec::lz4_frame::FrameDecoder;

pub struct Decoder {
    state: State,
    /// How many bytes have been decoded so far.
    offset: u64,
}

enum State {
    Deflate(DeflateDecoder),
    Lz4(FrameDecoder),
}

impl Decoder {
    pub fn at_start(codec: &Codec, input: &Input) -> Result<Self> {
        let state = match codec {
            Codec::Lz4 => State::Lz4(FrameDecoder::new(input)?),
            _ => State::Deflate(DeflateDecoder::new(codec)?),
        };
        Ok(Self { state, offset: 0 })
    }

    pub fn try_clone(&self) -> Result<Self> {
        let state = match &self.state {
            State::Lz4(frame) => State::Lz4(frame.clone()),
            State::Deflate(deflate) => State::Deflate(deflate.try_clone()?),
        };
        Ok(Self { state, ..*self })
    }

    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// How much to decode at a time. LZ4 decodes a whole block for any part of it.
    pub fn piece_size(&self) -> u64 {
        match &self.state {
            State::Deflate(_) => 64 << 10,
            State::Lz4(frame) => frame.largest_block().min(1 << 20),
        }
    }

    /// Fills all of `output`.
    pub fn fill(&mut self, input: &Input, output: &mut [u8]) -> Result<()> {
        let written = match &mut self.state {
            State::Deflate(deflate) => deflate.read(input, output)?,
            State::Lz4(frame) => frame.read(input, output)?,
        };
        if written < output.len() {
            fail!(
                Damaged,
                "its data is damaged: it decodes to less than its stated size"
            );
        }
        self.offset += written as u64;
        Ok(())
    }

    /// Fails unless the stream ends here. With zlib and gzip, that takes a matching checksum.
    pub fn check_end(&mut self, input: &Input) -> Result<()> {
        let has_ended = match &mut self.state {
            State::Deflate(deflate) => deflate.read(input, &mut [0])? == 0,
            State::Lz4(frame) => frame.is_between_blocks(),
        };
        if !has_ended {
            fail!(
                Damaged,
                "its data is damaged: it decodes to more than its stated size"
            );
        }
        Ok(())
    }
}
