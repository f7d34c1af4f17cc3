//! A file that gets its name only once it is whole.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::path::Path;
use std::sync::Mutex;
use std::thread;

use nix::errno::Errno;
use nix::fcntl::{AT_FDCWD, AtFlags, OFlag, openat, renameat};
use nix::sys::stat::{Mode, fstatat};
use nix::unistd::{UnlinkatFlags, linkat, unlinkat};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use super::threads::lock;

const TEMPORARY_PREFIX: &str = ".pakfs-";
const TEMPORARY_SUFFIX: &str = ".part";

/// The temporary names that are in use, each with its folder, for a signal to remove.
static TEMPORARY_NAMES: Mutex<BTreeMap<String, OwnedFd>> = Mutex::new(BTreeMap::new());

/// Has no name at all where the file system allows that, so even `kill -9` leaves nothing.
pub struct Draft<'a> {
    pub file: File,
    folder: BorrowedFd<'a>,
    temporary_name: Option<TemporaryName>,
}

impl<'a> Draft<'a> {
    pub fn new(folder: BorrowedFd<'a>, mode: u32) -> io::Result<Self> {
        let mode = Mode::from_bits_truncate(mode);
        let flags = OFlag::O_WRONLY | OFlag::O_CLOEXEC;
        let create =
            |name: &str| openat(folder, name, flags | OFlag::O_CREAT | OFlag::O_EXCL, mode);

        let (file, temporary_name) = match openat(folder, ".", flags | OFlag::O_TMPFILE, mode) {
            Ok(file) => (file, None),
            Err(_) => {
                let (name, file) = TemporaryName::new(folder, create)?;
                (file, Some(name))
            }
        };
        Ok(Self {
            file: file.into(),
            folder,
            temporary_name,
        })
    }

    /// Names the file. A symbolic link of that name is replaced, never followed.
    pub fn publish(self, name: &OsStr, overwrite: bool) -> io::Result<()> {
        if let Some(temporary) = &self.temporary_name {
            if !overwrite && fstatat(self.folder, name, AtFlags::AT_SYMLINK_NOFOLLOW).is_ok() {
                return Err(Errno::EEXIST.into());
            }
            return self.rename(temporary, name);
        }
        match self.link(name) {
            // A link cannot replace a file, but a rename can.
            Err(Errno::EEXIST) if overwrite => {
                let link = |temporary: &str| self.link(temporary.as_ref());
                let (temporary, ()) = TemporaryName::new(self.folder, link)?;
                self.rename(&temporary, name)
            }
            outcome => Ok(outcome?),
        }
    }

    fn link(&self, name: &OsStr) -> nix::Result<()> {
        let file = format!("/proc/self/fd/{}", self.file.as_raw_fd());
        let follow = AtFlags::AT_SYMLINK_FOLLOW;
        linkat(AT_FDCWD, file.as_str(), self.folder, name, follow)
    }

    fn rename(&self, temporary: &TemporaryName, name: &OsStr) -> io::Result<()> {
        renameat(self.folder, temporary.0.as_str(), self.folder, name)?;
        lock(&TEMPORARY_NAMES).remove(&temporary.0);
        Ok(())
    }
}

/// Names several files that make one whole. After a failure, the old files are as they were.
///
/// The first file is the one by which a program finds the others. It is taken away first and named
/// last, so that even a kill never leaves it beside files that are not its own.
pub fn publish_together(mut drafts: Vec<(Draft, &OsStr)>, overwrite: bool) -> io::Result<()> {
    if let [_] = drafts[..] {
        let (draft, name) = drafts.remove(0);
        return draft.publish(name, overwrite);
    }
    let mut set_aside = Vec::new();
    let mut published = Vec::new();
    let replace_all = || -> io::Result<()> {
        for (draft, name) in drafts.iter().filter(|_| overwrite) {
            let aside = new_temporary_name();
            match renameat(draft.folder, *name, draft.folder, aside.as_str()) {
                Ok(()) => set_aside.push((draft.folder, aside, *name)),
                Err(Errno::ENOENT) => {}
                Err(error) => return Err(error.into()),
            }
        }
        for (draft, name) in drafts.into_iter().rev() {
            let folder = draft.folder;
            draft.publish(name, false)?;
            published.push((folder, name));
        }
        Ok(())
    };
    let outcome = replace_all();
    // What fails from here on is only tidying up.
    if outcome.is_err() {
        for (folder, name) in published {
            let _ = unlinkat(folder, name, UnlinkatFlags::NoRemoveDir);
        }
    }
    for (folder, aside, name) in set_aside.into_iter().rev() {
        let _ = match outcome {
            Ok(()) => unlinkat(folder, aside.as_str(), UnlinkatFlags::NoRemoveDir),
            Err(_) => renameat(folder, aside.as_str(), folder, name),
        };
    }
    outcome
}

fn new_temporary_name() -> String {
    let number = fastrand::u64(..);
    format!("{TEMPORARY_PREFIX}{number:016x}{TEMPORARY_SUFFIX}")
}

/// Removes its file when it is dropped, unless that was renamed.
struct TemporaryName(String);

impl TemporaryName {
    /// Chooses a name, and has `create` make the file.
    fn new<T>(
        folder: BorrowedFd,
        create: impl FnOnce(&str) -> nix::Result<T>,
    ) -> io::Result<(Self, T)> {
        let name = new_temporary_name();
        let folder = folder.try_clone_to_owned()?;
        // With the lock held, a signal cannot come between making the file and noting it.
        let mut in_use = lock(&TEMPORARY_NAMES);
        let created = create(&name)?;
        in_use.insert(name.clone(), folder);
        Ok((Self(name), created))
    }
}

impl Drop for TemporaryName {
    fn drop(&mut self) {
        let mut in_use = lock(&TEMPORARY_NAMES);
        if let Some(folder) = in_use.remove(&self.0) {
            remove(&folder, &self.0);
        }
    }
}

fn remove(folder: &OwnedFd, name: &str) {
    // This is tidying up after another failure, which is the one to report.
    let _ = unlinkat(folder, name, UnlinkatFlags::NoRemoveDir);
}

/// Whether a file of this name is the draft of a process that was killed, or is still at work.
pub fn is_temporary_name(name: &str) -> bool {
    name.starts_with(TEMPORARY_PREFIX) && name.ends_with(TEMPORARY_SUFFIX)
}

/// Makes Ctrl-C and its like remove all drafts before they end the process.
pub fn remove_on_interrupt() -> io::Result<()> {
    // What `nohup` or a shell has set to be ignored must stay so.
    let status = procfs::process::Process::myself().and_then(|process| process.status());
    let ignored = status.map_or(0, |status| status.sigign);
    let is_fatal = |signal: &i32| ignored & (1 << (signal - 1)) == 0;
    let mut signals = Signals::new([SIGHUP, SIGINT, SIGTERM].into_iter().filter(is_fatal))?;

    thread::Builder::new().spawn(move || {
        if let Some(signal) = signals.forever().next() {
            // The lock is held to the end, so that no other thread starts a new draft.
            let in_use = lock(&TEMPORARY_NAMES);
            for (name, folder) in in_use.iter() {
                remove(folder, name);
            }
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    })?;
    Ok(())
}

/// Opens the folder that `path` is in, and gives the name in it.
pub fn open_parent(path: &Path) -> io::Result<(File, &OsStr)> {
    let name = path.file_name().ok_or(Errno::EISDIR)?;
    let parent = match path.parent() {
        Some(parent) if !parent.as_os_str().is_empty() => parent,
        _ => Path::new("."),
    };
    Ok((File::open(parent)?, name))
}

/// Replaces the file at `path` in one step.
pub fn write(path: &Path, mode: u32, parts: &[&[u8]]) -> io::Result<()> {
    let (folder, name) = open_parent(path)?;
    let mut draft = Draft::new(folder.as_fd(), mode)?;
    for part in parts {
        draft.file.write_all(part)?;
    }
    draft.publish(name, true)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn files_get_their_names_together_or_not_at_all() {
        let home = tempfile::tempdir().unwrap();
        let folder = File::open(&home).unwrap();
        let publish = |names: [&str; 2], content: &str| {
            let drafts = names.map(|name| {
                let mut draft = Draft::new(folder.as_fd(), 0o600).unwrap();
                draft.file.write_all(content.as_bytes()).unwrap();
                (draft, OsStr::new(name))
            });
            publish_together(drafts.into(), true)
        };
        let contents = || {
            let entries = fs::read_dir(&home).unwrap();
            Vec::from_iter(entries.map(|entry| fs::read_to_string(entry.unwrap().path()).unwrap()))
        };
        publish(["a", "b"], "first").unwrap();
        publish(["a", "b"], "second").unwrap();
        assert_eq!(contents(), ["second", "second"]);
        publish(["no/a", "b"], "third").unwrap_err();
        assert_eq!(contents(), ["second", "second"]);
    }

    #[test]
    fn only_a_draft_that_may_overwrite_replaces_a_file_and_nothing_else_stays() {
        let home = tempfile::tempdir().unwrap();
        let path = home.path().join("a");
        write(&path, 0o600, &[b"old"]).unwrap();

        let (folder, name) = open_parent(&path).unwrap();
        let draft = Draft::new(folder.as_fd(), 0o600).unwrap();
        let refusal = draft.publish(name, false).unwrap_err();
        assert_eq!(refusal.kind(), io::ErrorKind::AlreadyExists);
        assert_eq!(fs::read(&path).unwrap(), b"old");

        write(&path, 0o600, &[b"n", b"ew"]).unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"new");
        assert_eq!(fs::read_dir(&home).unwrap().count(), 1);
    }
}
