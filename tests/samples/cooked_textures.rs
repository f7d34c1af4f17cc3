//! Cooked Unreal textures, and a picture to put back into them.

use super::Bytes;
use super::cooked::{Cooked, Cooker, Place, cook};
use super::packages::Form;

pub struct TextureSample {
    pub class: &'static str,
    /// Without `PF_`.
    pub format: String,
    pub width: u32,
    pub height: u32,
    pub slices: u32,
    /// The top bits of the word that holds `slices`.
    pub flags: u32,
    pub dropped_mips: u32,
    /// One for each mip.
    pub places: Vec<Place>,
    /// Repeated to make each mip. Without it they are noise.
    pub fill: Option<Vec<u8>>,
}

impl TextureSample {
    pub fn new(format: &str, width: u32, height: u32, places: &[Place]) -> Self {
        Self {
            class: "Texture2D",
            format: format.into(),
            width,
            height,
            slices: 1,
            flags: 0,
            dropped_mips: 0,
            places: places.into(),
            fill: None,
        }
    }

    /// The side of a block, and its bytes.
    fn block(&self) -> (u32, u32) {
        match &self.format[..] {
            "G8" => (1, 1),
            "G16" | "R16F" => (1, 2),
            "B8G8R8A8" | "R8G8B8A8" | "G16R16" | "R32_FLOAT" => (1, 4),
            "FloatRGBA" | "A16B16G16R16" | "G32R32F" => (1, 8),
            "A32B32G32R32F" => (1, 16),
            "PVRTC2" | "PVRTC4" => (4, 8),
            "DXT1" | "BC4" | "ETC1" | "ETC2_RGB" | "ETC2_R11_EAC" => (4, 8),
            name => match name.split_once('x') {
                Some((_, side)) => (side.parse().unwrap(), 16),
                None => (4, 16),
            },
        }
    }

    /// Width, height and slices.
    fn size_of(&self, mip: u32) -> [u32; 3] {
        let halve = |side: u32| (side >> (self.dropped_mips + mip)).max(1);
        let slices = match self.class {
            "VolumeTexture" => halve(self.slices),
            _ => self.slices,
        };
        [halve(self.width), halve(self.height), slices]
    }

    pub fn mip(&self, mip: u32) -> Vec<u8> {
        let [width, height, slices] = self.size_of(mip);
        let (side, bytes) = self.block();
        let blocks = match &self.format[..] {
            "PVRTC2" => width.div_ceil(8).max(2) * height.div_ceil(4).max(2),
            "PVRTC4" => width.div_ceil(4).max(2) * height.div_ceil(4).max(2),
            _ => width.div_ceil(side) * height.div_ceil(side),
        };
        let size = (blocks * bytes * slices) as usize;
        if let Some(fill) = &self.fill {
            return fill.repeat(size / fill.len());
        }
        let mut noise = vec![0; size];
        fastrand::Rng::with_seed(mip.into()).fill(&mut noise);
        noise
    }

    pub fn cook(&self, form: Form) -> Cooked {
        cook(form, self.class, |out| self.write(out))
    }

    pub fn write(&self, out: &mut Cooker) {
        self.platform_data(out, |out| {
            if out.form == Form::Ue427 || is_ue5(out.form) {
                out.u32s(&[0]);
            }
        });
    }

    /// `virtual_part` writes what follows the mips.
    fn platform_data(&self, out: &mut Cooker, virtual_part: impl Fn(&mut Cooker)) {
        let is_early = matches!(out.form, Form::Ue413 | Form::Ue415 | Form::Ue418);
        let is_ue5 = is_ue5(out.form);
        let format = format!("PF_{}", self.format);
        out.name(&format);
        let skip_at = out.position();
        let skip_size = if is_early { 4 } else { 8 };
        out.zeros(skip_size + if is_ue5 { 16 } else { 0 });
        out.u32s(&[self.width, self.height, self.slices | self.flags]);
        out.fstring(&format);
        if self.flags & 1 << 29 != 0 {
            out.put(Bytes::default().zeros(14).u64s(&[3]).raw("cpu"));
        }

        out.u32s(&[self.dropped_mips, self.places.len() as u32]);
        for (mip, &place) in (0..).zip(&self.places) {
            let [width, height, slices] = self.size_of(mip);
            let rounding = if is_ue5 { 1 } else { self.block().0 };
            if !is_ue5 {
                out.u32s(&[1]);
            }
            out.bulk(place, &self.mip(mip));
            out.u32s(&[width, height].map(|side| side.next_multiple_of(rounding)));
            if !is_early {
                out.u32s(&[slices]);
            }
        }
        virtual_part(out);

        let skip = match is_ue5 {
            true => out.position() - skip_at,
            false => out.position() + out.serial_offset,
        };
        out.overwrite(skip_at, &skip.to_le_bytes()[..skip_size]);
        out.name("None");
    }
}

fn is_ue5(form: Form) -> bool {
    form.has_bulk_map() || matches!(form, Form::Ue50 | Form::ZenB)
}

/// 20 by 16 grey pixels in three by two tiles of 8, with a second layer. One tile is a hole.
pub struct VirtualSample {
    pub codec: u8,
}

impl Default for VirtualSample {
    fn default() -> Self {
        Self { codec: 4 }
    }
}

impl VirtualSample {
    /// In the order of their addresses: 0, 1, 2, then the hole at 3, then 4 and 6.
    const TILES: [(u32, u32); 5] = [(0, 0), (1, 0), (0, 1), (2, 0), (2, 1)];

    pub fn grey_at(x: u32, y: u32) -> Option<u8> {
        let is_there = Self::TILES.contains(&(x / 8, y / 8));
        is_there.then_some((x + 14 * y) as u8)
    }

    fn chunk() -> Vec<u8> {
        let mut chunk = vec![0xAA; 4];
        for (across, down) in Self::TILES {
            for (x, y) in (0..100).map(|index| (index % 10, index / 10)) {
                let is_border = x % 9 == 0 || y % 9 == 0;
                let grey = || Self::grey_at(8 * across + x - 1, 8 * down + y - 1).unwrap();
                chunk.push(if is_border { 0xFF } else { grey() });
            }
            chunk.extend([0xBB; 72]);
        }
        chunk
    }

    pub fn cook(&self, form: Form) -> Cooked {
        let chunk = Self::chunk();
        let tables = |out: &mut Cooker| {
            out.u32s(&[1, 1, 2, 1, 1, 8, 1]);
            out.u32s(&[2, 100, 172]);
            out.u32s(&[1, 20, 16]);
            out.u32s(&[1, 0, 1, 4]);
            out.u32s(&[1, 3, 2, 8]);
            out.u32s(&[5, 0, 3, 4, 5, 6]);
            out.u32s(&[5, 0, u32::MAX, 3, u32::MAX, 4]);
            out.u32s(&[0, 0, 0]);
            out.fstring("PF_G8");
            out.fstring("PF_DXT1");
            out.zeros(32);
            out.put(Bytes::default().u32s(&[1]).zeros(20));
            out.u32s(&[chunk.len() as u32, 4]);
            out.put(Bytes::default().raw([self.codec, 0, 0, 0, 0].repeat(2)));
            out.bulk(Place::Ubulk, &chunk);
        };
        let texture = TextureSample::new("G8", 20, 16, &[]);
        cook(form, "Texture2D", |out| texture.platform_data(out, tables))
    }
}

/// RGBA with what photographs have: slow changes of hue, quicker ones of light, an edge and grain.
pub fn photograph(width: u32, height: u32) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut rgba = Vec::new();
    for y in (0..height).map(|y| y as f32) {
        for x in (0..width).map(|x| x as f32) {
            let shadow = if (x + 0.6 * y) % 90.0 < 35.0 {
                0.6
            } else {
                1.0
            };
            let light = shadow * (0.8 + 0.15 * (x / 7.0).sin() * (y / 9.0).cos());
            let grain = 5.0 * random.f32();
            let hue = |phase: f32| 160.0 + 70.0 * (x / 40.0 + y / 55.0 + phase).sin();
            rgba.extend([0.0, 1.0, 2.5].map(|phase| (hue(phase) * light + grain) as u8));
            rgba.push(hue(4.0) as u8);
        }
    }
    rgba
}

/// In dB, over the first `channels` of each pixel.
pub fn peak_signal_to_noise(one: &[u8], other: &[u8], channels: usize) -> f64 {
    assert_eq!(one.len(), other.len());
    let pairs = one.iter().zip(other).enumerate();
    let squares = pairs
        .filter(|(index, _)| index % 4 < channels)
        .map(|(_, (&a, &b))| f64::from(a.abs_diff(b)).powi(2));
    let mean_square = squares.sum::<f64>() / (one.len() / 4 * channels) as f64;
    10.0 * (255.0 * 255.0 / mean_square).log10()
}
