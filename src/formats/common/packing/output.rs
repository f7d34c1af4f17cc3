//! The archive that is being written.

use std::fs::File;
use std::os::unix::fs::FileExt;

use super::input::InputFile;
use crate::base::error::Result;

const BUFFER: usize = 1 << 20;

/// The files of one archive.
pub struct Outputs<'a> {
    pub main: Output<'a>,
    /// One for each of the writer's companions, in their order.
    pub companions: Vec<Output<'a>>,
    /// What users should know, of all that the writer has met in the files' content.
    pub warnings: Vec<String>,
}

impl Outputs<'_> {
    pub fn finish(self) -> Result<()> {
        self.main.finish()?;
        self.companions.into_iter().try_for_each(Output::finish)
    }
}

/// Appends through a buffer. Unlike with a `BufWriter`, going back to a recent byte costs no
/// system call, and writers do that for each member.
pub struct Output<'a> {
    file: &'a File,
    /// Where in the file the buffer belongs.
    buffer_start: u64,
    buffer: Vec<u8>,
    on_progress: &'a dyn Fn(u64),
}

impl<'a> Output<'a> {
    /// `on_progress` is given the length of each piece of content that has been packed.
    pub fn new(file: &'a File, on_progress: &'a dyn Fn(u64)) -> Self {
        Self {
            file,
            buffer_start: 0,
            buffer: Vec::new(),
            on_progress,
        }
    }

    pub fn position(&self) -> u64 {
        self.buffer_start + self.buffer.len() as u64
    }

    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.buffer.extend_from_slice(bytes);
        if self.buffer.len() >= BUFFER {
            self.flush()?;
        }
        Ok(())
    }

    pub fn append_file(&mut self, file: &InputFile) -> Result<()> {
        for range in file.pieces() {
            let bytes = file.read(range)?;
            self.append(&bytes)?;
            self.report_progress(bytes.len() as u64);
        }
        Ok(())
    }

    pub fn report_progress(&self, bytes: u64) {
        (self.on_progress)(bytes);
    }

    /// Leaves room for bytes that [`Self::fill_in`] supplies later.
    ///
    /// Signatures are written that way, last, so that an unfinished archive has none.
    pub fn reserve(&mut self, len: usize) -> Result<()> {
        self.append(&vec![0; len])
    }

    /// Fills what one call of [`Self::reserve`] left, which is wholly in the buffer or in the file.
    pub fn fill_in(&mut self, offset: u64, bytes: &[u8]) -> Result<()> {
        match offset.checked_sub(self.buffer_start) {
            Some(start) => self.buffer[start as usize..][..bytes.len()].copy_from_slice(bytes),
            None => self.file.write_all_at(bytes, offset)?,
        }
        Ok(())
    }

    /// Drops everything from `offset` on.
    pub fn rewind(&mut self, offset: u64) {
        self.buffer_start = self.buffer_start.min(offset);
        self.buffer.truncate((offset - self.buffer_start) as usize);
    }

    pub fn finish(mut self) -> Result<()> {
        self.flush()?;
        // After a rewind, the file may be longer than the archive.
        self.file.set_len(self.position())?;
        Ok(self.file.sync_all()?)
    }

    fn flush(&mut self) -> Result<()> {
        self.file.write_all_at(&self.buffer, self.buffer_start)?;
        self.buffer_start = self.position();
        self.buffer.clear();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_goes_back_both_within_the_buffer_and_past_it() {
        for dropped in [1, 2 * BUFFER] {
            let file = tempfile::NamedTempFile::new().unwrap();
            let mut output = Output::new(file.as_file(), &|_| {});
            output.reserve(2).unwrap();
            output.append(&vec![b'x'; dropped]).unwrap();
            output.rewind(2);
            output.append(b"cd").unwrap();
            output.fill_in(0, b"ab").unwrap();
            output.finish().unwrap();
            assert_eq!(std::fs::read(file.path()).unwrap(), b"abcd");
        }
    }
}
