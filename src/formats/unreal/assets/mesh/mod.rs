//! Static and skeletal meshes as GLB: the finest level of detail, with its materials' textures.
//!
//! A mesh is converted in two steps. The first walks through its fields and only notes where the
//! large buffers are, which tells how much memory to reserve. The second reads and checks them.

mod axes;
mod geometry;
mod materials;
mod skeletal;
mod slots;
mod static_level;
#[cfg(test)]
mod tests;
mod vertices;

use self::geometry::Geometry;
pub use self::materials::Library;
use self::materials::Materials;
use self::skeletal::{level, morphs, skeleton};
use super::asset::Asset;
use super::reader::Reader;
use crate::base::error::Result;
use crate::base::memory;
use crate::formats::converter::Plan;
use crate::formats::view;
use crate::media::Mesh;
use crate::media::glb::Skin;

/// The buffers are held as stored, as floats and as a GLB, which takes this many times their size.
const GROWTH: u64 = 7;

pub fn plan_static(asset: &Asset, library: &Library) -> Result<Plan> {
    let mut notes = Vec::new();
    let geometry = static_level::find(asset, &mut notes)?;
    let slots = slots::of_static_mesh(asset)?;
    let materials = library.materials(asset, &slots, &geometry.used_slots(), &mut notes)?;

    let _room = memory::reserve(GROWTH * geometry.stored_size());
    let mesh = decode(asset, &geometry, &materials)?;
    into_plan(mesh, materials, notes)
}

pub fn plan_skeletal(asset: &Asset, library: &Library) -> Result<Plan> {
    let mut notes = Vec::new();
    let mut reader = Reader::new(asset);
    let skeleton = skeleton::find(&mut reader)?;
    let level = level::locate(&mut reader)?;
    let geometry = &level.geometry;
    let slots = slots::of_skeletal_mesh(asset, skeleton.start)?;
    let materials = library.materials(asset, &slots, &geometry.used_slots(), &mut notes)?;
    let targets = morphs::exports(asset);

    let stored_size = geometry.stored_size()
        + level.weights.stored_size()
        + morphs::stored_size(asset, &level, &targets);
    let _room = memory::reserve(GROWTH * stored_size);
    let mut mesh = decode(asset, geometry, &materials)?;
    let bones = skeleton.bones;
    let influences =
        level
            .weights
            .decode(asset, &geometry.sections, &level.bone_maps, bones.len())?;
    mesh.skin = Some(Skin { bones, influences });
    match morphs::read(asset, &level, &targets) {
        Ok(targets) => mesh.morph_targets = targets,
        Err(error) if error.is_permanent() => {
            notes.push(format!("the mesh's morph targets are left out: {error}"));
        }
        Err(error) => return Err(error),
    }
    into_plan(mesh, materials, notes)
}

fn decode(asset: &Asset, geometry: &Geometry, materials: &Materials) -> Result<Mesh> {
    // Only a normal map has a use for tangents.
    let wants_tangents = materials.list.iter().any(|it| it.normal_image.is_some());
    Ok(Mesh {
        name: asset.stem().into(),
        primitives: geometry.primitives(asset, |slot| materials.numbers[&slot])?,
        ..geometry.vertices.decode(asset, wants_tangents)?
    })
}

fn into_plan(mesh: Mesh, materials: Materials, notes: Vec<String>) -> Result<Plan> {
    let glb = view::glb(&[mesh], &materials.list, materials.images)?;
    Ok(Plan {
        notes,
        ..Plan::single(".glb", glb)
    })
}
