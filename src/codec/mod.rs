//! Codecs and ciphers: bytes into bytes.

mod cipher;
mod compression;
mod inflater;

pub use cipher::{AES_BLOCK, Cipher, Key, Nonce, padded};
pub use compression::Codec;
pub use inflater::Inflater;
