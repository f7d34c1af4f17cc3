//! Reads the PNG and GLB files that views are.

use glam::{Mat4, Quat, Vec3};
use serde_json::Value;

/// The width, the height and the RGBA pixels. Both checksums must be right.
pub fn decode_png(bytes: &[u8]) -> (u32, u32, Vec<u8>) {
    let mut decoder = png::Decoder::new(std::io::Cursor::new(bytes));
    decoder.ignore_checksums(false);
    let mut reader = decoder.read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut pixels).unwrap();
    reader.finish().unwrap();
    (frame.width, frame.height, pixels)
}

/// A PNG of RGBA pixels, as an editor might save it.
pub fn encode_png(width: u32, rgba: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, rgba.len() as u32 / 4 / width);
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header().unwrap();
    writer.write_image_data(rgba).unwrap();
    writer.finish().unwrap();
    bytes
}

pub struct Glb<'a> {
    pub json: Value,
    binary: &'a [u8],
}

pub struct Joint<'a> {
    pub name: &'a str,
    pub parent: Option<usize>,
    /// The product of the transforms from the root down to it.
    pub pose: Mat4,
    pub inverse_bind: Mat4,
}

impl<'a> Glb<'a> {
    pub fn parse(bytes: &'a [u8]) -> Self {
        let word = |at: usize| u32::from_le_bytes(bytes[at..at + 4].try_into().unwrap()) as usize;
        assert_eq!(word(8), bytes.len());
        let json_end = 20 + word(12);
        Self {
            json: serde_json::from_slice(&bytes[20..json_end]).unwrap(),
            binary: &bytes[json_end + 8..],
        }
    }

    /// The bytes of an item of `accessors` or of `images`.
    fn bytes_of(&self, list: &str, index: usize) -> &[u8] {
        self.bytes_in_view(&self.json[list][index])
    }

    fn bytes_in_view(&self, owner: &Value) -> &[u8] {
        let view = &self.json["bufferViews"][number(&owner["bufferView"])];
        &self.binary[number(&view["byteOffset"])..][..number(&view["byteLength"])]
    }

    pub fn words(&self, accessor: &Value) -> Vec<u32> {
        let (words, _) = self.bytes_of("accessors", number(accessor)).as_chunks();
        words.iter().copied().map(u32::from_le_bytes).collect()
    }

    pub fn floats(&self, accessor: &Value) -> Vec<f32> {
        let words = self.words(accessor);
        words.into_iter().map(f32::from_bits).collect()
    }

    /// The positions, the texture coordinates and the indices, if any, of a first primitive.
    pub fn mesh(&self, index: usize) -> (Vec<f32>, Vec<f32>, Vec<u32>) {
        let primitive = &self.json["meshes"][index]["primitives"][0];
        let indices = primitive.get("indices").map(|indices| self.words(indices));
        (
            self.floats(&primitive["attributes"]["POSITION"]),
            self.floats(&primitive["attributes"]["TEXCOORD_0"]),
            indices.unwrap_or_default(),
        )
    }

    pub fn image_file(&self, index: usize) -> &[u8] {
        self.bytes_of("images", index)
    }

    /// The joints of the first skin, in which parents come first.
    pub fn joints(&self) -> Vec<Joint<'_>> {
        let skin = &self.json["skins"][0];
        let numbers = skin["joints"].as_array().unwrap();
        let nodes = Vec::from_iter(numbers.iter().map(|it| &self.json["nodes"][number(it)]));
        let matrices = self.floats(&skin["inverseBindMatrices"]);
        let mut joints: Vec<Joint> = Vec::new();
        for ((own_number, node), matrix) in numbers.iter().zip(&nodes).zip(matrices.chunks(16)) {
            let floats = |key| serde_json::from_value::<Vec<f32>>(node[key].clone()).unwrap();
            let own = Mat4::from_scale_rotation_translation(
                Vec3::from_slice(&floats("scale")),
                Quat::from_slice(&floats("rotation")),
                Vec3::from_slice(&floats("translation")),
            );
            let is_parent = |other: &&Value| {
                other["children"]
                    .as_array()
                    .is_some_and(|all| all.contains(own_number))
            };
            let parent = nodes.iter().position(is_parent);
            joints.push(Joint {
                name: node["name"].as_str().unwrap(),
                parent,
                pose: parent.map_or(own, |parent| joints[parent].pose * own),
                inverse_bind: Mat4::from_cols_slice(matrix),
            });
        }
        joints
    }

    /// For each vertex of the first mesh, the joints that have any weight, with that weight.
    pub fn influences(&self) -> Vec<Vec<(usize, f32)>> {
        let attributes = &self.json["meshes"][0]["primitives"][0]["attributes"];
        let mut vertices = vec![Vec::new(); self.floats(&attributes["POSITION"]).len() / 3];
        for set in (0..).take_while(|set| attributes.get(format!("JOINTS_{set}")).is_some()) {
            let joints = self.bytes_of("accessors", number(&attributes[format!("JOINTS_{set}")]));
            let weights = self.floats(&attributes[format!("WEIGHTS_{set}")]);
            for (at, (&joint, weight)) in joints.as_chunks().0.iter().zip(weights).enumerate() {
                if weight > 0.0 {
                    vertices[at / 4].push((u16::from_le_bytes(joint).into(), weight));
                }
            }
        }
        vertices
    }

    /// The vertices that a morph target of the first mesh moves, each with its move.
    pub fn moves(&self, target: usize) -> Vec<(u32, [f32; 3])> {
        let accessor = &self.json["meshes"][0]["primitives"][0]["targets"][target]["POSITION"];
        let sparse = &self.json["accessors"][number(accessor)]["sparse"];
        let vertices = self.bytes_in_view(&sparse["indices"]).as_chunks().0.iter();
        let parts = self.bytes_in_view(&sparse["values"]).as_chunks().0;
        let moves = parts
            .as_chunks()
            .0
            .iter()
            .map(|by| by.map(f32::from_le_bytes));
        vertices
            .copied()
            .map(u32::from_le_bytes)
            .zip(moves)
            .collect()
    }

    /// The colour texture and the normal map of a material, as [`decode_png`] gives them.
    pub fn textures_of(&self, material: usize) -> [Option<(u32, u32, Vec<u8>)>; 2] {
        let material = &self.json["materials"][material];
        let uses = [
            &material["pbrMetallicRoughness"]["baseColorTexture"],
            &material["normalTexture"],
        ];
        uses.map(|texture| {
            let image = &self.json["textures"][number(texture.get("index")?)]["source"];
            Some(decode_png(self.bytes_of("images", number(image))))
        })
    }

    /// The RGBA pixels of an embedded image.
    pub fn image(&self, index: usize) -> Vec<u8> {
        decode_png(self.image_file(index)).2
    }
}

fn number(value: &Value) -> usize {
    value.as_u64().unwrap() as usize
}
