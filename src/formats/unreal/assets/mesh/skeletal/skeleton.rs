//! The bones of a skeletal mesh, and the pose in which its vertices were bound to them.
//!
//! They are three arrays: each bone's name and parent, each bone's transform, and a map from the
//! names back to the bones. The anchor is the start of the first, where the root has no parent.

use crate::base::error::{Result, fail};
use crate::formats::unreal::assets::mesh::axes;
use crate::formats::unreal::assets::reader::{Reader, words};
use crate::formats::unreal::package::names::Name;
use crate::media::glb::Bone;

const NO_PARENT: u32 = u32::MAX;
/// A section names its bones in 16 bits.
const MAX_BONES: u32 = 1 << 16;
/// How far the length of a rotation may be from 1.
const ROTATION_TOLERANCE: f32 = 0.02;

pub struct Skeleton {
    /// Where it begins in the export.
    pub start: u64,
    pub bones: Vec<Bone>,
}

/// Leaves the reader at the skeleton's end.
pub fn find(reader: &mut Reader) -> Result<Skeleton> {
    let name_count = reader.asset.header.names.texts().len();
    let is_anchor = |bytes: &[u8; 16]| {
        let [count, name, _suffix, parent] = words(bytes);
        parent == NO_PARENT && (1..=MAX_BONES).contains(&count) && (name as usize) < name_count
    };
    match reader.search(is_anchor, read)? {
        Some(skeleton) => Ok(skeleton),
        None => fail!(Damaged, "the mesh is damaged: it has no skeleton"),
    }
}

fn read(reader: &mut Reader) -> Result<Skeleton> {
    let start = reader.position();
    let mut links = Vec::new();
    for number in 0..reader.u32()? {
        let (name, parent) = read_named_number(reader)?;
        if number > 0 && parent >= number {
            fail!(
                Damaged,
                "the skeleton is damaged: a bone does not follow its parent"
            );
        }
        links.push((name, (number > 0).then_some(parent as usize)));
    }
    // From engine 5.0 the transforms are doubles.
    let bones = reader.try_layouts([false, true], |reader, are_doubles| {
        reader.expect(links.len() as u64, "the number of transforms")?;
        let bones = links
            .iter()
            .map(|&(name, parent)| read_bone(reader, name, parent, are_doubles));
        let bones = bones.collect::<Result<Vec<Bone>>>()?;
        check_map(reader, &links)?;
        Ok(bones)
    })?;
    Ok(Skeleton { start, bones })
}

fn read_named_number(reader: &mut Reader) -> Result<(Name, u32)> {
    reader.parse(12, |fields| Ok((Name::read(fields)?, fields.u32()?)))
}

fn read_bone(
    reader: &mut Reader,
    name: Name,
    parent: Option<usize>,
    are_doubles: bool,
) -> Result<Bone> {
    let rotation: [f32; 4] = read_vector(reader, are_doubles)?;
    let length = rotation.iter().map(|part| part * part).sum::<f32>().sqrt();
    if !(-ROTATION_TOLERANCE..=ROTATION_TOLERANCE).contains(&(length - 1.0)) {
        fail!(
            Damaged,
            "the skeleton is damaged: a rotation has the length {length}"
        );
    }
    Ok(Bone {
        name: reader.asset.header.names.spell(name)?.into_owned(),
        parent,
        rotation: axes::rotation(rotation.map(|part| part / length)),
        translation: axes::length(read_vector(reader, are_doubles)?),
        scale: axes::direction(read_vector(reader, are_doubles)?),
    })
}

fn read_vector<const N: usize>(reader: &mut Reader, are_doubles: bool) -> Result<[f32; N]> {
    let mut vector = [0.0; N];
    for part in &mut vector {
        *part = match are_doubles {
            true => f64::from_bits(reader.u64()?) as f32,
            false => f32::from_bits(reader.u32()?),
        };
    }
    Ok(vector)
}

/// The map must name every bone once.
fn check_map(reader: &mut Reader, links: &[(Name, Option<usize>)]) -> Result<()> {
    reader.expect(links.len() as u64, "the number of bones in the map")?;
    let mut unseen: Vec<Option<Name>> = links.iter().map(|&(name, _)| Some(name)).collect();
    for _ in links {
        let (name, number) = read_named_number(reader)?;
        if unseen.get_mut(number as usize).and_then(Option::take) != Some(name) {
            fail!(
                Damaged,
                "the skeleton is damaged: its map does not fit its bones"
            );
        }
    }
    Ok(())
}
