//! The things that a volume holds: the nodes of its tree, and their views.

use super::views::{Place, ViewId};
use crate::formats::converter::MAX_SUFFIXES;
use crate::tree::Id;

/// Something that a folder lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Item {
    /// A file or a folder from an archive.
    Node(Id),
    /// A file that is converted from a node, or a folder of such files.
    View(ViewId),
}

/// The slots before it are those of a node and of its possible neighbours.
pub(super) const FIRST_PICTURE_SLOT: u64 = 1 + MAX_SUFFIXES as u64;

impl Item {
    /// The node itself, or the one that the view is made from.
    pub fn id(self) -> Id {
        match self {
            Self::Node(id) => id,
            Self::View(view) => view.original,
        }
    }

    /// Tells apart the items of one node: itself, then its neighbours, then its pictures.
    pub(super) fn slot(self) -> u64 {
        let Self::View(view) = self else { return 0 };
        match view.place {
            Place::Beside(number) => 1 + u64::from(number),
            Place::Picture(number) => FIRST_PICTURE_SLOT + u64::from(number),
        }
    }

    pub(super) fn in_slot(original: Id, slot: u64) -> Option<Self> {
        let place = match slot {
            0 => return Some(Self::Node(original)),
            1..FIRST_PICTURE_SLOT => Place::Beside(slot as u8 - 1),
            _ => Place::Picture(u32::try_from(slot - FIRST_PICTURE_SLOT).ok()?),
        };
        Some(Self::View(ViewId { original, place }))
    }
}
