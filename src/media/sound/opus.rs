//! Opus in Ogg (RFC 7845).

use ogg::{PacketWriteEndInfo, PacketWriter};

use super::ogg_stream::OggStream;
use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};

/// Mono or stereo Opus in packets of 20 ms. Samples are counted at [`Opus::CLOCK_RATE`].
pub struct Opus<'a> {
    pub channels: u8,
    pub source_rate: u32,
    /// The samples that a player drops at the start.
    pub pre_skip: u64,
    /// The samples that it plays.
    pub samples: u64,
    pub packets: Vec<&'a [u8]>,
}

impl<'a> Opus<'a> {
    pub const CLOCK_RATE: u32 = 48_000;
    pub const PACKET_SAMPLES: u64 = 960;
    /// A page to the second lets players seek closely.
    const PACKETS_PER_PAGE: u64 = 50;
    const SERIAL_NUMBER: u32 = 1;

    /// Encoders may end on short packets. The first of those is kept, and at most 20 ms are lost.
    pub fn from_ogg(ogg: &'a OggStream) -> Result<Self> {
        let (identification, audio) = match &ogg.packets[..] {
            [first, _comments, audio @ ..] if first.starts_with(b"OpusHead") => (first, audio),
            _ => fail!(
                Unsupported,
                "it holds no Opus; export it as Opus, in ffmpeg with -c:a libopus"
            ),
        };
        let mut fields = Cursor::new(identification, "the header of its Opus").ahead(9)?;
        let channels = fields.u8()?;
        let pre_skip = u64::from(fields.u16()?);
        let source_rate = fields.u32()?;
        let gain = fields.i16()?;
        let mapping_family = fields.u8()?;
        if mapping_family != 0 {
            fail!(
                Unsupported,
                "its Opus is not plain mono or stereo; mix it down to one of those"
            );
        }
        if gain != 0 {
            fail!(
                Unsupported,
                "its header sets a gain, which would be lost; encode it again at the right volume"
            );
        }

        let is_full = |packet: &&Vec<u8>| samples_in(packet) == Self::PACKET_SAMPLES;
        let full_count = audio.iter().take_while(is_full).count();
        let tail = &audio[full_count..];
        let is_short = |packet: &Vec<u8>| (1..Self::PACKET_SAMPLES).contains(&samples_in(packet));
        let lost: u64 = tail.iter().skip(1).map(|packet| samples_in(packet)).sum();
        if !tail.iter().all(is_short) || lost > Self::PACKET_SAMPLES {
            fail!(
                Unsupported,
                "its packets do not last 20 ms; export it with that frame duration"
            );
        }
        let packets = Vec::from_iter(audio.iter().take(full_count + 1).map(Vec::as_slice));
        let coded: u64 = packets.iter().map(|packet| samples_in(packet)).sum();
        Ok(Self {
            channels,
            source_rate,
            pre_skip,
            samples: ogg.end.min(coded).saturating_sub(pre_skip),
            packets,
        })
    }

    pub fn to_ogg(&self) -> Result<Vec<u8>> {
        use PacketWriteEndInfo::{EndPage, EndStream, NormalPacket};

        let end = self.pre_skip.saturating_add(self.samples);
        // Ogg can only cut the last page short, so packets of pure padding are left out.
        let packet_count = end.div_ceil(Self::PACKET_SAMPLES);
        if packet_count == 0 || packet_count > self.packets.len() as u64 {
            fail!(
                Damaged,
                "the sound is damaged: its packets do not hold {} samples",
                self.samples
            );
        }
        let mut ogg = PacketWriter::new(Vec::new());
        ogg.write_packet(self.identification()?, Self::SERIAL_NUMBER, EndPage, 0)?;
        let comments = b"OpusTags\x05\0\0\0pakfs\0\0\0\0";
        ogg.write_packet(&comments[..], Self::SERIAL_NUMBER, EndPage, 0)?;
        for (number, &packet) in (1..=packet_count).zip(&self.packets) {
            let ending = if number == packet_count {
                EndStream
            } else if number % Self::PACKETS_PER_PAGE == 0 {
                EndPage
            } else {
                NormalPacket
            };
            let granule_position = end.min(number * Self::PACKET_SAMPLES);
            ogg.write_packet(packet, Self::SERIAL_NUMBER, ending, granule_position)?;
        }
        Ok(ogg.into_inner())
    }

    fn identification(&self) -> Result<Vec<u8>> {
        const VERSION: u8 = 1;
        const NO_GAIN: [u8; 2] = [0, 0];
        const MONO_OR_STEREO: [u8; 1] = [0];
        let Ok(pre_skip) = u16::try_from(self.pre_skip) else {
            fail!(
                Damaged,
                "the sound is damaged: it begins with {} samples to skip",
                self.pre_skip
            );
        };
        let fields: [&[u8]; 6] = [
            b"OpusHead",
            &[VERSION, self.channels],
            &pre_skip.to_le_bytes(),
            &self.source_rate.to_le_bytes(),
            &NO_GAIN,
            &MONO_OR_STEREO,
        ];
        Ok(fields.concat())
    }
}

/// How long a packet lasts, by section 3.1 of RFC 6716. One that is cut short gives 0.
fn samples_in(packet: &[u8]) -> u64 {
    let Some(&contents) = packet.first() else {
        return 0;
    };
    let configuration = usize::from(contents >> 3);
    let frame_samples = match configuration {
        0..12 => [480, 960, 1920, 2880][configuration % 4],
        12..16 => [480, 960][configuration % 2],
        _ => [120, 240, 480, 960][configuration % 4],
    };
    let frames = match contents & 3 {
        0 => 1,
        1 | 2 => 2,
        _ => packet.get(1).map_or(0, |count| count & 63),
    };
    frame_samples * u64::from(frames)
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use super::*;

    #[test]
    fn packets_must_last_20_ms_but_for_the_last() {
        const FULL: &[u8] = &[31 << 3];
        const HALF: &[u8] = &[30 << 3];
        const TWO_HALVES: &[u8] = &[30 << 3 | 3, 2];
        let samples_of = |audio: &[&[u8]]| {
            let headers: [&[u8]; 2] = [b"OpusHead\x01\x02\x0A\0rate\0\0\0", b"OpusTags"];
            let ogg = OggStream {
                packets: headers.iter().chain(audio).map(|it| it.to_vec()).collect(),
                end: 2_500,
                headers_size: 0,
            };
            Opus::from_ogg(&ogg).map(|opus| opus.samples).ok()
        };
        assert_eq!(samples_of(&[FULL, TWO_HALVES, FULL]), Some(2_490));
        assert_eq!(samples_of(&[FULL, FULL, HALF, HALF]), Some(2_390));
        assert_eq!(samples_of(&[FULL, HALF, FULL]), None);
        assert_eq!(samples_of(&[HALF; 6]), None);
        assert_eq!(samples_of(&[&[2 << 3]]), None);
    }

    #[test]
    fn an_ogg_ends_at_its_last_sample() {
        let opus = Opus {
            channels: 1,
            source_rate: 48_000,
            pre_skip: 312,
            samples: 50_000,
            packets: vec![b"packet"; 60],
        };
        let mut reader = ogg::PacketReader::new(Cursor::new(opus.to_ogg().unwrap()));
        let packets = Vec::from_iter(std::iter::from_fn(|| reader.read_packet().unwrap()));
        assert_eq!(packets.len(), 2 + 53);
        assert_eq!(packets[0].data[10..12], 312u16.to_le_bytes());
        assert_eq!(packets[51].absgp_page(), 48_000);
        assert_eq!(packets[54].absgp_page(), 50_312);
        assert!(packets[54].last_in_stream());
    }
}
