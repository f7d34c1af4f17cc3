//! The further files of a large archive. Part 2 of `Textures.pak` is `Textures_2.pak`.

use super::entries::Entries;
use super::header::{Header, is_larian};
use crate::base::error::Result;
use crate::formats::common::recognition::head;
use crate::source::Source;

pub fn name(first_file: &str, part: u16) -> String {
    match first_file.rsplit_once('.') {
        Some((stem, extension)) => format!("{stem}_{part}.{extension}"),
        None => format!("{first_file}_{part}"),
    }
}

/// The name of the first file and the number of the part, if `file` is named like a part.
fn split_name(file: &str) -> Option<(String, u16)> {
    let (stem, rest) = file.rsplit_once('_')?;
    let (digits, extension) = rest.split_at(rest.find('.').unwrap_or(rest.len()));
    let part = digits.parse().ok().filter(|&part| part > 0)?;
    let first_file = format!("{stem}{extension}");
    (name(&first_file, part) == file).then_some((first_file, part))
}

/// A part is bare data, so only the header of its first file can tell that it is one.
pub fn first_file(source: &Source) -> Option<Source> {
    let (name, part) = split_name(&source.location.file_name())?;
    // Other games number their archives in this way too. Trouble with a neighbour that nobody
    // asked for must not keep those from opening.
    let first = source.sibling(&name).ok()??;
    claims(&first, part).ok()?.then_some(first)
}

fn claims(first: &Source, part: u16) -> Result<bool> {
    if !is_larian(first, &head(first)?)? {
        return Ok(false);
    }
    let header = Header::read(first)?;
    if header.parts > 0 {
        return Ok(part < header.parts);
    }
    let entries = Entries::read(first, &header)?;
    let mut entries = entries.iter().flatten();
    Ok(entries.any(|entry| entry.part >= part.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plain_number_before_the_extension_makes_a_part() {
        let split = split_name("Virtual_Textures_12.pak");
        assert_eq!(split, Some(("Virtual_Textures.pak".into(), 12)));
        for file in ["a.pak", "a_0.pak", "a_01.pak", "a_+1.pak", "a_1_P.pak"] {
            assert_eq!(split_name(file), None, "{file}");
        }
    }
}
