//! The packages of a game's containers, as `.uasset` and `.uexp`.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::kept_tables::Original;
use super::to_legacy::to_legacy;
use crate::base::error::{Result, fail};
use crate::base::text::strip_suffix;
use crate::formats::Files;
use crate::formats::unreal::iostore::is_in_container;
use crate::formats::unreal::linker::Linker;
use crate::formats::unreal::package::parts;
use crate::formats::unreal::release::Release;
use crate::tree::Id;

pub struct OldForm<'a> {
    files: &'a dyn Files,
    linker: &'a Linker,
    pub release: Release,
    with_stand_ins: AtomicUsize,
}

impl<'a> OldForm<'a> {
    pub fn new(files: &'a dyn Files, linker: &'a Linker) -> Result<Self> {
        if linker.script_objects(files)?.is_empty() {
            fail!(
                Unsupported,
                "global.utoc is missing, which names the game's classes; packages cannot be \
                 converted without it, so give the game's whole folder"
            );
        }
        Ok(Self {
            files,
            linker,
            release: Release::of_game(files, linker)?,
            with_stand_ins: AtomicUsize::new(0),
        })
    }

    /// Whether `file` is a package in a container. The parts that only the editor loads are not.
    pub fn converts(files: &dyn Files, file: Id) -> bool {
        let stem = parts::header_stem(files.tree().name(file));
        stem.is_some_and(|stem| strip_suffix(stem, ".o").is_none())
            && !files.tree().is_folder(file)
            && is_in_container(files, file)
    }

    pub fn original(&self, file: Id) -> Result<Original> {
        let zen = self.linker.whole(self.files, file)?;
        let links = self.linker.links(self.files, file, &zen.header);
        let converted = to_legacy(&links, &zen, self.release.versions)?;
        let stand_ins = converted.has_stand_ins.into();
        self.with_stand_ins.fetch_add(stand_ins, Ordering::Relaxed);
        Ok(Original {
            legacy: converted.whole,
            zen,
        })
    }

    /// The bytes of the header and of the `.uexp`.
    pub fn files(&self, file: Id) -> Result<[Vec<u8>; 2]> {
        let mut legacy = self.original(file)?.legacy;
        let mut exports = Vec::new();
        legacy.put_body(&mut exports);
        Ok([legacy.lay_out()?, exports])
    }

    /// How many of the converted packages import something that no file at hand can name.
    pub fn with_stand_ins(&self) -> usize {
        self.with_stand_ins.load(Ordering::Relaxed)
    }
}
