//! Gives the kernel the attributes of many files again, after they were read ahead.
//!
//! In a writable mount, the kernel takes a file's access time for unknown once it has read the file,
//! even with `noatime`. A program that then calls `fstat`, as most do, would wait for a round trip
//! after all. One listing brings the attributes of hundreds of files, but the kernel would answer it
//! from its cache. So we list from a position that no listing has, and that names the first file.

use std::fs::File;
use std::io;
use std::ops::RangeInclusive;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use nix::dir::Dir;
use nix::fcntl::{OFlag, openat};
use nix::sys::stat::Mode;
use nix::unistd::{Whence, lseek};

use crate::tree::Id;

const FIRST_POSITION: u64 = 1 << 62;

pub struct Refresh {
    pub folder: PathBuf,
    pub files: RangeInclusive<Id>,
    pub last_name: String,
    pub last_size: u64,
}

impl Refresh {
    pub fn run(&self, top: &File) -> io::Result<()> {
        let flags = OFlag::O_RDONLY | OFlag::O_NOFOLLOW;
        let folder = openat(top, &self.folder, flags | OFlag::O_DIRECTORY, Mode::empty())?;
        // Reads are answered about in order, so this waits until all the files have arrived.
        let last = openat(&folder, self.last_name.as_str(), flags, Mode::empty())?;
        File::from(last).read_at(&mut [0], self.last_size.saturating_sub(1))?;

        let position = position_of(*self.files.start());
        lseek(&folder, position as _, Whence::SeekSet)?;
        let count = self.files.clone().count();
        for entry in Dir::from_fd(folder)?.iter().take(count) {
            entry?;
        }
        Ok(())
    }
}

/// Gives the position at which a listing has the game's files from `file` on, and no views.
pub fn position_of(file: Id) -> u64 {
    FIRST_POSITION + u64::from(file)
}

/// Gives the file that a position from [`position_of`] stands for.
pub fn file_at(position: u64) -> Option<Id> {
    position.checked_sub(FIRST_POSITION)?.try_into().ok()
}
