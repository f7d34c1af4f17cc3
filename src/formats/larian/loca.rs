//! A `.loca`, which holds the texts of one language by their handles, and its XML.

use crate::base::cursor::Cursor;
use crate::base::error::{Result, error, fail};
use crate::base::limits;
use crate::formats::common::xml::{self, Document, Element, Writer};

pub const SIGNATURE: &[u8] = b"LOCA";
const HEADER_BYTES: usize = 12;
const KEY_BYTES: usize = 64;
const ENTRY_BYTES: usize = 70;

pub fn show(bytes: &[u8]) -> Result<Document> {
    let file = Cursor::new(bytes, "it");
    let mut header = file.ahead(SIGNATURE.len() as u64)?;
    let [count, texts_offset] = header.u32s()?;
    let mut entries = header.records(count.into(), ENTRY_BYTES as u64)?;
    if u64::from(texts_offset) < header.position() {
        fail!(Damaged, "it is damaged: its texts start inside its table");
    }
    let mut texts = file.ahead(texts_offset.into())?;

    let mut xml = Writer::with_capacity(bytes.len() + bytes.len() / 4);
    xml.start("contentList")?;
    for _ in 0..count {
        xml.start("content")?;
        xml.attribute("contentuid", entries.padded(KEY_BYTES as u64)?);
        xml.number("version", entries.u16()?);
        let text = texts.take(entries.u32()?.into())?;
        xml.end_with_text(text.strip_suffix(&[0]).unwrap_or(text));
    }
    xml.finish()
}

/// Gives the file and any warnings.
pub fn compile(source: &[u8]) -> Result<(Vec<u8>, Vec<String>)> {
    xml::parse(source, |xml| {
        let mut entries = Vec::new();
        let mut texts = Vec::new();
        xml.root("contentList")?;
        while let Some(element) = xml.next_child()? {
            if element.name != "content" {
                return Err(element.unexpected());
            }
            entries.extend(padded_key(&element)?);
            entries.extend(version(&element)?.to_le_bytes());
            let text = xml.text()? + "\0";
            entries.extend((text.len() as u32).to_le_bytes());
            texts.extend(text.as_bytes());
            limits::check_document((HEADER_BYTES + entries.len() + texts.len()) as u64)?;
        }
        let count = (entries.len() / ENTRY_BYTES) as u32;
        let texts_offset = (HEADER_BYTES + entries.len()) as u32;
        let numbers = [count, texts_offset].map(u32::to_le_bytes);
        Ok([SIGNATURE, numbers.as_flattened(), &entries, &texts].concat())
    })
}

fn padded_key(content: &Element) -> Result<Vec<u8>> {
    let key = content.require("contentuid")?;
    if key.len() >= KEY_BYTES || key.contains('\0') {
        fail!(
            Unsupported,
            "{key}: a contentuid has at most 63 bytes, and no NUL"
        );
    }
    let mut padded = key.as_bytes().to_vec();
    padded.resize(KEY_BYTES, 0);
    Ok(padded)
}

fn version(content: &Element) -> Result<u16> {
    let text = content.get("version").unwrap_or("1");
    let not_a_version = |_| error!(Damaged, "the version \"{text}\" is not from 0 to 65535");
    text.trim().parse().map_err(not_a_version)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::larian_assets::loca;
    use crate::{fuzzing, mutation};

    fn sample() -> Vec<u8> {
        loca(&[("h1", 2, " <LSTag>\"Ёж\"\r\n\x1b "), ("h1", 1, "")])
    }

    #[test]
    fn texts_are_shown_exactly_and_come_back() {
        let text = show(&sample()).unwrap().text;
        let expected = "<contentList>\r\n\t\
            <content contentuid=\"h1\" version=\"2\"> &lt;LSTag&gt;\"Ёж\"&#xD;\n␛ </content>\r\n\t\
            <content contentuid=\"h1\" version=\"1\"></content>\r\n</contentList>";
        assert!(text.ends_with(expected), "{text}");
        assert_eq!(compile(text.as_bytes()).unwrap().0, sample());
        let (short, _) = compile(b"<contentList><content contentuid='h'/></contentList>").unwrap();
        assert_eq!(short, loca(&[("h", 1, "")]));
    }

    #[test]
    fn a_mistake_gets_its_line() {
        let long_key = format!("<content contentuid='{}'/>", "h".repeat(64));
        let cases = [
            (long_key.as_str(), "at most 63 bytes"),
            ("<content contentuid='h'>a <LSTag/></content>", "as &lt;"),
            ("<content contentuid='h' version='65536'/>", "0 to 65535"),
            ("<content>a</content>", "lacks contentuid"),
            ("<contents/>", "<contents> does not belong"),
        ];
        for (line, cause) in cases {
            let source = format!("<contentList>\n{line}\n</contentList>");
            let message = compile(source.as_bytes()).unwrap_err().to_string();
            let fits = message.starts_with("line 2: ") && message.contains(cause);
            assert!(fits, "{message}");
        }
    }

    #[test]
    fn withstands_mutations() {
        mutation::withstands("loca", fuzzing::larian::loca, &[sample()]);
        let source = show(&sample()).unwrap().text.into();
        mutation::withstands("edited_loca", fuzzing::larian::edited_loca, &[source]);
    }
}
