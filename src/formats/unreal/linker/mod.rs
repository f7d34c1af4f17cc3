//! Following a package's references into other files.

pub mod finder;
pub mod links;

pub use finder::Linker;
