//! What the fuzz targets and the mutation tests do with an input. Each tells whether it was accepted.

use std::sync::Arc;

use bytes::Bytes;

use super::{Mappings, Properties};
use crate::base::error::{Result, fail};
use crate::formats::MemoryFiles;
use crate::formats::converter::{Converter, Edit, TakenBack, ViewOptions};
use crate::fuzzing::NEXT_FILE;

const PATHS: [&str; 4] = [
    "Game/Content/DT_Weapons.uasset",
    "Game/Content/DT_Weapons.uexp",
    "Game/Content/S_Weapon.uasset",
    "Game/Content/S_Weapon.uexp",
];

/// A few loose files and their converter. The first file is the package that is looked at.
pub struct Game {
    pub files: Vec<(String, Vec<u8>)>,
    tree: MemoryFiles,
    converter: Properties,
}

impl Game {
    /// `usmap` is empty for no mappings.
    pub fn new(files: Vec<(String, Vec<u8>)>, usmap: &[u8]) -> Result<Self> {
        let mut options = ViewOptions::default();
        if !usmap.is_empty() {
            options.mappings = Some(Arc::new(Mappings::parse("Game.usmap".into(), usmap)?));
        }
        Ok(Self {
            tree: MemoryFiles::new(&files),
            files,
            converter: Properties::new(&options),
        })
    }

    /// The error says why there is none.
    pub fn view(&self) -> Result<String> {
        let plan = self
            .converter
            .plan(&self.tree, self.tree.id(&self.files[0].0))?;
        let Some(view) = plan.views().next() else {
            fail!(Unsupported, "{}", plan.notes.concat());
        };
        let bytes = view.read(&self.tree, 0..view.size())?.concat();
        Ok(String::from_utf8(bytes).unwrap())
    }

    pub fn take_back(&self, json: &[u8]) -> Result<TakenBack> {
        let edit = Edit {
            suffix: ".json",
            picture: None,
            bytes: Bytes::copy_from_slice(json),
        };
        let file = self.tree.id(&self.files[0].0);
        self.converter.take_back(&self.tree, file, &[edit])
    }
}

/// Splits an input into its first part, and the files that follow it.
fn split(bytes: &[u8]) -> (&[u8], Vec<(String, Vec<u8>)>) {
    let mut parts = Vec::new();
    let mut rest = bytes;
    while let Some(end) = rest.windows(NEXT_FILE.len()).position(|it| it == NEXT_FILE) {
        parts.push(&rest[..end]);
        rest = &rest[end + NEXT_FILE.len()..];
    }
    parts.push(rest);
    let contents = parts
        .iter()
        .skip(1)
        .map(|part| part.to_vec())
        .chain([Vec::new()]);
    (
        parts[0],
        PATHS.map(String::from).into_iter().zip(contents).collect(),
    )
}

pub fn usmap(bytes: &[u8]) -> bool {
    Mappings::parse(String::new(), bytes).is_ok()
}

/// Takes mappings, a package and its `.uexp`, and perhaps the two files that define its rows.
///
/// Whatever is shown must be JSON, and must give the package's own bytes when it goes back.
pub fn package(bytes: &[u8]) -> bool {
    let (usmap, files) = split(bytes);
    let Ok((game, Ok(view))) = Game::new(files, usmap).map(|game| {
        let view = game.view();
        (game, view)
    }) else {
        return false;
    };
    let reformatted = view.replacen('{', "{ ", 1);
    match game.take_back(reformatted.as_bytes()) {
        Ok(changes) => assert!(changes.written.is_empty(), "{view}"),
        Err(error) => assert!(!error.to_string().contains("JSON"), "{error}"),
    }
    !view.contains("$unread")
}

/// Takes edited JSON, and then a tagged package and its `.uexp`.
pub fn json(bytes: &[u8]) -> bool {
    let (json, files) = split(bytes);
    Game::new(files, &[]).is_ok_and(|game| game.take_back(json).is_ok())
}
