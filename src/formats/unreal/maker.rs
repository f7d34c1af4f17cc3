//! Tells a game's own archives from those of mods.

use std::path::Path;

use crate::archive::Archive;
use crate::base::text::strip_suffix;
use crate::formats::packing::Maker;

/// Epic's tools name a patch after the archive that it patches, and put it beside that one. Mods have
/// names of their own that end in `_P`, or lie in a folder such as `~mods`.
pub fn of(archive: &Archive, archives: &[Archive]) -> Maker {
    let path = archive.source.location.absolute();
    if is_in_folder_of_mods(&path) {
        return Maker::Modder;
    }
    let Some(patched) = strip_suffix(without_extension(&path), "_P") else {
        return Maker::Game;
    };
    let unnumbered = patched.trim_end_matches(|it: char| it.is_ascii_digit());
    let stems = [Some(patched), unnumbered.strip_suffix('_')];
    let is_patched = |other: &Archive| {
        let other = other.source.location.absolute();
        stems.contains(&Some(without_extension(&other)))
    };
    if archives.iter().any(is_patched) {
        Maker::LikelyGame
    } else {
        Maker::Modder
    }
}

fn is_in_folder_of_mods(path: &str) -> bool {
    let path = path.to_lowercase();
    let below_paks = path.rsplit_once("/paks/").map(|(_, rest)| rest);
    let folder = Path::new(&path).parent().and_then(Path::to_str);
    below_paks.is_some_and(|rest| rest.contains('/'))
        || folder.is_some_and(|it| it.ends_with("mods"))
}

fn without_extension(path: &str) -> &str {
    path.rsplit_once('.').map_or(path, |(stem, _)| stem)
}
