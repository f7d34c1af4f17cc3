//! Mends the bulk data map of a package that an asset editor has saved.
//!
//! An editor moves all that follows an export's properties when they change in length, but leaves the
//! offsets of the payloads in there as they were.

use crate::formats::unreal::package::Whole;

/// Finds each inline payload of `original` that now lies as far from its export's end as before.
pub fn follow_inline_payloads(original: &Whole, edited: &mut Whole) {
    let mut resized = Vec::from_iter(original.exports.iter().zip(&edited.exports));
    resized.retain(|(old, new)| old.len() != new.len());
    let records = original
        .header
        .bulk_map
        .iter()
        .zip(&mut edited.header.bulk_map);
    for (index, (old_record, record)) in (0_u32..).zip(records) {
        let is_stale = (old_record.offset, old_record.size) == (record.offset, record.size);
        if !is_stale || !record.is_inline() || record.size == 0 {
            continue;
        }
        // The record's index stands before its payload.
        let at = (record.offset as usize).wrapping_sub(4);
        let length = (record.size as usize).saturating_add(4);
        for (old, new) in &resized {
            let moved = at.wrapping_add(new.len()).wrapping_sub(old.len());
            if let Some(stored) = old.get(at..at.saturating_add(length))
                && stored.starts_with(&index.to_le_bytes())
                && new.get(moved..moved.saturating_add(length)) == Some(stored)
            {
                record.offset = moved as i64 + 4;
                break;
            }
        }
    }
}
