//! PopCap's paks, of Plants vs. Zombies, Peggle, Bejeweled and Zuma. Every byte of the file is
//! XORed with one number.

use std::io::{self, Read};

use encoding_rs::WINDOWS_1252;

use super::{Format, ReadOptions};
use crate::archive::{Contents, Description, Encryption, Extent, Layout, Member, Place, Table};
use crate::base::code_page::CodePage;
use crate::base::error::{Result, fail};
use crate::base::limits;
use crate::source::Source;

const KEY: u8 = 0xF7;
/// The signature as it lies in the file, with the key applied.
const SIGNATURE: &[u8] = b"\x37\xBD\x37\x4D";
/// The signature and a version.
const HEADER_BYTES: u64 = 8;
/// Set in the byte after the last entry. Each entry starts with a byte that lacks it.
const END_OF_TABLE: u8 = 0x80;

pub struct PopCap;

impl Format for PopCap {
    fn name(&self) -> &'static str {
        "popcap"
    }

    fn kind(&self) -> &'static str {
        "a PopCap archive"
    }

    fn recognises(&self, _source: &Source, head: &[u8]) -> Result<bool> {
        Ok(head.starts_with(SIGNATURE))
    }

    /// Members follow the table without gaps, so it is walked twice: first only to find its end.
    fn read(&self, source: &Source, options: &ReadOptions) -> Result<Table> {
        let mut offset = data_start(source, options)?;
        let mut table = Table::new(Description::new("popcap", None), source, options.salvage);
        table.contents.layout = Box::new(Scrambled);
        let code_page = options.encoding.unwrap_or(CodePage::Web(WINDOWS_1252));
        let mut entries = Entries::new(source);
        while let Some(size) = entries.next()? {
            let member = Member::stored(offset, size);
            table.add_file(Table::TOP, &code_page.decode(&entries.path), Ok(member))?;
            offset += size;
        }
        table.finish(Ok(()))
    }
}

/// Where the table ends, if the sizes in it add up to the rest of the file.
fn data_start(source: &Source, options: &ReadOptions) -> Result<u64> {
    let mut entries = Entries::new(source);
    let mut count = 0;
    let mut total = 0;
    while let Some(size) = entries.next()? {
        count += 1;
        total += size;
        limits::check_entries(count)?;
        limits::check_table(entries.position)?;
    }
    let rest = source.len() - entries.position;
    if total > rest && !options.salvage {
        fail!(
            PartlyDamaged,
            "this PopCap archive is cut short, or from a console: its members take {total} bytes, and only {rest} follow the table"
        );
    }
    if total < rest {
        fail!(
            Damaged,
            "this PopCap archive is damaged, or from a console: its members take {total} bytes, but {rest} follow the table"
        );
    }
    Ok(entries.position)
}

struct Entries<'a> {
    reader: Box<dyn Read + 'a>,
    /// The reader's offset in the file.
    position: u64,
    /// The path of the entry that was read last.
    path: Vec<u8>,
}

impl<'a> Entries<'a> {
    fn new(source: &'a Source) -> Self {
        Self {
            reader: Box::new(source.reader(HEADER_BYTES..source.len())),
            position: HEADER_BYTES,
            path: Vec::new(),
        }
    }

    /// Reads an entry, and gives its member's size.
    fn next(&mut self) -> Result<Option<u64>> {
        let [flags] = self.array()?;
        if flags & END_OF_TABLE != 0 {
            return Ok(None);
        }
        let [path_len] = self.array()?;
        let mut path = [0; u8::MAX as usize];
        let path = &mut path[..usize::from(path_len)];
        self.fill(path)?;
        self.path.clear();
        self.path.extend_from_slice(path);
        let size = u32::from_le_bytes(self.array()?);
        let _time: [u8; 8] = self.array()?;
        Ok(Some(size.into()))
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.fill(&mut bytes)?;
        Ok(bytes)
    }

    fn fill(&mut self, bytes: &mut [u8]) -> Result<()> {
        match self.reader.read_exact(bytes) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                fail!(Damaged, "the PopCap table is cut short or damaged")
            }
            outcome => outcome?,
        }
        for byte in bytes.iter_mut() {
            *byte ^= KEY;
        }
        self.position += bytes.len() as u64;
        Ok(())
    }
}

struct Scrambled;

impl Layout for Scrambled {
    fn place(&self, contents: &Contents, index: u32) -> Result<Place> {
        Ok(Place::Stored(Extent {
            encryption: Encryption::Xor(KEY),
            ..contents.member(index).extent()
        }))
    }
}

#[cfg(test)]
mod tests {
    use crate::formats::testing::{self, assert_refused, files, salvaged};
    use crate::samples::other_paks::popcap;
    use crate::{fuzzing, mutation};

    fn sample() -> Vec<u8> {
        popcap(&[(&b"a\\caf\xE9\x80"[..], "one"), (b"b", ""), (b"c", "three")])
    }

    #[test]
    fn names_and_members_are_unscrambled() {
        let expected = [("a/café€", "one"), ("b", ""), ("c", "three")];
        assert_eq!(files(&sample()).unwrap(), testing::expected(&expected));
    }

    #[test]
    fn sizes_that_do_not_add_up_are_refused() {
        let archive = sample();
        let cut = &archive[..archive.len() - 1];
        assert_refused(cut, "cut short");
        assert_eq!(salvaged(cut), files(&archive).unwrap()[..2]);
        let longer = [&archive[..], b"x"].concat();
        assert_refused(&longer, "console");
        assert_refused(&archive[..20], "PopCap table");
    }

    #[test]
    fn mutations_give_data_or_an_error() {
        mutation::withstands("popcap", fuzzing::archive, &[sample()]);
    }
}
