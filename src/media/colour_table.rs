//! Converts between true colour and indices into a palette.

use std::collections::HashMap;

use super::Image;

pub struct ColourTable {
    /// Red, green, blue and alpha for each index.
    colours: [[u8; 4]; 256],
    /// The indices that a pixel may be matched to.
    choices: Vec<u8>,
}

impl ColourTable {
    pub fn new(colour: impl Fn(u8) -> [u8; 4]) -> Self {
        Self {
            colours: std::array::from_fn(|index| colour(index as u8)),
            choices: (0..=255).collect(),
        }
    }

    /// Keeps pixels from being matched to the other indices.
    pub fn choosing_only(mut self, is_choice: impl Fn(u8) -> bool) -> Self {
        self.choices.retain(|&index| is_choice(index));
        self
    }

    pub fn rgba(&self, indices: &[u8]) -> Vec<u8> {
        let pixels: Vec<_> = indices.iter().map(|&index| self.colour(index)).collect();
        pixels.into_flattened()
    }

    pub fn image(&self, width: u32, height: u32, indices: &[u8]) -> Image {
        let rgba = self.rgba(indices);
        Image {
            width,
            height,
            rgba,
        }
    }

    /// The nearest index for each pixel.
    pub fn indices(&self, image: &Image) -> Vec<u8> {
        let mut known = HashMap::new();
        let index = |&pixel| *known.entry(pixel).or_insert_with(|| self.nearest(pixel));
        image.pixels().iter().map(index).collect()
    }

    /// The indices of an edited copy of the picture `old`, or `None` if they are the same.
    ///
    /// A pixel that looks as it did keeps its index, since engines tell equal colours apart.
    pub fn changed_indices(&self, edited: &Image, old_width: u32, old: &[u8]) -> Option<Vec<u8>> {
        let mut indices = self.indices(edited);
        if edited.width != old_width || indices.len() != old.len() {
            return Some(indices);
        }
        for ((index, &old), &pixel) in indices.iter_mut().zip(old).zip(edited.pixels()) {
            if [pixel, self.colour(*index)].contains(&self.colour(old)) {
                *index = old;
            }
        }
        (indices != old).then_some(indices)
    }

    /// Counts the visible pixels whose colour would be plainly different after matching.
    pub fn count_misses(&self, image: &Image) -> usize {
        /// A channel that is off by up to this much is the ordinary loss of a palette.
        const TOLERANCE: u8 = 48;
        let is_miss = |&(&pixel, index): &(&[u8; 4], u8)| {
            let colour = self.colour(index);
            let is_far = (0..3).any(|channel| pixel[channel].abs_diff(colour[channel]) > TOLERANCE);
            shows(pixel) && is_far
        };
        let matched = image.pixels().iter().zip(self.indices(image));
        matched.filter(is_miss).count()
    }

    fn colour(&self, index: u8) -> [u8; 4] {
        self.colours[usize::from(index)]
    }

    /// A pixel that shows is matched to a colour that shows, however far that is.
    fn nearest(&self, pixel: [u8; 4]) -> u8 {
        let distance = |&index: &u8| {
            let colour = self.colour(index);
            let square =
                |channel: usize| u32::from(colour[channel].abs_diff(pixel[channel])).pow(2);
            let squares: u32 = (0..4).map(square).sum();
            (shows(colour) != shows(pixel), squares)
        };
        self.choices
            .iter()
            .copied()
            .min_by_key(distance)
            .unwrap_or(0)
    }
}

fn shows([.., alpha]: [u8; 4]) -> bool {
    alpha >= 128
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_takes_the_nearest_colour_and_leaves_other_indices_alone() {
        // Every grey is there twice, and the last entry is transparent.
        let table = ColourTable::new(|index| match index {
            255 => [9, 8, 7, 0],
            _ => [index & !1, index & !1, index & !1, 255],
        });
        let old = [11, 255, 21, 31];
        let changed = |pixels: [[u8; 4]; 4]| {
            let edited = Image {
                width: 4,
                height: 1,
                rgba: pixels.concat(),
            };
            table.changed_indices(&edited, 4, &old)
        };
        let grey = |grey| [grey, grey, grey, 255];
        // Editors drop the colour of what is transparent.
        assert_eq!(changed([grey(10), [0; 4], grey(20), grey(30)]), None);
        assert_eq!(
            changed([
                grey(10),
                [9, 8, 7, 255],
                [20, 20, 20, 127],
                [99, 100, 101, 128]
            ]),
            Some(vec![11, 8, 255, 100])
        );
    }
}
