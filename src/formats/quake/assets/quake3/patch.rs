//! Cuts a map's curved surfaces into triangles.
//!
//! A surface is a grid of control points. Each 3 by 3 of them, in steps of 2, is a quadratic Bézier
//! patch, which is sampled at evenly spaced points. Texture coordinates follow the same curve.

use super::super::surfaces::{Corner, Surface};

/// The cells along each side of a patch.
const CELLS: u32 = 4;

pub fn count_triangles(width: u32, height: u32) -> u64 {
    let patches_along = |side: u32| u64::from(side.saturating_sub(1) / 2);
    patches_along(width) * patches_along(height) * u64::from(2 * CELLS * CELLS)
}

/// `grid` has whole rows of `width` control points.
pub fn add_triangles(grid: &[Corner], width: usize, surface: &mut Surface) {
    let rows = Vec::from_iter(grid.chunks_exact(width));
    for rows in rows.array_windows::<3>().step_by(2) {
        for left in (0..width.saturating_sub(2)).step_by(2) {
            let controls = rows.map(|row| [row[left], row[left + 1], row[left + 2]]);
            add_patch(controls, surface);
        }
    }
}

fn add_patch(controls: [[Corner; 3]; 3], surface: &mut Surface) {
    let point = |row, column| on_curve(controls.map(|curve| on_curve(curve, column)), row);
    for row in 0..CELLS {
        for column in 0..CELLS {
            let (right, below) = (point(row, column + 1), point(row + 1, column));
            surface.add([point(row, column), below, right]);
            surface.add([right, below, point(row + 1, column + 1)]);
        }
    }
}

/// The point that lies `cell` cells along the curve of three control points.
fn on_curve(controls: [Corner; 3], cell: u32) -> Corner {
    let t = f64::from(cell) / f64::from(CELLS);
    let blend =
        |[a, b, c]: [f64; 3]| (1.0 - t) * (1.0 - t) * a + 2.0 * t * (1.0 - t) * b + t * t * c;
    let position = |axis: usize| blend(controls.map(|it| f64::from(it.position[axis]))) as f32;
    Corner {
        position: [0, 1, 2].map(position),
        st: [0, 1].map(|axis| blend(controls.map(|it| it.st[axis]))),
    }
}
