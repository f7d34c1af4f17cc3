//! Paths: the user's standard folders, and names that stay comparable when the file is gone.

use std::fs::DirBuilder;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{env, fs, io};

pub fn home() -> io::Result<PathBuf> {
    let home = env::home_dir().filter(|home| home.is_absolute());
    home.ok_or_else(|| io::Error::other("this user has no home folder; set HOME"))
}

/// The folder in an XDG variable. The standard says to ignore a relative one.
pub fn from_variable(variable: &str) -> Option<PathBuf> {
    env::var_os(variable)
        .map(PathBuf::from)
        .filter(|path| path.is_absolute())
}

pub fn xdg(variable: &str, under_home: &str) -> io::Result<PathBuf> {
    from_variable(variable).map_or_else(|| Ok(home()?.join(under_home)), Ok)
}

pub fn create_private(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

/// Creates a private folder if need be, and waits for its lock, which lasts as long as the result.
pub fn lock_private(folder: &Path) -> io::Result<fs::File> {
    create_private(folder)?;
    let lock = fs::File::open(folder)?;
    lock.lock()?;
    Ok(lock)
}

/// `None` where the only trouble is that a file or folder does not exist.
pub fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

/// The `ctime`: when a file's bytes, name or attributes last changed.
pub fn changed_at(metadata: &fs::Metadata) -> SystemTime {
    let since_1970 = Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
    SystemTime::UNIX_EPOCH + since_1970
}

/// The folders that creating `folder` would create, deepest first.
pub fn missing_folders(folder: &Path) -> Vec<PathBuf> {
    let is_missing = |path: &&Path| {
        path.symlink_metadata()
            .is_err_and(|e| e.kind() == io::ErrorKind::NotFound)
    };
    folder
        .ancestors()
        .take_while(is_missing)
        .map(Path::to_owned)
        .collect()
}

/// Like `canonicalize`, but also for a path that is missing or is a dead mount.
pub fn resolve(path: &Path) -> PathBuf {
    const MAX_LINKS: u32 = 40;
    fn follow(path: &Path, links: u32) -> PathBuf {
        if let Ok(real) = path.canonicalize() {
            return real;
        }
        let Some(parent) = path.parent().map(|parent| follow(parent, 0)) else {
            return path.to_owned();
        };
        let Some(name) = path.file_name() else {
            // It ends in `..`.
            return parent.parent().unwrap_or(&parent).to_owned();
        };
        let path = parent.join(name);
        match fs::read_link(&path) {
            Ok(target) if links > 0 => follow(&parent.join(target), links - 1),
            _ => path.canonicalize().unwrap_or(path),
        }
    }
    follow(
        &std::path::absolute(path).unwrap_or_else(|_| path.to_owned()),
        MAX_LINKS,
    )
}

/// Whether the last component of `path` is `name`, in any case of ASCII letters.
pub fn is_named(path: &Path, name: &str) -> bool {
    let own_name = path.file_name();
    own_name.is_some_and(|it| it.eq_ignore_ascii_case(name))
}
