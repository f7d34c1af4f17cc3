//! The versions and settings of a container, which a mod must share with its game.

use super::chunk_id::Numbering;

#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    pub table_version: u8,
    pub header_version: u32,
    /// Some games of UE4 have entries of 16 bytes in the header, and not of 32.
    pub has_short_entries: bool,
    pub numbering: Numbering,
    pub block_size: u64,
    /// A member that is a package, whose header tells the rest.
    pub sample: Option<u32>,
}
