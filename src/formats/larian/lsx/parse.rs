//! From a text, as LSLib, the games' editors or people write it, to a tree.

use std::collections::HashSet;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::meta::{self, Meta};
use super::{guid, numbers, translated};
use crate::base::error::{Result, error, fail};
use crate::formats::common::xml::{self, Element, Reader};
use crate::formats::larian::lsf::{Attribute, Form, Node, Resource, Shape, Type, check_depth};

/// Gives the tree and any warnings. The text may change all of `form` but its version.
pub fn parse(bytes: &[u8], form: Form) -> Result<(Resource<'static>, Vec<String>)> {
    xml::parse(bytes, |xml| {
        let mut meta = Meta {
            form,
            swaps_guids: true,
        };
        let mut nodes = Vec::new();
        xml.root("save")?;
        while let Some(element) = xml.next_child()? {
            match element.name.as_str() {
                "region" => parse_region(xml, meta, &mut nodes)?,
                "header" => xml.end()?,
                "version" if nodes.is_empty() => {
                    meta = meta::parse(&element, form.version)?;
                    xml.end()?;
                }
                _ => return Err(element.unexpected()),
            }
        }
        let form = meta.form;
        Ok(Resource { form, nodes })
    })
}

/// A node whose end tag is yet to come.
struct OpenNode {
    number: usize,
    /// How many elements of the region were open outside it.
    level: usize,
    attribute_names: HashSet<String>,
}

/// `children` only wraps what it holds, since people often misplace it.
fn parse_region(xml: &mut Reader, meta: Meta, nodes: &mut Vec<Node<'static>>) -> Result<()> {
    let mut open: Vec<OpenNode> = Vec::new();
    let mut level = 1;
    while level > 0 {
        let Some(element) = xml.next_child()? else {
            level -= 1;
            open.pop_if(|node| node.level == level);
            continue;
        };
        match (element.name.as_str(), open.last_mut()) {
            ("children", _) => level += 1,
            ("node", _) => {
                let number = nodes.len();
                nodes.push(parse_node(&element, open.len(), meta.form, xml)?);
                open.push(OpenNode {
                    number,
                    level,
                    attribute_names: HashSet::new(),
                });
                level += 1;
            }
            ("attribute", Some(owner)) => {
                let name = element.require("id")?;
                if !owner.attribute_names.insert(name.to_owned()) {
                    fail!(Damaged, "{name}: this node has that attribute already");
                }
                let attribute = parse_attribute(name, &element, meta, xml);
                let attribute = attribute.map_err(|error| error.about(name))?;
                nodes[owner.number].attributes.push(attribute);
            }
            _ => return Err(element.unexpected()),
        }
    }
    Ok(())
}

fn parse_node(
    element: &Element,
    depth: usize,
    form: Form,
    xml: &mut Reader,
) -> Result<Node<'static>> {
    check_depth(depth)?;
    let mut key = element.get("key");
    if key.is_some() && !form.has_keys() {
        key = None;
        xml.warn(
            "a node's key is left out; only an LSF of version 6 or later has keys, \
             and only with lsf_keys_adjacency in lslib_meta",
        );
    }
    Ok(Node {
        name: element.require("id")?.to_owned().into(),
        key: key.map(|key| key.to_owned().into()),
        depth,
        attributes: Vec::new(),
    })
}

/// Reads to the end of the element.
fn parse_attribute(
    name: &str,
    element: &Element,
    meta: Meta,
    xml: &mut Reader,
) -> Result<Attribute<'static>> {
    let kind = parse_type(element.require("type")?)?;
    let mut text = || {
        let text = element.require("value")?;
        xml.end().map(|()| text)
    };
    let value = match kind.shape() {
        Shape::Bool => vec![parse_bool(text()?)?.into()],
        Shape::Text => [text()?.as_bytes(), &[0]].concat(),
        Shape::Buffer => parse_base64(text()?)?,
        Shape::Guid => guid::parse(text()?, meta.swaps_guids)?.to_vec(),
        Shape::Numbers {
            number,
            rows,
            columns,
        } => match element.get("value").is_none() && columns > 1 {
            true => numbers::parse(&numbers_in_children(xml)?, number, rows, columns)?,
            false => numbers::parse(text()?, number, rows, columns)?,
        },
        Shape::Translated { has_arguments } => match has_arguments {
            true => translated::parse_with_arguments(element, meta.form, xml, 0)?,
            false => translated::parse_plain(element, meta.form, xml)?,
        },
        Shape::Nothing => xml.end().map(|()| Vec::new())?,
    };
    Ok(Attribute {
        name: name.to_owned().into(),
        kind,
        value: value.into(),
    })
}

fn parse_type(text: &str) -> Result<Type> {
    let kind = match text.trim().parse() {
        Ok(number) => Type::numbered(number),
        Err(_) => Type::named(text.trim()),
    };
    kind.ok_or_else(|| error!(Damaged, "there is no type \"{text}\""))
}

fn parse_bool(text: &str) -> Result<bool> {
    match text.trim().to_ascii_lowercase().as_str() {
        "true" | "1" => Ok(true),
        "false" | "0" => Ok(false),
        _ => fail!(Damaged, "\"{text}\" is neither True nor False"),
    }
}

fn parse_base64(text: &str) -> Result<Vec<u8>> {
    let decoded = BASE64_STANDARD.decode(text.replace(char::is_whitespace, ""));
    decoded.map_err(|cause| error!(Damaged, "it is not Base64: {cause}"))
}

/// The games' editors write a vector as `<float3 x= y= z=>`, and a matrix as such rows in `<mat3>`.
fn numbers_in_children(xml: &mut Reader) -> Result<String> {
    let mut words = String::new();
    let mut level = 1;
    while level > 0 {
        let Some(child) = xml.next_child()? else {
            level -= 1;
            continue;
        };
        level += 1;
        let count = match child.name.as_str() {
            "mat2" | "mat3" | "mat4" => 0,
            "float2" => 2,
            "float3" => 3,
            "float4" => 4,
            _ => return Err(child.unexpected()),
        };
        for axis in &["x", "y", "z", "w"][..count] {
            words.extend([child.require(axis)?, " "]);
        }
    }
    Ok(words)
}
