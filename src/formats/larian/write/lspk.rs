//! The bytes of an archive: the members, a compressed table, and a header or a footer.

use std::collections::HashMap;
use std::io;

use bytes::Bytes;
use libdeflater::Compressor;
use md5::{Digest, Md5};

use super::version::LspkVersion::{self, V13, V18};
use crate::base::error::{Result, fail};
use crate::base::text::strip_suffix;
use crate::base::threads;
use crate::formats::larian::entries::{DELETED, PATH_BYTES};
use crate::formats::larian::header::SIGNATURE;
use crate::formats::larian::members::layout_of;
use crate::formats::packing::{Compression, InputFile, Job, Output};

/// The header of version 18 and the footer of version 13 have the same length.
const HEADER_BYTES: u32 = 40;
const ALIGNMENT: u64 = 64;
const PADDING: u8 = 0xAD;
/// The games stream these from the archive, so they must be stored.
const STREAMED: [&str; 5] = [".wem", ".bnk", ".bk2", ".gts", ".gtp"];
/// A member is compressed as one block. So many bytes of them are in memory together, and a larger
/// member is stored.
const BATCH_BYTES: u64 = 64 << 20;

/// The low four bits of a method are its codec, and the others its level.
const STORED: u8 = 0;
const ZLIB_DEFAULT: u8 = 0x21;
const LZ4_FAST: u8 = 0x12;

struct Member<'a> {
    path: &'a [u8],
    file: &'a InputFile<'a>,
    compression: Compression,
}

/// A member that has been read whole and compressed.
struct Block {
    plain: Bytes,
    method: u8,
    stored: Bytes,
}

struct Packer<'a, 'o> {
    version: LspkVersion,
    output: &'a mut Output<'o>,
    first_member: u64,
    entries: Vec<u8>,
    /// The MD5 of the decoded members so far.
    md5: Md5,
}

pub fn write(job: &Job, output: &mut Output) -> Result<()> {
    let version = LspkVersion::of(job);
    let members = members(job, version)?;
    if version == V18 {
        output.reserve(HEADER_BYTES as usize)?;
    }
    let mut packer = Packer {
        version,
        first_member: output.position(),
        output,
        entries: Vec::new(),
        md5: Md5::new(),
    };
    let mut rest = &members[..];
    while !rest.is_empty() {
        let batch;
        (batch, rest) = rest.split_at(batch_len(rest));
        let blocks = threads::try_map(batch, threads::cores(), compress)?;
        for (member, block) in batch.iter().zip(blocks) {
            packer.add(member, block)?;
        }
    }
    for path in &job.deletions {
        packer.add_entry(
            path.as_bytes(),
            &[DELETED as u32, (DELETED >> 32) as u32, 0, 0],
        );
    }
    packer.finish(job.paths().count() as u32, priority(job))
}

/// The members are sorted by the bytes of their paths, in which order version 13 hashes them.
fn members<'a>(job: &'a Job, version: LspkVersion) -> Result<Vec<Member<'a>>> {
    let mut members = Vec::new();
    let mut stored_bytes = 0_u64;
    let mut files = Vec::from_iter(job.top.all_files());
    job.order_namesakes(&mut files, false);
    for file in files {
        let path = job.stored_path(&file.path).unwrap_or(file.path.as_bytes());
        if path.len() as u64 >= PATH_BYTES {
            fail!(
                Unsupported,
                "{}: the path has {} bytes, and this format allows 255; shorten it",
                file.path,
                path.len()
            );
        }
        let is_streamed = |ending| strip_suffix(&file.path, ending).is_some();
        let mut compression = job.settings.compression.unwrap_or(Compression::Lz4);
        if STREAMED.into_iter().any(is_streamed) || file.size() > BATCH_BYTES {
            compression = Compression::None;
        }
        if compression == Compression::None {
            stored_bytes = stored_bytes.saturating_add(file.size());
            check_size(stored_bytes, version, file)?;
        }
        members.push(Member {
            path,
            file,
            compression,
        });
    }
    // Paths that differ only in case keep their order, since the first of them is served.
    let mut first_spellings = HashMap::new();
    for member in &members {
        let name = member.path.to_ascii_lowercase();
        first_spellings.entry(name).or_insert(member.path);
    }
    members.sort_by_cached_key(|member| first_spellings[&member.path.to_ascii_lowercase()]);
    Ok(members)
}

fn check_size(bytes: u64, version: LspkVersion, last: &InputFile) -> Result<()> {
    let most = version.most_gibibytes();
    if bytes >= most << 30 {
        fail!(
            Unsupported,
            "{}: with this file the archive reaches {most} GiB, the most for version {}; \
             share the files out among several archives",
            last.path,
            version as u32
        );
    }
    Ok(())
}

/// How many of the next members fit in memory together. It is at least one.
fn batch_len(members: &[Member]) -> usize {
    let mut bytes = 0_u64;
    let fitting = members.iter().take_while(|member| {
        bytes = bytes.saturating_add(member.file.size());
        bytes <= BATCH_BYTES
    });
    fitting.count().max(1)
}

/// `None` for a member that is copied a piece at a time. One that does not shrink is stored.
fn compress(member: &Member) -> Result<Option<Block>> {
    if member.compression == Compression::None {
        return Ok(None);
    }
    let plain = member.file.read(0..member.file.size())?;
    let (method, packed) = match member.compression {
        Compression::Zlib => (ZLIB_DEFAULT, zlib(&plain)?),
        _ => (LZ4_FAST, lz4_flex::block::compress(&plain)),
    };
    let (method, stored) = match packed.len() < plain.len() {
        true => (method, packed.into()),
        false => (STORED, plain.clone()),
    };
    Ok(Some(Block {
        plain,
        method,
        stored,
    }))
}

fn zlib(plain: &[u8]) -> Result<Vec<u8>> {
    let mut compressor = Compressor::default();
    let mut packed = vec![0; compressor.zlib_compress_bound(plain.len())];
    let len = compressor.zlib_compress(plain, &mut packed);
    packed.truncate(len.map_err(io::Error::other)?);
    Ok(packed)
}

/// A patch ranks above all of its base, and an archive that replaces the base ranks as that did.
fn priority(job: &Job) -> u8 {
    let layouts = job.archives().iter().filter_map(layout_of);
    match layouts.map(|it| it.priority).max() {
        Some(highest) if !job.is_whole => highest.saturating_add(1),
        highest => highest.unwrap_or(0),
    }
}

impl Packer<'_, '_> {
    fn add(&mut self, member: &Member, block: Option<Block>) -> Result<()> {
        let offset = self.output.position();
        let mut crc = crc32fast::Hasher::new();
        let mut append = |plain: &[u8], stored: &[u8]| {
            self.md5.update(plain);
            crc.update(stored);
            self.output.report_progress(plain.len() as u64);
            self.output.append(stored)
        };
        let method = block.as_ref().map_or(STORED, |block| block.method);
        if let Some(block) = block {
            append(&block.plain, &block.stored)?;
        } else {
            for range in member.file.pieces() {
                let piece = member.file.read(range)?;
                append(&piece, &piece)?;
            }
        }
        let stored = self.output.position() - offset;
        let size = match method {
            STORED => 0,
            _ => member.file.size(),
        };
        let padding = (self.first_member.wrapping_sub(self.output.position())) % ALIGNMENT;
        self.output.append(&vec![PADDING; padding as usize])?;
        check_size(self.output.position(), self.version, member.file)?;

        // The second number of version 18 holds more bits of the offset, the part and the method.
        let [offset, stored, size] = [offset, stored, size].map(|number| number as u32);
        let numbers: &[u32] = match self.version {
            V13 => &[offset, stored, size, 0, method.into(), crc.finalize()],
            V18 => &[offset, u32::from(method) << 24, stored, size],
        };
        self.add_entry(member.path, numbers);
        Ok(())
    }

    fn add_entry(&mut self, path: &[u8], numbers: &[u32]) {
        let path_end = self.entries.len() + PATH_BYTES as usize;
        self.entries.extend_from_slice(path);
        self.entries.resize(path_end, 0);
        self.entries
            .extend(numbers.iter().flat_map(|number| number.to_le_bytes()));
    }

    fn finish(self, count: u32, priority: u8) -> Result<()> {
        const PARTS: u16 = 1;
        const FLAGS: u8 = 0;
        let entries = lz4_flex::block::compress(&self.entries);
        let mut table = count.to_le_bytes().to_vec();
        if self.version == V18 {
            table.extend((entries.len() as u32).to_le_bytes());
        }
        table.extend(entries);
        let table_offset = self.output.position();
        self.output.append(&table)?;

        let version = (self.version as u32).to_le_bytes();
        let table_len = (table.len() as u32).to_le_bytes();
        let md5 = <[u8; 16]>::from(self.md5.finalize()).map(|byte| byte.wrapping_add(1));
        if self.version == V13 {
            let footer: [&[u8]; 8] = [
                &version,
                &(table_offset as u32).to_le_bytes(),
                &table_len,
                &PARTS.to_le_bytes(),
                &[FLAGS, priority],
                &md5,
                &HEADER_BYTES.to_le_bytes(),
                SIGNATURE,
            ];
            return self.output.append(&footer.concat());
        }
        let header: [&[u8]; 7] = [
            SIGNATURE,
            &version,
            &table_offset.to_le_bytes(),
            &table_len,
            &[FLAGS, priority],
            &md5,
            &PARTS.to_le_bytes(),
        ];
        self.output.fill_in(0, &header.concat())
    }
}
