//! Why a call on a folder of changes has failed.

use std::io;

use nix::errno::Errno;

use crate::base::error::Error;

pub type Result<T> = std::result::Result<T, Failure>;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// The calling program is to get this very error, as it would in a real folder.
    #[error(transparent)]
    System(#[from] io::Error),
    /// A file of the game could not be read.
    #[error(transparent)]
    Game(#[from] Error),
}

impl From<Errno> for Failure {
    fn from(errno: Errno) -> Self {
        Self::System(errno.into())
    }
}
