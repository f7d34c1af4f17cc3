//! Finding those properties of a sound that describe its stream, without mappings.
//!
//! Each takes four bytes and is overwritten where it stands, so the list keeps its length.

use crate::base::error::{Result, fail};
use crate::formats::unreal::package::names::{Name, Names};
use crate::media::sound::Shape;

/// The bytes from the start of a tag to its value, in the old tags and the new.
const TAG_SIZE: usize = 25;

/// Where each value stands in the export.
#[derive(Debug, PartialEq)]
pub struct Properties {
    pub channels: usize,
    rate: usize,
    pub duration: usize,
    total_samples: Option<usize>,
    raw_size: Option<usize>,
}

impl Properties {
    /// In a tag, the name of a property is followed by that of its type.
    pub fn find_tagged(list: &[u8], names: &Names) -> Result<Self> {
        let stored = |text: &str| {
            let index = names.texts().position(|it| it == text)? as u32;
            Some(Name { index, number: 0 }.to_bytes())
        };
        let find = |name: &str, kind: &str| {
            let start = [stored(name)?, stored(kind)?].concat();
            let tag = only_place(list, TAG_SIZE + 4, |bytes| bytes.starts_with(&start))?;
            Some(tag + TAG_SIZE)
        };
        let require = |name: &str, kind: &str| match find(name, kind) {
            Some(place) => Ok(place),
            None => fail!(Unsupported, "the sound's property {name} cannot be found"),
        };
        Ok(Self {
            channels: require("NumChannels", "IntProperty")?,
            rate: require("SampleRate", "IntProperty")?,
            duration: require("Duration", "FloatProperty")?,
            total_samples: find("TotalSamples", "FloatProperty"),
            raw_size: find("RawPCMDataSize", "IntProperty"),
        })
    }

    /// Unversioned properties are bare values, so they are known by those of the `old` stream.
    pub fn find_unversioned(list: &[u8], old: Shape) -> Result<Self> {
        let pair = [old.channels.into(), old.rate]
            .map(u32::to_le_bytes)
            .concat();
        let is_near = |bytes: &[u8], expected: f64| {
            let value = bytes.first_chunk().map(|it| f32::from_le_bytes(*it));
            value.is_some_and(|it| (f64::from(it) - expected).abs() <= expected * 1e-6)
        };
        let find = || {
            let channels = only_place(list, pair.len(), |bytes| bytes == pair)?;
            let after = channels + pair.len();
            let duration = after + only_place(&list[after..], 4, |it| is_near(it, old.seconds()))?;
            let next = duration + 4;
            Some(Self {
                channels,
                rate: channels + 4,
                duration,
                total_samples: is_near(&list[next..], old.samples as f64).then_some(next),
                raw_size: None,
            })
        };
        match find() {
            Some(properties) => Ok(properties),
            None => fail!(
                Unsupported,
                "the sound's channels, rate and duration cannot be found among its properties; \
                 if you changed them in its JSON, undo that, since they follow by themselves"
            ),
        }
    }

    /// The bytes that each place must have for a stream of this shape.
    pub fn values(&self, shape: Shape) -> Vec<(usize, [u8; 4])> {
        let duration = shape.samples as f32 / shape.rate as f32;
        let total_samples = duration * shape.rate as f32;
        let raw_size = 2 * shape.samples * u64::from(shape.channels);
        let mut values = vec![
            (self.channels, u32::from(shape.channels).to_le_bytes()),
            (self.rate, shape.rate.to_le_bytes()),
            (self.duration, duration.to_le_bytes()),
        ];
        values.extend(self.total_samples.zip(Some(total_samples.to_le_bytes())));
        values.extend(self.raw_size.zip(Some((raw_size as u32).to_le_bytes())));
        values
    }
}

/// Where `len` bytes fit, if they do so in exactly one place.
fn only_place(bytes: &[u8], len: usize, fits: impl Fn(&[u8]) -> bool) -> Option<usize> {
    let windows = bytes.windows(len).enumerate();
    let mut places = windows.filter(|(_, window)| fits(window));
    let (first, _) = places.next()?;
    places.next().is_none().then_some(first)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bare_values_are_taken_only_where_they_are_certain() {
        let old = Shape {
            channels: 2,
            rate: 8_000,
            samples: 8_000,
        };
        let find = |words: &[u32]| {
            let list = Vec::from_iter(words.iter().flat_map(|it| it.to_le_bytes()));
            let found = Properties::find_unversioned(&list, old).ok()?;
            Some((found.channels, found.duration, found.total_samples))
        };
        let [second, count] = [1.0, 8_000.0].map(f32::to_bits);
        assert_eq!(
            find(&[second, 2, 8_000, 7, second, count]),
            Some((4, 16, Some(20)))
        );
        assert_eq!(find(&[2, 8_000, second]), Some((0, 8, None)));
        assert_eq!(find(&[2, 8_000, second, second]), None);
        assert_eq!(find(&[2, 8_000, 2, 8_000, second]), None);
        assert_eq!(find(&[1, 8_000, second]), None);
    }
}
