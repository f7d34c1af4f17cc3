//! The version of an archive that is written, and with it the game that it is for.

use crate::formats::larian::members::layout_of;
use crate::formats::packing::Job;

#[derive(Clone, Copy, PartialEq)]
pub enum LspkVersion {
    V13 = 13,
    V18 = 18,
}

impl LspkVersion {
    /// The user's choice, or else the one that suits the base.
    pub fn of(job: &Job) -> Self {
        match job.settings.version.as_deref() {
            Some("13") => Self::V13,
            Some(_) => Self::V18,
            None if of_base(job).is_some_and(|version| version < 15) => Self::V13,
            None => Self::V18,
        }
    }

    /// The version of an LSF file that has no original.
    pub fn lsf_version(self) -> u32 {
        match self {
            Self::V13 => 3,
            Self::V18 => 7,
        }
    }

    /// The size in GiB at which LSLib starts another part. pakfs writes no parts.
    pub fn most_gibibytes(self) -> u64 {
        match self {
            Self::V13 => 1,
            Self::V18 => 4,
        }
    }
}

/// The newest version among the base's archives.
pub fn of_base(job: &Job) -> Option<u32> {
    let ours = job.archives().iter().filter(|it| layout_of(it).is_some());
    ours.filter_map(|it| it.contents.description.version).max()
}
