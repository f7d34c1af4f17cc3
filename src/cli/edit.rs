//! `pakfs edit`

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::mount::Editing;
use super::reading::{Archives, Reading};
use super::{Usage, asking, open, output, recorded};
use crate::base::text::shell_word;
use crate::desktop::dialog;
use crate::pack;
use crate::volume::Volume;

const EXAMPLES: &str = "\
Examples:
  pakfs edit steam:Palworld
  pakfs edit ~/Games/Foo --changes mymod
  pakfs edit ~/Mods/Palworld              carry on with that mod";

/// Show a game as a folder in which editors can save, to make a mod of it
///
/// What you save lands in ~/Mods/<the game's name>, or in the folder that --changes names. The
/// game's own files are never written to. `pakfs pack DIR --install` then makes the mod.
#[derive(clap::Args)]
#[command(
    after_help = EXAMPLES,
    mut_arg("arguments", |it| it.required(false).required_unless_present("changes"))
)]
pub struct Args {
    #[command(flatten)]
    editing: Editing,
    #[command(flatten)]
    archives: Archives,
}

impl Args {
    /// Edits a game, or carries on with a folder of changes.
    pub fn of(path: PathBuf) -> Self {
        Self {
            editing: Editing::default(),
            archives: Archives {
                arguments: vec![path.into()],
                reading: Reading::default(),
            },
        }
    }

    pub fn run(mut self) -> Result<()> {
        let folder = self.settle_folder()?;
        self.editing.changes = Some(folder.clone());
        self.archives.reading.convert = true;
        let mut request = open::request(&self.archives, &self.editing)?;
        if asking::lacks_terminal()
            && dialog::has_display()
            && open::being_edited(&request)?.is_none()
        {
            let open = |options: &_| Ok(Volume::open(self.archives.sources(options)?, options)?);
            let volume = asking::until_readable(&mut request.volume, open)?;
            let chosen = asking::for_mappings(&volume, &mut request.volume);
            request.mappings = chosen.or(request.mappings);
        }
        let point = open::mount(&mut request)?;
        // The mount is of use even where there is no file manager.
        if let Err(error) = open::show(&point) {
            log::warn!("{error:#}");
        }
        open::notify_of_warnings();
        advise_how_to_pack(&pack::Request::new(
            folder,
            request.arguments,
            request.volume,
        ));
        Ok(())
    }

    /// Finds the folder of changes, and takes the game from its record where none is named.
    fn settle_folder(&mut self) -> Result<PathBuf> {
        let named = match (&self.archives.arguments[..], &self.editing.changes) {
            ([only], None) => recorded::behind_mount(Path::new(only))?,
            ([], Some(folder)) => folder.clone(),
            (_, Some(folder)) => return self.with_options_of(folder.clone()),
            (_, None) => PathBuf::new(),
        };
        if let Some(game) = recorded::game_of(&named)? {
            self.archives.arguments = recorded::apply(game, &mut self.archives.reading);
            return Ok(named);
        }
        if self.archives.arguments.is_empty() {
            bail!(Usage(format!(
                "{}: it has no record of its game, so name the game too",
                named.display()
            )));
        }
        self.with_options_of(recorded::default_folder(&self.archives.parsed()?)?)
    }

    /// The same game needs the key file and the mappings that it needed last time.
    fn with_options_of(&mut self, folder: PathBuf) -> Result<PathBuf> {
        let archives = Vec::from_iter(self.archives.parsed()?.iter().map(|it| it.absolute()));
        if let Some(game) = recorded::game_of(&folder)?.filter(|game| game.archives == archives) {
            recorded::apply(game, &mut self.archives.reading);
        }
        Ok(folder)
    }
}

/// Not every game has a place for mods, so this opens the game again to find a command that works.
fn advise_how_to_pack(request: &pack::Request) {
    // The mount has warned of all that is wrong with the game, and of a format without a writer.
    let Ok(suggestion) = output::silently(|| pack::suggest(request)) else {
        return;
    };
    let folder = shell_word(&request.folder.to_string_lossy());
    let file = shell_word(&suggestion.request.destination.to_string_lossy());
    let advice = if suggestion.can_install {
        format!("`pakfs pack {folder} --install` makes the mod")
    } else if suggestion.request.is_whole && suggestion.has_several_archives {
        format!(
            "`pakfs pack {folder} --base ARCHIVE --whole --to {file}` makes a replacement for one ARCHIVE of the game"
        )
    } else if suggestion.request.is_whole {
        format!("`pakfs pack {folder} --whole --to {file}` makes an archive to replace the game's")
    } else {
        format!("`pakfs pack {folder} --to {file}` makes the mod, for you to put into the game")
    };
    output::advise(&format!("when you have saved your changes, {advice}"));
}
