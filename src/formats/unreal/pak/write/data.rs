//! The files of a pak, each as a header followed by its data.

use sha1::{Digest, Sha1};

use super::entry::{Entry, record_len};
use super::version::PakVersion;
use crate::base::error::Result;
use crate::formats::packing::compress::{self, BLOCK, Pieces};
use crate::formats::packing::{InputFile, Output};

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
    pieces: &mut Pieces,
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
