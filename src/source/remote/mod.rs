//! Archives on a web server, read with range requests.
//!
//! A file is cut into *blocks* of 128 KiB. A read goes to [`RemoteFile`], which looks for each block
//! in memory and then in the `cache` on `disk`. It enters the missing ones in `downloads`, so that
//! each is fetched only once. A `transfer` gets them along the file's `route`, with `http` for each
//! request and `retry` for each failure. `read_ahead` and `priority` decide what else is downloaded.
//!
//! Blocks of two versions of a file must never mix. Each reply has `marks`, such as its ETag. To
//! `open` a file is to *pin* the marks of its first reply, and the `guard` holds later replies to
//! that `pin`. The cache keeps each pin in a small file, a *note*, by which it also serves offline.

mod address;
mod cache;
pub mod disk;
mod downloads;
mod file;
mod guard;
mod http;
mod link;
mod marks;
mod network;
mod open;
mod pin;
mod priority;
mod proxy;
mod read_ahead;
mod reply;
mod retry;
mod route;
mod transfer;
mod transport;

pub use address::Address;
pub use cache::{DEFAULT_CACHE_SIZE, Settings};
pub use file::RemoteFile;
pub use network::{Network, SIDE_BY_SIDE};
pub use priority::in_background;
