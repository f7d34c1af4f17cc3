//! The order in which the engine loads the archives in a game's folder.

use std::path::Path;

use crate::archive::Archive;
use crate::base::places;
use crate::base::text::counted;
use crate::formats::Slot;
use crate::formats::common::format::path_in;

/// The fields are in the order in which they decide.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    /// Whether it lies where the engine looks.
    pub is_loaded: bool,
    pub priority: u64,
    /// That of its pak, as plain text in lower case, so that `~mods` comes last.
    path: String,
    /// A container follows its pak.
    is_container: bool,
}

impl Rank {
    /// `path` is absolute, since the place counts even if the user named a folder inside it.
    pub fn of(path: &Path) -> Self {
        let path = path.to_string_lossy().to_lowercase();
        let container_stem = path.strip_suffix(".o.utoc").or(path.strip_suffix(".utoc"));
        let is_container = container_stem.is_some();
        let path = container_stem.map_or(path.clone(), |stem| format!("{stem}.pak"));
        let names: Vec<&str> = path.split('/').collect();
        let paks_folder = names
            .windows(2)
            .rposition(|pair| matches!(pair, ["content" | "saved", "paks"]));
        let place = paks_folder.or(names
            .iter()
            .rposition(|&name| matches!(name, "content" | "saved")));
        let base = place.map_or(0, |at| priority_of_place(&names[at.saturating_sub(1)..]));
        Self {
            is_loaded: paks_folder.is_some(),
            priority: base.saturating_add(patch_bonus(&path)),
            path,
            is_container,
        }
    }
}

pub fn load_order(folder: &Path, archives: &[&Archive]) -> Vec<Slot> {
    let real_folder = places::resolve(folder);
    let rank_of =
        |archive: &&Archive| Rank::of(&real_folder.join(path_in(folder, archive).join("/")));
    let mut ranked: Vec<(Rank, usize)> = archives.iter().map(rank_of).zip(0..).collect();
    ranked.sort();

    let strays = ranked.partition_point(|(rank, _)| !rank.is_loaded);
    if (1..ranked.len()).contains(&strays) {
        log::warn!(
            "{}: the game does not load what is outside Content/Paks and Saved/Paks, so it ranks below all others here ({} like this)",
            archives[ranked[0].1].name,
            counted(strays, "archive")
        );
    }

    let mut slots = Vec::new();
    let ties =
        ranked.chunk_by(|(a, _), (b, _)| (a.is_loaded, a.priority) == (b.is_loaded, b.priority));
    for (priority, tied) in (0..).zip(ties) {
        slots.extend(tied.iter().map(|&(_, archive)| Slot {
            archive,
            priority,
            under: None,
        }));
    }
    slots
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
            ("Foo/Content/Paks/pakchunk1.utoc", 5),
            ("Foo/Content/Paks/pakchunk10.pak", 5),
            ("Foo/Content/Paks/pakchunk2.pak", 5),
            ("Foo/Content/Paks/Foo-Windows.pak", 6),
            ("Foo/Content/Paks/a_0_p.PAK", 7),
            ("Foo/Content/Paks/z_P.o.utoc", 7),
            ("Foo/Content/Paks/~mods/Saved/a_P.pak", 7),
            ("Foo/Content/Paks/a_9_P.pak", 8),
            ("Foo/Content/Paks/a_10_P.pak", 9),
        ];
        let mut paths = order.map(|(path, _)| path);
        paths.reverse();
        let sample = Pak::new(11, "", &[("a", "1")]).build();
        assert_eq!(load_order(&Unreal, &sample, &paths), order);
    }
}
