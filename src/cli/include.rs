//! `--include`, which chooses files by their paths.

use anyhow::anyhow;
use globset::{Glob, GlobMatcher};

use crate::base::names;
use crate::formats;
use crate::formats::converter::Converters;
use crate::tree::Tree;

#[derive(clap::Args)]
pub struct Include {
    /// Only paths that match, in any case of letters; * also crosses / [repeatable]
    #[arg(long = "include", value_name = "GLOB", value_parser = Pattern::parse)]
    patterns: Vec<Pattern>,
}

#[derive(Clone)]
pub struct Pattern {
    pub as_typed: String,
    matcher: GlobMatcher,
}

impl Include {
    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    /// Whether any pattern matches the whole of `path`.
    pub fn matches(&self, path: &str) -> bool {
        if self.is_empty() {
            return false;
        }
        // Patterns and paths are both folded, since globset ignores case only in ASCII.
        let path = names::folded(path);
        let mut patterns = self.patterns.iter();
        patterns.any(|pattern| pattern.matcher.is_match(&path))
    }

    /// The error for when no path in `tree` has matched, with what would have matched one.
    pub fn no_match(&self, tree: &Tree, shows_views: bool) -> anyhow::Error {
        if !shows_views && self.might_match_a_view(tree) {
            return anyhow!("no file matches --include; add --convert if you mean converted views");
        }
        let problem = "no file matches --include, which must match a whole path";
        let mut guesses = self.patterns.iter().flat_map(Pattern::wider_ones);
        let finds_a_file = |guess: &Pattern| tree.files().any(|id| guess.matches(&tree.path(id)));
        match guesses.find(finds_a_file) {
            Some(meant) => anyhow!("{problem}; try '{}'", meant.as_typed),
            None => anyhow!("{problem}, as in '*/Config/*.ini'"),
        }
    }

    /// Goes by names alone, and reads no file.
    fn might_match_a_view(&self, tree: &Tree) -> bool {
        let converters = Converters(formats::converters());
        tree.files().any(|id| {
            let mut suffixes = converters.suffixes(tree.name(id)).into_iter();
            suffixes.any(|suffix| self.matches(&format!("{}{suffix}", tree.path(id))))
        })
    }
}

impl Pattern {
    pub fn matches(&self, text: &str) -> bool {
        self.matcher.is_match(names::folded(text))
    }

    pub fn parse(text: &str) -> Result<Self, globset::Error> {
        Ok(Self {
            as_typed: text.to_owned(),
            matcher: Glob::new(&names::folded(text))?.compile_matcher(),
        })
    }

    /// The patterns that find this one in any folder, or the files in a folder that it names.
    fn wider_ones(&self) -> impl Iterator<Item = Self> {
        let bare = self.as_typed.trim_start_matches("./").trim_matches('/');
        let guesses = [
            bare.to_owned(),
            format!("*/{bare}"),
            format!("{bare}/*"),
            format!("*/{bare}/*"),
        ];
        guesses.into_iter().flat_map(|guess| Self::parse(&guess))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::{Files, MemoryFiles};

    fn include(pattern: &str) -> Include {
        let patterns = vec![Pattern::parse(pattern).unwrap()];
        Include { patterns }
    }

    #[test]
    fn a_pattern_matches_whole_paths_in_any_case() {
        assert!(include("*.INI").matches("Game/Config/a.ini"));
        assert!(include("карты/*").matches("КАРТЫ/a/b"));
        assert!(!include("a.ini").matches("Game/a.ini"));
    }

    #[test]
    fn the_hint_has_the_pattern_that_was_meant() {
        let game = MemoryFiles::new(&[("Foo/Config/DefaultGame.ini", ""), ("Foo/hull.tf", "")]);
        for (typed, hint) in [
            ("DefaultGame.ini", "try '*/DefaultGame.ini'"),
            ("Config/", "try '*/Config/*'"),
            ("Foo/Config", "try 'Foo/Config/*'"),
            ("./Foo/hull.tf", "try 'Foo/hull.tf'"),
            ("*.png", "add --convert"),
            ("Missing.ini", "as in '*/"),
        ] {
            let message = include(typed).no_match(game.tree(), false).to_string();
            assert!(message.contains(hint), "{message}");
        }
    }
}
