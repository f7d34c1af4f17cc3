//! Which of a mod's files belong in the archive, going by where that is written.
//!
//! CryEngine takes the paths in a level's or a language's archive from a folder of their own, such
//! as `Levels/rataje`, and the tree shows them there. That folder is the archive's *place*. An
//! archive has only one, so a mod that changes a table and a text is packed once for each.

use std::collections::BTreeMap;
use std::path::Path;

use crate::base::error::{Result, fail};
use crate::base::names;
use crate::base::places::is_named;
use crate::base::text::counted;
use crate::formats::packing::{InputFile, Job};
use crate::formats::zip::order::folder_of_language;

pub struct Placement<'a> {
    /// The archive's place, which is empty for the top of the tree.
    pub place: String,
    /// Whether the destination's name and folder make the game use that place.
    pub is_in_place: bool,
    pub files: Vec<&'a InputFile<'a>>,
    /// The other files, by the place where they belong.
    strays: BTreeMap<String, Vec<&'a InputFile<'a>>>,
}

impl<'a> Placement<'a> {
    pub fn of(job: &'a Job) -> Self {
        let mut places = Vec::from_iter(job.archives().iter().filter_map(|it| it.under.clone()));
        let folder = job.folder();
        let own_place = place_in(&folder, &job.file_name());
        // A mod may bring a level or a language of its own. Without a base, paths stay as they are.
        let own_place = own_place.filter(|own| {
            let is_known = places.iter().any(|it| names::compare(it, own).is_eq());
            let has_file = job.paths().any(|path| inside(path, own).is_some());
            is_known || (job.base.is_some() && has_file)
        });
        places.splice(..0, own_place.clone());
        places.dedup();

        let mut strays: BTreeMap<String, Vec<_>> = BTreeMap::new();
        for file in job.top.all_files() {
            let has_file = |place: &&String| inside(&file.path, place).is_some();
            // Of two spellings of a place, this finds the first.
            let deepest = places.iter().filter(has_file).rev();
            let place = deepest.max_by_key(|place| place.len());
            let place = place.cloned().unwrap_or_default();
            strays.entry(place).or_default().push(file);
        }

        let expected = own_place.clone().unwrap_or_default();
        // An archive that is written outside the game can be moved to any place.
        let is_movable = own_place.is_none() && !is_named(&folder, "data");
        let place = match strays.keys().next() {
            Some(only) if is_movable && strays.len() == 1 => only.clone(),
            _ => expected.clone(),
        };
        Self {
            files: strays.remove(&place).unwrap_or_default(),
            is_in_place: place == expected,
            place,
            strays,
        }
    }

    /// The paths of all the job's files, by the place where they belong.
    pub fn into_places(self) -> BTreeMap<String, Vec<String>> {
        let mut places = self.strays;
        places.insert(self.place, self.files);
        places.retain(|_, files| !files.is_empty());
        let paths = |files: Vec<&InputFile>| files.iter().map(|file| file.path.clone()).collect();
        places
            .into_iter()
            .map(|(place, files)| (place, paths(files)))
            .collect()
    }

    pub fn path_inside(&self, file: &'a InputFile) -> &'a str {
        inside(&file.path, &self.place).unwrap_or(&file.path)
    }

    /// Whether the base's archive has `file` at the same `path_inside` as the new one will.
    pub fn keeps_place(job: &Job, file: &InputFile, path_inside: &str) -> bool {
        let Some((base, id)) = job.base.zip(job.in_base(&file.path)) else {
            return false;
        };
        let archive = &base.archives()[base.tree().archive(id) as usize];
        let place = archive.under.as_deref().unwrap_or_default();
        inside(&file.path, place) == Some(path_inside)
    }

    pub fn check(&self, job: &Job) -> Result<()> {
        let Some((place, files)) = self.strays.first_key_value() else {
            return Ok(());
        };
        if job.is_whole {
            fail!(
                Unsupported,
                "{}: the game takes this file from {}, so no one archive can hold all of the base; \
                 make a single archive the base",
                files[0].path,
                archive_for(place)
            );
        }
        if self.files.is_empty() {
            fail!(
                Unsupported,
                "{}: the game would not find it in {}; write to {}",
                files[0].path,
                job.file_name(),
                archive_for(place)
            );
        }
        Ok(())
    }

    pub fn warnings(&self) -> Vec<String> {
        let warning = |(place, files): (&String, &Vec<&InputFile>)| {
            let paths = Vec::from_iter(files.iter().map(|file| file.path.as_str()));
            format!(
                "{} left out, for which the game needs another archive: {}; pack again, to {}",
                counted(files.len(), "file"),
                paths.join(", "),
                archive_for(place)
            )
        };
        self.strays.iter().map(warning).collect()
    }
}

/// Where Kingdom Come looks for a mod's archive with this place.
pub fn archive_for(place: &str) -> String {
    format!("Mods/ID/{}", archive_in_mod(place, "NAME"))
}

/// The path of the archive with this place, from the folder of the mod called `name`.
pub fn archive_in_mod(place: &str, name: &str) -> String {
    match inside(place, "Localization") {
        Some(language) => format!("Localization/{language}_xml.pak"),
        None if place.is_empty() => format!("Data/{name}.pak"),
        None => format!("Data/{place}/{name}.pak"),
    }
}

/// The place that the game gives to an archive called `name` in `folder`.
fn place_in(folder: &Path, name: &str) -> Option<String> {
    if is_named(folder, "localization") {
        return folder_of_language(name);
    }
    let levels = folder.ancestors().find(|it| is_named(it, "levels"))?;
    let level = folder.strip_prefix(levels).ok()?.to_str()?;
    (!level.is_empty()).then(|| format!("Levels/{level}"))
}

/// The rest of `path`, if it lies in `folder`.
fn inside<'p>(path: &'p str, folder: &str) -> Option<&'p str> {
    let mut rest = path;
    for expected in folder.split_terminator('/') {
        let (name, below) = rest.split_once('/')?;
        if names::compare(name, expected).is_ne() {
            return None;
        }
        rest = below;
    }
    Some(rest)
}
