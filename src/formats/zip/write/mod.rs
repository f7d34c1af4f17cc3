//! Writes the one form of ZIP that id Tech and CryEngine all accept.
//!
//! CryEngine finds a member's bytes from the table alone, so neither header has an extra field.
//! There is no Zip64, comment, data descriptor or entry for a folder either. The `zip` crate could
//! write that form, but only with names in UTF-8, and with each member on one core.

mod cryengine;
mod data;
mod id_tech;
mod place;
mod records;
#[cfg(test)]
mod tests;

use std::path::Path;

use encoding_rs::UTF_8;

use super::order::is_id_tech;
use crate::archive::Archive;
use crate::base::code_page::CodePage;
use crate::base::error::{Result, fail};
use crate::base::names;
use crate::formats::ReadOptions;
use crate::formats::packing::installing::{Installation, NewMod};
use crate::formats::packing::{
    Capabilities, Compression, InputFile, Job, Maker, Outputs, Writer, encode_name,
};
use place::Placement;
use records::Member;

const MAX_MEMBERS: usize = u16::MAX as usize;

pub struct ZipWriter;

impl Writer for ZipWriter {
    fn capabilities(&self) -> &'static Capabilities {
        &Capabilities {
            name: "zip",
            games: "Quake III, Doom 3, Kingdom Come and other CryEngine games",
            codecs: &[Compression::Zlib],
            ..Capabilities::USUAL
        }
    }

    fn extensions(&self) -> &'static [&'static str] {
        &[".pak", ".pk3", ".pk4", ".zip"]
    }

    fn writes(&self, archive: &Archive) -> bool {
        archive.contents.description.format == "zip"
    }

    fn is_patch_name(&self, name: &str) -> bool {
        is_id_tech(name) && id_tech::maker_by_name(name) == Maker::Modder
    }

    fn is_folder_of_mods(&self, folder: &Path) -> bool {
        cryengine::mod_around(folder).is_some()
    }

    fn maker(&self, archive: &Archive, archives: &[Archive]) -> Maker {
        if archives.len() == 1 {
            Maker::Game
        } else if is_id_tech(&archive.source.location.file_name()) {
            id_tech::maker(archive, archives)
        } else {
            cryengine::maker(archive, archives)
        }
    }

    fn stored_paths(&self, archive: &Archive, options: &ReadOptions) -> Result<Vec<Vec<u8>>> {
        if !self.writes(archive) {
            return Ok(Vec::new());
        }
        super::table::stored_names(&archive.source, options)
    }

    fn check(&self, job: &Job) -> Result<()> {
        Placement::of(job).check(job)
    }

    fn installation(&self, job: &Job, new: &NewMod) -> Result<Installation> {
        match is_for_id_tech(job) {
            true => id_tech::place_for(job, new).map(Installation::of_archive),
            false => cryengine::installation(job, new),
        }
    }

    fn warnings(&self, job: &Job) -> Vec<String> {
        let placement = Placement::of(job);
        let mut warnings = placement.warnings();
        if is_for_id_tech(job) {
            warnings.extend(id_tech::warnings(job));
        } else {
            warnings.extend(cryengine::warnings(job, &placement));
        }
        warnings.extend(too_large(job));
        warnings
    }

    fn write(&self, job: &Job, outputs: &mut Outputs) -> Result<()> {
        let output = &mut outputs.main;
        let mut members = members(job)?;
        data::write(&mut members, job.settings.compression, output)?;
        records::write_table(&members, output)
    }
}

fn is_for_id_tech(job: &Job) -> bool {
    let mut names = job
        .archives()
        .iter()
        .map(|it| it.source.location.file_name());
    is_id_tech(&job.file_name()) || names.any(|name| is_id_tech(&name))
}

/// The members in the order in which they are written, with their names checked.
fn members<'a>(job: &'a Job) -> Result<Vec<Member<'a>>> {
    let mut placement = Placement::of(job);
    let count = placement.files.len();
    if count > MAX_MEMBERS {
        fail!(
            Unsupported,
            "there are {count} files, and the games read no ZIP archive with more than 65,535; \
             split the folder into several"
        );
    }
    job.order_namesakes(&mut placement.files, is_id_tech(&job.file_name()));
    let mut members = Vec::new();
    for &file in &placement.files {
        members.push(member(job, file, placement.path_inside(file))?);
    }
    Ok(members)
}

fn member<'a>(job: &Job, file: &'a InputFile<'a>, path: &str) -> Result<Member<'a>> {
    let code_page = job.settings.encoding.unwrap_or(CodePage::Web(UTF_8));
    let name = match job.stored_path(&file.path) {
        // A file that moves to another place than its archive's needs another name.
        Some(stored) if Placement::keeps_place(job, file, path) => stored.to_vec(),
        _ => encode_name(path, code_page, &file.path)?,
    };
    if name.len() > u16::MAX.into() {
        fail!(Unsupported, "{path}: the path is too long for a ZIP entry");
    }
    // A name in a code page may pass for UTF-8 by chance.
    let is_meant = |text| job.settings.encoding.is_none() || names::compare(text, path).is_eq();
    let is_utf8 = str::from_utf8(&name).is_ok_and(|text| !text.is_ascii() && is_meant(text));
    Ok(Member::new(file, name, is_utf8))
}

/// The archive has been written by now, and only its size tells how well it has compressed.
fn too_large(job: &Job) -> Option<String> {
    let size = job.destination.metadata().ok()?.len();
    let warning = "the archive reaches 2 GiB, which not all of the engines read; \
                   split it into several";
    i32::try_from(size).is_err().then(|| warning.to_owned())
}
