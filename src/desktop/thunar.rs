//! Edits `uca.xml`, the user's custom actions in Thunar, leaving the rest as it is.
//!
//! Thunar writes the file anew whenever the user edits an action, but keeps each one's id.

use std::env;
use std::fs;
use std::ops::Range;

use quick_xml::escape::partial_escape;

use super::actions::{ACTIONS, Action};
use crate::base::text::shell_word;

/// The file's path under a configuration folder.
pub const FILE: &str = "Thunar/uca.xml";
/// How the id of each of our actions starts.
const ID: &str = "<unique-id>pakfs-";
const ARCHIVE_PATTERNS: &str = "*.pak;*.PAK;*.pk3;*.PK3;*.pk4;*.utoc;*.ucas";
const NO_ACTIONS: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<actions>\n</actions>\n";

/// The system's actions. Thunar reads only one file, so a new file of the user's must repeat them.
pub fn default_actions() -> String {
    let folders = env::var_os("XDG_CONFIG_DIRS").filter(|folders| !folders.is_empty());
    let folders = folders.unwrap_or_else(|| "/etc/xdg".into());
    env::split_paths(&folders)
        .find_map(|folder| fs::read_to_string(folder.join(FILE)).ok())
        .unwrap_or_else(|| NO_ACTIONS.into())
}

/// `None` if the text is not a list of actions.
pub fn with_pakfs(text: &str, program: &str) -> Option<String> {
    // Thunar expands percent signs, and then hands the command to a shell.
    let program = shell_word(program).replace('%', "%%");
    let actions: String = ACTIONS.iter().map(as_xml).collect();
    let actions = actions.replace("@PROGRAM@", &partial_escape(&program));

    let text = if text.trim().is_empty() {
        NO_ACTIONS
    } else {
        text
    };
    let mut text = without_pakfs(text).replace("<actions/>", "<actions>\n</actions>");
    text.insert_str(text.rfind("</actions>")?, &actions);
    Some(text)
}

/// Thunar matches the patterns against folders too, so archives need an entry of their own.
fn as_xml(action: &Action) -> String {
    let entry = |variant, patterns, kinds| {
        let xml = action.fill(include_str!("files/thunar-action.xml"));
        xml.replace("@VARIANT@", variant)
            .replace("@PATTERNS@", patterns)
            .replace("@KINDS@", kinds)
    };
    let mut xml = entry("", "*", "<directories/>");
    if action.is_for_archives {
        xml += &entry("-archive", ARCHIVE_PATTERNS, "<other-files/>");
    }
    xml
}

pub fn without_pakfs(text: &str) -> String {
    let mut text = text.to_owned();
    while let Some(action) = find_our_action(&text) {
        text.replace_range(action, "");
    }
    text
}

fn find_our_action(text: &str) -> Option<Range<usize>> {
    const END_TAG: &str = "</action>";
    let id = text.find(ID)?;
    let start = text[..id].rfind("<action>")?;
    let mut end = id + text[id..].find(END_TAG)? + END_TAG.len();
    if text[end..].starts_with('\n') {
        end += 1;
    }
    Some(start..end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_users_actions_are_untouched() {
        let before = "<actions>\r\n<action><name>Mine</name></action>\r\n</actions>";
        let after = with_pakfs(before, "/a&b/5%/pakfs").unwrap();
        assert!(after.contains("<command>'/a&amp;b/5%%/pakfs' open %F</command>"));
        assert_eq!(with_pakfs(&after, "/a&b/5%/pakfs").unwrap(), after);
        assert_eq!(without_pakfs(&after), before);
    }

    #[test]
    fn an_empty_list_is_filled_and_anything_else_is_refused() {
        for empty in ["", "<actions/>"] {
            assert!(with_pakfs(empty, "pakfs").unwrap().contains(ID));
        }
        assert_eq!(with_pakfs("<actions><action>", "pakfs"), None);
    }
}
