//! Refuses a mod that would leave the game with a package whose files do not fit each other.

use std::collections::{BTreeMap, HashSet};

use crate::base::error::{Result, fail};
use crate::base::{limits, names};
use crate::formats::Files;
use crate::formats::packing::{Content, InputFile, Job};
use crate::formats::unreal::package::parts::{self, Part};
use crate::formats::unreal::package::{MAGIC, Package};

const TAG_BYTES: u64 = MAGIC.len() as u64;

/// A folder that has no base is packed as it is.
pub fn check(job: &Job) -> Result<()> {
    let Some(base) = job.base else { return Ok(()) };
    let mut packed: BTreeMap<(String, Part), &InputFile> = BTreeMap::new();
    for file in job.top.all_files() {
        if let Some((stem, part)) = parts::split(&file.path) {
            packed.insert((names::folded(stem), part), file);
        }
    }
    for file in job.top.all_files() {
        if let Some((stem, Part::Header)) = parts::split(&file.path) {
            let stem = names::folded(stem);
            let packed_part = |part| packed.get(&(stem.clone(), part)).copied();
            check_exports(base, file, packed_part(Part::Exports))?;
            check_bulk_files(base, file, packed_part)?;
        }
    }
    // A whole archive has only the base's own delete records.
    if job.is_whole {
        return Ok(());
    }
    check_deletions(job, base)
}

fn is_as_in_base(file: &InputFile) -> bool {
    matches!(file.content, Content::Base(..))
}

/// The header and the exports say where each payload lies. While they stay, so must the payloads.
fn check_bulk_files<'j>(
    base: &dyn Files,
    header: &InputFile,
    packed: impl Fn(Part) -> Option<&'j InputFile<'j>>,
) -> Result<()> {
    if !is_as_in_base(header) || !packed(Part::Exports).is_none_or(is_as_in_base) {
        return Ok(());
    }
    for (own, part) in parts::at_path(base.tree(), &header.path) {
        let size = base.size(own);
        match packed(part) {
            Some(file) if file.size() < size && is_readable(&header.content)? => fail!(
                Unsupported,
                "{}: it has {} bytes, but {} needs {size}; save all the package's files, or keep the length",
                file.path,
                file.size(),
                header.path
            ),
            None => fail!(
                Unsupported,
                "{} is deleted, but {} needs it; delete all the files of the package, or none",
                base.tree().path(own),
                header.path
            ),
            _ => {}
        }
    }
    Ok(())
}

/// A game crashes on a header whose `.uexp` or bulk file is gone.
fn check_deletions(job: &Job, base: &dyn Files) -> Result<()> {
    let tree = base.tree();
    let changed = job.top.all_files().filter(|file| !is_as_in_base(file));
    let settled: HashSet<_> = changed
        .map(|file| &file.path)
        .chain(&job.deletions)
        .filter_map(|path| job.in_base(path))
        .collect();
    for path in &job.deletions {
        let package = parts::at_path(tree, path);
        let header = package.iter().find(|(_, part)| *part == Part::Header);
        if let Some(&(header, _)) = header
            && !settled.contains(&header)
        {
            fail!(
                Unsupported,
                "{path} is deleted, but {} needs it; delete all the files of the package, or none",
                tree.name(header)
            );
        }
    }
    Ok(())
}

/// A header states the size of each export, and the `.uexp` must have those.
fn check_exports(base: &dyn Files, header: &InputFile, uexp: Option<&InputFile>) -> Result<()> {
    let in_base = parts::at_path(base.tree(), &header.path);
    let own = |wanted| Some(in_base.iter().find(|(_, part)| *part == wanted)?.0);
    let is_untouched = uexp.map_or(own(Part::Exports).is_none(), is_as_in_base);
    if is_as_in_base(header) && is_untouched {
        return Ok(());
    }
    let Some(stated) = stated_length(&header.content)? else {
        if let Some(own) = own(Part::Header)
            && stated_length(&Content::Base(base, own))?.is_some()
            && !is_self_contained(&header.content)?
        {
            fail!(
                Unsupported,
                "{}: it is cut short or damaged, and the game could not load it",
                header.path
            );
        }
        return Ok(());
    };
    let Some(uexp) = uexp else {
        if own(Part::Exports).is_none() {
            return Ok(());
        }
        fail!(
            Unsupported,
            "{}: its .uexp is deleted; delete all the files of the package, or none",
            header.path
        );
    };

    // A header does not say what follows the exports. As a rule that is the closing tag, but some
    // games have payloads before it, and some have no tag. So the game's own package is the measure.
    let mut trailer_in_base = None;
    if let (Some(header), Some(uexp)) = (own(Part::Header), own(Part::Exports)) {
        let stated = stated_length(&Content::Base(base, header))?;
        trailer_in_base = stated.and_then(|stated| base.size(uexp).checked_sub(stated));
    }
    let length = uexp.size();
    let expected = stated.saturating_add(trailer_in_base.unwrap_or(TAG_BYTES));
    let with_tag = stated.saturating_add(TAG_BYTES);
    let may_have_new_trailer = match trailer_in_base {
        // An asset editor adds the tag.
        Some(0) => length == with_tag,
        Some(TAG_BYTES) => false,
        _ => length >= with_tag && !is_as_in_base(header) && !is_as_in_base(uexp),
    };
    let fits = length == expected || (may_have_new_trailer && ends_in_tag(uexp)?);
    if !fits {
        fail!(
            Unsupported,
            "{}: it has {length} bytes, but {} states {expected}; \
             save both from an asset editor, or keep the length",
            uexp.path,
            header.path
        );
    }
    Ok(())
}

fn parse(header: &Content) -> Result<Option<Package>> {
    let bytes = header.read(0..header.size().min(limits::ASSET_BYTES))?;
    Ok(Package::parse(&bytes).ok())
}

fn is_readable(header: &Content) -> Result<bool> {
    Ok(parse(header)?.is_some())
}

/// Whether the header's own file holds the exports too, as an older engine's does.
fn is_self_contained(header: &Content) -> Result<bool> {
    let end = parse(header)?.and_then(|package| package.exports_end().ok());
    Ok(end.is_some_and(|end| end <= header.size()))
}

/// The length of the exports, if this is the header of a cooked package that has a `.uexp`.
fn stated_length(header: &Content) -> Result<Option<u64>> {
    let Some(package) = parse(header)? else {
        return Ok(None);
    };
    let header_size = package.stored.len() as u64;
    if package.is_zen() || !package.is_cooked() || header_size != header.size() {
        return Ok(None);
    }
    let end = package.exports_end().ok();
    Ok(end.map(|end| end - header_size))
}

fn ends_in_tag(uexp: &InputFile) -> Result<bool> {
    let end = uexp.read(uexp.size() - TAG_BYTES..uexp.size())?;
    Ok(end == MAGIC[..])
}
