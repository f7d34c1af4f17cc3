//! What the volume looks like with the changes laid over it.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use nix::errno::Errno;

use super::disk::Handle;
use super::failure::{Failure, Result};
use super::store::Changes;
use super::table::{Entry, FIRST_NEW_NUMBER, FIRST_NEW_POSITION, Number, TOP, Table, Views};
use crate::base::places;
use crate::volume::{Attributes, Inode, Item, Kind};

#[derive(Clone, Copy)]
pub struct Stat {
    pub number: Number,
    pub kind: Kind,
    pub size: u64,
    pub links: u32,
    pub mode: u32,
    pub accessed: SystemTime,
    pub modified: SystemTime,
    pub changed: SystemTime,
    /// Whether it is in the folder of changes, and not only in the game.
    pub is_saved: bool,
}

pub struct Listed {
    pub name: String,
    pub stat: Stat,
    /// The position at which the listing goes on after this entry.
    pub next: u64,
}

/// What the game has under a name, whether or not the changes cover it.
pub(super) struct Original {
    pub item: Item,
    pub name: String,
    pub attributes: Attributes,
    pub has_whiteout: bool,
}

impl Changes {
    /// Finds a name in any case of letters, and gives it too as it is listed.
    pub fn lookup(&self, folder: Number, name: &str) -> Result<Option<(String, Stat)>> {
        {
            let table = self.table();
            if let Some(entry) = table.folders.get(&folder).and_then(|it| it.entry(name)) {
                let stat = self.stat_entry(&table, entry)?;
                return Ok(stat.map(|stat| (entry.name.clone(), stat)));
            }
        }
        let original = self.original(folder, name)?.filter(|it| !it.has_whiteout);
        Ok(original.map(|it| (it.name, self.stat_original(&it.attributes))))
    }

    pub fn stat(&self, number: Number) -> Result<Stat> {
        let is_deleted = {
            let table = self.table();
            if table.nodes.contains_key(&number) {
                return self.stat_saved(&table, number);
            }
            table.deleted.contains(&number)
        };
        let (_, attributes) = self.in_game(number)?;
        let mut stat = self.stat_original(&attributes);
        if is_deleted {
            stat.links = 0;
        }
        Ok(stat)
    }

    /// Gives the file or folder of the game that a number stands for, unless it has been saved.
    pub fn unchanged(&self, number: Number) -> Option<Item> {
        if self.table().nodes.contains_key(&number) {
            return None;
        }
        self.item(number)
    }

    /// Gives the game's folder whose contents show in `folder`.
    pub fn merged(&self, folder: Number) -> Option<Item> {
        match self.table().folders.get(&folder) {
            Some(saved) => saved.merged,
            None => self.item(folder),
        }
    }

    /// Gives the path from the top of something that is saved, unless it has been deleted.
    pub fn path(&self, number: Number) -> Option<String> {
        self.table().path(number)
    }

    /// The top is its own parent.
    pub fn parent(&self, folder: Number) -> Result<Number> {
        if let Some(node) = self.table().nodes.get(&folder) {
            return Ok(node.places.first().map_or(TOP, |place| place.folder));
        }
        let item = self.item(folder).ok_or(Errno::ENOENT)?;
        self.number_of(self.volume.parent(item))
    }

    /// Lists up to `most` names of a folder from `position` on. There are none only at its end.
    pub fn list(&self, folder: Number, mut position: u64, most: usize) -> Result<Vec<Listed>> {
        let mut listed = Vec::new();
        if let Some(merged) = self.merged(folder) {
            while listed.is_empty() && position < FIRST_NEW_POSITION {
                let children = self.volume.list(merged, position, most)?;
                position = children.last().map_or(FIRST_NEW_POSITION, |last| last.next);
                listed.reserve(children.len());
                let table = self.table();
                for child in children {
                    let in_game = Listed {
                        name: self.volume.name(child.item).into_owned(),
                        stat: self.stat_original(&child.attributes),
                        next: child.next,
                    };
                    let is_listed = match table.fate_of(child.item) {
                        None => true,
                        // A folder of pictures that is unlisted itself still has its contents.
                        Some(Views::Unlisted) => matches!(merged, Item::View(_)),
                        Some(Views::Gone) => false,
                    };
                    listed.extend(self.in_place_of(&table, folder, in_game, is_listed)?);
                }
            }
        }
        if listed.is_empty() {
            return self.list_new(folder, position, most);
        }
        Ok(listed)
    }

    /// Reads from a saved file. There are fewer than `len` bytes only at its end.
    pub fn read(&self, number: Number, offset: u64, len: usize) -> Result<Vec<u8>> {
        let file = self.open_saved(number, false)?;
        let mut bytes = vec![0; len];
        let mut filled = 0;
        while filled < len {
            match file.read_at(&mut bytes[filled..], offset + filled as u64)? {
                0 => break,
                read => filled += read,
            }
        }
        bytes.truncate(filled);
        Ok(bytes)
    }

    pub fn read_link(&self, number: Number) -> Result<PathBuf> {
        let table = self.table();
        match self.handle(&table, number)? {
            Handle::Path(path) => Ok(fs::read_link(path)?),
            Handle::Open(_) => Err(Errno::ENOENT.into()),
        }
    }

    pub(super) fn open_saved(&self, number: Number, to_write: bool) -> Result<Arc<File>> {
        let table = self.table();
        match self.handle(&table, number)?.open(to_write) {
            Err(cause) if cause.kind() == io::ErrorKind::PermissionDenied => drop(table),
            opened => return Ok(opened?),
        }
        // With this lock, nobody sees the mode that the file has for a moment.
        let table = self.table_mut();
        Ok(self.handle(&table, number)?.force_open(to_write)?)
    }

    /// A view that is gone counts as if the game never had it.
    pub(super) fn original(&self, folder: Number, name: &str) -> Result<Option<Original>> {
        let found = self
            .merged(folder)
            .and_then(|it| self.volume.lookup(it, name));
        let Some(Inode::Listed(item) | Inode::Link(item)) = found else {
            return Ok(None);
        };
        if self.table().fate_of(item) == Some(Views::Gone) {
            return Ok(None);
        }
        let Some(attributes) = self.volume.attributes(Inode::Listed(item))? else {
            return Ok(None);
        };
        let name = self.volume.name(item).into_owned();
        let table = self.table();
        let saved = table.folders.get(&folder);
        Ok(Some(Original {
            item,
            has_whiteout: saved.is_some_and(|saved| saved.has_whiteout(&name)),
            name,
            attributes,
        }))
    }

    pub(super) fn in_game(&self, number: Number) -> Result<(Item, Attributes)> {
        let item = self.item(number).ok_or(Errno::ENOENT)?;
        let attributes = self.volume.attributes(Inode::Listed(item))?;
        Ok((item, attributes.ok_or(Errno::ENOENT)?))
    }

    pub(super) fn number_of(&self, item: Item) -> Result<Number> {
        let attributes = self.volume.attributes(Inode::Listed(item))?;
        Ok(attributes.ok_or(Errno::ENOENT)?.number)
    }

    fn item(&self, number: Number) -> Option<Item> {
        match self.volume.inode(number)? {
            Inode::Listed(item) if number < FIRST_NEW_NUMBER => Some(item),
            _ => None,
        }
    }

    /// Gives what a listing shows in the place of one of the game's names.
    fn in_place_of(
        &self,
        table: &Table,
        folder: Number,
        in_game: Listed,
        is_listed: bool,
    ) -> Result<Option<Listed>> {
        let Some(saved) = table.folders.get(&folder) else {
            return Ok(is_listed.then_some(in_game));
        };
        match saved.entry(&in_game.name) {
            Some(entry) if entry.position.is_none() => self.list_entry(table, entry, in_game.next),
            None if is_listed && !saved.has_whiteout(&in_game.name) => Ok(Some(in_game)),
            _ => Ok(None),
        }
    }

    /// Lists the names that the game lacks.
    fn list_new(&self, folder: Number, position: u64, most: usize) -> Result<Vec<Listed>> {
        let table = self.table();
        let mut listed = Vec::new();
        let Some(folder) = table.folders.get(&folder) else {
            return Ok(listed);
        };
        for (position, key) in folder.by_position.range(position..) {
            listed.extend(self.list_entry(&table, &folder.entries[key], position + 1)?);
            if listed.len() >= most.max(1) {
                break;
            }
        }
        Ok(listed)
    }

    fn list_entry(&self, table: &Table, entry: &Entry, next: u64) -> Result<Option<Listed>> {
        let name = entry.name.clone();
        let stat = self.stat_entry(table, entry)?;
        Ok(stat.map(|stat| Listed { name, stat, next }))
    }

    /// Gives `None` for a hidden folder, and for what was taken out of the folder behind our back.
    fn stat_entry(&self, table: &Table, entry: &Entry) -> Result<Option<Stat>> {
        if table.is_hidden(entry.number) {
            return Ok(None);
        }
        match self.stat_saved(table, entry.number) {
            Err(Failure::System(cause)) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
            stat => stat.map(Some),
        }
    }

    fn stat_saved(&self, table: &Table, number: Number) -> Result<Stat> {
        let metadata = self.handle(table, number)?.metadata()?;
        let node = &table.nodes[&number];
        // A folder thus has 1, which tells programs such as `find` that its subfolders are not counted.
        let links = match number {
            TOP => 1,
            _ if table.is_hidden(number) => 0,
            _ => node.places.len() as u32,
        };
        Ok(Stat {
            number,
            kind: node.kind,
            size: metadata.len(),
            links,
            mode: metadata.mode() & 0o7777,
            accessed: metadata.accessed()?,
            modified: metadata.modified()?,
            changed: places::changed_at(&metadata),
            is_saved: true,
        })
    }

    fn stat_original(&self, attributes: &Attributes) -> Stat {
        let mode = match attributes.kind {
            Kind::Folder => self.modes.folder,
            _ if attributes.is_one_way => self.modes.file & !0o222,
            _ => self.modes.file,
        };
        Stat {
            number: attributes.number,
            kind: attributes.kind,
            size: attributes.size,
            links: attributes.links,
            mode,
            accessed: attributes.modified,
            modified: attributes.modified,
            changed: attributes.modified,
            is_saved: false,
        }
    }
}
