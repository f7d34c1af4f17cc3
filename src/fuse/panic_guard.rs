//! Makes a panic cost one request, and not the mount. The reply is dropped, which answers EIO.

use std::ffi::OsStr;
use std::io;
use std::path::Path;
use std::time::SystemTime;

use fuser::{
    BsdFileFlags, Errno, FileHandle, Filesystem, INodeNo, KernelConfig, LockOwner, OpenFlags,
    Owner, RenameFlags, ReplyAttr, ReplyData, ReplyDirectory, ReplyDirectoryPlus, ReplyEmpty,
    ReplyEntry, ReplyOpen, ReplyStatfs, ReplyWrite, Request, RequestId, TimeOrNow, WriteFlags,
};

use crate::base::threads::catch_panic;

/// Every call that a read-only or a writable mount answers must be passed on here.
pub struct PanicGuard(pub Box<dyn Filesystem>);

macro_rules! pass_on {
    ($($call:ident($($argument:ident: $kind:ty),+);)+) => {$(
        fn $call(&self, request: &Request, number: INodeNo, $($argument: $kind),+) {
            catch_panic(|| self.0.$call(request, number, $($argument),+));
        }
    )+};
}

impl Filesystem for PanicGuard {
    fn init(&mut self, request: &Request, config: &mut KernelConfig) -> io::Result<()> {
        self.0.init(request, config)
    }

    fn interrupt(&self, request: &Request, id: RequestId) -> Result<(), Errno> {
        self.0.interrupt(request, id)
    }

    pass_on! {
        read(file: FileHandle, offset: u64, len: u32, flags: OpenFlags, owner: Option<LockOwner>, reply: ReplyData);
        lookup(name: &OsStr, reply: ReplyEntry);
        forget(count: u64);
        getattr(file: Option<FileHandle>, reply: ReplyAttr);
        readlink(reply: ReplyData);
        readdir(file: FileHandle, position: u64, reply: ReplyDirectory);
        readdirplus(file: FileHandle, position: u64, reply: ReplyDirectoryPlus);
        open(flags: OpenFlags, kill_suid_gid: bool, reply: ReplyOpen);
        opendir(flags: OpenFlags, reply: ReplyOpen);
        statfs(reply: ReplyStatfs);

        write(
            file: FileHandle, offset: u64, bytes: &[u8], write_flags: WriteFlags, flags: OpenFlags,
            owner: Option<LockOwner>, reply: ReplyWrite
        );
        setattr(
            mode: Option<u32>, uid: Option<u32>, gid: Option<u32>, size: Option<u64>,
            accessed: Option<TimeOrNow>, modified: Option<TimeOrNow>, changed: Option<SystemTime>,
            file: Option<FileHandle>, created: Option<SystemTime>, backup_changed: Option<SystemTime>,
            backed_up: Option<SystemTime>, flags: Option<BsdFileFlags>, kill_suid_gid: bool,
            reply: ReplyAttr
        );
        fsync(file: FileHandle, only_data: bool, reply: ReplyEmpty);
        fsyncdir(file: FileHandle, only_data: bool, reply: ReplyEmpty);
        mknod(name: &OsStr, mode: u32, umask: u32, device: u32, owner: Owner, reply: ReplyEntry);
        mkdir(name: &OsStr, mode: u32, umask: u32, owner: Owner, reply: ReplyEntry);
        symlink(name: &OsStr, target: &Path, owner: Owner, reply: ReplyEntry);
        link(parent: INodeNo, name: &OsStr, reply: ReplyEntry);
        unlink(name: &OsStr, reply: ReplyEmpty);
        rmdir(name: &OsStr, reply: ReplyEmpty);
        rename(name: &OsStr, new_parent: INodeNo, new_name: &OsStr, flags: RenameFlags, owner: Option<Owner>, reply: ReplyEmpty);
    }
}
