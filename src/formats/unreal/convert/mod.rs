//! Turns a package of a container into the old form, which asset editors open, and back.
//!
//! Names, imports and exports keep their numbers, so the exports' bytes never change and no
//! mappings are needed. Going back keeps the tables of the game's own package wherever the edit
//! allows, and builds new ones, as Epic's tools would, only where it does not.

mod export_fields;
mod imports;
mod inline_payloads;
mod kept_tables;
mod load_order;
mod new_tables;
mod old_form;
mod stand_in;
#[cfg(test)]
mod tests;
mod to_legacy;

pub use kept_tables::{Original, with_kept_tables};
pub use new_tables::NewTables;
pub use old_form::OldForm;
pub use to_legacy::to_legacy;
