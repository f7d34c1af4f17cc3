//! The lists that say what the engine must load before each export.
//!
//! An export is first created, and then read. Its four lists are what must be read before it is
//! read, created before it is read, read before it is created, and created before it is created.
//! Zen stores them in the reverse order. All lists lie end to end in one array.

use super::header::Package;
use super::objects::Reference;
use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};

pub const READ_BEFORE_READ: usize = 0;
pub const CREATED_BEFORE_READ: usize = 1;
pub const READ_BEFORE_CREATED: usize = 2;

/// Stands for the first item of an export that waits for nothing.
pub const NO_LISTS: u32 = u32::MAX;

pub type LoadLists = [Vec<Reference>; 4];

impl Package {
    /// The lists of each export, or `None` if the header has none.
    pub fn load_lists(&self) -> Result<Option<Vec<LoadLists>>> {
        let Some(items) = &self.load_items else {
            return Ok(None);
        };
        let array = Cursor::new(items, "the package's load lists");
        let mut items_left = array.remaining() / 4;
        let mut all = Vec::new();
        for export in &self.exports {
            let [first, lengths @ ..] = export.load_span;
            let total: u64 = lengths.into_iter().map(u64::from).sum();
            let Some(left) = items_left.checked_sub(total) else {
                fail!(
                    Damaged,
                    "the package is damaged: its dependency lists overlap"
                );
            };
            items_left = left;
            let mut lists = LoadLists::default();
            if total > 0 {
                let mut items = array.ahead(4 * u64::from(first))?;
                for (list, length) in lists.iter_mut().zip(lengths) {
                    *list = items.repeat(length, Reference::read)?;
                }
            }
            if self.is_zen() {
                lists.reverse();
            }
            all.push(lists);
        }
        Ok(Some(all))
    }

    pub fn set_load_lists(&mut self, all: Vec<LoadLists>) {
        let is_zen = self.is_zen();
        let mut items = Vec::new();
        for (export, mut lists) in self.exports.iter_mut().zip(all) {
            if is_zen {
                lists.reverse();
            }
            // Zen has an index for lists that it has emptied of compiled objects.
            let was_empty = !is_zen || export.load_span[0] == NO_LISTS;
            let first = match was_empty && lists.iter().all(Vec::is_empty) {
                true => NO_LISTS,
                false => items.len() as u32 / 4,
            };
            let [a, b, c, d] = lists.each_ref().map(|list| list.len() as u32);
            export.load_span = [first, a, b, c, d];
            for item in lists.into_iter().flatten() {
                items.extend(item.to_i32().to_le_bytes());
            }
        }
        self.load_items = Some(items.into());
    }
}
