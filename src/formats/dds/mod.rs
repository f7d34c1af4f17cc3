//! DDS textures as PNG, in an archive of any game: the largest level, with a cube's faces stacked.

mod header;
mod level;
mod take_back;
#[cfg(test)]
mod tests;
mod texture;

use std::ops::Range;

use super::Files;
use super::converter::{Converter, Edit, Plan, TakenBack};
use super::view::{Picture, PngView};
use crate::base::error::{Kind, Result};
use crate::base::text::strip_suffix;
use crate::tree::Id;
use level::Level;
use texture::Texture;

pub struct Textures;

impl Converter for Textures {
    fn suffixes(&self, name: &str) -> &'static [&'static str] {
        match strip_suffix(name, ".dds").or_else(|| strip_suffix(name, ".dds.0")) {
            Some(_) => &[".png"],
            None => &[],
        }
    }

    fn plan(&self, files: &dyn Files, file: Id) -> Result<Plan> {
        let mut plan = Plan::default();
        let texture = match Texture::open(files, file) {
            Ok(texture) => texture,
            Err(error) if error.kind == Kind::Foreign => {
                plan.notes.push(error.to_string());
                return Ok(plan);
            }
            Err(error) => return Err(error),
        };
        let colours = texture.largest_level()?;
        let (width, height) = (colours.width, colours.height);
        if width < texture.header.width || height < texture.header.height {
            plan.notes.push(format!(
                "the texture shows at only {width} by {height}: its larger parts are missing"
            ));
        }
        let gloss = plan.tolerate(texture.gloss_for(&colours))?.flatten();
        if take_back::encoder_for(&texture).is_ok() {
            plan.editable.push(".png");
        }
        let view = PngView::new(WithGloss { colours, gloss })?;
        plan.beside.push((".png", Box::new(view)));
        Ok(plan)
    }

    fn take_back(&self, files: &dyn Files, file: Id, edits: &[Edit]) -> Result<TakenBack> {
        let texture = Texture::open(files, file)?;
        let edited = Edit::only(edits)?.image()?;
        let rewritten = take_back::take_back(&texture, &edited)?;
        Ok(TakenBack::replacing(files, rewritten.map(|it| (file, it))))
    }
}

/// A picture whose alpha may come from a second texture of the same size.
struct WithGloss {
    colours: Level,
    gloss: Option<Level>,
}

impl Picture for WithGloss {
    fn width(&self) -> u32 {
        self.colours.width
    }

    fn height(&self) -> u32 {
        self.colours.stacked_height()
    }

    fn row_step(&self) -> u32 {
        let of_gloss = self.gloss.as_ref().map_or(1, Level::row_step);
        self.colours.row_step().max(of_gloss)
    }

    fn rows(&self, files: &dyn Files, rows: Range<u32>) -> Result<Vec<u8>> {
        let mut rgba = self.colours.rows(files, rows.clone())?;
        if let Some(gloss) = &self.gloss {
            let greys = gloss.rows(files, rows)?;
            for (pixel, grey) in rgba.chunks_exact_mut(4).zip(greys.chunks_exact(4)) {
                pixel[3] = grey[0];
            }
        }
        Ok(rgba)
    }
}
