//! The index of a folder of changes in memory. Nothing here touches the disk or the volume.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::File;
use std::sync::Arc;
use std::thread::{self, ThreadId};

use crate::base::names::folded;
use crate::tree::Id;
use crate::volume::{Item, Kind};

/// An inode number. A file of the game keeps the volume's number when it is changed or moved.
pub type Number = u64;

pub const TOP: Number = 1;
/// The numbers of new files start here, above all of the volume's.
pub const FIRST_NEW_NUMBER: Number = 1 << 62;
/// In a listing, the names that the game lacks start at this position, after all of the volume's.
pub const FIRST_NEW_POSITION: u64 = 1 << 48;

/// A name in a folder.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub folder: Number,
    pub name: String,
}

/// A file, a folder or a symbolic link that is in the folder of changes, or was.
pub struct Node {
    pub kind: Kind,
    /// A file has several places if it has hard links, and none once it is deleted.
    pub places: Vec<Place>,
    /// A node without a place stays open for as long as programs may use it.
    pub kept_open: Option<Arc<File>>,
    /// The file of the game that this is a copy of, until its bytes are changed.
    pub copy_of: Option<Id>,
}

pub struct Entry {
    pub name: String,
    pub number: Number,
    /// Without a position of its own, the entry is listed in the place of the game's file. A name
    /// thus keeps its position when it is saved over, and a listing never shows it twice.
    pub position: Option<u64>,
}

#[derive(Default)]
pub struct Folder {
    /// The game's folder whose contents show here too.
    pub merged: Option<Item>,
    /// The entries, by their names in lower case.
    pub entries: HashMap<String, Entry>,
    /// The keys of the entries that have a position of their own.
    pub by_position: BTreeMap<u64, String>,
    /// The names that have a `.wh.NAME`.
    pub whiteouts: HashSet<String>,
    /// The names that are themselves whiteouts, in the form of a device.
    pub devices: HashSet<String>,
    pub has_opaque_mark: bool,
    /// Whether the folder was deleted, and stays only for its marks.
    pub is_hidden: bool,
}

/// What has become of the views of a file that was changed.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Views {
    /// The file was deleted. Its views are not listed, but still answer to their names, so that
    /// `rm *` and its like, which have listed them already, do not fail.
    Unlisted,
    Gone,
}

#[derive(Default)]
pub struct Table {
    pub nodes: HashMap<Number, Node>,
    pub folders: HashMap<Number, Folder>,
    /// The files of the game that were deleted without being copied, and may still be open.
    pub deleted: HashSet<Number>,
    /// The files whose views are out of date.
    pub outdated: HashMap<Id, Views>,
    /// The names whose meaning has changed other than by a call on that very spelling.
    /// They are kept by the thread that changed them.
    pub stale: HashMap<ThreadId, Vec<Place>>,
    /// Counts the numbers and positions that were given out. None is used twice.
    counter: u64,
}

impl Place {
    pub fn new(folder: Number, name: impl Into<String>) -> Self {
        let name = name.into();
        Self { folder, name }
    }
}

impl Folder {
    pub fn entry(&self, name: &str) -> Option<&Entry> {
        if self.entries.is_empty() {
            return None;
        }
        self.entries.get(&folded(name))
    }

    /// Only the game's own spelling counts. Release 0.2.0 showed the others as links, and removing
    /// a link deleted nothing.
    pub fn has_whiteout(&self, name: &str) -> bool {
        self.whiteouts.contains(name) || self.devices.contains(name)
    }

    pub fn has_marks(&self) -> bool {
        self.has_opaque_mark || !self.whiteouts.is_empty() || !self.devices.is_empty()
    }
}

impl Table {
    pub fn new_number(&mut self) -> Number {
        self.counter += 1;
        FIRST_NEW_NUMBER + self.counter
    }

    /// Adds a node that has no place yet, unless there is one of that number.
    pub fn add_node(&mut self, number: Number, kind: Kind) -> &mut Node {
        if kind == Kind::Folder {
            self.folder_mut(number);
        }
        self.nodes.entry(number).or_insert(Node {
            kind,
            places: Vec::new(),
            kept_open: None,
            copy_of: None,
        })
    }

    pub fn folder_mut(&mut self, number: Number) -> &mut Folder {
        self.folders.entry(number).or_default()
    }

    /// Gives a node one more name, in the place of any entry that had it.
    pub fn link(&mut self, number: Number, place: &Place, game_has_name: bool) {
        let position = match self.unlink(place) {
            Some(replaced) => replaced.position,
            None if game_has_name => None,
            None => {
                self.counter += 1;
                Some(FIRST_NEW_POSITION + self.counter)
            }
        };
        let key = folded(&place.name);
        let folder = self.folder_mut(place.folder);
        if let Some(position) = position {
            folder.by_position.insert(position, key.clone());
        }
        let entry = Entry {
            name: place.name.clone(),
            number,
            position,
        };
        folder.entries.insert(key, entry);
        if let Some(node) = self.nodes.get_mut(&number) {
            node.places.push(place.clone());
        }
    }

    /// Takes a name from its node. The node stays until it is forgotten.
    pub fn unlink(&mut self, place: &Place) -> Option<Entry> {
        let folder = self.folders.get_mut(&place.folder)?;
        let entry = folder.entries.remove(&folded(&place.name))?;
        if let Some(position) = entry.position {
            folder.by_position.remove(&position);
        }
        if let Some(node) = self.nodes.get_mut(&entry.number) {
            node.places.retain(|own| own != place);
        }
        Some(entry)
    }

    /// Gives a folder a new number, so that it is not taken for the deleted one of the same name.
    pub fn renumber(&mut self, old: Number, place: &Place) -> Number {
        let new = self.new_number();
        let folder = self.folders.remove(&old).unwrap_or_default();
        for entry in folder.entries.values() {
            if let Some(child) = self.nodes.get_mut(&entry.number) {
                child.places = vec![Place::new(new, &entry.name)];
            }
        }
        self.folders.insert(new, folder);
        self.add_node(new, Kind::Folder);
        self.link(new, place, false);
        new
    }

    /// Gives a folder and all the folders under it, each before those that it holds.
    pub fn folders_under(&self, top: Number) -> Vec<Number> {
        let mut found = Vec::new();
        let mut pending = vec![top];
        while let Some(number) = pending.pop() {
            if let Some(folder) = self.folders.get(&number) {
                found.push(number);
                pending.extend(folder.entries.values().map(|entry| entry.number));
            }
        }
        found
    }

    pub fn note_stale(&mut self, place: Place) {
        let own = self.stale.entry(thread::current().id());
        own.or_default().push(place);
    }

    pub fn is_hidden(&self, number: Number) -> bool {
        let folder = self.folders.get(&number);
        folder.is_some_and(|folder| folder.is_hidden)
    }

    /// Tells what has become of a view. Gives `None` for one that is up to date, and for a member.
    pub fn fate_of(&self, item: Item) -> Option<Views> {
        match item {
            Item::Node(_) => None,
            Item::View(view) => self.outdated.get(&view.original).copied(),
        }
    }

    /// Gives a node's path from the top, or `None` if it has been deleted.
    pub fn path(&self, mut number: Number) -> Option<String> {
        let mut names = Vec::new();
        while number != TOP {
            let place = self.nodes.get(&number)?.places.first()?;
            names.push(place.name.as_str());
            number = place.folder;
        }
        names.reverse();
        Some(names.join("/"))
    }
}
