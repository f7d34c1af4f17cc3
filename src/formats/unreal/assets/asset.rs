//! The one export of a cooked package that a view is made of, whichever form the header has.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use bytes::Bytes;

use crate::base::error::Result;
use crate::formats::unreal::package::legacy::read::Head;
use crate::formats::unreal::package::legacy::tables::Import;
use crate::formats::unreal::package::parts::{self, Part};
use crate::formats::unreal::package::{Form, Package, Reference, zen};
use crate::formats::{FileRange, Files};
use crate::tree::Id;

/// A `.uexp` up to this size is one compressed block as a rule. Read whole, it is decoded once, and
/// pushes nothing out of the cache of blocks.
const SMALL_UEXP: u64 = 32 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Texture,
    VolumeTexture,
    Sound,
    StaticMesh,
    SkeletalMesh,
    FontFace,
    StringTable,
}

/// The engine's classes that have a view.
const CLASSES: [(&str, Class); 12] = [
    ("Texture2D", Class::Texture),
    ("TextureCube", Class::Texture),
    ("Texture2DArray", Class::Texture),
    ("TextureCubeArray", Class::Texture),
    ("TextureLightProfile", Class::Texture),
    ("CurveLinearColorAtlas", Class::Texture),
    ("VolumeTexture", Class::VolumeTexture),
    ("SoundWave", Class::Sound),
    ("StaticMesh", Class::StaticMesh),
    ("SkeletalMesh", Class::SkeletalMesh),
    ("FontFace", Class::FontFace),
    ("StringTable", Class::StringTable),
];

impl Class {
    fn named(name: &str) -> Option<Self> {
        let (_, class) = CLASSES.iter().find(|(known, _)| *known == name)?;
        Some(*class)
    }

    fn referred_to(header: &Package, class: Reference) -> Option<Self> {
        static REFERENCES: LazyLock<[Reference; CLASSES.len()]> = LazyLock::new(|| {
            CLASSES.map(|(name, _)| Reference::to_script(&format!("/Script/Engine.{name}")))
        });
        if let (Form::Legacy(tables), Reference::Import(index)) = (&header.form, class) {
            return Self::named(header.names.text(tables.imports.get(index)?.name).ok()?);
        }
        let index = REFERENCES.iter().position(|known| *known == class)?;
        Some(CLASSES[index].1)
    }
}

pub struct Asset<'a> {
    pub files: &'a dyn Files,
    /// The `.uasset`.
    pub package: Id,
    pub class: Class,
    pub header: Package,
    pub export_index: usize,
    pub export: FileRange,
    /// As much of the export's start as has been read already, which is often all of it.
    pub first_bytes: Bytes,
    /// Where the export was in the file that the cooker wrote. Offsets inside it count from there.
    pub serial_offset: u64,
    /// Where the exports of a legacy package end. Older bulk records count from there.
    /// `None` in a Zen package, which keeps no payloads after its exports.
    pub exports_end: Option<u64>,
    /// Many payloads share a file, and its folder can be large.
    bulk_files: RefCell<BTreeMap<Part, Option<Id>>>,
}

impl<'a> Asset<'a> {
    /// `None` if the package is not cooked, or holds nothing of a class that has a view.
    pub fn find(files: &'a dyn Files, package: Id, start: &Bytes) -> Result<Option<Self>> {
        let Some(header) = parse_unless_viewless(start)? else {
            return Ok(None);
        };
        let exports = header.exports.iter().enumerate();
        let found = exports
            .filter(|(_, export)| export.outer == Reference::None)
            .find_map(|(index, export)| Some((index, Class::referred_to(&header, export.class)?)));
        let Some((export_index, class)) = found else {
            return Ok(None);
        };
        let exports_end = (!header.is_zen()).then(|| header.exports_end());
        let mut asset = Self {
            files,
            package,
            class,
            exports_end: exports_end.transpose()?,
            export: header.locate_export(files, package, export_index)?,
            export_index,
            first_bytes: Bytes::new(),
            serial_offset: header.exports[export_index].serial_offset,
            bulk_files: RefCell::default(),
            header,
        };
        asset.first_bytes = asset.read_first_bytes(start)?;
        Ok(Some(asset))
    }

    /// `None` if that file is in none of the archives.
    pub fn bulk_file(&self, part: Part) -> Option<Id> {
        let look_up = || parts::companion(self.files.tree(), self.package, &part.extension());
        let mut known = self.bulk_files.borrow_mut();
        *known.entry(part).or_insert_with(look_up)
    }

    /// Reads a range of any of the package's files, unless it is among the bytes at hand.
    pub fn read(&self, range: FileRange) -> Result<Bytes> {
        match range.offset.checked_sub(self.export.offset) {
            Some(start)
                if range.file == self.export.file
                    && start + range.size <= self.first_bytes.len() as u64 =>
            {
                Ok(self
                    .first_bytes
                    .slice(start as usize..(start + range.size) as usize))
            }
            _ => range.read(self.files),
        }
    }

    fn read_first_bytes(&self, start_of_package: &Bytes) -> Result<Bytes> {
        let file = FileRange::whole(self.files, self.export.file);
        let start_of_file = if file.file == self.package {
            start_of_package.clone()
        } else if file.size <= SMALL_UEXP {
            file.read(self.files)?
        } else {
            Bytes::new()
        };
        let clamp = |offset: u64| start_of_file.len().min(offset as usize);
        Ok(start_of_file.slice(clamp(self.export.offset)..clamp(self.export.end())))
    }

    /// The file's name without its extension.
    pub fn stem(&self) -> &str {
        let name = self.files.tree().name(self.package);
        parts::header_stem(name).unwrap_or(name)
    }
}

/// Most packages of the old form stop at their imports, whatever a game has done to their exports.
fn parse_unless_viewless(start: &Bytes) -> Result<Option<Package>> {
    if zen::is_zen(start) {
        return Package::parse(start).map(Some);
    }
    let head = Head::parse(start)?;
    let class_of = |import: &Import| Class::named(head.names.text(import.name).ok()?);
    let may_have_view = head.imports.iter().any(|it| class_of(it).is_some());
    if !head.summary.is_cooked() || !may_have_view {
        return Ok(None);
    }
    head.into_package().map(Some)
}
