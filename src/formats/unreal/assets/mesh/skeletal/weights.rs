//! How strongly each bone pulls on each vertex.
//!
//! A vertex has some bones and then as many weights. Its bones are numbered by the bone map of its
//! section. Either all vertices have equally many, or a second buffer says where each one's are.

use crate::base::error::{Result, fail};
use crate::base::limits;
use crate::formats::FileRange;
use crate::formats::unreal::assets::asset::Asset;
use crate::formats::unreal::assets::mesh::geometry::Section;
use crate::formats::unreal::assets::reader::{Reader, words};
use crate::media::glb::{Influence, Influences};

/// The most bones that may pull on one vertex. The engine allows 12.
const MAX_INFLUENCES: usize = 32;
/// A vertex's weights may miss their full sum by one part in this many.
const TOLERANCE: u32 = 50;

/// Where the weights are. None of them has been read yet.
pub struct Weights {
    buffer: FileRange,
    bone_bytes: usize,
    weight_bytes: usize,
    spacing: Spacing,
}

enum Spacing {
    /// Every vertex has this many bones.
    Fixed(usize),
    /// Each vertex has a word here. Its low byte counts the bones, and the rest is their place.
    Variable(FileRange),
}

/// The layout of the weights, named for the first engine that has it.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    Ue415,
    Ue424,
    Ue425,
    Ue52,
}

impl Weights {
    pub fn locate(reader: &mut Reader, vertex_count: usize) -> Result<Self> {
        reader.skip_flags()?;
        let forms = [Form::Ue425, Form::Ue52, Form::Ue415, Form::Ue424];
        reader.try_layouts(forms, |reader, form| match form {
            Form::Ue415 | Form::Ue424 => Self::locate_early(reader, form, vertex_count as u64),
            Form::Ue425 | Form::Ue52 => Self::locate_late(reader, form, vertex_count as u64),
        })
    }

    fn locate_early(reader: &mut Reader, form: Form, vertex_count: u64) -> Result<Self> {
        let each = if reader.bool()? { 8 } else { 4 };
        if form == Form::Ue424 {
            reader.expect(2 * each, "the size of a vertex's weights")?;
        }
        reader.expect(vertex_count, "the number of weighted vertices")?;
        Ok(Self {
            buffer: reader.block_of(2 * each, vertex_count)?,
            bone_bytes: 1,
            weight_bytes: 1,
            spacing: Spacing::Fixed(each as usize),
        })
    }

    fn locate_late(reader: &mut Reader, form: Form, vertex_count: u64) -> Result<Self> {
        let is_variable = reader.bool()?;
        let each = reader.count()?;
        let total = reader.count()?;
        reader.expect(vertex_count, "the number of weighted vertices")?;
        let bone_bytes = if reader.bool()? { 2 } else { 1 };
        let weight_bytes = if form == Form::Ue52 && reader.bool()? {
            2
        } else {
            1
        };
        let buffer = reader.block_of(1, total * (bone_bytes + weight_bytes) as u64)?;
        reader.skip_flags()?;
        let _lookup_count = reader.u32()?;
        let spacing = if is_variable {
            Spacing::Variable(reader.block_of(4, vertex_count)?)
        } else if total == each * vertex_count {
            let _unused_lookup = reader.block(4)?;
            Spacing::Fixed(each as usize)
        } else {
            fail!(
                Damaged,
                "the mesh is damaged: it has {total} weights for {vertex_count} vertices"
            );
        };
        Ok(Self {
            buffer,
            bone_bytes,
            weight_bytes,
            spacing,
        })
    }

    pub fn stored_size(&self) -> u64 {
        self.buffer.size
    }

    /// Reads and checks the weights of all the `sections`, which cover the vertices.
    pub fn decode(
        &self,
        asset: &Asset,
        sections: &[Section],
        bone_maps: &[FileRange],
        bone_count: usize,
    ) -> Result<Influences> {
        limits::check_model(self.buffer.size)?;
        let bytes = asset.read(self.buffer)?;
        let lookup = match self.spacing {
            Spacing::Variable(lookup) => asset.read(lookup)?,
            Spacing::Fixed(_) => Default::default(),
        };
        let mut influences = Influences::new(sections.iter().map(|it| it.vertices.len()).sum());
        let mut of_vertex = Vec::new();
        for (section, &bone_map) in sections.iter().zip(bone_maps) {
            let bone_map = read_bone_map(asset, bone_map, bone_count)?;
            for vertex in section.vertices.clone() {
                let stored = self.of_vertex(&bytes, &lookup, vertex)?;
                self.decode_vertex(stored, &bone_map, &mut of_vertex)?;
                influences.set(vertex, &mut of_vertex);
            }
        }
        Ok(influences)
    }

    fn of_vertex<'a>(&self, bytes: &'a [u8], lookup: &[u8], vertex: usize) -> Result<&'a [u8]> {
        let pair_bytes = self.bone_bytes + self.weight_bytes;
        let (start, count) = match self.spacing {
            Spacing::Fixed(count) => (vertex * count * pair_bytes, count),
            Spacing::Variable(_) => {
                let [word] = words(&lookup[4 * vertex..]);
                (word as usize >> 8, word as usize & 0xFF)
            }
        };
        if count > MAX_INFLUENCES {
            fail!(
                Unsupported,
                "a vertex has {count} bones, past the limit of {MAX_INFLUENCES}"
            );
        }
        match bytes.get(start..start + count * pair_bytes) {
            Some(stored) => Ok(stored),
            None => fail!(
                Damaged,
                "the mesh is damaged: a vertex's weights are missing"
            ),
        }
    }

    /// Fills `influences` with those of one vertex that have any weight.
    fn decode_vertex(
        &self,
        stored: &[u8],
        bone_map: &[u16],
        influences: &mut Vec<Influence>,
    ) -> Result<()> {
        let count = stored.len() / (self.bone_bytes + self.weight_bytes);
        let (bones, weights) = stored.split_at(count * self.bone_bytes);
        influences.clear();
        for (bone, weight) in
            numbers(bones, self.bone_bytes).zip(numbers(weights, self.weight_bytes))
        {
            if weight == 0 {
                continue;
            }
            let Some(&bone) = bone_map.get(usize::from(bone)) else {
                fail!(
                    Damaged,
                    "the mesh is damaged: a vertex has a bone that its section lacks"
                );
            };
            influences.push(Influence {
                bone,
                weight: weight.into(),
            });
        }
        let sum: u32 = influences.iter().map(|influence| influence.weight).sum();
        let full = (1 << (8 * self.weight_bytes)) - 1;
        if sum.abs_diff(full) > full / TOLERANCE {
            fail!(
                Damaged,
                "the mesh is damaged: a vertex's weights add up to {sum}, not {full}"
            );
        }
        Ok(())
    }
}

fn read_bone_map(asset: &Asset, place: FileRange, bone_count: usize) -> Result<Vec<u16>> {
    limits::check_model(place.size)?;
    let bones: Vec<u16> = numbers(&asset.read(place)?, 2).collect();
    if bones.iter().any(|&bone| usize::from(bone) >= bone_count) {
        fail!(
            Damaged,
            "the mesh is damaged: a section has a bone that the skeleton lacks"
        );
    }
    Ok(bones)
}

/// The numbers in `bytes`, each of which has one byte or two.
fn numbers(bytes: &[u8], size: usize) -> impl Iterator<Item = u16> {
    bytes.chunks_exact(size).map(|number| match *number {
        [low, high] => u16::from_le_bytes([low, high]),
        _ => number[0].into(),
    })
}
