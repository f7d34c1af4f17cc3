//! `pakfs pack`

use std::cell::LazyCell;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::ArgGroup;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use super::reading::Reading;
use super::{Usage, output, recorded, remedy};
use crate::base::draft;
use crate::formats;
use crate::formats::packing::{Compression, Writer};
use crate::pack::{self, Error, Report, Request, Setting};
use crate::volume::Argument;

/// Make a mod from the changes to a game, or an archive from a folder
///
/// For a folder from `pakfs edit`, or with --base, only what differs from the game is packed. An
/// edited view goes back into its original, and what was deleted in the mount is deleted in the game.
#[derive(clap::Args)]
#[command(
    after_help = "\
Examples:
  pakfs pack ~/Mods/Palworld --install                         after `pakfs edit`
  pakfs pack mymod --base ~/Games/Foo --to Mine_P.pak          a patch for that game
  pakfs pack mymod --base texture.pak --whole --to new.pak     that archive, changed
  pakfs pack work --to Mod_P.pak --format unreal --pak-version 11 --compress zlib",
    group(ArgGroup::new("place").args(["to", "install"]).required(true)),
    mut_arg("convert", |flag| flag.hide(true)),
    mut_arg("no_merge", |flag| flag.hide(true).conflicts_with("folder"))
)]
pub struct Args {
    /// The folder to pack; with --base, it holds the changes under the game's paths
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The archive to write
    #[arg(long, value_name = "FILE")]
    to: Option<PathBuf>,
    /// Write the mod where the game loads it, in place of what was installed from DIR before
    #[arg(long, conflicts_with_all = ["whole", "force"])]
    install: bool,
    /// The game that DIR changes, which also gives the defaults below [repeatable] [default: the
    /// game that DIR was last mounted with]
    #[arg(long, value_name = "ARCHIVE", value_hint = clap::ValueHint::AnyPath)]
    base: Vec<OsString>,
    /// Write all of the base with the changes applied, to take its place
    #[arg(long)]
    whole: bool,
    /// The kind of archive
    #[arg(long, value_parser = format_names())]
    format: Option<String>,
    /// How to compress the members [default: none for Unreal, lz4 for Larian, zlib for ZIP]
    #[arg(long, value_name = "CODEC", value_parser = codec_names())]
    compress: Option<Compression>,
    /// The version of the pak: up to 11 for Unreal, where 8 is 8b; 13 for Divinity 2; 18 for
    /// Baldur's Gate 3 [default: 8b or 18]
    #[arg(long, value_name = "N", value_parser = version_names())]
    pak_version: Option<String>,
    /// Where the paths of an Unreal pak start [default: ../../../]
    #[arg(long, value_name = "PATH")]
    mount_point: Option<String>,
    /// Replace FILE if it exists
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    reading: Reading,
}

fn format_names() -> PossibleValuesParser {
    let formats = formats::writers().map(Writer::capabilities);
    PossibleValuesParser::new(formats.map(|it| PossibleValue::new(it.name).help(it.games)))
}

fn version_names() -> PossibleValuesParser {
    PossibleValuesParser::new(formats::writers().flat_map(|writer| writer.capabilities().versions))
}

fn codec_names() -> impl TypedValueParser<Value = Compression> {
    let named = |name: String| {
        let codec = Compression::ALL.iter().find(|codec| codec.name() == name);
        codec.copied().ok_or("no such codec")
    };
    PossibleValuesParser::new(Compression::ALL.iter().map(|codec| codec.name())).try_map(named)
}

impl Args {
    pub fn run(self) -> Result<()> {
        let installs = self.install;
        let request = self.into_request()?;
        draft::remove_on_interrupt()?;
        let pack = if installs { pack::install } else { pack::pack };
        let bar = LazyCell::new(|| output::progress("Packing", 0));
        let outcome = pack(&request, &|done, total| {
            bar.set_length(total);
            bar.set_position(done);
        });
        drop(bar);
        let report = outcome.map_err(report_failure)?;
        print(&report);
        if installs {
            for path in &report.written {
                output::print_path(path)?;
            }
            output::advise(&how_to_remove(&report));
        }
        Ok(())
    }

    /// Takes the game from the folder's record, unless a base or a format alone says what to do.
    fn settle_base(&mut self) -> Result<()> {
        let is_packed_as_it_is = self.format.is_some() && !self.install && !self.whole;
        if is_packed_as_it_is && self.base.is_empty() {
            return Ok(());
        }
        self.folder = recorded::behind_mount(&self.folder)?;
        if !self.base.is_empty() {
            return Ok(());
        }
        let Some((folder, game)) = recorded::around(&self.folder)? else {
            bail!(Usage(why_no_game(&self.folder)));
        };
        self.folder = folder;
        self.base = recorded::apply(game, &mut self.reading);
        Ok(())
    }

    fn into_request(mut self) -> Result<Request> {
        self.settle_base()?;
        let mut request = request(self.folder, &self.base, &self.reading)?;
        let is_chosen =
            |writer: &&dyn Writer| Some(writer.capabilities().name) == self.format.as_deref();
        request.writer = formats::writers().find(is_chosen);
        request.destination = self.to.unwrap_or_default();
        request.settings.version = self.pak_version;
        request.settings.compression = self.compress;
        request.settings.mount_point = self.mount_point;
        request.is_whole = self.whole;
        request.overwrites = self.force;
        Ok(request)
    }
}

fn why_no_game(folder: &Path) -> String {
    let shown = folder.display();
    if folder.is_dir() {
        return format!(
            "{shown}: it has no record of a game; name the game with --base, or pack the folder as it is with --format"
        );
    }
    let mut message = format!("{shown}: there is no such folder");
    let mods = recorded::in_progress().unwrap_or_default();
    if !mods.is_empty() {
        let mods = Vec::from_iter(mods.iter().map(|it| it.to_string_lossy()));
        message += &format!("; the mods in progress are {}", mods.join(", "));
    }
    message
}

pub fn request(folder: PathBuf, base: &[OsString], reading: &Reading) -> Result<Request> {
    let base = base.iter().map(|text| Argument::parse(text));
    let base = base.collect::<Result<_, _>>()?;
    Ok(Request::new(folder, base, reading.options()?))
}

pub fn how_to_remove(report: &Report) -> String {
    let names = report.written.iter().filter_map(|path| path.file_name());
    let names = Vec::from_iter(names.map(|name| name.to_string_lossy()));
    format!(
        "to take the mod out of the game, delete {}",
        names.join(", ")
    )
}

pub fn print(report: &Report) {
    let lists = [
        ("changed", &report.changed),
        ("added", &report.added),
        ("deleted", &report.deleted),
    ];
    for (verb, paths) in lists {
        for path in paths {
            log::info!("{verb}: {path}");
        }
    }
    for (path, reason) in &report.left_out {
        log::info!("left out: {path} ({reason})");
    }
    for path in &report.written {
        log::info!("written: {}", path.display());
    }
    for warning in &report.warnings {
        log::warn!("{warning}{}", remedy::for_warning(warning));
    }
}

/// Prints what comes before the last line of a failure, and gives the error for that line.
pub fn report_failure(error: Error) -> anyhow::Error {
    match &error {
        // The cause is unwrapped, since its kind decides the remedy.
        Error::Input(cause) => return cause.clone().into(),
        Error::UnfitSetting { setting, .. } => {
            return Usage(format!("{}; {error}", formats_for(setting))).into();
        }
        Error::ViewsRefused(refusals) => {
            for (path, cause) in refusals {
                let refusal = anyhow::Error::from(cause.clone());
                output::report(&refusal.context(format!("{path}: this view cannot go back")));
            }
        }
        Error::NothingDiffers { report, .. } => print(report),
        _ => {}
    }
    error.into()
}

/// Names the formats that have a setting.
fn formats_for(setting: &Setting) -> String {
    let flag = match setting {
        Setting::Compression(codec) => format!("--compress {}", codec.name()),
        Setting::Version(version) => format!("--pak-version {version}"),
        Setting::MountPoint => "--mount-point".into(),
    };
    let formats = formats::writers().map(Writer::capabilities);
    let able: Vec<_> = formats
        .filter(|it| setting.suits(it))
        .map(|it| it.name)
        .collect();
    format!("{flag} needs --format {}", able.join(" or "))
}
