//! Adds pakfs to one user's desktop, and takes it out again.
//!
//! A journal has each file's text from before and after. Removing restores the text from before,
//! unless the user has edited the file since. Then only pakfs's own lines are taken out.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::programs::silent;
use super::{entries, mimeapps, thunar};
use crate::base::{draft, places};

const PLAIN: u32 = 0o644;
const EXECUTABLE: u32 = 0o755;

/// The journals of earlier releases must stay readable.
#[derive(Serialize, Deserialize)]
struct Journal {
    changes: Vec<Change>,
    /// The deepest folder comes first.
    created_folders: Vec<PathBuf>,
}

#[derive(Serialize, Deserialize)]
struct Change {
    path: PathBuf,
    /// `None` if there was no such file.
    before: Option<Contents>,
    after: Contents,
}

/// A file's text and mode.
type Contents = (String, u32);

/// Installs the entries, and gives the files that were written.
pub fn install() -> Result<Vec<PathBuf>> {
    remove()?;
    let changes = plan_changes()?;
    let journal_file = journal_file()?;

    let mut created_folders = missing_folders_above(&journal_file);
    for change in &changes {
        created_folders.extend(missing_folders_above(&change.path));
    }
    created_folders.sort();
    created_folders.dedup();
    created_folders.reverse();
    let journal = Journal {
        changes,
        created_folders,
    };

    // The journal goes first, so that an install that fails halfway can be removed too.
    write(&journal_file, &serde_json::to_string(&journal)?, PLAIN)?;
    for change in &journal.changes {
        let (text, mode) = &change.after;
        write(&change.path, text, *mode)?;
    }
    update_mime_database(&data_home()?.join("mime"));
    Ok(journal.files())
}

fn plan_changes() -> Result<Vec<Change>> {
    let program = env::current_exe()?;
    let program = program.to_str().context("the path of pakfs is not UTF-8")?;

    let mut changes = Vec::new();
    for entry in entries::for_user(program) {
        let path = data_home()?.join(entry.path);
        let mode = if entry.is_executable {
            EXECUTABLE
        } else {
            PLAIN
        };
        changes.push(Change {
            before: read(&path)?,
            after: (entry.text, mode),
            path,
        });
    }
    changes.extend(plan_edit("mimeapps.list", |text| {
        Some(mimeapps::with_pakfs(text.unwrap_or_default()))
    })?);
    changes.extend(plan_edit(thunar::FILE, |text| {
        thunar::with_pakfs(text.unwrap_or(&thunar::default_actions()), program)
    })?);
    Ok(changes)
}

/// Plans an edit of one of the user's own settings files, which may be missing.
fn plan_edit(
    name: &str,
    edit: impl FnOnce(Option<&str>) -> Option<String>,
) -> Result<Option<Change>> {
    // The path is resolved, since people keep such files elsewhere and link to them.
    let path = places::resolve(&places::xdg("XDG_CONFIG_HOME", ".config")?.join(name));
    let before = read(&path)?;
    let (text, mode) = match &before {
        Some((text, mode)) => (Some(text.as_str()), *mode),
        None => (None, PLAIN),
    };
    let Some(edited) = edit(text) else {
        log::warn!(
            "{}: this file is damaged, so it is left alone",
            path.display()
        );
        return Ok(None);
    };
    Ok(Some(Change {
        path,
        before,
        after: (edited, mode),
    }))
}

/// Undoes an install, and gives the files that were removed or restored.
pub fn remove() -> Result<Vec<PathBuf>> {
    let journal_file = journal_file()?;
    let Some((text, _)) = read(&journal_file)? else {
        return Ok(Vec::new());
    };
    let journal: Journal = serde_json::from_str(&text)
        .with_context(|| format!("{} is damaged; delete it", journal_file.display()))?;
    for change in &journal.changes {
        change.undo()?;
    }
    journal.forget_mime_types()?;
    fs::remove_file(journal_file)?;
    for folder in &journal.created_folders {
        // This fails on a folder that others have since put files into, as it should.
        let _ = fs::remove_dir(folder);
    }
    Ok(journal.files())
}

impl Change {
    fn undo(&self) -> Result<()> {
        let Some((current, current_mode)) = read(&self.path)? else {
            return Ok(());
        };
        let (installed, _) = &self.after;
        let is_shared_with_user = *installed != without_pakfs(installed);
        if is_shared_with_user && current != *installed {
            // What the user has added since then stays.
            return write(&self.path, &without_pakfs(&current), current_mode);
        }
        match &self.before {
            Some((text, mode)) => write(&self.path, text, *mode),
            None => fs::remove_file(&self.path)
                .with_context(|| format!("cannot remove {}", self.path.display())),
        }
    }
}

/// Takes pakfs out of either settings file. Each of the two steps leaves the other's file alone.
fn without_pakfs(text: &str) -> String {
    thunar::without_pakfs(&mimeapps::without_pakfs(text))
}

impl Journal {
    fn files(self) -> Vec<PathBuf> {
        self.changes.into_iter().map(|change| change.path).collect()
    }

    fn forget_mime_types(&self) -> Result<()> {
        let database = data_home()?.join("mime");
        let packages = database.join("packages");
        // The rest of a database is made from its packages, so without any it is all ours.
        if self.created_folders.contains(&database) && fs::remove_dir(&packages).is_ok() {
            return Ok(fs::remove_dir_all(database)?);
        }
        if packages.exists() {
            update_mime_database(&database);
        }
        Ok(())
    }
}

fn update_mime_database(database: &Path) {
    let status = silent("update-mime-database").arg(database).status();
    if !status.is_ok_and(|status| status.success()) {
        log::warn!(
            "cannot update the file types in {}; install shared-mime-info",
            database.display()
        );
    }
}

fn missing_folders_above(file: &Path) -> Vec<PathBuf> {
    file.parent().map_or(Vec::new(), places::missing_folders)
}

fn data_home() -> io::Result<PathBuf> {
    places::xdg("XDG_DATA_HOME", ".local/share")
}

fn journal_file() -> io::Result<PathBuf> {
    Ok(data_home()?.join("pakfs/desktop-install.json"))
}

/// `None` if there is no such file.
fn read(path: &Path) -> Result<Option<Contents>> {
    let text = places::unless_missing(fs::read_to_string(path))
        .with_context(|| format!("cannot read {}", path.display()))?;
    let Some(text) = text else {
        return Ok(None);
    };
    let mode = fs::metadata(path)?.permissions().mode();
    Ok(Some((text, mode)))
}

fn write(path: &Path, text: &str, mode: u32) -> Result<()> {
    let unwritable = || format!("cannot write {}", path.display());
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).with_context(unwritable)?;
    }
    draft::write(path, 0o600, &[text.as_bytes()]).with_context(unwritable)?;
    // The mode is set afterwards, since the umask applies to the mode of a new file.
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).with_context(unwritable)
}
