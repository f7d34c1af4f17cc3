//! One archive's tree: its paths cleaned, its folders sorted, and its collisions numbered.
//!
//! A table may have millions of paths, so nothing is allocated for a file. Its name stays where the
//! table's reader put it, in one long text, to which only folders and changed names are appended.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use super::Numbering;
use crate::archive::{Entry, EntryKind, Paths, Span};
use crate::base::error::{Result, fail};
use crate::base::limits;
use crate::base::names::{self, compare, fold, is_separator};

/// How many folders an archive may have beyond two for each of its entries.
const SPARE_FOLDERS: usize = 250_000;

pub struct Layer {
    text: String,
    /// Each folder's items side by side, in the order of their names.
    items: Vec<Item>,
    /// Where each folder's items start, and where the last one's end.
    starts: Vec<u32>,
    /// How many files had to be numbered.
    pub renamed: u64,
    /// The layer's deletions hide paths only in layers of a lower priority.
    pub priority: u64,
}

#[derive(Clone, Copy)]
struct Item {
    parent: u32,
    name: Span,
    kind: ItemKind,
}

/// Of items with one name, the one that is first in this order keeps it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ItemKind {
    Folder(u32),
    File(u32),
    Deletion,
    /// A folder with nothing but deletions under it, which does not itself appear.
    FolderOfDeletions(u32),
}

impl Layer {
    pub(super) const TOP: u32 = 0;

    /// Builds the tree. With `under`, everything is put into the folder at that path.
    pub fn new(paths: Paths, under: Option<&str>) -> Result<Self> {
        let mut builder = Builder::new(paths.text, paths.entries.len(), under)?;
        let mut items = builder.place_files(&paths.entries)?;
        drop(paths.entries);
        items.extend(builder.folder_items());
        // Most tables are one long run in this order already, which the sort notices.
        items.sort_by_key(|item| item.parent);

        let folders = builder.folders.len() as u32;
        let start_of = |folder| items.partition_point(|item| item.parent < folder) as u32;
        let mut layer = Self {
            text: builder.text,
            starts: (0..=folders).map(start_of).collect(),
            items,
            renamed: 0,
            priority: 0,
        };
        for folder in 0..folders {
            layer.sort_and_number(folder, paths.last_keeps_name)?;
        }
        Ok(layer)
    }

    /// A layer of files, which are numbered in the order of their `paths`.
    #[cfg(any(test, fuzzing))]
    pub fn of_paths<'a>(paths: impl Iterator<Item = &'a str>) -> Self {
        Self::of_paths_and_deletions(paths.map(|path| (path, false))).unwrap()
    }

    #[cfg(any(test, fuzzing))]
    pub fn of_paths_and_deletions<'a>(
        items: impl Iterator<Item = (&'a str, bool)>,
    ) -> Result<Self> {
        let mut paths = Paths::default();
        for (member, (path, is_deletion)) in (0..).zip(items) {
            paths.entries.push(Entry {
                folder: Self::TOP,
                path: Span::append(&mut paths.text, path)?,
                kind: if is_deletion {
                    EntryKind::Deletion
                } else {
                    EntryKind::File(member)
                },
            });
        }
        Self::new(paths, None)
    }

    pub(super) fn len(&self) -> usize {
        self.items.len()
    }

    pub(super) fn items(&self, folder: u32) -> impl Iterator<Item = (&str, ItemKind)> {
        let items = &self.items[self.range(folder)];
        items
            .iter()
            .map(|item| (item.name.of(&self.text), item.kind))
    }

    fn range(&self, folder: u32) -> Range<usize> {
        let folder = folder as usize;
        self.starts[folder] as usize..self.starts[folder + 1] as usize
    }

    /// Sorts a folder, and numbers the files that lose their name to another item.
    fn sort_and_number(&mut self, folder: u32, last_keeps_name: bool) -> Result<()> {
        let range = self.range(folder);
        let items = &mut self.items[range];
        let text = &mut self.text;
        if items.is_sorted_by(|a, b| compare(a.name.of(text), b.name.of(text)).is_lt()) {
            return Ok(());
        }
        sort(items, text, last_keeps_name);

        let mut losers = Vec::new();
        for at in 1..items.len() {
            let is_file = matches!(items[at].kind, ItemKind::File(_));
            if is_file && compare(items[at - 1].name.of(text), items[at].name.of(text)).is_eq() {
                losers.push(at);
            }
        }
        if losers.is_empty() {
            return Ok(());
        }

        let mut numbering = Numbering::default();
        for item in items.iter() {
            numbering.reserve(item.name.of(text));
        }
        for &at in &losers {
            let name = numbering.claim(items[at].name.of(text));
            items[at].name = Span::append(text, &name)?;
        }
        self.renamed += losers.len() as u64;
        sort(items, text, last_keeps_name);
        Ok(())
    }
}

/// Of items with one name, the one that keeps it comes first.
fn sort(items: &mut [Item], text: &str, last_keeps_name: bool) {
    let by_claim = |a: &Item, b: &Item| match (a.kind, b.kind) {
        (ItemKind::File(a), ItemKind::File(b)) if last_keeps_name => b.cmp(&a),
        (a, b) => a.cmp(&b),
    };
    items.sort_by(|a, b| compare(a.name.of(text), b.name.of(text)).then_with(|| by_claim(a, b)));
}

struct Folder {
    parent: u32,
    name: Span,
    depth: u16,
    is_shown: bool,
}

/// Turns paths into folders.
struct Builder {
    text: String,
    folders: Vec<Folder>,
    /// Each folder's number, by its parent's number followed by its name without case.
    by_name: HashMap<Box<[u8]>, u32>,
    /// The last key of `by_name`, whose allocation is used again.
    key: Vec<u8>,
    /// The folder that stands for the archive's top.
    base: u32,
    /// Each folder costs far more memory than the two bytes that it may take in a path.
    max_folders: usize,
}

impl Builder {
    fn new(text: String, entries: usize, under: Option<&str>) -> Result<Self> {
        let top = Folder {
            parent: Layer::TOP,
            name: Span::default(),
            depth: 0,
            is_shown: true,
        };
        let mut builder = Self {
            text,
            folders: vec![top],
            by_name: HashMap::new(),
            key: Vec::new(),
            base: Layer::TOP,
            max_folders: 2 * entries + SPARE_FOLDERS,
        };
        let components = under.into_iter().flat_map(|path| path.split('/'));
        for name in components.filter_map(|name| names::clean(name, false)) {
            builder.base = builder.enter(builder.base, &name)?;
            // These folders are not the archive's, and do not count toward its limit.
            builder.folders[builder.base as usize].depth = 0;
        }
        builder.show(builder.base);
        Ok(builder)
    }

    /// Creates the folders, and gives the files and deletions their places in them.
    fn place_files(&mut self, entries: &[Entry]) -> Result<Vec<Item>> {
        let mut items = Vec::with_capacity(entries.len());
        // The table's folders, by the numbers that its entries know them by.
        let mut table_folders = vec![self.base];
        // Neighbours in a table mostly share a folder, so the way to the last one is remembered.
        let mut last_start = self.base;
        let mut last_path = String::new();
        let mut folder = self.base;
        for entry in entries {
            let start = table_folders[entry.folder as usize];
            let path = entry.path.of(&self.text);
            let name_len = match entry.kind {
                EntryKind::Folder | EntryKind::Prefix => 0,
                EntryKind::File(_) | EntryKind::Deletion => last_name_len(path),
            };
            let folder_path = &path[..path.len() - name_len];
            if start != last_start || folder_path != last_path {
                last_start = start;
                folder_path.clone_into(&mut last_path);
                folder = self.descend(start, &last_path)?;
            }
            if matches!(entry.kind, EntryKind::Folder | EntryKind::File(_)) {
                self.show(folder);
            }
            let kind = match entry.kind {
                EntryKind::File(member) => ItemKind::File(member),
                EntryKind::Deletion => ItemKind::Deletion,
                EntryKind::Folder | EntryKind::Prefix => {
                    table_folders.push(folder);
                    continue;
                }
            };
            let name = self.clean_file_name(entry.path.tail(name_len), folder)?;
            items.push(Item {
                parent: folder,
                name,
                kind,
            });
        }
        Ok(items)
    }

    /// Each folder but the top, as an item of its parent.
    fn folder_items(&self) -> impl Iterator<Item = Item> {
        (0..)
            .zip(&self.folders)
            .skip(1)
            .map(|(number, folder)| Item {
                parent: folder.parent,
                name: folder.name,
                kind: if folder.is_shown {
                    ItemKind::Folder(number)
                } else {
                    ItemKind::FolderOfDeletions(number)
                },
            })
    }

    fn clean_file_name(&mut self, raw: Span, folder: u32) -> Result<Span> {
        let name = match names::clean(raw.of(&self.text), folder == self.base) {
            Some(Cow::Borrowed(_)) => return Ok(raw),
            Some(Cow::Owned(changed)) => changed,
            None => "_".to_owned(),
        };
        Span::append(&mut self.text, &name)
    }

    fn descend(&mut self, mut folder: u32, path: &str) -> Result<u32> {
        for component in path.split(is_separator) {
            if let Some(name) = names::clean(component, folder == self.base) {
                folder = self.enter(folder, &name)?;
            }
        }
        Ok(folder)
    }

    /// The subfolder of that name, which is created if it is new.
    fn enter(&mut self, parent: u32, name: &str) -> Result<u32> {
        self.key.clear();
        self.key.extend(parent.to_le_bytes());
        for letter in fold(name) {
            self.key.extend(letter.encode_utf8(&mut [0; 4]).bytes());
        }
        if let Some(&folder) = self.by_name.get(&self.key[..]) {
            return Ok(folder);
        }
        let depth = self.folders[parent as usize].depth + 1;
        if usize::from(depth) > limits::DEPTH {
            fail!(
                Unsupported,
                "its folders are nested past the limit of 1,000 levels"
            );
        }
        if self.folders.len() > self.max_folders {
            fail!(
                Unsupported,
                "its paths make more folders than the limit of 250,000 and two for each entry"
            );
        }
        let folder = self.folders.len() as u32;
        limits::check_entries(folder.into())?;
        let name = Span::append(&mut self.text, name)?;
        self.folders.push(Folder {
            parent,
            name,
            depth,
            is_shown: false,
        });
        self.by_name.insert(self.key[..].into(), folder);
        Ok(folder)
    }

    /// Makes a folder appear, with those around it.
    fn show(&mut self, number: u32) {
        let mut folder = &mut self.folders[number as usize];
        while !folder.is_shown {
            folder.is_shown = true;
            let parent = folder.parent as usize;
            folder = &mut self.folders[parent];
        }
    }
}

fn last_name_len(path: &str) -> usize {
    path.bytes()
        .rev()
        .take_while(|&byte| !is_separator(byte.into()))
        .count()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tree::Tree;

    /// The path that each member gets.
    fn shown(paths: &[&str]) -> Vec<String> {
        let tree = Tree::merge(&[Layer::of_paths(paths.iter().copied())]).unwrap();
        let mut files: Vec<_> = tree.files().collect();
        files.sort_by_key(|&id| tree.member(id));
        files.into_iter().map(|id| tree.path(id)).collect()
    }

    #[test]
    fn no_path_leads_out_of_the_tree() {
        let paths = ["../../a", "C:\\b\\c", "/d//./e", "f/../g", "h/", "i/.."];
        assert_eq!(shown(&paths), ["a", "b/c", "d/e", "f/__/g", "h/_", "i/__"]);
    }

    #[test]
    fn folders_out_of_all_proportion_to_the_entries_are_refused() {
        let paths = Vec::from_iter((0..300).map(|top| format!("{top}{}", "/a".repeat(900))));
        let files = paths.iter().map(|path| (path.as_str(), false));
        let error = Layer::of_paths_and_deletions(files).err().unwrap();
        assert!(error.to_string().contains("more folders than the limit"));
    }

    #[test]
    fn the_first_of_colliding_files_keeps_its_name_unless_a_folder_has_it() {
        let paths = ["a.txt", "A.TXT", "a (2).txt", "b", "B/in"];
        assert_eq!(
            shown(&paths),
            ["a.txt", "A (3).TXT", "a (2).txt", "b (2)", "B/in"]
        );
    }
}
