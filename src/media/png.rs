//! PNG without compression, whose size follows from the sides, and whose parts are made apart.
//!
//! A file is a header, bands of rows, and a trailer. A band needs only its own pixels. The trailer
//! holds two checksums of all the rows, zlib's Adler-32 and the IDAT chunk's CRC, which are combined
//! from those of the bands. There is one IDAT chunk, since the Adler-32 needs every band anyway.
//!
//! The `png` crate is not used because it writes only from the start, and is free to change its
//! framing, while a view's size is promised before a byte of it is made.

use std::ops::Range;

use zlib_rs::adler32::adler32_combine;

use crate::base::error::{Result, fail};
use crate::base::limits;

const SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";
/// Bit depth, colour type, compression, filter and interlacing.
const RGBA_8_BIT: [u8; 5] = [8, 6, 0, 0, 0];
const ZLIB_HEADER: [u8; 2] = [0x78, 0x01];
const NO_FILTER: u8 = 0;
/// Whether a stored deflate block is the last, its length, and the length inverted.
const BLOCK_HEADER: u64 = 5;
const LONGEST_BLOCK: u64 = u16::MAX as u64;
/// A band is about as large as the most that the kernel asks for in one read.
const BAND_BYTES: u64 = 256 << 10;

/// Where everything lies in the PNG of a picture.
#[derive(Clone, Copy)]
pub struct Png {
    width: u32,
    height: u32,
    rows_in_band: u32,
}

/// What the trailer needs to know of a band.
#[derive(Clone, Copy)]
pub struct Checksums {
    adler: u32,
    crc: u32,
}

impl Png {
    /// The signature, IHDR, the start of IDAT and zlib's header.
    pub const HEADER: u64 = 43;
    /// zlib's checksum, that of IDAT, and IEND.
    pub const TRAILER: u64 = 20;

    /// Each band starts at a multiple of `row_step`.
    pub fn new(width: u32, height: u32, row_step: u32) -> Result<Self> {
        if width == 0 || height == 0 {
            fail!(Damaged, "the picture is {width} by {height}");
        }
        let mut png = Self {
            width,
            height,
            rows_in_band: 1,
        };
        limits::check_view(png.stored_row().saturating_mul(height.into()))?;
        let rows = (BAND_BYTES / png.pixel_row()).max(1) as u32;
        png.rows_in_band = rows.next_multiple_of(row_step.clamp(1, height));
        Ok(png)
    }

    pub fn size(&self) -> u64 {
        self.start_of_row(self.height) + Self::TRAILER
    }

    pub fn bands(&self) -> u32 {
        self.height.div_ceil(self.rows_in_band)
    }

    /// The bands that lie in a range of the file, wholly or in part.
    pub fn bands_in(&self, range: &Range<u64>) -> Range<u32> {
        let body = Self::HEADER..self.start_of_row(self.height);
        let start = range.start.max(body.start);
        let end = range.end.min(body.end);
        if start >= end {
            return 0..0;
        }
        let band_len = self.stored_row() * u64::from(self.rows_in_band);
        let first = (start - body.start) / band_len;
        first as u32..(end - body.start).div_ceil(band_len) as u32
    }

    pub fn rows_of(&self, band: u32) -> Range<u32> {
        let start = band * self.rows_in_band;
        start..self.height.min(start + self.rows_in_band)
    }

    /// Where a band lies in the file.
    pub fn place_of(&self, band: u32) -> Range<u64> {
        let rows = self.rows_of(band);
        self.start_of_row(rows.start)..self.start_of_row(rows.end)
    }

    pub fn header(&self) -> Vec<u8> {
        const ADLER: u64 = 4;
        let mut ihdr = Vec::new();
        ihdr.extend(self.width.to_be_bytes());
        ihdr.extend(self.height.to_be_bytes());
        ihdr.extend(RGBA_8_BIT);
        let rows_len = self.stored_row() * u64::from(self.height);
        let idat_len = ZLIB_HEADER.len() as u64 + rows_len + ADLER;

        let mut out = SIGNATURE.to_vec();
        push_chunk(&mut out, b"IHDR", &ihdr);
        out.extend((idat_len as u32).to_be_bytes());
        out.extend(b"IDAT");
        out.extend(ZLIB_HEADER);
        out
    }

    /// Makes a band's bytes from the pixels of its [rows](Self::rows_of).
    pub fn band(&self, band: u32, rgba: &[u8]) -> Result<(Vec<u8>, Checksums)> {
        let rows = self.rows_of(band);
        let row_len = self.pixel_row() as usize;
        if rgba.len() != rows.len() * row_len {
            fail!(Damaged, "rows {rows:?} decode to {} bytes", rgba.len());
        }
        let mut out = Vec::with_capacity(rows.len() * self.stored_row() as usize);
        let mut adler = libdeflater::Adler32::new();
        for (row, pixels) in rows.zip(rgba.chunks(row_len)) {
            adler.update(&[NO_FILTER]);
            adler.update(pixels);
            push_row(&mut out, pixels, row + 1 == self.height);
        }
        let checksums = Checksums {
            adler: adler.sum(),
            crc: crc32fast::hash(&out),
        };
        Ok((out, checksums))
    }

    /// Takes the checksums of all the bands, in order.
    pub fn trailer(&self, bands: &[Checksums]) -> Vec<u8> {
        let mut adler = 1;
        let mut crc = crc32fast::Hasher::new();
        crc.update(b"IDAT");
        crc.update(&ZLIB_HEADER);
        for (band, checksums) in (0..).zip(bands) {
            let rows = self.rows_of(band).len() as u64;
            adler = adler32_combine(adler, checksums.adler, rows * (1 + self.pixel_row()));
            let stored = rows * self.stored_row();
            let of_band = crc32fast::Hasher::new_with_initial_len(checksums.crc, stored);
            crc.combine(&of_band);
        }
        let mut out = adler.to_be_bytes().to_vec();
        crc.update(&out);
        out.extend(crc.finalize().to_be_bytes());
        push_chunk(&mut out, b"IEND", &[]);
        out
    }

    fn pixel_row(&self) -> u64 {
        4 * u64::from(self.width)
    }

    /// The length of a row with its filter byte, in as many stored blocks as it needs.
    fn stored_row(&self) -> u64 {
        let filtered = 1 + self.pixel_row();
        filtered + BLOCK_HEADER * filtered.div_ceil(LONGEST_BLOCK)
    }

    fn start_of_row(&self, row: u32) -> u64 {
        Self::HEADER + u64::from(row) * self.stored_row()
    }
}

fn push_row(out: &mut Vec<u8>, pixels: &[u8], is_last_row: bool) {
    let mut filter: &[u8] = &[NO_FILTER];
    let mut rest = pixels;
    while !rest.is_empty() {
        let room = LONGEST_BLOCK as usize - filter.len();
        let (block, after) = rest.split_at(room.min(rest.len()));
        let len = (filter.len() + block.len()) as u16;
        out.push(u8::from(is_last_row && after.is_empty()));
        out.extend(len.to_le_bytes());
        out.extend((!len).to_le_bytes());
        out.extend_from_slice(filter);
        out.extend_from_slice(block);
        filter = &[];
        rest = after;
    }
}

fn push_chunk(out: &mut Vec<u8>, kind: &[u8; 4], body: &[u8]) {
    let checked = [kind, body].concat();
    out.extend((body.len() as u32).to_be_bytes());
    out.extend(&checked);
    out.extend(crc32fast::hash(&checked).to_be_bytes());
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::noise;
    use crate::samples::pictures::decode_png;

    #[test]
    fn another_reader_gets_the_pixels_back_whatever_the_shape() {
        // One band; several with a short last one; rows of two and of three stored blocks.
        for (width, height, row_step) in [(1, 1, 4), (700, 200, 12), (16_384, 5, 1), (33_000, 2, 1)]
        {
            let rgba = noise(1, 4 * width as usize * height as usize);
            let png = Png::new(width, height, row_step).unwrap();
            let mut file = png.header();
            let mut checksums = Vec::new();
            for band in png.bands_in(&(0..png.size())) {
                let rows = png.rows_of(band);
                assert_eq!(rows.start % row_step, 0);
                assert_eq!(png.place_of(band).start, file.len() as u64);
                let at = |row: u32| 4 * (width * row) as usize;
                let (bytes, sums) = png.band(band, &rgba[at(rows.start)..at(rows.end)]).unwrap();
                file.extend(bytes);
                checksums.push(sums);
            }
            file.extend(png.trailer(&checksums));
            assert_eq!(file.len() as u64, png.size());
            assert!(decode_png(&file) == (width, height, rgba));
        }
    }

    #[test]
    fn impossible_sides_are_refused() {
        assert!(Png::new(0, 1, 1).is_err());
        let error = Png::new(u32::MAX, u32::MAX, 1).err().unwrap();
        assert!(error.to_string().contains("512 MiB"));
    }
}
