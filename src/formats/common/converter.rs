//! How a game offers its assets in forms that ordinary editors open.

use std::collections::{HashMap, HashSet};

use bytes::Bytes;

use super::files::Files;
use super::view::View;
use crate::base::error::{Error, Result, fail};
use crate::base::{memory, names};
use crate::media::Image;
use crate::tree::Id;

/// What the folder of a file's pictures adds to that file's name.
pub const PICTURES: &str = ".pictures";
/// The most that [`Converter::suffixes`] may give. Inode numbers leave room for no more.
pub const MOST_SUFFIXES: usize = 8;

/// One is made for each volume, so it may keep what it learns of the tree.
pub trait Converter: Send + Sync {
    /// All that a view might add to this name, such as `.png` or [`PICTURES`], in the order of a
    /// listing. None, if the file is not for this converter. It is asked of every name.
    fn suffixes(&self, name: &str) -> &'static [&'static str];

    /// Whether [`Self::suffixes`] ever gives [`PICTURES`].
    fn makes_folders(&self) -> bool {
        false
    }

    /// Settles what users should hear of before a mount goes to the background. It converts nothing.
    fn prepare(&self, _files: &dyn Files) {}

    /// Finds a file's views and their sizes, without decoding a pixel.
    ///
    /// An empty plan is normal and silent, while an error is reported. A plan is not kept for
    /// long, and must come out the same when it is made again.
    fn plan(&self, files: &dyn Files, file: Id) -> Result<Plan>;

    /// Puts an edited copy of the `.png` view back into `file`.
    ///
    /// Gives the new bytes of each file that changes, and so nothing if no pixel did.
    fn take_back(&self, _files: &dyn Files, _file: Id, _edited: &Image) -> Result<Vec<Rewritten>> {
        fail!(Unsupported, "this kind of view cannot be converted back")
    }
}

/// A file of the tree, and its new bytes.
pub type Rewritten = (Id, Vec<u8>);

/// The views of one file. The default is none.
#[derive(Default)]
pub struct Plan {
    /// Neighbours of the file, each with its suffix.
    pub beside: Vec<(&'static str, Box<dyn View>)>,
    /// The files in its [`PICTURES`] folder, each with its name.
    pub pictures: Vec<(String, Box<dyn View>)>,
    /// Why some views are missing, where the others are sound.
    pub failures: Vec<Error>,
}

impl Plan {
    pub fn single(suffix: &'static str, view: impl View + 'static) -> Self {
        Self {
            beside: vec![(suffix, Box::new(view))],
            ..Self::default()
        }
    }

    /// Notes a fault that costs only one view. Trouble that may pass fails the whole plan.
    pub fn tolerate<T>(&mut self, result: Result<T>) -> Result<Option<T>> {
        match result {
            Ok(value) => Ok(Some(value)),
            Err(error) if error.is_permanent() => {
                self.failures.push(error);
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }

    pub fn views(&self) -> impl Iterator<Item = &dyn View> {
        let beside = self.beside.iter().map(|(_, view)| &**view);
        beside.chain(self.pictures.iter().map(|(_, view)| &**view))
    }

    /// Splits the head off each neighbour that holds much memory, and gives it with its suffix.
    pub fn take_large_heads(&mut self) -> Vec<(&'static str, Bytes)> {
        let mut heads = Vec::new();
        for (suffix, view) in &mut self.beside {
            if view.held_bytes() > memory::LARGE {
                heads.push((*suffix, view.take_head()));
            }
        }
        heads
    }

    /// Makes the pictures' names legal and distinct, as those of members are, and sorts them.
    pub fn tidy_names(&mut self) {
        let fold = |name: &str| names::fold(name).collect::<String>();
        for (name, _) in &mut self.pictures {
            let flat = name.replace(names::is_separator, "_");
            *name = names::clean(&flat, false).unwrap_or("_".into()).into();
        }
        let mut taken: HashSet<_> = self.pictures.iter().map(|(name, _)| fold(name)).collect();
        let mut last_numbers = HashMap::new();
        for (name, _) in &mut self.pictures {
            let number = last_numbers.entry(fold(name)).or_insert(0);
            *number += 1;
            if *number == 1 {
                continue;
            }
            while !taken.insert(fold(&names::numbered(name, *number))) {
                *number += 1;
            }
            *name = names::numbered(name, *number);
        }
        self.pictures.sort_by(|(a, _), (b, _)| names::compare(a, b));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pictures_get_legal_and_distinct_names() {
        let mut plan = Plan::default();
        for name in ["b.png", "B.png", "b (2).png", "../a\n.png", "b.png"] {
            plan.pictures.push((name.into(), Box::new(Bytes::new())));
        }
        plan.tidy_names();
        let names: Vec<_> = plan.pictures.iter().map(|(name, _)| name).collect();
        assert_eq!(
            names,
            [".._a_.png", "b (2).png", "B (3).png", "b (4).png", "b.png"]
        );
    }
}
