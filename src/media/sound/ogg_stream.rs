//! Reads an Ogg file that holds one stream.

use std::io::Cursor;

use ogg::PacketReader;

use super::shape::Shape;
use crate::base::error::{Result, error, fail};
use crate::base::limits;

#[derive(Default)]
pub struct OggStream {
    pub packets: Vec<Vec<u8>>,
    /// The granule position of the last page, which counts samples.
    pub end: u64,
    /// The bytes of the pages before the first sample.
    pub headers_size: usize,
}

impl OggStream {
    pub fn read(bytes: &[u8]) -> Result<Self> {
        if !bytes.starts_with(b"OggS") {
            fail!(
                Damaged,
                "it is not an Ogg file; export it in the format of its view"
            );
        }
        let unreadable = |cause| error!(Damaged, "it is not a whole and sound Ogg file: {cause}");
        let mut reader = PacketReader::new(Cursor::new(bytes));
        let mut stream = Self::default();
        let mut has_ended = false;
        while let Some(packet) = reader.read_packet().map_err(unreadable)? {
            if packet.first_in_stream() && !stream.packets.is_empty() {
                fail!(
                    Unsupported,
                    "it holds more than one stream; save one sound alone, without a picture"
                );
            }
            stream.end = packet.absgp_page();
            if stream.end == 0 {
                stream.headers_size = reader.get_mut().position() as usize;
            }
            has_ended = packet.last_in_stream();
            stream.packets.push(packet.data);
            limits::check_entries(stream.packets.len() as u64)?;
        }
        if !has_ended {
            fail!(
                Damaged,
                "the Ogg file is cut short: its last page is missing"
            );
        }
        Ok(stream)
    }

    /// Fails unless the stream is Vorbis.
    pub fn vorbis_shape(&self) -> Result<Shape> {
        let signatures = [b"\x01vorbis", b"\x03vorbis", b"\x05vorbis"];
        let mut headers = self.packets.iter().zip(signatures);
        let is_vorbis = self.packets.len() >= signatures.len()
            && headers.all(|(packet, signature)| packet.starts_with(signature));
        match self.packets.first().and_then(|packet| packet.get(11..16)) {
            Some(&[channels, a, b, c, d]) if is_vorbis => Ok(Shape {
                channels: channels.into(),
                rate: u32::from_le_bytes([a, b, c, d]),
                samples: self.end,
            }),
            _ => fail!(
                Unsupported,
                "it holds no Vorbis; export it as Ogg Vorbis, in ffmpeg with -c:a libvorbis"
            ),
        }
    }
}
