//! What the writers' tests share.

use std::path::Path;

use bytes::Bytes;

use super::{Content, InputFile, InputFolder, Job, Output, Outputs, Settings, Writer};
use crate::base::error::Result;

pub fn folder(files: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> InputFolder<'static> {
    let files = files.iter().map(|(path, bytes)| InputFile {
        path: path.as_ref().to_owned(),
        content: Content::Memory(Bytes::copy_from_slice(bytes.as_ref())),
    });
    InputFolder::arrange(files.collect(), Vec::new())
}

pub fn job<'a>(name: &'a str, files: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Job<'a> {
    Job {
        top: folder(files),
        ..Job::new(Path::new(name), Settings::default(), None)
    }
}

pub fn written(writer: &dyn Writer, job: &Job) -> Result<Vec<u8>> {
    let file = tempfile::NamedTempFile::new()?;
    let mut outputs = Outputs {
        warnings: Vec::new(),
        main: Output::new(file.as_file(), &|_| {}),
        companions: Vec::new(),
    };
    writer.write(job, &mut outputs)?;
    outputs.finish()?;
    Ok(std::fs::read(file.path())?)
}

/// Checks that there is a warning for each of `expected`, in order, and no other.
#[track_caller]
pub fn assert_warns(writer: &dyn Writer, job: &Job, expected: &[&str]) {
    let warnings = writer.warnings(job);
    assert_eq!(warnings.len(), expected.len(), "{warnings:?}");
    for (warning, words) in warnings.iter().zip(expected) {
        assert!(warning.contains(words), "{warning}");
    }
}
