//! From the index of a Starbound archive to a table.

use super::index;
use super::metadata::Metadata;
use crate::archive::{Description, Member, Table};
use crate::base::cursor::Cursor;
use crate::base::error::Result;
use crate::base::limits;
use crate::formats::ReadOptions;
use crate::source::Source;

/// The shortest entry is an empty path, an offset and a size.
const SHORTEST_ENTRY: u64 = 17;

pub fn read(source: &Source, options: &ReadOptions) -> Result<Table> {
    let bytes = index::read(source)?;
    let mut index = Cursor::new(&bytes, "the Starbound index");
    let metadata = Metadata(index::metadata(&mut index)?);
    let description = Description {
        details: metadata.details(),
        ..Description::new("starbound", None)
    };
    let mut table = Table::new(description, source, options.salvage);
    table.contents.layout = Box::new(metadata);
    let outcome = read_members(&mut index, &mut table);
    table.finish(outcome)
}

fn read_members(index: &mut Cursor, table: &mut Table) -> Result<()> {
    let count = index::count(index)?;
    // An index that is cut short still gives its first members.
    let most = count.min(index.remaining() / SHORTEST_ENTRY);
    limits::check_entries(most)?;
    table.reserve(most);
    for _ in 0..count {
        let path = index::string(index)?;
        let offset = index::number(index)?;
        let size = index::number(index)?;
        table.add_file(Table::TOP, &path, Ok(Member::stored(offset, size)))?;
    }
    Ok(())
}
