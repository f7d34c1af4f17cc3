//! LSF, the binary tree of nodes in which Larian's games keep most of their data.

mod header;
mod read;
mod resource;
mod types;
mod write;

pub use header::{Engine, Form, Header, Layout, SIGNATURE};
pub use read::Sections;
pub use resource::{Attribute, Node, Resource, check_depth};
pub use types::{Number, Shape, Type};
pub use write::write;
