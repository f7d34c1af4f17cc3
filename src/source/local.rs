//! An archive on disk, held open so that deleting or replacing it changes nothing.
//!
//! Writing to it in place would change what is served. So every read is followed by a look at the
//! file's length and time, and once those have moved, all reads fail.

use std::fs::{File, Metadata};
use std::ops::Range;
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::SystemTime;

use memmap2::{Advice, Mmap};
use nix::sys::statfs::fstatfs;

use super::lease::{Holders, Lease, Refusal};
use crate::base::error::{Result, fail};

/// File systems on which any call may wait for a server, by their numbers in statfs(2).
const NETWORK_FILE_SYSTEMS: [u32; 7] = [
    0x6573_5546, // FUSE
    0x0000_6969, // NFS
    0xFF53_4D42, // CIFS
    0xFE53_4D42, // SMB2
    0x0102_1997, // 9P
    0x00C3_6400, // Ceph
    0x6B41_4653, // AFS
];

pub struct LocalFile {
    file: File,
    device_and_inode: (u64, u64),
    at_open: Stamp,
    has_changed: AtomicBool,
    is_on_a_server: bool,
    /// `None` on a file system that cannot map files.
    map: OnceLock<Option<Mmap>>,
    lease_holders: Holders,
}

/// A part of a mapped archive, which only the kernel may read.
pub struct Mapped<'a> {
    bytes: &'a [u8],
    _lease: Option<Lease<'a>>,
}

impl Mapped<'_> {
    /// # Safety
    ///
    /// The bytes must go to a system call untouched. If the file has shrunk, that call fails,
    /// where a read by this process would kill it with SIGBUS.
    pub unsafe fn for_kernel(&self) -> &[u8] {
        self.bytes
    }
}

impl LocalFile {
    pub fn open(path: &Path) -> Result<Self> {
        // Without the flag, opening a named pipe would wait for a writer.
        let file = File::options()
            .read(true)
            .custom_flags(libc::O_NONBLOCK)
            .open(path)?;
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            fail!(
                Unsupported,
                "not a regular file; save the archive to disk first"
            );
        }
        let file_system = fstatfs(&file).map(|found| found.filesystem_type().0 as u32);
        Ok(Self {
            file,
            device_and_inode: (metadata.dev(), metadata.ino()),
            at_open: Stamp::of(&metadata)?,
            has_changed: AtomicBool::new(false),
            is_on_a_server: file_system.is_ok_and(|kind| NETWORK_FILE_SYSTEMS.contains(&kind)),
            map: OnceLock::new(),
            lease_holders: Holders::default(),
        })
    }

    pub fn len(&self) -> u64 {
        self.at_open.len
    }

    pub fn modified(&self) -> SystemTime {
        self.at_open.modified
    }

    pub fn identity(&self) -> String {
        format!("{:?}", (self.device_and_inode, &self.at_open))
    }

    pub fn check_unchanged(&self) -> Result<()> {
        if self.has_changed.load(Relaxed) || Stamp::of(&self.file.metadata()?)? != self.at_open {
            self.has_changed.store(true, Relaxed);
            fail!(
                Io,
                "the archive has changed since it was opened; mount it again"
            );
        }
        Ok(())
    }

    pub fn fill(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        let read = self.file.read_exact_at(buffer, offset);
        // A write sets the time before it stores its bytes, so checking afterwards misses none.
        self.check_unchanged()?;
        Ok(read?)
    }

    /// Whether the kernel has `range` in its page cache.
    pub fn is_at_hand(&self, range: Range<u64>) -> bool {
        self.slice_of_mapping(range).is_some_and(is_resident)
    }

    /// Gives `None` where a plain read must do instead. If the file has changed, that read says so.
    pub fn mapped(&self, range: Range<u64>) -> Option<Mapped<'_>> {
        let bytes = self.slice_of_mapping(range.clone())?;
        // A page fault that waits for a stalled disk holds a lock that all threads need.
        if !is_resident(bytes) {
            return None;
        }
        // One call maps all the pages, which is quicker than a fault for each.
        let _ =
            self.mapping()?
                .advise_range(Advice::PopulateRead, range.start as usize, bytes.len());
        let lease = match Lease::take(&self.file, &self.lease_holders) {
            Ok(lease) => Some(lease),
            Err(Refusal::NotAllowed) => None,
            Err(Refusal::Writer) => return None,
        };
        // A mapping shows rewritten bytes, and zeros just past a new end of the file.
        self.check_unchanged().ok()?;
        Some(Mapped {
            bytes,
            _lease: lease,
        })
    }

    fn mapping(&self) -> Option<&Mmap> {
        if self.is_on_a_server {
            return None;
        }
        // SAFETY: the mapping leaves this module only as `Mapped`, which nobody reads.
        let map = self
            .map
            .get_or_init(|| unsafe { Mmap::map(&self.file) }.ok());
        map.as_ref()
    }

    fn slice_of_mapping(&self, range: Range<u64>) -> Option<&[u8]> {
        let start = usize::try_from(range.start).ok()?;
        let end = usize::try_from(range.end).ok()?;
        self.mapping()?.get(start..end)
    }
}

/// Whether every page of a part of a mapping is in memory.
fn is_resident(bytes: &[u8]) -> bool {
    // SAFETY: the call has no preconditions.
    let page_size = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    let into_page = bytes.as_ptr().addr() % page_size;
    let first_page = bytes.as_ptr().wrapping_sub(into_page);
    let len = into_page + bytes.len();
    let mut pages = vec![0_u8; len.div_ceil(page_size)];
    // SAFETY: the call reads none of the pages, and writes one byte for each into `pages`.
    let status = unsafe { libc::mincore(first_page.cast_mut().cast(), len, pages.as_mut_ptr()) };
    status == 0 && pages.iter().all(|page| page & 1 == 1)
}

/// The stamp leaves out the time of the last status change, which a rename or a deletion moves too.
#[derive(Debug, PartialEq)]
struct Stamp {
    len: u64,
    modified: SystemTime,
}

impl Stamp {
    fn of(metadata: &Metadata) -> Result<Self> {
        Ok(Self {
            len: metadata.len(),
            modified: metadata.modified()?,
        })
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn open_for_writing(path: &Path) -> std::io::Result<File> {
        File::options()
            .write(true)
            .custom_flags(libc::O_NONBLOCK)
            .open(path)
    }

    #[test]
    fn a_writer_is_kept_out_until_the_last_reply_is_done() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.pak");
        fs::write(&path, "content").unwrap();
        let file = LocalFile::open(&path).unwrap();

        let first = file.mapped(0..3).unwrap();
        let second = file.mapped(3..7).unwrap();
        drop(first);
        assert_eq!(
            open_for_writing(&path).unwrap_err().raw_os_error(),
            Some(libc::EAGAIN)
        );
        drop(second);

        let writer = open_for_writing(&path).unwrap();
        assert!(file.mapped(0..3).is_none());
        assert!(file.fill(0, &mut [0; 3]).is_ok());
        writer.set_len(5).unwrap();
        assert!(file.fill(0, &mut [0; 3]).is_err());
        drop(writer);
        assert!(file.mapped(0..3).is_none());
    }
}
