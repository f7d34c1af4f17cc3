//! IoStore containers, versions 2 to 10: a table in `X.utoc`, and its data in `X.ucas`.
//!
//! A container holds chunks. Each has an id, and most have a path as well.

mod catalog;
mod chunk_id;
mod container;
pub mod container_header;
mod dialect;
mod directory;
mod header;
mod key;
mod partitions;
mod reader;
pub mod write;

use crate::archive::Description;
use crate::base::error::{Result, fail};
use crate::base::text::strip_suffix;
use crate::source::Source;
pub use catalog::{Catalog, container_of, dialect_of, is_in_container};
pub use chunk_id::{ChunkId, ChunkType};
pub use dialect::Dialect;
use header::Header;
pub use header::SIGNATURE;
use partitions::ON_DEMAND;
pub use reader::{NAME, PATHLESS_FOLDER, read};

/// The two forms of a `.uondemandtoc`.
const ON_DEMAND_SIGNATURES: [&[u8]; 2] = [b"dnamedno", b"UE ON-DEMAND TOC"];

/// Fails with the reason if a file that is no archive seems to belong to a container.
pub fn refuse_lookalike(source: &Source, head: &[u8]) -> Result<()> {
    if ON_DEMAND_SIGNATURES
        .iter()
        .any(|start| head.starts_with(start))
    {
        fail!(Foreign, "{ON_DEMAND}");
    }
    let name = source.location.file_name();
    if let Some(stem) = strip_suffix(&name, ".ucas") {
        fail!(
            Foreign,
            "{stem}.utoc is missing: it is the table, without which this data cannot be read"
        );
    }
    if head.is_empty() || strip_suffix(&name, ".utoc").is_none() {
        return Ok(());
    }
    if partitions::is_lfs_placeholder(source)? {
        fail!(
            Damaged,
            "this is a placeholder of Git LFS, and not the table; `git lfs pull` fetches that"
        );
    }
    fail!(
        Damaged,
        "it lacks the signature of an IoStore table: it is damaged, or the game encrypts all of it in a way of its own"
    )
}

pub fn is_table(source: &Source) -> Result<bool> {
    source.has_at(0, SIGNATURE)
}

pub fn describe(table: &Source) -> Result<Description> {
    Ok(reader::describe(&Header::read(table)?))
}

/// For `X.ucas` or `X_s1.ucas`, the table `X.utoc`.
pub fn table_of_data(data: &Source) -> Result<Option<Source>> {
    let name = data.location.file_name();
    let Some(stem) = strip_suffix(&name, ".ucas") else {
        return Ok(None);
    };
    // A container's own name may end like a partition's, as UE4's `pakchunk0_s1` does.
    for stem in [Some(stem), without_partition_number(stem)]
        .into_iter()
        .flatten()
    {
        if let Some(table) = data.sibling(&format!("{stem}.utoc"))? {
            return Ok(Some(table));
        }
    }
    Ok(None)
}

/// The table that the engine opens with the pak called `stem`, if there is one.
///
/// Nobody has named it, so one that is not for pakfs to read costs only a warning.
pub fn table_beside_pak(pak: &Source, stem: &str) -> Result<Option<Source>> {
    let Some(table) = pak.sibling(&format!("{stem}.utoc"))? else {
        return Ok(None);
    };
    let reason = if !is_table(&table)? {
        "it lacks the signature of an IoStore table"
    } else if Header::read(&table).is_ok_and(|header| header.is_on_demand)
        && table.sibling(&format!("{stem}.ucas"))?.is_none()
    {
        ON_DEMAND
    } else {
        return Ok(Some(table));
    };
    log::warn!("skipping {}: {reason}", table.location.shown());
    Ok(None)
}

fn without_partition_number(stem: &str) -> Option<&str> {
    let before_digits = stem.trim_end_matches(|c: char| c.is_ascii_digit());
    strip_suffix(before_digits, "_s").filter(|_| before_digits != stem)
}

#[cfg(test)]
mod tests;
