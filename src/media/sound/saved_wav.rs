//! Reads a WAV file of any kind that an editor saves.
//!
//! `hound` converts the samples, but the chunks are found here. It loses its way after a chunk of
//! odd length, refuses the open length that a pipe leaves, and misreads 24 bits that are stored in 32.

use std::io::Read;

use hound::WavReader;

use super::shape::Shape;
use super::wav::{self, PCM};
use crate::base::cursor::Cursor;
use crate::base::error::{Result, error, fail};
use crate::base::limits;

const ADPCM: u16 = 2;
const FLOAT: u16 = 3;
const EXTENSIBLE: u16 = 0xFFFE;
/// The length of a chunk that reaches to the file's end, or whose length RF64 states elsewhere.
const OPEN_LENGTH: u32 = u32::MAX;

/// A sound in 16-bit samples.
#[derive(Debug, PartialEq)]
pub struct Pcm {
    pub shape: Shape,
    /// The channels are interleaved.
    pub samples: Vec<i16>,
}

pub struct WavFile<'a> {
    pub shape: Shape,
    tag: u16,
    /// The bytes of one sample in every channel.
    block_size: u16,
    data: &'a [u8],
}

impl<'a> WavFile<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let (format, data) = find_chunks(bytes)?;
        let mut fields = Cursor::new(format, "the WAV file's format");
        let mut tag = fields.u16()?;
        let channels = fields.u16()?;
        let rate = fields.u32()?;
        let _bytes_per_second = fields.u32()?;
        let block_size = fields.u16()?;
        if tag == EXTENSIBLE {
            tag = fields.ahead(10)?.u16()?;
        }
        if block_size == 0 || channels == 0 {
            fail!(Damaged, "the WAV file is damaged: its samples have no size");
        }
        let samples = match (tag, format.last_chunk()) {
            // Unreal ends the format of its ADPCM with the count of samples.
            (ADPCM, Some(&count)) => u32::from_le_bytes(count).into(),
            _ => data.len() as u64 / u64::from(block_size),
        };
        Ok(Self {
            shape: Shape {
                channels,
                rate,
                samples,
            },
            tag,
            block_size,
            data,
        })
    }

    pub fn decode(&self) -> Result<Pcm> {
        let shape = self.shape;
        let width = self.block_size / shape.channels;
        let is_known = matches!((self.tag, width), (PCM, 1..=4) | (FLOAT, 4 | 8));
        if !is_known || width * shape.channels != self.block_size {
            fail!(
                Unsupported,
                "its samples are neither PCM of 8 to 32 bits nor floats; export it as 16-bit PCM"
            );
        }
        limits::check_view(2 * shape.samples * u64::from(shape.channels))?;
        let data = &self.data[..shape.samples as usize * usize::from(self.block_size)];
        let samples = convert(self.tag, width, data)
            .map_err(|cause| error!(Damaged, "the WAV file is damaged: {cause}"))?;
        Ok(Pcm { shape, samples })
    }
}

/// The content of `fmt ` and of `data`.
fn find_chunks(bytes: &[u8]) -> Result<(&[u8], &[u8])> {
    if !matches!(bytes.get(..4), Some(b"RIFF" | b"RF64")) || bytes.get(8..12) != Some(b"WAVE") {
        fail!(Damaged, "it is not a WAV file; export it as one");
    }
    let mut chunks = Cursor::new(bytes, "the WAV file").ahead(12)?;
    let (mut format, mut data, mut wide_length) = (None, None, None);
    loop {
        let kind = chunks.array()?;
        let length = match chunks.u32()? {
            OPEN_LENGTH => wide_length.unwrap_or(chunks.remaining()),
            length => length.into(),
        };
        let content = chunks.take(length)?;
        match &kind {
            b"fmt " => format = Some(content),
            b"data" => data = Some(content),
            b"ds64" => wide_length = Some(Cursor::new(content, "the WAV file").ahead(8)?.u64()?),
            _ => {}
        }
        if let (Some(format), Some(data)) = (format, data) {
            return Ok((format, data));
        }
        chunks.skip(length % 2)?;
    }
}

/// Each sample of `data` takes `width` bytes.
fn convert(tag: u16, width: u16, data: &[u8]) -> hound::Result<Vec<i16>> {
    // The cast clamps.
    let from_float = |sample: f32| (sample * 32_768.0).round() as i16;
    if width == 8 {
        // The crate has no doubles.
        let doubles = data.as_chunks().0.iter().copied().map(f64::from_le_bytes);
        return Ok(doubles.map(|sample| from_float(sample as f32)).collect());
    }
    let header = wav::header(&wav::format(tag, 1, 1, width), data.len() as u32);
    let reader = WavReader::new(header.chain(data))?;
    let full_scale = (1u32 << (8 * width - 1)) as f32;
    let from_integer = |sample: i32| from_float(sample as f32 / full_scale);
    match (tag, width) {
        (FLOAT, _) => reader.into_samples().map(|it| it.map(from_float)).collect(),
        (_, 2) => reader.into_samples().collect(),
        _ => reader
            .into_samples()
            .map(|it| it.map(from_integer))
            .collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chunk(kind: &str, content: &[u8]) -> Vec<u8> {
        let length = (content.len() as u32).to_le_bytes();
        [kind.as_bytes(), &length, content, &[0][..content.len() % 2]].concat()
    }

    fn decode(chunks: &[Vec<u8>]) -> Result<Vec<i16>> {
        let bytes = [b"RIFF\0\0\0\0WAVE".to_vec(), chunks.concat()].concat();
        Ok(WavFile::parse(&bytes)?.decode()?.samples)
    }

    fn stereo(tag: u16, width: u16) -> Vec<u8> {
        chunk("fmt ", &wav::format(tag, 2, 8_000, width))
    }

    #[test]
    fn every_kind_of_sample_becomes_16_bits() {
        let extension = b"\x20\0\x16\0\x18\0\x03\0\0\0\x01\0and fourteen..";
        let extensible = [&wav::format(EXTENSIBLE, 2, 8_000, 4)[..14], extension].concat();
        let integers = [(1 << 30) - 1, i32::MIN].map(i32::to_le_bytes).concat();
        for (format, data) in [
            (stereo(PCM, 1), vec![192, 0]),
            (stereo(PCM, 2), vec![0, 0x40, 0, 0x80]),
            (stereo(PCM, 3), vec![0xFF, 0xFF, 0x3F, 0, 0, 0x80]),
            (stereo(PCM, 4), integers.clone()),
            (chunk("fmt ", &extensible), integers),
            (stereo(FLOAT, 4), [0.5, -3.0].map(f32::to_le_bytes).concat()),
            (stereo(FLOAT, 8), [0.5, -3.0].map(f64::to_le_bytes).concat()),
        ] {
            let chunks = [
                chunk("bext", b"odd"),
                format,
                chunk("data", &data),
                chunk("id3 ", b"x"),
            ];
            assert_eq!(decode(&chunks).unwrap(), [16_384, i16::MIN]);
        }
    }

    #[test]
    fn an_open_length_reaches_to_the_end_but_a_false_one_is_refused() {
        let data = |length: u32| [&b"data"[..], &length.to_le_bytes(), &[1, 0, 2, 0]].concat();
        assert_eq!(decode(&[stereo(PCM, 2), data(u32::MAX)]).unwrap(), [1, 2]);
        let sizes = chunk("ds64", &[0, 4].map(u64::to_le_bytes).concat());
        let wide = [sizes, stereo(PCM, 2), data(u32::MAX), chunk("LIST", b"")];
        assert_eq!(decode(&wide).unwrap(), [1, 2]);
        let refusal = |chunks: &[Vec<u8>]| decode(chunks).unwrap_err().to_string();
        assert!(refusal(&[stereo(PCM, 2), data(8)]).contains("cut short"));
        assert!(refusal(&[stereo(7, 1), data(4)]).contains("export it as 16-bit PCM"));
    }
}
