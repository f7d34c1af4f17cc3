//! The version, compression and mount point of a pak: as chosen, else as in the base, else ours.

use super::mount_point::MountPoint;
use super::version::PakVersion;
use crate::archive::{Archive, Variant};
use crate::base::text::strip_suffix;
use crate::formats::packing::{Compression, Job};
use crate::formats::unreal::iostore;

/// Every engine from 4.23 on loads this one.
const DEFAULT_VERSION: PakVersion = PakVersion::V8b;

pub fn is_pak(archive: &Archive) -> bool {
    archive.contents.description.format == "unreal"
}

pub fn is_container(archive: &Archive) -> bool {
    archive.contents.description.format == iostore::NAME
}

pub fn is_patch_name(name: &str) -> bool {
    strip_suffix(name, "_P.pak").is_some()
}

/// The pak of the base to take after: the largest that is no patch or mod, if there is one.
pub fn model<'a>(job: &Job<'a>) -> Option<&'a Archive> {
    let paks = job.archives().iter().filter(|archive| is_pak(archive));
    paks.max_by_key(|pak| {
        let is_patch = is_patch_name(&pak.source.location.file_name());
        (!is_patch, pak.source.len())
    })
}

pub fn version(job: &Job) -> PakVersion {
    let chosen = job.settings.version.as_deref().and_then(PakVersion::named);
    let inherited = || model(job).map(version_for);
    // Every engine that has containers writes version 11 at least.
    let of_containers = job
        .archives()
        .iter()
        .any(is_container)
        .then_some(PakVersion::V11);
    let version = chosen.or_else(inherited).or(of_containers);
    version.unwrap_or(DEFAULT_VERSION)
}

/// The nearest version that can be written. An engine also loads all that are older than its own.
fn version_for(pak: &Archive) -> PakVersion {
    let description = &pak.contents.description;
    if description.variant == Some(Variant::A) {
        return PakVersion::V8a;
    }
    let range = PakVersion::V3.number()..=PakVersion::V11.number();
    let number = description
        .version
        .unwrap_or(0)
        .clamp(*range.start(), *range.end());
    PakVersion::named(&number.to_string()).unwrap_or(DEFAULT_VERSION)
}

/// Zlib stands in for every other codec, since no engine is built without it.
pub fn compresses(job: &Job) -> bool {
    let is_compressed = |pak: &Archive| pak.contents.members.iter().any(|m| m.is_compressed());
    let inherited = || model(job).is_some_and(is_compressed);
    let chosen = job.settings.compression.map(|it| it == Compression::Zlib);
    chosen.unwrap_or_else(inherited)
}

pub fn mount_point(job: &Job) -> MountPoint {
    if let Some(chosen) = &job.settings.mount_point {
        return MountPoint::new(chosen);
    }
    // This is what Epic's tools give the empty pak beside a container.
    if job.paths().next().is_none() && job.is_patch() {
        return MountPoint::new("/");
    }
    // The mount point of an empty pak means nothing.
    let pak = model(job).filter(|pak| !pak.contents.members.is_empty());
    let inherited = pak.and_then(|pak| pak.contents.description.mount_point.as_deref());
    let mut point = inherited.map(MountPoint::new).unwrap_or_default();
    for path in job.paths() {
        point.widen_to(path);
    }
    point
}
