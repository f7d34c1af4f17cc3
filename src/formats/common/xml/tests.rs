use super::*;
use crate::base::error::Result;

/// Reads `<a><b c="...">...</b></a>`.
fn read(bytes: impl AsRef<[u8]>) -> Result<([String; 2], Vec<String>)> {
    parse(bytes.as_ref(), |reader| {
        reader.root("a")?;
        let child = reader.next_child()?.unwrap();
        let strings = [child.require("c")?.to_owned(), reader.text()?];
        reader.end()?;
        Ok(strings)
    })
}

fn written(text: &[u8]) -> Document {
    let mut writer = Writer::with_capacity(0);
    writer.start("a").unwrap();
    writer.start("b").unwrap();
    writer.attribute("c", text);
    writer.end_with_text(text);
    writer.finish().unwrap()
}

#[test]
fn any_text_stays_text_and_comes_back() {
    let controls = String::from_iter('\0'..=' ');
    for text in [&controls, "\"/><x y='&e;'>]]><!--", " é剣\r\n\u{85}␊ "] {
        let document = written(text.as_bytes());
        assert!(document.is_exact);
        assert!(!document.text.contains(['\0', '\x1b']));
        assert_eq!(read(document.text).unwrap().0, [text, text]);
    }
}

#[test]
fn a_text_that_would_not_come_back_is_noticed() {
    for text in [b"\xff", "␀".as_bytes(), "\u{ffff}".as_bytes()] {
        assert!(!written(text).is_exact, "{text:?}");
    }
}

#[test]
fn every_way_to_save_gives_the_same() {
    let plain = "<a>\n<b c=\"é\">1\n&lt;</b>\n</a>";
    let utf_16 = format!("\u{feff}{plain}");
    let forms: [Vec<u8>; 5] = [
        plain.replace('\n', "\r\n").into(),
        plain.replace('\n', "\r").into(),
        utf_16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        b"\n<?xml version='1.0'?><!-- x --><a><b c = '&#233;' >1\n&#x3c;</b ></a>\n\n".into(),
        "<a><b d='' c='é'>1<!-- x -->\n<![CDATA[<]]></b></a>".into(),
    ];
    for form in forms {
        assert_eq!(read(form).unwrap(), read(plain).unwrap());
    }
}

#[test]
fn a_mistake_gets_its_line() {
    let cases: [(&[u8], &str); 11] = [
        (b"<a>\n<b c=''>x & y</b></a>", "write it as &amp;"),
        (b"\n<!DOCTYPE a [<!ENTITY e 'e'>]><a/>", "reads no DOCTYPE"),
        (b"<a>\r<b c=''>&e;</b></a>", "no entity &e;"),
        (b"<a>\r\n<b c='&e;'/></a>", "not valid XML"),
        (b"<a>\n<b c='' c=''/></a>", "not valid XML"),
        (b"<a><b c=''>\n</a>", "not valid XML"),
        (b"<a>\n<b c=''/>\n", "ends inside an element"),
        (b"<a><b c=''/></a>\n<a/>", "goes on after"),
        (b"<a><b c=''/></a>\nx", "text outside"),
        (b"<a>\n<b c='\xe9'/></a>", "save it as UTF-8"),
        (b"<a>\n<b/></a>", "lacks c="),
    ];
    for (bytes, cause) in cases {
        let message = read(bytes).unwrap_err().to_string();
        let fits = message.starts_with("line 2: ") && message.contains(cause);
        assert!(fits, "{message}");
    }
}

#[test]
fn stray_text_gets_one_warning() {
    let (_, warnings) = read("<a>\n x <b c=''/>\n y</a>").unwrap();
    assert_eq!(warnings, ["line 2: the text between elements is left out"]);
}
