//! Writes a Quake pak: a header, the files, and a table of 64-byte entries.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::order::{SKIPS_GAPS, is_base_game, pak_number};
use super::pak::SIGNATURE;
use super::stored_names::{self, Names};
use crate::archive::Archive;
use crate::base::error::{Result, fail};
use crate::formats::ReadOptions;
use crate::formats::packing::installing::{self, Installation, NewMod};
use crate::formats::packing::{Capabilities, InputFile, Job, Outputs, Writer};

const HEADER_LEN: usize = 12;
const PATH_LEN: usize = 56;
const ENTRY_LEN: usize = 64;
/// The engines abort on a pak with more files.
const MAX_FILES_IN_QUAKE: usize = 2048;
const MAX_FILES_IN_QUAKE_2: usize = 4096;

pub struct PakWriter;

impl Writer for PakWriter {
    fn capabilities(&self) -> &'static Capabilities {
        &Capabilities {
            name: "quake",
            games: "Quake, Quake II and Half-Life",
            mods_choose_names: false,
            ..Capabilities::USUAL
        }
    }

    fn writes(&self, archive: &Archive) -> bool {
        archive.contents.description.format == "quake"
    }

    fn is_patch_name(&self, name: &str) -> bool {
        number_of(Path::new(name)).is_some_and(|number| number > 0)
    }

    fn stored_paths(&self, archive: &Archive, _: &ReadOptions) -> Result<Vec<Vec<u8>>> {
        stored_names::of(archive)
    }

    fn installation(&self, job: &Job, new: &NewMod) -> Result<Installation> {
        let is_numbered = |archive: &&Archive| number_of(&archive.absolute_path()).is_some();
        let Some(last) = job.archives().iter().rfind(is_numbered) else {
            fail!(
                Unsupported,
                "the base has no pak0.pak or the like, as a game's folder has"
            );
        };
        // Quake stops at the first missing number, so a gap is filled before any other.
        let folder = installing::folder_of(Some(last))?;
        let path = |number: u32| folder.join(format!("pak{number}.pak"));
        let mut number = number_of(&last.absolute_path()).unwrap_or(0).min(1);
        while (new.is_taken)(&path(number)) {
            number += 1;
        }
        Ok(Installation::of_archive(path(number)))
    }

    fn warnings(&self, job: &Job) -> Vec<String> {
        let warnings = [unfit_name(job), too_many_files(job), too_large(job)];
        warnings.into_iter().flatten().collect()
    }

    fn write(&self, job: &Job, outputs: &mut Outputs) -> Result<()> {
        let output = &mut outputs.main;
        job.top.check_fits_u32(overhead(job))?;
        let mut files = Vec::from_iter(job.top.all_files());
        job.order_namesakes(&mut files, false);
        let table = table(job, &files, &mut outputs.warnings)?;

        output.reserve(HEADER_LEN)?;
        for file in files {
            output.append_file(file)?;
        }
        let table_offset = output.position() as u32;
        output.append(&table)?;

        let mut header = SIGNATURE.to_vec();
        header.extend(table_offset.to_le_bytes());
        header.extend((table.len() as u32).to_le_bytes());
        output.fill_in(0, &header)
    }
}

/// The bytes of the header and the table.
fn overhead(job: &Job) -> usize {
    HEADER_LEN + ENTRY_LEN * job.top.all_files().count()
}

/// The table of an archive that is known to fit in 32 bits.
fn table(job: &Job, files: &[&InputFile], warnings: &mut Vec<String>) -> Result<Vec<u8>> {
    let names = Names::new(job)?;
    let mut table = Vec::new();
    let mut offset = HEADER_LEN as u32;
    for file in files {
        let path = &file.path;
        let mut name = names.of(path)?;
        if name.len() > PATH_LEN {
            fail!(
                Unsupported,
                "{path}: the path takes {} bytes, and a Quake entry has room for {PATH_LEN}",
                name.len()
            );
        }
        if name.len() == PATH_LEN && warnings.is_empty() {
            warnings.push(format!(
                "{path}: the path fills all {PATH_LEN} bytes of its entry, and some engines need one for a NUL"
            ));
        }
        name.resize(PATH_LEN, 0);
        let size = file.size() as u32;
        table.extend(name);
        table.extend(offset.to_le_bytes());
        table.extend(size.to_le_bytes());
        offset += size;
    }
    Ok(table)
}

/// A game loads pak0.pak, pak1.pak and so on from its folder, and the last one wins.
fn unfit_name(job: &Job) -> Option<String> {
    let base = job.base.filter(|_| !job.is_whole)?;
    let folder = GameFolder::for_patch(job, base.archives());
    let name = job.file_name();
    let own_number = number_of(job.destination).filter(|number| name == format!("pak{number}.pak"));

    let wins = |rival: &&Archive| folder.number_of(rival) >= own_number;
    let winner = job.rivals().iter().map(|rival| rival.archive).rfind(wins);
    let reason = match (own_number, winner) {
        (None, _) => "the game loads only pak0.pak, pak1.pak and so on".to_owned(),
        (_, Some(winner)) => format!("this name loses to {}", winner.name),
        (Some(number), _) if !folder.reaches(number) => {
            "Quake stops at the first missing number".to_owned()
        }
        _ => return None,
    };
    let next = folder
        .numbers
        .last()
        .map_or(0, |last| last.saturating_add(1));
    let advice = if folder.reaches(next) {
        format!("rename it pak{next}.pak")
    } else {
        "close the gaps between the game's numbers, and give it the next".to_owned()
    };
    Some(format!("{name}: {reason}; {advice}"))
}

/// The folder that a patch will be loaded from.
struct GameFolder {
    path: PathBuf,
    /// The numbers of the base's paks in this folder.
    numbers: BTreeSet<u32>,
}

impl GameFolder {
    /// The folder of the base's last pak, unless the patch is written to a mod's own folder.
    fn for_patch(job: &Job, base: &[Archive]) -> Self {
        let last_pak = base
            .iter()
            .map(Archive::absolute_path)
            .rfind(|pak| number_of(pak).is_some());
        let path = match last_pak.as_deref().and_then(Path::parent) {
            Some(game) if !is_mod_of(&job.folder(), game) => game.to_owned(),
            _ => job.folder(),
        };
        let mut folder = Self {
            path,
            numbers: BTreeSet::new(),
        };
        folder.numbers = base
            .iter()
            .filter_map(|pak| folder.number_of(pak))
            .collect();
        folder
    }

    /// `None` for a pak that lies elsewhere.
    fn number_of(&self, pak: &Archive) -> Option<u32> {
        let path = pak.absolute_path();
        number_of(&path).filter(|_| path.parent() == Some(&self.path))
    }

    /// Whether no number is missing before `number`. The base need not start with the first pak.
    fn reaches(&self, number: u32) -> bool {
        let first = self.numbers.first().copied().unwrap_or(0);
        let has_no_gap = (first..number).all(|earlier| self.numbers.contains(&earlier));
        has_no_gap || self.path.ends_with(SKIPS_GAPS)
    }
}

fn number_of(pak: &Path) -> Option<u32> {
    pak_number(&[pak.file_name()?.to_string_lossy().into_owned()])
}

/// A mod's folder lies beside the base game's, and all its paks win over those.
fn is_mod_of(folder: &Path, game: &Path) -> bool {
    let game_name = game.file_name().unwrap_or_default().to_string_lossy();
    is_base_game(&game_name) && folder != game && folder.parent() == game.parent()
}

fn too_many_files(job: &Job) -> Option<String> {
    let count = job.top.all_files().count();
    let limit = if count > MAX_FILES_IN_QUAKE_2 {
        "Quake aborts on a pak with more than 2,048, and Quake II on more than 4,096"
    } else if count > MAX_FILES_IN_QUAKE {
        "Quake aborts on a pak with more than 2,048"
    } else {
        return None;
    };
    Some(format!(
        "the archive has {count} files, but {limit}; split it into several"
    ))
}

fn too_large(job: &Job) -> Option<String> {
    let size = job.top.size().saturating_add(overhead(job) as u64);
    let warning = "the archive reaches 2 GiB, where the engines take its offsets for negative; \
                   split it into several";
    i32::try_from(size).is_err().then(|| warning.to_owned())
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;
    use crate::formats::packing::testing::{assert_warns, job, written};
    use crate::formats::packing::{Content, DiskFile};

    #[test]
    fn the_table_follows_the_files() {
        let pak = written(&PakWriter, &job("pak0.pak", &[("d/f", "abc")])).unwrap();
        let entry = [&b"d/f"[..], &[0; 53], &[12, 0, 0, 0, 3, 0, 0, 0]].concat();
        assert_eq!(pak, [&b"PACK\x0f\0\0\0\x40\0\0\0abc"[..], &entry].concat());
    }

    #[test]
    fn it_warns_past_each_engines_count_of_files() {
        let with_files = |count| {
            let files: Vec<_> = (0..count).map(|n: u32| (n.to_string(), "")).collect();
            job("pak0.pak", &files)
        };
        assert_warns(&PakWriter, &with_files(2048), &[]);
        assert_warns(&PakWriter, &with_files(2049), &["more than 2,048; split"]);
        assert_warns(&PakWriter, &with_files(4097), &["more than 4,096"]);
    }

    #[test]
    fn it_warns_where_offsets_turn_negative() {
        let mut job = job("pak0.pak", &[("a", "")]);
        for (total, expected) in [((2 << 30) - 1, &[][..]), (2 << 30, &["2 GiB"])] {
            job.top.files[0].content = Content::Disk(DiskFile {
                location: "a".into(),
                size: total - overhead(&job) as u64,
                changed: SystemTime::UNIX_EPOCH,
            });
            assert_warns(&PakWriter, &job, expected);
        }
    }
}
