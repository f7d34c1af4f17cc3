//! The properties of a cooked package's objects as JSON, and back.
//!
//! | Part | Job |
//! |---|---|
//! | `types`, `value` | What a property is, and a value that loses nothing of its bytes |
//! | `tags`, `runs`, `native`, `opaque` | The layouts: of a tag, of an unversioned list, and of the engine's structs |
//! | `read`, `write` | Bytes as values, and back |
//! | `show`, `view`, `back` | Values as JSON, a whole package as JSON, and back |
//! | `schemas` | Classes and structs, from a `.usmap` and from Blueprints |
//! | `fit`, `choice` | Whether mappings fit the game, and which are used |

mod back;
mod choice;
mod converter;
#[cfg(any(test, fuzzing))]
pub mod exercise;
mod fit;
mod labels;
mod native;
mod opaque;
mod read;
mod references;
mod runs;
mod schemas;
mod show;
mod tags;
#[cfg(test)]
mod tests;
mod types;
mod value;
mod view;
mod write;

pub use converter::Properties;
pub use schemas::Mappings;
