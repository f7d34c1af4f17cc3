//! A texture as a model embeds it: no larger than asked, and with glTF's kind of normals.

use std::ops::Range;
use std::sync::{Arc, Once};

use crate::base::error::Result;
use crate::formats::Files;
use crate::formats::unreal::assets::texture::MipPicture;
use crate::formats::view::Picture;
use crate::media::Image;
use crate::media::blocks::normal_z;
use crate::tree::Id;

const WHITE: [u8; 4] = [255; 4];
const FLAT_NORMAL: [u8; 4] = [128, 128, 255, 255];

pub struct Embedded {
    /// The texture's package.
    file: Id,
    mip: Arc<MipPicture>,
    /// How many times smaller than the mip the picture is. It is 1 unless the texture lacks mips.
    divisor: u32,
    is_normal_map: bool,
    warning: Once,
}

impl Embedded {
    pub fn new(file: Id, mip: Arc<MipPicture>, longest_side: u32, is_normal_map: bool) -> Self {
        Self {
            file,
            divisor: mip.width().max(mip.height()).div_ceil(longest_side),
            mip,
            is_normal_map,
            warning: Once::new(),
        }
    }

    fn shrunk_rows(&self, files: &dyn Files, rows: Range<u32>) -> Result<Vec<u8>> {
        let source_rows = rows.start * self.divisor..self.mip.height().min(rows.end * self.divisor);
        let source = Image {
            width: self.mip.width(),
            height: source_rows.len() as u32,
            rgba: self.mip.rows(files, source_rows)?,
        };
        match self.divisor {
            1 => Ok(source.rgba),
            _ => Ok(source.shrunk(self.width(), rows.len() as u32).rgba),
        }
    }
}

impl Picture for Embedded {
    fn width(&self) -> u32 {
        (self.mip.width() / self.divisor).max(1)
    }

    fn height(&self) -> u32 {
        (self.mip.height() / self.divisor).max(1)
    }

    fn row_step(&self) -> u32 {
        self.mip.row_step()
    }

    fn rows(&self, files: &dyn Files, rows: Range<u32>) -> Result<Vec<u8>> {
        let mut rgba = match self.shrunk_rows(files, rows.clone()) {
            // Damage inside the pixels is found only now, when the model's size has been promised.
            // So that it does not cost the model, the material is made to look plain.
            Err(error) if error.is_permanent() => {
                self.warning.call_once(|| {
                    log::warn!(
                        "{}: a model shows this texture as blank: {error}",
                        files.describe(self.file)
                    );
                });
                let blank = if self.is_normal_map {
                    FLAT_NORMAL
                } else {
                    WHITE
                };
                return Ok(blank.repeat(rows.len() * self.width() as usize));
            }
            outcome => outcome?,
        };
        if self.is_normal_map {
            for pixel in rgba.as_chunks_mut().0 {
                *pixel = normal_for_gltf(*pixel);
            }
        }
        Ok(rgba)
    }
}

/// The engine's green points down the picture, and glTF's up.
fn normal_for_gltf([red, green, blue, alpha]: [u8; 4]) -> [u8; 4] {
    // Some ASTC normal maps hold x as a grey, and y in alpha.
    let is_in_alpha = red == green && green == blue && alpha != 255;
    let y = if is_in_alpha { alpha } else { green };
    [red, 255 - y, normal_z(red, y), 255]
}
