//! From the entries of an LSPK archive to a table, with its other parts opened.

use std::collections::BTreeMap;

use super::entries::{Entries, Entry};
use super::header::Header;
use super::parts;
use crate::archive::{
    Archive, Checksum, Contents, Coverage, Description, Encryption, Extent, Layout, Member, Place,
    Stream, Table,
};
use crate::base::error::{Result, error, fail};
use crate::base::names::is_separator;
use crate::base::text::strip_suffix;
use crate::codec::Codec;
use crate::source::Source;

/// The frame of a solid archive starts with a header that belongs to no member.
const FRAME_HEADER_BYTES: u64 = 7;

pub fn read(source: &Source, salvage: bool) -> Result<Table> {
    let header = Header::read(source)?;
    let entries = Entries::read(source, &header)?;
    let mut description = Description::new("larian", Some(header.version));
    let priority = header.priority.to_string();
    description.details.push(("priority", priority));
    let mut reader = Reader {
        table: Table::new(description, source, salvage),
        source,
        header: &header,
        parts: BTreeMap::from([(0, Ok(0))]),
        layout: LarianLayout {
            priority: header.priority,
            ..LarianLayout::default()
        },
        solid_size: 0,
    };
    for (number, entry) in entries.iter().enumerate() {
        if !reader.add(&entry?)? {
            reader.layout.other_entries.push(number);
        }
    }
    if header.is_solid() {
        reader.layout.frame = solid_frame(&entries, &reader)?;
    }
    reader.table.contents.layout = Box::new(reader.layout);
    reader.table.finish(Ok(()))
}

/// `None` for an archive of another format.
pub fn layout_of(archive: &Archive) -> Option<&LarianLayout> {
    archive.contents.layout_as()
}

/// The very bytes of each member's path. None, for an archive of another format.
pub fn stored_paths(archive: &Archive) -> Result<Vec<Vec<u8>>> {
    let Some(layout) = layout_of(archive) else {
        return Ok(Vec::new());
    };
    let entries = Entries::read(&archive.source, &Header::read(&archive.source)?)?;
    let mut paths = Vec::new();
    for (number, entry) in entries.iter().enumerate() {
        if layout.other_entries.binary_search(&number).is_err() {
            paths.push(entry?.stored_path.to_vec());
        }
    }
    Ok(paths)
}

struct Reader<'a> {
    table: Table,
    source: &'a Source,
    header: &'a Header,
    /// For each part that an entry has named, its number in the table, or why it has none.
    parts: BTreeMap<u32, Result<u16>>,
    layout: LarianLayout,
    /// The sizes of a solid archive's members so far.
    solid_size: u64,
}

impl Reader<'_> {
    /// Tells whether the entry became a member.
    fn add(&mut self, entry: &Entry) -> Result<bool> {
        if entry.is_deletion() {
            self.table.add_deletion(Table::TOP, &entry.path())?;
            return Ok(false);
        }
        let member = self.member(entry);
        let path = entry.path();
        let index = self.table.contents.members.len() as u32;
        let is_added = self.table.add_file(Table::TOP, &path, member)?;
        if is_added && let Some(folder) = module_folder(&path) {
            self.layout.modules.push((folder.to_owned(), index));
        }
        self.layout.has_crcs |= entry.crc != 0;
        if self.header.is_solid() {
            if is_added {
                self.layout.solid_starts.push(self.solid_size);
            }
            self.solid_size = self.solid_size.saturating_add(entry.size);
        }
        Ok(is_added)
    }

    fn member(&mut self, entry: &Entry) -> Result<Member> {
        let codec = if self.header.is_solid() {
            Codec::Lz4
        } else {
            entry.codec()
        };
        let size = match codec {
            Codec::None => entry.stored,
            _ => entry.size,
        };
        Ok(Member {
            offset: self.offset_of(entry),
            size,
            stored: entry.stored,
            detail: entry.crc,
            // An empty file needs no part.
            part: if size > 0 { self.part(entry.part)? } else { 0 },
            codec: self.codec_number(codec),
            encrypted: false,
        })
    }

    fn offset_of(&self, entry: &Entry) -> u64 {
        match entry.part {
            0 => entry.offset.saturating_add(self.header.data_offset),
            _ => entry.offset,
        }
    }

    /// An entry has four bits for its codec, so the numbers cannot run out.
    fn codec_number(&mut self, codec: Codec) -> u8 {
        let codecs = &mut self.table.contents.codecs;
        if let Some(number) = codecs.iter().position(|known| *known == codec) {
            return number as u8;
        }
        codecs.push(codec);
        (codecs.len() - 1) as u8
    }

    fn part(&mut self, number: u32) -> Result<u16> {
        if let Some(known) = self.parts.get(&number) {
            return known.clone();
        }
        let opened = self.open_part(number);
        self.parts.insert(number, opened.clone());
        opened
    }

    fn open_part(&mut self, number: u32) -> Result<u16> {
        let Ok(number) = u16::try_from(number) else {
            fail!(Damaged, "its entry is damaged: it names part {number}");
        };
        let name = parts::name(&self.source.location.file_name(), number);
        let part = self.source.sibling(&name)?;
        let part =
            part.ok_or_else(|| error!(Damaged, "it lies in the part {name}, which is missing"))?;
        let parts = &mut self.table.contents.parts;
        parts.push(part);
        Ok((parts.len() - 1) as u16)
    }
}

/// Gives `NAME` for the path `Mods/NAME/meta.lsx`, which makes an archive a module.
pub fn module_folder(path: &str) -> Option<&str> {
    let folders = strip_suffix(path, "meta.lsx")?.strip_suffix(is_separator)?;
    let (top, name) = folders.split_once(is_separator)?;
    (top.eq_ignore_ascii_case("mods") && !name.contains(is_separator)).then_some(name)
}

/// The one LZ4 frame that holds all members of a solid archive, in the order of the table.
fn solid_frame(entries: &Entries, reader: &Reader) -> Result<Option<Stream>> {
    let mut first = u64::MAX;
    let mut end = 0;
    for entry in entries.iter() {
        let entry = entry?;
        if entry.is_deletion() || entry.stored == 0 {
            continue;
        }
        if entry.part != 0 {
            fail!(
                Unsupported,
                "this Larian archive is solid and also in parts, which pakfs does not read"
            );
        }
        let offset = reader.offset_of(&entry);
        first = first.min(offset);
        end = end.max(offset.saturating_add(entry.stored));
    }
    if reader.solid_size == 0 {
        return Ok(None);
    }
    let end = end.min(reader.source.len());
    if first < FRAME_HEADER_BYTES || first >= end {
        fail!(
            Damaged,
            "the Larian table is damaged: the archive is solid, but has no room for its LZ4 frame"
        );
    }
    let offset = first - FRAME_HEADER_BYTES;
    Ok(Some(Stream {
        extent: Extent {
            part: 0,
            offset,
            len: end - offset,
            encryption: Encryption::None,
        },
        codec: Codec::Lz4,
        size: reader.solid_size,
    }))
}

/// A member's `detail` is the CRC-32 of its stored bytes, or 0.
#[derive(Default)]
pub struct LarianLayout {
    /// The header's priority, which the load order goes by.
    pub priority: u8,
    /// The folder of each module in the archive, and the index of its `meta.lsx`.
    pub modules: Vec<(String, u32)>,
    /// The numbers of the entries that are deletions, or were lost in salvaging.
    other_entries: Vec<usize>,
    has_crcs: bool,
    frame: Option<Stream>,
    /// Where each member starts in what the frame decodes to.
    solid_starts: Vec<u64>,
}

impl Layout for LarianLayout {
    fn place(&self, contents: &Contents, index: u32) -> Result<Place> {
        let Some(frame) = &self.frame else {
            let extent = contents.member(index).extent();
            return Place::of_one_run(contents, index, extent);
        };
        Ok(Place::Stream {
            stream: frame.clone(),
            skip: self.solid_starts[index as usize],
        })
    }

    fn checksums(&self, contents: &Contents, index: u32) -> Result<Vec<Checksum>> {
        match contents.member(index).detail {
            0 => Ok(Vec::new()),
            crc => Ok(vec![Checksum::crc32(crc, Coverage::StoredBytes)]),
        }
    }

    fn has_checksums(&self) -> bool {
        self.has_crcs
    }

    fn solid_offset(&self, index: u32) -> u64 {
        self.solid_starts.get(index as usize).copied().unwrap_or(0)
    }
}
