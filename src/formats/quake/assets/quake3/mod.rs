//! Quake III's models and maps, whose textures are files of their own.

pub mod map;
pub mod md3;
mod patch;
mod shaders;
mod textures;
mod tga;

pub use textures::Textures;
