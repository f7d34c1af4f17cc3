//! A mount in which programs can save.
//!
//! `calls` has a method for each call of the kernel, and `dispatch` the ways in which they are
//! answered. A read of a file that was not changed goes to the adapter of a read-only mount.
//!
//! As in such a mount, the kernel never tells us of an `open`. So there are no file handles, and a
//! deleted file is kept until the kernel forgets its inode.

mod calls;
mod dispatch;
mod kernel_cache;
mod references;
mod replies;
mod revalidation;

pub use dispatch::Writable;
pub use kernel_cache::KernelCache;
