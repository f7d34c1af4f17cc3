//! Cooked Unreal sounds, and streams of the engine's own codecs to put in them.

use super::Bytes;
use super::cooked::{Cooked, Cooker, Place, cook};
use super::packages::Form;

const SEEK_BLOCK: &[u8] = b"SEEK\0\x01\0\0\0\0\0\x02\0\0\0\x99\x99\x05\0";

/// As UE4 stores most sounds, here with a second format after the first.
pub fn whole(form: Form, format: &str, stream: &[u8], place: Place) -> Cooked {
    cook(form, "SoundWave", |out| {
        out.u32s(&[1, 2]);
        out.name(format);
        out.bulk(place, stream);
        out.name("XMA");
        out.bulk(Place::Inline, b"other");
        out.put(Bytes::default().raw([7; 16]));
    })
}

/// As UE5 stores them: the first chunk in the export, and the others padded in the `.ubulk`.
pub fn in_chunks(form: Form, format: &str, stream: &[u8], chunk_size: usize) -> Cooked {
    cook(form, "SoundWave", |out| {
        write_chunks(out, format, stream, chunk_size, 3, b"pad")
    })
}

fn write_chunks(
    out: &mut Cooker,
    format: &str,
    stream: &[u8],
    size: usize,
    later_flags: u32,
    padding: &[u8],
) {
    out.u32s(&[stream.chunks(size).len() as u32]);
    out.name(format);
    for (index, chunk) in stream.chunks(size).enumerate() {
        let (flags, place) = match index {
            0 => (5, Place::Inline),
            _ => (later_flags, Place::Ubulk),
        };
        let padded = [chunk, padding].concat();
        out.u32s(&[flags]);
        out.bulk(place, &padded);
        out.u32s(&[padded.len() as u32, chunk.len() as u32]);
        if flags & 2 != 0 {
            out.u32s(&[0]);
        }
    }
}

#[derive(Clone, Copy)]
pub enum Storage {
    Whole(Place),
    /// In chunks of so many bytes.
    Chunks(usize),
    /// The same, where each chunk after the first says at which sample it begins.
    Seekable(usize),
}

/// A sound at 8,000 Hz in one format, with tagged properties.
pub struct SoundSample {
    pub format: &'static str,
    pub stream: Vec<u8>,
    pub storage: Storage,
    pub channels: u32,
    pub samples: u32,
}

impl SoundSample {
    pub fn new(format: &'static str, stream: Vec<u8>, storage: Storage) -> Self {
        Self {
            format,
            stream,
            storage,
            channels: 1,
            samples: 600,
        }
    }

    pub fn cook(&self, form: Form) -> Cooked {
        let samples = self.samples as f32;
        let properties = [
            ("NumChannels", "IntProperty", self.channels),
            ("SampleRate", "IntProperty", 8_000),
            ("Duration", "FloatProperty", (samples / 8_000.0).to_bits()),
            ("TotalSamples", "FloatProperty", samples.to_bits()),
            (
                "RawPCMDataSize",
                "IntProperty",
                2 * self.samples * self.channels,
            ),
        ];
        cook(form, "SoundWave", |out| {
            for (name, kind, value) in properties {
                out.name(name);
                out.name(kind);
                out.put(Bytes::default().u32s(&[4, 0]).zeros(1).u32s(&[value]));
            }
            match self.storage {
                Storage::Whole(place) => {
                    out.u32s(&[1]);
                    out.name(self.format);
                    out.bulk(place, &self.stream);
                    out.put(Bytes::default().raw([7; 16]));
                }
                Storage::Chunks(size) => write_chunks(out, self.format, &self.stream, size, 1, b""),
                Storage::Seekable(size) => {
                    write_chunks(out, self.format, &self.stream, size, 3, b"")
                }
            }
        })
    }
}

/// In dB.
pub fn signal_to_noise(signal: &[i16], copy: &[i16]) -> f64 {
    assert_eq!(signal.len(), copy.len());
    let energy: f64 = signal.iter().map(|&it| f64::from(it).powi(2)).sum();
    let errors = signal.iter().zip(copy).map(|(a, &b)| a.abs_diff(b));
    let noise: f64 = errors.map(|it| f64::from(it).powi(2)).sum();
    10.0 * (energy / noise).log10()
}

/// Mono, coded at 48,000 Hz, with 412 samples to skip.
pub fn opus(rate: u32, samples: u64, packets: &[&[u8]]) -> Vec<u8> {
    let mut stream = Bytes::default()
        .raw("UEOPUS\0\0\0\x01")
        .u32s(&[rate, 48_000])
        .u64s(&[samples])
        .u32s(&[packets.len() as u32, 312, 100, 0])
        .raw(SEEK_BLOCK);
    for packet in packets {
        stream = stream.u16s(&[packet.len() as u16]).raw(packet);
    }
    stream.0
}

/// Bink Audio whose frames have five coefficients that are not zero.
pub struct BinkSample {
    /// 8,000, 22,050 or 44,100.
    pub rate: u32,
    pub channels: usize,
    pub samples: usize,
}

impl Default for BinkSample {
    fn default() -> Self {
        Self {
            rate: 8_000,
            channels: 1,
            samples: 600,
        }
    }
}

impl BinkSample {
    pub fn coefficient_count(&self) -> usize {
        self.shape().0
    }

    /// The coefficients, the bands, and the first coefficient of the second band.
    fn shape(&self) -> (usize, usize, usize) {
        match self.rate {
            8_000 => (512, 18, 12),
            22_050 => (1024, 23, 8),
            _ => (2048, 25, 8),
        }
    }

    /// Index and value. The first band has the quantiser 10, the second 20, and all others 30.
    pub fn coefficients(&self, frame: usize, channel: usize) -> [(usize, f64); 5] {
        let step = |quantiser: f64| (0.152_891_647_87 * quantiser).exp();
        let (count, _, second_band) = self.shape();
        let magnitude = (500 + 97 * frame + 300 * channel) as f64;
        [
            (0, 4096.0),
            (1, -1536.0),
            (second_band - 1, magnitude * step(10.0)),
            (second_band, -magnitude * step(20.0)),
            (count - 1, 99.0 * step(30.0)),
        ]
    }

    fn write_channel(&self, bits: &mut Vec<bool>, frame: usize, channel: usize) {
        let mut put = |value: usize, count: usize| {
            bits.extend((0..count).map(|bit| value >> bit & 1 == 1));
        };
        let (count, bands, second_band) = self.shape();
        for (exponent, mantissa, sign) in [(13, 1 << 22, 0), (11, 3 << 21, 1)] {
            put(exponent, 5);
            put(mantissa, 23);
            put(sign, 1);
        }
        for band in 0..bands {
            put(10 + 10 * band.min(2), 7);
        }

        // A run of 16, in 13 bits each, and then its two signs.
        put(1, 5);
        put(13, 4);
        for index in 2..18 {
            let is_set = index + 1 == second_band || index == second_band;
            put(usize::from(is_set) * (500 + 97 * frame + 300 * channel), 13);
        }
        put(0b10, 2);
        // Runs of 112 or 8 zeros, up to a last one that is cut from 8 to 6.
        let mut index = 18;
        while index + 8 < count {
            let is_long = index + 112 < count;
            if is_long {
                put(11 << 1 | 1, 5);
            } else {
                put(0, 1);
            }
            put(0, 4);
            index += if is_long { 112 } else { 8 };
        }
        put(0, 1);
        put(7, 4);
        for magnitude in [0, 0, 0, 0, 0, 99] {
            put(magnitude, 7);
        }
        put(0, 1);
    }

    pub fn stream(&self) -> Vec<u8> {
        let mut stream = Bytes::default()
            .raw("ABEU")
            .raw([1, self.channels as u8, 0, 0])
            .u32s(&[self.rate, self.samples as u32, 0, 0])
            .u16s(&[2, 0, 0x9999, 0x9999]);
        let frames = self.samples.div_ceil(self.coefficient_count() / 16 * 15);
        for frame in 0..frames {
            let mut bits = vec![false; 2];
            for channel in 0..self.channels {
                self.write_channel(&mut bits, frame, channel);
            }
            bits.resize(bits.len().next_multiple_of(32), false);
            let byte = |bits: &[bool]| bits.iter().rfold(0, |byte, &bit| byte << 1 | u8::from(bit));
            let bytes = Vec::from_iter(bits.chunks(8).map(byte));
            let len = bytes.len() as u16;
            stream = match frame + 1 == frames {
                true => stream.raw(SEEK_BLOCK).u16s(&[0x9999, 0xFFFF, len, 1]),
                false => stream.u16s(&[0x9999, len]),
            };
            stream = stream.raw(bytes);
        }
        stream.0
    }
}
