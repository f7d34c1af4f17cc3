//! The fields of a frame of Bink Audio, which are not aligned to bytes.

/// A float has an exponent, a mantissa and a sign.
pub const FLOAT_BITS: usize = 5 + 23 + 1;
/// The bits before the first channel of a frame.
const UNUSED_BITS: usize = 2;
/// The coefficients of the shortest run.
pub const GROUP: usize = 8;
/// The lengths that a longer run can have, in groups.
pub const RUN_LENGTHS: [usize; 16] = [2, 3, 4, 5, 6, 8, 9, 10, 11, 12, 13, 14, 15, 16, 32, 64];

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
        let groups = match self.take(1) {
            0 => 1,
            _ => RUN_LENGTHS[self.take(4) as usize],
        };
        Run {
            len: left.min(GROUP * groups),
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

/// Writes what [`Bits`] reads.
pub struct BitWriter {
    frame: Vec<u8>,
    /// The bits that do not yet fill a word.
    pending: u64,
    pending_count: usize,
}

impl BitWriter {
    pub fn new() -> Self {
        Self {
            frame: Vec::new(),
            pending: 0,
            pending_count: UNUSED_BITS,
        }
    }

    /// `value` must fit into `count` bits.
    #[inline]
    pub fn put(&mut self, value: u32, count: usize) {
        self.pending |= u64::from(value) << self.pending_count;
        self.pending_count += count;
        if self.pending_count >= 32 {
            self.frame.extend((self.pending as u32).to_le_bytes());
            self.pending >>= 32;
            self.pending_count -= 32;
        }
    }

    /// Starts a run. `code` is an index into [`RUN_LENGTHS`], or `None` for one group.
    pub fn run(&mut self, code: Option<usize>, width: usize) {
        self.put(code.is_some().into(), 1);
        if let Some(code) = code {
            self.put(code as u32, 4);
        }
        self.put(width as u32, 4);
    }

    pub fn float(&mut self, value: f32) {
        let magnitude = value.abs();
        let exponent = u32::BITS - (magnitude as u32).leading_zeros();
        self.put(exponent, 5);
        self.put((magnitude * 2f32.powi(23 - exponent as i32)) as u32, 23);
        self.put((value < 0.0).into(), 1);
    }

    /// Pads the frame to a whole word.
    pub fn finish(mut self) -> Vec<u8> {
        self.put(0, 31);
        self.frame
    }
}
