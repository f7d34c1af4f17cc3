//! The values that are made of names and strings.

use super::plain::{bare_string, fstring, keep, read_bool, read_count};
use super::reader::Reader;
use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};
use crate::formats::unreal::package::Engine;
use crate::formats::unreal::package::names::Name;
use crate::formats::unreal::properties::types::Type;
use crate::formats::unreal::properties::value::{
    History, SoftPath, StoredString, Text, Value, Word,
};

impl Reader<'_> {
    pub(super) fn word(&mut self, cursor: &mut Cursor) -> Result<Word> {
        let name = Name::read(cursor)?;
        let text = self.references.package.names.spell(name)?;
        // A long name costs the memory of several values.
        self.spend((text.len() / size_of::<Value>()) as u64)?;
        Ok(Word {
            text: text.into(),
            stored: Some(name),
        })
    }

    pub(super) fn soft_path(&mut self, cursor: &mut Cursor, ty: &Type) -> Result<SoftPath> {
        if *ty == Type::AssetObject {
            return fstring(cursor).map(SoftPath::String);
        }
        let first = self.word(cursor)?;
        if *ty == Type::PresumedSoftObject && !first.text.starts_with('/') {
            fail!(Damaged, "a soft reference has no path");
        }
        let has_two_names = self.engine >= Engine(5, 1);
        let asset = has_two_names.then(|| self.word(cursor)).transpose()?;
        let sub_path = match self.engine >= Engine(5, 6) {
            true => bare_string(cursor)?,
            false => fstring(cursor)?,
        };
        Ok(SoftPath::Names {
            first,
            asset,
            sub_path,
        })
    }

    pub(super) fn null_soft_path(&self) -> SoftPath {
        SoftPath::Names {
            first: Word::none(),
            asset: (self.engine >= Engine(5, 1)).then(Word::none),
            sub_path: StoredString::new(""),
        }
    }

    /// A text that the game puts together from others is opaque.
    pub(super) fn text(&mut self, cursor: &mut Cursor) -> Result<Value> {
        let mut fields = cursor.clone();
        let flags = fields.u32()?;
        let history = match fields.u8()? {
            History::NONE => {
                let has_bool = self.engine >= Engine(4, 23);
                match has_bool && read_bool(&mut fields)? {
                    true => History::Invariant(fstring(&mut fields)?),
                    false => History::Empty { has_bool },
                }
            }
            History::BASE => {
                let mut next = || fstring(&mut fields);
                History::Base([next()?, next()?, next()?])
            }
            History::TABLE => History::Table(self.word(&mut fields)?, fstring(&mut fields)?),
            _ => return keep(cursor, &Type::Text, |cursor| self.skip_history(cursor)),
        };
        *cursor = fields;
        Ok(Value::Text(Box::new(Text { flags, history })))
    }

    fn skip_history(&mut self, cursor: &mut Cursor) -> Result<()> {
        const NAMED_FORMAT: u8 = 1;
        const ORDERED_FORMAT: u8 = 2;
        const ARGUMENT_FORMAT: u8 = 3;
        const AS_NUMBER: u8 = 4;
        const AS_CURRENCY: u8 = 6;
        const AS_DATE: u8 = 7;
        const AS_DATE_TIME: u8 = 9;
        const TRANSFORM: u8 = 10;
        let _flags = cursor.u32()?;
        match cursor.u8()? {
            kind @ NAMED_FORMAT..=ARGUMENT_FORMAT => {
                self.value(cursor, &Type::Text)?;
                let has_short_integers = kind == ARGUMENT_FORMAT && self.engine < Engine(5, 0);
                for _ in 0..read_count(cursor)? {
                    if kind != ORDERED_FORMAT {
                        fstring(cursor)?;
                    }
                    self.skip_argument(cursor, has_short_integers)?;
                }
            }
            kind @ AS_NUMBER..=AS_CURRENCY => {
                if kind == AS_CURRENCY {
                    fstring(cursor)?;
                }
                self.skip_argument(cursor, false)?;
                if read_bool(cursor)? {
                    cursor.skip(25)?;
                }
                fstring(cursor)?;
            }
            kind @ AS_DATE..=AS_DATE_TIME => {
                cursor.skip(if kind == AS_DATE_TIME { 10 } else { 9 })?;
                fstring(cursor)?;
                fstring(cursor)?;
            }
            TRANSFORM => {
                self.value(cursor, &Type::Text)?;
                cursor.skip(1)?;
            }
            kind => fail!(Damaged, "a text is of the unknown kind {kind}"),
        }
        Ok(())
    }

    fn skip_argument(&mut self, cursor: &mut Cursor, has_short_integers: bool) -> Result<()> {
        match cursor.u8()? {
            0 if has_short_integers => cursor.skip(4),
            0 | 1 | 3 => cursor.skip(8),
            2 => cursor.skip(4),
            4 => self.value(cursor, &Type::Text).map(drop),
            5 => cursor.skip(1),
            kind => fail!(Damaged, "a text has an argument of the unknown kind {kind}"),
        }
    }
}
