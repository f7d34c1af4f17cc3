//! What a skeletal mesh has besides its geometry: bones, weights and morph targets.

pub mod level;
pub mod morphs;
mod packed_morphs;
mod sections;
pub mod skeleton;
#[cfg(test)]
mod tests;
mod weights;
