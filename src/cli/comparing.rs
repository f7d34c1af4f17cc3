//! What `conflicts` and `diff` share: comparing many files at once.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::{Result, bail};

use super::output;
use super::reading::Reading;
use crate::archive::ArchivedFile;
use crate::base::error::Error;
use crate::base::text::counted;
use crate::base::threads;
use crate::volume::Options;

/// How to open archives whose files will be compared.
pub fn options(reading: &Reading) -> Result<Options> {
    let mut options = reading.options()?;
    // A view follows from its original, so it has nothing to add.
    options.convert = false;
    Ok(options)
}

/// The answers for some lists of files, each of which asks: are all of these equal?
pub struct Comparison {
    pub are_equal: Vec<bool>,
    unreadable: usize,
}

impl Comparison {
    /// Files that can never be read are reported under `path_of` their list, and count as unequal.
    pub fn of<'a, Files: AsRef<[ArchivedFile<'a>]> + Sync>(
        lists: &[Files],
        path_of: impl Fn(usize) -> String + Sync,
        threads: usize,
    ) -> Result<Self> {
        let size = |files: &Files| files.as_ref().first().map_or(0, |file| file.size());
        let bar = output::progress("Comparing", output::total(lists.iter().map(size)));
        let unreadable = AtomicUsize::new(0);
        let compare = |number: usize| {
            let files = &lists[number];
            let outcome = are_all_equal(files.as_ref());
            bar.inc(size(files));
            match outcome.map_err(|error| error.about(path_of(number))) {
                Err(error) if error.is_permanent() => {
                    output::report(&error.into());
                    unreadable.fetch_add(1, Relaxed);
                    Ok(false)
                }
                outcome => outcome,
            }
        };
        // A solid archive is slow to read in any order but its own.
        let solid_offset = |file: &ArchivedFile| file.solid_offset();
        let mut order: Vec<usize> = (0..lists.len()).collect();
        order.sort_by_key(|&number| lists[number].as_ref().iter().map(solid_offset).max());
        let answers = threads::try_map(order.iter().copied(), threads, compare)?;
        let mut are_equal = vec![false; lists.len()];
        for (number, answer) in order.into_iter().zip(answers) {
            are_equal[number] = answer;
        }
        Ok(Self {
            are_equal,
            unreadable: unreadable.into_inner(),
        })
    }

    /// Fails if any file was unreadable. Call this after the results have been printed.
    pub fn check_complete(&self) -> Result<()> {
        if self.unreadable > 0 {
            let paths = counted(self.unreadable, "path");
            bail!("{paths} could not be compared, and counted as different");
        }
        Ok(())
    }
}

fn are_all_equal(files: &[ArchivedFile]) -> Result<bool, Error> {
    let Some((first, rest)) = files.split_first() else {
        return Ok(true);
    };
    // All the sizes come first, since any one of them may save reading the others.
    if rest.iter().any(|file| file.size() != first.size()) {
        return Ok(false);
    }
    for file in rest {
        if !first.has_same_content(*file)? {
            return Ok(false);
        }
    }
    Ok(true)
}
