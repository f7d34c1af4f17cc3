//! Finding and appending the imports of a package that is being edited.

use super::editor::Editor;
use super::known_imports::{Key, KnownImports};
use crate::base::error::{Result, fail};
use crate::formats::unreal::linker::Linker;
use crate::formats::unreal::package::names::package_id;
use crate::formats::unreal::package::objects::{CORE, path_hash, public_hash};
use crate::formats::unreal::package::zen::summary::Layout;
use crate::formats::unreal::package::{Form, ObjectPath, Reference};

impl<'a> Editor<'a> {
    /// Finds or appends the import of the object at `path`, which the export `user` now refers to.
    ///
    /// A new import in the old form needs a `class`. Without one, it is taken from the game.
    pub fn import(
        &mut self,
        linker: &'a Linker,
        user: usize,
        path: &ObjectPath,
        class: Option<&ObjectPath>,
    ) -> Result<Reference> {
        if self.known_imports.is_empty() {
            let links = linker.links(self.files, self.file, self.package());
            self.known_imports = KnownImports::of(self.package(), &links)?;
        }
        let import = match self.package().is_zen() {
            true => self.import_by_hash(linker, path)?,
            false => self.import_by_name(linker, path, class)?,
        };
        self.wait_for(user, import);
        Ok(import)
    }

    fn import_by_name(
        &mut self,
        linker: &Linker,
        path: &ObjectPath,
        class: Option<&ObjectPath>,
    ) -> Result<Reference> {
        let mut outer = Reference::None;
        for depth in 0..=path.objects.len() {
            let step = ObjectPath {
                package: path.package.clone(),
                objects: path.objects[..depth].to_vec(),
            };
            let key = Key::named(outer, step.name());
            if let Some(known) = self.known_imports.find(&key) {
                outer = known;
                continue;
            }
            let is_innermost = depth == path.objects.len();
            let class = match class {
                _ if depth == 0 => Some(ObjectPath::new(CORE, "Package")),
                Some(class) if is_innermost => Some(class.clone()),
                _ => self.class_in_game(linker, &step)?,
            };
            let class = match class {
                Some(class) => class,
                None if !is_innermost => ObjectPath::new(CORE, "Object"),
                None => fail!(Unsupported, "the class of {path} is not known"),
            };
            let header = &mut self.edited.header;
            outer = header.add_legacy_import(outer, step.name(), &class)?;
            self.known_imports.add(key, outer);
        }
        Ok(outer)
    }

    fn class_in_game(&self, linker: &Linker, path: &ObjectPath) -> Result<Option<ObjectPath>> {
        let Some(found) = linker.find(self.files, path, Some(self.file))? else {
            return Ok(None);
        };
        let links = linker.links(self.files, found.file, &found.package);
        links.class(Reference::Export(found.export))
    }

    fn import_by_hash(&mut self, linker: &'a Linker, path: &ObjectPath) -> Result<Reference> {
        let Form::Zen(tables) = &mut self.edited.header.form else {
            return Ok(Reference::None);
        };
        let known = &mut self.known_imports;
        let whole_hash = path_hash(&path.to_string());
        let (id, hash) = (package_id(&path.package), public_hash(&path.objects));
        let key = match path.is_script() || tables.layout == Layout::A {
            true => Key::WholePath(whole_hash),
            false => Key::InPackage { id, hash },
        };
        if let Some(import) = known.find(&key) {
            return Ok(import);
        }

        let new = if path.is_script() {
            Reference::Script(whole_hash)
        } else if path.objects.is_empty() {
            fail!(
                Unsupported,
                "{path} is a package, and a reference must name an object in one"
            );
        } else if tables.layout == Layout::A {
            fail!(
                Unsupported,
                "in a container of UE4 a package cannot get a new reference, such as the one to \
                 {path}: its order of loading is worked out over the whole game"
            );
        } else {
            if tables.layout == Layout::B {
                self.leaves_zen = Some(linker);
            }
            let package = known.package(id).unwrap_or_else(|| {
                tables.added_packages.push(path.package.clone());
                known.add_package(id)
            });
            tables.add_public(package, hash)
        };
        let import = Reference::Import(tables.imports.len());
        tables.imports.push(new);
        known.add(key, import);
        Ok(import)
    }

    /// Puts the newly imported packages into the header, in the layouts that have room for them.
    pub(super) fn store_added_packages(&mut self) -> Result<()> {
        if let Form::Zen(tables) = &mut self.edited.header.form
            && !tables.added_packages.is_empty()
            && let Some(mut names) = tables.imported_packages()?
        {
            names.append(&mut tables.added_packages);
            tables.set_imported_packages(&names)?;
        }
        Ok(())
    }
}
