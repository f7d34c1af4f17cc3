//! `pakfs unmount`

use std::ffi::OsString;

use anyhow::Result;

use super::try_all;
use crate::mount;

const EXAMPLES: &str = "\
Examples:
  pakfs unmount texture.pak
  pakfs unmount ~/Paks/texture
  pakfs unmount texture
  pakfs unmount --all";

/// Unmount by mount point or by archive
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A mount point, an archive that is mounted, or the name of a mount in ~/Paks
    #[arg(
        value_name = "MOUNTPOINT|ARCHIVE",
        required_unless_present = "all",
        value_hint = clap::ValueHint::AnyPath
    )]
    targets: Vec<OsString>,
    /// Unmount all of this user's pakfs mounts
    #[arg(long, conflicts_with = "targets")]
    all: bool,
    /// Detach a busy mount now; programs keep the files that they have open
    #[arg(long)]
    lazy: bool,
    /// Shows a failure as a notification. Dolphin's action has no terminal.
    #[arg(long, hide = true)]
    pub notify: bool,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let outcome = self.unmount();
        if let Err(cause) = mount::clear_leftovers() {
            log::info!("cannot tidy up after other mounts: {cause:#}");
        }
        outcome
    }

    fn unmount(&self) -> Result<()> {
        // All are found first, since two targets may name one mount.
        let mut found = Vec::new();
        if self.all {
            found.push(mount::own_mounts());
        }
        for target in &self.targets {
            found.push(mount::find_mounts(target));
        }
        try_all(found, |mounts| {
            // The newest goes first, since it may be of an archive inside an older one.
            let newest_first = mounts?.into_iter().rev();
            try_all(newest_first, |mount| mount::unmount(&mount, self.lazy))
        })
    }
}
