use super::*;
use crate::formats::MemoryFiles;
use crate::samples::cryengine::{binary_xml, node};
use crate::{fuzzing, mutation};

const VIEW: &str = "<?xml version=\"1.0\" encoding=\"utf-8\"?>\r\n\
    <a x=\"&quot;&lt;&#xA;\">first\r\n\t<c>\r\n\t\t<d />\r\n\t</c>\r\n\t<b> 1 &amp;\n2 </b>\r\n</a>";

fn sample() -> Vec<u8> {
    binary_xml(&[
        node("a", "first", &[("x", "\"<\n")], &[2, 1]),
        node("b", " 1 &\n2 ", &[], &[]),
        node("c", "", &[], &[3]),
        node("d", "", &[], &[]),
    ])
}

fn shown(file: &[u8]) -> Result<xml::Document> {
    let files = MemoryFiles::new(&[("a.mtl", file)]);
    show(&files, files.id("a.mtl")).map(Option::unwrap)
}

fn taken_back(saved: impl Into<Bytes>) -> Result<Option<Bytes>> {
    let files = MemoryFiles::new(&[("a.mtl", sample())]);
    let edit = Edit {
        suffix: ".xml",
        picture: None,
        bytes: saved.into(),
    };
    let mut taken = BinaryXml.take_back(&files, files.id("a.mtl"), &[edit])?;
    Ok(taken.written.pop().map(|(_, bytes)| bytes))
}

#[test]
fn the_text_comes_before_the_children_and_stays_text() {
    assert_eq!(shown(&sample()).unwrap().text, format!("\u{feff}{VIEW}"));
    let shown = shown(&binary_xml(&[node("a", "\x1b]]>", &[], &[])])).unwrap();
    assert!(shown.text.ends_with("<a>␛]]&gt;</a>") && !shown.is_exact);
}

#[test]
fn what_would_give_no_sound_xml_is_refused() {
    let chain = Vec::from_iter(1..=1000);
    let mut deep = Vec::from_iter(chain.chunks(1).map(|next| node("a", "", &[], next)));
    deep.push(node("a", "", &[], &[]));
    for (nodes, cause) in [
        (vec![node("a><b", "", &[], &[])], "name \"a><b\""),
        (vec![node("a", "", &[("x", ""), ("x", "")], &[])], "x twice"),
        (vec![node("a", "", &[], &[0])], "node 0 twice"),
        (vec![node("a", "", &[], &[1])], "lacks node 1"),
        (deep, "1,000 levels"),
    ] {
        let error = shown(&binary_xml(&nodes)).err().unwrap();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn however_an_editor_saves_it_the_result_is_the_same() {
    let spellings = |view: &str| {
        let utf_16 = format!("\u{feff}{view}").replace("utf-8", "utf-16");
        [
            view.replace("\r\n", "\n").into_bytes(),
            format!("\u{feff}{view}\n\n<!-- note -->\n").into_bytes(),
            view.replace('\t', "  ").replace('"', "'").into_bytes(),
            view.replace("<d />", "<d>\n</d>").into_bytes(),
            view.replace("&amp;", "<![CDATA[&]]>").into_bytes(),
            utf_16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        ]
    };
    for saved in spellings(VIEW) {
        assert_eq!(taken_back(saved).unwrap(), None);
    }
    let edited = VIEW.replace("first", "Ёж");
    for saved in spellings(&edited) {
        assert_eq!(taken_back(saved).unwrap().unwrap(), edited);
    }
}

#[test]
fn a_mistake_gets_its_line_and_no_entity_is_expanded() {
    let with_entity = "<!DOCTYPE a [<!ENTITY e SYSTEM \"e.txt\">]>\n<a>\n&e;</a>";
    for (saved, cause) in [
        ("<a>\r\n<b>\r\n</a>", "line 3: it is not valid XML"),
        ("<a>\n<b x='1' x='2'/></a>", "line 2: it is not valid XML"),
        ("<a>\n\n<b x=1/></a>", "line 3: it is not valid XML"),
        ("<a/>\n<b/>", "line 2: it is not valid XML: it goes on"),
        ("<a/>\n\nb", "line 3: it is not valid XML: there is text"),
        ("<a>\n<b/>", "line 2: it is not valid XML: it ends inside"),
        ("<a>&#1;</a>", "control character"),
        ("", "no element"),
        (with_entity, "line 1: pakfs reads no DOCTYPE"),
    ] {
        let error = taken_back(saved).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn withstands_mutations() {
    mutation::withstands("binary_xml", fuzzing::binary_xml, &[sample()]);
    mutation::withstands("edited_xml", fuzzing::edited_xml, &[VIEW.into()]);
}
