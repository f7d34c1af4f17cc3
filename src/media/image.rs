//! A whole picture in memory, as an editor hands it back.

use std::ops::Range;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    pub width: u32,
    pub height: u32,
    /// Red, green, blue and alpha of each pixel, top row first.
    pub rgba: Vec<u8>,
}

impl Image {
    pub fn pixels(&self) -> &[[u8; 4]] {
        self.rgba.as_chunks().0
    }

    /// A copy in which each pixel is the mean of those that it covers. Channels are averaged apart,
    /// as is right where alpha may hold a mask or a height.
    pub fn shrunk(&self, width: u32, height: u32) -> Self {
        self.resampled(width, height, |_| 1)
    }

    /// The mip levels after this one, without end, where alpha is opacity. A pixel's colour counts
    /// as much as it shows, so that holes leave no fringe.
    pub fn smaller_levels(&self) -> impl Iterator<Item = Self> {
        let halve = |image: &Self| {
            // Adding 1 keeps the mean defined where every pixel is transparent.
            let weight = |alpha| 1 + (u64::from(alpha) << 8);
            Some(image.resampled((image.width / 2).max(1), (image.height / 2).max(1), weight))
        };
        std::iter::successors(halve(self), halve)
    }

    pub fn has_sides_of(&self, other: &Self) -> bool {
        (self.width, self.height) == (other.width, other.height)
    }

    /// `weight` takes a pixel's alpha, and says how much its colour counts in a mean.
    fn resampled(&self, width: u32, height: u32, weight: impl Fn(u8) -> u64) -> Self {
        let mut rgba = Vec::with_capacity(4 * width as usize * height as usize);
        for y in 0..height {
            let rows = covered(y, height, self.height);
            for x in 0..width {
                let columns = covered(x, width, self.width);
                rgba.extend(self.mean(columns, rows.clone(), &weight));
            }
        }
        Self {
            width,
            height,
            rgba,
        }
    }

    fn mean(
        &self,
        columns: Range<usize>,
        rows: Range<usize>,
        weight: impl Fn(u8) -> u64,
    ) -> [u8; 4] {
        let mut sums = [0; 4];
        let mut weights = [0; 4];
        for row in rows {
            let row = &self.pixels()[row * self.width as usize..];
            for pixel in &row[columns.clone()] {
                let of_colour = weight(pixel[3]);
                for (channel, weight) in [of_colour, of_colour, of_colour, 1].iter().enumerate() {
                    sums[channel] += weight * u64::from(pixel[channel]);
                    weights[channel] += weight;
                }
            }
        }
        [0, 1, 2, 3].map(|at| ((sums[at] + weights[at] / 2) / weights[at]) as u8)
    }
}

/// The old pixels that new pixel `index` covers along one side. There is always at least one.
fn covered(index: u32, new_side: u32, old_side: u32) -> Range<usize> {
    let edge = |index: u32| index as usize * old_side as usize / new_side as usize;
    let start = edge(index);
    start..edge(index + 1).max(start + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shrinking_averages_every_pixel_of_odd_sides() {
        let greys = [0, 10, 20, 40, 60];
        let image = Image {
            width: 5,
            height: 1,
            rgba: greys.iter().flat_map(|&grey| [grey; 4]).collect(),
        };
        assert_eq!(image.shrunk(5, 1), image);
        assert_eq!(image.shrunk(2, 1).pixels(), [[5; 4], [40; 4]]);
        assert_eq!(image.shrunk(1, 1).pixels(), [[26; 4]]);
    }
}
