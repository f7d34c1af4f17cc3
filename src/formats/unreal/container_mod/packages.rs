//! Makes the chunk of each package of a mod, and its entry in the container's header.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use bytes::Bytes;

use super::checks::{
    check_engine, check_old_form, imported_objects, lacks_old_header, read_package,
};
use super::naming;
use super::sorting::PackageFiles;
use crate::base::error::{Result, fail};
use crate::formats::Files;
use crate::formats::unreal::convert::{NewTables, OldForm, Original, with_kept_tables};
use crate::formats::unreal::iostore::container_header::PackageEntry;
use crate::formats::unreal::iostore::{Catalog, is_in_container};
use crate::formats::unreal::linker::Linker;
use crate::formats::unreal::package::names::package_id;
use crate::formats::unreal::package::objects::path_hash;
use crate::formats::unreal::package::parts::{self, Part};
use crate::formats::unreal::package::zen::graph::Graph;
use crate::formats::unreal::package::zen::summary::Layout;
use crate::formats::unreal::package::zen::tables::Tables;
use crate::formats::unreal::package::{Form, Package, Whole};
use crate::formats::unreal::release::Release;
use crate::tree::Id;

/// A package of the mod.
pub struct Subject<'j, 'a> {
    pub files: PackageFiles<'j, 'a>,
    pub id: u64,
    /// The header in the game's containers that it replaces, or else the name that its path gives it.
    pub place: Place,
}

pub enum Place {
    Replacing(Id),
    New(String),
}

pub struct Game<'a> {
    base: &'a dyn Files,
    linker: &'a Linker,
    catalog: &'a Catalog,
    /// All that can be told without `global.utoc`, which only the old form needs.
    release: Release,
    old_form: OnceCell<Result<OldForm<'a>>>,
    /// What the mod's packages of the old form import, by their ids.
    new_imports: HashMap<u64, Vec<u64>>,
    pub warnings: Vec<String>,
}

impl<'a> Game<'a> {
    pub fn new(base: &'a dyn Files, linker: &'a Linker, release: Release) -> Result<Self> {
        Ok(Self {
            base,
            linker,
            catalog: linker.catalog(base)?,
            release,
            old_form: OnceCell::new(),
            new_imports: HashMap::new(),
            warnings: Vec::new(),
        })
    }

    fn layout(&self) -> Layout {
        Tables::of_engine(self.release.oldest).layout
    }

    /// Finds out which package some files are.
    pub fn identify<'j, 'f>(&mut self, files: PackageFiles<'j, 'f>) -> Result<Subject<'j, 'f>> {
        let path = files.values().next().map_or("", |file| &file.path);
        let mut in_base = parts::at_path(self.base.tree(), path).into_iter();
        let replaced =
            in_base.find(|&(it, part)| part == Part::Header && is_in_container(self.base, it));
        let (id, place) = match replaced {
            Some((file, _)) => match self.catalog.chunk_id(self.base, file) {
                Some(chunk) if chunk.index() == 0 => (chunk.owner(), Place::Replacing(file)),
                _ => fail!(Unsupported, "it is a part that only the editor loads"),
            },
            None => {
                let name = naming::name_of_new(self.base, self.linker, path)?;
                let id = package_id(&name);
                // The game may have it under another path, or under none.
                let known = self.catalog.main_file(self.base, id);
                (id, known.map_or(Place::New(name), Place::Replacing))
            }
        };
        if self.layout() == Layout::B && files.contains_key(&Part::Exports) {
            let legacy = read_package(&files)?;
            let imports = NewTables::new(&legacy, None)?.packages.into_keys();
            self.new_imports.insert(id, imports.collect());
        }
        Ok(Subject { files, id, place })
    }

    /// The chunk and the entry of a package. `None` if the mod has only its bulk files.
    pub fn chunk(&mut self, subject: &Subject) -> Result<Option<(Bytes, PackageEntry)>> {
        let Some(file) = subject.files.get(&Part::Header) else {
            if subject.files.contains_key(&Part::Exports) {
                return Err(lacks_old_header());
            }
            return Ok(None);
        };
        let whole = read_package(&subject.files)?;
        let mut entry = self.catalog.entry(subject.id)?.unwrap_or_default();
        let (zen, bytes) = if whole.header.is_zen() {
            self.check_zen(subject, &whole.header)?;
            (whole, file.read(0..file.size())?)
        } else {
            let mut zen = self.convert(subject, &whole, &mut entry, &file.path)?;
            let mut bytes = zen.lay_out()?;
            zen.put_body(&mut bytes);
            (zen, bytes.into())
        };
        if let Some(names) = zen.header.listed_packages()? {
            entry.imports = names.iter().map(|name| package_id(name)).collect();
        }
        entry.size = bytes.len() as u64;
        entry.exports = zen.header.exports.len() as u32;
        entry.bundles = bundle_count(&zen.header)?;
        if let Place::New(_) = subject.place {
            self.warn_of_material(&zen.header, &file.path);
        }
        Ok(Some((bytes, entry)))
    }

    fn check_zen(&self, subject: &Subject, header: &Package) -> Result<()> {
        check_engine(header, &self.release)?;
        let name = header.name().unwrap_or_default();
        if package_id(&name) != subject.id {
            fail!(
                NeedsOldForm,
                "it calls itself {name}, which is not the name that its path stands for, so the game \
                 would not load it; to copy a package, take it out in the old form"
            );
        }
        if self.layout().has_load_lists() {
            return Ok(());
        }
        let original = match subject.place {
            Place::Replacing(file) => Some(Package::read(self.base, file)?),
            Place::New(_) => None,
        };
        let is_listed = self.catalog.entry(subject.id)?.is_some();
        if !is_listed || original.as_ref().map(imported_objects) != Some(imported_objects(header)) {
            fail!(
                Unsupported,
                "its imports are not those of the game's package, and before engine 5.3 only the \
                 container that it came from names them; add that container to the base"
            );
        }
        Ok(())
    }

    fn convert(
        &mut self,
        subject: &Subject,
        legacy: &Whole,
        entry: &mut PackageEntry,
        path: &str,
    ) -> Result<Whole> {
        let release = Release::of_game(self.base, self.linker)?;
        check_old_form(legacy, &release)?;
        let (name, original) = match &subject.place {
            Place::New(name) => (name.clone(), None),
            Place::Replacing(file) => {
                let original = self.original(*file)?;
                if let Some(kept) = with_kept_tables(&original, legacy)? {
                    return Ok(kept);
                }
                let name = original.zen.header.name().unwrap_or_default().into();
                (name, Some(original))
            }
        };
        if self.layout() == Layout::A {
            fail!(
                NeedsOldForm,
                "engine {release} takes no new package and no new imports or exports from a mod: \
                 its order of loading is worked out over the whole game; change only the values and \
                 names of the game's package in the old form"
            );
        }
        let tables = NewTables::new(legacy, original.as_ref())?;
        self.warn_of_unknown_classes(&tables, path)?;
        entry.imports = tables.packages.keys().copied().collect();
        let is_in_circle = self.layout() == Layout::B && self.is_in_circle(subject.id)?;
        let texts = legacy.header.names.texts();
        tables.build(&name, texts, release.oldest, is_in_circle)
    }

    fn original(&self, file: Id) -> Result<Original> {
        let old_form = self
            .old_form
            .get_or_init(|| OldForm::new(self.base, self.linker));
        old_form.as_ref().map_err(Clone::clone)?.original(file)
    }

    /// Whether a package's imports lead back to it, in the game with this mod.
    fn is_in_circle(&self, package: u64) -> Result<bool> {
        let mut seen = HashSet::new();
        let mut pending = vec![package];
        while let Some(id) = pending.pop() {
            let imports = match self.new_imports.get(&id) {
                Some(imports) => imports.clone(),
                None => self.catalog.entry(id)?.unwrap_or_default().imports,
            };
            if imports.contains(&package) {
                return Ok(true);
            }
            pending.extend(imports.into_iter().filter(|&it| seen.insert(it)));
        }
        Ok(false)
    }

    fn warn_of_unknown_classes(&mut self, tables: &NewTables, path: &str) -> Result<()> {
        let known = self.linker.script_objects(self.base)?;
        let mut compiled = tables.imports.iter().filter(|import| import.is_script());
        let unknown = compiled.find(|it| known.name(path_hash(&it.to_string())).is_none());
        if let Some(import) = unknown.filter(|_| !known.is_empty()) {
            self.warnings.push(format!(
                "{path}: it uses {import}, which the game's code lacks, so that will be null"
            ));
        }
        Ok(())
    }

    fn warn_of_material(&mut self, header: &Package, path: &str) {
        let mut classes = header.exports.iter().map(|export| export.class);
        if classes.any(|class| header.is_script(class, "/Script/Engine", "Material")) {
            self.warnings.push(format!(
                "{path}: a mod brings no shaders, so the game draws this new material as its default \
                 one, unless it was cooked without \"Share Material Shader Code\""
            ));
        }
    }
}

fn bundle_count(header: &Package) -> Result<u32> {
    Ok(match &header.form {
        Form::Zen(tables) if tables.layout == Layout::B => {
            Graph::parse(&tables.graph, tables.commands.len())?
                .bundles
                .len() as u32
        }
        Form::Zen(tables) => tables.bundles.len() as u32 / 8,
        Form::Legacy(_) => 0,
    })
}
