//! Reads a PNG of any kind that an editor saves.

use std::io::Cursor;

use png::{BitDepth, ColorType, Decoder, DecodingError, Transformations};

use super::Image;
use crate::base::error::{Error, Result, error, fail};
use crate::base::limits;

/// Room for the largest view at 16 bits a channel, with no compression.
pub const MAX_FILE_BYTES: u64 = 3 * limits::VIEW_BYTES;
/// Deflate gives at most 1,032 bytes for one, and each of those holds at most 8 pixels.
const MAX_PIXELS_PER_BYTE: u64 = 1032 * 8;

/// Takes the numbers as they are stored: a game applies no gamma or colour profile either.
pub fn decode(bytes: &[u8]) -> Result<Image> {
    if bytes.starts_with(b"\xFF\xD8\xFF") {
        fail!(Damaged, "it is a JPEG; export it as a PNG");
    }
    let mut decoder = Decoder::new(Cursor::new(bytes));
    // These leave only grey with alpha and RGBA, of 8 or 16 bits.
    decoder.set_transformations(Transformations::EXPAND | Transformations::ALPHA);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let mut reader = decoder.read_info().map_err(unreadable)?;
    let (width, height) = reader.info().size();
    check_size(width, height, bytes.len())?;

    let mut samples = vec![0; reader.output_buffer_size().unwrap_or(0)];
    let frame = reader.next_frame(&mut samples).map_err(unreadable)?;
    if (frame.width, frame.height) != (width, height) {
        fail!(Damaged, "the PNG's first frame does not cover the picture");
    }
    if frame.bit_depth == BitDepth::Sixteen {
        samples = samples.as_chunks().0.iter().map(to_8_bits).collect();
    }
    if frame.color_type == ColorType::GrayscaleAlpha {
        let to_rgba = |&[grey, alpha]: &[u8; 2]| [grey, grey, grey, alpha];
        samples = samples.as_chunks().0.iter().flat_map(to_rgba).collect();
    }
    Ok(Image {
        width,
        height,
        rgba: samples,
    })
}

/// Keeps a false header from claiming much memory.
fn check_size(width: u32, height: u32, file_len: usize) -> Result<()> {
    let pixels = u64::from(width) * u64::from(height);
    if pixels > limits::VIEW_BYTES / 4 {
        fail!(
            Unsupported,
            "the picture, of {width} by {height}, is past the limit of {} MiB for a view",
            limits::VIEW_BYTES >> 20
        );
    }
    if pixels / MAX_PIXELS_PER_BYTE > file_len as u64 {
        fail!(
            Damaged,
            "the PNG is cut short: {file_len} bytes cannot hold {width} by {height} pixels"
        );
    }
    Ok(())
}

fn to_8_bits(sample: &[u8; 2]) -> u8 {
    let wide = u32::from(u16::from_be_bytes(*sample));
    ((wide + 128) / 257) as u8
}

fn unreadable(cause: DecodingError) -> Error {
    error!(Damaged, "it is not a whole and sound PNG: {cause}")
}

#[cfg(test)]
mod tests {
    use png::{Encoder, Info};

    use super::*;

    const BLACK: [u8; 4] = [0, 0, 0, 255];
    const WHITE: [u8; 4] = [255; 4];

    fn info(color_type: ColorType, bit_depth: BitDepth) -> Info<'static> {
        let mut info = Info::with_size(2, 1);
        info.color_type = color_type;
        info.bit_depth = bit_depth;
        info
    }

    /// `rows` are as the file has them before compression, each after its filter byte.
    fn png(info: Info, rows: &[u8]) -> Vec<u8> {
        let mut bytes = Vec::new();
        let encoder = Encoder::with_info(&mut bytes, info).unwrap();
        let mut writer = encoder.write_header().unwrap();
        let data = crate::samples::unreal::compress("Zlib", rows);
        writer.write_chunk(png::chunk::IDAT, &data).unwrap();
        drop(writer);
        bytes
    }

    fn samples() -> Vec<(Vec<u8>, [[u8; 4]; 2])> {
        use {BitDepth::*, ColorType::*};
        let mut indexed = info(Indexed, Four);
        indexed.palette = Some(vec![1, 2, 3, 4, 5, 6].into());
        indexed.trns = Some(vec![9].into());
        let mut keyed = info(Rgb, Eight);
        keyed.trns = Some(vec![0, 1, 0, 2, 0, 3].into());
        let mut interlaced = info(Grayscale, Eight);
        interlaced.interlaced = true;
        let rgb = [0, 1, 2, 3, 4, 5, 6];
        let deep = [0, 0, 128, 0, 129, 255, 255, 7, 7, 7, 7, 7, 7];
        vec![
            (png(info(Grayscale, One), &[0, 0x40]), [BLACK, WHITE]),
            (png(interlaced, &[0, 0, 0, 255]), [BLACK, WHITE]),
            (png(indexed, &[0, 0x10]), [[4, 5, 6, 255], [1, 2, 3, 9]]),
            (png(keyed, &rgb), [[1, 2, 3, 0], [4, 5, 6, 255]]),
            (
                png(info(Rgb, Eight), &rgb),
                [[1, 2, 3, 255], [4, 5, 6, 255]],
            ),
            (
                png(info(Rgb, Sixteen), &deep),
                [[0, 1, 255, 255], [7, 7, 7, 255]],
            ),
            (
                png(info(GrayscaleAlpha, Sixteen), &[0, 1, 1, 2, 2, 3, 3, 4, 4]),
                [[1, 1, 1, 2], [3, 3, 3, 4]],
            ),
            (
                png(info(Rgba, Eight), &[0, 1, 2, 3, 0, 5, 6, 7, 8]),
                [[1, 2, 3, 0], [5, 6, 7, 8]],
            ),
        ]
    }

    #[test]
    fn every_kind_of_png_becomes_rgba() {
        for (bytes, pixels) in samples() {
            assert_eq!(decode(&bytes).unwrap().pixels(), pixels);
        }
    }

    #[test]
    fn a_size_that_is_too_large_or_false_is_refused_before_decoding() {
        for (side, cause) in [(100_000, "past the limit"), (8192, "cut short")] {
            let bytes = png(Info::with_size(side, side), &[0]);
            let message = decode(&bytes).unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
        }
    }

    #[test]
    fn it_withstands_mutations() {
        let samples: Vec<_> = samples().into_iter().map(|(bytes, _)| bytes).collect();
        crate::mutation::withstands("edited_png", crate::fuzzing::edited_png, &samples);
    }
}
