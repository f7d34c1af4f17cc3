//! From a folder to an archive, or from a folder of changes to a mod.
//!
//! With a base, which is the game that the folder changes, [`pack`] goes through these steps:
//!
//! | File | Step |
//! |---|---|
//! | `base` | Opens the game, without the earlier version of the mod that is being replaced |
//! | `scan` | Finds the folder's files and its marks of deletion, and leaves out clutter |
//! | `sources` | Makes new files from their sources, also without a base |
//! | `compare` | Sorts them into changed, new and unchanged files, and edited views |
//! | `take_back` | Has the converters put each edited view back into its original |
//! | `originals` | Notices what an update of the game has done to the changed files |
//! | `changes` | Holds the result, and adds the files that must be in the same archive |
//! | `whole` | Or else applies it to all of the base, for an archive that takes the base's place |
//! | `write` | Runs the game's writer, and gives the files their names once all are whole |
//!
//! `jobs` runs the steps before the last, and [`install`] chooses the destination by itself.
//! Nothing is printed here. What users should know is in the [`Report`] or the [`Error`].

mod base;
mod changes;
mod clutter;
mod compare;
mod destination;
mod edited;
mod error;
mod fit;
mod install;
mod installed;
mod jobs;
mod losses;
mod originals;
mod report;
mod request;
mod saves;
mod scan;
mod sources;
mod take_back;
#[cfg(test)]
mod tests;
mod whole;
mod write;

use base::Base;
pub use error::{Error, Replacement, Result, Setting};
pub use install::{install, suggest};
pub use installed::Installed;
pub use report::{Report, Warning};
pub use request::{Progress, Request};

pub fn pack(request: &Request, progress: Progress) -> Result<Report> {
    if let Some(writer) = request.writer {
        request.check_settings(writer)?;
        destination::check_name(request, writer)?;
    }
    destination::check_is_free(request, &request.destination)?;
    destination::check_all_open(request)?;

    let mut report = Report::default();
    if let Some(writer) = request.writer
        && request.base.is_empty()
    {
        let job = jobs::of_folder(request, writer, &mut report)?;
        write::write(request, writer, &job, progress, &mut report)?;
    } else {
        let base = Base::open(request, &mut report)?;
        destination::check_name(request, base.writer)?;
        let job = jobs::of_changes(request, &base, &mut report)?;
        destination::check_keys_are_proved(request, &base.volume, &job)?;
        write::write(request, base.writer, &job, progress, &mut report)?;
    }
    Ok(report)
}
