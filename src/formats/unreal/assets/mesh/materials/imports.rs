//! Reading a material's textures and its parent from its imports, in either form of package.

use super::choice::{Link, Texture, is_engines};
use super::roles::Role;
use crate::base::error::{Result, if_readable};
use crate::formats::Files;
use crate::formats::unreal::linker::Linker;
use crate::formats::unreal::linker::links::Links;
use crate::formats::unreal::package::{ObjectPath, Package, Reference, parts};
use crate::tree::Id;

const ENGINE: &str = "/Script/Engine";
const TEXTURE: &str = "Texture2D";
const MATERIAL: &str = "Material";
const INSTANCE: &str = "MaterialInstanceConstant";
const CLASSES: [&str; 3] = [TEXTURE, MATERIAL, INSTANCE];
const TEXTURE_PREFIXES: [&str; 3] = ["t_", "tx_", "tex_"];
/// Graphics cards bind far fewer to one material.
const MAX_TEXTURES: usize = 256;

/// A package that holds no material gives `None`.
pub fn read_link(linker: &Linker, files: &dyn Files, file: Id) -> Result<Option<Link>> {
    let package = linker.package(files, file)?;
    let material = (0..package.exports.len()).find_map(|export| {
        let class = class_of_export(&package, export).filter(|&class| class != TEXTURE)?;
        Some((export, class))
    });
    let Some((export, class)) = material else {
        return Ok(None);
    };
    let links = linker.links(files, file, &package);
    let path = links.path(Reference::Export(export))?;
    let mut link = Link {
        name: package.names.spell(package.exports[export].name)?.into(),
        is_engines: path.is_some_and(|path| is_engines(&path.package)),
        textures: Vec::new(),
        parent: None,
    };
    for reference in (0..package.import_count()).map(Reference::Import) {
        let import = Import {
            files,
            links: &links,
            reference,
        };
        match import.class(&package)? {
            Some(TEXTURE) if link.textures.len() < MAX_TEXTURES => {
                link.textures.extend(import.as_texture(linker)?);
            }
            Some(MATERIAL | INSTANCE) if class == INSTANCE && link.parent.is_none() => {
                link.parent = import.file()?;
            }
            _ => {}
        }
    }
    Ok(Some(link))
}

/// The class of an export that has no outer, if it is one of the three that matter here.
fn class_of_export(package: &Package, export: usize) -> Option<&'static str> {
    let export = package.exports.get(export)?;
    let is_its_class = |class: &&str| package.is_script(export.class, ENGINE, class);
    let class = CLASSES.into_iter().find(is_its_class);
    class.filter(|_| export.outer == Reference::None)
}

struct Import<'a> {
    files: &'a dyn Files,
    links: &'a Links<'a>,
    reference: Reference,
}

impl Import<'_> {
    fn file(&self) -> Result<Option<Id>> {
        if_readable(self.links.file(self.reference))
    }

    /// A Zen package whose header is damaged cannot name its object, so its file does that.
    fn path(&self) -> Result<Option<ObjectPath>> {
        if let Some(path) = if_readable(self.links.path(self.reference))? {
            return Ok(Some(path));
        }
        let tree = self.files.tree();
        let path_of = |file| {
            Some(ObjectPath::new(
                &tree.path(file),
                parts::header_stem(tree.name(file))?,
            ))
        };
        Ok(self.file()?.and_then(path_of))
    }

    /// The class of the imported object, if it is one of the three that matter here.
    fn class(&self, importer: &Package) -> Result<Option<&'static str>> {
        if !importer.is_zen() {
            let class = if_readable(self.links.class(self.reference))?;
            return Ok(class.and_then(|class| CLASSES.into_iter().find(|&it| it == class.name())));
        }
        // In Zen, only the imported package knows the class.
        if !matches!(importer.resolve(self.reference)?, Reference::Public(_)) {
            return Ok(None);
        }
        if let Some(found) = if_readable(self.links.find(self.reference))? {
            return Ok(class_of_export(&found.package, found.export));
        }
        // A texture that cannot be read must still be chosen, or a placeholder would take its place.
        let is_named_as_texture = |path: ObjectPath| {
            let name = path.name().to_ascii_lowercase();
            TEXTURE_PREFIXES
                .iter()
                .any(|prefix| name.starts_with(prefix))
        };
        Ok(self
            .path()?
            .is_some_and(is_named_as_texture)
            .then_some(TEXTURE))
    }

    fn as_texture(&self, linker: &Linker) -> Result<Option<Texture>> {
        let Some(path) = self.path()?.filter(|path| path.package != ENGINE) else {
            return Ok(None);
        };
        let file = self.file()?;
        let header = if_readable(
            file.map(|file| linker.package(self.files, file))
                .transpose(),
        )?;
        let mut names = header.iter().flat_map(|header| header.names.texts());
        let format = names.find(|name| name.starts_with("PF_"));
        Ok(Some(Texture {
            role: Role::of(path.name(), format.unwrap_or_default()),
            name: path.name().into(),
            package: path.package,
            file,
        }))
    }
}
