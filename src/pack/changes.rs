//! What a folder changes in its base, and so what the archive must hold.

use std::collections::{BTreeMap, BTreeSet};

use super::base::Base;
use super::report::{Report, Warning};
use crate::formats::converter::TakenBack;
use crate::formats::packing::{Content, InputFile, InputFolder, join, name, parent};
use crate::tree::{Id, ROOT, Tree};

pub struct Changes<'a> {
    pub base: &'a Base,
    /// The new content of files of the base. It is the base's own where that may be a mod's work.
    pub replaced: BTreeMap<Id, Content<'a>>,
    /// The new files, by paths whose folders are spelled as in the base.
    pub added: BTreeMap<String, Content<'a>>,
    pub added_folders: Vec<String>,
    /// The files and folders of the base that are deleted.
    pub deleted: BTreeSet<Id>,
    /// The deleted files that the base does not show, since an installed mod deletes them too.
    pub deleted_already: BTreeSet<String>,
    /// The files that an edited asset no longer has. They need no delete record.
    pub dropped: BTreeSet<Id>,
}

impl<'a> Changes<'a> {
    pub fn new(base: &'a Base) -> Self {
        Self {
            base,
            replaced: BTreeMap::new(),
            added: BTreeMap::new(),
            added_folders: Vec::new(),
            deleted: BTreeSet::new(),
            deleted_already: BTreeSet::new(),
            dropped: BTreeSet::new(),
        }
    }

    pub fn tree(&self) -> &'a Tree {
        &self.base.volume.tree
    }

    /// Puts a file at `path`, in place of whatever the base has there.
    pub fn put(&mut self, path: &str, content: Content<'a>) {
        match self.base.find(path) {
            Some(id) if !self.tree().is_folder(id) => {
                self.deleted.remove(&id);
                self.dropped.remove(&id);
                self.replaced.insert(id, content);
            }
            folder => {
                folder.into_iter().for_each(|id| self.delete(id));
                self.added.insert(respell(self.tree(), path), content);
            }
        }
    }

    /// Puts a folder at `path`, in place of a file that the base has there.
    pub fn put_folder(&mut self, path: &str) {
        match self.base.find(path) {
            Some(id) if self.tree().is_folder(id) => drop(self.deleted.remove(&id)),
            file => {
                file.into_iter().for_each(|id| self.delete(id));
                self.added_folders.push(respell(self.tree(), path));
            }
        }
    }

    /// Deletes a file, or a folder with all that is in it.
    pub fn delete(&mut self, id: Id) {
        let mut pending = vec![id];
        while let Some(id) = pending.pop() {
            if id != ROOT && self.deleted.insert(id) {
                pending.extend(self.tree().children(id));
            }
        }
    }

    pub fn apply(&mut self, taken: TakenBack) {
        for path in taken.deleted {
            self.added.remove(&path);
            if let Some(id) = self.base.find(&path) {
                self.replaced.remove(&id);
                self.dropped.insert(id);
            }
        }
        for (path, bytes) in taken.written {
            self.put(&path, Content::Memory(bytes));
        }
    }

    /// Whether a file or a folder of the base is still there.
    pub fn keeps(&self, id: Id) -> bool {
        !self.deleted.contains(&id) && !self.dropped.contains(&id)
    }

    /// Whether the folder has other bytes for a file of the base, and not just an edited view.
    pub fn is_saved(&self, id: Id) -> bool {
        matches!(self.replaced.get(&id), Some(Content::Disk(_)))
    }

    /// The files that are new or differ, as the base spells them.
    pub fn changed_paths(&self) -> Vec<String> {
        let replaced = self.replaced.keys().map(|&id| self.tree().path(id));
        replaced.chain(self.added.keys().cloned()).collect()
    }

    pub fn deleted_files(&self) -> impl Iterator<Item = Id> {
        let deleted = self.deleted.iter().copied();
        deleted.filter(|&id| !self.tree().is_folder(id))
    }

    pub fn deleted_paths(&self) -> Vec<String> {
        let paths = self.deleted_files().map(|id| self.tree().path(id));
        paths.chain(self.deleted_already.iter().cloned()).collect()
    }

    /// The files of the base that make one whole with the file at `path`, and that file.
    pub fn belonging_with(&self, path: &str) -> BTreeSet<Id> {
        let mut ids = BTreeSet::from_iter(self.base.writer.belonging_with(self.tree(), path));
        ids.extend(self.base.find(path));
        ids.retain(|&id| !self.tree().is_folder(id));
        ids
    }

    pub fn describe(&self, report: &mut Report) {
        report.changed = Vec::from_iter(self.replaced.keys().map(|&id| self.tree().path(id)));
        report.added = self.added.keys().cloned().collect();
        report.deleted = self.deleted_paths();
    }

    /// The changed files, and those of the base that must be in the same archive.
    pub fn into_patch(self, report: &mut Report) -> InputFolder<'a> {
        let companions = self.companions();
        let (mut copied, mut equal) = (Vec::new(), Vec::new());
        for &id in &companions {
            if !self.keeps(id) || !self.base.maker(id).may_be_modder() {
                continue;
            }
            let file = (&*self.base.volume.archive(id).name, self.tree().path(id));
            match self.replaced.get(&id) {
                None => copied.push(file),
                Some(Content::Base(..)) => equal.push(file),
                Some(_) => {}
            }
        }
        report.warn_by_archive(copied, Warning::TakenFromMod);
        report.warn_by_archive(equal, Warning::SameAsMod);
        self.with_base_items(companions)
    }

    /// All of the base, with the changes applied.
    pub fn into_whole(self) -> InputFolder<'a> {
        let tree = self.tree();
        self.with_base_items(ROOT + 1..tree.len())
    }

    /// The changed files of the base, and all that belong with a changed or a new one.
    fn companions(&self) -> BTreeSet<Id> {
        let paths = self.changed_paths().into_iter();
        paths.flat_map(|path| self.belonging_with(&path)).collect()
    }

    fn with_base_items(mut self, items: impl IntoIterator<Item = Id>) -> InputFolder<'a> {
        let tree = self.tree();
        for id in items {
            if !self.keeps(id) {
                continue;
            }
            if tree.is_folder(id) {
                self.added_folders.push(tree.path(id));
            } else {
                let unchanged = Content::Base(&self.base.volume, id);
                self.replaced.entry(id).or_insert(unchanged);
            }
        }
        // A mount makes folders just to hold whiteouts, and those deserve no warning of an empty folder.
        if !self.base.writer.capabilities().keeps_empty_folders {
            self.added_folders.clear();
        }
        let replaced = self.replaced.into_iter();
        let files = replaced.map(|(id, content)| (tree.path(id), content));
        let files = files
            .chain(self.added)
            .map(|(path, content)| InputFile { path, content });
        InputFolder::arrange(files.collect(), self.added_folders)
    }
}

/// `path` with its folders spelled as in the base, since some games do mind the case.
fn respell(tree: &Tree, path: &str) -> String {
    let mut folder = Some(ROOT);
    let mut respelled = String::new();
    for own in parent(path).split_terminator('/') {
        folder = folder.and_then(|folder| tree.child(folder, own));
        respelled = join(&respelled, folder.map_or(own, |id| tree.name(id)));
    }
    join(&respelled, name(path))
}
