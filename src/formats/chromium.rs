//! Chromium's resource packs, which ship with Electron, CEF and Qt WebEngine, and so with many
//! launchers. Members have numbers, and no names.

use std::path::Path;

use super::common::order;
use super::common::recognition::head;
use super::{Format, ReadOptions, Slot, Standing};
use crate::archive::{Archive, Description, Member, Table};
use crate::base::cursor::Cursor;
use crate::base::error::{Result, error, fail};
use crate::base::limits;
use crate::codec::Codec;
use crate::source::Source;
use crate::tree::Numbering;

/// An entry is an id and an offset.
const ENTRY_BYTES: u64 = 6;
/// An alias is an id, and the index of the entry whose bytes it shares.
const ALIAS_BYTES: u64 = 4;

/// Indexes into the table's codecs.
const GZIP: u8 = 1;
const BROTLI: u8 = 2;
/// The shortest gzip stream is a header, an empty block and a trailer.
const SHORTEST_GZIP: u64 = 18;
/// A Brotli member starts with two bytes of signature, and six of size.
const BROTLI_HEADER_BYTES: u64 = 8;
/// As much of a member as it takes to tell what it is.
const SIGNATURE_BYTES: u64 = 12;

pub struct Chromium;

impl Format for Chromium {
    fn name(&self) -> &'static str {
        "chromium"
    }

    fn kind(&self) -> &'static str {
        "a Chromium resource pack"
    }

    /// There is no signature, but the first member starts just where the table ends.
    fn recognises(&self, _source: &Source, head: &[u8]) -> Result<bool> {
        let mut head = Cursor::new(head, "the Chromium header");
        let Ok(header) = Header::parse(&mut head) else {
            return Ok(false);
        };
        let first_offset = head.ahead(2).and_then(|mut entry| entry.u32());
        Ok(first_offset.is_ok_and(|offset| u64::from(offset) == header.table_end()))
    }

    fn read(&self, source: &Source, options: &ReadOptions) -> Result<Table> {
        let head = head(source)?;
        let header = Header::parse(&mut Cursor::new(&head, "the Chromium header"))?;
        limits::check_entries(header.count)?;
        if header.table_end() > source.len() {
            fail!(Damaged, "the Chromium table is cut short");
        }
        let bytes = source.read(header.len, header.table_end() - header.len)?;
        let description = Description::new("chromium", Some(header.version));
        let mut table = Table::new(description, source, options.salvage);
        table.contents.codecs.extend([Codec::Gzip, Codec::Brotli]);
        let records = Cursor::new(&bytes, "the Chromium table");
        let outcome = read_records(source, &header, records, &mut table);
        table.finish(outcome)
    }

    fn standing(&self) -> Standing {
        Standing::LastResort
    }

    /// Every language and every scale uses the same ids, so each pack gets a folder.
    fn load_order(&self, folder: &Path, archives: &[&Archive]) -> Vec<Slot> {
        let mut slots = order::by_name(folder, archives);
        let mut stems = Numbering::default();
        for slot in &mut slots {
            let stem = archives[slot.archive].source.location.stem();
            slot.under = Some(stems.claim(&stem));
        }
        slots
    }
}

struct Header {
    version: u32,
    count: u64,
    aliases: u64,
    len: u64,
}

impl Header {
    /// The field for the encoding of text is skipped, since members are served as they are.
    fn parse(fields: &mut Cursor) -> Result<Self> {
        let version = fields.u32()?;
        let (count, aliases) = match version {
            4 => {
                let count = fields.u32()?;
                fields.skip(1)?;
                (count, 0)
            }
            5 => {
                fields.skip(4)?;
                (fields.u16()?.into(), fields.u16()?)
            }
            _ => fail!(Unsupported, "Chromium version {version} is not supported"),
        };
        Ok(Self {
            version,
            count: count.into(),
            aliases: aliases.into(),
            len: fields.position(),
        })
    }

    /// One more entry marks where the last member ends.
    fn table_end(&self) -> u64 {
        self.len + (self.count + 1) * ENTRY_BYTES + self.aliases * ALIAS_BYTES
    }
}

fn read_records(
    source: &Source,
    header: &Header,
    mut records: Cursor,
    table: &mut Table,
) -> Result<()> {
    let mut resources = Vec::new();
    for _ in 0..header.count {
        let id = records.u16()?;
        let start = records.u32()?;
        let end = records.ahead(2)?.u32()?;
        let resource = Resource::examine(source, start.into(), end.into());
        add(table, id, &resource)?;
        resources.push(resource);
    }
    records.skip(ENTRY_BYTES)?;
    for _ in 0..header.aliases {
        let id = records.u16()?;
        let index = records.u16()?;
        let Some(resource) = resources.get(usize::from(index)) else {
            let fault = error!(Damaged, "it is an alias of an entry that the table lacks");
            add(table, id, &Err(fault))?;
            continue;
        };
        add(table, id, resource)?;
    }
    Ok(())
}

fn add(table: &mut Table, id: u16, resource: &Result<Resource>) -> Result<()> {
    let (extension, member) = match resource {
        Ok(resource) => (resource.extension, Ok(resource.member)),
        Err(error) => ("", Err(error.clone())),
    };
    table.add_file(Table::TOP, &format!("{id}{extension}"), member)?;
    Ok(())
}

struct Resource {
    member: Member,
    /// The extension with its dot, or nothing.
    extension: &'static str,
}

impl Resource {
    /// The table tells neither a member's codec nor its size, so its two ends are read.
    fn examine(source: &Source, start: u64, end: u64) -> Result<Self> {
        if start > end || end > source.len() {
            fail!(
                Damaged,
                "its bytes from {start} to {end} lie outside the archive: this Chromium pack is cut short or damaged"
            );
        }
        let mut member = Member::stored(start, end - start);
        let first_bytes = source.read(start, member.stored.min(SIGNATURE_BYTES))?;
        match *first_bytes {
            [0x1F, 0x8B, 8, ..] if member.stored >= SHORTEST_GZIP => {
                let trailer = source.read(end - 4, 4)?;
                member.codec = GZIP;
                member.size = Cursor::new(&trailer, "a gzip trailer").u32()?.into();
            }
            [0x1E, 0x9B, a, b, c, d, e, f, _, ..] => {
                member.codec = BROTLI;
                member.size = u64::from_le_bytes([a, b, c, d, e, f, 0, 0]);
                member.offset += BROTLI_HEADER_BYTES;
                member.stored -= BROTLI_HEADER_BYTES;
            }
            _ => {}
        }
        Ok(Self {
            member,
            extension: extension(&first_bytes),
        })
    }
}

/// File managers tell the other kinds, which are mostly text, by their content.
fn extension(first_bytes: &[u8]) -> &'static str {
    const SIGNATURES: [(&[u8], &str); 5] = [
        (b"\x89PNG\r\n\x1a\n", ".png"),
        (b"\xFF\xD8\xFF", ".jpg"),
        (b"GIF8", ".gif"),
        (b"OggS", ".ogg"),
        (b"wOF2", ".woff2"),
    ];
    if first_bytes.starts_with(b"RIFF") {
        return match first_bytes.get(8..) {
            Some(b"WEBP") => ".webp",
            Some(b"WAVE") => ".wav",
            _ => "",
        };
    }
    let mut signatures = SIGNATURES.iter();
    let found = signatures.find(|(signature, _)| first_bytes.starts_with(signature));
    found.map_or("", |(_, extension)| extension)
}

#[cfg(test)]
mod tests {
    use crate::formats::testing::{self, assert_refused, files, salvaged};
    use crate::samples::other_paks::{brotli, chromium, gzip};
    use crate::{fuzzing, mutation};

    fn sample(version: u32, aliases: &[(u16, u16)]) -> Vec<u8> {
        let entries = [
            (1, b"RIFF....WAVEfmt".to_vec()),
            (2, Vec::new()),
            (3, gzip(b"GIF89a")),
            (4, b"\x1F\x8B\x08 short".to_vec()),
            (5, brotli(b"text")),
        ];
        chromium(version, &entries, aliases)
    }

    #[test]
    fn members_are_decoded_and_named_by_id_and_stored_signature() {
        let expected: [(&str, &[u8]); 7] = [
            ("1.wav", b"RIFF....WAVEfmt"),
            ("2", b""),
            ("3", b"GIF89a"),
            ("4", b"\x1F\x8B\x08 short"),
            ("5", b"text"),
            ("8.wav", b"RIFF....WAVEfmt"),
            ("9", b"text"),
        ];
        let expected = testing::expected(&expected);
        assert_eq!(files(&sample(4, &[])).unwrap(), expected[..5]);
        assert_eq!(files(&sample(5, &[(8, 0), (9, 4)])).unwrap(), expected);
    }

    #[test]
    fn a_cut_and_a_false_alias_are_refused_or_salvaged() {
        let whole = sample(5, &[]);
        for (bytes, cause, sound) in [
            (&whole[..whole.len() - 1], "cut short", 4),
            (&sample(5, &[(8, 5)]), "alias", 5),
        ] {
            assert_refused(bytes, cause);
            assert_eq!(salvaged(bytes).len(), sound);
        }
    }

    #[test]
    fn mutations_give_data_or_an_error() {
        let samples = [sample(4, &[]), sample(5, &[(8, 2)])];
        mutation::withstands("chromium", fuzzing::archive, &samples);
    }
}
