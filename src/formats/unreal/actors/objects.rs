//! A package's objects and what each refers to, in one form for every kind of header.

use std::collections::BTreeSet;

use super::reach::{Allowance, Need, packages_reached};
use crate::base::error::{Result, fail};
use crate::formats::unreal::package::names::package_id;
use crate::formats::unreal::package::objects::last_component;

const LEVEL: &str = "PersistentLevel";

/// The engine's classes whose objects lie in a level without being actors.
pub const NOT_ACTORS: [&str; 6] = [
    "Model",
    "Polys",
    "ModelComponent",
    "LevelScriptBlueprint",
    "LevelActorContainer",
    "ActorFolder",
];

pub struct Objects {
    /// The last component of the package's name.
    pub own_name: String,
    pub exports: Vec<Object>,
    /// The names of the imported packages.
    pub packages: Vec<String>,
}

/// An export. Its indexes are known to be in range.
pub struct Object {
    pub name: String,
    pub class: Class,
    /// The export that it lies in.
    pub outer: Option<usize>,
    /// Its class, its template and the items of its dependency list.
    pub needs: Vec<Need>,
}

/// IoStore packages refer to a class by a hash, whose name must be looked for elsewhere.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    Named(String),
    /// A compiled class, which `global.utoc` names.
    Compiled(u64),
    /// An export of another package, which that package names.
    Imported {
        package: String,
        hash: u64,
    },
}

impl Class {
    /// Guesses the name of an imported class, which is nearly always a Blueprint's.
    pub fn imported(package: &str, hash: u64) -> Self {
        let name = format!("{}_C", last_component(package));
        if package_id(&name) == hash {
            return Self::Named(name);
        }
        let package = package.to_owned();
        Self::Imported { package, hash }
    }

    fn may_be_an_actor(&self) -> bool {
        match self {
            Self::Named(name) => !NOT_ACTORS.contains(&name.as_str()),
            Self::Compiled(_) | Self::Imported { .. } => true,
        }
    }
}

/// An actor, and the packages that it and its components need directly.
#[derive(Debug)]
pub struct Actor {
    pub name: String,
    pub class: Class,
    pub packages: BTreeSet<String>,
}

impl Objects {
    /// The actors, sorted by name.
    pub fn actors(&self) -> Result<Vec<Actor>> {
        let holder = self.holder()?;
        let is_actor = |&export: &usize| {
            let object = &self.exports[export];
            object.outer == Some(holder) && object.class.may_be_an_actor()
        };
        let mut allowance = Allowance::default();
        let reached = packages_reached(&self.needs_with_components(holder), &mut allowance)?;
        let mut actors = Vec::new();
        for export in (0..self.exports.len()).filter(is_actor) {
            let packages = reached[export].iter().map(|&index| &self.packages[index]);
            let bytes_of = |name: &String| name.len() + size_of::<String>();
            allowance.spend(packages.clone().map(bytes_of).sum())?;
            actors.push(Actor {
                name: self.exports[export].name.clone(),
                class: self.exports[export].class.clone(),
                packages: packages.cloned().collect(),
            });
        }
        actors.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(actors)
    }

    /// For each export, its own needs and its components. The level and its world have none.
    fn needs_with_components(&self, holder: usize) -> Vec<Vec<Need>> {
        let exports = &self.exports;
        let mut needs: Vec<_> = exports.iter().map(|object| object.needs.clone()).collect();
        for (export, object) in exports.iter().enumerate() {
            if let Some(outer) = object.outer {
                needs[outer].push(Need::Export(export));
            }
        }
        // These lead to everything. In a map the world is the main export, but an asset may hold one.
        let world = exports[holder].outer;
        let dead_ends = [Some(holder), world, self.main_export()];
        for export in dead_ends.into_iter().flatten() {
            needs[export].clear();
        }
        needs
    }

    /// The export that the actors lie in: the level, or else the package's main export.
    fn holder(&self) -> Result<usize> {
        let level = self.exports.iter().position(|object| object.name == LEVEL);
        match level.or_else(|| self.main_export()) {
            Some(holder) => Ok(holder),
            None => fail!(
                Unsupported,
                "none of its objects is a {LEVEL}, or is named like the package"
            ),
        }
    }

    fn main_export(&self) -> Option<usize> {
        self.exports.iter().position(|object| {
            object.outer.is_none() && object.name.eq_ignore_ascii_case(&self.own_name)
        })
    }
}
