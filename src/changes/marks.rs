//! The names in a folder of changes that are not saved files.
//!
//! A mount writes only one kind of mark, the empty `.wh.NAME`. The others come from release 0.2.0,
//! which saved through fuse-overlayfs, and from the kernel's overlayfs.

use std::fs::Metadata;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::Path;

pub(super) const RECORD: &str = ".pakfs.json";
pub(super) const JOURNAL: &str = ".pakfs.journal";
/// A record has this name until it is whole.
pub(super) const NEW_RECORD: &str = ".pakfs.new";
/// A copy of a game's file has this name until it is whole.
pub(super) const NEW_COPY: &str = ".pakfs.copy";

const WHITEOUT_PREFIX: &str = ".wh.";
const OPAQUE_NAMES: [&str; 2] = [".wh..wh..opq", ".wh..opq"];
const OPAQUE_ATTRIBUTES: [&str; 3] = [
    "user.fuseoverlayfs.opaque",
    "user.overlay.opaque",
    "trusted.overlay.opaque",
];

pub enum Mark<'a> {
    /// The file or folder of this name was deleted.
    Whiteout(&'a str),
    /// The folder that holds the mark was made anew, and hides all that was there before.
    Opaque,
}

/// A whiteout is an empty `.wh.NAME`, or a device numbered 0 under the name itself.
pub fn mark<'a>(name: &'a str, metadata: &Metadata) -> Option<Mark<'a>> {
    let is_device = metadata.file_type().is_char_device() && metadata.rdev() == 0;
    let is_empty_file = metadata.is_file() && metadata.len() == 0;
    if !is_device && !is_empty_file {
        return None;
    }
    if OPAQUE_NAMES.contains(&name) {
        return Some(Mark::Opaque);
    }
    match name.strip_prefix(WHITEOUT_PREFIX) {
        Some(deleted) => Some(Mark::Whiteout(deleted)),
        None => is_device.then_some(Mark::Whiteout(name)),
    }
}

/// Whether a folder has the other form of [`Mark::Opaque`], an extended attribute.
pub fn has_opaque_attribute(folder: &Path) -> bool {
    let is_set = |name| matches!(xattr::get(folder, name), Ok(Some(value)) if value == b"y");
    OPAQUE_ATTRIBUTES.into_iter().any(is_set)
}

/// Whether a path from the top of the folder is one of pakfs's own files, which are neither shown
/// nor packed.
pub fn is_own_file(path: &str) -> bool {
    let own = [RECORD, JOURNAL, NEW_RECORD, NEW_COPY];
    own.iter().any(|name| name.eq_ignore_ascii_case(path))
}

/// Whether a folder is opaque in either form.
pub(super) fn is_opaque(folder: &Path) -> bool {
    let exists = |name| folder.join(name).symlink_metadata().is_ok();
    OPAQUE_NAMES.into_iter().any(exists) || has_opaque_attribute(folder)
}

/// Gives the name of the file that marks `name` as deleted.
pub(super) fn whiteout_file(name: &str) -> String {
    format!("{WHITEOUT_PREFIX}{name}")
}

/// Whether a file of this name would be taken for a mark while it is empty.
pub(super) fn is_named_like_a_mark(name: &str) -> bool {
    name.starts_with(WHITEOUT_PREFIX)
}
