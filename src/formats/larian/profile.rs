//! The player's own folder, such as `Larian Studios/Baldur's Gate 3`. It lies apart from the game,
//! and holds `Mods` and `PlayerProfiles`.

use std::fs;
use std::path::{Path, PathBuf};

use crate::base::error::Result;
use crate::source::find_in_any_case;

pub const MODS: &str = "Mods";
/// The folder of the game's own archives, which is not in the player's folder.
pub const DATA: &str = "Data";
const SETTINGS: &str = "modsettings.lsx";

/// The file that says which modules in the folder `mods` are on, if there is one.
///
/// Baldur's Gate 3 has the one profile `Public`. Of Divinity's, the last to have changed counts.
pub fn settings_for(mods: &Path) -> Result<Option<PathBuf>> {
    let players_folder = mods.parent().unwrap_or(mods);
    let Some(profiles) = find_in_any_case(players_folder, "PlayerProfiles")? else {
        return Ok(None);
    };
    if let Some(public) = find_in_any_case(&profiles, &format!("Public/{SETTINGS}"))? {
        return Ok(Some(public));
    }
    let mut found = Vec::new();
    for profile in fs::read_dir(profiles)? {
        if let Some(settings) = find_in_any_case(&profile?.path(), SETTINGS)? {
            found.push((settings.metadata()?.modified()?, settings));
        }
    }
    Ok(found.into_iter().max().map(|(_, settings)| settings))
}
