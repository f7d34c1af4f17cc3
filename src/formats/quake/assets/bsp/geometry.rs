//! The faces of a map.
//!
//! A face is a run of surfedges. A surfedge is the number of an edge, which is negative if the face
//! goes along that edge backwards, and an edge is two vertices. Each surfedge starts at one corner.

use bytes::Bytes;

use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};
use crate::formats::quake::assets::surfaces::Corner;

/// The lumps that hold the shape of a map.
pub struct Geometry {
    pub vertices: Bytes,
    pub mappings: Bytes,
    pub faces: Bytes,
    pub edges: Bytes,
    pub surfedges: Bytes,
    pub mapping_size: u64,
    /// Whether the numbers in faces and edges have 32 bits, and not 16.
    pub is_wide: bool,
}

pub struct Face {
    first_surfedge: u32,
    pub corners: u32,
    pub mapping: u32,
}

/// How a texture lies on a face, which the engines call its texinfo.
pub struct Mapping<'a> {
    /// A direction and an offset, for `s` and for `t`.
    axes: [[f32; 4]; 2],
    /// The rest of the record, which names the texture.
    pub texture: Cursor<'a>,
}

impl Geometry {
    pub fn faces(&self) -> Result<Vec<Face>> {
        let size = if self.is_wide { 28 } else { 20 };
        if !self.faces.len().is_multiple_of(size) {
            fail!(Damaged, "the map is damaged: its last face is cut short");
        }
        let records = self.faces.chunks(size);
        records.map(|record| self.face(record)).collect()
    }

    pub fn mapping(&self, face: &Face) -> Result<Mapping<'_>> {
        let size = self.mapping_size;
        let mut record = record(&self.mappings, face.mapping, size, "the map's mappings")?;
        Ok(Mapping {
            axes: [record.vector()?, record.vector()?],
            texture: record,
        })
    }

    pub fn corners(&self, face: &Face, mapping: &Mapping) -> Result<Vec<Corner>> {
        let surfedges = Cursor::new(&self.surfedges, "the map's list of surfedges");
        let mut surfedges = surfedges.ahead(4 * u64::from(face.first_surfedge))?;
        surfedges.repeat(face.corners, |surfedges| {
            let position = self.start_of_surfedge(surfedges.i32()?)?;
            let st = mapping.axes.map(|axis| project(position, axis));
            Ok(Corner { position, st })
        })
    }

    fn face(&self, record: &[u8]) -> Result<Face> {
        let mut record = Cursor::new(record, "the map");
        let _plane = self.number(&mut record)?;
        let _side = self.number(&mut record)?;
        Ok(Face {
            first_surfedge: record.u32()?,
            corners: self.number(&mut record)?,
            mapping: self.number(&mut record)?,
        })
    }

    fn start_of_surfedge(&self, surfedge: i32) -> Result<[f32; 3]> {
        let size = if self.is_wide { 8 } else { 4 };
        let mut edge = record(
            &self.edges,
            surfedge.unsigned_abs(),
            size,
            "the map's edges",
        )?;
        let first = self.number(&mut edge)?;
        let second = self.number(&mut edge)?;
        let vertex = if surfedge < 0 { second } else { first };
        record(&self.vertices, vertex, 12, "the map's vertices")?.vector()
    }

    fn number(&self, record: &mut Cursor) -> Result<u32> {
        if self.is_wide {
            record.u32()
        } else {
            record.u16().map(u32::from)
        }
    }
}

fn record<'a>(lump: &'a [u8], number: u32, size: u64, what: &str) -> Result<Cursor<'a>> {
    let count = lump.len() as u64 / size;
    if u64::from(number) >= count {
        fail!(
            Damaged,
            "{what} are damaged: a face uses number {number} of {count}"
        );
    }
    let mut rest = Cursor::new(lump, "the map").ahead(u64::from(number) * size)?;
    rest.records(1, size)
}

fn project(position: [f32; 3], axis: [f32; 4]) -> f64 {
    let [x, y, z] = position.map(f64::from);
    let [along_x, along_y, along_z, offset] = axis.map(f64::from);
    x * along_x + y * along_y + z * along_z + offset
}
