//! What a user may want to know about each mount.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::records::Record;
use super::table::{self, Mount};

pub struct Status {
    pub point: PathBuf,
    /// The ARCHIVE arguments.
    pub arguments: Vec<String>,
    /// The archives that the arguments stand for.
    pub archives: Vec<String>,
    /// The folder that receives what is saved in the mount.
    pub changes: Option<PathBuf>,
    pub pid: Option<u32>,
    pub is_alive: bool,
    /// Whether an archive on disk has changed since it was mounted.
    pub is_stale: bool,
}

/// This user's mounts, oldest first.
pub fn statuses() -> Result<Vec<Status>> {
    Ok(table::own_mounts()?.iter().map(status_of).collect())
}

fn status_of(mount: &Mount) -> Status {
    let record = Record::of(mount);
    let is_alive = mount.is_alive();
    let Some(record) = record else {
        return Status {
            point: mount.point.clone(),
            arguments: vec![mount.source.clone()],
            archives: vec![mount.source.clone()],
            changes: None,
            pid: None,
            is_alive,
            is_stale: false,
        };
    };
    Status {
        point: mount.point.clone(),
        changes: record.changes().map(Path::to_owned),
        pid: Some(record.pid),
        is_alive,
        is_stale: record.is_stale(),
        arguments: record.arguments,
        archives: record.archives,
    }
}
