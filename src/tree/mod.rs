//! The inode table: flat, immutable, and indexed by inode number.

mod layer;
mod merge;
mod numbering;

use std::ops::Range;

use crate::base::names;
pub use layer::Layer;
pub use merge::{Claim, Rivals};
pub use numbering::Numbering;

pub type Id = u32;
pub const ROOT: Id = 1;

pub struct Tree {
    /// A folder's children are side by side, in the order of [`names::compare`].
    nodes: Vec<Node>,
    /// In the order in which `ls -R` meets them.
    folders: Vec<Folder>,
    names: String,
}

#[derive(Clone, Copy, Default)]
struct Node {
    name_start: u32,
    name_len: u8,
    is_folder: bool,
    parent: Id,
    /// For a folder, the last archive that has it.
    archive: u32,
    /// A member of that archive, or a place in [`Tree::folders`].
    index: u32,
}

struct Folder {
    id: Id,
    children: Range<Id>,
    subfolders: u32,
}

/// Each method panics on an [`Id`] that did not come from this tree.
impl Tree {
    /// One more than the highest [`Id`].
    pub fn len(&self) -> u32 {
        self.nodes.len() as u32
    }

    pub fn name(&self, id: Id) -> &str {
        self.name_of(self.node(id))
    }

    /// The root is its own parent.
    pub fn parent(&self, id: Id) -> Id {
        self.node(id).parent
    }

    pub fn archive(&self, id: Id) -> u32 {
        self.node(id).archive
    }

    /// A file's number in its archive. `None` for a folder.
    pub fn member(&self, id: Id) -> Option<u32> {
        let node = self.node(id);
        (!node.is_folder).then_some(node.index)
    }

    pub fn is_folder(&self, id: Id) -> bool {
        self.node(id).is_folder
    }

    pub fn children(&self, id: Id) -> Range<Id> {
        self.folder(id)
            .map_or(0..0, |folder| folder.children.clone())
    }

    pub fn subfolders(&self, id: Id) -> u32 {
        self.folder(id).map_or(0, |folder| folder.subfolders)
    }

    pub fn position_of_folder(&self, id: Id) -> u64 {
        self.node(id).index.into()
    }

    pub fn folder_at(&self, position: u64) -> Option<Id> {
        Some(self.folders.get(usize::try_from(position).ok()?)?.id)
    }

    pub fn files(&self) -> impl Iterator<Item = Id> {
        (ROOT..self.len()).filter(|&id| !self.is_folder(id))
    }

    /// Finds a name in any case of letters.
    pub fn child(&self, folder: Id, name: &str) -> Option<Id> {
        let children = self.children(folder);
        let nodes = &self.nodes[children.start as usize..children.end as usize];
        let at = nodes
            .binary_search_by(|node| names::compare(self.name_of(node), name))
            .ok()?;
        Some(children.start + at as u32)
    }

    /// The children of `folder` whose names begin with `start`, in any case of letters.
    pub fn children_starting_with(&self, folder: Id, start: &str) -> impl Iterator<Item = Id> {
        let children = self.children(folder);
        let nodes = &self.nodes[children.start as usize..children.end as usize];
        let before =
            nodes.partition_point(|node| names::compare(self.name_of(node), start).is_lt());
        let length = start.chars().count();
        (children.start + before as u32..children.end).take_while(move |&id| {
            names::fold(self.name(id))
                .take(length)
                .eq(names::fold(start))
        })
    }

    pub fn find(&self, from: Id, path: &str) -> Option<Id> {
        let mut components = path
            .split(names::is_separator)
            .filter(|name| !matches!(*name, "" | "."));
        components.try_fold(from, |folder, name| self.child(folder, name))
    }

    /// `id`, then each folder around it but the root.
    pub fn ancestry(&self, id: Id) -> impl Iterator<Item = Id> {
        std::iter::successors(Some(id), |&id| Some(self.parent(id))).take_while(|&id| id != ROOT)
    }

    pub fn path(&self, id: Id) -> String {
        let mut names: Vec<&str> = self.ancestry(id).map(|id| self.name(id)).collect();
        names.reverse();
        names.join("/")
    }

    fn node(&self, id: Id) -> &Node {
        &self.nodes[id as usize]
    }

    fn name_of(&self, node: &Node) -> &str {
        &self.names[node.name_start as usize..][..node.name_len.into()]
    }

    fn folder(&self, id: Id) -> Option<&Folder> {
        let node = self.node(id);
        node.is_folder.then(|| &self.folders[node.index as usize])
    }
}
