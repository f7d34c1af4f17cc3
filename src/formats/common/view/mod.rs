//! A converted file, and the kinds of it that converters put theirs together from.

mod kept;
mod picture;

use std::ops::Range;

use bytes::Bytes;

use super::files::Files;
use super::range::FileRange;
use crate::base::error::Result;
use crate::base::limits;
use crate::media::{Material, Mesh, glb};
pub use kept::Kept;
pub use picture::{Picture, PngView};

pub trait View: Send + Sync {
    /// Exact, and known without making the bytes.
    fn size(&self) -> u64;

    /// The bytes of a range that is inside the view and not empty, in pieces.
    fn read(&self, files: &dyn Files, range: Range<u64>) -> Result<Vec<Bytes>>;

    /// The memory that it holds on to, if that is more than a few words.
    fn held_bytes(&self) -> u64 {
        0
    }

    /// Whether all its bytes are in memory, so that a read has nothing to do.
    fn is_made(&self) -> bool {
        false
    }
}

/// For what has to be made just to learn its size, such as text.
impl View for Bytes {
    fn size(&self) -> u64 {
        self.len() as u64
    }

    fn read(&self, _: &dyn Files, range: Range<u64>) -> Result<Vec<Bytes>> {
        Ok(vec![self.slice(range.start as usize..range.end as usize)])
    }

    fn held_bytes(&self) -> u64 {
        self.size()
    }

    fn is_made(&self) -> bool {
        true
    }
}

/// A part of a file of the tree, unchanged.
impl View for FileRange {
    fn size(&self) -> u64 {
        self.size
    }

    fn read(&self, files: &dyn Files, range: Range<u64>) -> Result<Vec<Bytes>> {
        let part = self.part(range.start, range.end - range.start)?;
        Ok(vec![part.read(files)?])
    }
}

/// Views one after the other.
#[derive(Default)]
pub struct Joined {
    /// Each with its place in the whole.
    parts: Vec<(Range<u64>, Box<dyn View>)>,
}

impl Joined {
    pub fn of_ranges(ranges: &[FileRange]) -> Result<Self> {
        let mut joined = Self::default();
        for &range in ranges {
            joined.push(range);
        }
        limits::check_view(joined.size())?;
        Ok(joined)
    }

    pub fn push(&mut self, part: impl View + 'static) {
        self.push_boxed(Box::new(part));
    }

    fn push_boxed(&mut self, part: Box<dyn View>) {
        let start = self.size();
        let end = start.saturating_add(part.size());
        self.parts.push((start..end, part));
    }
}

impl View for Joined {
    fn size(&self) -> u64 {
        self.parts.last().map_or(0, |(place, _)| place.end)
    }

    fn read(&self, files: &dyn Files, range: Range<u64>) -> Result<Vec<Bytes>> {
        let parts = &self.parts;
        let first = parts.partition_point(|(place, _)| place.end <= range.start);
        let end = parts.partition_point(|(place, _)| place.start < range.end);
        let mut pieces = Vec::new();
        for (place, part) in &parts[first..end] {
            if let Some(wanted) = overlap(&range, place) {
                pieces.extend(part.read(files, wanted)?);
            }
        }
        Ok(pieces)
    }

    fn held_bytes(&self) -> u64 {
        const EACH_PART: u64 = 256;
        let held = self.parts.iter().map(|(_, part)| part.held_bytes());
        held.map(|bytes| bytes + EACH_PART).sum()
    }
}

/// An image file inside a model.
pub struct ModelImage {
    /// glTF allows `image/png` and `image/jpeg`.
    pub media_type: &'static str,
    pub view: Box<dyn View>,
}

/// A model as GLB. Its materials refer to `images` by number.
pub fn glb(
    meshes: &[Mesh],
    materials: &[Material],
    images: Vec<impl Into<ModelImage>>,
) -> Result<Joined> {
    let images: Vec<ModelImage> = images.into_iter().map(Into::into).collect();
    let described = Vec::from_iter(images.iter().map(|image| glb::ImageFile {
        media_type: image.media_type,
        size: image.view.size(),
    }));
    let mut file = Joined::default();
    file.push(Bytes::from(glb::head(meshes, materials, &described)?));
    for ModelImage { view, .. } in images {
        let padding = vec![0; glb::padding(view.size()) as usize];
        file.push_boxed(view);
        file.push(Bytes::from(padding));
    }
    Ok(file)
}

/// The part of `range` that lies in `place`, counted from the start of `place`.
pub fn overlap(range: &Range<u64>, place: &Range<u64>) -> Option<Range<u64>> {
    let start = range.start.max(place.start);
    let end = range.end.min(place.end);
    (start < end).then(|| start - place.start..end - place.start)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::MemoryFiles;

    #[test]
    fn every_range_of_joined_views_is_right() {
        let files = MemoryFiles::new(&[("a", "--cde--")]);
        let mut joined = Joined::default();
        joined.push(Bytes::from("ab"));
        joined.push(Bytes::new());
        joined.push(FileRange::within(&files, files.id("a"), 2, 3).unwrap());
        joined.push(Bytes::from("fg"));
        assert_eq!(joined.size(), 7);
        for start in 0..7 {
            for end in start + 1..=7 {
                let pieces = joined.read(&files, start as u64..end as u64).unwrap();
                assert_eq!(pieces.concat(), b"abcdefg"[start..end]);
            }
        }
    }

    #[test]
    fn a_view_never_has_another_size_than_it_promised() {
        let files = MemoryFiles::new(&[("a", "abc")]);
        assert!(FileRange::within(&files, files.id("a"), 2, 2).is_err());
        assert!(Kept::new().get_or_make(0, 2, || Ok(vec![0])).is_err());
    }
}
