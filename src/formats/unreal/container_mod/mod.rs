//! A mod for a game with containers: `X.pak`, `X.utoc` and `X.ucas`.
//!
//! The engine opens a container only if it finds the pak of the same name, and passes over a faulty
//! one in silence. Packages and their bulk files go into the container, with the versions of the
//! game's own, and all else goes into the pak.
//!
//! | File | Step |
//! |---|---|
//! | `sorting` | Tells which files go where, and refuses what no container can do |
//! | `naming` | Finds the name, and so the id, of the package at a path |
//! | `checks` | Reads each package, and refuses one that the game could not load |
//! | `packages` | Turns it into Zen if need be, and makes its entry |
//! | `write` | Writes the chunks, the container's header and the table |

mod checks;
mod naming;
mod packages;
mod restated;
mod sorting;
mod write;

pub use restated::restatements;
pub use sorting::{Sorted, check, game_of};
pub use write::write;
