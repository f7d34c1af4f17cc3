//! From a `.utoc` to a table of members: the chunks that have a path, and then the others.

use super::container::{ChunkPlace, Container};
use super::directory::{self, DirectoryIndex, Visitor};
use super::header::{Encryption, Header, check_length};
use super::key;
use super::partitions::Partitions;
use crate::archive::{Description, Member, Table};
use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};
use crate::codec::Codec;
use crate::formats::ReadOptions;
use crate::formats::unreal::pak::key_guid_detail;
use crate::source::Source;

/// The name that programs know the format by.
pub const NAME: &str = "iostore";

/// The folder of the chunks without a path. It has a folder for each container.
pub const PATHLESS_FOLDER: &str = ".iostore";

/// Chunks may share a block this often on average, and in a small table more often.
const USES_OF_A_BLOCK: u64 = 16;
const SPARE_USES: u64 = 1 << 24;

pub fn read(source: &Source, options: &ReadOptions) -> Result<Table> {
    let header = Header::read(source)?;
    let sections = header.sections(source, options.salvage)?;
    let completeness = check_length(source, sections.metas.end);
    if let Some(remote) = source.remote() {
        // All of it, so that one request does for every section, and the hashes are there offline.
        remote.fetch(0..sections.metas.end.min(source.len()))?;
    }
    let mut table = Table::new(describe(&header), source, options.salvage);
    let partitions = Partitions::open(source, &header, options.salvage, &mut table.contents.parts)?;
    let container = Container::load(source, header, sections, partitions)?;
    table.contents.codecs.extend(read_codecs(&container)?);

    let places = container.read_section(&container.sections.places)?;
    let places = places.as_chunks().0;
    let mut index = container.read_section(&container.sections.directory_index)?;
    if container.header.encryption != Encryption::None {
        key::unlock(&container, places, options, &mut table.contents, &mut index)?;
    }

    // Only a sound index shows that the file lost its end, and not that a count in the header is wrong.
    if completeness.is_err() && DirectoryIndex::parse(&index).is_err() {
        completeness.clone()?;
    }

    table.reserve(places.len() as u64);
    let mut reader = Reader {
        table: &mut table,
        container: &container,
        places,
        is_added: vec![false; places.len()],
        blocks_left: USES_OF_A_BLOCK * u64::from(container.header.blocks) + SPARE_USES,
    };
    // Where the index is damaged, salvaging still serves the remaining chunks by their ids.
    let with_paths = reader.add_chunks_with_paths(&index);
    let without_paths = reader.add_chunks_without_paths(&source.location.stem());
    table.contents.layout = Box::new(container);
    table.finish(with_paths.and(without_paths).and(completeness))
}

pub fn describe(header: &Header) -> Description {
    let mut description = Description::new(NAME, Some(header.version.into()));
    description.index_encrypted = header.encryption != Encryption::None && header.index_bytes > 0;
    if header.encryption != Encryption::None {
        description.details.push(key_guid_detail(&header.key_guid));
    }
    description
}

fn read_codecs(container: &Container) -> Result<Vec<Codec>> {
    let bytes = container.read_section(&container.sections.method_names)?;
    let mut names = Cursor::new(&bytes, "the table");
    let mut codecs = Vec::new();
    while names.remaining() > 0 {
        let name = names.padded(container.header.method_name_bytes)?;
        codecs.push(Codec::named(&String::from_utf8_lossy(name)));
    }
    Ok(codecs)
}

struct Reader<'a> {
    table: &'a mut Table,
    container: &'a Container,
    places: &'a [[u8; 10]],
    is_added: Vec<bool>,
    /// Chunks may share blocks, and without a bound each could make us check all of them.
    blocks_left: u64,
}

impl Reader<'_> {
    fn add_chunks_with_paths(&mut self, index: &[u8]) -> Result<()> {
        if index.is_empty() {
            return Ok(());
        }
        let index = DirectoryIndex::parse(index)?;
        self.table.contents.description.mount_point = Some(index.mount_point.to_string());
        let top = self.table.add_prefix(Table::TOP, &index.mount_point)?;
        index.walk(top, self)
    }

    fn add_chunks_without_paths(&mut self, stem: &str) -> Result<()> {
        if !self.is_added.contains(&false) {
            return Ok(());
        }
        let ids = self.container.read_ids()?;
        let path = format!("{PATHLESS_FOLDER}/{stem}");
        let folder = self.table.add_prefix(Table::TOP, &path)?;
        let mut name = String::new();
        for chunk in 0..self.container.header.chunks {
            if !self.is_added[chunk as usize] {
                ids.of(chunk).write_file_name(ids.numbering, &mut name);
                self.file(folder, &name, chunk)?;
            }
        }
        Ok(())
    }

    /// Checks each block of a chunk, and sums them up.
    #[inline]
    fn member(&mut self, chunk: u32) -> Result<Member> {
        let Some(place) = self.places.get(chunk as usize).map(ChunkPlace::decode) else {
            return Err(directory::damaged(
                "it names a chunk that is not in the table",
            ));
        };
        self.is_added[chunk as usize] = true;
        let mut member = Member {
            offset: place.offset,
            size: place.size,
            detail: chunk,
            encrypted: self.container.header.encryption != Encryption::None,
            ..Member::default()
        };
        let codecs = &self.table.contents.codecs;
        for number in self.container.blocks_of(place) {
            let Some(blocks_left) = self.blocks_left.checked_sub(1) else {
                fail!(Damaged, "the table is damaged: its chunks overlap");
            };
            self.blocks_left = blocks_left;
            let block = self.container.block_at(number)?;
            member.stored += block.extent.len;
            member.part = block.extent.part;
            if block.codec == member.codec {
                continue;
            }
            // A chunk may mix codecs. It is listed under the first, or under an unsupported one, so
            // that the warning about that codec counts it.
            match codecs.get(usize::from(block.codec)) {
                None => fail!(
                    Damaged,
                    "the table is damaged: a block has the method {}, which it does not name",
                    block.codec
                ),
                Some(codec) if member.codec == 0 || !codec.is_supported() => {
                    member.codec = block.codec
                }
                Some(_) => {}
            }
        }
        Ok(member)
    }
}

impl Visitor for Reader<'_> {
    fn folder(&mut self, parent: u32, name: &str) -> Result<u32> {
        self.table.add_prefix(parent, name)
    }

    #[inline]
    fn file(&mut self, parent: u32, name: &str, chunk: u32) -> Result<()> {
        let member = self.member(chunk);
        self.table.add_checked_file(parent, name, member)?;
        Ok(())
    }
}
