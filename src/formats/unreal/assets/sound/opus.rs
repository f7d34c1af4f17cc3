//! The engine's own wrapping of Opus packets.

use super::chunks::{Body, Stream};
use super::framing::{check_channels, skip_seek_blocks};
use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};
use crate::media::sound::Opus;

pub const MAGIC: &[u8] = b"UEOPUS\0\0";

const VERSION: u8 = 0;
/// The cooker puts so much silence first, for the decoder to settle on after a seek.
const PRE_ROLL: u64 = 3_840;
/// The rates at which Opus codes.
const RATES: [u32; 5] = [8_000, 12_000, 16_000, 24_000, 48_000];

pub fn parse(stream: &[u8]) -> Result<Opus<'_>> {
    let mut fields = Cursor::new(stream, "the sound").ahead(MAGIC.len() as u64)?;
    let version = fields.u8()?;
    let channels = fields.u8()?;
    let rate = fields.u32()?;
    let coded_rate = fields.u32()?;
    let samples = fields.u64()?;
    let packet_count = fields.u32()?;
    let encoder_delay = fields.count()?;
    let leading_silence = fields.count()?;
    let _trailing_silence = fields.i32()?;
    if version != VERSION {
        fail!(Unsupported, "its Opus has the unknown version {version}");
    }
    check_channels(channels)?;
    if rate != coded_rate || !RATES.contains(&rate) {
        // The engine plays the decoded samples at `rate`, and Ogg has no way to ask for that.
        fail!(
            Unsupported,
            "its Opus is to be played at {rate} Hz, but is coded at {coded_rate} Hz"
        );
    }

    let mut packets = Vec::new();
    skip_seek_blocks(&mut fields)?;
    for _ in 0..packet_count {
        let len = fields.u16()?;
        if len == 0 {
            fail!(Damaged, "the sound is damaged: a packet is empty");
        }
        packets.push(fields.take(len.into())?);
        skip_seek_blocks(&mut fields)?;
    }
    if fields.remaining() > 0 {
        fail!(
            Damaged,
            "the sound is damaged: bytes follow its last packet"
        );
    }
    let scale = u64::from(Opus::CLOCK_RATE / rate);
    Ok(Opus {
        channels,
        source_rate: rate,
        pre_skip: (encoder_delay + leading_silence) * scale,
        samples: samples.saturating_mul(scale),
        packets,
    })
}

/// Each packet is an entry of its own in the tables for seeking.
pub fn write(opus: &Opus) -> Result<Stream> {
    let mut entries = Vec::new();
    for packet in &opus.packets {
        let Ok(length) = u16::try_from(packet.len()) else {
            fail!(
                Unsupported,
                "one of its packets is past the limit of 64 KiB"
            );
        };
        entries.push([&length.to_le_bytes(), *packet].concat());
    }
    // The engine skips the sum of the encoder's delay and the leading silence.
    let leading_silence = if opus.pre_skip >= PRE_ROLL {
        PRE_ROLL
    } else {
        0
    };
    let encoder_delay = opus.pre_skip - leading_silence;
    let coded_samples = Opus::PACKET_SAMPLES * entries.len() as u64;
    let trailing_silence = coded_samples - opus.pre_skip - opus.samples;
    let counts = [
        entries.len() as u64,
        encoder_delay,
        leading_silence,
        trailing_silence,
    ];

    let mut head = [MAGIC, &[VERSION, opus.channels]].concat();
    // The rate at which it is played, and that at which it is coded.
    head.extend(Opus::CLOCK_RATE.to_le_bytes().repeat(2));
    head.extend(opus.samples.to_le_bytes());
    head.extend(
        counts
            .into_iter()
            .flat_map(|count| (count as u32).to_le_bytes()),
    );
    let samples = Opus::PACKET_SAMPLES as u16;
    let body = Body::Entries { entries, samples };
    Ok(Stream { head, body })
}
