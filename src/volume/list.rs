//! `@LIST`: a text file or URL that names one archive a line.

use std::path::{Path, PathBuf};

use crate::base::error::{Result, fail};
use crate::base::{places, text};
use crate::source::Location;
use crate::source::remote::{Address, Network};

pub fn read(list: &Location, network: &Network) -> Result<Vec<Location>> {
    match list {
        Location::Path(path) => parse(&text::read_file(path)?, list),
        Location::Url(address) => {
            let (base, text) = network.text(address)?;
            parse(&text, &Location::Url(base))
        }
    }
}

/// Resolves each line against the list's own location.
pub fn parse(text: &str, list: &Location) -> Result<Vec<Location>> {
    if text.trim_start().starts_with('<') {
        fail!(Damaged, "this is a web page, not a list of archives");
    }
    let mut locations = Vec::new();
    for line in text::meaningful_lines(text) {
        let location = resolve(line.value, list);
        locations.push(location.map_err(|error| error.about(format!("line {}", line.number)))?);
    }
    if locations.is_empty() {
        fail!(Damaged, "the list names no archive");
    }
    Ok(locations)
}

fn resolve(line: &str, list: &Location) -> Result<Location> {
    if Address::is_url(line) {
        return Address::parse(line).map(Location::Url);
    }
    match list {
        Location::Url(base) => base.join(&as_url_reference(line)).map(Location::Url),
        Location::Path(list) => local_path(line, list).map(Location::Path),
    }
}

fn local_path(line: &str, list: &Path) -> Result<PathBuf> {
    let folder = list.parent().unwrap_or(Path::new(""));
    if folder.join(line).exists() {
        return Ok(folder.join(line));
    }
    // A list that was written on Windows has backslashes.
    let line = line.replace('\\', "/");
    match line.strip_prefix("~/") {
        Some(in_home) => Ok(places::home()?.join(in_home)),
        None => Ok(folder.join(line)),
    }
}

/// Escapes what is part of a file's name here but would mean something else in a URL.
fn as_url_reference(line: &str) -> String {
    let mut reference = String::new();
    for (at, c) in line.char_indices() {
        match c {
            '#' => reference.push_str("%23"),
            '%' if !starts_with_hex_pair(&line[at + 1..]) => reference.push_str("%25"),
            _ => reference.push(c),
        }
    }
    reference
}

fn starts_with_hex_pair(text: &str) -> bool {
    let pair = text.as_bytes().first_chunk::<2>();
    pair.is_some_and(|pair| pair.iter().all(u8::is_ascii_hexdigit))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{fuzzing, mutation};

    fn shown(text: &str) -> Vec<String> {
        let locations = parse(text, &Location::Path("/no/such/list".into())).unwrap();
        locations.iter().map(Location::shown).collect()
    }

    #[test]
    fn a_mark_after_a_space_starts_a_comment_unless_a_digit_follows() {
        let list = "a.pak #base\nMod #2.pak\nMod #3.pak #new\n\"b #x\" #quoted\nc#d.pak\t#e\nMods #1/f.pak\ng.pak #was g2.pak\nGame #all";
        let names = [
            "a.pak",
            "Mod #2.pak",
            "Mod #3.pak",
            "b #x",
            "c#d.pak",
            "Mods #1/f.pak",
            "g.pak",
            "Game",
        ];
        assert_eq!(shown(list), names.map(|name| format!("/no/such/{name}")));
    }

    #[test]
    fn a_name_may_have_several_marks_and_dots() {
        let list = "Mod #1 #2.pak\nv1.beta #2.pak\nMod #3.pak\t# new\n'89.pak # old";
        let names = ["Mod #1 #2.pak", "v1.beta #2.pak", "Mod #3.pak", "'89.pak"];
        assert_eq!(shown(list), names.map(|name| format!("/no/such/{name}")));
    }

    #[test]
    fn a_folders_name_may_have_a_mark_too() {
        let names = ["Game #2", "Game #2", "Game"];
        let shown = shown("Game #2\nGame #2 #patched\nGame #has a.pak");
        assert_eq!(shown, names.map(|name| format!("/no/such/{name}")));
    }

    #[test]
    fn a_tilde_is_the_home_folder_but_not_at_the_start_of_a_name() {
        let in_home = places::home()
            .unwrap()
            .join("Games/a.pak")
            .display()
            .to_string();
        assert_eq!(
            shown("~/Games/a.pak\n~mods/b.pak"),
            [&in_home, "/no/such/~mods/b.pak"]
        );
    }

    #[test]
    fn withstands_mutations() {
        let list = "\u{feff}# game\r\n\r\nbase 100%.pak\r\n../Mod #2.pak # ё\r\nhttps://u:p@example.org/a.pak?sig=1\n";
        mutation::withstands("list", fuzzing::list, &[list.into()]);
    }
}
