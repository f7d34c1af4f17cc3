//! A header together with the bytes of its exports.

use bytes::Bytes;

use super::header::Package;
use super::parts::{self, Part};
use crate::base::error::{Result, fail};
use crate::formats::{FileRange, Files};
use crate::tree::Id;

#[derive(Clone)]
pub struct Whole {
    pub header: Package,
    /// The bytes of each export, in the order of the table.
    pub exports: Vec<Bytes>,
    /// The exports' indexes, in the order in which they are stored.
    pub order: Vec<usize>,
    /// What follows the exports: perhaps payloads, and as a rule the signature.
    pub trailer: Bytes,
}

impl Whole {
    /// Reads the package whose header is in `file`, with its `.uexp` if it needs one.
    pub fn read(files: &dyn Files, file: Id) -> Result<Self> {
        let bytes = FileRange::whole(files, file).read(files)?;
        Self::with_header(files, file, Package::parse(&bytes)?, &bytes)
    }

    /// The same, where `bytes` are all of `file`, and `header` was parsed from them.
    pub fn with_header(
        files: &dyn Files,
        file: Id,
        header: Package,
        bytes: &Bytes,
    ) -> Result<Self> {
        let mut body = bytes.slice(header.stored.len()..);
        if body.is_empty() && !header.is_zen() {
            let Some(uexp) = parts::companion(files.tree(), file, &Part::Exports.extension())
            else {
                fail!(Damaged, "its .uexp is missing");
            };
            body = FileRange::whole(files, uexp).read(files)?;
        }
        Self::new(header, &body)
    }

    /// `body` is all that follows the header.
    pub fn new(header: Package, body: &Bytes) -> Result<Self> {
        let start = header.stored.len() as u64;
        let needed = header.exports_end()? - start;
        if needed > body.len() as u64 {
            fail!(
                Damaged,
                "the package is cut short, or its files are of two versions: its exports need \
                 {needed} bytes, and {} follow the header",
                body.len()
            );
        }
        let mut exports = Vec::new();
        for export in &header.exports {
            let offset = (export.offset - start) as usize;
            exports.push(body.slice(offset..offset + export.size as usize));
        }
        Ok(Self {
            exports,
            order: header.stored_order(),
            trailer: body.slice(needed as usize..),
            header,
        })
    }

    /// Makes the header's sizes and offsets fit the exports as they are now, and gives its bytes.
    pub fn lay_out(&mut self) -> Result<Vec<u8>> {
        for (export, bytes) in self.header.exports.iter_mut().zip(&self.exports) {
            export.size = bytes.len() as u64;
        }
        self.header.lay_out(&self.order)
    }

    /// Appends all that follows the header.
    pub fn put_body(&self, out: &mut Vec<u8>) {
        out.reserve(self.exports.iter().map(Bytes::len).sum::<usize>() + self.trailer.len());
        for &index in &self.order {
            out.extend_from_slice(&self.exports[index]);
        }
        out.extend_from_slice(&self.trailer);
    }
}
