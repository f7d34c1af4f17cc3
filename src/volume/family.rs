//! A game's folder holds one family of archives. Others in it belong to launchers and tools.

use std::collections::{BTreeMap, BTreeSet};

use super::game_folder::{self, GameFolder};
use super::inputs::Input;
use crate::base::error::Result;
use crate::base::text::counted;
use crate::formats::{FORMATS, Format, ReadOptions, Standing, has_extension_of, names_under};
use crate::source::Source;

/// An open file, and what its content says about its format.
pub struct Candidate {
    pub input: Input,
    pub source: Source,
    /// The format's place in [`FORMATS`], or why no format reads the file.
    pub format: Result<usize>,
}

impl Candidate {
    /// The file's format, if its name has one of that format's extensions.
    fn family(&self) -> Option<usize> {
        let format = *self.format.as_ref().ok()?;
        self.is_named_like(FORMATS[format]).then_some(format)
    }

    fn is_named_like(&self, format: &dyn Format) -> bool {
        has_extension_of(format, &self.input.location.file_name())
    }

    fn is_ignored_by(&self, format: &dyn Format, folder: &GameFolder) -> bool {
        let path = self.input.location.path();
        path.is_some_and(|path| format.ignores(&names_under(&folder.path, path)))
    }

    /// The size of all the archive's parts, or of this file alone if its table cannot be read.
    fn bytes(&self, format: usize) -> u64 {
        match FORMATS[format].read(&self.source, &ReadOptions::default()) {
            Ok(table) => table.contents.parts.iter().map(Source::len).sum(),
            Err(_) => self.source.len(),
        }
    }
}

/// Leaves out what the game of each folder would not load. Files that were named all stay.
pub fn choose(candidates: Vec<Candidate>) -> Vec<Candidate> {
    let mut chosen = Vec::new();
    for (folder, run) in game_folder::runs(candidates, |file| &file.input.game_folder) {
        chosen.extend(match folder {
            Some(folder) => choose_in(&folder, run),
            None => run,
        });
    }
    chosen
}

fn choose_in(folder: &GameFolder, candidates: Vec<Candidate>) -> Vec<Candidate> {
    let families = families_to_load(&candidates);
    let Some(&first) = families.first() else {
        return candidates;
    };
    let mut chosen = Vec::new();
    let mut others = Vec::new();
    for candidate in candidates {
        let formats = || families.iter().map(|&family| FORMATS[family]);
        let is_ignored = formats().any(|format| candidate.is_ignored_by(format, folder));
        let is_named_right = formats().any(|format| candidate.is_named_like(format));
        let other_family = candidate.family().filter(|it| !families.contains(it));
        if !is_ignored && let Some(family) = other_family {
            others.push((candidate, family));
        } else if !is_ignored && is_named_right {
            // This keeps a file that was not recognised, too. It may be a patch that is cut short.
            chosen.push(candidate);
        } else {
            log::info!("skipping {}", candidate.input.location.shown());
        }
    }
    warn_of_others(folder, FORMATS[first], &others);
    chosen
}

fn families_to_load(candidates: &[Candidate]) -> BTreeSet<usize> {
    let mut families: BTreeSet<usize> = candidates.iter().filter_map(Candidate::family).collect();
    let standing = |family: &usize| FORMATS[*family].standing();
    let best = families.iter().map(standing).min();
    families.retain(|family| Some(standing(family)) == best);
    if best == Some(Standing::First) || families.len() <= 1 {
        return families;
    }
    let mut bytes = BTreeMap::<usize, u64>::new();
    for candidate in candidates {
        if let Some(family) = candidate.family().filter(|it| families.contains(it)) {
            *bytes.entry(family).or_default() += candidate.bytes(family);
        }
    }
    let largest = bytes.into_iter().max_by_key(|&(_, bytes)| bytes);
    largest.map(|(family, _)| family).into_iter().collect()
}

fn warn_of_others(folder: &GameFolder, loaded: &dyn Format, others: &[(Candidate, usize)]) {
    let names_each = loaded.standing() == Standing::First;
    let level = if names_each {
        log::Level::Warn
    } else {
        log::Level::Info
    };
    for (candidate, family) in others {
        log::log!(
            level,
            "skipping {}: this is {}, and the folder's game has another kind",
            candidate.input.location.shown(),
            FORMATS[*family].kind()
        );
    }
    if !names_each && let Some((example, family)) = others.first() {
        log::warn!(
            "{}: skipping {} of other kinds than the game's, such as {}, which is {}",
            folder.path.display(),
            counted(others.len(), "archive"),
            example.input.location.shown(),
            FORMATS[*family].kind()
        );
    }
}
