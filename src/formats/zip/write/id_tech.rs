//! What Quake III and Doom 3 need in order to load an archive, and to let it win.

use std::path::{Path, PathBuf};

use crate::archive::Archive;
use crate::base::error::Result;
use crate::base::places::is_named;
use crate::base::text::{counted, strip_suffix};
use crate::formats::packing::installing::{self, NewMod};
use crate::formats::packing::{Job, Maker};
use crate::formats::zip::order::{BASE_GAMES, is_id_tech, is_id_tech_4};

/// id Tech 3 cuts a longer path off.
const LONGEST_PATH: usize = 63;
const MISSION_PACKS: [&str; 2] = ["missionpack", "d3xp"];

/// The games number their archives from `pak0` or `pak000`, and a later number may be an official
/// patch or a mod. OpenArena adds a word, up to `pak6-misc`.
pub fn maker_by_name(name: &str) -> Maker {
    let name = name.to_ascii_lowercase();
    let Some(rest) = name.trim_start_matches("mp-").strip_prefix("pak") else {
        return Maker::Modder;
    };
    let ending = rest.trim_start_matches(|it: char| it.is_ascii_digit());
    match rest[..rest.len() - ending.len()].parse::<u32>() {
        Ok(0) => Maker::Game,
        Ok(1..=6) if ending.starts_with('-') => Maker::Game,
        Ok(_) if ending.starts_with('.') => Maker::LikelyGame,
        _ => Maker::Modder,
    }
}

pub fn maker(archive: &Archive, archives: &[Archive]) -> Maker {
    let folder = folder_of(archive);
    let is_official = is_base_game(&folder)
        || MISSION_PACKS.iter().any(|name| is_named(&folder, name))
        || archives.first().is_some_and(|it| folder_of(it) == folder);
    match is_official {
        true => maker_by_name(&archive.source.location.file_name()),
        false => Maker::Modder,
    }
}

/// Beside the archive that is loaded last, under a name that sorts after every rival's.
pub fn place_for(job: &Job, new: &NewMod) -> Result<PathBuf> {
    let last = job.archives().last();
    let folder = installing::folder_of(last)?;
    let is_doom_3 = last.is_some_and(|it| is_id_tech_4(&it.source.location.file_name()));
    let extension = if is_doom_3 { "pk4" } else { "pk3" };
    Ok(new.free_path(|name| folder.join(winning_name(job, &format!("{name}.{extension}")))))
}

/// Puts before `name` whatever makes it sort after the name of every rival.
fn winning_name(job: &Job, name: &str) -> String {
    let mut name = format!("z_{name}");
    for rival in job.rivals() {
        let rival = &rival.archive.source.location;
        if sort_key(&name) <= sort_key(&rival.file_name()) {
            name = format!("{}_{name}", rival.stem());
        }
    }
    name
}

fn sort_key(name: &str) -> String {
    match is_id_tech_4(name) {
        true => name.to_ascii_lowercase(),
        false => name.to_ascii_uppercase(),
    }
}

pub fn warnings(job: &Job) -> Vec<String> {
    let name = name_in_game(job);
    let warnings = [
        unfit_extension(job, &name),
        unfit_folder(job),
        losing_name(job, &name),
        long_paths(job, &name),
        binary_conf(job, &name),
    ];
    warnings.into_iter().flatten().collect()
}

/// The archive's name, with the extension that the base's archives have.
fn name_in_game(job: &Job) -> String {
    let mut names = job
        .archives()
        .iter()
        .map(|it| it.source.location.file_name());
    let extension = match names.find(|name| is_id_tech(name)) {
        Some(name) if is_id_tech_4(&name) => "pk4",
        Some(_) => "pk3",
        None => return job.file_name().into_owned(),
    };
    let name = Path::new(&*job.file_name()).with_extension(extension);
    name.to_string_lossy().into_owned()
}

fn unfit_extension(job: &Job, name_in_game: &str) -> Option<String> {
    let name = job.file_name();
    let warning = format!("{name}: the game loads no such name; rename it {name_in_game}");
    (!name.eq_ignore_ascii_case(name_in_game)).then_some(warning)
}

/// The game looks in its own folder and in a mod's beside it, both in the install and in the home.
fn unfit_folder(job: &Job) -> Option<String> {
    let base = job.base.filter(|_| !job.is_whole)?;
    let mut folders = base.archives().iter().map(folder_of);
    let game = folders.find(|folder| is_base_game(folder))?;
    let own = job.folder();
    if is_base_game(&own) || is_mod_beside(&own, &game) {
        return None;
    }
    Some(format!(
        "{}: for the game to load it, put it in {}",
        job.file_name(),
        game.display()
    ))
}

fn losing_name(job: &Job, name: &str) -> Option<String> {
    let own_folder = job.folder();
    // A mod's folder wins over the base game's, whatever the names.
    let rival = job.rivals().pop()?.archive;
    let (rival_folder, rival_name) = (folder_of(rival), rival.source.location.file_name());
    if is_mod_beside(&own_folder, &rival_folder) {
        return None;
    }
    if is_mod_beside(&rival_folder, &own_folder) {
        let mod_folder = rival_folder.display();
        return Some(format!(
            "{name}: it loses to {}; put it in {mod_folder}",
            rival.name
        ));
    }
    if sort_key(name) > sort_key(&rival_name) {
        return None;
    }
    let winning = winning_name(job, name);
    Some(format!(
        "{name}: this name loses to {}; rename it {winning}",
        rival.name
    ))
}

fn long_paths(job: &Job, name: &str) -> Option<String> {
    strip_suffix(name, ".pk3")?;
    let long = Vec::from_iter(job.paths().filter(|path| path.len() > LONGEST_PATH));
    Some(format!(
        "Quake III cuts paths at {LONGEST_PATH} bytes, and will not find {}, such as {}",
        counted(long.len(), "file"),
        long.first()?
    ))
}

fn binary_conf(job: &Job, name: &str) -> Option<String> {
    let has_it = job.paths().any(|it| it.eq_ignore_ascii_case("binary.conf"));
    let warning = "Doom 3 takes no assets from an archive that holds binary.conf; \
                   pack the game's code apart";
    let has_assets = job.paths().any(|path| path.contains('/'));
    (is_id_tech_4(name) && has_it && has_assets).then(|| warning.to_owned())
}

fn folder_of(archive: &Archive) -> PathBuf {
    let mut path = archive.absolute_path();
    path.pop();
    path
}

fn is_base_game(folder: &Path) -> bool {
    BASE_GAMES.iter().any(|name| is_named(folder, name))
}

fn is_mod_beside(folder: &Path, game: &Path) -> bool {
    is_base_game(game) && !is_base_game(folder) && folder.parent() == game.parent()
}
