//! The one export of a cooked package that a view is made of, whichever form the header has.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use bytes::Bytes;

use crate::base::error::{Result, fail};
use crate::formats::unreal::package::names::Names;
use crate::formats::unreal::package::{BulkRecord, legacy, zen};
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
    FontFace,
    StringTable,
}

/// The engine's classes that have a view.
const CLASSES: [(&str, Class); 11] = [
    ("Texture2D", Class::Texture),
    ("TextureCube", Class::Texture),
    ("Texture2DArray", Class::Texture),
    ("TextureCubeArray", Class::Texture),
    ("TextureLightProfile", Class::Texture),
    ("CurveLinearColorAtlas", Class::Texture),
    ("VolumeTexture", Class::VolumeTexture),
    ("SoundWave", Class::Sound),
    ("StaticMesh", Class::StaticMesh),
    ("FontFace", Class::FontFace),
    ("StringTable", Class::StringTable),
];

impl Class {
    fn named(name: &str) -> Option<Self> {
        let (_, class) = CLASSES.iter().find(|(known, _)| *known == name)?;
        Some(*class)
    }

    fn referred_to(reference: zen::Reference) -> Option<Self> {
        static REFERENCES: LazyLock<[zen::Reference; CLASSES.len()]> = LazyLock::new(|| {
            CLASSES.map(|(name, _)| zen::Reference::to_script(&format!("/Script/Engine.{name}")))
        });
        let index = REFERENCES.iter().position(|known| *known == reference)?;
        Some(CLASSES[index].1)
    }
}

pub struct Asset<'a> {
    pub files: &'a dyn Files,
    /// The `.uasset`.
    pub package: Id,
    pub class: Class,
    pub names: Names<'a>,
    pub bulk_map: Vec<BulkRecord>,
    pub export: FileRange,
    /// As much of the export's start as has been read already, which is often all of it.
    pub first_bytes: Bytes,
    /// Where the export was in the file that the cooker wrote. Offsets inside it count from there.
    pub serial_offset: u64,
    /// Where the exports of a legacy package end. Older bulk records count from there.
    /// `None` in a Zen package, which keeps no payloads after its exports.
    pub exports_end: Option<u64>,
    /// By extension. Many payloads share a file, and its folder can be large.
    bulk_files: RefCell<BTreeMap<String, Option<Id>>>,
}

impl<'a> Asset<'a> {
    /// `None` if the package is not cooked, or holds nothing of a class that has a view.
    pub fn find(files: &'a dyn Files, package: Id, start: &'a Bytes) -> Result<Option<Self>> {
        let mut found = if zen::is_zen(start) {
            Self::find_zen(files, package, zen::Header::parse(start)?)?
        } else {
            Self::find_legacy(files, package, legacy::Header::parse(start)?)?
        };
        if let Some(asset) = &mut found {
            asset.first_bytes = asset.read_first_bytes(start)?;
        }
        Ok(found)
    }

    /// `None` if the file with this extension is in none of the archives.
    pub fn bulk_file(&self, extension: String) -> Option<Id> {
        let look_up = |extension: &String| companion(self.files, self.package, extension);
        let mut known = self.bulk_files.borrow_mut();
        *known.entry(extension).or_insert_with_key(look_up)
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
        stem(self.files, self.package)
    }

    fn find_zen(
        files: &'a dyn Files,
        package: Id,
        header: zen::Header<'a>,
    ) -> Result<Option<Self>> {
        let found = header
            .exports
            .iter()
            .filter(|export| export.outer == zen::Reference::None)
            .find_map(|export| Some((export, Class::referred_to(export.class)?)));
        let Some((export, class)) = found else {
            return Ok(None);
        };
        Ok(Some(Self {
            files,
            package,
            class,
            export: FileRange::within(files, package, export.offset, export.size)?,
            serial_offset: export.serial_offset,
            first_bytes: Bytes::new(),
            exports_end: None,
            bulk_files: RefCell::default(),
            names: header.names,
            bulk_map: header.bulk_map,
        }))
    }

    fn find_legacy(
        files: &'a dyn Files,
        package: Id,
        header: legacy::Header<'a>,
    ) -> Result<Option<Self>> {
        let class_of = |import: &legacy::Import| Class::named(header.names.text(import.name).ok()?);
        // Most packages stop here, whatever a game has done to their exports.
        let may_have_view = header.imports.iter().any(|i| class_of(i).is_some());
        if !header.summary.is_cooked || !may_have_view {
            return Ok(None);
        }
        let exports = header.exports()?;
        let found = exports
            .iter()
            .filter(|export| export.outer == legacy::Reference::None)
            .find_map(|export| match export.class {
                legacy::Reference::Import(index) => {
                    Some((export, class_of(header.imports.get(index)?)?))
                }
                _ => None,
            });
        let Some((export, class)) = found else {
            return Ok(None);
        };
        let Some(exports_end) = header.end_of(&exports) else {
            fail!(
                Damaged,
                "the package is damaged: its exports do not lie end to end"
            );
        };
        Ok(Some(Self {
            files,
            package,
            class,
            export: locate_joined(files, package, export.offset, export.size)?,
            serial_offset: export.offset,
            first_bytes: Bytes::new(),
            exports_end: Some(exports_end),
            bulk_files: RefCell::default(),
            bulk_map: header.bulk_map(),
            names: header.names,
        }))
    }
}

fn stem(files: &dyn Files, package: Id) -> &str {
    let name = files.tree().name(package);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// The file beside `package` that has another extension, such as `ubulk`.
pub fn companion(files: &dyn Files, package: Id, extension: &str) -> Option<Id> {
    let tree = files.tree();
    let stem = stem(files, package);
    let file = tree.child(tree.parent(package), &format!("{stem}.{extension}"))?;
    (!tree.is_folder(file)).then_some(file)
}

/// Finds bytes by their offset in the `.uasset` and the `.uexp`, taken as one file.
pub fn locate_joined(files: &dyn Files, package: Id, offset: u64, size: u64) -> Result<FileRange> {
    let Some(offset_in_uexp) = offset.checked_sub(files.size(package)) else {
        return FileRange::within(files, package, offset, size);
    };
    match companion(files, package, "uexp") {
        Some(uexp) => FileRange::within(files, uexp, offset_in_uexp, size),
        None => fail!(Damaged, "its .uexp is missing"),
    }
}
