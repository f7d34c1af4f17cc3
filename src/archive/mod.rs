//! One open archive: the table that a reader fills, and a member's bytes through cipher, codec
//! and cache. This module knows no game.
//!
//! | File | Job |
//! |---|---|
//! | `table`, `paths` | What a format's reader fills |
//! | `member`, `contents` | Where each member's bytes are, and how they are stored |
//! | `decode`, `stream` | From stored bytes to content |
//! | `ahead` | Decoding on other cores what a reader will want next |
//! | `checksum`, `verify` | Hashing one member |
//! | `read`, `check`, `verdicts` | When a read hashes its member, how, and what is known of each so far |
//! | `compare` | Whether two members are equal |

mod ahead;
mod check;
mod checksum;
mod compare;
mod contents;
mod decode;
mod member;
mod paths;
mod read;
mod stream;
mod table;
mod verdicts;
mod verify;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use crate::base::text::counted;
use crate::source::Source;
use ahead::Caches;
pub use checksum::{Algorithm, Checksum, Coverage};
pub use compare::ArchivedFile;
pub use contents::{Contents, Description, Layout, Variant};
pub use member::{Block, Encryption, Extent, Member, Place, Stream};
pub use paths::{Entry, EntryKind, Paths, Span};
pub use table::Table;
use verdicts::{Strictness, Verdicts};

pub struct Archive {
    /// The path or URL, without secrets.
    pub name: String,
    /// The file that holds the table.
    pub source: Source,
    pub contents: Arc<Contents>,
    /// The folder of the tree that its paths start from, if that is not the top.
    pub under: Option<String>,
    /// Whether damaged parts were left out.
    pub is_salvaged: bool,
    caches: Arc<Caches>,
    strictness: Strictness,
    verdicts: Verdicts,
}

impl Archive {
    /// Splits a table into what is needed to read members, and the paths for the tree.
    pub fn new(source: Source, table: Table) -> (Self, Paths) {
        let name = source.location.shown();
        let losses = table.losses();
        if let Some(losses) = &losses {
            log::warn!("{name}: {losses}");
        }
        let archive = Self {
            name,
            source,
            under: None,
            is_salvaged: losses.is_some(),
            caches: Arc::default(),
            strictness: match table.salvage {
                true => Strictness::Salvage,
                false => Strictness::Normal,
            },
            verdicts: Verdicts::new(table.contents.members.len()),
            contents: Arc::new(table.contents),
        };
        archive.warn_of_unsupported_codecs();
        (archive, table.paths)
    }

    pub fn member(&self, index: u32) -> &Member {
        self.contents.member(index)
    }

    /// The real path of the file that holds the table, or its URL as a path.
    pub fn absolute_path(&self) -> PathBuf {
        self.source.location.absolute().into()
    }

    pub fn is_remote(&self) -> bool {
        self.source.remote().is_some()
    }

    /// Whether members are decrypted with a key that nothing has shown to be right, so that what
    /// is read may be noise.
    pub fn has_unproved_key(&self) -> bool {
        self.contents.cipher.is_some() && self.contents.proven_key.is_none()
    }

    fn warn_of_unsupported_codecs(&self) {
        let codecs = &self.contents.codecs;
        if codecs.iter().all(|codec| codec.is_supported()) {
            return;
        }
        let mut counts = BTreeMap::<&str, u64>::new();
        for member in &self.contents.members {
            let codec = self.contents.codec(member);
            if member.size > 0 && !codec.is_supported() {
                *counts.entry(codec.name()).or_default() += 1;
            }
        }
        for (codec, count) in counts {
            log::warn!(
                "{}: the codec \"{codec}\" is not supported, so {} cannot be read",
                self.name,
                counted(count, "member")
            );
        }
    }
}
