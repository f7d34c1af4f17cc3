//! Leaves only what was saved or deleted in a folder of changes, under the game's own paths.
//!
//! The overlay knows nothing of our other spellings, and marks every new folder. No step here
//! removes or overwrites anything that was saved, and each may be cut short by a kill.

use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::marks::{self, Mark};
use crate::tree::ROOT;
use crate::volume::{Inode, Item, Volume};

pub struct Tidier<'a> {
    /// The folder of changes.
    pub top: &'a Path,
    /// Gives the game's spelling of the last name in a path, or `None` if it has no such path.
    pub spelling: &'a dyn Fn(&Path) -> Option<String>,
    /// Marks from before this are left alone, as they may have been meant for other archives.
    pub mounted_at: SystemTime,
}

pub fn spelling_in(volume: &Volume, path: &Path) -> Option<String> {
    let mut item = Item::Node(ROOT);
    for name in path {
        let (Inode::Listed(found) | Inode::Link(found)) = volume.lookup(item, name.to_str()?)?;
        item = found;
    }
    Some(volume.name(item).into_owned())
}

impl Tidier<'_> {
    pub fn run(&self) {
        let mut paths = vec![PathBuf::new()];
        while let Some(path) = paths.pop() {
            match self.tidy(&path) {
                Ok(children) => paths.extend(children),
                Err(cause) => log::info!("cannot tidy {}: {cause}", path.display()),
            }
        }
    }

    /// Tidies one file or folder, and gives what is in it. These paths are relative to `top`.
    fn tidy(&self, path: &Path) -> io::Result<Vec<PathBuf>> {
        let on_disk = self.top.join(path);
        let metadata = on_disk.symlink_metadata()?;
        let name = path.file_name().unwrap_or_default();
        if let Some(mark) = name.to_str().and_then(|name| marks::mark(name, &metadata)) {
            if metadata.modified()? >= self.mounted_at {
                self.remove_if_idle(path, mark)?;
            }
            return Ok(Vec::new());
        }

        let mut path = path.to_owned();
        if !name.is_empty()
            && let Some(listed) = (self.spelling)(&path)
            && *listed != *name
            && respell(&on_disk, &listed, &metadata)?
        {
            path.set_file_name(listed);
        }
        let mut children = Vec::new();
        if metadata.is_dir() {
            for entry in fs::read_dir(self.top.join(&path))? {
                children.push(path.join(entry?.file_name()));
            }
        }
        Ok(children)
    }

    /// Removes the mark at `path` if it hides nothing of the game.
    fn remove_if_idle(&self, path: &Path, mark: Mark) -> io::Result<()> {
        match mark {
            Mark::Opaque => {
                let folder = path.parent().unwrap_or(path);
                if (self.spelling)(folder).is_some() {
                    return Ok(());
                }
                marks::remove_opaque_attributes(&self.top.join(folder));
            }
            Mark::Whiteout(deleted) => {
                // Otherwise it was an editor's temporary file, or our link for another spelling.
                let listed = (self.spelling)(&path.with_file_name(deleted));
                if listed.as_deref() == Some(deleted) {
                    return Ok(());
                }
            }
        }
        fs::remove_file(self.top.join(path))
    }
}

/// Gives an entry the name under which the game lists it, and says whether that could be done.
fn respell(path: &Path, listed: &str, metadata: &Metadata) -> io::Result<bool> {
    let is_opaque = marks::has_opaque_file(path);
    let is_deleted = exists(&path.with_file_name(marks::whiteout_file(listed)));
    // Under the game's name, a link would lead to itself, and this folder would hide the game's.
    if metadata.is_symlink() || is_opaque || is_deleted {
        return Ok(false);
    }
    let target = path.with_file_name(listed);
    if let Ok(other) = target.symlink_metadata() {
        let backup = path.with_file_name(format!("{listed}~"));
        if !metadata.is_file() || !other.is_file() || exists(&backup) {
            return Ok(false);
        }
        log::warn!(
            "{} was saved under two spellings; the earlier is kept as {listed}~",
            target.display()
        );
        if saved_at(metadata) < saved_at(&other) {
            fs::rename(path, backup)?;
            return Ok(false);
        }
        fs::rename(&target, backup)?;
    }
    fs::rename(path, target)?;
    Ok(true)
}

/// The time of the last status change, since a copy may keep an old modification time.
fn saved_at(file: &Metadata) -> (i64, i64) {
    (file.ctime(), file.ctime_nsec())
}

fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Tidies empty files with these paths against a game, and gives the paths afterwards.
    fn tidied(paths: &[&str]) -> Vec<String> {
        tidied_since(SystemTime::UNIX_EPOCH, paths)
    }

    fn tidied_since(mounted_at: SystemTime, paths: &[&str]) -> Vec<String> {
        let game = ["Maps", "Maps/port.bsp", "Maps/sea.bsp"].map(Path::new);
        let spelling = |path: &Path| {
            let is_same = |known: &&&Path| known.as_os_str().eq_ignore_ascii_case(path);
            let known = game.iter().find(is_same)?;
            Some(known.file_name()?.to_str()?.to_owned())
        };
        let top = tempfile::tempdir().unwrap();
        for path in paths {
            let file = top.path().join(path);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "").unwrap();
        }
        let tidier = Tidier {
            top: top.path(),
            spelling: &spelling,
            mounted_at,
        };
        tidier.run();

        let mut found = Vec::new();
        for entry in walkdir::WalkDir::new(top.path()).sort_by_file_name() {
            let path = entry.unwrap().into_path();
            if path.is_file() {
                found.push(path.strip_prefix(top.path()).unwrap().display().to_string());
            }
        }
        found
    }

    #[test]
    fn other_spellings_become_the_games() {
        assert_eq!(
            tidied(&["MAPS/PORT.BSP", "MAPS/New.bsp"]),
            ["Maps/New.bsp", "Maps/port.bsp"]
        );
    }

    #[test]
    fn nothing_is_overwritten_or_hidden() {
        for paths in [
            &["Maps/PORT.BSP", "Maps/port.bsp", "Maps/port.bsp~"][..],
            &["Maps/.wh.port.bsp", "Maps/PORT.BSP"],
            &["MAPS/.wh..wh..opq", "MAPS/a"],
        ] {
            assert_eq!(tidied(paths), paths);
        }
    }

    #[test]
    fn only_marks_that_delete_something_stay() {
        let meaningful = ["Maps/.wh..wh..opq", "Maps/.wh.sea.bsp"];
        assert_eq!(tidied(&meaningful), meaningful);
        assert_eq!(
            tidied(&[
                ".wh.MAPS",
                ".wh.tmp",
                "New/.wh..opq",
                "New/.wh..wh..opq",
                "New/a"
            ]),
            ["New/a"]
        );
    }

    #[test]
    fn deletions_from_an_earlier_mount_of_other_archives_stay() {
        let later = SystemTime::now() + std::time::Duration::from_secs(60);
        let marks = [".wh.other", "Other/.wh..wh..opq"];
        assert_eq!(tidied_since(later, &marks), marks);
    }
}
