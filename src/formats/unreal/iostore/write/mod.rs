//! Writes a plain container: no compression, cipher, signature or perfect hash.

mod container_header;
mod directory;
mod table;
#[cfg(test)]
mod tests;

pub use container_header::container_header;
pub use directory::directory_index;
pub use table::Table;
