//! From the engine's space to glTF's.
//!
//! The engine measures in centimetres, has Z up and is left-handed. Exchanging Y and Z puts Y up,
//! and also turns its handedness, and so the winding of its triangles, into glTF's.

const CENTIMETRES_IN_METRE: f32 = 100.0;

/// Converts a direction or a scale.
pub fn direction([x, y, z]: [f32; 3]) -> [f32; 3] {
    [x, z, y]
}

/// Converts a position or a move.
pub fn length(vector: [f32; 3]) -> [f32; 3] {
    direction(vector).map(|part| part / CENTIMETRES_IN_METRE)
}

/// Converts a quaternion. In a mirror, it turns the other way.
pub fn rotation([x, y, z, w]: [f32; 4]) -> [f32; 4] {
    [x, z, y, -w]
}
