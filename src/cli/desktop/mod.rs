//! `pakfs desktop`

mod mods;
mod start;

use std::path::PathBuf;

use anyhow::Result;

use super::output;
use crate::desktop;

/// Add pakfs to this user's file managers, or take it out again
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  pakfs desktop install\n  pakfs desktop remove")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Open archives on a double click, and add to the menus of Thunar, Dolphin and Nautilus
    #[command(after_help = "Example:\n  pakfs desktop install")]
    Install,
    /// Undo what `install` did
    #[command(after_help = "Example:\n  pakfs desktop remove")]
    Remove,
    /// Offer the installed games and the mods in progress, as the applications menu does
    #[command(hide = true, after_help = "Example:\n  pakfs desktop start")]
    Start,
    /// Install a mod, with dialogs
    #[command(
        hide = true,
        after_help = "Example:\n  pakfs desktop install-mod ~/Mods/Foo"
    )]
    InstallMod { folder: PathBuf },
    /// Pack a mod into a file, with dialogs
    #[command(
        hide = true,
        after_help = "Example:\n  pakfs desktop save-mod ~/Mods/Foo"
    )]
    SaveMod { folder: PathBuf },
}

impl Args {
    /// The title for a failure of an action that a menu starts.
    pub fn title_of_failure(&self) -> Option<&'static str> {
        match self.action {
            Action::Install | Action::Remove => None,
            Action::Start => Some("Cannot edit the game"),
            Action::InstallMod { .. } => Some("Cannot install the mod"),
            Action::SaveMod { .. } => Some("Cannot save the mod"),
        }
    }

    pub fn run(self) -> Result<()> {
        let files = match self.action {
            Action::Install => desktop::install()?,
            Action::Remove => desktop::remove()?,
            Action::Start => return start::run(),
            Action::InstallMod { folder } => return mods::install(&folder),
            Action::SaveMod { folder } => return mods::save(&folder),
        };
        if files.is_empty() {
            log::warn!("there is nothing to remove");
        }
        for file in files {
            output::print_path(&file)?;
        }
        Ok(())
    }
}
