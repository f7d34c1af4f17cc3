//! The record, `.pakfs.json`: what a folder of changes knows besides its files.
//!
//! Writing the whole record for each saved file would take quadratic time. So a mount appends each
//! [`Note`] as a line to a journal beside the record, and folds the journal in when it ends. Whoever
//! loads the record gets both, which also covers a mount that is running or was killed.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::path::Path;
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::disk;
use super::hash::Hash;
use super::marks::{JOURNAL, NEW_RECORD, RECORD};
use crate::base::error::{Error, Result, error, fail};
use crate::base::names::folded;
use crate::base::{places, text};

const VERSION: u64 = 1;

/// Paths inside the game are kept in lower case, since an update may spell them differently.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    pub game: Game,
    /// The files that were installed into the game, by their absolute paths.
    pub installed: BTreeMap<String, Hash>,
    /// Where the folder was when they were installed. It tells a copy from a renamed folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub installed_from: Option<String>,
    /// The deleted folders, which stay in the folder of changes for their whiteouts.
    pub(super) hidden: BTreeSet<String>,
    pub(super) originals: BTreeMap<String, Hash>,
}

/// How the game was last mounted with these changes. It has no key and no password.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Game {
    /// The ARCHIVE arguments, in a form that holds in any working folder.
    pub archives: Vec<String>,
    pub encoding: Option<String>,
    pub key_files: Vec<String>,
    pub mappings: Option<String>,
    pub no_merge: bool,
    pub salvage: bool,
    pub skips_unreadable: bool,
}

/// One line of the journal. Applying the same lines a second time changes nothing.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Note {
    Original { path: String, hash: Hash },
    Hidden(String),
    Shown(String),
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u64,
    #[serde(flatten)]
    rest: T,
}

impl Record {
    /// Gives `None` for a folder that has no record.
    pub fn load(folder: &Path) -> Result<Option<Self>> {
        let (record_path, journal_path) = (folder.join(RECORD), folder.join(JOURNAL));
        // The journal is read first, since a mount that ends meanwhile moves its lines to the record.
        let journal = read(&journal_path)?;
        let json = read(&record_path)?;
        let mut record = match json {
            Some(json) => Self::parse(&json).map_err(|error| error.about(record_path.display()))?,
            None if journal.is_some() => Self::default(),
            None => return Ok(None),
        };
        record
            .replay(&journal.unwrap_or_default())
            .map_err(|error| error.about(journal_path.display()))?;
        // A copy is a new mod, and what is installed still belongs to the first folder.
        if let Some(first) = record.installed_from.as_deref().map(Path::new)
            && first.join(RECORD).exists()
            && places::resolve(first) != places::resolve(folder)
        {
            record.installed.clear();
            record.installed_from = None;
        }
        Ok(Some(record))
    }

    /// Replaces the folder's record in one step.
    pub fn save(&self, folder: &Path) -> Result<()> {
        let path = folder.join(RECORD);
        let written = self
            .to_json()
            .and_then(|json| disk::replace(&path, &folder.join(NEW_RECORD), &json));
        written.map_err(|cause| Error::from(cause).about(path.display()))
    }

    /// Gives the hash of what the mount showed at `path`, when that or another file of its package
    /// was first changed.
    pub fn original(&self, path: &str) -> Option<Hash> {
        self.originals.get(&folded(path)).copied()
    }

    /// Whether a folder was deleted. It counts as gone for as long as nothing is in it.
    pub fn is_hidden(&self, folder: &str) -> bool {
        self.hidden.contains(&folded(folder))
    }

    pub(super) fn apply(&mut self, note: Note) {
        match note {
            Note::Original { path, hash } => {
                self.originals.entry(folded(&path)).or_insert(hash);
            }
            Note::Hidden(folder) => {
                self.hidden.insert(folded(&folder));
            }
            Note::Shown(folder) => {
                self.hidden.remove(&folded(&folder));
            }
        }
    }

    fn to_json(&self) -> io::Result<Vec<u8>> {
        let versioned = Versioned {
            version: VERSION,
            rest: self,
        };
        let mut json = serde_json::to_vec_pretty(&versioned)?;
        json.push(b'\n');
        Ok(json)
    }

    fn parse(json: &[u8]) -> Result<Self> {
        let json = text::decode(json).map_err(damaged)?;
        // The version is read by itself, since a later one may have any other fields.
        let Versioned { version, rest: () } = serde_json::from_str(&json).map_err(damaged)?;
        if version > VERSION {
            fail!(
                Unsupported,
                "a later pakfs wrote this record, in version {version}; upgrade pakfs"
            );
        }
        let mut record: Self = serde_json::from_str(&json).map_err(damaged)?;
        // Whoever edits a record may well spell its paths as the game does.
        record.hidden = record.hidden.iter().map(|path| folded(path)).collect();
        let originals = record.originals.iter();
        record.originals = originals
            .map(|(path, &hash)| (folded(path), hash))
            .collect();
        Ok(record)
    }

    fn replay(&mut self, journal: &[u8]) -> Result<()> {
        for line in whole_lines(journal).split(|&byte| byte == b'\n') {
            if !line.trim_ascii().is_empty() {
                self.apply(serde_json::from_slice(line).map_err(damaged)?);
            }
        }
        Ok(())
    }
}

/// Leaves out the end of a journal if a kill or a full disk has cut its last line short.
pub(super) fn whole_lines(journal: &[u8]) -> &[u8] {
    let last_newline = journal.iter().rposition(|&byte| byte == b'\n');
    &journal[..last_newline.map_or(0, |at| at + 1)]
}

fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    let bytes = places::unless_missing(fs::read(path));
    bytes.map_err(|cause| Error::from(cause).about(path.display()))
}

fn damaged(cause: impl Display) -> Error {
    error!(
        Damaged,
        "this record of the changes is damaged ({cause}); mend it, or move it away, which loses no saved file"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hash(bytes: &[u8]) -> Hash {
        blake3::hash(bytes).into()
    }

    fn sample() -> Record {
        let mut record = Record::default();
        record.game.archives = vec!["/games/Foo".into()];
        record.installed.insert("/games/a.pak".into(), hash(b"mod"));
        record.apply(Note::Hidden("Maps/Old".into()));
        for bytes in [b"first", b"later"] {
            record.apply(Note::Original {
                path: "Maps/Ёж.bsp".into(),
                hash: hash(bytes),
            });
        }
        record
    }

    #[test]
    fn a_record_keeps_the_first_hash_and_survives_an_editor() {
        let json = String::from_utf8(sample().to_json().unwrap()).unwrap();
        let from_notepad = format!("\u{feff}{}", json.replace('\n', "\r\n"));
        let from_notepad = from_notepad.replace("maps/", "Maps/");
        let record = Record::parse(from_notepad.as_bytes()).unwrap();
        assert_eq!(record, sample());
        assert_eq!(record.original("MAPS/ёЖ.BSP"), Some(hash(b"first")));
        assert!(record.is_hidden("maps/old") && !record.is_hidden("Maps"));
    }

    #[test]
    fn damage_and_a_later_version_are_told_apart() {
        for (json, cause) in [
            ("", "damaged"),
            ("{}", "missing field `version`"),
            (r#"{"version": 1, "originals": {"a": "12"}}"#, "damaged"),
            (r#"{"version": 2, "originals": 5}"#, "upgrade pakfs"),
        ] {
            let message = Record::parse(json.as_bytes()).unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
        }
    }

    #[test]
    fn only_the_last_line_of_a_journal_may_be_cut_short() {
        let mut record = sample();
        let journal = b"{\"hidden\":\"A\"}\n{\"shown\":\"maps/old\"}\r\n{\"hidden\":\"B";
        record.replay(journal).unwrap();
        assert_eq!(Vec::from_iter(&record.hidden), ["a"]);
        assert!(record.replay(b"{\"hidd\n{\"hidden\":\"A\"}\n").is_err());
    }
}
