//! Torn packages: a header from one archive, and a `.uexp` from another that does not fit it.
//!
//! A header holds the offset and the size of each export, so it fits only a `.uexp` of the length
//! that it was cooked with. A mod that changes values in place keeps that length, and tears nothing.

use bytes::Bytes;

use super::iostore::is_in_container;
use super::package::parts::{self, Part};
use super::package::{MAGIC, Package};
use crate::archive::ArchivedFile;
use crate::base::error::Result;
use crate::base::limits;
use crate::formats::Files;
use crate::formats::dependencies::{CopyIn, Torn};
use crate::tree::Id;

/// Looks at the package that `file` belongs to, if it belongs to one.
pub fn find(files: &dyn Files, file: Id, copy_in: &CopyIn) -> Result<Option<Torn>> {
    let tree = files.tree();
    let package = parts::in_folder(tree, tree.parent(file), tree.name(file));
    let file_of = |wanted| package.iter().find(|(_, part)| *part == wanted);
    let (Some(&(header, _)), Some(&(part, _))) = (file_of(Part::Header), file_of(Part::Exports))
    else {
        return Ok(None);
    };
    let is_mixed = tree.archive(header) != tree.archive(part) && !is_in_container(files, header);
    if !is_mixed || (file != header && file != part) || fits(files, header, part, copy_in)? {
        return Ok(None);
    }
    Ok(Some(Torn { header, part }))
}

/// Bulk data may follow the exports in a `.uexp`, and a header does not say how much. So where
/// either file came with a partner of its own, that partner is the measure.
fn fits(files: &dyn Files, header: Id, uexp: Id, copy_in: &CopyIn) -> Result<bool> {
    let tree = files.tree();
    if let Some(own_uexp) = copy_in(uexp, tree.archive(header)) {
        return Ok(own_uexp.size() == files.size(uexp));
    }
    let package = Package::read(files, header)?;
    let is_self_contained = package
        .exports
        .iter()
        .all(|export| export.offset < files.size(header));
    if is_self_contained {
        return Ok(true);
    }
    let expected = size_of_exports(&package);
    Ok(match copy_in(header, tree.archive(uexp)) {
        Some(own_header) => size_of_exports(&parse(own_header)?) == expected,
        None => files.size(uexp) == expected.saturating_add(MAGIC.len() as u64),
    })
}

fn size_of_exports(package: &Package) -> u64 {
    let sizes = package.exports.iter().map(|export| export.size);
    sizes.fold(0, u64::saturating_add)
}

fn parse(header: ArchivedFile) -> Result<Package> {
    let pieces = header.archive.read(header.index, 0, limits::ASSET_BYTES)?;
    Package::parse(&Bytes::from(pieces.concat()))
}
