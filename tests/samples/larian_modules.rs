//! The XML files by which Larian's games know their mods.

fn node(id: &str, uuid: &str) -> String {
    let folder = r#"<attribute id="Folder" type="LSString" value="Any"/>"#;
    format!(r#"<node id="{id}">{folder}<attribute id="UUID" type="guid" value="{uuid}"/></node>"#)
}

fn parent(id: &str, children: &str) -> String {
    format!("<node id=\"{id}\">\r\n<children>{children}</children></node>")
}

fn document(children: &str) -> String {
    let root = parent("root", children);
    format!(r#"<?xml version="1.0" encoding="UTF-8"?><save><region id="R">{root}</region></save>"#)
}

/// The `meta.lsx` of a module that needs another.
pub fn meta(uuid: &str) -> String {
    let needs = parent("Dependencies", &node("ModuleShortDesc", "needed"));
    document(&(needs + &node("ModuleInfo", uuid)))
}

/// A `modsettings.lsx` with these UUIDs under `Mods` and under `ModOrder`.
pub fn settings(mods: &[&str], order: &[&str]) -> String {
    let nodes = |id, uuids: &[&str]| String::from_iter(uuids.iter().map(|uuid| node(id, uuid)));
    let order = parent("ModOrder", &nodes("Module", order));
    document(&(order + &parent("Mods", &nodes("ModuleShortDesc", mods))))
}
