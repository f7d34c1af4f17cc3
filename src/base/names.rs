//! The rules that turn an archive's spelling into a name that Linux can show.

use std::borrow::Cow;
use std::cmp::Ordering;

/// The most bytes in one component of a path.
pub const LONGEST: usize = 255;

pub fn is_separator(c: char) -> bool {
    c == '/' || c == '\\'
}

/// The name for one component of a path, or `None` if it is dropped. It is borrowed if it is
/// unchanged.
#[inline]
pub fn clean(component: &str, is_leading: bool) -> Option<Cow<'_, str>> {
    match component.as_bytes() {
        b"" | b"." => None,
        b".." | [b'A'..=b'Z' | b'a'..=b'z', b':'] if is_leading => None,
        b".." => Some(Cow::Owned("__".into())),
        bytes if bytes.len() <= LONGEST && is_printable_ascii(bytes) => Some(component.into()),
        _ => Some(with_suffix(&component.replace(char::is_control, "_"), "").into()),
    }
}

/// Looks at every byte, since a loop without an early exit is vectorised.
fn is_printable_ascii(bytes: &[u8]) -> bool {
    let is_printable = |byte: &u8| matches!(byte, b' '..=b'~');
    bytes
        .iter()
        .fold(true, |so_far, byte| so_far & is_printable(byte))
}

/// `name (2).ext`
pub fn numbered(name: &str, number: u32) -> String {
    with_suffix(name, &format!(" ({number})"))
}

/// Puts `suffix` before the extension, and cuts the stem until the whole fits.
fn with_suffix(name: &str, suffix: &str) -> String {
    let (stem, extension) = match name.rfind('.') {
        // An extension that leaves no room for a stem is not one.
        Some(dot) if dot > 0 && name.len() - dot + suffix.len() + 4 <= LONGEST => {
            name.split_at(dot)
        }
        _ => (name, ""),
    };
    let stem = &stem[..stem.floor_char_boundary(LONGEST - suffix.len() - extension.len())];
    [stem, suffix, extension].concat()
}

pub fn fold(name: &str) -> impl Iterator<Item = char> {
    name.chars().map(fold_char)
}

/// A key that is the same for names that differ only in case.
pub fn folded(name: &str) -> String {
    fold(name).collect()
}

/// One letter for one, as on Windows: `ß` is not `ss`, and the Turkish `ı` is not `i`.
fn fold_char(c: char) -> char {
    fn single(mut letters: impl Iterator<Item = char>) -> Option<char> {
        letters
            .next()
            .filter(|letter| !letter.is_ascii() && letters.next().is_none())
    }
    if c.is_ascii() {
        return c.to_ascii_lowercase();
    }
    let upper = single(c.to_uppercase()).unwrap_or(c);
    single(upper.to_lowercase()).unwrap_or(upper)
}

/// The order of names in a folder, which ignores case.
pub fn compare(a: &str, b: &str) -> Ordering {
    let start = equal_ascii_start(a.as_bytes(), b.as_bytes());
    let pairs = a.as_bytes()[start..].iter().zip(&b.as_bytes()[start..]);
    for (at, (&x, &y)) in (start..).zip(pairs) {
        if !x.is_ascii() || !y.is_ascii() {
            return fold(&a[at..]).cmp(fold(&b[at..]));
        }
        if x != y && !x.eq_ignore_ascii_case(&y) {
            return x.to_ascii_lowercase().cmp(&y.to_ascii_lowercase());
        }
    }
    a.len().cmp(&b.len())
}

/// Neighbours in a folder share long beginnings, which this passes eight bytes at a time.
fn equal_ascii_start(a: &[u8], b: &[u8]) -> usize {
    let (a_words, _) = a.as_chunks::<8>();
    let (b_words, _) = b.as_chunks::<8>();
    let pairs = a_words.iter().zip(b_words);
    8 * pairs.take_while(|&(x, y)| x == y && x.is_ascii()).count()
}

/// Each run of text, with the length and the digits of the number after it.
pub type NaturalKey = Vec<(String, usize, String)>;

/// Orders `pak2` before `pak10`.
pub fn natural_key(name: &str) -> NaturalKey {
    let folded = folded(name);
    let mut key = Vec::new();
    let mut rest = folded.as_str();
    while !rest.is_empty() {
        let (text, from_digits) = split_before(rest, |c| c.is_ascii_digit());
        let (digits, after_digits) = split_before(from_digits, |c| !c.is_ascii_digit());
        // A 0 stands in for the number, to keep its place among other characters: after `.`, before letters.
        let stand_in = if digits.is_empty() { "" } else { "0" };
        let digits = digits.trim_start_matches('0');
        key.push((format!("{text}{stand_in}"), digits.len(), digits.to_owned()));
        rest = after_digits;
    }
    key
}

fn split_before(text: &str, is_first_of_rest: fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(is_first_of_rest).unwrap_or(text.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_loses_only_what_linux_cannot_show() {
        assert_eq!(clean(" a. ", false).unwrap(), " a. ");
        assert_eq!(clean("a\x1b[0m\n", false).unwrap(), "a_[0m_");
        assert_eq!(clean("C:", false).unwrap(), "C:");
        assert_eq!(
            [clean("C:", true), clean("..", true), clean(".", false)],
            [None, None, None]
        );
        let long = format!("{}.tga", "ё".repeat(200));
        assert_eq!(
            clean(&long, false).unwrap(),
            format!("{}.tga", "ё".repeat(125))
        );
    }

    #[test]
    fn a_number_goes_before_the_extension_and_always_fits() {
        assert_eq!(numbered("a.tar.gz", 2), "a.tar (2).gz");
        assert_eq!(numbered(".hidden", 3), ".hidden (3)");
        assert_eq!(numbered(&"n".repeat(LONGEST), 10).len(), LONGEST);
    }

    #[test]
    fn case_is_ignored_one_letter_for_one() {
        assert!(compare("textures/ЁЖ.TF", "textures/ёж.tf").is_eq());
        assert!(compare("straße", "STRASSE").is_ne());
        assert!(compare("ı", "I").is_ne());
        assert!(compare("a_long_name_A", "a_long_name_b").is_lt());
    }

    #[test]
    fn numbers_are_ordered_by_their_value() {
        let names = ["pak.pak", "PAK2.pak", "pak010.pak", "pak11.pak", "paka.pak"];
        assert!(names.map(natural_key).is_sorted());
    }
}
