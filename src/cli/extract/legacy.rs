//! `extract --legacy`: the packages of containers in the old form, for asset editors.

use std::io::{self, Write};

use anyhow::Result;

use crate::base::text::counted;
use crate::cli::output;
use crate::formats::unreal::convert::OldForm;
use crate::formats::unreal::linker::Linker;
use crate::formats::unreal::package::parts::{self, Part};
use crate::volume::{Item, Volume};

/// `None` if no file needs converting.
pub fn old_form<'a>(volume: &'a Volume, linker: &'a Linker) -> Result<Option<OldForm<'a>>> {
    if !volume
        .tree
        .files()
        .any(|file| OldForm::converts(volume, file))
    {
        log::warn!("--legacy changes nothing here, since no package is in an IoStore container");
        return Ok(None);
    }
    Ok(Some(OldForm::new(volume, linker)?))
}

/// If `item`, whose name or path is `own`, is converted, the name or path of its `.uexp`.
pub fn uexp_of(volume: &Volume, item: Item, own: &str) -> Option<String> {
    let stem = parts::header_stem(own)?;
    let converts = matches!(item, Item::Node(file) if OldForm::converts(volume, file));
    converts.then(|| format!("{stem}{}", Part::Exports.extension()))
}

/// Whether `item` is a pak's `.uexp` of a package that a container replaces. It belongs to another
/// header, and has the name that the converted exports need.
pub fn is_replaced_uexp(volume: &Volume, item: Item, path: &str) -> bool {
    let is_uexp = matches!(parts::split(path), Some((_, Part::Exports)));
    let is_converted = |(file, _): (_, Part)| OldForm::converts(volume, file);
    matches!(item, Item::Node(_))
        && is_uexp
        && parts::at_path(&volume.tree, path)
            .into_iter()
            .any(is_converted)
}

pub fn advise(old_form: &OldForm) -> io::Result<()> {
    if old_form.with_stand_ins() > 0 {
        log::warn!(
            "what is imported from a package that is not among these archives has a name that begins \
             with Missing, in {}; leave such names as they are, and `pack` restores them",
            counted(old_form.with_stand_ins(), "package")
        );
    }
    let release = old_form.release;
    let engine = release.oldest;
    let mut out = output::results();
    writeln!(
        out,
        "In the asset editor, choose the engine version {engine}."
    )?;
    if release.newest > engine {
        writeln!(
            out,
            "The game is of engine {release}, whose packages all have the version of {engine}."
        )?;
    }
    out.flush()
}
