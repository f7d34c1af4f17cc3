//! What Kingdom Come and the other games with a ZIP as `.pak` need in order to load a mod.

use std::path::Path;

use super::place::{Placement, archive_for, archive_in_mod};
use crate::archive::Archive;
use crate::base::error::Result;
use crate::base::names::natural_key;
use crate::base::places::is_named;
use crate::base::text::strip_suffix;
use crate::formats::packing::installing::{self, Installation, NewMod};
use crate::formats::packing::{Job, Maker};
use crate::formats::zip::mod_list::{self, MANIFEST, MOD_ORDER, ModList};

/// Mods lie under `Mods`, or beside the game's archives with a name that sorts last.
pub fn maker(archive: &Archive, archives: &[Archive]) -> Maker {
    let path = archive.absolute_path();
    // The whole game may lie under a folder of that name too.
    let paths = || archives.iter().map(Archive::absolute_path);
    let has_all = |folder: &Path| paths().all(|it| it.starts_with(folder));
    let is_in_mods = path
        .ancestors()
        .any(|it| is_named(it, "mods") && !has_all(it));
    let name = archive.source.location.stem().to_ascii_lowercase();
    // Dying Light's own archives end with `data1`, and mods take the next numbers.
    let number = name
        .strip_prefix("data")
        .and_then(|it| it.parse::<u32>().ok());
    if is_in_mods || name.starts_with("zz") {
        Maker::Modder
    } else if number > Some(1) {
        Maker::LikelyGame
    } else {
        Maker::Game
    }
}

/// Kingdom Come has a folder for each mod. The other games load what sorts last beside their own.
pub fn installation(job: &Job, new: &NewMod) -> Result<Installation> {
    let archives = job.archives();
    let is_main = |it: &&Archive| it.under.is_none() && maker(it, archives) != Maker::Modder;
    let folder = installing::folder_of(archives.iter().find(is_main).or(archives.first()))?;
    let searched = folder.ancestors().take(3).find(|it| is_searched(it));
    let Some(game) = searched.and_then(Path::parent) else {
        let path = new.free_path(|name| folder.join(format!("zz_{name}.pak")));
        return Ok(Installation::of_archive(path));
    };
    let mods = installing::subfolder(game, "Mods")?;
    let manifest = new.free_path(|name| mods.join(mod_id(name)).join(MANIFEST));
    let own_mod = manifest.with_file_name("");
    let id = own_mod.file_name().unwrap_or_default().to_string_lossy();
    let name = new.name;
    let text = format!("<kcd_mod><info><name>{name}</name><modid>{id}</modid></info></kcd_mod>\n");
    let mut installation = Installation::default();
    for (place, paths) in Placement::of(job).into_places() {
        let archive = own_mod.join(archive_in_mod(&place, &id));
        installation.archives.push((archive, Some(paths)));
    }
    installation.texts.push((manifest, text));
    Ok(installation)
}

/// An id may have only small letters and `_`, so each digit becomes a letter.
fn mod_id(name: &str) -> String {
    let spell = |letter: char| match letter.to_digit(10) {
        Some(digit) => format!("_{}", char::from(b'a' + digit as u8)),
        None => letter.to_ascii_lowercase().to_string(),
    };
    name.chars().map(spell).collect()
}

pub fn warnings(job: &Job, placement: &Placement) -> Vec<String> {
    let own_folder = job.folder();
    let warnings = match mod_around(&own_folder).filter(|_| placement.is_in_place) {
        Some(own_mod) => [unfit_manifest(own_mod), losing_mod(job, own_mod)],
        None => [unfit_folder(job, placement), losing_name(job)],
    };
    let warnings = warnings.into_iter().chain([unfit_extension(job)]);
    warnings.flatten().collect()
}

/// The folder `Mods/ID`, if `folder` is one in which Kingdom Come looks for that mod's archives.
pub fn mod_around(folder: &Path) -> Option<&Path> {
    let own_mod = folder.ancestors().find(|it| is_searched(it))?.parent()?;
    is_named(own_mod.parent()?, "mods").then_some(own_mod)
}

fn is_searched(folder: &Path) -> bool {
    is_named(folder, "data") || is_named(folder, "localization")
}

fn unfit_extension(job: &Job) -> Option<String> {
    let is_pak = |name: &str| strip_suffix(name, ".pak").is_some();
    let mut archives = job.archives().iter();
    let name = job.file_name();
    let is_unfit = !is_pak(&name) && archives.any(|it| is_pak(&it.source.location.file_name()));
    is_unfit.then(|| format!("{name}: the game loads only names that end in .pak; rename it"))
}

fn unfit_folder(job: &Job, placement: &Placement) -> Option<String> {
    let base = job.base.filter(|_| !job.is_whole)?;
    let is_in_data = |it: &Archive| {
        let path = it.absolute_path();
        path.parent().is_some_and(|it| is_named(it, "data"))
    };
    if placement.is_in_place && !base.archives().iter().any(is_in_data) {
        return None;
    }
    Some(format!(
        "{}: Kingdom Come loads it as {} in the game's folder, with a Mods/ID/{MANIFEST}",
        job.file_name(),
        archive_for(&placement.place)
    ))
}

/// Within one folder, the archive whose name sorts last wins.
fn losing_name(job: &Job) -> Option<String> {
    let rival = job.rivals().pop()?.archive;
    let (name, rival_name) = (job.file_name(), rival.source.location.file_name());
    let is_beside = rival.absolute_path().parent() == Some(&job.folder());
    (is_beside && natural_key(&name) <= natural_key(&rival_name)).then(|| {
        format!(
            "{name}: this name loses to {}; give it one that sorts later",
            rival.name
        )
    })
}

fn unfit_manifest(own_mod: &Path) -> Option<String> {
    let manifest = own_mod.join(MANIFEST);
    let manifest = manifest.display();
    let is_allowed = |letter: char| letter.is_ascii_lowercase() || letter == '_';
    match mod_list::parse_file(own_mod, MANIFEST, mod_list::mod_id) {
        Err(error) => Some(error.to_string()),
        Ok(None) => Some(format!(
            "{manifest} is missing, and the game needs it; at the least it holds \
             <kcd_mod><info><name>My mod</name><modid>my_mod</modid></info></kcd_mod>"
        )),
        Ok(Some(Some(id))) if id.is_empty() || !id.chars().all(is_allowed) => Some(format!(
            "{manifest}: the modid {id:?} must consist of small letters and _"
        )),
        Ok(Some(_)) => None,
    }
}

fn losing_mod(job: &Job, own_mod: &Path) -> Option<String> {
    let mods = own_mod.parent()?;
    let list = ModList::read(mods);
    let list_path = mods.join(MOD_ORDER);
    let list_path = list_path.display();
    let rank = |folder: &Path| {
        let name = folder.file_name()?.to_string_lossy();
        Some((list.line_of(&name)?, natural_key(&name)))
    };
    let Some(own_rank) = rank(own_mod) else {
        return Some(format!(
            "{list_path} does not name this mod, so it is off; add a line with its modid"
        ));
    };
    let wins = |rival: &&Archive| {
        let rank = mod_around(&rival.absolute_path()).and_then(rank);
        rank.is_some_and(|rank| rank > own_rank)
    };
    let winner = job.rivals().iter().map(|it| it.archive).rfind(wins)?;
    Some(format!(
        "this mod loses to {}; name it after that one in {list_path}",
        winner.name
    ))
}
