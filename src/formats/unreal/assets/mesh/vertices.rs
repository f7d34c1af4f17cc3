//! The vertex buffers of one level of detail, which both kinds of mesh store alike.

use half::f16;

use super::axes;
use crate::base::error::{Result, fail};
use crate::base::limits;
use crate::formats::FileRange;
use crate::formats::unreal::assets::asset::Asset;
use crate::formats::unreal::assets::reader::{Reader, words};
use crate::media::Mesh;

pub const POSITION_BYTES: u32 = 12;
pub const MAX_UV_SETS: u32 = 8;

/// Where the vertices are. None of them has been read yet.
pub struct Vertices {
    pub count: usize,
    format: VertexFormat,
    positions: Column,
    /// A tangent and then a normal, of four numbers each.
    frames: Column,
    uvs: Column,
}

#[derive(Clone, Copy)]
struct VertexFormat {
    uv_sets: usize,
    /// A coordinate is an `f16` of 2 bytes, or an `f32` of 4.
    uv_number_bytes: usize,
    /// A part of a tangent or of a normal is an integer of 1 or 2 bytes.
    frame_number_bytes: usize,
}

/// One field of every vertex, in a buffer that may hold other fields too.
#[derive(Clone, Copy)]
struct Column {
    buffer: FileRange,
    stride: usize,
    offset: usize,
}

/// The buffers begin with the size and the number of the positions, twice.
pub fn is_anchor(bytes: &[u8]) -> bool {
    let [size, count, size_again, count_again] = words(bytes);
    size == POSITION_BYTES && size_again == size && count > 0 && count_again == count
}

impl Vertices {
    /// Steps over the buffers, from their anchor to the end of the UVs.
    pub fn locate(reader: &mut Reader) -> Result<Self> {
        reader.expect(POSITION_BYTES.into(), "the size of a position")?;
        let count = reader.u32()? as usize;
        let positions = Column::locate(reader, POSITION_BYTES as usize, count)?;
        // Up to engine 4.18, a vertex's tangent, normal and UVs are interleaved in one buffer.
        reader.try_layouts([false, true], |reader, is_interleaved| {
            reader.skip_flags()?;
            let uv_sets = read_uv_sets(reader)?;
            if is_interleaved {
                let _stride = reader.u32()?;
            }
            reader.expect(count as u64, "the number of vertices")?;
            let format = VertexFormat {
                uv_sets,
                uv_number_bytes: if reader.bool()? { 4 } else { 2 },
                frame_number_bytes: if reader.bool()? { 2 } else { 1 },
            };
            let (frames, uvs) = if is_interleaved {
                let stride = format.frame_bytes() + format.uv_bytes();
                let frames = Column::locate(reader, stride, count)?;
                (frames, frames.after(format.frame_bytes()))
            } else {
                let frames = Column::locate(reader, format.frame_bytes(), count)?;
                (frames, locate_uvs(reader, format, count)?)
            };
            Ok(Self {
                count,
                format,
                positions,
                frames,
                uvs,
            })
        })
    }

    /// Steps over the one buffer that a skeletal mesh has up to engine 4.18.
    pub fn locate_combined(reader: &mut Reader, count: usize) -> Result<Self> {
        reader.skip_flags()?;
        let format = VertexFormat {
            uv_sets: read_uv_sets(reader)?,
            uv_number_bytes: if reader.bool()? { 4 } else { 2 },
            frame_number_bytes: 1,
        };
        let _packing_bounds = reader.take(24)?;
        let stride = format.frame_bytes() + POSITION_BYTES as usize + format.uv_bytes();
        let frames = Column::locate(reader, stride, count)?;
        let positions = frames.after(format.frame_bytes());
        let uvs = positions.after(POSITION_BYTES as usize);
        Ok(Self {
            count,
            format,
            positions,
            frames,
            uvs,
        })
    }

    pub fn stored_size(&self) -> u64 {
        let each = POSITION_BYTES as usize + self.format.frame_bytes() + self.format.uv_bytes();
        self.count as u64 * each as u64
    }

    /// Gives a mesh that has vertices, in glTF's space, and nothing else.
    pub fn decode(&self, asset: &Asset, wants_tangents: bool) -> Result<Mesh> {
        limits::check_model(self.stored_size())?;
        let bytes = asset.read(self.positions.buffer)?;
        let stored = self.positions.fields(&bytes, self.count);
        let positions = stored.map(|field| axes::length(words(field).map(f32::from_bits)));
        let mut mesh = Mesh {
            positions: positions.collect(),
            uv_sets: self.decode_uvs(asset)?,
            ..Mesh::default()
        };

        let bytes = asset.read(self.frames.buffer)?;
        let frames = self.frames.fields(&bytes, self.count);
        let coding = FrameCoding::of(frames.clone(), self.format.frame_number_bytes);
        mesh.normals = Some(frames.clone().map(|frame| coding.normal(frame)).collect());
        if wants_tangents {
            mesh.tangents = Some(frames.map(|frame| coding.tangent(frame)).collect());
        }
        Ok(mesh)
    }

    fn decode_uvs(&self, asset: &Asset) -> Result<Vec<Vec<[f32; 2]>>> {
        let bytes = asset.read(self.uvs.buffer)?;
        let size = self.format.uv_number_bytes;
        let decode_set = |set: usize| {
            let pairs = self.uvs.after(2 * size * set).fields(&bytes, self.count);
            let decode = |pair: &[u8]| [decode_uv(&pair[..size]), decode_uv(&pair[size..2 * size])];
            pairs.map(decode).collect()
        };
        Ok((0..self.format.uv_sets).map(decode_set).collect())
    }
}

impl VertexFormat {
    fn frame_bytes(self) -> usize {
        8 * self.frame_number_bytes
    }

    /// The bytes of all the UVs of one vertex.
    fn uv_bytes(self) -> usize {
        2 * self.uv_number_bytes * self.uv_sets
    }
}

impl Column {
    fn locate(reader: &mut Reader, stride: usize, count: usize) -> Result<Self> {
        let buffer = reader.block_of(stride as u64, count as u64)?;
        Ok(Self {
            buffer,
            stride,
            offset: 0,
        })
    }

    /// The field that follows `size` bytes later in each vertex.
    fn after(self, size: usize) -> Self {
        let offset = self.offset + size;
        Self { offset, ..self }
    }

    /// For each vertex, its bytes from this field on.
    fn fields(self, buffer: &[u8], count: usize) -> impl Iterator<Item = &[u8]> + Clone {
        let vertices = buffer.chunks_exact(self.stride).take(count);
        vertices.map(move |vertex| &vertex[self.offset..])
    }
}

fn read_uv_sets(reader: &mut Reader) -> Result<usize> {
    let count = reader.u32()?;
    if !(1..=MAX_UV_SETS).contains(&count) {
        fail!(Damaged, "the mesh is damaged: it claims {count} UV sets");
    }
    Ok(count as usize)
}

/// From engine 5.8, an odd number of sets is padded with the UVs of one more vertex.
fn locate_uvs(reader: &mut Reader, format: VertexFormat, count: usize) -> Result<Column> {
    let pair_bytes = 2 * format.uv_number_bytes as u64;
    let counts = [count, count + format.uv_sets % 2];
    let buffer = reader.try_layouts(counts, |reader, count| {
        reader.block_of(pair_bytes, (count * format.uv_sets) as u64)
    })?;
    Ok(Column {
        buffer,
        stride: format.uv_bytes(),
        offset: 0,
    })
}

fn decode_uv(number: &[u8]) -> f32 {
    let value = match *number {
        [low, high] => f16::from_le_bytes([low, high]).to_f32(),
        _ => f32::from_bits(words::<1>(number)[0]),
    };
    // A UV too large for an f16 is cooked as infinity, which glTF forbids.
    if value.is_finite() { value } else { 0.0 }
}

/// How the integers of a tangent and a normal stand for numbers from -1 to 1.
#[derive(Clone, Copy)]
struct FrameCoding {
    number_bytes: usize,
    is_signed: bool,
}

impl FrameCoding {
    /// Earlier engines store the numbers with a bias and later ones with a sign, and nothing says
    /// which. So the coding is taken in which the normals come nearer to length 1.
    fn of<'a>(frames: impl Iterator<Item = &'a [u8]> + Clone, number_bytes: usize) -> Self {
        let total_error = |coding: Self| -> f64 {
            let length = |[x, y, z]: [f32; 3]| (x * x + y * y + z * z).sqrt();
            let error = |frame| f64::from((length(coding.normal(frame)) - 1.0).abs());
            frames.clone().map(error).sum()
        };
        let [signed, biased] = [true, false].map(|is_signed| Self {
            number_bytes,
            is_signed,
        });
        if total_error(signed) <= total_error(biased) {
            signed
        } else {
            biased
        }
    }

    fn normal(self, frame: &[u8]) -> [f32; 3] {
        axes::direction([4, 5, 6].map(|index| self.number(frame, index)))
    }

    /// The last number of the normal says to which side the bitangent points. The mirror between
    /// the two spaces changes that side, and so does flipping a normal map's green, so it stays.
    fn tangent(self, frame: &[u8]) -> [f32; 4] {
        let [x, y, z] = axes::direction([0, 1, 2].map(|index| self.number(frame, index)));
        [x, y, z, self.number(frame, 7).signum()]
    }

    fn number(self, frame: &[u8], index: usize) -> f32 {
        let wide = || [frame[2 * index], frame[2 * index + 1]];
        match (self.number_bytes, self.is_signed) {
            (1, true) => f32::from(frame[index].cast_signed()) / 127.0,
            (1, false) => f32::from(frame[index]) / 127.5 - 1.0,
            (_, true) => f32::from(i16::from_le_bytes(wide())) / 32767.0,
            (_, false) => f32::from(u16::from_le_bytes(wide())) / 32767.5 - 1.0,
        }
    }
}
