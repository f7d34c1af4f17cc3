//! Finds the packages of the old form that are just the game's own, converted and not edited.

use std::collections::HashMap;

use crate::base::error::Result;
use crate::base::{names, threads};
use crate::formats::Files;
use crate::formats::packing::InputFile;
use crate::formats::unreal::convert::OldForm;
use crate::formats::unreal::linker::Linker;
use crate::formats::unreal::package::parts::{self, Part};
use crate::tree::{Id, ROOT};

/// The paths of both files of each such package, with the game's file that they stand for.
pub fn restatements(base: &dyn Files, files: &[InputFile]) -> Result<Vec<(String, Id)>> {
    let with_part = |wanted: Part| {
        files.iter().filter_map(move |file| {
            let (stem, part) = parts::split(&file.path)?;
            (part == wanted).then(|| (names::folded(stem), file))
        })
    };
    let exports: HashMap<String, &InputFile> = with_part(Part::Exports).collect();
    let mut pairs = Vec::new();
    for (stem, header) in with_part(Part::Header) {
        if let Some(&exports) = exports.get(&stem)
            && let Some(original) = base.tree().find(ROOT, &header.path)
            && OldForm::converts(base, original)
        {
            pairs.push(([header, exports], original));
        }
    }
    if pairs.is_empty() {
        return Ok(Vec::new());
    }

    // What cannot be converted here is reported when the package is written, if it still matters.
    let linker = Linker::default();
    let Ok(old_form) = OldForm::new(base, &linker) else {
        return Ok(Vec::new());
    };
    let restated = threads::try_map(
        &pairs,
        threads::cores(),
        |&(pair, original)| -> Result<Vec<_>> {
            let Ok(converted) = old_form.files(original) else {
                return Ok(Vec::new());
            };
            for (file, bytes) in pair.into_iter().zip(converted) {
                if file.size() != bytes.len() as u64 || file.read(0..file.size())? != bytes {
                    return Ok(Vec::new());
                }
            }
            Ok(pair.map(|file| (file.path.clone(), original)).into())
        },
    )?;
    Ok(restated.concat())
}
