//! The sections of a skeletal mesh. Each has its own vertices, and its own numbers for the bones.

use crate::base::error::{Result, fail};
use crate::formats::FileRange;
use crate::formats::unreal::assets::mesh::geometry::{MAX_SECTIONS, Section};
use crate::formats::unreal::assets::reader::Reader;

/// The bytes that tie one vertex to simulated cloth.
const CLOTH_VERTEX_BYTES: u64 = 64;
/// The bytes that say which cloth a section is part of.
const CLOTH_ID_BYTES: u64 = 22;
const SHORT_CLOTH_ID_BYTES: u64 = 4;
/// This bit of a section's second flag byte says that it does not list its duplicated vertices.
const NO_DUPLICATES: u8 = 0x1;

/// The layout of a section, named for the first engine that has it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Form {
    Ue415,
    Ue416,
    Ue419,
    Ue426,
    Ue50,
}

/// The sections, and for each the place of its bone map: the skeleton's number for each of its own.
pub fn read_all(reader: &mut Reader, form: Form) -> Result<(Vec<Section>, Vec<FileRange>)> {
    let count = reader.u32()? as usize;
    if !(1..=MAX_SECTIONS).contains(&count) {
        fail!(Damaged, "the mesh is damaged: it claims {count} sections");
    }
    (0..count).map(|_| read(reader, form)).collect()
}

fn read(reader: &mut Reader, form: Form) -> Result<(Section, FileRange)> {
    let _general_flags = reader.u8()?;
    let own_flags = reader.u8()?;
    let slot = reader.parse(2, |field| field.u16())?.into();
    let first_index = reader.u32()? as usize;
    let triangles = reader.u32()? as usize;
    let mut is_hidden = read_switches(reader, form)?;
    let first_vertex = reader.u32()? as usize;
    let cloth_levels = match form {
        Form::Ue415 | Form::Ue416 => 0,
        Form::Ue419 | Form::Ue426 => 1,
        Form::Ue50 => reader.count()?,
    };
    for _ in 0..cloth_levels {
        reader.array(CLOTH_VERTEX_BYTES)?;
    }
    let bone_map = reader.array(2)?;
    let vertex_count = reader.u32()? as usize;
    let _most_influences = reader.u32()?;

    if form < Form::Ue419 {
        reader.array(CLOTH_VERTEX_BYTES)?;
        let _cloth_positions = reader.array(12)?;
        let _cloth_normals = reader.array(12)?;
    }
    reader.skip(if form == Form::Ue415 {
        SHORT_CLOTH_ID_BYTES
    } else {
        CLOTH_ID_BYTES
    })?;
    if form >= Form::Ue419 {
        if own_flags & NO_DUPLICATES == 0 {
            let _duplicates = reader.array(4)?;
            let _places_of_duplicates = reader.array(8)?;
        }
        is_hidden = reader.bool()?;
    }
    let section = Section {
        slot,
        indices: first_index..first_index + 3 * triangles,
        vertices: first_vertex..first_vertex + vertex_count,
        is_hidden,
    };
    Ok((section, bone_map))
}

/// Steps over the settings for shadows and the like, and gives whether they hide the section.
///
/// Up to engine 4.18 they do so where a section of cloth takes its place.
fn read_switches(reader: &mut Reader, form: Form) -> Result<bool> {
    let mut is_hidden = false;
    if form < Form::Ue419 {
        let _triangle_sorting = reader.u8()?;
        is_hidden = reader.bool()?;
        let _cloth_twin = reader.take(3)?;
    }
    let _recomputes_tangents = reader.bool()?;
    if form >= Form::Ue426 {
        let _mask_channel = reader.u8()?;
    }
    let _casts_shadow = reader.bool()?;
    if form >= Form::Ue50 {
        let _is_ray_traced = reader.bool()?;
    }
    Ok(is_hidden)
}
