//! Lays archives over each other, and writes the result as the inode table.
//!
//! The merge takes one folder at a time. It sorts what all layers have in that folder by name, and
//! for each name lays the candidates over each other from the lowest layer up. A file that wins
//! becomes a node. So does a folder, which then waits for its own turn, with its part of each layer.

use super::layer::{ItemKind, Layer};
use super::{Folder, Id, Node, ROOT, Tree};
use crate::base::error::{Result, fail};
use crate::base::limits;
use crate::base::names::compare;

/// Archives may together hold more than one of them can, for as long as inode numbers last.
const MAX_NODES: u64 = 8 * limits::ENTRIES;

/// A path that several archives supply or delete.
pub struct Rivals {
    pub folder: Id,
    /// The name, as the last of the archives spells it.
    pub name: String,
    /// Each archive's number, lowest first, with what it has at this path.
    pub claims: Vec<(u32, Claim)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    /// A file, with the index of its member.
    File(u32),
    Folder,
    Deletion,
}

/// What one layer has under one name.
#[derive(Clone, Copy)]
struct Candidate<'a> {
    layer: u32,
    name: &'a str,
    kind: ItemKind,
}

/// One layer's part of a merged folder.
#[derive(Clone, Copy)]
struct FolderPart {
    layer: u32,
    folder: u32,
}

/// What the layers so far make of one name.
enum Outcome<'a> {
    Nothing,
    /// A file, with the index of its member.
    File(Candidate<'a>, u32),
    /// A folder has its first spelling, and the last layer that has it.
    Folder(Candidate<'a>, Vec<FolderPart>),
}

impl Tree {
    /// Later layers win. A layer's position is its archive's number in the tree.
    pub fn merge(layers: &[Layer]) -> Result<Self> {
        Merger::new(layers, None).run()
    }

    /// Merges, and also gives every path that is a file or a deletion in one layer and anything in another.
    pub fn merge_with_rivals(layers: &[Layer]) -> Result<(Self, Vec<Rivals>)> {
        let mut rivals = Vec::new();
        let tree = Merger::new(layers, Some(&mut rivals)).run()?;
        Ok((tree, rivals))
    }
}

struct Merger<'a> {
    layers: &'a [Layer],
    tree: Tree,
    /// Folders that are in the tree, but whose children are not yet.
    pending: Vec<(Id, Vec<FolderPart>)>,
    /// The candidates of the last folder, whose allocation is used again.
    candidates: Vec<Candidate<'a>>,
    rivals: Option<&'a mut Vec<Rivals>>,
}

impl<'a> Merger<'a> {
    fn new(layers: &'a [Layer], rivals: Option<&'a mut Vec<Rivals>>) -> Self {
        let root = Node {
            archive: layers.len().saturating_sub(1) as u32,
            parent: ROOT,
            is_folder: true,
            ..Node::default()
        };
        let largest_layer = layers.iter().map(Layer::len).max().unwrap_or(0);
        let mut nodes = Vec::with_capacity(2 + largest_layer);
        // No inode has the number 0, so that place is only filled.
        nodes.extend([root, root]);
        let tops = (0..layers.len() as u32).map(|layer| FolderPart {
            layer,
            folder: Layer::TOP,
        });
        Self {
            layers,
            tree: Tree {
                nodes,
                folders: Vec::new(),
                names: String::new(),
            },
            pending: vec![(ROOT, tops.collect())],
            candidates: Vec::new(),
            rivals,
        }
    }

    fn run(mut self) -> Result<Tree> {
        while let Some((folder, parts)) = self.pending.pop() {
            self.add_children(folder, &parts)?;
        }
        self.tree.nodes.shrink_to_fit();
        self.tree.names.shrink_to_fit();
        Ok(self.tree)
    }

    fn add_children(&mut self, folder: Id, parts: &[FolderPart]) -> Result<()> {
        let mut candidates = std::mem::take(&mut self.candidates);
        candidates.clear();
        for &FolderPart { layer, folder } in parts {
            let items = self.layers[layer as usize].items(folder);
            candidates.extend(items.map(|(name, kind)| Candidate { layer, name, kind }));
        }
        // One layer's items are in order already.
        if parts.len() > 1 {
            candidates.sort_by(|a, b| compare(a.name, b.name));
        }

        let first_child = self.tree.len();
        let first_subfolder = self.pending.len();
        for namesakes in candidates.chunk_by(|a, b| compare(a.name, b.name).is_eq()) {
            self.add_child(folder, namesakes)?;
        }
        self.candidates = candidates;

        self.tree.nodes[folder as usize].index = self.tree.folders.len() as u32;
        self.tree.folders.push(Folder {
            id: folder,
            children: first_child..self.tree.len(),
            subfolders: (self.pending.len() - first_subfolder) as u32,
        });
        // Inode numbers then rise in the order in which `find` meets the folders.
        self.pending[first_subfolder..].reverse();
        Ok(())
    }

    #[inline]
    fn add_child(&mut self, parent: Id, namesakes: &[Candidate<'a>]) -> Result<()> {
        if let (Some(rivals), [_, _, ..]) = (&mut self.rivals, namesakes) {
            rivals.extend(rivals_among(parent, namesakes));
        }
        let mut outcome = Outcome::Nothing;
        for &candidate in namesakes {
            outcome = self.lay_over(outcome, candidate);
        }
        let mut node = Node {
            parent,
            ..Node::default()
        };
        match outcome {
            Outcome::Nothing => Ok(()),
            Outcome::File(winner, member) => {
                node.index = member;
                self.push(winner, node)
            }
            Outcome::Folder(winner, parts) => {
                self.pending.push((self.tree.len(), parts));
                node.is_folder = true;
                self.push(winner, node)
            }
        }
    }

    #[inline]
    fn lay_over(&self, below: Outcome<'a>, above: Candidate<'a>) -> Outcome<'a> {
        let layer = above.layer;
        match (above.kind, below) {
            (ItemKind::File(member), _) => Outcome::File(above, member),
            (ItemKind::Deletion, below) => self.delete(below, layer),
            (ItemKind::Folder(folder), Outcome::Folder(first, mut parts)) => {
                parts.push(FolderPart { layer, folder });
                Outcome::Folder(Candidate { layer, ..first }, parts)
            }
            (ItemKind::Folder(folder), _) => {
                Outcome::Folder(above, vec![FolderPart { layer, folder }])
            }
            (ItemKind::FolderOfDeletions(folder), mut below) => {
                if let Outcome::Folder(_, parts) = &mut below {
                    parts.push(FolderPart { layer, folder });
                }
                below
            }
        }
    }

    /// A deletion hides only what has a lower priority than its own archive.
    fn delete(&self, mut below: Outcome<'a>, deleting_layer: u32) -> Outcome<'a> {
        let priority = |layer: u32| self.layers[layer as usize].priority;
        let stays = |layer: u32| priority(layer) >= priority(deleting_layer);
        match &mut below {
            Outcome::File(file, _) if stays(file.layer) => {}
            Outcome::Folder(folder, parts) if stays(folder.layer) => {
                parts.retain(|part| stays(part.layer))
            }
            _ => return Outcome::Nothing,
        }
        below
    }

    #[inline]
    fn push(&mut self, winner: Candidate, mut node: Node) -> Result<()> {
        let name = winner.name;
        let names = &mut self.tree.names;
        if self.tree.nodes.len() as u64 > MAX_NODES
            || u32::try_from(names.len() + name.len()).is_err()
        {
            fail!(
                Unsupported,
                "together the archives pass the limit of 128 million entries, or of 4 GiB of names"
            );
        }
        node.archive = winner.layer;
        node.name_start = names.len() as u32;
        node.name_len = name.len() as u8;
        names.push_str(name);
        self.tree.nodes.push(node);
        Ok(())
    }
}

fn rivals_among(folder: Id, namesakes: &[Candidate]) -> Option<Rivals> {
    let mut claims = Vec::new();
    for candidate in namesakes {
        let claim = match candidate.kind {
            ItemKind::File(member) => Claim::File(member),
            ItemKind::Folder(_) => Claim::Folder,
            ItemKind::Deletion => Claim::Deletion,
            ItemKind::FolderOfDeletions(_) => continue,
        };
        claims.push((candidate.layer, claim));
    }
    // An archive that has a path and also deletes it counts as having it.
    claims.dedup_by_key(|&mut (layer, _)| layer);
    if claims.len() < 2 || claims.iter().all(|&(_, claim)| claim == Claim::Folder) {
        return None;
    }
    let name = namesakes.last()?.name.to_owned();
    Some(Rivals {
        folder,
        name,
        claims,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A path that starts with `-` is a deletion.
    fn layers(archives: &[(u64, &[&str])]) -> Vec<Layer> {
        let layer = |&(priority, paths): &(u64, &[&str])| {
            let items = paths
                .iter()
                .map(|path| (path.trim_start_matches('-'), path.starts_with('-')));
            let mut layer = Layer::of_paths_and_deletions(items).unwrap();
            layer.priority = priority;
            layer
        };
        archives.iter().map(layer).collect()
    }

    /// Each file, with the number of the archive that supplies it.
    fn merged(archives: &[(u64, &[&str])]) -> Vec<String> {
        let tree = Tree::merge(&layers(archives)).unwrap();
        let mut files: Vec<_> = tree
            .files()
            .map(|id| format!("{} {}", tree.path(id), tree.archive(id)))
            .collect();
        files.sort();
        files
    }

    #[test]
    fn the_later_archive_wins_and_a_folder_keeps_its_first_spelling() {
        let files = merged(&[
            (0, &["Dir/a", "dir/kept", "x", "y/in"]),
            (1, &["DIR/A", "x/in", "y"]),
        ]);
        assert_eq!(files, ["Dir/A 1", "Dir/kept 0", "x/in 1", "y 1"]);
    }

    #[test]
    fn a_deletion_hides_only_what_has_a_lower_priority() {
        let files = merged(&[
            (0, &["low", "both", "folder/low"]),
            (1, &["equal", "both", "folder/equal"]),
            (
                1,
                &[
                    "-low",
                    "-equal",
                    "-both",
                    "-folder",
                    "-back",
                    "-never/there",
                ],
            ),
            (2, &["back"]),
        ]);
        assert_eq!(files, ["back 3", "both 1", "equal 1", "folder/equal 1"]);
    }

    #[test]
    fn rivals_are_the_paths_that_several_archives_claim() {
        let layers = layers(&[(0, &["d/a", "d/alone", "gone"]), (1, &["D/A", "-gone"])]);
        let (_, rivals) = Tree::merge_with_rivals(&layers).unwrap();
        let found: Vec<_> = rivals
            .iter()
            .map(|rivals| (rivals.name.as_str(), &rivals.claims[..]))
            .collect();
        let gone = [(0, Claim::File(2)), (1, Claim::Deletion)];
        let a = [(0, Claim::File(0)), (1, Claim::File(0))];
        assert_eq!(found, [("gone", &gone[..]), ("A", &a[..])]);
    }
}
