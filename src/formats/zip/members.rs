//! From the entries of a ZIP archive to a table.

use super::entry::Entry;
use super::layout::ZipLayout;
use crate::archive::{Description, Member, Table};
use crate::base::code_page::CodePage;
use crate::base::error::{Result, fail};
use crate::base::names;
use crate::base::text::counted;
use crate::codec::Codec;
use crate::formats::ReadOptions;
use crate::source::Source;

pub struct Members {
    pub table: Table,
    pub encoding: Option<CodePage>,
    /// The bytes of each member's name, if they are wanted.
    pub stored_names: Option<Vec<Vec<u8>>>,
    /// The method of each of the table's codecs.
    methods: Vec<u16>,
}

impl Members {
    pub fn new(source: &Source, options: &ReadOptions) -> Self {
        Self {
            table: Table::new(Description::new("zip", None), source, options.salvage),
            encoding: options.encoding,
            stored_names: None,
            methods: vec![0],
        }
    }

    pub fn count(&self) -> u64 {
        self.table.contents.members.len() as u64
    }

    pub fn add(&mut self, name: &str, stored_name: &[u8], entry: &Entry) -> Result<()> {
        if name.ends_with(names::is_separator) {
            self.table.add_folder(Table::TOP, name)?;
            return Ok(());
        }
        let member = self.member(entry);
        let is_added = self.table.add_file(Table::TOP, name, member)?;
        if is_added && let Some(stored_names) = &mut self.stored_names {
            stored_names.push(stored_name.to_vec());
        }
        Ok(())
    }

    pub fn finish(self, outcome: Result<()>) -> Result<Table> {
        let mut table = self.table.finish(outcome)?;
        report_passwords(&table)?;
        table.contents.layout = Box::new(ZipLayout::new(table.contents.members.len()));
        Ok(table)
    }

    fn member(&mut self, entry: &Entry) -> Result<Member> {
        // An empty file is never read, so no read would find this out. Two bytes are an empty
        // deflate stream.
        if entry.size == 0 && entry.crc != 0 && entry.stored > 2 {
            fail!(
                Damaged,
                "its ZIP entry is damaged: it has data and a CRC, but a size of 0"
            );
        }
        Ok(Member {
            offset: entry.offset,
            size: entry.size,
            stored: entry.stored,
            detail: entry.crc,
            part: 0,
            codec: self.codec_number(entry.method)?,
            encrypted: entry.is_encrypted(),
        })
    }

    fn codec_number(&mut self, method: u16) -> Result<u8> {
        let known = self.methods.iter().position(|&known| known == method);
        let Ok(number) = u8::try_from(known.unwrap_or(self.methods.len())) else {
            fail!(Damaged, "the ZIP table is damaged: it has over 256 methods");
        };
        if known.is_none() {
            self.methods.push(method);
            self.table.contents.codecs.push(codec(method));
        }
        Ok(number)
    }
}

fn codec(method: u16) -> Codec {
    let unsupported = match method {
        8 => return Codec::Deflate,
        93 => return Codec::Zstd,
        9 => "Deflate64",
        // CryEngine took these four numbers for itself, though two had a meaning.
        11 | 13 => "CryEngine encryption",
        12 => "bzip2 or CryEngine encryption",
        14 => "LZMA or CryEngine encryption",
        95 => "XZ",
        98 => "PPMd",
        99 => "WinZip AES encryption",
        _ => return Codec::Unknown(format!("ZIP method {method}")),
    };
    Codec::Unknown(unsupported.into())
}

/// An archive is refused only if nothing in it can be read.
fn report_passwords(table: &Table) -> Result<()> {
    let members = table.contents.members.iter();
    let with_content = members.filter(|member| member.size > 0);
    let encrypted = with_content
        .clone()
        .filter(|member| member.encrypted)
        .count();
    if encrypted == 0 {
        return Ok(());
    }
    if encrypted == with_content.count() {
        fail!(
            Unsupported,
            "this ZIP archive is encrypted with a password, which pakfs does not support"
        );
    }
    log::warn!(
        "{}: {} cannot be read, being encrypted with a ZIP password",
        table.contents.part(0)?.location.shown(),
        counted(encrypted, "member")
    );
    Ok(())
}
