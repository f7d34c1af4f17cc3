//! Larian's LSF and `.loca`.

use super::Bytes;
use super::larian::{LZ4, STORED, ZLIB, lz4_frame, zlib};

const NONE: u32 = u32::MAX;

/// Each text comes with its key and its version.
pub fn loca(texts: &[(&str, u16, &str)]) -> Vec<u8> {
    let count = texts.len() as u32;
    let mut file = Bytes::default().raw("LOCA").u32s(&[count, 12 + 70 * count]);
    for (key, version, text) in texts {
        let len = text.len() as u32 + 1;
        file = file.padded(key, 64).u16s(&[*version]).u32s(&[len]);
    }
    texts.iter().fold(file, |file, it| file.name(it.2)).0
}

/// A file of engine 3.1.2.9 with the region `Items`. That has the children `Item`, with the
/// attribute `Value`, and `Empty`. The region's own attribute `Value` is 7, and is stored last.
#[derive(Clone)]
pub struct Lsf {
    pub version: u32,
    pub method: u8,
    pub is_long: bool,
    pub kind: u32,
    pub value: Vec<u8>,
    /// The long layout's link from the item's attribute to the next.
    pub next: u32,
}

impl Lsf {
    pub fn new(version: u32, kind: u32, value: impl AsRef<[u8]>) -> Self {
        Self {
            version,
            method: STORED,
            is_long: false,
            kind,
            value: value.as_ref().to_vec(),
            next: NONE,
        }
    }

    pub fn build(&self) -> Vec<u8> {
        let [items, item, empty, value] = [0, 1, 2 << 16, 2 << 16 | 1];
        let name = |bytes: Bytes, text: &str| bytes.u16s(&[text.len() as u16]).raw(text);
        let names = Bytes::default().u32s(&[3]).u16s(&[2]);
        let names = name(name(names, "Items"), "Item").u16s(&[0, 2]);
        let names = name(name(names, "Empty"), "Value");

        let len = self.value.len() as u32;
        let [first, second] = [len * 64 + self.kind, 64 + 1];
        let (nodes, attributes, keys): (&[u32], &[u32], &[u32]) = match self.is_long {
            true => (
                &[items, NONE, NONE, 1, item, 0, 2, 0, empty, 0, NONE, NONE],
                &[value, first, self.next, 0, value, second, NONE, len],
                &[1, value],
            ),
            false => (
                &[items, 1, NONE, item, 0, 0, empty, NONE, 0],
                &[value, first, 1, value, second, 0],
                &[],
            ),
        };
        let [nodes, attributes, keys] =
            [nodes, attributes, keys].map(|numbers| Bytes::default().u32s(numbers).0);
        let values = [&self.value[..], &[7]].concat();
        let sections = [names.0, nodes, attributes, values, keys];
        let stored = [0, 1, 2, 3, 4].map(|at| self.compress(&sections[at], at > 0));

        let mut file = Bytes::default().raw("LSOF").u32s(&[self.version]);
        file = match self.version {
            ..5 => file.u32s(&[0x3102_0009]),
            _ => file.u64s(&[3 << 55 | 1 << 47 | 2 << 31 | 9]),
        };
        let has = |at: &usize| *at < 4 || self.version >= 6;
        for at in [0, 4, 1, 2, 3].into_iter().filter(has) {
            let stored_len = match self.method {
                STORED => 0,
                _ => stored[at].len() as u32,
            };
            file = file.u32s(&[sections[at].len() as u32, stored_len]);
        }
        file = file.u32s(&[self.method.into(), self.is_long.into()]);
        (0..5)
            .filter(has)
            .fold(file, |it, at| it.raw(&stored[at]))
            .0
    }

    fn compress(&self, section: &[u8], may_be_frame: bool) -> Vec<u8> {
        match self.method {
            _ if section.is_empty() => Vec::new(),
            LZ4 if may_be_frame && self.version > 1 => lz4_frame(section, 20),
            LZ4 => lz4_flex::block::compress(section),
            ZLIB => zlib(section),
            _ => section.to_vec(),
        }
    }
}
