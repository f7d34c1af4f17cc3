//! The converted neighbours of files, sized when they are listed and made when they are read.
//!
//! A file's name tells which views it might have (`names`). To learn which it does have, a converter
//! reads the file's headers and gives a *plan*: the views, each with its exact size and a way to
//! make its bytes. The sizes are remembered for good (`sizes`). The plan can be large, so it is kept
//! only while the budget has room (`cache`), and is made again if it is read after that.

mod cache;
mod failures;
mod names;
mod sizes;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use bytes::Bytes;

use crate::base::error::{Error, Result, error, fail};
use crate::base::threads::{self, lock};
use crate::formats::converter::{self, Converters, PICTURES, Plan};
use crate::formats::view::{View, overlap};
use crate::formats::{self, Files};
use crate::tree::{Id, Tree};
use cache::Plans;
use failures::Failures;
pub use names::{Naming, Place, ViewId};
pub use sizes::KnownView;
use sizes::Sizes;

/// The views of one tree. Every method must be given that same tree.
pub struct Views {
    converters: Converters,
    sizes: Mutex<Sizes>,
    plans: Plans,
    /// Each subfolder's listing asks this again, for `..`.
    may_hold_folders: Mutex<HashMap<Id, bool>>,
    failures: Failures,
}

impl Views {
    pub fn new(options: &converter::ViewOptions) -> Self {
        Self::with(Converters(formats::converters_with(options)))
    }

    fn with(converters: Converters) -> Self {
        Self {
            converters,
            sizes: Mutex::default(),
            plans: Plans::default(),
            may_hold_folders: Mutex::default(),
            failures: Failures::default(),
        }
    }

    pub fn naming<'a>(&'a self, tree: &'a Tree) -> Naming<'a> {
        let converters = &self.converters;
        Naming { tree, converters }
    }

    /// Gives now the warnings that would otherwise reach only the log of a mount.
    pub fn prepare(&self, files: &dyn Files) {
        for converter in &self.converters.0 {
            converter.prepare(files);
        }
    }

    pub fn need_for_mappings(&self, files: &dyn Files) -> Option<String> {
        self.converters
            .0
            .iter()
            .find_map(|it| it.need_for_mappings(files))
    }

    /// Warns of the views that could not be made so far, unless there has been such a warning.
    pub fn warn_of_failures(&self) {
        self.failures.warn_once();
    }

    /// Goes by names alone.
    pub fn may_hold_picture_folders(&self, tree: &Tree, folder: Id) -> bool {
        if let Some(&known) = lock(&self.may_hold_folders).get(&folder) {
            return known;
        }
        let mut answer = false;
        for converter in self.converters.0.iter().filter(|it| it.makes_folders()) {
            let has_pictures = |id| converter.suffixes(tree.name(id)).contains(&PICTURES);
            answer |= tree.children(folder).any(has_pictures);
        }
        lock(&self.may_hold_folders).insert(folder, answer);
        answer
    }

    /// Empty until the file has been planned, which it has once its folder is known to exist.
    pub fn picture_names(&self, original: Id) -> Arc<[String]> {
        let names = lock(&self.sizes).picture_names(original);
        names.unwrap_or_default()
    }

    /// `None` if there is no such view. Only the converters that might give it are asked.
    pub fn known(&self, files: &dyn Files, view: ViewId) -> Result<Option<KnownView>> {
        let tree = files.tree();
        if !lock(&self.sizes).is_complete(view.original) && !tree.is_folder(view.original) {
            let suffix = self.naming(tree).suffix(view).unwrap_or(PICTURES);
            for converter in self.converters.offering(tree.name(view.original), suffix) {
                self.learn(files, view.original, converter)?;
                let known = lock(&self.sizes).get(view);
                if known.is_some_and(|known| known.converter == converter) {
                    break;
                }
            }
        }
        Ok(lock(&self.sizes).get(view))
    }

    /// Whether the file may have views that are not known yet.
    pub fn needs_planning(&self, tree: &Tree, id: Id) -> bool {
        !tree.is_folder(id)
            && !lock(&self.sizes).is_complete(id)
            && self.converters.claiming(tree.name(id)).next().is_some()
    }

    /// Learns all the views of a file.
    pub fn learn_all(&self, files: &dyn Files, original: Id) -> Result<()> {
        let mut converters = self.converters.claiming(files.tree().name(original));
        converters.try_for_each(|converter| self.learn(files, original, converter))
    }

    /// Up to `len` bytes of a view from `offset`, in pieces.
    pub fn read(&self, files: &dyn Files, id: ViewId, offset: u64, len: u64) -> Result<Vec<Bytes>> {
        let no_such_view = || error!(Unsupported, "there is no such view");
        let known = self.known(files, id)?.ok_or_else(no_such_view)?;
        let Some(range) = overlap(&(offset..offset.saturating_add(len)), &(0..known.size)) else {
            return Ok(Vec::new());
        };
        let plan = self.plan(files, id.original, known.converter)?;
        let view = self.view_in(files.tree(), &plan, id);
        let view = view.filter(|view| view.size() == known.size);
        view.ok_or_else(no_such_view)?.read(files, range)
    }

    /// The size of a view whose bytes are in memory now. Nothing is planned to find that out.
    pub fn size_if_made(&self, tree: &Tree, id: ViewId) -> Option<u64> {
        let known = lock(&self.sizes).get(id)?;
        let plan = self.plans.get(id.original, known.converter)?;
        self.view_in(tree, &plan, id)?
            .is_made()
            .then_some(known.size)
    }

    fn view_in<'p>(&self, tree: &Tree, plan: &'p Plan, id: ViewId) -> Option<&'p dyn View> {
        let view = match id.place {
            Place::Picture(number) => plan.pictures.get(number as usize).map(|(_, view)| view),
            Place::Beside(_) => {
                let wanted = self.naming(tree).suffix(id);
                let found = plan.beside.iter().find(|(it, _)| Some(*it) == wanted);
                found.map(|(_, view)| view)
            }
        };
        view.map(Box::as_ref)
    }

    /// What the converters say of a view that does not exist. It may be nothing.
    pub fn reasons_for_lack(&self, files: &dyn Files, original: Id, suffix: &str) -> Vec<String> {
        let mut reasons = Vec::new();
        for converter in self
            .converters
            .offering(files.tree().name(original), suffix)
        {
            match self.plan(files, original, converter) {
                Ok(plan) => {
                    reasons.extend(plan.failures.iter().map(Error::to_string));
                    reasons.extend(plan.notes.iter().cloned());
                }
                Err(error) => reasons.push(error.to_string()),
            }
        }
        reasons
    }

    fn plan(&self, files: &dyn Files, original: Id, converter: usize) -> Result<Arc<Plan>> {
        self.plans.get_or_make(original, converter, || {
            // Even a bug must not cost the listing of a whole folder.
            let make = || self.converters.0[converter].plan(files, original);
            let Some(planned) = threads::catch_panic(make) else {
                fail!(Unsupported, "converting it met a bug in pakfs")
            };
            let mut plan = planned?;
            converter::tidy_names(&mut plan.pictures);
            Ok(plan)
        })
    }

    /// Has one converter plan a file, and remembers the sizes of its views.
    fn learn(&self, files: &dyn Files, original: Id, converter: usize) -> Result<()> {
        if lock(&self.sizes).is_planned(original, converter) {
            return Ok(());
        }
        let subject = || files.describe(original);
        let plan = match self.plan(files, original, converter) {
            Ok(plan) => plan,
            Err(error) if error.is_permanent() || is_offline(files) => Arc::new(Plan {
                failures: vec![error],
                ..Plan::default()
            }),
            // Trouble that may pass must not be remembered, here or by the kernel, as no view.
            Err(error) => return Err(error.about(subject())),
        };
        let naming = self.naming(files.tree());
        if lock(&self.sizes).insert(naming, original, converter, &plan) {
            for error in &plan.failures {
                self.failures.note(error.clone().about(subject()));
            }
            for note in &plan.notes {
                log::info!("{}: {note}", subject());
            }
        }
        Ok(())
    }
}

fn is_offline(files: &dyn Files) -> bool {
    let mut remotes = files.archives().iter().filter_map(|it| it.source.remote());
    remotes.any(|remote| remote.is_offline())
}
