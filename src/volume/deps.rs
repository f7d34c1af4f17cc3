//! All that an asset needs, however indirectly. The formats say what each one needs directly.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::{Item, Volume};
use crate::archive::ArchivedFile;
use crate::base::error::{Error, Result, fail};
use crate::base::threads;
use crate::formats::dependencies::{Actor, Dependencies, Need, Torn};
use crate::tree::{Claim, Id};

#[derive(Default)]
pub struct NeededFiles {
    pub files: BTreeSet<Id>,
    /// Why some assets' own dependencies are not known.
    pub unknown: Vec<Error>,
    /// The assets that are in no archive, by their ids.
    missing: HashMap<u64, Missing>,
    /// For each asset that was followed, its parts and the assets that it needs directly.
    links: HashMap<Id, Vec<Id>>,
}

#[derive(Default)]
struct Missing {
    name: Option<String>,
    needed_by: Vec<Id>,
}

impl Volume {
    /// The asset that a path in the tree, or a name of the game's own, stands for.
    pub fn find_asset(&self, asset: &str) -> Result<Id> {
        for dependencies in &self.dependencies {
            if let Some(found) = dependencies.find(self, asset)? {
                return Ok(found);
            }
        }
        fail!(NoSuchAsset, "{asset}: no such asset")
    }

    /// Everything that `assets` need, their own files included.
    pub fn dependencies(&self, assets: &[Id]) -> NeededFiles {
        let mut found = NeededFiles::default();
        self.follow(assets.to_vec(), &mut found);
        found
    }

    /// In the order of their names. Naming the classes may take the reading of other files.
    pub fn actors(&self, level: Id, name_classes: bool) -> Result<Vec<Actor>> {
        self.ask_about(level, |game| game.actors(self, level, name_classes))
    }

    /// Adds a level's own files to `found`, and everything that some of its actors need.
    pub fn add_needs_of_actors(
        &self,
        level: Id,
        actors: &[Actor],
        found: &mut NeededFiles,
    ) -> Result<()> {
        found.files.insert(level);
        found.files.extend(self.parts_of(level)?);
        let mut assets = Vec::new();
        for actor in actors {
            assets.extend(found.note_missing(level, &actor.needs));
        }
        self.follow(assets, found);
        Ok(())
    }

    /// The names of the assets that are in no archive. This may read the assets that need them.
    pub fn names_of_missing(&self, found: &NeededFiles) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
        let mut nameless = HashSet::new();
        let mut ids_by_asset = BTreeMap::<Id, Vec<u64>>::new();
        for (&id, missing) in &found.missing {
            if let Some(name) = &missing.name {
                names.insert(name.clone());
                continue;
            }
            nameless.insert(id);
            for &asset in &missing.needed_by {
                ids_by_asset.entry(asset).or_default().push(id);
            }
        }
        for (asset, mut ids) in ids_by_asset {
            ids.retain(|id| nameless.contains(id));
            if ids.is_empty() {
                continue;
            }
            // An asset that cannot be read costs only the names.
            let known = self.ask_about(asset, |game| game.names_of_needs(self, asset));
            let mut known = known.unwrap_or_default();
            for id in ids {
                if let Some(name) = known.remove(&id) {
                    nameless.remove(&id);
                    names.insert(name);
                }
            }
        }
        names.extend(
            nameless
                .iter()
                .map(|id| format!("the package with the id {id:#018x}")),
        );
        names
    }

    /// The other files that hold parts of an asset.
    pub fn parts_of(&self, asset: Id) -> Result<Vec<Id>> {
        self.ask_about(asset, |game| game.parts(self, asset))
    }

    /// The assets that overriding has torn. The volume must have kept its rivals.
    pub fn torn_assets(&self) -> Result<BTreeSet<Torn>> {
        let mut claims = HashMap::new();
        for rivals in &self.rivals {
            let winner = self.tree.child(rivals.folder, &rivals.name);
            claims.extend(winner.map(|file| (file, &rivals.claims)));
        }
        let copy_in = |file: Id, number: u32| {
            let claim = claims.get(&file)?.iter().find(|claim| claim.0 == number)?;
            let Claim::File(index) = claim.1 else {
                return None;
            };
            let archive = &self.archives[number as usize];
            Some(ArchivedFile { archive, index })
        };
        let mut torn = BTreeSet::new();
        for &file in claims.keys() {
            for game in &self.dependencies {
                let found = game.torn_asset(self, file, &copy_in);
                match found.map_err(|error| self.with_path(Item::Node(file), error)) {
                    Ok(found) => torn.extend(found),
                    Err(error) if error.is_permanent() => {
                        log::warn!("{error}; whether its package is torn is not known");
                    }
                    Err(error) => return Err(error),
                }
            }
        }
        Ok(torn)
    }

    pub fn is_asset(&self, file: Id) -> bool {
        self.dependencies_for(file).is_some()
    }

    /// What an asset needs directly.
    pub(super) fn needs(&self, asset: Id) -> Result<Vec<Need>> {
        self.ask_about(asset, |game| game.needs(self, asset))
    }

    fn follow(&self, mut pending: Vec<Id>, found: &mut NeededFiles) {
        // Many at a time, so that the headers of remote assets are downloaded side by side.
        let threads = if self.is_remote {
            self.parallelism()
        } else {
            1
        };
        while !pending.is_empty() {
            let mut assets = std::mem::take(&mut pending);
            assets.retain(|&asset| found.start_on(asset));
            let answers = threads::map(&assets, threads, |&asset| {
                (self.parts_of(asset), self.needs(asset))
            });
            for (asset, (parts, needs)) in assets.into_iter().zip(answers) {
                let fault = needs.as_ref().err().or(parts.as_ref().err());
                found.unknown.extend(fault.cloned());
                let mut links = parts.unwrap_or_default();
                found.files.extend(&links);
                let needed = found.note_missing(asset, &needs.unwrap_or_default());
                pending.extend(&needed);
                links.extend(needed);
                found.links.insert(asset, links);
            }
        }
    }

    /// Puts a question to the game that `asset` is of. A file that is no asset has an empty answer.
    fn ask_about<T: Default>(
        &self,
        asset: Id,
        ask: impl FnOnce(&dyn Dependencies) -> Result<T>,
    ) -> Result<T> {
        let Some(game) = self.dependencies_for(asset) else {
            return Ok(T::default());
        };
        ask(game).map_err(|error| self.with_path(Item::Node(asset), error))
    }

    fn dependencies_for(&self, file: Id) -> Option<&dyn Dependencies> {
        let mut all = self.dependencies.iter().map(Box::as_ref);
        all.find(|dependencies| dependencies.is_asset(self, file))
    }
}

impl NeededFiles {
    /// How many assets are needed, but in no archive.
    pub fn missing_count(&self) -> usize {
        self.missing.len()
    }

    /// The share of the files that some of the `assets` need, without reading anything again.
    pub fn share_of(&self, assets: &[Id]) -> HashSet<Id> {
        let mut files = HashSet::new();
        let mut pending = assets.to_vec();
        while let Some(file) = pending.pop() {
            if files.insert(file) {
                pending.extend(self.links.get(&file).into_iter().flatten());
            }
        }
        files
    }

    /// Tells whether `asset` is yet to be followed.
    fn start_on(&mut self, asset: Id) -> bool {
        if self.links.contains_key(&asset) {
            return false;
        }
        self.links.insert(asset, Vec::new());
        self.files.insert(asset);
        true
    }

    /// Gives the other `needs`, those that are present.
    fn note_missing(&mut self, needed_by: Id, needs: &[Need]) -> Vec<Id> {
        for need in needs.iter().filter(|need| need.asset.is_none()) {
            let missing = self.missing.entry(need.id).or_default();
            missing.needed_by.push(needed_by);
            if missing.name.is_none() {
                missing.name.clone_from(&need.name);
            }
        }
        needs.iter().filter_map(|need| need.asset).collect()
    }
}
