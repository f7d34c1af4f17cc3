//! The error of everything that reads or writes an archive.
//!
//! A message says what went wrong. What to type instead depends on the command line, so `cli`
//! adds that, going by the [`Kind`].

use std::fmt::Display;
use std::io;
use std::sync::OnceLock;

use nix::sys::resource::{Resource, getrlimit};
use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Gives what to type instead, as the end of a message.
type Remedy = fn(&Error) -> Option<&'static str>;

/// The program sets this for [`Error::explained`]. The library has no flags, and leaves it unset.
pub static REMEDIES: OnceLock<Remedy> = OnceLock::new();

/// The causes that some caller tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// The bytes contradict their format.
    Damaged,
    /// The table is damaged after some sound members, which salvaging would serve.
    PartlyDamaged,
    /// A member can be read, but does not match its stored hash.
    HashMismatch,
    /// The bytes may be sound, but need a version, codec or size that is not on offer.
    Unsupported,
    /// The file is empty, or has the signature of a format that pakfs does not read.
    Foreign,
    /// Something is encrypted, and no key was given.
    KeyMissing,
    /// None of the keys that were given decrypts it.
    WrongKey,
    /// Only a description of the game's classes would tell what the bytes mean.
    NeedsMappings,
    /// The change can only be made to a container's package in the old form.
    NeedsOldForm,
    /// No package has the path or name that was asked for.
    NoSuchAsset,

    /// No installed game, or more than one, has the name that was asked for.
    NoSuchGame,
    /// A file or a URL does not exist.
    NotFound,
    /// The system ran out of open files, memory or the like.
    OutOfResources,
    /// The bytes could not be read or written for another reason.
    Io,
    /// A server is out of reach.
    Unreachable,
    /// The bytes are on a server that is not to be asked, and not in the download cache.
    NotCached,
    CacheDamaged,
    CacheUnwritable,
}

/// How a command came by the file that failed, where that decides what can be done about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Origin {
    /// It was found in a game's folder, and salvaging would go on without it.
    GameFolder,
    /// It was given as an archive, but is named like a list of archives.
    TextFile,
}

#[derive(Clone, Debug, thiserror::Error, Serialize, Deserialize)]
#[error("{message}")]
pub struct Error {
    pub kind: Kind,
    pub origin: Option<Origin>,
    message: String,
    detail: Option<Box<str>>,
}

impl Error {
    pub fn new(kind: Kind, message: String) -> Self {
        Self {
            kind,
            origin: None,
            message,
            detail: None,
        }
    }

    /// Damage, as a `verdict` such as "the index is damaged" and the `detail` that led to it.
    pub fn damaged(verdict: impl Display, detail: impl Display) -> Self {
        let mut error = Self::new(Kind::Damaged, format!("{verdict}: {detail}"));
        error.detail = Some(detail.to_string().into());
        error
    }

    /// What was found wrong, for a caller that knows better than the verdict.
    pub fn detail(&self) -> Option<&str> {
        self.detail.as_deref()
    }

    /// The message with its remedy, for an error that ends in a log or a note, and not in `cli`.
    pub fn explained(&self) -> String {
        let remedy = REMEDIES.get().and_then(|remedy| remedy(self));
        format!("{self}{}", remedy.unwrap_or_default())
    }

    /// Puts the name of what was being read in front of the message.
    pub fn about(mut self, subject: impl Display) -> Self {
        self.message = format!("{subject}: {}", self.message);
        self
    }

    pub fn with_origin(mut self, origin: Origin) -> Self {
        self.origin = Some(origin);
        self
    }

    /// Whether the fault lies in the bytes or the request, so that trying again cannot help.
    pub fn is_permanent(&self) -> bool {
        match self.kind {
            Kind::Damaged
            | Kind::PartlyDamaged
            | Kind::HashMismatch
            | Kind::Unsupported
            | Kind::Foreign
            | Kind::KeyMissing
            | Kind::WrongKey
            | Kind::NeedsMappings
            | Kind::NeedsOldForm
            | Kind::NoSuchGame
            | Kind::NoSuchAsset => true,
            Kind::NotFound
            | Kind::OutOfResources
            | Kind::Io
            | Kind::Unreachable
            | Kind::NotCached
            | Kind::CacheDamaged
            | Kind::CacheUnwritable => false,
        }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        // One of ours that has passed through a `Read`.
        let error = match error.downcast::<Self>() {
            Ok(own) => return own,
            Err(error) => error,
        };
        if error.raw_os_error() == Some(libc::EMFILE) {
            return too_many_open_files();
        }
        let kind = match error.raw_os_error() {
            Some(libc::ENOENT) => Kind::NotFound,
            Some(libc::ENFILE | libc::ENOMEM) => Kind::OutOfResources,
            _ => Kind::Io,
        };
        Self::new(kind, error.to_string())
    }
}

fn too_many_open_files() -> Error {
    let limit = getrlimit(Resource::RLIMIT_NOFILE).map_or(0, |(soft_limit, _)| soft_limit);
    let message = format!(
        "the limit of {limit} open files is reached, and each archive takes one; \
         raise the hard limit (`ulimit -Hn` shows it), or open fewer archives"
    );
    Error::new(Kind::OutOfResources, message)
}

/// Treats what can never be read as missing, so that a fault costs only what that part would give.
pub fn if_readable<T>(result: Result<Option<T>>) -> Result<Option<T>> {
    match result {
        Err(error) if error.is_permanent() => Ok(None),
        result => result,
    }
}

/// Makes an [`Error`] from a [`Kind`] and a format string.
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::base::error::Error::new($crate::base::error::Kind::$kind, format!($($message)+))
    };
}

/// Returns an [`Error`] from the enclosing function.
macro_rules! fail {
    ($($error:tt)+) => {
        return Err($crate::base::error::error!($($error)+))
    };
}

pub(crate) use {error, fail};
