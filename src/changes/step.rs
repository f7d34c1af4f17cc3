//! One change to the folder at a time, and the parts that changes are made of.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::MutexGuard;
use std::time::SystemTime;

use nix::errno::Errno;

use super::failure::{Failure, Result};
use super::hash::Hash;
use super::journal::Journal;
use super::record::Note;
use super::store::Changes;
use super::table::{Number, Place, TOP, Views};
use super::{disk, marks, packages};
use crate::base::threads::lock;
use crate::tree::Id;
use crate::volume::{Attributes, Item, Kind};

/// The right to change the folder, which one thread has at a time.
pub struct Step<'a> {
    pub changes: &'a Changes,
    journal: MutexGuard<'a, Option<Journal>>,
}

impl<'a> Step<'a> {
    pub fn begin(changes: &'a Changes) -> Result<Self> {
        let journal = lock(&changes.journal);
        if journal.is_none() {
            return Err(Errno::EROFS.into());
        }
        Ok(Self { changes, journal })
    }

    pub fn note(&mut self, note: Note) -> Result<()> {
        let journal = self.journal.as_mut().ok_or(Errno::EROFS)?;
        Ok(journal.add(note)?)
    }

    /// Gives the path of a saved folder from the top.
    pub fn path(&self, folder: Number) -> Result<String> {
        Ok(self.changes.path(folder).ok_or(Errno::ENOENT)?)
    }

    /// Gives the path on the disk of a name in a folder, and first saves that folder if it is only
    /// the game's.
    pub fn prepare(&mut self, place: &Place) -> Result<PathBuf> {
        self.save_folder(place.folder)?;
        let folder = self.changes.top.join(self.path(place.folder)?);
        Ok(folder.join(&place.name))
    }

    /// Makes a folder of the game in the folder of changes, and those above it.
    pub fn save_folder(&mut self, mut number: Number) -> Result<()> {
        let changes = self.changes;
        let mut missing = Vec::new();
        while let Some(item) = changes.unchanged(number) {
            let parent = changes.parent(number)?;
            missing.push((number, item, Place::new(parent, changes.volume.name(item))));
            number = parent;
        }
        for (number, item, place) in missing.into_iter().rev() {
            let path = changes.top.join(self.path(place.folder)?).join(&place.name);
            let mut table = changes.table_mut();
            // Somebody may have made it behind our back.
            if !path.symlink_metadata().is_ok_and(|it| it.is_dir()) {
                disk::create_folder(&path, changes.modes.folder | 0o700)?;
            }
            table.add_node(number, Kind::Folder);
            table.folder_mut(number).merged = Some(item);
            table.link(number, &place, true);
        }
        Ok(())
    }

    /// Copies a file of the game into the folder, with at most `keep` of its bytes. A file that was
    /// deleted gets a copy without a name. One that is saved already stays as it is.
    pub fn save_file(&mut self, number: Number, keep: u64) -> Result<()> {
        let changes = self.changes;
        if changes.unchanged(number).is_none() {
            return Ok(());
        }
        let (item, attributes) = changes.in_game(number)?;
        if attributes.is_one_way {
            return Err(Errno::EACCES.into());
        }
        let is_deleted = {
            let table = changes.table();
            table.deleted.contains(&number) || table.fate_of(item) == Some(Views::Gone)
        };
        let mut destination = None;
        if !is_deleted {
            let place = Place::new(changes.parent(number)?, changes.volume.name(item));
            check_name(&place)?;
            self.record_original(item, &attributes)?;
            let path = self.prepare(&place)?;
            check_is_vacant(&path)?;
            destination = Some((path, place));
        }

        let temporary = changes.top.join(marks::NEW_COPY);
        let saved = self
            .copy(item, &attributes, keep, &temporary)
            .and_then(|file| {
                let mut table = changes.table_mut();
                let Some((path, place)) = destination else {
                    disk::remove_file(&temporary)?;
                    table.add_node(number, Kind::File).kept_open = Some(file.into());
                    return Ok(());
                };
                disk::rename(&temporary, &path)?;
                let node = table.add_node(number, Kind::File);
                if let Item::Node(id) = item {
                    node.copy_of = Some(id);
                }
                table.link(number, &place, true);
                Ok(())
            });
        if saved.is_err() {
            let _ = disk::remove_file(&temporary);
        }
        saved
    }

    fn copy(&self, item: Item, attributes: &Attributes, keep: u64, to: &Path) -> Result<File> {
        let file = disk::create_file(to, self.changes.modes.file)?;
        let len = keep.min(attributes.size);
        let mut offset = 0;
        self.changes.volume.read_whole(item, len, |piece| {
            let wanted = (piece.len() as u64).min(len - offset);
            disk::write(&file, offset, &piece[..wanted as usize])?;
            offset += wanted;
            Ok::<_, Failure>(())
        })?;
        let is_whole = len == attributes.size;
        file.set_modified(if is_whole {
            attributes.modified
        } else {
            SystemTime::now()
        })?;
        Ok(file)
    }

    /// Puts into the record the hashes of something of the game that is about to be changed, of its
    /// original if it is a view, and of the other files of its package.
    pub fn record_original(&mut self, item: Item, attributes: &Attributes) -> Result<()> {
        let volume = &*self.changes.volume;
        if attributes.is_one_way {
            return Ok(());
        }
        for file in packages::files(volume, item.id()) {
            self.record_hash(Item::Node(file), volume.size(file))?;
        }
        self.record_hash(item, attributes.size)
    }

    fn record_hash(&mut self, item: Item, size: u64) -> Result<()> {
        let volume = &*self.changes.volume;
        let path = volume.path(item);
        let journal = self.journal.as_ref();
        if journal.is_some_and(|journal| journal.record.original(&path).is_some()) {
            return Ok(());
        }
        match Hash::of(volume, item, size) {
            Ok(hash) => self.note(Note::Original { path, hash }),
            // It must be possible to replace a file that is damaged or out of reach.
            Err(error) => {
                log::warn!("the record will have no hash of {error}");
                Ok(())
            }
        }
    }

    /// Takes away the views that are made from a file of the game.
    pub fn outdate_views(&mut self, file: Id, fate: Views) {
        let changes = self.changes;
        if !changes.volume.has_views() {
            return;
        }
        for owner in packages::owners(&changes.volume, file) {
            let earlier = changes.table().outdated.get(&owner).copied();
            if earlier >= Some(fate) {
                continue;
            }
            let stale = match fate {
                Views::Gone => self.names_of_views(owner).unwrap_or_default(),
                Views::Unlisted => Vec::new(),
            };
            let mut table = changes.table_mut();
            table.outdated.insert(owner, fate);
            for place in stale {
                table.note_stale(place);
            }
        }
    }

    /// Gives the names under which a file's views may have been seen, but for those that were saved.
    fn names_of_views(&self, original: Id) -> Result<Vec<Place>> {
        let (changes, volume) = (self.changes, &*self.changes.volume);
        let folder = changes.number_of(volume.parent(Item::Node(original)))?;
        let mut names = Vec::new();
        for view in volume.neighbours(original) {
            let name = volume.name(view);
            let saved = changes.table().folders.get(&folder).and_then(|it| {
                let entry = it.entry(&name)?;
                Some(entry.number)
            });
            match saved {
                None => names.push(Place::new(folder, name)),
                Some(pictures) if volume.is_folder(view) => {
                    for picture in volume.list(view, 0, usize::MAX)? {
                        names.push(Place::new(pictures, volume.name(picture.item)));
                    }
                }
                Some(_) => {}
            }
        }
        Ok(names)
    }
}

/// Refuses to replace a file that the mount does not show, since it came into the folder by another way.
pub fn check_is_vacant(path: &Path) -> Result<()> {
    if path.symlink_metadata().is_ok() {
        let path = path.display();
        log::warn!("{path} is newer than the mount, and is not replaced; mount again to see it");
        return Err(Errno::EEXIST.into());
    }
    Ok(())
}

/// Refuses a name that has a meaning of its own in the folder.
pub fn check_name(place: &Place) -> Result<()> {
    let is_own = place.folder == TOP && marks::is_own_file(&place.name);
    if is_own || marks::is_named_like_a_mark(&place.name) {
        return Err(Errno::EINVAL.into());
    }
    Ok(())
}
