//! The kernel's mount table, which alone says what is mounted.
//!
//! The `procfs` crate parses this table too, but it refuses all of it if one path is not UTF-8,
//! and it leaves the kernel's escapes in the paths.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result};
use nix::errno::Errno;
use nix::sys::statfs::statfs;
use nix::unistd::getuid;

use crate::fuse::SUBTYPE;

#[derive(Clone)]
pub struct Mount {
    pub(super) point: PathBuf,
    /// What is mounted. For a mount of ours, that is the first ARCHIVE argument.
    pub(super) source: String,
    /// Tells this mount from another at the same place.
    pub(super) device: String,
    pub(super) is_pakfs: bool,
    pub(super) is_autofs: bool,
    owner: Option<u32>,
}

impl Mount {
    /// Whether the daemon answers. Unlike a look at its process, this waits for one that is just dying.
    pub(super) fn is_alive(&self) -> bool {
        // A daemon that does not answer is stopped or busy, but still alive.
        const LONGEST_WAIT: Duration = Duration::from_secs(2);

        let point = self.point.clone();
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || sender.send(statfs(&point).err()));
        let answer = receiver.recv_timeout(LONGEST_WAIT);
        !matches!(answer, Ok(Some(Errno::ENOTCONN | Errno::ECONNABORTED)))
    }

    /// Whether a path leads to this very mount: it is not gone, and nothing covers it.
    pub(super) fn is_on_top(&self) -> Result<bool> {
        let top = at(&self.point)?;
        Ok(top.is_some_and(|top| top.device == self.device))
    }

    /// Whether it is still in the table, even if another mount covers it.
    pub(super) fn exists(&self) -> Result<bool> {
        let is_same = |other: &Mount| other.point == self.point && other.device == self.device;
        Ok(all()?.iter().any(is_same))
    }
}

pub(super) fn all() -> Result<Vec<Mount>> {
    let table = fs::read("/proc/self/mountinfo").context("cannot read the mount table")?;
    let lines = table.split(|&byte| byte == b'\n');
    Ok(lines.filter_map(parse).collect())
}

/// The topmost mount at a resolved path.
pub(super) fn at(point: &Path) -> Result<Option<Mount>> {
    Ok(all()?.into_iter().rfind(|mount| mount.point == point))
}

/// This user's pakfs mounts, oldest first.
pub fn own_mounts() -> Result<Vec<Mount>> {
    let user = Some(getuid().as_raw());
    let mut mounts = all()?;
    mounts.retain(|mount| mount.is_pakfs && mount.owner == user);
    Ok(mounts)
}

/// Parses one line, as proc_pid_mountinfo(5) describes it.
fn parse(line: &[u8]) -> Option<Mount> {
    let fields: Vec<&[u8]> = line.split(|&byte| byte == b' ').collect();
    let [_id, _parent, device, root, point, rest @ ..] = &fields[..] else {
        return None;
    };
    // Optional fields come next, up to a dash.
    let [.., b"-", file_system, source, options] = rest else {
        return None;
    };
    let has_our_type = file_system.strip_prefix(b"fuse.") == Some(SUBTYPE.as_bytes());
    let options = String::from_utf8_lossy(options);
    let owner = options
        .split(',')
        .find_map(|option| option.strip_prefix("user_id="));
    Some(Mount {
        point: unescape(point).into(),
        source: unescape(source).to_string_lossy().into_owned(),
        device: String::from_utf8_lossy(device).into_owned(),
        // A bind mount of a folder inside one of ours is somebody else's doing.
        is_pakfs: has_our_type && root == b"/",
        is_autofs: file_system == b"autofs",
        owner: owner.and_then(|id| id.parse().ok()),
    })
}

/// The kernel writes a space, a tab, a newline and a backslash as `\` and three octal digits.
fn unescape(mut field: &[u8]) -> OsString {
    let mut bytes = Vec::new();
    loop {
        match field {
            [
                b'\\',
                high @ b'0'..=b'3',
                middle @ b'0'..=b'7',
                low @ b'0'..=b'7',
                rest @ ..,
            ] => {
                bytes.push((high - b'0') * 64 + (middle - b'0') * 8 + (low - b'0'));
                field = rest;
            }
            [byte, rest @ ..] => {
                bytes.push(*byte);
                field = rest;
            }
            [] => return OsString::from_vec(bytes),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::ffi::OsStrExt;

    use super::*;

    #[test]
    fn a_line_keeps_escaped_and_invalid_bytes() {
        let line = b"78 77 0:47 / /m\\040n\xff ro shared:1 master:2 - fuse.pakfs /a\\134b.pak ro,user_id=7";
        let mount = parse(line).unwrap();
        assert_eq!(mount.point.as_os_str().as_bytes(), b"/m n\xff");
        assert_eq!(mount.source, "/a\\b.pak");
        assert_eq!(mount.device, "0:47");
        assert_eq!(mount.owner, Some(7));
        assert!(mount.is_pakfs);
    }

    #[test]
    fn a_bound_subfolder_and_other_types_are_not_ours() {
        let bound = parse(b"1 2 0:4 /maps /m ro - fuse.pakfs a.pak ro").unwrap();
        assert!(!bound.is_pakfs);
        let trigger = parse(b"1 2 0:4 / /m rw - autofs  rw").unwrap();
        assert!(trigger.is_autofs && !trigger.is_pakfs);
        assert!(parse(b"").is_none());
    }
}
