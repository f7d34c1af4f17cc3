//! The files that editors and file managers leave beside what they save.

use crate::formats::packing::name;

/// The patterns are in lower case, and a `*` stands for anything.
const FILES: &[&str] = &[
    // Backups.
    "*~",
    "*.bak",
    "*.orig",
    "*.blend1",
    "*.blend2",
    // Files that are still being saved, and locks.
    "*.tmp",
    "*.blend@",
    ".*.swp",
    ".*.swo",
    ".*.swx",
    "4913", // Vim's test of whether it may write.
    "*.kate-swp",
    "#*#",
    ".#*",
    ".~lock.*#",
    ".goutputstream-*",
    ".fuse_hidden*",
    // The working copies of GIMP and Krita, which no game loads.
    "*.xcf",
    "*.kra",
    // What file managers and version control keep in a folder.
    ".directory",
    ".ds_store",
    "._*",
    "thumbs.db",
    "desktop.ini",
    ".git",
    ".gitattributes",
    ".gitignore",
];
/// A folder with the name of a backup may well hold a mod's files, so only these are left out.
const FOLDERS: &[&str] = &[".git", ".trash", ".trash-*"];

pub fn is_clutter(path: &str, is_folder: bool) -> bool {
    let name = name(path).to_ascii_lowercase();
    let patterns = if is_folder { FOLDERS } else { FILES };
    patterns
        .iter()
        .any(|pattern| match pattern.split_once('*') {
            Some((start, end)) => name.starts_with(start) && name.ends_with(end),
            None => name == *pattern,
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_editors_leave_is_clutter() {
        for name in ["a.tf.png~", ".a.ini.swp", "#a.cfg#", "A.BAK", "a/4913"] {
            assert!(is_clutter(name, false), "{name}");
        }
        for name in ["a.swp", "#1.wav", "bak", "~mods", "a.tmp.ini", "49130"] {
            assert!(!is_clutter(name, false), "{name}");
        }
        assert!(is_clutter(".Trash-1000", true) && is_clutter("a/.git", true));
        assert!(!is_clutter("sound/4913", true) && !is_clutter("wall.orig", true));
    }
}
