//! From a tree to an LSF file. It is not compressed, like those of the games' own editors.

use std::collections::HashMap;

use super::header::{Header, Size};
use super::resource::{Node, Resource};
use crate::base::error::{Result, error};
use crate::base::limits;

const BUCKETS: u32 = 512;
const NO_LINK: u32 = u32::MAX;

/// A hash table of names. Any hash will do, since a file refers to a name by its place.
struct Names<'a> {
    buckets: Vec<Vec<&'a str>>,
    numbers: HashMap<&'a str, u32>,
}

/// A node's place in the tree.
struct Links {
    parent: u32,
    next_sibling: u32,
}

pub fn write(resource: &Resource) -> Result<Vec<u8>> {
    let form = resource.form;
    let mut names = Names::new();
    let [mut nodes, mut attributes, mut values, mut keys] = [const { Vec::new() }; 4];
    let mut attribute_count = 0;
    for ((number, node), links) in (0..).zip(&resource.nodes).zip(links_of(&resource.nodes)) {
        let name = names.add(&node.name)?;
        let first = match node.attributes.is_empty() {
            true => NO_LINK,
            false => attribute_count,
        };
        match form.is_long() {
            true => push(&mut nodes, &[name, links.parent, links.next_sibling, first]),
            false => push(&mut nodes, &[name, first, links.parent]),
        }
        if let Some(key) = &node.key {
            push(&mut keys, &[number, names.add(key)?]);
        }

        let mut rest = node.attributes.iter().peekable();
        while let Some(attribute) = rest.next() {
            let name = names.add(&attribute.name)?;
            let offset = values.len() as u32;
            values.extend_from_slice(&attribute.value);
            let length = attribute.value.len() as u32;
            let length_and_type = length << 6 | u32::from(attribute.kind.number());
            attribute_count += 1;
            let next = rest.peek().map_or(NO_LINK, |_| attribute_count);
            match form.is_long() {
                true => push(&mut attributes, &[name, length_and_type, next, offset]),
                false => push(&mut attributes, &[name, length_and_type, number]),
            }
        }
    }

    let names = names.to_bytes()?;
    let sections = [&names[..], &nodes, &attributes, &values, &keys].concat();
    // Below this limit, no length or offset above has lost a bit.
    limits::check_document(sections.len() as u64)?;
    let size = |section: &[u8]| Size {
        decoded: section.len() as u32,
        stored: 0,
    };
    let header = Header {
        form,
        names: size(&names),
        keys: size(&keys),
        nodes: size(&nodes),
        attributes: size(&attributes),
        values: size(&values),
        method: 0,
    };
    Ok([header.to_bytes(), sections].concat())
}

fn links_of(nodes: &[Node]) -> Vec<Links> {
    let mut links: Vec<Links> = Vec::new();
    // This holds the last node so far at each depth, from a region downwards.
    let mut path: Vec<u32> = Vec::new();
    for (number, node) in (0..).zip(nodes) {
        if let Some(&sibling) = path.get(node.depth) {
            links[sibling as usize].next_sibling = number;
        }
        path.truncate(node.depth);
        links.push(Links {
            parent: path.last().copied().unwrap_or(NO_LINK),
            next_sibling: NO_LINK,
        });
        path.push(number);
    }
    links
}

impl<'a> Names<'a> {
    fn new() -> Self {
        Self {
            buckets: vec![Vec::new(); BUCKETS as usize],
            numbers: HashMap::new(),
        }
    }

    fn add(&mut self, name: &'a str) -> Result<u32> {
        if let Some(&number) = self.numbers.get(name) {
            return Ok(number);
        }
        let hash = crc32fast::hash(name.as_bytes()) % BUCKETS;
        let bucket = &mut self.buckets[hash as usize];
        let number = hash << 16 | u32::from(short(bucket.len())?);
        bucket.push(name);
        self.numbers.insert(name, number);
        Ok(number)
    }

    fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = BUCKETS.to_le_bytes().to_vec();
        for bucket in &self.buckets {
            bytes.extend(short(bucket.len())?.to_le_bytes());
            for name in bucket {
                bytes.extend(short(name.len())?.to_le_bytes());
                bytes.extend(name.as_bytes());
            }
        }
        Ok(bytes)
    }
}

fn short(number: usize) -> Result<u16> {
    let too_large = |_| error!(Unsupported, "its ids are too long or too many for an LSF");
    number.try_into().map_err(too_large)
}

fn push(section: &mut Vec<u8>, numbers: &[u32]) {
    section.extend(numbers.iter().flat_map(|number| number.to_le_bytes()));
}
