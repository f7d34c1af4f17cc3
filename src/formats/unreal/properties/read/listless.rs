//! The engine's classes whose objects store only data of their own, and no list of properties.

use crate::formats::unreal::package::{Package, Reference};
use crate::formats::unreal::properties::types::Link;

/// The module and the name of each.
const LISTLESS: [(&str, &str); 5] = [
    ("/Script/ControlRig", "RigHierarchy"),
    ("/Script/Landscape", "LandscapeHeightmapTextureEdgeFixup"),
    ("/Script/NNE", "NNEModelData"),
    ("/Script/NNECore", "NNEModelData"),
    ("/Script/RigVM", "RigVM"),
];

/// `link` is where the reference `class` leads.
pub fn has_list(package: &Package, class: Reference, link: &Link) -> bool {
    let is_listless = |&(module, name): &(&str, &str)| {
        let may_be = !link.has_name() || *link.name == *name;
        may_be && package.is_script(class, module, name)
    };
    !LISTLESS.iter().any(is_listless)
}
