//! The summary at the start of a legacy package, which says where its tables are.
//!
//! [`fields`] lists what each engine writes there. Reading walks that list and notes where each
//! field lies, so that writing can change single numbers and keep all the other bytes.

use std::borrow::Cow;

use super::fields::{Field, Shape, fields};
use crate::base::cursor::Cursor;
use crate::base::error::{Error, Result, error, fail};
use crate::formats::unreal::package::engine::Versions;
use crate::formats::unreal::package::zen::summary::{MAGIC, is_zen};
use crate::formats::unreal::text::ReadFString;

/// The package flag that says that the editor's data was stripped.
pub const COOKED: u32 = 0x8000_0000;

/// The start of the summary, which can be read without knowing the versions.
pub struct Preamble<'a> {
    layout: i32,
    /// `None` in the unversioned packages that most games ship.
    versions: Option<Versions>,
    pub header_size: u64,
    header_size_position: u64,
    custom_versions_position: u64,
    rest: Cursor<'a>,
}

impl<'a> Preamble<'a> {
    pub fn parse(start: &'a [u8]) -> Result<Self> {
        if !start.starts_with(&MAGIC) {
            return Err(why_not_a_package(start));
        }
        let mut fields = Cursor::new(start, "the package").ahead(4)?;
        let layout = fields.i32()?;
        if !(-9..=-2).contains(&layout) {
            fail!(Unsupported, "the package has the unknown layout {layout}");
        }
        if layout != -4 {
            let _ue3_version = fields.i32()?;
        }
        let ue4 = fields.i32()?;
        let ue5 = if layout <= -8 { fields.i32()? } else { 0 };
        let _licensee_version = fields.i32()?;

        let has_hash = ue5 >= 1016 || (layout == -9 && ue5 == 0);
        let custom_versions_position = fields.position() + if has_hash { 24 } else { 0 };
        if has_hash {
            let _hash = fields.take(20)?;
        } else {
            skip_custom_versions(&mut fields, layout)?;
        }
        let header_size_position = fields.position();
        let header_size = fields.count()?;
        if has_hash {
            skip_custom_versions(&mut fields, layout)?;
        }
        let is_versioned = ue4 != 0 || ue5 != 0;
        Ok(Self {
            layout,
            versions: is_versioned.then_some(Versions { ue4, ue5 }),
            header_size,
            header_size_position,
            custom_versions_position,
            rest: fields,
        })
    }

    /// The stated versions, or else one for each form of header that the layout allows.
    pub fn possible_versions(&self) -> Vec<Versions> {
        match (self.versions, self.layout) {
            (Some(stated), _) => vec![stated],
            (None, -9) => [1018, 1017].map(Versions::ue5).into(),
            (None, -8) => [1009, 1008, 1004].map(Versions::ue5).into(),
            (None, _) => [522, 508, 505, 503, 458].map(Versions::ue4).into(),
        }
    }
}

fn skip_custom_versions(fields: &mut Cursor, layout: i32) -> Result<()> {
    for _ in 0..fields.count()? {
        fields.skip(if layout == -2 { 8 } else { 20 })?;
        if (-5..=-3).contains(&layout) {
            let _friendly_name = fields.fstring()?;
        }
    }
    Ok(())
}

fn why_not_a_package(start: &[u8]) -> Error {
    match start {
        [] => error!(Damaged, "the package is empty"),
        // The signature's first byte, as U+FFFD or as the Latin-1 letter that it would be.
        [0xEF, 0xBF, 0xBD, ..] | [0xC3, 0x81, ..] => error!(
            Damaged,
            "the package is damaged: its bytes were taken for text, and re-encoded as UTF-8"
        ),
        [0x9E, 0x2A, 0x83, 0xC1, ..] => error!(
            Unsupported,
            "the package is big-endian, as those for older consoles are"
        ),
        _ if start.starts_with(b"version https://git-lfs") => error!(
            Damaged,
            "it is a Git LFS pointer, which was packed in place of the package"
        ),
        _ if is_zen(start) => error!(
            Unsupported,
            "it lacks the signature of an Unreal package, and has an IoStore header instead"
        ),
        _ => error!(
            Unsupported,
            "it lacks the signature of an Unreal package: it is damaged, or in a game's own format"
        ),
    }
}

#[derive(Clone)]
pub struct Summary {
    /// From -2 in the oldest engines to -9 in the newest.
    pub layout: i32,
    pub versions: Versions,
    /// If not, `versions` is a guess that is only good for the layout of the header.
    pub is_versioned: bool,
    /// Whether the fields end just where the names begin. Some games add fields of their own, and
    /// then only those up to [`Field::Depends`] can be trusted.
    pub is_complete: bool,
    pub flags: u32,
    /// Where each [`Field`] is in the header, or 0 if it is absent.
    positions: [u32; Field::COUNT],
}

impl Summary {
    pub fn parse(preamble: &Preamble, versions: Versions, header: &[u8]) -> Result<Self> {
        let cursor = &mut preamble.rest.clone();
        let name_position = cursor.position();
        let _own_name = cursor.fstring()?;
        let mut summary = Self {
            layout: preamble.layout,
            versions,
            is_versioned: preamble.versions.is_some(),
            is_complete: false,
            flags: cursor.u32()?,
            positions: [0; Field::COUNT],
        };
        summary.positions[Field::HeaderSize as usize] = preamble.header_size_position as u32;
        summary.positions[Field::CustomVersions as usize] =
            preamble.custom_versions_position as u32;
        summary.positions[Field::OwnName as usize] = name_position as u32;
        for (field, shape) in fields(summary.layout, versions, summary.is_cooked()) {
            let position = cursor.position() as u32;
            match skip(cursor, shape) {
                Ok(()) => summary.positions[field as usize] = position,
                Err(_) if summary.position(Field::Depends).is_some() => return Ok(summary),
                Err(error) => return Err(error),
            }
        }
        summary.is_complete = summary.count(header, Field::Names)? == cursor.position();
        Ok(summary)
    }

    pub fn is_cooked(&self) -> bool {
        self.flags & COOKED != 0
    }

    pub fn position(&self, field: Field) -> Option<usize> {
        let position = self.positions[field as usize];
        (position != 0).then_some(position as usize)
    }

    /// A count or an offset. It is an error if the field is absent or negative.
    pub fn count(&self, header: &[u8], field: Field) -> Result<u64> {
        let Some(position) = self.position(field) else {
            fail!(Damaged, "the package is damaged: its summary is cut short");
        };
        let header = Cursor::new(header, "the package");
        header.ahead(position as u64)?.count()
    }

    /// The same, for a field that a package may well do without.
    pub fn optional_count(&self, header: &[u8], field: Field) -> Option<u64> {
        let stored = header.get(self.position(field)?..)?.first_chunk()?;
        i32::from_le_bytes(*stored).try_into().ok()
    }

    /// The three version numbers and the custom versions, if a package of UE5 states them.
    pub fn stated(&self, header: &[u8]) -> Option<Vec<u8>> {
        let start = self.position(Field::CustomVersions)?;
        let count = self.optional_count(header, Field::CustomVersions)? as usize;
        let numbers = header.get(12..24).filter(|_| self.is_versioned)?;
        Some([numbers, header.get(start..start + 4 + 20 * count)?].concat())
    }

    pub fn own_name<'a>(&self, header: &'a [u8]) -> Option<Cow<'a, str>> {
        let field = header.get(self.position(Field::OwnName)?..)?;
        let name = Cursor::new(field, "the package").fstring().ok();
        name.filter(|name| name.starts_with('/'))
    }
}

fn skip(cursor: &mut Cursor, shape: Shape) -> Result<()> {
    match shape {
        Shape::Fixed(size) => cursor.skip(size),
        Shape::Text => cursor.fstring().map(drop),
        Shape::Array(item_size) => {
            let count = cursor.count()?;
            cursor.skip(count * item_size)
        }
        Shape::Texts => (0..cursor.count()?).try_for_each(|_| cursor.fstring().map(drop)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::assets::uasset;
    use crate::samples::packages::{Form, Package};

    fn complaint(bytes: impl AsRef<[u8]>) -> String {
        Preamble::parse(bytes.as_ref()).err().unwrap().to_string()
    }

    #[test]
    fn a_package_that_was_taken_for_text_is_not_put_down_to_iostore() {
        let package = uasset(&["/Game/A"]);
        let as_utf8 = String::from_utf8_lossy(&package);
        let as_windows = encoding_rs::WINDOWS_1252.decode(&package).0;
        for text in [as_utf8, as_windows] {
            assert!(complaint(&*text).contains("re-encoded as UTF-8"));
        }
    }

    #[test]
    fn only_an_iostore_header_is_called_one() {
        let zen = Package::new(Form::ZenC, "Texture2D").header(8);
        assert!(complaint(zen).contains("IoStore"));
        assert!(complaint([7; 200]).contains("a game's own format"));
        assert!(complaint("").contains("empty"));
    }
}
