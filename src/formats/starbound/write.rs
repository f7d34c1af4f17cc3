//! Writes a Starbound archive: a header, the files, and an index that starts with the metadata.

use std::path::Path;

use super::index::{self, HEADER_BYTES, HEADER_SIGNATURE};
use super::metadata::{FILE_NAMES, Metadata};
use super::table;
use crate::archive::Archive;
use crate::base::error::{Result, fail};
use crate::base::limits;
use crate::base::text::strip_suffix;
use crate::formats::ReadOptions;
use crate::formats::packing::installing::{self, Installation, NewMod};
use crate::formats::packing::{Capabilities, InputFile, Job, Maker, Outputs, Writer};

pub struct PakWriter;

impl Writer for PakWriter {
    fn capabilities(&self) -> &'static Capabilities {
        &Capabilities {
            name: "starbound",
            games: "Starbound",
            ..Capabilities::USUAL
        }
    }

    fn writes(&self, archive: &Archive) -> bool {
        Metadata::of(archive).is_some()
    }

    fn is_folder_of_mods(&self, folder: &Path) -> bool {
        folder.ends_with("mods")
    }

    fn maker(&self, archive: &Archive, archives: &[Archive]) -> Maker {
        if archives.len() == 1 || folder_name(&archive.absolute_path()) == "assets" {
            Maker::Game
        } else {
            Maker::Modder
        }
    }

    fn stored_paths(&self, archive: &Archive, options: &ReadOptions) -> Result<Vec<Vec<u8>>> {
        if !self.writes(archive) {
            return Ok(Vec::new());
        }
        let paths = table::read(&archive.source, options)?.paths.of_members();
        Ok(paths.into_iter().map(String::into_bytes).collect())
    }

    fn check(&self, job: &Job) -> Result<()> {
        metadata(job).map(drop)
    }

    fn installation(&self, job: &Job, new: &NewMod) -> Result<Installation> {
        let is_games = |it: &&Archive| folder_name(&it.absolute_path()) == "assets";
        let Some(archive) = job.archives().iter().find(is_games) else {
            fail!(
                Unsupported,
                "the base has no archive in a game's folder assets"
            );
        };
        let game = installing::folder_of(Some(archive))?.with_file_name("");
        let mods = installing::subfolder(&game, "mods")?;
        let path = new.free_path(|name| mods.join(format!("{name}.pak")));
        Ok(Installation::of_archive(path))
    }

    fn warnings(&self, job: &Job) -> Vec<String> {
        let metadata = metadata(job).unwrap_or_default();
        let warnings = [
            unfit_name(job),
            unfit_folder(job),
            shared_name(job, &metadata),
            losing(job, &metadata),
        ];
        warnings.into_iter().flatten().collect()
    }

    fn write(&self, job: &Job, outputs: &mut Outputs) -> Result<()> {
        let output = &mut outputs.main;
        let files = job.top.all_files();
        let mut members = Vec::from_iter(files.filter(|file| !is_metadata(file)));
        job.order_namesakes(&mut members, false);
        let mut index = index::SIGNATURE.to_vec();
        index::put_map(&mut index, &metadata(job)?.0);
        index::put_count(&mut index, members.len() as u64);

        output.reserve(HEADER_BYTES as usize)?;
        for file in members {
            let from_top = format!("/{}", file.path);
            let path = job.stored_path(&file.path).unwrap_or(from_top.as_bytes());
            index::put_string(&mut index, path);
            index.extend(output.position().to_be_bytes());
            index.extend(file.size().to_be_bytes());
            output.append_file(file)?;
        }
        let header = [HEADER_SIGNATURE, &output.position().to_be_bytes()].concat();
        output.append(&index)?;
        output.fill_in(0, &header)
    }
}

fn is_metadata(file: &InputFile) -> bool {
    let is_named = |name: &&str| file.path.eq_ignore_ascii_case(name);
    FILE_NAMES.iter().any(is_named)
}

/// A patch never has the base's metadata, since a mod of the same name would replace the base. An
/// archive that takes the place of one other is meant to.
fn metadata(job: &Job) -> Result<Metadata> {
    let file_named = |name: &&str| {
        let mut files = job.top.files.iter();
        files.find(|file| file.path.eq_ignore_ascii_case(name))
    };
    if let Some(file) = FILE_NAMES.iter().find_map(file_named) {
        let bytes = file.read(0..file.size().min(limits::TEXT_BYTES + 1))?;
        return Metadata::from_file(&bytes).map_err(|error| error.about(&file.path));
    }
    let replaced = match job.archives() {
        [only] if job.is_whole => Metadata::of(only),
        _ => None,
    };
    Ok(replaced.cloned().unwrap_or_default())
}

fn unfit_name(job: &Job) -> Option<String> {
    let name = job.file_name();
    let is_loaded = strip_suffix(&name, ".pak").is_some() && !name.starts_with(['.', '_']);
    let rule = "the game loads only names that end in .pak, and start with neither . nor _";
    (!is_loaded).then(|| format!("{name}: {rule}; rename it"))
}

fn unfit_folder(job: &Job) -> Option<String> {
    let name = job.file_name();
    let folder = folder_name(&job.folder().join(&*name));
    let advice = "for the game to load it, put it in the folder mods, and in no subfolder";
    (job.is_patch() && folder != "mods" && folder != "assets").then(|| format!("{name}: {advice}"))
}

fn shared_name(job: &Job, own: &Metadata) -> Option<String> {
    let name = own.name()?;
    let is_namesake = |it: &&Archive| Metadata::of(it).and_then(Metadata::name) == Some(name);
    let base = job.base.filter(|_| !job.is_whole)?;
    Some(format!(
        "{} has the name {name:?} too, and the game loads only one of the two; \
         remove it if it is an earlier version, or else change the name in _metadata",
        base.archives().iter().find(is_namesake)?.name
    ))
}

fn losing(job: &Job, own: &Metadata) -> Option<String> {
    let rival = job.rivals().pop()?.archive;
    let theirs = Metadata::of(rival)?;
    if own.loads_after().any(|name| theirs.name() == Some(name)) {
        return None;
    }
    // A mod without a name sorts by its path, which in the game starts with `../`.
    let own_path = format!("../mods/{}", job.file_name());
    let location = &rival.source.location;
    let folder = folder_name(&rival.absolute_path());
    let their_path = format!("../{folder}/{}", location.file_name());
    let own_rank = (own.priority(), own.name().unwrap_or(&own_path));
    let their_rank = (theirs.priority(), theirs.name().unwrap_or(&their_path));
    (own_rank < their_rank).then(|| {
        format!(
            "this mod loses to {}; give it a \"priority\" above {} in _metadata",
            rival.name,
            theirs.priority()
        )
    })
}

/// The name of the folder that holds `archive`, in lower case.
fn folder_name(archive: &Path) -> String {
    let name = archive.parent().and_then(Path::file_name);
    name.unwrap_or_default().to_string_lossy().to_lowercase()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::formats::packing::testing::{assert_warns, job, written};
    use crate::samples::other_paks::starbound;

    #[test]
    fn the_first_file_of_metadata_goes_into_the_index_and_neither_is_a_member() {
        let metadata = json!({
            "other": [null, true, 1.0, 0, 63, 64, i64::MIN, u64::MAX, {"a": "x".repeat(200)}],
            "priority": -9_999_999_999_i64,
        });
        let text = metadata.to_string();
        let files = [
            (".metadata", "?"),
            ("_metadata", &text),
            ("a/_metadata", "1"),
        ];
        let archive = written(&PakWriter, &job("a.pak", &files)).unwrap();
        assert_eq!(archive, starbound(metadata, &[("/a/_metadata", "1")]));

        let archive = written(&PakWriter, &job("a.pak", &[("a", "1")])).unwrap();
        assert_eq!(archive, starbound(json!({}), &[("/a", "1")]));
    }

    #[test]
    fn it_warns_of_a_name_that_the_game_skips() {
        assert_warns(&PakWriter, &job("a.pak", &[("a", "")]), &[]);
        for name in ["_a.pak", "a.modpak"] {
            assert_warns(&PakWriter, &job(name, &[("a", "")]), &["rename it"]);
        }
    }
}
