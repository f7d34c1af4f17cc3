//! `pakfs verify`

use std::io::Write;

use anyhow::{Result, bail};
use indicatif::ProgressBar;

use super::reading::Archives;
use super::{output, try_all};
use crate::archive::Coverage;
use crate::base::error::Error;
use crate::base::text::{counted, printable};
use crate::base::threads;
use crate::tree::{Id, ROOT};
use crate::volume::{Item, Volume};

/// Read every member, check every stored hash, and name what is bad
#[derive(clap::Args)]
#[command(after_help = "Example:\n  pakfs verify ~/Games/Foo --key-file Crypto.json")]
pub struct Args {
    #[command(flatten)]
    archives: Archives,
}

#[derive(Clone, Copy, PartialEq)]
enum Finding {
    Bad,
    /// The member can be read, and has no hash to check.
    Readable,
    HashMatches,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let mut options = self.archives.reading.options()?;
        options.read.check_unused_parts = true;
        options.may_skip = false;
        let volumes = Volume::open_each(self.archives.sources(&options)?, &options);
        try_all(volumes, |volume| verify_archive(&volume?))
    }
}

/// `volume` holds one archive.
fn verify_archive(volume: &Volume) -> Result<()> {
    let findings = check_all_files(volume)?;
    let count = |wanted| {
        findings
            .iter()
            .filter(|&&finding| finding == wanted)
            .count()
    };
    let archive = volume.archive(ROOT);
    let name = &archive.name;
    let files = counted(findings.len(), "file");
    let bad = count(Finding::Bad);
    if bad > 0 {
        bail!("{name}: {bad} of {files} bad");
    }
    if archive.is_salvaged {
        bail!("{name}: damaged, but the {files} that could be salvaged can be read");
    }
    let hashed = count(Finding::HashMatches);
    let summary = format!("{name}: ok, {files} read, {hashed} with a hash to check");
    // The status is the result, so a closed pipe must not cut the checking short.
    let _ = writeln!(std::io::stdout(), "{}", printable(&summary));
    Ok(())
}

/// Reports each bad file. Fails only if the archive itself cannot be read just now.
fn check_all_files(volume: &Volume) -> Result<Vec<Finding>, Error> {
    let mut files: Vec<Id> = volume.tree.files().collect();
    files.sort_by_key(|&id| volume.solid_offset(id));
    let bytes = output::total(files.iter().map(|&id| volume.size(id)));
    let bar = output::progress("Verifying", bytes);
    threads::try_map(files, volume.parallelism(), |id| {
        match check_file(volume, id, &bar) {
            Err(error) if error.is_permanent() => {
                output::report(&error.into());
                Ok(Finding::Bad)
            }
            finding => finding,
        }
    })
}

fn check_file(volume: &Volume, id: Id, bar: &ProgressBar) -> Result<Finding, Error> {
    let item = Item::Node(id);
    let archive = volume.archive(id);
    let index = volume.tree.member(id).expect("only files are checked");
    let member = archive.member(index);
    let hashed = archive
        .verify(index)
        .map_err(|error| volume.with_path(item, error))?;
    let must_be_read = match hashed {
        None => true,
        // Bytes that match their hash may still fail to decode.
        Some(Coverage::StoredBytes) => member.is_compressed(),
        Some(Coverage::Content) => false,
    };
    if must_be_read {
        volume.read_whole(item, member.size, |piece| -> Result<(), Error> {
            bar.inc(piece.len() as u64);
            Ok(())
        })?;
    } else {
        bar.inc(member.size);
    }
    match hashed {
        Some(_) => Ok(Finding::HashMatches),
        None => Ok(Finding::Readable),
    }
}
