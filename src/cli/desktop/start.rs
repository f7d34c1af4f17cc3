//! What pakfs offers when it is started from the applications menu.

use std::path::PathBuf;

use anyhow::{Result, bail};

use crate::base::text::printable;
use crate::cli::{edit, recorded};
use crate::desktop::dialog::{Answer, Dialog};
use crate::volume::games;

const TITLE: &str = "pakfs";

pub fn run() -> Result<()> {
    match choose()? {
        Some(path) => edit::Args::of(path).run(),
        None => Ok(()),
    }
}

/// Asks for a folder of changes, or for a game's folder.
fn choose() -> Result<Option<PathBuf>> {
    let mut labels = Vec::new();
    let mut paths = Vec::new();
    for folder in recorded::in_progress()? {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        labels.push(format!("Carry on with the mod {}", printable(&name)));
        paths.push(folder);
    }
    for game in games::installed() {
        labels.push(format!("Edit {}", printable(&game.app.name)));
        paths.push(game.app.folder);
    }
    labels.push("Edit another game's folder".into());

    let number = match Dialog::List(&labels).show(TITLE, "What would you like to do?") {
        Answer::Given(number) => number.trim().parse::<usize>(),
        Answer::Cancelled => return Ok(None),
        Answer::NoProgram => bail!("no dialog could be shown; that takes zenity or kdialog"),
    };
    // Nothing was selected.
    let Ok(number) = number else { return Ok(None) };
    let ask_for_folder = || {
        Dialog::Folder
            .show("The game's folder", "")
            .given()
            .map(PathBuf::from)
    };
    Ok(paths.get(number).cloned().or_else(ask_for_folder))
}
