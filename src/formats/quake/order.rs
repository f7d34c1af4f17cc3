//! The order in which the engines load the paks of an install, and what they would not load.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::archive::Archive;
use crate::base::text::counted;
use crate::formats::common::id_tech::{folder_of, is_one_of, without_rival_mods};
use crate::formats::common::order::{Slot, path_in, path_key};
use crate::source::find_in_any_case;

/// Quake, Hexen II, Quake II and Half-Life load these folders before a mod's or a mission pack's.
const BASE_GAMES: [&str; 4] = ["id1", "data1", "baseq2", "valve"];
/// Quake II tries every number, where the other engines stop at the first that is missing.
pub(super) const SKIPS_GAPS: &str = "baseq2";

/// The names on the way from the install's folder to a pak.
type PakPath = Vec<String>;

pub fn load_order(install: &Path, archives: &[&Archive]) -> Vec<Slot> {
    let paths: Vec<PakPath> = archives
        .iter()
        .map(|archive| path_in(install, archive))
        .collect();
    let shown = without_rival_mods(install, &paths, &BASE_GAMES);
    let paths: Vec<PakPath> = shown.iter().map(|&at| paths[at].clone()).collect();
    for warning in warnings(install, &paths) {
        log::warn!("{}: {warning}", install.display());
    }
    Slot::in_order(sort(&paths).into_iter().map(|at| shown[at]))
}

fn sort(paths: &[PakPath]) -> Vec<usize> {
    let key = |path: &PakPath| (!path.iter().any(|name| is_base_game(name)), path_key(path));
    let mut order: Vec<usize> = (0..paths.len()).collect();
    order.sort_by_cached_key(|&at| key(&paths[at]));

    // A source port's own pak lies beside the base game's folder, and follows that folder's `pak0.pak`,
    // or else its first pak.
    let mut first_of_base = BTreeMap::new();
    for (place, &at) in order.iter().enumerate() {
        if let [around @ .., game, _] = &paths[at][..]
            && is_base_game(game)
        {
            let first = first_of_base.entry(around).or_insert(place);
            if pak_number(&paths[at]) == Some(0) {
                *first = place;
            }
        }
    }
    let mut places: Vec<(usize, usize)> = order.into_iter().enumerate().collect();
    places.sort_by_key(
        |&(place, at)| match first_of_base.get(folder_of(&paths[at])) {
            Some(&first) => (first, true),
            None => (place, false),
        },
    );
    places.into_iter().map(|(_, at)| at).collect()
}

fn warnings(install: &Path, paths: &[PakPath]) -> Vec<String> {
    let mut warnings = Vec::new();
    let mut add = |paks: Vec<&PakPath>, cause: &str| {
        if let Some(first) = paks.first() {
            let count = counted(paks.len(), "pak");
            warnings.push(format!(
                "the game would not load {count} shown here, such as {}: {cause}",
                first.join("/")
            ));
        }
    };
    add(
        after_a_gap(install, paths),
        "it stops at the first number that is missing",
    );
    add(
        with_capitals(paths),
        "on Linux it finds only names in lower case; rename them, unless it runs under Proton or Wine",
    );
    warnings
}

fn after_a_gap<'a>(install: &Path, paths: &'a [PakPath]) -> Vec<&'a PakPath> {
    let is_quake_2 = install
        .iter()
        .any(|name| name.eq_ignore_ascii_case(SKIPS_GAPS))
        || paths
            .iter()
            .flatten()
            .any(|name| name.eq_ignore_ascii_case(SKIPS_GAPS));
    if is_quake_2 {
        return Vec::new();
    }
    let numbered = paths
        .iter()
        .filter_map(|path| Some((path, pak_number(path)?)));
    let present: BTreeSet<_> = numbered
        .clone()
        .map(|(path, number)| (folder_of(path), number))
        .collect();
    // Packing reads a mod's earlier version apart from the game, and neither leaves a gap in the other.
    let is_there = |folder: &'a [String], number: u32| {
        let name = format!("pak{number}.pak");
        let folder_on_disk = install.join(folder.join("/"));
        present.contains(&(folder, number))
            || matches!(find_in_any_case(&folder_on_disk, &name), Ok(Some(_)))
    };
    let mut first_gaps = BTreeMap::new();
    let unloaded = numbered.filter(|&(path, number)| {
        let folder = folder_of(path);
        let find_gap = || (0..u32::MAX).find(|&number| !is_there(folder, number));
        first_gaps
            .entry(folder)
            .or_insert_with(find_gap)
            .is_some_and(|gap| gap < number)
    });
    unloaded.map(|(path, _)| path).collect()
}

fn with_capitals(paths: &[PakPath]) -> Vec<&PakPath> {
    let has_capitals = |name: &String| name.contains(|c: char| c.is_ascii_uppercase());
    let is_missed = |path: &&PakPath| {
        let base_game = folder_of(path).last().filter(|name| is_base_game(name));
        pak_number(path).is_some() && path.last().into_iter().chain(base_game).any(has_capitals)
    };
    paths.iter().filter(is_missed).collect()
}

pub(super) fn is_base_game(name: &str) -> bool {
    is_one_of(name, &BASE_GAMES)
}

/// 2 for `pak2.pak`.
pub(super) fn pak_number(path: &[String]) -> Option<u32> {
    let name = path.last()?.to_ascii_lowercase();
    name.strip_prefix("pak")?.strip_suffix(".pak")?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(paths: &[&str]) -> Vec<PakPath> {
        paths
            .iter()
            .map(|path| path.split('/').map(String::from).collect())
            .collect()
    }

    fn warnings_for(paths: &[&str]) -> Vec<String> {
        warnings(Path::new("My Quake"), &split(paths))
    }

    #[test]
    fn a_ports_own_pak_comes_between_the_first_two_of_the_base_game() {
        let order = [
            "Quake/ID1/pak0.pak",
            "Quake/ironwail.pak",
            "Quake/quakespasm.pak",
            "Quake/ID1/pak1.pak",
            "Quake/ID1/pak10.pak",
            "Quake/hipnotic/pak0.pak",
        ];
        let mut reversed = order;
        reversed.reverse();
        assert_eq!(sort(&split(&reversed)), [5, 4, 3, 2, 1, 0]);
    }

    #[test]
    fn a_ports_own_pak_follows_pak0_even_where_another_name_sorts_first() {
        let order = ["id1/music.pak", "id1/pak0.pak", "port.pak", "id1/pak1.pak"];
        assert_eq!(sort(&split(&order)), [0, 1, 2, 3]);
    }

    #[test]
    fn a_tidy_install_gets_no_warning() {
        let quake = ["id1/pak0.pak", "id1/pak1.pak", "Port.pak", "MyMod/pak0.pak"];
        let quake_2 = ["baseq2/pak0.pak", "baseq2/pak5.pak"];
        assert_eq!(warnings_for(&quake), [""; 0]);
        assert_eq!(warnings_for(&quake_2), [""; 0]);
    }

    #[test]
    fn gaps_and_capitals_get_a_warning_each() {
        let install = ["id1/PAK0.PAK", "id1/pak2.pak", "id1/pak3.pak"];
        let [gap, capitals] = &warnings_for(&install)[..] else {
            panic!("{:?}", warnings_for(&install));
        };
        assert!(gap.contains("2 paks shown here, such as id1/pak2.pak: it stops"));
        assert!(capitals.contains("1 pak shown here, such as id1/PAK0.PAK: on Linux"));
    }
}
