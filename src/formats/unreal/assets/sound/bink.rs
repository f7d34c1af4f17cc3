//! Bink Audio 2, the usual codec of UE5, which ordinary players lack.
//!
//! A frame holds each channel's DCT coefficients, quantised in bands. Its first sixteenth fades
//! in over the last sixteenth of the frame before.

use std::ops::Range;
use std::sync::Arc;

use rustdct::{DctPlanner, TransformType2And3};

use super::bink_bits::{Bits, FLOAT_BITS, Run};
use super::framing::{check_channels, skip_seek_blocks};
use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};
use crate::media::sound::Wav;

pub const MAGIC: &[u8] = b"ABEU";
pub const HEADER_SIZE: u64 = 28;

pub const VERSION: u8 = 1;

pub const FRAME_MARK: u16 = 0x9999;
/// Stands in place of a frame's length, and says that the true length follows.
pub const SHORTENED_FRAME: u16 = 0xFFFF;
/// The bytes of the mark, the length, and two coefficients of 29 bits.
const SMALLEST_FRAME: u64 = 12;

/// The frequency in Hz at which each band after the first begins.
const BAND_EDGES: [usize; 24] = [
    100, 200, 300, 400, 510, 630, 770, 920, 1080, 1270, 1480, 1720, 2000, 2320, 2700, 3150, 3700,
    4400, 5300, 6400, 7700, 9500, 12000, 15500,
];
/// The first coefficients of a channel are floats, and the others are quantised.
pub const FLOATS: usize = 2;
pub const QUANTISER_BITS: usize = 7;
pub const HIGHEST_QUANTISER: u32 = 95;
/// The natural logarithm of the ratio between one quantiser's step and the next.
pub const STEP_GROWTH: f32 = 0.152_891_65;

#[derive(Clone, Copy)]
pub struct Header {
    pub wav: Wav,
    seek_table_size: u64,
}

impl Header {
    pub fn new(wav: Wav) -> Self {
        Self {
            wav,
            seek_table_size: 0,
        }
    }

    pub fn parse(start: &[u8], stream_size: u64) -> Result<Self> {
        let mut fields = Cursor::new(start, "the sound").ahead(MAGIC.len() as u64)?;
        let version = fields.u8()?;
        let channels = fields.u8()?;
        fields.skip(2)?;
        let rate = fields.u32()?;
        let samples = fields.u32()?;
        fields.skip(8)?;
        let seek_table_size = u64::from(fields.u16()?) * 2;
        if version != VERSION {
            fail!(Unsupported, "Bink Audio has the unknown version {version}");
        }
        check_channels(channels)?;
        let header = Self {
            wav: Wav::new(channels.into(), rate, samples)?,
            seek_table_size,
        };
        if header.frame_count() as u64 * SMALLEST_FRAME > stream_size {
            fail!(
                Damaged,
                "the sound is damaged: it claims {samples} samples in {stream_size} bytes"
            );
        }
        Ok(header)
    }

    pub fn coefficients(&self) -> usize {
        match self.wav.rate {
            44_100.. => 2048,
            22_050.. => 1024,
            _ => 512,
        }
    }

    /// The samples that one frame adds to each channel.
    pub fn frame_samples(&self) -> usize {
        self.coefficients() / 16 * 15
    }

    pub fn frame_count(&self) -> usize {
        (self.wav.samples as usize).div_ceil(self.frame_samples())
    }

    /// The first coefficient of each band after the first.
    pub fn band_starts(&self) -> impl Iterator<Item = usize> {
        let coefficients = self.coefficients();
        let highest_frequency = self.wav.rate.div_ceil(2) as usize;
        BAND_EDGES
            .into_iter()
            .filter(move |&edge| edge < highest_frequency)
            .map(move |edge| (edge * coefficients / highest_frequency) & !1)
    }

    /// Where each frame's bits lie in the whole stream. All of these frames can be decoded.
    pub fn frames(&self, stream: &[u8]) -> Result<Vec<Range<u64>>> {
        let mut rest = Cursor::new(stream, "the sound");
        rest.skip(HEADER_SIZE + self.seek_table_size)?;
        skip_seek_blocks(&mut rest)?;
        let mut frames = Vec::new();
        for _ in 0..self.frame_count() {
            if rest.u16()? != FRAME_MARK {
                fail!(Damaged, "the sound is damaged: a frame lacks its mark");
            }
            let mut len = rest.u16()?;
            if len == SHORTENED_FRAME {
                len = rest.u16()?;
                let _samples = rest.u16()?;
            }
            let start = rest.position();
            self.check_frame(rest.take(len.into())?)?;
            frames.push(start..rest.position());
            skip_seek_blocks(&mut rest)?;
        }
        if rest.remaining() > 0 {
            fail!(Damaged, "the sound is damaged: bytes follow its last frame");
        }
        Ok(frames)
    }

    /// Steps through a frame as the decoder does, but works out no sample.
    fn check_frame(&self, frame: &[u8]) -> Result<()> {
        let coefficients = self.coefficients();
        let band_count = self.band_starts().count() + 1;
        let mut bits = Bits::new(frame);
        for _ in 0..self.wav.channels {
            bits.skip(FLOATS * FLOAT_BITS + band_count * QUANTISER_BITS);
            let mut start = FLOATS;
            while start < coefficients {
                let Run { len, width } = bits.run(coefficients - start);
                if width > 0 {
                    let signs = (0..len).filter(|_| bits.take(width) != 0).count();
                    bits.skip(signs);
                }
                start += len;
            }
        }
        // Frames are padded to 32 bits, and no further.
        if bits.left().is_none_or(|left| left >= 32) {
            fail!(
                Damaged,
                "the sound is damaged: a frame does not end where it says"
            );
        }
        Ok(())
    }
}

pub struct Decoder {
    dct: Arc<dyn TransformType2And3<f32>>,
    scratch: Vec<f32>,
    /// The band of each coefficient.
    bands: Vec<usize>,
    band_count: usize,
    /// For each channel, the samples of the frame that was decoded last.
    channels: Vec<Vec<f32>>,
    is_first_frame: bool,
}

impl Decoder {
    pub fn new(header: &Header) -> Self {
        let coefficients = header.coefficients();
        let band_starts: Vec<usize> = header.band_starts().collect();
        let band_of = |index| band_starts.partition_point(|&start| start <= index);
        let dct = DctPlanner::new().plan_dct3(coefficients);
        Self {
            scratch: vec![0.0; dct.get_scratch_len()],
            dct,
            bands: (0..coefficients).map(band_of).collect(),
            band_count: band_starts.len() + 1,
            channels: vec![vec![0.0; coefficients]; header.wav.channels.into()],
            is_first_frame: true,
        }
    }

    /// Appends the samples of one of [`Header::frames`] to `pcm`, as a WAV file has them.
    pub fn decode(&mut self, frame: &[u8], pcm: &mut Vec<u8>) {
        let overlap = self.bands.len() / 16;
        let kept = self.bands.len() - overlap;
        let mut bits = Bits::new(frame);
        for channel in 0..self.channels.len() {
            let mut samples = self.read_coefficients(&mut bits);
            self.transform(&mut samples);
            if !self.is_first_frame {
                let earlier = &self.channels[channel][kept..];
                for (index, (new, old)) in samples.iter_mut().zip(earlier).enumerate() {
                    *new = old + (*new - old) * (index as f32 / overlap as f32);
                }
            }
            self.channels[channel] = samples;
        }
        self.is_first_frame = false;

        for index in 0..kept {
            for channel in &self.channels {
                // The cast clamps.
                pcm.extend((channel[index].round() as i16).to_le_bytes());
            }
        }
    }

    fn read_coefficients(&self, bits: &mut Bits) -> Vec<f32> {
        let mut coefficients = vec![0.0; self.bands.len()];
        coefficients[0] = bits.float();
        coefficients[1] = bits.float();
        let steps: Vec<f32> = (0..self.band_count)
            .map(|_| bits.take(QUANTISER_BITS).min(HIGHEST_QUANTISER))
            .map(|quantiser| (STEP_GROWTH * quantiser as f32).exp())
            .collect();

        let mut start = FLOATS;
        while start < coefficients.len() {
            let Run { len, width } = bits.run(coefficients.len() - start);
            let end = start + len;
            if width > 0 {
                let run = &mut coefficients[start..end];
                for (coefficient, &band) in run.iter_mut().zip(&self.bands[start..end]) {
                    *coefficient = bits.take(width) as f32 * steps[band];
                }
                for coefficient in run.iter_mut().filter(|magnitude| **magnitude != 0.0) {
                    *coefficient *= bits.sign();
                }
            }
            start = end;
        }
        coefficients
    }

    fn transform(&mut self, values: &mut [f32]) {
        // The crate halves the first coefficient, and Bink does not.
        values[0] *= 2.0;
        self.dct
            .process_dct3_with_scratch(values, &mut self.scratch);
        let scale = 2.0 / (values.len() as f32).sqrt();
        for value in values {
            *value *= scale;
        }
    }
}
