//! Bink Audio as a WAV file, of which a read decodes only the frames that it needs.

use std::ops::Range;
use std::sync::OnceLock;

use bytes::Bytes;

use super::bink::{Decoder, Header};
use super::stream;
use crate::base::error::Result;
use crate::base::memory;
use crate::formats::Files;
use crate::formats::view::{Joined, Kept, View};
use crate::media::sound::Wav;

/// The frames that are decoded at a time. They last about a second and a half.
const FRAMES_IN_PIECE: usize = 32;

pub struct Samples {
    header: Header,
    stream: Joined,
    /// Where each frame is in the stream, which takes a walk through all of it.
    frames: OnceLock<Vec<Range<u64>>>,
    pieces: Kept,
}

impl Samples {
    pub fn new(header: Header, stream: Joined) -> Self {
        Self {
            header,
            stream,
            frames: OnceLock::new(),
            pieces: Kept::new(),
        }
    }

    /// Reads all of the stream, so that damage is found now and not at the first read.
    pub fn check(&self, files: &dyn Files) -> Result<()> {
        self.frames(files).map(drop)
    }

    pub fn into_wav(self) -> Joined {
        let mut wav = Joined::default();
        wav.push(Bytes::from(self.header.wav.header()));
        wav.push(self);
        wav
    }

    fn frame_size(&self) -> usize {
        self.header.frame_samples() * usize::from(self.header.wav.bytes_per_sample())
    }

    fn frames(&self, files: &dyn Files) -> Result<&[Range<u64>]> {
        if let Some(frames) = self.frames.get() {
            return Ok(frames);
        }
        let _room = memory::reserve(self.stream.size());
        let whole = stream::read(files, &self.stream, 0..self.stream.size())?;
        let frames = self.header.frames(&whole)?;
        Ok(self.frames.get_or_init(|| frames))
    }

    fn decode_piece(
        &self,
        files: &dyn Files,
        all_frames: &[Range<u64>],
        piece: usize,
        size: usize,
    ) -> Result<Vec<u8>> {
        let first = piece * FRAMES_IN_PIECE;
        // The frame before is decoded only for the first one to fade in from.
        let lead_in = usize::from(first > 0);
        let end = all_frames.len().min(first + FRAMES_IN_PIECE);
        let frames = &all_frames[first - lead_in..end];
        let start = all_frames[first - lead_in].start;
        let encoded = stream::read(files, &self.stream, start..all_frames[end - 1].end)?;

        let mut decoder = Decoder::new(&self.header);
        let mut pcm = Vec::new();
        for frame in frames {
            let place = (frame.start - start) as usize..(frame.end - start) as usize;
            decoder.decode(&encoded[place], &mut pcm);
        }
        pcm.drain(..lead_in * self.frame_size());
        pcm.truncate(size);
        Ok(pcm)
    }
}

impl View for Samples {
    fn size(&self) -> u64 {
        self.header.wav.size() - Wav::HEADER_SIZE
    }

    fn read(&self, files: &dyn Files, range: Range<u64>) -> Result<Vec<Bytes>> {
        let full_size = (FRAMES_IN_PIECE * self.frame_size()) as u64;
        let frames = self.frames(files)?;
        let mut wanted = Vec::new();
        for piece in range.start / full_size..range.end.div_ceil(full_size) {
            let start = piece * full_size;
            let size = full_size.min(self.size() - start);
            let decode = || self.decode_piece(files, frames, piece as usize, size as usize);
            let pcm = self.pieces.get_or_make(piece, size, decode)?;
            let from = range.start.saturating_sub(start);
            let to = size.min(range.end - start);
            wanted.push(pcm.slice(from as usize..to as usize));
        }
        Ok(wanted)
    }

    fn held_bytes(&self) -> u64 {
        let frames = self.header.frame_count() * size_of::<Range<u64>>();
        self.stream.held_bytes() + frames as u64
    }
}
