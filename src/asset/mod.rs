//! What is inside members: bytes into a PNG, a GLB or a list of names.

pub mod cff;
pub mod clf;
pub mod glb;
pub mod model;
pub mod png;
pub mod tf;
pub mod uasset;
