//! The life of a mount: choosing its place, going to the background, signals, and unmounting.

pub mod background;
mod daemon;
mod point;
mod records;
mod table;
mod unmount;

pub use daemon::{Request, run};
pub use point::is_mountpoint_argument;
pub use table::own_mounts;
pub use unmount::{find_mounts, unmount};
