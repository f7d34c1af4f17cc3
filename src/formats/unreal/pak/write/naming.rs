//! Finds the name under which a mod overrides what it changes.

use std::path::{Path, PathBuf};

use super::style::is_container;
use crate::archive::Archive;
use crate::base::error::{Result, fail};
use crate::base::places::is_named;
use crate::formats::packing::Job;
use crate::formats::packing::installing::{self, NewMod};
use crate::formats::unreal::order::Rank;

/// The highest N that is tried in search of a name `X_N_P.pak` that wins.
const MAX_PATCH_NUMBER: u32 = 100_000;

/// Modders keep their paks in `~mods`, which the engine searches like any folder under `Paks`.
pub fn place_for(job: &Job, new: &NewMod) -> Result<PathBuf> {
    let largest = job.archives().iter().max_by_key(|it| it.source.len());
    let folder = installing::folder_of(largest)?;
    let Some(paks) = folder.ancestors().find(|it| is_named(it, "paks")) else {
        fail!(
            Unsupported,
            "{} is not in the folder Content/Paks of a game",
            folder.display()
        );
    };
    let mods = installing::subfolder(paks, "~mods")?;
    Ok(new.free_path(|stem| {
        let name = winning_name(job, &mods, stem);
        mods.join(name.unwrap_or_else(|| format!("{stem}_P.pak")))
    }))
}

/// The first of `X_P.pak`, `X_1_P.pak` and so on that wins in `folder`.
pub fn winning_name(job: &Job, folder: &Path, stem: &str) -> Option<String> {
    let rivals = job.rivals();
    let wins_all = |name: &String| {
        rivals
            .iter()
            .all(|it| wins(folder, name, it.archive, it.is_deleted_from))
    };
    let numbered = (1..=MAX_PATCH_NUMBER).map(|number| format!("{stem}_{number}_P.pak"));
    std::iter::once(format!("{stem}_P.pak"))
        .chain(numbered)
        .find(wins_all)
}

/// Whether a mod called `name` overrides `rival`. A deletion does so only by a higher priority.
pub fn wins(folder: &Path, name: &str, rival: &Archive, must_delete: bool) -> bool {
    // What is in a container is overridden by the mod's own container.
    let extension = if is_container(rival) { "utoc" } else { "pak" };
    let name = &Path::new(name).with_extension(extension);
    let rival = rival.absolute_path();
    let theirs = Rank::of(&rival);
    let mut ours = Rank::of(&folder.join(name));
    // A pak that is written elsewhere will be copied into the game.
    if !ours.is_loaded || !theirs.is_loaded {
        ours = Rank::of(&rival.with_file_name(name));
    }
    if must_delete {
        return ours.priority > theirs.priority;
    }
    ours > theirs
}
