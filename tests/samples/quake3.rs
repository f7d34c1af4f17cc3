//! Quake III's models, maps and textures.

use super::Bytes;

pub fn tga(kind: u8, sides: [u16; 2], bits: u8, flags: u8, pixels: &[u8]) -> Vec<u8> {
    let header = Bytes::default().raw([3, 0, kind]).zeros(9).u16s(&sides);
    header.raw([bits, flags]).raw("tag").raw(pixels).0
}

pub fn one_pixel(grey: u8) -> Vec<u8> {
    tga(2, [1, 1], 24, 0, &[grey; 3])
}

/// A model of two frames, with one triangle for each name of a surface and of its shader.
pub fn md3(surfaces: &[(&str, &str)]) -> Vec<u8> {
    let header = Bytes::default().raw("IDP3").u32s(&[15]).zeros(68);
    let mut file = header.u32s(&[2, 0, surfaces.len() as u32, 0, 108, 108, 108, 0]);
    for (name, shader) in surfaces {
        file = file
            .raw("IDP3")
            .padded(name, 64)
            .u32s(&[0, 2, 1, 3, 1])
            .u32s(&[108, 120, 188, 212, 260])
            .u32s(&[0, 1, 2])
            .padded(shader, 68)
            .f32s(&[0.0, 0.25, 0.5, 0.75, 1.0, 2.0])
            .u16s(&[64, 0, 0, 7, 0, 128, 0, 7, 0, 0, -32_i16 as u16, 7])
            .raw([9; 24]);
    }
    file.0
}

/// A patch of 16 by 16 whose middle control point is 16 high, a flare, and a triangle of `wall`.
pub fn map() -> Vec<u8> {
    let new = Bytes::default;
    let mut lumps: Vec<_> = (0..17).map(|_| new()).collect();
    lumps[1] = new()
        .padded("wall", 72)
        .padded("flare", 72)
        .padded("curve", 72);
    // The first vertex belongs to no face.
    lumps[10] = new().zeros(44);
    for number in 0..9_u8 {
        let [column, row] = [number % 3, number / 3].map(f32::from);
        let height = if number == 4 { 16.0 } else { 0.0 };
        let vertex = new().f32s(&[8.0 * column, 8.0 * row, height, column, row]);
        lumps[10].0.extend(vertex.zeros(24).0);
    }
    lumps[11] = new().u32s(&[8, 0, 3, 1]);
    for (start, side) in [
        ([2, 0, 2, 1, 9, 0, 0], 3),
        ([1, 0, 4, 0, 0, 0, 0], 0),
        ([0, 0, 1, 1, 4, 1, 3], 0),
    ] {
        let face = new().u32s(&start).zeros(68).u32s(&[side, side]);
        lumps[13].0.extend(face.0);
    }

    let mut file = new().raw("IBSP").u32s(&[46]);
    let mut offset = 8 + 8 * 17;
    for lump in &lumps {
        file = file.u32s(&[offset, lump.len()]);
        offset += lump.len();
    }
    let contents = lumps.into_iter().flat_map(|lump| lump.0);
    file.0.into_iter().chain(contents).collect()
}
