//! From the old form back to Zen, for an edit that changes only values and adds names.
//!
//! A header that is built anew can only guess at what the game's own says of the order of loading.
//! So wherever it can be, the game's own is kept.

use std::collections::BTreeSet;

use super::export_fields;
use super::imports::folded;
use super::inline_payloads::follow_inline_payloads;
use crate::base::error::Result;
use crate::formats::unreal::package::{Export, Form, ObjectPath, Package, Reference, Whole};

/// A package of the game, in both forms.
pub struct Original {
    pub zen: Whole,
    pub legacy: Whole,
}

/// The game's package with the exports of `edited`, or `None` if that has other tables.
pub fn with_kept_tables(original: &Original, edited: &Whole) -> Result<Option<Whole>> {
    let (zen, new) = (&original.zen.header, &edited.header);
    let old_names_lead = zen
        .names
        .texts()
        .eq(new.names.texts().take(zen.names.count()));
    // An edit may use an outer that the conversion appended. Before UE5 nothing else can be done.
    let has_all_imports = zen.import_count() == new.import_count() || zen.engines().end().0 == 4;
    if !old_names_lead || !has_all_imports || !has_same_tables(&original.legacy.header, new)? {
        return Ok(None);
    }
    let mut kept = original.zen.clone();
    // An editor does not count a name as used when a value comes to use it, so all are kept.
    for text in new.names.texts().skip(zen.names.count()) {
        kept.header.names.push(text)?;
    }
    kept.header.flags = new.flags;
    kept.header.bulk_map = new.bulk_map.clone();
    kept.exports = edited.exports.clone();
    follow_inline_payloads(&original.zen, &mut kept);
    Ok(Some(kept))
}

fn has_same_tables(old: &Package, new: &Package) -> Result<bool> {
    let imports = import_paths(old)?;
    let is_same_export = |(a, b): (&Export, &Export)| {
        let links = |it: &Export| [it.class, it.parent, it.template, it.outer];
        let flags = |it: &Export| (it.flags, export_fields::filter(it));
        links(a) == links(b)
            && flags(a) == flags(b)
            && old.names.spell(a.name).ok() == new.names.spell(b.name).ok()
    };
    Ok(imports == import_paths(new)?
        && old.exports.len() == new.exports.len()
        && old.exports.iter().zip(&new.exports).all(is_same_export)
        && waits(old, &imports)? == waits(new, &imports)?)
}

/// The paths of the imports of a header of the old form, in lower case.
pub(super) fn import_paths(package: &Package) -> Result<Vec<ObjectPath>> {
    let Form::Legacy(tables) = &package.form else {
        return Ok(Vec::new());
    };
    Ok(tables
        .import_paths(&package.names)?
        .iter()
        .map(folded)
        .collect())
}

/// Each item of the load lists with its export and its list, but for compiled objects.
fn waits(package: &Package, imports: &[ObjectPath]) -> Result<BTreeSet<(usize, usize, Reference)>> {
    let is_compiled = |item: &Reference| match *item {
        Reference::Import(index) => imports
            .get(index)
            .is_some_and(|path| path.package.starts_with("/script/")),
        _ => false,
    };
    let mut waits = BTreeSet::new();
    for (export, lists) in package.load_lists()?.iter().flatten().enumerate() {
        for (kind, list) in lists.iter().enumerate() {
            let items = list.iter().filter(|item| !is_compiled(item));
            waits.extend(items.map(|&item| (export, kind, item)));
        }
    }
    Ok(waits)
}
