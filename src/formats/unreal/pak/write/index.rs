//! The index and the footer, which end a pak.

use std::collections::{BTreeMap, HashMap};

use sha1::{Digest, Sha1};

use super::entry::Entry;
use super::version::PakVersion;
use crate::base::error::Result;
use crate::base::limits;
use crate::formats::packing::{Output, name};
use crate::formats::unreal::pak::footer::{MAGIC, METHOD_NAME};
use crate::formats::unreal::text::put_fstring;

/// The engine takes whatever seed the index gives. A fixed one makes packing repeatable.
const PATH_HASH_SEED: u64 = 0;
const DELETED_LOCATION: i32 = i32::MIN;
/// A flag, an offset, a size and a SHA-1.
const REFERENCE_LEN: usize = 4 + 8 + 8 + 20;

pub struct Index<'a> {
    pub version: PakVersion,
    pub mount_point: &'a str,
    pub names_zlib: bool,
    /// Each with its path from the mount point.
    pub entries: Vec<(&'a str, Entry)>,
}

impl Index<'_> {
    pub fn write(&self, output: &mut Output) -> Result<()> {
        let offset = output.position();
        let mut main = Vec::new();
        match self.mount_point {
            // Unlike an empty FString, an empty mount point keeps its NUL.
            "" => main.extend([1, 0, 0, 0, 0]),
            text => put_fstring(&mut main, text),
        }
        add_count(&mut main, self.entries.len());

        let mut secondary = Vec::new();
        if self.version < PakVersion::PATH_HASH_INDEX {
            self.add_records(&mut main);
        } else {
            secondary = self.add_store(&mut main, offset);
        }
        limits::check_table((main.len() + secondary.len()) as u64)?;

        output.append(&main)?;
        output.append(&secondary)?;
        output.append(&self.footer(offset, &main))
    }

    fn add_records(&self, main: &mut Vec<u8>) {
        for (path, entry) in &self.entries {
            put_fstring(main, path);
            main.extend(entry.record(self.version));
        }
    }

    /// Ends the main index of version 10 and up, and gives the two indexes that follow it.
    fn add_store(&self, main: &mut Vec<u8>, main_offset: u64) -> Vec<u8> {
        let store = EncodedEntries::of(self);
        let hashes = self.path_hash_index(&store.locations);
        let directories = self.directory_index(&store.locations);
        let store = store.into_bytes();

        main.extend(PATH_HASH_SEED.to_le_bytes());
        let main_len = main.len() + 2 * REFERENCE_LEN + store.len();
        let mut offset = main_offset + main_len as u64;
        for index in [&hashes, &directories] {
            let is_present = 1_u32;
            main.extend(is_present.to_le_bytes());
            add_region(main, offset, index);
            offset += index.len() as u64;
        }
        main.extend(store);
        [hashes, directories].concat()
    }

    fn path_hash_index(&self, locations: &[i32]) -> Vec<u8> {
        let mut index = Vec::new();
        add_count(&mut index, self.entries.len());
        for ((path, _), location) in self.entries.iter().zip(locations) {
            index.extend(path_hash(path, PATH_HASH_SEED, self.version).to_le_bytes());
            index.extend(location.to_le_bytes());
        }
        // Then come the directories that a game keeps when it drops the full list: none.
        add_count(&mut index, 0);
        index
    }

    fn directory_index(&self, locations: &[i32]) -> Vec<u8> {
        let mut directories: BTreeMap<&str, Vec<(&str, i32)>> = BTreeMap::new();
        // The engine's map of directories ignores case, so each may have only one spelling.
        let mut spellings: HashMap<String, &str> = HashMap::new();
        for ((path, _), &location) in self.entries.iter().zip(locations) {
            // The engine lists every directory on the way, with or without files.
            let mut files = directories.entry("/").or_default();
            for (slash, _) in path.match_indices('/') {
                let directory = &path[..=slash];
                let spelling = spellings
                    .entry(directory.to_lowercase())
                    .or_insert(directory);
                files = directories.entry(spelling).or_default();
            }
            files.push((name(path), location));
        }

        let mut index = Vec::new();
        add_count(&mut index, directories.len());
        for (directory, files) in directories {
            put_fstring(&mut index, directory);
            add_count(&mut index, files.len());
            for (name, location) in files {
                put_fstring(&mut index, name);
                index.extend(location.to_le_bytes());
            }
        }
        index
    }

    fn footer(&self, index_offset: u64, index: &[u8]) -> Vec<u8> {
        let mut footer = Vec::new();
        if self.version >= PakVersion::KEY_GUID {
            footer.extend([0; 16]);
        }
        if self.version >= PakVersion::ENCRYPTED_INDEX {
            let is_encrypted = false;
            footer.push(is_encrypted.into());
        }
        footer.extend(MAGIC);
        footer.extend(self.version.number().to_le_bytes());
        add_region(&mut footer, index_offset, index);
        if self.version == PakVersion::V9 {
            let is_frozen = false;
            footer.push(is_frozen.into());
        }
        let mut methods = Vec::new();
        if self.names_zlib {
            methods.extend(b"Zlib");
        }
        methods.resize(self.version.method_slots() * METHOD_NAME as usize, 0);
        footer.extend(methods);
        footer
    }
}

/// The entries as version 10 and up keep them, apart from their paths.
#[derive(Default)]
struct EncodedEntries {
    encoded: Vec<u8>,
    /// The full records of those that cannot be encoded.
    records: Vec<Vec<u8>>,
    /// For each entry, an offset in `encoded`, or a number in `records` counted down from -1.
    locations: Vec<i32>,
}

impl EncodedEntries {
    fn of(index: &Index) -> Self {
        let mut store = Self::default();
        for (_, entry) in &index.entries {
            if entry.is_deletion {
                store.locations.push(DELETED_LOCATION);
            } else if let Some(encoded) = entry.encoded() {
                store.locations.push(store.encoded.len() as i32);
                store.encoded.extend(encoded);
            } else {
                store.records.push(entry.record(index.version));
                store.locations.push(-(store.records.len() as i32));
            }
        }
        store
    }

    fn into_bytes(self) -> Vec<u8> {
        let mut bytes = Vec::new();
        add_count(&mut bytes, self.encoded.len());
        bytes.extend(self.encoded);
        add_count(&mut bytes, self.records.len());
        bytes.extend(self.records.concat());
        bytes
    }
}

/// FNV-1a of the path in UTF-16. The engine lowers the case of ASCII letters only.
fn path_hash(path: &str, seed: u64, version: PakVersion) -> u64 {
    const BASIS: u64 = 0xCBF2_9CE4_8422_2325;
    const PRIME: u64 = 0x100_0000_01B3;
    // The engine had the two swapped in version 10, and still reads that version so.
    let (basis, prime) = match version {
        PakVersion::V10 => (PRIME, BASIS),
        _ => (BASIS, PRIME),
    };
    let mut hash = basis.wrapping_add(seed);
    for unit in path.to_ascii_lowercase().encode_utf16() {
        for byte in unit.to_le_bytes() {
            hash = (hash ^ u64::from(byte)).wrapping_mul(prime);
        }
    }
    hash
}

/// Says where an index is, and what it must hash to.
fn add_region(bytes: &mut Vec<u8>, offset: u64, index: &[u8]) {
    bytes.extend(offset.to_le_bytes());
    bytes.extend((index.len() as u64).to_le_bytes());
    bytes.extend(Sha1::digest(index));
}

fn add_count(bytes: &mut Vec<u8>, count: usize) {
    bytes.extend((count as u32).to_le_bytes());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_hash_as_in_the_engine() {
        // The seed and the hash of version 11 are as UnrealPak 4.27 wrote them.
        let hash = |version| path_hash("Directory/nested.txt", 0x205C_5A7D, version);
        assert_eq!(hash(PakVersion::V11), 0xF778_C4CF_A568_9E1F);
        assert_eq!(hash(PakVersion::V10), 0x975F_5D1E_732C_976D);
        let hash = |path| path_hash(path, 0, PakVersion::V11);
        assert_ne!(hash("Я"), hash("я"));
    }

    #[test]
    fn a_file_of_65536_blocks_gets_a_full_record_and_a_deletion_gets_none() {
        let with_blocks = |count| Entry {
            block_lens: vec![1; count],
            ..Entry::default()
        };
        let store = EncodedEntries::of(&Index {
            version: PakVersion::V11,
            mount_point: "",
            names_zlib: true,
            entries: vec![
                ("a", with_blocks(1)),
                ("b", with_blocks(65_536)),
                ("c", Entry::deletion()),
                ("d", with_blocks(65_535)),
            ],
        });
        assert_eq!(store.locations, [0, -1, i32::MIN, 16]);
        assert_eq!(store.records.len(), 1);
    }
}
