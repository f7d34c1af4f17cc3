//! What packing asks of a game, and what every game's writer is given.

pub mod compress;
mod input;
pub mod installing;
mod job;
mod output;
#[cfg(test)]
pub mod testing;
mod writer;

use crate::base::code_page::CodePage;
use crate::base::error::{Result, error};
pub use input::{Content, DiskFile, InputFile, InputFolder, join, name, parent};
pub use job::{Compression, Job, Settings};
pub use output::{Output, Outputs};
pub use writer::{Capabilities, Maker, Writer};

/// `text` in a code page. It is a part of `path`, which the error names.
pub fn encode_name(text: &str, code_page: CodePage, path: &str) -> Result<Vec<u8>> {
    code_page.encode(text).ok_or_else(|| {
        error!(
            Unsupported,
            "{path}: the name has letters that the code page {code_page} lacks; rename it"
        )
    })
}
