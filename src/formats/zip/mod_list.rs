//! Kingdom Come's `Mods/mod_order.txt`, which names the mods to load, from first to last.
//!
//! The first game has a mod's folder on each line, and the second the `modid` in its `mod.manifest`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::base::error::Result;
use crate::base::names::folded;
use crate::base::text;
use crate::formats::common::xml::Reader;
use crate::source::find_in_any_case;

pub const MOD_ORDER: &str = "mod_order.txt";
pub const MANIFEST: &str = "mod.manifest";

pub struct ModList {
    /// The folder that holds the list and the mods.
    folder: PathBuf,
    /// The line of each name, by the name without case. Without a list, all mods are loaded.
    lines: Option<HashMap<String, usize>>,
}

impl ModList {
    pub fn read(folder: &Path) -> Self {
        let lines = parse_file(folder, MOD_ORDER, |text| Ok(lines_by_name(text)));
        let lines = lines.unwrap_or_else(|error| {
            log::warn!("{error}; all mods are loaded, in the order of their names");
            None
        });
        let folder = folder.to_owned();
        Self { folder, lines }
    }

    /// The line of the mod whose folder is called `name`: 0 without a list, and `None` if it is off.
    pub fn line_of(&self, name: &str) -> Option<usize> {
        let Some(lines) = &self.lines else {
            return Some(0);
        };
        let line_of = |name: &str| lines.get(&folded(name)).copied();
        match parse_file(&self.folder.join(name), MANIFEST, mod_id) {
            Ok(id) => id.flatten().and_then(|id| line_of(&id)).or(line_of(name)),
            Err(error) => line_of(name).or_else(|| {
                log::warn!("{error}; the mod's id is not known");
                None
            }),
        }
    }
}

/// Gives `None` if there is no such file.
pub fn parse_file<T>(folder: &Path, name: &str, parse: fn(&str) -> Result<T>) -> Result<Option<T>> {
    let Some(path) = find_in_any_case(folder, name)? else {
        return Ok(None);
    };
    let parsed = text::read_file(&path).and_then(|text| parse(&text));
    parsed
        .map(Some)
        .map_err(|error| error.about(path.display()))
}

fn lines_by_name(text: &str) -> HashMap<String, usize> {
    let mut lines = HashMap::new();
    for line in text::meaningful_lines(text) {
        lines.entry(folded(line.value)).or_insert(line.number);
    }
    lines
}

/// The first game's manifests have no id.
pub fn mod_id(manifest: &str) -> Result<Option<String>> {
    let mut reader = Reader::lenient(manifest);
    while let Some(element) = reader.next_element()? {
        if element.name.eq_ignore_ascii_case("modid") {
            return Ok(Some(reader.text()?.trim().to_owned()));
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{fuzzing, mutation};

    const SAMPLE: &str = "<?xml version=\"1.0\"?>\r\n<kcd_mod><info><name>Bows & arrows</name>\
        <!-- <modid>old</modid> --><modid>\r\n long_bows </modid></info></kcd_mod>";

    #[test]
    fn a_mods_name_may_have_a_mark_and_its_first_line_counts() {
        let list = lines_by_name("#off\r\nHorse #2\r\nb # note\r\nB\r\n");
        let line_of = |name| list.get(&folded(name)).copied();
        let lines = ["horse #2", "b", "Horse", "off"].map(line_of);
        assert_eq!(lines, [Some(2), Some(3), None, None]);
    }

    #[test]
    fn a_manifest_gives_its_id_if_it_has_one() {
        assert_eq!(mod_id(SAMPLE).unwrap().unwrap(), "long_bows");
        assert_eq!(mod_id("<kcd_mod><info/></kcd_mod>").unwrap(), None);
        assert!(mod_id("<kcd_mod><modid>a</kcd_mod>").is_err());
    }

    #[test]
    fn withstands_mutations() {
        mutation::withstands("mod_manifest", fuzzing::mod_manifest, &[SAMPLE.into()]);
    }
}
