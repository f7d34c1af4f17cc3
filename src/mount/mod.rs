//! The life of a mount: choosing its place, going to the background, signals, and unmounting.
//!
//! Start at `daemon`, which mounts and serves. The kernel's `table` alone says what is mounted,
//! and `records` adds what the kernel cannot know.

pub mod background;
mod claim;
mod daemon;
mod kernel;
mod point;
mod records;
mod refusal;
mod request;
mod stamps;
mod status;
mod table;
mod unmount;

pub use daemon::run;
pub use point::is_mountpoint_argument;
pub use refusal::{Reason, Refusal};
pub use request::{Request, Reuse};
pub use status::{Status, statuses};
pub use table::own_mounts;
pub use unmount::{clear_leftovers, find_mounts, unmount};
