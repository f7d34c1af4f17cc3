//! `pakfs cat`

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;

use anyhow::{Result, anyhow, bail};

use super::Usage;
use super::reading::{Archives, Reading};
use crate::base::{names, process};
use crate::volume::{Kind, Volume};

/// Write one file, or one converted view, to standard output
#[derive(clap::Args)]
#[command(
    override_usage = "pakfs cat [OPTIONS] <ARCHIVE>... <PATH>",
    after_help = "\
Examples:
  pakfs cat ~/Games/Foo Foo/Config/DefaultGame.ini
  pakfs cat pak0.pak gfx/conback.lmp.png > conback.png"
)]
pub struct Args {
    /// Each a .pak file, a game's folder, an http(s) URL, or @LIST; and last the PATH, as
    /// `pakfs list` prints it, in any case of letters
    // One list, since clap would take an archive that an option follows for the path.
    #[arg(value_name = "ARCHIVE", required = true, value_hint = clap::ValueHint::AnyPath)]
    arguments: Vec<OsString>,
    #[command(flatten)]
    reading: Reading,
}

impl Args {
    pub fn run(mut self) -> Result<()> {
        let path = self.arguments.pop().unwrap_or_default();
        let path = path.to_string_lossy();
        if self.arguments.is_empty() {
            let advice = "give an archive, and then a path that `pakfs list` prints for it";
            bail!(Usage(advice.into()));
        }
        // Whoever names a view wants it, and a view never hides a real file.
        self.reading.convert = true;
        let archives = Archives {
            arguments: self.arguments,
            reading: self.reading,
        };
        let volume = archives.volume()?;

        let Some((item, attributes)) = volume.find(&path)? else {
            return Err(not_found(&volume, &path));
        };
        if attributes.kind == Kind::Folder {
            bail!("{path}: it is a folder; `pakfs extract` copies many files");
        }
        process::release_free_memory();
        // The standard library's own handle would cut each piece at its last line end.
        let mut out = File::from(io::stdout().as_fd().try_clone_to_owned()?);
        volume.read_whole(item, attributes.size, |piece| -> Result<()> {
            Ok(out.write_all(piece)?)
        })
    }
}

/// People often leave out the folders, so this points to a file of the same name.
fn not_found(volume: &Volume, path: &str) -> anyhow::Error {
    if let Some(reason) = volume.why_no_view(path) {
        return anyhow!("{path}: {reason}");
    }
    let tree = &volume.tree;
    let name = path.rsplit(names::is_separator).next().unwrap_or(path);
    let has_that_name = |&id: &_| names::compare(tree.name(id), name).is_eq();
    let advice = match tree.files().find(has_that_name) {
        Some(id) => format!("did you mean {}?", tree.path(id)),
        None => "`pakfs list --convert` prints what there is".into(),
    };
    anyhow!("{path}: no archive has this file; {advice}")
}
