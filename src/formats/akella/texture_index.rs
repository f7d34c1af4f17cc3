//! Finds the texture that a model means, which it names without a folder.

use std::collections::HashMap;
use std::sync::OnceLock;

use crate::base::names;
use crate::base::text::strip_suffix;
use crate::tree::{Id, ROOT, Tree};

#[derive(Default)]
pub struct TextureIndex {
    by_stem: OnceLock<HashMap<String, Namesakes>>,
}

/// The textures that have one name.
#[derive(Default)]
struct Namesakes {
    textures: Vec<Id>,
    /// For each folder with one of them below it: the fewest steps down to one, and which.
    nearest_below: OnceLock<HashMap<Id, (usize, Id)>>,
}

impl TextureIndex {
    /// The texture that is the fewest steps through the tree from `model`, or the first of those.
    ///
    /// `name` is that of the artist's picture, such as `HULL.tga`, of which `hull.tf` was made.
    pub fn nearest(&self, tree: &Tree, model: Id, name: &str) -> Option<Id> {
        let name = name.rsplit(names::is_separator).next()?;
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        let by_stem = self.by_stem.get_or_init(|| group_by_stem(tree));
        let namesakes = by_stem.get(&names::folded(stem))?;
        if let [only] = namesakes.textures[..] {
            return Some(only);
        }
        let index = || nearest_below(tree, &namesakes.textures);
        let below = namesakes.nearest_below.get_or_init(index);
        let routes = steps_up(tree, model).filter_map(|(up, folder)| {
            let &(down, texture) = below.get(&folder)?;
            Some((up + down, texture))
        });
        routes.min().map(|(_, texture)| texture)
    }
}

fn group_by_stem(tree: &Tree) -> HashMap<String, Namesakes> {
    let mut by_stem = HashMap::<String, Namesakes>::new();
    for id in tree.files() {
        if let Some(stem) = strip_suffix(tree.name(id), ".tf") {
            let namesakes = by_stem.entry(names::folded(stem)).or_default();
            namesakes.textures.push(id);
        }
    }
    by_stem
}

fn nearest_below(tree: &Tree, textures: &[Id]) -> HashMap<Id, (usize, Id)> {
    let mut below = HashMap::new();
    for &texture in textures {
        for (steps, folder) in steps_up(tree, texture) {
            let best = below.entry(folder).or_insert((steps, texture));
            if *best < (steps, texture) {
                // That other texture is nearer to every folder above as well.
                break;
            }
            *best = (steps, texture);
        }
    }
    below
}

/// The folders around a file, from its own to the root, each with the steps up to it.
fn steps_up(tree: &Tree, file: Id) -> impl Iterator<Item = (usize, Id)> {
    tree.ancestry(tree.parent(file)).chain([ROOT]).enumerate()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::{Files, MemoryFiles};

    #[test]
    fn the_fewest_steps_win_and_then_the_first() {
        let textures = ["a/b/c/d/x.tf", "e/x.tf", "f/X.TF", "f/g/x.tf"];
        let cases = [
            ("a/b/m", "a/b/c/d/x.tf"),
            ("a/m", "e/x.tf"),
            ("m", "e/x.tf"),
            ("f/h/m", "f/X.TF"),
            ("f/g/m", "f/g/x.tf"),
        ];
        let paths = textures.into_iter().chain(cases.map(|(model, _)| model));
        let files = MemoryFiles::new(&paths.map(|path| (path, "")).collect::<Vec<_>>());
        let index = TextureIndex::default();
        let nearest = |model, name| index.nearest(files.tree(), files.id(model), name);
        for (model, texture) in cases {
            assert_eq!(nearest(model, "c:\\X.tga"), Some(files.id(texture)));
        }
        assert_eq!(nearest("m", "y.tga"), None);
    }
}
