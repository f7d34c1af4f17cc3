//! What the load order and packing need of Larian's XML: a module's `meta.lsx`, and `modsettings.lsx`.
//!
//! Both are trees of `<node id="...">`, each with values in `<attribute id="..." value="..."/>`.

use std::collections::HashMap;

use crate::base::error::{Result, fail};
use crate::formats::common::xml::Reader;

/// The values of a node that tell a module. Those that the node lacks are empty.
#[derive(Debug, Default, PartialEq)]
pub struct Module {
    /// The UUID is in lower case.
    pub uuid: String,
    pub folder: String,
    pub name: String,
    pub version: String,
}

/// The module that a `meta.lsx` describes.
pub fn own_module(meta: &str) -> Result<Module> {
    let mut nodes = nodes(meta)?.into_iter();
    match nodes.find(|(id, module)| id == "ModuleInfo" && !module.uuid.is_empty()) {
        Some((_, module)) => Ok(module),
        None => fail!(Damaged, "it has no ModuleInfo with a UUID"),
    }
}

/// The modules that a `modsettings.lsx` turns on, from the first that is loaded to the last.
pub fn enabled_modules(settings: &str) -> Result<Vec<Module>> {
    let nodes = nodes(settings)?;
    if !nodes.iter().any(|(id, _)| id == "Mods") {
        fail!(Damaged, "it has no list of mods");
    }
    let mut enabled = Vec::new();
    // Older games keep the order in a second list, `ModOrder`, which leaves out their own modules.
    let mut places = HashMap::new();
    for (place, (id, module)) in nodes.into_iter().enumerate() {
        if id == "ModuleShortDesc" {
            enabled.push(module);
        } else if id == "Module" {
            places.insert(module.uuid, place);
        }
    }
    enabled.sort_by_key(|module| places.get(&module.uuid));
    Ok(enabled)
}

/// Every node's id and values, in the order in which the nodes start.
fn nodes(text: &str) -> Result<Vec<(String, Module)>> {
    let mut reader = Reader::lenient(text);
    let mut nodes: Vec<(String, Module)> = Vec::new();
    // For each depth, this has the place in `nodes` of the last node there.
    let mut last_nodes = HashMap::new();
    while let Some(element) = reader.next_element()? {
        let get = |name| element.get(name).unwrap_or_default().trim().to_owned();
        if element.name == "node" {
            last_nodes.insert(reader.depth, nodes.len());
            nodes.push((get("id"), Module::default()));
        } else if let Some(&parent) = last_nodes.get(&(reader.depth - 1)) {
            let (_, module) = &mut nodes[parent];
            match get("id").as_str() {
                "UUID" => module.uuid = get("value").to_lowercase(),
                "Folder" => module.folder = get("value"),
                "Name" => module.name = get("value"),
                "Version" | "Version64" => module.version = get("value"),
                _ => {}
            }
        }
    }
    Ok(nodes)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::larian_modules::{meta, settings};
    use crate::{fuzzing, mutation};

    fn uuids(settings: &str) -> Vec<String> {
        let modules = enabled_modules(settings).unwrap();
        modules.into_iter().map(|module| module.uuid).collect()
    }

    #[test]
    fn a_module_is_not_taken_for_one_that_it_needs() {
        assert_eq!(own_module(&meta("AB-12")).unwrap().uuid, "ab-12");
        assert!(own_module(&settings(&["a"], &[])).is_err());
    }

    #[test]
    fn a_bare_ampersand_or_bracket_is_put_up_with() {
        let description = r#"<attribute id="Description" value="Bows & arrows; a < b"/>"#;
        let meta = meta("a").replacen("<attribute", &format!("{description}<attribute"), 1);
        assert_eq!(own_module(&meta).unwrap().uuid, "a");
    }

    #[test]
    fn the_second_list_gives_the_order_but_turns_nothing_on() {
        assert_eq!(uuids(&settings(&["b", "a"], &[])), ["b", "a"]);
        let old = settings(&["b", "a", "game"], &["a", "off", "b"]);
        assert_eq!(uuids(&old), ["game", "a", "b"]);
    }

    #[test]
    fn settings_that_are_cut_short_are_not_taken_for_a_shorter_list() {
        let whole = settings(&["a", "b"], &[]);
        for len in 0..whole.rfind("</node>").unwrap() {
            assert!(enabled_modules(&whole[..len]).is_err(), "{len}");
        }
    }

    #[test]
    fn withstands_mutations() {
        let samples = [settings(&["a"], &["a"]).into(), meta("a").into()];
        mutation::withstands("lsx", fuzzing::lsx, &samples);
    }
}
