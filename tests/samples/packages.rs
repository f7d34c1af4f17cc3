//! The header of a cooked, unversioned Unreal package with one main export, as each engine writes it.

use super::Bytes;
use super::iostore::package_id;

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
    pub flags: u32,
    pub names: Vec<String>,
    /// Flags, offset and size.
    pub bulk_map: Vec<(u32, i64, u64)>,
    /// The records of the old form's imports, after the two that lead to the export's class.
    imports: Vec<[u32; 7]>,
    /// The packages whose main objects a Zen package imports.
    imported: Vec<String>,
    /// The class, the name and the bytes of each export inside the main one. Zen has none here.
    inner: Vec<(u32, u32, Vec<u8>)>,
    /// Whether other Zen packages can import the export.
    is_public: bool,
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
            flags: COOKED,
            names: names.map(String::from).into(),
            bulk_map: Vec::new(),
            imports: Vec::new(),
            imported: Vec::new(),
            inner: Vec::new(),
            is_public: false,
        }
    }

    /// Gives the package the name by which others import it.
    pub fn rename(&mut self, path: &str) {
        self.names[Self::OWN_NAME as usize] = path.into();
        self.names[Self::EXPORT_NAME as usize] = object_name(path).into();
        self.is_public = true;
    }

    /// Imports the main object of the package `path`, and gives the number that refers to it.
    pub fn import(&mut self, class: &str, path: &str) -> u32 {
        if self.form.is_zen() {
            self.name(path);
            self.imported.push(path.into());
            return (self.imported.len() as u32).wrapping_neg();
        }
        let package = self.add_import("Package", 0, path);
        self.add_import(class, package, object_name(path))
    }

    pub fn add_inner(&mut self, class: &str, name: &str, bytes: Vec<u8>) -> u32 {
        let class = self.add_import("Class", u32::MAX, class);
        let name = self.name_number(name);
        self.inner.push((class, name, bytes));
        1 + self.inner.len() as u32
    }

    pub fn inner_bytes(&self) -> Vec<u8> {
        self.inner
            .iter()
            .flat_map(|(_, _, bytes)| bytes.clone())
            .collect()
    }

    fn add_import(&mut self, class: &str, outer: u32, name: &str) -> u32 {
        let record = [
            0,
            0,
            self.name_number(class),
            0,
            outer,
            self.name_number(name),
            0,
        ];
        self.imports.push(record);
        (2 + self.imports.len() as u32).wrapping_neg()
    }

    /// The FName of `text`, which is added to the table if it is new.
    pub fn name(&mut self, text: &str) -> Vec<u8> {
        Bytes::default().u32s(&[self.name_number(text), 0]).0
    }

    fn name_number(&mut self, text: &str) -> u32 {
        if !self.names.iter().any(|name| name == text) {
            self.names.push(text.into());
        }
        self.names.iter().position(|name| name == text).unwrap() as u32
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
        let mut imports = Bytes::default()
            .u32s(&[0, 0, 1, 0, 0, 0, 0])
            .zeros(optional_flag)
            .u32s(&[0, 0, 0, 0, u32::MAX, Self::CLASS, 0])
            .zeros(optional_flag);
        for record in &self.imports {
            imports = imports.u32s(record).zeros(optional_flag);
        }
        let map = self.legacy_bulk_map();

        let names_at = self.legacy_summary([0; 7], 0).len();
        let imports_at = names_at + names.len();
        let exports_at = imports_at + imports.len();
        let depends_at = exports_at + self.legacy_exports(0, 0).len();
        // The list of what the export depends on and the asset registry are empty.
        let depends_size = 4 * (1 + self.inner.len());
        let registry_at = depends_at + depends_size as u32;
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
        self.legacy_summary(offsets, export_size + self.inner_bytes().len() as u64)
            .raw(names.0)
            .raw(imports.0)
            .raw(self.legacy_exports(export_size, end).0)
            .zeros(depends_size + 4)
            .raw(map.0)
    }

    fn legacy_summary(&self, offsets: [u32; 7], export_size: u64) -> Bytes {
        let [names, imports, exports, depends, registry, map, end] = offsets;
        let name_count = self.names.len() as u32;
        let export_count = 1 + self.inner.len() as u32;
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
            .u32s(&[self.flags, name_count, names])
            .zeros(soft_paths + 8)
            .u32s(&[
                export_count,
                exports,
                2 + self.imports.len() as u32,
                imports,
            ])
            .zeros(cell_tables)
            .u32s(&[if self.form == Form::Ue415 { 0 } else { depends }])
            // Soft references, searchable names, thumbnails and the GUID.
            .zeros(if is_oldest { 12 } else { 16 } + guid)
            .u32s(&[1, export_count, name_count])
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

    fn legacy_exports(&self, main_size: u64, main_offset: u32) -> Bytes {
        let mut records =
            self.legacy_export([-2i32 as u32, 0, Self::EXPORT_NAME], main_size, main_offset);
        let mut offset = main_offset + main_size as u32;
        for (class, name, bytes) in &self.inner {
            records = records.raw(
                self.legacy_export([*class, 1, *name], bytes.len() as u64, offset)
                    .0,
            );
            offset += bytes.len() as u32;
        }
        records
    }

    fn legacy_export(&self, [class, outer, name]: [u32; 3], size: u64, offset: u32) -> Bytes {
        let references = if self.form == Form::Ue413 { 4 } else { 8 };
        let start = Bytes::default()
            .u32s(&[class])
            .zeros(references)
            .u32s(&[outer, name, 0, 0]);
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
        let own_hash = self.public_hash(&self.names[Self::OWN_NAME as usize]);
        let public_hash = if self.is_public { own_hash } else { 0 };
        Bytes::default()
            .u64s(&[offset, size])
            .u32s(&[Self::EXPORT_NAME, 0])
            .u64s(&[u64::MAX, class, u64::MAX, u64::MAX, public_hash, 0])
    }

    /// The number by which a Zen package imports the main object of the package `path`.
    fn public_hash(&self, path: &str) -> u64 {
        match self.form {
            Form::ZenA => package_id(&format!("{path}/{}", object_name(path))) << 2 >> 2 | 2 << 62,
            _ => package_id(object_name(path)),
        }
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
        let imports_at = hashes_at + hashes.len();
        let imports = Vec::from_iter(self.imported.iter().map(|path| self.public_hash(path)));
        let exports = imports_at + 8 * imports.len() as u32;
        let mut graph = Bytes::default().u32s(&[imports.len() as u32]);
        for path in &self.imported {
            graph = graph.u64s(&[package_id(path)]).zeros(4);
        }
        Bytes::default()
            .u32s(&[Self::OWN_NAME, 0, Self::OWN_NAME, 0, self.flags, 0])
            .u32s(&[64, names.len(), hashes_at, hashes.len()])
            .u32s(&[
                imports_at,
                exports,
                exports + 72,
                exports + 96,
                graph.len(),
                0,
            ])
            .raw(names.0)
            .zeros(padding as usize)
            .raw(hashes.0)
            .u64s(&imports)
            .raw(self.zen_export(export_size).0)
            // One bundle, and its commands.
            .u32s(&[0, 2])
            .u32s(&CREATE_AND_READ)
            .raw(graph.0)
    }

    fn zen_ue5(&self, export_size: u64) -> Bytes {
        let mut tables = name_batch(&self.names);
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
        let hashes_at = 40 + 4 * later_offsets as u32 + tables.len();
        let count = self.imported.len() as u32;
        let hashes = self.imported.iter().map(|path| self.public_hash(path));
        let imports = (0..count.into()).map(|number: u64| 2 << 62 | number << 32 | number);
        tables = tables.u64s(&Vec::from_iter(hashes.chain(imports)));
        let exports = hashes_at + 16 * count;
        let commands = exports + 72;
        let last = commands + 16;
        // A graph of one bundle, or the load lists and the names of the imported packages.
        let last_tables = match self.form {
            Form::ZenB => Bytes::default().u64s(&[0]).u32s(&[0, 2, 0]),
            _ => Bytes::default()
                .u32s(&NO_LOAD_LISTS)
                .raw(name_batch(&self.imported).0)
                .zeros(4 * self.imported.len()),
        };
        Bytes::default()
            .u32s(&[
                0,
                last + last_tables.len(),
                Self::OWN_NAME,
                0,
                self.flags,
                0,
            ])
            .u32s(&[hashes_at, hashes_at + 8 * count, exports, commands])
            .u32s(&[last, last + 20, last + 20, commands, commands][..later_offsets])
            .raw(tables.0)
            .raw(self.zen_export(export_size).0)
            .u32s(&CREATE_AND_READ)
            .raw(last_tables.0)
    }
}

fn name_batch(names: &[String]) -> Bytes {
    let start = Bytes::default().u32s(&[names.len() as u32]);
    if names.is_empty() {
        return start;
    }
    let text = names.concat();
    let mut batch = start
        .u32s(&[text.len() as u32])
        .u64s(&[HASH_VERSION])
        .zeros(8 * names.len());
    for name in names {
        batch = batch.raw((name.len() as u16).to_be_bytes());
    }
    batch.raw(text)
}

/// An asset is named as the last part of its package's name.
fn object_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap()
}
