//! What packing did, and what users should know of the result.

use std::fmt;
use std::path::PathBuf;

use crate::base::text::counted;

#[derive(Debug, Default)]
pub struct Report {
    /// The archive, and then the files that belong with it.
    pub written: Vec<PathBuf>,
    /// These three are paths of the game, and empty without a base.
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

    pub(super) fn leave_out(&mut self, paths: &[String], reason: &'static str) {
        let with_reason = paths.iter().map(|path| (path.clone(), reason));
        self.left_out.extend(with_reason);
    }
}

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
        "{} left out as unchanged, since {archive} supplies the same: {paths}; \
         if that is no patch of the game's own, take it out of the game and pack again",
        .paths.counted("file")
    )]
    SuppliedByPatch { archive: String, paths: Paths },
    #[error("{archive} is a mod, and the patch has {} from it: {paths}", .paths.counted("file"))]
    TakenFromMod { archive: String, paths: Paths },
    #[error("the game has changed {0} since you did, and the mod may undo that; compare the two")]
    Updated(Paths),
    #[error("left out as unchanged, although the game has another version by now: {0}")]
    Outdated(Paths),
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
    /// What a converter says of an edited view.
    #[error("{path}: {message}")]
    View { path: String, message: String },

    #[error(
        "no path fits the base's layout, so the game may use none of the files: \
         the folder has {path}, and the base {example}"
    )]
    Misfit { path: String, example: String },
    #[error(
        "{path}: the game will still find it in {archive}; move the old archives out of the game"
    )]
    DeletionWithoutEffect { path: String, archive: String },
    #[error("{games} is not known to load an extra archive")]
    LoadsNoPatches { games: &'static str },
    /// What the writer says of the archive.
    #[error("{0}")]
    Writer(String),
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
