//! Telling an archive's format from its content.
//!
//! An archive may hold one of another kind, stored as it is, at its very start or end. Then two
//! formats claim the file, and the one whose table can be read is right.

use super::foreign;
use super::format::Format;
use super::options::ReadOptions;
use crate::base::error::{Error, Result};
use crate::source::Source;

/// How much of a file's start [`Format::recognises`] is shown.
const HEAD: u64 = 32;

struct Claim {
    /// Its place among the formats that were asked.
    format: usize,
    /// Why the format already knows that it cannot read the file.
    fault: Option<Error>,
}

pub fn head(source: &Source) -> Result<Vec<u8>> {
    source.read(0, source.len().min(HEAD))
}

/// Gives the format's place in `formats`.
pub fn recognise(formats: &[&dyn Format], source: &Source) -> Result<usize> {
    let head = head(source)?;
    let claims = claims(formats, source, &head)?;
    if claims.len() > 1
        && let Some(format) = first_that_reads(formats, source, &claims)
    {
        return Ok(format);
    }
    match claims.into_iter().next() {
        Some(claim) => claim.fault.map_or(Ok(claim.format), Err),
        None => search(formats, source, &head),
    }
}

fn claims(formats: &[&dyn Format], source: &Source, head: &[u8]) -> Result<Vec<Claim>> {
    let mut claims = Vec::new();
    for (number, format) in formats.iter().enumerate() {
        let fault = match format.recognises(source, head) {
            Ok(false) => continue,
            Ok(true) => None,
            Err(fault) if fault.is_permanent() => Some(fault),
            Err(error) => return Err(error),
        };
        claims.push(Claim {
            format: number,
            fault,
        });
        // Asking on would download the end of the file, which its reader may never need.
        if source.remote().is_some() && !format.is_told_by_its_end() {
            break;
        }
    }
    Ok(claims)
}

/// An archive at the start of another can be read as if it were alone. One at the end cannot,
/// since its offsets count from its own start. So a format that is told by its end goes first.
fn first_that_reads(formats: &[&dyn Format], source: &Source, claims: &[Claim]) -> Option<usize> {
    let mut claimants: Vec<usize> = claims.iter().map(|claim| claim.format).collect();
    claimants.sort_by_key(|&format| !formats[format].is_told_by_its_end());
    // A missing part or a damaged member must not hand the file to another format.
    let options = ReadOptions {
        salvage: true,
        ..ReadOptions::default()
    };
    let reads = |&format: &usize| formats[format].read(source, &options).is_ok();
    claimants.into_iter().find(reads)
}

fn search(formats: &[&dyn Format], source: &Source, head: &[u8]) -> Result<usize> {
    for (number, format) in formats.iter().enumerate() {
        if format.is_found_by_search(source, head)? {
            return Ok(number);
        }
    }
    Err(foreign::identify(head))
}
