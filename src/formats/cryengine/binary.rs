//! Reads binary XML: tables of nodes, of attributes and of children, which point into the strings.

use std::borrow::Cow;

use super::document::{self, Document, Element, has_control};
use crate::base::cursor::Cursor;
use crate::base::error::{Result, error, fail};

pub const SIGNATURE: &[u8] = b"CryXmlB\0";
const NODE_BYTES: u64 = 28;
const ATTRIBUTE_BYTES: u64 = 8;
const SLOT_BYTES: u64 = 4;
/// What a string costs in memory besides its bytes.
const EACH_STRING: u64 = 8;

/// Gives the document, and whether plain XML can hold each of its strings as the file has it.
pub fn parse(bytes: &[u8]) -> Result<(Document<'_>, bool)> {
    let file = Cursor::new(bytes, "the binary XML");
    let mut header = file.ahead(SIGNATURE.len() as u64)?;
    let _file_size = header.u32()?;
    let mut table = |record_bytes| {
        let [offset, count] = header.u32s()?;
        file.ahead(offset.into())?
            .records(count.into(), record_bytes)
    };
    let nodes = table(NODE_BYTES)?;
    let attributes = table(ATTRIBUTE_BYTES)?;
    let slots = table(SLOT_BYTES)?;
    let mut strings = Strings {
        table: table(1)?,
        taken: 0,
        is_exact: true,
    };

    let mut document = Document::default();
    let mut is_met = vec![false; (nodes.remaining() / NODE_BYTES) as usize];
    // Each node's number and depth. Node 0 is the root.
    let mut pending = vec![(0, 0)];
    meet(&mut is_met, 0)?;
    while let Some((number, depth)) = pending.pop() {
        let mut node = nodes.ahead(u64::from(number) * NODE_BYTES)?;
        let [tag, text] = node.u32s()?;
        let attribute_count = node.u16()?;
        let child_count = node.u16()?;
        let [_parent, first_attribute, first_slot] = node.u32s()?;

        let mut own = Vec::new();
        for index in 0..attribute_count {
            let index = u64::from(first_attribute) + u64::from(index);
            let [name, value] = attributes.ahead(index * ATTRIBUTE_BYTES)?.u32s()?;
            own.push((strings.get(name)?, strings.get(value)?));
        }
        document.push(Element {
            depth,
            tag: strings.get(tag)?,
            attributes: own,
            text: strings.get(text)?,
        })?;
        for index in (0..child_count).rev() {
            let index = u64::from(first_slot) + u64::from(index);
            let child = slots.ahead(index * SLOT_BYTES)?.u32()?;
            meet(&mut is_met, child)?;
            pending.push((child, depth + 1));
        }
    }
    Ok((document, strings.is_exact))
}

fn meet(is_met: &mut [bool], node: u32) -> Result<()> {
    match is_met.get_mut(node as usize) {
        Some(is_met) if !*is_met => *is_met = true,
        Some(_) => fail!(
            Damaged,
            "the binary XML is damaged: it has node {node} twice"
        ),
        None => fail!(Damaged, "the binary XML is damaged: it lacks node {node}"),
    }
    Ok(())
}

struct Strings<'a> {
    table: Cursor<'a>,
    /// The bytes given out so far. Any number of nodes may share one long string.
    taken: u64,
    is_exact: bool,
}

impl<'a> Strings<'a> {
    fn get(&mut self, offset: u32) -> Result<Cow<'a, str>> {
        let mut rest = self.table.ahead(offset.into())?;
        let rest = rest.take(rest.remaining())?;
        let len = rest.iter().position(|&byte| byte == 0);
        let len = len.ok_or_else(|| error!(Damaged, "the binary XML ends inside a string"))?;
        self.taken += len as u64 + EACH_STRING;
        document::check_size(self.taken)?;

        let text = String::from_utf8_lossy(&rest[..len]);
        self.is_exact &= matches!(text, Cow::Borrowed(text) if !has_control(text));
        Ok(text)
    }
}
