//! Sounds: Vorbis and WAV as they are, Bink Audio decoded to WAV, and Opus wrapped in Ogg.

mod bink;
mod bink_bits;
mod bink_view;
mod framing;
mod opus;
mod stream;
#[cfg(test)]
mod tests;

use std::ops::Range;

use bytes::Bytes;

use self::bink_view::Samples;
use self::stream::{ToDownload, read};
use super::asset::Asset;
use super::reader::Reader;
use crate::base::error::{Result, fail};
use crate::base::{limits, memory};
use crate::formats::Files;
use crate::formats::converter::Plan;
use crate::formats::view::{Joined, View};

const OGG_MAGIC: &[u8] = b"OggS";
const WAV_MAGIC: &[u8] = b"RIFF";

pub fn plan(asset: &Asset) -> Result<Plan> {
    let Some(encoded) = stream::find(asset)? else {
        let reason = Reader::new(asset).why_empty("it may be silent on purpose")?;
        let mut plan = Plan::default();
        plan.notes
            .push(format!("the sound has no stream: {reason}"));
        return Ok(plan);
    };
    let (files, stream) = (asset.files, encoded.stream);
    // To spare a download, the format's name is believed until the view is read.
    if encoded.to_download == ToDownload::EvenItsStart {
        let is_named = |prefix| encoded.format_name.starts_with(prefix);
        if is_named("OGG") {
            return Ok(Plan::single(".ogg", Promised::new(stream, OGG_MAGIC)));
        }
        if is_named("PCM") || is_named("ADPCM") {
            return Ok(Plan::single(".wav", Promised::new(stream, WAV_MAGIC)));
        }
    }

    let start = read(files, &stream, 0..bink::HEADER_SIZE)?;
    if start.starts_with(OGG_MAGIC) {
        Ok(Plan::single(".ogg", stream))
    } else if start.starts_with(WAV_MAGIC) {
        Ok(Plan::single(".wav", stream))
    } else if start.starts_with(bink::MAGIC) {
        let header = bink::Header::parse(&start, stream.size())?;
        check_size(&stream)?;
        let samples = Samples::new(header, stream);
        if encoded.to_download == ToDownload::Nothing {
            samples.check(files)?;
        }
        Ok(Plan::single(".wav", samples.into_wav()))
    } else if start.starts_with(opus::MAGIC) {
        // The size of an Ogg depends on the length of every packet.
        check_size(&stream)?;
        // The stream is held three times: as it is read, joined, and as an Ogg.
        let _room = memory::reserve(3 * stream.size());
        let whole = read(files, &stream, 0..stream.size())?;
        let ogg = opus::parse(&whole)?.to_ogg()?;
        Ok(Plan::single(".opus", Bytes::from(ogg)))
    } else if start.starts_with(b"ADAR") {
        fail!(Unsupported, "RAD Audio is not supported")
    } else {
        fail!(Unsupported, "the sound's codec is not supported")
    }
}

/// A stream that is offered unchanged, and must turn out to be what its name promised.
struct Promised {
    stream: Joined,
    magic: &'static [u8],
}

impl Promised {
    fn new(stream: Joined, magic: &'static [u8]) -> Self {
        Self { stream, magic }
    }
}

impl View for Promised {
    fn size(&self) -> u64 {
        self.stream.size()
    }

    fn read(&self, files: &dyn Files, range: Range<u64>) -> Result<Vec<Bytes>> {
        if read(files, &self.stream, 0..self.magic.len() as u64)? != self.magic {
            fail!(Damaged, "the sound is not in the format that it names");
        }
        self.stream.read(files, range)
    }
}

/// Refuses a stream that is too large to be held in memory as a whole.
fn check_size(stream: &Joined) -> Result<()> {
    if stream.size() > limits::ASSET_BYTES {
        fail!(Unsupported, "the encoded sound is past the limit of 64 MiB");
    }
    Ok(())
}
