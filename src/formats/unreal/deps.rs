//! Which files a package needs, across all the archives.
//!
//! A package in a pak names its imports in its own header, and they are found by path. Those of a
//! package in an IoStore container are listed by the container, and found by id.

use std::collections::HashMap;

use super::iostore::is_in_container;
use super::linker::Linker;
use super::package::legacy::read::Head;
use super::package::names::package_id;
use super::package::parts::{self, Part};
use super::package::{MAGIC, Package, read_header};
use super::{actors, torn};
use crate::base::error::{Result, fail};
use crate::formats::Files;
use crate::formats::dependencies::{Actor, CopyIn, Dependencies, Need, Torn};
use crate::tree::{Id, ROOT};

#[derive(Default)]
pub struct Packages {
    linker: Linker,
}

impl Dependencies for Packages {
    fn find(&self, files: &dyn Files, asset: &str) -> Result<Option<Id>> {
        let exact = files.tree().find(ROOT, asset);
        if exact.is_some_and(|file| self.is_asset(files, file)) {
            return Ok(exact);
        }
        let stem = parts::split(asset).map_or(asset, |(stem, _)| stem);
        if let Some(found) = parts::header_at(files.tree(), ROOT, stem) {
            return Ok(Some(found));
        }
        // An object's name is its package's, a dot, and its own.
        let package_name = stem.split('.').next().unwrap_or(stem);
        match (self.linker.package_named(files, package_name, None)?, exact) {
            (None, Some(file)) => match self.owner_of_chunk(files, file)? {
                None => fail!(
                    Unsupported,
                    "{asset}: not a .uasset or .umap, so it has no dependencies"
                ),
                owner => Ok(owner),
            },
            (found, _) => Ok(found),
        }
    }

    fn is_asset(&self, files: &dyn Files, file: Id) -> bool {
        let tree = files.tree();
        !tree.is_folder(file) && parts::header_stem(tree.name(file)).is_some()
    }

    fn parts(&self, files: &dyn Files, asset: Id) -> Result<Vec<Id>> {
        let tree = files.tree();
        let catalog = self.linker.catalog(files)?;
        let package = catalog.package_of(files, asset);
        let mut found = Vec::new();
        for (file, part) in parts::in_folder(tree, tree.parent(asset), tree.name(asset)) {
            // A package in a container has no `.uexp`, but a pak may have replaced its bulk data.
            let is_used = match part {
                Part::Header => false,
                Part::Exports => package.is_none(),
                Part::Bulk(..) => package.is_none() || !is_in_container(files, file),
            };
            found.extend(is_used.then_some(file));
        }
        if let Some(package) = package {
            found.extend(catalog.files_of(package).filter(|&file| file != asset));
        }
        Ok(found)
    }

    fn torn_asset(&self, files: &dyn Files, file: Id, copy_in: &CopyIn) -> Result<Option<Torn>> {
        torn::find(files, file, copy_in)
    }

    fn needs(&self, files: &dyn Files, asset: Id) -> Result<Vec<Need>> {
        let catalog = self.linker.catalog(files)?;
        let listed = match catalog.package_of(files, asset) {
            Some(package) => catalog.imports(package, files.tree().archive(asset))?,
            None => None,
        };
        let Some(imports) = listed else {
            let names = imports_in_header(files, asset)?;
            return self.linker.needs_by_name(files, names, asset);
        };
        let need = |id| {
            Ok(Need {
                id,
                name: None,
                asset: self.linker.package_with_id(files, id)?,
            })
        };
        imports.into_iter().map(need).collect()
    }

    fn names_of_needs(&self, files: &dyn Files, asset: Id) -> Result<HashMap<u64, String>> {
        let header = Package::read(files, asset)?;
        // Before engine 5.3 there is no list, but some are among the package's other names.
        let names = header.listed_packages()?;
        let names = names.unwrap_or_else(|| header.names.texts().map(String::from).collect());
        Ok(names
            .into_iter()
            .map(|name| (package_id(&name), name))
            .collect())
    }

    fn actors(&self, files: &dyn Files, level: Id, name_classes: bool) -> Result<Vec<Actor>> {
        actors::of_level(files, &self.linker, level, name_classes)
    }
}

impl Packages {
    fn owner_of_chunk(&self, files: &dyn Files, file: Id) -> Result<Option<Id>> {
        let catalog = self.linker.catalog(files)?;
        let package = catalog.package_of(files, file);
        Ok(package.and_then(|package| catalog.main_file(files, package)))
    }
}

fn imports_in_header(files: &dyn Files, package: Id) -> Result<Vec<String>> {
    let header = read_header(files, package)?;
    if header.starts_with(&MAGIC) || !is_in_container(files, package) {
        return Ok(Vec::from_iter(Head::parse(&header)?.imported_packages()?));
    }
    match Package::parse(&header)?.listed_packages()? {
        Some(names) => Ok(names),
        None => fail!(
            Unsupported,
            "no container header lists the package, and before engine 5.3 its own header does not name its imports"
        ),
    }
}
