//! Morph targets: named sets of moves for some vertices, such as those of a smile.
//!
//! Each target is an export of its own. UE4 keeps the target's moves there. UE5 packs those of all
//! targets into the mesh's buffers, and leaves a stub in the exports that could pass for UE4's
//! form. So the packed form is looked for first.

use super::level::Level;
use super::packed_morphs::Packed;
use crate::base::cursor::Cursor;
use crate::base::error::{Result, error, fail, if_readable};
use crate::base::limits;
use crate::formats::unreal::assets::asset::Asset;
use crate::formats::unreal::assets::mesh::axes;
use crate::formats::unreal::assets::reader::{Reader, words};
use crate::formats::unreal::package::{Engine, Reference};
use crate::media::glb::{MorphTarget, Move};

/// A target's own fields begin within this many bytes of its export's start.
const LONGEST_PROPERTIES: usize = 200;
/// A move, a change of the normal, and the vertex's number.
const PLAIN_MOVE_BYTES: u64 = 28;

/// The numbers of the exports that are morph targets.
pub fn exports(asset: &Asset) -> Vec<usize> {
    let header = &asset.header;
    let is_target = |&index: &usize| {
        header.is_script(header.exports[index].class, "/Script/Engine", "MorphTarget")
    };
    (0..header.exports.len()).filter(is_target).collect()
}

/// The most bytes that [`read`] holds of the stored targets.
pub fn stored_size(asset: &Asset, level: &Level, exports: &[usize]) -> u64 {
    if exports.is_empty() {
        return 0;
    }
    let sizes = exports
        .iter()
        .map(|&index| asset.header.exports[index].size);
    sizes
        .fold(level.rest.size, u64::saturating_add)
        .min(limits::ASSET_BYTES)
}

pub fn read(asset: &Asset, level: &Level, exports: &[usize]) -> Result<Vec<MorphTarget>> {
    if exports.is_empty() {
        return Ok(Vec::new());
    }
    let order = find_order(asset, exports)?;
    let rest = level
        .rest
        .part(0, level.rest.size.min(limits::ASSET_BYTES))?;
    let rest = asset.read(rest)?;
    let all_moves = match Packed::find(&rest, exports.len()) {
        Some(_) if order.is_none() => fail!(Damaged, "the mesh does not list them"),
        Some(packed) => packed.decode()?,
        None => read_plain(asset, level, order.as_deref().unwrap_or(exports))?,
    };

    let mut targets = Vec::new();
    for (&export, mut moves) in order.as_deref().unwrap_or(exports).iter().zip(all_moves) {
        let name = asset
            .header
            .names
            .spell(asset.header.exports[export].name)?;
        moves.sort_by_key(|it| it.vertex);
        let target = MorphTarget {
            name: name.into_owned(),
            moves,
        };
        target.check(level.geometry.vertices.count)?;
        targets.push(target);
    }
    Ok(targets)
}

/// Searches the mesh's properties for the array that lists each of `exports` once.
fn find_order(asset: &Asset, exports: &[usize]) -> Result<Option<Vec<usize>>> {
    let as_target = |stored: u32| match Reference::from_i32(stored.cast_signed()) {
        Reference::Export(index) => exports.binary_search(&index).ok().map(|_| index),
        _ => None,
    };
    let is_anchor = |bytes: &[u8; 8]| {
        let [count, first] = words(bytes);
        count as usize == exports.len() && as_target(first).is_some()
    };
    let found = Reader::new(asset).search(is_anchor, |reader| {
        let order = Vec::from_iter(reader.u32_array()?.into_iter().filter_map(as_target));
        let mut sorted = order.clone();
        sorted.sort_unstable();
        if sorted != exports {
            fail!(Damaged, "the array does not list the morph targets");
        }
        Ok(order)
    });
    if_readable(found)
}

fn read_plain(asset: &Asset, level: &Level, exports: &[usize]) -> Result<Vec<Vec<Move>>> {
    // From engine 5.0 a flag says whether the moves were left out, as they are in a stub.
    let flag_choices: &[bool] = match asset.header.is_at_least(Engine(5, 0)) {
        Some(true) => &[true],
        _ => &[true, false],
    };
    let section_count = level.geometry.sections.len();
    let mut total_size = 0;
    let mut all_moves = Vec::new();
    for &export in exports {
        let place = asset
            .header
            .locate_export(asset.files, asset.package, export)?;
        total_size += place.size;
        limits::check_model(total_size)?;
        let bytes = asset.read(place)?;
        let mut starts = (0..LONGEST_PROPERTIES).filter_map(|start| match bytes.get(start..)? {
            // These are the strip flags, and a small number of levels.
            [1 | 5, 0, 1..=32, 0, 0, 0, level @ ..] => Some(level),
            _ => None,
        });
        let moves = starts.find_map(|level| {
            let parse = |&has_flag| parse_plain(level, has_flag, section_count).ok();
            flag_choices.iter().find_map(parse)
        });
        all_moves.push(moves.ok_or_else(|| error!(Damaged, "they have no known layout"))?);
    }
    Ok(all_moves)
}

fn parse_plain(level: &[u8], has_flag: bool, section_count: usize) -> Result<Vec<Move>> {
    let mut fields = Cursor::new(level, "the morph target");
    if has_flag && fields.u32()? != 0 {
        fail!(Damaged, "the morph target's moves were left out");
    }
    let count = fields.count()?;
    let mut records = fields.records(count, PLAIN_MOVE_BYTES)?;
    let _vertex_count = fields.u32()?;
    for _ in 0..fields.count()? {
        if fields.u32()? as usize >= section_count {
            fail!(
                Damaged,
                "the morph target has a section that the mesh lacks"
            );
        }
    }
    records.repeat(count as u32, |record| {
        let by = axes::length(record.vector()?);
        let _change_of_normal: [f32; 3] = record.vector()?;
        Ok(Move {
            vertex: record.u32()?,
            by,
        })
    })
}
