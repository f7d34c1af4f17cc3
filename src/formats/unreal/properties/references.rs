//! What the JSON calls the objects that a package holds or imports.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::sync::Arc;

use super::labels;
use super::types::Link;
use crate::base::error::{Result, fail};
use crate::formats::Files;
use crate::formats::unreal::linker::Linker;
use crate::formats::unreal::linker::links::Links;
use crate::formats::unreal::package::{Package, Reference};
use crate::tree::Id;

/// A package in its tree. Names are worked out on first use, since that may read other packages.
pub struct References<'a> {
    pub files: &'a dyn Files,
    pub file: Id,
    pub package: &'a Package,
    pub links: Links<'a>,
    exports: OnceCell<Vec<Cow<'static, str>>>,
    imports: Vec<OnceCell<String>>,
}

impl<'a> References<'a> {
    pub fn new(linker: &'a Linker, files: &'a dyn Files, file: Id, package: &'a Package) -> Self {
        Self {
            files,
            file,
            package,
            links: linker.links(files, file, package),
            exports: OnceCell::new(),
            imports: vec![OnceCell::new(); package.import_count()],
        }
    }

    /// The members at the top of the JSON.
    pub fn exports(&self) -> Result<&[Cow<'static, str>]> {
        if let Some(labels) = self.exports.get() {
            return Ok(labels);
        }
        let indexes = 0..self.package.exports.len();
        let paths = indexes.map(|index| self.package.export_path(index));
        let paths = paths.collect::<Result<Vec<_>>>()?;
        let labels = labels::distinct(paths.into_iter().map(labels::escape));
        Ok(self.exports.get_or_init(|| labels))
    }

    /// Refuses an index that is in neither table.
    pub fn check(&self, reference: Reference) -> Result<Reference> {
        let is_inside = match reference {
            Reference::Export(index) => index < self.package.exports.len(),
            Reference::Import(index) => index < self.imports.len(),
            _ => true,
        };
        if !is_inside {
            fail!(Damaged, "a reference leads to no export or import");
        }
        Ok(reference)
    }

    /// `None` for a null reference.
    pub fn spell(&self, reference: Reference) -> Result<Option<Cow<'_, str>>> {
        Ok(Some(match self.check(reference)? {
            Reference::None => return Ok(None),
            Reference::Export(index) => Cow::from(&*self.exports()?[index]),
            Reference::Import(index) => match self.imports[index].get() {
                Some(path) => path.into(),
                None => {
                    let path = self.path(reference)?;
                    self.imports[index].get_or_init(|| path).into()
                }
            },
            _ => self.path(reference)?.into(),
        }))
    }

    fn path(&self, reference: Reference) -> Result<String> {
        Ok(match self.links.path(reference)? {
            Some(path) => path.to_string(),
            None => format!("#{:016X}", self.bits(reference)),
        })
    }

    fn bits(&self, reference: Reference) -> u64 {
        self.package.zen_bits(reference).unwrap_or(u64::MAX)
    }

    /// The class, struct or enum that a reference leads to.
    pub fn link(&self, reference: Reference) -> Result<Arc<Link>> {
        if let Reference::Export(index) = reference {
            let name = self.package.names.spell(self.package.export(index)?.name)?;
            return Ok(Arc::new(Link {
                name: name.into(),
                file: Some(self.file),
            }));
        }
        let Some(path) = self.links.path(self.check(reference)?)? else {
            return Ok(Link::unnamed(format_args!("{:016X}", self.bits(reference))));
        };
        if path.package.starts_with("/Script/") {
            return Ok(Link::named(path.name()));
        }
        Ok(Arc::new(Link {
            name: path.name().into(),
            file: self.links.file(reference)?,
        }))
    }
}
