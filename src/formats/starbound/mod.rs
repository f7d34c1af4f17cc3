//! Starbound's assets and mods. Nothing in them is compressed.

mod index;
mod order;

use std::path::Path;

use super::{Format, ReadOptions, Slot};
use crate::archive::{Archive, Description, Member, Table};
use crate::base::cursor::Cursor;
use crate::base::error::Result;
use crate::base::limits;
use crate::source::Source;

const SIGNATURE: &[u8] = b"SBAsset6";
/// The shortest entry is an empty path, an offset and a size.
const SHORTEST_ENTRY: u64 = 17;

pub struct Starbound;

impl Format for Starbound {
    fn kind(&self) -> &'static str {
        "a Starbound archive"
    }

    fn recognises(&self, _source: &Source, head: &[u8]) -> Result<bool> {
        Ok(head.starts_with(SIGNATURE))
    }

    fn read(&self, source: &Source, options: &ReadOptions) -> Result<Table> {
        let bytes = index::read(source)?;
        let mut index = Cursor::new(&bytes, "the Starbound index");
        let mut table = Table::new(Description::new("starbound", None), source, options.salvage);
        table.contents.layout = Box::new(index::metadata(&mut index)?);
        let outcome = read_members(&mut index, &mut table);
        table.finish(outcome)
    }

    /// Players switch a mod off by putting `_` in front of its name.
    fn ignores(&self, path: &[String]) -> bool {
        path.iter().any(|name| name.starts_with(['.', '_']))
    }

    fn load_order(&self, folder: &Path, archives: &[&Archive]) -> Vec<Slot> {
        order::load_order(folder, archives)
    }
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::formats::testing::{self, assert_refused, files, salvaged};
    use crate::samples::other_paks::starbound;
    use crate::{fuzzing, mutation};

    fn sample() -> Vec<u8> {
        let metadata = json!({
            "name": "mod",
            "other": [null, true, 1.5, {"priority": 7, "text": "x".repeat(200)}],
            "priority": -9_999_999_999_i64,
            "requires": "base",
            "includes": ["a", 1, "b"],
        });
        starbound(metadata, &[("/a/b.config", "one"), ("/c.patch", "two")])
    }

    #[test]
    fn the_metadata_is_understood_and_is_no_file() {
        let bytes = index::read(&Source::memory("a.pak", &sample())).unwrap();
        let metadata = index::metadata(&mut Cursor::new(&bytes, "")).unwrap();
        assert_eq!(metadata.name.unwrap(), "mod");
        assert_eq!(metadata.priority, -9_999_999_999.0);
        assert_eq!(metadata.loads_after, ["a", "b", "base"]);
        let expected = [("a/b.config", "one"), ("c.patch", "two")];
        assert_eq!(files(&sample()).unwrap(), testing::expected(&expected));
    }

    #[test]
    fn a_cut_and_deep_metadata_are_refused_by_name() {
        let archive = sample();
        assert_refused(&archive[..20], "cut short");
        let cut = &archive[..archive.len() - 1];
        assert_refused(cut, "Starbound index");
        assert_eq!(salvaged(cut).len(), 1);

        let deep = (0..200).fold(json!(1), |inner, _| json!([inner]));
        let archive = starbound(json!({ "deep": deep }), &[("/a", "")]);
        assert_refused(&archive, "100 levels");
    }

    #[test]
    fn mutations_give_data_or_an_error() {
        mutation::withstands("starbound", fuzzing::archive, &[sample()]);
    }
}
