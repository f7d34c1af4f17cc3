//! A stream's stored bytes.

use crate::archive::contents::Contents;
use crate::archive::member::{Extent, Stream};
use crate::base::error::Result;
use crate::codec::lz4_frame::FrameInput;

pub struct Input<'a> {
    contents: &'a Contents,
    extent: Extent,
}

impl<'a> Input<'a> {
    pub fn new(contents: &'a Contents, stream: &Stream) -> Self {
        Self {
            contents,
            extent: stream.extent,
        }
    }

    /// Gives fewer than `len` bytes only at the end.
    pub fn read(&self, position: u64, len: u64) -> Result<Vec<u8>> {
        let extent = &self.extent;
        let range = position.min(extent.len)..position.saturating_add(len).min(extent.len);
        if let Some(remote) = self.contents.part(extent.part)?.remote() {
            remote.note_read(extent.slice(range.clone()).range(), extent.range().end);
        }
        self.contents.read_extent(extent, range)
    }
}

impl FrameInput for Input<'_> {
    fn read(&self, position: u64, len: u64) -> Result<Vec<u8>> {
        Input::read(self, position, len)
    }
}
