//! Reads a document from XML as an editor has saved it.

use std::borrow::Cow;

use super::document::{Document, Element, has_control};
use crate::base::error::{Result, fail};
use crate::formats::common::xml;

const SPACES: [char; 3] = [' ', '\t', '\n'];

/// The same document in the form of a view, so without comments. An error names the line.
pub fn rewrite(bytes: &[u8]) -> Result<String> {
    let (document, _) = xml::parse(bytes, read)?;
    Ok(document.to_text()?.text)
}

fn read(reader: &mut xml::Reader) -> Result<Document<'static>> {
    let Some(root) = reader.next_child()? else {
        fail!(Damaged, "it has no element");
    };
    let mut document = Document::default();
    document.push(element(root, 0)?)?;
    // The place in the document of each element that has yet to end.
    let mut open = vec![0];
    while let Some(&innermost) = open.last() {
        let has_children = innermost + 1 < document.0.len();
        let text = document.0[innermost].text.to_mut();
        if let Some(child) = reader.next_child_after_text(text)? {
            let depth = open.len();
            open.push(document.0.len());
            document.push(element(child, depth)?)?;
            continue;
        }
        check_for_controls(text)?;
        // The spaces around children, and empty lines alone, are only layout.
        let trimmed = text.trim_matches(SPACES);
        if has_children || (trimmed.is_empty() && text.contains('\n')) {
            *text = trimmed.to_owned();
        }
        open.pop();
    }
    Ok(document)
}

fn element(tag: xml::Element, depth: usize) -> Result<Element<'static>> {
    let mut attributes = Vec::new();
    for (name, value) in tag.attributes {
        check_for_controls(&value)?;
        attributes.push((name.into(), value.into()));
    }
    Ok(Element {
        depth,
        tag: tag.name.into(),
        attributes,
        text: Cow::default(),
    })
}

fn check_for_controls(text: &str) -> Result<()> {
    if has_control(text) {
        fail!(Damaged, "the game's XML cannot hold a control character");
    }
    Ok(())
}
