//! The error of everything that reads an archive.

use std::fmt::Display;
use std::io;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, for the callers that treat some causes differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The bytes contradict their format.
    Damaged,
    /// The bytes may be sound, but need a version, codec, key or size that is not on offer.
    Unsupported,
    /// The file is empty, or has the signature of a format that pakfs does not read.
    Foreign,
    /// The bytes could not be had. Unlike the kinds above, this says nothing about them.
    Io,
    /// The bytes are on a server, which is out of reach or not to be asked.
    Offline,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: Kind,
    message: String,
}

impl Error {
    pub fn new(kind: Kind, message: String) -> Self {
        Self { kind, message }
    }

    /// Puts the name of what was being read in front of the message.
    pub fn about(self, subject: impl Display) -> Self {
        Self::new(self.kind, format!("{subject}: {}", self.message))
    }

    /// Whether asking again would give the same answer.
    pub fn is_lasting(&self) -> bool {
        !matches!(self.kind, Kind::Io | Kind::Offline)
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::new(Kind::Io, error.to_string())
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
