//! A whole package as JSON, without being told its engine.

use super::opaque::MINOR_CHANGES;
use super::read::{Exports, Object, Schemas, Signs, engines_to_try};
use super::references::References;
use super::show::{Printer, Shown};
use crate::base::error::{Kind, Result, fail};
use crate::formats::unreal::package::{Engine, Reference, parts};

/// How a package reads as one engine would have stored it.
pub struct Reading {
    pub engine: Engine,
    pub json: Vec<u8>,
    pub signs: Signs,
    pub unread: u32,
    /// The classes of the unread exports that contradict their schemas.
    pub contradicted: Vec<Reference>,
}

impl Reading {
    /// The lower, the better.
    pub fn trouble(&self) -> (u32, u32) {
        (self.unread, self.signs.misread)
    }
}

/// Reads the package as each engine that may have cooked it, until one reads all of it.
pub fn best_reading(references: &References, schemas: &dyn Schemas) -> Result<Reading> {
    let mut best: Option<Reading> = None;
    for engine in engines_to_try(references.package) {
        let reading = read_as(engine, references, schemas)?;
        if reading.trouble() == (0, 0) {
            return Ok(reading);
        }
        if best
            .as_ref()
            .is_none_or(|best| reading.trouble() < best.trouble())
        {
            best = Some(reading);
        }
    }
    let Some(mut best) = best else {
        fail!(Unsupported, "the package is of no known engine");
    };
    // These releases changed only opaque structs, and a tagged list gets past those anyway.
    let package = references.package;
    for engine in MINOR_CHANGES {
        let may_help = best.unread > 0 && package.has_unversioned_properties();
        if may_help && package.engines().contains(&engine) {
            let reading = read_as(engine, references, schemas)?;
            if reading.trouble() < best.trouble() {
                best = reading;
            }
        }
    }
    Ok(best)
}

pub fn read_as(engine: Engine, references: &References, schemas: &dyn Schemas) -> Result<Reading> {
    if exports_size(references) > stored_size(references) {
        // A missing or short file is the likelier cause, and its error names it.
        for index in 0..references.package.exports.len() {
            references
                .package
                .locate_export(references.files, references.file, index)?;
        }
        fail!(Damaged, "the package is damaged: its exports overlap");
    }
    let mut exports = Exports::new(references, schemas, engine);
    let mut printer = Printer::new(references);
    let mut unread = 0;
    let mut contradicted = Vec::new();
    for index in 0..references.package.exports.len() {
        let object = exports.read(index)?;
        if let Some(failure) = object.failure() {
            unread += 1;
            if failure.kind == Kind::Damaged {
                contradicted.push(references.package.export(index)?.class);
            }
        }
        printer.export(index, &shown(&object))?;
    }
    Ok(Reading {
        engine,
        json: printer.finish(),
        signs: exports.signs().clone(),
        unread,
        contradicted,
    })
}

pub fn shown(object: &Object) -> Shown<'_> {
    Shown {
        properties: object.list(),
        rows: object.table(),
        unread: object.failure(),
        native_bytes: object.tail.end - object.tail.start,
    }
}

fn exports_size(references: &References) -> u64 {
    let sizes = references.package.exports.iter().map(|export| export.size);
    sizes.fold(0, u64::saturating_add)
}

fn stored_size(references: &References) -> u64 {
    let References { files, file, .. } = *references;
    let uexp = parts::companion(files.tree(), file, ".uexp");
    files.size(file) + uexp.map_or(0, |uexp| files.size(uexp))
}
