//! The order in which Larian's games load their archives.
//!
//! The priority in each archive's header decides, and then its name. In the player's folder `Mods`,
//! an archive that has a `meta.lsx` is a module. The game loads a module only if `modsettings.lsx`
//! lists it, and each wins over those before it there. Any other archive in `Mods` is always loaded.

use std::collections::HashMap;
use std::path::Path;

use super::members::{LarianLayout, layout_of};
use super::modules::{self, Module};
use super::profile::{self, MODS};
use crate::archive::Archive;
use crate::base::error::Result;
use crate::base::{limits, names, text};
use crate::formats::common::order::{Slot, enclosing, path_in, path_key, warn_of_skipped};

struct Ranked {
    archive: usize,
    priority: u8,
    /// A module's place in the settings.
    place: Option<usize>,
}

pub fn load_order(folder: &Path, archives: &[&Archive]) -> Vec<Slot> {
    let mut settings = HashMap::new();
    let mut ranked = Vec::new();
    let mut turned_off = Vec::new();
    for (at, archive) in archives.iter().enumerate() {
        let Some(layout) = layout_of(archive) else {
            continue;
        };
        let mut place = None;
        if !layout.modules.is_empty()
            && let Some(mods) = enclosing(folder, archive, MODS)
            && let Some(enabled) = settings
                .entry(mods.folder)
                .or_insert_with_key(|mods| enabled_in(mods))
        {
            place = place_among(enabled, archive, layout);
            if place.is_none() {
                turned_off.push(mods.below.join("/"));
                continue;
            }
        }
        ranked.push(Ranked {
            archive: at,
            priority: layout.priority,
            place,
        });
    }
    warn_of_skipped(folder, &turned_off, "that modsettings.lsx does not list");

    raise_later_modules(&mut ranked);
    ranked.sort_by_cached_key(|one| {
        let path = path_in(folder, archives[one.archive]);
        (one.priority, one.place, path_key(&path))
    });
    Slot::in_order(ranked.iter().map(|one| one.archive))
}

/// Gives each module at least the priority of those before it in the settings.
fn raise_later_modules(ranked: &mut [Ranked]) {
    ranked.sort_by_key(|one| (one.place, one.priority));
    let mut highest = 0;
    for module in ranked.iter_mut().filter(|one| one.place.is_some()) {
        highest = highest.max(module.priority);
        module.priority = highest;
    }
}

/// The modules that are on in the folder `mods`, or `None` if nothing says which they are.
fn enabled_in(mods: &Path) -> Option<Vec<Module>> {
    let read = |path: &Path| {
        let enabled = text::read_file(path).and_then(|text| modules::enabled_modules(&text));
        enabled.map_err(|error| error.about(path.display()))
    };
    let settings = profile::settings_for(mods).transpose()?;
    let enabled = settings.and_then(|path| read(&path));
    let warn = |error: &_| log::warn!("{error}; all mods are loaded, by priority and name");
    enabled.inspect_err(warn).ok()
}

/// The last place at which `enabled` has one of the archive's modules.
fn place_among(enabled: &[Module], archive: &Archive, layout: &LarianLayout) -> Option<usize> {
    let place_of = |(folder, meta): &(String, u32)| match read_meta(archive, *meta) {
        Ok(own) => enabled.iter().position(|module| module.uuid == own.uuid),
        Err(error) => {
            log::info!("{}: Mods/{folder}/meta.lsx: {error}", archive.name);
            let is_namesake = |module: &Module| names::compare(&module.folder, folder).is_eq();
            enabled.iter().position(is_namesake)
        }
    };
    layout.modules.iter().filter_map(place_of).max()
}

fn read_meta(archive: &Archive, member: u32) -> Result<Module> {
    let pieces = archive.read(member, 0, limits::TEXT_BYTES + 1)?;
    modules::own_module(&text::decode(&pieces.concat())?)
}
