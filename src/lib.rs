//! pakfs mounts game `.pak` archives as folders, and makes mods of what is changed there.
//!
//! [`run`] is the program. [`Archives`] reads the same tree from a mod manager or a launcher.

// Each module uses only those that are listed after it. `docs/architecture.md` has the reasons.

mod cli;

mod api;

mod desktop;

mod mount;

mod fuse;

mod pack;

mod changes;

mod volume;

mod formats;

mod tree;

mod archive;

mod media;

mod codec;

mod source;

mod base;

pub use api::{Archives, File};
pub use cli::run;

#[cfg(any(test, fuzzing))]
#[path = "../tests/fuzz/exercise.rs"]
pub mod fuzzing;

#[cfg(test)]
#[path = "../tests/fuzz/mutation.rs"]
mod mutation;

#[cfg(test)]
#[path = "../tests/samples/mod.rs"]
mod samples;
