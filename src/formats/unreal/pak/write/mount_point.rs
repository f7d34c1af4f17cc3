//! The folder that all paths in a pak start from.

use crate::base::names;

/// The game's top folder, seen from its executable.
const GAME_ROOT: &str = "../../../";

pub struct MountPoint {
    /// The text in the index, which is empty or ends in `/`.
    pub text: String,
    /// The folders that it puts before each path in the tree. A leading `../` adds none.
    pub folders: Vec<String>,
}

impl Default for MountPoint {
    fn default() -> Self {
        Self::new(GAME_ROOT)
    }
}

impl MountPoint {
    pub fn new(text: &str) -> Self {
        let mut text = text.replace('\\', "/");
        if !text.is_empty() && !text.ends_with('/') {
            text.push('/');
        }
        let mut folders = Vec::new();
        for component in text.split('/') {
            let name = names::clean(component, folders.is_empty());
            folders.extend(name.map(String::from));
        }
        Self { text, folders }
    }

    /// Whether it leads from the executable into the game, as the engine expects.
    pub fn is_in_game(&self) -> bool {
        self.text.starts_with(GAME_ROOT)
    }

    /// A path of the tree as the index has it, or `None` if it lies outside.
    pub fn strip<'p>(&self, path: &'p str) -> Option<&'p str> {
        let mut rest = path;
        for folder in &self.folders {
            let (first, others) = rest.split_once('/')?;
            if names::compare(first, folder).is_ne() {
                return None;
            }
            rest = others;
        }
        Some(rest)
    }

    /// Drops folders from the end until `path` lies inside.
    pub fn widen_to(&mut self, path: &str) {
        while self.strip(path).is_none() {
            let last_slash = self.text.trim_end_matches('/').rfind('/');
            *self = Self::new(last_slash.map_or("", |slash| &self.text[..=slash]));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_takes_backslashes_and_gains_a_closing_slash() {
        assert_eq!(MountPoint::new(r"..\..\..\Foo").text, "../../../Foo/");
    }

    #[test]
    fn only_whole_folders_are_stripped_in_any_case() {
        let point = MountPoint::new("../../../Foo/Content/");
        assert_eq!(point.strip("foo/CONTENT/Maps/a"), Some("Maps/a"));
        assert_eq!(point.strip("Foo/Contents/a"), None);
        assert_eq!(point.strip("Foo/Content"), None);
        assert_eq!(MountPoint::default().strip("a"), Some("a"));
    }

    #[test]
    fn it_is_widened_no_more_than_it_must_be() {
        for (text, path, widened) in [
            (
                "../../../Foo/Content/",
                "Foo/Content/a",
                "../../../Foo/Content/",
            ),
            ("../../../Foo/Content/", "Foo/Config/a", "../../../Foo/"),
            ("../../../Foo/Content/", "Engine/a", "../../../"),
            ("/Foo//", "a", "/"),
            ("Foo/", "a", ""),
        ] {
            let mut point = MountPoint::new(text);
            point.widen_to(path);
            assert_eq!(point.text, widened);
        }
    }
}
