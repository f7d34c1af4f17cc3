//! Searching an export for an anchor.

use super::{COOKED_FOR_SERVER, Reader, STRIPPED_FOR_SERVER, WINDOW};
use crate::base::error::{Kind, Result};

impl Reader<'_> {
    /// Explains why an asset has no data, which is `otherwise` unless it was cooked for a server.
    ///
    /// The engine's own fields begin with four zeros and then the strip flags.
    pub fn why_empty(&mut self, otherwise: &'static str) -> Result<&'static str> {
        let is_anchor =
            |bytes: &[u8; 8]| matches!(bytes, [0, 0, 0, 0, 1 | 3 | 5 | 7, 0, 1 | 3 | 5 | 7, 0]);
        let flags = self.search(is_anchor, |reader| {
            reader.skip(4)?;
            reader.u8()
        })?;
        match flags {
            Some(flags) if flags & STRIPPED_FOR_SERVER != 0 => Ok(COOKED_FOR_SERVER),
            _ => Ok(otherwise),
        }
    }

    /// Parses from each place whose `N` bytes look like an anchor, until that succeeds.
    ///
    /// The result is `None` if there is no such place, and the first failure if none parses.
    pub fn search<const N: usize, T>(
        &mut self,
        is_anchor: impl Fn(&[u8; N]) -> bool,
        mut parse: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        let mut first_failure = None;
        let mut from = 0;
        while let Some(anchor) = self.find(from, &is_anchor)? {
            self.seek(anchor)?;
            match parse(self) {
                Ok(found) => return Ok(Some(found)),
                Err(error) if error.kind != Kind::Damaged => return Err(error),
                Err(error) => first_failure = first_failure.or(Some(error)),
            }
            from = anchor + 1;
        }
        first_failure.map_or(Ok(None), Err)
    }

    fn find<const N: usize>(
        &mut self,
        mut from: u64,
        is_anchor: impl Fn(&[u8; N]) -> bool,
    ) -> Result<Option<u64>> {
        loop {
            self.seek(from)?;
            let bytes = self.take(self.remaining().min(WINDOW))?;
            if let Some(place) = bytes.array_windows().position(&is_anchor) {
                return Ok(Some(from + place as u64));
            }
            if self.remaining() == 0 {
                return Ok(None);
            }
            // The next bytes overlap these, so that an anchor across the edge is found.
            from = self.position - (N as u64 - 1);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::unreal::assets::testing::{refusal, view};
    use crate::samples::cooked::{Cooked, Place, cook};
    use crate::samples::packages::Form;

    /// A sound after `padding` zeros, and some anchors that lead nowhere.
    fn sound(padding: usize, false_anchors: usize) -> Cooked {
        cook(Form::Ue427, "SoundWave", |out| {
            out.zeros(padding);
            for _ in 0..=false_anchors {
                out.u32s(&[1]);
                out.name("OGG");
            }
            out.bulk(Place::Inline, b"OggS");
            out.zeros(16);
        })
    }

    #[test]
    fn an_anchor_is_found_across_the_edge_of_a_window_and_after_false_ones() {
        for padding in WINDOW as usize - 30..WINDOW as usize {
            assert_eq!(view(&sound(padding, 0), ".ogg"), b"OggS");
        }
        assert_eq!(view(&sound(0, 50), ".ogg"), b"OggS");
    }

    #[test]
    fn an_export_that_is_full_of_false_anchors_is_given_up() {
        assert!(refusal(&sound(0, 5_000)).contains("too many false starts"));
    }
}
