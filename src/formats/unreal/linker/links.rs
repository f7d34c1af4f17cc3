//! The paths, classes and files of the objects that one package refers to.
//!
//! The old form spells out each import. Zen has only hashes: `global.utoc` names the compiled
//! objects, and any other object is looked for among the exports of the package that has it.

use std::collections::HashMap;
use std::sync::OnceLock;

use super::finder::{Found, Linker};
use crate::base::error::Result;
use crate::formats::Files;
use crate::formats::unreal::package::names::package_id;
use crate::formats::unreal::package::objects::{
    CORE, dangling, last_component, path_hash, public_hash,
};
use crate::formats::unreal::package::zen::graph::packages_in_ue4;
use crate::formats::unreal::package::zen::summary::Layout;
use crate::formats::unreal::package::zen::tables::Tables;
use crate::formats::unreal::package::{Form, ObjectPath, Package, Reference};
use crate::tree::Id;

pub struct Links<'a> {
    linker: &'a Linker,
    files: &'a dyn Files,
    file: Id,
    package: &'a Package,
    imported: OnceLock<Result<Vec<ImportedPackage>>>,
    /// In layout A, the imported package that has each object.
    owners: OnceLock<Result<HashMap<u64, usize>>>,
}

/// A package that a Zen package imports.
pub struct ImportedPackage {
    pub id: u64,
    /// Layouts A and B have only those that happen to be among their other names.
    pub name: Option<String>,
}

impl Linker {
    /// `package` is the header of `file`, perhaps with changes.
    pub fn links<'a>(&'a self, files: &'a dyn Files, file: Id, package: &'a Package) -> Links<'a> {
        Links {
            linker: self,
            files,
            file,
            package,
            imported: OnceLock::new(),
            owners: OnceLock::new(),
        }
    }
}

impl Links<'_> {
    /// `None` for a null reference, and for an object that no file at hand can name.
    pub fn path(&self, reference: Reference) -> Result<Option<ObjectPath>> {
        match (&self.package.form, self.package.resolve(reference)?) {
            (_, Reference::Export(index)) => {
                let objects = self.package.export_names(index)?;
                let package = self.linker.name_of(self.files, self.file, self.package);
                Ok(package.map(|package| ObjectPath { package, objects }))
            }
            (Form::Legacy(tables), Reference::Import(index)) => {
                tables.import_path(&self.package.names, index).map(Some)
            }
            (_, Reference::Script(hash)) => Ok(self.linker.script_objects(self.files)?.path(hash)),
            (Form::Zen(tables), Reference::Public(value)) => match self.find(reference)? {
                Some(found) => self.links_of(&found).path(Reference::Export(found.export)),
                None => self.guess_path(tables, value),
            },
            _ => Ok(None),
        }
    }

    /// The path of the object's class.
    pub fn class(&self, reference: Reference) -> Result<Option<ObjectPath>> {
        let names = &self.package.names;
        match (&self.package.form, self.package.resolve(reference)?) {
            (_, Reference::Export(index)) => match self.package.export(index)?.class {
                // Only a class itself has no class.
                Reference::None => Ok(Some(ObjectPath::new(CORE, "Class"))),
                class => self.path(class),
            },
            (Form::Legacy(tables), Reference::Import(index)) => {
                let import = tables.imports.get(index).ok_or_else(dangling)?;
                let package = names.spell(import.class_package)?;
                Ok(Some(ObjectPath::new(&package, &names.spell(import.class)?)))
            }
            (_, Reference::Script(hash)) => Ok(self.linker.script_objects(self.files)?.class(hash)),
            (_, Reference::Public(_)) => match self.find(reference)? {
                Some(found) => self.links_of(&found).class(Reference::Export(found.export)),
                None => Ok(None),
            },
            _ => Ok(None),
        }
    }

    /// [`Self::path`] and [`Self::class`], with one search for an object of another package.
    pub fn path_and_class(&self, reference: Reference) -> Result<[Option<ObjectPath>; 2]> {
        if let Reference::Public(_) = reference
            && let Some(found) = self.find(reference)?
        {
            let export = Reference::Export(found.export);
            return self.links_of(&found).path_and_class(export);
        }
        Ok([self.path(reference)?, self.class(reference)?])
    }

    /// The file with the header of the object's package. A compiled object has none.
    pub fn file(&self, reference: Reference) -> Result<Option<Id>> {
        match (&self.package.form, self.package.resolve(reference)?) {
            (_, Reference::Export(_)) => Ok(Some(self.file)),
            (Form::Legacy(tables), Reference::Import(index)) => {
                let name = tables.import_path(&self.package.names, index)?.package;
                self.linker
                    .package_named(self.files, &name, Some(self.file))
            }
            (Form::Zen(tables), Reference::Public(value)) => match self.owner(tables, value)? {
                Some(owner) => self.file_of(owner),
                None => Ok(None),
            },
            _ => Ok(None),
        }
    }

    /// The export that a reference leads to, in whichever package has it.
    pub fn find(&self, reference: Reference) -> Result<Option<Found>> {
        let Some(file) = self.file(reference)? else {
            return Ok(None);
        };
        let package = self.linker.package(self.files, file)?;
        let export = match (&self.package.form, self.package.resolve(reference)?) {
            (_, Reference::Export(index)) => package.export(index).map(|_| Some(index))?,
            (Form::Legacy(tables), Reference::Import(index)) => {
                package.export_at(&tables.import_path(&self.package.names, index)?.objects)
            }
            (Form::Zen(tables), Reference::Public(value)) if tables.layout == Layout::A => {
                let mut hashes = self.hashes_in_ue4(file, &package).into_iter();
                hashes.position(|hash| hash == Some(value))
            }
            (Form::Zen(tables), Reference::Public(value)) => {
                let (_, hash) = tables.split_public(value).ok_or_else(dangling)?;
                package.export_with_hash(hash)
            }
            _ => None,
        };
        Ok(export.map(|export| Found {
            file,
            package,
            export,
        }))
    }

    /// The packages that a Zen package imports, in the order that its references count in.
    pub fn imported_packages(&self, tables: &Tables) -> Result<&[ImportedPackage]> {
        let outcome = self.imported.get_or_init(|| self.list_imported(tables));
        outcome.as_deref().map_err(Clone::clone)
    }

    fn list_imported(&self, tables: &Tables) -> Result<Vec<ImportedPackage>> {
        let named = |name: String| ImportedPackage {
            id: package_id(&name),
            name: Some(name),
        };
        if let Some(names) = tables.imported_packages()? {
            return Ok(names.into_iter().map(named).collect());
        }
        let own_id = package_id(&self.package.names.spell(tables.name)?);
        let home = self.files.tree().archive(self.file);
        let ids = match self.linker.catalog(self.files)?.imports(own_id, home)? {
            Some(ids) => ids,
            None if tables.layout == Layout::A => packages_in_ue4(&tables.graph)?,
            None => Vec::new(),
        };
        let paths = self.package.names.texts().filter(|it| it.starts_with('/'));
        let names: HashMap<u64, &str> = paths.map(|name| (package_id(name), name)).collect();
        let with_name = |id| ImportedPackage {
            id,
            name: names.get(&id).map(|&name| name.into()),
        };
        let added = tables.added_packages.iter().cloned().map(named);
        Ok(ids.into_iter().map(with_name).chain(added).collect())
    }

    /// `None` if neither this package nor a file at hand tells.
    pub fn name_of(&self, imported: &ImportedPackage) -> Result<Option<String>> {
        if imported.name.is_some() {
            return Ok(imported.name.clone());
        }
        let Some(file) = self.file_of(imported)? else {
            return Ok(None);
        };
        let package = self.linker.package(self.files, file)?;
        Ok(self.linker.name_of(self.files, file, &package))
    }

    fn file_of(&self, imported: &ImportedPackage) -> Result<Option<Id>> {
        let (linker, id) = (self.linker, imported.id);
        match &imported.name {
            Some(name) => linker.package_known_as(self.files, name, id, Some(self.file)),
            None => linker.package_with_id(self.files, id),
        }
    }

    /// The package that a [`Reference::Public`] leads to.
    pub fn owner(&self, tables: &Tables, value: u64) -> Result<Option<&ImportedPackage>> {
        let imported = self.imported_packages(tables)?;
        if tables.layout != Layout::A {
            let (index, _) = tables.split_public(value).ok_or_else(dangling)?;
            return Ok(imported.get(index));
        }
        let owners = self.owners.get_or_init(|| self.owners_in_ue4(imported));
        let index = owners.as_ref().map_err(Clone::clone)?.get(&value);
        Ok(index.map(|&index| &imported[index]))
    }

    /// In layout A a reference does not tell its package, so all imported ones are searched.
    fn owners_in_ue4(&self, imported: &[ImportedPackage]) -> Result<HashMap<u64, usize>> {
        let mut owners = HashMap::new();
        for (index, package) in imported.iter().enumerate() {
            let mut hashes = Vec::new();
            let read = |file| {
                self.linker
                    .package(self.files, file)
                    .map(|header| (file, header))
            };
            let header = match self.file_of(package)?.map(read) {
                // A damaged package must not hide the objects of the others.
                Some(Err(fault)) if fault.is_permanent() => None,
                outcome => outcome.transpose()?,
            };
            if let Some((file, header)) = header {
                hashes = self.hashes_in_ue4(file, &header);
            } else if let Some(name) = &package.name {
                hashes.extend(main_objects(name).map(|path| Some(path_hash(&path.to_string()))));
            }
            for hash in hashes.into_iter().flatten() {
                owners.entry(hash).or_insert(index);
            }
        }
        Ok(owners)
    }

    /// For each export of `package`, the value of the reference that layout A imports it by.
    fn hashes_in_ue4(&self, file: Id, package: &Package) -> Vec<Option<u64>> {
        let links = self.linker.links(self.files, file, package);
        let hash_of = |index: usize| match Reference::from_zen(package.exports[index].public_hash) {
            Reference::Public(value) => Some(value),
            _ if package.is_zen() => None,
            _ => Some(path_hash(
                &links.path(Reference::Export(index)).ok()??.to_string(),
            )),
        };
        (0..package.exports.len()).map(hash_of).collect()
    }

    /// Names an object of an absent package, if the hash proves one of the usual names right.
    fn guess_path(&self, tables: &Tables, value: u64) -> Result<Option<ObjectPath>> {
        let owner = self.owner(tables, value)?;
        let Some(name) = owner.and_then(|owner| owner.name.as_ref()) else {
            return Ok(None);
        };
        let is_right = |path: &ObjectPath| match tables.split_public(value) {
            _ if tables.layout == Layout::A => path_hash(&path.to_string()) == value,
            split => split.is_some_and(|(_, hash)| public_hash(&path.objects) == hash),
        };
        Ok(main_objects(name).into_iter().find(is_right))
    }

    fn links_of<'b>(&'b self, found: &'b Found) -> Links<'b> {
        self.linker.links(self.files, found.file, &found.package)
    }
}

/// What is most often imported from a package: an asset, or a Blueprint's class and its defaults.
fn main_objects(package: &str) -> [ObjectPath; 3] {
    let name = last_component(package);
    let names = [name, &format!("{name}_C"), &format!("Default__{name}_C")];
    names.map(|name| ObjectPath::new(package, name))
}
