//! Reading archives from another program, without a mount.

use std::ffi::OsStr;
use std::io::{self, Read, Seek, SeekFrom};

use bytes::{Buf, Bytes};

use crate::base::error::{Error, Kind};
use crate::codec::Key;
use crate::formats::ReadOptions;
use crate::tree::ROOT;
use crate::volume::{Argument, Item, Options, Sources, Volume};

/// The least that a [`File`] takes from its archive at a time.
const BUFFER: u64 = 64 << 10;

/// Archives as one tree, just as a mount shows them.
///
/// ```
/// use std::io::Read;
///
/// # let folder = tempfile::tempdir()?;
/// # let game = folder.path();
/// # let pak = [&b"PACK\x0e\0\0\0\x40\0\0\0hi"[..], b"a", &[0; 55], b"\x0c\0\0\0\x02\0\0\0"];
/// # std::fs::write(game.join("pak0.pak"), pak.concat())?;
/// let archives = pakfs::Archives::open([game], &[])?;
/// for path in archives.paths() {
///     let mut content = Vec::new();
///     archives.file(&path)?.read_to_end(&mut content)?;
///     println!("{path}: {} bytes", content.len());
/// }
/// # assert_eq!(std::io::read_to_string(archives.file("a")?)?, "hi");
/// # Ok::<(), std::io::Error>(())
/// ```
///
/// # Errors
///
/// An error's message names its cause, and its kind is one of these where one fits:
///
/// | [`io::ErrorKind`] | Cause |
/// |---|---|
/// | `NotFound` | There is no such archive, path or asset |
/// | `PermissionDenied` | A key is missing or wrong |
/// | `InvalidData` | An archive or a member is damaged |
/// | `Unsupported` | A format, version or codec is unknown, or a limit is passed |
///
/// Warnings go to the `log` crate.
pub struct Archives {
    volume: Volume,
}

impl Archives {
    /// Each of `archives` is a file, a game's folder, a URL or `@LIST`, and later ones win.
    /// Those that are encrypted find their own among the AES `keys`.
    pub fn open(
        archives: impl IntoIterator<Item = impl AsRef<OsStr>>,
        keys: &[[u8; 32]],
    ) -> io::Result<Self> {
        let mut arguments = Vec::new();
        for archive in archives {
            arguments.push(Argument::parse(archive.as_ref()).map_err(to_io)?);
        }
        let options = Options {
            read: ReadOptions {
                keys: keys.iter().copied().map(Key).collect(),
                ..ReadOptions::default()
            },
            ..Options::default()
        };
        let sources = Sources::open(&arguments, &options).map_err(to_io)?;
        let volume = Volume::open(sources, &options).map_err(to_io)?;
        Ok(Self { volume })
    }

    /// The path of every file, with `/` between its names.
    pub fn paths(&self) -> impl Iterator<Item = String> {
        let tree = &self.volume.tree;
        tree.files().map(|file| tree.path(file))
    }

    /// Opens the file at `path`, which may be in any case of letters.
    pub fn file(&self, path: &str) -> io::Result<File<'_>> {
        let tree = &self.volume.tree;
        let Some(id) = tree.find(ROOT, path).filter(|&id| !tree.is_folder(id)) else {
            return Err(io::Error::new(
                io::ErrorKind::NotFound,
                format!("{path}: no such file"),
            ));
        };
        Ok(File {
            volume: &self.volume,
            item: Item::Node(id),
            size: self.volume.size(id),
            position: 0,
            buffer: Bytes::new(),
        })
    }

    /// The sorted paths of all that an asset needs, however indirectly, its own files included.
    ///
    /// `asset` is a path, or a name such as `/Game/Maps/Port`. What is in no archive is left out.
    pub fn dependencies(&self, asset: &str) -> io::Result<Vec<String>> {
        let asset = self.volume.find_asset(asset).map_err(to_io)?;
        let needed = self.volume.dependencies(&[asset]);
        if let Some(error) = needed.unknown.into_iter().next() {
            return Err(to_io(error));
        }
        let tree = &self.volume.tree;
        let mut paths: Vec<String> = needed.files.into_iter().map(|id| tree.path(id)).collect();
        paths.sort();
        Ok(paths)
    }
}

/// A file of some [`Archives`]. It is buffered, and seeking to its end gives its size.
pub struct File<'a> {
    volume: &'a Volume,
    item: Item,
    size: u64,
    position: u64,
    /// Bytes that start at `position`.
    buffer: Bytes,
}

impl Read for File<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.buffer.is_empty() {
            let len = BUFFER.max(out.len() as u64);
            let pieces = self
                .volume
                .read(self.item, self.position, len)
                .map_err(to_io)?;
            self.buffer = pieces.concat().into();
        }
        let len = out.len().min(self.buffer.len());
        self.buffer.copy_to_slice(&mut out[..len]);
        self.position += len as u64;
        Ok(len)
    }
}

impl Seek for File<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(distance) => self.position.checked_add_signed(distance),
            SeekFrom::End(distance) => self.size.checked_add_signed(distance),
        };
        let position = position.ok_or(io::ErrorKind::InvalidInput)?;
        match position.checked_sub(self.position) {
            Some(distance) if distance <= self.buffer.len() as u64 => {
                self.buffer.advance(distance as usize)
            }
            _ => self.buffer.clear(),
        }
        self.position = position;
        Ok(position)
    }
}

fn to_io(error: Error) -> io::Error {
    let kind = match error.kind {
        Kind::NotFound | Kind::NoSuchAsset => io::ErrorKind::NotFound,
        Kind::KeyMissing | Kind::WrongKey => io::ErrorKind::PermissionDenied,
        Kind::Damaged | Kind::PartlyDamaged | Kind::HashMismatch => io::ErrorKind::InvalidData,
        Kind::Unsupported | Kind::Foreign => io::ErrorKind::Unsupported,
        _ => io::ErrorKind::Other,
    };
    io::Error::new(kind, error)
}
