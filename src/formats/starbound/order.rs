//! The order in which Starbound loads its assets and mods.

use std::collections::HashMap;
use std::path::Path;

use super::metadata::Metadata;
use crate::archive::Archive;
use crate::formats::common::order::{Slot, enclosing, path_in, warn_of_skipped};

struct Mod<'a> {
    /// An index into the archives that were asked about.
    archive: usize,
    metadata: &'a Metadata,
    /// The path from the game's folder.
    path: String,
}

pub fn load_order(folder: &Path, archives: &[&Archive]) -> Vec<Slot> {
    let mut mods = Vec::new();
    let mut too_deep = Vec::new();
    for (at, archive) in archives.iter().enumerate() {
        let path = path_in(folder, archive).join("/");
        if is_too_deep(folder, archive) {
            too_deep.push(path);
        } else if let Some(metadata) = Metadata::of(archive) {
            mods.push(Mod {
                archive: at,
                metadata,
                path,
            });
        }
    }
    let reason = "in subfolders, where the game does not look";
    warn_of_skipped(folder, &too_deep, reason);
    let replaced = remove_namesakes(&mut mods);
    warn_of_skipped(folder, &replaced, "that another of the same name replaces");

    // A mod without a name sorts by its path, which in the game starts with `../`.
    let name_or_path = |one: &Mod| match one.metadata.name() {
        Some(name) => name.to_owned(),
        None => format!("../{}", one.path),
    };
    mods.sort_by_cached_key(name_or_path);
    mods.sort_by(|a, b| a.metadata.priority().total_cmp(&b.metadata.priority()));
    Slot::in_order(after_dependencies(&mods))
}

/// The game looks only one level into its two folders. Steam's workshop lies outside both.
fn is_too_deep(folder: &Path, archive: &Archive) -> bool {
    let depth = |name| enclosing(folder, archive, name).map(|found| found.below.len());
    let least_depth = ["assets", "mods"].into_iter().filter_map(depth).min();
    least_depth.is_some_and(|depth| depth > 1)
}

/// Keeps one mod of each name: that of the highest priority, and among equals that of the last
/// path. Gives the paths of the others.
fn remove_namesakes(mods: &mut Vec<Mod>) -> Vec<String> {
    mods.sort_by(|a, b| {
        let by_priority = a.metadata.priority().total_cmp(&b.metadata.priority());
        by_priority.then_with(|| a.path.cmp(&b.path))
    });
    let mut kept = HashMap::new();
    for one in mods.iter() {
        let metadata = one.metadata;
        kept.insert(metadata.name(), one.archive);
    }
    let is_replaced = |one: &mut Mod| {
        one.metadata.name().is_some() && kept.get(&one.metadata.name()) != Some(&one.archive)
    };
    mods.extract_if(.., is_replaced)
        .map(|one| one.path)
        .collect()
}

/// Keeps the order of `mods`, but pulls what a mod depends on in front of it. A missing
/// dependency or a cycle stops the game. Here they are passed over.
fn after_dependencies(mods: &[Mod]) -> Vec<usize> {
    let mut by_name = HashMap::new();
    for (at, one) in mods.iter().enumerate() {
        if let Some(name) = one.metadata.name() {
            by_name.insert(name, at);
        }
    }
    let mut order = Vec::new();
    let mut is_met = vec![false; mods.len()];
    for first in 0..mods.len() {
        // The mods that are waiting, each with the dependencies that it has yet to look at.
        let mut waiting = Vec::new();
        let mut meet = |at: usize, waiting: &mut Vec<_>| {
            if !is_met[at] {
                is_met[at] = true;
                waiting.push((at, mods[at].metadata.loads_after()));
            }
        };
        meet(first, &mut waiting);
        while let Some((at, dependencies)) = waiting.last_mut() {
            match dependencies.find_map(|name| by_name.get(name)) {
                Some(&dependency) => meet(dependency, &mut waiting),
                None => {
                    order.push(mods[*at].archive);
                    waiting.pop();
                }
            }
        }
    }
    order
}
