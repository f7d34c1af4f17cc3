//! The files that a writer packs, and where their bytes come from.

use std::cmp::Ordering;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::PathBuf;
use std::time::SystemTime;

use bytes::Bytes;

use crate::base::error::{Error, Result, fail};
use crate::base::{names, places};
use crate::formats::Files;
use crate::tree::Id;

/// How much of a file is held in memory at a time.
pub const PIECE: u64 = 1 << 20;

/// Orders two names.
type Compare = fn(&str, &str) -> Ordering;

/// A folder to pack, with its folders and files each in the order of their names.
#[derive(Default)]
pub struct InputFolder<'a> {
    /// The path from the top folder, with `/` between names. It is empty for the top folder.
    pub path: String,
    pub folders: Vec<InputFolder<'a>>,
    pub files: Vec<InputFile<'a>>,
}

#[derive(Clone)]
pub struct InputFile<'a> {
    pub path: String,
    pub content: Content<'a>,
}

#[derive(Clone)]
pub enum Content<'a> {
    Disk(DiskFile),
    Memory(Bytes),
    /// A file of the game that is being changed.
    Base(&'a dyn Files, Id),
}

/// A file on disk, as it was when its folder was scanned.
#[derive(Clone)]
pub struct DiskFile {
    pub location: PathBuf,
    pub size: u64,
    /// Its `ctime`, which no program can set back, and which a file renamed into its place lacks.
    pub changed: SystemTime,
}

impl<'a> InputFolder<'a> {
    /// Arranges `files` as a tree. `folders` need only name those that may hold no file.
    pub fn arrange(files: Vec<InputFile<'a>>, folders: Vec<String>) -> Self {
        Self::arrange_by(files, folders, names::compare)
    }

    /// Like [`Self::arrange`], but folders whose names differ in case stay apart.
    pub fn arrange_as_spelled(files: Vec<InputFile<'a>>, folders: Vec<String>) -> Self {
        Self::arrange_by(files, folders, |a, b| names::compare(a, b).then(a.cmp(b)))
    }

    fn arrange_by(files: Vec<InputFile<'a>>, folders: Vec<String>, compare: Compare) -> Self {
        let files = files
            .into_iter()
            .map(|file| (file.path, Some(file.content)));
        let folders = folders.into_iter().map(|path| (path, None));
        let mut items: Vec<_> = files.chain(folders).collect();
        // Files whose names differ only in case keep their order.
        items.sort_by(|a, b| {
            let by_folder = compare_paths(folder_of(a), folder_of(b), compare);
            by_folder.then_with(|| names::compare(name(&a.0), name(&b.0)))
        });

        let mut top = Self::default();
        for (path, content) in items {
            match content {
                Some(content) => top
                    .enter(parent(&path), compare)
                    .add_file(name(&path), content),
                None => drop(top.enter(&path, compare)),
            }
        }
        top
    }

    /// Finds or adds the folder at `path`. Paths come in order, so it can only be the last one.
    fn enter(&mut self, path: &str, compare: Compare) -> &mut Self {
        let mut folder = self;
        for wanted in path.split_terminator('/') {
            let is_wanted = |last: &Self| compare(name(&last.path), wanted).is_eq();
            if !folder.folders.last().is_some_and(is_wanted) {
                folder.folders.push(Self {
                    path: join(&folder.path, wanted),
                    ..Self::default()
                });
            }
            let last = folder.folders.len() - 1;
            folder = &mut folder.folders[last];
        }
        folder
    }

    fn add_file(&mut self, name: &str, content: Content<'a>) {
        let path = join(&self.path, name);
        self.files.push(InputFile { path, content });
    }

    /// This folder, then all below it.
    pub fn all_folders(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let folder = pending.pop()?;
            pending.extend(folder.folders.iter().rev());
            Some(folder)
        })
    }

    pub fn all_files(&self) -> impl Iterator<Item = &InputFile<'a>> {
        self.all_folders().flat_map(|folder| &folder.files)
    }

    pub fn empty_folders(&self) -> impl Iterator<Item = &Self> {
        let below = self.all_folders().skip(1);
        below.filter(|folder| folder.folders.is_empty() && folder.files.is_empty())
    }

    /// The bytes of all files together.
    pub fn size(&self) -> u64 {
        let sizes = self.all_files().map(InputFile::size);
        sizes.fold(0, u64::saturating_add)
    }

    /// Refuses an archive that, with `overhead` for its header and table, is too large for 32 bits.
    pub fn check_fits_u32(&self, overhead: usize) -> Result<()> {
        let mut total = overhead as u64;
        for file in self.all_files() {
            total = total.saturating_add(file.size());
            if total > u32::MAX.into() {
                fail!(
                    Unsupported,
                    "{}: with this file the archive passes 4 GiB, the most that this format can hold",
                    file.path
                );
            }
        }
        Ok(())
    }
}

impl InputFile<'_> {
    pub fn size(&self) -> u64 {
        self.content.size()
    }

    /// The ranges in which to read the file. An empty file has one, so that it is checked too.
    pub fn pieces(&self) -> impl Iterator<Item = Range<u64>> + use<> {
        let size = self.size();
        let starts = (0..size.max(1)).step_by(PIECE as usize);
        starts.map(move |start| start..size.min(start.saturating_add(PIECE)))
    }

    pub fn read(&self, range: Range<u64>) -> Result<Bytes> {
        let bytes = self.content.read(range);
        bytes.map_err(|error| error.about(&self.path))
    }
}

impl Content<'_> {
    pub fn size(&self) -> u64 {
        match self {
            Self::Disk(file) => file.size,
            Self::Memory(bytes) => bytes.len() as u64,
            Self::Base(files, id) => files.size(*id),
        }
    }

    /// Reads a range within the file, and fails if the file has changed since it was scanned.
    pub fn read(&self, range: Range<u64>) -> Result<Bytes> {
        match self {
            Self::Disk(file) => file.read(range).map_err(Error::from),
            Self::Memory(bytes) => Ok(bytes.slice(range.start as usize..range.end as usize)),
            Self::Base(files, id) => files.read(*id, range.start, range.end - range.start),
        }
    }
}

impl DiskFile {
    fn read(&self, range: Range<u64>) -> io::Result<Bytes> {
        let has_changed =
            || io::Error::other("the file changed while it was being packed; pack again");
        // Opening must not wait if a pipe has taken the file's place.
        let opened = File::options()
            .read(true)
            .custom_flags(libc::O_NONBLOCK)
            .open(&self.location);
        let file = places::unless_missing(opened)?.ok_or_else(has_changed)?;
        let mut bytes = vec![0; (range.end - range.start) as usize];
        let outcome = file.read_exact_at(&mut bytes, range.start);

        let now = file.metadata()?;
        if now.len() != self.size || places::changed_at(&now) != self.changed {
            return Err(has_changed());
        }
        outcome.map(|()| bytes.into())
    }
}

/// The last component of a path.
pub fn name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// All but the last component of a path.
pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() {
        return name.to_owned();
    }
    format!("{folder}/{name}")
}

/// The folder that a file lies in, or the folder itself.
fn folder_of<'i>((path, content): &'i (String, Option<Content>)) -> &'i str {
    if content.is_some() {
        parent(path)
    } else {
        path
    }
}

/// Compares name by name, so that all under one folder stays together.
fn compare_paths(a: &str, b: &str, compare: Compare) -> Ordering {
    let pairs = a.split('/').zip(b.split('/'));
    let mut orders = pairs.map(|(a, b)| compare(a, b));
    let by_depth = || a.split('/').count().cmp(&b.split('/').count());
    orders.find(|order| order.is_ne()).unwrap_or_else(by_depth)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::MemoryFiles;
    use crate::formats::packing::testing::folder;

    #[test]
    fn a_folder_stays_together_whatever_its_spelling_and_its_neighbours() {
        let top = folder(&[("a/z", ""), ("a.b/c", ""), ("A/b", ""), ("top", "")]);
        let paths: Vec<_> = top.all_files().map(|file| &file.path).collect();
        assert_eq!(paths, ["top", "A/b", "A/z", "a.b/c"]);
    }

    #[test]
    fn only_folders_with_nothing_in_them_are_empty() {
        let top = InputFolder::arrange(Vec::new(), vec!["a/b".into(), "a".into(), "c".into()]);
        let paths: Vec<_> = top.empty_folders().map(|folder| &folder.path).collect();
        assert_eq!(paths, ["a/b", "c"]);
    }

    #[test]
    fn a_file_that_was_replaced_is_refused_even_with_the_same_size_and_time() {
        let folder = tempfile::tempdir().unwrap();
        let location = folder.path().join("a");
        let save = |text: &str| {
            std::fs::write(&location, text).unwrap();
            let saved = File::open(&location).unwrap();
            saved.set_modified(SystemTime::UNIX_EPOCH).unwrap();
            places::changed_at(&saved.metadata().unwrap())
        };
        let file = DiskFile {
            location: location.clone(),
            size: 3,
            changed: save("old"),
        };
        assert_eq!(file.read(0..3).unwrap(), "old");
        // The clock of a file system may take a moment to tick.
        while save("new") == file.changed {}
        let is_refused = || file.read(0..3).unwrap_err().to_string().ends_with("again");
        assert!(is_refused());
        std::fs::remove_file(&location).unwrap();
        assert!(is_refused());
    }

    #[test]
    fn a_file_of_the_base_is_read_in_pieces() {
        let base = MemoryFiles::new(&[("a", vec![7; PIECE as usize + 2])]);
        let file = InputFile {
            path: "a".into(),
            content: Content::Base(&base, base.id("a")),
        };
        let pieces: Vec<_> = file.pieces().collect();
        assert_eq!(pieces, [0..PIECE, PIECE..PIECE + 2]);
        assert_eq!(file.read(PIECE..PIECE + 2).unwrap()[..], [7, 7]);
    }
}
