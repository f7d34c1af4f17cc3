//! What the engine's own framings of Bink Audio and of Opus have in common.

use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};

pub const SEEK_MARK: &[u8; 5] = b"SEEK\0";

pub fn check_channels(channels: u8) -> Result<()> {
    if !(1..=2).contains(&channels) {
        fail!(
            Unsupported,
            "the sound has {channels} channels, and only mono and stereo are supported"
        );
    }
    Ok(())
}

/// A streamed sound has a table for seeking at the start of each chunk, between its frames.
pub fn skip_seek_blocks(stream: &mut Cursor) -> Result<()> {
    while stream.clone().array().is_ok_and(|next| next == *SEEK_MARK) {
        stream.skip(SEEK_MARK.len() as u64 + 6)?;
        let count = stream.count()?;
        stream.records(count, 2)?;
    }
    Ok(())
}
