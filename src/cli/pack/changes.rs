//! Works out what a folder changes in its base, and so what the archive must hold.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail};

use super::scan::Found;
use super::views;
use crate::base::threads;
use crate::cli::try_all;
use crate::formats::packing::{Content, InputFile, InputFolder, Writer, join, name, parent};
use crate::tree::{Id, ROOT, Tree};
use crate::volume::{Item, ViewId, Volume};

pub struct Changes<'a> {
    base: &'a Volume,
    writer: &'a dyn Writer,
    /// The new content of files of the base.
    replaced: BTreeMap<Id, Content<'a>>,
    added: Vec<InputFile<'a>>,
    added_folders: Vec<String>,
    /// The files and folders of the base that are gone.
    deleted: BTreeSet<Id>,
    /// The files of the base that the folder has too, as they are or as an unedited view.
    unchanged: BTreeSet<Id>,
}

/// What the base has at the path of a file in the folder.
struct Counterpart {
    item: Item,
    is_equal: bool,
}

impl<'a> Changes<'a> {
    pub fn find(base: &'a Volume, writer: &'a dyn Writer, found: Found) -> Result<Self> {
        let mut changes = Self {
            base,
            writer,
            replaced: BTreeMap::new(),
            added: Vec::new(),
            added_folders: Vec::new(),
            deleted: BTreeSet::new(),
            unchanged: BTreeSet::new(),
        };
        // Deletions come first, since whatever the folder holds stays in spite of them.
        changes.note_deletions(&found);
        for path in &found.folders {
            changes.note_folder(path);
        }
        let views = changes.note_files(found.files)?;
        try_all(views, |(file, view)| {
            let taken = changes.take_back(&file, view);
            taken.with_context(|| format!("{}: this view cannot go back", file.path))
        })?;
        changes.check_replaceable()?;
        changes.log();
        Ok(changes)
    }

    pub fn is_empty(&self) -> bool {
        self.changed_paths().next().is_none() && self.deleted_paths().is_empty()
    }

    pub fn unchanged_files(&self) -> &BTreeSet<Id> {
        &self.unchanged
    }

    pub fn deleted_files(&self) -> impl Iterator<Item = Id> {
        let deleted = self.deleted.iter().copied();
        deleted.filter(|&id| !self.base.tree.is_folder(id))
    }

    pub fn deleted_paths(&self) -> Vec<String> {
        let files = self.deleted_files();
        files.map(|id| self.base.tree.path(id)).collect()
    }

    /// The files that are new or differ, as the base spells them.
    pub fn changed_paths(&self) -> impl Iterator<Item = String> {
        let replaced = self.replaced.keys().map(|&id| self.base.tree.path(id));
        replaced.chain(self.added.iter().map(|file| file.path.clone()))
    }

    /// The changed files, and those of the base that must be in the same archive.
    pub fn into_patch(self) -> InputFolder<'a> {
        let companions = self.companions();
        self.with_base_items(companions)
    }

    /// All of the base, with the changes applied.
    pub fn into_whole(self) -> Result<InputFolder<'a>> {
        for id in self.base.tree.files() {
            self.check_archive_of(id)?;
        }
        let everything = ROOT + 1..self.base.tree.len();
        Ok(self.with_base_items(everything))
    }

    fn with_base_items(mut self, items: impl IntoIterator<Item = Id>) -> InputFolder<'a> {
        let tree = &self.base.tree;
        let mut folders = self.added_folders;
        for id in items.into_iter().filter(|id| !self.deleted.contains(id)) {
            if tree.is_folder(id) {
                folders.push(tree.path(id));
            } else {
                let unchanged = Content::Base(self.base, id);
                self.replaced.entry(id).or_insert(unchanged);
            }
        }
        // An overlay makes folders for its whiteouts, and nobody needs a warning about those.
        if !self.writer.traits().keeps_empty_folders {
            folders.clear();
        }
        let mut files = self.added;
        for (id, content) in self.replaced {
            let path = tree.path(id);
            files.push(InputFile { path, content });
        }
        InputFolder::arrange(files, folders)
    }

    fn note_deletions(&mut self, found: &Found) {
        let tree = &self.base.tree;
        // A whiteout of anything else is that of a view, which the game never had.
        for path in &found.whiteouts {
            match tree.find(ROOT, path) {
                Some(id) if tree.name(id) == name(path) => self.delete(id),
                // A mount shows other spellings as links, and this removed only the link.
                Some(id) => log::info!("{path}: not deleted; the base spells it {}", tree.name(id)),
                None => {}
            }
        }
        for path in &found.opaque_folders {
            // Under another spelling it took the place of a link, and hides nothing.
            if let Some(id) = tree.find(ROOT, path)
                && tree.path(id) == *path
            {
                self.delete(id);
            }
        }
    }

    /// Deletes a file, or a folder with all that is in it.
    fn delete(&mut self, id: Id) {
        let mut pending = vec![id];
        while let Some(id) = pending.pop() {
            if id != ROOT && self.deleted.insert(id) {
                pending.extend(self.base.tree.children(id));
            }
        }
    }

    fn note_folder(&mut self, path: &str) {
        let tree = &self.base.tree;
        if let Some(id) = tree.find(ROOT, path) {
            if tree.is_folder(id) {
                self.deleted.remove(&id);
                return;
            }
            self.delete(id);
        }
        self.added_folders.push(respell(tree, path));
    }

    /// Gives back the views that were edited.
    fn note_files(
        &mut self,
        files: Vec<InputFile<'a>>,
    ) -> Result<Vec<(InputFile<'a>, Option<ViewId>)>> {
        let base = self.base;
        let compare = |file| counterpart(base, file);
        let counterparts = threads::try_map(&files, base.parallelism(), compare)?;

        let mut edited_views = Vec::new();
        let looks_like_view = views::recogniser();
        for (file, counterpart) in files.into_iter().zip(counterparts) {
            let Some(Counterpart { item, is_equal }) = counterpart else {
                if looks_like_view(&file.path) {
                    edited_views.push((file, None));
                } else {
                    self.add(file);
                }
                continue;
            };
            match item {
                Item::View(view) if is_equal => {
                    self.unchanged.insert(view.original);
                }
                Item::View(view) => edited_views.push((file, Some(view))),
                Item::Node(id) if base.tree.is_folder(id) => {
                    self.delete(id);
                    self.add(file);
                }
                Item::Node(id) => {
                    self.deleted.remove(&id);
                    if is_equal {
                        self.unchanged.insert(id);
                    } else {
                        self.replaced.insert(id, file.content);
                    }
                }
            }
        }
        Ok(edited_views)
    }

    fn add(&mut self, mut file: InputFile<'a>) {
        file.path = respell(&self.base.tree, &file.path);
        self.added.push(file);
    }

    fn take_back(&mut self, file: &InputFile, view: Option<ViewId>) -> Result<()> {
        let Some(view) = view else {
            bail!("the base has no such view; remove the file, or rename it");
        };
        self.check_archive_of(view.original)?;
        let taken = views::take_back(self.base, view, file)?;
        for warning in &taken.warnings {
            log::warn!("{}: {warning}", file.path);
        }
        if taken.written.is_empty() && taken.deleted.is_empty() {
            self.unchanged.insert(view.original);
            return Ok(());
        }
        let original = self.base.tree.path(view.original);
        for id in self.belonging_with(&original).chain([view.original]) {
            if self.replaced.contains_key(&id) || self.deleted.contains(&id) {
                let other = self.base.tree.path(id);
                bail!("{other} was changed or deleted as well; keep only one of the two changes");
            }
        }
        for (path, bytes) in taken.written {
            let id = self.base.tree.find(ROOT, &path).context("it adds a file")?;
            self.replaced.insert(id, Content::Memory(bytes));
        }
        Ok(())
    }

    fn companions(&self) -> BTreeSet<Id> {
        let of_path = |path: String| self.belonging_with(&path);
        self.changed_paths().flat_map(of_path).collect()
    }

    /// The files of the base that make one whole with the file at `path`.
    fn belonging_with(&self, path: &str) -> impl Iterator<Item = Id> + use<'a> {
        self.writer
            .belonging_with(&self.base.tree, path)
            .into_iter()
    }

    fn check_replaceable(&self) -> Result<()> {
        let companions = self.companions();
        let touched = self.replaced.keys().chain(&self.deleted).chain(&companions);
        for &id in touched.filter(|&&id| !self.base.tree.is_folder(id)) {
            self.check_archive_of(id)?;
        }
        Ok(())
    }

    fn check_archive_of(&self, file: Id) -> Result<()> {
        let checked = self.writer.check_replaceable(self.base.archive(file));
        checked.with_context(|| self.base.tree.path(file))
    }

    fn log(&self) {
        for &id in self.replaced.keys() {
            log::info!("changed: {}", self.base.tree.path(id));
        }
        for file in &self.added {
            log::info!("added: {}", file.path);
        }
        for path in self.deleted_paths() {
            log::info!("deleted: {path}");
        }
    }
}

fn counterpart(base: &Volume, file: &InputFile) -> Result<Option<Counterpart>> {
    let Some((item, attributes)) = base.find(&file.path)? else {
        return Ok(None);
    };
    let may_be_equal = !base.is_folder(item) && attributes.size == file.size();
    let is_equal = may_be_equal && has_same_bytes(base, item, file)?;
    Ok(Some(Counterpart { item, is_equal }))
}

fn has_same_bytes(base: &Volume, item: Item, file: &InputFile) -> Result<bool> {
    for range in file.pieces() {
        let theirs = base.read(item, range.start, range.end - range.start)?;
        if file.read(range)? != theirs.concat() {
            return Ok(false);
        }
    }
    Ok(true)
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
