//! Cooked Unreal assets: an export, with its payloads wherever an engine may put them.

use super::Bytes;
use super::cooked_models::class_of;
use super::packages::{COOKER_OFFSET, Form, MAGIC, Package};

/// An asset's files by their extensions, the main one first.
#[derive(Clone, PartialEq)]
pub struct Cooked(pub Vec<(&'static str, Vec<u8>)>);

impl Cooked {
    pub fn single(extension: &'static str, bytes: &[u8]) -> Self {
        Self(vec![(extension, bytes.into())])
    }

    pub fn named(&self, stem: &str) -> Vec<(String, Vec<u8>)> {
        let name =
            |(extension, bytes): &(_, Vec<u8>)| (format!("{stem}.{extension}"), bytes.clone());
        self.0.iter().map(name).collect()
    }

    pub fn without(mut self, extension: &str) -> Self {
        self.0.retain(|file| file.0 != extension);
        self
    }

    pub fn file_mut(&mut self, extension: &str) -> &mut Vec<u8> {
        let file = self.0.iter_mut().find(|file| file.0 == extension);
        &mut file.unwrap().1
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Inline,
    /// After the exports, in the `.uexp`.
    EndOfFile,
    Ubulk,
    Optional,
    MemoryMapped,
    Unused,
}

/// Writes one export.
pub struct Cooker {
    pub form: Form,
    package: Package,
    export: Vec<u8>,
    /// The payloads outside the export, in the order of [`Place`].
    outside: [Vec<u8>; 4],
    /// What offsets in the export count from.
    pub serial_offset: u64,
    exports_end: u64,
}

/// `write` runs twice, since the export holds offsets that depend on its own size and the header's.
pub fn cook(form: Form, class: &str, write: impl Fn(&mut Cooker)) -> Cooked {
    let run = |serial_offset, exports_end| {
        let mut cooker = Cooker {
            form,
            package: Package::new(form, class),
            export: Vec::new(),
            outside: Default::default(),
            serial_offset,
            exports_end,
        };
        // Stands for the properties, whose end is followed by four zeros.
        cooker.put(Bytes::default().raw([0, 3, 0, 1, 0, 0, 9]).zeros(4));
        write(&mut cooker);
        cooker
    };
    let draft = run(0, 0);
    let header_size = draft.package.header(0).len() as u64;
    let cooker = if form.is_zen() {
        run(COOKER_OFFSET, 0)
    } else {
        run(
            header_size,
            header_size + draft.position() + draft.package.inner_bytes().len() as u64,
        )
    };

    let header = cooker.package.header(cooker.position());
    let [at_end, ubulk, uptnl, mapped] = cooker.outside;
    let mut files = if form.is_zen() {
        vec![("uasset", [header, cooker.export].concat())]
    } else {
        let uexp = [
            cooker.export,
            cooker.package.inner_bytes(),
            at_end,
            MAGIC.to_le_bytes().into(),
        ]
        .concat();
        vec![("uasset", header), ("uexp", uexp)]
    };
    files.extend([("ubulk", ubulk), ("uptnl", uptnl), ("m.ubulk", mapped)]);
    files.retain(|(_, bytes)| !bytes.is_empty());
    Cooked(files)
}

impl Cooker {
    pub fn position(&self) -> u64 {
        self.export.len() as u64
    }

    pub fn put(&mut self, bytes: Bytes) {
        self.export.extend(bytes.0);
    }

    pub fn u32s(&mut self, numbers: &[u32]) {
        self.put(Bytes::default().u32s(numbers));
    }

    pub fn zeros(&mut self, count: usize) {
        self.put(Bytes::default().zeros(count));
    }

    pub fn fstring(&mut self, text: &str) {
        self.put(Bytes::default().fstring(text));
    }

    pub fn name(&mut self, text: &str) {
        let name = self.package.name(text);
        self.export.extend(name);
    }

    pub fn rename(&mut self, path: &str) {
        self.package.rename(path);
    }

    /// Imports the main object of the package `path`, and gives the number that refers to it.
    pub fn import(&mut self, class: &str, path: &str) -> u32 {
        self.package.import(class, path)
    }

    /// Adds an export inside the main one, and gives the number that refers to it.
    pub fn inner_export(&mut self, class: &str, name: &str, bytes: Vec<u8>) -> u32 {
        self.package.add_inner(class, name, bytes)
    }

    pub fn overwrite(&mut self, position: u64, bytes: &[u8]) {
        self.export[position as usize..][..bytes.len()].copy_from_slice(bytes);
    }

    /// Writes a bulk record, and puts the payload in its place.
    pub fn bulk(&mut self, place: Place, payload: &[u8]) {
        let (mut flags, file) = match place {
            Place::Inline => (0x48, None),
            Place::Unused => (0x20, None),
            Place::EndOfFile => (0x1, Some(0)),
            Place::Ubulk => (0x501, Some(1)),
            Place::Optional => (0xD01, Some(2)),
            Place::MemoryMapped => (0x1501, Some(3)),
        };
        let record_size = if self.form.has_bulk_map() { 4 } else { 20 };
        let mut offset = (self.position() + record_size) as i64;
        if let Some(file) = file {
            offset = self.outside[file].len() as i64;
            self.outside[file].extend(payload);
            if place == Place::EndOfFile {
                offset += self.exports_end as i64;
            }
            // Older engines count from the exports' end, even in other files.
            match self.form {
                Form::Ue413 | Form::Ue415 | Form::Ue418 | Form::Ue427 => {
                    offset -= self.exports_end as i64;
                }
                _ => flags |= 0x1_0000,
            }
        } else if !self.form.has_bulk_map() {
            offset += self.serial_offset as i64;
        }

        let size = payload.len() as u32;
        if self.form.has_bulk_map() {
            self.u32s(&[self.package.bulk_map.len() as u32]);
            self.package.bulk_map.push((flags, offset, size.into()));
        } else {
            self.u32s(&[flags, size, size]);
            self.export.extend(offset.to_le_bytes());
        }
        if place == Place::Inline {
            self.export.extend(payload);
        }
    }
}

/// A square of four vertices, with two UV sets, and a triangle in each of two sections.
pub struct MeshSample {
    pub is_interleaved: bool,
    /// Wide normals, UVs and indices, and vertex colours too.
    pub is_wide: bool,
    pub uv_sets: u32,
    /// The vertices that have UVs and nothing else.
    pub spare_uvs: u8,
    pub section_size: usize,
    pub gap: usize,
    pub indices: Vec<u32>,
    /// Where the buffers of a finer level are, if there is one. Its square lies higher.
    pub finer_level: Option<Place>,
    /// The package of the material in slot 5. Without one, the mesh has no slots.
    pub material: Option<&'static str>,
    pub has_overlays: bool,
}

impl Default for MeshSample {
    fn default() -> Self {
        Self {
            is_interleaved: false,
            is_wide: false,
            uv_sets: 2,
            spare_uvs: 0,
            section_size: 36,
            gap: 14,
            indices: vec![0, 1, 2, 2, 1, 3],
            finer_level: None,
            material: None,
            has_overlays: false,
        }
    }
}

impl MeshSample {
    pub fn cook(&self, form: Form) -> Cooked {
        cook(form, "StaticMesh", |out| {
            out.u32s(&[1 + u32::from(self.finer_level.is_some())]);
            if let Some(place) = self.finer_level {
                out.put(self.sections());
                out.bulk(place, &self.buffers(75.0).0);
                out.u32s(&[0, 0, self.uv_sets, 4, 0, 0, 12, 4]);
                out.zeros(60);
            }
            out.put(self.sections().raw(self.buffers(50.0).0).zeros(9));
            let Some(path) = self.material else { return };
            out.u32s(&[0, 6]);
            for slot in 0..6 {
                let material = if slot == 5 {
                    out.import(class_of(path), path)
                } else {
                    0
                };
                out.u32s(&[material]);
                out.name(&format!("Slot{slot}"));
                out.put(Bytes::default().u32s(&[1, 0]).f32s(&[7.5; 4]));
                out.zeros(if self.has_overlays { 4 } else { 0 });
            }
        })
    }

    /// All of a level before its buffers, whose two bytes of flags are part of the gap.
    fn sections(&self) -> Bytes {
        let mut bytes = Bytes::default().zeros(2).u32s(&[3]);
        for (material, first_index, triangles) in [(5, 0, 1), (7, 0, 0), (2, 3, 1)] {
            bytes = bytes
                .u32s(&[material, first_index, triangles, 0, 3, 1])
                .zeros(self.section_size - 24);
        }
        bytes.zeros(self.gap - 2)
    }

    fn buffers(&self, height: f32) -> Bytes {
        let mut bytes = Bytes::default().zeros(2).u32s(&[12, 4, 12, 4]);
        for [x, y] in [[0.0, 0.0], [0.0, 200.0], [100.0, 0.0], [100.0, 200.0]] {
            bytes = bytes.f32s(&[x, y, height]);
        }
        bytes = bytes.raw(self.vertices().0).zeros(2);
        let count = self.indices.len() as u32;
        if self.is_wide {
            return bytes
                .u32s(&[4, 4, 4, 4, 9, 9, 9, 9, 1, 1, 4 * count])
                .u32s(&self.indices);
        }
        let indices = Vec::from_iter(self.indices.iter().map(|&index| index as u16));
        bytes.u32s(&[0, 0, 0, 1, 2 * count]).u16s(&indices)
    }

    /// Every normal points up. The older, interleaved form stores them with a bias.
    fn vertices(&self) -> Bytes {
        let frame = match (self.is_interleaved, self.is_wide) {
            (true, true) => Bytes::default().zeros(8).u16s(&[32767, 32767, 65535, 0]),
            (true, false) => Bytes::default().zeros(4).raw([127, 127, 255, 0]),
            (false, true) => Bytes::default().zeros(8).u16s(&[0, 0, 32767, 0]),
            (false, false) => Bytes::default().zeros(4).raw([0, 0, 127, 0]),
        };
        let uvs = |vertex: u8| {
            let u = f32::from(vertex) / 4.0;
            let numbers = [u, 0.5, u, 1.0, u, 2.0];
            let numbers = &numbers[..2 * self.uv_sets as usize];
            match self.is_wide {
                true => Bytes::default().f32s(numbers),
                false => {
                    let halves = numbers.iter().map(|&it| half::f16::from_f32(it).to_bits());
                    Bytes::default().u16s(&Vec::from_iter(halves))
                }
            }
        };
        let wide = u32::from(self.is_wide);
        let mut bytes = Bytes::default().zeros(2).u32s(&[self.uv_sets]);
        if self.is_interleaved {
            let stride = frame.len() + uvs(0).len();
            bytes = bytes.u32s(&[stride, 4, wide, wide, stride, 4]);
            return (0..4).fold(bytes, |bytes, at| bytes.raw(&frame.0).raw(uvs(at).0));
        }
        bytes = bytes
            .u32s(&[4, wide, wide, frame.len(), 4])
            .raw(frame.0.repeat(4))
            .u32s(&[
                uvs(0).len() / self.uv_sets,
                u32::from(4 + self.spare_uvs) * self.uv_sets,
            ]);
        (0..4 + self.spare_uvs).fold(bytes, |bytes, at| bytes.raw(uvs(at).0))
    }
}

/// Takes namespace, key and text. Equal texts are stored once.
pub fn locres(version: u8, entries: &[(&str, &str, &str)]) -> Cooked {
    let hash = if version >= 2 { 4 } else { 0 };
    let mut texts = Vec::from_iter(entries.iter().map(|entry| entry.2));
    texts.dedup();
    let namespaces = Vec::from_iter(entries.chunk_by(|a, b| a.0 == b.0));
    let mut body = Bytes::default();
    if version >= 2 {
        body = body.u32s(&[entries.len() as u32]);
    }
    body = body.u32s(&[namespaces.len() as u32]);
    for entries in namespaces {
        body = body.zeros(hash).fstring(entries[0].0);
        body = body.u32s(&[entries.len() as u32]);
        for (_, key, text) in entries {
            body = body.zeros(hash).fstring(key).zeros(4);
            body = match version {
                0 => body.fstring(text),
                _ => body.u32s(&[texts.iter().position(|it| it == text).unwrap() as u32]),
            };
        }
    }
    if version == 0 {
        return Cooked::single("locres", &body.0);
    }
    let mut file = Bytes::default()
        .u32s(&[0x7574_140E, 0xFC03_4A67, 0x9D90_154A, 0x1B7F_37C3])
        .raw([version])
        .u64s(&[25 + u64::from(body.len())])
        .raw(body.0)
        .u32s(&[texts.len() as u32]);
    for text in texts {
        file = file.fstring(text).zeros(hash);
    }
    Cooked::single("locres", &file.0)
}

pub fn string_table(form: Form, namespace: &str, entries: &[(&str, &str)]) -> Cooked {
    cook(form, "StringTable", |out| {
        out.fstring(namespace);
        out.u32s(&[entries.len() as u32]);
        for (key, text) in entries {
            out.fstring(key);
            out.fstring(text);
        }
        out.put(Bytes::default().u32s(&[1]).fstring(entries[0].0).u32s(&[1]));
        out.name("Comment");
        out.fstring("Keep it short");
    })
}

/// A font's directory, and one table of 8 bytes.
pub fn font(signature: &str) -> Vec<u8> {
    let directory = b"\0\x01\0\x10\0\0\0\0head\0\0\0\0\0\0\0\x1C\0\0\0\x08";
    [signature.as_bytes(), directory, b"outlines"].concat()
}

pub fn font_face(form: Form, font: &[u8]) -> Cooked {
    cook(form, "FontFace", |out| {
        out.put(Bytes::default().u32s(&[1, 1, font.len() as u32]).raw(font));
    })
}
