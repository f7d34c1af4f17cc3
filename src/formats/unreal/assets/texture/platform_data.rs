//! The part of a texture's export that follows its properties, and the checks that prove a match.

use std::ops::Range;

use super::pixels::PixelFormat;
use super::tiles::VirtualTexture;
use crate::base::error::{Kind, Result, fail};
use crate::formats::FileRange;
use crate::formats::unreal::assets::asset::{Asset, Class};
use crate::formats::unreal::assets::bulk::Bulk;
use crate::formats::unreal::assets::reader::Reader;

const SLICE_BITS: u32 = (1 << 29) - 1;
const HAS_CPU_COPY: u32 = 1 << 29;
const HAS_CONSOLE_DATA: u32 = 1 << 30;
/// A side of 32 bits cannot be halved more often.
const MAX_MIPS: u32 = 32;

pub struct PlatformData {
    pub format: &'static PixelFormat,
    /// The mips, from the largest down. A virtual texture has none here.
    pub mips: Vec<Mip>,
    /// The bulk record of each mip.
    pub records: Vec<Bulk>,
    pub virtual_texture: Option<VirtualTexture>,
    /// Whether the pixels are also stored in another format or place, which is not read.
    pub has_second_copy: bool,
    pub has_cpu_copy: bool,
    pub layout: Layout,
    pub fields: Fields,
}

/// Where those fields are that change with the texture's size, counted from the export's start.
pub struct Fields {
    /// The number that says where the texture ends.
    pub skip: usize,
    /// The width, which the height follows.
    pub sides: usize,
    /// The mips, with the two counts before them.
    pub mips: Range<usize>,
    pub end: usize,
}

#[derive(Clone, Copy)]
pub struct Mip {
    pub width: u32,
    pub height: u32,
    /// The width and the height as the cooker wrote them, which may be rounded up.
    pub stated_sides: [u32; 2],
    /// The faces of a cube, the layers of an array or the depth of a volume.
    pub slices: u32,
    /// The pixels, unless the cooker left them out or their file is not there.
    pub blocks: Option<FileRange>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// The layout up to engine 4.19.
    Ue4Early,
    Ue4,
    Ue5,
}

impl Layout {
    /// How far before the anchor the format's FName stands.
    fn name_distance(self) -> u64 {
        match self {
            Self::Ue4Early => 24,
            Self::Ue4 => 28,
            Self::Ue5 => 44,
        }
    }
}

/// The fields before the mips.
struct Heading {
    layout: Layout,
    format: &'static PixelFormat,
    width: u32,
    height: u32,
    slices: u32,
}

impl PlatformData {
    pub fn read(asset: &Asset) -> Result<Self> {
        // The anchor is the name of the pixel format, as an FString.
        let is_anchor = |bytes: &[u8; 7]| matches!(bytes, [4..=64, 0, 0, 0, b'P', b'F', b'_']);
        let mut reader = Reader::new(asset);
        let Some(texture) = reader.search(is_anchor, Self::read_from_anchor)? else {
            let reason = reader.why_empty("it names no pixel format")?;
            fail!(Unsupported, "the texture has no pixels: {reason}");
        };
        Ok(texture)
    }

    /// The format's FName stands before the anchor, and its distance tells the layout.
    fn read_from_anchor(reader: &mut Reader) -> Result<Self> {
        let anchor = reader.position();
        let format_name = reader.identifier()?;
        let mut layouts = Vec::new();
        for layout in [Layout::Ue5, Layout::Ue4, Layout::Ue4Early] {
            let Some(start) = anchor.checked_sub(layout.name_distance()) else {
                continue;
            };
            reader.seek(start)?;
            match reader.name() {
                Ok(name) if name == format_name => layouts.push((layout, reader.position())),
                Err(error) if error.kind != Kind::Damaged => return Err(error),
                _ => {}
            }
        }
        // Zeros can pass for the name, so more than one layout may have to be tried.
        reader.try_layouts(layouts, |reader, (layout, start)| {
            reader.seek(start)?;
            Self::read_as(reader, layout)
        })
    }

    fn read_as(reader: &mut Reader, layout: Layout) -> Result<Self> {
        let skip = reader.position() as usize;
        let end = read_end(reader, layout)?;
        let sides = reader.position() as usize;
        let width = reader.u32()?;
        let height = reader.u32()?;
        let packed = reader.u32()?;
        let heading = Heading {
            layout,
            format: PixelFormat::named(&reader.identifier()?)?,
            width,
            height,
            slices: packed & SLICE_BITS,
        };
        if packed & HAS_CONSOLE_DATA != 0 {
            fail!(Unsupported, "the texture was cooked for a console");
        }
        if packed & HAS_CPU_COPY != 0 {
            reader.skip(14)?;
            let size = reader.u64()?;
            reader.skip(size)?;
        }

        let mips_start = reader.position() as usize;
        let (mips, records) = heading.read_mips(reader)?;
        let fields = Fields {
            skip,
            sides,
            mips: mips_start..reader.position() as usize,
            end: end as usize,
        };
        let is_virtual = reader.position() < end && reader.bool()?;
        let virtual_texture = match (is_virtual, layout) {
            (false, _) => None,
            (true, Layout::Ue5) if mips.is_empty() => Some(VirtualTexture::read(reader)?),
            (true, Layout::Ue5) => fail!(Damaged, "the virtual texture is damaged: it has mips"),
            (true, _) => fail!(Unsupported, "UE4's virtual textures are not supported"),
        };
        if reader.position() != end {
            fail!(
                Damaged,
                "the texture is damaged: it does not end where it says"
            );
        }
        let next_format = reader.name()?;
        if next_format != "None" && !next_format.starts_with("PF_") {
            fail!(Damaged, "the texture is damaged: its end mark is missing");
        }
        Ok(Self {
            format: heading.format,
            mips,
            virtual_texture,
            has_second_copy: next_format != "None" || records.iter().any(Bulk::has_second_copy),
            has_cpu_copy: packed & HAS_CPU_COPY != 0,
            records,
            layout,
            fields,
        })
    }
}

/// Where the texture says that it ends, counted from the export's start.
fn read_end(reader: &mut Reader, layout: Layout) -> Result<u64> {
    let serial_offset = reader.asset.serial_offset;
    let position = reader.position();
    // A number that wraps lies outside the export, so the texture will not be found to end there.
    match layout {
        Layout::Ue4Early => Ok(reader.count()?.wrapping_sub(serial_offset)),
        Layout::Ue4 => Ok(reader.u64()?.wrapping_sub(serial_offset)),
        Layout::Ue5 => {
            let distance = reader.u64()?;
            if reader.take(16)?[..] != [0; 16] {
                fail!(Damaged, "the texture has no known layout");
            }
            Ok(distance.wrapping_add(position))
        }
    }
}

impl Heading {
    fn read_mips(&self, reader: &mut Reader) -> Result<(Vec<Mip>, Vec<Bulk>)> {
        let first = reader.u32()?;
        let end = first.saturating_add(reader.u32()?);
        if end > MAX_MIPS && end > first {
            fail!(Damaged, "the texture is damaged: it claims {end} mips");
        }
        let mut mips = Vec::new();
        let mut records = Vec::new();
        for level in first..end {
            let (mip, record) = self.read_mip(reader, level)?;
            mips.push(mip);
            records.push(record);
        }
        check_end_to_end(&mips, &records)?;
        Ok((mips, records))
    }

    fn read_mip(&self, reader: &mut Reader, level: u32) -> Result<(Mip, Bulk)> {
        if self.layout != Layout::Ue5 {
            reader.expect(1, "a mip's flag for being cooked")?;
        }
        let record = Bulk::read(reader)?;
        let stated_sides = [reader.u32()?, reader.u32()?];
        let width = self.true_side(stated_sides[0], self.width, level)?;
        let height = self.true_side(stated_sides[1], self.height, level)?;
        let mut slices = self.slices;
        if self.layout != Layout::Ue4Early {
            let depth = reader.u32()?;
            if reader.asset.class == Class::VolumeTexture {
                slices = depth;
            }
        }

        let blocks = record.locate(reader.asset)?;
        let slice_bytes = self.format.slice_bytes(width, height);
        let size = slice_bytes.saturating_mul(slices.into());
        if !record.is_absent() && record.size() != size {
            fail!(
                Damaged,
                "the texture is damaged: a mip of {width} by {height} has {} bytes, not {size}",
                record.size()
            );
        }
        let mip = Mip {
            width,
            height,
            stated_sides,
            slices,
            blocks,
        };
        Ok((mip, record))
    }

    fn true_side(&self, stored: u32, full_side: u32, level: u32) -> Result<u32> {
        let side = (full_side >> level).max(1);
        // Up to engine 5.0, small mips state the size of their blocks.
        let rounded = side.checked_next_multiple_of(self.format.block_side);
        if full_side == 0 || (stored != side && Some(stored) != rounded) {
            fail!(
                Damaged,
                "the texture is damaged: a mip measures {stored}, and not {side}"
            );
        }
        Ok(side)
    }
}

/// The mips in one bulk file must lie end to end. Nothing else shows that their offsets are right.
fn check_end_to_end(mips: &[Mip], records: &[Bulk]) -> Result<()> {
    let mut earlier: Vec<FileRange> = Vec::new();
    for (mip, record) in mips.iter().zip(records) {
        let Some(blocks) = mip.blocks.filter(|_| !record.is_inline()) else {
            continue;
        };
        let previous = earlier.iter().rfind(|range| range.file == blocks.file);
        if previous.is_some_and(|previous| previous.end() != blocks.offset) {
            fail!(
                Damaged,
                "the texture is damaged: its mips do not lie end to end"
            );
        }
        earlier.push(blocks);
    }
    Ok(())
}
