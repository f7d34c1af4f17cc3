//! The fields of a frame of Bink Audio, which are not aligned to bytes.

/// A float has an exponent, a mantissa and a sign.
pub const FLOAT_BITS: usize = 5 + 23 + 1;
/// The bits before the first channel of a frame.
const UNUSED_BITS: usize = 2;
/// The lengths that a run can have, in groups of eight coefficients.
const RUN_LENGTHS: [usize; 16] = [2, 3, 4, 5, 6, 8, 9, 10, 11, 12, 13, 14, 15, 16, 32, 64];

/// Coefficients whose magnitudes take `width` bits each. With a width of 0, they are zeros.
pub struct Run {
    pub len: usize,
    pub width: usize,
}

/// Reads the lowest bit first. Past the end come zeros, and [`Bits::left`] then shows the fault.
pub struct Bits<'a> {
    frame: &'a [u8],
    position: usize,
}

impl<'a> Bits<'a> {
    pub fn new(frame: &'a [u8]) -> Self {
        let position = UNUSED_BITS;
        Self { frame, position }
    }

    /// The number of bits that are left, or `None` if more were read than the frame has.
    pub fn left(&self) -> Option<usize> {
        (self.frame.len() * 8).checked_sub(self.position)
    }

    pub fn skip(&mut self, count: usize) {
        self.position += count;
    }

    /// Reads the start of a run, which is cut to the coefficients that are `left`.
    pub fn run(&mut self, left: usize) -> Run {
        let eights = match self.take(1) {
            0 => 1,
            _ => RUN_LENGTHS[self.take(4) as usize],
        };
        Run {
            len: left.min(8 * eights),
            width: self.take(4) as usize,
        }
    }

    /// Takes up to 24 bits.
    #[inline]
    pub fn take(&mut self, count: usize) -> u32 {
        let rest = self.frame.get(self.position / 8..).unwrap_or_default();
        let word = rest.first_chunk().copied().unwrap_or_else(|| {
            let mut padded = [0; 4];
            padded[..rest.len()].copy_from_slice(rest);
            padded
        });
        let value = u32::from_le_bytes(word) >> (self.position % 8);
        self.position += count;
        value & ((1 << count) - 1)
    }

    pub fn sign(&mut self) -> f32 {
        if self.take(1) == 1 { -1.0 } else { 1.0 }
    }

    pub fn float(&mut self) -> f32 {
        let exponent = self.take(5) as i32;
        let mantissa = self.take(23) as f32;
        mantissa * 2f32.powi(exponent - 23) * self.sign()
    }
}
