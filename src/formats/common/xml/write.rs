//! Writes XML as .NET does on Windows: with a byte order mark, tabs, CR LF and no final line end.

use std::fmt::{Display, Write};
use std::ops::Range;

use super::signs::{control_for, sign_for};
use crate::base::error::Result;
use crate::base::limits;

const DECLARATION: &str = "\u{feff}<?xml version=\"1.0\" encoding=\"utf-8\"?>";

pub struct Document {
    pub text: String,
    /// Whether reading the text gives back every string as it was.
    pub is_exact: bool,
}

pub struct Writer {
    text: String,
    is_exact: bool,
    /// Where the text has the name of each open element.
    open: Vec<Range<usize>>,
    /// Whether the last start tag can still take attributes.
    is_in_tag: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Attribute,
    Content,
}

impl Writer {
    pub fn with_capacity(bytes: usize) -> Self {
        let mut text = String::with_capacity(bytes);
        text.push_str(DECLARATION);
        Self {
            text,
            is_exact: true,
            open: Vec::new(),
            is_in_tag: false,
        }
    }

    /// Opens an element. It fails once the text is too long for a view.
    pub fn start(&mut self, name: &str) -> Result<()> {
        limits::check_view(self.text.len() as u64)?;
        if self.is_in_tag {
            self.text.push('>');
        }
        self.new_line();
        self.text.push('<');
        let start = self.text.len();
        self.text.push_str(name);
        self.open.push(start..self.text.len());
        self.is_in_tag = true;
        Ok(())
    }

    /// The value is meant to be UTF-8.
    pub fn attribute(&mut self, name: &str, value: impl AsRef<[u8]>) {
        self.start_attribute(name);
        self.push_escaped(value.as_ref(), Place::Attribute);
        self.text.push('"');
    }

    pub fn number(&mut self, name: &str, number: impl Into<u64> + Display) {
        self.start_attribute(name);
        // Writing to a string cannot fail.
        let _ = write!(self.text, "{number}\"");
    }

    /// Closes the innermost element.
    pub fn end(&mut self) {
        let Some(name) = self.open.pop() else { return };
        if self.is_in_tag {
            self.text.push_str(" />");
        } else {
            self.new_line();
            self.end_tag(name);
        }
        self.is_in_tag = false;
    }

    /// Closes the element that was just opened, with `content` inside it.
    pub fn end_with_text(&mut self, content: &[u8]) {
        let Some(name) = self.open.pop() else { return };
        self.leading_text(content);
        self.end_tag(name);
    }

    /// Puts `content` into the element that was just opened, before its children.
    pub fn leading_text(&mut self, content: &[u8]) {
        self.text.push('>');
        self.push_escaped(content, Place::Content);
        self.is_in_tag = false;
    }

    /// Closes elements until only so many are open.
    pub fn end_until(&mut self, depth: usize) {
        while self.open.len() > depth {
            self.end();
        }
    }

    pub fn finish(mut self) -> Result<Document> {
        self.end_until(0);
        limits::check_view(self.text.len() as u64)?;
        self.text.shrink_to_fit();
        Ok(Document {
            text: self.text,
            is_exact: self.is_exact,
        })
    }

    fn end_tag(&mut self, name: Range<usize>) {
        self.text.push_str("</");
        self.text.extend_from_within(name);
        self.text.push('>');
    }

    fn new_line(&mut self) {
        self.text.push_str("\r\n");
        self.text.extend(self.open.iter().map(|_| '\t'));
    }

    fn start_attribute(&mut self, name: &str) {
        self.text.push(' ');
        self.text.push_str(name);
        self.text.push_str("=\"");
    }

    fn push_escaped(&mut self, bytes: &[u8], place: Place) {
        let is_plain =
            |byte: &u8| matches!(byte, b' '..=b'~') && !matches!(byte, b'<' | b'>' | b'&' | b'"');
        let Ok(text) = str::from_utf8(bytes) else {
            self.is_exact = false;
            return self.push_escaped(String::from_utf8_lossy(bytes).as_bytes(), place);
        };
        if bytes.iter().all(is_plain) {
            return self.text.push_str(text);
        }
        for character in text.chars() {
            match reference_for(character, place) {
                Some(reference) => self.text.push_str(reference),
                None => self.push_character(character),
            }
        }
    }

    fn push_character(&mut self, character: char) {
        let is_forbidden = matches!(character, '\u{fffe}' | '\u{ffff}');
        if is_forbidden || control_for(character).is_some() {
            self.is_exact = false;
        }
        self.text.push(match sign_for(character) {
            Some(sign) => sign,
            None if is_forbidden => char::REPLACEMENT_CHARACTER,
            None => character,
        });
    }
}

fn reference_for(character: char, place: Place) -> Option<&'static str> {
    Some(match character {
        '<' => "&lt;",
        '>' => "&gt;",
        '&' => "&amp;",
        '\r' => "&#xD;",
        '"' if place == Place::Attribute => "&quot;",
        '\t' if place == Place::Attribute => "&#x9;",
        '\n' if place == Place::Attribute => "&#xA;",
        _ => return None,
    })
}
