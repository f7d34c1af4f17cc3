//! A header of the old form with empty tables, which a conversion from Zen then fills.

use super::fields::{Field, Shape, fields};
use super::read::Head;
use super::tables::ExportForm;
use crate::base::error::Result;
use crate::formats::unreal::package::engine::Versions;
use crate::formats::unreal::package::header::{Form, Package};
use crate::formats::unreal::package::zen::summary::MAGIC;
use crate::formats::unreal::text::put_fstring;

/// What the engine writes in a field that is left over from UE3.
const UE3_VERSION: u32 = 864;
/// Room for a summary that states no versions.
const USUAL_SIZE: usize = 512;

pub struct Blank<'a> {
    pub versions: Versions,
    /// The versions as a Zen header states them, or nothing if the package is to state none.
    pub stated: &'a [u8],
    pub name: &'a str,
    pub flags: u32,
    pub export_count: usize,
    pub has_bulk_map: bool,
}

impl Blank<'_> {
    pub fn package(&self, has_property_lists: bool) -> Result<Package> {
        let mut header = self.summary(self.summary(0).len());
        // Each export depends on nothing, and the asset registry is empty.
        header.resize(header.len() + 4 * self.export_count + 4, 0);
        if self.has_bulk_map {
            let version: u32 = if self.versions.ue5 >= 1013 { 2 } else { 1 };
            header.extend([version, 0].map(u32::to_le_bytes).as_flattened());
        }
        let mut package = Head::parse(&header.into())?.into_package()?;
        if let Form::Legacy(tables) = &mut package.form {
            tables.import_size = if self.versions.ue5 == 0 { 28 } else { 32 };
            tables.export_form = ExportForm {
                has_template: true,
                has_wide_sizes: true,
                has_load_span: true,
                has_property_list: has_property_lists,
                ..tables.export_form
            };
        }
        Ok(package)
    }

    fn layout(&self) -> i32 {
        match self.versions.ue5 {
            0 => -7,
            ..1016 => -8,
            _ => -9,
        }
    }

    /// The summary holds its own `length`, which is where the first tables begin.
    fn summary(&self, length: usize) -> Vec<u8> {
        let registry = length + 4 * self.export_count;
        let map = registry + 4;
        let end = map + if self.has_bulk_map { 8 } else { 0 };
        let mut out = self.preamble(end as u32);
        for (field, shape) in fields(self.layout(), self.versions, true) {
            let value = match field {
                Field::Names | Field::SoftObjectPaths | Field::Imports | Field::Exports => length,
                Field::CellImports | Field::CellExports | Field::Depends => length,
                Field::AssetRegistry => registry,
                Field::LoadItems => map,
                Field::BulkMap if self.has_bulk_map => map,
                Field::BulkStart => end,
                Field::PayloadTable => usize::MAX,
                _ => 0,
            };
            match shape {
                // There is one generation. Its count of names is set later, but were it 0 now, the
                // summary would fit the layout of another engine too.
                _ if field == Field::Generations => {
                    let numbers = [1, self.export_count as u32, 1];
                    out.extend(numbers.map(u32::to_le_bytes).as_flattened());
                }
                Shape::Fixed(size) => out.extend(&(value as u128).to_le_bytes()[..size as usize]),
                Shape::Text | Shape::Array(_) | Shape::Texts => out.extend([0; 4]),
            }
        }
        out
    }

    fn preamble(&self, header_size: u32) -> Vec<u8> {
        let layout = self.layout();
        // Zen has its own version first, then the three numbers, and then the custom versions.
        let stated = self.stated.get(4..).unwrap_or(&[0; 16]);
        let (numbers, custom_versions) = stated.split_at(12);
        let ue3_version = if self.stated.is_empty() {
            0
        } else {
            UE3_VERSION
        };

        let mut out = Vec::with_capacity(USUAL_SIZE);
        out.extend(MAGIC);
        out.extend(layout.to_le_bytes());
        out.extend(ue3_version.to_le_bytes());
        match layout {
            -7 => out.extend([&numbers[..4], &numbers[8..]].concat()),
            _ => out.extend(numbers),
        }
        if layout == -9 {
            let hash = [0; 20];
            out.extend([&hash[..], &header_size.to_le_bytes(), custom_versions].concat());
        } else {
            out.extend([custom_versions, &header_size.to_le_bytes()].concat());
        }
        let has_name = self.versions.ue5 >= 1008;
        put_fstring(&mut out, if has_name { self.name } else { "None" });
        out.extend(self.flags.to_le_bytes());
        out
    }
}
