use proptest::prelude::*;

use crate::base::error::Result;
use crate::formats::larian::converter::Binary;
use crate::samples::Bytes;
use crate::samples::larian::{LZ4, STORED, ZLIB};
use crate::samples::larian_assets::Lsf;
use crate::{fuzzing, mutation};

fn view(file: &[u8]) -> Result<String> {
    Binary::Lsf.show(file).map(|document| document.text)
}

fn compiled(source: &str, version: u32) -> Result<Vec<u8>> {
    let made = Binary::Lsf.create("a", source.as_bytes(), version)?;
    Ok(made.written[0].1.to_vec())
}

/// A source with `line` as its second line, inside a node.
fn around(line: &str) -> String {
    format!("<save><region><node id='n'>\n{line}\n</node></region></save>")
}

/// Checks the text of a value, and that this text gives the same bytes again.
#[track_caller]
fn assert_shown(version: u32, kind: u32, value: impl AsRef<[u8]>, expected: &str) {
    let text = view(&Lsf::new(version, kind, &value).build()).unwrap();
    assert!(text.contains(expected), "{text}");
    let file = compiled(&text, version).unwrap();
    assert!(file.ends_with(&[&[7], value.as_ref()].concat()), "{text}");
}

fn text(bytes: Bytes, text: &str) -> Bytes {
    bytes.u32s(&[text.len() as u32 + 1]).name(text)
}

/// A `TranslatedFSString` of version 2 with one argument.
fn with_argument() -> Vec<u8> {
    let outer = text(Bytes::default().u16s(&[2]), "h1").u32s(&[1]);
    let inner = text(text(outer, "Key").u16s(&[0]), "h2").u32s(&[0]);
    text(inner, "7").0
}

#[test]
fn the_whole_text_is_as_lslib_writes_it() {
    let mut lsf = Lsf::new(7, 19, [1]);
    lsf.is_long = true;
    let expected = r#"<?xml version="1.0" encoding="utf-8"?>
<save>
 <version major="3" minor="1" revision="2" build="9" lslib_meta="v1,bswap_guids,lsf_keys_adjacency" />
 <region id="Items">
  <node id="Items">
   <attribute id="Value" type="uint8" value="7" />
   <children>
    <node id="Item" key="Value">
     <attribute id="Value" type="bool" value="True" />
    </node>
    <node id="Empty" />
   </children>
  </node>
 </region>
</save>"#;
    let with_tabs = |line: &str| {
        let rest = line.trim_start();
        "\t".repeat(line.len() - rest.len()) + rest
    };
    let expected = Vec::from_iter(expected.lines().map(with_tabs)).join("\r\n");
    assert_eq!(view(&lsf.build()).unwrap(), format!("\u{feff}{expected}"));
}

#[test]
fn every_version_layout_and_codec_is_read_and_comes_back() {
    for version in 1..=7 {
        for is_long in [false, version >= 3] {
            let mut lsf = Lsf::new(version, 22, "Sword\0");
            lsf.is_long = is_long;
            let text = view(&lsf.build()).unwrap();
            let kind = if version < 4 { "22" } else { "FixedString" };
            assert!(text.contains(&format!("type=\"{kind}\" value=\"Sword\"")));
            assert_eq!(view(&compiled(&text, version).unwrap()).unwrap(), text);
            for method in [LZ4, ZLIB] {
                lsf.method = method;
                assert_eq!(view(&lsf.build()).unwrap(), text);
            }
        }
    }
}

#[test]
fn values_are_spelled_as_in_dotnet() {
    let floats = |numbers: &[f32]| Bytes::default().f32s(numbers).0;
    assert_shown(7, 0, [], "\"None\" value=\"\"");
    assert_shown(7, 27, [0x80], "\"-128\"");
    assert_shown(7, 24, [0xFF; 8], "\"18446744073709551615\"");
    let moderate = floats(&[-0.0, 0.0001, 123_456_790.0, 128.0 + 1.0 / 64.0]);
    assert_shown(7, 13, moderate, "\"-0 0.0001 123456790 128.01562\"");
    let extreme = floats(&[1.5e-5, 1e9, f32::MAX, f32::NEG_INFINITY]);
    assert_shown(7, 13, extreme, "\"1.5E-05 1E+09 3.4028235E+38 -Infinity\"");
    assert_shown(7, 6, floats(&[f32::NAN]), "\"NaN\"");
    assert_shown(7, 7, 1e-300_f64.to_le_bytes(), "\"1E-300\"");
    let matrix = floats(&[1.0, 2.0, 3.0, 0.125]);
    assert_shown(7, 14, matrix, "\"1 3 &#xD;&#xA;2 0.125 &#xD;&#xA;\"");
    assert_shown(7, 23, "a\x1f<\n\0", "\"a␟&lt;&#xA;\"");
    assert_shown(7, 25, [0, 1, 2], "\"AAEC\"");
    let guid = Vec::from_iter(0..16);
    assert_shown(7, 31, guid, "\"03020100-0504-0706-0908-0b0a0d0c0f0e\"");
}

#[test]
fn translated_strings_have_a_version_or_a_text() {
    let newer = text(Bytes::default().u16s(&[3]), "h1").0;
    assert_shown(4, 28, newer, "handle=\"h1\" version=\"3\" />");
    let older = text(text(Bytes::default(), ""), "h1").0;
    assert_shown(3, 28, older, "handle=\"h1\" value=\"\" />");
    let head = "value=\"\" handle=\"h1\" version=\"2\" arguments=\"1\">";
    assert_shown(7, 33, with_argument(), head);
}

#[test]
fn regions_of_one_name_all_stay() {
    let region = |name| format!("<region><node id='{name}'/></region>");
    let source = format!("<save>{}</save>", ["a", "a_2", "a"].map(region).concat());
    let text = view(&compiled(&source, 7).unwrap()).unwrap();
    assert!(text.contains("<region id=\"a_3\">\r\n\t\t<node id=\"a\" />"));
}

#[test]
fn other_spellings_give_the_same_file() {
    let pairs = [
        ("type='bool' value='True'/>", "value=' 1' type='19'/>"),
        ("type='uint8' value='255'/>", "type='uint8' value='0xFF'/>"),
        ("type='float' value='0'/>", "type='float' value=''/>"),
        (
            "type='fvec2' value='1 2'/>",
            "type='fvec2'><float2 y='2' x='1.0'/></attribute>",
        ),
        (
            "type='bool' value='0'/><children><node id='c'/></children>",
            "type='bool' value='false'></attribute><!-- c --><node id='c'><children/></node>",
        ),
    ];
    let file = |rest| compiled(&around(&format!("<attribute id='a' {rest}")), 7).unwrap();
    for (plain, other) in pairs {
        assert_eq!(file(other), file(plain), "{other}");
    }
}

#[test]
fn guids_swap_unless_the_tags_say_otherwise() {
    let line = "<attribute id='a' type='guid' value='03020100-0504-0706-0809-0A0B0C0D0E0F'/>";
    let in_order = Vec::from_iter(0..16);
    let tagged = around(line).replace("<save>", "<save><version lslib_meta='v1'/>");
    assert!(compiled(&tagged, 7).unwrap().ends_with(&in_order));
    assert!(compiled(&around(line), 7).unwrap().ends_with(&[15, 14]));
}

#[test]
fn a_mistake_gets_its_line() {
    let attribute = |rest: &str| format!("<attribute id='a' {rest}/>");
    let string = "<arguments><argument key=''><string handle=''>";
    let cases = [
        (attribute("type='uint8' value='256'"), "a: 256 is out of"),
        (attribute("type='float' value='1e39'"), "out of range"),
        (attribute("type='float' value='0,5'"), "not a number"),
        (attribute("type='int32' value='1.5'"), "not a whole number"),
        (attribute("type='fvec3' value='1 2'"), "needs 3 numbers"),
        (attribute("type='guid' value='1234'"), "no GUID"),
        (attribute("type='bool' value='yes'"), "neither True nor"),
        (attribute("type='34' value=''"), "no type \"34\""),
        (attribute("type='path'"), "lacks value="),
        (attribute("type='None'").repeat(2), "attribute already"),
        ("<nodes/>".into(), "<nodes> does not belong"),
        ("<node id='n'>".repeat(1000), "limit of 1,000 levels"),
        (
            format!(
                "<attribute id='a' type='33' handle=''>{}",
                string.repeat(40)
            ),
            "limit of 32 levels",
        ),
    ];
    for (line, cause) in cases {
        let message = compiled(&around(&line), 7).unwrap_err().to_string();
        let fits = message.starts_with("line 2: ") && message.contains(cause);
        assert!(fits, "{message}");
    }
    let engine = compiled("<save><version major='16'/></save>", 3).unwrap_err();
    assert!(engine.to_string().contains("16 is out of range"));
}

#[test]
fn what_the_file_cannot_hold_is_named() {
    let lines = "<node id='c' key='k'/>\n<attribute id='a' type='28' handle='h' value='Sword'/>";
    let made = Binary::Lsf.create("a", around(lines).as_bytes(), 7);
    let warnings = made.unwrap().warnings;
    assert!(warnings[0].starts_with("line 2: a node's key is left out"));
    assert!(warnings[1].starts_with("line 3: the value of a translated"));
}

#[test]
fn a_loop_or_a_string_that_cannot_come_back_is_refused() {
    let mut looping = Lsf::new(7, 19, [1]);
    (looping.is_long, looping.next) = (true, 0);
    let message = view(&looping.build()).unwrap_err().to_string();
    assert!(message.contains("two links lead to one attribute"));

    let latin = Lsf::new(7, 22, b"\xe9\0").build();
    let taken = Binary::Lsf.take_back("a", &latin, view(&latin).unwrap().as_bytes());
    assert!(taken.is_err_and(|error| error.to_string().contains("only for reading")));
}

proptest! {
    #[test]
    fn every_float_comes_back(single: u32, double: u64) {
        prop_assume!(!f32::from_bits(single).is_nan() && !f64::from_bits(double).is_nan());
        assert_shown(7, 6, single.to_le_bytes(), "\"float\"");
        assert_shown(7, 7, double.to_le_bytes(), "\"double\"");
    }
}

#[test]
fn withstands_mutations() {
    let mut long = Lsf::new(7, 33, with_argument());
    long.is_long = true;
    let matrix = Lsf::new(3, 14, Bytes::default().f32s(&[1.0, 0.5, 1e20, -2.0]).0);
    let with_method = |method| {
        Lsf {
            method,
            ..long.clone()
        }
        .build()
    };
    let samples = [with_method(STORED), with_method(LZ4), matrix.build()];
    mutation::withstands("lsf", fuzzing::larian::lsf, &samples);
    let sources = [long, matrix].map(|lsf| view(&lsf.build()).unwrap().into());
    mutation::withstands("edited_lsx", fuzzing::larian::edited_lsx, &sources);
}
