//! Tells a game's own archives from mods.
//!
//! A game keeps its own in `Data`, and its languages below that in `Localization`. Mods belong in
//! the player's folder `Mods`. Some are put into `Data` too, where they need a raised priority to win.

use std::path::{Path, PathBuf};

use crate::archive::Archive;
use crate::base::places;
use crate::formats::larian::members::layout_of;
use crate::formats::larian::profile::{DATA, MODS};
use crate::formats::packing::Maker;

/// The games' own archives that build on others, and so may have a raised priority.
const GAMES_OWN: [&str; 6] = ["game", "gustav", "gustavx", "origins", "shared", "engine"];

pub fn of(archive: &Archive, archives: &[Archive]) -> Maker {
    let is_in_mods = |it: &Archive| places::is_named(&folder_of(it), MODS);
    let first = archives.iter().find(|it| !is_in_mods(it));
    let Some(first) = first.filter(|_| !is_in_mods(archive)) else {
        return Maker::Modder;
    };
    let folder = folder_of(archive);
    let mut nearest = folder.ancestors().take(2);
    if nearest.any(|it| places::is_named(it, "Localization")) {
        return Maker::Game;
    }
    if folder != folder_of(first) && !places::is_named(&folder, DATA) {
        return Maker::Modder;
    }

    let name = archive.source.location.file_name().to_lowercase();
    let first_word = name.split(['.', '_']).next().unwrap_or_default();
    let priority = |it| layout_of(it).map(|layout| layout.priority);
    if name.starts_with("patch") {
        Maker::LikelyGame
    } else if priority(archive) <= priority(first) || GAMES_OWN.contains(&first_word) {
        Maker::Game
    } else {
        Maker::Modder
    }
}

/// The path is empty for an archive on a server.
fn folder_of(archive: &Archive) -> PathBuf {
    let path = archive.source.location.path();
    let folder = path.map(|path: &Path| path.with_file_name("."));
    folder.map(|it| places::resolve(&it)).unwrap_or_default()
}
