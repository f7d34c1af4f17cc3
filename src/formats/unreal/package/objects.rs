//! The objects of a package, and the ways in which one object refers to another.

use std::fmt;

use bytes::Bytes;

use super::names::{Name, package_id};
use crate::base::cursor::Cursor;
use crate::base::error::{Error, Result, error, fail};
use crate::base::limits;

/// How the names of compiled packages begin. They are code, and have no files.
pub const SCRIPT: &str = "/Script/";
/// The compiled package of the classes `Object`, `Class` and `Package`.
pub const CORE: &str = "/Script/CoreUObject";
/// No real object has nearly so many outers, so a longer chain is a circle.
pub const MAX_OUTERS: usize = 100;

/// A Zen reference has its kind in the top two bits, and this in the others.
pub const ZEN_VALUE_BITS: u64 = u64::MAX >> 2;

/// An index counts from 0, and may be out of range.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Reference {
    #[default]
    None,
    Export(usize),
    Import(usize),
    /// A compiled object, by a hash of its path. Only the tables of a Zen header have these.
    Script(u64),
    /// An export of another package, also only there. In layout A it is a hash of the object's
    /// path. Later, its halves are indexes of an imported package and of an imported hash.
    Public(u64),
}

impl Reference {
    /// Reads the form in exports' bytes, in load lists and in the tables of the old form.
    pub fn read(cursor: &mut Cursor) -> Result<Self> {
        cursor.i32().map(Self::from_i32)
    }

    pub fn from_i32(stored: i32) -> Self {
        let place = stored.unsigned_abs() as usize;
        match stored {
            0 => Self::None,
            ..0 => Self::Import(place - 1),
            1.. => Self::Export(place - 1),
        }
    }

    /// The two kinds that only Zen has give 0.
    pub fn to_i32(self) -> i32 {
        match self {
            Self::Export(index) => (index as i32).wrapping_add(1),
            Self::Import(index) => !(index as i32),
            Self::None | Self::Script(_) | Self::Public(_) => 0,
        }
    }

    pub fn from_zen(bits: u64) -> Self {
        let value = bits & ZEN_VALUE_BITS;
        match bits >> 62 {
            0 => Self::Export(value as usize),
            1 => Self::Script(value),
            2 => Self::Public(value),
            _ => Self::None,
        }
    }

    /// An index of an import, which the tables of a Zen header never have, gives the null reference.
    pub fn to_zen(self) -> u64 {
        match self {
            Self::Export(index) => index as u64,
            Self::Script(hash) => 1 << 62 | hash,
            Self::Public(value) => 2 << 62 | value,
            Self::None | Self::Import(_) => u64::MAX,
        }
    }

    /// The Zen reference to a compiled object such as `/Script/Engine.Texture2D`.
    pub fn to_script(path: &str) -> Self {
        Self::Script(path_hash(path))
    }
}

/// What Zen knows a compiled object by, and in layout A any other object too.
pub fn path_hash(path: &str) -> u64 {
    package_id(&path.replace(['.', ':'], "/")) & ZEN_VALUE_BITS
}

pub fn dangling() -> Error {
    error!(
        Damaged,
        "the package is damaged: it refers to an object that is not in its tables"
    )
}

pub fn circle_of_outers() -> Error {
    error!(
        Damaged,
        "the package is damaged: the outers of an object lead in a circle"
    )
}

/// An object of this package. Its name and its references may be out of range.
#[derive(Clone, Default, PartialEq)]
pub struct Export {
    pub name: Name,
    pub class: Reference,
    pub parent: Reference,
    pub template: Reference,
    pub outer: Reference,
    pub flags: u32,
    /// Where its bytes are, with the header's file and the `.uexp` taken as one.
    pub offset: u64,
    pub size: u64,
    /// The offset as it is stored. Before engine 5.2, places inside the export include it. In Zen's
    /// layouts A and B it is where the export was in the file that the cooker first wrote.
    pub serial_offset: u64,
    /// The index of its first item in the load lists, or -1, and the lengths of its four lists.
    pub load_span: [u32; 5],
    /// In Zen, what other packages import it by.
    pub public_hash: u64,
    /// In Zen, 1 if it is not for clients and 2 if it is not for servers.
    pub filter: u32,
    /// In the old form, the fields after the offset, which differ from engine to engine.
    pub other_fields: Bytes,
    /// In the old form from engine 5.4, where its tagged properties start and end.
    pub property_list: [u64; 2],
}

/// The full name of an object, as in `/Game/Town.Town:PersistentLevel.Door_2`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ObjectPath {
    pub package: String,
    /// From the outermost object inwards. It is empty in the path of the package itself.
    pub objects: Vec<String>,
}

impl ObjectPath {
    pub fn new(package: &str, object: &str) -> Self {
        Self {
            package: package.into(),
            objects: vec![object.into()],
        }
    }

    pub fn parse(text: &str) -> Option<Self> {
        let mut parts = text.split(['.', ':']).map(String::from);
        let package = parts.next().filter(|name| name.starts_with('/'))?;
        let objects = Vec::from_iter(parts);
        let is_possible = objects.len() < MAX_OUTERS && !objects.iter().any(String::is_empty);
        is_possible.then_some(Self { package, objects })
    }

    /// The innermost name.
    pub fn name(&self) -> &str {
        self.objects.last().unwrap_or(&self.package)
    }

    /// Adds this path's bytes to a `total`. Objects share their outers and their names for free, so
    /// without a bound a small table could spell gigabytes.
    pub fn counted_in(self, total: &mut usize) -> Result<Self> {
        let names = self.objects.iter().chain([&self.package]);
        *total += names
            .map(|it| it.len() + size_of::<String>())
            .sum::<usize>();
        if *total > limits::NAME_BYTES {
            fail!(
                Unsupported,
                "the paths of its imports take more than the limit of 512 MiB"
            );
        }
        Ok(self)
    }

    pub fn is_script(&self) -> bool {
        self.package.starts_with(SCRIPT)
    }
}

impl fmt::Display for ObjectPath {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.package)?;
        if self.objects.is_empty() {
            return Ok(());
        }
        write!(f, ".{}", join_objects(&self.objects))
    }
}

/// An object's path within its package. The first step inwards is a colon, and later ones are dots.
pub fn join_objects(objects: &[String]) -> String {
    match objects {
        [outermost, inner @ ..] if !inner.is_empty() => format!("{outermost}:{}", inner.join(".")),
        _ => objects.concat(),
    }
}

/// What other packages import an export by in Zen, from layout B on.
pub fn public_hash(objects: &[String]) -> u64 {
    package_id(&objects.join("/"))
}

pub fn last_component(package: &str) -> &str {
    package.rsplit('/').next().unwrap_or(package)
}

/// Where the last export ends, if they all lie end to end from `start`, as they should.
pub fn end_of(exports: &[Export], start: u64) -> Option<u64> {
    let mut places = Vec::from_iter(exports.iter().map(|export| (export.offset, export.size)));
    places.sort_unstable();
    let mut end = start;
    for (offset, size) in places {
        if offset != end {
            return None;
        }
        end = end.checked_add(size)?;
    }
    Some(end)
}
