//! What every reader turns its format's table into.

use super::contents::{Contents, Description, Plain};
use super::member::Member;
use super::paths::{Entry, EntryKind, Paths, Span};
use crate::base::error::{Error, Kind, Result, fail};
use crate::base::limits;
use crate::base::text::counted;
use crate::codec::{Codec, padded};
use crate::source::Source;

/// A table being read. It checks bounds and limits as entries are added, and does the salvaging.
pub struct Table {
    pub paths: Paths,
    pub contents: Contents,
    pub(super) salvage: bool,
    folders: u32,
    lost_members: u64,
    first_lost_member: Option<Error>,
    /// Why the rest of the table could not be read.
    lost_rest: Option<Error>,
}

impl Table {
    /// The number of the top folder.
    pub const TOP: u32 = 0;

    /// `source` becomes the first part. With `salvage`, damage costs only what it touches.
    pub fn new(description: Description, source: &Source, salvage: bool) -> Self {
        let contents = Contents {
            description,
            members: Vec::new(),
            parts: vec![source.clone()],
            codecs: vec![Codec::None],
            layout: Box::new(Plain),
            cipher: None,
            proven_key: None,
        };
        Self {
            paths: Paths::default(),
            contents,
            salvage,
            folders: 0,
            lost_members: 0,
            first_lost_member: None,
            lost_rest: None,
        }
    }

    /// Makes room for `count` files, once the table is known to be long enough to hold them.
    pub fn reserve(&mut self, count: u64) {
        let count = count.min(limits::ENTRIES) as usize;
        self.contents.members.reserve(count);
        self.paths.entries.reserve(count);
    }

    /// Adds a folder that is shown even if it is empty, and gives its number.
    pub fn add_folder(&mut self, parent: u32, path: &str) -> Result<u32> {
        self.add(parent, path, EntryKind::Folder)?;
        self.folders += 1;
        Ok(self.folders)
    }

    /// Adds a folder that is shown only if a file is in it, and gives its number.
    pub fn add_prefix(&mut self, parent: u32, path: &str) -> Result<u32> {
        self.add(parent, path, EntryKind::Prefix)?;
        self.folders += 1;
        Ok(self.folders)
    }

    pub fn add_deletion(&mut self, folder: u32, path: &str) -> Result<()> {
        self.add(folder, path, EntryKind::Deletion)
    }

    /// Adds a file, unless it is unsound and is being salvaged around. Tells whether it did.
    #[inline]
    pub fn add_file(&mut self, folder: u32, path: &str, member: Result<Member>) -> Result<bool> {
        let member = member.and_then(|member| self.check_bounds(member));
        self.add_checked_file(folder, path, member)
    }

    /// Like [`Self::add_file`], for a member in several extents whose bounds the reader has checked.
    #[inline]
    pub fn add_checked_file(
        &mut self,
        folder: u32,
        path: &str,
        member: Result<Member>,
    ) -> Result<bool> {
        match member {
            Ok(member) => {
                let index = self.contents.members.len() as u32;
                self.add(folder, path, EntryKind::File(index))?;
                self.contents.members.push(member);
                Ok(true)
            }
            Err(fault) if self.salvage && fault.is_permanent() => {
                self.lost_members += 1;
                self.first_lost_member
                    .get_or_insert_with(|| fault.about(path));
                Ok(false)
            }
            Err(fault) => Err(fault.about(path)),
        }
    }

    /// Ends the reading with the `outcome` of walking the table.
    pub fn finish(mut self, outcome: Result<()>) -> Result<Self> {
        if let Err(mut fault) = outcome {
            if fault.kind != Kind::Damaged || self.contents.members.is_empty() {
                return Err(fault);
            }
            if !self.salvage {
                fault.kind = Kind::PartlyDamaged;
                return Err(fault);
            }
            self.lost_rest = Some(fault);
        }
        self.contents.members.shrink_to_fit();
        Ok(self)
    }

    /// What salvaging left out, if anything.
    pub fn losses(&self) -> Option<String> {
        let mut losses = Vec::new();
        if let Some(fault) = &self.first_lost_member {
            let members = counted(self.lost_members, "damaged member");
            losses.push(format!("{members} left out (the first: {fault})"));
        }
        if let Some(fault) = &self.lost_rest {
            losses.push(format!("the rest of the table lost ({fault})"));
        }
        if losses.is_empty() {
            return None;
        }
        let saved = counted(self.contents.members.len(), "member");
        Some(format!("{saved} salvaged, {}", losses.join(", ")))
    }

    #[inline]
    fn add(&mut self, folder: u32, path: &str, kind: EntryKind) -> Result<()> {
        // One entry over the limit is let in, for a prefix that is common to all the others.
        limits::check_entries(self.paths.entries.len() as u64)?;
        let path = Span::append(&mut self.paths.text, path)?;
        self.paths.entries.push(Entry { folder, path, kind });
        Ok(())
    }

    #[inline]
    fn check_bounds(&self, member: Member) -> Result<Member> {
        if member.size == 0 {
            // Packers leave anything in the place of an empty file.
            return Ok(Member {
                offset: 0,
                stored: 0,
                part: 0,
                ..member
            });
        }
        if i64::try_from(member.size).is_err() {
            fail!(
                Damaged,
                "its entry is damaged: no file can have {} bytes",
                member.size
            );
        }
        let part = self.contents.part(member.part)?;
        let len = if member.encrypted {
            padded(member.stored)
        } else {
            member.stored
        };
        if !part.contains(member.offset, len) {
            fail!(
                Damaged,
                "its {} bytes at offset {} lie outside the archive, past its end at {}: the archive is cut short or damaged",
                member.stored,
                member.offset,
                part.len()
            );
        }
        Ok(member)
    }
}
