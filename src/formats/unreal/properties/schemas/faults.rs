//! The faults of UnrealMappingsDumper, whose mappings are still widely shared.
//!
//! It gives integers of 64 bits as ones of 16, and weak references as soft ones. The first is left
//! open until an export is read. The second is mended for the engine's own properties.

use std::sync::Arc;

use super::definition::{Definition, Member};
use crate::formats::unreal::properties::types::{Number, Type};

/// Every game has this class, with an integer of each width.
pub const WITNESS: &str = "IntSerialization";

/// The engine's weak references that a cooked package may store, each with its owner.
const WEAK: [(&str, &str); 14] = [
    ("Actor", "ParentComponent"),
    ("AudioComponent", "AutoAttachParent"),
    ("MovieSceneEvalTemplate", "SourceSectionPtr"),
    ("MovieSceneEvaluationFieldEntityKey", "EntityOwner"),
    ("MovieSceneEvaluationTrack", "SourceTrack"),
    ("MovieSceneSubSectionData", "Section"),
    ("NiagaraComponent", "AutoAttachParent"),
    ("ParticleSystemComponent", "AutoAttachParent"),
    ("ProjectileMovementComponent", "HomingTargetComponent"),
    ("SceneCaptureComponent", "HiddenComponents"),
    ("SceneCaptureComponent", "ShowOnlyComponents"),
    ("SceneComponent", "PhysicsVolume"),
    ("Timeline", "PropertySetObject"),
    ("WidgetNavigationData", "Widget"),
];

/// Whether the mappings that have this definition of [`WITNESS`] are that tool's.
pub fn are_shown_by(witness: &Definition) -> bool {
    witness.members.iter().any(|Member { field, .. }| {
        &*field.name == "SignedInt64Variable" && field.ty == Type::Number(Number::I16)
    })
}

/// The true type of a member that the tool gives as `ty`.
pub fn mend(owner: &str, member: &str, ty: Type) -> Type {
    match ty {
        _ if !WEAK.contains(&(owner, member)) => ty,
        Type::SoftObject => Type::Object,
        Type::Array(item) if *item == Type::SoftObject => Type::Array(Arc::new(Type::Object)),
        _ => ty,
    }
}
