//! Giving a texture a new size, with its mips placed as the cooker places them.
//!
//! No property changes. `ImportedSize` differs from the cooked size in real textures too, and
//! sprites cut their regions by it.

use super::platform_data::{Layout, PlatformData};
use crate::base::error::{Result, fail};
use crate::base::limits;
use crate::formats::converter::TakenBack;
use crate::formats::unreal::assets::asset::Asset;
use crate::formats::unreal::edit::{Editor, Piece};
use crate::media::Image;
use crate::media::blocks::Encoder;

/// No engine takes a longer side.
const LONGEST_SIDE: u32 = 16_384;
/// So many of the smallest mips are never streamed.
const RESIDENT_MIPS: usize = 7;

/// A width and a height.
type Sides = [u32; 2];

/// Other classes have properties or slices that depend on their size.
pub fn are_possible(asset: &Asset, texture: &PlatformData) -> bool {
    let class = asset.header.exports[asset.export_index].class;
    asset.header.is_script(class, "/Script/Engine", "Texture2D")
        && texture.mips.iter().all(|mip| mip.slices == 1)
        && !texture.has_cpu_copy
}

pub fn make(
    asset: &Asset,
    texture: &PlatformData,
    encoder: &Encoder,
    mut picture: Image,
) -> Result<TakenBack> {
    let sides = [picture.width, picture.height];
    check_sides(texture, sides)?;
    let mut payloads = vec![encoder.encode(&picture)?];
    for [width, height] in sides_of_mips(texture, sides).into_iter().skip(1) {
        picture = picture.shrunk(width, height);
        payloads.push(encoder.encode(&picture)?);
    }
    let mut taken = put(asset, texture, sides, payloads)?;
    if texture.mips.len() > 1 && !sides.into_iter().all(u32::is_power_of_two) {
        let [width, height] = sides.map(nearest_power_of_two);
        taken.warnings.push(format!(
            "the texture loses its mips, and may shimmer from afar; they need sides that are \
             powers of two, such as {width} by {height}"
        ));
    }
    Ok(taken)
}

fn nearest_power_of_two(side: u32) -> u32 {
    1 << (side + side / 3).ilog2()
}

fn check_sides(texture: &PlatformData, sides: Sides) -> Result<()> {
    let [width, height] = sides;
    let block = texture.format.block_side;
    let nearest_fit = |side: u32| ((side + block / 2) / block * block).clamp(block, LONGEST_SIDE);
    let [fit_width, fit_height] = sides.map(nearest_fit);
    if sides != [fit_width, fit_height] {
        let rule = match width.max(height) > LONGEST_SIDE {
            true => "the engine takes no side past 16,384".into(),
            false => format!(
                "PF_{} needs sides that divide by {block}",
                texture.format.name
            ),
        };
        fail!(
            Unsupported,
            "the picture is {width} by {height}, but {rule}; scale it to {fit_width} by {fit_height}"
        );
    }
    limits::check_sides(width, height)
}

fn sides_of_mips(texture: &PlatformData, sides: Sides) -> Vec<Sides> {
    if texture.mips.len() == 1 || !sides.into_iter().all(u32::is_power_of_two) {
        return vec![sides];
    }
    let last_level = sides[0].max(sides[1]).ilog2();
    let at_level = |level: u32| sides.map(|side| (side >> level).max(1));
    (0..=last_level).map(at_level).collect()
}

/// Replaces all the mips by `payloads`, the first of which measures `sides`.
pub fn put(
    asset: &Asset,
    texture: &PlatformData,
    sides: Sides,
    payloads: Vec<Vec<u8>>,
) -> Result<TakenBack> {
    let export = asset.export_index;
    let fields = &texture.fields;
    let pieces = pieces(texture, &sides_of_mips(texture, sides), payloads);
    let mut editor = Editor::open(asset.files, asset.package)?;
    let bytes_after = editor.export(export).len() - fields.end;
    editor.replace_bulk_data(export, fields.mips.clone(), texture.mips.len(), &pieces)?;
    editor.splice(export, fields.sides..fields.sides + 8, &words(&sides))?;
    // The editor follows UE4's skip, which is an offset in the file. UE5's is a distance.
    if texture.layout == Layout::Ue5 {
        let distance = (editor.export(export).len() - bytes_after - fields.skip) as u64;
        editor.splice(
            export,
            fields.skip..fields.skip + 8,
            &distance.to_le_bytes(),
        )?;
    }
    editor.finish()
}

fn pieces(texture: &PlatformData, mips: &[Sides], payloads: Vec<Vec<u8>>) -> Vec<Piece> {
    const NONE_DROPPED: u32 = 0;
    const IS_COOKED: u32 = 1;
    const DEPTH: u32 = 1;
    let block = texture.format.block_side;
    let is_rounded = texture.mips.last().map(|mip| mip.stated_sides) == Some([block; 2]);
    let rounding = if is_rounded { block } else { 1 };

    let mut pieces = vec![Piece::Fields(words(&[NONE_DROPPED, mips.len() as u32]))];
    for (level, (sides, bytes)) in mips.iter().zip(payloads).enumerate() {
        if texture.layout != Layout::Ue5 {
            pieces.push(Piece::Fields(words(&[IS_COOKED])));
        }
        let flags = flags_of_mip(texture, mips, level);
        pieces.push(Piece::Payload { flags, bytes });
        let stated_sides = sides.map(|side| side.next_multiple_of(rounding));
        pieces.push(Piece::Fields(words(&stated_sides)));
        if texture.layout != Layout::Ue4Early {
            pieces.push(Piece::Fields(words(&[DEPTH])));
        }
    }
    pieces
}

/// The flags say whether a mip goes to the `.ubulk`. A texture must never start to stream, since
/// its properties may forbid that.
fn flags_of_mip(texture: &PlatformData, mips: &[Sides], level: usize) -> u32 {
    let records = &texture.records;
    let first = records.iter().find(|it| !it.is_absent());
    let first = first.unwrap_or(&records[0]);
    let fills_a_block = |sides: Sides| sides.iter().all(|&it| it >= texture.format.block_side);
    let is_large = level + RESIDENT_MIPS < mips.len() && fills_a_block(mips[level + 1]);
    if is_large && first.is_in_bulk_file() {
        return first.flags_to_write();
    }
    let inline = records.iter().find(|it| it.is_inline());
    inline.unwrap_or(first).inline_flags()
}

fn words(numbers: &[u32]) -> Vec<u8> {
    numbers.iter().flat_map(|it| it.to_le_bytes()).collect()
}
