//! The views of Larian's binary files, and the way back from a view or a modder's source.

use bytes::Bytes;

use super::lsf::{self, Form, Header, Sections};
use super::{loca, lsx};
use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};
use crate::base::text::strip_suffix;
use crate::base::{limits, memory};
use crate::formats::common::xml::Document;
use crate::formats::converter::{Converter, Edit, Plan, TakenBack};
use crate::formats::{FileRange, Files};
use crate::tree::Id;

/// About how many times its own size a file takes while it is converted, with its tree and its text.
const GROWTH: u64 = 12;
const INEXACT: &str = "one of its strings is not UTF-8, or has a character that XML cannot bring \
                       back, so its view is only for reading";

pub struct LarianConverter;

/// A kind of binary file that has an XML form.
#[derive(Clone, Copy)]
pub enum Binary {
    Lsf,
    Loca,
}

impl Converter for LarianConverter {
    fn suffixes(&self, name: &str) -> &'static [&'static str] {
        match Binary::named(name) {
            Some(Binary::Lsf) => &[".lsx"],
            Some(Binary::Loca) => &[".xml"],
            None => &[],
        }
    }

    fn plan(&self, files: &dyn Files, file: Id) -> Result<Plan> {
        let Some((binary, bytes)) = read(files, file)? else {
            return Ok(Plan {
                notes: vec!["it does not start like one of Larian's binary files".into()],
                ..Plan::default()
            });
        };
        let document = binary.show(&bytes)?;
        let mut plan = Plan::single(binary.suffix(), Bytes::from(document.text));
        if document.is_exact {
            return Ok(plan.editable());
        }
        plan.notes.push(INEXACT.into());
        Ok(plan)
    }

    fn take_back(&self, files: &dyn Files, file: Id, edits: &[Edit]) -> Result<TakenBack> {
        let Some((binary, original)) = read(files, file)? else {
            fail!(Unsupported, "its original has no view");
        };
        binary.take_back(
            &files.tree().path(file),
            &original,
            &Edit::only(edits)?.bytes,
        )
    }
}

/// `None` for a file that only has the name of one of ours.
fn read(files: &dyn Files, file: Id) -> Result<Option<(Binary, Bytes)>> {
    let Some(binary) = Binary::named(files.tree().name(file)) else {
        return Ok(None);
    };
    limits::check_document(files.size(file))?;
    let bytes = FileRange::whole(files, file).read(files)?;
    let is_ours = bytes.starts_with(binary.signature());
    Ok(is_ours.then_some((binary, bytes)))
}

impl Binary {
    fn named(name: &str) -> Option<Self> {
        let ends_in = |ending| strip_suffix(name, ending).is_some();
        if [".lsf", ".lsfx", ".lsbc", ".lsbs"].into_iter().any(ends_in) {
            return Some(Self::Lsf);
        }
        ends_in(".loca").then_some(Self::Loca)
    }

    /// For a path such as `X.lsf.lsx`, the kind and the path of the file that is made from it.
    pub fn made_from(source: &str) -> Option<(Self, &str)> {
        let (path, _) = source.rsplit_once('.')?;
        let binary = Self::named(path)?;
        Some((binary, strip_suffix(source, binary.suffix())?))
    }

    fn suffix(self) -> &'static str {
        match self {
            Self::Lsf => ".lsx",
            Self::Loca => ".xml",
        }
    }

    fn signature(self) -> &'static [u8] {
        match self {
            Self::Lsf => lsf::SIGNATURE,
            Self::Loca => loca::SIGNATURE,
        }
    }

    pub fn show(self, bytes: &[u8]) -> Result<Document> {
        if let Self::Loca = self {
            let _room = memory::reserve(2 * bytes.len() as u64);
            return loca::show(bytes);
        }
        let mut file = Cursor::new(bytes, "it");
        let header = Header::read(&mut file)?;
        let _room = memory::reserve(GROWTH * header.decoded_bytes());
        lsx::show(&Sections::decode(&header, &mut file)?.resource()?)
    }

    /// Makes the file at `path` from a source that has no original.
    pub fn create(self, path: &str, source: &[u8], lsf_version: u32) -> Result<TakenBack> {
        self.compile(path, source, Form::new(lsf_version))
    }

    /// Gives no file if the source says just what the original does, however it is spelled.
    pub fn take_back(self, path: &str, original: &[u8], source: &[u8]) -> Result<TakenBack> {
        let before = self.show(original)?;
        if !before.is_exact {
            fail!(Unsupported, "{INEXACT}");
        }
        let form = match self {
            Self::Lsf => Header::read(&mut Cursor::new(original, "it"))?.form,
            Self::Loca => Form::new(0),
        };
        let mut taken = self.compile(path, source, form)?;
        if let Some((_, bytes)) = taken.written.first()
            && self.show(bytes)?.text == before.text
        {
            taken.written.clear();
        }
        Ok(taken)
    }

    /// Only an LSF has a form.
    fn compile(self, path: &str, source: &[u8], form: Form) -> Result<TakenBack> {
        limits::check_view(source.len() as u64)?;
        let (bytes, warnings) = match self {
            Self::Loca => loca::compile(source)?,
            Self::Lsf => {
                let (resource, warnings) = lsx::parse(source, form)?;
                (lsf::write(&resource)?, warnings)
            }
        };
        Ok(TakenBack {
            written: vec![(path.to_owned(), bytes.into())],
            warnings,
            ..TakenBack::default()
        })
    }
}
