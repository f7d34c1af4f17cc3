//! CryEngine's binary XML as text. It goes back as text too, which the engine reads just as well.

mod binary;
mod document;
#[cfg(test)]
mod tests;
pub mod text;

use bytes::Bytes;

use super::common::xml;
use super::converter::{Converter, Edit, Plan, TakenBack};
use super::{FileRange, Files};
use crate::base::error::{Result, fail};
use crate::base::text::strip_suffix;
use crate::tree::Id;

/// The kinds of file that the engine's tools may turn into binary XML.
const EXTENSIONS: [&str; 12] = [
    ".xml",
    ".mtl",
    ".cdf",
    ".chrparams",
    ".adb",
    ".animevents",
    ".animsettings",
    ".bspace",
    ".comb",
    ".dlg",
    ".ent",
    ".lyr",
];

pub struct BinaryXml;

impl Converter for BinaryXml {
    fn suffixes(&self, name: &str) -> &'static [&'static str] {
        match EXTENSIONS.iter().find_map(|it| strip_suffix(name, it)) {
            Some(_) => &[".xml"],
            None => &[],
        }
    }

    fn plan(&self, files: &dyn Files, file: Id) -> Result<Plan> {
        let Some(shown) = show(files, file)? else {
            return Ok(Plan::default());
        };
        let plan = Plan::single(".xml", Bytes::from(shown.text));
        Ok(if shown.is_exact {
            plan.editable()
        } else {
            plan
        })
    }

    fn take_back(&self, files: &dyn Files, file: Id, edits: &[Edit]) -> Result<TakenBack> {
        let Some(shown) = show(files, file)? else {
            fail!(Unsupported, "its original is no binary XML");
        };
        if !shown.is_exact {
            fail!(
                Unsupported,
                "the original has control characters or text that is not UTF-8, which would be lost"
            );
        }
        let saved = &Edit::only(edits)?.bytes;
        document::check_size(saved.len() as u64)?;
        // Both are read and written again, so that layout and comments count as no change.
        let old = text::rewrite(shown.text.as_bytes())?;
        let new = text::rewrite(saved)?;
        // The engine's own text files have no byte-order mark.
        let rewritten = (new != old).then(|| (file, new.trim_start_matches('\u{feff}').into()));
        Ok(TakenBack::replacing(files, rewritten))
    }
}

/// `None` for a file that is not binary XML, as most with these names are not.
fn show(files: &dyn Files, file: Id) -> Result<Option<xml::Document>> {
    let whole = FileRange::whole(files, file);
    if whole.head(files, binary::SIGNATURE.len() as u64)? != binary::SIGNATURE {
        return Ok(None);
    }
    document::check_size(whole.size)?;
    let bytes = whole.read(files)?;
    let (document, is_exact) = binary::parse(&bytes)?;
    let mut shown = document.to_text()?;
    shown.is_exact &= is_exact;
    Ok(Some(shown))
}
