//! Reading and writing a header, whichever form it has.

use bytes::Bytes;

use super::header::{Form, Package};
use super::legacy::read::Head;
use super::legacy::summary::Preamble;
use super::objects::{Export, end_of};
use super::{legacy, zen};
use crate::base::error::{Result, error, fail};
use crate::base::limits;
use crate::formats::Files;
use crate::tree::Id;

/// Enough for any header to tell its length, and for most to be read at once.
const FIRST_READ: u64 = 32 << 10;

/// The start of a package, up to the end of its header at least.
pub fn read_header(files: &dyn Files, package: Id) -> Result<Bytes> {
    let start = files.read(package, 0, FIRST_READ)?;
    let size = header_size(&start)?;
    if size <= start.len() as u64 {
        return Ok(start);
    }
    if size > limits::ASSET_BYTES {
        fail!(
            Unsupported,
            "the package's header is past the limit of 64 MiB"
        );
    }
    files.read(package, 0, size)
}

/// The length of a header, from the first few KiB of its package.
pub fn header_size(start: &[u8]) -> Result<u64> {
    if zen::is_zen(start) {
        return Ok(zen::summary::Summary::parse(start)?.header_size);
    }
    Ok(Preamble::parse(start)?.header_size)
}

impl Package {
    pub fn read(files: &dyn Files, file: Id) -> Result<Self> {
        Self::parse(&read_header(files, file)?)
    }

    /// Reads from the start of a package, which must take in the whole header.
    pub fn parse(start: &Bytes) -> Result<Self> {
        if zen::is_zen(start) {
            return zen::read::package(start);
        }
        Head::parse(start)?.into_package()
    }

    /// Where the last export ended when the header was read.
    pub fn exports_end(&self) -> Result<u64> {
        end_of(&self.exports, self.stored.len() as u64).ok_or_else(|| {
            error!(
                Damaged,
                "the package is damaged: its exports do not lie end to end"
            )
        })
    }

    /// Gives the header as it is now, with the exports placed end to end behind it in `order`.
    pub(super) fn lay_out(&mut self, order: &[usize]) -> Result<Vec<u8>> {
        // The offsets depend on the header's length, which does not depend on them.
        match &self.form {
            Form::Legacy(tables) => {
                let header = legacy::write::Header::encode(self, tables)?;
                place_exports(&mut self.exports, order, &self.form, header.size());
                header.with_places_of(&self.exports)
            }
            Form::Zen(tables) => {
                let size = zen::write::header(self, tables)?.len() as u64;
                place_exports(&mut self.exports, order, &self.form, size);
                zen::write::header(self, tables)
            }
        }
    }
}

fn place_exports(exports: &mut [Export], order: &[usize], form: &Form, header_size: u64) {
    let mut offset = header_size;
    for &index in order {
        let export = &mut exports[index];
        export.offset = offset;
        export.serial_offset = match form {
            Form::Legacy(_) => offset,
            Form::Zen(tables) if tables.layout.has_load_lists() => offset - header_size,
            Form::Zen(_) => export.serial_offset,
        };
        offset += export.size;
    }
}
