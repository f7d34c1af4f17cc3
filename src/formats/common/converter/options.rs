//! What a user may say about how views are made.

use std::any::Any;
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Clone, Default)]
pub struct ViewOptions {
    /// A description of the game's classes, as that game's module has parsed it.
    pub mappings: Option<Arc<dyn Any + Send + Sync>>,
    /// The folders that were given in place of archives, where such a description may lie.
    pub game_folders: Vec<PathBuf>,
}
