//! Writes the directory index. The engine does without it, but tools find a chunk's path there.

use std::collections::HashMap;

use crate::base::names;
use crate::formats::unreal::text::put_fstring;

const NONE: u32 = u32::MAX;
/// The game's top folder, seen from its executable.
const GAME_ROOT: &str = "../../../";

#[derive(Clone, Copy)]
struct Folder {
    name: u32,
    first_child: u32,
    next_sibling: u32,
    first_file: u32,
}

#[derive(Default)]
struct Index<'a> {
    folders: Vec<Folder>,
    /// Each is a name, the next file and a chunk.
    files: Vec<[u32; 3]>,
    names: Vec<&'a str>,
    name_numbers: HashMap<&'a str, u32>,
    /// The number of each folder, by its parent and its name without case.
    children: HashMap<(u32, String), u32>,
}

/// `paths` are from the game's top, each with the number of its chunk.
pub fn directory_index(paths: &[(u32, &str)]) -> Vec<u8> {
    let mount_point = deepest_common_folder(paths);
    let mut index = Index::default();
    index.add_folder(NONE, NONE);
    for &(chunk, path) in paths {
        index.add_file(&path[mount_point.len()..], chunk);
    }

    let mut out = Vec::new();
    put_fstring(&mut out, &format!("{GAME_ROOT}{mount_point}"));
    out.extend((index.folders.len() as u32).to_le_bytes());
    for it in &index.folders {
        let fields = [it.name, it.first_child, it.next_sibling, it.first_file];
        out.extend(fields.map(u32::to_le_bytes).as_flattened());
    }
    out.extend((index.files.len() as u32).to_le_bytes());
    for fields in &index.files {
        out.extend(fields.map(u32::to_le_bytes).as_flattened());
    }
    out.extend((index.names.len() as u32).to_le_bytes());
    for name in index.names {
        put_fstring(&mut out, name);
    }
    out
}

/// The result is empty, or ends in `/`.
fn deepest_common_folder<'a>(paths: &[(u32, &'a str)]) -> &'a str {
    let parent = |path: &'a str| {
        let slash = path.trim_end_matches('/').rfind('/');
        slash.map_or("", |slash| &path[..=slash])
    };
    let mut common = paths.first().map_or("", |&(_, path)| parent(path));
    for (_, path) in paths {
        while !path.starts_with(common) {
            common = parent(common);
        }
    }
    common
}

/// As with Epic's tools, each new file or folder goes to the head of its parent's list.
impl<'a> Index<'a> {
    fn add_file(&mut self, path: &'a str, chunk: u32) {
        let mut components = path.split('/');
        let name = components.next_back().unwrap_or_default();
        let folder = components.fold(0, |parent, name| self.enter(parent, name));
        let name = self.name(name);
        let first_file = &mut self.folders[folder as usize].first_file;
        let next = std::mem::replace(first_file, self.files.len() as u32);
        self.files.push([name, next, chunk]);
    }

    fn enter(&mut self, parent: u32, name: &'a str) -> u32 {
        let key = (parent, names::folded(name));
        if let Some(&known) = self.children.get(&key) {
            return known;
        }
        let name = self.name(name);
        let folder = self.add_folder(name, self.folders[parent as usize].first_child);
        self.folders[parent as usize].first_child = folder;
        self.children.insert(key, folder);
        folder
    }

    fn add_folder(&mut self, name: u32, next_sibling: u32) -> u32 {
        self.folders.push(Folder {
            name,
            first_child: NONE,
            next_sibling,
            first_file: NONE,
        });
        self.folders.len() as u32 - 1
    }

    fn name(&mut self, name: &'a str) -> u32 {
        *self.name_numbers.entry(name).or_insert_with(|| {
            self.names.push(name);
            self.names.len() as u32 - 1
        })
    }
}
