//! Finds the image for a shader's name.
//!
//! Most names are those of an image, with any extension or none. The others are defined in scripts,
//! which are read when the first such name is met.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::super::asset::Asset;
use super::super::palette_search::find_in_game;
use super::super::surfaces::{Skin, SkinImage};
use super::shaders::Shaders;
use super::tga::Tga;
use crate::base::error::{Result, if_readable};
use crate::base::threads::lock;
use crate::base::{limits, names, text};
use crate::formats::view::{ModelImage, PngView};
use crate::formats::{FileRange, Files};
use crate::media::Alpha;
use crate::tree::Id;

/// What has been learnt of one tree's textures. Many maps share them.
#[derive(Default)]
pub struct Textures {
    /// The shaders of each `scripts` folder.
    shaders: Mutex<HashMap<Id, Arc<Shaders>>>,
    /// What each image file holds, or `None` if it is damaged.
    encodings: Mutex<HashMap<Id, Option<Encoding>>>,
}

#[derive(Clone, Copy)]
enum Encoding {
    /// A GLB holds a file of this media type as it is.
    Embedded(&'static str),
    Tga {
        sides: [u32; 2],
    },
}

impl Textures {
    /// A shader whose images are all missing or damaged gives a plain material.
    pub fn skin(&self, asset: &Asset, shader: &str) -> Result<Skin> {
        let mut image = self.image(asset, shader)?;
        if image.is_none() {
            for path in self.shaders(asset)?.images(without_extension(shader)) {
                image = self.image(asset, path)?;
                if image.is_some() {
                    break;
                }
            }
        }
        Ok(Skin {
            name: shader.to_owned(),
            // Quake III's texture coordinates are fractions already.
            sides: [1, 1],
            image,
        })
    }

    fn image(&self, asset: &Asset, path: &str) -> Result<Option<SkinImage>> {
        let stem = without_extension(path);
        for extension in ["tga", "jpg", "png"] {
            let Some(Asset { content, .. }) = asset.find(&format!("{stem}.{extension}")) else {
                continue;
            };
            let image = match self.encoding(asset.files, content)? {
                Some(Encoding::Tga { sides }) => PngView::new(Tga::new(content, sides))?.into(),
                Some(Encoding::Embedded(media_type)) => ModelImage {
                    media_type,
                    view: Box::new(content),
                },
                None => continue,
            };
            return Ok(Some(SkinImage {
                image,
                alpha: Alpha::Opaque,
                file: Some(content.file),
            }));
        }
        Ok(None)
    }

    fn encoding(&self, files: &dyn Files, content: FileRange) -> Result<Option<Encoding>> {
        if let Some(&known) = lock(&self.encodings).get(&content.file) {
            return Ok(known);
        }
        let encoding = if_readable(Encoding::of(files, content).map(Some))?;
        lock(&self.encodings).insert(content.file, encoding);
        Ok(encoding)
    }

    fn shaders(&self, asset: &Asset) -> Result<Arc<Shaders>> {
        let Some(folder) = find_in_game(asset.files.tree(), asset.content.file, "scripts") else {
            return Ok(Arc::default());
        };
        if let Some(known) = lock(&self.shaders).get(&folder) {
            return Ok(Arc::clone(known));
        }
        let shaders = Arc::new(read_scripts(asset.files, folder)?);
        lock(&self.shaders).insert(folder, Arc::clone(&shaders));
        Ok(shaders)
    }
}

impl Encoding {
    /// Goes by the first bytes, since a file's extension may be wrong.
    fn of(files: &dyn Files, content: FileRange) -> Result<Self> {
        Ok(match &content.head(files, 8)?[..] {
            [0xFF, 0xD8, 0xFF, ..] => Self::Embedded("image/jpeg"),
            b"\x89PNG\r\n\x1a\n" => Self::Embedded("image/png"),
            _ => Self::Tga {
                sides: Tga::check(files, content)?,
            },
        })
    }
}

/// The last script that defines a name wins. Scripts past the limit on text are passed over.
fn read_scripts(files: &dyn Files, folder: Id) -> Result<Shaders> {
    let tree = files.tree();
    let is_script = |&file: &Id| text::strip_suffix(tree.name(file), ".shader").is_some();
    let mut shaders = Shaders::default();
    let mut room = limits::TEXT_BYTES;
    for file in tree.children(folder).rev().filter(is_script) {
        let content = FileRange::whole(files, file);
        if tree.is_folder(file) || content.size > room {
            continue;
        }
        room -= content.size;
        shaders.add_script(&read_text(files, content)?);
    }
    Ok(shaders)
}

/// Reads a script or a skin. A damaged one counts as empty.
pub fn read_text(files: &dyn Files, content: FileRange) -> Result<String> {
    let bytes = if_readable(content.head(files, limits::TEXT_BYTES).map(Some))?;
    let bytes = bytes.unwrap_or_default();
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    Ok(text.into_owned())
}

pub fn without_extension(path: &str) -> &str {
    match path.rsplit_once('.') {
        Some((stem, extension)) if !extension.contains(names::is_separator) => stem,
        _ => path,
    }
}

#[cfg(test)]
mod tests {
    use super::super::super::testing::views;
    use crate::samples::pictures::Glb;
    use crate::samples::quake3::{md3, one_pixel};

    #[test]
    fn an_image_comes_before_a_script_and_is_embedded_once() {
        let shaders = [("a", "A.jpg"), ("b", "b.tga"), ("c", "c"), ("d", "d")];
        let jpeg = b"\xFF\xD8\xFF and the rest";
        let inputs: [(&str, &[u8]); 6] = [
            ("m.md3", &md3(&shaders)),
            ("a.tga", &one_pixel(1)),
            ("a.jpg", jpeg),
            ("misnamed.tga", jpeg),
            (
                "scripts/1.shader",
                b"a { map misnamed } b { map a } c { map a }",
            ),
            (
                "scripts/2.SHADER",
                b"\xEF\xBB\xBFb { map absent map misnamed.png } // \xE9",
            ),
        ];
        let views = views(&inputs).unwrap();
        let glb = Glb::parse(&views[0].1);
        let image_of = |material: usize| {
            let surface = &glb.json["materials"][material]["pbrMetallicRoughness"];
            surface["baseColorTexture"]["index"].as_u64()
        };
        assert_eq!(
            [0, 1, 2, 3].map(image_of),
            [Some(0), Some(1), Some(0), None]
        );
        assert_eq!(glb.image(0), [1, 1, 1, 255]);
        assert_eq!(glb.json["images"][1]["mimeType"], "image/jpeg");
        assert_eq!(glb.image_file(1), jpeg);
    }
}
