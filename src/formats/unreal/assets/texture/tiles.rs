//! UE5's virtual textures, whose pixels are stored as square tiles with a border.

use std::ops::Range;

use super::pixels::{PixelFormat, Surface};
use crate::base::error::{Result, fail};
use crate::base::limits;
use crate::formats::unreal::assets::bulk::Bulk;
use crate::formats::unreal::assets::reader::Reader;
use crate::formats::view::Picture;
use crate::formats::{FileRange, Files};

const MOST_LAYERS: u64 = 8;
const TILE_SIDES: Range<u32> = 8..2049;
const PLAIN_CODEC: u8 = 4;
const HOLE: u32 = u32::MAX;

/// The first layer of the largest mip.
pub struct Tiles {
    width: u32,
    height: u32,
    format: &'static PixelFormat,
    /// Without the border.
    side: u32,
    border: u32,
    /// The bytes from one tile to the next, which take in all layers.
    stride: u32,
    addresses: Addresses,
    /// From the mip's first tile to the end of its chunk.
    payload: FileRange,
}

/// Runs of tiles whose addresses follow one another.
struct Addresses {
    across: u32,
    down: u32,
    /// The first address of each run.
    starts: Vec<u32>,
    /// The number of each run's first tile in the payload.
    places: Vec<u32>,
}

impl Tiles {
    pub fn read(reader: &mut Reader) -> Result<Self> {
        reader.expect(1, "the virtual texture's flag for being cooked")?;
        let layers = reader.count()?;
        let _udim_blocks = reader.take(8)?;
        let side = reader.u32()?;
        let border = reader.u32()?;
        let layer_ends = reader.u32_array()?;
        let mip_count = reader.count()?;
        let width = reader.u32()?;
        let height = reader.u32()?;
        let chunk_of_mips = reader.u32_array()?;
        let base_of_mips = reader.u32_array()?;

        reader.expect(mip_count, "the number of mips")?;
        let addresses = Addresses::read(reader)?;
        for _smaller_mip in 1..mip_count {
            Addresses::read(reader)?;
        }
        for _ in 0..3 {
            reader.expect(0, "the length of a table from UE4")?;
        }

        let firsts = (
            layer_ends.first(),
            chunk_of_mips.first(),
            base_of_mips.first(),
        );
        let (Some(&tile_bytes), Some(&chunk), Some(&base)) = firsts else {
            fail!(Damaged, "the virtual texture is damaged: it is empty");
        };
        if layers > MOST_LAYERS || layer_ends.len() as u64 != layers {
            fail!(
                Damaged,
                "the virtual texture is damaged: it claims {layers} layers"
            );
        }
        let format = PixelFormat::named(&reader.identifier()?)?;
        for _other_layer in 1..layers {
            reader.identifier()?;
        }
        let _fallback_colours = reader.take(16 * layers)?;
        let chunk = read_chunks(reader, layers, chunk.into())?;

        let tiles = Self {
            width,
            height,
            format,
            side,
            border,
            stride: layer_ends.last().copied().unwrap_or(tile_bytes),
            addresses,
            payload: chunk.part(base.into(), chunk.size.saturating_sub(base.into()))?,
        };
        tiles.check(tile_bytes)?;
        Ok(tiles)
    }

    fn check(&self, tile_bytes: u32) -> Result<()> {
        limits::check_sides(self.width, self.height)?;
        let addresses = &self.addresses;
        let is_consistent = TILE_SIDES.contains(&self.side)
            && self.border <= self.side
            && u64::from(tile_bytes) == self.tile_bytes()
            && tile_bytes <= self.stride
            && addresses.across == self.width.div_ceil(self.side)
            && addresses.down == self.height.div_ceil(self.side)
            && addresses.starts.len() == addresses.places.len()
            && addresses.starts.is_sorted();
        if !is_consistent {
            fail!(
                Damaged,
                "the virtual texture is damaged: its tiles do not fit its size"
            );
        }
        for y in 0..addresses.down {
            for x in 0..addresses.across {
                self.tile(x, y)?;
            }
        }
        Ok(())
    }

    fn stored_side(&self) -> u32 {
        self.side + 2 * self.border
    }

    fn tile_bytes(&self) -> u64 {
        let side = self.stored_side();
        self.format.slice_bytes(side, side)
    }

    /// `None` for a hole, such as a UDIM block that was never painted.
    fn tile(&self, x: u32, y: u32) -> Result<Option<Surface>> {
        let Some(number) = self.addresses.tile_number(x, y)? else {
            return Ok(None);
        };
        let offset = number.saturating_mul(self.stride.into());
        Ok(Some(Surface {
            format: self.format,
            width: self.stored_side(),
            blocks: self.payload.part(offset, self.tile_bytes())?,
        }))
    }

    /// Fills `rgba` with some `rows` of the tiles in row `y`. Holes are transparent.
    fn read_rows(
        &self,
        files: &dyn Files,
        y: u32,
        rows: Range<u32>,
        rgba: &mut [u8],
    ) -> Result<()> {
        let row_bytes = self.width as usize * 4;
        let tile_row_bytes = self.stored_side() as usize * 4;
        let inner_bytes = self.side as usize * 4;
        let border_bytes = self.border as usize * 4;
        let mut decoded = vec![0; rows.len() * tile_row_bytes];
        let stored_rows = rows.start + self.border..rows.end + self.border;
        for x in 0..self.addresses.across {
            match self.tile(x, y)? {
                Some(tile) => tile.read_rows(files, stored_rows.clone(), &mut decoded)?,
                None => decoded.fill(0),
            }
            let left = x as usize * inner_bytes;
            let len = inner_bytes.min(row_bytes - left);
            let tile_rows = decoded.chunks(tile_row_bytes);
            for (row, tile_row) in rgba.chunks_mut(row_bytes).zip(tile_rows) {
                row[left..][..len].copy_from_slice(&tile_row[border_bytes..][..len]);
            }
        }
        Ok(())
    }
}

impl Picture for Tiles {
    fn width(&self) -> u32 {
        self.width
    }

    fn height(&self) -> u32 {
        self.height
    }

    fn row_step(&self) -> u32 {
        self.format.block_side
    }

    fn rows(&self, files: &dyn Files, rows: Range<u32>) -> Result<Vec<u8>> {
        super::stack(rows, self.width, self.side, |y, rows, rgba| {
            self.read_rows(files, y, rows, rgba)
        })
    }
}

impl Addresses {
    fn read(reader: &mut Reader) -> Result<Self> {
        let across = reader.u32()?;
        let down = reader.u32()?;
        let _highest_address = reader.u32()?;
        Ok(Self {
            across,
            down,
            starts: reader.u32_array()?,
            places: reader.u32_array()?,
        })
    }

    fn tile_number(&self, x: u32, y: u32) -> Result<Option<u64>> {
        let address = spread_bits(x) | spread_bits(y) << 1;
        let runs_begun = self.starts.partition_point(|&start| start <= address);
        let Some(run) = runs_begun.checked_sub(1) else {
            fail!(
                Damaged,
                "the virtual texture is damaged: a tile has no address"
            );
        };
        let (start, place) = (self.starts[run], self.places[run]);
        Ok((place != HOLE).then(|| u64::from(place) + u64::from(address - start)))
    }
}

/// Moves bit n to bit 2n, so that two numbers can be interleaved.
fn spread_bits(number: u32) -> u32 {
    (0..16).map(|bit| (number >> bit & 1) << (2 * bit)).sum()
}

/// Reads the table of chunks, and finds the payload of the one with the index `wanted`.
fn read_chunks(reader: &mut Reader, layers: u64, wanted: u64) -> Result<FileRange> {
    let mut payload = None;
    for index in 0..reader.count()? {
        let _hash = reader.take(20)?;
        let size = reader.count()?;
        let _codec_data_size = reader.u32()?;
        let first_codec = reader.u8()?;
        reader.skip(5 * layers - 1)?;
        let record = Bulk::read(reader)?;
        if record.size() != size {
            fail!(
                Damaged,
                "the virtual texture is damaged: a chunk has two sizes"
            );
        }
        if index != wanted {
            continue;
        }
        if first_codec != PLAIN_CODEC {
            fail!(Unsupported, "the virtual texture's tiles are compressed");
        }
        payload = record.locate(reader.asset)?;
        if payload.is_none() {
            fail!(Unsupported, "its .{} is missing", record.extension());
        }
    }
    match payload {
        Some(payload) => Ok(payload),
        None => fail!(
            Damaged,
            "the virtual texture is damaged: a chunk is missing"
        ),
    }
}
