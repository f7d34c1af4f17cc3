//! The old form of a header, which paks and editor projects have.

pub mod blank;
pub mod fields;
pub mod read;
pub mod summary;
pub mod tables;
pub mod write;
