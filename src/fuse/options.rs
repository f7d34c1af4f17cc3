//! What a user may choose about a mount.

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub uid: u32,
    pub gid: u32,
    pub file_mode: u16,
    pub folder_mode: u16,
    pub allow_other: bool,
    pub no_exec: bool,
    /// Whether following a symbolic link fails.
    pub no_follow: bool,
    /// Whether to read the next files and folders ahead. Only the benchmark turns this off.
    pub read_ahead: bool,
    /// Whether reading ahead may use a detached copy of the mount. Only the benchmark turns this off.
    pub detach: bool,
    /// Whether to download what an asset needs. Only the benchmark turns this off.
    pub prefetch: bool,
}
