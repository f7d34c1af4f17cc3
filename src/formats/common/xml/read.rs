//! Reads XML that a person has saved, an element at a time.
//!
//! A document type is refused, so the only entities are XML's own five, and none is ever fetched.

use std::fmt::Display;

use quick_xml::XmlVersion;
use quick_xml::errors::Error::IllFormed;
use quick_xml::errors::IllFormedError;
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesRef, BytesStart, Event};

use super::signs::control_for;
use crate::base::error::{Error, Result, error, fail};

/// A start tag.
pub struct Element {
    pub name: String,
    pub attributes: Vec<(String, String)>,
}

pub struct Reader<'a> {
    text: &'a str,
    events: quick_xml::Reader<&'a [u8]>,
    /// Where the last tag or text starts. A message names the line of this byte.
    position: usize,
    /// How many elements are open.
    pub depth: usize,
    is_lenient: bool,
    /// Each warning, with the position at which it was first given.
    warnings: Vec<(usize, &'static str)>,
}

enum Item {
    Start(Element),
    End,
    Text(String),
    EndOfFile,
}

/// Has `read` go through a document, from [`Reader::root`] to the end of that element.
///
/// Gives its result and the warnings. Those and any error start with the number of a line.
pub fn parse<T>(
    bytes: &[u8],
    read: impl FnOnce(&mut Reader) -> Result<T>,
) -> Result<(T, Vec<String>)> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    let mut reader = Reader::new(&text);
    let outcome = reader.check_encoding(is_malformed).and_then(|()| {
        let value = read(&mut reader)?;
        reader.check_end()?;
        Ok(value)
    });
    let value = outcome.map_err(|error| error.about(line_at(&text, reader.position)))?;
    let with_line = |&(at, warning): &_| format!("{}: {warning}", line_at(&text, at));
    Ok((value, reader.warnings.iter().map(with_line).collect()))
}

impl Element {
    pub fn get(&self, name: &str) -> Option<&str> {
        let found = self.attributes.iter().find(|(it, _)| it == name);
        found.map(|(_, value)| value.as_str())
    }

    pub fn require(&self, name: &str) -> Result<&str> {
        let missing = || error!(Damaged, "this <{}> lacks {name}=\"...\"", self.name);
        self.get(name).ok_or_else(missing)
    }

    /// The error for an element that the format does not have at this place.
    pub fn unexpected(&self) -> Error {
        error!(Damaged, "an element <{}> does not belong here", self.name)
    }

    fn of(tag: &BytesStart, is_lenient: bool) -> Result<Self> {
        let mut attributes = Vec::new();
        for attribute in tag.attributes() {
            let attribute = attribute.map_err(not_xml)?;
            if attribute.value.contains('<') && !is_lenient {
                return Err(not_xml("a value has a <; write &lt;, or close its quotes"));
            }
            let value = match attribute.normalized_value(XmlVersion::Implicit1_0) {
                Err(_) if is_lenient => attribute.value.to_string(),
                value => with_controls(&value.map_err(not_xml)?),
            };
            attributes.push((attribute.key.0.to_owned(), value));
        }
        Ok(Self {
            name: tag.name().0.to_owned(),
            attributes,
        })
    }
}

impl<'a> Reader<'a> {
    fn new(text: &'a str) -> Self {
        let mut events = quick_xml::Reader::from_str(text);
        events.config_mut().expand_empty_elements = true;
        Self {
            text,
            events,
            position: 0,
            depth: 0,
            is_lenient: false,
            warnings: Vec::new(),
        }
    }

    /// A reader for a file of the game's, such as a mod's manifest, of which only a few values
    /// matter. People write "Bows & arrows" there, and the games put up with it.
    pub fn lenient(text: &'a str) -> Self {
        let mut reader = Self::new(text);
        reader.events.config_mut().allow_dangling_amp = true;
        reader.is_lenient = true;
        reader
    }

    /// Opens the next element, at whatever depth. Gives `None` at the end of the file.
    pub fn next_element(&mut self) -> Result<Option<Element>> {
        loop {
            match self.next_item()? {
                Item::Start(element) => return Ok(Some(element)),
                Item::EndOfFile => return Ok(None),
                Item::End | Item::Text(_) => {}
            }
        }
    }

    /// Opens the outermost element, which must have this name.
    pub fn root(&mut self, name: &str) -> Result<()> {
        match self.next_child()? {
            Some(root) if root.name == name => Ok(()),
            Some(root) => fail!(Damaged, "it starts with <{}>, and not <{name}>", root.name),
            None => fail!(Damaged, "it is empty, and must have a <{name}>"),
        }
    }

    /// Opens the next element inside the innermost one. If there is none, that one is closed.
    pub fn next_child(&mut self) -> Result<Option<Element>> {
        loop {
            match self.next_item()? {
                Item::Start(element) => return Ok(Some(element)),
                Item::End | Item::EndOfFile => return Ok(None),
                Item::Text(text) if text.trim().is_empty() => {}
                Item::Text(_) => {
                    let rest = self.text.get(self.position..).unwrap_or_default();
                    self.position += rest.len() - rest.trim_start().len();
                    if self.depth == 0 {
                        return Err(not_xml("there is text outside the outermost element"));
                    }
                    self.warn("the text between elements is left out");
                }
            }
        }
    }

    /// Closes the innermost element, which must hold no other.
    pub fn end(&mut self) -> Result<()> {
        match self.next_child()? {
            Some(child) => Err(child.unexpected()),
            None => Ok(()),
        }
    }

    /// Closes the innermost element, and gives all of its text.
    pub fn text(&mut self) -> Result<String> {
        let mut content = String::new();
        match self.next_child_after_text(&mut content)? {
            None => Ok(content),
            Some(element) => fail!(
                Damaged,
                "a text has the element <{}> inside; write its < as &lt; and its > as &gt;",
                element.name
            ),
        }
    }

    /// Like [`Self::next_child`], but the text on the way is added to `content`.
    pub fn next_child_after_text(&mut self, content: &mut String) -> Result<Option<Element>> {
        loop {
            match self.next_item()? {
                Item::Text(text) => content.push_str(&with_controls(&text)),
                Item::End | Item::EndOfFile => return Ok(None),
                Item::Start(element) => return Ok(Some(element)),
            }
        }
    }

    /// Notes something at the current line, unless the same was noted before.
    pub fn warn(&mut self, warning: &'static str) {
        if !self.warnings.iter().any(|(_, it)| *it == warning) {
            self.warnings.push((self.position, warning));
        }
    }

    fn check_encoding(&mut self, is_malformed: bool) -> Result<()> {
        let is_bad = |it| it == '\0' || (is_malformed && it == char::REPLACEMENT_CHARACTER);
        let Some(position) = self.text.find(is_bad) else {
            return Ok(());
        };
        self.position = position;
        fail!(
            Damaged,
            "it is not in UTF-8, nor in UTF-16 with a byte-order mark; save it as UTF-8"
        )
    }

    fn check_end(&mut self) -> Result<()> {
        match self.next_child()? {
            Some(_) => Err(not_xml("it goes on after the outermost element")),
            None => Ok(()),
        }
    }

    fn next_item(&mut self) -> Result<Item> {
        loop {
            let start = self.events.buffer_position() as usize;
            let event = self.events.read_event();
            // The end of an empty element takes no room, and belongs to the line of its start.
            if event.is_err() || self.events.buffer_position() as usize > start {
                self.position = start;
            }
            if let Err(IllFormed(IllFormedError::UnclosedReference)) = event {
                return Err(not_xml("a & stands by itself; write it as &amp;"));
            }
            return Ok(match event.map_err(not_xml)? {
                Event::Start(tag) | Event::Empty(tag) => {
                    self.depth += 1;
                    Item::Start(Element::of(&tag, self.is_lenient)?)
                }
                Event::End(_) => {
                    self.depth = self.depth.saturating_sub(1);
                    Item::End
                }
                Event::Text(text) => Item::Text(text.xml10_content().into_owned()),
                Event::CData(text) => Item::Text(text.xml10_content().into_owned()),
                Event::GeneralRef(_) | Event::DocType(_) if self.is_lenient => continue,
                Event::GeneralRef(reference) => Item::Text(resolve(&reference)?),
                Event::Comment(_) | Event::Decl(_) | Event::PI(_) => continue,
                Event::DocType(_) => fail!(
                    Unsupported,
                    "pakfs reads no DOCTYPE and expands none of its entities; remove it"
                ),
                Event::Eof if self.depth == 0 => Item::EndOfFile,
                Event::Eof => {
                    self.position = self.text.trim_end().len();
                    return Err(not_xml("it ends inside an element"));
                }
            });
        }
    }
}

fn resolve(reference: &BytesRef) -> Result<String> {
    if let Some(character) = reference.resolve_char_ref().map_err(not_xml)? {
        return Ok(character.into());
    }
    let name = reference.xml10_content();
    let unknown = || {
        not_xml(format!(
            "there is no entity &{name}; in XML; write & as &amp;"
        ))
    };
    resolve_xml_entity(&name)
        .map(String::from)
        .ok_or_else(unknown)
}

fn with_controls(text: &str) -> String {
    if text.is_ascii() {
        return text.to_owned();
    }
    let characters = text.chars();
    characters.map(|it| control_for(it).unwrap_or(it)).collect()
}

/// A line may end in LF, CR LF or CR.
fn line_at(text: &str, position: usize) -> String {
    let before = text.get(..position).unwrap_or(text);
    let ends = before.matches(['\n', '\r']).count() - before.matches("\r\n").count();
    format!("line {}", ends + 1)
}

fn not_xml(cause: impl Display) -> Error {
    error!(Damaged, "it is not valid XML: {cause}")
}
