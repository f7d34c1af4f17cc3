//! Puts an edited picture back into a DDS file, in that file's own pixel format.

use super::header::{Header, all_levels};
use super::texture::Texture;
use crate::base::error::{Result, fail};
use crate::base::limits;
use crate::formats::FileRange;
use crate::media::Image;
use crate::media::blocks::Encoder;

/// Where the header has the fields that follow from the picture's size.
const FLAGS: usize = 8;
const HEIGHT: usize = 12;
const WIDTH: usize = 16;
const PITCH_OR_SIZE: usize = 20;
const LEVELS: usize = 28;
const HAS_PITCH: u8 = 8;

/// Fails if the texture's view cannot go back.
pub fn encoder_for(texture: &Texture) -> Result<Encoder> {
    if texture.parts > 0 || texture.gloss_file().is_some() {
        fail!(
            Unsupported,
            "a texture that is split over several files cannot be converted back"
        );
    }
    texture.header.check_sides(0)?;
    let encoder = Encoder::new(texture.header.format);
    encoder.map_err(|error| error.about("its pixel format cannot be converted back"))
}

/// The file's new bytes, or `None` if the picture is as it was.
pub fn take_back(texture: &Texture, edited: &Image) -> Result<Option<Vec<u8>>> {
    let files = texture.files;
    let old = &texture.header;
    let mut encoder = encoder_for(texture)?;
    let largest = texture.largest_level()?;
    let old_faces = largest.faces.iter().map(|face| face.read(files));
    let old_blocks = old_faces.collect::<Result<Vec<_>>>()?.concat();
    encoder.keep_holes_of(&old_blocks);

    let new = resized(old, edited)?;
    let faces = edited.rgba.chunks(edited.rgba.len() / new.faces as usize);
    let faces = Vec::from_iter(faces.map(|rgba| {
        encoder.prepare(Image {
            width: new.width,
            height: new.height,
            rgba: rgba.to_vec(),
        })
    }));
    let whole = FileRange::whole(files, texture.data.file);
    let mut file = whole.head(files, texture.data.offset)?.to_vec();
    let keeps_size = new.sides(0) == old.sides(0);
    let blocks = if keeps_size {
        encoder.encode_changes(&faces, &old_blocks)?
    } else {
        write_sizes(&mut file, &new);
        let encoded = faces.iter().map(|face| encoder.encode(face));
        encoded.collect::<Result<Vec<_>>>()?.concat()
    };
    if keeps_size && blocks == old_blocks {
        return Ok(None);
    }

    let face_bytes = blocks.len() / faces.len();
    for (mut face, blocks) in faces.into_iter().zip(blocks.chunks(face_bytes)) {
        file.extend(blocks);
        for level in 1..new.levels {
            let (width, height) = new.sides(level);
            face = face.shrunk(width, height);
            file.extend(encoder.encode(&face)?);
        }
    }
    // Some engines keep data of their own after the last level.
    if let Ok(rest) = texture.data.after(old.bytes(0..old.levels)) {
        limits::check_view(rest.size)?;
        file.extend(rest.read(files)?);
    }
    Ok(Some(file))
}

/// The header for a picture of the size of `edited`.
fn resized(old: &Header, edited: &Image) -> Result<Header> {
    let (width, full_height) = (edited.width, edited.height);
    limits::check_sides(width, full_height)?;
    let height = full_height / old.faces;
    if height * old.faces != full_height || (old.is_cube && height != width) {
        fail!(
            Unsupported,
            "the picture is {width} by {full_height}, which does not divide into {} faces like \
             those of {} by {}",
            old.faces,
            old.width,
            old.height
        );
    }
    if (width, height) == old.sides(0) {
        return Ok(*old);
    }
    let side = old.format.side();
    if !width.is_multiple_of(side) || !height.is_multiple_of(side) {
        fail!(
            Unsupported,
            "the picture is {width} by {height}, and Direct3D needs sides that divide by {side} in \
             this pixel format"
        );
    }
    // The smallest level stays about as large as it was.
    let lacking = all_levels(old.width, old.height) - old.levels;
    let levels = match old.levels {
        1 => 1,
        _ => all_levels(width, height).saturating_sub(lacking).max(1),
    };
    Ok(Header {
        width,
        height,
        levels,
        ..*old
    })
}

fn write_sizes(head: &mut [u8], header: &Header) {
    let has_pitch = head[FLAGS] & HAS_PITCH != 0;
    let rows = if has_pitch { 1 } else { header.height };
    let fields = [
        (HEIGHT, header.height),
        (WIDTH, header.width),
        (
            PITCH_OR_SIZE,
            header.format.bytes_for(header.width, rows) as u32,
        ),
        (LEVELS, header.levels),
    ];
    for (offset, number) in fields {
        head[offset..][..4].copy_from_slice(&number.to_le_bytes());
    }
}
