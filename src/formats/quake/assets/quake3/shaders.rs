//! Reads which images the shaders in `scripts/*.shader` use.
//!
//! A script is a list of `NAME { ... }` blocks. Inside a block are keywords with their arguments,
//! and a further block for each stage of drawing.

use std::collections::HashMap;

use crate::base::names;

/// The engine draws at most 8 stages, so no real shader has more images than this to try.
const MAX_IMAGES: usize = 16;

/// The images of each shader, best first, by the shader's name with its case folded.
#[derive(Default)]
pub struct Shaders(HashMap<String, Vec<String>>);

impl Shaders {
    /// Adds the shaders of a script, but for those whose names are known already.
    pub fn add_script(&mut self, text: &str) {
        let mut words = words(text);
        let mut name = "";
        while let Some(word) = words.next() {
            if word == "{" {
                let images = images_in_block(&mut words);
                self.0.entry(names::folded(name)).or_insert(images);
                name = "";
            } else {
                name = word;
            }
        }
    }

    pub fn images(&self, name: &str) -> &[String] {
        let name = names::folded(name);
        self.0.get(&name).map_or(&[], Vec::as_slice)
    }
}

/// Reads up to the brace that closes the block. The image for level editors comes first.
fn images_in_block<'a>(words: &mut impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut for_editors = Vec::new();
    let mut of_stages = Vec::new();
    let mut depth = 1_usize;
    let mut previous = [""; 2];
    for word in words {
        let follows = |back: usize, keyword| previous[2 - back].eq_ignore_ascii_case(keyword);
        match word {
            "{" => depth += 1,
            "}" if depth == 1 => break,
            "}" => depth -= 1,
            // The engine makes images such as `$lightmap` itself.
            _ if word.starts_with('$') => {}
            _ if follows(1, "qer_editorimage") => for_editors.push(word.to_owned()),
            // The first argument of `animmap` is its rate.
            _ if follows(1, "map") || follows(1, "clampmap") || follows(2, "animmap") => {
                of_stages.push(word.to_owned());
            }
            _ => {}
        }
        previous = [previous[1], word];
    }
    for_editors.extend(of_stages);
    for_editors.truncate(MAX_IMAGES);
    for_editors
}

/// Splits a script at white space, and leaves out comments and quotes.
fn words(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        loop {
            rest = rest.trim_start();
            if rest.starts_with("//") {
                rest = rest.split_once(['\n', '\r'])?.1;
            } else if rest.starts_with("/*") {
                rest = rest.split_once("*/")?.1;
            } else if let Some(quoted) = rest.strip_prefix('"') {
                let (word, after) = quoted.split_once(['"', '\n', '\r'])?;
                rest = after;
                return Some(word);
            } else {
                let ends_word = |&(at, letter): &(usize, char)| {
                    letter.is_whitespace() || rest[at..].starts_with("//")
                };
                let end = rest.char_indices().find(ends_word);
                let (word, after) = rest.split_at(end.map_or(rest.len(), |(at, _)| at));
                rest = after;
                return (!word.is_empty()).then_some(word);
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{fuzzing, mutation};

    const SCRIPT: &str = "// old { map no.tga }
Textures/Fire
{
  { map $lightmap }
  { AnimMap 10 first.tga second.tga } /* map no.tga */
  {
    clampMap \"with space.tga\"
  }// The end of a stage
  qer_editorImage editor.jpg
}
textures/fire { { map later.tga } }
cut { { map }";

    #[test]
    fn the_editors_image_comes_first_whatever_the_line_ends() {
        for line_end in ["\n", "\r\n", "\r"] {
            let mut shaders = Shaders::default();
            shaders.add_script(&SCRIPT.replace('\n', line_end));
            let expected = ["editor.jpg", "first.tga", "with space.tga"];
            assert_eq!(shaders.images("textures/FIRE"), expected);
            assert!(shaders.images("old").is_empty() && shaders.images("cut").is_empty());
        }
    }

    #[test]
    fn withstands_damage() {
        let samples = [b"wall { { map real.tga } } // a\n/* b */ \"c\" { }".to_vec()];
        mutation::withstands("shader", fuzzing::quake_assets::shader, &samples);
    }
}
