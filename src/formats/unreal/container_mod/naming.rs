//! The name of the package at a path. The engine finds a package by the hash of that name alone.

use crate::base::error::{Result, fail};
use crate::base::names;
use crate::formats::Files;
use crate::formats::unreal::convert::OldForm;
use crate::formats::unreal::linker::Linker;
use crate::formats::unreal::package::parts;
use crate::tree::{Id, ROOT};

/// `path` is that of any file of a package that is in none of the game's containers.
pub fn name_of_new(base: &dyn Files, linker: &Linker, path: &str) -> Result<String> {
    let stem = parts::split(path).map_or(path, |(stem, _)| stem);
    let components = Vec::from_iter(stem.split('/'));
    let is_named = |name: &str, wanted| names::compare(name, wanted).is_eq();
    let content = components.iter().position(|it| is_named(it, "Content"));
    let Some(content) = content.filter(|&at| at > 0 && at + 1 < components.len()) else {
        fail!(
            Unsupported,
            "it lies in no Content folder of the game, so no name would lead the game to it"
        );
    };
    let (above, inside) = (&components[..content], components[content + 1..].join("/"));

    // A plugin's root need not be named like its folder, but its other packages tell.
    let folder = base.tree().find(ROOT, &components[..=content].join("/"));
    if let Some(neighbour) = folder.and_then(|folder| first_package_in(base, folder))
        && let Some(name) = linker.package(base, neighbour)?.name()
        && let Some(root) = name.split('/').nth(1)
    {
        return Ok(format!("/{root}/{inside}"));
    }
    if let Some(name) = linker.name_by_path(base, path) {
        return Ok(name);
    }
    let is_plugin = above
        .iter()
        .any(|it| is_named(it, "Plugins") || is_named(it, "Mods"));
    let root = match above[content - 1] {
        last if is_plugin || is_named(last, "Engine") => last,
        _ => "Game",
    };
    Ok(format!("/{root}/{inside}"))
}

fn first_package_in(base: &dyn Files, folder: Id) -> Option<Id> {
    let mut pending = vec![folder];
    while let Some(item) = pending.pop() {
        if OldForm::converts(base, item) {
            return Some(item);
        }
        pending.extend(base.tree().children(item));
    }
    None
}
