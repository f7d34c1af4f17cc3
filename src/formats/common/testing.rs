//! What a reader's unit tests ask of it.

use std::path::Path;

use crate::archive::Archive;
use crate::base::error::Result;
use crate::formats::{Format, ReadOptions, read};
use crate::source::Source;
use crate::tree::{Layer, Tree};

pub fn open(source: &Source, options: &ReadOptions) -> Result<(Archive, Layer)> {
    let (archive, paths) = Archive::new(source.clone(), read(source, options)?);
    Ok((archive, Layer::new(paths, None)?))
}

/// The path and the content of each file, sorted by path.
pub fn files_of(source: &Source, options: &ReadOptions) -> Result<Vec<(String, Vec<u8>)>> {
    let (archive, layer) = open(source, options)?;
    let tree = Tree::merge(&[layer])?;
    let mut files = Vec::new();
    for id in tree.files() {
        let pieces = archive.read(tree.member(id).unwrap(), 0, u64::MAX)?;
        files.push((tree.path(id), pieces.concat()));
    }
    files.sort();
    Ok(files)
}

/// Like [`files_of`], for an archive of one file and with the default options.
pub fn files(archive: &[u8]) -> Result<Vec<(String, Vec<u8>)>> {
    files_of(&Source::memory("a.pak", archive), &ReadOptions::default())
}

/// The same as [`files`], with salvaging.
pub fn salvaged(archive: &[u8]) -> Vec<(String, Vec<u8>)> {
    let options = ReadOptions {
        salvage: true,
        ..ReadOptions::default()
    };
    files_of(&Source::memory("a.pak", archive), &options).unwrap()
}

/// What [`files`] should give.
pub fn expected(files: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Vec<(String, Vec<u8>)> {
    let mut owned = Vec::new();
    for (path, content) in files {
        owned.push((path.as_ref().to_owned(), content.as_ref().to_vec()));
    }
    owned.sort();
    owned
}

#[track_caller]
pub fn assert_refused(archive: &[u8], cause: &str) {
    let message = files(archive).unwrap_err().to_string();
    assert!(message.contains(cause), "{message:?} lacks {cause:?}");
}

/// Those of `paths` that `format` loads, from first to last, each with its priority.
pub fn load_order<'a>(
    format: &dyn Format,
    sample: &[u8],
    paths: &[&'a str],
) -> Vec<(&'a str, u64)> {
    let folder = Path::new("/no/such/game");
    let open = |path: &&str| {
        let source = Source::memory(folder.join(path).to_str().unwrap(), sample);
        open(&source, &ReadOptions::default()).unwrap().0
    };
    let archives: Vec<Archive> = paths.iter().map(open).collect();
    let slots = format.load_order(folder, &Vec::from_iter(&archives));
    slots
        .iter()
        .map(|slot| (paths[slot.archive], slot.priority))
        .collect()
}
