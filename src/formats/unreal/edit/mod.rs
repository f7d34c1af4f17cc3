//! The one way in which an edit goes back into a package, whichever form that has.
//!
//! An edit replaces some of an export's bytes, and perhaps its bulk data. All else follows from that
//! here: the names and imports that it appends, the sizes and offsets in the header, the bulk data
//! map, and the [`places`] that exports hold of their own bytes.

mod editor;
#[cfg(any(test, fuzzing))]
mod exercise;
mod finish;
mod imports;
mod known_imports;
mod payloads;
mod places;
#[cfg(test)]
mod tests;

pub use editor::Editor;
#[cfg(any(test, fuzzing))]
pub use exercise::exercise;
pub use payloads::Piece;
