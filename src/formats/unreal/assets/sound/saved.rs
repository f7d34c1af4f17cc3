//! Making a stream in the original's codec from a saved file. Nothing is resampled.

use super::chunks::{Body, Stream};
use super::codec::Codec;
use super::{bink, bink_encoder, bink_stream, opus};
use crate::base::error::{Result, fail};
use crate::base::limits;
use crate::media::sound::{OggStream, Opus, Pcm, Shape, Wav, WavFile};

/// The cooker keeps at least so many bytes of Vorbis in the export.
const VORBIS_HEAD: usize = 6_144;
/// The engine counts a sound's decoded bytes in 31 bits.
const MAX_DECODED_BYTES: u64 = i32::MAX as u64;

/// `None` if the saved file sounds exactly as the `old` stream does.
pub fn encode(
    codec: Codec,
    saved: &[u8],
    old: &[u8],
    has_seek_blocks: bool,
) -> Result<Option<(Shape, Stream)>> {
    if saved == old {
        return Ok(None);
    }
    match codec {
        Codec::Vorbis => from_vorbis(saved).map(Some),
        Codec::Wav => from_wav(saved, old),
        Codec::Bink => into_bink(saved, old, has_seek_blocks),
        Codec::Opus => from_opus(saved, old),
    }
}

fn from_vorbis(saved: &[u8]) -> Result<(Shape, Stream)> {
    limits::check_view(saved.len() as u64)?;
    let ogg = OggStream::read(saved)?;
    let shape = checked(ogg.vorbis_shape()?)?;
    let (head, rest) = saved.split_at(VORBIS_HEAD.max(ogg.headers_size).min(saved.len()));
    let stream = Stream {
        head: head.into(),
        body: Body::Bytes(rest.into()),
    };
    Ok((shape, stream))
}

fn from_wav(saved: &[u8], old: &[u8]) -> Result<Option<(Shape, Stream)>> {
    /// The cooker ends the format with the length of an extension that it does not have.
    const EMPTY_EXTENSION: [u8; 2] = [0, 0];
    let (wav, pcm) = read_wav(saved)?;
    let is_same = |old: WavFile| old.shape == pcm.shape && old.decode().is_ok_and(|it| it == pcm);
    if WavFile::parse(old).is_ok_and(is_same) {
        return Ok(None);
    }
    let stream = Stream {
        head: wav.header_with(&EMPTY_EXTENSION),
        body: Body::Bytes(pcm.samples.iter().flat_map(|it| it.to_le_bytes()).collect()),
    };
    Ok(Some((pcm.shape, stream)))
}

fn into_bink(saved: &[u8], old: &[u8], has_seek_blocks: bool) -> Result<Option<(Shape, Stream)>> {
    let (wav, pcm) = read_wav(saved)?;
    if bink_decodes_to(old, &pcm)? {
        return Ok(None);
    }
    let header = bink::Header::new(wav);
    let frames = bink_encoder::encode(&header, &pcm.samples);
    check_encoded_size(frames.iter().map(Vec::len).sum())?;
    let stream = bink_stream::write(&header, &frames, has_seek_blocks)?;
    Ok(Some((pcm.shape, stream)))
}

/// Encoding loses detail, so a view that was only saved again must not be encoded again.
fn bink_decodes_to(stream: &[u8], pcm: &Pcm) -> Result<bool> {
    if Codec::Bink.shape_of(stream)? != pcm.shape {
        return Ok(false);
    }
    let header = bink::Header::parse(stream, stream.len() as u64)?;
    let mut decoder = bink::Decoder::new(&header);
    let frame_size = header.frame_samples() * usize::from(pcm.shape.channels);
    let frames = header.frames(stream)?.into_iter();
    Ok(frames
        .zip(pcm.samples.chunks(frame_size))
        .all(|(frame, saved)| {
            let mut decoded = Vec::new();
            decoder.decode(
                &stream[frame.start as usize..frame.end as usize],
                &mut decoded,
            );
            let mut pairs = decoded.as_chunks().0.iter().zip(saved);
            pairs.all(|(decoded, saved)| *decoded == saved.to_le_bytes())
        }))
}

fn from_opus(saved: &[u8], old: &[u8]) -> Result<Option<(Shape, Stream)>> {
    check_encoded_size(saved.len())?;
    let ogg = OggStream::read(saved)?;
    let (new, old) = (Opus::from_ogg(&ogg)?, opus::parse(old)?);
    let shape = checked(Shape {
        channels: new.channels.into(),
        rate: Opus::CLOCK_RATE,
        samples: new.samples,
    })?;
    // The view leaves out packets that are only padding.
    let is_same = old.packets.starts_with(&new.packets)
        && (old.channels, old.pre_skip, old.samples) == (new.channels, new.pre_skip, new.samples);
    match is_same {
        true => Ok(None),
        false => Ok(Some((shape, opus::write(&new)?))),
    }
}

fn read_wav(saved: &[u8]) -> Result<(Wav, Pcm)> {
    let file = WavFile::parse(saved)?;
    checked(file.shape)?;
    let pcm = file.decode()?;
    let wav = Wav::new(pcm.shape.channels, pcm.shape.rate, pcm.shape.samples as u32)?;
    Ok((wav, pcm))
}

fn checked(shape: Shape) -> Result<Shape> {
    let Shape {
        channels,
        rate,
        samples,
    } = shape;
    if !(1..=2).contains(&channels) {
        fail!(
            Unsupported,
            "it has {channels} channels; mix it down to mono or stereo"
        );
    }
    let nearest_rate = rate.clamp(8_000, 192_000);
    if rate != nearest_rate {
        fail!(
            Unsupported,
            "its rate of {rate} Hz is not from 8,000 to 192,000; resample it to {nearest_rate} Hz"
        );
    }
    if samples == 0 {
        fail!(
            Unsupported,
            "it has no samples; to mute a sound, save a moment of silence"
        );
    }
    if samples > MAX_DECODED_BYTES / 2 / u64::from(channels) {
        fail!(Unsupported, "it decodes to more than 2 GiB; shorten it");
    }
    Ok(shape)
}

/// A larger stream of Bink or Opus would have no view.
fn check_encoded_size(size: usize) -> Result<()> {
    if size as u64 > limits::ASSET_BYTES {
        fail!(
            Unsupported,
            "once encoded, it is past the limit of 64 MiB; shorten it"
        );
    }
    Ok(())
}
