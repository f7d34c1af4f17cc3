//! Version 1: records that open a folder, list a file or close a folder, then the data.

use std::borrow::Cow;

use super::records::Records;
use crate::archive::{Member, Table};
use crate::base::code_page::CodePage;
use crate::base::cursor::Cursor;
use crate::base::error::{Kind, Result, fail};
use crate::base::limits;
use crate::source::Source;

/// The bytes of a record before its name.
const NUMBERS: usize = 17;
const OPEN: u8 = 0;
const FILE: u8 = 1;
const CLOSE: u8 = 2;
/// After this many entries, a table that might pass the limit is counted before more of it is
/// kept, so that refusing it costs no memory.
const COUNT_AFTER: u64 = 250_000;

enum Record<'a> {
    Open(Cow<'a, str>),
    File(Cow<'a, str>, Member),
    Close,
}

struct OpenFolder {
    number: u32,
    /// The length of the path of the folder around it.
    parent_path_len: usize,
}

/// `header` stands after the version.
pub(super) fn read(
    source: &Source,
    mut header: Cursor,
    top_folders: u16,
    code_page: CodePage,
    table: &mut Table,
) -> Result<()> {
    let _zeros = header.take(16)?;
    let start_walk = || {
        TableScan::new(
            Records::new(source, header.position(), code_page),
            top_folders,
        )
    };
    let mut walk = start_walk();
    let mut open: Vec<OpenFolder> = Vec::new();
    let mut path = String::new();
    let mut is_counted = false;
    while let Some(record) = walk.next()? {
        let parent = open.last().map_or(Table::TOP, |folder| folder.number);
        match record {
            Record::Open(name) => {
                let name = relative_name(&path, &name);
                open.push(OpenFolder {
                    number: table.add_folder(parent, name)?,
                    parent_path_len: path.len(),
                });
                path.push_str(name);
                if !path.is_empty() && !path.ends_with('\\') {
                    path.push('\\');
                }
            }
            Record::File(name, member) => {
                table.add_file(parent, &name, Ok(member))?;
            }
            Record::Close => path.truncate(open.pop().map_or(0, |folder| folder.parent_path_len)),
        }
        if !is_counted && walk.entries >= COUNT_AFTER && walk.may_pass_limit() {
            is_counted = true;
            start_walk().check_count()?;
        }
    }
    Ok(())
}

/// A folder's name may repeat the whole path of the one around it, which ends in a backslash.
fn relative_name<'a>(enclosing: &str, name: &'a str) -> &'a str {
    match name.split_at_checked(enclosing.len()) {
        Some((start, rest)) if start.eq_ignore_ascii_case(enclosing) => rest,
        _ => name,
    }
}

/// Finds where the table ends. It has no end mark, and its counts are not to be trusted.
struct TableScan<'a> {
    records: Records<'a>,
    top_folders_left: u16,
    depth: u32,
    entries: u64,
    has_met_a_file: bool,
    /// The lowest offset of a member's data. The table cannot reach past that.
    data_start: u64,
    is_done: bool,
}

impl<'a> TableScan<'a> {
    fn new(records: Records<'a>, top_folders: u16) -> Self {
        Self {
            records,
            top_folders_left: top_folders,
            depth: 0,
            entries: 0,
            has_met_a_file: false,
            data_start: u64::MAX,
            is_done: false,
        }
    }

    #[inline]
    fn next(&mut self) -> Result<Option<Record<'_>>> {
        self.records.end_by(self.data_start);
        let position = self.records.position();
        if self.is_done || self.records.remaining() == 0 {
            if self.depth > 0 {
                fail!(
                    Damaged,
                    "the table is damaged or cut short: it ends at offset {position} with a folder still open"
                );
            }
            return Ok(None);
        }
        let (mut numbers, name) = self.records.next(NUMBERS)?;
        let kind = numbers.u8()?;
        let size = numbers.u32()?;
        let offset = numbers.u32()?;
        let another_folder_follows = numbers.u32()? == 1;
        if kind != CLOSE {
            self.entries += 1;
            limits::check_entries(self.entries)?;
        }
        match kind {
            OPEN => {
                self.depth += 1;
                Ok(Some(Record::Open(name)))
            }
            FILE | CLOSE if self.depth == 0 => {
                fail!(
                    Damaged,
                    "the table is damaged: the record at offset {position} is outside every folder"
                )
            }
            FILE => {
                self.has_met_a_file = true;
                if size > 0 {
                    self.data_start = self.data_start.min(offset.into());
                }
                Ok(Some(Record::File(name, Member::stored(offset, size))))
            }
            CLOSE => {
                self.depth -= 1;
                if self.depth == 0 {
                    self.top_folders_left = self.top_folders_left.saturating_sub(1);
                    let expects_more = another_folder_follows || self.top_folders_left > 0;
                    self.is_done = self.has_met_a_file && !expects_more;
                }
                Ok(Some(Record::Close))
            }
            _ => fail!(
                Damaged,
                "the table is damaged: unknown record type {kind} at offset {position}"
            ),
        }
    }

    fn may_pass_limit(&self) -> bool {
        let most_to_come = self.records.remaining() / (NUMBERS as u64 + 1);
        self.entries + most_to_come >= limits::ENTRIES
    }

    /// Fails if the table has too many entries. Damage is left for the walk that salvages.
    fn check_count(mut self) -> Result<()> {
        loop {
            match self.next() {
                Ok(Some(_)) => {}
                Err(error) if error.kind != Kind::Damaged => return Err(error),
                _ => return Ok(()),
            }
        }
    }
}
