//! An index as it lies in the pak: perhaps encrypted, and covered by a SHA-1.

use sha1::{Digest, Sha1};

use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};
use crate::base::limits;
use crate::codec::{AES_BLOCK, Cipher, Key, Nonce};
use crate::formats::{Encrypted, ReadOptions};
use crate::source::Source;

/// No mount point is as long as this, but four bytes of noise nearly always say more.
const LONGEST_MOUNT_POINT: u64 = 1 << 12;

pub struct Region {
    /// Names it in errors, as in "the index".
    subject: &'static str,
    pub offset: u64,
    pub size: u64,
    sha1: [u8; 20],
    pub nonce: Option<Nonce>,
}

impl Region {
    pub fn parse(fields: &mut Cursor, subject: &'static str) -> Result<Self> {
        Ok(Self {
            subject,
            offset: fields.u64()?,
            size: fields.u64()?,
            sha1: fields.array()?,
            nonce: None,
        })
    }

    /// All zeros means that the packer stored none.
    pub fn has_hash(&self) -> bool {
        self.sha1 != [0; 20]
    }

    pub fn load(&self, source: &Source, key: Option<Key>) -> Result<Vec<u8>> {
        let bytes = self.load_unchecked(source, key)?;
        self.check_hash(&bytes)?;
        Ok(bytes)
    }

    pub fn load_unchecked(&self, source: &Source, key: Option<Key>) -> Result<Vec<u8>> {
        limits::check_table(self.size)?;
        if key.is_some() && !self.size.is_multiple_of(AES_BLOCK) {
            fail!(
                Damaged,
                "{} is damaged: it is encrypted, but its size is not a multiple of 16",
                self.subject
            );
        }
        self.peek(source, key, self.size)
    }

    pub fn check_hash(&self, bytes: &[u8]) -> Result<()> {
        // A fuzzer could never guess a hash.
        if self.has_hash() && !cfg!(fuzzing) && Sha1::digest(bytes)[..] != self.sha1 {
            fail!(
                Damaged,
                "{} is damaged: its SHA-1 does not match; get a fresh copy of the archive",
                self.subject
            );
        }
        Ok(())
    }

    /// Up to `len` bytes from the start, which no hash has checked.
    pub fn peek(&self, source: &Source, key: Option<Key>, len: u64) -> Result<Vec<u8>> {
        let mut start = source.read(self.offset, self.size.min(len))?;
        if let Some(key) = key {
            Cipher::new(key).decrypt(&mut start, self.nonce, 0);
        }
        Ok(start)
    }

    /// Finds the key of an encrypted main index.
    ///
    /// A hash that does not match cannot tell a wrong key from damage, but only the right key
    /// gives a mount point at the start.
    pub fn choose_key(&self, source: &Source, options: &ReadOptions) -> Result<Key> {
        let mut likely = Vec::new();
        for key in options.all_keys() {
            if self.starts_with_a_mount_point(source, key)? {
                likely.push(key);
            }
        }
        let likely_and_given = likely.iter().find(|key| options.keys.contains(key));
        if let (Some(&key), 1) = (likely_and_given, likely.len()) {
            return Ok(key);
        }
        if self.has_hash() {
            // A game may have altered the start of the index, so the unlikely keys get a turn too.
            for &key in likely.iter().chain(&options.keys) {
                match self.load(source, Some(key)) {
                    Ok(_) => return Ok(key),
                    Err(error) if error.is_permanent() => {}
                    Err(error) => return Err(error),
                }
            }
        }
        likely_and_given
            .copied()
            .ok_or_else(|| options.no_key_for(Encrypted::Index))
    }

    fn starts_with_a_mount_point(&self, source: &Source, key: Key) -> Result<bool> {
        let start = self.peek(source, Some(key), AES_BLOCK)?;
        let len = Cursor::new(&start, self.subject).i32();
        Ok(len.is_ok_and(|len| u64::from(len.unsigned_abs()) < self.size.min(LONGEST_MOUNT_POINT)))
    }
}
