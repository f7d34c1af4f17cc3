//! Finds a texture's levels, in its own file or in the parts that CryEngine splits off.
//!
//! A split `X.dds` has the whole header, but only the smallest levels. `X.dds.1` is the next larger
//! level, and the part with the highest number is the full size. No field says that a texture is
//! split, or in how many parts. `X.dds.a`, with `X.dds.1a` and so on, is a second texture that is
//! split alike, and holds the gloss of a normal map.

use super::header::{self, Header, SIGNATURE};
use super::level::Level;
use crate::base::error::{Result, fail};
use crate::formats::{FileRange, Files};
use crate::media::blocks::Channels;
use crate::tree::Id;

pub struct Texture<'a> {
    pub files: &'a dyn Files,
    pub header: Header,
    /// All of its own file that follows the header.
    pub data: FileRange,
    /// How many of the largest levels lie in parts.
    pub parts: u32,
    /// The name that the parts add to, such as `X.dds`.
    stem: &'a str,
    /// What follows the number in a part's name.
    part_ending: &'static str,
}

impl<'a> Texture<'a> {
    pub fn open(files: &'a dyn Files, file: Id) -> Result<Self> {
        let name = files.tree().name(file);
        let whole = FileRange::whole(files, file);
        let head = whole.head(files, header::LONGEST)?;
        if !head.starts_with(SIGNATURE) {
            fail!(Foreign, "it lacks the signature of a DDS file");
        }
        Self::read(
            files,
            whole,
            &head,
            name.strip_suffix(".0").unwrap_or(name),
            "",
        )
    }

    /// `head` is the start of the file. That of a gloss texture lacks the signature.
    fn read(
        files: &'a dyn Files,
        whole: FileRange,
        head: &[u8],
        stem: &'a str,
        part_ending: &'static str,
    ) -> Result<Self> {
        let fields = head.strip_prefix(SIGNATURE).unwrap_or(head);
        let header = Header::parse(fields)?;
        let mut texture = Self {
            files,
            header,
            data: whole.after((head.len() - fields.len()) as u64 + header.len)?,
            parts: 0,
            stem,
            part_ending,
        };
        texture.parts = texture.count_parts();
        Ok(texture)
    }

    /// The fewest levels without which the rest fits in the texture's own file. A file that is
    /// merely cut short must not pass for split, or its first bytes would show as a smaller level.
    fn count_parts(&self) -> u32 {
        let levels = self.header.levels;
        let bytes_from = |first| self.header.bytes(first..levels);
        let Some(count) = (0..levels).find(|&first| bytes_from(first) <= self.data.size) else {
            return 0;
        };
        let has_part = (1..=count).any(|number| self.part(number).is_some());
        let fits_exactly = self.header.is_cryengine && bytes_from(count) == self.data.size;
        if has_part || fits_exactly { count } else { 0 }
    }

    fn part(&self, number: u32) -> Option<Id> {
        self.neighbour(&format!(".{number}{}", self.part_ending))
    }

    fn neighbour(&self, ending: &str) -> Option<Id> {
        let tree = self.files.tree();
        let found = tree.child(tree.parent(self.data.file), &[self.stem, ending].concat());
        found.filter(|&id| !tree.is_folder(id))
    }

    pub fn gloss_file(&self) -> Option<Id> {
        self.neighbour(".a")
    }

    /// The largest level that is there, and within the limit for a picture.
    pub fn largest_level(&self) -> Result<Level> {
        let is_there =
            |&level: &u32| level >= self.parts || self.part(self.parts - level).is_some();
        let mut present = (0..self.header.levels).filter(is_there);
        let shown = present.find(|&level| self.header.check_sides(level).is_ok());
        self.level(shown.unwrap_or(self.parts))
    }

    fn level(&self, level: u32) -> Result<Level> {
        let header = &self.header;
        header.check_sides(level)?;
        let face_bytes = header.face_bytes(level..level + 1);
        let (data, stride) = if level < self.parts {
            (self.data_of_part(level)?, face_bytes)
        } else {
            let data = self.data.after(header.face_bytes(self.parts..level))?;
            (data, header.face_bytes(self.parts..header.levels))
        };
        let face = |number: u32| data.part(stride.saturating_mul(number.into()), face_bytes);
        let (width, height) = header.sides(level);
        Ok(Level {
            format: header.format,
            width,
            height,
            faces: (0..header.faces).map(face).collect::<Result<_>>()?,
        })
    }

    fn data_of_part(&self, level: u32) -> Result<FileRange> {
        let Some(part) = self.part(self.parts - level) else {
            fail!(Damaged, "a part of the texture is missing");
        };
        let expected = self.header.bytes(level..level + 1);
        let data = FileRange::whole(self.files, part);
        // Any other level, or the same one in another format, takes at least twice or half as much.
        if data.size < expected || data.size / 2 >= expected {
            fail!(
                Damaged,
                "{} is cut short, or belongs to another texture: it has {} bytes, and not {expected}",
                self.files.tree().name(part),
                data.size
            );
        }
        Ok(data)
    }

    /// The level of the gloss texture that has the size of `colours`, if there is one.
    pub fn gloss_for(&self, colours: &Level) -> Result<Option<Level>> {
        let Some(file) = self.gloss_file() else {
            return Ok(None);
        };
        let level = self.read_gloss(file, colours);
        level.map_err(|error| error.about(self.files.tree().name(file)))
    }

    fn read_gloss(&self, file: Id, colours: &Level) -> Result<Option<Level>> {
        let whole = FileRange::whole(self.files, file);
        let head = whole.head(self.files, header::LONGEST)?;
        let gloss = Self::read(self.files, whole, &head, self.stem, "a")?;
        let header = &gloss.header;
        if header.format.channels != Channels::Grey || header.faces != self.header.faces {
            return Ok(None);
        }
        let agrees = |&level: &u32| header.sides(level) == (colours.width, colours.height);
        let level = (0..header.levels).find(agrees);
        level.map(|level| gloss.level(level)).transpose()
    }
}
