//! The order in which games load the ZIP archives in their folders.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use super::mod_list::{MOD_ORDER, ModList};
use crate::archive::Archive;
use crate::base::names::{NaturalKey, natural_key};
use crate::base::text::{counted, strip_suffix};
use crate::formats::common::id_tech::{is_one_of, without_rival_mods};
use crate::formats::common::order::{Enclosing, Slot, enclosing, path_in, path_key};

/// Quake III, OpenArena, Doom 3 and Quake 4 load these folders before a mod's.
pub const BASE_GAMES: [&str; 4] = ["baseq3", "baseoa", "base", "q4base"];

pub fn load_order(folder: &Path, archives: &[&Archive]) -> Vec<Slot> {
    if archives.iter().any(|archive| is_id_tech(&archive.name)) {
        id_tech(folder, archives)
    } else {
        cryengine(folder, archives)
    }
}

pub fn is_id_tech(name: &str) -> bool {
    strip_suffix(name, ".pk3").is_some() || is_id_tech_4(name)
}

pub fn is_id_tech_4(name: &str) -> bool {
    strip_suffix(name, ".pk4").is_some()
}

/// The engines compare names as plain text, so `pak10` comes before `pak2`. id Tech 3 does so in
/// capitals, which come before `_`, and id Tech 4 in small letters, which come after it.
fn id_tech(folder: &Path, archives: &[&Archive]) -> Vec<Slot> {
    let pk4_files = archives
        .iter()
        .filter(|archive| is_id_tech_4(&archive.name));
    let in_one_case = if pk4_files.count() > archives.len() / 2 {
        str::to_ascii_lowercase
    } else {
        str::to_ascii_uppercase
    };
    let paths: Vec<Vec<String>> = archives
        .iter()
        .map(|archive| path_in(folder, archive))
        .collect();
    let mut order = without_rival_mods(folder, &paths, &BASE_GAMES);
    order.sort_by_cached_key(|&at| {
        let is_base = paths[at].iter().any(|name| is_one_of(name, &BASE_GAMES));
        let names: Vec<String> = paths[at].iter().map(|name| in_one_case(name)).collect();
        (!is_base, names)
    });
    Slot::in_order(order)
}

/// The stages in which a CryEngine game loads its archives. Within each, their paths decide.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Game,
    /// An official patch, with its number.
    Patch(NaturalKey),
    /// A mod, with its line in the list of mods, or 0 if there is no list.
    Mod(usize),
}

fn cryengine(folder: &Path, archives: &[&Archive]) -> Vec<Slot> {
    let mut lists = HashMap::new();
    let mut ranked = Vec::new();
    let mut turned_off = BTreeSet::new();
    for (at, archive) in archives.iter().enumerate() {
        let stage = match enclosing(folder, archive, "mods") {
            None => patch_number(folder, archive).map_or(Stage::Game, Stage::Patch),
            Some(Enclosing { below, .. }) if below.len() == 1 => Stage::Mod(0),
            Some(Enclosing {
                folder: mods,
                below,
            }) => {
                let list = lists
                    .entry(mods)
                    .or_insert_with_key(|mods| ModList::read(mods));
                let Some(line) = list.line_of(&below[0]) else {
                    turned_off.insert(below[0].clone());
                    continue;
                };
                Stage::Mod(line)
            }
        };
        ranked.push((stage, path_key(&path_in(folder, archive)), at));
    }
    if !turned_off.is_empty() {
        log::warn!(
            "{}: skipping {} of the mods that {MOD_ORDER} does not name: {}",
            folder.display(),
            counted(archives.len() - ranked.len(), "archive"),
            Vec::from_iter(turned_off).join(", ")
        );
    }
    ranked.sort();
    let mut slots = Slot::in_order(ranked.into_iter().map(|(_, _, at)| at));
    for slot in &mut slots {
        let archive = archives[slot.archive];
        slot.under = level_folder(folder, archive).or_else(|| language_folder(folder, archive));
    }
    slots
}

/// Kingdom Come's patches have names such as `patch/patch_010300.pak`, `patch/ipl_patch_010700b.pak`
/// and `patch/english_patch_010800.pak`. What stands before the number does not count.
fn patch_number(folder: &Path, archive: &Archive) -> Option<NaturalKey> {
    let [name] = &enclosing(folder, archive, "patch")?.below[..] else {
        return None;
    };
    let name = name.to_ascii_lowercase();
    let ending = name.rsplit("patch").next()?;
    let number = ending.trim_start_matches(|c: char| !c.is_ascii_digit());
    Some(natural_key(number))
}

/// All levels use the same names, which are relative to the level's own folder.
fn level_folder(folder: &Path, archive: &Archive) -> Option<String> {
    let levels = enclosing(folder, archive, "levels")?;
    let (_, level) = levels.below.split_last()?;
    let spelling = levels.folder.file_name()?.to_string_lossy();
    (!level.is_empty()).then(|| format!("{spelling}/{}", level.join("/")))
}

/// All languages use the same names too.
fn language_folder(folder: &Path, archive: &Archive) -> Option<String> {
    let localization = enclosing(folder, archive, "localization")?;
    folder_of_language(localization.below.last()?)
}

/// An archive's name starts with its language, as in `English_xml.pak`, `english-part0.pak` and
/// `IPL_English.pak`.
pub fn folder_of_language(archive_name: &str) -> Option<String> {
    let name = archive_name.to_ascii_lowercase();
    let name = name.strip_prefix("ipl_").unwrap_or(&name);
    let language = name.split(['_', '-', '.']).next()?;
    let (initial, rest) = language.split_at_checked(1)?;
    Some(format!("Localization/{}{rest}", initial.to_uppercase()))
}
