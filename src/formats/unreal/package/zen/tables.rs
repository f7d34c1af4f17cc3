//! What only a Zen header has.

use std::ops::RangeInclusive;

use bytes::Bytes;

use super::summary::Layout;
use crate::base::cursor::Cursor;
use crate::base::error::Result;
use crate::formats::unreal::package::engine::{Engine, Versions};
use crate::formats::unreal::package::names::{Name, Names, split_number};
use crate::formats::unreal::package::objects::Reference;

#[derive(Clone, Default)]
pub struct Tables {
    pub layout: Layout,
    pub name: Name,
    /// In layout A, the package that this one is a translation of, or its own name.
    pub source_name: Name,
    /// The size of the header that the cooker first wrote.
    pub cooker_header_size: u32,
    /// The header's own version, the object versions and the custom ones. Most games ship none.
    pub versions: Bytes,
    pub map_form: MapForm,
    /// The [`public_hash`](crate::formats::unreal::package::Export::public_hash) of imported exports.
    pub imported_hashes: Vec<u64>,
    pub imports: Vec<Reference>,
    /// In layout D, the imports and exports of Verse.
    pub cells: [Bytes; 2],
    /// In layout A, how the commands are grouped.
    pub bundles: Bytes,
    pub commands: Vec<Command>,
    /// In layouts A and B, what the groups of commands wait for.
    pub graph: Bytes,
    /// In layouts C and D, the names of the imported packages, and then the number of each.
    pub imported_names: Bytes,
    /// The packages that an edit has come to import. In layout B the header has no room for them.
    pub added_packages: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MapForm {
    #[default]
    Absent,
    /// From engine 5.2.
    Plain,
    /// From 5.4, it begins at a multiple of 8.
    Aligned,
}

/// One step in loading a package. Each export is created by one, and read by a later one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Command {
    pub export: u32,
    pub step: u32,
}

impl Command {
    pub const CREATE: u32 = 0;
    pub const READ: u32 = 1;
}

impl Tables {
    /// Empty tables, in the layout of `engine`.
    pub fn of_engine(engine: Engine) -> Self {
        let (layout, map_form) = match engine {
            Engine(..5, _) => (Layout::A, MapForm::Absent),
            Engine(5, 0..=1) => (Layout::B, MapForm::Absent),
            Engine(5, 2) => (Layout::B, MapForm::Plain),
            Engine(5, 3) => (Layout::C, MapForm::Plain),
            Engine(5, 4..=5) => (Layout::C, MapForm::Aligned),
            _ => (Layout::D, MapForm::Aligned),
        };
        Self {
            layout,
            map_form,
            ..Self::default()
        }
    }

    pub fn stated_versions(&self) -> Option<Versions> {
        let [_header_version, ue4, ue5, ..] = *self.versions.as_chunks().0 else {
            return None;
        };
        Some(Versions {
            ue4: i32::from_le_bytes(ue4),
            ue5: i32::from_le_bytes(ue5),
        })
    }

    pub fn engines(&self) -> RangeInclusive<Engine> {
        let (oldest, newest) = match (self.layout, self.map_form) {
            (Layout::A, _) => (Engine(4, 26), Engine(4, 27)),
            (Layout::B, MapForm::Absent) => (Engine(5, 0), Engine(5, 1)),
            (Layout::B, _) => (Engine(5, 2), Engine(5, 2)),
            (Layout::C, MapForm::Aligned) => (Engine(5, 4), Engine(5, 5)),
            (Layout::C, _) => (Engine(5, 3), Engine(5, 3)),
            (Layout::D, _) => (Engine(5, 6), Engine(6, 0)),
        };
        match self.stated_versions().map(Versions::engines) {
            // Engines 5.2 and 5.3 have the same versions, and different layouts.
            Some(stated) if stated.contains(&oldest) && stated.contains(&newest) => oldest..=newest,
            Some(stated) => stated,
            None => oldest..=newest,
        }
    }

    /// The imported packages' names, in the order of their ids. `None` in layouts A and B.
    pub fn imported_packages(&self) -> Result<Option<Vec<String>>> {
        if !self.layout.has_load_lists() {
            return Ok(None);
        }
        let mut table = Cursor::new(&self.imported_names, "the package");
        let names = Names::read_batch(&self.imported_names, &mut table)?;
        let mut packages = Vec::new();
        for index in 0..names.count() as u32 {
            let number = table.u32()?;
            packages.push(names.spell(Name { index, number })?.into_owned());
        }
        Ok(Some(packages))
    }

    pub fn set_imported_packages(&mut self, packages: &[String]) -> Result<()> {
        let mut names = Names::default();
        let mut numbers = Vec::new();
        for package in packages {
            let (text, number) = split_number(package);
            names.push(text)?;
            numbers.extend(number.to_le_bytes());
        }
        self.imported_names = [names.to_batch(), numbers].concat().into();
        Ok(())
    }

    /// From layout B on, the index of the package that a [`Reference::Public`] leads to, and the
    /// hash of the export there.
    pub fn split_public(&self, value: u64) -> Option<(usize, u64)> {
        let hash = self.imported_hashes.get(value as u32 as usize)?;
        Some(((value >> 32) as usize, *hash))
    }

    /// The reverse of [`Self::split_public`]. Each import gets a hash of its own, as with Epic's tools.
    pub fn add_public(&mut self, package: usize, hash: u64) -> Reference {
        let index = self.imported_hashes.len() as u64;
        self.imported_hashes.push(hash);
        Reference::Public((package as u64) << 32 | index)
    }
}
