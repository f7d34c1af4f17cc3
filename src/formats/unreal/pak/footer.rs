//! The footer, which tells the version and leads to the index.

use std::ops::RangeInclusive;

use super::region::Region;
use crate::archive::{Description, Variant};
use crate::base::cursor::Cursor;
use crate::base::error::{Error, Result, error, fail};
use crate::base::text::printable;
use crate::codec::{Codec, Nonce};
use crate::source::Source;

pub const MAGIC: [u8; 4] = 0x5A6F_12E1_u32.to_le_bytes();
pub const METHOD_NAME: u64 = 32;
const LONGEST: u64 = 262;
const NEWEST_VERSION: u32 = 15;

struct Shape {
    /// How far from the end of the file the magic is.
    distance: usize,
    versions: RangeInclusive<u32>,
    method_names: u8,
}

#[rustfmt::skip]
const SHAPES: [Shape; 7] = [
    Shape { distance: 44, versions: 1..=7, method_names: 0 },
    Shape { distance: 172, versions: 8..=8, method_names: 4 },
    Shape { distance: 204, versions: 8..=8, method_names: 5 },
    Shape { distance: 205, versions: 9..=9, method_names: 5 },
    Shape { distance: 204, versions: 10..=13, method_names: 5 },
    Shape { distance: 208, versions: 14..=14, method_names: 5 },
    Shape { distance: 245, versions: 15..=15, method_names: 5 },
];

pub struct Footer {
    pub version: u32,
    /// Version 8a, of engine 4.22, has one byte for an entry's method.
    pub short_method: bool,
    pub encrypted_index: bool,
    /// All zeros for the game's main key.
    key_guid: [u8; 16],
    pub frozen: bool,
    pub index: Region,
    /// An entry's method is an index into these.
    pub codecs: Vec<Codec>,
    /// The two nonces are present where the cipher is AES-CTR.
    pub hash_index_nonce: Option<Nonce>,
    pub directory_nonce: Option<Nonce>,
}

/// The engine prints a GUID as four numbers.
pub fn key_guid_detail(guid: &[u8; 16]) -> (&'static str, String) {
    let numbers = guid.as_chunks().0.iter().copied().map(u32::from_le_bytes);
    let text = numbers.map(|number| format!("{number:08X}")).collect();
    ("key GUID", text)
}

impl Footer {
    /// `None` if the file's end has no trace of one.
    pub fn find(source: &Source) -> Result<Option<Self>> {
        let len = source.len().min(LONGEST);
        let tail = source.read(source.len() - len, len)?;
        let mut misplaced_index = None;
        let mut misfit_version = None;
        for shape in &SHAPES {
            let Some(magic_at) = tail.len().checked_sub(shape.distance) else {
                continue;
            };
            let (before_magic, from_magic) = tail.split_at(magic_at);
            let Some(version) = version_after_magic(from_magic) else {
                continue;
            };
            if !shape.versions.contains(&version) {
                misfit_version = Some(version);
                continue;
            }
            let footer = Self::parse(before_magic, from_magic, shape)?;
            let index_end = footer.index.offset.saturating_add(footer.index.size);
            if index_end <= source.len() - shape.distance as u64 {
                return Ok(Some(footer));
            }
            misplaced_index = Some(footer.index);
        }
        if let Some(Region { offset, size, .. }) = misplaced_index {
            fail!(
                Damaged,
                "the footer is damaged: it puts the index, {size} bytes at offset {offset}, outside the archive"
            );
        }
        match explain_misfit(&tail, misfit_version) {
            Some(error) => Err(error),
            None => Ok(None),
        }
    }

    fn parse(before_magic: &[u8], from_magic: &[u8], shape: &Shape) -> Result<Self> {
        let mut fields = Cursor::new(from_magic, "the footer");
        fields.skip(MAGIC.len() as u64)?;
        let version = fields.u32()?;
        let mut footer = Self {
            version,
            short_method: shape.method_names == 4,
            encrypted_index: false,
            key_guid: [0; 16],
            index: Region::parse(&mut fields, "the index")?,
            frozen: version == 9 && fields.u8()? != 0,
            codecs: parse_codecs(&mut fields, shape.method_names)?,
            hash_index_nonce: None,
            directory_nonce: None,
        };
        if let (4.., Some((&flag, before_flag))) = (version, before_magic.split_last()) {
            footer.encrypted_index = flag != 0;
            if let (7.., Some(guid)) = (version, before_flag.last_chunk()) {
                footer.key_guid = *guid;
            }
        }
        if version >= 15 {
            let _chunk_number = fields.i32()?;
            match fields.u8()? {
                0 | 1 => {}
                2 => {
                    footer.index.nonce = Some(fields.array()?);
                    footer.hash_index_nonce = Some(fields.array()?);
                    footer.directory_nonce = Some(fields.array()?);
                }
                cipher => fail!(
                    Unsupported,
                    "unknown cipher {cipher} in the footer; pakfs reads AES-ECB and AES-CTR"
                ),
            }
        }
        Ok(footer)
    }

    pub fn describe(&self) -> Description {
        let mut description = Description::new("unreal", Some(self.version));
        description.index_encrypted = self.encrypted_index;
        if self.version == 8 {
            let variant = if self.short_method {
                Variant::A
            } else {
                Variant::B
            };
            description.variant = Some(variant);
        }
        if self.version >= 7 && (self.encrypted_index || self.key_guid != [0; 16]) {
            description.details.push(key_guid_detail(&self.key_guid));
        }
        description
    }

    pub fn uses_nonces(&self) -> bool {
        self.directory_nonce.is_some()
    }

    /// Where an entry's method is in [`Self::codecs`].
    #[inline]
    pub fn codec_index(&self, method: u32) -> u8 {
        let slot = if self.version >= 8 {
            method
        } else {
            slot_of_flags(method)
        };
        let unknown = self.codecs.len() as u32 - 1;
        slot.min(unknown) as u8
    }
}

/// Before version 8 the method is a set of bits, of which the high ones are only hints.
fn slot_of_flags(method: u32) -> u32 {
    const CUSTOM: u32 = 3;
    match method & 0x0F {
        _ if method == 0 => 0,
        // Some games mark their own codec with a hint alone.
        0 | 4 => CUSTOM,
        zlib_or_gzip @ (1 | 2) if method < 0x40 => zlib_or_gzip,
        _ => u32::MAX,
    }
}

/// No compression, each method that can be named, and last one that stands for any other.
fn parse_codecs(fields: &mut Cursor, method_names: u8) -> Result<Vec<Codec>> {
    let unnamed = || Codec::Unknown("unnamed".into());
    let mut codecs = vec![Codec::None];
    if method_names == 0 {
        codecs.extend([Codec::Zlib, Codec::Gzip, Codec::Custom]);
    }
    for _ in 0..method_names {
        codecs.push(match fields.padded(METHOD_NAME)? {
            [] => unnamed(),
            name => Codec::named(&printable(&String::from_utf8_lossy(name))),
        });
    }
    codecs.push(unnamed());
    Ok(codecs)
}

fn version_after_magic(bytes: &[u8]) -> Option<u32> {
    let version = bytes.strip_prefix(&MAGIC)?.first_chunk()?;
    Some(u32::from_le_bytes(*version))
}

/// Why a file whose end has the magic fits no shape. `in_place` is the version after a magic that
/// stands where some shape has it.
fn explain_misfit(tail: &[u8], in_place: Option<u32>) -> Option<Error> {
    // A later engine will have a longer footer, with its magic somewhere else.
    let version = in_place.or_else(|| tail.windows(8).rev().find_map(version_after_magic))?;
    Some(if version > NEWEST_VERSION || in_place == Some(0) {
        error!(
            Unsupported,
            "unknown Unreal pak version {version}; pakfs reads versions 1 to 15"
        )
    } else if in_place.is_some() {
        error!(
            Unsupported,
            "the footer says Unreal pak version {version} but has another shape: a game's own format, or damage"
        )
    } else {
        error!(
            Damaged,
            "the footer of this version {version} Unreal pak is cut short, or is a game's own format"
        )
    })
}
