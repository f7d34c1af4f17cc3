//! Starbound's assets and mods. Nothing in them is compressed.

mod index;
pub mod metadata;
mod order;
mod table;
mod write;

use std::path::Path;

use super::packing::Writer;
use super::{Format, ReadOptions, Slot};
use crate::archive::{Archive, Table};
use crate::base::error::Result;
use crate::source::Source;

pub struct Starbound;

impl Format for Starbound {
    fn name(&self) -> &'static str {
        "starbound"
    }

    fn kind(&self) -> &'static str {
        "a Starbound archive"
    }

    fn recognises(&self, _source: &Source, head: &[u8]) -> Result<bool> {
        Ok(head.starts_with(index::HEADER_SIGNATURE))
    }

    fn read(&self, source: &Source, options: &ReadOptions) -> Result<Table> {
        table::read(source, options)
    }

    /// Players switch a mod off by putting `_` in front of its name.
    fn ignores(&self, path: &[String]) -> bool {
        path.iter().any(|name| name.starts_with(['.', '_']))
    }

    fn load_order(&self, folder: &Path, archives: &[&Archive]) -> Vec<Slot> {
        order::load_order(folder, archives)
    }

    fn writers(&self) -> &'static [&'static dyn Writer] {
        &[&write::PakWriter]
    }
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
        let source = Source::memory("a.pak", &sample());
        let (archive, _) = testing::open(&source, &ReadOptions::default()).unwrap();
        let metadata = metadata::Metadata::of(&archive).unwrap();
        assert_eq!(metadata.name(), Some("mod"));
        assert_eq!(metadata.priority(), -9_999_999_999.0);
        assert_eq!(Vec::from_iter(metadata.loads_after()), ["a", "b", "base"]);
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
