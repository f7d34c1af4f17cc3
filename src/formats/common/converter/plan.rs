//! What a converter finds in a file: its views, each with an exact size.

use std::collections::{HashMap, HashSet};

use crate::base::error::{Error, Result};
use crate::base::names::{self, folded};
use crate::formats::common::view::View;

/// What the folder of a file's pictures adds to that file's name.
pub const PICTURES: &str = ".pictures";

/// The views that one converter makes of one file. The default is none.
#[derive(Default)]
pub struct Plan {
    /// Neighbours of the file, each with its suffix.
    pub beside: Vec<(&'static str, Box<dyn View>)>,
    /// The files in its [`PICTURES`] folder, each with its name.
    pub pictures: Vec<(String, Box<dyn View>)>,
    /// The suffixes of the views that can go back. [`PICTURES`] stands for all in that folder.
    pub editable: Vec<&'static str>,
    /// Why some views are missing, where the others are sound. Users get a warning.
    pub failures: Vec<Error>,
    /// Why a sound file has no view, or a lesser one. Only users who ask are told.
    pub notes: Vec<String>,
}

impl Plan {
    pub fn single(suffix: &'static str, view: impl View + 'static) -> Self {
        Self {
            beside: vec![(suffix, Box::new(view))],
            ..Self::default()
        }
    }

    /// Marks the neighbours that it has so far as ones that can go back.
    pub fn editable(mut self) -> Self {
        self.editable = self.beside.iter().map(|(suffix, _)| *suffix).collect();
        self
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
}

/// Makes the pictures' names legal and distinct, as those of members are, and sorts them.
pub fn tidy_names<T>(pictures: &mut [(String, T)]) {
    for (name, _) in pictures.iter_mut() {
        let flat = name.replace(names::is_separator, "_");
        *name = names::clean(&flat, false).unwrap_or("_".into()).into();
    }
    let mut taken: HashSet<_> = pictures.iter().map(|(name, _)| folded(name)).collect();
    let mut last_numbers = HashMap::new();
    for (name, _) in pictures.iter_mut() {
        let number = last_numbers.entry(folded(name)).or_insert(0);
        *number += 1;
        if *number == 1 {
            continue;
        }
        while !taken.insert(folded(&names::numbered(name, *number))) {
            *number += 1;
        }
        *name = names::numbered(name, *number);
    }
    pictures.sort_by(|(a, _), (b, _)| names::compare(a, b));
}

#[cfg(test)]
mod tests {
    use bytes::Bytes;

    use super::*;

    #[test]
    fn pictures_get_legal_and_distinct_names() {
        let mut plan = Plan::default();
        for name in ["b.png", "B.png", "b (2).png", "../a\n.png", "b.png"] {
            plan.pictures.push((name.into(), Box::new(Bytes::new())));
        }
        tidy_names(&mut plan.pictures);
        let names: Vec<_> = plan.pictures.iter().map(|(name, _)| name).collect();
        assert_eq!(
            names,
            [".._a_.png", "b (2).png", "B (3).png", "b (4).png", "b.png"]
        );
    }
}
