//! The game with a mod's changes applied, which is what a converter sees when it takes a view back.

use bytes::Bytes;

use super::changes::Changes;
use crate::archive::{Archive, Entry, EntryKind, Paths, Span};
use crate::base::error::Result;
use crate::formats::Files;
use crate::formats::packing::Content;
use crate::tree::{Id, Layer, Tree};

pub struct Edited<'a> {
    changes: &'a Changes<'a>,
    /// `None` where the changes add and delete nothing, so that the base's tree will do.
    tree: Option<&'a Tree>,
}

impl<'a> Edited<'a> {
    /// `tree` comes from [`changed_tree`].
    pub fn new(changes: &'a Changes<'a>, tree: Option<&'a Tree>) -> Self {
        Self { changes, tree }
    }

    /// `None` for a folder.
    fn content(&self, file: Id) -> Option<Content<'a>> {
        let mut in_base = file;
        if let Some(tree) = self.tree {
            let path = tree.path(file);
            if let Some(added) = self.changes.added.get(&path) {
                return Some(added.clone());
            }
            in_base = self.changes.base.find(&path)?;
        }
        let replaced = self.changes.replaced.get(&in_base).cloned();
        Some(replaced.unwrap_or(Content::Base(&self.changes.base.volume, in_base)))
    }
}

impl Files for Edited<'_> {
    fn tree(&self) -> &Tree {
        self.tree.unwrap_or(self.changes.tree())
    }

    fn size(&self, file: Id) -> u64 {
        self.content(file).map_or(0, |content| content.size())
    }

    fn read(&self, file: Id, offset: u64, len: u64) -> Result<Bytes> {
        let Some(content) = self.content(file) else {
            return Ok(Bytes::new());
        };
        let size = content.size();
        content.read(offset.min(size)..offset.saturating_add(len).min(size))
    }

    fn archives(&self) -> &[Archive] {
        &self.changes.base.volume.archives
    }
}

/// The base's tree with the added files and without the deleted ones, if there are any.
///
/// Each file of the base keeps its archive and its member. Added files have the number of an
/// archive that follows the last one.
pub fn changed_tree(changes: &Changes) -> Result<Option<Tree>> {
    if changes.added.is_empty() && changes.deleted.is_empty() && changes.dropped.is_empty() {
        return Ok(None);
    }
    let tree = changes.tree();
    let mut tables: Vec<Paths> = Vec::new();
    tables.resize_with(changes.base.volume.archives.len(), Paths::default);
    for id in tree.files().filter(|&id| changes.keeps(id)) {
        let table = &mut tables[tree.archive(id) as usize];
        add_file(table, &tree.path(id), tree.member(id).unwrap_or(0))?;
    }
    let added = tables.push_mut(Paths::default());
    for (member, path) in (0..).zip(changes.added.keys()) {
        add_file(added, path, member)?;
    }
    let layers = tables.into_iter().map(|table| Layer::new(table, None));
    Tree::merge(&layers.collect::<Result<Vec<_>>>()?).map(Some)
}

fn add_file(table: &mut Paths, path: &str, member: u32) -> Result<()> {
    table.entries.push(Entry {
        folder: 0,
        path: Span::append(&mut table.text, path)?,
        kind: EntryKind::File(member),
    });
    Ok(())
}
