//! Reads the PNG and GLB files that views are.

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
        let view = &self.json["bufferViews"][number(&self.json[list][index]["bufferView"])];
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

    /// The RGBA pixels of an embedded image.
    pub fn image(&self, index: usize) -> Vec<u8> {
        decode_png(self.image_file(index)).2
    }
}

fn number(value: &Value) -> usize {
    value.as_u64().unwrap() as usize
}
