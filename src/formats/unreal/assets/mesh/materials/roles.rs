//! Guessing what a texture is for, from its name and its pixel format.

const FILLER_WORDS: &str = "tex texture map png tga jpg mobile";
const OTHER_WORDS: &str = "m r s e h o ao bn mr orm rma mra arm mask maska roughness rough metallic \
    metalness specular spec gloss occlusion emissive height displacement opacity alpha noise";
const NORMAL_WORDS: &str = "n nm nml nrm nor norm normal normals normalmap";
const COLOUR_WORDS: &str = "d c bc col color colour basecolor base diff diffuse albedo alb";
/// These formats have two channels.
const NORMAL_FORMATS: &str = "PF_BC5 PF_ETC2_RG11_EAC";
/// These formats have one channel.
const OTHER_FORMATS: &str = "PF_BC4 PF_G8 PF_G16 PF_R16F PF_ETC2_R11_EAC";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Colour,
    Normal,
    /// A mask, a roughness or the like.
    Other,
    Unknown,
}

impl Role {
    /// `format` is a name such as `PF_DXT1`, or empty if the texture cannot be read.
    pub fn of(name: &str, format: &str) -> Self {
        let word = last_word(name).unwrap_or_default();
        if lists(OTHER_WORDS, &word) {
            Self::Other
        } else if lists(NORMAL_FORMATS, format) || lists(NORMAL_WORDS, &word) {
            Self::Normal
        } else if lists(COLOUR_WORDS, &word) {
            Self::Colour
        } else if lists(OTHER_FORMATS, format) {
            Self::Other
        } else {
            Self::Unknown
        }
    }
}

fn lists(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// The words of a name, in lower case, without those that say nothing.
pub fn words(name: &str) -> impl Iterator<Item = String> {
    placed_words(name).into_iter().map(|(_, word)| word)
}

/// A single letter counts only where it is set apart, as in `Rock_D` and `Rock-D2`, not `RockD`.
fn last_word(name: &str) -> Option<String> {
    let (start, word) = placed_words(name).pop()?;
    let is_set_apart = || {
        name[..start].ends_with(['_', '-']) && !name[start + 1..].starts_with(char::is_alphabetic)
    };
    (word.len() > 1 || is_set_apart()).then_some(word)
}

/// Splits at all that is not a letter, and at changes of case as in `RockBase` and `MRTexture`.
fn placed_words(name: &str) -> Vec<(usize, String)> {
    let bytes = name.as_bytes();
    let mut words: Vec<(usize, String)> = Vec::new();
    for (place, letter) in bytes
        .iter()
        .enumerate()
        .filter(|(_, it)| it.is_ascii_alphabetic())
    {
        let before = bytes[..place].last();
        let is_before_lower = bytes.get(place + 1).is_some_and(u8::is_ascii_lowercase);
        let starts_a_hump = letter.is_ascii_uppercase()
            && (before.is_some_and(u8::is_ascii_lowercase) || is_before_lower);
        let letter = char::from(letter.to_ascii_lowercase());
        match words.last_mut() {
            Some((_, word)) if before.is_some_and(u8::is_ascii_alphabetic) && !starts_a_hump => {
                word.push(letter);
            }
            _ => words.push((place, letter.into())),
        }
    }
    words.retain(|(_, word)| !lists(FILLER_WORDS, word));
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_word_and_then_the_format_give_the_role() {
        let cases = [
            ("T_Rock_D", "PF_DXT1", Role::Colour),
            ("rock-d02", "PF_G8", Role::Colour),
            ("T_Rock_D_Mobile", "PF_DXT1", Role::Colour),
            ("RockBaseColorTexture", "PF_DXT1", Role::Colour),
            ("Скала_albedo_png", "", Role::Colour),
            ("RockNormalMap", "PF_ASTC_6x6", Role::Normal),
            ("T_Rock_D", "PF_BC5", Role::Normal),
            ("T_Rock_MR", "PF_BC5", Role::Other),
            ("MRTexture", "PF_DXT1", Role::Other),
            ("T_Rock", "PF_BC4", Role::Other),
            ("RockD", "PF_DXT1", Role::Unknown),
            ("T_Rock_2D", "PF_DXT1", Role::Unknown),
            ("T_Straw", "", Role::Unknown),
            ("", "", Role::Unknown),
        ];
        for (name, format, role) in cases {
            assert_eq!(Role::of(name, format), role, "{name}");
        }
    }
}
