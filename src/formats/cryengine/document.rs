//! An XML document as CryEngine knows it, and that as text.

use std::borrow::Cow;
use std::collections::HashSet;

use crate::base::error::{Result, fail};
use crate::base::limits;
use crate::formats::common::xml;

/// The elements in the order of their start tags. The list is flat, so that nothing recurses.
#[derive(Default)]
pub struct Document<'a>(pub Vec<Element<'a>>);

pub struct Element<'a> {
    /// 0 for the root.
    pub depth: usize,
    pub tag: Cow<'a, str>,
    pub attributes: Vec<(Cow<'a, str>, Cow<'a, str>)>,
    /// All of its own text, which stands before its children.
    pub text: Cow<'a, str>,
}

impl<'a> Document<'a> {
    /// Refuses an element whose names would not stay names in the text.
    pub fn push(&mut self, element: Element<'a>) -> Result<()> {
        if element.depth >= limits::DEPTH {
            fail!(
                Unsupported,
                "the XML is nested past the limit of 1,000 levels"
            );
        }
        check_name(&element.tag)?;
        let mut seen = HashSet::new();
        for (name, _) in &element.attributes {
            check_name(name)?;
            if !seen.insert(name) {
                fail!(Damaged, "<{}> has {name} twice", element.tag);
            }
        }
        self.0.push(element);
        Ok(())
    }

    pub fn to_text(&self) -> Result<xml::Document> {
        let mut writer = xml::Writer::with_capacity(0);
        for (at, element) in self.0.iter().enumerate() {
            writer.end_until(element.depth);
            writer.start(&element.tag)?;
            for (name, value) in &element.attributes {
                writer.attribute(name, value.as_bytes());
            }
            let next = self.0.get(at + 1);
            let has_children = next.is_some_and(|next| next.depth > element.depth);
            match element.text.as_bytes() {
                [] => {}
                text if has_children => writer.leading_text(text),
                text => writer.end_with_text(text),
            }
        }
        writer.finish()
    }
}

/// Whether `text` has a character that plain XML cannot hold, not even as a number.
pub fn has_control(text: &str) -> bool {
    text.contains(|letter| letter < ' ' && !matches!(letter, '\t' | '\n' | '\r'))
}

fn check_name(name: &str) -> Result<()> {
    let can_start = |letter: char| letter.is_alphabetic() || matches!(letter, '_' | ':');
    let can_follow = |it: char| can_start(it) || matches!(it, '0'..='9' | '-' | '.');
    if !name.starts_with(can_start) || !name.chars().all(can_follow) {
        fail!(Damaged, "XML does not allow the name {name:.60?}");
    }
    Ok(())
}

pub fn check_size(bytes: u64) -> Result<()> {
    if bytes > limits::ASSET_BYTES {
        fail!(Unsupported, "the XML is past the limit of 64 MiB");
    }
    Ok(())
}
