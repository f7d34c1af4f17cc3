//! Reading an export's fields without reading the payloads between them.
//!
//! An export begins with properties, which cannot be skipped without the game's mappings. So a
//! converter searches for an anchor, a value that the part after them must hold, and parses on
//! from there.

mod search;

use std::ops::Range;

use bytes::Bytes;

use super::asset::Asset;
use crate::base::cursor::Cursor;
use crate::base::error::{Kind, Result, error, fail};
use crate::base::limits;
use crate::formats::FileRange;
use crate::formats::unreal::package::names::Name;
use crate::formats::unreal::text::ReadFString;

/// The fewest bytes that are read from the export at a time.
const WINDOW: u64 = 4 << 10;
/// Real exports have a few false anchors. In one that is full of them, the search gives up once it
/// has looked at `MAX_PASSES` times the export's size, plus `SPARE_BYTES`.
const MAX_PASSES: u64 = 8;
const SPARE_BYTES: u64 = 1 << 20;

/// Many structures begin with two bytes of strip flags, which say what the cooker left out.
pub const FLAGS_BYTES: u64 = 2;
/// The strip flag of an asset whose pixels, samples or vertices were left out.
pub const STRIPPED_FOR_SERVER: u8 = 0x2;
pub const COOKED_FOR_SERVER: &str = "it was cooked for a server, which has nothing to show or play";

pub struct Reader<'a> {
    pub asset: &'a Asset<'a>,
    /// The export, or a payload of it.
    range: FileRange,
    /// The place of the next field, counted from the range's start.
    position: u64,
    /// The bytes that were read last. Most fields are found in them, and cost no read.
    window: Bytes,
    window_start: u64,
    /// How many more bytes may be looked at.
    allowance: u64,
}

impl<'a> Reader<'a> {
    pub fn new(asset: &'a Asset<'a>) -> Self {
        Self {
            window: asset.first_bytes.clone(),
            ..Self::of_range(asset, asset.export)
        }
    }

    pub fn of_range(asset: &'a Asset<'a>, range: FileRange) -> Self {
        let passes = range.size.saturating_mul(MAX_PASSES);
        Self {
            asset,
            range,
            position: 0,
            window: Bytes::new(),
            window_start: 0,
            allowance: passes.saturating_add(SPARE_BYTES),
        }
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    pub fn remaining(&self) -> u64 {
        self.range.size - self.position
    }

    pub fn seek(&mut self, position: u64) -> Result<()> {
        self.range.part(position, 0)?;
        self.position = position;
        Ok(())
    }

    pub fn skip(&mut self, len: u64) -> Result<()> {
        self.seek(self.position.saturating_add(len))
    }

    pub fn skip_flags(&mut self) -> Result<()> {
        self.skip(FLAGS_BYTES)
    }

    /// Gives the place of the next `len` bytes, without reading them.
    pub fn step_over(&mut self, len: u64) -> Result<FileRange> {
        let place = self.range.part(self.position, len)?;
        self.position += len;
        Ok(place)
    }

    /// Steps over an array, which is a count and that many items.
    pub fn array(&mut self, item_size: u64) -> Result<FileRange> {
        let count = self.count()?;
        self.step_over(count.saturating_mul(item_size))
    }

    /// Steps over a block, which is an array that first states the size of an item.
    pub fn block(&mut self, item_size: u64) -> Result<FileRange> {
        self.expect(item_size, "the size of a buffer's items")?;
        self.array(item_size)
    }

    /// Steps over a block that must have `count` items.
    pub fn block_of(&mut self, item_size: u64, count: u64) -> Result<FileRange> {
        self.expect(item_size, "the size of a buffer's items")?;
        self.expect(count, "the number of a buffer's items")?;
        self.step_over(count.saturating_mul(item_size))
    }

    pub fn take(&mut self, len: u64) -> Result<Bytes> {
        let place = self.advance(len)?;
        Ok(self.window.slice(place))
    }

    /// Steps over `len` bytes, and gives their place in the window, which it moves if need be.
    fn advance(&mut self, len: u64) -> Result<Range<usize>> {
        let start = self.position;
        self.skip(len)?;
        if len > limits::ASSET_BYTES {
            fail!(Unsupported, "the asset is past the limit of 64 MiB");
        }
        self.spend(len)?;
        let window_end = self.window_start + self.window.len() as u64;
        if start < self.window_start || self.position > window_end {
            let size = len.max(WINDOW).min(self.range.size - start);
            self.spend(size - len)?;
            self.window = self.range.part(start, size)?.read(self.asset.files)?;
            self.window_start = start;
        }
        let from = (start - self.window_start) as usize;
        Ok(from..from + len as usize)
    }

    fn spend(&mut self, bytes: u64) -> Result<()> {
        if bytes > self.allowance {
            fail!(Unsupported, "the asset has too many false starts to search");
        }
        self.allowance -= bytes;
        Ok(())
    }

    pub fn parse<T>(
        &mut self,
        len: u64,
        parse: impl FnOnce(&mut Cursor) -> Result<T>,
    ) -> Result<T> {
        let place = self.advance(len)?;
        parse(&mut Cursor::new(&self.window[place], "the asset"))
    }

    pub fn u8(&mut self) -> Result<u8> {
        self.parse(1, |field| field.u8())
    }

    pub fn u32(&mut self) -> Result<u32> {
        self.parse(4, |field| field.u32())
    }

    pub fn u64(&mut self) -> Result<u64> {
        self.parse(8, |field| field.u64())
    }

    /// A 32-bit count or size, widened for arithmetic.
    pub fn count(&mut self) -> Result<u64> {
        self.u32().map(u64::from)
    }

    pub fn bool(&mut self) -> Result<bool> {
        match self.u32()? {
            0 => Ok(false),
            1 => Ok(true),
            other => fail!(Damaged, "the asset is damaged: a flag is {other}"),
        }
    }

    /// Reads a 32-bit field that can only be `expected`.
    pub fn expect(&mut self, expected: u64, what: &str) -> Result<()> {
        let found = self.count()?;
        if found != expected {
            fail!(
                Damaged,
                "the asset is damaged: {what} is {found}, and not {expected}"
            );
        }
        Ok(())
    }

    pub fn u32_array(&mut self) -> Result<Vec<u32>> {
        let count = self.count()?;
        self.parse(count * 4, |items| (0..count).map(|_| items.u32()).collect())
    }

    /// An FString of one byte to a character, as the engine's own identifiers are.
    pub fn identifier(&mut self) -> Result<String> {
        let start = self.position;
        let len = self.count()?;
        if len > 128 {
            fail!(Damaged, "the asset is damaged: a name is {len} bytes long");
        }
        self.seek(start)?;
        self.parse(4 + len, |field| Ok(field.fstring()?.into_owned()))
    }

    /// An FName without a suffix.
    pub fn name(&mut self) -> Result<&'a str> {
        let index = self.u32()?;
        self.expect(0, "the suffix of a name")?;
        let name = Name { index, number: 0 };
        self.asset.header.names.text(name)
    }

    /// Parses from the present place in each of `layouts`, until one of them fits.
    ///
    /// If none does, the failure is that of the first.
    pub fn try_layouts<L, T>(
        &mut self,
        layouts: impl IntoIterator<Item = L>,
        parse: impl Fn(&mut Self, L) -> Result<T>,
    ) -> Result<T> {
        let start = self.position;
        let mut first_failure = None;
        for layout in layouts {
            self.position = start;
            match parse(self, layout) {
                Err(error) if error.kind == Kind::Damaged => first_failure.get_or_insert(error),
                outcome => return outcome,
            };
        }
        Err(first_failure.unwrap_or_else(|| error!(Damaged, "the asset has no known layout")))
    }
}

/// The first `N` u32s of `bytes`, and zeros for those that it lacks.
pub fn words<const N: usize>(bytes: &[u8]) -> [u32; N] {
    let mut words = [0; N];
    for (word, bytes) in words.iter_mut().zip(bytes.as_chunks().0) {
        *word = u32::from_le_bytes(*bytes);
    }
    words
}
