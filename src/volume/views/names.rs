//! What tells one view from another, and where it stands beside its original.

use crate::base::names;
use crate::formats::converter::Converters;
use crate::tree::{Id, Tree};

/// A view that a file may have, going by its name. Only planning the file shows whether it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ViewId {
    pub original: Id,
    pub place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Place {
    /// A neighbour of the original, by the number of its suffix. The folder of pictures is one.
    Beside(u8),
    /// A file in the original's folder of pictures, by its number there.
    Picture(u32),
}

/// The names of the views in one tree. Nothing here reads a file.
#[derive(Clone, Copy)]
pub struct Naming<'a> {
    pub tree: &'a Tree,
    pub converters: &'a Converters,
}

impl Naming<'_> {
    /// All that a view might add to the name of a file. A folder has none.
    pub fn suffixes(self, id: Id) -> Vec<&'static str> {
        if self.tree.is_folder(id) {
            return Vec::new();
        }
        self.converters.suffixes(self.tree.name(id))
    }

    /// `None` for a file in a folder of pictures.
    pub fn suffix(self, view: ViewId) -> Option<&'static str> {
        match view.place {
            Place::Beside(number) => self.suffixes(view.original).get(number as usize).copied(),
            Place::Picture(_) => None,
        }
    }

    pub fn with_suffix(self, original: Id, suffix: &str) -> Option<ViewId> {
        let suffixes = self.suffixes(original);
        let number = suffixes.iter().position(|&known| known == suffix)?;
        let place = Place::Beside(number as u8);
        Some(ViewId { original, place })
    }

    /// The view that `name` would be in `folder`, in any case of letters.
    pub fn find(self, folder: Id, name: &str) -> Option<ViewId> {
        let mut originals = self.converters.originals(name);
        originals
            .find_map(|(name, suffix)| self.with_suffix(self.tree.child(folder, name)?, suffix))
    }

    /// `None` if the view's name would be too long, or a real member has it.
    pub fn free_place(self, original: Id, suffix: &str) -> Option<Place> {
        let name = [self.tree.name(original), suffix].concat();
        let is_taken = self.tree.child(self.tree.parent(original), &name).is_some();
        if is_taken || name.len() > names::LONGEST {
            return None;
        }
        Some(self.with_suffix(original, suffix)?.place)
    }
}
