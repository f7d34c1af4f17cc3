//! The bytes by which a pak names its members. Quake compares them as they are, case and all.

use std::collections::HashMap;

use encoding_rs::{UTF_8, WINDOWS_1252};

use super::pak;
use crate::archive::Archive;
use crate::base::code_page::CodePage;
use crate::base::error::Result;
use crate::base::names::folded;
use crate::formats::ReadOptions;
use crate::formats::packing::{Job, encode_name};

/// Each byte has a letter of its own in this code page, so encoding undoes decoding.
const BYTE_FOR_BYTE: CodePage = CodePage::Web(WINDOWS_1252);

/// The list is empty for an archive of another format.
pub fn of(archive: &Archive) -> Result<Vec<Vec<u8>>> {
    if archive.contents.description.format != "quake" {
        return Ok(Vec::new());
    }
    let options = ReadOptions {
        encoding: Some(BYTE_FOR_BYTE),
        // A table that needs salvaging was opened that way, or there would be no archive.
        salvage: true,
        ..ReadOptions::default()
    };
    let paths = pak::read(&archive.source, &options)?.paths.of_members();
    let encode = |path: &String| encode_name(path, BYTE_FOR_BYTE, path);
    paths.iter().map(encode).collect()
}

/// Gives the names for a job's files. A new file's folder is spelled as the base stores it.
pub struct Names<'j> {
    job: &'j Job<'j>,
    /// The bytes of each folder of the base, by its path without case. Both end in `/`.
    folders: HashMap<String, Vec<u8>>,
}

impl<'j> Names<'j> {
    pub fn new(job: &'j Job<'j>) -> Result<Self> {
        let mut folders: HashMap<String, Vec<u8>> = HashMap::new();
        for archive in job.archives() {
            for name in of(archive)? {
                for slash in (0..name.len()).filter(|&at| name[at] == b'/') {
                    let folder = &name[..=slash];
                    let path = folded(&pak::decode(folder, job.settings.encoding));
                    let best = folders.entry(path).or_default();
                    // The engines ask for their folders in small letters, which sort last.
                    if folder > &best[..] {
                        *best = folder.to_vec();
                    }
                }
            }
        }
        Ok(Self { job, folders })
    }

    pub fn of(&self, path: &str) -> Result<Vec<u8>> {
        if let Some(stored) = self.job.stored_path(path) {
            return Ok(stored.to_vec());
        }
        let deepest = path.rmatch_indices('/').find_map(|(slash, _)| {
            let (folder, rest) = path.split_at(slash + 1);
            Some((&self.folders.get(&folded(folder))?[..], rest))
        });
        let (folder, rest) = deepest.unwrap_or((&[], path));
        let code_page = self.job.settings.encoding.unwrap_or(CodePage::Web(UTF_8));
        Ok([folder, &encode_name(rest, code_page, path)?].concat())
    }
}
