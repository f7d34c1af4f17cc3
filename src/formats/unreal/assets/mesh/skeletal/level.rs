//! The finest level of detail of a skeletal mesh, which follows its skeleton.
//!
//! Nothing says which engine cooked it. So every known layout is tried, and a level is accepted
//! only if exactly one of them leads through sections, indices, vertices and weights that agree.

use super::sections::{self, Form};
use super::weights::Weights;
use crate::base::error::{Error, Result, fail};
use crate::formats::FileRange;
use crate::formats::unreal::assets::bulk::Bulk;
use crate::formats::unreal::assets::mesh::geometry::{Geometry, Indices, Section, cover_exactly};
use crate::formats::unreal::assets::mesh::vertices::Vertices;
use crate::formats::unreal::assets::reader::{
    COOKED_FOR_SERVER, Reader, STRIPPED_FOR_SERVER, words,
};

const MAX_LEVELS: u32 = 32;

pub struct Level {
    pub geometry: Geometry,
    /// The place of each section's bone map.
    pub bone_maps: Vec<FileRange>,
    pub weights: Weights,
    /// All that follows the weights, in the export or in the level's payload.
    pub rest: FileRange,
}

/// The order of a level's parts.
#[derive(Clone, Copy, PartialEq)]
enum Frame {
    /// Up to engine 4.18, one buffer holds all of a vertex but its weights.
    Combined,
    /// Up to engine 4.23, the buffers are always in the export.
    Inline,
    /// A flag says whether the buffers are in the export, or in the payload of a bulk record.
    Streamable,
    /// From engine 5.8 there is a bulk record even where that flag says inline.
    Payload,
}

#[derive(Clone, Copy)]
struct Layout {
    frame: Frame,
    form: Form,
    /// Some games store the finest level for phones before the number of levels.
    has_mobile_level: bool,
}

fn layouts() -> impl Iterator<Item = Layout> {
    let combined = [Form::Ue415, Form::Ue416].map(|form| (Frame::Combined, form, false));
    let mut all = Vec::from(combined);
    for form in [Form::Ue419, Form::Ue426, Form::Ue50] {
        all.push((Frame::Inline, form, false));
        for frame in [Frame::Streamable, Frame::Payload] {
            all.extend([(frame, form, false), (frame, form, true)]);
        }
    }
    all.into_iter()
        .map(|(frame, form, has_mobile_level)| Layout {
            frame,
            form,
            has_mobile_level,
        })
}

/// Steps through the level at the reader's place.
pub fn locate(reader: &mut Reader) -> Result<Level> {
    let start = reader.position();
    let mut levels = Vec::new();
    // The layout that gets furthest is most likely the true one, and so has the true cause.
    let mut furthest: Option<(u64, Error)> = None;
    for layout in layouts() {
        reader.seek(start)?;
        match layout.read(reader) {
            Ok(level) => levels.push(level),
            Err(error) if !error.is_permanent() => return Err(error),
            Err(error) => {
                if furthest
                    .as_ref()
                    .is_none_or(|(place, _)| reader.position() > *place)
                {
                    furthest = Some((reader.position(), error));
                }
            }
        }
    }
    match (levels.pop(), furthest) {
        (Some(level), _) if levels.is_empty() => Ok(level),
        (None, Some((_, error))) => {
            reader.seek(start)?;
            match why_absent(reader)? {
                Some(reason) => fail!(Unsupported, "the mesh has no vertices: {reason}"),
                None => Err(error),
            }
        }
        _ => fail!(Unsupported, "the mesh can be read in more than one way"),
    }
}

/// Whether the start of a level that no layout fits says that the cooker left its buffers out.
fn why_absent(reader: &mut Reader) -> Result<Option<&'static str>> {
    let _first = reader.u32()?;
    let second = reader.u32()?;
    // Up to engine 4.18 the flags follow one number. Later they follow two small ones.
    let is_early = second > MAX_LEVELS;
    let flags = if is_early { second as u8 } else { reader.u8()? };
    if matches!(flags, 3 | 7) {
        return Ok(Some(COOKED_FOR_SERVER));
    }
    let _own_flags = reader.u8()?;
    let [cooked_out, _inline, required_bones] = words(&reader.take(12)?);
    let is_cooked_out = !is_early && cooked_out == 1 && required_bones > 0;
    Ok(is_cooked_out.then_some("the cooker left out its finest level of detail"))
}

impl Layout {
    fn read(self, reader: &mut Reader) -> Result<Level> {
        if self.frame != Frame::Combined {
            reader.expect(1, "the mesh's flag for being cooked")?;
        }
        if self.has_mobile_level {
            let _finest_on_phones = reader.u32()?;
        }
        let count = reader.u32()?;
        let flags = reader.u8()?;
        let _own_flags = reader.u8()?;
        if !(1..=MAX_LEVELS).contains(&count) || flags & STRIPPED_FOR_SERVER != 0 {
            fail!(Damaged, "the mesh has no known layout");
        }
        match self.frame {
            Frame::Combined => self.read_combined(reader),
            Frame::Inline => self.read_inline(reader),
            Frame::Streamable | Frame::Payload => self.read_streamable(reader),
        }
    }

    fn read_combined(self, reader: &mut Reader) -> Result<Level> {
        let sections = sections::read_all(reader, self.form)?;
        let indices = locate_indices(reader)?;
        let _active_bones = reader.array(2)?;
        let _size = reader.u32()?;
        let vertex_count = reader.u32()? as usize;
        let _required_bones = reader.array(2)?;
        let _imported_vertices = reader.array(4)?;
        let _last_imported_vertex = reader.u32()?;
        let _uv_sets = reader.u32()?;
        let vertices = Vertices::locate_combined(reader, vertex_count)?;
        finish(reader, sections, indices, vertices)
    }

    fn read_inline(self, reader: &mut Reader) -> Result<Level> {
        let sections = sections::read_all(reader, self.form)?;
        let indices = locate_indices(reader)?;
        let _active_bones = reader.array(2)?;
        let _required_bones = reader.array(2)?;
        let vertices = Vertices::locate(reader)?;
        finish(reader, sections, indices, vertices)
    }

    fn read_streamable(self, reader: &mut Reader) -> Result<Level> {
        reader.expect(0, "the level's flag for being left out")?;
        let is_inline = reader.bool()?;
        let _required_bones = reader.array(2)?;
        let sections = sections::read_all(reader, self.form)?;
        let _active_bones = reader.array(2)?;
        let _buffers_size = reader.u32()?;
        let read_buffers = |reader: &mut Reader| {
            reader.skip_flags()?;
            let indices = locate_indices(reader)?;
            let vertices = Vertices::locate(reader)?;
            finish(reader, sections, indices, vertices)
        };
        match (self.frame, is_inline) {
            (Frame::Streamable, true) => read_buffers(reader),
            // Both frames store a streamed level alike, and it must be counted once.
            (Frame::Payload, false) => fail!(Damaged, "the mesh has no known layout"),
            _ => {
                let record = Bulk::read(reader)?;
                read_buffers(&mut record.open(reader.asset)?)
            }
        }
    }
}

fn locate_indices(reader: &mut Reader) -> Result<Indices> {
    let index_bytes = reader.u8()?;
    if !matches!(index_bytes, 2 | 4) {
        fail!(
            Damaged,
            "the mesh is damaged: an index has {index_bytes} bytes"
        );
    }
    Ok(Indices {
        buffer: reader.block(index_bytes.into())?,
        index_bytes: index_bytes.into(),
    })
}

/// Steps over the weights, which end every layout, and checks that the parts agree.
fn finish(
    reader: &mut Reader,
    (sections, bone_maps): (Vec<Section>, Vec<FileRange>),
    indices: Indices,
    vertices: Vertices,
) -> Result<Level> {
    let weights = Weights::locate(reader, vertices.count)?;
    if !cover_exactly(sections.iter().map(|it| &it.indices), indices.count()) {
        fail!(
            Damaged,
            "the mesh is damaged: its sections do not cover its triangles"
        );
    }
    if !cover_exactly(sections.iter().map(|it| &it.vertices), vertices.count) {
        fail!(
            Damaged,
            "the mesh is damaged: its sections do not cover its vertices"
        );
    }
    Ok(Level {
        geometry: Geometry {
            vertices,
            indices,
            sections,
        },
        bone_maps,
        weights,
        rest: reader.step_over(reader.remaining())?,
    })
}
