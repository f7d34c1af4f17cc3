//! Makes new files from the sources that modders keep for them, such as `X.lsf` from `X.lsf.lsx`.
//!
//! A source is named like a view. Where the game has its product it is one, and is left for `take_back`.

use std::collections::HashMap;

use super::error::{Error, Result as PackResult};
use super::report::Report;
use super::scan::Found;
use crate::base::error::{Result, fail};
use crate::base::names::folded;
use crate::base::{limits, threads};
use crate::formats::converter::TakenBack;
use crate::formats::packing::{Content, InputFile, Job, Writer};

/// Replaces each source in `found` by its product. `job` has the settings and the base, but no files.
pub fn compile_all(
    found: &mut Found,
    writer: &dyn Writer,
    job: &Job,
    report: &mut Report,
) -> PackResult<()> {
    let is_source = |file: &mut InputFile| {
        let product = writer.product_of(&file.path);
        product.is_some_and(|it| job.in_base(it).or(job.in_base(&file.path)).is_none())
    };
    let sources: Vec<InputFile> = found.files.extract_if(.., is_source).collect();
    if sources.is_empty() {
        return Ok(());
    }
    let by_path = found.files.iter().map(|it| (folded(&it.path), it));
    let others: HashMap<_, _> = by_path.collect();
    let outcomes = threads::map(&sources, threads::cores(), |source| {
        let product = writer.product_of(&source.path);
        let product = product.and_then(|path| others.get(&folded(path)).copied());
        compile(writer, job, source, product)
    });

    let mut refusals = Vec::new();
    for (source, outcome) in sources.into_iter().zip(outcomes) {
        let taken = match outcome {
            Ok(taken) => taken,
            Err(error) => {
                refusals.push((source.path, error));
                continue;
            }
        };
        report.warn_of_view(&source.path, &taken);
        for (path, bytes) in taken.written {
            let content = Content::Memory(bytes);
            found.files.push(InputFile { path, content });
        }
        report.left_out.push((source.path, "packed in binary form"));
    }
    if !refusals.is_empty() {
        return Err(Error::ViewsRefused(refusals));
    }
    Ok(())
}

/// If the folder has the product too, the two must agree, since it is unknown which came last.
fn compile(
    writer: &dyn Writer,
    job: &Job,
    source: &InputFile,
    product: Option<&InputFile>,
) -> Result<TakenBack> {
    let read = |file: &InputFile| {
        limits::check_view(file.size())?;
        file.read(0..file.size())
    };
    let product_bytes = product.map(read).transpose()?;
    let taken = writer.compile(job, &source.path, &read(source)?, product_bytes.as_deref())?;
    if let Some(product) = product
        && !taken.written.is_empty()
    {
        fail!(
            Unsupported,
            "{} is there as well, and differs from it; remove the older of the two",
            product.path
        );
    }
    Ok(taken)
}
