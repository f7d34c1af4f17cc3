//! Translations (`.locres`) and string tables, as JSON of the form `{namespace: {key: text}}`.
//!
//! Saved JSON replaces the whole table. Keys keep their old order, and new ones follow them.

mod bounds;
mod cultures;
mod json;
mod locres;
mod locres_writer;
mod string_table;
#[cfg(test)]
mod tests;

pub use cultures::{create_locres, take_back_locres};
pub use locres::plan_locres;
pub use string_table::{plan_string_table, take_back_string_table};
