//! The failures to mount or unmount that the user can do something about.

use serde::{Deserialize, Serialize};

/// The message says what is wrong. `cli` adds what to type instead, going by the reason.
#[derive(Clone, Debug, thiserror::Error, Serialize, Deserialize)]
#[error("{message}")]
pub struct Refusal {
    pub reason: Reason,
    message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Reason {
    /// A mount point, or a folder of changes, belongs to another of our mounts.
    AlreadyMounted,
    NotMounted,
    /// Programs are using a mount that is to go.
    Busy,
    /// A file was given as the mount point.
    PointIsFile,
}

impl Reason {
    pub fn with(self, message: String) -> Refusal {
        Refusal {
            reason: self,
            message,
        }
    }
}
