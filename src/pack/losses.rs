//! Compares edited pictures with the views that their originals give once they have gone back.
//!
//! Colours always shift a little, so only two losses count: of the whole edit, and of transparency.

use std::cell::LazyCell;

use super::report::Warning;
use crate::base::names;
use crate::formats::Files;
use crate::formats::converter::{self, Converter, Edit, Plan};
use crate::media::{Image, png_decode};
use crate::tree::Id;

/// Makes the warning for a view's path.
type Loss = fn(String) -> Warning;

/// What each edit has lost, if anything. An edit that is no picture has lost nothing.
pub fn in_pictures(
    converter: &dyn Converter,
    files: &dyn Files,
    file: Id,
    edits: &[Edit],
    has_changed: bool,
) -> Vec<Option<Loss>> {
    let plan = LazyCell::new(|| {
        let mut plan = converter.plan(files, file).unwrap_or_default();
        converter::tidy_names(&mut plan.pictures);
        plan
    });
    let loss_in = |edit: &Edit| -> Option<Loss> {
        let painted = edit.image().ok()?;
        let is_transparent = has_transparency(&painted);
        if !is_transparent && has_changed {
            return None;
        }
        let result = view_as_image(&plan, files, edit)?;
        if is_transparent && !has_transparency(&result) {
            return Some(Warning::TransparencyLost);
        }
        (!has_changed && !look_alike(&painted, &result)).then_some(Warning::EditLost)
    };
    edits.iter().map(loss_in).collect()
}

fn view_as_image(plan: &Plan, files: &dyn Files, edit: &Edit) -> Option<Image> {
    let view = match &edit.picture {
        Some(name) => {
            let pictures = &plan.pictures;
            let number = pictures.binary_search_by(|(own, _)| names::compare(own, name));
            &pictures[number.ok()?].1
        }
        None => &plan.beside.iter().find(|it| it.0 == edit.suffix)?.1,
    };
    let bytes = view.read(files, 0..view.size()).ok()?.concat();
    png_decode::decode(&bytes).ok()
}

fn has_transparency(image: &Image) -> bool {
    let (pixels, _) = image.rgba.as_chunks::<4>();
    pixels.iter().any(|&[.., alpha]| alpha < u8::MAX)
}

/// Editors change the colour of fully transparent pixels as they please.
fn look_alike(a: &Image, b: &Image) -> bool {
    let [(ours, _), (theirs, _)] = [a, b].map(|image| image.rgba.as_chunks::<4>());
    let mut pairs = ours.iter().zip(theirs);
    a.rgba.len() == b.rgba.len() && pairs.all(|(a, b)| a == b || (a[3] == 0 && b[3] == 0))
}
