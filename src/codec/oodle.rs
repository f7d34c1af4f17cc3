//! Oodle's codecs: Kraken, Mermaid, Selkie and Leviathan.

use std::sync::Mutex;

use oozextract::Extractor;

use crate::base::threads::{catch_panic, lock};

/// A decoder has 768 KiB of buffers, and getting new ones costs several times what decoding a
/// block does. They are not kept for each thread, since a mount may have hundreds of those.
static IDLE_DECODERS: Mutex<Vec<Extractor>> = Mutex::new(Vec::new());
const MAX_IDLE_DECODERS: usize = 16;

/// Gives the number of bytes that were written, or `None` if the block is damaged.
pub fn decode(input: &[u8], output: &mut [u8]) -> Option<usize> {
    let idle = lock(&IDLE_DECODERS).pop();
    let mut decoder = idle.unwrap_or_else(Extractor::new);
    // The decoder panics on some bad input. One that has failed is not used again.
    let written = catch_panic(|| decoder.read_from_slice(input, output))?.ok()?;
    let mut idle = lock(&IDLE_DECODERS);
    if idle.len() < MAX_IDLE_DECODERS {
        idle.push(decoder);
    }
    Some(written)
}
