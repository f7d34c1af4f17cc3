//! The codecs that have a view, which a stream's first bytes tell apart.

use super::{bink, opus};
use crate::base::error::{Result, fail};
use crate::media::sound::{OggStream, Opus, Shape, WavFile};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    Vorbis,
    Wav,
    Bink,
    Opus,
}

impl Codec {
    pub fn of_stream(start: &[u8]) -> Result<Self> {
        let all = [Self::Vorbis, Self::Wav, Self::Bink, Self::Opus];
        match all
            .into_iter()
            .find(|codec| start.starts_with(codec.magic()))
        {
            Some(codec) => Ok(codec),
            None if start.starts_with(b"ADAR") => fail!(Unsupported, "RAD Audio is not supported"),
            None => fail!(Unsupported, "the sound's codec is not supported"),
        }
    }

    /// Goes by the engine's name for a format, and knows those whose stream is the view.
    pub fn offered_unchanged(format_name: &str) -> Option<Self> {
        let names = [
            ("OGG", Self::Vorbis),
            ("PCM", Self::Wav),
            ("ADPCM", Self::Wav),
        ];
        let (_, codec) = names
            .iter()
            .find(|(name, _)| format_name.starts_with(name))?;
        Some(*codec)
    }

    pub fn magic(self) -> &'static [u8] {
        match self {
            Self::Vorbis => b"OggS",
            Self::Wav => b"RIFF",
            Self::Bink => bink::MAGIC,
            Self::Opus => opus::MAGIC,
        }
    }

    pub fn suffix(self) -> &'static str {
        match self {
            Self::Vorbis => ".ogg",
            Self::Wav | Self::Bink => ".wav",
            Self::Opus => ".opus",
        }
    }

    pub fn shape_of(self, stream: &[u8]) -> Result<Shape> {
        match self {
            Self::Vorbis => OggStream::read(stream)?.vorbis_shape(),
            Self::Wav => Ok(WavFile::parse(stream)?.shape),
            Self::Bink => {
                let wav = bink::Header::parse(stream, stream.len() as u64)?.wav;
                Ok(Shape {
                    channels: wav.channels,
                    rate: wav.rate,
                    samples: wav.samples.into(),
                })
            }
            Self::Opus => {
                let opus = opus::parse(stream)?;
                Ok(Shape {
                    channels: opus.channels.into(),
                    rate: opus.source_rate,
                    samples: opus.samples / u64::from(Opus::CLOCK_RATE / opus.source_rate),
                })
            }
        }
    }
}
