//! LSX, the text of an LSF file, in the dialect that LSLib writes.
//!
//! The text differs from LSLib's only where that loses data: it has all regions of one name, exact
//! matrices, the children in their own order, and every version and control character of a string.

mod guid;
mod meta;
mod numbers;
mod parse;
mod show;
#[cfg(test)]
mod tests;
mod translated;

pub use parse::parse;
pub use show::show;
