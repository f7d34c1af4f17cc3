//! Unreal Engine paks, versions 1 to 15.

mod data_key;
mod directory;
pub(super) mod entry;
pub(super) mod footer;
mod index;
mod layout;
mod region;
mod write;

pub use footer::{Footer, key_guid_detail};
pub use index::read;
pub use write::PakWriter;

#[cfg(test)]
mod tests;
