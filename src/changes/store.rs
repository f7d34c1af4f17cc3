//! A folder of changes that is open: its parts, its locks, its beginning and its end.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use nix::errno::Errno;
use nix::sys::statvfs::{Statvfs, statvfs};

use super::disk::{self, Handle};
use super::failure::Result;
use super::journal::Journal;
use super::marks;
use super::record::{Game, Record};
use super::scan::{self, Scan};
use super::table::{Folder, Number, Place, TOP, Table, Views};
use crate::base::error::{self, Error};
use crate::base::names::folded;
use crate::base::threads::lock;
use crate::tree::ROOT;
use crate::volume::{Item, Volume};

/// The modes that the game's own files and folders are shown with.
#[derive(Clone, Copy)]
pub struct Modes {
    pub file: u32,
    pub folder: u32,
}

/// The caller sees to it that no other process has the same folder open.
///
/// There are two locks. A step holds the journal from its start to its end, so steps come one at a
/// time, and each may take as long as reading an original does. It locks the table only around a
/// system call and the matching change in memory, so that readers hardly wait for it.
pub struct Changes {
    pub(super) volume: Arc<Volume>,
    pub(super) top: PathBuf,
    pub(super) modes: Modes,
    /// It is `None` once the folder is closed.
    pub(super) journal: Mutex<Option<Journal>>,
    table: RwLock<Table>,
}

impl Changes {
    pub fn open(volume: Arc<Volume>, top: &Path, modes: Modes) -> error::Result<Self> {
        let mut record = Record::load(top)?.unwrap_or_default();
        for leftover in [marks::NEW_COPY, marks::NEW_RECORD] {
            let _ = disk::remove_file(&top.join(leftover));
        }
        restore_empty_folders(&volume, top, &record);
        let scan = Scan::run(&volume, top).map_err(|cause| Error::from(cause).about(top.display()));
        let Scan {
            mut table,
            families,
            ..
        } = scan?;

        // A change that was undone must leave no hash behind, or the next one would inherit it.
        record.originals.retain(|path, _| {
            let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
            families.contains(&scan::family(folder, name))
        });
        hide_deleted_folders(&volume, &mut table, &mut record);
        Ok(Self {
            volume,
            top: top.to_owned(),
            modes,
            journal: Mutex::new(Some(Journal::new(top, record))),
            table: RwLock::new(table),
        })
    }

    /// Notes in the record which game the changes are made to.
    pub fn begin(&self, game: Game) {
        if let Some(journal) = &mut *lock(&self.journal) {
            journal.record.game = game;
            fold(journal);
        }
    }

    /// Waits for the step that is under way, and refuses all later ones.
    pub fn close(&self) {
        if let Some(mut journal) = lock(&self.journal).take() {
            fold(&mut journal);
        }
    }

    /// Lets go of a file if it was deleted. The caller says hereby that no program has it open.
    pub fn forget(&self, number: Number) {
        let is_deleted = {
            let table = self.table();
            let node = table.nodes.get(&number);
            let has_no_place = node.is_some_and(|node| node.places.is_empty() && number != TOP);
            has_no_place || table.deleted.contains(&number)
        };
        if is_deleted {
            let mut table = self.table_mut();
            table.deleted.remove(&number);
            table.folders.remove(&number);
            let node = table.nodes.remove(&number);
            // Closing a large file frees its blocks, which readers need not wait for.
            drop(table);
            drop(node);
        }
    }

    /// Gives the names whose meaning this thread's calls have changed without naming them: other
    /// spellings, and the views of a file that was replaced.
    pub fn take_stale(&self) -> Vec<Place> {
        if self.table().stale.is_empty() {
            return Vec::new();
        }
        let own = self.table_mut().stale.remove(&std::thread::current().id());
        own.unwrap_or_default()
    }

    /// Tells how much room there is for saving.
    pub fn space(&self) -> Result<Statvfs> {
        Ok(statvfs(&self.top)?)
    }

    pub(super) fn table(&self) -> RwLockReadGuard<'_, Table> {
        self.table.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn table_mut(&self) -> RwLockWriteGuard<'_, Table> {
        self.table.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// A handle is right only while `table` stays locked, since a rename would change its path.
    pub(super) fn handle(&self, table: &Table, number: Number) -> Result<Handle> {
        if let Some(path) = table.path(number) {
            return Ok(Handle::Path(self.top.join(path)));
        }
        let node = table.nodes.get(&number).ok_or(Errno::ENOENT)?;
        Ok(Handle::Open(node.kept_open.clone().ok_or(Errno::ENOENT)?))
    }
}

/// Nothing is lost if this fails, as on a full disk, since the journal then stays.
fn fold(journal: &mut Journal) {
    if let Err(error) = journal.fold() {
        log::warn!("cannot update the record: {error}");
    }
}

/// A deleted folder that was empty in the game has no whiteouts, and git drops empty folders.
fn restore_empty_folders(volume: &Volume, top: &Path, record: &Record) {
    let tree = &volume.tree;
    for path in &record.hidden {
        if let Some(id) = tree.find(ROOT, path)
            && tree.is_folder(id)
            && tree.children(id).is_empty()
        {
            let _ = fs::create_dir_all(top.join(tree.path(id)));
        }
    }
}

/// A folder that has gained something, as from an update of the game, is hidden no longer.
fn hide_deleted_folders(volume: &Volume, table: &mut Table, record: &mut Record) {
    let mut hidden = BTreeSet::new();
    for number in table.folders_under(TOP).into_iter().rev() {
        let path = folded(&table.path(number).unwrap_or_default());
        if number != TOP
            && record.is_hidden(&path)
            && is_empty(volume, table, &table.folders[&number]).unwrap_or(false)
        {
            table.folder_mut(number).is_hidden = true;
            hidden.insert(path);
        }
    }
    record.hidden = hidden;
}

/// Whether a folder shows nothing.
pub(super) fn is_empty(volume: &Volume, table: &Table, folder: &Folder) -> Result<bool> {
    let mut entries = folder.entries.values();
    if !entries.all(|entry| table.is_hidden(entry.number)) {
        return Ok(false);
    }
    let is_covered = |item| {
        let name = volume.name(item);
        folder.has_whiteout(&name) || folder.entry(&name).is_some()
    };
    Ok(match folder.merged {
        None => true,
        // The views go with their originals.
        Some(Item::Node(id)) => volume.tree.children(id).map(Item::Node).all(is_covered),
        Some(pictures) if table.fate_of(pictures) == Some(Views::Gone) => true,
        Some(pictures) => {
            let listed = volume.list(pictures, 0, usize::MAX)?;
            listed.iter().all(|picture| is_covered(picture.item))
        }
    })
}
