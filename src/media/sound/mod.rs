//! Sounds as WAV, and as Vorbis or Opus in Ogg.

mod ogg_stream;
mod opus;
mod saved_wav;
mod shape;
mod wav;

pub use ogg_stream::OggStream;
pub use opus::Opus;
pub use saved_wav::{Pcm, WavFile};
pub use shape::Shape;
pub use wav::Wav;
