//! The reasons why a game would pass over a pak, or fail on it.

use std::collections::HashSet;
use std::path::Path;

use super::mount_point::MountPoint;
use super::{naming, style};
use crate::base::names;
use crate::base::text::{counted, strip_suffix};
use crate::formats::packing::Job;

const HEADER_EXTENSIONS: [&str; 2] = [".uasset", ".umap"];

/// `pak` is the part of the `job` that goes into no container.
pub fn all(job: &Job, pak: &Job) -> Vec<String> {
    let warnings = [
        unfit_extension(job)
            .or_else(|| losing_name(job))
            .or_else(|| name_without_p(job)),
        unfit_mount_point(job),
        version_past_the_base(job),
        signed_base(job),
        headers_without_exports(pak),
        exports_without_headers(pak),
    ];
    warnings.into_iter().flatten().collect()
}

fn unfit_extension(job: &Job) -> Option<String> {
    let name = job.file_name();
    let ends_in = |suffix| strip_suffix(&name, suffix).is_some();
    let reason = if ends_in(".utoc") || ends_in(".ucas") {
        "this is a pak, which the game cannot load as an IoStore container; \
         in a patch for its game, a name that ends in _P.pak gets the container beside it"
    } else if !ends_in(".pak") {
        "the game looks only for names that end in .pak; end this one in _P.pak"
    } else {
        return None;
    };
    Some(format!("{name}: {reason}"))
}

fn name_without_p(job: &Job) -> Option<String> {
    let name = job.file_name();
    if job.is_whole || style::is_patch_name(&name) {
        return None;
    }
    Some(format!(
        "{name}: the game may prefer its own files, since the name does not end in _P.pak"
    ))
}

fn losing_name(job: &Job) -> Option<String> {
    let name = job.file_name();
    let folder = job.folder();
    let mut rivals = job.rivals().into_iter();
    let winner =
        rivals.rfind(|it| !naming::wins(&folder, &name, it.archive, it.is_deleted_from))?;
    let advice = match naming::winning_name(job, &folder, without_patch_suffix(&name)?) {
        Some(better) => format!("rename it {better}"),
        None => "end the name in _N_P.pak, with a higher N".to_owned(),
    };
    Some(format!(
        "{name}: this name loses to {}, whose files the game will use instead; {advice}",
        winner.archive.name
    ))
}

/// `X` for `X.pak`, `X_P.pak` and `X_2_P.pak`.
fn without_patch_suffix(name: &str) -> Option<&str> {
    let Some(stem) = strip_suffix(name, "_P.pak") else {
        return strip_suffix(name, ".pak");
    };
    match stem.rsplit_once('_') {
        Some((rest, number)) if number.parse::<u64>().is_ok() => Some(rest),
        _ => Some(stem),
    }
}

fn unfit_mount_point(job: &Job) -> Option<String> {
    let point = MountPoint::new(job.settings.mount_point.as_ref()?);
    if !point.is_in_game() {
        return Some(format!(
            "the mount point \"{}\" does not start with ../../../, where a game has its files",
            point.text
        ));
    }
    let path = job.paths().next()?;
    if job.base.is_some() || point.folders.is_empty() || point.strip(path).is_none() {
        return None;
    }
    Some(format!(
        "the paths repeat the mount point, so the game will see {}/{path}",
        point.folders.join("/")
    ))
}

fn version_past_the_base(job: &Job) -> Option<String> {
    let model = style::model(job)?;
    let theirs = model.contents.description.version?;
    let ours = style::version(job);
    if ours.number() <= theirs {
        return None;
    }
    Some(format!(
        "the pak has version {}, but {} has {theirs}, and an engine loads none newer than its own",
        ours.number(),
        model.name
    ))
}

fn signed_base(job: &Job) -> Option<String> {
    let model = style::model(job)?;
    let name = model.source.location.file_name();
    let signature = Path::new(&name).with_extension("sig");
    // Trouble in looking for a signature is no reason to fail a pak that has been written.
    model.source.sibling(signature.to_str()?).ok()??;
    Some(format!(
        "{} is signed, so the game will refuse a pak that its makers have not signed",
        model.name
    ))
}

fn headers_without_exports(job: &Job) -> Option<String> {
    let alone = lacking(job, &HEADER_EXTENSIONS, &[".uexp"]);
    Some(format!(
        "{}: its .uexp is missing, which games from engine 4.16 on need ({} like this)",
        alone.first()?,
        counted(alone.len(), "package")
    ))
}

fn exports_without_headers(job: &Job) -> Option<String> {
    let alone = lacking(job, &[".uexp"], &HEADER_EXTENSIONS);
    Some(format!(
        "{}: its .uasset or .umap is missing, and the game needs the two to match ({} like this)",
        alone.first()?,
        counted(alone.len(), "package")
    ))
}

/// The files with one of `extensions` that have no neighbour with one of `partners`.
fn lacking<'j>(job: &'j Job, extensions: &[&str], partners: &[&str]) -> Vec<&'j str> {
    let paths = || job.top.all_files().map(|file| file.path.as_str());
    let with_partner: HashSet<String> = paths().filter_map(|path| stem(path, partners)).collect();
    let lacks = |path: &&str| stem(path, extensions).is_some_and(|s| !with_partner.contains(&s));
    // A file of the base has the partners that its engine needs, and they have come along.
    let is_new = |path: &&str| job.in_base(path).is_none();
    paths().filter(lacks).filter(is_new).collect()
}

/// `path` in lower case and without its extension, if that is one of `extensions`.
fn stem(path: &str, extensions: &[&str]) -> Option<String> {
    let stem = extensions.iter().find_map(|end| strip_suffix(path, end))?;
    Some(names::folded(stem))
}

#[cfg(test)]
mod tests {
    use crate::formats::packing::testing::{assert_warns, job};
    use crate::formats::unreal::pak::PakWriter;

    #[test]
    fn a_name_must_end_in_p_pak() {
        let files = [("a", "")];
        assert_warns(&PakWriter, &job("mods/Mine_p.PAK", &files), &[]);
        assert_warns(&PakWriter, &job("Mine.pak", &files), &["own files"]);
        assert_warns(&PakWriter, &job("Mine_P", &files), &["looks only"]);
        assert_warns(
            &PakWriter,
            &job("Mine_P.utoc", &files),
            &["IoStore container"],
        );
    }

    #[test]
    fn a_package_needs_both_its_halves() {
        let files = ["a.uasset", "A.UEXP", "b.umap", "c.uexp"].map(|path| (path, ""));
        let expected = ["b.umap: its .uexp is missing", "c.uexp: its .uasset"];
        assert_warns(&PakWriter, &job("a_P.pak", &files), &expected);
    }

    #[test]
    fn a_mount_point_must_lead_into_the_game_and_only_once() {
        let mut job = job("a_P.pak", &[("Foo/a", "")]);
        for (point, expected) in [
            ("../../../", &[][..]),
            ("../../../Bar", &[]),
            ("../../../Foo", &["will see Foo/Foo/a"]),
            ("/Game/", &["does not start with"]),
        ] {
            job.settings.mount_point = Some(point.into());
            assert_warns(&PakWriter, &job, expected);
        }
    }
}
