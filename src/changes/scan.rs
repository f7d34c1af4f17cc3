//! Reads a folder of changes into a table.
//!
//! The marks of release 0.2.0 are left as they are. They could be rewritten only for the files that
//! the game has now, and an installed mod may have taken away the very files that they delete.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::marks::{self, Mark};
use super::table::{Number, Place, TOP, Table, Views};
use super::{disk, packages};
use crate::base::names::folded;
use crate::base::places;
use crate::tree::ROOT;
use crate::volume::{Inode, Item, Kind, Volume};

/// A file, a folder or a symbolic link in the folder that is being read.
struct Saved {
    name: String,
    kind: Kind,
    metadata: Metadata,
}

pub struct Scan<'a> {
    volume: &'a Volume,
    top: &'a Path,
    pub table: Table,
    /// The [`family`] of each name that was saved or deleted.
    pub families: HashSet<String>,
    /// The numbers of the files that have hard links, by their inode numbers on the disk.
    linked: HashMap<u64, Number>,
}

impl<'a> Scan<'a> {
    pub fn run(volume: &'a Volume, top: &'a Path) -> io::Result<Self> {
        let mut scan = Self {
            volume,
            top,
            table: Table::default(),
            families: HashSet::new(),
            linked: HashMap::new(),
        };
        scan.table.add_node(TOP, Kind::Folder);
        scan.table.folder_mut(TOP).merged = Some(Item::Node(ROOT));
        let mut pending = scan.read_folder(TOP)?;
        while let Some(folder) = pending.pop() {
            match scan.read_folder(folder) {
                Ok(subfolders) => pending.extend(subfolders),
                Err(cause) => {
                    let path = top.join(scan.table.path(folder).unwrap_or_default());
                    log::warn!("cannot read {}: {cause}", path.display());
                }
            }
        }
        Ok(scan)
    }

    /// Enters what a folder holds into the table, and gives its subfolders.
    fn read_folder(&mut self, number: Number) -> io::Result<Vec<Number>> {
        let path = self.table.path(number).unwrap_or_default();
        let on_disk = self.top.join(&path);
        let mut by_key: BTreeMap<String, Vec<Saved>> = BTreeMap::new();
        for entry in fs::read_dir(&on_disk)? {
            let entry = entry?;
            let metadata = entry.metadata()?;
            let Ok(name) = entry.file_name().into_string() else {
                warn_of_unshown(&entry.path(), "its name is not UTF-8");
                continue;
            };
            if number == TOP && marks::is_own_file(&name) {
                continue;
            }
            match (marks::mark(&name, &metadata), kind_of(&metadata)) {
                (Some(Mark::Opaque), _) => {}
                // Deleting a view undoes its edits, so the game's view returns. It cannot return at
                // once, since some editors delete a file in order to create it anew.
                (Some(Mark::Whiteout(deleted)), Some(Kind::File))
                    if matches!(self.in_game(number, deleted), Some(Item::View(_))) => {}
                (Some(Mark::Whiteout(deleted)), _) => {
                    self.add_whiteout(number, deleted, deleted == name);
                    self.families.insert(family(&path, deleted));
                }
                (None, None) => {
                    warn_of_unshown(&entry.path(), "it is a pipe, a socket or a device")
                }
                (None, Some(_)) if is_link_to_itself(&entry.path(), &name) => {
                    disk::remove_file(&entry.path())?;
                }
                (None, Some(kind)) => {
                    self.families.insert(family(&path, &name));
                    let namesakes = by_key.entry(folded(&name)).or_default();
                    namesakes.push(Saved {
                        name,
                        kind,
                        metadata,
                    });
                }
            }
        }

        let mut taken: HashSet<String> = by_key.keys().cloned().collect();
        let mut subfolders = Vec::new();
        for mut namesakes in by_key.into_values() {
            self.settle_spellings(number, &on_disk, &mut namesakes, &mut taken)?;
            for saved in namesakes {
                let child = self.add(number, &on_disk, &saved);
                if saved.kind == Kind::Folder {
                    subfolders.push(child);
                }
            }
        }
        Ok(subfolders)
    }

    /// Gives the game's spelling to what was saved under another. Of names that differ only in case,
    /// the file that was saved last keeps the name, and the others become backups.
    fn settle_spellings(
        &self,
        folder: Number,
        on_disk: &Path,
        namesakes: &mut [Saved],
        taken: &mut HashSet<String>,
    ) -> io::Result<()> {
        let in_game = self.in_game(folder, &namesakes[0].name);
        let spelling = in_game.map(|item| self.volume.name(item).into_owned());
        namesakes.sort_by_key(|saved| {
            let is_game_folder =
                saved.kind == Kind::Folder && spelling.as_ref() == Some(&saved.name);
            // A copy may keep an old modification time, but not the time of its last status change.
            (is_game_folder, places::changed_at(&saved.metadata))
        });
        let Some((last, earlier)) = namesakes.split_last_mut() else {
            return Ok(());
        };
        for saved in earlier {
            let mut backup = format!("{}~", saved.name);
            while !taken.insert(folded(&backup)) {
                backup.push('~');
            }
            log::warn!(
                "{} was saved under two spellings; the other one is kept as {backup}",
                on_disk.join(&last.name).display()
            );
            saved.rename(on_disk, backup)?;
        }
        if let Some(spelling) = spelling
            && spelling != last.name
            && !self.table.folders[&folder].devices.contains(&spelling)
            // Under the game's spelling, an opaque mark would begin to hide the game's files.
            && !marks::is_opaque(&on_disk.join(&last.name))
        {
            last.rename(on_disk, spelling)?;
        }
        Ok(())
    }

    fn add_whiteout(&mut self, number: Number, deleted: &str, is_device: bool) {
        if let Some(item) = self.in_game(number, deleted)
            && self.volume.name(item) == deleted
        {
            self.outdate_views(item);
        }
        let folder = self.table.folder_mut(number);
        if is_device {
            folder.devices.insert(deleted.to_owned());
        } else {
            folder.whiteouts.insert(deleted.to_owned());
        }
    }

    fn add(&mut self, parent: Number, on_disk: &Path, saved: &Saved) -> Number {
        let in_game = self.in_game(parent, &saved.name);
        let is_opaque = saved.kind == Kind::Folder && marks::is_opaque(&on_disk.join(&saved.name));
        let merged = in_game.and_then(|item| self.merged_with(item, parent, saved, is_opaque));

        let mut number = merged.map_or_else(|| self.table.new_number(), |(_, number)| number);
        if saved.kind != Kind::Folder && saved.metadata.nlink() > 1 {
            number = *self.linked.entry(saved.metadata.ino()).or_insert(number);
        }
        self.table.add_node(number, saved.kind);
        if saved.kind == Kind::Folder {
            let folder = self.table.folder_mut(number);
            folder.merged = merged.map(|(item, _)| item);
            folder.has_opaque_mark = is_opaque;
        }
        // Whether a view exists would show only from reading its original.
        let game_has_name = matches!(in_game, Some(Item::Node(_)));
        self.table
            .link(number, &Place::new(parent, &saved.name), game_has_name);
        if let Some(item) = in_game {
            self.outdate_views(item);
        }
        number
    }

    /// Gives the game's folder with its number, if its contents show in the folder that was saved.
    fn merged_with(
        &self,
        item: Item,
        parent: Number,
        saved: &Saved,
        is_opaque: bool,
    ) -> Option<(Item, Number)> {
        let name = self.volume.name(item);
        let was_made_anew =
            self.table.folders[&parent].has_whiteout(&name) || (is_opaque && name == saved.name);
        if saved.kind != Kind::Folder || !self.volume.is_folder(item) || was_made_anew {
            return None;
        }
        let attributes = self.volume.attributes(Inode::Listed(item)).ok()??;
        Some((item, attributes.number))
    }

    fn in_game(&self, folder: Number, name: &str) -> Option<Item> {
        let merged = self.table.folders[&folder].merged?;
        let (Inode::Listed(item) | Inode::Link(item)) = self.volume.lookup(merged, name)?;
        Some(item)
    }

    fn outdate_views(&mut self, changed: Item) {
        if let Item::Node(file) = changed
            && self.volume.has_views()
            && !self.volume.is_folder(changed)
        {
            for owner in packages::owners(self.volume, file) {
                self.table.outdated.insert(owner, Views::Gone);
            }
        }
    }
}

impl Saved {
    fn rename(&mut self, folder: &Path, name: String) -> io::Result<()> {
        disk::rename(&folder.join(&self.name), &folder.join(&name))?;
        self.name = name;
        Ok(())
    }
}

/// Gives what the paths of a package's files and of their views have in common.
pub fn family(folder: &str, name: &str) -> String {
    folded(&format!("{folder}/{}", packages::stem(name)))
}

fn kind_of(metadata: &Metadata) -> Option<Kind> {
    match metadata.file_type() {
        kind if kind.is_file() => Some(Kind::File),
        kind if kind.is_dir() => Some(Kind::Folder),
        kind if kind.is_symlink() => Some(Kind::Link),
        _ => None,
    }
}

/// Release 0.2.0 showed other spellings as links, and sometimes saved one.
fn is_link_to_itself(path: &Path, name: &str) -> bool {
    let target = fs::read_link(path).unwrap_or_default();
    let target = target.to_string_lossy();
    target != name && folded(&target) == folded(name)
}

fn warn_of_unshown(path: &Path, reason: &str) {
    log::warn!("{} is not shown, since {reason}", path.display());
}
