//! Putting frames of Bink Audio into the engine's stream.

use super::bink::{FRAME_MARK, HEADER_SIZE, Header, MAGIC, SHORTENED_FRAME, VERSION};
use super::chunks::{Body, Stream, narrow};
use crate::base::error::Result;

/// A longer sound has several frames in each entry of its table for seeking.
const MAX_ENTRIES: usize = 4_096;

/// The table for seeking follows the header, unless the chunks have seek blocks.
pub fn write(header: &Header, bits: &[Vec<u8>], has_seek_blocks: bool) -> Result<Stream> {
    const FLAGS: u16 = 1;
    let frames = Vec::from_iter(bits.iter().enumerate().map(|it| frame(header, it.0, it.1)));
    let frames_in_entry = frames.len().div_ceil(MAX_ENTRIES).next_power_of_two();
    let entries = Vec::from_iter(frames.chunks(frames_in_entry).map(<[_]>::concat));
    let mut table = Vec::new();
    for entry in &entries {
        table.extend(narrow::<u16>(entry.len())?.to_le_bytes());
    }
    // This counts the table even where it is left out.
    let size = HEADER_SIZE as usize + table.len() + frames.iter().map(Vec::len).sum::<usize>();
    let longest_frame = bits.iter().map(Vec::len).max().unwrap_or(0) as u16;

    let body = if has_seek_blocks {
        table.clear();
        let samples = narrow(frames_in_entry * header.frame_samples())?;
        Body::Entries { entries, samples }
    } else {
        Body::Frames(frames)
    };
    let fields: [&[u8]; 10] = [
        MAGIC,
        &[VERSION, header.wav.channels as u8, 0, 0],
        &header.wav.rate.to_le_bytes(),
        &header.wav.samples.to_le_bytes(),
        &longest_frame.to_le_bytes(),
        &FLAGS.to_le_bytes(),
        &(size as u32).to_le_bytes(),
        &(table.len() as u16 / 2).to_le_bytes(),
        &(frames_in_entry as u16).to_le_bytes(),
        &table,
    ];
    let head = fields.concat();
    Ok(Stream { head, body })
}

/// A last frame that is not full says how many of its samples count.
fn frame(header: &Header, number: usize, bits: &[u8]) -> Vec<u8> {
    let samples_left = header.wav.samples as usize - number * header.frame_samples();
    let length = bits.len() as u16;
    let fields: &[u16] = match samples_left < header.frame_samples() {
        true => &[FRAME_MARK, SHORTENED_FRAME, length, samples_left as u16],
        false => &[FRAME_MARK, length],
    };
    let mut frame = Vec::from_iter(fields.iter().flat_map(|it| it.to_le_bytes()));
    frame.extend(bits);
    frame
}
