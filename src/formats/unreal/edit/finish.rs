//! The end of an edit: the header and the places in the exports follow all that has moved.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use super::editor::{Editor, change};
use super::places::{self, Meaning, Place, Places};
use crate::base::error::{Result, fail};
use crate::formats::FileRange;
use crate::formats::converter::TakenBack;
use crate::formats::unreal::convert::{OldForm, to_legacy};
use crate::formats::unreal::package::load_lists::CREATED_BEFORE_READ;
use crate::formats::unreal::package::objects::dangling;
use crate::formats::unreal::package::parts::{self, Part};
use crate::tree::Id;

impl Editor<'_> {
    /// The files that differ from the original's.
    pub fn finish(mut self) -> Result<TakenBack> {
        let mut header = self.original.header.stored.to_vec();
        self.store_added_packages()?;
        self.add_new_uses()?;
        if self.may_have_new_header() {
            if self.original.clone().lay_out()? != header {
                fail!(
                    Unsupported,
                    "its header cannot be written again as it is: it is in a game's own format"
                );
            }
            self.follow_map_indexes();
            header = self.edited.lay_out()?;
            if self.follow_exports(header.len() as u64)? {
                header = self.edited.lay_out()?;
            }
        }

        let mut has_uexp = !self.original.header.is_zen()
            && self.files.size(self.file) == self.original.header.stored.len() as u64;
        if let Some(linker) = self.leaves_zen {
            let versions = OldForm::new(self.files, linker)?.release.versions;
            let links = linker.links(self.files, self.file, &self.edited.header);
            self.edited = to_legacy(&links, &self.edited, versions)?.whole;
            self.add_new_uses()?;
            header = self.edited.lay_out()?;
            has_uexp = true;
        }

        let mut new_files = mem::take(&mut self.bulk_files);
        new_files.insert(Part::Header, header);
        let body = if has_uexp {
            Part::Exports
        } else {
            Part::Header
        };
        self.edited.put_body(new_files.entry(body).or_default());
        self.changes(new_files)
    }

    /// An edit that moves nothing is possible even where the header is not understood in full.
    fn may_have_new_header(&self) -> bool {
        let (old, new) = (&self.original, &self.edited);
        self.has_moved_bytes
            || old.header.names.count() != new.header.names.count()
            || old.header.import_count() != new.header.import_count()
            || old.header.exports != new.header.exports
    }

    /// An object that is in none of an export's load lists may still be null when that is read.
    fn add_new_uses(&mut self) -> Result<()> {
        if self.new_uses.is_empty() {
            return Ok(());
        }
        let header = &mut self.edited.header;
        let Some(mut all) = header.load_lists()? else {
            return Ok(());
        };
        let mut is_changed = false;
        for (&export, used) in &self.new_uses {
            let lists = all.get_mut(export).ok_or_else(dangling)?;
            let listed = BTreeSet::from_iter(lists.iter().flatten().copied());
            for &object in used.difference(&listed) {
                lists[CREATED_BEFORE_READ].push(object);
                is_changed = true;
            }
        }
        if is_changed {
            header.set_load_lists(all);
        }
        Ok(())
    }

    fn follow_map_indexes(&mut self) {
        for place in self.places().in_exports.concat() {
            if let Meaning::MapIndex { record } = place.meaning
                && let Some(record) = self.edited.header.bulk_map.get_mut(record)
            {
                record.offset = place.at as i64 + 4;
            }
        }
    }

    /// Rewrites the places in the exports, which have their new offsets. Tells whether that changed
    /// the bulk data map.
    fn follow_exports(&mut self, header_size: u64) -> Result<bool> {
        let Places {
            in_exports,
            relative_ends,
        } = mem::take(self.places());
        let sizes = self.edited.header.exports.iter().map(|export| export.size);
        // A distance backwards wraps.
        let end_moved = match self.edited.header.is_zen() {
            true => 0,
            false => (header_size + sizes.sum::<u64>()).wrapping_sub(self.exports_end),
        };
        if end_moved != 0 {
            self.check_all_found(&relative_ends)?;
        }
        let exports = self.edited.header.exports.iter();
        for ((export, bytes), places) in exports.zip(&mut self.edited.exports).zip(in_exports) {
            for place in places {
                change(bytes, |bytes| {
                    follow(bytes, place, export.serial_offset, end_moved)
                })?;
            }
        }
        let mut is_map_changed = false;
        for record in &mut self.edited.header.bulk_map {
            if record.is_behind_exports() {
                record.offset = record.offset.wrapping_add_unsigned(end_moved);
                is_map_changed = true;
            }
        }
        Ok(is_map_changed)
    }

    /// A record with a relative offset that was overlooked would come to point at the wrong bytes.
    fn check_all_found(&self, relative_ends: &BTreeMap<Part, u64>) -> Result<()> {
        for (&part, &end) in relative_ends {
            if let Some(file) = self.old_file(part)
                && self.files.size(file) != end
            {
                fail!(
                    Unsupported,
                    "its length cannot change: not all records of the payloads in its {} were found",
                    part.extension()
                );
            }
        }
        Ok(())
    }

    fn old_file(&self, part: Part) -> Option<Id> {
        match part {
            Part::Header => Some(self.file),
            _ => parts::companion(self.files.tree(), self.file, &part.extension()),
        }
    }

    fn changes(&self, new_files: BTreeMap<Part, Vec<u8>>) -> Result<TakenBack> {
        let tree = self.files.tree();
        let own_path = tree.path(self.file);
        let stem = parts::header_stem(&own_path).unwrap_or(&own_path);
        let mut changes = TakenBack::default();
        for (part, bytes) in new_files {
            match self.old_file(part) {
                None if bytes.is_empty() => {}
                None => {
                    let path = format!("{stem}{}", part.extension());
                    changes.written.push((path, bytes.into()));
                }
                Some(old) if bytes.is_empty() => changes.deleted.push(tree.path(old)),
                Some(old) if self.has_bytes(old, &bytes)? => {}
                Some(old) => changes.written.push((tree.path(old), bytes.into())),
            }
        }
        Ok(changes)
    }

    fn has_bytes(&self, file: Id, bytes: &[u8]) -> Result<bool> {
        let whole = FileRange::whole(self.files, file);
        Ok(whole.size == bytes.len() as u64 && whole.read(self.files)? == bytes)
    }
}

/// Writes the number at `place` for an export at `serial_offset`.
fn follow(bytes: &mut [u8], place: Place, serial_offset: u64, end_moved: u64) -> Result<()> {
    let stored = |width| places::number(bytes, place.at, width).unwrap_or(0);
    let position = |target: usize| serial_offset.wrapping_add(target as u64);
    let (number, width) = match place.meaning {
        Meaning::Position { target, width } => (position(target), width),
        Meaning::InBulkFile { is_relative: true } => (stored(8).wrapping_sub(end_moved), 8),
        Meaning::BehindExports => (stored(8).wrapping_add(end_moved), 8),
        Meaning::Unmovable { target } if stored(4) != position(target) => fail!(
            Unsupported,
            "this edit would move the material's shaders, which before engine 4.25 hold their own \
             positions; only an edit that keeps all lengths and adds no name can go back"
        ),
        _ => return Ok(()),
    };
    match bytes.get_mut(place.at..place.at + width) {
        Some(field) => field.copy_from_slice(&number.to_le_bytes()[..width]),
        None => fail!(Damaged, "the edit cuts through an offset in the export"),
    }
    Ok(())
}
