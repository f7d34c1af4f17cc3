//! The order in which the engine loads the archives in a game's folder.
//!
//! The engine looks for paks, gives each a priority by its place and its name, and opens a
//! container only because it has found the pak of the same name. It mounts them in descending order
//! of their paths. Among equal priorities it takes the pak that it mounted first, but the container
//! that it mounted last. So `z.pak` beats `a.pak`, and `a.utoc` beats `z.utoc`.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::Path;

use crate::archive::Archive;
use crate::base::places;
use crate::base::text::counted;
use crate::formats::common::order::{Slot, path_in};

/// The higher rank wins. The fields are in the order in which they decide.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    /// Whether the archive lies where the engine looks.
    pub is_loaded: bool,
    /// This is false only for a container whose pak is gone.
    has_pak: bool,
    pub priority: u64,
    name: Name,
}

/// The path of a pak, or of a container's pak, in lower case. The engine looks for a package in the
/// containers first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Name {
    Pak(String),
    Container(Reverse<String>),
}

impl Rank {
    /// `path` is absolute, since the place counts even if the user named a folder inside it.
    pub fn of(path: &Path) -> Self {
        let path = path.to_string_lossy().to_lowercase();
        let container_stem = path.strip_suffix(".o.utoc").or(path.strip_suffix(".utoc"));
        let pak = container_stem.map_or(path.clone(), |stem| format!("{stem}.pak"));
        let names: Vec<&str> = pak.split('/').collect();
        let paks_folder = names.windows(2).rposition(is_paks_folder);
        let place = paks_folder.or(names
            .iter()
            .rposition(|&name| matches!(name, "content" | "saved")));
        let base = place.map_or(0, |at| priority_of_place(&names[at.saturating_sub(1)..]));
        Self {
            is_loaded: paks_folder.is_some(),
            has_pak: true,
            priority: base.saturating_add(patch_bonus(&pak)),
            name: match container_stem {
                Some(_) => Name::Container(Reverse(pak)),
                None => Name::Pak(pak),
            },
        }
    }

    /// The pak without which the engine does not open this container. `global.utoc` needs none.
    fn needed_pak(&self) -> Option<&String> {
        match &self.name {
            Name::Container(Reverse(pak)) if !pak.ends_with("/global.pak") => Some(pak),
            _ => None,
        }
    }

    /// A deletion hides nothing in its own tier.
    fn tier(&self) -> (bool, bool, u64) {
        (self.is_loaded, self.has_pak, self.priority)
    }
}

pub fn load_order(folder: &Path, archives: &[&Archive]) -> Vec<Slot> {
    let real_folder = places::resolve(folder);
    let rank_of =
        |archive: &&Archive| Rank::of(&real_folder.join(path_in(folder, archive).join("/")));
    let mut ranks: Vec<Rank> = archives.iter().map(rank_of).collect();

    let orphans = containers_without_pak(&ranks);
    for &at in &orphans {
        ranks[at].has_pak = false;
    }
    warn_of_unloaded(archives, &orphans, "a container without its .pak");
    let strays: Vec<usize> = (0..ranks.len())
        .filter(|&at| !ranks[at].is_loaded)
        .collect();
    if strays.len() < ranks.len() {
        let what = "what is outside Content/Paks and Saved/Paks";
        warn_of_unloaded(archives, &strays, what);
    }

    let mut ranked: Vec<(Rank, usize)> = ranks.into_iter().zip(0..).collect();
    ranked.sort();
    let mut slots = Vec::new();
    let tiers = ranked.chunk_by(|(a, _), (b, _)| a.tier() == b.tier());
    for (priority, tier) in (0..).zip(tiers) {
        slots.extend(tier.iter().map(|&(_, archive)| Slot {
            archive,
            priority,
            under: None,
        }));
    }
    slots
}

/// Gives none where all containers lack their paks, as they do when only they were copied.
fn containers_without_pak(ranks: &[Rank]) -> Vec<usize> {
    let mut paks = HashSet::new();
    for rank in ranks {
        if let Name::Pak(path) = &rank.name {
            paks.insert(path);
        }
    }
    let has_pak = |at: usize| ranks[at].needed_pak().map(|pak| paks.contains(pak));
    if !(0..ranks.len()).any(|at| has_pak(at) == Some(true)) {
        return Vec::new();
    }
    (0..ranks.len())
        .filter(|&at| has_pak(at) == Some(false))
        .collect()
}

fn warn_of_unloaded(archives: &[&Archive], unloaded: &[usize], what: &str) {
    if let Some(&first) = unloaded.first() {
        log::warn!(
            "{}: the game does not load {what}, so it ranks below the others here ({} like this)",
            archives[first].name,
            counted(unloaded.len(), "archive")
        );
    }
}

/// Whether a file belongs to a program that ships with the game, such as the crash reporter or the
/// web browser. `path` starts from the game's folder.
pub fn is_of_another_program(path: &[String]) -> bool {
    let path = path.join("/").to_lowercase();
    let names: Vec<&str> = path.split('/').collect();
    // Inside a folder of paks the engine loads everything, whatever the subfolders are called.
    let mut pairs = names.windows(2).take_while(|pair| !is_paks_folder(pair));
    pairs.any(|pair| matches!(pair, ["engine", "programs" | "binaries"]))
}

fn is_paks_folder(pair: &[&str]) -> bool {
    matches!(pair, ["content" | "saved", "paks"])
}

/// `names` start with the folder around `content` or `saved`.
fn priority_of_place(names: &[&str]) -> u64 {
    match *names {
        [_, "saved", ..] => 1,
        ["engine", ..] => 2,
        [project, _, "paks", name] if name.starts_with(&format!("{project}-")) => 4,
        _ => 3,
    }
}

/// 100 for `X_P.pak`, and 100 more for each step of N in `X_N_P.pak`.
fn patch_bonus(path: &str) -> u64 {
    let Some(rest) = path.strip_suffix("_p.pak") else {
        return 0;
    };
    let version = match rest.rsplit_once('_') {
        Some((_, digits)) if !digits.starts_with('+') => digits.parse().unwrap_or(0),
        _ => 0_u64,
    };
    version.saturating_add(1).saturating_mul(100)
}

#[cfg(test)]
mod tests {
    use crate::formats::testing::load_order;
    use crate::formats::unreal::Unreal;
    use crate::samples::unreal::Pak;

    #[test]
    fn place_then_patch_number_then_name_decide_and_strays_come_first() {
        let order = [
            ("zzz.pak", 0),
            ("Foo/Content/Off/moved_P.pak", 1),
            ("Foo/Content/Paks - Copy/backup_99_P.pak", 2),
            ("Foo/Saved/Paks/z.pak", 3),
            ("Engine/Content/Paks/y.pak", 4),
            ("Foo/Content/Paks/pakchunk1.pak", 5),
            ("Foo/Content/Paks/pakchunk10.pak", 5),
            ("Foo/Content/Paks/pakchunk2.pak", 5),
            ("Foo/Content/Paks/pakchunk1.utoc", 5),
            ("Foo/Content/Paks/Foo-Windows.pak", 6),
            ("Foo/Content/Paks/a_0_p.PAK", 7),
            ("Foo/Content/Paks/z_P.pak", 7),
            ("Foo/Content/Paks/~mods/Saved/a_P.pak", 7),
            ("Foo/Content/Paks/z_P.o.utoc", 7),
            ("Foo/Content/Paks/a_9_P.pak", 8),
            ("Foo/Content/Paks/a_10_P.pak", 9),
        ];
        assert_order(&order);
    }

    #[test]
    fn of_equal_containers_the_first_name_wins_and_one_without_its_pak_loses() {
        assert_order(&[
            ("Content/Paks/removed_9_P.utoc", 0),
            ("Content/Paks/global.utoc", 1),
            ("Content/Paks/a_P.pak", 2),
            ("Content/Paks/Z_P.pak", 2),
            ("Content/Paks/Z_P.utoc", 2),
            ("Content/Paks/A_P.utoc", 2),
        ]);
        assert_order(&[("a.pak", 0), ("base.utoc", 0), ("base_P.utoc", 1)]);
    }

    #[track_caller]
    fn assert_order(order: &[(&str, u64)]) {
        let mut paths: Vec<&str> = order.iter().map(|&(path, _)| path).collect();
        paths.reverse();
        let sample = Pak::new(11, "", &[("a", "1")]).build();
        assert_eq!(load_order(&Unreal, &sample, &paths), order);
    }
}
