//! The text of a GUID.

use crate::base::error::{Result, error};

/// Where each byte of the text lies in the file. It is Microsoft's order, except that the last
/// eight bytes swap in pairs. Old versions of LSLib did not swap them.
const ORDER: [usize; 16] = [3, 2, 1, 0, 5, 4, 7, 6, 9, 8, 11, 10, 13, 12, 15, 14];
const GROUP_DIGITS: [usize; 5] = [8, 4, 4, 4, 12];

pub fn show(stored: [u8; 16], text: &mut String) {
    const DIGITS: &[u8; 16] = b"0123456789abcdef";
    let mut bytes = ORDER.iter().map(|&at| usize::from(stored[at]));
    for digits in GROUP_DIGITS {
        for byte in bytes.by_ref().take(digits / 2) {
            text.push(DIGITS[byte >> 4].into());
            text.push(DIGITS[byte & 15].into());
        }
        text.push('-');
    }
    text.pop();
}

pub fn parse(text: &str, is_swapped: bool) -> Result<[u8; 16]> {
    let bare = text.trim().trim_start_matches('{').trim_end_matches('}');
    let is_grouped = bare.split('-').map(str::len).eq(GROUP_DIGITS);
    let digits = match is_grouped {
        true => bare.replace('-', ""),
        false => bare.to_owned(),
    };
    let mut shown = [0; 16];
    hex::decode_to_slice(digits, &mut shown).map_err(|_| {
        error!(
            Damaged,
            "\"{text}\" is no GUID, which has 8, 4, 4, 4 and 12 hexadecimal digits"
        )
    })?;
    // The order only swaps bytes with each other, so it undoes itself.
    let mut stored = ORDER.map(|at| shown[at]);
    if !is_swapped {
        stored[8..].copy_from_slice(&shown[8..]);
    }
    Ok(stored)
}
