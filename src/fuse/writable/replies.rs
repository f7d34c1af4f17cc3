//! Sends what a folder of changes has answered to the kernel, and says how long it may be kept.

use std::sync::Arc;
use std::time::Duration;

use fuser::{
    Errno, FileAttr, INodeNo, ReplyAttr, ReplyDirectory, ReplyDirectoryPlus, ReplyEmpty, ReplyEntry,
};

use super::kernel_cache::KernelCache;
use super::references::References;
use crate::changes::{Failure, Listed, Stat};
use crate::fuse::metadata::{MISSING, SECTOR, file_type};
use crate::fuse::options::Options;
use crate::fuse::reply::{FOREVER, GENERATION, logged};
use crate::volume::Kind;

/// A saved file may be edited in the folder of changes too, and then shows after this long.
const SAVED_FILE_TTL: Duration = Duration::from_secs(1);

pub struct Replies {
    pub cache: Arc<KernelCache>,
    pub references: References,
    pub options: Options,
}

impl Replies {
    /// Answers with what was found under the name `asked`, which comes with its listed name.
    ///
    /// The kernel may keep only the listed spelling. It could not be told of all the others when
    /// the file goes, and for the same reason it may not keep that a name is missing.
    pub fn entry(&self, reply: ReplyEntry, asked: &str, found: Result<(String, Stat), Failure>) {
        let (listed, stat) = match found {
            Ok(found) => found,
            Err(failure) => return reply.error(errno(failure)),
        };
        let name_ttl = if listed == asked {
            FOREVER
        } else {
            Duration::ZERO
        };
        self.references.add(stat.number);
        reply.entry_with_ttls(
            &self.ttl(&stat),
            &name_ttl,
            &self.file_attr(&stat),
            GENERATION,
        );
    }

    pub fn attr(&self, reply: ReplyAttr, stat: Result<Stat, Failure>) {
        match stat {
            Ok(stat) => reply.attr(&self.ttl(&stat), &self.file_attr(&stat)),
            Err(failure) => reply.error(errno(failure)),
        }
    }

    pub fn directory(&self, mut reply: ReplyDirectory, listed: Result<Vec<Listed>, Failure>) {
        let listed = match listed {
            Ok(listed) => listed,
            Err(failure) => return reply.error(errno(failure)),
        };
        for Listed { name, stat, next } in listed {
            let is_full = reply.add(INodeNo(stat.number), next, file_type(stat.kind), name);
            if is_full {
                break;
            }
        }
        reply.ok();
    }

    pub fn directory_plus(
        &self,
        mut reply: ReplyDirectoryPlus,
        listed: Result<Vec<Listed>, Failure>,
    ) {
        let listed = match listed {
            Ok(listed) => listed,
            Err(failure) => return reply.error(errno(failure)),
        };
        for Listed { name, stat, next } in listed {
            let attr = self.file_attr(&stat);
            let ttl = self.ttl(&stat);
            let is_full =
                reply.add_with_ttls(attr.ino, next, &name, &ttl, &FOREVER, &attr, GENERATION);
            if is_full {
                break;
            }
            // The kernel takes no reference for these two.
            if name != "." && name != ".." {
                self.references.add(stat.number);
            }
        }
        reply.ok();
    }

    /// Gives how long the kernel may keep these attributes.
    fn ttl(&self, stat: &Stat) -> Duration {
        match stat.kind {
            Kind::File if stat.is_saved => SAVED_FILE_TTL,
            // The next path through the folder must wait for its stale names too.
            Kind::Folder if self.cache.has_stale_names(stat.number) => Duration::ZERO,
            _ => FOREVER,
        }
    }

    fn file_attr(&self, stat: &Stat) -> FileAttr {
        FileAttr {
            ino: INodeNo(stat.number),
            size: stat.size,
            blocks: stat.size.div_ceil(SECTOR),
            atime: stat.accessed,
            mtime: stat.modified,
            ctime: stat.changed,
            kind: file_type(stat.kind),
            perm: stat.mode as u16,
            nlink: stat.links,
            uid: self.options.uid,
            gid: self.options.gid,
            ..MISSING
        }
    }
}

pub fn empty(reply: ReplyEmpty, outcome: Result<(), Failure>) {
    match outcome {
        Ok(()) => reply.ok(),
        Err(failure) => reply.error(errno(failure)),
    }
}

pub fn errno(failure: Failure) -> Errno {
    match failure {
        Failure::System(cause) => cause.into(),
        Failure::Game(error) => logged(&error),
    }
}
