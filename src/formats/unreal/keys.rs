//! Keys in the forms that users have them. No error here repeats its input, which is a secret.
//!
//! A key is 32 bytes, given in hex, in base64, or in old projects as text. Old engines took the first
//! 32 characters of a longer text. Such a text cannot be told from a mistyped key, so its start is
//! kept apart as *shortened*, and is used only where an archive proves it right.

use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, Engine};
use serde_json::Value;

use crate::base::error::{Result, error, fail};
use crate::base::text::{Line, meaningful_lines, unwrap_pasted};
use crate::codec::Key;

const FORMS: &str = "a key is 64 hex digits, 44 characters of base64, or 32 characters of text";

#[derive(Default)]
pub struct Keys {
    pub whole: Vec<Key>,
    pub shortened: Vec<Key>,
}

impl Keys {
    /// Keeps the keys sorted and without repeats, so that the order in which they come means nothing.
    pub fn add(&mut self, more: Self) {
        for (own, more) in [
            (&mut self.whole, more.whole),
            (&mut self.shortened, more.shortened),
        ] {
            own.extend(more);
            own.sort_unstable();
            own.dedup();
        }
    }
}

/// Reads an option's value or a key file: one key or several, or a project's `Crypto.json`.
pub fn parse(text: &str) -> Result<Keys> {
    let mut keys = Keys::default();
    if let Some(key) = whole_key(text) {
        keys.whole.push(key);
        keys.shortened.extend(as_text_too(unwrap_pasted(text)));
    } else if let Some(json) = as_json(unwrap_pasted(text)) {
        keys.whole = crypto_json(&json)?;
    } else {
        keys = lines(unwrap_pasted(text))?;
    }
    if keys.whole.is_empty() && keys.shortened.is_empty() {
        fail!(Damaged, "there is no key in it; {FORMS}");
    }
    Ok(keys)
}

/// A key in hex or base64, the forms that nothing else is mistaken for.
pub fn encoded(text: &str) -> Option<Key> {
    let text: String = unwrap_pasted(text).split_whitespace().collect();
    let decodings = [
        hex::decode(without_0x(&text)).ok(),
        BASE64_STANDARD.decode(&text).ok(),
        BASE64_STANDARD_NO_PAD.decode(&text).ok(),
    ];
    let bytes = decodings
        .into_iter()
        .flatten()
        .find_map(|bytes| bytes.try_into().ok());
    bytes.map(Key)
}

fn whole_key(text: &str) -> Option<Key> {
    encoded(text).or_else(|| literal(text))
}

/// The 32 characters of an old project, which may themselves begin or end with a space or a quote.
fn literal(text: &str) -> Option<Key> {
    let forms = [
        unwrap_pasted(text),
        text.trim(),
        text.trim_end_matches(['\r', '\n']),
    ];
    let mut plain_forms = forms.into_iter().filter(|text| is_plain_text(text));
    plain_forms
        .find_map(|text| text.as_bytes().try_into().ok())
        .map(Key)
}

/// The start of a longer text, unless that is plainly a key with a typing error or a label.
fn shortened(line: &str) -> Option<Key> {
    let digits = without_0x(line);
    let hex_digits = digits.bytes().filter(u8::is_ascii_hexdigit).count();
    let is_nearly_hex = (60..=68).contains(&digits.len()) && hex_digits + 2 >= digits.len();
    let holds_a_key = line
        .split([' ', '\t', '=', ':', ',', ';'])
        .any(|word| word != line && encoded(word).is_some());
    if is_nearly_hex || holds_a_key {
        return None;
    }
    first_32_characters(line)
}

/// An old project's text may happen to be valid hex or base64.
fn as_text_too(text: &str) -> Option<Key> {
    let is_marked = without_0x(text) != text || text.ends_with('=');
    if is_marked || encoded(text).is_none() {
        return None;
    }
    first_32_characters(text)
}

fn first_32_characters(text: &str) -> Option<Key> {
    let start = text.as_bytes().first_chunk().copied();
    start.filter(|_| is_plain_text(text)).map(Key)
}

fn lines(text: &str) -> Result<Keys> {
    let mut keys = Keys::default();
    for line in meaningful_lines(text) {
        if let Some(found) = on_line(&line) {
            keys.whole.extend(found.whole);
            keys.shortened.extend(found.shortened);
            continue;
        }
        if text.contains(['\n', '\r']) {
            fail!(Damaged, "line {} is not a key; {FORMS}", line.number);
        }
        fail!(Damaged, "it is not a key; {FORMS}");
    }
    Ok(keys)
}

/// The keys on one line of a key file, if it has any.
pub fn on_line(line: &Line) -> Option<Keys> {
    let one = whole_key(line.value).map(|key| vec![key]);
    if let Some(whole) = one.or_else(|| several_on_a_line(line.value)) {
        let shortened = Vec::from_iter(as_text_too(line.value));
        return Some(Keys { whole, shortened });
    }
    Some(Keys {
        whole: Vec::new(),
        shortened: vec![shortened(line.value)?],
    })
}

fn several_on_a_line(line: &str) -> Option<Vec<Key>> {
    let words = line
        .split([',', ';', ' ', '\t'])
        .filter(|word| !word.is_empty());
    words.map(encoded).collect()
}

/// The text with its comments blanked out, if it is then the start of a JSON object.
fn as_json(text: &str) -> Option<String> {
    let mut json = text.to_owned();
    // Whatever stops this stops the parser too, which says where.
    let _ = json_strip_comments::strip(&mut json);
    (json.trim_start().starts_with('{') && json.contains('"')).then_some(json)
}

fn crypto_json(text: &str) -> Result<Vec<Key>> {
    let json: Value = serde_json::from_str(text).map_err(|cause| {
        error!(
            Damaged,
            "it is not valid JSON at line {}, column {}",
            cause.line(),
            cause.column()
        )
    })?;
    let mut entries = vec![&json["EncryptionKey"]];
    entries.extend(
        json["SecondaryEncryptionKeys"]
            .as_array()
            .into_iter()
            .flatten(),
    );
    let mut keys = Vec::new();
    for entry in entries {
        let text = entry["Key"].as_str().unwrap_or_default();
        match encoded(text) {
            Some(key) => keys.push(key),
            None if text.is_empty() => {}
            None => fail!(Damaged, "a \"Key\" in it is not 32 bytes in base64"),
        }
    }
    Ok(keys)
}

fn without_0x(text: &str) -> &str {
    text.strip_prefix("0x")
        .or(text.strip_prefix("0X"))
        .unwrap_or(text)
}

fn is_plain_text(text: &str) -> bool {
    text.is_ascii() && !text.contains(char::is_control)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::unreal::KEY;
    use crate::{fuzzing, mutation};

    fn texts(keys: &[Key]) -> Vec<&str> {
        keys.iter()
            .map(|key| str::from_utf8(&key.0).unwrap())
            .collect()
    }

    #[test]
    fn a_comment_may_follow_a_key_with_no_space_after_its_mark() {
        let hex = hex::encode(KEY);
        for line in [
            format!("0x{hex} #main"),
            format!("\"{hex}\"\t#main\r\n"),
            format!("{KEY} #old"),
        ] {
            assert_eq!(texts(&parse(&line).unwrap().whole), [KEY], "{line}");
        }
    }

    #[test]
    fn a_text_key_in_quotes_may_have_a_mark_and_a_comment_may_name_a_file() {
        let marked = "Zq7m #t2KxW9pLr4NsY6hBj8GcU3kTn5";
        let dashed = "Zq7m-Vt2KxW9pLr4NsY6hBj8GcU3kTn5";
        let keys = parse(&format!("'{marked}'\n{dashed} #from Game.exe\n")).unwrap();
        assert_eq!(texts(&keys.whole), [marked, dashed]);
    }

    #[test]
    fn a_longer_text_that_is_valid_hex_or_base64_is_tried_as_text_too() {
        let hex = "0123456789ABCDEF".repeat(4);
        for text in [
            hex.clone(),
            format!("{}A", &hex[..42]),
            format!("{hex} #old"),
        ] {
            let keys = parse(&text).unwrap();
            assert_eq!(texts(&keys.shortened), [&hex[..32]], "{text}");
        }
        assert!(parse(&format!("0x{hex}")).unwrap().shortened.is_empty());
    }

    #[test]
    fn a_longer_text_is_cut_but_a_mistyped_key_is_refused() {
        let keys = parse(&format!("{KEY} and some more")).unwrap();
        assert_eq!(texts(&keys.shortened), [KEY]);
        assert!(keys.whole.is_empty());

        let hex = hex::encode(KEY);
        for typo in [
            &hex[1..],
            &format!("{hex}0"),
            &format!("0xO{}", &hex[1..]),
            &format!("AES: 0x{hex}"),
            &format!("{} #the main key", &hex[1..]),
        ] {
            assert!(parse(typo).is_err(), "{typo}");
        }
    }

    #[test]
    fn a_json_file_may_have_comments() {
        // In base64 this key is nearly all slashes.
        let key = BASE64_STANDARD.encode([0xFF; 32]);
        for comment in ["// ключ\r\n", "# mine\n", "/* of the\ngame */ "] {
            let json = format!(r#"{comment}{{{comment}"EncryptionKey": {{"Key": "{key}"}}}}"#);
            assert!(parse(&json).unwrap().whole == [Key([0xFF; 32])], "{json}");
        }
        let error = parse("// mine\n{\"EncryptionKey\" 1}").err().unwrap();
        assert!(error.to_string().contains("not valid JSON at line 2"));
    }

    #[test]
    fn withstands_mutations() {
        let base64 = BASE64_STANDARD.encode(KEY);
        let json =
            format!(r#"{{"EncryptionKey":null,"SecondaryEncryptionKeys":[{{"Key":"{base64}"}}]}}"#);
        let lines = format!(
            "\u{feff}# keys\r\n\"0x{}\" # main\r\n{KEY}\r\n",
            hex::encode(KEY)
        );
        let utf16 = lines.encode_utf16().flat_map(u16::to_le_bytes).collect();
        mutation::withstands("keys", fuzzing::keys, &[json.into(), lines.into(), utf16]);
    }
}
