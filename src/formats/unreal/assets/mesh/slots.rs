//! A mesh's material slots, which its sections refer to by number.
//!
//! Only the end of their array is known, and the size of a record depends on the engine. So each
//! size is tried with each count, until that count stands before records that make sense.

use crate::base::cursor::Cursor;
use crate::base::error::Result;
use crate::formats::unreal::assets::asset::Asset;
use crate::formats::unreal::assets::reader::words;
use crate::formats::unreal::package::names::Name;
use crate::formats::unreal::package::{Package, Reference};

const MAX_SLOTS: usize = 1024;
/// Every record has a material, a name, two flags and four floats.
const LEAST_RECORD_BYTES: usize = 36;
const LARGEST_RECORD_BYTES: usize = LEAST_RECORD_BYTES + 16;

pub struct Slot {
    pub material: Reference,
    pub name: Name,
}

/// The fields that a record has besides.
#[derive(Clone, Copy)]
struct Layout {
    /// From engine 4.25 a skeletal mesh has a flag after the name, and a second name if it is set.
    has_second_name: Option<bool>,
    /// From engine 5.6 a record ends with an overlay material.
    has_overlay: bool,
}

/// A static mesh's slots end its export. There are none if they cannot be found.
pub fn of_static_mesh(asset: &Asset) -> Result<Vec<Slot>> {
    // The flag before the array is set in a SpeedTree, whose slots are only properties.
    find(asset, asset.export.size, &[None], &[0; 4])
}

/// A skeletal mesh's slots end where its skeleton begins. There are none if they cannot be found.
pub fn of_skeletal_mesh(asset: &Asset, skeleton_start: u64) -> Result<Vec<Slot>> {
    find(asset, skeleton_start, &[Some(false), None, Some(true)], &[])
}

/// Finds an array that ends at `end`, and follows the bytes `lead`.
fn find(asset: &Asset, end: u64, second_names: &[Option<bool>], lead: &[u8]) -> Result<Vec<Slot>> {
    let distance = end.min((8 + MAX_SLOTS * LARGEST_RECORD_BYTES) as u64);
    let bytes = asset.read(asset.export.part(end - distance, distance)?)?;
    for count in 1..=MAX_SLOTS {
        for &has_second_name in second_names {
            for has_overlay in [false, true] {
                let layout = Layout {
                    has_second_name,
                    has_overlay,
                };
                let Some(start) = bytes.len().checked_sub(4 + count * layout.size()) else {
                    continue;
                };
                let (before, array) = bytes.split_at(start);
                if words(array) != [count as u32] || !before.ends_with(lead) {
                    continue;
                }
                let records = array[4..].chunks(layout.size());
                if let Some(slots) = records.map(|it| layout.parse(it, &asset.header)).collect() {
                    return Ok(slots);
                }
            }
        }
    }
    Ok(Vec::new())
}

impl Layout {
    fn size(self) -> usize {
        let second_name = self
            .has_second_name
            .map_or(0, |is_set| if is_set { 12 } else { 4 });
        LEAST_RECORD_BYTES + second_name + if self.has_overlay { 4 } else { 0 }
    }

    fn parse(self, record: &[u8], header: &Package) -> Option<Slot> {
        let mut fields = Cursor::new(record, "the slot");
        let material = read_reference(&mut fields, header)?;
        let name = read_name(&mut fields, header)?;
        if let Some(is_set) = self.has_second_name {
            fields
                .u32()
                .ok()
                .filter(|&flag| flag == u32::from(is_set))?;
            if is_set {
                read_name(&mut fields, header)?;
            }
        }
        let [is_initialised, is_overridden, ..]: [u32; 6] = fields.u32s().ok()?;
        if self.has_overlay {
            read_reference(&mut fields, header)?;
        }
        (is_initialised.max(is_overridden) <= 1).then_some(Slot { material, name })
    }
}

fn read_reference(fields: &mut Cursor, header: &Package) -> Option<Reference> {
    Reference::read(fields)
        .ok()
        .filter(|reference| match *reference {
            Reference::Import(index) => index < header.import_count(),
            Reference::Export(index) => index < header.exports.len(),
            _ => true,
        })
}

fn read_name(fields: &mut Cursor, header: &Package) -> Option<Name> {
    Name::read(fields)
        .ok()
        .filter(|&name| header.names.text(name).is_ok())
}
