//! The volume's views, as commands and the mount ask for them. Without converters there are none.

use std::sync::Arc;

use bytes::Bytes;

use super::views::{Naming, Place, ViewId};
use super::{Inode, Item, Volume};
use crate::base::error::{Result, fail};
use crate::base::names;
use crate::tree::{Id, ROOT};

impl Volume {
    pub fn has_views(&self) -> bool {
        self.views.is_some()
    }

    /// Gives now the warnings that would otherwise reach only the log of a mount.
    pub fn prepare_views(&self) {
        if let Some(views) = &self.views {
            views.prepare(self);
        }
    }

    /// Why the game's properties cannot be shown, if a file of mappings would help.
    pub fn need_for_mappings(&self) -> Option<String> {
        self.views.as_ref()?.need_for_mappings(self)
    }

    /// `None` for a file in a folder of pictures.
    pub fn suffix(&self, view: ViewId) -> Option<&'static str> {
        self.naming()?.suffix(view)
    }

    /// The position of the converter that gives a view, among those of all games.
    pub fn converter_of(&self, view: ViewId) -> Result<Option<usize>> {
        let Some(views) = &self.views else {
            return Ok(None);
        };
        Ok(views.known(self, view)?.map(|known| known.converter))
    }

    /// Why there is nothing at `path`, if that is named like a view of a file that exists.
    pub fn why_no_view(&self, path: &str) -> Option<String> {
        let (folder, name) = path.rsplit_once(names::is_separator).unwrap_or(("", path));
        let view = self.naming()?.find(self.tree.find(ROOT, folder)?, name)?;
        let suffix = self.suffix(view)?;
        let mut reasons = self
            .views
            .as_ref()?
            .reasons_for_lack(self, view.original, suffix);
        let mut others = Vec::new();
        for other in self.neighbours(view.original) {
            if let Ok(Some(_)) = self.attributes_unreported(Inode::Listed(other)) {
                others.push(self.name(other));
            }
        }
        if !others.is_empty() {
            reasons.push(format!("it is shown as {}", others.join(" and ")));
        }
        if reasons.is_empty() {
            reasons.push(format!("it holds nothing that pakfs can show as {suffix}"));
        }
        let original = self.tree.name(view.original);
        Some(format!(
            "{original} has no such view: {}",
            reasons.join("; ")
        ))
    }

    /// The size of a view whose bytes are in memory, as those of a text are once it has been listed.
    pub fn size_if_made(&self, view: ViewId) -> Option<u64> {
        self.views.as_ref()?.size_if_made(&self.tree, view)
    }

    /// The view of another file that would have the same suffix as `view`.
    pub fn view_like(&self, view: ViewId, original: Id) -> Option<ViewId> {
        self.naming()?.with_suffix(original, self.suffix(view)?)
    }

    /// All the views that might stand beside a file, going by its name.
    pub fn neighbours(&self, original: Id) -> impl Iterator<Item = Item> + use<> {
        let count = self.naming().map_or(0, |it| it.suffixes(original).len());
        (0..count as u8).map(move |number| {
            let place = Place::Beside(number);
            Item::View(ViewId { original, place })
        })
    }

    pub(super) fn picture_names(&self, original: Id) -> Arc<[String]> {
        let views = self.views.as_ref();
        views.map_or_else(Arc::default, |views| views.picture_names(original))
    }

    pub(super) fn read_view(&self, view: ViewId, offset: u64, len: u64) -> Result<Vec<Bytes>> {
        let Some(views) = &self.views else {
            fail!(Unsupported, "there are no views")
        };
        self.archive(view.original).source.check_unchanged()?;
        views.read(self, view, offset, len)
    }

    pub(super) fn naming(&self) -> Option<Naming<'_>> {
        Some(self.views.as_ref()?.naming(&self.tree))
    }

    pub(super) fn view_name(&self, view: ViewId) -> Option<String> {
        match view.place {
            Place::Beside(_) => Some([self.tree.name(view.original), self.suffix(view)?].concat()),
            Place::Picture(number) => {
                let names = self.picture_names(view.original);
                names.get(number as usize).cloned()
            }
        }
    }
}
