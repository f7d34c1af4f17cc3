//! The chunk in which a container lists its packages, and the packages that each imports.

use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};

/// Engine 4 has none, and no version.
const SIGNATURE: &[u8] = b"nCoI";
const NEWEST_VERSION: u32 = 5;
const SUBJECT: &str = "the container header";

pub struct ContainerHeader {
    pub packages: ImportLists,
    /// The parts of packages that only the editor loads.
    pub editor_parts: ImportLists,
}

/// Packages and their imports, all by id.
#[derive(Default)]
pub struct ImportLists {
    /// In the order of their ids.
    entries: Vec<Entry>,
    imports: Vec<u64>,
}

struct Entry {
    package: u64,
    /// A range of [`ImportLists::imports`].
    start: u32,
    end: u32,
}

/// How one version lays out the entry of a package.
#[derive(Clone, Copy)]
struct Shape {
    entry_bytes: u64,
    import_list_at: u64,
}

/// The lists as they lie in the chunk. The engine calls them store entries.
struct RawImportLists<'a> {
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

        let raw = RawImportLists::parse(&mut fields)?;
        let shape = match version {
            0 => raw.shape_in_engine_4()?,
            1 | 2 => Shape::new(24, 8),
            _ => Shape::new(16, 0),
        };
        let packages = raw.decode(shape)?;
        let editor_parts = match version {
            0 | 1 => ImportLists::default(),
            _ => RawImportLists::parse(&mut fields)?.decode(shape)?,
        };
        Ok(Self {
            packages,
            editor_parts,
        })
    }
}

impl ImportLists {
    /// `None` if the package is not listed.
    pub fn imports(&self, package: u64) -> Option<&[u64]> {
        let found = self.entries.binary_search_by_key(&package, |it| it.package);
        let entry = &self.entries[found.ok()?];
        Some(&self.imports[entry.start as usize..entry.end as usize])
    }
}

impl Shape {
    fn new(entry_bytes: u64, import_list_at: u64) -> Self {
        Self {
            entry_bytes,
            import_list_at,
        }
    }
}

impl<'a> RawImportLists<'a> {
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
        for shape in [Shape::new(32, 24), Shape::new(16, 8)] {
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
            size = size.saturating_add(shape.entry_bytes + list.remaining());
        }
        Ok(size)
    }

    fn import_list(&self, number: u64, shape: Shape) -> Result<Cursor<'a>> {
        let position = number * shape.entry_bytes + shape.import_list_at;
        let list = self.bytes.ahead(position)?;
        let mut fields = list.clone();
        let count = fields.u32()?.into();
        let distance = fields.u32()?.into();
        // The distance of an empty list means nothing.
        let distance = if count == 0 { 0 } else { distance };
        list.ahead(distance)?.records(count, 8)
    }

    fn decode(&self, shape: Shape) -> Result<ImportLists> {
        let mut store = ImportLists::default();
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
                start,
                end: store.imports.len() as u32,
            });
        }
        store.entries.sort_unstable_by_key(|entry| entry.package);
        Ok(store)
    }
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
