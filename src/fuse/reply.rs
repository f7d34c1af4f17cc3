//! Sends each kind of result to the kernel. A failure is logged, and the program gets EIO.

use std::io::IoSlice;
use std::time::Duration;

use bytes::Bytes;
use fuser::{
    Errno, FileAttr, Generation, ReplyAttr, ReplyData, ReplyDirectory, ReplyDirectoryPlus,
    ReplyEntry,
};

use super::metadata::{DirEntry, MISSING};
use crate::base::error::{Error, Result};

/// Nothing in a volume ever changes, so the kernel may keep every answer.
pub const FOREVER: Duration = Duration::from_secs(1 << 30);
/// No inode number is ever used for a second file.
pub const GENERATION: Generation = Generation(0);

pub fn data(reply: ReplyData, pieces: Result<Vec<Bytes>>) {
    match pieces {
        Ok(pieces) => {
            let slices: Vec<IoSlice> = pieces.iter().map(|piece| IoSlice::new(piece)).collect();
            reply.data_vectored(&slices);
        }
        Err(error) => reply.error(logged(&error)),
    }
}

pub fn entry(reply: ReplyEntry, attr: Result<Option<FileAttr>>) {
    match attr {
        Ok(attr) => reply.entry(&FOREVER, &attr.unwrap_or(MISSING), GENERATION),
        Err(error) => reply.error(logged(&error)),
    }
}

pub fn attr(reply: ReplyAttr, attr: Result<Option<FileAttr>>) {
    match attr {
        Ok(Some(attr)) => reply.attr(&FOREVER, &attr),
        Ok(None) => reply.error(Errno::ENOENT),
        Err(error) => reply.error(logged(&error)),
    }
}

pub fn directory(mut reply: ReplyDirectory, entries: Result<Vec<DirEntry>>) {
    let entries = match entries {
        Ok(entries) => entries,
        Err(error) => return reply.error(logged(&error)),
    };
    for DirEntry { name, attr, next } in entries {
        let is_full = reply.add(attr.ino, next, attr.kind, name);
        if is_full {
            break;
        }
    }
    reply.ok();
}

pub fn directory_plus(mut reply: ReplyDirectoryPlus, entries: Result<Vec<DirEntry>>) {
    let entries = match entries {
        Ok(entries) => entries,
        Err(error) => return reply.error(logged(&error)),
    };
    for DirEntry { name, attr, next } in entries {
        let is_full = reply.add(attr.ino, next, name, &FOREVER, &attr, GENERATION);
        if is_full {
            break;
        }
    }
    reply.ok();
}

pub fn logged(error: &Error) -> Errno {
    log::error!("{}", error.explained());
    Errno::EIO
}
