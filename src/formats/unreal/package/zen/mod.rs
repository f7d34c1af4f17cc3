//! The form of a header in IoStore containers, which the engine calls Zen.

pub mod graph;
pub mod read;
pub mod summary;
pub mod tables;
pub mod write;

pub use summary::is_zen;
