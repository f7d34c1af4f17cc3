//! From Zen to the old form.

use bytes::Bytes;

use super::imports::Imports;
use super::{export_fields, load_order};
use crate::base::error::{Result, fail};
use crate::formats::unreal::linker::links::Links;
use crate::formats::unreal::package::engine::Versions;
use crate::formats::unreal::package::legacy::blank::Blank;
use crate::formats::unreal::package::load_lists::{
    LoadLists, NO_LISTS, READ_BEFORE_CREATED, READ_BEFORE_READ,
};
use crate::formats::unreal::package::{Export, Form, MAGIC, Reference, Whole};

pub struct Converted {
    /// It has yet to be laid out.
    pub whole: Whole,
    /// Whether some imports could not be named.
    pub has_stand_ins: bool,
}

/// `links` are those of `zen`. The game's `versions` are for a package that states none.
pub fn to_legacy(links: &Links, zen: &Whole, versions: Versions) -> Result<Converted> {
    let header = &zen.header;
    let Form::Zen(tables) = &header.form else {
        fail!(Unsupported, "the package has the old form already");
    };
    if tables.cells.iter().any(|cells| !cells.is_empty()) {
        fail!(
            Unsupported,
            "a package with Verse cells cannot be converted"
        );
    }
    let versions = tables.stated_versions().unwrap_or(versions);
    let has_property_lists = versions.ue5 >= 1010 && !header.has_unversioned_properties();
    let blank = Blank {
        versions,
        stated: &tables.versions,
        name: &header.names.spell(tables.name)?,
        flags: header.flags,
        export_count: header.exports.len(),
        has_bulk_map: !header.bulk_map.is_empty(),
    };
    let mut legacy = blank.package(has_property_lists)?;
    legacy.names = header.names.copy_texts();
    legacy.bulk_map = header.bulk_map.clone();

    let mut imports = Imports::spell(links, tables)?;
    let mut all_lists = match header.load_lists()? {
        Some(lists) => lists,
        None => load_order::lists_from_commands(tables, header.exports.len())?,
    };
    for (export, lists) in header.exports.iter().zip(&mut all_lists) {
        let converted = Export {
            name: export.name,
            class: imports.link(export.class)?,
            parent: imports.link(export.parent)?,
            template: imports.link(export.template)?,
            outer: imports.link(export.outer)?,
            flags: export.flags,
            other_fields: export_fields::of_zen(export, versions).into(),
            property_list: [0, if has_property_lists { export.size } else { 0 }],
            ..Export::default()
        };
        if export.load_span[0] != NO_LISTS {
            add_compiled_objects(lists, export, &converted);
        }
        legacy.exports.push(converted);
    }
    legacy.set_load_lists(all_lists);

    // An outer that is missing is appended, and so gets its turn too.
    while legacy.import_count() < imports.all.len() {
        let index = legacy.import_count();
        let outer = imports.outer_of(index);
        let import = &imports.all[index];
        legacy.add_legacy_import(outer, import.path.name(), &import.class)?;
    }
    if let Form::Legacy(tables) = &mut legacy.form {
        tables.used_names = Some(header.names.count());
    }
    let whole = Whole {
        header: legacy,
        exports: zen.exports.clone(),
        order: Vec::from_iter(0..zen.exports.len()),
        trailer: Bytes::from_static(&MAGIC),
    };
    Ok(Converted {
        whole,
        has_stand_ins: imports.has_stand_ins,
    })
}

/// Zen leaves compiled objects out of its lists.
fn add_compiled_objects(lists: &mut LoadLists, zen: &Export, legacy: &Export) {
    let needs = [
        (zen.class, legacy.class, READ_BEFORE_CREATED),
        (zen.template, legacy.template, READ_BEFORE_CREATED),
        (zen.parent, legacy.parent, READ_BEFORE_READ),
    ];
    for (reference, link, list) in needs {
        if let Reference::Script(_) = reference {
            lists[list].push(link);
        }
    }
}
