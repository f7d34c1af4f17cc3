//! What every sound has, whatever its codec.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub channels: u16,
    pub rate: u32,
    /// In each channel.
    pub samples: u64,
}

impl Shape {
    pub fn seconds(&self) -> f64 {
        self.samples as f64 / f64::from(self.rate)
    }
}
