//! Bytes at an offset: from a mapped file, over HTTP through the download cache, or from memory.

mod lease;
mod local;
mod location;
pub mod remote;
mod sibling;
pub mod steam;

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use bytes::Bytes;

use crate::base::error::{Result, fail};
use local::LocalFile;
pub use local::Mapped;
pub use location::Location;
use remote::{Network, RemoteFile};
pub use sibling::find_in_any_case;

/// An open file. A clone shares it.
#[derive(Clone)]
pub struct Source {
    pub location: Location,
    storage: Storage,
}

#[derive(Clone)]
enum Storage {
    Local(Arc<LocalFile>),
    Remote(Arc<RemoteFile>),
    /// Tests give the file's own bytes, and its siblings by name.
    #[cfg_attr(not(any(test, fuzzing)), allow(dead_code))]
    Memory(Bytes, Arc<BTreeMap<String, Bytes>>),
}

impl Source {
    pub fn open(location: &Location, network: &Arc<Network>) -> Result<Self> {
        match location {
            Location::Path(path) => Self::local(path),
            Location::Url(address) => RemoteFile::open(network, address).map(Self::of_remote),
        }
    }

    pub fn local(path: &Path) -> Result<Self> {
        Ok(Self {
            location: Location::Path(path.to_owned()),
            storage: Storage::Local(Arc::new(LocalFile::open(path)?)),
        })
    }

    #[cfg(any(test, fuzzing))]
    pub fn memory(name: &str, bytes: &[u8]) -> Self {
        Self::memory_with_siblings(&[(name, bytes)])
    }

    /// The first of `files`, with the others as its siblings.
    #[cfg(any(test, fuzzing))]
    pub fn memory_with_siblings(files: &[(&str, &[u8])]) -> Self {
        let copy =
            |&(name, bytes): &(&str, &[u8])| (name.to_owned(), Bytes::copy_from_slice(bytes));
        let siblings = Arc::new(files.iter().map(copy).collect());
        Self::in_memory(files[0].0, &siblings).unwrap()
    }

    fn in_memory(name: &str, files: &Arc<BTreeMap<String, Bytes>>) -> Option<Self> {
        Some(Self {
            location: Location::Path(name.into()),
            storage: Storage::Memory(files.get(name)?.clone(), Arc::clone(files)),
        })
    }

    fn of_remote(file: RemoteFile) -> Self {
        Self {
            location: Location::Url(file.address().clone()),
            storage: Storage::Remote(Arc::new(file)),
        }
    }

    /// The file at a path from this one's folder, if there is one. On disk, case is ignored.
    pub fn sibling(&self, path: &str) -> Result<Option<Self>> {
        let opened = match &self.storage {
            Storage::Local(_) => {
                let folder = self.location.path().and_then(Path::parent);
                let found = find_in_any_case(folder.unwrap_or(Path::new("")), path);
                found.and_then(|found| found.as_deref().map(Self::local).transpose())
            }
            Storage::Remote(file) => file.sibling(path).map(|file| file.map(Self::of_remote)),
            Storage::Memory(_, files) => Ok(Self::in_memory(path, files)),
        };
        opened.map_err(|error| error.about(path))
    }

    pub fn len(&self) -> u64 {
        match &self.storage {
            Storage::Local(file) => file.len(),
            Storage::Remote(file) => file.len(),
            Storage::Memory(bytes, _) => bytes.len() as u64,
        }
    }

    pub fn modified(&self) -> SystemTime {
        match &self.storage {
            Storage::Local(file) => file.modified(),
            Storage::Remote(file) => file.modified(),
            Storage::Memory(..) => SystemTime::UNIX_EPOCH,
        }
    }

    /// Text that differs between two files, and between two versions of one.
    pub fn identity(&self) -> String {
        match &self.storage {
            Storage::Local(file) => file.identity(),
            Storage::Remote(file) => file.identity().to_owned(),
            Storage::Memory(..) => self.location.shown(),
        }
    }

    pub fn remote(&self) -> Option<&Arc<RemoteFile>> {
        match &self.storage {
            Storage::Remote(file) => Some(file),
            _ => None,
        }
    }

    /// Fails once a local file has been written to. A remote one is checked at each download.
    pub fn check_unchanged(&self) -> Result<()> {
        match &self.storage {
            Storage::Local(file) => file.check_unchanged(),
            _ => Ok(()),
        }
    }

    /// Whether reading `range` waits for no disk and no network.
    pub fn is_at_hand(&self, range: Range<u64>) -> bool {
        match &self.storage {
            Storage::Local(file) => file.is_at_hand(range),
            Storage::Remote(_) => false,
            Storage::Memory(..) => true,
        }
    }

    /// `range` without a copy, if it is at hand in a local file that nobody is writing to.
    pub fn mapped(&self, range: Range<u64>) -> Option<Mapped<'_>> {
        match &self.storage {
            Storage::Local(file) => file.mapped(range),
            _ => None,
        }
    }

    pub fn contains(&self, offset: u64, len: u64) -> bool {
        offset.checked_add(len).is_some_and(|end| end <= self.len())
    }

    /// Whether the file has just these bytes at `offset`.
    pub fn has_at(&self, offset: u64, bytes: &[u8]) -> Result<bool> {
        let len = bytes.len() as u64;
        Ok(self.contains(offset, len) && self.read(offset, len)? == bytes)
    }

    pub fn read(&self, offset: u64, len: u64) -> Result<Vec<u8>> {
        if !self.contains(offset, len) {
            fail!(
                Damaged,
                "the archive is damaged or cut short: {len} bytes are needed at byte {offset}, and it has {}",
                self.len()
            );
        }
        let Ok(len) = usize::try_from(len) else {
            fail!(OutOfResources, "{len} bytes do not fit in memory");
        };
        let mut bytes = vec![0; len];
        self.fill(offset, &mut bytes)?;
        Ok(bytes)
    }

    /// Streams `range`, for a table that is large or has no stated length.
    pub fn reader(&self, range: Range<u64>) -> io::BufReader<impl Read> {
        const CHUNK: u64 = 256 << 10;
        let range = range.start..range.end.min(self.len());
        let capacity = CHUNK.min(range.end.saturating_sub(range.start));
        let reader = Reader {
            source: self,
            range,
        };
        io::BufReader::with_capacity(capacity as usize, reader)
    }

    /// Fills `buffer` from `offset`. The caller has checked that the file is long enough.
    fn fill(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        match &self.storage {
            Storage::Local(file) => file.fill(offset, buffer),
            Storage::Remote(file) => file.fill(offset, buffer),
            Storage::Memory(bytes, _) => {
                let mut rest = bytes.get(offset as usize..).unwrap_or_default();
                Ok(rest.read_exact(buffer)?)
            }
        }
    }
}

struct Reader<'a> {
    source: &'a Source,
    range: Range<u64>,
}

impl Read for Reader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let left = self.range.end.saturating_sub(self.range.start);
        let len = left.min(buffer.len() as u64);
        let filled = self
            .source
            .fill(self.range.start, &mut buffer[..len as usize]);
        filled.map_err(io::Error::other)?;
        self.range.start += len;
        Ok(len as usize)
    }
}
