//! Decoding text that people saved, and showing text that strangers wrote.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use sha1::{Digest, Sha1};

use super::error::{Result, fail};
use super::limits;

const QUOTES: [(char, char); 4] = [('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’')];

/// Spells out whatever a terminal would act on instead of showing.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(char::is_control) {
        return text.into();
    }
    let spell = |c: char| {
        if c.is_control() {
            c.escape_default().to_string()
        } else {
            c.to_string()
        }
    };
    text.chars().map(spell).collect()
}

/// "1 file", "2 files".
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    match count.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}

pub fn utf8_or_latin1(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| encoding_rs::mem::decode_latin1(bytes), Cow::from)
}

/// `text` without `suffix`, if it ends so in any case of letters.
pub fn strip_suffix<'a>(text: &'a str, suffix: &str) -> Option<&'a str> {
    let (rest, end) = text.split_at_checked(text.len().checked_sub(suffix.len())?)?;
    end.eq_ignore_ascii_case(suffix).then_some(rest)
}

/// A name for `bytes` that is fit for a file and gives nothing of them away.
pub fn fingerprint(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha1::digest(bytes))
}

fn is_blank(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\x1a')
}

/// Drops the spaces, invisible marks and one pair of quotes that pasting leaves around a value.
pub fn unwrap_pasted(text: &str) -> &str {
    let text = text.trim_matches(is_blank);
    QUOTES
        .into_iter()
        .find_map(|(open, close)| text.strip_prefix(open)?.strip_suffix(close))
        .map_or(text, |inner| inner.trim_matches(is_blank))
}

/// A line of a key file or a list that is neither blank nor all comment.
pub struct Line<'a> {
    pub number: usize,
    /// The line without its comment, and without the spaces and quotes around it.
    pub value: &'a str,
}

pub fn meaningful_lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let lines = text.lines().flat_map(|line| line.split('\r'));
    let lines = (1..).zip(lines).map(|(number, line)| Line {
        number,
        value: unwrap_pasted(without_comment(line)),
    });
    lines.filter(|line| !line.value.is_empty())
}

/// A `#` starts a comment at the start of a line. After a space it does so too, unless it is in
/// quotes or a digit follows, as in `Mod #2.pak`.
fn without_comment(line: &str) -> &str {
    let line = line.trim_start_matches(is_blank);
    let quoted_len = quoted_len(line);
    let starts_comment = |&at: &usize| {
        let follows_space = line[..at].ends_with(char::is_whitespace);
        let precedes_digit = line[at + 1..].starts_with(|c: char| c.is_ascii_digit());
        at == 0 || (at >= quoted_len && follows_space && !precedes_digit)
    };
    let mut marks = line.match_indices('#').map(|(at, _)| at);
    &line[..marks.find(starts_comment).unwrap_or(line.len())]
}

/// How far into `line` the quotes reach that it starts with. 0 if it has none, or they never close.
fn quoted_len(line: &str) -> usize {
    for (open, close) in QUOTES {
        if let Some(rest) = line.strip_prefix(open) {
            return rest.find(close).map_or(0, |len| open.len_utf8() + len);
        }
    }
    0
}

/// Decodes a text file, which is in UTF-8 unless a byte-order mark says that it is in UTF-16.
pub fn decode(bytes: &[u8]) -> Result<String> {
    if bytes.len() as u64 > limits::TEXT_BYTES {
        fail!(
            Unsupported,
            "it is past the limit of 16 MiB for a text file"
        );
    }
    decode_any_length(bytes).map(Cow::into_owned)
}

/// [`decode`] for a caller that has a limit of its own.
pub fn decode_any_length(bytes: &[u8]) -> Result<Cow<'_, str>> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if text.contains('\0') {
        fail!(
            Damaged,
            "it has NUL bytes, so it is UTF-16 without a byte-order mark, or not text; save it as UTF-8"
        );
    }
    if is_malformed {
        fail!(
            Damaged,
            "it is not text in UTF-8 or UTF-16; save it as UTF-8"
        );
    }
    Ok(text)
}

/// Reads just enough of `reader` for [`decode`] to accept or refuse it.
pub fn read_bounded(reader: impl Read) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader
        .take(limits::TEXT_BYTES + 1)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn read_file(path: &Path) -> Result<String> {
    decode(&read_bounded(File::open(path)?)?)
}

/// Quotes `text` so that a shell takes it as one word.
pub fn shell_word(text: &str) -> String {
    let quoted = shlex::Quoter::new().allow_nul(true).quote(text);
    quoted.expect("only a NUL can be refused").into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn utf_16_needs_its_mark() {
        let utf_16 = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
        assert_eq!(decode(&utf_16("\u{feff}Ёж.pak")).unwrap(), "Ёж.pak");
        let message = decode(&utf_16("Ёж.pak")).unwrap_err().to_string();
        assert!(message.contains("UTF-16 without a byte-order mark"));
    }
}
