//! One method for each call of the kernel to a writable mount.
//!
//! `create` is not offered, so the kernel makes a file with `mknod` and opens it by itself. It also
//! does locks and `copy_file_range` by itself, and refuses `fallocate` and `O_TMPFILE`.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::SystemTime;

use fuser::{
    BsdFileFlags, Errno, FileHandle, Filesystem, INodeNo, InitFlags, KernelConfig, LockOwner,
    OpenFlags, Owner, RenameFlags, ReplyAttr, ReplyData, ReplyDirectory, ReplyDirectoryPlus,
    ReplyEmpty, ReplyEntry, ReplyOpen, ReplyStatfs, ReplyWrite, Request, RequestId, TimeOrNow,
    WriteFlags,
};
use nix::sys::time::TimeSpec;

use super::dispatch::{Pace, Writable, place};
use super::replies::{self, Replies, errno};
use crate::base::names;
use crate::changes::{Failure, New, Update};
use crate::fuse::adapter::{SMALLEST_ENTRY, SMALLEST_ENTRY_PLUS};
use crate::volume::Item;

impl Filesystem for Writable {
    fn init(&mut self, request: &Request, config: &mut KernelConfig) -> io::Result<()> {
        // The kernel then drops the pages of a saved file that was edited in the folder itself.
        let _ = config.add_capabilities(InitFlags::FUSE_AUTO_INVAL_DATA);
        self.game.init(request, config)
    }

    fn lookup(&self, request: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEntry) {
        let pace = self.pace_of_attributes(self.game.may_be_view(parent, name));
        let place = place(parent, name);
        let asked = name.to_string_lossy().into_owned();
        let caller = request.pid();
        self.look(
            request,
            pace,
            reply,
            move |changes, cache| {
                let place = place?;
                let found = changes.lookup(place.folder, &place.name)?;
                let (name, stat) = found.ok_or(nix::Error::ENOENT)?;
                cache.wait_until_settled(stat.number, caller);
                Ok::<_, Failure>((name, stat))
            },
            move |replies, reply, found| replies.entry(reply, &asked, found),
        );
    }

    fn forget(&self, _: &Request, number: INodeNo, count: u64) {
        if self.replies.references.remove(number.0, count) {
            self.changes.forget(number.0);
        }
    }

    fn getattr(&self, request: &Request, number: INodeNo, _: Option<FileHandle>, reply: ReplyAttr) {
        let is_view = matches!(self.changes.unchanged(number.0), Some(Item::View(_)));
        let caller = request.pid();
        self.look(
            request,
            self.pace_of_attributes(is_view),
            reply,
            move |changes, cache| {
                cache.wait_until_settled(number.0, caller);
                changes.stat(number.0)
            },
            Replies::attr,
        );
    }

    fn read(
        &self,
        request: &Request,
        number: INodeNo,
        file: FileHandle,
        offset: u64,
        len: u32,
        flags: OpenFlags,
        owner: Option<LockOwner>,
        reply: ReplyData,
    ) {
        if self.changes.unchanged(number.0).is_some() {
            let game = &self.game;
            return game.read(request, number, file, offset, len, flags, owner, reply);
        }
        self.look(
            request,
            Pace::OnAnotherThread(None),
            reply,
            move |changes, _| changes.read(number.0, offset, len as usize),
            |_, reply, bytes| match bytes {
                Ok(bytes) => reply.data(&bytes),
                Err(failure) => reply.error(errno(failure)),
            },
        );
    }

    fn readlink(&self, _: &Request, number: INodeNo, reply: ReplyData) {
        match self.changes.read_link(number.0) {
            _ if self.game.options.no_follow => reply.error(Errno::ELOOP),
            Ok(target) => reply.data(target.as_os_str().as_bytes()),
            Err(failure) => reply.error(errno(failure)),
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
        self.list(request, number, position, most, reply, Replies::directory);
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
        let send = Replies::directory_plus;
        self.list(request, number, position, most, reply, send);
    }

    fn open(
        &self,
        request: &Request,
        number: INodeNo,
        flags: OpenFlags,
        _: bool,
        reply: ReplyOpen,
    ) {
        self.game.open(request, number, flags, false, reply);
    }

    fn opendir(&self, request: &Request, number: INodeNo, flags: OpenFlags, reply: ReplyOpen) {
        self.game.opendir(request, number, flags, reply);
    }

    /// File managers look at the free space before they copy.
    fn statfs(&self, _: &Request, _: INodeNo, reply: ReplyStatfs) {
        match self.changes.space() {
            Ok(disk) => reply.statfs(
                disk.blocks(),
                disk.blocks_free(),
                disk.blocks_available(),
                disk.files(),
                disk.files_free(),
                disk.block_size() as u32,
                names::LONGEST as u32,
                disk.fragment_size() as u32,
            ),
            Err(failure) => reply.error(errno(failure)),
        }
    }

    fn interrupt(&self, request: &Request, id: RequestId) -> Result<(), Errno> {
        self.game.interrupt(request, id)
    }

    fn write(
        &self,
        request: &Request,
        number: INodeNo,
        _: FileHandle,
        offset: u64,
        bytes: &[u8],
        _: WriteFlags,
        _: OpenFlags,
        _: Option<LockOwner>,
        reply: ReplyWrite,
    ) {
        let len = bytes.len() as u32;
        let bytes = bytes.to_vec();
        self.change(
            request,
            move |changes| changes.write(number.0, offset, &bytes),
            move |_, outcome| match outcome {
                Ok(()) => reply.written(len),
                Err(failure) => reply.error(errno(failure)),
            },
        );
    }

    fn setattr(
        &self,
        request: &Request,
        number: INodeNo,
        mode: Option<u32>,
        uid: Option<u32>,
        gid: Option<u32>,
        size: Option<u64>,
        accessed: Option<TimeOrNow>,
        modified: Option<TimeOrNow>,
        _: Option<SystemTime>,
        _: Option<FileHandle>,
        _: Option<SystemTime>,
        _: Option<SystemTime>,
        _: Option<SystemTime>,
        _: Option<BsdFileFlags>,
        _: bool,
        reply: ReplyAttr,
    ) {
        // Everything in a mount has the one owner.
        let options = &self.game.options;
        if uid.is_some_and(|uid| uid != options.uid) || gid.is_some_and(|gid| gid != options.gid) {
            return reply.error(Errno::EPERM);
        }
        let update = Update {
            size,
            mode,
            accessed: accessed.map(time_spec),
            modified: modified.map(time_spec),
        };
        self.change(
            request,
            move |changes| {
                changes.update(number.0, &update)?;
                changes.stat(number.0)
            },
            |replies, stat| replies.attr(reply, stat),
        );
    }

    fn fsync(&self, request: &Request, number: INodeNo, _: FileHandle, _: bool, reply: ReplyEmpty) {
        self.sync(request, number, reply);
    }

    fn fsyncdir(
        &self,
        request: &Request,
        number: INodeNo,
        _: FileHandle,
        _: bool,
        reply: ReplyEmpty,
    ) {
        self.sync(request, number, reply);
    }

    /// No archive can hold a pipe, a socket or a device.
    fn mknod(
        &self,
        request: &Request,
        parent: INodeNo,
        name: &OsStr,
        mode: u32,
        _: u32,
        _: u32,
        _: Owner,
        reply: ReplyEntry,
    ) {
        if mode & libc::S_IFMT != libc::S_IFREG {
            return reply.error(Errno::EPERM);
        }
        self.add(request, parent, name, New::File { mode }, reply);
    }

    fn mkdir(
        &self,
        request: &Request,
        parent: INodeNo,
        name: &OsStr,
        mode: u32,
        _: u32,
        _: Owner,
        reply: ReplyEntry,
    ) {
        self.add(request, parent, name, New::Folder { mode }, reply);
    }

    fn symlink(
        &self,
        request: &Request,
        parent: INodeNo,
        name: &OsStr,
        target: &Path,
        _: Owner,
        reply: ReplyEntry,
    ) {
        let target = target.to_owned();
        self.add(request, parent, name, New::Symlink { target }, reply);
    }

    fn link(
        &self,
        request: &Request,
        file: INodeNo,
        parent: INodeNo,
        name: &OsStr,
        reply: ReplyEntry,
    ) {
        self.add(request, parent, name, New::HardLink { file: file.0 }, reply);
    }

    fn unlink(&self, request: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEmpty) {
        let place = place(parent, name);
        self.change(
            request,
            move |changes| changes.remove_file(&place?),
            |_, outcome| replies::empty(reply, outcome),
        );
    }

    fn rmdir(&self, request: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEmpty) {
        let place = place(parent, name);
        self.change(
            request,
            move |changes| changes.remove_folder(&place?),
            |_, outcome| replies::empty(reply, outcome),
        );
    }

    fn rename(
        &self,
        request: &Request,
        parent: INodeNo,
        name: &OsStr,
        new_parent: INodeNo,
        new_name: &OsStr,
        flags: RenameFlags,
        _: Option<Owner>,
        reply: ReplyEmpty,
    ) {
        if !RenameFlags::RENAME_NOREPLACE.contains(flags) {
            return reply.error(Errno::EINVAL);
        }
        let (from, to) = (place(parent, name), place(new_parent, new_name));
        self.change(
            request,
            move |changes| changes.rename(&from?, &to?, flags.is_empty()),
            |_, outcome| replies::empty(reply, outcome),
        );
    }
}

fn time_spec(time: TimeOrNow) -> TimeSpec {
    let TimeOrNow::SpecificTime(time) = time else {
        return TimeSpec::UTIME_NOW;
    };
    match time.duration_since(SystemTime::UNIX_EPOCH) {
        Ok(after) => after.into(),
        Err(before) => -TimeSpec::from(before.duration()),
    }
}
