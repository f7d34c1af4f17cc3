//! The header of a DDS file, and the sizes of the levels that follow from it.

use std::ops::Range;

use dds::Format;
use dds::header::{Caps2, Header as Parsed, ParseOptions};

use crate::base::error::{Result, error, fail};
use crate::base::limits;
use crate::media::blocks::{BlockFormat, Channels};

pub const SIGNATURE: &[u8] = b"DDS ";
/// With the signature, and the part that Direct3D 10 added.
pub const LONGEST: u64 = 148;
/// Direct3D's own limit on the pictures in an array.
const MAX_FACES: u32 = 2048;
/// CryEngine's tools put this in the last field of the older header.
const CRYENGINE_MARK: (usize, &[u8]) = (120, b"FYRC");

#[derive(Clone, Copy)]
pub struct Header {
    pub format: BlockFormat,
    pub width: u32,
    pub height: u32,
    pub levels: u32,
    /// The faces of a cube, or the pictures of an array. Each has all the levels.
    pub faces: u32,
    pub is_cube: bool,
    pub is_cryengine: bool,
    /// Its length in bytes, without the signature.
    pub len: u64,
}

impl Header {
    /// `bytes` start after the signature. A sound texture that has no view is `Foreign`.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        // Many games' tools get a field wrong that no engine looks at.
        let mut options = ParseOptions::new_permissive(None);
        options.skip_magic_bytes = true;
        let parsed = Parsed::read(&mut &*bytes, &options);
        let parsed =
            parsed.map_err(|cause| error!(Damaged, "the DDS header is damaged: {cause}"))?;
        if parsed.is_volume() {
            fail!(Foreign, "a volume texture has no view");
        }
        let format = Format::from_header(&parsed).ok().and_then(shown_as);
        let format = format.ok_or_else(|| error!(Foreign, "its pixel format has no view"))?;

        let (width, height) = (parsed.width(), parsed.height());
        if width == 0 || height == 0 {
            fail!(Damaged, "the DDS header is damaged: it has no pixels");
        }
        let faces = faces_of_each(&parsed).saturating_mul(parsed.array_size().max(1));
        if faces > MAX_FACES {
            fail!(
                Unsupported,
                "the texture has {faces} faces, past the limit of 2,048"
            );
        }
        let (mark_offset, mark) = CRYENGINE_MARK;
        Ok(Self {
            format,
            width,
            height,
            levels: parsed.mipmap_count().get().min(all_levels(width, height)),
            faces,
            is_cube: parsed.is_cube_map(),
            is_cryengine: bytes
                .get(mark_offset..)
                .is_some_and(|it| it.starts_with(mark)),
            len: parsed.byte_len() as u64,
        })
    }

    /// The width and the height of one face at `level`.
    pub fn sides(&self, level: u32) -> (u32, u32) {
        ((self.width >> level).max(1), (self.height >> level).max(1))
    }

    /// Refuses a level whose faces together are past the limit for a picture.
    pub fn check_sides(&self, level: u32) -> Result<()> {
        let (width, height) = self.sides(level);
        limits::check_sides(width, height.saturating_mul(self.faces))
    }

    /// The bytes that these levels of one face take.
    pub fn face_bytes(&self, levels: Range<u32>) -> u64 {
        let sides = levels.map(|level| self.sides(level));
        let sizes = sides.map(|(width, height)| self.format.bytes_for(width, height));
        sizes.fold(0, u64::saturating_add)
    }

    /// The bytes that these levels of all faces take.
    pub fn bytes(&self, levels: Range<u32>) -> u64 {
        self.face_bytes(levels).saturating_mul(self.faces.into())
    }
}

/// How many levels there are down to a single pixel.
pub fn all_levels(width: u32, height: u32) -> u32 {
    width.max(height).max(1).ilog2() + 1
}

/// In the older header, a cube may have only some of its faces.
fn faces_of_each(parsed: &Parsed) -> u32 {
    if !parsed.is_cube_map() {
        return 1;
    }
    let named = parsed.dx9().map(|it| it.caps2 & Caps2::CUBE_MAP_ALL_FACES);
    match named.map_or(0, |faces| faces.bits().count_ones()) {
        0 => 6,
        count => count,
    }
}

fn shown_as(codec: Format) -> Option<BlockFormat> {
    let channels = match codec {
        Format::BC1_UNORM
        | Format::BC2_UNORM
        | Format::BC3_UNORM
        | Format::BC6H_UF16
        | Format::BC7_UNORM
        | Format::R8G8B8A8_UNORM
        | Format::B8G8R8A8_UNORM
        | Format::B8G8R8X8_UNORM
        | Format::R8G8B8_UNORM
        | Format::B8G8R8_UNORM => Channels::Colour,
        Format::BC4_UNORM | Format::R8_UNORM => Channels::Grey,
        Format::BC5_UNORM | Format::BC5_SNORM => Channels::Normal,
        _ => return None,
    };
    Some(BlockFormat { codec, channels })
}
