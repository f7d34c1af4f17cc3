//! What a user may say about how tables are read.

use crate::base::code_page::CodePage;
use crate::base::error::{Error, error};
use crate::codec::Key;

#[derive(Clone, Default)]
pub struct ReadOptions {
    /// Overrides the code page of names, in the formats that do not state one.
    pub encoding: Option<CodePage>,
    /// The keys that the user gave.
    pub keys: Vec<Key>,
    /// The starts of texts that are too long for a key. Each may be a mistyped key instead.
    pub shortened_keys: Vec<Key>,
    /// Keys that have opened something before, perhaps of another game.
    pub remembered_keys: Vec<Key>,
    /// No member will be read, so an archive whose table is readable opens without its key.
    pub key_is_optional: bool,
    /// An archive whose table no key decrypts opens as an empty one, for its description.
    pub table_is_optional: bool,
    /// Keep what is whole of a damaged archive, where the default is to refuse it.
    pub salvage: bool,
    /// Also check the parts of a table that only the game uses.
    pub check_unused_parts: bool,
}

/// What in an archive needs a key.
#[derive(Clone, Copy)]
pub enum Encrypted {
    Index,
    Files,
}

impl ReadOptions {
    /// The keys that may be used only where an archive proves them right.
    pub fn doubtful_keys(&self) -> impl Iterator<Item = Key> + Clone {
        self.shortened_keys
            .iter()
            .chain(&self.remembered_keys)
            .copied()
    }

    /// Every key to try where an archive can prove one right.
    pub fn all_keys(&self) -> impl Iterator<Item = Key> + Clone {
        self.keys.iter().copied().chain(self.doubtful_keys())
    }

    /// The error for when no key decrypts what is `encrypted`.
    pub fn no_key_for(&self, encrypted: Encrypted) -> Error {
        let (subject, verb) = match encrypted {
            Encrypted::Index => ("the index", "is"),
            Encrypted::Files => ("the files", "are"),
        };
        if self.keys.is_empty() && self.shortened_keys.is_empty() {
            return error!(
                KeyMissing,
                "{subject} {verb} encrypted, and no key was given"
            );
        }
        let advice = if !self.keys.is_empty() {
            "check that it is this game's"
        } else {
            "check that it is this game's and not mistyped: a key is 64 hex digits, 44 characters \
             of base64, or text of which 32 characters count"
        };
        error!(
            WrongKey,
            "wrong key: no key that was given decrypts {subject}; {advice}"
        )
    }
}
