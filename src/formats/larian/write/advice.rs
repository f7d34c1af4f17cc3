//! What remains to do before the game loads an archive.
//!
//! An archive that has only paths of the game is an override, and acts once it lies in `Mods`. One
//! with a `Mods/FOLDER/meta.lsx` is a module, which `modsettings.lsx` must list as well. pakfs
//! invents no `meta.lsx`, and never edits the settings, which the game resets at any fault.

use std::collections::BTreeSet;
use std::path::Path;

use super::version::{self, LspkVersion};
use crate::base::error::Result;
use crate::base::places::is_named;
use crate::base::text::{self, strip_suffix};
use crate::base::{limits, names};
use crate::formats::larian::members::module_folder;
use crate::formats::larian::modules::{self, Module};
use crate::formats::larian::profile::{self, DATA, MODS};
use crate::formats::packing::{InputFile, Job};
use crate::tree::ROOT;

pub fn for_loading(job: &Job) -> Vec<String> {
    let mut advice = Vec::from_iter(unfit_version(job));
    if strip_suffix(&job.file_name(), ".pak").is_none() {
        advice.push("the game loads only archives whose names end in .pak".into());
    }
    if job.is_whole {
        return advice;
    }
    let metas = job.top.all_files();
    let metas = Vec::from_iter(metas.filter_map(|file| Some((module_folder(&file.path)?, file))));
    advice.extend(wrong_place(job));
    for (folder, meta) in &metas {
        advice.extend(for_module(job, folder, meta));
    }
    let described = Vec::from_iter(metas.iter().map(|(folder, _)| *folder));
    advice.extend(lacking_meta(job, &described));
    advice.extend(templates_as_text(job));
    advice
}

fn unfit_version(job: &Job) -> Option<String> {
    let theirs = version::of_base(job)?;
    let ours = LspkVersion::of(job) as u32;
    (theirs < 13 || (theirs == 13) != (ours == 13)).then(|| {
        format!("the base is of version {theirs}, and its game may not load one of version {ours}")
    })
}

fn wrong_place(job: &Job) -> Option<String> {
    let folder = job.folder();
    if is_named(&folder, MODS) || is_named(&folder, DATA) {
        return None;
    }
    let players_folder = match LspkVersion::of(job) {
        LspkVersion::V13 => {
            "Documents/Larian Studios/Divinity Original Sin 2 Definitive Edition/Mods, \
             in its Proton prefix"
        }
        LspkVersion::V18 => {
            "AppData/Local/Larian Studios/Baldur's Gate 3/Mods in its Proton prefix, \
             or ~/.local/share/Larian Studios/Baldur's Gate 3/Mods for its Linux build"
        }
    };
    Some(format!(
        "for the game to load the archive, put it directly into {players_folder}"
    ))
}

fn for_module(job: &Job, folder: &str, meta: &InputFile) -> Option<String> {
    let module = match read_module(meta) {
        Ok(module) => module,
        Err(error) => return Some(format!("{}: the game cannot load it: {error}", meta.path)),
    };
    if names::compare(&module.folder, folder).is_ne() {
        return Some(format!(
            "{}: its Folder is \"{}\", so the game will not find the module's files in {folder}",
            meta.path, module.folder
        ));
    }
    if is_listed(&job.folder(), &module) {
        return None;
    }
    let (profile, version_id, rest) = match LspkVersion::of(job) {
        LspkVersion::V13 => ("PROFILE", "Version", ", and its UUID under ModOrder"),
        LspkVersion::V18 => ("Public", "Version64", " and PublishHandle 0"),
    };
    Some(format!(
        "for the game to load the module, turn it on in a mod manager, or end the node Mods of \
         PlayerProfiles/{profile}/modsettings.lsx with a ModuleShortDesc that has Folder \"{}\", \
         Name \"{}\", UUID {}, {version_id} {}, an empty MD5{rest}",
        module.folder, module.name, module.uuid, module.version
    ))
}

fn read_module(meta: &InputFile) -> Result<Module> {
    let bytes = meta.read(0..meta.size().min(limits::TEXT_BYTES + 1))?;
    modules::own_module(&text::decode(&bytes)?)
}

/// Whether the settings beside the folder `mods` turn the module on. Unreadable ones do not.
fn is_listed(mods: &Path, module: &Module) -> bool {
    let Ok(Some(settings)) = profile::settings_for(mods) else {
        return false;
    };
    let enabled = text::read_file(&settings).and_then(|text| modules::enabled_modules(&text));
    enabled.is_ok_and(|enabled| enabled.iter().any(|it| it.uuid == module.uuid))
}

/// The game looks into `Public/FOLDER` and `Mods/FOLDER` only for a module that it has loaded.
fn lacking_meta(job: &Job, described: &[&str]) -> Option<String> {
    let is_known = |folder: &str| {
        let is_in_base = |top| {
            let path = format!("{top}/{folder}");
            job.base
                .and_then(|it| it.tree().find(ROOT, &path))
                .is_some()
        };
        let is_described = |it: &&str| names::compare(it, folder).is_eq();
        is_in_base("Public") || is_in_base(MODS) || described.iter().any(is_described)
    };
    let folders = BTreeSet::from_iter(job.paths().filter_map(owning_module));
    let unknown = folders.into_iter().find(|folder| !is_known(folder))?;
    let unless = match job.base {
        Some(_) => "",
        None => "unless it is one of the game's own, ",
    };
    Some(format!(
        "{unless}the game loads the files of the module {unknown} only if the archive has a \
         Mods/{unknown}/meta.lsx, and modsettings.lsx lists it"
    ))
}

fn owning_module(path: &str) -> Option<&str> {
    let (top, rest) = path.split_once('/')?;
    let (folder, _) = rest.split_once('/')?;
    (top.eq_ignore_ascii_case("Public") || top.eq_ignore_ascii_case(MODS)).then_some(folder)
}

fn templates_as_text(job: &Job) -> Option<String> {
    let has_binary = |stem: &str| {
        let binary = format!("{stem}/RootTemplates/_merged.lsf");
        job.paths().any(|path| path.eq_ignore_ascii_case(&binary))
    };
    let path = job.paths().find(|path| {
        strip_suffix(path, "/RootTemplates/_merged.lsx").is_some_and(|stem| !has_binary(stem))
    })?;
    Some(format!(
        "{path}: the game reads templates only as LSF; name it _merged.lsf.lsx to have it converted"
    ))
}
