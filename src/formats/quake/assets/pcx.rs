//! PCX pictures of 256 colours, which Quake II uses for skins and for the screen.

use std::ops::Range;

use bytes::Bytes;

use super::asset::Asset;
use super::indexed::Transparency;
use super::palette::{Colours, PALETTE_BYTES, colours_of};
use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};
use crate::base::{limits, memory};
use crate::formats::view::{Kept, Picture};
use crate::formats::{FileRange, Files};
use crate::media::{ColourTable, Image};

const HEADER: u64 = 128;
/// Where the header has its left, top, right and bottom.
const EDGES: usize = 4;
const PLANES: usize = 65;
const ROW_LEN: usize = 66;
/// A stored byte of `RUN + n` repeats the next byte `n` times. A lower one is a pixel.
const RUN: u8 = 192;
const LONGEST_RUN: usize = (u8::MAX - RUN) as usize;
const PALETTE_MARK: u8 = 12;
/// The last colour of Quake II's palette, which the game does not draw.
const TRANSPARENT: [u8; 3] = [159, 91, 83];

pub struct Pcx {
    width: u32,
    height: u32,
    /// The bytes in a decoded row, which may be more than the width.
    row_len: usize,
    runs: FileRange,
    colours: Colours,
    indices: Kept,
}

/// The file with an edited copy of its `picture`, of any size, or `None` if no pixel changes.
pub fn take_back(asset: &Asset, picture: &Pcx, edited: &Image) -> Result<Option<Vec<u8>>> {
    let files = asset.files;
    let old = picture.indices(files)?;
    let table = picture.colour_table();
    let Some(indices) = table.changed_indices(edited, picture.width, &old) else {
        return Ok(None);
    };
    let mut file = asset.content.head(files, HEADER)?.to_vec();
    let mut row_len = picture.row_len;
    if (edited.width, edited.height) != (picture.width, picture.height) {
        // Quake II takes a row to be as long as the width, whatever the header says.
        row_len = edited.width as usize;
        let edges = [0, 0, edited.width as u16 - 1, edited.height as u16 - 1];
        file[EDGES..][..8].copy_from_slice(edges.map(u16::to_le_bytes).as_flattened());
        file[ROW_LEN..][..2].copy_from_slice(&(row_len as u16).to_le_bytes());
    }
    for row in indices.chunks(edited.width as usize) {
        let mut row = row.to_vec();
        row.resize(row_len, 0);
        push_runs(&mut file, &row);
    }
    file.push(PALETTE_MARK);
    file.extend(picture.colours.as_flattened());
    Ok(Some(file))
}

impl Pcx {
    /// `None` for another kind of PCX, which editors open as it is.
    ///
    /// No header tells whether the runs fill the picture, so opening counts them.
    pub fn open(asset: &Asset) -> Result<Option<Self>> {
        let Asset { files, content, .. } = *asset;
        let header = content.head(files, HEADER)?;
        if !matches!(header[..], [10, _, 1, 8, ..]) || header.get(PLANES) != Some(&1) {
            return Ok(None);
        }
        let header = Cursor::new(&header, "the picture");
        let mut edges = header.ahead(EDGES as u64)?;
        let [left, top, right, bottom] = [edges.u16()?, edges.u16()?, edges.u16()?, edges.u16()?];
        let side = |first: u16, last: u16| (u32::from(last) + 1).saturating_sub(first.into());
        let width = side(left, right);
        let height = side(top, bottom);
        limits::check_sides(width, height)?;
        let row_len = usize::from(header.ahead(ROW_LEN as u64)?.u16()?);
        if row_len < width as usize {
            fail!(
                Damaged,
                "the picture is {width} wide, and has rows of {row_len}"
            );
        }
        if content.size > limits::ASSET_BYTES {
            fail!(Unsupported, "the picture is past the limit of 64 MiB");
        }

        let mut rest = content.after(HEADER)?;
        let stored = rest.take(rest.size.saturating_sub(PALETTE_BYTES))?;
        let colours = colours_of(&rest.take(PALETTE_BYTES)?.read(files)?);
        let _room = memory::reserve(stored.size);
        let count: usize = runs(&stored.read(files)?).map(|(count, _)| count).sum();
        if count < row_len * height as usize {
            fail!(
                Damaged,
                "the picture is cut short in row {}",
                count / row_len
            );
        }
        Ok(Some(Self {
            width,
            height,
            row_len,
            runs: stored,
            colours,
            indices: Kept::new(),
        }))
    }

    pub fn transparency(&self) -> Transparency {
        Transparency::last_index_if(self.colours.last() == Some(&TRANSPARENT))
    }

    fn colour_table(&self) -> ColourTable {
        self.transparency().apply(&self.colours)
    }

    /// Decodes the whole picture, since a row cannot be found without decoding those above it.
    fn indices(&self, files: &dyn Files) -> Result<Bytes> {
        let width = self.width as usize;
        let count = width * self.height as usize;
        self.indices.get_or_make(0, count as u64, || {
            let stored = self.runs.read(files)?;
            let mut stream = runs(&stored).flat_map(|(len, index)| std::iter::repeat_n(index, len));
            let mut indices = Vec::with_capacity(count);
            for _ in 0..self.height {
                let row_start = indices.len();
                indices.extend(stream.by_ref().take(self.row_len));
                indices.truncate(row_start + width);
            }
            Ok(indices)
        })
    }
}

impl Picture for Pcx {
    fn width(&self) -> u32 {
        self.width
    }

    fn height(&self) -> u32 {
        self.height
    }

    fn rows(&self, files: &dyn Files, rows: Range<u32>) -> Result<Vec<u8>> {
        let start_of = |row: u32| row as usize * self.width as usize;
        let indices = &self.indices(files)?[start_of(rows.start)..start_of(rows.end)];
        Ok(self.colour_table().rgba(indices))
    }
}

/// The length and the index of each run. A run may go on into the next row.
fn runs(stored: &[u8]) -> impl Iterator<Item = (usize, u8)> {
    let mut bytes = stored.iter().copied();
    std::iter::from_fn(move || match bytes.next()? {
        count @ RUN.. => Some((usize::from(count - RUN), bytes.next()?)),
        index => Some((1, index)),
    })
}

fn push_runs(file: &mut Vec<u8>, row: &[u8]) {
    let equal_pixels = row.chunk_by(|a, b| a == b);
    for run in equal_pixels.flat_map(|pixels| pixels.chunks(LONGEST_RUN)) {
        if run.len() > 1 || run[0] >= RUN {
            file.push(RUN + run.len() as u8);
        }
        file.push(run[0]);
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::*;
    use crate::samples::quake_assets::{hidden, pcx, shown};
    use crate::{fuzzing, mutation};

    /// 3 by 2 in rows of 4, with a run from the first row into the second.
    fn sample() -> Vec<u8> {
        pcx([3, 2], 4, &[1, 192 + 4, 200, 192 + 1, 255, 2, 0])
    }

    #[test]
    fn rows_are_one_stream_and_are_cropped() {
        let mut pixels = [1, 200, 200, 200, 255, 2].map(shown);
        pixels[4] = hidden(255);
        assert_eq!(pictures("a.pcx", &sample())[0].1, pixels.concat());

        let mut own_palette = sample();
        *own_palette.last_mut().unwrap() = 0;
        assert_eq!(pictures("a.pcx", &own_palette)[0].1[19], 255);
    }

    #[test]
    fn too_few_runs_give_no_picture() {
        assert!(refusal("a.pcx", &pcx([3, 2], 4, &[192 + 5, 1])).contains("cut short in row 1"));
        let mut true_colour = sample();
        true_colour[65] = 3;
        assert_eq!(pictures("a.pcx", &true_colour), []);
    }

    #[test]
    fn an_edit_round_trips_at_any_size() {
        let long_run = [&[shown(200); 130][..], &[shown(3), shown(192), hidden(255)]].concat();
        for edited in [image(3, &[shown(7); 6]), image(133, &long_run)] {
            let file = take_back("a.pcx", &sample(), &edited).unwrap().unwrap();
            assert_eq!(pictures("a.pcx", &file)[0].1, edited.rgba);
            assert_eq!(take_back("a.pcx", &file, &edited).unwrap(), None);
        }
    }

    #[test]
    fn withstands_damage() {
        mutation::withstands("pcx", fuzzing::quake_assets::pcx, &[sample()]);
    }
}
