//! The engine's classes in a container that is read without its `global.utoc`, as a mod alone is.
//!
//! Such a package has only the hash of a class's module and name, and mappings have only names.
//! So each name is hashed with each of the usual modules, and an equal hash proves the pair.

use std::collections::HashMap;
use std::iter;
use std::sync::Arc;

use super::definition::{Definition, MAX_ANCESTORS};
use crate::formats::unreal::package::Reference;
use crate::formats::unreal::package::objects::path_hash;
use crate::formats::unreal::properties::labels::fold;

const MODULES: [&str; 16] = [
    "AIModule",
    "CinematicCamera",
    "ClothingSystemRuntimeCommon",
    "CoreUObject",
    "Engine",
    "EnhancedInput",
    "Foliage",
    "GameplayAbilities",
    "Landscape",
    "LevelSequence",
    "MovieScene",
    "MovieSceneTracks",
    "NavigationSystem",
    "Niagara",
    "Paper2D",
    "UMG",
];

/// The hash in the name of a link to a compiled object that nothing has named.
pub fn script_hash(name: &str) -> Option<u64> {
    let bits = u64::from_str_radix(name.strip_prefix('#')?, 16).ok()?;
    match Reference::from_zen(bits) {
        Reference::Script(hash) => Some(hash),
        _ => None,
    }
}

/// Structs are left out: one with a layout of its own is known by its name, and would be misread.
pub fn classes(definitions: &HashMap<String, Definition>) -> HashMap<u64, Arc<str>> {
    let mut names = HashMap::new();
    for class in definitions.values() {
        let lineage = iter::successors(Some(class), |child| {
            definitions.get(&fold(&child.parent.as_ref()?.name))
        });
        if lineage.take(MAX_ANCESTORS).any(|it| &*it.name == "Object") {
            for module in MODULES {
                let hash = path_hash(&format!("/Script/{module}.{}", class.name));
                names.insert(hash, class.name.clone());
            }
        }
    }
    names
}
