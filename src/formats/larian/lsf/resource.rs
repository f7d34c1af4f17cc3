//! The tree that an LSF file or its text holds.

use std::borrow::Cow;

use super::header::Form;
use super::types::Type;
use crate::base::error::{Result, fail};
use crate::base::limits;

pub struct Resource<'a> {
    pub form: Form,
    /// The nodes lie depth first, so nothing has to recurse in order to walk them.
    pub nodes: Vec<Node<'a>>,
}

pub struct Node<'a> {
    pub name: Cow<'a, str>,
    /// The name of the attribute that tells this node from its siblings.
    pub key: Option<Cow<'a, str>>,
    /// How many nodes are above it. A node with none is called a region.
    pub depth: usize,
    pub attributes: Vec<Attribute<'a>>,
}

pub struct Attribute<'a> {
    pub name: Cow<'a, str>,
    pub kind: Type,
    /// The bytes as LSF stores them.
    pub value: Cow<'a, [u8]>,
}

pub fn check_depth(depth: usize) -> Result<()> {
    if depth >= limits::DEPTH {
        fail!(Unsupported, "its nodes nest past the limit of 1,000 levels");
    }
    Ok(())
}
