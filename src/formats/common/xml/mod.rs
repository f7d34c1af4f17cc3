//! XML, which is written in one fixed form, and read back in any form that an editor saves.

mod read;
mod signs;
#[cfg(test)]
mod tests;
mod write;

pub use read::{Element, Reader, parse};
pub use write::{Document, Writer};
