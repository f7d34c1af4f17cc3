//! From a tree to its text.

use std::collections::{HashMap, HashSet};

use base64::prelude::{BASE64_STANDARD, Engine};

use super::{guid, meta, numbers, translated};
use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};
use crate::formats::common::xml::{Document, Writer};
use crate::formats::larian::lsf::{Attribute, Form, Node, Resource, Shape};

/// About what the line of an attribute takes.
const LINE_BYTES: usize = 96;

pub fn show(resource: &Resource) -> Result<Document> {
    let lines = resource.nodes.iter().map(|it| it.attributes.len() + 2);
    let mut xml = Writer::with_capacity(LINE_BYTES * lines.sum::<usize>());
    let mut region_ids = RegionIds::default();
    let mut scratch = String::new();
    xml.start("save")?;
    meta::show(resource.form, &mut xml)?;

    let mut previous_depth = 0;
    for node in &resource.nodes {
        if node.depth == 0 {
            xml.end_until(1);
            xml.start("region")?;
            xml.attribute("id", region_ids.next_for(node));
        } else if node.depth > previous_depth {
            xml.start("children")?;
        } else {
            // A node lies in `save` and `region`, and in `node` and `children` for each level.
            xml.end_until(2 + 2 * node.depth);
        }
        previous_depth = node.depth;

        xml.start("node")?;
        xml.attribute("id", &*node.name);
        if let Some(key) = &node.key {
            xml.attribute("key", &**key);
        }
        for attribute in &node.attributes {
            let shown = show_attribute(attribute, resource.form, &mut xml, &mut scratch);
            shown.map_err(|error| error.about(&attribute.name))?;
        }
    }
    xml.finish()
}

/// Regions of one name get the ids `root`, `root_2` and so on, since LSLib refuses equal ones.
#[derive(Default)]
struct RegionIds<'a> {
    taken: HashSet<String>,
    last_numbers: HashMap<&'a str, u32>,
}

impl<'a> RegionIds<'a> {
    fn next_for(&mut self, region: &'a Node) -> String {
        let number = self.last_numbers.entry(&region.name).or_insert(1);
        let mut id = region.name.to_string();
        while !self.taken.insert(id.clone()) {
            *number += 1;
            id = format!("{}_{number}", region.name);
        }
        id
    }
}

fn show_attribute(
    attribute: &Attribute,
    form: Form,
    xml: &mut Writer,
    scratch: &mut String,
) -> Result<()> {
    xml.start("attribute")?;
    xml.attribute("id", &*attribute.name);
    // The effects of both games claim to be of engine 1, so the engine alone does not tell.
    match form.version >= 4 || form.engine[0] >= 4 {
        true => xml.attribute("type", attribute.kind.name()),
        false => xml.number("type", attribute.kind.number()),
    }

    let mut value = Cursor::new(&attribute.value, "its value");
    match attribute.kind.shape() {
        Shape::Translated { has_arguments } => match has_arguments {
            true => translated::show_with_arguments(&mut value, form, xml)?,
            false => translated::show_plain(&mut value, form, xml)?,
        },
        Shape::Text => {
            let stored = value.take(value.remaining())?;
            xml.attribute("value", translated::without_nuls(stored));
        }
        shape => {
            scratch.clear();
            spell(&mut value, shape, scratch)?;
            xml.attribute("value", &*scratch);
        }
    }
    if value.remaining() > 0 {
        fail!(Damaged, "its value is damaged: it is too long for its type");
    }
    xml.end();
    Ok(())
}

/// Spells out a value that is no string.
fn spell(value: &mut Cursor, shape: Shape, text: &mut String) -> Result<()> {
    match shape {
        Shape::Bool => text.push_str(if value.u8()? == 0 { "False" } else { "True" }),
        Shape::Numbers {
            number,
            rows,
            columns,
        } => numbers::show(value, number, rows, columns, text)?,
        Shape::Buffer => BASE64_STANDARD.encode_string(value.take(value.remaining())?, text),
        Shape::Guid => guid::show(value.array()?, text),
        Shape::Nothing | Shape::Text | Shape::Translated { .. } => {}
    }
    Ok(())
}
