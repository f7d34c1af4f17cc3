//! Spells out the imports of a Zen package, as the old form has them.

use std::collections::HashMap;

use super::stand_in;
use crate::base::error::Result;
use crate::formats::unreal::linker::links::Links;
use crate::formats::unreal::package::objects::{CORE, dangling};
use crate::formats::unreal::package::zen::summary::Layout;
use crate::formats::unreal::package::zen::tables::Tables;
use crate::formats::unreal::package::{ObjectPath, Reference};

pub struct Spelt {
    pub path: ObjectPath,
    pub class: ObjectPath,
}

pub struct Imports<'a> {
    links: &'a Links<'a>,
    tables: &'a Tables,
    /// Those of the Zen table keep their numbers, and what it lacks follows them.
    pub all: Vec<Spelt>,
    by_reference: HashMap<Reference, usize>,
    /// By the [`key`] of each path.
    by_path: HashMap<String, usize>,
    spelt_bytes: usize,
    pub has_stand_ins: bool,
}

impl<'a> Imports<'a> {
    pub fn spell(links: &'a Links<'a>, tables: &'a Tables) -> Result<Self> {
        let count = tables.imports.len();
        let mut imports = Self {
            links,
            tables,
            all: Vec::with_capacity(count),
            by_reference: HashMap::with_capacity(count),
            by_path: HashMap::with_capacity(count),
            spelt_bytes: 0,
            has_stand_ins: false,
        };
        // Zen has a null reference where the cooker had a package, and the cooker sorts those.
        let mut packages = Vec::new();
        for package in links.imported_packages(tables)? {
            let name = links.name_of(package)?;
            imports.has_stand_ins |= name.is_none();
            packages.push(name.unwrap_or_else(|| stand_in::package(package.id)));
        }
        packages.sort_by_cached_key(|name| name.to_ascii_lowercase());
        let mut packages = packages.into_iter();
        for &import in &tables.imports {
            match import {
                Reference::None => imports.add_package(packages.next().unwrap_or("None".into())),
                _ => imports.add_object(import)?,
            };
        }
        for name in packages {
            imports.add_package(name);
        }
        Ok(imports)
    }

    /// What the old form has for a reference in the tables of the Zen header.
    pub fn link(&mut self, reference: Reference) -> Result<Reference> {
        if !matches!(reference, Reference::Script(_) | Reference::Public(_)) {
            return Ok(reference);
        }
        Ok(Reference::Import(match self.by_reference.get(&reference) {
            Some(&index) => index,
            None => self.add_object(reference)?,
        }))
    }

    /// The outer of the import `index`, which is appended if it is missing.
    pub fn outer_of(&mut self, index: usize) -> Reference {
        let ObjectPath { package, objects } = &self.all[index].path;
        let Some((_, outers)) = objects.split_last() else {
            return Reference::None;
        };
        if let Some(&outer) = self.by_path.get(&key(package, outers)) {
            return Reference::Import(outer);
        }
        let path = ObjectPath {
            package: package.clone(),
            objects: outers.to_vec(),
        };
        Reference::Import(match path.objects.is_empty() {
            true => self.add_package(path.package),
            false => self.add(path, ObjectPath::new(CORE, "Object")),
        })
    }

    fn add_package(&mut self, package: String) -> usize {
        let objects = Vec::new();
        self.add(
            ObjectPath { package, objects },
            ObjectPath::new(CORE, "Package"),
        )
    }

    fn add_object(&mut self, reference: Reference) -> Result<usize> {
        let [path, class] = self.links.path_and_class(reference)?;
        let path = match path {
            Some(path) => path,
            None => self.stand_in(reference)?,
        };
        let path = path.counted_in(&mut self.spelt_bytes)?;
        let class = class.unwrap_or_else(|| ObjectPath::new(CORE, "Object"));
        let class = class.counted_in(&mut self.spelt_bytes)?;
        let index = self.add(path, class);
        self.by_reference.entry(reference).or_insert(index);
        Ok(index)
    }

    fn add(&mut self, path: ObjectPath, class: ObjectPath) -> usize {
        let index = self.all.len();
        let key = key(&path.package, &path.objects);
        self.by_path.entry(key).or_insert(index);
        self.all.push(Spelt { path, class });
        index
    }

    fn stand_in(&mut self, reference: Reference) -> Result<ObjectPath> {
        self.has_stand_ins = true;
        let value = match reference {
            Reference::Script(hash) => return Ok(stand_in::script(hash)),
            Reference::Public(value) => value,
            _ => return Err(dangling()),
        };
        // Layout A does not say which of the absent packages has the object.
        if self.tables.layout == Layout::A {
            return Ok(stand_in::object(&stand_in::package(0), value));
        }
        let owner = self.links.owner(self.tables, value)?.ok_or_else(dangling)?;
        let package = self.links.name_of(owner)?;
        let package = package.unwrap_or_else(|| stand_in::package(owner.id));
        let (_, hash) = self.tables.split_public(value).ok_or_else(dangling)?;
        Ok(stand_in::object(&package, hash))
    }
}

/// A path as one text in lower case. NULs divide its names, since no name has one.
fn key(package: &str, objects: &[String]) -> String {
    let inner_size: usize = objects.iter().map(|name| 1 + name.len()).sum();
    let mut key = String::with_capacity(package.len() + inner_size);
    key.push_str(package);
    for name in objects {
        key.push('\0');
        key.push_str(name);
    }
    key.make_ascii_lowercase();
    key
}

/// The engine ignores the case of names.
pub fn folded(path: &ObjectPath) -> ObjectPath {
    ObjectPath {
        package: path.package.to_ascii_lowercase(),
        objects: Vec::from_iter(path.objects.iter().map(|it| it.to_ascii_lowercase())),
    }
}
