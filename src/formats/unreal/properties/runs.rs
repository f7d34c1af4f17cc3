//! The header of an unversioned list, which says which slots of the schema are stored.
//!
//! It is runs of 16 bits, each of which skips some slots and then takes some. A mask follows, with
//! a bit for each slot of the runs that ask for it. A set bit stands for a value of all zeros.

use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};

const LONGEST_RUN: u32 = 127;
const HAS_ZEROS: u16 = 0x80;
const IS_LAST: u16 = 0x100;
const TAKEN_SHIFT: u16 = 9;
/// The most slots that a struct may have, with those of its ancestors.
pub const MAX_SLOTS: u32 = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Present {
    pub slot: u32,
    pub is_zero: bool,
}

/// The stored slots, in their order.
pub fn read(cursor: &mut Cursor) -> Result<Vec<Present>> {
    let mut present = Vec::new();
    let mut masked = 0;
    let mut slot = 0;
    loop {
        let run = cursor.u16()?;
        let skipped = u32::from(run) & LONGEST_RUN;
        let taken = u32::from(run >> TAKEN_SHIFT);
        let is_last = run & IS_LAST != 0;
        slot += skipped;
        if (taken == 0 && !is_last && skipped < LONGEST_RUN) || slot > MAX_SLOTS {
            fail!(Damaged, "a list of properties has an impossible header");
        }
        // Until the mask is read, `is_zero` says that it has a bit for the slot.
        let is_zero = run & HAS_ZEROS != 0;
        present.extend((slot..slot + taken).map(|slot| Present { slot, is_zero }));
        masked += if is_zero { taken as usize } else { 0 };
        slot += taken;
        if is_last {
            break;
        }
    }
    let mask = cursor.take(mask_size(masked) as u64)?;
    let bits = mask
        .iter()
        .flat_map(|byte| (0..8).map(move |bit| byte >> bit & 1 == 1));
    for (present, bit) in present.iter_mut().filter(|it| it.is_zero).zip(bits) {
        present.is_zero = bit;
    }
    Ok(present)
}

fn mask_size(bits: usize) -> usize {
    match bits {
        0..=16 => bits.div_ceil(8),
        _ => bits.div_ceil(32) * 4,
    }
}

/// Writes the header that the cooker would, for a schema of `slot_count` slots.
pub fn write(out: &mut Vec<u8>, present: &[Present], slot_count: u32) {
    if present.is_empty() {
        let run = slot_count.min(LONGEST_RUN) as u16 | IS_LAST;
        out.extend(run.to_le_bytes());
        return;
    }
    let neighbours = present.chunk_by(|a, b| a.slot + 1 == b.slot);
    let mut runs = neighbours
        .flat_map(|slots| slots.chunks(LONGEST_RUN as usize))
        .peekable();
    let mut bits = Vec::new();
    let mut next_slot = 0;
    while let Some(slots) = runs.next() {
        let mut skipped = slots[0].slot - next_slot;
        next_slot = slots[0].slot + slots.len() as u32;
        while skipped > LONGEST_RUN {
            out.extend((LONGEST_RUN as u16).to_le_bytes());
            skipped -= LONGEST_RUN;
        }
        let mut run = skipped as u16 | (slots.len() as u16) << TAKEN_SHIFT;
        if slots.iter().any(|slot| slot.is_zero) {
            run |= HAS_ZEROS;
            bits.extend(slots.iter().map(|slot| slot.is_zero));
        }
        if runs.peek().is_none() {
            run |= IS_LAST;
        }
        out.extend(run.to_le_bytes());
    }
    let mask_start = out.len();
    out.resize(mask_start + mask_size(bits.len()), 0);
    for (at, bit) in bits.into_iter().enumerate() {
        out[mask_start + at / 8] |= u8::from(bit) << (at % 8);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn header(slots: impl Iterator<Item = u32>, zero: u32) -> Vec<u8> {
        let is_present = |slot| Present {
            slot,
            is_zero: slot == zero,
        };
        let present = Vec::from_iter(slots.map(is_present));
        let mut bytes = Vec::new();
        write(&mut bytes, &present, 400);
        let mut cursor = Cursor::new(&bytes, "it");
        assert_eq!(read(&mut cursor).unwrap(), present);
        assert_eq!(cursor.remaining(), 0);
        bytes
    }

    #[test]
    fn a_run_starts_at_each_gap_and_after_127_slots() {
        assert_eq!(header(0..0, 0), [127, 1]);
        assert_eq!(header([1, 2, 5].into_iter(), 2), [0x81, 4, 2, 3, 0b10]);
        assert_eq!(header(127..128, 0), [127, 3]);
        assert_eq!(header(300..301, 0), [127, 0, 127, 0, 46, 3]);
        assert_eq!(header(1..130, 0), [1, 0xFE, 0, 5]);
    }

    #[test]
    fn a_long_mask_is_whole_words() {
        assert_eq!(header(0..16, 15), [0x80, 33, 0, 0x80]);
        assert_eq!(header(0..17, 16), [0x80, 35, 0, 0, 1, 0]);
    }

    #[test]
    fn a_run_that_does_nothing_is_refused() {
        assert!(read(&mut Cursor::new(&[5, 0, 0, 3], "it")).is_err());
    }
}
