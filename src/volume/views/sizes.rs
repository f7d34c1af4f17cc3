//! What is remembered for good of each file that was planned: a few words for each of its views.

use std::collections::HashMap;
use std::sync::Arc;

use super::names::{Naming, Place, ViewId};
use crate::formats::converter::{PICTURES, Plan};
use crate::tree::Id;

/// A view that exists.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct KnownView {
    /// 0 for a folder of pictures.
    pub size: u64,
    pub can_go_back: bool,
    /// The position of the converter that gives it.
    pub converter: usize,
}

#[derive(Default)]
pub struct Sizes(HashMap<Id, FileViews>);

#[derive(Default)]
struct FileViews {
    /// The converters that have planned the file.
    planned_by: Vec<usize>,
    /// Whether those are all that claim it.
    is_complete: bool,
    /// Sorted by place, and then by converter.
    views: Vec<(Place, KnownView)>,
    /// In the order of their places, which is that of their names.
    picture_names: Option<Arc<[String]>>,
}

impl Sizes {
    pub fn is_complete(&self, original: Id) -> bool {
        self.0.get(&original).is_some_and(|file| file.is_complete)
    }

    pub fn is_planned(&self, original: Id, converter: usize) -> bool {
        let file = self.0.get(&original);
        file.is_some_and(|file| file.planned_by.contains(&converter))
    }

    /// The view as the earliest converter gives it, of those that have planned its original.
    pub fn get(&self, view: ViewId) -> Option<KnownView> {
        let views = &self.0.get(&view.original)?.views;
        let first = views.partition_point(|(place, _)| *place < view.place);
        let (place, known) = views.get(first)?;
        (*place == view.place).then_some(*known)
    }

    pub fn picture_names(&self, original: Id) -> Option<Arc<[String]>> {
        self.0.get(&original)?.picture_names.clone()
    }

    /// Notes the views in a converter's plan, unless another thread has just done so.
    pub fn insert(&mut self, naming: Naming, original: Id, converter: usize, plan: &Plan) -> bool {
        if self.is_planned(original, converter) {
            return false;
        }
        let file = self.0.entry(original).or_default();
        file.planned_by.push(converter);
        let claims = naming.converters.claiming(naming.tree.name(original));
        file.is_complete = file.planned_by.len() == claims.count();

        let known = |suffix, size| KnownView {
            size,
            can_go_back: plan.editable.contains(&suffix),
            converter,
        };
        for (suffix, view) in &plan.beside {
            if let Some(place) = naming.free_place(original, suffix) {
                file.views.push((place, known(*suffix, view.size())));
            }
        }
        if !plan.pictures.is_empty()
            && let Some(folder) = naming.free_place(original, PICTURES)
        {
            file.views.push((folder, known(PICTURES, 0)));
            for (number, (_, view)) in (0..).zip(&plan.pictures) {
                let picture = known(PICTURES, view.size());
                file.views.push((Place::Picture(number), picture));
            }
            let names = plan.pictures.iter().map(|(name, _)| name.clone());
            file.picture_names = Some(names.collect());
        }
        file.views
            .sort_by_key(|(place, known)| (*place, known.converter));
        file.views.shrink_to_fit();
        true
    }
}
