//! One name in a folder, and the parts of a step that fill or empty it.

use std::io;
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use walkdir::WalkDir;

use super::failure::Result;
use super::looking::{Original, Stat};
use super::record::Note;
use super::step::{self, Step};
use super::store::Changes;
use super::table::{Number, Place, Table, Views};
use super::{disk, marks};
use crate::base::places;
use crate::volume::{Item, Kind};

/// All that there is under one name in a folder, in any case of letters.
pub struct Slot {
    /// The name is spelt as it was saved, or else as in the game, or else as the caller spelt it.
    pub place: Place,
    /// What the mount shows.
    pub shown: Option<Stat>,
    /// What the folder of changes has. That may be a hidden folder, which is not shown.
    pub saved: Option<Number>,
    pub original: Option<Original>,
}

impl Slot {
    pub fn find(changes: &Changes, asked: &Place) -> Result<Self> {
        let original = changes.original(asked.folder, &asked.name)?;
        let shown = changes.lookup(asked.folder, &asked.name)?;
        let table = changes.table();
        let folder = table.folders.get(&asked.folder);
        let entry = folder.and_then(|folder| folder.entry(&asked.name));
        let name = match (entry, &original) {
            (Some(entry), _) => &entry.name,
            (None, Some(original)) => &original.name,
            (None, None) => &asked.name,
        };
        Ok(Self {
            place: Place::new(asked.folder, name),
            shown: shown.map(|(_, stat)| stat),
            saved: entry.map(|entry| entry.number),
            original,
        })
    }

    /// Whether a folder here is one of the game's or holds marks, and so means nothing under any
    /// other path.
    pub fn is_tied_to_the_game(&self, changes: &Changes) -> bool {
        let Some(saved) = self.saved else {
            return self.shown.is_some_and(|shown| shown.kind == Kind::Folder);
        };
        let table = changes.table();
        table.folders_under(saved).iter().any(|number| {
            let folder = &table.folders[number];
            folder.merged.is_some() || folder.has_marks() || folder.is_hidden
        })
    }

    /// Keeps what is here for the programs that have it open. Its name is about to go.
    pub fn keep_open(&self, changes: &Changes, table: &mut Table) {
        if let Some(shown) = self.shown
            && shown.is_saved
            && shown.links == 1
            && shown.kind != Kind::Link
            && let Ok(handle) = changes.handle(table, shown.number)
        {
            // A file that is someone else's can be deleted, though not written to.
            let file = handle.force_open(shown.kind == Kind::File);
            let file = file.or_else(|_| handle.open(false)).ok();
            table.add_node(shown.number, shown.kind).kept_open = file;
        }
    }

    /// Notes that the game's file which was shown here has lost its name.
    pub fn note_deleted(&self, table: &mut Table) {
        if let Some(shown) = self.shown.filter(|shown| !shown.is_saved) {
            table.deleted.insert(shown.number);
        }
    }
}

impl Step<'_> {
    /// Refuses a name that nothing may be saved under.
    ///
    /// A program that is forced to save over a read-only file, as Vim is by `:w!`, first deletes it.
    /// So a view that cannot go back returns when it is refused here.
    pub fn check_writable(&mut self, slot: &Slot) -> Result<()> {
        step::check_name(&slot.place)?;
        let is_read_only =
            |it: &&Original| it.attributes.kind == Kind::File && it.attributes.is_one_way;
        let Some(view) = slot.original.as_ref().filter(is_read_only) else {
            return Ok(());
        };
        if view.has_whiteout && slot.saved.is_none() {
            self.remove_whiteout(&Place::new(slot.place.folder, &view.name))?;
            let mut table = self.changes.table_mut();
            table.deleted.remove(&view.attributes.number);
            table.note_stale(slot.place.clone());
        }
        Err(Errno::EACCES.into())
    }

    /// Records the hash of the game's file in a slot, if that is still shown.
    pub fn record_slot(&mut self, slot: &Slot) -> Result<()> {
        match (&slot.original, slot.shown) {
            (Some(original), Some(shown)) if !shown.is_saved => {
                self.record_original(original.item, &original.attributes)
            }
            _ => Ok(()),
        }
    }

    /// Writes a whiteout, if the game has something that would otherwise show in the slot.
    pub fn cover_original(&mut self, slot: &Slot) -> Result<()> {
        match &slot.original {
            Some(original) if !original.has_whiteout => {
                self.write_whiteout(&Place::new(slot.place.folder, &original.name))
            }
            _ => Ok(()),
        }
    }

    /// Clears the marks that take up a slot's own name on the disk, and gives that path.
    pub fn make_room(&mut self, slot: &Slot) -> Result<PathBuf> {
        let (changes, place) = (self.changes, &slot.place);
        let path = self.prepare(place)?;
        let is_device = changes.table().folders[&place.folder]
            .devices
            .contains(&place.name);
        if is_device {
            self.write_whiteout(place)?;
            let mut table = changes.table_mut();
            disk::remove_file(&path)?;
            table.folder_mut(place.folder).devices.remove(&place.name);
        }
        if let Some(hidden) = slot.saved.filter(|&it| changes.table().is_hidden(it)) {
            // One whiteout for the whole folder takes the place of those in it.
            self.write_whiteout(place)?;
            self.remove_hidden_folder(hidden, place, &path)?;
        }
        if slot.saved.is_none() {
            step::check_is_vacant(&path)?;
        }
        Ok(path)
    }

    /// Finishes the filling of a slot. The step has taken effect by now, so this cannot fail.
    pub fn settle(&mut self, slot: &Slot, kind: Kind) {
        self.outdate_slot(slot, Views::Gone);
        // A whiteout of a folder hides more than a name, and one without an original may be meant
        // for a file that an installed mod has taken away.
        if let Some(original) = &slot.original
            && original.has_whiteout
            && original.attributes.kind == Kind::File
            && kind != Kind::Folder
        {
            let _ = self.remove_whiteout(&Place::new(slot.place.folder, &original.name));
        }
    }

    pub fn outdate_slot(&mut self, slot: &Slot, fate: Views) {
        if let Some(original) = &slot.original
            && let (Item::Node(file), Kind::File) = (original.item, original.attributes.kind)
        {
            self.outdate_views(file, fate);
        }
    }

    fn write_whiteout(&mut self, place: &Place) -> Result<()> {
        let whiteout = Place::new(place.folder, marks::whiteout_file(&place.name));
        let path = self.prepare(&whiteout)?;
        let mut table = self.changes.table_mut();
        disk::open_or_create(&path)?;
        let folder = table.folder_mut(place.folder);
        folder.whiteouts.insert(place.name.clone());
        Ok(())
    }

    fn remove_whiteout(&mut self, place: &Place) -> Result<()> {
        let whiteout = Place::new(place.folder, marks::whiteout_file(&place.name));
        let path = self.prepare(&whiteout)?;
        let mut table = self.changes.table_mut();
        places::unless_missing(disk::remove_file(&path))?;
        table.folder_mut(place.folder).whiteouts.remove(&place.name);
        Ok(())
    }

    fn remove_hidden_folder(&mut self, number: Number, place: &Place, path: &Path) -> Result<()> {
        for entry in WalkDir::new(path).contents_first(true) {
            let entry = entry.map_err(io::Error::from)?;
            let metadata = entry.path().symlink_metadata()?;
            let name = entry.file_name().to_string_lossy();
            // Anything else was put there behind our back, and makes the removal fail.
            if metadata.is_dir() {
                disk::remove_folder(entry.path())?;
            } else if marks::mark(&name, &metadata).is_some() {
                disk::remove_file(entry.path())?;
            }
        }
        let mut table = self.changes.table_mut();
        let folders = table.folders_under(number);
        let paths: Vec<String> = folders.iter().filter_map(|&it| table.path(it)).collect();
        table.unlink(place);
        for folder in folders {
            table.add_node(folder, Kind::Folder).places.clear();
        }
        drop(table);
        paths
            .into_iter()
            .try_for_each(|path| self.note(Note::Shown(path)))
    }
}
