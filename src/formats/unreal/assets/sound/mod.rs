//! Sounds: Vorbis and WAV as they are, Bink Audio decoded to WAV, and Opus wrapped in Ogg.

mod bink;
mod bink_bits;
mod bink_encoder;
mod bink_stream;
mod bink_view;
mod chunks;
mod codec;
#[cfg(test)]
mod edit_tests;
mod framing;
mod opus;
mod properties;
mod saved;
mod stream;
mod take_back;
#[cfg(test)]
mod tests;

use std::ops::Range;

use bytes::Bytes;

use self::bink_view::Samples;
use self::codec::Codec;
use self::stream::{ToDownload, read};
pub use self::take_back::take_back;
use super::asset::Asset;
use crate::base::error::{Result, fail};
use crate::base::{limits, memory};
use crate::formats::Files;
use crate::formats::converter::Plan;
use crate::formats::view::{Joined, View};

pub fn plan(asset: &Asset) -> Result<Plan> {
    let Some(encoded) = stream::find(asset)? else {
        let note = "the sound has no stream: it is silent on purpose, or was cooked for a server";
        let mut plan = Plan::default();
        plan.notes.push(note.into());
        return Ok(plan);
    };
    let (files, stream) = (asset.files, encoded.stream);
    // To spare a download, the format's name is believed until the view is read.
    let promised = Codec::offered_unchanged(encoded.format_name)
        .filter(|_| encoded.to_download == ToDownload::EvenItsStart);
    let (codec, plan) = match promised {
        Some(codec) => (
            codec,
            Plan::single(codec.suffix(), Promised { stream, codec }),
        ),
        None => plan_by_start(files, stream, encoded.to_download)?,
    };
    match take_back::check_writable(asset, &encoded.stored, codec) {
        Ok(()) => Ok(plan.editable()),
        Err(_) => Ok(plan),
    }
}

fn plan_by_start(
    files: &dyn Files,
    stream: Joined,
    to_download: ToDownload,
) -> Result<(Codec, Plan)> {
    let start = read(files, &stream, 0..bink::HEADER_SIZE)?;
    let codec = Codec::of_stream(&start)?;
    let suffix = codec.suffix();
    let plan = match codec {
        Codec::Vorbis | Codec::Wav => Plan::single(suffix, stream),
        Codec::Bink => {
            let header = bink::Header::parse(&start, stream.size())?;
            check_size(&stream)?;
            let samples = Samples::new(header, stream);
            if to_download == ToDownload::Nothing {
                samples.check(files)?;
            }
            Plan::single(suffix, samples.into_wav())
        }
        Codec::Opus => {
            // The size of an Ogg depends on the length of every packet.
            check_size(&stream)?;
            // The stream is held three times: as it is read, joined, and as an Ogg.
            let _room = memory::reserve(3 * stream.size());
            let whole = read(files, &stream, 0..stream.size())?;
            Plan::single(suffix, Bytes::from(opus::parse(&whole)?.to_ogg()?))
        }
    };
    Ok((codec, plan))
}

/// A stream that is offered unchanged, and must turn out to be what its name promised.
struct Promised {
    stream: Joined,
    codec: Codec,
}

impl View for Promised {
    fn size(&self) -> u64 {
        self.stream.size()
    }

    fn read(&self, files: &dyn Files, range: Range<u64>) -> Result<Vec<Bytes>> {
        let magic = self.codec.magic();
        if read(files, &self.stream, 0..magic.len() as u64)? != magic {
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
