//! The order in which games load the ZIP archives in their folders.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::archive::Archive;
use crate::base::error::Result;
use crate::base::text::counted;
use crate::base::{names, places, text};
use crate::formats::common::format::{Slot, path_in, path_key};

/// Quake III, OpenArena, Doom 3 and Quake 4 load these folders before a mod's.
const BASE_GAMES: [&str; 4] = ["baseq3", "baseoa", "base", "q4base"];
/// Kingdom Come's list of the mods to load, in the folder that holds them.
const MOD_ORDER: &str = "mod_order.txt";

pub fn load_order(folder: &Path, archives: &[&Archive]) -> Vec<Slot> {
    // The folder's own name counts, since the user may have named `Mods` or `Levels`.
    let own_name = places::resolve(folder);
    let own_name = own_name.file_name().unwrap_or_default().to_string_lossy();
    let mut paths = Vec::new();
    for archive in archives {
        let mut path = path_in(folder, archive);
        path.insert(0, own_name.to_string());
        paths.push(path);
    }
    if paths.iter().any(|path| is_id_tech(path)) {
        id_tech(&paths)
    } else {
        cryengine(folder, &paths)
    }
}

fn is_id_tech(path: &[String]) -> bool {
    let name = path.last().map_or("", String::as_str);
    let has_extension = |extension| text::strip_suffix(name, extension).is_some();
    has_extension(".pk3") || has_extension(".pk4")
}

/// The engine compares names as plain text in capitals, so `pak10` comes before `pak2`.
fn id_tech(paths: &[Vec<String>]) -> Vec<Slot> {
    let mut order: Vec<usize> = (0..paths.len()).collect();
    order.sort_by_cached_key(|&at| {
        let path = &paths[at][1..];
        let is_base = BASE_GAMES.iter().any(|base| position(path, base).is_some());
        let capitals: Vec<String> = path.iter().map(|name| name.to_ascii_uppercase()).collect();
        (!is_base, capitals)
    });
    Slot::in_order(order)
}

/// The game's own archives by name, and then each mod's.
fn cryengine(folder: &Path, paths: &[Vec<String>]) -> Vec<Slot> {
    let mut lists = ModLists::default();
    let mut ranked = Vec::new();
    for (at, path) in paths.iter().enumerate() {
        if let Some(rank) = lists.rank(folder, path) {
            ranked.push((rank, path_key(path), at));
        }
    }
    if ranked.len() < paths.len() {
        log::warn!(
            "{}: skipping {} of mods that {MOD_ORDER} does not name",
            folder.display(),
            counted(paths.len() - ranked.len(), "archive")
        );
    }
    ranked.sort();
    let mut slots = Slot::in_order(ranked.into_iter().map(|(_, _, at)| at));
    for slot in &mut slots {
        slot.under = level_folder(&paths[slot.archive]);
    }
    slots
}

/// All levels use the same names, which are relative to the level's own folder.
fn level_folder(path: &[String]) -> Option<String> {
    let (_, folders) = path.split_last()?;
    let level = &folders[position(folders, "levels")?..];
    (level.len() > 1).then(|| level.join("/"))
}

/// Where a path last has `name`, in any case of letters.
fn position(path: &[String], name: &str) -> Option<usize> {
    path.iter().rposition(|own| own.eq_ignore_ascii_case(name))
}

/// For each folder of mods, the names in its list, if it has one.
#[derive(Default)]
struct ModLists(HashMap<PathBuf, Option<ModList>>);

/// The line of each mod, by its name without case.
type ModList = HashMap<String, usize>;

impl ModLists {
    /// 0 for an archive of the game's own, more for a mod's, and `None` if the mod is not loaded.
    fn rank(&mut self, folder: &Path, path: &[String]) -> Option<usize> {
        let Some(at) = position(path, "mods") else {
            return Some(0);
        };
        let [mod_name, _, ..] = &path[at + 1..] else {
            return Some(1);
        };
        let mods = folder.join(path[1..at + 1].join("/"));
        let list = self.0.entry(mods).or_insert_with_key(|mods| {
            read_mod_list(mods).unwrap_or_else(|error| {
                log::warn!("{error}; all mods are loaded, in the order of their names");
                None
            })
        });
        let Some(list) = list else {
            return Some(1);
        };
        list.get(&String::from_iter(names::fold(mod_name))).copied()
    }
}

fn read_mod_list(mods: &Path) -> Result<Option<ModList>> {
    for entry in fs::read_dir(mods)? {
        let entry = entry?;
        if entry.file_name().eq_ignore_ascii_case(MOD_ORDER) {
            let path = entry.path();
            let list = text::read_file(&path).map_err(|error| error.about(path.display()))?;
            return Ok(Some(parse_mod_list(&list)));
        }
    }
    Ok(None)
}

/// The game takes a line whole, so a `#` in it is part of the folder's name.
fn parse_mod_list(text: &str) -> ModList {
    let mut list = ModList::new();
    for line in text::meaningful_lines(text) {
        if let Some(name) = line.readings.last() {
            let name = names::fold(name).collect();
            list.entry(name).or_insert(line.number);
        }
    }
    list
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mods_name_may_have_a_mark_and_its_first_line_counts() {
        let list = parse_mod_list("#off\r\nHorse #2\r\nb # note\r\nB\r\n");
        let line_of = |name| list.get(&String::from_iter(names::fold(name))).copied();
        let lines = ["horse #2", "b", "Horse", "off"].map(line_of);
        assert_eq!(lines, [Some(2), Some(3), None, None]);
    }
}
