//! AES-256, in ECB and CTR mode.

use aes::Aes256;
use aes::cipher::{Array, BlockCipherDecrypt, KeyInit, KeyIvInit, StreamCipher};

pub const AES_BLOCK: u64 = 16;

pub type Nonce = [u8; 12];

/// A key has no `Debug` or `Display`, so that it cannot end up in a message.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key(pub [u8; 32]);

pub struct Cipher {
    key: Key,
    schedule: Aes256,
}

/// The room that `len` bytes take once encrypted.
pub fn padded(len: u64) -> u64 {
    len.checked_next_multiple_of(AES_BLOCK).unwrap_or(u64::MAX)
}

impl Cipher {
    pub fn new(key: Key) -> Self {
        Self {
            key,
            schedule: Aes256::new(&key.0.into()),
        }
    }

    /// Decrypts whole AES blocks that lie `position` bytes into a file or an index.
    /// With a nonce the mode is CTR, and without one ECB.
    pub fn decrypt(&self, bytes: &mut [u8], nonce: Option<Nonce>, position: u64) {
        let Some(nonce) = nonce else {
            return self
                .schedule
                .decrypt_blocks(Array::slice_as_chunks_mut(bytes).0);
        };
        // The counter has 32 bits, and wraps after 64 GiB.
        let counter = (position / AES_BLOCK) as u32;
        let mut start = [0; 16];
        start[..12].copy_from_slice(&nonce);
        start[12..].copy_from_slice(&counter.to_be_bytes());
        ctr::Ctr32BE::<Aes256>::new(&self.key.0.into(), &start.into()).apply_keystream(bytes);
    }
}
