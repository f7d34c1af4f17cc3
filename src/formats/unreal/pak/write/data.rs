//! The files of a pak, each as a header followed by its data.

use std::io;

use libdeflater::{CompressionLvl, Compressor};
use sha1::{Digest, Sha1};

use super::entry::{BLOCK, Entry, record_len};
use super::version::PakVersion;
use crate::base::error::Result;
use crate::formats::packing::compress::{self, Coder, Pieces};
use crate::formats::packing::{InputFile, Output};

/// The highest level that takes each match as it comes. On cooked assets, the slower search of
/// the default level saves only 1%.
const LEVEL: i32 = 4;

pub fn write_plain(
    files: &[&InputFile],
    version: PakVersion,
    output: &mut Output,
) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for file in files {
        entries.push(plain_file(file, version, output, Output::report_progress)?);
    }
    Ok(entries)
}

pub fn write_compressed(
    files: &[&InputFile],
    version: PakVersion,
    output: &mut Output,
) -> Result<Vec<Entry>> {
    compress::with_pieces(files, |pieces| {
        let mut entries = Vec::new();
        for file in files {
            let mut entry = compressed_file(file, pieces, version, output)?;
            // Compressing it gained nothing, and FModel takes equal sizes to mean plain data.
            if entry.stored_size() >= entry.size {
                output.rewind(entry.offset);
                entry = plain_file(file, version, output, |_, _| {})?;
            }
            entries.push(entry);
        }
        Ok(entries)
    })
}

fn plain_file<'o>(
    file: &InputFile,
    version: PakVersion,
    output: &mut Output<'o>,
    report_progress: fn(&Output<'o>, u64),
) -> Result<Entry> {
    let offset = output.position();
    output.reserve(record_len(version, 0) as usize)?;

    let mut sha1 = Sha1::new();
    for range in file.pieces() {
        let bytes = file.read(range)?;
        sha1.update(&bytes);
        output.append(&bytes)?;
        report_progress(output, bytes.len() as u64);
    }

    let entry = Entry {
        offset,
        size: file.size(),
        sha1: sha1.finalize().into(),
        ..Entry::default()
    };
    output.fill_in(offset, &entry.header(version))?;
    Ok(entry)
}

fn compressed_file(
    file: &InputFile,
    pieces: &mut Pieces<ZlibBlocks>,
    version: PakVersion,
    output: &mut Output,
) -> Result<Entry> {
    let mut entry = Entry {
        offset: output.position(),
        size: file.size(),
        ..Entry::default()
    };
    output.reserve(record_len(version, entry.size.div_ceil(BLOCK)) as usize)?;

    let mut sha1 = Sha1::new();
    for range in file.pieces() {
        for block in pieces.take()? {
            sha1.update(&block);
            entry.block_lens.push(block.len() as u32);
            output.append(&block)?;
        }
        output.report_progress(range.end - range.start);
    }

    entry.sha1 = sha1.finalize().into();
    output.fill_in(entry.offset, &entry.header(version))?;
    Ok(entry)
}

struct ZlibBlocks(Compressor);

impl Default for ZlibBlocks {
    fn default() -> Self {
        Self(Compressor::new(
            CompressionLvl::new(LEVEL).unwrap_or_default(),
        ))
    }
}

impl Coder for ZlibBlocks {
    type Piece = Vec<Vec<u8>>;

    fn compress(&mut self, bytes: &[u8], _is_last: bool) -> Result<Self::Piece> {
        let mut blocks = Vec::new();
        for plain in bytes.chunks(BLOCK as usize) {
            let mut block = vec![0; self.0.zlib_compress_bound(plain.len())];
            let len = self.0.zlib_compress(plain, &mut block);
            block.truncate(len.map_err(io::Error::other)?);
            blocks.push(block);
        }
        Ok(blocks)
    }
}
