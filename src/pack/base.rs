//! The game that a folder changes, with its mods, and the writer for it.

use std::collections::{HashMap, HashSet};

use super::destination;
use super::error::{Error, Result};
use super::installed::Installed;
use super::report::{Report, Warning};
use super::request::Request;
use crate::archive::Archive;
use crate::base::{names, places};
use crate::changes::record::Record;
use crate::formats;
use crate::formats::packing::{Job, Maker, Writer, join};
use crate::source::Location;
use crate::tree::{Claim, Id, ROOT, Rivals};
use crate::volume::{Options, Sources, Volume};

pub struct Base {
    /// What a mount of the game shows, with views.
    pub volume: Volume,
    pub writer: &'static dyn Writer,
    pub options: Options,
    /// What the folder's record says of the originals. It is empty if the folder has none.
    pub record: Record,
    /// The earlier version of the mod, which is no part of the volume.
    earlier: Option<Volume>,
    /// Who made each archive of the volume.
    pub makers: Vec<Maker>,
    /// For each file that several archives have, its place in the volume's rivals.
    rivals: HashMap<Id, usize>,
}

impl Base {
    /// Leaves out the mod's earlier versions: the one that the request's destination stands for,
    /// and the one that was installed from its folder.
    pub fn open(request: &Request, report: &mut Report) -> Result<Self> {
        let sources = Sources::open(&request.base, &request.options)?;
        let mut earlier_files = Vec::new();
        if !request.is_whole
            && let Some(location) = earlier_version(&sources, request)?
        {
            report.warn(Warning::EarlierVersion(location.shown()));
            earlier_files = files_of(&location);
        }
        // An installed copy stays in the base of a mod that is written beside it, since the game loads both.
        if !request.is_whole && !request.writes_into_base_folder() {
            let installed = Installed::from(&request.folder)?.locations();
            if !sources.are_all_among(&installed) {
                earlier_files.extend(installed);
            }
        }
        Self::read(request, sources, &earlier_files)
    }

    /// Leaves out these files, which are the mod's earlier version.
    pub fn open_without(request: &Request, earlier_files: &[Location]) -> Result<Self> {
        let sources = Sources::open(&request.base, &request.options)?;
        Self::read(request, sources, earlier_files)
    }

    /// The earlier version is kept apart, so that an edit goes into the game's own file, and not
    /// into its own earlier result.
    fn read(request: &Request, mut sources: Sources, earlier_files: &[Location]) -> Result<Self> {
        let options = Options {
            convert: true,
            keep_rivals: true,
            ..request.options.clone()
        };
        let earlier = Volume::open(sources.take_out(earlier_files), &options).ok();
        let volume = Volume::open(sources, &options)?;
        let writer = match request.writer {
            Some(writer) => writer,
            None => writer_for(&volume)?,
        };
        request.check_settings(writer)?;
        check_game_loads(request, writer, &volume.archives)?;
        Ok(Self {
            record: Record::load(&request.folder)?.unwrap_or_default(),
            earlier,
            ..Self::new(volume, writer, options)
        })
    }

    pub fn new(volume: Volume, writer: &'static dyn Writer, options: Options) -> Self {
        let maker = |archive| writer.maker(archive, &volume.archives);
        let shown =
            |(at, it): (usize, &Rivals)| Some((volume.tree.child(it.folder, &it.name)?, at));
        Self {
            rivals: volume.rivals.iter().enumerate().filter_map(shown).collect(),
            makers: volume.archives.iter().map(maker).collect(),
            volume,
            writer,
            options,
            record: Record::default(),
            earlier: None,
        }
    }

    /// The file or folder at `path`, which is no view.
    pub fn find(&self, path: &str) -> Option<Id> {
        self.volume.tree.find(ROOT, path)
    }

    /// Who made the archive that supplies a file.
    pub fn maker(&self, file: Id) -> Maker {
        self.makers[self.volume.tree.archive(file) as usize]
    }

    /// The files that an archive has, and that the delete record of another one hides.
    pub fn hidden_paths(&self) -> impl Iterator<Item = String> {
        let tree = &self.volume.tree;
        let is_file = |(_, claim): &(u32, Claim)| matches!(claim, Claim::File(_));
        let hidden = self.volume.rivals.iter().filter(move |rivals| {
            rivals.claims.iter().any(is_file) && tree.child(rivals.folder, &rivals.name).is_none()
        });
        hidden.map(|rivals| join(&tree.path(rivals.folder), &rivals.name))
    }

    /// Each archive that has a copy of a file, by its number, with the member. The last is shown.
    pub fn copies(&self, file: Id) -> Vec<(usize, u32)> {
        let tree = &self.volume.tree;
        let Some(&at) = self.rivals.get(&file) else {
            let only = tree
                .member(file)
                .map(|member| (tree.archive(file) as usize, member));
            return only.into_iter().collect();
        };
        let copy = |&(archive, claim): &(u32, Claim)| match claim {
            Claim::File(member) => Some((archive as usize, member)),
            _ => None,
        };
        self.volume.rivals[at]
            .claims
            .iter()
            .filter_map(copy)
            .collect()
    }

    /// The archive and the member with which the mod's earlier version supplies the file at `path`.
    pub fn in_earlier_version(&self, path: &str) -> Option<(&Archive, u32)> {
        let earlier = self.earlier.as_ref()?;
        let file = earlier.tree.find(ROOT, path)?;
        Some((earlier.archive(file), earlier.tree.member(file)?))
    }

    /// Refuses to write over an archive that the game cannot do without.
    ///
    /// If it is named like a mod, at least half of its files must be in the base or the new patch
    /// too. If it is named like one of the game's own, the new patch must have all of them.
    pub fn check_can_lose_overwritten(
        &self,
        request: &Request,
        packed_paths: &[String],
    ) -> Result<()> {
        let is_overwritten = request.is_at_destination();
        let Some(earlier) = &self.earlier else {
            return Ok(());
        };
        let Some(archive) = earlier.archives.iter().find(|it| is_overwritten(it)) else {
            return Ok(());
        };
        let maker = self.writer.maker(archive, &self.volume.archives);
        let is_mod = maker.may_be_modder();
        let tree = &earlier.tree;
        let packed = packed_paths.iter().filter_map(|path| tree.find(ROOT, path));
        let packed: HashSet<Id> = packed.collect();
        let is_lost =
            |id: &Id| !packed.contains(id) && (!is_mod || self.find(&tree.path(*id)).is_none());
        let lost = tree.files().filter(is_lost).count();
        let allowed = if is_mod { tree.files().count() / 2 } else { 0 };
        if lost > allowed {
            let path = request.destination.clone();
            return Err(Error::TakesFilesOut { path, lost });
        }
        Ok(())
    }

    /// Gives [`Job::stored_paths`]. The tree has cleaned names and one spelling for each folder, so
    /// the tables are read again.
    pub fn stored_paths(&self, job: &Job) -> Result<HashMap<String, Vec<u8>>> {
        let tree = &self.volume.tree;
        let mut wanted: HashMap<u32, Vec<(&str, u32)>> = HashMap::new();
        for path in job.paths() {
            if let Some(id) = self.find(path)
                && let Some(member) = tree.member(id)
            {
                let members = wanted.entry(tree.archive(id)).or_default();
                members.push((path, member));
            }
        }
        let mut stored_paths = HashMap::new();
        for (archive, members) in wanted {
            let archive = &self.volume.archives[archive as usize];
            let stored = self.writer.stored_paths(archive, &self.options.read)?;
            for (path, member) in members {
                if let Some(stored) = stored.get(member as usize) {
                    stored_paths.insert(path.to_owned(), stored.clone());
                }
            }
        }
        Ok(stored_paths)
    }
}

/// Refuses a format that the game cannot load. All of a base may still be copied into another
/// format, as long as that is not for its own game.
fn check_game_loads(request: &Request, writer: &dyn Writer, archives: &[Archive]) -> Result<()> {
    let is_for_game = !request.is_whole
        || request.writes_into_base_folder()
        || archives.iter().any(request.is_at_destination());
    if is_for_game && !archives.iter().any(|archive| writer.writes(archive)) {
        let format = writer.capabilities().name;
        return Err(Error::UnfitFormat { format });
    }
    Ok(())
}

/// The archive that the patch is written over, or else one that it will be copied over.
fn earlier_version(sources: &Sources, request: &Request) -> Result<Option<Location>> {
    let patch = request.location();
    let patch_name = patch.file_name();
    let mut writers = formats::writers().filter(|writer| writer.is_patch_name(&patch_name));
    let is_alone = |archive: &Location| sources.are_all_among(&files_of(archive));

    let is_overwritten = |location: &&Location| location.absolute() == patch.absolute();
    if let Some(overwritten) = sources.locations().find(is_overwritten) {
        let largest = sources.locations().map(size_on_disk).max();
        let is_largest = largest == Some(size_on_disk(overwritten));
        let folder = places::resolve(&request.destination.with_file_name("."));
        let is_among_mods = formats::writers().any(|writer| writer.is_folder_of_mods(&folder));
        let is_patch = is_among_mods || writers.next().is_some();
        if is_alone(overwritten) || (is_largest && !is_patch) {
            return Err(Error::ReplacesBase(request.destination.clone()));
        }
        return Ok(Some(overwritten.clone()));
    }
    // Where patches are only numbered, one of the same name may well be the game's own.
    if !writers.any(|writer| writer.capabilities().mods_choose_names) {
        return Ok(None);
    }
    let is_namesake = |it: &&Location| names::compare(&it.file_name(), &patch_name).is_eq();
    let namesake = sources.locations().find(is_namesake);
    Ok(namesake.filter(|it| !is_alone(it)).cloned())
}

fn files_of(archive: &Location) -> Vec<Location> {
    let Some(path) = archive.path() else {
        return vec![archive.clone()];
    };
    let paths = destination::all_files_of(path);
    paths.into_iter().map(Location::Path).collect()
}

fn size_on_disk(location: &Location) -> Option<u64> {
    Some(location.path()?.metadata().ok()?.len())
}

/// The writer for the largest archive of the base that has one.
fn writer_for(base: &Volume) -> Result<&'static dyn Writer> {
    let writer_of = |archive: &Archive| formats::writers().find(|writer| writer.writes(archive));
    let rank = |archive: &&Archive| (writer_of(archive).is_some(), archive.source.len());
    let main = base.archives.iter().max_by_key(rank);
    let main = main.unwrap_or(base.archive(ROOT));
    if let Some(writer) = writer_of(main) {
        return Ok(writer);
    }
    Err(Error::NoWriter {
        archive: main.name.clone(),
        format: main.contents.description.format,
    })
}
