//! Takes views back into Unreal's assets. An input is the saved view, and then the asset's files.

use super::{NEXT_FILE, package_files, views};
use crate::formats::converter::Edit;
use crate::formats::{self, MemoryFiles};

pub fn asset(bytes: &[u8]) -> bool {
    split(bytes).is_some_and(|(saved, rest)| take_back(&package_files(rest), saved))
}

pub fn locres(bytes: &[u8]) -> bool {
    split(bytes).is_some_and(|(saved, rest)| take_back(&[("Game.locres", rest)], saved))
}

fn split(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let end = bytes
        .windows(NEXT_FILE.len())
        .position(|it| it == NEXT_FILE)?;
    Some((&bytes[..end], &bytes[end + NEXT_FILE.len()..]))
}

/// The input counts as accepted if the view goes back, and the result has a view again.
fn take_back(inputs: &[(&str, &[u8])], saved: &[u8]) -> bool {
    let files = MemoryFiles::new(inputs);
    let (path, _) = inputs[0];
    let file = files.id(path);
    let converters = formats::converters();
    let mut claiming = converters.iter().rev();
    let converter = claiming.find(|it| !it.suffixes(path).is_empty()).unwrap();
    let plan = converter.plan(&files, file).unwrap_or_default();
    let Some(&suffix) = plan.editable.first() else {
        return false;
    };
    let edit = Edit {
        suffix,
        picture: None,
        bytes: saved.to_vec().into(),
    };
    let Ok(taken) = converter.take_back(&files, file, &[edit]) else {
        return false;
    };
    let mut result = inputs.to_vec();
    result.retain(|(path, _)| !taken.deleted.iter().any(|it| it == path));
    for (path, bytes) in &taken.written {
        match result.iter_mut().find(|file| file.0 == path) {
            Some(file) => file.1 = bytes,
            None => result.push((path, bytes)),
        }
    }
    views(&result)
}
