//! Bytes as values.
//!
//! Where the bytes do not say what they are, the reader tries each possibility and keeps the one
//! that uses them up. An error of the kind `Damaged` means that the bytes contradict their type,
//! and `Unsupported` that the type is not known. Mappings are judged by that difference.

mod exports;
mod listless;
mod plain;
mod reader;
mod skipped;
mod strings;
mod tagged;
mod unversioned;
mod widths;

pub use exports::{Exports, Object, engines_to_try};
pub use plain::read_count;
pub use reader::{Schemas, Signs};
