//! The only code that knows fuser: replies, kernel caching and reading ahead.
//!
//! A `session` makes the mount, and passes each call of the kernel to the `adapter`, or with
//! a folder of changes to `writable`.

mod adapter;
mod metadata;
mod options;
mod panic_guard;
mod read_ahead;
mod reply;
mod session;
mod slow_requests;
mod writable;

pub use options::Options;
pub use session::{Connection, SUBTYPE, Session};
