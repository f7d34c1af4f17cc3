//! What a converter is given to take back, and what it makes of that.

use bytes::Bytes;

use crate::base::error::{Result, fail};
use crate::formats::common::files::Files;
use crate::media::{Image, png_decode};
use crate::tree::Id;

/// A view as an editor has saved it.
pub struct Edit {
    pub suffix: &'static str,
    /// The view's name, if it lies in the folder of pictures.
    pub picture: Option<String>,
    pub bytes: Bytes,
}

impl Edit {
    /// The edit of a converter that gives a file only one view.
    pub fn only(edits: &[Self]) -> Result<&Self> {
        match edits {
            [edit] => Ok(edit),
            _ => fail!(Unsupported, "only one view of this file can go back"),
        }
    }

    /// The pixels of a `.png` view.
    pub fn image(&self) -> Result<Image> {
        if self.suffix != ".png" && self.picture.is_none() {
            fail!(
                Unsupported,
                "only pictures of this file can be converted back"
            );
        }
        png_decode::decode(&self.bytes)
    }

    #[cfg(test)]
    pub fn of_image(image: &Image) -> Self {
        Self {
            suffix: ".png",
            picture: None,
            bytes: crate::samples::pictures::encode_png(image.width, &image.rgba).into(),
        }
    }
}

/// What edited views change in the game, by path. The default is nothing.
#[derive(Default)]
pub struct TakenBack {
    /// The files that are replaced or added.
    pub written: Vec<(String, Bytes)>,
    /// The files that the edited asset no longer has. The game does not look for them any more.
    pub deleted: Vec<String>,
    /// What users should know of the result, in a sentence each.
    pub warnings: Vec<String>,
}

/// A file of the tree, and its new bytes.
pub type Rewritten = (Id, Vec<u8>);

impl TakenBack {
    pub fn replacing(files: &dyn Files, rewritten: impl IntoIterator<Item = Rewritten>) -> Self {
        let by_path = |(file, bytes): Rewritten| (files.tree().path(file), bytes.into());
        Self {
            written: rewritten.into_iter().map(by_path).collect(),
            ..Self::default()
        }
    }
}
