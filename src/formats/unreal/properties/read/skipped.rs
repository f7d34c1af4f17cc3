//! Finding the end of a struct that is not shown.

use super::plain::{fstring, read_bool, read_count};
use super::reader::Reader;
use crate::base::cursor::Cursor;
use crate::base::error::{Error, Result, error};
use crate::formats::unreal::package::Reference;
use crate::formats::unreal::package::objects::SCRIPT;
use crate::formats::unreal::properties::types::{Link, Step, Type};

impl Reader<'_> {
    pub(super) fn skip(&mut self, cursor: &mut Cursor, steps: &[Step]) -> Result<()> {
        steps.iter().try_for_each(|step| self.step(cursor, step))
    }

    fn step(&mut self, cursor: &mut Cursor, step: &Step) -> Result<()> {
        match step {
            Step::Bytes(size) => cursor.skip(*size),
            Step::FewBytes => {
                let size = cursor.u8()?;
                cursor.skip(size.into())
            }
            Step::Name => self.word(cursor).map(drop),
            Step::String => fstring(cursor).map(drop),
            Step::Object => self.reference(cursor).map(drop),
            Step::ObjectOr(steps) => match self.reference(cursor)? {
                Reference::None => self.skip(cursor, steps),
                _ => Ok(()),
            },
            Step::SoftObject => self.soft_path(cursor, &Type::SoftObject).map(drop),
            Step::Bool => read_bool(cursor).map(drop),
            Step::If(set, unset) => match read_bool(cursor)? {
                true => self.skip(cursor, set),
                false => self.skip(cursor, unset),
            },
            Step::Since(engine, later, earlier) => match self.engine >= *engine {
                true => self.skip(cursor, later),
                false => self.skip(cursor, earlier),
            },
            Step::ByByte(forms) => {
                let stored = cursor.u8()?;
                let form = forms.iter().find(|(byte, _)| *byte == stored);
                self.skip(cursor, form.ok_or_else(unknown_form)?.1)
            }
            Step::ByName(forms) => {
                let stored = self.word(cursor)?.text;
                let form = forms
                    .iter()
                    .find(|(name, _)| name.eq_ignore_ascii_case(&stored));
                self.skip(cursor, form.ok_or_else(unknown_form)?.1)
            }
            Step::All(steps) => self.skip(cursor, steps),
            Step::Array([Step::Bytes(size)]) => {
                let count = cursor.count()?;
                cursor.skip(count * size)
            }
            Step::Array(steps) => {
                (0..read_count(cursor)?).try_for_each(|_| self.skip(cursor, steps))
            }
            Step::Columns(columns) => {
                let count = read_count(cursor)?;
                for column in *columns {
                    (0..count).try_for_each(|_| self.step(cursor, column))?;
                }
                Ok(())
            }
            Step::BulkArray => {
                let size = cursor.count()?;
                let count = cursor.count()?;
                cursor.skip(count * size)
            }
            Step::List(name) => self.list(cursor, &Link::named(*name)).map(drop),
            Step::NamedList => match fstring(cursor)?.text.rsplit('.').next() {
                None | Some("") => Ok(()),
                Some(name) => self.list(cursor, &Link::named(name)).map(drop),
            },
            Step::TimedLists => self.timed_lists(cursor),
            Step::Struct(name) => {
                let ty = Type::Struct(Link::named(*name));
                self.value(cursor, &ty).map(drop)
            }
            Step::Unknown => Err(unknown_form()),
        }
    }

    fn timed_lists(&mut self, cursor: &mut Cursor) -> Result<()> {
        let count = read_count(cursor)?;
        cursor.skip(4 * count)?;
        let Some(path) = self.soft_path(cursor, &Type::SoftObject)?.spell() else {
            return Ok(());
        };
        let compiled = path.strip_prefix(SCRIPT).and_then(|it| it.split_once('.'));
        let (_module, name) = compiled.ok_or_else(unknown_form)?;
        let link = Link::named(name);
        (0..count).try_for_each(|_| self.list(cursor, &link).map(drop))
    }
}

fn unknown_form() -> Error {
    error!(
        Unsupported,
        "a struct is in a form whose layout is not known"
    )
}
