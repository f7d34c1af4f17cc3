//! A package while it is being edited.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::ops::Range;

use bytes::Bytes;

use super::known_imports::KnownImports;
use super::places::{self, Meaning, Places};
use crate::base::error::{Result, error, fail};
use crate::formats::unreal::linker::Linker;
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
    pub(super) original: Whole,
    pub(super) edited: Whole,
    /// Where the exports ended, in the old form. Zen's bulk records count from 0.
    pub(super) exports_end: u64,
    /// The places are found when the first byte is about to move. Until `finish`, their numbers are
    /// those of the original.
    places: Option<Places>,
    pub(super) has_moved_bytes: bool,
    /// The bulk files that were changed. One that is empty is no longer used.
    pub(super) bulk_files: BTreeMap<Part, Vec<u8>>,
    /// Only a container can say what a package of layout B imports. So one that has new imports is
    /// handed on in the old form, with this linker's help, and gets a new header when it is packed.
    pub(super) leaves_zen: Option<&'a Linker>,
    /// This is filled in when an import is first looked for.
    pub(super) known_imports: KnownImports,
    /// The objects that each export has come to use.
    pub(super) new_uses: BTreeMap<usize, BTreeSet<Reference>>,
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
            known_imports: KnownImports::default(),
            new_uses: BTreeMap::new(),
        })
    }

    /// The header, with the names and imports that were added so far.
    pub fn package(&self) -> &Package {
        &self.edited.header
    }

    /// An export's bytes as they are now. Panics unless the package has that export.
    pub fn export(&self, index: usize) -> &[u8] {
        &self.edited.exports[index]
    }

    /// Finds or appends a name.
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
}

/// Changes `bytes` in place. They are copied only while they are shared with the original.
pub(super) fn change(
    bytes: &mut Bytes,
    how: impl FnOnce(&mut Vec<u8>) -> Result<()>,
) -> Result<()> {
    let mut owned = Vec::from(mem::take(bytes));
    let outcome = how(&mut owned);
    *bytes = owned.into();
    outcome
}
