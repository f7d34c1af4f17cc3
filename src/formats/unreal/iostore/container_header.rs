//! The chunk in which a container lists its packages, and the packages that each imports.

use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};

/// Engine 4 has none, and no version.
pub const SIGNATURE: &[u8] = b"nCoI";
const NEWEST_VERSION: u32 = 5;
/// A count, and the distance from there to the items.
const LIST_BYTES: u64 = 8;
const SUBJECT: &str = "the container header";

pub struct ContainerHeader {
    pub version: u32,
    pub packages: Entries,
    /// The parts of packages that only the editor loads.
    pub editor_parts: Entries,
}

/// Packages and their imports, all by id.
#[derive(Default)]
pub struct Entries {
    /// The entries are sorted by id.
    entries: Vec<Entry>,
    imports: Vec<u64>,
    pub shape: Shape,
    /// The store as it lies in the chunk, for the fields that only a writer wants.
    bytes: Vec<u8>,
}

/// All that the header says of one package. Each version has only some of the fields.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PackageEntry {
    /// The size of the package's chunk.
    pub size: u64,
    pub exports: u32,
    pub bundles: u32,
    pub load_order: u32,
    pub imports: Vec<u64>,
    /// The hashes of the shader maps that are loaded with it.
    pub shaders: Vec<[u8; 20]>,
}

struct Entry {
    package: u64,
    /// Its place among the entries as they are stored.
    number: u32,
    /// A range of [`Entries::imports`].
    start: u32,
    end: u32,
}

/// How one version lays out the entry of a package.
#[derive(Clone, Copy, Default)]
pub struct Shape {
    /// The size and the load order.
    pub has_size: bool,
    /// The counts of exports and bundles.
    pub has_counts: bool,
    pub has_shaders: bool,
}

/// The entries as they lie in the chunk. The engine calls that the store.
struct RawEntries<'a> {
    ids: Cursor<'a>,
    /// An entry for each id, and then what the entries point to.
    bytes: Cursor<'a>,
}

impl ContainerHeader {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let mut fields = Cursor::new(bytes, SUBJECT);
        let mut version = 0;
        if bytes.starts_with(SIGNATURE) {
            fields.skip(SIGNATURE.len() as u64)?;
            version = fields.u32()?;
        }
        if version > NEWEST_VERSION {
            fail!(Unsupported, "{SUBJECT} has the unknown version {version}");
        }
        let _container_id = fields.u64()?;
        if version <= 1 {
            let _package_count = fields.u32()?;
        }
        if version == 0 {
            let _names = array(&mut fields, 1)?;
            let _name_hashes = array(&mut fields, 1)?;
        }

        let raw = RawEntries::parse(&mut fields)?;
        let shape = match version {
            0 => raw.shape_in_engine_4()?,
            _ => Shape::of(version, false),
        };
        let packages = raw.decode(shape)?;
        let editor_parts = match version {
            0 | 1 => Entries::default(),
            _ => RawEntries::parse(&mut fields)?.decode(shape)?,
        };
        Ok(Self {
            version,
            packages,
            editor_parts,
        })
    }
}

impl Entries {
    /// `None` if the package is not listed.
    pub fn imports(&self, package: u64) -> Option<&[u64]> {
        let entry = self.find(package)?;
        Some(&self.imports[entry.start as usize..entry.end as usize])
    }

    pub fn entry(&self, package: u64) -> Result<Option<PackageEntry>> {
        let (Some(found), Some(imports)) = (self.find(package), self.imports(package)) else {
            return Ok(None);
        };
        let position = u64::from(found.number) * self.shape.entry_bytes();
        let mut fields = Cursor::new(&self.bytes, SUBJECT).ahead(position)?;
        let mut entry = PackageEntry {
            imports: imports.into(),
            ..PackageEntry::default()
        };
        if self.shape.has_size {
            entry.size = fields.u64()?;
        }
        if self.shape.has_counts {
            (entry.exports, entry.bundles) = (fields.u32()?, fields.u32()?);
        }
        if self.shape.has_size {
            entry.load_order = fields.u32()?;
        }
        if self.shape.has_shaders {
            let mut hashes = list(fields.ahead(LIST_BYTES)?, 20)?;
            entry.shaders = hashes.take(hashes.remaining())?.as_chunks().0.into();
        }
        Ok(Some(entry))
    }

    #[cfg(any(test, fuzzing))]
    pub fn ids(&self) -> impl Iterator<Item = u64> {
        self.entries.iter().map(|entry| entry.package)
    }

    fn find(&self, package: u64) -> Option<&Entry> {
        let found = self.entries.binary_search_by_key(&package, |it| it.package);
        Some(&self.entries[found.ok()?])
    }
}

impl Shape {
    pub fn of(version: u32, has_short_entries: bool) -> Self {
        Self {
            has_size: version == 0 && !has_short_entries,
            has_counts: version <= 2,
            has_shaders: version >= 1,
        }
    }

    fn import_list_at(self) -> u64 {
        16 * u64::from(self.has_size) + 8 * u64::from(self.has_counts)
    }

    pub fn entry_bytes(self) -> u64 {
        self.import_list_at() + LIST_BYTES + LIST_BYTES * u64::from(self.has_shaders)
    }
}

impl<'a> RawEntries<'a> {
    fn parse(fields: &mut Cursor<'a>) -> Result<Self> {
        Ok(Self {
            ids: array(fields, 8)?,
            bytes: array(fields, 1)?,
        })
    }

    fn count(&self) -> u64 {
        self.ids.remaining() / 8
    }

    /// Some games have shorter entries. The right shape is the one that accounts for every byte.
    fn shape_in_engine_4(&self) -> Result<Shape> {
        for shape in [Shape::of(0, false), Shape::of(0, true)] {
            if self.size_with(shape).ok() == Some(self.bytes.remaining()) {
                return Ok(shape);
            }
        }
        fail!(
            Damaged,
            "{SUBJECT} is damaged or in a game's own format: its entries have no known size"
        )
    }

    fn size_with(&self, shape: Shape) -> Result<u64> {
        let mut size: u64 = 0;
        for number in 0..self.count() {
            let list = self.import_list(number, shape)?;
            size = size.saturating_add(shape.entry_bytes() + list.remaining());
        }
        Ok(size)
    }

    fn import_list(&self, number: u64, shape: Shape) -> Result<Cursor<'a>> {
        let position = number * shape.entry_bytes() + shape.import_list_at();
        list(self.bytes.ahead(position)?, 8)
    }

    fn decode(&self, shape: Shape) -> Result<Entries> {
        let mut store = Entries {
            shape,
            bytes: self.bytes.clone().take(self.bytes.remaining())?.into(),
            ..Entries::default()
        };
        let mut ids = self.ids.clone();
        for number in 0..self.count() {
            let start = store.imports.len() as u32;
            let mut list = self.import_list(number, shape)?;
            while list.remaining() > 0 {
                store.imports.push(list.u64()?);
            }
            if 8 * store.imports.len() as u64 > self.bytes.remaining() {
                fail!(Damaged, "{SUBJECT} is damaged: its import lists overlap");
            }
            store.entries.push(Entry {
                package: ids.u64()?,
                number: number as u32,
                start,
                end: store.imports.len() as u32,
            });
        }
        store.entries.sort_unstable_by_key(|entry| entry.package);
        Ok(store)
    }
}

/// The items of the list that stands at `start`.
fn list(start: Cursor, item_bytes: u64) -> Result<Cursor> {
    let mut fields = start.clone();
    let count = fields.u32()?.into();
    let distance = fields.u32()?.into();
    // The distance of an empty list means nothing.
    let distance = if count == 0 { 0 } else { distance };
    start.ahead(distance)?.records(count, item_bytes)
}

fn array<'a>(fields: &mut Cursor<'a>, item_bytes: u64) -> Result<Cursor<'a>> {
    let count = fields.count()?;
    fields.records(count, item_bytes)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::Bytes;
    use crate::samples::iostore::container_header;

    fn sample(version: u32) -> Vec<u8> {
        container_header(version, &[(30, vec![10, 99]), (10, vec![]), (20, vec![30])])
    }

    #[test]
    fn every_version_gives_each_package_its_imports() {
        for version in 0..=NEWEST_VERSION {
            let packages = ContainerHeader::parse(&sample(version)).unwrap().packages;
            assert_eq!(packages.imports(30), Some(&[10, 99][..]), "{version}");
            assert_eq!(packages.imports(20), Some(&[30][..]), "{version}");
            assert_eq!(packages.imports(10), Some(&[][..]), "{version}");
            assert_eq!(packages.imports(99), None, "{version}");
        }
    }

    #[test]
    fn the_short_entries_of_some_engine_4_games_are_recognised() {
        let start = Bytes::default().u64s(&[1]).u32s(&[1, 0, 0]);
        let ids = start.u32s(&[1]).u64s(&[30]);
        let bytes = ids.u32s(&[32, 5, 5, 2, 8]).u64s(&[10, 20]);
        let packages = ContainerHeader::parse(&bytes.0).unwrap().packages;
        assert_eq!(packages.imports(30), Some(&[10, 20][..]));
    }

    #[test]
    fn lists_that_share_their_bytes_are_refused() {
        let start = Bytes::default().raw(SIGNATURE).u32s(&[3]).u64s(&[1]);
        let ids = start.u32s(&[2]).u64s(&[10, 20]);
        let entries = ids.u32s(&[32 + 80, 10, 32, 0, 0, 10, 16, 0, 0]);
        let refusal = ContainerHeader::parse(&entries.zeros(80 + 8).0).err();
        assert!(refusal.unwrap().to_string().contains("overlap"));
    }

    #[test]
    fn a_later_version_is_refused_by_its_number() {
        let refusal = ContainerHeader::parse(&sample(6)).err().unwrap();
        assert!(refusal.to_string().contains("unknown version 6"));
    }

    #[test]
    fn it_withstands_mutation() {
        let exercise = crate::fuzzing::container_header;
        crate::mutation::withstands("container_header", exercise, &[0, 1, 5].map(sample));
    }
}
