//! An archive to write, and how it stands to the game that it changes.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use super::input::{InputFile, InputFolder};
use crate::archive::Archive;
use crate::base::code_page::CodePage;
use crate::base::places;
use crate::formats::Files;
use crate::tree::{Id, ROOT};

pub struct Job<'a> {
    pub destination: &'a Path,
    pub settings: Settings,
    pub top: InputFolder<'a>,
    /// The paths that the archive is to hide in archives of a lower priority.
    pub deletions: Vec<String>,
    /// The game that is being changed, if it was named. Paths are then those of its tree.
    pub base: Option<&'a dyn Files>,
    /// How the base's archives spell the paths that they have, in the writer's own form.
    pub stored_paths: HashMap<String, Vec<u8>>,
    /// Whether the archive takes the place of the base, and is not a patch for it.
    pub is_whole: bool,
}

/// What the user chose. The rest is as in the base, or else the writer's default.
#[derive(Clone, Default)]
pub struct Settings {
    /// One of the writer's versions.
    pub version: Option<String>,
    pub compression: Option<Compression>,
    pub mount_point: Option<String>,
    /// The code page of names, where the format does not fix one.
    pub encoding: Option<CodePage>,
}

/// How a writer compresses members.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    None,
    Zlib,
    Lz4,
}

impl Compression {
    pub const ALL: &[Self] = &[Self::Zlib, Self::Lz4, Self::None];

    /// The name that a user chooses it by.
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Zlib => "zlib",
            Self::Lz4 => "lz4",
        }
    }
}

/// An archive of the base that a patch must override.
pub struct Rival<'a> {
    pub archive: &'a Archive,
    pub is_deleted_from: bool,
}

impl<'a> Job<'a> {
    /// A job that has no files yet.
    pub fn new(destination: &'a Path, settings: Settings, base: Option<&'a dyn Files>) -> Self {
        Self {
            destination,
            settings,
            top: InputFolder::default(),
            deletions: Vec::new(),
            base,
            stored_paths: HashMap::new(),
            is_whole: false,
        }
    }

    /// The same job for some of its files.
    pub fn with_files(&self, files: Vec<InputFile<'a>>) -> Self {
        Self {
            top: InputFolder::arrange(files, Vec::new()),
            settings: self.settings.clone(),
            deletions: self.deletions.clone(),
            stored_paths: self.stored_paths.clone(),
            ..*self
        }
    }

    /// Whether the archive is to be loaded over its base.
    pub fn is_patch(&self) -> bool {
        self.base.is_some() && !self.is_whole
    }

    /// The archive's name, by which games decide whether and when to load it.
    pub fn file_name(&self) -> Cow<'_, str> {
        let name = self.destination.file_name();
        name.unwrap_or_default().to_string_lossy()
    }

    /// The real path of the folder that the archive is written to.
    pub fn folder(&self) -> PathBuf {
        places::resolve(&self.destination.with_file_name("."))
    }

    /// The base's archives, in load order.
    pub fn archives(&self) -> &'a [Archive] {
        self.base.map(|base| base.archives()).unwrap_or_default()
    }

    /// The paths of the files, and then those of the deletions.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        let files = self.top.all_files().map(|file| &file.path);
        files.chain(&self.deletions).map(String::as_str)
    }

    /// The very bytes by which the base knows the file at `path`. A game may compare those.
    pub fn stored_path(&self, path: &str) -> Option<&[u8]> {
        self.stored_paths.get(path).map(Vec::as_slice)
    }

    /// Puts the files that the base stores under one name in such an order that the same one is
    /// served again. The tree has added a number to the name of each other one.
    pub fn order_namesakes(&self, files: &mut [&InputFile], last_is_served: bool) {
        let name_of = |file: &InputFile| Some(self.stored_path(&file.path)?.to_ascii_lowercase());
        let mut counts: HashMap<Vec<u8>, u32> = HashMap::new();
        for name in files.iter().filter_map(|file| name_of(file)) {
            *counts.entry(name).or_default() += 1;
        }
        files.sort_by_cached_key(|file| {
            let has_namesake = name_of(file).is_some_and(|name| counts[&name] > 1);
            let len = file.path.len() as i64;
            has_namesake.then_some(if last_is_served { -len } else { len })
        });
    }

    /// The base's file at `path`.
    pub fn in_base(&self, path: &str) -> Option<Id> {
        let tree = self.base?.tree();
        tree.find(ROOT, path).filter(|&id| !tree.is_folder(id))
    }

    /// The archives that the patch must override, in load order. A whole archive has none.
    pub fn rivals(&self) -> Vec<Rival<'a>> {
        let Some(base) = self.base.filter(|_| !self.is_whole) else {
            return Vec::new();
        };
        let file_count = self.top.all_files().count();
        let mut rivals = BTreeMap::new();
        for (position, path) in self.paths().enumerate() {
            if let Some(id) = self.in_base(path) {
                // Deletions come last, and so have the last word.
                rivals.insert(base.tree().archive(id), position >= file_count);
            }
        }
        let rival = |(number, is_deleted_from)| Rival {
            archive: &base.archives()[number as usize],
            is_deleted_from,
        };
        rivals.into_iter().map(rival).collect()
    }
}
