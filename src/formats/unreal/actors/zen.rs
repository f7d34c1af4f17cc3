//! The objects of a package in an IoStore container.

use std::collections::HashMap;

use super::objects::{Class, NOT_ACTORS, Object, Objects};
use super::reach::Need;
use crate::base::error::{Result, fail};
use crate::formats::unreal::package::names::check_text;
use crate::formats::unreal::package::objects::{dangling, last_component, path_hash};
use crate::formats::unreal::package::zen::tables::Tables;
use crate::formats::unreal::package::{Package, Reference};

/// The engine's classes whose actors are most often given another name.
const COMMON_CLASSES: [&str; 8] = [
    "Actor",
    "StaticMeshActor",
    "SkeletalMeshActor",
    "BlockingVolume",
    "DirectionalLight",
    "PointLight",
    "SpotLight",
    "PlayerStart",
];

pub fn objects(header: &Package, tables: &Tables) -> Result<Objects> {
    let (Some(lists), Some(packages)) = (header.load_lists()?, tables.imported_packages()?) else {
        fail!(
            Unsupported,
            "IoStore packages from before engine 5.3 have no dependency lists"
        );
    };
    let names = header
        .names
        .texts()
        .chain(packages.iter().map(String::as_str));
    check_text(names, header.exports.len())?;
    let package = Level {
        engine_classes: engine_classes(header),
        header,
        tables,
        packages,
    };

    let mut objects = Vec::new();
    for (export, lists) in header.exports.iter().zip(lists) {
        let mut needs = Vec::new();
        needs.extend(package.need(export.class)?);
        needs.extend(package.need(export.template)?);
        for item in lists.concat() {
            needs.extend(package.need(header.resolve(item)?)?);
        }
        let outer = match package.need(export.outer)? {
            Some(Need::Export(index)) => Some(index),
            _ => None,
        };
        objects.push(Object {
            name: header.names.spell(export.name)?.into(),
            class: package.class(export.class)?,
            outer,
            needs,
        });
    }
    Ok(Objects {
        own_name: last_component(&header.names.spell(tables.name)?).to_owned(),
        exports: objects,
        packages: package.packages,
    })
}

/// The engine's classes that can be named without `global.utoc`, by their hashes.
///
/// An object is named after its class unless someone renames it, so the package's own names are
/// good guesses, and the hash proves them.
fn engine_classes(header: &Package) -> HashMap<u64, String> {
    let mut classes = HashMap::new();
    for name in header.names.texts().chain(NOT_ACTORS).chain(COMMON_CLASSES) {
        // The hash ignores case, so the name that the engine has must come last.
        classes.insert(
            path_hash(&format!("/Script/Engine.{name}")),
            name.to_owned(),
        );
    }
    classes
}

struct Level<'a> {
    header: &'a Package,
    tables: &'a Tables,
    packages: Vec<String>,
    engine_classes: HashMap<u64, String>,
}

impl Level<'_> {
    fn need(&self, reference: Reference) -> Result<Option<Need>> {
        match reference {
            Reference::Export(index) => {
                self.header.export(index).map(|_| Some(Need::Export(index)))
            }
            Reference::Public(value) => Ok(Some(Need::Package(self.imported(value)?.0))),
            _ => Ok(None),
        }
    }

    /// The index of an imported object's package, and the object's hash.
    fn imported(&self, value: u64) -> Result<(usize, u64)> {
        let split = self.tables.split_public(value);
        let split = split.filter(|&(package, _)| package < self.packages.len());
        split.ok_or_else(dangling)
    }

    fn class(&self, reference: Reference) -> Result<Class> {
        Ok(match reference {
            Reference::None | Reference::Import(_) => Class::Named("Class".into()),
            Reference::Script(hash) => match self.engine_classes.get(&hash) {
                Some(name) => Class::Named(name.clone()),
                None => Class::Compiled(hash),
            },
            Reference::Export(index) => {
                let class = self.header.exports.get(index).ok_or_else(dangling)?;
                Class::Named(self.header.names.spell(class.name)?.into())
            }
            Reference::Public(value) => {
                let (package, hash) = self.imported(value)?;
                Class::imported(&self.packages[package], hash)
            }
        })
    }
}
