//! The header of a cooked, unversioned Unreal package with one export, as each engine writes it.

use super::Bytes;

pub const MAGIC: u32 = 0x9E2A_83C1;
const COOKED: u32 = 0x8000_0000;
const HASH_VERSION: u64 = 0xC164_0000;
const NO_LOAD_LISTS: [u32; 5] = [u32::MAX, 0, 0, 0, 0];
const CREATE_AND_READ: [u32; 4] = [0, 0, 0, 1];
/// Where the export of a Zen package of layout A or B claims to have been before it was packed.
pub const COOKER_OFFSET: u64 = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Ue413,
    Ue415,
    Ue418,
    Ue427,
    Ue50,
    Ue54,
    Ue56,
    ZenA,
    ZenB,
    ZenC,
    ZenD,
}

impl Form {
    pub const LEGACY: [Self; 7] = [
        Self::Ue413,
        Self::Ue415,
        Self::Ue418,
        Self::Ue427,
        Self::Ue50,
        Self::Ue54,
        Self::Ue56,
    ];
    pub const ZEN: [Self; 4] = [Self::ZenA, Self::ZenB, Self::ZenC, Self::ZenD];

    pub fn is_zen(self) -> bool {
        Self::ZEN.contains(&self)
    }

    pub fn has_bulk_map(self) -> bool {
        matches!(self, Self::Ue54 | Self::Ue56 | Self::ZenC | Self::ZenD)
    }
}

pub struct Package {
    pub form: Form,
    pub names: Vec<String>,
    /// Flags, offset and size.
    pub bulk_map: Vec<(u32, i64, u64)>,
}

impl Package {
    const CLASS: u32 = 2;
    const OWN_NAME: u32 = 3;
    const EXPORT_NAME: u32 = 4;

    /// `/Game/Asset`, whose export is of a class in `/Script/Engine`.
    pub fn new(form: Form, class: &str) -> Self {
        let names = ["/Script/Engine", "Package", class, "/Game/Asset", "Asset"];
        Self {
            form,
            names: names.map(String::from).into(),
            bulk_map: Vec::new(),
        }
    }

    /// The FName of `text`, which is added to the table if it is new.
    pub fn name(&mut self, text: &str) -> Vec<u8> {
        if !self.names.iter().any(|name| name == text) {
            self.names.push(text.into());
        }
        let index = self.names.iter().position(|name| name == text).unwrap();
        Bytes::default().u32s(&[index as u32, 0]).0
    }

    pub fn header(&self, export_size: u64) -> Vec<u8> {
        match self.form {
            Form::ZenA => self.zen_ue4(export_size).0,
            form if form.is_zen() => self.zen_ue5(export_size).0,
            _ => self.legacy(export_size).0,
        }
    }

    fn legacy(&self, export_size: u64) -> Bytes {
        let mut names = Bytes::default();
        for name in &self.names {
            names = names.fstring(name).zeros(4);
        }
        let is_ue5 = matches!(self.form, Form::Ue50 | Form::Ue54 | Form::Ue56);
        let optional_flag = if is_ue5 { 4 } else { 0 };
        let imports = Bytes::default()
            .u32s(&[0, 0, 1, 0, 0, 0, 0])
            .zeros(optional_flag)
            .u32s(&[0, 0, 0, 0, u32::MAX, Self::CLASS, 0])
            .zeros(optional_flag);
        let map = self.legacy_bulk_map();

        let names_at = self.legacy_summary([0; 7], 0).len();
        let imports_at = names_at + names.len();
        let exports_at = imports_at + imports.len();
        let depends_at = exports_at + self.legacy_export(0, 0).len();
        // The list of what the export depends on and the asset registry are empty.
        let registry_at = depends_at + 4;
        let map_at = registry_at + 4;
        let end = map_at + map.len();
        let offsets = [
            names_at,
            imports_at,
            exports_at,
            depends_at,
            registry_at,
            map_at,
            end,
        ];
        self.legacy_summary(offsets, export_size)
            .raw(names.0)
            .raw(imports.0)
            .raw(self.legacy_export(export_size, end).0)
            .zeros(8)
            .raw(map.0)
    }

    fn legacy_summary(&self, offsets: [u32; 7], export_size: u64) -> Bytes {
        let [names, imports, exports, depends, registry, map, end] = offsets;
        let name_count = self.names.len() as u32;
        let start = |layout: i32| Bytes::default().u32s(&[MAGIC, layout as u32]);
        let (preamble, soft_paths, cell_tables, guid) = match self.form {
            Form::Ue56 => (start(-9).zeros(36).u32s(&[end, 0]), 8, 20, 0),
            Form::Ue54 => (start(-8).zeros(16).u32s(&[0, end]), 8, 0, 16),
            Form::Ue50 => (start(-8).zeros(16).u32s(&[0, end]), 0, 0, 16),
            Form::Ue413 => (start(-6).zeros(12).u32s(&[0, end]), 0, 0, 16),
            _ => (start(-7).zeros(12).u32s(&[0, end]), 0, 0, 16),
        };
        let is_oldest = self.form == Form::Ue413;
        let summary = preamble
            .fstring("None")
            .u32s(&[COOKED, name_count, names])
            .zeros(soft_paths + 8)
            .u32s(&[1, exports, 2, imports])
            .zeros(cell_tables)
            .u32s(&[if self.form == Form::Ue415 { 0 } else { depends }])
            // Soft references, searchable names, thumbnails and the GUID.
            .zeros(if is_oldest { 12 } else { 16 } + guid)
            .u32s(&[1, 1, name_count])
            // Two engine versions, compression, source, further packages and texture allocations.
            .zeros(if is_oldest { 48 } else { 44 })
            .u32s(&[registry])
            .u64s(&[u64::from(end) + export_size])
            // World tiles and chunk ids.
            .zeros(8);
        if is_oldest {
            return summary;
        }
        // The load lists are empty.
        let summary = summary.u32s(&[0, map]);
        match self.form {
            Form::Ue50 => summary.u32s(&[name_count]).u64s(&[u64::MAX]),
            Form::Ue54 | Form::Ue56 => summary.u32s(&[name_count]).u64s(&[u64::MAX]).u32s(&[map]),
            _ => summary,
        }
    }

    fn legacy_export(&self, size: u64, offset: u32) -> Bytes {
        let references = if self.form == Form::Ue413 { 8 } else { 12 };
        let start = Bytes::default()
            .u32s(&[-2i32 as u32])
            .zeros(references)
            .u32s(&[Self::EXPORT_NAME, 0, 0]);
        let placed = match self.form {
            Form::Ue413 | Form::Ue415 => start.u32s(&[size as u32, offset]),
            _ => start.u64s(&[size, offset.into()]),
        };
        match self.form {
            Form::Ue413 => placed.zeros(40),
            Form::Ue50 => placed.zeros(44).u32s(&NO_LOAD_LISTS),
            // The last two are where the properties start and end.
            Form::Ue54 | Form::Ue56 => placed.zeros(32).u32s(&NO_LOAD_LISTS).u64s(&[0, 7]),
            _ => placed.zeros(40).u32s(&NO_LOAD_LISTS),
        }
    }

    fn legacy_bulk_map(&self) -> Bytes {
        let version = match self.form {
            Form::Ue54 => 1,
            Form::Ue56 => 2,
            _ => return Bytes::default(),
        };
        let mut map = Bytes::default().u32s(&[version, self.bulk_map.len() as u32]);
        for &(flags, offset, size) in &self.bulk_map {
            map = map
                .zeros(if version == 1 { 4 } else { 5 })
                .u64s(&[offset as u64, u64::MAX, size, size])
                .u32s(&[1, flags]);
        }
        map
    }

    fn zen_export(&self, size: u64) -> Bytes {
        let path = format!("/script/engine/{}", self.names[Self::CLASS as usize]);
        let units: Vec<u16> = path.to_lowercase().encode_utf16().collect();
        let hash: u64 = cityhasher::hash(Bytes::default().u16s(&units).0);
        let class = (hash & u64::MAX >> 2) | 1 << 62;
        let offset = if self.form.has_bulk_map() {
            0
        } else {
            COOKER_OFFSET
        };
        Bytes::default()
            .u64s(&[offset, size])
            .u32s(&[Self::EXPORT_NAME, 0])
            .u64s(&[u64::MAX, class, u64::MAX, u64::MAX, 0, 0])
    }

    fn zen_ue4(&self, export_size: u64) -> Bytes {
        let mut names = Bytes::default();
        for name in &self.names {
            names = names.raw((name.len() as u16).to_be_bytes()).raw(name);
        }
        let hashes = Bytes::default()
            .u64s(&[HASH_VERSION])
            .zeros(8 * self.names.len());
        let padding = names.len().next_multiple_of(8) - names.len();
        let hashes_at = 64 + names.len() + padding;
        let exports = hashes_at + hashes.len();
        Bytes::default()
            .u32s(&[Self::OWN_NAME, 0, Self::OWN_NAME, 0, COOKED, 0])
            .u32s(&[64, names.len(), hashes_at, hashes.len()])
            .u32s(&[exports, exports, exports + 72, exports + 96, 4, 0])
            .raw(names.0)
            .zeros(padding as usize)
            .raw(hashes.0)
            .raw(self.zen_export(export_size).0)
            // One bundle, its commands, and a graph without packages.
            .u32s(&[0, 2])
            .u32s(&CREATE_AND_READ)
            .zeros(4)
    }

    fn zen_ue5(&self, export_size: u64) -> Bytes {
        let text = self.names.concat();
        let mut tables = Bytes::default()
            .u32s(&[self.names.len() as u32, text.len() as u32])
            .u64s(&[HASH_VERSION])
            .zeros(8 * self.names.len());
        for name in &self.names {
            tables = tables.raw((name.len() as u16).to_be_bytes());
        }
        tables = tables.raw(text);
        if self.form == Form::ZenD {
            let end = 60 + tables.len();
            let padding = end.next_multiple_of(8) - end;
            tables = tables.u64s(&[padding.into()]).zeros(padding as usize);
        }
        if self.form.has_bulk_map() {
            tables = tables.u64s(&[32 * self.bulk_map.len() as u64]);
        }
        for &(flags, offset, size) in &self.bulk_map {
            tables = tables.u64s(&[offset as u64, u64::MAX, size, flags.into()]);
        }

        let later_offsets = match self.form {
            Form::ZenB => 1,
            Form::ZenC => 3,
            _ => 5,
        };
        let exports = 40 + 4 * later_offsets as u32 + tables.len();
        let commands = exports + 72;
        let last = commands + 16;
        // A graph of one bundle, or the load lists and the names of no imported packages.
        let last_tables = match self.form {
            Form::ZenB => Bytes::default().u64s(&[0]).u32s(&[0, 2, 0]),
            _ => Bytes::default().u32s(&NO_LOAD_LISTS).zeros(4),
        };
        Bytes::default()
            .u32s(&[0, last + last_tables.len(), Self::OWN_NAME, 0, COOKED, 0])
            .u32s(&[exports, exports, exports, commands])
            .u32s(&[last, last + 20, last + 20, commands, commands][..later_offsets])
            .raw(tables.0)
            .raw(self.zen_export(export_size).0)
            .u32s(&CREATE_AND_READ)
            .raw(last_tables.0)
    }
}
