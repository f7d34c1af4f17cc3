//! The header of a WAV file.

use crate::base::error::{Result, fail};
use crate::base::limits;

/// The tag of samples that are plain integers.
pub const PCM: u16 = 1;

/// The shape of a WAV file of 16-bit samples.
#[derive(Clone, Copy)]
pub struct Wav {
    pub channels: u16,
    pub rate: u32,
    /// In each channel.
    pub samples: u32,
}

impl Wav {
    pub const HEADER_SIZE: u64 = 44;
    const HIGHEST_RATE: u32 = 768_000;
    const MAX_CHANNELS: u16 = 8;

    pub fn new(channels: u16, rate: u32, samples: u32) -> Result<Self> {
        if !(1..=Self::MAX_CHANNELS).contains(&channels)
            || !(1..=Self::HIGHEST_RATE).contains(&rate)
        {
            fail!(
                Damaged,
                "the sound is damaged: it claims {channels} channels at {rate} Hz"
            );
        }
        let wav = Self {
            channels,
            rate,
            samples,
        };
        limits::check_view(wav.size())?;
        Ok(wav)
    }

    /// The bytes of one sample in every channel.
    pub fn bytes_per_sample(&self) -> u16 {
        2 * self.channels
    }

    pub fn size(&self) -> u64 {
        Self::HEADER_SIZE + u64::from(self.samples) * u64::from(self.bytes_per_sample())
    }

    /// The samples follow this, little-endian and with their channels interleaved.
    pub fn header(&self) -> Vec<u8> {
        self.header_with(&[])
    }

    /// The same, with more bytes at the end of the format's chunk.
    pub fn header_with(&self, extension: &[u8]) -> Vec<u8> {
        let format = [&format(PCM, self.channels, self.rate, 2), extension].concat();
        header(&format, (self.size() - Self::HEADER_SIZE) as u32)
    }
}

/// The content of the format's chunk, for samples of `width` bytes.
pub fn format(tag: u16, channels: u16, rate: u32, width: u16) -> Vec<u8> {
    let block_size = channels * width;
    let bytes_per_second = rate * u32::from(block_size);
    let fields: [&[u8]; 6] = [
        &tag.to_le_bytes(),
        &channels.to_le_bytes(),
        &rate.to_le_bytes(),
        &bytes_per_second.to_le_bytes(),
        &block_size.to_le_bytes(),
        &(8 * width).to_le_bytes(),
    ];
    fields.concat()
}

pub fn header(format: &[u8], data_size: u32) -> Vec<u8> {
    let format_size = format.len() as u32;
    let fields: [&[u8]; 7] = [
        b"RIFF",
        &(20 + format_size + data_size).to_le_bytes(),
        b"WAVEfmt ",
        &format_size.to_le_bytes(),
        format,
        b"data",
        &data_size.to_le_bytes(),
    ];
    fields.concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wav_header_states_its_sizes() {
        let header = Wav::new(2, 44_100, 3).unwrap().header();
        let expected = b"RIFF\x30\0\0\0WAVEfmt \x10\0\0\0\x01\0\x02\0\x44\xAC\0\0\
            \x10\xB1\x02\0\x04\0\x10\0data\x0C\0\0\0";
        assert_eq!(header, expected);
        assert!(Wav::new(2, 44_100, u32::MAX).is_err());
    }
}
