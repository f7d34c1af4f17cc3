//! Puts the vertices of a Half-Life model where its skeleton holds them at rest.

use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};

pub const RECORD: u64 = 112;

/// The rotation and the translation from a bone's own space to the model's.
#[derive(Clone, Copy)]
pub struct Bone {
    /// The bone's X, Y and Z axes in the model's space.
    axes: [[f64; 3]; 3],
    origin: [f64; 3],
}

pub fn parse(records: &[u8]) -> Result<Vec<Bone>> {
    let mut bones: Vec<Bone> = Vec::new();
    for record in records.chunks(RECORD as usize) {
        let record = Cursor::new(record, "the model");
        let parent = record.ahead(32)?.i32()?;
        let mut pose = record.ahead(64)?;
        let origin = pose.vector()?.map(f64::from);
        let angles = pose.vector()?.map(f64::from);
        let unit_axes = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
        let axes = unit_axes.map(|axis| turn(axis, angles));
        let bone = match bones.get(parent as usize) {
            Some(parent) => Bone {
                axes: axes.map(|axis| parent.rotate(axis)),
                origin: parent.place(origin),
            },
            None if parent == -1 => Bone { axes, origin },
            None => fail!(Damaged, "bone {} has the parent {parent}", bones.len()),
        };
        bones.push(bone);
    }
    Ok(bones)
}

impl Bone {
    pub fn place(&self, point: [f64; 3]) -> [f64; 3] {
        let turned = self.rotate(point);
        [0, 1, 2].map(|axis| turned[axis] + self.origin[axis])
    }

    fn rotate(&self, [x, y, z]: [f64; 3]) -> [f64; 3] {
        let [along_x, along_y, along_z] = self.axes;
        [0, 1, 2].map(|axis| x * along_x[axis] + y * along_y[axis] + z * along_z[axis])
    }
}

/// Turns a vector about X, then Y, then Z.
fn turn([x, y, z]: [f64; 3], [about_x, about_y, about_z]: [f64; 3]) -> [f64; 3] {
    let in_plane = |a: f64, b: f64, angle: f64| {
        let (sin, cos) = angle.sin_cos();
        (a * cos - b * sin, a * sin + b * cos)
    };
    let (y, z) = in_plane(y, z, about_x);
    let (z, x) = in_plane(z, x, about_y);
    let (x, y) = in_plane(x, y, about_z);
    [x, y, z]
}
