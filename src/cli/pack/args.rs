//! The command line of `pakfs pack`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::ArgGroup;
use clap::builder::{PossibleValue, PossibleValuesParser};

use crate::base::places;
use crate::cli::Usage;
use crate::cli::reading::Reading;
use crate::formats;
use crate::formats::packing::{Settings, Traits, Writer};

/// Make an archive from a folder, or a patch from the changes to a game
///
/// With --base, only what differs from the game is packed, an edited PNG view goes back into its
/// texture, and what was deleted in a mount with --changes is deleted in the game.
#[derive(clap::Args)]
#[command(
    after_help = "\
Examples:
  pakfs pack mymod --base ~/Games/Foo --to Mine_P.pak          a patch for that game
  pakfs pack mymod --base texture.pak --whole --to new.pak     that archive, changed
  pakfs pack work --to Mod_P.pak --format unreal --pak-version 11 --compress zlib",
    group(ArgGroup::new("kind").args(["format", "base"]).multiple(true).required(true)),
    mut_arg("convert", |flag| flag.hide(true)),
    mut_arg("no_merge", |flag| flag.hide(true).conflicts_with("folder"))
)]
pub struct Args {
    /// The folder to pack; with --base, it holds the changes under the game's paths
    #[arg(value_name = "DIR")]
    pub(super) folder: PathBuf,
    /// The archive to write
    #[arg(long, value_name = "FILE")]
    pub(super) to: PathBuf,
    /// The game that DIR changes, which also gives the defaults below [repeatable]
    #[arg(long, value_name = "ARCHIVE", value_hint = clap::ValueHint::AnyPath)]
    pub(super) base: Vec<OsString>,
    /// Write all of the base with the changes applied, to take its place
    #[arg(long, requires = "base")]
    pub(super) whole: bool,
    /// The kind of archive
    #[arg(long, value_parser = format_names())]
    format: Option<String>,
    /// How to compress the members of an Unreal pak [default: none]
    #[arg(long, value_name = "CODEC")]
    compress: Option<Compression>,
    /// The version of an Unreal pak; 8 is 8b [default: 8b]
    #[arg(long, value_name = "N", value_parser = version_names())]
    pak_version: Option<String>,
    /// Where the paths of an Unreal pak start [default: ../../../]
    #[arg(long, value_name = "PATH")]
    mount_point: Option<String>,
    /// Replace FILE if it exists
    #[arg(long)]
    pub(super) force: bool,
    #[command(flatten)]
    pub(super) reading: Reading,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Compression {
    Zlib,
    None,
}

fn format_names() -> PossibleValuesParser {
    let traits = formats::writers().map(Writer::traits);
    let values = traits.map(|traits| PossibleValue::new(traits.name).help(traits.games));
    PossibleValuesParser::new(values)
}

fn version_names() -> PossibleValuesParser {
    PossibleValuesParser::new(formats::writers().flat_map(|writer| writer.traits().versions))
}

impl Args {
    /// The writer that `--format` names.
    pub(super) fn writer(&self) -> Option<&'static dyn Writer> {
        let name = self.format.as_deref()?;
        formats::writers().find(|writer| writer.traits().name == name)
    }

    pub(super) fn settings(&self) -> Settings {
        Settings {
            version: self.pak_version.clone(),
            compress: self.compress.map(|choice| choice == Compression::Zlib),
            mount_point: self.mount_point.clone(),
            encoding: self.reading.encoding,
        }
    }

    pub(super) fn check_flags(&self, traits: &Traits) -> Result<()> {
        if self.compress == Some(Compression::Zlib) {
            require("--compress", traits, |traits| traits.can_compress)?;
        }
        if self.pak_version.is_some() {
            require("--pak-version", traits, |traits| {
                !traits.versions.is_empty()
            })?;
        }
        if self.mount_point.is_some() {
            require("--mount-point", traits, |traits| traits.has_mount_point)?;
        }
        Ok(())
    }

    /// Whether the archive goes into a game's folder that is the base.
    pub(super) fn writes_into_base_folder(&self) -> bool {
        let destination = places::resolve(&self.to);
        let folders = self.base.iter().map(Path::new).filter(|base| base.is_dir());
        let mut folders = folders.map(places::resolve);
        folders.any(|folder| destination.starts_with(folder))
    }

    pub(super) fn check_destination(&self) -> Result<()> {
        let shown = self.to.display();
        if self.to.metadata().is_ok_and(|existing| !existing.is_file()) {
            bail!("{shown}: not a regular file; name the archive to write");
        }
        if self.to.symlink_metadata().is_ok() && !self.force {
            bail!("{shown}: it already exists; --force replaces it");
        }
        Ok(())
    }
}

/// Refuses `flag` unless the `chosen` format takes it, and names the formats that do.
fn require(flag: &str, chosen: &Traits, takes_it: fn(&Traits) -> bool) -> Result<()> {
    if takes_it(chosen) {
        return Ok(());
    }
    let able = formats::writers()
        .map(Writer::traits)
        .filter(|traits| takes_it(traits));
    let names: Vec<_> = able.map(|traits| traits.name).collect();
    bail!(Usage(format!(
        "{flag} needs --format {}; {} has no such setting",
        names.join(" or "),
        chosen.name
    )))
}
