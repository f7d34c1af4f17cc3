//! Whether mappings fit a game.
//!
//! Unversioned properties have no names, so mappings of another version give wrong values that look
//! right, and that even write back exactly. A sample of the game's packages is therefore read, and
//! two signs count against the mappings:
//!
//! - An empty list states how many slots its schema has. One that disagrees is proof.
//! - The engine's common classes change with nearly every release, and use only layouts that are
//!   known. With the right mappings their objects can all be read, so few may fail.

use std::sync::Arc;

use super::read::Schemas;
use super::references::References;
use super::schemas::Library;
use super::view::{self, Reading};
use crate::base::error::{Result, if_readable};
use crate::base::threads;
use crate::formats::Files;
use crate::formats::unreal::linker::Linker;
use crate::formats::unreal::package::{Package, parts};
use crate::tree::Id;

const SAMPLE_SIZE: usize = 100;
/// The engine's own descendants of these are its common classes.
const COMMON_ANCESTORS: [&str; 7] = [
    "Actor",
    "ActorComponent",
    "BodySetup",
    "Class",
    "MaterialInterface",
    "StaticMesh",
    "Texture",
];
/// So many of a hundred exports may be of a common class and still contradict the mappings.
const TOLERATED_PERCENT: usize = 2;

/// Up to `count` packages from all over the tree, and the same ones each time.
pub fn sample(files: &dyn Files, count: usize) -> Vec<Id> {
    let tree = files.tree();
    let is_package = |&file: &Id| parts::header_stem(tree.name(file)).is_some();
    let packages = Vec::from_iter(tree.files().filter(is_package));
    let count = count.min(packages.len());
    (0..count)
        .map(|at| packages[at * packages.len() / count])
        .collect()
}

/// What `study` makes of each cooked package of the sample that can be read.
pub fn survey<T: Send>(
    linker: &Linker,
    files: &dyn Files,
    study: impl Fn(&References) -> Result<Option<T>> + Sync,
) -> Result<Vec<T>> {
    /// A large level would take longer than all the rest, and tell no more.
    const MAX_EXPORTS: usize = 500;
    const DOWNLOADS: usize = 16;
    let study_file = |file| {
        let package = Package::read(files, file)?;
        if !package.is_cooked() || package.exports.len() > MAX_EXPORTS {
            return Ok(None);
        }
        study(&References::new(linker, files, file, &package))
    };
    let sample = sample(files, SAMPLE_SIZE);
    let is_remote = files.archives().iter().any(|archive| archive.is_remote());
    let threads = match sample.len() {
        _ if is_remote => DOWNLOADS,
        SAMPLE_SIZE => threads::cores(),
        _ => 1,
    };
    let found = threads::try_map(sample, threads, |file| if_readable(study_file(file)))?;
    Ok(found.into_iter().flatten().collect())
}

/// What one package says against the mappings, if anything.
pub fn objection(reading: &Reading) -> Option<String> {
    let name = reading.signs.miscounted.as_ref()?;
    Some(format!(
        "{name} has another number of properties than they say"
    ))
}

pub struct Verdict {
    /// Why the mappings do not fit.
    pub objection: Option<String>,
    /// The exports of the sample that they leave unread.
    pub unread: u32,
}

/// What one package of the sample has shown.
struct Evidence {
    objection: Option<String>,
    exports: usize,
    unread: u32,
    /// The class of each export that is of a common one and contradicts the mappings.
    contradicted: Vec<Arc<str>>,
}

pub fn judge(library: &Library, linker: &Linker, files: &dyn Files) -> Result<Verdict> {
    let schemas = library.of(linker, files);
    let evidence = survey(linker, files, |references| {
        let is_telling = references.package.has_unversioned_properties();
        is_telling
            .then(|| examine(references, &schemas))
            .transpose()
    })?;
    let exports: usize = evidence.iter().map(|package| package.exports).sum();
    let contradicted = Vec::from_iter(evidence.iter().flat_map(|package| &package.contradicted));
    let mut objection = evidence
        .iter()
        .find_map(|package| package.objection.clone());
    if objection.is_none() && 100 * contradicted.len() > TOLERATED_PERCENT * exports {
        let (count, class) = (contradicted.len(), contradicted[0]);
        objection = Some(format!(
            "they misread {count} of {exports} objects, such as a {class}"
        ));
    }
    Ok(Verdict {
        objection,
        unread: evidence.iter().map(|package| package.unread).sum(),
    })
}

fn examine(references: &References, schemas: &dyn Schemas) -> Result<Evidence> {
    let reading = view::best_reading(references, schemas)?;
    let mut contradicted = Vec::new();
    for &class in &reading.contradicted {
        let schema = match schemas.schema(&*references.link(class)?) {
            Err(error) if error.is_permanent() => continue,
            schema => schema?,
        };
        let is_common = |name: &Arc<str>| COMMON_ANCESTORS.contains(&&**name);
        if let Some(name) = schema.lineage.first()
            && references.package.is_script(class, "/Script/Engine", name)
            && schema.lineage.iter().any(is_common)
        {
            contradicted.push(name.clone());
        }
    }
    Ok(Evidence {
        objection: objection(&reading),
        exports: references.package.exports.len(),
        unread: reading.unread,
        contradicted,
    })
}
