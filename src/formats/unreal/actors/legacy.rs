//! The objects of an editor's or a cooked package.

use std::collections::BTreeMap;

use super::objects::{Class, Object, Objects};
use super::reach::Need;
use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};
use crate::formats::unreal::package::legacy::fields::Field;
use crate::formats::unreal::package::legacy::tables::{Import, Tables};
use crate::formats::unreal::package::names::{Name, Names, check_text};
use crate::formats::unreal::package::objects::{MAX_OUTERS, SCRIPT, circle_of_outers, dangling};
use crate::formats::unreal::package::{Export, Package, Reference};

/// `own_name` is the stem of the package's file, since not every header has the name.
pub fn objects(header: &Package, tables: &Tables, own_name: &str) -> Result<Objects> {
    let exports = &header.exports;
    check_text(header.names.texts(), exports.len() + tables.imports.len())?;
    let lists = dependency_lists(header, tables)?;
    let mut packages = Packages::default();
    let import_needs = packages.of_imports(header, &tables.imports)?;
    if lists.iter().all(Vec::is_empty) && !packages.names.is_empty() {
        log::warn!(
            "{own_name} was saved with empty dependency lists, so its actors may need more than is found"
        );
    }

    let mut objects = Vec::new();
    for (export, list) in exports.iter().zip(lists) {
        let references = [export.class, export.template].into_iter().chain(list);
        let outer = match export.outer {
            Reference::Export(index) if index >= exports.len() => return Err(dangling()),
            Reference::Export(index) => Some(index),
            _ => None,
        };
        objects.push(Object {
            name: header.names.spell(export.name)?.into(),
            class: class_of(export, header, &tables.imports)?,
            outer,
            needs: needs_of(references, exports.len(), &import_needs)?,
        });
    }
    Ok(Objects {
        own_name: own_name.to_owned(),
        exports: objects,
        packages: packages.names,
    })
}

/// What each export refers to. The editor and the cooker keep these lists in different tables.
fn dependency_lists(header: &Package, tables: &Tables) -> Result<Vec<Vec<Reference>>> {
    if let Some(all) = header.load_lists()? {
        return Ok(all.iter().map(|lists| lists.concat()).collect());
    }
    if header.is_cooked() && header.ue4_version() >= 507 {
        fail!(
            Unsupported,
            "its dependency lists cannot be found: it is damaged, or in a game's own format"
        );
    }
    let offset = tables.summary.count(&header.stored, Field::Depends)?;
    let mut table = Cursor::new(&header.stored, "the package").ahead(offset)?;
    let lists = table.repeat(header.exports.len() as u32, |list| {
        let length = list.u32()?;
        list.repeat(length, Reference::read)
    })?;
    if header.is_cooked() && lists.iter().all(Vec::is_empty) {
        fail!(
            Unsupported,
            "it was cooked before engine 4.14, without dependency lists"
        );
    }
    Ok(lists)
}

fn needs_of(
    references: impl Iterator<Item = Reference>,
    export_count: usize,
    import_needs: &[ImportNeeds],
) -> Result<Vec<Need>> {
    let mut needs = Vec::new();
    for reference in references {
        match reference {
            Reference::None | Reference::Script(_) | Reference::Public(_) => {}
            Reference::Export(index) if index >= export_count => return Err(dangling()),
            Reference::Export(index) => needs.push(Need::Export(index)),
            Reference::Import(index) => {
                let of_import = import_needs.get(index).ok_or_else(dangling)?;
                needs.extend(of_import.iter().flatten());
            }
        }
    }
    Ok(needs)
}

fn class_of(export: &Export, header: &Package, imports: &[Import]) -> Result<Class> {
    let name = match export.class {
        Reference::Import(index) => imports.get(index).map(|class| class.name),
        Reference::Export(index) => header.exports.get(index).map(|class| class.name),
        // Only a class itself has no class.
        _ => return Ok(Class::Named("Class".into())),
    };
    let name = header.names.spell(name.ok_or_else(dangling)?)?;
    Ok(Class::Named(name.into()))
}

/// The package at the top of an import's outers, and the one that it is saved in if that differs.
type ImportNeeds = [Option<Need>; 2];

/// The imported packages that are files, each once.
#[derive(Default)]
struct Packages {
    names: Vec<String>,
    needs: BTreeMap<Name, Option<Need>>,
}

impl Packages {
    fn of_imports(&mut self, header: &Package, imports: &[Import]) -> Result<Vec<ImportNeeds>> {
        let mut needs = Vec::new();
        for (index, import) in imports.iter().enumerate() {
            let top = self.need(&header.names, top_name(imports, index)?)?;
            let owner = import.owning_package.filter(|_| !header.is_cooked());
            needs.push([top, self.need(&header.names, owner)?]);
        }
        Ok(needs)
    }

    fn need(&mut self, names: &Names, name: Option<Name>) -> Result<Option<Need>> {
        let Some(name) = name else { return Ok(None) };
        if let Some(&known) = self.needs.get(&name) {
            return Ok(known);
        }
        let text = names.spell(name)?;
        let mut need = None;
        if text.starts_with('/') && !text.starts_with(SCRIPT) {
            need = Some(Need::Package(self.names.len()));
            self.names.push(text.into());
        }
        self.needs.insert(name, need);
        Ok(need)
    }
}

/// `None` for an import that lies inside one of the package's own exports.
fn top_name(imports: &[Import], mut index: usize) -> Result<Option<Name>> {
    for _ in 0..MAX_OUTERS {
        let import = imports.get(index).ok_or_else(dangling)?;
        match import.outer {
            Reference::Export(_) => return Ok(None),
            Reference::Import(outer) => index = outer,
            _ => return Ok(Some(import.name)),
        }
    }
    Err(circle_of_outers())
}
