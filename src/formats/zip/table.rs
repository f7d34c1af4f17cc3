//! Walks the table at the end of a ZIP archive.

use std::io::Read;

use super::end::{Directory, End};
use super::entry::{Entry, TABLE_ENTRY_BYTES};
use super::members::Members;
use super::salvage;
use crate::base::error::{Error, Kind, Result, error, fail};
use crate::base::limits;
use crate::formats::ReadOptions;
use crate::source::Source;

pub fn read(source: &Source, options: &ReadOptions, members: &mut Members) -> Result<()> {
    match read_table(source, members) {
        Err(fault) if fault.kind == Kind::Damaged && members.count() == 0 => {
            Err(read_without_table(source, options, members, fault))
        }
        outcome => outcome,
    }
}

/// The very bytes of each member's name, in the order of the members.
pub fn stored_names(source: &Source, options: &ReadOptions) -> Result<Vec<Vec<u8>>> {
    let mut members = Members::new(source, options);
    members.stored_names = Some(Vec::new());
    let outcome = read(source, options, &mut members);
    members.table.finish(outcome)?;
    Ok(members.stored_names.unwrap_or_default())
}

fn find_table(source: &Source) -> Result<Directory> {
    if let Some(end) = End::find(source)?
        && let Some(directory) = end.directory(source)?
    {
        return Ok(directory);
    }
    fail!(
        Damaged,
        "this ZIP archive has no table at its end: it is cut short or damaged"
    )
}

fn read_table(source: &Source, members: &mut Members) -> Result<()> {
    let directory = find_table(source)?;
    limits::check_table(directory.len)?;
    let most_entries = directory.len / TABLE_ENTRY_BYTES as u64;
    let expected = directory.least_entries.min(most_entries);
    limits::check_entries(expected)?;
    members.table.reserve(expected);

    let mut reader = source.reader(directory.offset..directory.offset + directory.len);
    let mut fixed = [0; TABLE_ENTRY_BYTES];
    let mut rest = Vec::new();
    let mut left = directory.len;
    let mut count = 0;
    while left > 0 {
        left = left_after(left, fixed.len() as u64)?;
        reader.read_exact(&mut fixed)?;
        let mut entry = Entry::in_table(&fixed)?;
        left = left_after(left, entry.rest_len())?;
        rest.resize(entry.rest_len() as usize, 0);
        reader.read_exact(&mut rest)?;
        let name = entry.read_rest(&rest, members.encoding)?;
        entry.offset = entry.offset.saturating_add(directory.prefix);
        members.add(&name, entry.stored_name(&rest), &entry)?;
        count += 1;
    }
    if count < directory.least_entries {
        fail!(
            Damaged,
            "the ZIP table is damaged: it ends after {count} of its {} entries",
            directory.least_entries
        );
    }
    Ok(())
}

/// What is left of the table after `len` more of its bytes.
fn left_after(left: u64, len: u64) -> Result<u64> {
    left.checked_sub(len)
        .ok_or_else(|| error!(Damaged, "the ZIP table is damaged: it ends inside an entry"))
}

/// Adds the members that their own headers lead to. Gives the error to report, which is the
/// table's `fault` unless the search met a more exact one.
fn read_without_table(
    source: &Source,
    options: &ReadOptions,
    members: &mut Members,
    fault: Error,
) -> Error {
    // One sound member is enough to tell the user that salvaging would help.
    let most = if options.salvage { u64::MAX } else { 1 };
    match salvage::walk(source, members, most) {
        Err(error) if options.salvage || !error.is_permanent() => error,
        _ => fault,
    }
}
