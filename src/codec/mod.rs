//! Codecs and ciphers: bytes into bytes.

mod cipher;
mod compression;
mod inflater;
pub mod lz4_frame;
#[cfg(feature = "oodle")]
mod oodle;

pub use cipher::{AES_BLOCK, Cipher, Key, Nonce, padded};
pub use compression::Codec;
pub use inflater::Inflater;
