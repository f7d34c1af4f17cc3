//! The marks by which fuse-overlayfs and overlayfs note a deletion in their upper folder.

use std::fs::Metadata;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::Path;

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

/// A whiteout is a device numbered 0, or where the user may make none, an empty `.wh.NAME`.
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

/// Whether the folder holds a [`Mark::Opaque`].
pub fn has_opaque_file(folder: &Path) -> bool {
    let exists = |name| folder.join(name).symlink_metadata().is_ok();
    OPAQUE_NAMES.into_iter().any(exists)
}

/// The file that marks `name` as deleted, where no device does.
pub fn whiteout_file(name: &str) -> String {
    format!("{WHITEOUT_PREFIX}{name}")
}

/// Whether a folder has the other form of [`Mark::Opaque`], an extended attribute.
pub fn has_opaque_attribute(folder: &Path) -> bool {
    let is_set = |name| matches!(xattr::get(folder, name), Ok(Some(value)) if value == b"y");
    OPAQUE_ATTRIBUTES.into_iter().any(is_set)
}

pub fn remove_opaque_attributes(folder: &Path) {
    for name in OPAQUE_ATTRIBUTES {
        let _ = xattr::remove(folder, name);
    }
}
