//! Finds packages by their names and ids, across all the archives.
//!
//! A package in a container is found by its id, which is a hash of its name. Any other is found by
//! the path that its name stands for.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use bytes::Bytes;
use quick_cache::Weighter;
use quick_cache::sync::Cache;

use crate::base::error::Result;
use crate::base::limits;
use crate::base::threads::lock;
use crate::formats::dependencies::Need;
use crate::formats::unreal::content_roots::ContentRoots;
use crate::formats::unreal::iostore::{Catalog, ChunkType, is_in_container};
use crate::formats::unreal::package::names::package_id;
use crate::formats::unreal::package::script_objects::ScriptObjects;
use crate::formats::unreal::package::{
    ObjectPath, Package, Whole, header_size, parts, read_header,
};
use crate::formats::{FileRange, Files};
use crate::tree::Id;

/// The room for the headers of imported packages.
const CACHE_BYTES: u64 = 32 << 20;

/// Belongs to one tree, and reads nothing until it is needed.
#[derive(Default)]
pub struct Linker {
    content_roots: OnceLock<ContentRoots>,
    catalog: Loaded<Catalog>,
    script_objects: Loaded<Result<ScriptObjects>>,
    /// The packages outside containers, by the ids that their paths stand for.
    ids_by_path: OnceLock<HashMap<u64, Id>>,
    headers: OnceLock<Cache<Id, Arc<Package>, HeaderWeight>>,
}

/// An export of some package.
pub struct Found {
    pub file: Id,
    pub package: Arc<Package>,
    pub export: usize,
}

impl Linker {
    pub fn catalog(&self, files: &dyn Files) -> Result<&Catalog> {
        self.catalog.get_or_load(|| Catalog::load(files))
    }

    /// Empty without `global.utoc`.
    pub fn script_objects(&self, files: &dyn Files) -> Result<&ScriptObjects> {
        let load = || match self.read_script_objects(files) {
            Err(fault) if !fault.is_permanent() => Err(fault),
            outcome => Ok(outcome),
        };
        let outcome = self.script_objects.get_or_load(load)?;
        outcome.as_ref().map_err(Clone::clone)
    }

    fn read_script_objects(&self, files: &dyn Files) -> Result<ScriptObjects> {
        let catalog = self.catalog(files)?;
        let tree = files.tree();
        let read = |file| files.read(file, 0, limits::ASSET_BYTES);
        let name_lists = catalog.chunks_of_type(files, ChunkType::GlobalNames);
        let mut objects = ScriptObjects::default();
        for chunk in catalog.chunks_of_type(files, ChunkType::ScriptObjects) {
            let mut lists = name_lists.iter().copied();
            let own_list = lists.find(|&list| tree.archive(list) == tree.archive(chunk));
            objects.add(&read(chunk)?, own_list.map(read).transpose()?.as_ref())?;
        }
        Ok(objects)
    }

    /// The header in `file`, which is kept for the next package that imports it.
    pub fn package(&self, files: &dyn Files, file: Id) -> Result<Arc<Package>> {
        match self.headers().get(&file) {
            Some(package) => Ok(package),
            None => self.parse_and_keep(file, &read_header(files, file)?),
        }
    }

    /// All of the package in `file`. Its header is kept too, which spares an importer from
    /// decompressing it a second time.
    pub fn whole(&self, files: &dyn Files, file: Id) -> Result<Whole> {
        let bytes = FileRange::whole(files, file).read(files)?;
        let header = self.parse_and_keep(file, &bytes)?;
        Whole::with_header(files, file, Package::clone(&header), &bytes)
    }

    fn parse_and_keep(&self, file: Id, start: &[u8]) -> Result<Arc<Package>> {
        // The bytes that were read may be part of a large block, which a copy does not hold on to.
        let size = start.len().min(header_size(start)? as usize);
        let header = Bytes::copy_from_slice(&start[..size]);
        let package = Arc::new(Package::parse(&header)?);
        self.headers().insert(file, package.clone());
        Ok(package)
    }

    fn headers(&self) -> &Cache<Id, Arc<Package>, HeaderWeight> {
        let new_cache = || Cache::with_weighter(1024, CACHE_BYTES, HeaderWeight);
        self.headers.get_or_init(new_cache)
    }

    /// Where several projects are mounted, the one that `importer` is in comes first.
    pub fn package_named(
        &self,
        files: &dyn Files,
        name: &str,
        importer: Option<Id>,
    ) -> Result<Option<Id>> {
        self.package_known_as(files, name, package_id(name), importer)
    }

    /// The same, for a caller that has the `id` of the name at hand.
    pub(super) fn package_known_as(
        &self,
        files: &dyn Files,
        name: &str,
        id: u64,
        importer: Option<Id>,
    ) -> Result<Option<Id>> {
        let catalog = self.catalog(files)?;
        let main = catalog.main_file(files, id);
        let main = main.or_else(|| self.package_by_path(files, name, importer));
        Ok(main.or_else(|| catalog.editor_part(files, id)))
    }

    pub fn package_with_id(&self, files: &dyn Files, id: u64) -> Result<Option<Id>> {
        let catalog = self.catalog(files)?;
        let by_path = || self.ids_by_path.get_or_init(|| self.find_ids(files));
        let main = catalog.main_file(files, id);
        let main = main.or_else(|| by_path().get(&id).copied());
        Ok(main.or_else(|| catalog.editor_part(files, id)))
    }

    /// The object at `path`, if its package is there and has it.
    pub fn find(
        &self,
        files: &dyn Files,
        path: &ObjectPath,
        importer: Option<Id>,
    ) -> Result<Option<Found>> {
        let Some(file) = self.package_named(files, &path.package, importer)? else {
            return Ok(None);
        };
        let package = self.package(files, file)?;
        let found = package.export_at(&path.objects).map(|export| Found {
            file,
            package,
            export,
        });
        Ok(found)
    }

    /// The name of the package whose header is `package`, and lies in `file`.
    pub fn name_of(&self, files: &dyn Files, file: Id, package: &Package) -> Option<String> {
        let own_name = package.name().map(String::from);
        own_name.or_else(|| self.name_by_path(files, &files.tree().path(file)))
    }

    /// The name that a package's path stands for, if it lies in a known `Content` folder.
    pub fn name_by_path(&self, files: &dyn Files, path: &str) -> Option<String> {
        let (stem, _) = parts::split(path)?;
        self.content_roots(files).package_name(files.tree(), stem)
    }

    /// What a package needs that imports the packages called `names`.
    pub fn needs_by_name(
        &self,
        files: &dyn Files,
        names: impl IntoIterator<Item = String>,
        importer: Id,
    ) -> Result<Vec<Need>> {
        let mut needs = Vec::new();
        for name in names {
            let is_a_file = !name.starts_with("/Temp/") && !name.starts_with("/Memory/");
            if is_a_file {
                needs.push(Need {
                    id: package_id(&name),
                    asset: self.package_named(files, &name, Some(importer))?,
                    name: Some(name),
                });
            }
        }
        Ok(needs)
    }

    fn package_by_path(&self, files: &dyn Files, name: &str, importer: Option<Id>) -> Option<Id> {
        let tree = files.tree();
        let (root, path) = name.strip_prefix('/')?.split_once('/')?;
        let folders = self.content_roots(files).folders_of(root);
        let mut around_importer = importer
            .into_iter()
            .flat_map(|importer| tree.ancestry(importer));
        let own_folder = around_importer.find(|folder| folders.contains(folder));
        let mut candidates = own_folder.iter().chain(folders);
        candidates.find_map(|&folder| parts::header_at(tree, folder, path))
    }

    fn find_ids(&self, files: &dyn Files) -> HashMap<u64, Id> {
        let tree = files.tree();
        let mut ids = HashMap::new();
        for (root, content) in self.content_roots(files).all() {
            let mut pending = vec![(content, format!("/{root}"))];
            while let Some((folder, name)) = pending.pop() {
                for child in tree.children(folder) {
                    if tree.is_folder(child) {
                        pending.push((child, format!("{name}/{}", tree.name(child))));
                    } else if !is_in_container(files, child)
                        && let Some(stem) = parts::header_stem(tree.name(child))
                    {
                        ids.entry(package_id(&format!("{name}/{stem}")))
                            .or_insert(child);
                    }
                }
            }
        }
        ids
    }

    fn content_roots(&self, files: &dyn Files) -> &ContentRoots {
        self.content_roots.get_or_init(|| ContentRoots::of(files))
    }
}

#[derive(Clone)]
struct HeaderWeight;

impl Weighter<Id, Arc<Package>> for HeaderWeight {
    /// The parsed tables take about three times the room of the stored ones.
    fn weight(&self, _: &Id, package: &Arc<Package>) -> u64 {
        1024 + 4 * package.stored.len() as u64
    }
}

/// A value that one thread loads while the others wait. If that fails, as a download may, the next
/// caller tries again.
struct Loaded<T> {
    value: OnceLock<T>,
    loading: Mutex<()>,
}

impl<T> Default for Loaded<T> {
    fn default() -> Self {
        Self {
            value: OnceLock::new(),
            loading: Mutex::new(()),
        }
    }
}

impl<T> Loaded<T> {
    fn get_or_load(&self, load: impl FnOnce() -> Result<T>) -> Result<&T> {
        if let Some(value) = self.value.get() {
            return Ok(value);
        }
        let _loading = lock(&self.loading);
        if let Some(value) = self.value.get() {
            return Ok(value);
        }
        let value = load()?;
        Ok(self.value.get_or_init(|| value))
    }
}
