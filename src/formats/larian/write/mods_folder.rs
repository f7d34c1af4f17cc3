//! Finds the folder `Mods`, which lies in Proton's prefix or in the home, and not with the game.

use std::path::{Path, PathBuf};

use super::version::LspkVersion;
use crate::base::error::{Result, fail};
use crate::base::places;
use crate::formats::larian::profile::MODS;
use crate::formats::packing::{Job, installing};
use crate::source::steam;

const BALDURS_GATE: &str = "Larian Studios/Baldur's Gate 3";
const DIVINITY: &str = "Larian Studios/Divinity Original Sin 2 Definitive Edition";
const FLATPAK: &str = ".var/app/com.valvesoftware.Steam";

pub fn find(job: &Job) -> Result<PathBuf> {
    let largest = job.archives().iter().max_by_key(|it| it.source.len());
    let data = installing::folder_of(largest)?;
    let players_folder = match LspkVersion::of(job) {
        LspkVersion::V13 => {
            proton_user(&data, 435_150).map(|it| it.join("Documents").join(DIVINITY))
        }
        LspkVersion::V18 => of_baldurs_gate(&data)?,
    };
    let Some(players_folder) = players_folder else {
        fail!(
            Unsupported,
            "the game has no folder for mods until Steam has started it once"
        );
    };
    installing::subfolder(&players_folder, MODS)
}

/// Steam installs either build, and the folders of the other one may be left over.
fn of_baldurs_gate(data: &Path) -> Result<Option<PathBuf>> {
    let data_home = match data.ancestors().find(|it| it.ends_with(FLATPAK)) {
        Some(flatpak) => flatpak.join(".local/share"),
        None => places::xdg("XDG_DATA_HOME", ".local/share")?,
    };
    let native = data_home.join(BALDURS_GATE);
    if data.with_file_name("bin/bg3").is_file() {
        return Ok(Some(native));
    }
    let in_prefix =
        proton_user(data, 1_086_940).map(|it| it.join("AppData/Local").join(BALDURS_GATE));
    Ok(in_prefix.or(native.is_dir().then_some(native)))
}

/// The home in a game's prefix. A Steam Deck keeps that on its own disk, whatever the game's library.
fn proton_user(data: &Path, app: u32) -> Option<PathBuf> {
    let mut folders = data.ancestors();
    let own = folders.find(|it| places::is_named(it, "steamapps"));
    let others = steam::libraries()
        .into_iter()
        .map(|it| it.join("steamapps"));
    let libraries = own.map(Path::to_owned).into_iter().chain(others);
    let mut prefixes = libraries.map(|it| it.join(format!("compatdata/{app}/pfx")));
    Some(
        prefixes
            .find(|it| it.is_dir())?
            .join("drive_c/users/steamuser"),
    )
}
