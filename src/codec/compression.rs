//! Decompression, a block at a time.

use std::cell::RefCell;
use std::io::Read;

use brotli_decompressor::BrotliDecoderParameter::BROTLI_DECODER_PARAM_LARGE_WINDOW;
use libdeflater::Decompressor;

use crate::base::error::{Result, error, fail};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Codec {
    None,
    /// Bare deflate data, without the header and the checksum that zlib and gzip put around it.
    Deflate,
    Zlib,
    Gzip,
    Lz4,
    Zstd,
    Brotli,
    Oodle,
    /// What a table calls "the game's own codec", which is Oodle or LZ4 in practice.
    Custom,
    Unknown(String),
}

thread_local! {
    static LIBDEFLATE: RefCell<Decompressor> = RefCell::new(Decompressor::new());
}

impl Codec {
    pub fn named(name: &str) -> Self {
        let known = [Self::Zlib, Self::Gzip, Self::Lz4, Self::Zstd, Self::Oodle];
        let found = known
            .into_iter()
            .find(|codec| codec.name().eq_ignore_ascii_case(name));
        found.unwrap_or_else(|| Self::Unknown(name.to_owned()))
    }

    pub fn name(&self) -> &str {
        match self {
            Self::None => "none",
            Self::Deflate => "deflate",
            Self::Zlib => "zlib",
            Self::Gzip => "gzip",
            Self::Lz4 => "lz4",
            Self::Zstd => "zstd",
            Self::Brotli => "brotli",
            Self::Oodle => "oodle",
            Self::Custom => "custom",
            Self::Unknown(name) => name,
        }
    }

    /// Whether an [`super::Inflater`] can decode it.
    pub fn is_deflate(&self) -> bool {
        matches!(self, Self::Deflate | Self::Zlib | Self::Gzip)
    }

    pub fn is_supported(&self) -> bool {
        !matches!(self, Self::Unknown(_)) && (cfg!(feature = "oodle") || *self != Self::Oodle)
    }

    pub fn check_supported(&self) -> Result<()> {
        if !self.is_supported() {
            fail!(
                Unsupported,
                "the codec \"{}\" is not supported",
                self.name()
            );
        }
        Ok(())
    }

    /// Decodes one block, which must give exactly `len` bytes.
    pub fn decode(&self, input: Vec<u8>, len: u64) -> Result<Vec<u8>> {
        self.check_supported()?;
        if *self == Self::None && input.len() as u64 == len {
            return Ok(input);
        }
        let damaged =
            |cause: String| error!(Damaged, "its {} data is damaged: {cause}", self.name());
        if *self == Self::Brotli {
            return brotli(&input, len).map_err(damaged);
        }
        if len > (input.len() as u64).saturating_mul(self.best_ratio()) {
            return Err(damaged(format!(
                "{} bytes cannot decode to {len}",
                input.len()
            )));
        }
        let mut output = vec![0; len as usize];
        match self.decode_into(&input, &mut output).map_err(damaged)? {
            written if written == output.len() => Ok(output),
            written => Err(damaged(format!(
                "a block gave {written} bytes instead of {len}"
            ))),
        }
    }

    /// The most that one byte can decode to, which bounds what a false size can make us allocate.
    fn best_ratio(&self) -> u64 {
        match self {
            Self::None | Self::Unknown(_) => 1,
            Self::Lz4 => 255,
            Self::Deflate | Self::Zlib | Self::Gzip => 1032,
            Self::Zstd | Self::Brotli | Self::Oodle | Self::Custom => 1 << 16,
        }
    }

    fn decode_into(&self, input: &[u8], output: &mut [u8]) -> Result<usize, String> {
        match self {
            Self::Deflate => LIBDEFLATE
                .with_borrow_mut(|z| z.deflate_decompress(input, output))
                .map_err(inflate_error),
            Self::Zlib => LIBDEFLATE
                .with_borrow_mut(|z| z.zlib_decompress(input, output))
                .map_err(inflate_error),
            Self::Gzip => LIBDEFLATE
                .with_borrow_mut(|z| z.gzip_decompress(input, output))
                .map_err(inflate_error),
            Self::Lz4 => {
                lz4_flex::block::decompress_into(input, output).map_err(|cause| cause.to_string())
            }
            Self::Zstd => {
                zstd::bulk::decompress_to_buffer(input, output).map_err(|cause| cause.to_string())
            }
            Self::Oodle => oodle(input, output),
            Self::Custom => match oodle(input, output) {
                Ok(written) if written == output.len() => Ok(written),
                _ => Self::Lz4
                    .decode_into(input, output)
                    .map_err(|_| "it is neither Oodle nor LZ4".into()),
            },
            Self::None => Ok(input.len()),
            Self::Brotli | Self::Unknown(_) => Err("there is no decoder".into()),
        }
    }
}

/// A few bytes of Brotli may rightly decode to any size, so the output grows only as it arrives.
fn brotli(input: &[u8], len: u64) -> Result<Vec<u8>, String> {
    const BUFFER: usize = 32 << 10;
    let mut decoder = brotli_decompressor::Decompressor::new(input, BUFFER);
    // This extension of the format lets a header ask for a window of 1 GiB.
    decoder.set_parameter(BROTLI_DECODER_PARAM_LARGE_WINDOW, 0);
    let mut output = Vec::new();
    match decoder.take(len.saturating_add(1)).read_to_end(&mut output) {
        Ok(written) if written as u64 == len => Ok(output),
        Ok(_) => Err(format!("it does not decode to {len} bytes")),
        Err(_) => Err("a block does not decode".into()),
    }
}

fn inflate_error(error: libdeflater::DecompressionError) -> String {
    match error {
        libdeflater::DecompressionError::BadData => "a block does not decode",
        libdeflater::DecompressionError::InsufficientSpace => {
            "a block is longer than the index says"
        }
    }
    .into()
}

#[cfg(feature = "oodle")]
fn oodle(input: &[u8], output: &mut [u8]) -> Result<usize, String> {
    super::oodle::decode(input, output).ok_or_else(|| "a block does not decode".into())
}

#[cfg(not(feature = "oodle"))]
fn oodle(_: &[u8], _: &mut [u8]) -> Result<usize, String> {
    Err("this build has no Oodle decoder".into())
}
