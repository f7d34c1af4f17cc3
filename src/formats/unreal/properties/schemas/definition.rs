//! What mappings or a Blueprint's package say of one class or struct, apart from its ancestors.

use std::sync::Arc;

use crate::base::error::{Result, fail};
use crate::formats::unreal::properties::runs::MAX_SLOTS;
use crate::formats::unreal::properties::types::{Field, Link, Schema};

pub const MAX_ANCESTORS: usize = 64;

#[derive(Clone)]
pub struct Definition {
    pub name: Arc<str>,
    pub parent: Option<Arc<Link>>,
    pub slot_count: u32,
    pub members: Vec<Member>,
}

#[derive(Clone)]
pub struct Member {
    pub slot: u32,
    /// More than 1 for a fixed-size array.
    pub items: u32,
    pub field: Arc<Field>,
}

/// Joins the definition of `link` with those of its ancestors. `define` finds each.
pub fn flatten(
    link: &Link,
    define: impl Fn(&Link) -> Result<Option<Definition>>,
) -> Result<Schema> {
    let mut schema = Schema::default();
    let mut next = Some(Arc::new(link.clone()));
    while let Some(link) = next {
        let Some(definition) = define(&link)? else {
            schema.missing = Some(link.name.clone());
            break;
        };
        if schema.lineage.len() == MAX_ANCESTORS {
            fail!(Damaged, "{} descends from itself", link.name);
        }
        append(&mut schema, &definition)?;
        next = definition.parent;
    }
    Ok(schema)
}

fn append(schema: &mut Schema, definition: &Definition) -> Result<()> {
    let first = schema.slots.len();
    let end = first + definition.slot_count as usize;
    if end > MAX_SLOTS as usize {
        fail!(Unsupported, "{} has too many properties", definition.name);
    }
    schema.slots.resize(end, None);
    for Member { slot, items, field } in &definition.members {
        for index in 0..*items {
            let place = schema.slots.get_mut(first + (slot + index) as usize);
            let Some(place @ None) = place else {
                fail!(
                    Damaged,
                    "{} has a property in a wrong slot",
                    definition.name
                );
            };
            *place = Some(match index {
                0 => field.clone(),
                _ => Arc::new(Field::new(field.name.clone(), index, field.ty.clone())),
            });
        }
    }
    schema.lineage.push(definition.name.clone());
    Ok(())
}
