//! A package while it is being edited.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::ops::Range;

use bytes::Bytes;

use super::places::{self, Meaning, Place, Places};
use crate::base::error::{Result, error, fail};
use crate::formats::converter::TakenBack;
use crate::formats::unreal::convert::{OldForm, to_legacy};
use crate::formats::unreal::linker::Linker;
use crate::formats::unreal::package::load_lists::CREATED_BEFORE_READ;
use crate::formats::unreal::package::names::Name;
use crate::formats::unreal::package::objects::dangling;
use crate::formats::unreal::package::parts::{self, Part};
use crate::formats::unreal::package::{Package, Reference, Whole};
use crate::formats::{FileRange, Files};
use crate::tree::Id;

pub struct Editor<'a> {
    pub(super) files: &'a dyn Files,
    /// The file with the header.
    pub(super) file: Id,
    original: Whole,
    pub(super) edited: Whole,
    /// Where the exports ended, in the old form. Zen's bulk records count from 0.
    pub(super) exports_end: u64,
    /// They are looked for when the first byte is about to move. Until `finish`, their numbers are
    /// those of the original.
    places: Option<Places>,
    pub(super) has_moved_bytes: bool,
    /// The bulk files that were changed. One that is empty is no longer used.
    pub(super) bulk_files: BTreeMap<Part, Vec<u8>>,
    /// Only a container can say what a package of layout B imports. So one that has new imports is
    /// handed on in the old form, with this linker's help, and gets a new header when it is packed.
    pub(super) leaves_zen: Option<&'a Linker>,
    /// The objects that each export has come to use.
    new_uses: BTreeMap<usize, BTreeSet<Reference>>,
}

impl<'a> Editor<'a> {
    pub fn open(files: &'a dyn Files, file: Id) -> Result<Self> {
        let original = Whole::read(files, file)?;
        if !original.header.is_cooked() {
            fail!(
                Unsupported,
                "it is a package of the editor, and only cooked ones can be changed"
            );
        }
        let exports_end = match original.header.is_zen() {
            true => 0,
            false => original.header.exports_end()?,
        };
        Ok(Self {
            files,
            file,
            edited: original.clone(),
            original,
            exports_end,
            places: None,
            has_moved_bytes: false,
            bulk_files: BTreeMap::new(),
            leaves_zen: None,
            new_uses: BTreeMap::new(),
        })
    }

    /// The header, with the names and imports that were added so far.
    pub fn package(&self) -> &Package {
        &self.edited.header
    }

    /// An export's bytes as they are now. Panics unless the package has that export.
    #[cfg_attr(not(test), expect(dead_code))]
    pub fn export(&self, index: usize) -> &[u8] {
        &self.edited.exports[index]
    }

    /// Finds or appends a name.
    #[cfg_attr(not(test), expect(dead_code))]
    pub fn name(&mut self, text: &str) -> Result<Name> {
        self.edited.header.names.find_or_add(text)
    }

    /// Has the engine create the object `used` before it reads the export `user`.
    pub fn wait_for(&mut self, user: usize, used: Reference) {
        // Compiled objects are always there, and Zen leaves them out of its lists.
        let is_needless = match self.package().resolve(used) {
            Ok(Reference::None | Reference::Script(_)) | Err(_) => true,
            Ok(other) => other == Reference::Export(user),
        };
        if !is_needless {
            self.new_uses.entry(user).or_default().insert(used);
        }
    }

    /// Replaces `range` of an export's bytes. The places in all that follows are kept right.
    pub fn splice(&mut self, export: usize, range: Range<usize>, bytes: &[u8]) -> Result<()> {
        let old = self.edited.exports.get(export).ok_or_else(dangling)?;
        if old.get(range.clone()).is_none() {
            fail!(Damaged, "the edit does not lie inside its export");
        }
        let new = [&old[..range.start], bytes, &old[range.end..]].concat();
        self.edited.exports[export] = new.into();
        self.has_moved_bytes |= bytes.len() != range.len();

        let follow = |position: &mut usize| {
            if *position >= range.end {
                *position = *position - range.len() + bytes.len();
            }
        };
        let places = &mut self.places().in_exports[export];
        places.retain(|place| !range.contains(&place.at));
        for place in places {
            follow(&mut place.at);
            if let Meaning::Position { target, .. } | Meaning::Unmovable { target } =
                &mut place.meaning
            {
                follow(target);
            }
        }
        let [_, list_end] = &mut self.edited.header.exports[export].property_list;
        if (1..=i64::MAX.cast_unsigned()).contains(list_end) {
            let mut position = *list_end as usize;
            follow(&mut position);
            *list_end = position as u64;
        }
        Ok(())
    }

    /// Puts as many new bytes into `place`, a range of one of the package's files as they were.
    /// It must come before any edit that changes a length.
    pub fn overwrite(&mut self, place: FileRange, bytes: &[u8]) -> Result<()> {
        let misfit = || error!(Damaged, "a payload does not fit its place");
        let put = |target: &mut Vec<u8>, offset: u64| {
            let room = target.get_mut(offset as usize..(offset + place.size) as usize);
            let room = room.filter(|room| room.len() == bytes.len());
            room.ok_or_else(misfit)
                .map(|room| room.copy_from_slice(bytes))
        };
        let offset = match parts::split(self.files.tree().name(place.file)) {
            Some((_, Part::Header)) => place.offset,
            Some((_, Part::Exports)) => self.files.size(self.file) + place.offset,
            Some((_, part)) => {
                if !self.bulk_files.contains_key(&part) {
                    let old = FileRange::whole(self.files, place.file).read(self.files)?;
                    self.bulk_files.insert(part, old.into());
                }
                return put(self.bulk_files.entry(part).or_default(), place.offset);
            }
            None => return Err(misfit()),
        };
        let header = &self.original.header;
        let mut exports = header.exports.iter();
        let holder = exports.position(|it| (it.offset..it.offset + it.size).contains(&offset));
        let (start, holder) = match holder {
            Some(index) => (
                header.exports[index].offset,
                &mut self.edited.exports[index],
            ),
            None => (header.exports_end()?, &mut self.edited.trailer),
        };
        change(holder, |holder| {
            put(holder, offset.checked_sub(start).ok_or_else(misfit)?)
        })
    }

    pub(super) fn places(&mut self) -> &mut Places {
        let find = || places::find(&self.original, self.exports_end);
        self.places.get_or_insert_with(find)
    }

    /// The files that differ from the original's.
    pub fn finish(mut self) -> Result<TakenBack> {
        let mut header = self.original.header.stored.to_vec();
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

/// Changes `bytes` in place. They are copied only while they are shared with the original.
fn change(bytes: &mut Bytes, how: impl FnOnce(&mut Vec<u8>) -> Result<()>) -> Result<()> {
    let mut owned = Vec::from(mem::take(bytes));
    let outcome = how(&mut owned);
    *bytes = owned.into();
    outcome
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
