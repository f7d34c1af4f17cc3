//! The main index. Up to version 9 it lists paths with their entries. From version 10 it holds
//! only the entries, and a directory index has the paths.

use std::collections::HashMap;

use super::entry::Record;
use super::layout::{Digest, PakLayout};
use super::region::Region;
use super::{Footer, data_key, directory};
use crate::archive::{Member, Table};
use crate::base::cursor::Cursor;
use crate::base::error::{Error, Kind, Result, error, fail};
use crate::base::{limits, threads};
use crate::codec::Key;
use crate::formats::ReadOptions;
use crate::formats::unreal::text::ReadFString;
use crate::source::Source;

/// The shortest full record, that of version 2.
const LEAST_RECORD: u64 = 48;
const LEAST_ENCODED_RECORD: u64 = 12;
/// An index of this many bytes is hashed while it is being parsed.
const WORTH_A_THREAD: usize = 1 << 20;
/// An encoded entry with more blocks than this is kept once, however many names lead to it.
const FEW_BLOCKS: usize = 4;

pub fn read(source: &Source, footer: &Footer, options: &ReadOptions) -> Result<Table> {
    if footer.frozen {
        fail!(
            Unsupported,
            "the index is frozen, a dump of engine 4.25's memory that pakfs cannot read"
        );
    }
    limits::check_table(footer.index.size)?;
    let key = match footer.encrypted_index {
        true => Some(footer.index.choose_key(source, options)?),
        false => None,
    };
    check_count_early(source, &footer.index, key)?;
    let bytes = footer.index.load_unchecked(source, key)?;

    let reader = Reader::new(source, footer, options, key);
    // A later index points to others, which must not be fetched on the word of damaged bytes.
    let mut table = if footer.version >= 10 || bytes.len() < WORTH_A_THREAD {
        footer.index.check_hash(&bytes)?;
        reader.read(&bytes)?
    } else {
        let (hash_check, table) =
            threads::join(|| footer.index.check_hash(&bytes), || reader.read(&bytes));
        hash_check?;
        table?
    };
    match key {
        Some(key) => table.contents.use_proven_key(key),
        None => data_key::choose(&mut table, options)?,
    }
    Ok(table)
}

/// Refuses too many entries before their index is read into memory.
fn check_count_early(source: &Source, index: &Region, key: Option<Key>) -> Result<()> {
    if index.size < limits::ENTRIES * LEAST_ENCODED_RECORD {
        return Ok(());
    }
    let start = index.peek(source, key, 64 << 10)?;
    let mut start = Cursor::new(&start, "the index");
    match start.fstring().and_then(|_mount_point| start.count()) {
        Ok(count) => limits::check_entries(count),
        // Anything else that is wrong here is for the hash to find.
        Err(_) => Ok(()),
    }
}

/// A record that has passed its checks.
#[derive(Clone)]
enum Entry {
    File(Member, Digest),
    Deletion,
}

struct Reader<'a> {
    source: &'a Source,
    footer: &'a Footer,
    options: &'a ReadOptions,
    key: Option<Key>,
    table: Table,
    layout: PakLayout,
    /// The mount point's number in the table.
    mount_point: u32,
    /// Whether a hash vouches for all that is being parsed.
    is_hashed: bool,
}

/// The main index of version 10 and up.
struct EntryStore<'a> {
    is_empty: bool,
    hash_index: Option<Region>,
    directory_index: Option<Region>,
    encoded: Cursor<'a>,
    /// The entries that the encoding cannot express.
    plain: Vec<Result<Entry>>,
}

impl<'a> Reader<'a> {
    fn new(
        source: &'a Source,
        footer: &'a Footer,
        options: &'a ReadOptions,
        key: Option<Key>,
    ) -> Self {
        let mut table = Table::new(footer.describe(), source, options.salvage);
        table.contents.codecs.clone_from(&footer.codecs);
        Self {
            source,
            footer,
            options,
            key,
            table,
            layout: PakLayout::default(),
            mount_point: Table::TOP,
            is_hashed: footer.index.has_hash(),
        }
    }

    fn read(mut self, bytes: &[u8]) -> Result<Table> {
        let outcome = self.read_entries(Cursor::new(bytes, "the index"));
        let outcome = outcome.map_err(|error| self.reword(error));
        self.layout.shrink_to_fit();
        self.table.contents.layout = Box::new(self.layout);
        self.table.finish(outcome)
    }

    /// An index whose hash matches is as its packer wrote it, so a fault in it is not damage.
    #[cold]
    fn reword(&self, error: Error) -> Error {
        match error.detail() {
            Some(detail) if self.is_hashed && error.kind == Kind::Damaged => error!(
                Damaged,
                "the index is whole, as its SHA-1 shows, but is not laid out as in Unreal pak version {}: \
                 probably a game's own format ({detail})",
                self.footer.version
            ),
            _ => error,
        }
    }

    fn read_entries(&mut self, mut index: Cursor) -> Result<()> {
        let mount_point = index.fstring()?;
        self.mount_point = self.table.add_prefix(Table::TOP, &mount_point)?;
        self.table.contents.description.mount_point = Some(mount_point.into_owned());
        if self.footer.version < 10 {
            return self.read_list(index);
        }
        let store = self.read_store(index)?;
        self.read_directory_index(store)
    }

    fn read_list(&mut self, mut index: Cursor) -> Result<()> {
        let count = index.count()?;
        limits::check_claim(count, 4 + LEAST_RECORD, index.remaining())?;
        self.table.reserve(count);
        for _ in 0..count {
            let path = index.fstring()?;
            let record = Record::parse(&mut index, self.footer)?;
            let entry = self.check(record);
            self.add(self.mount_point, &path, entry)?;
        }
        Ok(())
    }

    fn read_store<'i>(&mut self, mut index: Cursor<'i>) -> Result<EntryStore<'i>> {
        let count_hint = index.u32()?;
        let _path_hash_seed = index.u64()?;
        let hash_index = optional_region(&mut index, "the path hash index")?;
        let directory_index = optional_region(&mut index, "the directory index")?;
        let encoded_len = index.count()?;
        let encoded = Cursor::new(index.take(encoded_len)?, "its entry");

        let plain_count = index.count()?;
        limits::check_claim(plain_count, LEAST_RECORD, index.remaining())?;
        let mut records = Vec::new();
        for _ in 0..plain_count {
            records.push(Record::parse(&mut index, self.footer)?);
        }
        if self.footer.uses_nonces() {
            for record in &mut records {
                record.nonce = Some(index.array()?);
            }
        }
        self.table
            .reserve(u64::from(count_hint).min(encoded_len / LEAST_ENCODED_RECORD));
        Ok(EntryStore {
            is_empty: count_hint == 0 && encoded_len == 0 && plain_count == 0,
            hash_index,
            directory_index,
            encoded,
            plain: records
                .into_iter()
                .map(|record| self.check(record))
                .collect(),
        })
    }

    fn read_directory_index(&mut self, mut store: EntryStore) -> Result<()> {
        let Some(mut region) = store.directory_index.take() else {
            if store.is_empty {
                return Ok(());
            }
            fail!(
                Unsupported,
                "the pak has no directory index, so the names of its files are not in it"
            );
        };
        limits::check_table(self.footer.index.size.saturating_add(region.size))?;
        region.nonce = self.footer.directory_nonce;
        let bytes = region.load(self.source, self.key)?;
        self.is_hashed &= region.has_hash();

        // Only the engine uses this one, so it is read only to be verified.
        if let Some(hash_index) = &mut store.hash_index
            && self.options.check_unused_parts
        {
            hash_index.nonce = self.footer.hash_index_nonce;
            hash_index.load(self.source, self.key)?;
        }

        let mut visitor = NameVisitor {
            folder: self.mount_point,
            blocks_left: store.encoded.remaining() + bytes.len() as u64,
            long_entries: HashMap::new(),
            store,
            reader: self,
        };
        directory::walk(&bytes, &mut visitor)
    }

    #[inline]
    fn check(&mut self, record: Record) -> Result<Entry> {
        if record.deleted {
            return Ok(Entry::Deletion);
        }
        let digest = record.digest;
        let member = record.into_member(&mut self.layout, self.source.len())?;
        Ok(Entry::File(member, digest))
    }

    #[inline]
    fn add(&mut self, folder: u32, path: &str, entry: Result<Entry>) -> Result<()> {
        match entry {
            Ok(Entry::Deletion) => self.table.add_deletion(folder, path)?,
            Ok(Entry::File(member, digest)) => {
                let is_added = self.table.add_file(folder, path, Ok(member))?;
                if is_added {
                    self.layout.digests.push(digest);
                }
            }
            Err(fault) => {
                let fault = self.reword(fault);
                self.table.add_file(folder, path, Err(fault))?;
            }
        }
        Ok(())
    }
}

fn optional_region(index: &mut Cursor, subject: &'static str) -> Result<Option<Region>> {
    let is_present = index.u32()? != 0;
    is_present
        .then(|| Region::parse(index, subject))
        .transpose()
}

/// Joins each name of the directory index to its entry in the store.
struct NameVisitor<'r, 'a> {
    reader: &'r mut Reader<'a>,
    store: EntryStore<'r>,
    folder: u32,
    /// By location. Names may share an entry, and must not each pay for its long list of blocks.
    long_entries: HashMap<i32, Result<Entry>>,
    /// Entries that overlap could claim more blocks in all than the index has bytes.
    blocks_left: u64,
}

impl directory::Visitor for NameVisitor<'_, '_> {
    fn folder(&mut self, path: &str) -> Result<()> {
        self.folder = self
            .reader
            .table
            .add_prefix(self.reader.mount_point, path)?;
        Ok(())
    }

    #[inline]
    fn file(&mut self, name: &str, location: i32) -> Result<()> {
        let entry = match location {
            i32::MIN | i32::MAX => Ok(Entry::Deletion),
            ..0 => self.plain_entry(location),
            _ => self.encoded_entry(location)?,
        };
        self.reader.add(self.folder, name, entry)
    }
}

impl NameVisitor<'_, '_> {
    fn plain_entry(&self, location: i32) -> Result<Entry> {
        let number = (-location - 1) as usize;
        match self.store.plain.get(number) {
            Some(entry) => entry.clone(),
            None => Err(Error::damaged(
                "the index is damaged",
                format!("it has no entry at location {location}"),
            )),
        }
    }

    /// The outer error ends the walk, and the inner one costs only this file.
    #[inline]
    fn encoded_entry(&mut self, location: i32) -> Result<Result<Entry>> {
        if let Some(known) = self.long_entries.get(&location) {
            return Ok(known.clone());
        }
        let fields = self.store.encoded.ahead(location as u64);
        let record = match fields.and_then(|fields| Record::decode(fields, self.reader.footer)) {
            Ok(record) => record,
            Err(fault) => return Ok(Err(fault)),
        };
        if record.blocks.len() <= FEW_BLOCKS {
            return Ok(self.reader.check(record));
        }
        let Some(left) = self.blocks_left.checked_sub(record.blocks.len() as u64) else {
            return Err(Error::damaged(
                "the index is damaged",
                "its entries overlap",
            ));
        };
        self.blocks_left = left;
        let entry = self.reader.check(record);
        self.long_entries.insert(location, entry.clone());
        Ok(entry)
    }
}
