//! `pakfs desktop`

use anyhow::Result;

use super::output;
use crate::desktop;

/// Add pakfs to this user's file managers, or take it out again
#[derive(clap::Args)]
#[command(after_help = "Example:\n  pakfs desktop install")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Open .pak files on a double click, and give Dolphin an Unmount action
    Install,
    /// Undo what `install` did
    Remove,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let files = match self.action {
            Action::Install => desktop::install()?,
            Action::Remove => desktop::remove()?,
        };
        if files.is_empty() {
            log::warn!("there is nothing to remove");
        }
        Ok(files.iter().try_for_each(|file| output::print_path(file))?)
    }
}
