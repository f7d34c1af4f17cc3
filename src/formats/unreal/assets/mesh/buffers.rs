//! The vertex and index buffers of one level of detail of a static mesh.

use bytes::Bytes;
use half::f16;

use crate::base::error::{Result, fail};
use crate::base::limits;
use crate::formats::unreal::assets::reader::{Reader, words};

const POSITION_BYTES: u32 = 12;
const MOST_UV_SETS: u64 = 8;

/// In the engine's own axes and units.
pub struct Buffers {
    /// Where they begin in the export.
    pub start: u64,
    pub positions: Vec<[f32; 3]>,
    pub normals: Vec<[f32; 3]>,
    pub uv_sets: Vec<Vec<[f32; 2]>>,
    pub indices: Vec<u32>,
}

/// The buffers begin with the size and the number of the positions, twice.
pub fn is_anchor(bytes: &[u8; 16]) -> bool {
    let [size, count, size_again, count_again] = words(bytes);
    size == POSITION_BYTES && size_again == size && count > 0 && count_again == count
}

/// How each vertex's tangent, normal and UVs are stored.
struct VertexFormat {
    uv_sets: usize,
    /// 2 for `f16`, and 4 for `f32`.
    uv_number_bytes: usize,
    /// 1 or 2.
    normal_number_bytes: usize,
}

impl VertexFormat {
    /// A tangent and a normal, of four numbers each.
    fn frame_bytes(&self) -> usize {
        8 * self.normal_number_bytes
    }

    fn uv_bytes(&self) -> usize {
        2 * self.uv_number_bytes
    }
}

impl Buffers {
    pub fn read(reader: &mut Reader) -> Result<Self> {
        reader.try_layouts([false, true], Self::read_as)
    }

    /// Up to engine 4.18, a vertex's tangent, normal and UVs are interleaved in one buffer.
    fn read_as(reader: &mut Reader, is_interleaved: bool) -> Result<Self> {
        let start = reader.position();
        let _position_size = reader.u32()?;
        let count = reader.count()?;
        let positions = read_buffer(reader, POSITION_BYTES as usize, count)?;

        let format = read_vertex_format(reader, count, is_interleaved)?;
        let frame_bytes = format.frame_bytes();
        let all_uv_bytes = format.uv_sets * format.uv_bytes();
        let vertex_bytes = POSITION_BYTES as usize + frame_bytes + all_uv_bytes;
        limits::check_model(count * vertex_bytes as u64)?;
        let (normals, uv_sets);
        if is_interleaved {
            let vertices = read_buffer(reader, frame_bytes + all_uv_bytes, count)?;
            let vertices = vertices.chunks(frame_bytes + all_uv_bytes);
            normals = decode_normals(vertices.clone().map(|v| &v[..frame_bytes]), &format);
            uv_sets = decode_uvs(vertices.map(|v| &v[frame_bytes..]), &format);
        } else {
            let frames = read_buffer(reader, frame_bytes, count)?;
            // From engine 5.8, an odd number of sets is padded with the UVs of one more vertex.
            let sets = format.uv_sets as u64;
            let uvs = reader.try_layouts([count, count + sets % 2], |reader, stored| {
                read_buffer(reader, format.uv_bytes(), stored * sets)
            })?;
            normals = decode_normals(frames.chunks(frame_bytes), &format);
            uv_sets = decode_uvs(uvs.chunks(all_uv_bytes).take(count as usize), &format);
        }
        skip_colours(reader, count)?;

        let positions = positions.chunks(POSITION_BYTES as usize);
        Ok(Self {
            start,
            positions: positions.map(|p| words(p).map(f32::from_bits)).collect(),
            normals,
            uv_sets,
            indices: read_indices(reader, count)?,
        })
    }
}

/// A buffer states the size and the number of its items.
fn read_buffer(reader: &mut Reader, item_size: usize, count: u64) -> Result<Bytes> {
    reader.expect(item_size as u64, "the size of a vertex")?;
    reader.expect(count, "the number of vertices")?;
    reader.take(item_size as u64 * count)
}

fn read_vertex_format(reader: &mut Reader, count: u64, has_stride: bool) -> Result<VertexFormat> {
    let _strip_flags = reader.take(2)?;
    let uv_sets = reader.count()?;
    if !(1..=MOST_UV_SETS).contains(&uv_sets) {
        fail!(Damaged, "the mesh is damaged: it claims {uv_sets} UV sets");
    }
    if has_stride {
        let _stride = reader.u32()?;
    }
    reader.expect(count, "the number of vertices")?;
    Ok(VertexFormat {
        uv_sets: uv_sets as usize,
        uv_number_bytes: if reader.bool()? { 4 } else { 2 },
        normal_number_bytes: if reader.bool()? { 2 } else { 1 },
    })
}

/// Earlier engines store a normal with a bias and later ones with a sign, and nothing says which.
/// So the reading is taken whose normals come nearer to length 1.
fn decode_normals<'a>(
    frames: impl Iterator<Item = &'a [u8]>,
    format: &VertexFormat,
) -> Vec<[f32; 3]> {
    let size = format.normal_number_bytes;
    let mut signed = Vec::new();
    let mut biased = Vec::new();
    for frame in frames {
        let (_tangent, normal) = frame.split_at(4 * size);
        let readings = [0, 1, 2].map(|axis| both_readings(&normal[axis * size..][..size]));
        signed.push(readings.map(|(signed, _)| signed));
        biased.push(readings.map(|(_, biased)| biased));
    }
    let total_error = |normals: &[[f32; 3]]| -> f64 {
        let length = |[x, y, z]: &[f32; 3]| (x * x + y * y + z * z).sqrt();
        let errors = normals.iter().map(|normal| (length(normal) - 1.0).abs());
        errors.map(f64::from).sum()
    };
    if total_error(&signed) <= total_error(&biased) {
        signed
    } else {
        biased
    }
}

/// A number of one or two bytes, read as signed and as biased.
fn both_readings(number: &[u8]) -> (f32, f32) {
    match *number {
        [low, high] => (
            f32::from(i16::from_le_bytes([low, high])) / 32767.0,
            f32::from(u16::from_le_bytes([low, high])) / 32767.5 - 1.0,
        ),
        [byte] => (
            f32::from(byte.cast_signed()) / 127.0,
            f32::from(byte) / 127.5 - 1.0,
        ),
        _ => (0.0, 0.0),
    }
}

fn decode_uvs<'a>(
    vertices: impl Iterator<Item = &'a [u8]>,
    format: &VertexFormat,
) -> Vec<Vec<[f32; 2]>> {
    let mut sets = vec![Vec::new(); format.uv_sets];
    for vertex in vertices {
        for (set, pair) in sets.iter_mut().zip(vertex.chunks(format.uv_bytes())) {
            let (u, v) = pair.split_at(format.uv_number_bytes);
            set.push([decode_uv(u), decode_uv(v)]);
        }
    }
    sets
}

fn decode_uv(number: &[u8]) -> f32 {
    let value = match *number {
        [low, high] => f16::from_le_bytes([low, high]).to_f32(),
        _ => f32::from_bits(words::<1>(number)[0]),
    };
    // A UV too large for an f16 is cooked as infinity, which glTF forbids.
    if value.is_finite() { value } else { 0.0 }
}

/// Materials use vertex colours as masks, while a viewer of glTF would tint the mesh with them.
fn skip_colours(reader: &mut Reader, count: u64) -> Result<()> {
    let _strip_flags = reader.take(2)?;
    let _stride = reader.u32()?;
    let colours = reader.count()?;
    if colours == count {
        read_buffer(reader, 4, count)?;
    } else if colours != 0 {
        fail!(
            Damaged,
            "the mesh is damaged: it has {colours} colours for {count} vertices"
        );
    }
    Ok(())
}

fn read_indices(reader: &mut Reader, vertex_count: u64) -> Result<Vec<u32>> {
    let index_size = if reader.bool()? { 4 } else { 2 };
    reader.expect(1, "the size of a byte")?;
    let size = reader.count()?;
    let bytes = reader.take(size)?;
    let indices: Vec<u32> = bytes
        .chunks(index_size)
        .map(|index| match *index {
            [low, high] => u16::from_le_bytes([low, high]).into(),
            _ => words::<1>(index)[0],
        })
        .collect();
    let is_a_vertex = |&index: &u32| u64::from(index) < vertex_count;
    if bytes.len() % (3 * index_size) != 0 || !indices.iter().all(is_a_vertex) {
        fail!(
            Damaged,
            "the mesh is damaged: its triangles do not fit its vertices"
        );
    }
    Ok(indices)
}
