//! Archives and assets, written from the formats' descriptions and not with pakfs's own writers.
#![allow(
    dead_code,
    reason = "the mutation tests and the integration tests each use a part"
)]

pub mod assets;
pub mod cooked;
pub mod cooked_models;
pub mod cooked_sounds;
pub mod cooked_textures;
pub mod cryengine;
pub mod iostore;
pub mod larian;
pub mod larian_assets;
pub mod larian_modules;
pub mod level;
pub mod other_paks;
pub mod packages;
pub mod pictures;
pub mod properties;
pub mod quake3;
pub mod quake_assets;
pub mod steps;
pub mod unreal;
pub mod zip;

/// Little-endian numbers and text, joined in the order of a format's table.
#[derive(Default, Clone)]
pub struct Bytes(pub Vec<u8>);

impl Bytes {
    pub fn raw(mut self, bytes: impl AsRef<[u8]>) -> Self {
        self.0.extend(bytes.as_ref());
        self
    }

    pub fn zeros(self, count: usize) -> Self {
        self.raw(vec![0; count])
    }

    pub fn padded(self, text: impl AsRef<[u8]>, width: usize) -> Self {
        self.raw(&text).zeros(width - text.as_ref().len())
    }

    pub fn name(self, text: impl AsRef<[u8]>) -> Self {
        self.raw(text).zeros(1)
    }

    pub fn u16s(self, numbers: &[u16]) -> Self {
        numbers
            .iter()
            .fold(self, |bytes, number| bytes.raw(number.to_le_bytes()))
    }

    pub fn u32s(self, numbers: &[u32]) -> Self {
        numbers
            .iter()
            .fold(self, |bytes, number| bytes.raw(number.to_le_bytes()))
    }

    pub fn u64s(self, numbers: &[u64]) -> Self {
        numbers
            .iter()
            .fold(self, |bytes, number| bytes.raw(number.to_le_bytes()))
    }

    pub fn f32s(self, numbers: &[f32]) -> Self {
        numbers
            .iter()
            .fold(self, |bytes, number| bytes.raw(number.to_le_bytes()))
    }

    pub fn fstring(self, text: &str) -> Self {
        if text.is_ascii() {
            return self.u32s(&[text.len() as u32 + 1]).name(text);
        }
        let units: Vec<u16> = text.encode_utf16().chain([0]).collect();
        self.u32s(&[(units.len() as u32).wrapping_neg()])
            .u16s(&units)
    }

    pub fn len(&self) -> u32 {
        self.0.len() as u32
    }
}

/// Bytes that differ from place to place and from seed to seed, and deflate to about half.
pub fn noise(seed: u64, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes.iter().map(|byte| b'a' + byte % 16).collect()
}

pub fn quake(files: &[(impl AsRef<[u8]>, impl AsRef<[u8]>)]) -> Vec<u8> {
    let (mut data, mut table) = (Bytes::default(), Bytes::default());
    for (path, content) in files {
        table = table
            .padded(path, 56)
            .u32s(&[12 + data.len(), content.as_ref().len() as u32]);
        data = data.raw(content);
    }
    Bytes::default()
        .raw("PACK")
        .u32s(&[12 + data.len(), table.len()])
        .raw(data.0)
        .raw(table.0)
        .0
}

/// Version 2, with every file in the folder that has the empty name, so a name may be a whole path.
pub fn enpak2(files: &[(impl AsRef<[u8]>, impl AsRef<[u8]>)]) -> Vec<u8> {
    let (mut data, mut table) = (
        Bytes::default(),
        Bytes::default().u32s(&[1, files.len() as u32]).name(""),
    );
    for (path, content) in files {
        table = table
            .u32s(&[content.as_ref().len() as u32, 30 + data.len(), 0])
            .name(path);
        data = data.raw(content);
    }
    Bytes::default()
        .name("ENPAK")
        .u16s(&[0, 2])
        .u32s(&[30 + data.len()])
        .zeros(16)
        .raw(data.0)
        .raw(table.0)
        .0
}

/// A record of ENPAK version 1.
#[derive(Clone, Copy)]
pub enum V1<'a> {
    Open(&'a str),
    File(&'a str, &'a str),
    /// With the flag that says that another folder follows.
    Close(u32),
}

/// Every count of files is false, since a reader must not depend on them.
pub fn enpak1(top_folders: u16, records: &[V1]) -> Vec<u8> {
    let name = |record: &V1<'_>| {
        if let V1::Open(name) | V1::File(name, _) = record {
            name.len()
        } else {
            0
        }
    };
    let data_start = 26
        + records
            .iter()
            .map(|record| 18 + name(record) as u32)
            .sum::<u32>();
    let (mut table, mut data) = (
        Bytes::default()
            .name("ENPAK")
            .u16s(&[top_folders, 1])
            .zeros(16),
        Bytes::default(),
    );
    for record in records {
        table = match *record {
            V1::Open(name) => table.raw([0]).u32s(&[77, 0, 0, 0]).name(name),
            V1::File(name, content) => table
                .raw([1])
                .u32s(&[content.len() as u32, data_start + data.len(), 5, 0])
                .name(name),
            V1::Close(flag) => table.raw([2]).u32s(&[9, 9, flag, 0]).name(""),
        };
        data = data.raw(if let V1::File(_, content) = record {
            *content
        } else {
            ""
        });
    }
    table.raw(data.0).0
}
