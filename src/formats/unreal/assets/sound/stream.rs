//! Finding a sound's encoded stream, which is one payload or is cut into chunks.

use std::ops::Range;

use crate::archive::Archive;
use crate::base::error::{Result, fail};
use crate::formats::unreal::assets::asset::Asset;
use crate::formats::unreal::assets::bulk::Bulk;
use crate::formats::unreal::assets::reader::{Reader, words};
use crate::formats::view::{Joined, View};
use crate::formats::{FileRange, Files};

/// How the names of the engine's audio formats begin. Settings may be appended.
const FORMAT_NAMES: [&str; 6] = ["OGG", "OPUS", "ADPCM", "PCM", "BINKA", "RADA"];
/// Chunks are 256 KiB as a rule, so this is far more than the largest view needs.
pub const MAX_CHUNKS: u32 = 16_384;

pub const IS_COOKED: u32 = 1;
pub const HAS_SEEK_OFFSET: u32 = 2;
const IS_INLINED: u32 = 4;

pub struct Encoded<'a> {
    /// The engine's name for the format, such as `OGG10000-1-1-1-1-1`.
    pub format_name: &'a str,
    pub stream: Joined,
    pub to_download: ToDownload,
    pub stored: Stored,
}

/// How a stream stands in its export.
pub struct Stored {
    pub form: Form,
    /// The range runs from the count before the format's name to the end of the last of `chunks`.
    pub range: Range<usize>,
    /// There is at least one. In the whole form, it is the first format's stream.
    pub chunks: Vec<Chunk>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Whole { formats: u32 },
    Chunks,
}

impl Stored {
    pub fn has_seek_blocks(&self) -> bool {
        self.chunks.iter().any(|it| it.flags & HAS_SEEK_OFFSET != 0)
    }
}

/// How much of a stream is in a bulk file on a server, which a listing should not download.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ToDownload {
    Nothing,
    LaterChunks,
    EvenItsStart,
}

pub struct Chunk {
    pub flags: u32,
    pub record: Bulk,
    /// The bytes of the payload that belong to the stream. The rest is padding.
    used: u64,
}

/// A sound without audio, as in a mod that silences it, gives `None`.
pub fn find<'a>(asset: &'a Asset<'a>) -> Result<Option<Encoded<'a>>> {
    let is_format = |text: &str| FORMAT_NAMES.iter().any(|name| text.starts_with(name));
    let is_format: Vec<bool> = asset.header.names.texts().map(is_format).collect();
    if !is_format.contains(&true) {
        return Ok(None);
    }
    // The anchor is a count, and then the FName of a format.
    let is_anchor = |bytes: &[u8; 12]| {
        let [count, index, suffix] = words(bytes);
        (1..=MAX_CHUNKS).contains(&count)
            && is_format.get(index as usize) == Some(&true)
            && suffix == 0
    };
    let Some((format_name, stored)) = Reader::new(asset).search(is_anchor, read_either_form)?
    else {
        return Ok(None);
    };

    let chunks = &stored.chunks;
    let mut ranges = Vec::new();
    for Chunk { record, used, .. } in chunks {
        match record.locate(asset)? {
            Some(payload) => ranges.push(payload.part(0, *used)?),
            None if record.is_absent() => fail!(Unsupported, "the sound was cooked without audio"),
            None => fail!(Unsupported, "its .{} is missing", record.extension()),
        }
    }
    let needs_download = |(chunk, range): (&Chunk, &FileRange)| {
        chunk.record.is_in_bulk_file() && is_on_server(asset, range)
    };
    let to_download = match chunks.iter().zip(&ranges).position(needs_download) {
        None => ToDownload::Nothing,
        Some(0) => ToDownload::EvenItsStart,
        Some(_) => ToDownload::LaterChunks,
    };
    Ok(Some(Encoded {
        format_name,
        stream: Joined::of_ranges(&ranges)?,
        to_download,
        stored,
    }))
}

fn is_on_server(asset: &Asset, range: &FileRange) -> bool {
    let number = asset.files.tree().archive(range.file);
    let archive = asset.files.archives().get(number as usize);
    archive.is_some_and(Archive::is_remote)
}

fn read_either_form<'a>(reader: &mut Reader<'a>) -> Result<(&'a str, Stored)> {
    let start = reader.position() as usize;
    let count = reader.u32()?;
    let format_name = reader.name()?;
    let forms = [read_chunks, read_whole];
    let stored = reader.try_layouts(forms, |reader, read_form| read_form(reader, start, count))?;
    Ok((format_name, stored))
}

/// The usual form in UE4: the whole sound in each of `count` formats.
fn read_whole(reader: &mut Reader, start: usize, count: u32) -> Result<Stored> {
    let record = Bulk::read(reader)?;
    let range = start..reader.position() as usize;
    for _other_format in 1..count {
        reader.name()?;
        Bulk::read(reader)?;
    }
    let _guid = reader.take(16)?;
    check_at_end(reader)?;
    let chunk = Chunk {
        flags: IS_COOKED,
        used: record.size(),
        record,
    };
    Ok(Stored {
        form: Form::Whole { formats: count },
        range,
        chunks: vec![chunk],
    })
}

/// The usual form in UE5, which the engine can stream.
fn read_chunks(reader: &mut Reader, start: usize, count: u32) -> Result<Stored> {
    let mut chunks = Vec::new();
    for _ in 0..count {
        let flags = reader.u32()?;
        if flags & !(HAS_SEEK_OFFSET | IS_INLINED) != IS_COOKED {
            fail!(Damaged, "the sound is damaged: a chunk has unknown flags");
        }
        let record = Bulk::read(reader)?;
        reader.expect(record.size(), "the size of a chunk")?;
        let used = reader.count()?;
        if flags & HAS_SEEK_OFFSET != 0 {
            let _first_sample = reader.u32()?;
        }
        chunks.push(Chunk {
            flags,
            record,
            used,
        });
    }
    check_at_end(reader)?;
    Ok(Stored {
        form: Form::Chunks,
        range: start..reader.position() as usize,
        chunks,
    })
}

fn check_at_end(reader: &Reader) -> Result<()> {
    if reader.remaining() > 0 {
        fail!(Damaged, "the sound has no known layout");
    }
    Ok(())
}

/// Reads as much of `range` as the stream has.
pub fn read(files: &dyn Files, stream: &Joined, range: Range<u64>) -> Result<Vec<u8>> {
    let range = range.start..range.end.min(stream.size());
    if range.is_empty() {
        return Ok(Vec::new());
    }
    Ok(stream.read(files, range)?.concat())
}
