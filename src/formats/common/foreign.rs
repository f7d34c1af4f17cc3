//! Names the kinds of file that are called `.pak`, but that pakfs does not read.

use crate::base::cursor::Cursor;
use crate::base::error::{Error, Result, error};

const SIGNATURES: &[(&[u8], &str)] = &[
    (
        b"\x00\x05\x16\x07",
        "an AppleDouble file, where macOS keeps attributes",
    ),
    (b"SPAK", "a SiN archive"),
    (b"7z\xbc\xaf\x27\x1c", "a 7-Zip archive"),
    (b"Rar!\x1a\x07", "a RAR archive"),
    (b"\x1f\x8b\x08", "a gzip file"),
    (b"KPKA", "an RE Engine archive"),
    (b"UPAK", "an Urho3D package"),
    (b"ULZ4", "an Urho3D package"),
    (b"SBBF0", "a Starbound archive from a beta"),
    (b"SBAsset", "a Starbound archive from a beta"),
    (b"\xc0\x4a\xc0\xba", "a PopCap archive from a console"),
    (b"\x34\x12\xaa\x55", "a Valve VPK archive"),
];

/// Says why a file that starts with `head`, and that no format recognises, cannot be read.
pub fn identify(head: &[u8]) -> Error {
    if head.is_empty() {
        return error!(Foreign, "the file is empty");
    }
    match kind(head) {
        Some(kind) => error!(Foreign, "this is {kind}, which pakfs does not read"),
        None => error!(
            Damaged,
            "no ENPAK, Quake or Unreal signature, nor that of another format that pakfs reads: \
             the file is cut short, damaged, or in an unknown format"
        ),
    }
}

fn kind(head: &[u8]) -> Option<&'static str> {
    if let Some((_, kind)) = SIGNATURES.iter().find(|(start, _)| head.starts_with(start)) {
        return Some(kind);
    }
    if head.starts_with(b"FORM") && head.get(8..12) == Some(b"PAC1") {
        return Some("an Enfusion archive, as of Arma Reforger");
    }
    if is_early_larian(head).unwrap_or(false) {
        return Some("a Larian archive of the first Divinity: Original Sin");
    }
    match head {
        // A version and a text encoding, but no table that fits them.
        [5, 0, 0, 0, 0..=2, 0, 0, 0, ..] | [4, 0, 0, 0, _, _, 0, 0, 0..=2, ..] => {
            Some("a Chromium resource pack with a damaged table")
        }
        _ => None,
    }
}

/// Versions 7 and 9 have no signature, but a header whose numbers must agree.
fn is_early_larian(head: &[u8]) -> Result<bool> {
    const ENTRY_BYTES: u64 = 272;
    let mut fields = Cursor::new(head, "the header");
    let version = fields.u32()?;
    // The offset of the data, and the count of parts.
    fields.skip(8)?;
    let table_len = u64::from(fields.u32()?);
    let _is_little_endian = fields.u8()?;
    let count = u64::from(fields.u32()?);
    Ok(matches!(version, 7 | 9) && count > 0 && table_len == count * ENTRY_BYTES)
}

#[cfg(test)]
mod tests {
    use crate::formats::testing::assert_refused;
    use crate::samples::Bytes;

    #[test]
    fn the_kinds_that_are_left_out_are_refused_by_name() {
        let larian = Bytes::default().u32s(&[9, 600, 1, 544]).raw([0]).u32s(&[2]);
        for (head, name) in [
            (&b"KPKA\x04\0\0\0"[..], "RE Engine"),
            (b"FORM\0\0\0\x20PAC1HEAD", "Enfusion"),
            (b"ULZ4....", "Urho3D"),
            (b"SBBF02....", "Starbound"),
            (b"\xc0\x4a\xc0\xba\0\0\0\0", "PopCap"),
            (&larian.0, "Original Sin"),
            (&larian.0[..20], "unknown format"),
        ] {
            assert_refused(head, name);
        }
    }
}
