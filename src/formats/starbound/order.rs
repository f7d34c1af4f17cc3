//! The order in which Starbound loads its assets and mods.

use std::collections::HashMap;
use std::path::Path;

use super::index::Metadata;
use crate::archive::{Archive, Layout};
use crate::formats::common::format::{Slot, path_in};

/// Members are stored as they are, so the layout only keeps the metadata until it is needed here.
impl Layout for Metadata {}

struct Mod<'a> {
    /// An index into the archives that were asked about.
    archive: usize,
    metadata: &'a Metadata,
    name_or_path: String,
}

pub fn load_order(folder: &Path, archives: &[&Archive]) -> Vec<Slot> {
    let mut mods = Vec::new();
    for (at, archive) in archives.iter().enumerate() {
        let Some(metadata) = archive.contents.layout_as::<Metadata>() else {
            continue;
        };
        // The game's paths start with `../`, which puts the nameless mods before the others.
        let path = || format!("../{}", path_in(folder, archive).join("/"));
        mods.push(Mod {
            archive: at,
            metadata,
            name_or_path: metadata.name.clone().unwrap_or_else(path),
        });
    }
    mods.sort_by(|a, b| {
        let by_priority = a.metadata.priority.total_cmp(&b.metadata.priority);
        by_priority.then_with(|| a.name_or_path.cmp(&b.name_or_path))
    });
    Slot::in_order(after_dependencies(&mods))
}

/// Keeps the order of `mods`, but pulls what a mod depends on in front of it. A missing
/// dependency or a cycle stops the game. Here they are passed over.
fn after_dependencies(mods: &[Mod]) -> Vec<usize> {
    let mut by_name = HashMap::new();
    for (at, one) in mods.iter().enumerate() {
        if let Some(name) = &one.metadata.name {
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
                waiting.push((at, mods[at].metadata.loads_after.iter()));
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
