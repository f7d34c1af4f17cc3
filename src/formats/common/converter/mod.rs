//! How a game offers its assets in forms that ordinary editors open, and takes them back.

mod all;
mod edit;
mod options;
mod plan;

use super::files::Files;
use crate::base::error::{Result, fail};
use crate::tree::Id;
pub use all::{Converters, MAX_SUFFIXES};
pub use edit::{Edit, TakenBack};
pub use options::ViewOptions;
pub use plan::{PICTURES, Plan, tidy_names};

/// One is made for each tree, so it may keep what it learns of that tree.
///
/// Several converters may claim one file. Each is asked only when one of its own views is wanted.
/// If two give a view with the same suffix, that of the earlier one is shown.
pub trait Converter: Send + Sync {
    /// All that a view might add to this name, such as `.png` or [`PICTURES`], in the order of a
    /// listing. None, if the file is not for this converter. It is asked of every name.
    fn suffixes(&self, name: &str) -> &'static [&'static str];

    /// Whether [`Self::suffixes`] ever gives [`PICTURES`].
    fn makes_folders(&self) -> bool {
        false
    }

    /// Settles what users should hear of before a mount goes to the background. It converts nothing.
    fn prepare(&self, _files: &dyn Files) {}

    /// What to tell a user whose game has views that only a file of mappings would give.
    fn need_for_mappings(&self, _files: &dyn Files) -> Option<String> {
        None
    }

    /// Finds a file's views and their sizes, without decoding a pixel.
    ///
    /// An empty plan is normal and silent, while an error is reported. A plan is kept for as long
    /// as there is room, and must come out the same when it is made again.
    fn plan(&self, files: &dyn Files, file: Id) -> Result<Plan>;

    /// Puts edited copies of this converter's views back into `file`.
    ///
    /// `files` is the tree with the mod's other changes applied, among them what earlier converters
    /// have taken back into the same file. An edit that changes nothing gives no files.
    fn take_back(&self, _files: &dyn Files, _file: Id, _edits: &[Edit]) -> Result<TakenBack> {
        fail!(
            Unsupported,
            "a view of this kind is only for reading; remove the file"
        )
    }

    /// Makes a new original at `path`, which the game lacks, from a file that is named as its view.
    fn create(&self, _files: &dyn Files, _path: &str, _edit: &Edit) -> Result<TakenBack> {
        fail!(
            Unsupported,
            "the base has no such view; remove the file, or rename it"
        )
    }
}
