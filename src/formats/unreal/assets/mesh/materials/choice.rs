//! Choosing a material's colour texture and normal map.
//!
//! Which texture feeds which input is in the material's properties and its compiled shaders, and
//! neither can be read without the game's mappings. But a material imports the textures that it
//! uses, and an instance imports its parent too. So the choice is made by name, among the imports
//! along that chain.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::Arc;

use super::roles::{Role, words};
use crate::tree::Id;

/// A material or an instance of one, as far as its imports show it.
pub struct Link {
    pub name: String,
    /// Whether it is one of the engine's own, and not the game's.
    pub is_engines: bool,
    pub textures: Vec<Texture>,
    /// The package of an instance's parent, if that is in the archives.
    pub parent: Option<Id>,
}

#[derive(Clone)]
pub struct Texture {
    /// The name of its package, such as `/Game/Rocks/T_Rock_D`.
    pub package: String,
    pub name: String,
    pub role: Role,
    /// Its package, if that is in the archives.
    pub file: Option<Id>,
}

pub fn is_engines(package: &str) -> bool {
    package.starts_with("/Engine/")
}

/// Takes from the first link that has a texture of its own in one of `roles`, the earlier first.
pub fn choose(chain: &[Arc<Link>], roles: &[Role]) -> Option<Texture> {
    // An instance repeats the defaults of its parents, which say nothing about the instance.
    let mut inherited = HashSet::new();
    let mut chosen = None;
    for link in chain.iter().rev() {
        let is_own = |texture: &&Texture| {
            !inherited.contains(&texture.package)
                && (link.is_engines || !is_engines(&texture.package))
        };
        let best_in = |&role: &Role| {
            let candidates = link
                .textures
                .iter()
                .filter(|it| it.role == role)
                .filter(is_own);
            candidates.min_by_key(|it| (Reverse(shared_words(&link.name, &it.name)), &it.package))
        };
        chosen = roles.iter().find_map(best_in).or(chosen);
        inherited.extend(link.textures.iter().map(|texture| &texture.package));
    }
    chosen.cloned()
}

fn shared_words(one: &str, other: &str) -> usize {
    let one: HashSet<String> = words(one).collect();
    one.intersection(&words(other).collect()).count()
}
