//! The `Content` folders that the first part of a package's name, such as `/Game`, stands for.
//!
//! They are told from the paths alone, because mods seldom bring their `.uproject` or `.uplugin`.

use std::collections::HashMap;

use crate::base::names;
use crate::base::text::strip_suffix;
use crate::formats::Files;
use crate::tree::{Id, ROOT, Tree};

#[derive(Default)]
pub struct ContentRoots {
    /// By the root's name without case.
    folders: HashMap<String, Vec<Id>>,
    /// A package's id ignores the case of fewer letters, and so needs the name as it is.
    as_spelt: Vec<(String, Id)>,
}

impl ContentRoots {
    pub fn of(files: &dyn Files) -> Self {
        let tree = files.tree();
        let mut roots = Self::default();
        let mut perhaps_projects = Vec::new();
        let mut pending = vec![ROOT];
        while let Some(folder) = pending.pop() {
            let content = subfolder(tree, folder, "Content");
            let others = tree
                .children(folder)
                .filter(|&id| tree.is_folder(id) && Some(id) != content);
            pending.extend(others.rev());
            let Some(content) = content else { continue };

            let plugins_folder = tree
                .ancestry(folder)
                .find(|&id| is_named(tree, id, "Plugins") || is_named(tree, id, "Mods"));
            if is_named(tree, folder, "Engine") {
                roots.add("Engine", content);
            } else if let Some(plugin) = stem_of_file(tree, folder, ".uplugin") {
                roots.add(plugin, content);
            } else if let Some(plugins_folder) = plugins_folder {
                roots.add(tree.name(folder), content);
                // `C:/work/Mods/v2/Port/Content` is a project in its author's own folders.
                if !is_project(files, tree.parent(plugins_folder), content) {
                    perhaps_projects.push(content);
                }
            } else {
                roots.add("Game", content);
            }
        }
        for content in perhaps_projects {
            roots.add("Game", content);
        }
        roots
    }

    pub fn folders_of(&self, root: &str) -> &[Id] {
        let folders = self.folders.get(&names::folded(root));
        folders.map_or(&[], Vec::as_slice)
    }

    /// Each root's name, with each of its folders.
    pub fn all(&self) -> impl Iterator<Item = (&str, Id)> {
        let roots = self.as_spelt.iter();
        roots.map(|(root, folder)| (root.as_str(), *folder))
    }

    /// The name of the package at `stem`, a path without its extension that need not exist.
    pub fn package_name(&self, tree: &Tree, stem: &str) -> Option<String> {
        let mut folder = ROOT;
        let mut rest = stem;
        while let Some((name, inside)) = rest.split_once('/') {
            folder = tree.child(folder, name)?;
            rest = inside;
            if let Some((root, _)) = self.all().find(|&(_, content)| content == folder) {
                return Some(format!("/{root}/{rest}"));
            }
        }
        None
    }

    fn add(&mut self, root: &str, content: Id) {
        self.as_spelt.push((root.to_owned(), content));
        self.folders
            .entry(names::folded(root))
            .or_default()
            .push(content);
    }
}

/// Whether `folder`, somewhere above `content`, is known to be a project or the engine.
fn is_project(files: &dyn Files, folder: Id, content: Id) -> bool {
    let tree = files.tree();
    if is_named(tree, folder, "Engine")
        || subfolder(tree, folder, "Content").is_some()
        || stem_of_file(tree, folder, ".uproject").is_some()
    {
        return true;
    }
    // Any folder at the game's top is one, but the tree's top is the game's only for this mount point.
    let archive = files.archives().get(tree.archive(content) as usize);
    let mount_point =
        archive.and_then(|archive| archive.contents.description.mount_point.as_deref());
    let starts_at_the_game =
        mount_point.is_none_or(|mount_point| mount_point.matches("../").count() == 3);
    starts_at_the_game && tree.parent(folder) == ROOT
}

fn is_named(tree: &Tree, id: Id, name: &str) -> bool {
    names::compare(tree.name(id), name).is_eq()
}

fn subfolder(tree: &Tree, folder: Id, name: &str) -> Option<Id> {
    tree.child(folder, name).filter(|&id| tree.is_folder(id))
}

fn stem_of_file<'a>(tree: &'a Tree, folder: Id, extension: &str) -> Option<&'a str> {
    tree.children(folder)
        .find_map(|id| strip_suffix(tree.name(id), extension))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::MemoryFiles;

    #[test]
    fn a_mods_folder_holds_plugins_only_inside_a_project() {
        let files = MemoryFiles::new(&[
            ("Engine/Content/a", ""),
            ("Port/Mods/Sails/Content/a", ""),
            ("Port/Plugins/Dir/Content/a", ""),
            ("Port/Plugins/Dir/Guns.uplugin", ""),
            ("home/me/Mods/v2/Harbour/Content/a", ""),
        ]);
        let roots = ContentRoots::of(&files);
        let paths = |root| {
            Vec::from_iter(
                roots
                    .folders_of(root)
                    .iter()
                    .map(|&id| files.tree().path(id)),
            )
        };
        assert!(roots.all().any(|(root, _)| root == "Guns"));
        assert_eq!(paths("engine"), ["Engine/Content"]);
        assert_eq!(paths("Sails"), ["Port/Mods/Sails/Content"]);
        assert_eq!(paths("Guns"), ["Port/Plugins/Dir/Content"]);
        assert_eq!(paths("Game"), ["home/me/Mods/v2/Harbour/Content"]);
    }
}
