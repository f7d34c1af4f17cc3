//! The converted views among the files to pack.

use anyhow::{Context, Result, bail};

use crate::formats;
use crate::formats::converter::{Converters, Edit, PICTURES, TakenBack};
use crate::formats::packing::{InputFile, name, parent};
use crate::media::png_decode;
use crate::volume::{ViewId, Volume};

/// Tells by its path alone whether a file is a view, or lies in a folder of views.
pub fn recogniser() -> impl Fn(&str) -> bool {
    let converters = Converters(formats::converters());
    move |path| {
        let mut folders = converters.originals(name(parent(path)));
        converters.originals(name(path)).next().is_some() || folders.any(|(_, it)| it == PICTURES)
    }
}

/// What changes when `file` takes the place of `view`.
pub fn take_back(base: &Volume, view: ViewId, file: &InputFile) -> Result<TakenBack> {
    if file.size() > png_decode::MOST_FILE_BYTES {
        bail!("the file is too large to be an edit of any view");
    }
    let suffix = base.suffix(view);
    let edit = Edit {
        suffix: suffix.unwrap_or(PICTURES),
        picture: suffix.is_none().then(|| name(&file.path).to_owned()),
        bytes: file.read(0..file.size())?,
    };
    let converter = base.converter_of(view)?.context("there is no such view")?;
    Ok(formats::converters()[converter].take_back(base, view.original, &[edit])?)
}
