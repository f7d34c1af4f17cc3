//! Answers the kernel's calls from the volume, with one method for each call.
//!
//! Quick work is done on the thread that received the call, and slow work on another.

use std::ffi::OsStr;
use std::io;
use std::sync::{Arc, OnceLock};

use fuser::{
    Errno, FileHandle, Filesystem, FopenFlags, INodeNo, InitFlags, KernelConfig, LockOwner,
    OpenFlags, ReplyAttr, ReplyData, ReplyDirectory, ReplyDirectoryPlus, ReplyEntry, ReplyOpen,
    ReplyStatfs, Request, RequestId,
};

use super::metadata::{DirEntry, Metadata, SECTOR, Totals};
use super::options::Options;
use super::read_ahead::ReadAhead;
use super::reply;
use super::slow_requests::SlowRequests;
use crate::base::error::Result;
use crate::base::names;
use crate::volume::{Inode, Item, Volume};

/// The fewest bytes that a name takes in a listing, and in one with attributes.
pub const SMALLEST_ENTRY: usize = 32;
pub const SMALLEST_ENTRY_PLUS: usize = 160;

pub struct Adapter {
    pub volume: Arc<Volume>,
    metadata: Metadata,
    pub options: Options,
    pub slow_requests: SlowRequests,
    pub read_ahead: ReadAhead,
    /// The features that the kernel offers.
    kernel: InitFlags,
    totals: OnceLock<Totals>,
}

impl Filesystem for Adapter {
    fn init(&mut self, _: &Request, config: &mut KernelConfig) -> io::Result<()> {
        self.kernel = config.capabilities();
        let wanted = InitFlags::FUSE_DO_READDIRPLUS
            | InitFlags::FUSE_CACHE_SYMLINKS
            | InitFlags::FUSE_PARALLEL_DIROPS;
        // None of these is needed for correct answers.
        let _ = config.add_capabilities(wanted & self.kernel);
        let _ = config.set_max_background(1024);
        Ok(())
    }

    fn read(
        &self,
        request: &Request,
        number: INodeNo,
        _: FileHandle,
        offset: u64,
        len: u32,
        _: OpenFlags,
        _: Option<LockOwner>,
        reply: ReplyData,
    ) {
        let Some(Inode::Listed(item)) = self.metadata.inode(number) else {
            return reply.error(Errno::EINVAL);
        };
        #[cfg(debug_assertions)]
        panic_for_the_tests(&self.volume.name(item));
        let len = u64::from(len);

        let delay = self.read_ahead.note_read(item, offset, request.pid());
        if delay.is_none() {
            if let Some(mapped) = self.volume.mapped(item, offset, len) {
                // SAFETY: fuser hands the slice to `writev` as it is.
                return reply.data(unsafe { mapped.for_kernel() });
            }
            if self.volume.is_quick(item, offset, len) {
                return reply::data(reply, self.volume.read(item, offset, len));
            }
        }
        let volume = Arc::clone(&self.volume);
        let work = move || volume.read(item, offset, len);
        self.slow_requests
            .answer(request, delay, work, reply, reply::data);
    }

    fn lookup(&self, request: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEntry) {
        if name.len() > names::LONGEST {
            return reply.error(Errno::ENAMETOOLONG);
        }
        let Some(inode) = self.child(parent, name) else {
            return reply::entry(reply, Ok(None));
        };
        let folder = self.folder(parent);
        let delay = folder.and_then(|folder| self.read_ahead.note_lookup(folder, request.pid()));
        if delay.is_none() && !is_view(inode) {
            return reply::entry(reply, self.metadata.attr(inode));
        }
        let metadata = self.metadata.clone();
        let work = move || metadata.attr(inode);
        self.slow_requests
            .answer(request, delay, work, reply, reply::entry);
    }

    fn getattr(&self, request: &Request, number: INodeNo, _: Option<FileHandle>, reply: ReplyAttr) {
        let Some(inode) = self.metadata.inode(number) else {
            return reply.error(Errno::ENOENT);
        };
        if !is_view(inode) {
            return reply::attr(reply, self.metadata.attr(inode));
        }
        let metadata = self.metadata.clone();
        let work = move || metadata.attr(inode);
        self.slow_requests
            .answer(request, None, work, reply, reply::attr);
    }

    fn readlink(&self, _: &Request, number: INodeNo, reply: ReplyData) {
        match self.metadata.inode(number) {
            _ if self.options.no_follow => reply.error(Errno::ELOOP),
            Some(Inode::Link(item)) => reply.data(self.volume.name(item).as_bytes()),
            _ => reply.error(Errno::EINVAL),
        }
    }

    fn readdir(
        &self,
        request: &Request,
        number: INodeNo,
        _: FileHandle,
        position: u64,
        reply: ReplyDirectory,
    ) {
        let most = reply.remaining_capacity() / SMALLEST_ENTRY;
        self.list(request, number, position, most, reply, reply::directory);
    }

    fn readdirplus(
        &self,
        request: &Request,
        number: INodeNo,
        _: FileHandle,
        position: u64,
        reply: ReplyDirectoryPlus,
    ) {
        let most = reply.remaining_capacity() / SMALLEST_ENTRY_PLUS;
        self.list(
            request,
            number,
            position,
            most,
            reply,
            reply::directory_plus,
        );
    }

    /// ENOSYS tells a kernel that can do without this call never to make it again, and to keep pages.
    fn open(&self, _: &Request, _: INodeNo, _: OpenFlags, _: bool, reply: ReplyOpen) {
        if self.kernel.contains(InitFlags::FUSE_NO_OPEN_SUPPORT) {
            return reply.error(Errno::ENOSYS);
        }
        reply.opened(FileHandle(0), FopenFlags::FOPEN_KEEP_CACHE);
    }

    /// ENOSYS tells the kernel never to make this call again either, and to keep listings.
    fn opendir(&self, _: &Request, _: INodeNo, _: OpenFlags, reply: ReplyOpen) {
        if self.kernel.contains(InitFlags::FUSE_NO_OPENDIR_SUPPORT) {
            return reply.error(Errno::ENOSYS);
        }
        reply.opened(
            FileHandle(0),
            FopenFlags::FOPEN_KEEP_CACHE | FopenFlags::FOPEN_CACHE_DIR,
        );
    }

    fn statfs(&self, _: &Request, _: INodeNo, reply: ReplyStatfs) {
        let totals = self.totals.get_or_init(|| self.metadata.totals());
        let sectors = totals.bytes.div_ceil(SECTOR);
        let sector = SECTOR as u32;
        let longest_name = names::LONGEST as u32;
        reply.statfs(sectors, 0, 0, totals.files, 0, sector, longest_name, sector);
    }

    fn interrupt(&self, _: &Request, id: RequestId) -> Result<(), Errno> {
        self.slow_requests.interrupt(id);
        Ok(())
    }
}

impl Adapter {
    pub fn new(volume: Arc<Volume>, read_ahead: ReadAhead, options: Options) -> Self {
        Self {
            metadata: Metadata::new(Arc::clone(&volume), options),
            read_ahead,
            volume,
            options,
            slow_requests: SlowRequests::new(),
            kernel: InitFlags::empty(),
            totals: OnceLock::new(),
        }
    }

    /// Whether a name is that of a view, if that view exists.
    pub fn may_be_view(&self, parent: INodeNo, name: &OsStr) -> bool {
        self.child(parent, name).is_some_and(is_view)
    }

    fn folder(&self, number: INodeNo) -> Option<Item> {
        match self.metadata.inode(number)? {
            Inode::Listed(item) if self.volume.is_folder(item) => Some(item),
            _ => None,
        }
    }

    fn child(&self, parent: INodeNo, name: &OsStr) -> Option<Inode> {
        self.volume.lookup(self.folder(parent)?, name.to_str()?)
    }

    /// Has `send` reply with up to `most` names that follow `position` in a folder.
    fn list<Reply: Send + 'static>(
        &self,
        request: &Request,
        number: INodeNo,
        position: u64,
        most: usize,
        reply: Reply,
        send: fn(Reply, Result<Vec<DirEntry>>),
    ) {
        let Some(folder) = self.folder(number) else {
            // The kernel lists only folders. A reply that is dropped answers EIO.
            return;
        };
        let delay = self
            .read_ahead
            .note_listing(folder, position, request.pid());
        if delay.is_none() && !self.volume.has_views() {
            return send(reply, self.metadata.list(folder, position, most));
        }
        let metadata = self.metadata.clone();
        let work = move || metadata.list(folder, position, most);
        self.slow_requests.answer(request, delay, work, reply, send);
    }
}

/// A view's attributes are slow to get, since its size is known only from reading its original.
fn is_view(inode: Inode) -> bool {
    let (Inode::Listed(item) | Inode::Link(item)) = inode;
    matches!(item, Item::View(_))
}

/// No known input makes a request panic, so the test of what happens then needs a way to ask.
#[cfg(debug_assertions)]
fn panic_for_the_tests(name: &str) {
    static NAME: std::sync::LazyLock<Option<String>> =
        std::sync::LazyLock::new(|| std::env::var("PAKFS_TEST_PANIC").ok());
    assert!(NAME.as_deref() != Some(name), "a test asked for this");
}
