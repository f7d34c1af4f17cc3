//! What packing did, and what users should know of the result.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use crate::base::text::counted;
use crate::formats::converter::TakenBack;

#[derive(Debug, Default)]
pub struct Report {
    /// The archive, and then the files that belong with it.
    pub written: Vec<PathBuf>,
    /// `changed`, `added` and `deleted` have paths of the game, and are empty without a base.
    pub changed: Vec<String>,
    pub added: Vec<String>,
    pub deleted: Vec<String>,
    /// Each file of the folder that is not in the archive, with the reason.
    pub left_out: Vec<(String, &'static str)>,
    pub warnings: Vec<Warning>,
}

impl Report {
    pub(super) fn warn(&mut self, warning: Warning) {
        self.warnings.push(warning);
    }

    /// Warns of `paths`, unless there are none.
    pub(super) fn warn_of(&mut self, paths: Vec<String>, warning: impl FnOnce(Paths) -> Warning) {
        if !paths.is_empty() {
            self.warn(warning(Paths(paths)));
        }
    }

    /// Takes paths, each after the name of an archive, and gives one warning for each archive.
    pub(super) fn warn_by_archive<'a>(
        &mut self,
        paths: impl IntoIterator<Item = (&'a str, String)>,
        warning: fn(String, Paths) -> Warning,
    ) {
        let mut by_archive: BTreeMap<&str, Vec<String>> = BTreeMap::new();
        for (archive, path) in paths {
            by_archive.entry(archive).or_default().push(path);
        }
        for (archive, paths) in by_archive {
            self.warn(warning(archive.to_owned(), Paths(paths)));
        }
    }

    /// Passes on what a converter says of the view at `path`.
    pub(super) fn warn_of_view(&mut self, path: &str, taken: &TakenBack) {
        for message in &taken.warnings {
            self.warn(Warning::Other(format!("{path}: {message}")));
        }
    }

    pub(super) fn leave_out(&mut self, paths: &[String], reason: &'static str) {
        let with_reason = paths.iter().map(|path| (path.clone(), reason));
        self.left_out.extend(with_reason);
    }
}

/// Where a warning has a `String` before its paths, that is the name of an archive.
#[derive(Debug, thiserror::Error)]
pub enum Warning {
    #[error("{} of a killed pakfs left out, such as {}", .0.counted("unfinished file"), .0.0[0])]
    Drafts(Paths),
    #[error("{} left out: {}", .0.counted("backup or temporary file"), .0)]
    Clutter(Paths),
    #[error("this format cannot hold empty folders: {} left out: {}", .0.0.len(), .0)]
    EmptyFolders(Paths),
    #[error("{} left out, which mark as deleted: {}", .0.counted("whiteout"), .0)]
    WhiteoutsWithoutBase(Paths),
    #[error("{} named like a view, which no game loads: {}", .0.counted("file"), .0)]
    ViewsWithoutBase(Paths),

    #[error("{0}: taken for an earlier version of this patch, and so not as part of the base")]
    EarlierVersion(String),
    #[error(
        "{} left out as unchanged, since {} supplies the same: {}; \
         if that is no patch of the game's own, take it out of the game and pack again",
        .1.counted("file"), .0, .1
    )]
    SuppliedByPatch(String, Paths),
    #[error(
        "{} packed although {} supplies the same: {}; \
         if that is another mod's work, remove it from your folder",
        .1.counted("file"), .0, .1
    )]
    SameAsMod(String, Paths),
    #[error("{} is a mod, and the patch has {} from it: {}", .0, .1.counted("file"), .1)]
    TakenFromMod(String, Paths),
    #[error("the game has changed {0} since you did, and the mod may undo that; compare the two")]
    Updated(Paths),
    #[error("left out as unchanged, although the game has another version by now: {0}")]
    Outdated(Paths),
    #[error("an earlier version is still in the game; to take it out, delete {0}")]
    StillInstalled(Paths),
    #[error("the archive also holds the files of installed mods: {0}")]
    HoldsMods(Paths),

    #[error("{path}: no game loads this file; to change {asset}, {advice}")]
    Misnamed {
        path: String,
        asset: String,
        advice: String,
    },
    #[error("{0}: the edit is lost, since the original's format cannot hold the difference")]
    EditLost(String),
    #[error("{0}: its transparency is lost, since the original's format has none")]
    TransparencyLost(String),

    #[error(
        "no path fits the base's layout, so the game may use none of the files: \
         the folder has {path}, and the base {example}"
    )]
    Misfit { path: String, example: String },
    #[error("{1}: the game will still find it in {0}; move that archive out of the game")]
    DeletionWithoutEffect(String, Paths),
    #[error(
        "{0} can override your change to {1}; move that archive out of the game, or make a patch"
    )]
    Overridden(String, Paths),
    #[error("this format and version cannot delete, so the base's records no longer hide {0}")]
    DeleteRecordsLost(Paths),
    #[error("{games} is not known to load an extra archive")]
    LoadsNoPatches { games: &'static str },
    /// What a converter says of a view, or the writer of the archive.
    #[error("{0}")]
    Other(String),
}

/// One path or more. A message names the first few.
#[derive(Debug)]
pub struct Paths(pub Vec<String>);

impl Paths {
    fn counted(&self, noun: &str) -> String {
        counted(self.0.len(), noun)
    }
}

impl fmt::Display for Paths {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        const NAMED: usize = 8;
        let (named, others) = self.0.split_at(NAMED.min(self.0.len()));
        write!(out, "{}", named.join(", "))?;
        if !others.is_empty() {
            write!(out, " and {} more", others.len())?;
        }
        Ok(())
    }
}
