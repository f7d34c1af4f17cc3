//! The made pieces of a view, which stay in memory for as long as there is room.

use bytes::Bytes;

use crate::base::error::{Result, fail};
use crate::base::memory::Cache;

pub struct Kept(Cache);

impl Kept {
    pub fn new() -> Self {
        Self(Cache::default())
    }

    /// The piece with this number, which must come out at exactly `size` bytes.
    pub fn get_or_make(
        &self,
        piece: u64,
        size: u64,
        make: impl FnOnce() -> Result<Vec<u8>>,
    ) -> Result<Bytes> {
        self.0.get_or_make((piece, 0), size, || {
            let bytes = make()?;
            if bytes.len() as u64 != size {
                fail!(Damaged, "it converts to {} bytes, not {size}", bytes.len());
            }
            Ok(bytes)
        })
    }

    /// Drops a piece that is unlikely to be asked for again.
    pub fn forget(&self, piece: u64) {
        self.0.forget((piece, 0));
    }
}
