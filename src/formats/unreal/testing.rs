//! The real packages of the corpus, for tests that need more than a mount shows.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::package::{MAGIC, Package, parts, zen};
use crate::Archives;
use crate::volume::{Argument, Options, Sources, Volume};

#[path = "../../../tests/it/harness/needs.rs"]
mod needs;

/// The files of one package, with the header first.
pub type PackageFiles = Vec<(String, Vec<u8>)>;

/// `None` if the test must be skipped.
pub fn corpus() -> Option<PathBuf> {
    needs::setting("PAKFS_CORPUS").map(PathBuf::from)
}

/// A game or an archive, by its path in the corpus.
pub fn open_volume(path: &str) -> Volume {
    let argument = Argument::parse(corpus().unwrap().join(path).as_os_str()).unwrap();
    let options = Options::default();
    Volume::open(Sources::open(&[argument], &options).unwrap(), &options).unwrap()
}

/// Each distinct package of the corpus, loose or in an archive, with where it was found.
pub fn real_packages() -> Option<&'static [(String, PackageFiles)]> {
    static ALL: LazyLock<Vec<(String, PackageFiles)>> =
        LazyLock::new(|| find_packages(&corpus().unwrap()));
    corpus().map(|_| ALL.as_slice())
}

fn find_packages(corpus: &Path) -> Vec<(String, PackageFiles)> {
    let entries = walkdir::WalkDir::new(corpus).sort_by_file_name();
    // The packages in the reports are generated, and have only what `deps` reads.
    let entries = entries
        .into_iter()
        .filter_entry(|it| it.file_name() != "reports");
    let entries = entries.map(Result::unwrap);
    let paths = Vec::from_iter(entries.filter(|it| it.file_type().is_file()));
    let paths = Vec::from_iter(paths.iter().map(|it| it.path().to_str().unwrap()));
    let read_key = |path: &&str| {
        let text = std::fs::read_to_string(path).ok()?;
        let key = hex::decode(text.trim().trim_start_matches("0x")).ok()?;
        <[u8; 32]>::try_from(key).ok()
    };
    let key_files = paths.iter().filter(|path| path.ends_with(".key"));
    let keys = Vec::from_iter(BTreeSet::from_iter(key_files.filter_map(read_key)));

    let mut packages = BTreeMap::<String, PackageFiles>::new();
    let mut add = |place: &str, path: &str, read: &dyn Fn() -> Option<Vec<u8>>| {
        if let Some((stem, _)) = parts::split(path)
            && let Some(bytes) = read()
        {
            let files = packages.entry(format!("{place}{stem}")).or_default();
            files.push((path.rsplit('/').next().unwrap().into(), bytes));
        }
    };
    for path in paths {
        add("", path, &|| std::fs::read(path).ok());
        // The corpus also has archives that are damaged on purpose.
        let is_archive = path.ends_with(".pak") || path.ends_with(".utoc");
        let Some(Ok(archives)) = is_archive.then(|| Archives::open([path], &keys)) else {
            continue;
        };
        for member in archives.paths() {
            add(&format!("{path}: "), &member, &|| {
                let mut bytes = Vec::new();
                archives.file(&member).ok()?.read_to_end(&mut bytes).ok()?;
                Some(bytes)
            });
        }
    }

    let mut seen = BTreeSet::new();
    let mut distinct = Vec::new();
    for (place, mut files) in packages {
        files.sort_by_key(|(name, _)| parts::split(name).unwrap().1);
        let header = &files[0].1;
        let is_package = header.starts_with(&MAGIC) || zen::is_zen(header);
        if is_package && seen.insert(files.clone()) {
            add_missing_exports(&mut files);
            distinct.push((place, files));
        }
    }
    distinct
}

/// Of some levels the corpus has only the header. Zeros stand for their exports.
fn add_missing_exports(files: &mut PackageFiles) {
    let [(name, bytes)] = &files[..] else { return };
    let header = Package::parse(&bytes.clone().into()).unwrap();
    if !header.is_zen() && header.stored.len() == bytes.len() {
        let size = header.exports_end().unwrap() as usize - bytes.len();
        let stem = parts::header_stem(name).unwrap();
        files.push((format!("{stem}.uexp"), vec![0; size]));
    }
}
