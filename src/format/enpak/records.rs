//! Reads a table that has no stated length, as records of numbers that end in a name.

use std::borrow::Cow;
use std::io::{BufRead, Read};

use encoding_rs::Encoding;

use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};
use crate::base::limits;
use crate::source::Source;

/// Four times the longest path within the limit on depth.
const LONGEST_NAME: u64 = 1 << 20;

pub struct Records<'a> {
    reader: Box<dyn BufRead + 'a>,
    encoding: &'static Encoding,
    buffer: Vec<u8>,
    start: u64,
    pub position: u64,
    /// The table cannot reach past this.
    pub end: u64,
}

impl<'a> Records<'a> {
    pub fn new(source: &'a Source, start: u64, encoding: &'static Encoding) -> Self {
        let reader = Box::new(source.reader(start..source.len()));
        Self { reader, encoding, buffer: Vec::new(), start, position: start, end: source.len() }
    }

    pub fn remaining(&self) -> u64 {
        self.end.saturating_sub(self.position)
    }

    pub fn u32(&mut self) -> Result<u32> {
        self.numbers(4)?;
        self.position += 4;
        Cursor::new(&self.buffer, "the table").u32()
    }

    /// The next record: `len` bytes of numbers, and its name.
    pub fn next(&mut self, len: usize) -> Result<(Cursor<'_>, Cow<'_, str>)> {
        self.numbers(len)?;
        let room = (self.remaining() - len as u64).min(LONGEST_NAME);
        self.reader.by_ref().take(room).read_until(0, &mut self.buffer)?;
        let (numbers, name) = self.buffer.split_at(len);
        let Some(name) = name.strip_suffix(&[0]) else {
            fail!(
                Damaged,
                "the table is damaged or cut short: the name in the record at offset {} has no end",
                self.position
            );
        };
        self.position += self.buffer.len() as u64;
        limits::check_table(self.position - self.start)?;
        Ok((Cursor::new(numbers, "a record"), self.encoding.decode_without_bom_handling(name).0))
    }

    fn numbers(&mut self, len: usize) -> Result<()> {
        if self.remaining() < len as u64 {
            fail!(Damaged, "the table is damaged or cut short: it ends inside the record at offset {}", self.position);
        }
        self.buffer.resize(len, 0);
        Ok(self.reader.read_exact(&mut self.buffer)?)
    }
}
