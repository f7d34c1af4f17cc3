//! The members of a ZIP archive, each as a header followed by its data.
//!
//! A member is one deflate stream, but its pieces are compressed side by side. Each piece but the
//! last ends on a whole byte and without the mark of the stream's end, so they can simply be joined.

use std::io;

use crc32fast::Hasher;
use libdeflater::{CompressionLvl, Compressor};
use zlib_rs::{Deflate, DeflateFlush};

use super::records::{DEFLATE, Member, STORED, in_32_bits};
use crate::base::error::{Result, error, fail};
use crate::base::text::strip_suffix;
use crate::formats::packing::compress::{self, Coder, Pieces};
use crate::formats::packing::{Compression, InputFile, Output};

const LEVEL: i32 = 6;
/// CryEngine plays a video only if it is stored.
const VIDEOS: [&str; 3] = [".bik", ".bk2", ".usm"];

/// Writes the members, and fills in what the table must say of each.
pub fn write(
    members: &mut [Member],
    compression: Option<Compression>,
    output: &mut Output,
) -> Result<()> {
    let files = Vec::from_iter(members.iter().map(|member| member.file));
    for file in &files {
        in_32_bits(file.size()).map_err(|error| error.about(&file.path))?;
    }
    let is_deflated = |file: &InputFile| {
        let is_video = VIDEOS
            .iter()
            .any(|it| strip_suffix(&file.path, it).is_some());
        compression != Some(Compression::None) && !is_video
    };
    let deflated = Vec::from_iter(files.into_iter().filter(|file| is_deflated(file)));
    compress::with_pieces(&deflated, |pieces| {
        for member in members {
            let pieces = is_deflated(member.file).then_some(&mut *pieces);
            write_member(member, pieces, output)?;
        }
        Ok(())
    })
}

fn write_member(
    member: &mut Member,
    pieces: Option<&mut Pieces<Deflater>>,
    output: &mut Output,
) -> Result<()> {
    let file = member.file;
    member.offset = output.position();
    output.reserve(member.header_len())?;
    let start = output.position();
    match pieces {
        None => member.crc = store(file, output, Output::report_progress)?,
        Some(pieces) => {
            member.method = DEFLATE;
            member.crc = deflate(file, pieces, output)?;
            if output.position() - start >= file.size() {
                output.rewind(start);
                member.method = STORED;
                member.crc = store(file, output, |_, _| {})?;
            }
        }
    }
    member.stored_size = output.position() - start;
    in_32_bits(output.position()).map_err(|error| error.about(&file.path))?;
    output.fill_in(member.offset, &member.local_header()?)
}

/// Gives the file's CRC.
fn store<'o>(
    file: &InputFile,
    output: &mut Output<'o>,
    report_progress: fn(&Output<'o>, u64),
) -> Result<u32> {
    let mut crc = Hasher::new();
    for range in file.pieces() {
        let bytes = file.read(range)?;
        crc.update(&bytes);
        output.append(&bytes)?;
        report_progress(output, bytes.len() as u64);
    }
    Ok(crc.finalize())
}

/// Gives the file's CRC.
fn deflate(file: &InputFile, pieces: &mut Pieces<Deflater>, output: &mut Output) -> Result<u32> {
    let mut crc = Hasher::new();
    for range in file.pieces() {
        let piece = pieces.take()?;
        crc.combine(&piece.crc);
        output.append(&piece.bytes)?;
        output.report_progress(range.end - range.start);
    }
    Ok(crc.finalize())
}

struct Piece {
    bytes: Vec<u8>,
    /// The CRC of the plain bytes.
    crc: Hasher,
}

/// libdeflate is the quicker of the two, but can only end a stream.
struct Deflater {
    ending: Compressor,
    continuing: Deflate,
}

impl Default for Deflater {
    fn default() -> Self {
        let (has_zlib_header, window_bits) = (false, 15);
        Self {
            ending: Compressor::new(CompressionLvl::new(LEVEL).unwrap_or_default()),
            continuing: Deflate::new(LEVEL, has_zlib_header, window_bits),
        }
    }
}

impl Coder for Deflater {
    type Piece = Piece;

    fn compress(&mut self, plain: &[u8], is_last: bool) -> Result<Piece> {
        // No deflater adds as much as an eighth.
        let mut bytes = vec![0; plain.len() + plain.len() / 8 + 64];
        let len = if is_last {
            let len = self.ending.deflate_compress(plain, &mut bytes);
            len.map_err(io::Error::other)?
        } else {
            self.compress_unended(plain, &mut bytes)?
        };
        bytes.truncate(len);
        let mut crc = Hasher::new();
        crc.update(plain);
        Ok(Piece { bytes, crc })
    }
}

impl Deflater {
    fn compress_unended(&mut self, plain: &[u8], room: &mut [u8]) -> Result<usize> {
        let stream = &mut self.continuing;
        stream.reset();
        let status = stream.compress(plain, room, DeflateFlush::SyncFlush);
        status.map_err(|cause| error!(Io, "deflating failed: {}", cause.as_str()))?;
        let len = stream.total_out() as usize;
        if len == room.len() {
            fail!(Io, "deflating failed: it needs more room than it may");
        }
        Ok(len)
    }
}
