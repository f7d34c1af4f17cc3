//! Finding the end of a struct that is not shown.

use super::plain::{fstring, read_bool, read_count};
use super::reader::Reader;
use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};
use crate::formats::unreal::package::{Engine, Reference};
use crate::formats::unreal::properties::types::{Link, Step, Type};

impl Reader<'_> {
    pub(super) fn skip(&mut self, cursor: &mut Cursor, steps: &[Step]) -> Result<()> {
        steps.iter().try_for_each(|step| self.step(cursor, step))
    }

    fn step(&mut self, cursor: &mut Cursor, step: &Step) -> Result<()> {
        match step {
            Step::BytesInUe5(_) if self.engine < Engine(5, 0) => Ok(()),
            Step::Bytes(size) | Step::BytesInUe5(size) => cursor.skip(*size),
            Step::Name => self.word(cursor).map(drop),
            Step::String => fstring(cursor).map(drop),
            Step::Object => self.reference(cursor).map(drop),
            Step::ObjectOr(steps) => match self.reference(cursor)? {
                Reference::None => self.skip(cursor, steps),
                _ => Ok(()),
            },
            Step::SoftObject => self.soft_path(cursor, &Type::SoftObject).map(drop),
            Step::Bool => read_bool(cursor).map(drop),
            Step::True => match read_bool(cursor)? {
                true => Ok(()),
                false => fail!(
                    Unsupported,
                    "a struct is in a form whose layout is not known"
                ),
            },
            Step::IfSet(steps) => match read_bool(cursor)? {
                true => self.skip(cursor, steps),
                false => Ok(()),
            },
            Step::Array([Step::Bytes(size)]) => {
                let count = cursor.count()?;
                cursor.skip(count * size)
            }
            Step::Array(steps) => {
                (0..read_count(cursor)?).try_for_each(|_| self.skip(cursor, steps))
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
        }
    }
}
