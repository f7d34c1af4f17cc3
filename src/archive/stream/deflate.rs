//! Decoding a stream of deflate, zlib or gzip.

use super::input::Input;
use crate::base::error::{Result, error, fail};
use crate::codec::{Codec, Inflater};

const MIN_INPUT: u64 = 40 << 10;

pub struct DeflateDecoder {
    inflater: Inflater,
    /// How much of the input has been used.
    position: u64,
    has_ended: bool,
}

impl DeflateDecoder {
    pub fn new(codec: &Codec) -> Result<Self> {
        Ok(Self {
            inflater: Inflater::new(codec)?,
            position: 0,
            has_ended: false,
        })
    }

    pub fn try_clone(&self) -> Result<Self> {
        Ok(Self {
            inflater: self.inflater.try_clone()?,
            ..*self
        })
    }

    /// Fills `output`, unless the stream ends first. Gives the number of bytes.
    pub fn read(&mut self, input: &Input, output: &mut [u8]) -> Result<usize> {
        let mut written = 0;
        while written < output.len() && !self.has_ended {
            // Input that is left over has to be read again, so this asks for little more than
            // the output is likely to need.
            let likely_use = (output.len() - written) as u64 / 2;
            let stored = input.read(self.position, likely_use.max(MIN_INPUT))?;
            let progress = self
                .inflater
                .inflate(&stored, &mut output[written..])
                .map_err(|cause| error!(Damaged, "its deflate data is damaged: {cause}"))?;
            if progress.consumed == 0 && progress.written == 0 && !progress.has_ended {
                fail!(Damaged, "its deflate data is damaged: it is cut short");
            }
            self.position += progress.consumed as u64;
            self.has_ended = progress.has_ended;
            written += progress.written;
        }
        Ok(written)
    }
}
