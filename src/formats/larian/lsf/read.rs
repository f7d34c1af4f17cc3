//! From the sections of an LSF file to its tree.
//!
//! A node names its parent and its first attribute, and the attributes of a node form a chain. In
//! the long layout each names the next. In the short one each names its node, and the chain follows
//! from their order. A chain uses up its records, so a damaged link cannot make it loop.

use std::borrow::Cow;

use super::header::{Form, Header, Size};
use super::resource::{Attribute, Node, Resource, check_depth};
use super::types::Type;
use crate::base::cursor::Cursor;
use crate::base::error::{Error, Result, error};
use crate::codec::{Codec, lz4_frame};
use crate::formats::larian::entries::codec_of;

/// The decoded sections of a file.
pub struct Sections<'a> {
    form: Form,
    names: Cow<'a, [u8]>,
    nodes: Cow<'a, [u8]>,
    attributes: Cow<'a, [u8]>,
    values: Cow<'a, [u8]>,
    keys: Cow<'a, [u8]>,
}

struct Names<'a> {
    all: Vec<&'a str>,
    /// Where each bucket starts in `all`, and where the last one ends.
    starts: Vec<usize>,
}

struct AttributeRecord<'a> {
    /// `None` once a node has taken it.
    attribute: Option<Attribute<'a>>,
    next: Option<usize>,
}

impl<'a> Sections<'a> {
    /// `file` stands just after the header.
    pub fn decode(header: &Header, file: &mut Cursor<'a>) -> Result<Self> {
        let codec = codec_of(header.method.into());
        let has_frames = codec == Codec::Lz4 && header.form.version > 1;
        let mut section = |size, is_frame| decode_section(file, size, &codec, is_frame);
        Ok(Self {
            form: header.form,
            names: section(header.names, false)?,
            nodes: section(header.nodes, has_frames)?,
            attributes: section(header.attributes, has_frames)?,
            values: section(header.values, has_frames)?,
            keys: match header.form.has_keys() {
                true => section(header.keys, has_frames)?,
                false => Cow::default(),
            },
        })
    }

    pub fn resource(&self) -> Result<Resource<'_>> {
        let names = Names::read(&self.names)?;
        let mut attributes = self.attribute_records(&names)?;
        let mut nodes: Vec<Node> = Vec::new();
        let mut parents = Vec::new();
        let mut records = Cursor::new(&self.nodes, "its table of nodes");
        while records.remaining() > 0 {
            let (name, parent, first_attribute) = self.node_record(&mut records)?;
            let depth = match parent.map(|parent| nodes.get(parent)) {
                None => 0,
                Some(Some(parent)) => parent.depth + 1,
                Some(None) => return Err(damaged("a node comes before its parent")),
            };
            check_depth(depth)?;
            parents.push(parent);
            nodes.push(Node {
                name: names.get(name)?,
                key: None,
                depth,
                attributes: take_chain(&mut attributes, first_attribute)?,
            });
        }

        let mut keys = Cursor::new(&self.keys, "its table of keys");
        while keys.remaining() > 0 {
            let [node, name] = keys.u32s()?;
            let node = nodes.get_mut(node as usize);
            let node = node.ok_or_else(|| damaged("a key belongs to no node"))?;
            node.key = Some(names.get(name)?);
        }
        Ok(Resource {
            form: self.form,
            nodes: depth_first(nodes, &parents),
        })
    }

    /// Gives the node's name, its parent and its first attribute.
    fn node_record(&self, records: &mut Cursor) -> Result<(u32, Option<usize>, Option<usize>)> {
        if self.form.is_long() {
            let [name, parent, _next_sibling, first] = records.u32s()?;
            return Ok((name, link(parent), link(first)));
        }
        let [name, first, parent] = records.u32s()?;
        Ok((name, link(parent), link(first)))
    }

    fn attribute_records<'s>(&'s self, names: &Names<'s>) -> Result<Vec<AttributeRecord<'s>>> {
        const SHORTEST_RECORD: usize = 12;
        let mut found: Vec<AttributeRecord> =
            Vec::with_capacity(self.attributes.len() / SHORTEST_RECORD);
        let mut last_of_node = vec![None::<usize>; self.nodes.len() / SHORTEST_RECORD];
        let mut records = Cursor::new(&self.attributes, "its table of attributes");
        let mut values = Cursor::new(&self.values, "its section of values");
        while records.remaining() > 0 {
            let [name, length_and_type, next_or_node] = records.u32s()?;
            let len = u64::from(length_and_type / 64);
            let number = (length_and_type % 64) as u8;
            let unknown = || error!(Unsupported, "an attribute has the unknown type {number}");
            let mut next = None;
            let value = if self.form.is_long() {
                next = link(next_or_node);
                values.ahead(records.u32()?.into())?.take(len)?
            } else {
                let last = last_of_node.get_mut(next_or_node as usize);
                let last = last.ok_or_else(|| damaged("an attribute belongs to no node"))?;
                if let Some(previous) = last.replace(found.len()) {
                    found[previous].next = *last;
                }
                values.take(len)?
            };
            let attribute = Some(Attribute {
                name: names.get(name)?,
                kind: Type::numbered(number).ok_or_else(unknown)?,
                value: value.into(),
            });
            found.push(AttributeRecord { attribute, next });
        }
        Ok(found)
    }
}

fn decode_section<'a>(
    file: &mut Cursor<'a>,
    size: Size,
    codec: &Codec,
    is_frame: bool,
) -> Result<Cow<'a, [u8]>> {
    let len = size.decoded.into();
    if size.stored == 0 || *codec == Codec::None {
        return Ok(file.take(len)?.into());
    }
    let stored = file.take(size.stored.into())?;
    let decoded = match is_frame {
        true => lz4_frame::decode(stored, len)?,
        false => codec.decode(stored.to_vec(), len)?,
    };
    Ok(decoded.into())
}

impl<'a> Names<'a> {
    fn read(section: &'a [u8]) -> Result<Self> {
        let mut section = Cursor::new(section, "its table of names");
        let mut all = Vec::new();
        let mut starts = vec![0];
        for _ in 0..section.u32()? {
            for _ in 0..section.u16()? {
                let len = section.u16()?;
                let name = str::from_utf8(section.take(len.into())?);
                all.push(name.map_err(|_| damaged("a name is not UTF-8"))?);
            }
            starts.push(all.len());
        }
        Ok(Self { all, starts })
    }

    /// The high half of `number` is the bucket, and the low half the position in it.
    fn get(&self, number: u32) -> Result<Cow<'a, str>> {
        let bucket = (number >> 16) as usize;
        let name = match self.starts.get(bucket..bucket + 2) {
            Some(&[start, end]) => self.all[start..end].get(number as usize & 0xFFFF),
            _ => None,
        };
        let name = name.ok_or_else(|| damaged("a name is not in its table"))?;
        Ok(Cow::Borrowed(name))
    }
}

fn take_chain<'a>(
    records: &mut [AttributeRecord<'a>],
    mut next: Option<usize>,
) -> Result<Vec<Attribute<'a>>> {
    let mut attributes = Vec::new();
    while let Some(at) = next {
        let record = records.get_mut(at);
        let record = record.ok_or_else(|| damaged("a link leads to no attribute"))?;
        let attribute = record.attribute.take();
        attributes.push(attribute.ok_or_else(|| damaged("two links lead to one attribute"))?);
        next = record.next;
    }
    Ok(attributes)
}

/// Puts each node's descendants right after it. Every parent comes before its children already.
fn depth_first<'a>(nodes: Vec<Node<'a>>, parents: &[Option<usize>]) -> Vec<Node<'a>> {
    let mut family_sizes = vec![1; nodes.len()];
    for (node, parent) in parents.iter().enumerate().rev() {
        if let Some(parent) = *parent {
            family_sizes[parent] += family_sizes[node];
        }
    }
    let mut next_region_place = 0;
    let mut next_child_places: Vec<usize> = Vec::with_capacity(nodes.len());
    let mut placed = Vec::with_capacity(nodes.len());
    for ((node, parent), family_size) in nodes.into_iter().zip(parents).zip(family_sizes) {
        let next_place = match *parent {
            Some(parent) => &mut next_child_places[parent],
            None => &mut next_region_place,
        };
        let place = *next_place;
        *next_place += family_size;
        next_child_places.push(place + 1);
        placed.push((place, node));
    }
    placed.sort_unstable_by_key(|(place, _)| *place);
    placed.into_iter().map(|(_, node)| node).collect()
}

/// A link is a position in a table, or -1 for none.
fn link(number: u32) -> Option<usize> {
    (number != u32::MAX).then_some(number as usize)
}

fn damaged(detail: &str) -> Error {
    Error::damaged("it is damaged", detail)
}
