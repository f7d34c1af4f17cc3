//! The installed games that have archives which pakfs reads, and finding one by its name.
//!
//! A game may have a hundred thousand files, so none is walked. Each format names the places where
//! its games keep their archives, and only those folders are listed.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::base::error::{Result, fail};
use crate::base::{names, threads};
use crate::formats::{self, FORMATS, Format};
use crate::source::Source;
use crate::source::steam::{self, App};

/// So many of the largest archives in each place are opened to tell their format.
const SAMPLED: usize = 3;

pub struct Game {
    pub app: App,
    pub format: &'static dyn Format,
}

/// In the order of their names.
pub fn installed() -> Vec<Game> {
    with_archives(steam::apps())
}

/// The folder of the game with this id, this name, or this part of a name.
pub fn folder_of(wanted: &str) -> Result<PathBuf> {
    let folded = names::folded(wanted.trim());
    let is_exact = |app: &App| app.id.to_string() == folded || names::folded(&app.name) == folded;
    let mut apps = steam::apps();
    if apps.iter().any(is_exact) {
        apps.retain(is_exact);
    } else {
        apps.retain(|app| !folded.is_empty() && names::folded(&app.name).contains(&folded));
    }
    // A game that keeps its archives in an unusual place can still be opened.
    if let [app] = &apps[..] {
        return Ok(app.folder.clone());
    }
    match &with_archives(apps)[..] {
        [] => fail!(
            NoSuchGame,
            "steam:{wanted}: Steam has installed no such game"
        ),
        [game] => Ok(game.app.folder.clone()),
        several => {
            let describe = |game: &Game| format!("{} (steam:{})", game.app.name, game.app.id);
            let described = Vec::from_iter(several.iter().map(describe));
            fail!(
                NoSuchGame,
                "steam:{wanted}: this fits {}",
                described.join(", and ")
            )
        }
    }
}

fn with_archives(apps: Vec<App>) -> Vec<Game> {
    let games = threads::map(apps, threads::cores(), |app| {
        let format = format_in(&app.folder)?;
        Some(Game { app, format })
    });
    let mut games: Vec<Game> = games.into_iter().flatten().collect();
    games.sort_by(|a, b| names::compare(&a.app.name, &b.app.name).then(a.app.id.cmp(&b.app.id)));
    games
}

/// Chooses among several families as a mount of the folder does.
fn format_in(game: &Path) -> Option<&'static dyn Format> {
    let patterns = FORMATS.iter().flat_map(|format| format.usual_places());
    let patterns = BTreeSet::from_iter(patterns);
    let places = patterns
        .into_iter()
        .flat_map(|pattern| expand(game, pattern));
    let mut found = Vec::new();
    for place in places {
        for (size, path) in largest_archives(&place) {
            if let Ok(format) = Source::local(&path).and_then(|source| formats::recognise(&source))
            {
                found.push((FORMATS[format], size));
            }
        }
    }
    let best = found
        .into_iter()
        .min_by_key(|(format, size)| (format.standing(), Reverse(*size)));
    best.map(|(format, _)| format)
}

/// The folders that fit a pattern such as `*/Content/Paks`.
fn expand(game: &Path, pattern: &str) -> Vec<PathBuf> {
    let mut folders = vec![game.to_owned()];
    for name in pattern.split_terminator('/') {
        folders = match name {
            "*" => folders.iter().flat_map(|it| subfolders(it)).collect(),
            _ => folders
                .iter()
                .map(|it| it.join(name))
                .filter(|it| it.is_dir())
                .collect(),
        };
    }
    folders
}

fn entries(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

fn subfolders(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let may_be_folder = |entry: &fs::DirEntry| entry.file_type().is_ok_and(|kind| !kind.is_file());
    entries(folder)
        .filter(may_be_folder)
        .map(|entry| entry.path())
}

fn largest_archives(folder: &Path) -> Vec<(u64, PathBuf)> {
    let mut archives = Vec::new();
    for path in entries(folder).map(|entry| entry.path()) {
        if formats::has_archive_extension(&path)
            && let Ok(metadata) = path.metadata()
            && metadata.is_file()
        {
            archives.push((metadata.len(), path));
        }
    }
    archives.sort_by(|a, b| b.cmp(a));
    archives.truncate(SAMPLED);
    archives
}
