//! The traits that every game implements, and the helpers that several games use.

pub mod converter;
pub mod dependencies;
pub mod files;
mod foreign;
pub mod format;
pub mod id_tech;
pub mod options;
pub mod order;
pub mod packing;
pub mod range;
pub mod recognition;
#[cfg(test)]
pub mod testing;
pub mod view;
pub mod xml;
