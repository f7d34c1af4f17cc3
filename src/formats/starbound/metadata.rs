//! What a mod says of itself: a JSON object, which lies in its index or in its folder.

use serde_json::{Map, Value};

use super::index;
use crate::archive::{Archive, Layout};
use crate::base::cursor::Cursor;
use crate::base::error::{Result, error};
use crate::base::text;

/// The names that the file may have in a mod's folder. The first that exists counts.
pub const FILE_NAMES: [&str; 2] = ["_metadata", ".metadata"];

#[derive(Clone, Default)]
pub struct Metadata(pub Map<String, Value>);

/// Members are stored as they are, so the layout only keeps the metadata.
impl Layout for Metadata {}

impl Metadata {
    /// `None` for an archive of another game.
    pub fn of(archive: &Archive) -> Option<&Self> {
        archive.contents.layout_as()
    }

    /// Reads the file of a mod's folder. The game allows comments, and line ends inside a string.
    pub fn from_file(bytes: &[u8]) -> Result<Self> {
        let mut json = text::decode(bytes)?.replace("\r\n", "\n");
        // Whatever is wrong with the text, the parser says better, and with its line.
        let _ = json_strip_comments::strip(&mut json);
        let map = serde_json::from_str(&escape_line_ends(&json));
        let map = map.map_err(|cause| error!(Damaged, "it is not a JSON object: {cause}"))?;

        // An archive must not be written with metadata past the reader's limits.
        let mut stored = Vec::new();
        index::put_map(&mut stored, &map);
        index::metadata(&mut Cursor::new(&stored, "the metadata")).map(Self)
    }

    pub fn to_file(&self) -> String {
        format!("{:#}\n", Value::Object(self.0.clone()))
    }

    pub fn name(&self) -> Option<&str> {
        self.0.get("name")?.as_str()
    }

    pub fn priority(&self) -> f64 {
        let priority = self.0.get("priority").and_then(Value::as_f64);
        priority.unwrap_or_default()
    }

    /// The names of the mods that it includes, and then of those that it requires.
    pub fn loads_after(&self) -> impl Iterator<Item = &str> {
        let lists = ["includes", "requires"].map(|key| self.0.get(key));
        // Some mods have a single name where a list belongs.
        let names = lists.into_iter().flatten().flat_map(|names| match names {
            Value::Array(names) => names.as_slice(),
            name => std::slice::from_ref(name),
        });
        names.filter_map(Value::as_str)
    }

    /// What `info` shows, as labels and values.
    pub fn details(&self) -> Vec<(&'static str, String)> {
        let keys = [
            ("name", "name"),
            ("title", "friendlyName"),
            ("author", "author"),
            ("version", "version"),
        ];
        let detail = |(label, key)| match self.0.get(key)? {
            Value::Null => None,
            Value::String(text) => Some((label, text.clone())),
            other => Some((label, other.to_string())),
        };
        keys.into_iter().filter_map(detail).collect()
    }
}

/// Escapes the line ends and tabs in strings. Each line end is put back after its string, so that
/// an error further on has the right line.
fn escape_line_ends(json: &str) -> String {
    let mut escaped = String::new();
    let mut is_in_string = false;
    let mut moved_line_ends = String::new();
    let mut letters = json.chars();
    while let Some(letter) = letters.next() {
        match letter {
            '\n' if is_in_string => {
                escaped.push_str("\\n");
                moved_line_ends.push('\n');
            }
            '\t' if is_in_string => escaped.push_str("\\t"),
            '\\' => escaped.extend([letter].into_iter().chain(letters.next())),
            '"' => {
                is_in_string = !is_in_string;
                escaped.push(letter);
                escaped.push_str(&std::mem::take(&mut moved_line_ends));
            }
            _ => escaped.push(letter),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::{fuzzing, mutation};

    const SAVED: &str = "\u{feff}{ // Mine\r\n\"name\": \"a \\\" // b\", \"version\": 1.5,\r\n\
        \"description\": \"one\r\n\ttwo\", \"requires\": \"base\", \"includes\": [\"c\", 1] }";

    #[test]
    fn a_file_may_have_what_the_game_allows() {
        let metadata = Metadata::from_file(SAVED.as_bytes()).unwrap();
        assert_eq!(metadata.0["description"], json!("one\n\ttwo"));
        assert_eq!(Vec::from_iter(metadata.loads_after()), ["c", "base"]);
        let details = [("name", "a \" // b".into()), ("version", "1.5".into())];
        assert_eq!(metadata.details(), details);
        let again = Metadata::from_file(metadata.to_file().as_bytes()).unwrap();
        assert_eq!(again.0, metadata.0);
    }

    #[test]
    fn a_mistake_gets_its_line_and_the_readers_limits_hold() {
        let deep = format!("{{\"a\": {}{}}}", "[".repeat(110), "]".repeat(110));
        let long = json!({"a": "x".repeat(1 << 20), "b": 1}).to_string();
        for (file, cause) in [
            ("{\"a\": \"1\n2\",\n\"b\" 3}", "line 3"),
            ("[]", "not a JSON object"),
            (&deep, "100 levels"),
            (&long, "1 MiB"),
        ] {
            let error = Metadata::from_file(file.as_bytes()).err().unwrap();
            assert!(error.to_string().contains(cause), "{error}");
        }
    }

    #[test]
    fn withstands_mutations() {
        let exercise = fuzzing::starbound_metadata;
        mutation::withstands("starbound_metadata", exercise, &[SAVED.into()]);
    }
}
