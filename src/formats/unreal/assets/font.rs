//! Fonts, which the engine keeps as ordinary font files: in a `.ufont`, or inside their export.

use super::asset::Asset;
use super::reader::{Reader, words};
use crate::base::error::{Kind, Result, fail};
use crate::formats::converter::Plan;
use crate::formats::unreal::package::parts::companion;
use crate::formats::view::Joined;
use crate::formats::{FileRange, Files};
use crate::tree::Id;

const FONT_HEADER_SIZE: u64 = 12;
const MAX_TABLES: u16 = 128;

fn suffix_of(font: &[u8]) -> Option<&'static str> {
    match font.first_chunk()? {
        b"\0\x01\0\0" => Some(".ttf"),
        b"OTTO" => Some(".otf"),
        b"ttcf" => Some(".ttc"),
        _ => None,
    }
}

/// A `.ufont` is a font file or, from later engines, an array of its bytes with more data after it.
pub fn plan_ufont(files: &dyn Files, file: Id) -> Result<Plan> {
    let whole = FileRange::whole(files, file);
    let start = files.read(file, 0, 8)?;
    if let Some(suffix) = suffix_of(&start) {
        return Ok(Plan::single(suffix, Joined::of_ranges(&[whole])?));
    }
    let Some(suffix) = start.get(4..).and_then(suffix_of) else {
        fail!(Unsupported, "it is neither TrueType nor OpenType");
    };
    let [size] = words(&start);
    let font = whole.part(4, size.into())?;
    check_size(font)?;
    Ok(Plan::single(suffix, Joined::of_ranges(&[font])?))
}

fn check_size(font: FileRange) -> Result<()> {
    if font.size < FONT_HEADER_SIZE {
        fail!(Damaged, "the font is damaged: it has {} bytes", font.size);
    }
    Ok(())
}

/// Only a face that is set to load inline holds its font, as an array of bytes.
pub fn plan_face(asset: &Asset) -> Result<Plan> {
    if companion(asset.files.tree(), asset.package, ".ufont").is_some() {
        return Ok(Plan::default());
    }
    let is_anchor = |bytes: &[u8; 8]| suffix_of(&bytes[4..]).is_some();
    match Reader::new(asset).search(is_anchor, read_inline) {
        Ok(Some((suffix, font))) => Ok(Plan::single(suffix, Joined::of_ranges(&[font])?)),
        Err(error) if error.kind != Kind::Damaged => Err(error),
        // The properties of any face can hold TrueType's signature, so a miss is no fault.
        _ => Ok(Plan::default()),
    }
}

fn read_inline(reader: &mut Reader) -> Result<(&'static str, FileRange)> {
    let size = reader.count()?;
    let font = reader.asset.export.part(reader.position(), size)?;
    check_size(font)?;
    let Some(suffix) = suffix_of(&reader.take(4)?) else {
        fail!(Damaged, "the font has no signature");
    };
    // A collection's signature is rare enough to be believed, and it has no directory of its own.
    if suffix != ".ttc" {
        check_tables(reader, font)?;
    }
    Ok((suffix, font))
}

/// Checks the directory that follows a font's signature. Its numbers are big-endian.
fn check_tables(reader: &mut Reader, font: FileRange) -> Result<()> {
    let count = u16::from_be_bytes([reader.u8()?, reader.u8()?]);
    if !(1..=MAX_TABLES).contains(&count) {
        fail!(Damaged, "the font claims {count} tables");
    }
    let _search_hints = reader.take(6)?;
    for _ in 0..count {
        if !reader
            .take(4)?
            .iter()
            .all(|byte| matches!(byte, b' '..=b'~'))
        {
            fail!(Damaged, "a table of the font has no name");
        }
        let _checksum = reader.u32()?;
        let offset = reader.u32()?.swap_bytes();
        let size = reader.u32()?.swap_bytes();
        font.part(offset.into(), size.into())?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::formats::unreal::assets::testing::{has_no_view, refusal, view, withstands};
    use crate::samples::cooked::{Cooked, font, font_face};
    use crate::samples::packages::Form;

    #[test]
    fn a_font_is_offered_unchanged_under_its_own_extension() {
        for (signature, suffix) in [("\0\x01\0\0", ".ttf"), ("OTTO", ".otf"), ("ttcf", ".ttc")] {
            let font = font(signature);
            assert_eq!(view(&Cooked::single("ufont", &font), suffix), font);
            assert_eq!(view(&font_face(Form::Ue427, &font), suffix), font);
        }
        assert!(refusal(&Cooked::single("ufont", &font("wOFF"))).contains("neither"));
    }

    #[test]
    fn a_font_that_is_stored_as_an_array_loses_its_wrapping() {
        let font = font("OTTO");
        let stored = |size: usize| {
            let bytes = [&(size as u32).to_le_bytes()[..], &font, &[0; 4]].concat();
            Cooked::single("ufont", &bytes)
        };
        assert_eq!(view(&stored(font.len()), ".otf"), font);
        assert!(refusal(&stored(font.len() + 5)).contains("damaged"));
        assert!(refusal(&stored(0)).contains("damaged"));
    }

    #[test]
    fn a_face_without_a_font_has_no_view() {
        assert!(has_no_view(&font_face(Form::ZenC, &[])));
        assert!(has_no_view(&font_face(Form::ZenC, &font("OTTO")[..30])));
    }

    #[test]
    fn mutations() {
        withstands("unreal_font", &[font_face(Form::ZenB, &font("OTTO"))]);
    }
}
