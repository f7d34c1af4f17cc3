//! Putting a saved sound back. It keeps the original's codec, since older engines choose their
//! decoder by the platform and not by the stream.

use super::chunks::{NewChunk, Stream, narrow};
use super::codec::Codec;
use super::properties::Properties;
use super::saved;
use super::stream::{self, Chunk, Form, HAS_SEEK_OFFSET, IS_COOKED, MAX_CHUNKS, Stored};
use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};
use crate::base::limits;
use crate::formats::converter::TakenBack;
use crate::formats::unreal::assets::asset::Asset;
use crate::formats::unreal::edit::{Editor, Piece};
use crate::formats::unreal::package::Engine;
use crate::formats::view::View;
use crate::media::sound::Shape;

/// The most bytes of a chunk, unless a project sets less.
const CHUNK_LIMIT: u64 = 256 << 10;
const LEAST_CHUNK_LIMIT: u64 = 16 << 10;
/// The bulk flags that the cooker gives to a chunk in the `.ubulk`.
const STREAMED: u32 = 0x1_0501;

pub fn take_back(asset: &Asset, saved: &[u8]) -> Result<TakenBack> {
    let Some(encoded) = stream::find(asset)? else {
        fail!(Unsupported, "the sound has no stream to replace");
    };
    limits::check_view(encoded.stream.size())?;
    let old = stream::read(asset.files, &encoded.stream, 0..encoded.stream.size())?;
    let codec = Codec::of_stream(&old)?;
    let stored = &encoded.stored;
    check_writable(asset, stored, codec)?;
    match saved::encode(codec, saved, &old, stored.has_seek_blocks())? {
        Some((shape, stream)) => put(asset, stored, || codec.shape_of(&old), shape, stream),
        None => Ok(TakenBack::default()),
    }
}

/// Fails for the forms in which no real file showed how the cooker writes a stream.
pub fn check_writable(asset: &Asset, stored: &Stored, codec: Codec) -> Result<()> {
    let is_ue5 = asset.header.is_at_least(Engine(5, 0)) == Some(true);
    let obstacle = match stored.form {
        Form::Whole { formats: 2.. } => "is stored in several formats",
        Form::Chunks if !is_ue5 => "UE4 has cut into chunks",
        Form::Chunks if codec == Codec::Opus && !stored.has_seek_blocks() => {
            "is Opus without tables for seeking"
        }
        _ => return Ok(()),
    };
    fail!(
        Unsupported,
        "a sound that {obstacle} cannot be converted back; remove the file"
    )
}

/// Replaces the stream by one of this `shape`, and has the properties follow.
pub fn put(
    asset: &Asset,
    stored: &Stored,
    old_shape: impl FnOnce() -> Result<Shape>,
    shape: Shape,
    stream: Stream,
) -> Result<TakenBack> {
    let export = asset.export_index;
    let mut editor = Editor::open(asset.files, asset.package)?;
    let (list, fields) = editor.export(export).split_at(stored.range.start);
    let properties = match asset.header.has_unversioned_properties() {
        true => Properties::find_unversioned(list, old_shape()?)?,
        false => Properties::find_tagged(list, &asset.header.names)?,
    };
    let warnings = warnings(asset, list, &properties, shape)?;
    let format_name = Cursor::new(fields, "the sound").ahead(4)?.array()?;
    let pieces = pieces(stored, format_name, stream)?;

    for (place, value) in properties.values(shape) {
        editor.splice(export, place..place + value.len(), &value)?;
    }
    editor.replace_bulk_data(export, stored.range.clone(), stored.chunks.len(), &pieces)?;
    let taken = editor.finish()?;
    Ok(TakenBack { warnings, ..taken })
}

fn warnings(asset: &Asset, list: &[u8], old: &Properties, new: Shape) -> Result<Vec<String>> {
    let list = Cursor::new(list, "the sound");
    let old_channels = list.ahead(old.channels as u64)?.u32()?;
    let old_seconds = f64::from(list.ahead(old.duration as u64)?.f32()?);
    let has_cue_points = asset.header.names.texts().any(|it| it == "FramePosition");
    let mut warnings = Vec::new();
    if old_channels == 1 && new.channels == 2 {
        warnings.push("the sound was mono and is now stereo, which games place differently".into());
    }
    if has_cue_points && new.seconds() < old_seconds - 0.001 {
        warnings.push("the sound is now shorter, so its cue points may lie past its end".into());
    }
    Ok(warnings)
}

/// What takes the place of [`Stored::range`].
fn pieces(stored: &Stored, format_name: [u8; 8], stream: Stream) -> Result<Vec<Piece>> {
    let heading = |count: u32| Piece::Fields([&count.to_le_bytes()[..], &format_name].concat());
    let first = &stored.chunks[0];
    if stored.form != Form::Chunks {
        let flags = first.record.flags_to_write();
        let bytes = stream.into_whole();
        return Ok(vec![heading(1), Piece::Payload { flags, bytes }]);
    }

    let flags_of = |chunk: &Chunk| {
        (
            chunk.flags & !HAS_SEEK_OFFSET,
            chunk.record.flags_to_write(),
        )
    };
    let later_flags = stored.chunks[1..]
        .last()
        .map_or((IS_COOKED, STREAMED), flags_of);
    let chunks = stream.into_chunks(chunk_limit(&stored.chunks))?;
    if chunks.len() > MAX_CHUNKS as usize {
        fail!(
            Unsupported,
            "the sound would take more than 16,384 chunks; shorten it"
        );
    }
    let mut pieces = vec![heading(chunks.len() as u32)];
    for (
        number,
        NewChunk {
            bytes,
            first_sample,
        },
    ) in chunks.into_iter().enumerate()
    {
        let (own_flags, flags) = if number == 0 {
            flags_of(first)
        } else {
            later_flags
        };
        let own_flags = own_flags | first_sample.map_or(0, |_| HAS_SEEK_OFFSET);
        // The size is followed by the bytes that are used, which are all of them.
        let size: u32 = narrow(bytes.len())?;
        let closing = [size, size].into_iter().chain(first_sample);
        pieces.push(Piece::Fields(own_flags.to_le_bytes().into()));
        pieces.push(Piece::Payload { flags, bytes });
        pieces.push(Piece::Fields(closing.flat_map(u32::to_le_bytes).collect()));
    }
    Ok(pieces)
}

/// Where several chunks all stay well below the usual limit, their project has set a lower one.
fn chunk_limit(chunks: &[Chunk]) -> usize {
    let largest = chunks.iter().map(|it| it.record.size()).max().unwrap_or(0);
    let is_lowered = chunks.len() >= 3 && largest < CHUNK_LIMIT / 8 * 7;
    match is_lowered {
        true => largest.max(LEAST_CHUNK_LIMIT) as usize,
        false => CHUNK_LIMIT as usize,
    }
}
