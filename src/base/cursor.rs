//! The bounds-checked, little-endian reader that every parser goes through.

use super::error::{Error, Result};

#[derive(Clone)]
pub struct Cursor<'a> {
    rest: &'a [u8],
    position: usize,
    /// Names the bytes in errors, as in "the index".
    subject: &'static str,
}

macro_rules! numbers {
    ($($number:ident)+) => {$(
        #[inline]
        pub fn $number(&mut self) -> Result<$number> {
            self.array().map($number::from_le_bytes)
        }
    )+};
}

impl<'a> Cursor<'a> {
    pub fn new(bytes: &'a [u8], subject: &'static str) -> Self {
        Self {
            rest: bytes,
            position: 0,
            subject,
        }
    }

    pub fn position(&self) -> u64 {
        self.position as u64
    }

    pub fn remaining(&self) -> u64 {
        self.rest.len() as u64
    }

    #[inline]
    pub fn take(&mut self, len: u64) -> Result<&'a [u8]> {
        let parts = usize::try_from(len)
            .ok()
            .and_then(|len| self.rest.split_at_checked(len));
        let Some((taken, rest)) = parts else {
            return self.overrun(len);
        };
        self.rest = rest;
        self.position += taken.len();
        Ok(taken)
    }

    pub fn skip(&mut self, len: u64) -> Result<()> {
        self.take(len).map(drop)
    }

    /// Splits off `count` records of `size` bytes each, so that `count` is known to be honest.
    pub fn records(&mut self, count: u64, size: u64) -> Result<Self> {
        let position = self.position;
        let rest = self.take(count.saturating_mul(size))?;
        Ok(Self {
            rest,
            position,
            subject: self.subject,
        })
    }

    /// A second cursor, `offset` bytes further on.
    pub fn ahead(&self, offset: u64) -> Result<Self> {
        let mut cursor = self.clone();
        cursor.skip(offset)?;
        Ok(cursor)
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let Some((taken, rest)) = self.rest.split_first_chunk() else {
            return self.overrun(N as u64);
        };
        self.rest = rest;
        self.position += N;
        Ok(*taken)
    }

    numbers!(u8 u16 u32 u64 i16 i32 f32);

    pub fn u32s<const N: usize>(&mut self) -> Result<[u32; N]> {
        let mut numbers = [0; N];
        for number in &mut numbers {
            *number = self.u32()?;
        }
        Ok(numbers)
    }

    /// A point or a direction, as `N` floats.
    pub fn vector<const N: usize>(&mut self) -> Result<[f32; N]> {
        let mut vector = [0.0; N];
        for part in &mut vector {
            *part = self.f32()?;
        }
        Ok(vector)
    }

    /// Reads `count` records. Memory grows only as they are found, so `count` need not be honest.
    pub fn repeat<T>(
        &mut self,
        count: u32,
        mut record: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        (0..count).map(|_| record(self)).collect()
    }

    /// A count or offset that is stored signed, but must not be negative.
    pub fn count(&mut self) -> Result<u64> {
        let position = self.position;
        let value = self.i32()?;
        u64::try_from(value).map_err(|_| {
            let verdict = format!("{} is damaged", self.subject);
            Error::damaged(
                verdict,
                format!("a count of {value} at its byte {position}"),
            )
        })
    }

    /// A text field of fixed width, up to its first NUL.
    pub fn padded(&mut self, width: u64) -> Result<&'a [u8]> {
        Ok(self
            .take(width)?
            .split(|&byte| byte == 0)
            .next()
            .unwrap_or_default())
    }

    #[cold]
    fn overrun<T>(&self, len: u64) -> Result<T> {
        let verdict = format!("{} is damaged or cut short", self.subject);
        let detail = format!(
            "{len} bytes are needed at its byte {}, and {} are left",
            self.position,
            self.rest.len()
        );
        Err(Error::damaged(verdict, detail))
    }
}
