//! An index of a package's imports. One edit may add thousands, as for a column of a table.

use std::collections::HashMap;

use crate::base::error::Result;
use crate::formats::unreal::linker::links::Links;
use crate::formats::unreal::package::zen::summary::Layout;
use crate::formats::unreal::package::{Form, Package, Reference};

/// What tells one import from the others.
#[derive(PartialEq, Eq, Hash)]
pub enum Key {
    /// In the old form, the import that it lies in, and its name in lower case.
    Named(Reference, String),
    /// In Zen, the hash of its whole path. Compiled objects have that, and in layout A all do.
    WholePath(u64),
    /// In later layouts, the id of its package and its hash there.
    InPackage { id: u64, hash: u64 },
}

impl Key {
    pub fn named(outer: Reference, name: &str) -> Self {
        Self::Named(outer, name.to_ascii_lowercase())
    }
}

#[derive(Default)]
pub struct KnownImports {
    imports: HashMap<Key, Reference>,
    /// The index of each package that a Zen header imports, by its id.
    packages: HashMap<u64, usize>,
    package_count: usize,
}

impl KnownImports {
    pub fn of(package: &Package, links: &Links) -> Result<Self> {
        let mut known = Self::default();
        match &package.form {
            Form::Legacy(tables) => {
                for (index, import) in tables.imports.iter().enumerate() {
                    if let Ok(name) = package.names.spell(import.name) {
                        known.add(Key::named(import.outer, &name), Reference::Import(index));
                    }
                }
            }
            Form::Zen(tables) => {
                let packages = links.imported_packages(tables)?;
                for imported in packages {
                    known.add_package(imported.id);
                }
                let in_package = |value| {
                    let (package, hash) = tables.split_public(value)?;
                    let id = packages.get(package)?.id;
                    Some(Key::InPackage { id, hash })
                };
                for (index, import) in tables.imports.iter().enumerate() {
                    let key = match *import {
                        Reference::Public(value) if tables.layout != Layout::A => in_package(value),
                        Reference::Script(hash) | Reference::Public(hash) => {
                            Some(Key::WholePath(hash))
                        }
                        _ => None,
                    };
                    if let Some(key) = key {
                        known.add(key, Reference::Import(index));
                    }
                }
            }
        }
        Ok(known)
    }

    pub fn is_empty(&self) -> bool {
        self.imports.is_empty()
    }

    pub fn find(&self, key: &Key) -> Option<Reference> {
        self.imports.get(key).copied()
    }

    /// Of two imports with one key, the first is found.
    pub fn add(&mut self, key: Key, import: Reference) {
        self.imports.entry(key).or_insert(import);
    }

    pub fn package(&self, id: u64) -> Option<usize> {
        self.packages.get(&id).copied()
    }

    /// Gives the package's index.
    pub fn add_package(&mut self, id: u64) -> usize {
        let index = self.package_count;
        self.package_count += 1;
        self.packages.entry(id).or_insert(index);
        index
    }
}
