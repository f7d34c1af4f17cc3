//! The volume as a file system: inode numbers, names, lookups and attributes.

use std::borrow::Cow;
use std::time::SystemTime;

use super::Volume;
use super::item::{FIRST_PICTURE_SLOT, Item};
use super::views::{Place, ViewId};
use crate::base::error::Result;
use crate::base::names;
use crate::formats::converter::PICTURES;
use crate::tree::{Id, ROOT};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inode {
    Listed(Item),
    /// Stands for every other spelling of that item's name.
    Link(Item),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Folder,
    File,
    Link,
}

pub struct Attributes {
    pub number: u64,
    pub kind: Kind,
    pub size: u64,
    pub links: u32,
    pub modified: SystemTime,
    /// Whether it is a view that cannot go back into its original.
    pub is_one_way: bool,
}

/// Numbers come in ranges of `nodes` each, one for each slot and one for the links to that slot.
/// So nothing is remembered, and a number does not depend on what was looked at first.
impl Inode {
    fn number(self, nodes: u32) -> u64 {
        let (item, is_link) = match self {
            Self::Listed(item) => (item, false),
            Self::Link(item) => (item, true),
        };
        let range = 2 * item.slot() + u64::from(is_link);
        range * u64::from(nodes) + u64::from(item.id())
    }

    fn with_number(number: u64, nodes: u32) -> Option<Self> {
        let range = number / u64::from(nodes);
        let id = (number % u64::from(nodes)) as Id;
        if id < ROOT {
            return None;
        }
        let item = Item::in_slot(id, range / 2)?;
        match range % 2 {
            0 => Some(Self::Listed(item)),
            _ => Some(Self::Link(item)),
        }
    }
}

impl Volume {
    pub fn inode(&self, number: u64) -> Option<Inode> {
        Inode::with_number(number, self.tree.len())
    }

    /// `None` for a view that turns out not to exist.
    pub fn attributes(&self, inode: Inode) -> Result<Option<Attributes>> {
        let attributes = self.attributes_unreported(inode);
        if let Ok(None) = attributes {
            self.warn_of_failed_views();
        }
        attributes
    }

    /// For listings, which warn of all their failed views together.
    pub(super) fn attributes_unreported(&self, inode: Inode) -> Result<Option<Attributes>> {
        let (Inode::Listed(item) | Inode::Link(item)) = inode;
        let (size, is_one_way) = match (item, &self.views) {
            (Item::Node(id), _) => (self.size(id), false),
            (Item::View(_), None) => return Ok(None),
            (Item::View(view), Some(views)) => match views.known(self, view)? {
                Some(known) => (known.size, !known.can_go_back),
                None => return Ok(None),
            },
        };
        let (kind, size, links) = match inode {
            Inode::Link(_) => (Kind::Link, self.name(item).len() as u64, 1),
            Inode::Listed(_) if self.is_folder(item) => (Kind::Folder, 0, self.links_to(item)),
            Inode::Listed(_) => (Kind::File, size, 1),
        };
        Ok(Some(Attributes {
            number: inode.number(self.tree.len()),
            kind,
            size,
            links,
            modified: self.archive(item.id()).source.modified(),
            is_one_way,
        }))
    }

    pub(super) fn warn_of_failed_views(&self) {
        if let Some(views) = &self.views {
            views.warn_of_failures();
        }
    }

    /// What `name` would be in `folder`. Whether a view exists shows only in its attributes.
    pub fn lookup(&self, folder: Item, name: &str) -> Option<Inode> {
        let item = match folder {
            Item::Node(folder) => self.child(folder, name)?,
            Item::View(view) if self.is_folder(folder) => self.picture(view.original, name)?,
            Item::View(_) => return None,
        };
        if self.name(item) == name {
            Some(Inode::Listed(item))
        } else {
            Some(Inode::Link(item))
        }
    }

    /// The file, folder or view at a path from the top, in any case of letters.
    pub fn find(&self, path: &str) -> Result<Option<(Item, Attributes)>> {
        let mut item = Item::Node(ROOT);
        let mut attributes = self.attributes(Inode::Listed(item))?;
        for name in path.split(names::is_separator) {
            if matches!(name, "" | ".") {
                continue;
            }
            let Some(Inode::Listed(found) | Inode::Link(found)) = self.lookup(item, name) else {
                return Ok(None);
            };
            item = found;
            attributes = self.attributes(Inode::Listed(item))?;
        }
        Ok(attributes.map(|attributes| (item, attributes)))
    }

    pub fn is_folder(&self, item: Item) -> bool {
        match item {
            Item::Node(id) => self.tree.is_folder(id),
            Item::View(view) => self.suffix(view) == Some(PICTURES),
        }
    }

    /// The root is its own parent.
    pub fn parent(&self, item: Item) -> Item {
        if item.slot() >= FIRST_PICTURE_SLOT
            && let Some(folder) = self
                .naming()
                .and_then(|it| it.with_suffix(item.id(), PICTURES))
        {
            return Item::View(folder);
        }
        Item::Node(self.tree.parent(item.id()))
    }

    pub fn name(&self, item: Item) -> Cow<'_, str> {
        match item {
            Item::Node(id) => self.tree.name(id).into(),
            Item::View(view) => self.view_name(view).unwrap_or_default().into(),
        }
    }

    pub fn path(&self, item: Item) -> String {
        match (item, self.parent(item)) {
            (Item::Node(id), _) => self.tree.path(id),
            (_, Item::Node(ROOT)) => self.name(item).into_owned(),
            (_, folder) => format!("{}/{}", self.path(folder), self.name(item)),
        }
    }

    fn child(&self, folder: Id, name: &str) -> Option<Item> {
        if let Some(id) = self.tree.child(folder, name) {
            return Some(Item::Node(id));
        }
        self.naming()?.find(folder, name).map(Item::View)
    }

    fn picture(&self, original: Id, name: &str) -> Option<Item> {
        let names = self.picture_names(original);
        let number = names.binary_search_by(|known| names::compare(known, name));
        let place = Place::Picture(number.ok()? as u32);
        Some(Item::View(ViewId { original, place }))
    }

    /// 2 plus the subfolders. Where counting them would take reading files it is 1, which tells
    /// programs such as `find` that the count is unknown.
    fn links_to(&self, folder: Item) -> u32 {
        let Item::Node(folder) = folder else { return 2 };
        let views = self.views.as_ref();
        if views.is_some_and(|views| views.may_hold_picture_folders(&self.tree, folder)) {
            return 1;
        }
        2 + self.tree.subfolders(folder)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_number_stands_for_one_inode() {
        const NODES: u32 = 5;
        for number in 0..200 {
            match Inode::with_number(number, NODES) {
                Some(inode) => assert_eq!(inode.number(NODES), number),
                None => assert_eq!(number % u64::from(NODES), 0),
            }
        }
        assert_eq!(Inode::Listed(Item::Node(ROOT)).number(NODES), 1);
        assert_eq!(Inode::with_number(u64::MAX - 1, NODES), None);
    }

    #[test]
    fn all_but_pictures_stay_below_32_bits_in_the_largest_tree() {
        const NODES: u32 = 128_000_000;
        let last = Item::in_slot(NODES - 1, FIRST_PICTURE_SLOT - 1).unwrap();
        assert!(Inode::Link(last).number(NODES) < 1 << 32);
    }
}
