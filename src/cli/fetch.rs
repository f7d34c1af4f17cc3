//! `pakfs fetch`

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::deps::{Actors, Needed};
use super::output;
use super::reading::Archives;
use crate::base::threads;
use crate::source::Source;
use crate::source::remote::RemoteFile;
use crate::volume::Volume;

/// Download remote archives ahead of time, and keep them until `pakfs cache clear`
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pakfs fetch https://example.com/game/base.pak
  pakfs fetch @https://example.com/game/paks.txt --asset /Game/Maps/Port")]
pub struct Args {
    /// Download only this Unreal asset and what it needs [repeatable]
    #[arg(long, value_name = "PATH")]
    asset: Vec<String>,
    #[command(flatten)]
    actors: Actors,
    #[command(flatten)]
    archives: Archives,
}

/// More would only share the same line.
const CONNECTIONS: usize = 8;

impl Args {
    pub fn run(self) -> Result<()> {
        let mut options = self.archives.reading.options()?;
        options.network.keep = true;
        // With those parts, what is fetched can be mounted with --verify too.
        options.read.check_unused_parts = true;
        let sources = self.archives.sources(&options)?;
        let network = Arc::clone(&sources.network);
        let volume = Volume::open(sources, &options)?;
        let needed = Needed::by(&volume, &self.asset, &self.actors)?;
        if !volume.is_remote {
            log::warn!("there is nothing to download: no archive is a URL");
            return needed.check_complete();
        }

        let ranges = if self.asset.is_empty() {
            whole_files(&volume)
        } else {
            volume.remote_ranges(needed.files.iter().copied())
        };
        download(ranges)?;
        network.finish_keeping()?;
        needed.check_complete()
    }
}

type Ranges<'a> = Vec<(&'a Arc<RemoteFile>, Range<u64>)>;

/// All of every file that a remote archive consists of.
fn whole_files(volume: &Volume) -> Ranges<'_> {
    let parts = volume
        .archives
        .iter()
        .flat_map(|archive| &archive.contents.parts);
    let remote_files = parts.filter_map(Source::remote);
    remote_files.map(|file| (file, 0..file.len())).collect()
}

fn download(ranges: Ranges) -> Result<()> {
    let bytes = output::total(ranges.iter().map(|(_, range)| range.end - range.start));
    let bar = output::progress("Downloading", bytes);
    let pieces = ranges
        .into_iter()
        .flat_map(|(file, range)| RemoteFile::pieces(range).map(move |piece| (file, piece)));
    threads::try_map(pieces, CONNECTIONS, |(file, piece)| -> Result<()> {
        let len = piece.end - piece.start;
        file.fetch(piece)
            .with_context(|| format!("{}: the download is not complete", file.address()))?;
        bar.inc(len);
        Ok(())
    })?;
    Ok(())
}
