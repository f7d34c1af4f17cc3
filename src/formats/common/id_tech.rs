//! The rule that id Software's engines share: they load the base game's folder, and at most one of
//! the mods and mission packs that lie beside it.

use std::collections::BTreeSet;
use std::path::Path;

use crate::base::text::shell_word;

/// The indexes of the `paths` to show: all of them, unless the install has several mods.
///
/// `base_games` are the names that a base game's folder may have.
pub fn without_rival_mods(
    install: &Path,
    paths: &[Vec<String>],
    base_games: &[&str],
) -> Vec<usize> {
    let folders: BTreeSet<&[String]> = paths.iter().map(|path| folder_of(path)).collect();
    let bases = base_folders(&folders, base_games);
    let is_mod = |folder: &&[String]| {
        let is_in_base = bases.iter().any(|base| folder.starts_with(base));
        let is_beside = |base: &&[String]| folder_of(folder).starts_with(folder_of(base));
        !folder.is_empty() && !is_in_base && bases.iter().any(is_beside)
    };
    let mods: BTreeSet<&[String]> = folders.iter().copied().filter(is_mod).collect();
    if mods.len() < 2 {
        return (0..paths.len()).collect();
    }

    let names: Vec<String> = mods.iter().map(|folder| folder.join("/")).collect();
    let argument =
        |folder: &&[String]| shell_word(&install.join(folder.join("/")).to_string_lossy());
    let arguments: Vec<String> = bases.iter().chain(mods.first()).map(argument).collect();
    log::warn!(
        "{}: the game loads one mod or mission pack at a time, so these are left out: {}; to add one, run: pakfs mount {}",
        install.display(),
        names.join(", "),
        arguments.join(" ")
    );
    let is_shown = |&at: &usize| !mods.contains(folder_of(&paths[at]));
    (0..paths.len()).filter(is_shown).collect()
}

/// The base games that are nearest to the top. A deeper one, as in `rerelease/id1`, belongs to
/// another install.
fn base_folders<'a>(
    folders: &BTreeSet<&'a [String]>,
    base_games: &[&str],
) -> BTreeSet<&'a [String]> {
    let mut bases = BTreeSet::new();
    for folder in folders {
        if let Some(at) = folder.iter().position(|name| is_one_of(name, base_games)) {
            bases.insert(&folder[..=at]);
        }
    }
    let least_depth = bases.iter().map(|base| base.len()).min();
    bases.retain(|base| Some(base.len()) == least_depth);
    bases
}

pub fn is_one_of(name: &str, names: &[&str]) -> bool {
    names.iter().any(|other| name.eq_ignore_ascii_case(other))
}

pub fn folder_of(path: &[String]) -> &[String] {
    path.split_last().map_or(path, |(_, folder)| folder)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(paths: &[&str]) -> Vec<usize> {
        let split = |path: &&str| path.split('/').map(String::from).collect();
        let paths: Vec<Vec<String>> = paths.iter().map(split).collect();
        without_rival_mods(Path::new("Games"), &paths, &["id1"])
    }

    #[test]
    fn one_mod_is_shown_and_several_are_not() {
        let one = [
            "Q/ID1/pak0.pak",
            "Q/port.pak",
            "Q/a/pak0.pak",
            "Q/a/pak1.pak",
        ];
        assert_eq!(shown(&one), [0, 1, 2, 3]);
        assert_eq!(shown(&[&one[..], &["Q/b/pak0.pak"]].concat()), [0, 1]);
    }

    #[test]
    fn an_install_inside_another_is_a_rival_and_without_a_base_game_nothing_is() {
        let nested = ["id1/pak0.pak", "new/id1/pak0.pak", "new/dopa/pak0.pak"];
        assert_eq!(shown(&nested), [0]);
        assert_eq!(shown(&["a/pak0.pak", "b/pak0.pak"]), [0, 1]);
    }
}
