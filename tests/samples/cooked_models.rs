//! Cooked skeletal meshes, and the materials and textures that meshes import.

use std::f32::consts::FRAC_1_SQRT_2;

use super::Bytes;
use super::cooked::{Cooked, Cooker, Place, cook};
use super::cooked_textures::TextureSample;
use super::packages::Form;

pub const BONES: u32 = 9;

/// Three triangles, each in a section of its own. The third section is hidden, and has cloth.
///
/// The bones are a chain that goes up by a metre each. The second is turned, and twice as large.
#[derive(Clone)]
pub struct SkeletalSample {
    /// The engine whose layout it has, such as 427 for 4.27.
    pub engine: u32,
    /// Where the buffers are, if a bulk record stands for them.
    pub payload: Option<Place>,
    /// The strip flags of the level.
    pub flags: u8,
    pub is_cooked_out: bool,
    pub has_mobile_level: bool,
    /// Wide indices, and where the engine has them wide bones, wide weights and variable spacing.
    pub is_wide: bool,
    pub material: Option<&'static str>,
    pub root_scale: f32,
    pub positions: Vec<[f32; 3]>,
    pub indices: Vec<u32>,
    /// For each section, its first index, its first vertex and its bone map.
    pub sections: Vec<(u32, u32, Vec<u16>)>,
    /// For each vertex, its bones and their weights out of 255.
    pub weights: Vec<Vec<(u16, u16)>>,
    /// For each morph target, the vertices that it moves. Target `t` moves by (t, -2, 3 vertex) cm.
    pub morphs: Vec<Vec<u32>>,
}

impl SkeletalSample {
    pub fn new(engine: u32) -> Self {
        let mut weights = vec![vec![(0, 255)]; 9];
        weights[0] = (0..8)
            .map(|bone| (bone, 32 - u16::from(bone == 7)))
            .collect();
        weights[1] = vec![(2, 100), (1, 51), (2, 104), (99, 0)];
        Self {
            engine,
            payload: (engine >= 508).then_some(Place::Inline),
            flags: 1,
            is_cooked_out: false,
            has_mobile_level: false,
            is_wide: false,
            material: None,
            root_scale: 1.0,
            positions: (0..9u8)
                .map(|at| [100.0, 200.0, 300.0 * f32::from(at)])
                .collect(),
            indices: (0..9).collect(),
            sections: vec![
                (0, 0, (0..8).collect()),
                (3, 3, vec![8, 2]),
                (6, 6, vec![0]),
            ],
            weights,
            morphs: Vec::new(),
        }
    }

    /// Gives it the header of the old form that its engine writes.
    pub fn cook(&self) -> Cooked {
        self.cook_as(match self.engine {
            ..=415 => Form::Ue415,
            416..=418 => Form::Ue418,
            419..=427 => Form::Ue427,
            500..=501 => Form::Ue50,
            502..=505 => Form::Ue54,
            _ => Form::Ue56,
        })
    }

    pub fn cook_as(&self, form: Form) -> Cooked {
        cook(form, "SkeletalMesh", |out| {
            // The exports are in the opposite order to the mesh's list of them.
            let targets = (0..self.morphs.len()).rev().map(|number| {
                out.inner_export(
                    "MorphTarget",
                    &format!("Target{number}"),
                    self.target(number),
                )
            });
            let mut targets = Vec::from_iter(targets);
            targets.reverse();
            out.put(
                Bytes::default()
                    .u32s(&[targets.len() as u32])
                    .u32s(&targets)
                    .zeros(30),
            );
            self.slots(out);
            self.skeleton(out);
            self.level(out);
        })
    }

    fn slots(&self, out: &mut Cooker) {
        out.u32s(&[2]);
        for (material, name) in [(self.material, "Body"), (None, "Eyes")] {
            let reference = material.map_or(0, |path| out.import(class_of(path), path));
            out.u32s(&[reference]);
            out.name(name);
            if self.engine >= 425 {
                out.u32s(&[self.is_wide.into()]);
                if self.is_wide {
                    out.name("Imported");
                }
            }
            out.put(Bytes::default().u32s(&[1, 0]).f32s(&[7.5; 4]));
            out.zeros(if self.engine >= 506 { 4 } else { 0 });
        }
    }

    fn skeleton(&self, out: &mut Cooker) {
        out.u32s(&[BONES]);
        for bone in 0..BONES {
            out.name(&format!("bone{bone}"));
            out.u32s(&[bone.wrapping_sub(1)]);
        }
        out.u32s(&[BONES]);
        for bone in 0..BONES {
            let (z, w, scale) = match bone {
                0 => (0.0, 1.0, self.root_scale),
                1 => (FRAC_1_SQRT_2, FRAC_1_SQRT_2, 2.0),
                _ => (0.0, 1.0, 1.0),
            };
            for number in [0.0, 0.0, z, w, 10.0, 0.0, 100.0, scale, scale, scale] {
                out.put(match self.engine {
                    ..500 => Bytes::default().f32s(&[number]),
                    _ => Bytes::default().raw(f64::from(number).to_le_bytes()),
                });
            }
        }
        out.u32s(&[BONES]);
        for bone in (0..BONES).rev() {
            out.name(&format!("bone{bone}"));
            out.u32s(&[bone]);
        }
    }

    fn level(&self, out: &mut Cooker) {
        let bone_list = || Bytes::default().u32s(&[2]).u16s(&[0, 1]);
        if self.engine >= 419 {
            out.u32s(&[1]);
        }
        out.zeros(if self.has_mobile_level { 4 } else { 0 });
        out.put(Bytes::default().u32s(&[3]).raw([self.flags, 0]));
        if self.engine >= 424 {
            let is_inline = self.payload.is_none_or(|place| place == Place::Inline);
            out.u32s(&[self.is_cooked_out.into(), is_inline.into()]);
            out.put(bone_list());
        }
        out.u32s(&[self.sections.len() as u32]);
        for number in 0..self.sections.len() {
            out.put(self.section(number));
        }

        let start = Bytes::default();
        let before_weights = match self.engine {
            ..419 => (self
                .indices(start)
                .raw(bone_list().0)
                .u32s(&[0, 9])
                .raw(bone_list().0))
            .u32s(&[1, 7, 0, 1])
            .raw(self.combined_vertices().0),
            419..424 => self.vertices(self.indices(start).raw(bone_list().0.repeat(2))),
            _ => {
                out.put(bone_list().u32s(&[0]));
                self.vertices(self.indices(start.raw([1, 0])))
            }
        };
        // The vertex colours look like the start of the packed morph targets.
        let mut buffers = self.weights(before_weights).u32s(&[1, 2, 1, 1, 0]);
        if self.engine >= 500 && !self.morphs.is_empty() {
            buffers = self.packed_targets(buffers);
        }
        match self.payload {
            Some(place) => out.bulk(place, &buffers.0),
            None => out.put(buffers),
        }
        out.zeros(40);
    }

    fn section(&self, number: usize) -> Bytes {
        let (first_index, first_vertex, bone_map) = &self.sections[number];
        let is_hidden = u32::from(number == 2);
        let cloth = Bytes::default()
            .u32s(&[3 * is_hidden])
            .raw(vec![0xCC; 192 * is_hidden as usize]);
        let lists_duplicates = number != 1;
        let mut bytes = Bytes::default()
            .raw([1, u8::from(!lists_duplicates)])
            .u16s(&[number as u16])
            .u32s(&[*first_index, 1]);
        bytes = match self.engine {
            ..419 => bytes
                .zeros(1)
                .u32s(&[is_hidden])
                .raw([255, 255, 0])
                .u32s(&[0, 1]),
            419..426 => bytes.u32s(&[0, 1]),
            426..500 => bytes.u32s(&[0]).raw([3]).u32s(&[1]),
            _ => bytes.u32s(&[0]).raw([3]).u32s(&[1, 1]),
        };
        bytes = bytes.u32s(&[*first_vertex]);
        bytes = match self.engine {
            ..419 => bytes,
            419..500 => bytes.raw(&cloth.0),
            _ => bytes.u32s(&[2]).raw(cloth.0.repeat(2)),
        };
        bytes = bytes
            .u32s(&[bone_map.len() as u32])
            .u16s(bone_map)
            .u32s(&[3, 8]);
        if self.engine < 419 {
            let cloth_points = Bytes::default()
                .u32s(&[is_hidden])
                .zeros(12 * is_hidden as usize);
            let cloth_id = vec![0xFF; if self.engine == 415 { 4 } else { 22 }];
            return bytes
                .raw(cloth.0)
                .raw(cloth_points.0.repeat(2))
                .raw(cloth_id);
        }
        bytes = bytes.raw([0xFF; 22]);
        if lists_duplicates {
            bytes = bytes.u32s(&[1, 0, 3]).zeros(24);
        }
        bytes.u32s(&[is_hidden])
    }

    fn indices(&self, bytes: Bytes) -> Bytes {
        let size = if self.is_wide { 4 } else { 2 };
        let start = bytes
            .raw([size as u8])
            .u32s(&[size, self.indices.len() as u32]);
        self.indices
            .iter()
            .fold(start, |bytes, &index| sized(bytes, index, size))
    }

    /// Every normal points up, and every tangent along X.
    fn vertices(&self, bytes: Bytes) -> Bytes {
        let count = self.positions.len() as u32;
        bytes
            .u32s(&[12, count, 12, count])
            .f32s(self.positions.as_flattened())
            .zeros(2)
            .u32s(&[1, count, 1, 0, 8, count])
            .raw([127, 0, 0, 0, 0, 0, 127, 0x81].repeat(count as usize))
            .u32s(&[8, count])
            .f32s(&[0.25, 0.75].repeat(count as usize))
    }

    fn combined_vertices(&self) -> Bytes {
        let start = Bytes::default()
            .raw([1, 0])
            .u32s(&[1, 1])
            .zeros(24)
            .u32s(&[28, 9]);
        self.positions.iter().fold(start, |bytes, position| {
            bytes
                .raw([255, 127, 127, 0, 127, 127, 255, 0])
                .f32s(position)
                .f32s(&[0.25, 0.75])
        })
    }

    fn weights(&self, bytes: Bytes) -> Bytes {
        let is_variable = self.is_wide && self.engine >= 425;
        let bone_size = 1 + u32::from(is_variable);
        let weight_size = 1 + u32::from(self.is_wide && self.engine >= 502);
        let (mut data, mut lookup, mut total) = (Bytes::default(), Vec::new(), 0);
        for pairs in &self.weights {
            let mut pairs = pairs.clone();
            if !is_variable {
                pairs.resize(8, (0, 0));
            }
            lookup.push(data.len() << 8 | pairs.len() as u32);
            total += pairs.len() as u32;
            for &(bone, _) in &pairs {
                data = sized(data, bone.into(), bone_size);
            }
            for &(_, weight) in &pairs {
                // The low byte of this product is the narrow weight.
                data = sized(data, 257 * u32::from(weight), weight_size);
            }
        }
        let count = self.weights.len() as u32;
        let bytes = bytes.raw([1, 0]);
        match self.engine {
            ..424 => return bytes.u32s(&[1, count, 16, count]).raw(data.0),
            424 => return bytes.u32s(&[1, 16, count, 16, count]).raw(data.0),
            _ => lookup.retain(|_| is_variable),
        }
        let widths = [bone_size - 1, weight_size - 1];
        bytes
            .u32s(&[is_variable.into(), 8, total, count])
            .u32s(&widths[..if self.engine >= 502 { 2 } else { 1 }])
            .u32s(&[1, data.len()])
            .raw(data.0)
            .raw([1, 0])
            .u32s(&[lookup.len() as u32, 4, lookup.len() as u32])
            .u32s(&lookup)
    }

    /// The export of one morph target. From engine 5.0 it is a stub.
    fn target(&self, number: usize) -> Vec<u8> {
        let vertices = &self.morphs[number];
        let start = Bytes::default()
            .raw([0, 3, 1])
            .zeros(7)
            .raw([1, 0])
            .u32s(&[1]);
        if self.engine >= 500 {
            return start.u32s(&[1, vertices.len() as u32, 9, 1, 0]).zeros(28).0;
        }
        let moves = vertices
            .iter()
            .fold(start.u32s(&[vertices.len() as u32]), |bytes, &vertex| {
                bytes
                    .f32s(&[number as f32, -2.0, 3.0 * vertex as f32, 0.0, 0.0, 1.0])
                    .u32s(&[vertex])
            });
        moves.u32s(&[9, 2, 0, 1]).0
    }

    /// Each batch has up to two moves, in steps of half a centimetre, and 9 bits for each normal.
    fn packed_targets(&self, bytes: Bytes) -> Bytes {
        let counts = Vec::from_iter(self.morphs.iter().map(|it| it.len().div_ceil(2) as u32));
        let total: u32 = counts.iter().sum();
        let (mut headers, mut bits, mut firsts) = (Bytes::default(), Bytes::default(), Vec::new());
        for (number, vertices) in (0..).zip(&self.morphs) {
            firsts.push(headers.len() / 40);
            for batch in vertices.chunks(2) {
                let sizes = 4 | 1 << 10 | 7 << 15 | 1 << 20 | (batch.len() as u32) << 21;
                headers = headers
                    .u32s(&[40 * total + bits.len(), sizes, batch[0]])
                    .u32s(&[2 * number, -5i32 as u32, 0, 3 | 3 << 5 | 3 << 10])
                    .zeros(12);
                let items = (0..).zip(batch).map(|(item, &vertex)| {
                    let fields =
                        (vertex - batch[0] - item) | 1 << 4 | (6 * vertex) << 5 | 0x1FF << 12;
                    u64::from(fields) << (21 * item)
                });
                bits = bits.u64s(&[items.sum()]);
            }
        }
        let count = counts.len() as u32;
        let extremes = Bytes::default().u32s(&[count]).zeros(16 * counts.len());
        bytes
            .u32s(&[1, (headers.len() + bits.len()) / 4])
            .raw(headers.0)
            .raw(bits.0)
            .raw(extremes.0.repeat(2))
            .u32s(&[count])
            .u32s(&firsts)
            .u32s(&[count])
            .u32s(&counts)
            .u32s(&[total])
            .f32s(&[0.5, 0.01])
    }
}

fn sized(bytes: Bytes, number: u32, size: u32) -> Bytes {
    bytes.raw(&number.to_le_bytes()[..size as usize])
}

/// The class that the start of an asset's name stands for.
pub fn class_of(path: &str) -> &'static str {
    match path.rsplit('/').next().unwrap().split('_').next().unwrap() {
        "M" => "Material",
        "MI" => "MaterialInstanceConstant",
        "MF" => "MaterialFunction",
        _ => "Texture2D",
    }
}

/// The files of the package called `path`, where a game has them.
pub fn in_game(path: &str, asset: &Cooked) -> Vec<(String, Vec<u8>)> {
    let (root, rest) = path[1..].split_once('/').unwrap();
    asset.named(&format!("{root}/Content/{rest}"))
}

/// The files of a material or an instance that is nothing but its imports.
pub fn material(form: Form, path: &str, imports: &[&str]) -> Vec<(String, Vec<u8>)> {
    let cooked = cook(form, class_of(path), |out| {
        out.rename(path);
        for import in imports {
            out.import(class_of(import), import);
        }
    });
    in_game(path, &cooked)
}

pub fn texture(form: Form, path: &str, sample: &TextureSample) -> Vec<(String, Vec<u8>)> {
    let cooked = cook(form, "Texture2D", |out| {
        out.rename(path);
        sample.write(out);
    });
    in_game(path, &cooked)
}

/// A texture of 4 by 4 pixels that all have one colour.
pub fn plain_texture(form: Form, path: &str, rgba: [u8; 4]) -> Vec<(String, Vec<u8>)> {
    let sample = TextureSample {
        fill: Some(rgba.into()),
        ..TextureSample::new("R8G8B8A8", 4, 4, &[Place::Ubulk])
    };
    texture(form, path, &sample)
}
