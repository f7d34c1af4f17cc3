//! DDS textures, and CryEngine's binary XML.

use super::Bytes;

/// A header up to the data. A `format` of four letters is a code, and any other a format's number.
pub fn dds_header(format: &str, width: u32, height: u32, levels: u32, is_cube: bool) -> Vec<u8> {
    let number = format.parse::<u32>().ok();
    let header = Bytes::default()
        .raw("DDS ")
        .u32s(&[124, 0x2_1007, height, width, 0, 0, levels])
        .zeros(44)
        .u32s(&[32, 4])
        .raw(number.map_or(format, |_| "DX10"))
        .zeros(20)
        .u32s(&[0x40_1008, if is_cube { 0xFE00 } else { 0 }, 0, 0, 0]);
    match number {
        Some(number) => header.u32s(&[number, 3, 4 * u32::from(is_cube), 1, 0]).0,
        None => header.0,
    }
}

/// `count` blocks of BC1 in one colour, which has 5, 6 and 5 bits.
pub fn bc1(colour: u16, count: usize) -> Vec<u8> {
    Bytes::default().u16s(&[colour, 0, 0, 0]).0.repeat(count)
}

pub struct Node<'a> {
    pub tag: &'a str,
    pub text: &'a str,
    pub attributes: &'a [(&'a str, &'a str)],
    /// The numbers of its children.
    pub children: &'a [u32],
}

pub fn node<'a>(
    tag: &'a str,
    text: &'a str,
    attributes: &'a [(&'a str, &'a str)],
    children: &'a [u32],
) -> Node<'a> {
    Node {
        tag,
        text,
        attributes,
        children,
    }
}

pub fn binary_xml(nodes: &[Node]) -> Vec<u8> {
    let mut strings = Vec::new();
    let mut string = |text: &str| {
        let offset = strings.len() as u32;
        strings.extend(text.bytes().chain([0]));
        offset
    };
    let [mut records, mut attributes, mut slots] = [(); 3].map(|()| Bytes::default());
    for (number, node) in (0..).zip(nodes) {
        let parent = nodes.iter().position(|it| it.children.contains(&number));
        records = records
            .u32s(&[string(node.tag), string(node.text)])
            .u16s(&[node.attributes.len() as u16, node.children.len() as u16])
            .u32s(&[parent.map_or(u32::MAX, |it| it as u32)])
            .u32s(&[attributes.len() / 8, slots.len() / 4, 0]);
        for (name, value) in node.attributes {
            attributes = attributes.u32s(&[string(name), string(value)]);
        }
        slots = slots.u32s(node.children);
    }
    let attributes_at = 44 + records.len();
    let slots_at = attributes_at + attributes.len();
    let strings_at = slots_at + slots.len();
    Bytes::default()
        .name("CryXmlB")
        .u32s(&[strings_at + strings.len() as u32, 44, nodes.len() as u32])
        .u32s(&[
            attributes_at,
            attributes.len() / 8,
            slots_at,
            slots.len() / 4,
        ])
        .u32s(&[strings_at, strings.len() as u32])
        .raw([records.0, attributes.0, slots.0, strings].concat())
        .0
}
