//! A folder of changes over a volume: what a writable mount shows, and how it saves.
//!
//! The folder holds each saved file under the game's path, an empty `.wh.NAME` (a whiteout) for each
//! deleted file, and the `record`. The volume is never changed. The `table` is the folder's index in
//! memory, which `scan` reads once. `looking` lays it over the volume, and whatever it does not
//! mention is the volume's to answer.
//!
//! A kill may come between any two system calls, so the calls of each `step` are ordered such that
//! the folder always shows the state before the step or after it. One rule makes that possible:
//! a file beside its whiteout wins.
//!
//! | To | The calls are |
//! |---|---|
//! | Change a file of the game | Copy it under a temporary name, rename it into place, write |
//! | Delete a file | Write the whiteout, unlink the saved file if there is one |
//! | Rename a file | Copy it if it is the game's, write the whiteout, rename |
//! | Delete a folder of the game | Note in the record that it is hidden. It stays for its whiteouts |
//!
//! `contents` has the steps that change a file, and `naming` those that change a folder.

mod contents;
mod disk;
mod failure;
pub mod hash;
mod journal;
mod looking;
pub mod marks;
#[cfg(test)]
mod model;
mod naming;
mod packages;
pub mod record;
mod scan;
mod slot;
mod step;
mod store;
mod table;

pub use contents::Update;
pub use failure::Failure;
pub use looking::{Listed, Stat};
pub use naming::New;
pub use store::{Changes, Modes};
pub use table::{Number, Place};
