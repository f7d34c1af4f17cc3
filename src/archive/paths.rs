//! Paths as an archive spells them, before any name rule.

use crate::base::error::{Result, fail};
use crate::base::names;

#[derive(Default)]
pub struct Paths {
    /// All paths one after another, so that none needs an allocation of its own.
    pub text: String,
    /// In table order, so a folder comes before what is in it.
    pub entries: Vec<Entry>,
    /// Whether the game serves the last of several files with one path, and not the first.
    pub last_keeps_name: bool,
}

#[derive(Clone, Copy)]
pub struct Entry {
    /// The folder that `path` starts from. Folders count from 1 in table order, and 0 is the top.
    pub folder: u32,
    pub path: Span,
    pub kind: EntryKind,
}

#[derive(Clone, Copy)]
pub enum EntryKind {
    /// A folder that exists even if it is empty.
    Folder,
    /// A folder that is only the common start of other paths.
    Prefix,
    /// With the index of its member.
    File(u32),
    /// Hides its path in archives of lower priority.
    Deletion,
}

impl Paths {
    /// The whole path of each member, in their order, with `/` after each folder of the table.
    pub fn of_members(&self) -> Vec<String> {
        self.whole_paths(|kind| matches!(kind, EntryKind::File(_)))
    }

    /// The whole path of each deletion, in the same form.
    pub fn of_deletions(&self) -> Vec<String> {
        self.whole_paths(|kind| matches!(kind, EntryKind::Deletion))
    }

    fn whole_paths(&self, is_wanted: fn(EntryKind) -> bool) -> Vec<String> {
        let mut folders = vec![String::new()];
        let mut wanted = Vec::new();
        for entry in &self.entries {
            let start = &folders[entry.folder as usize];
            let mut path = [start, entry.path.of(&self.text)].concat();
            if matches!(entry.kind, EntryKind::Folder | EntryKind::Prefix) {
                path.truncate(path.trim_end_matches(names::is_separator).len());
                folders.push(if path.is_empty() { path } else { path + "/" });
            } else if is_wanted(entry.kind) {
                wanted.push(path);
            }
        }
        wanted
    }
}

/// A piece of [`Paths::text`].
#[derive(Clone, Copy, Default)]
pub struct Span {
    start: u32,
    end: u32,
}

impl Span {
    #[inline]
    pub fn append(text: &mut String, piece: &str) -> Result<Self> {
        let Ok(end) = u32::try_from(text.len() + piece.len()) else {
            fail!(
                Unsupported,
                "the names take over 4 GiB, past the limit of a table of 2 GiB"
            );
        };
        let start = text.len() as u32;
        text.push_str(piece);
        Ok(Self { start, end })
    }

    #[inline]
    pub fn of(self, text: &str) -> &str {
        &text[self.start as usize..self.end as usize]
    }

    /// Its last `len` bytes.
    pub fn tail(self, len: usize) -> Self {
        Self {
            start: self.end - len as u32,
            end: self.end,
        }
    }
}
