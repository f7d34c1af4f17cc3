//! UE5's virtual textures, whose pixels are stored as square tiles with a border.

use std::ops::Range;

use super::pixels::PixelFormat;
use super::pvrtc::interleave;
use super::surface::Surface;
use crate::base::error::{Result, fail};
use crate::base::limits;
use crate::formats::unreal::assets::bulk::Bulk;
use crate::formats::unreal::assets::reader::Reader;
use crate::formats::{FileRange, Files};

const MAX_LAYERS: u64 = 8;
const MAX_MIPS: u64 = 32;
const TILE_SIDES: Range<u32> = 8..2049;
const PLAIN_CODEC: u8 = 4;
const HOLE: u32 = u32::MAX;

/// The tables of a virtual texture, as far as they describe its first layer.
pub struct VirtualTexture {
    width: u32,
    height: u32,
    shape: TileShape,
    mips: Vec<VirtualMip>,
    chunks: Vec<Chunk>,
}

#[derive(Clone, Copy)]
struct TileShape {
    format: &'static PixelFormat,
    /// The side of a tile without its border.
    side: u32,
    border: u32,
    /// The bytes from one tile to the next, which take in all layers.
    stride: u32,
}

struct VirtualMip {
    /// The number of the chunk that holds its tiles.
    chunk: u32,
    /// Where its first tile is in that chunk.
    base: u32,
    addresses: Addresses,
}

struct Chunk {
    codec: u8,
    record: Bulk,
    payload: Option<FileRange>,
}

/// Where a mip's tiles are. A tile's address is its place on a Z-shaped curve, and the tiles are
/// stored in runs of addresses that follow one another.
#[derive(Clone)]
struct Addresses {
    across: u32,
    down: u32,
    /// The first address of each run.
    starts: Vec<u32>,
    /// The number of each run's first tile in the payload.
    places: Vec<u32>,
}

/// The tiles of one mip.
pub struct Tiles {
    pub width: u32,
    pub height: u32,
    shape: TileShape,
    addresses: Addresses,
    /// The bytes from the mip's first tile to the end of its chunk.
    payload: FileRange,
}

impl VirtualTexture {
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
        let mips = read_mips(reader, mip_count)?;
        for _ in 0..3 {
            reader.expect(0, "the length of a table from UE4")?;
        }
        if !(1..=MAX_LAYERS).contains(&layers) || layer_ends.len() as u64 != layers {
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

        let stride = layer_ends[layer_ends.len() - 1];
        let shape = TileShape {
            format,
            side,
            border,
            stride,
        };
        shape.check(layer_ends[0])?;
        let chunk_count = reader.count()?;
        let chunks = (0..chunk_count).map(|_| Chunk::read(reader, layers));
        Ok(Self {
            width,
            height,
            shape,
            mips,
            chunks: chunks.collect::<Result<_>>()?,
        })
    }

    pub fn mip_count(&self) -> usize {
        self.mips.len()
    }

    pub fn tiles(&self, level: usize) -> Result<Tiles> {
        let mip = &self.mips[level];
        let width = (self.width >> level).max(1);
        let height = (self.height >> level).max(1);
        limits::check_sides(width, height)?;
        let Some(chunk) = self.chunks.get(mip.chunk as usize) else {
            fail!(
                Damaged,
                "the virtual texture is damaged: a chunk is missing"
            );
        };
        if chunk.codec != PLAIN_CODEC {
            fail!(Unsupported, "the virtual texture's tiles are compressed");
        }
        let Some(payload) = chunk.payload else {
            fail!(Unsupported, "its .{} is missing", chunk.record.extension());
        };
        let tiles = Tiles {
            width,
            height,
            shape: self.shape,
            addresses: mip.addresses.clone(),
            payload: payload.after(mip.base.into())?,
        };
        tiles.check()?;
        Ok(tiles)
    }
}

fn read_mips(reader: &mut Reader, count: u64) -> Result<Vec<VirtualMip>> {
    let chunks = reader.u32_array()?;
    let bases = reader.u32_array()?;
    reader.expect(count, "the number of mips")?;
    if count > MAX_MIPS || chunks.len() as u64 != count || bases.len() as u64 != count {
        fail!(
            Damaged,
            "the virtual texture is damaged: it claims {count} mips"
        );
    }
    let mut mips = Vec::new();
    for (chunk, base) in chunks.into_iter().zip(bases) {
        let addresses = Addresses::read(reader)?;
        mips.push(VirtualMip {
            chunk,
            base,
            addresses,
        });
    }
    Ok(mips)
}

impl Chunk {
    fn read(reader: &mut Reader, layers: u64) -> Result<Self> {
        let _hash = reader.take(20)?;
        let size = reader.count()?;
        let _codec_data_size = reader.u32()?;
        let codec = reader.u8()?;
        reader.skip(5 * layers - 1)?;
        let record = Bulk::read(reader)?;
        if record.size() != size {
            fail!(
                Damaged,
                "the virtual texture is damaged: a chunk has two sizes"
            );
        }
        let payload = record.locate(reader.asset)?;
        Ok(Self {
            codec,
            record,
            payload,
        })
    }
}

impl TileShape {
    fn check(self, stated_bytes: u32) -> Result<()> {
        let is_consistent = TILE_SIDES.contains(&self.side)
            && self.border <= self.side
            && u64::from(stated_bytes) == self.bytes()
            && stated_bytes <= self.stride;
        if !is_consistent {
            fail!(
                Damaged,
                "the virtual texture is damaged: its tiles have the wrong size"
            );
        }
        self.format
            .check_sides(self.stored_side(), self.stored_side())
    }

    fn stored_side(self) -> u32 {
        self.side + 2 * self.border
    }

    fn bytes(self) -> u64 {
        self.format
            .slice_bytes(self.stored_side(), self.stored_side())
    }
}

impl Tiles {
    pub fn format(&self) -> &'static PixelFormat {
        self.shape.format
    }

    pub fn side(&self) -> u32 {
        self.shape.side
    }

    fn check(&self) -> Result<()> {
        let addresses = &self.addresses;
        let is_consistent = addresses.across == self.width.div_ceil(self.side())
            && addresses.down == self.height.div_ceil(self.side())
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

    /// A hole, such as a UDIM block that was never painted, gives `None`.
    fn tile(&self, x: u32, y: u32) -> Result<Option<Surface>> {
        let Some(number) = self.addresses.tile_number(x, y)? else {
            return Ok(None);
        };
        let offset = number.saturating_mul(self.shape.stride.into());
        Ok(Some(Surface {
            format: self.shape.format,
            width: self.shape.stored_side(),
            height: self.shape.stored_side(),
            blocks: self.payload.part(offset, self.shape.bytes())?,
        }))
    }

    /// Fills `rgba` with some `rows` of the tiles in row `y`. Holes are transparent.
    pub fn read_rows(
        &self,
        files: &dyn Files,
        y: u32,
        rows: Range<u32>,
        rgba: &mut [u8],
    ) -> Result<()> {
        let TileShape { side, border, .. } = self.shape;
        let row_bytes = self.width as usize * 4;
        let tile_row_bytes = self.shape.stored_side() as usize * 4;
        let inner_bytes = side as usize * 4;
        let border_bytes = border as usize * 4;
        let mut decoded = vec![0; rows.len() * tile_row_bytes];
        let stored_rows = rows.start + border..rows.end + border;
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
        let address = interleave(x, y);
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
