//! What the fuzzer and the seeded mutations do with a package.

use super::editor::Editor;
use super::payloads::Piece;
use crate::base::error::Result;
use crate::formats::Files;
use crate::formats::unreal::linker::Linker;
use crate::formats::unreal::package::{ObjectPath, Reference};
use crate::tree::Id;

/// Follows every import, makes an edit of each kind, and writes the result.
pub fn exercise(files: &dyn Files, file: Id) -> Result<()> {
    let linker = Linker::default();
    let mut editor = Editor::open(files, file)?;
    let links = linker.links(files, file, editor.package());
    for import in (0..editor.package().import_count()).map(Reference::Import) {
        links.path(import)?;
        links.class(import)?;
    }
    editor.name("New")?;
    let actor = ObjectPath::new("/Script/Engine", "Actor");
    editor.import(&linker, 0, &actor, Some(&actor))?;
    editor.splice(0, 0..0, b"longer")?;
    let mut emptied = Editor::open(files, file)?;
    editor.finish()?;

    let payload = Piece::Payload {
        flags: 0x48,
        bytes: vec![7; 9],
    };
    let records = emptied.package().bulk_map.len();
    let all = 0..emptied.export(0).len();
    emptied.replace_bulk_data(0, all, records, &[payload])?;
    emptied.finish().map(drop)
}
