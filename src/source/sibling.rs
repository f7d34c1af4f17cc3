//! Finding a file in any case of letters, since games come from Windows.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::base::error::Result;
use crate::base::names;

thread_local! {
    /// The last listing is kept, since each of a folder's thousands of archives may ask for a
    /// companion that it does not have.
    static LAST_LISTING: RefCell<Option<Listing>> = const { RefCell::new(None) };
}

struct Listing {
    stamp: FolderStamp,
    /// Each name as it is spelt on disk, by the name without case.
    spellings: HashMap<String, OsString>,
}

/// The stamp differs between two folders, and changes when a name comes or goes.
#[derive(PartialEq)]
struct FolderStamp {
    device: u64,
    inode: u64,
    modified: SystemTime,
}

/// Follows the path `relative` from `folder`, or gives `None` if it leads to nothing.
pub fn find_in_any_case(folder: &Path, relative: &str) -> Result<Option<PathBuf>> {
    let mut path = folder.to_owned();
    for name in relative.split('/') {
        if path.join(name).symlink_metadata().is_ok() {
            path.push(name);
            continue;
        }
        match spelling(&Path::new(".").join(&path), name) {
            Ok(Some(spelling)) => path.push(spelling),
            Err(error) if is_lack_of_files(&error) => return Err(error.into()),
            // A folder that cannot be listed has only the names that were guessed exactly.
            Ok(None) | Err(_) => return Ok(None),
        }
    }
    Ok(Some(path))
}

fn is_lack_of_files(error: &io::Error) -> bool {
    matches!(error.raw_os_error(), Some(libc::EMFILE | libc::ENFILE))
}

fn spelling(folder: &Path, name: &str) -> io::Result<Option<OsString>> {
    let metadata = folder.metadata()?;
    let stamp = FolderStamp {
        device: metadata.dev(),
        inode: metadata.ino(),
        modified: metadata.modified()?,
    };
    let listing = match LAST_LISTING.take() {
        Some(listing) if listing.stamp == stamp => listing,
        _ => Listing {
            stamp,
            spellings: list(folder)?,
        },
    };
    let spelling = listing.spellings.get(&names::folded(name)).cloned();
    LAST_LISTING.set(Some(listing));
    Ok(spelling)
}

/// Of two spellings of one name, the one that sorts first is taken.
fn list(folder: &Path) -> io::Result<HashMap<String, OsString>> {
    let entries = fs::read_dir(folder)?.flatten();
    let mut names: Vec<OsString> = entries.map(|entry| entry.file_name()).collect();
    names.sort();
    let mut spellings = HashMap::new();
    for name in names {
        let key = names::folded(&name.to_string_lossy());
        spellings.entry(key).or_insert(name);
    }
    Ok(spellings)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sibling_is_found_in_any_case_of_letters() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name| folder.path().join(name);
        let sibling = |name| find_in_any_case(folder.path(), name).unwrap();
        fs::create_dir(path("Base")).unwrap();
        fs::write(path("Base/DATA.BIN"), "").unwrap();
        assert_eq!(sibling("base/data.bin"), Some(path("Base/DATA.BIN")));
        assert_eq!(sibling("base/other.bin"), None);
    }

    #[test]
    fn a_folder_is_listed_again_only_when_it_has_changed() {
        let folder = tempfile::tempdir().unwrap();
        let sibling = || find_in_any_case(folder.path(), "a.utoc").unwrap();
        let handle = fs::File::open(folder.path()).unwrap();
        handle.set_modified(SystemTime::UNIX_EPOCH).unwrap();
        assert_eq!(sibling(), None);

        fs::write(folder.path().join("A.UTOC"), "").unwrap();
        handle.set_modified(SystemTime::UNIX_EPOCH).unwrap();
        assert_eq!(sibling(), None);
        handle.set_modified(SystemTime::now()).unwrap();
        assert_eq!(sibling(), Some(folder.path().join("A.UTOC")));
    }
}
