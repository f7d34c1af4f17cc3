//! Lists one folder in parts, for the kernel, or the whole tree, for a command.

use std::ops::Range;

use super::item::FIRST_PICTURE_SLOT;
use super::views::{Place, ViewId};
use super::{Attributes, Inode, Item, Volume};
use crate::base::error::{Error, Result};
use crate::base::threads;
use crate::tree::{Id, ROOT};

/// A listing learns the views of this many files at once, since it will soon need them all.
const PLANNED_TOGETHER: usize = 1024;

pub struct Listed {
    /// The position at which the listing goes on after this item.
    pub next: u64,
    pub item: Item,
    pub attributes: Attributes,
}

impl Volume {
    /// Up to `most` items of a folder, from `position` on. There are none only at its end.
    pub fn list(&self, folder: Item, position: u64, most: usize) -> Result<Vec<Listed>> {
        let mut listed = Vec::new();
        for (position, item) in self.candidates(folder, position) {
            if let (Item::Node(folder), Item::View(view)) = (folder, item)
                && self.needs_planning(view.original)
            {
                let following = view.original..self.tree.children(folder).end;
                self.plan_all(following.take(PLANNED_TOGETHER))?;
            }
            if let Some(attributes) = self.attributes_unreported(Inode::Listed(item))? {
                listed.push(Listed {
                    next: position + 1,
                    item,
                    attributes,
                });
            }
            if listed.len() >= most.max(1) {
                return Ok(listed);
            }
        }
        self.warn_of_failed_views();
        Ok(listed)
    }

    /// Visits everything that the tree lists, folder by folder, with its path.
    ///
    /// An item that is not `wanted` is passed over before any of it is read, but a folder is still
    /// entered.
    pub fn walk<E: From<Error>>(
        &self,
        wanted: impl Fn(&str, Item) -> bool,
        mut visit: impl FnMut(&str, Item, &Attributes) -> Result<(), E>,
    ) -> Result<(), E> {
        self.plan_wanted(&wanted)?;
        let mut path = String::new();
        // Each folder comes with the length of its parent's path, which `path` then starts with.
        let mut pending = vec![(Item::Node(ROOT), 0)];
        while let Some((folder, parent_len)) = pending.pop() {
            path.truncate(parent_len);
            if folder != Item::Node(ROOT) {
                path.push_str(&self.name(folder));
                path.push('/');
            }
            let folder_len = path.len();
            let first_subfolder = pending.len();
            for (_, item) in self.candidates(folder, 0) {
                path.truncate(folder_len);
                path.push_str(&self.name(item));
                let is_wanted = wanted(&path, item);
                let is_folder = self.is_folder(item);
                if !is_wanted && !is_folder {
                    continue;
                }
                let Some(attributes) = self.attributes_unreported(Inode::Listed(item))? else {
                    continue;
                };
                if is_wanted {
                    visit(&path, item, &attributes)?;
                }
                if is_folder {
                    pending.push((item, folder_len));
                }
            }
            pending[first_subfolder..].reverse();
        }
        self.warn_of_failed_views();
        Ok(())
    }

    /// Learns all the views that a walk needs at once, since one folder may have too few to keep
    /// every thread busy.
    fn plan_wanted(&self, wanted: impl Fn(&str, Item) -> bool) -> Result<()> {
        if !self.has_views() {
            return Ok(());
        }
        let is_needed = |&view: &Item| self.is_folder(view) || wanted(&self.path(view), view);
        let mut needed = Vec::new();
        for original in self.tree.files().filter(|&id| self.needs_planning(id)) {
            let views: Vec<Item> = self.neighbours(original).filter(is_needed).collect();
            if !views.is_empty() {
                needed.push(views);
            }
        }
        let threads = self.threads_to_plan(needed.len());
        threads::try_map(needed, threads, |views| {
            let learn = |view| self.attributes_unreported(Inode::Listed(view)).map(drop);
            views.into_iter().try_for_each(learn)
        })?;
        Ok(())
    }

    fn needs_planning(&self, id: Id) -> bool {
        let views = self.views.as_ref();
        views.is_some_and(|views| views.needs_planning(&self.tree, id))
    }

    /// Learns the views of many files side by side, which spreads downloads and decoding.
    fn plan_all(&self, files: impl Iterator<Item = Id>) -> Result<()> {
        let Some(views) = &self.views else {
            return Ok(());
        };
        let new: Vec<Id> = files.filter(|&id| self.needs_planning(id)).collect();
        let threads = self.threads_to_plan(new.len());
        threads::try_map(new, threads, |id| views.learn_all(self, id))?;
        Ok(())
    }

    fn threads_to_plan(&self, files: usize) -> usize {
        /// Fewer local headers are read sooner than a thread is started.
        const WORTH_THREADS: usize = 8;
        let is_quick = !self.is_remote && files < WORTH_THREADS;
        if is_quick { 1 } else { self.parallelism() }
    }

    /// All that a folder might list from `position` on, each with its own position.
    fn candidates(&self, folder: Item, position: u64) -> Candidates<'_> {
        match folder {
            Item::Node(id) => Box::new(self.nodes_and_views(self.tree.children(id), position)),
            Item::View(view) => Box::new(self.pictures(view.original, position)),
        }
    }

    /// Each node has a position for itself, and one for each neighbour that any file could have.
    fn nodes_and_views(&self, nodes: Range<Id>, from: u64) -> impl Iterator<Item = (u64, Item)> {
        const POSITIONS_EACH: u64 = FIRST_PICTURE_SLOT;
        let first_node = nodes.start;
        let with_views = move |id: Id| {
            let start = u64::from(id - first_node) * POSITIONS_EACH;
            let items = std::iter::once(Item::Node(id)).chain(self.neighbours(id));
            (start..).zip(items)
        };
        let rest = nodes.skip((from / POSITIONS_EACH) as usize);
        rest.flat_map(with_views)
            .skip_while(move |&(position, _)| position < from)
    }

    fn pictures(&self, original: Id, from: u64) -> impl Iterator<Item = (u64, Item)> {
        let count = self.picture_names(original).len() as u64;
        (from..count).map(move |position| {
            let place = Place::Picture(position as u32);
            (position, Item::View(ViewId { original, place }))
        })
    }
}

type Candidates<'a> = Box<dyn Iterator<Item = (u64, Item)> + 'a>;

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::assets::tf;
    use crate::samples::quake;
    use crate::volume::Options;

    fn volume() -> Volume {
        let texture = tf(0, 1, &[0]);
        let files: [(&str, &[u8]); 4] = [
            ("a.tf", &texture),
            ("b/c.tf", &texture),
            ("d.tf", b"cut"),
            ("e", b""),
        ];
        let options = Options {
            convert: true,
            ..Options::default()
        };
        Volume::in_memory([("a.pak".into(), quake(&files))], &options)
    }

    #[test]
    fn a_listing_goes_on_from_any_position_and_has_only_the_views_that_exist() {
        for most in 1..7 {
            let volume = volume();
            let mut names = Vec::new();
            let mut position = 0;
            while let part @ [.., last] =
                &volume.list(Item::Node(ROOT), position, most).unwrap()[..]
            {
                assert!(part.len() <= most);
                names.extend(
                    part.iter()
                        .map(|listed| volume.name(listed.item).into_owned()),
                );
                position = last.next;
            }
            assert_eq!(names, ["a.tf", "a.tf.png", "b", "d.tf", "e"]);
        }
    }

    #[test]
    fn a_walk_enters_unwanted_folders_and_plans_only_what_is_wanted() {
        let volume = volume();
        let mut paths = Vec::new();
        let visit = |path: &str, _, _: &Attributes| -> Result<()> {
            paths.push(path.to_owned());
            Ok(())
        };
        volume
            .walk(|path, _| path.starts_with("b/"), visit)
            .unwrap();
        assert_eq!(paths, ["b/c.tf", "b/c.tf.png"]);
        assert!(volume.needs_planning(volume.tree.find(ROOT, "a.tf").unwrap()));
    }
}
