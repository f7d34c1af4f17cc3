//! The steps that change what a folder holds: creating, deleting and renaming.

use std::path::PathBuf;

use nix::errno::Errno;

use super::disk;
use super::failure::Result;
use super::looking::Stat;
use super::record::Note;
use super::slot::Slot;
use super::step::Step;
use super::store::{self, Changes};
use super::table::{Folder, Number, Place, Views};
use crate::volume::{Item, Kind};

/// What is to be created.
pub enum New {
    File { mode: u32 },
    Folder { mode: u32 },
    Symlink { target: PathBuf },
    HardLink { file: Number },
}

impl Changes {
    /// Gives the name as it will be listed, which is the game's spelling if it has one.
    pub fn create(&self, place: &Place, new: &New) -> Result<(String, Stat)> {
        let mut step = Step::begin(self)?;
        let slot = Slot::find(self, place)?;
        if slot.shown.is_some() {
            return Err(Errno::EEXIST.into());
        }
        step.check_writable(&slot)?;
        let hidden = slot.saved.filter(|&saved| self.table().is_hidden(saved));
        let number = match (new, hidden) {
            (&New::Folder { mode }, Some(hidden)) => step.show_folder(hidden, &slot, mode)?,
            _ => step.create(&slot, new)?,
        };
        Ok((slot.place.name, self.stat(number)?))
    }

    pub fn remove_file(&self, place: &Place) -> Result<()> {
        let mut step = Step::begin(self)?;
        let slot = Slot::find(self, place)?;
        if slot.shown.ok_or(Errno::ENOENT)?.kind == Kind::Folder {
            return Err(Errno::EISDIR.into());
        }
        step.record_slot(&slot)?;
        step.remove(&slot)?;
        step.outdate_slot(&slot, Views::Unlisted);
        self.note_other_spelling(place, &slot);
        Ok(())
    }

    pub fn remove_folder(&self, place: &Place) -> Result<()> {
        let mut step = Step::begin(self)?;
        let slot = Slot::find(self, place)?;
        let shown = slot.shown.ok_or(Errno::ENOENT)?;
        self.check_is_empty_folder(&shown)?;
        if slot.is_tied_to_the_game(self) {
            step.hide_folder(shown.number, &slot)
        } else {
            step.remove(&slot)
        }
    }

    /// A folder of the game cannot be moved in one step. It gets EXDEV, as between two disks, which
    /// makes `mv` and file managers copy and delete.
    pub fn rename(&self, from: &Place, to: &Place, may_replace: bool) -> Result<()> {
        let mut step = Step::begin(self)?;
        let source = Slot::find(self, from)?;
        let target = Slot::find(self, to)?;
        let moved = source.shown.ok_or(Errno::ENOENT)?;
        let is_folder = moved.kind == Kind::Folder;
        match target.shown {
            Some(_) if !may_replace => return Err(Errno::EEXIST.into()),
            Some(old) if old.number == moved.number => return Ok(()),
            Some(old) if is_folder => self.check_is_empty_folder(&old)?,
            Some(old) if old.kind == Kind::Folder => return Err(Errno::EISDIR.into()),
            _ => {}
        }
        step.check_writable(&target)?;
        if is_folder && (source.is_tied_to_the_game(self) || target.is_tied_to_the_game(self)) {
            return Err(Errno::EXDEV.into());
        }
        step.rename(&moved, &source, &target)?;
        if !is_folder {
            self.note_other_spelling(from, &source);
            self.note_other_spelling(to, &target);
            if to.name != target.place.name {
                // The caller now takes its own spelling for the file's name.
                self.table_mut().note_stale(to.clone());
            }
        }
        Ok(())
    }

    fn check_is_empty_folder(&self, shown: &Stat) -> Result<()> {
        if shown.kind != Kind::Folder {
            return Err(Errno::ENOTDIR.into());
        }
        let unchanged = Folder {
            merged: self.merged(shown.number),
            ..Folder::default()
        };
        let table = self.table();
        let folder = table.folders.get(&shown.number).unwrap_or(&unchanged);
        if !store::is_empty(&self.volume, &table, folder)? {
            return Err(Errno::ENOTEMPTY.into());
        }
        Ok(())
    }

    /// A caller that changes a file under another spelling may still know it under the listed one.
    fn note_other_spelling(&self, asked: &Place, slot: &Slot) {
        if asked.name != slot.place.name {
            self.table_mut().note_stale(slot.place.clone());
        }
    }
}

impl Step<'_> {
    fn create(&mut self, slot: &Slot, new: &New) -> Result<Number> {
        let changes = self.changes;
        if let &New::HardLink { file } = new {
            self.save_file(file, u64::MAX)?;
        }
        let path = self.make_room(slot)?;
        let mut table = changes.table_mut();
        let mut number = table.new_number();
        let kind = match new {
            New::File { mode } => disk::create_file(&path, mode & 0o777).map(|_| Kind::File)?,
            New::Folder { mode } => {
                disk::create_folder(&path, mode & 0o777).map(|()| Kind::Folder)?
            }
            New::Symlink { target } => disk::symlink(target, &path).map(|()| Kind::Link)?,
            New::HardLink { file } => {
                let existing = table.path(*file).ok_or(Errno::ENOENT)?;
                disk::hard_link(&changes.top.join(existing), &path)?;
                number = *file;
                table.nodes[file].kind
            }
        };
        table.add_node(number, kind);
        table.link(number, &slot.place, slot.original.is_some());
        drop(table);
        self.settle(slot, kind);
        Ok(number)
    }

    fn remove(&mut self, slot: &Slot) -> Result<()> {
        self.cover_original(slot)?;
        let path = self.prepare(&slot.place)?;
        let mut table = self.changes.table_mut();
        if let Some(saved) = slot.shown.filter(|shown| shown.is_saved) {
            slot.keep_open(self.changes, &mut table);
            match saved.kind {
                Kind::Folder => disk::remove_folder(&path)?,
                _ => disk::remove_file(&path)?,
            }
            table.unlink(&slot.place);
        }
        slot.note_deleted(&mut table);
        Ok(())
    }

    fn rename(&mut self, moved: &Stat, source: &Slot, target: &Slot) -> Result<()> {
        self.save_file(moved.number, u64::MAX)?;
        self.record_slot(target)?;
        let from = self.prepare(&source.place)?;
        let to = self.make_room(target)?;
        self.cover_original(source)?;

        let mut table = self.changes.table_mut();
        target.keep_open(self.changes, &mut table);
        disk::rename(&from, &to)?;
        target.note_deleted(&mut table);
        table.unlink(&source.place);
        table.link(moved.number, &target.place, target.original.is_some());
        drop(table);

        self.outdate_slot(source, Views::Unlisted);
        self.settle(target, moved.kind);
        Ok(())
    }

    fn hide_folder(&mut self, number: Number, slot: &Slot) -> Result<()> {
        let changes = self.changes;
        let merged = changes.merged(number);
        self.save_folder(number)?;
        if merged.is_none() {
            self.cover_original(slot)?;
        }
        self.note(Note::Hidden(self.path(number)?))?;
        let mut table = changes.table_mut();
        table.folder_mut(number).is_hidden = true;
        // A new folder of this name must not answer for the views of the old one's files.
        if let Some(Item::Node(id)) = merged {
            for child in changes.volume.tree.children(id) {
                let views = table.outdated.entry(child);
                views.and_modify(|views| *views = Views::Gone);
            }
        }
        Ok(())
    }

    fn show_folder(&mut self, hidden: Number, slot: &Slot, mode: u32) -> Result<Number> {
        self.note(Note::Shown(self.path(hidden)?))?;
        let mut table = self.changes.table_mut();
        let number = table.renumber(hidden, &slot.place);
        table.folder_mut(number).is_hidden = false;
        // The folder is there now, whether or not its disk knows of modes.
        let _ = self.changes.handle(&table, number)?.set_mode(mode & 0o777);
        Ok(number)
    }
}
