//! The flags in an export's record of the old form, which Zen keeps in other ways or not at all.

use crate::formats::unreal::package::engine::Versions;
use crate::formats::unreal::package::{Export, Reference};

/// The object flag of exports that other packages may import.
const PUBLIC: u32 = 1;
const STANDALONE: u32 = 2;

/// The [`Export::other_fields`] for an export of a Zen package.
pub fn of_zen(export: &Export, versions: Versions) -> Vec<u8> {
    let is_forced = 0;
    let mut fields = vec![is_forced, export.filter & 1, export.filter >> 1 & 1];
    if versions.ue5 < 1005 {
        let guid = [0; 4];
        fields.extend(guid);
    }
    if versions.ue5 >= 1006 {
        let is_inherited = 0;
        fields.push(is_inherited);
    }
    let (package_flags, is_not_always_loaded) = (0, 1);
    let is_asset = export.outer == Reference::None && !export.flags & (PUBLIC | STANDALONE) == 0;
    fields.extend([package_flags, is_not_always_loaded, is_asset.into()]);
    if versions.ue5 >= 1003 {
        let needs_hash = export.flags & PUBLIC == 0 && export.public_hash != 0;
        fields.push(needs_hash.into());
    }
    fields.into_iter().flat_map(u32::to_le_bytes).collect()
}

/// The [`Export::filter`] for an export of the old form.
pub fn filter(export: &Export) -> u32 {
    match export.other_fields.as_chunks::<4>().0 {
        [_, [1, ..], ..] => 1,
        [_, _, [1, ..], ..] => 2,
        _ => 0,
    }
}

/// Whether other packages can import an export of the old form of UE5.
pub fn has_hash(export: &Export) -> bool {
    export.flags & PUBLIC != 0 || export.other_fields.ends_with(&[1, 0, 0, 0])
}
