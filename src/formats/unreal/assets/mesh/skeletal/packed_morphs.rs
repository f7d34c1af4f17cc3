//! UE5's packed form of morph targets.
//!
//! The moves of a target are cut into batches. A batch's header gives the least vertex number and
//! the least move in it, and how many bits are needed to add to those. One array of words holds
//! all the headers and then all the bits. The arrays after it say which batches each target has.

use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};
use crate::formats::unreal::assets::mesh::axes;
use crate::formats::unreal::assets::reader::words;
use crate::media::glb::Move;

const BATCH_HEADER_BYTES: u64 = 40;
/// Moves can take no bits at all. The engine puts 64 in a batch, and so under two to each byte.
const MAX_MOVES_PER_BYTE: usize = 2;
const MAX_MOVES: usize = 8 << 20;

pub struct Packed<'a> {
    data: &'a [u8],
    /// `first_batches` and `batch_counts` have a word for each target.
    first_batches: &'a [u8],
    batch_counts: &'a [u8],
    /// The length in centimetres of one unit of a move.
    step: f32,
}

impl<'a> Packed<'a> {
    /// Searches `bytes` for the packed form of `count` targets.
    pub fn find(bytes: &'a [u8], count: usize) -> Option<Self> {
        let mut windows = bytes.array_windows().enumerate();
        windows.find_map(|(start, flag)| match flag {
            [1, 0, 0, 0] => Self::parse(&bytes[start + 4..], count),
            _ => None,
        })
    }

    fn parse(mut rest: &'a [u8], count: usize) -> Option<Self> {
        let data = take_array(&mut rest, 4)?;
        let mut take_for_each_target =
            |size| take_array(&mut rest, size).filter(|items| items.len() == size * count);
        let _least_moves = take_for_each_target(16)?;
        let _greatest_moves = take_for_each_target(16)?;
        let first_batches = take_for_each_target(4)?;
        let batch_counts = take_for_each_target(4)?;
        let [total, step] = words(rest.get(..12)?);
        let sum: u64 = each_word(batch_counts).sum();
        let step = f32::from_bits(step);
        (sum == u64::from(total)).then_some(Self {
            data,
            first_batches,
            batch_counts,
            step,
        })
    }

    /// The moves of each target.
    pub fn decode(&self) -> Result<Vec<Vec<Move>>> {
        let data = Cursor::new(self.data, "a batch of moves");
        let mut allowance = MAX_MOVES.min(MAX_MOVES_PER_BYTE * self.data.len());
        let mut targets = Vec::new();
        for (first, count) in each_word(self.first_batches).zip(each_word(self.batch_counts)) {
            let mut headers = data.ahead(first * BATCH_HEADER_BYTES)?;
            let mut moves = Vec::new();
            for _ in 0..count {
                let batch = Batch::read(&mut headers)?;
                // An empty batch costs time too.
                let Some(left) = allowance.checked_sub(batch.count.max(1) as usize) else {
                    fail!(Unsupported, "they expand past the limit");
                };
                allowance = left;
                batch.decode(&data, self.step, &mut moves)?;
            }
            targets.push(moves);
        }
        Ok(targets)
    }
}

struct Batch {
    /// Where its bits begin in the data, in bytes.
    place: u32,
    count: u32,
    least_vertex: u32,
    least_move: [i32; 3],
    /// The bits of the vertex's number, and of each axis of the move.
    widths: [u32; 4],
    /// The bits of the change of the normal, which follows each move and is not needed.
    normal_bits: u32,
}

impl Batch {
    fn read(header: &mut Cursor) -> Result<Self> {
        let [place, sizes, least_vertex, x, y, z, normal_sizes, ..]: [u32; 10] = header.u32s()?;
        let width = |packed: u32, index: u32| packed >> (5 * index) & 31;
        let has_normals = sizes >> 20 & 1 == 1;
        let normal_bits = (0..3).map(|index| width(normal_sizes, index)).sum();
        Ok(Self {
            place,
            count: sizes >> 21,
            least_vertex,
            least_move: [x, y, z].map(u32::cast_signed),
            widths: [0, 1, 2, 3].map(|index| width(sizes, index)),
            normal_bits: if has_normals { normal_bits } else { 0 },
        })
    }

    fn decode(&self, data: &Cursor, step: f32, moves: &mut Vec<Move>) -> Result<()> {
        let stride = self.widths.iter().sum::<u32>() + self.normal_bits;
        let size = (stride * self.count).div_ceil(8);
        let bits = data.ahead(self.place.into())?.take(size.into())?;
        for item in 0..self.count {
            let mut position = item * stride;
            let [skipped, offsets @ ..] = self.widths.map(|width| {
                position += width;
                bits_at(bits, position - width, width)
            });
            let units = |axis: usize| i64::from(self.least_move[axis]) + i64::from(offsets[axis]);
            moves.push(Move {
                vertex: self.least_vertex.saturating_add(item + skipped),
                by: axes::length([0, 1, 2].map(|axis| units(axis) as f32 * step)),
            });
        }
        Ok(())
    }
}

/// The number of up to 31 bits at `position`, with the lowest bit first.
fn bits_at(bytes: &[u8], position: u32, width: u32) -> u32 {
    let around = bytes.iter().skip(position as usize / 8).take(5);
    let word = around.rfold(0, |word: u64, &byte| word << 8 | u64::from(byte));
    (word >> (position % 8)) as u32 & ((1 << width) - 1)
}

/// Splits an array of items of `size` bytes off the start of `rest`, and gives the items.
fn take_array<'a>(rest: &mut &'a [u8], size: usize) -> Option<&'a [u8]> {
    let [count] = words(rest.split_off(..4)?);
    rest.split_off(..count as usize * size)
}

fn each_word(bytes: &[u8]) -> impl Iterator<Item = u64> {
    bytes
        .as_chunks()
        .0
        .iter()
        .map(|&word| u32::from_le_bytes(word).into())
}
