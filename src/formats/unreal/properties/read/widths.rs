//! Integers whose width the mappings leave open.
//!
//! One tool that makes mappings gives integers of 64 bits as ones of 16. An export with such an
//! integer is read both ways, and is shown only if its bytes favour one of them.

use std::cmp::Ordering;

use super::exports::{Exports, Object};
use crate::base::error::error;
use crate::formats::unreal::properties::types::Number;

/// How well one reading of an export fits its bytes. The later one is kept.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    None,
    WithTail,
    ToTheEnd,
    /// Trouble that may pass leaves the question open, and so must be reported.
    Interrupted,
}

impl Exports<'_> {
    pub(super) fn object_with_either_width(&mut self, index: usize, bytes: &[u8]) -> Object {
        let size = bytes.len() as u64;
        let earlier_signs = self.reader.signs.clone();
        let mut read_with = |width| {
            self.reader.signs = earlier_signs.clone();
            self.reader.open_width = width;
            self.reader.has_used_open_width = false;
            let object = self.object(index, bytes);
            let object = object.unwrap_or_else(|error| Object::unread(error, size));
            (
                object,
                self.reader.signs.clone(),
                self.reader.has_used_open_width,
            )
        };
        let (short, short_signs, is_open) = read_with(Number::I16);
        if !is_open {
            return short;
        }
        let (long, ..) = read_with(Number::I64);
        let fit = |object: &Object| match object.failure() {
            Some(error) if !error.is_permanent() => Fit::Interrupted,
            Some(_) => Fit::None,
            None if object.tail.is_empty() => Fit::ToTheEnd,
            None => Fit::WithTail,
        };
        match fit(&short).cmp(&fit(&long)) {
            Ordering::Greater => {
                self.reader.signs = short_signs;
                short
            }
            Ordering::Equal if long.failure().is_none() => {
                let why = "the mappings do not say whether an integer has 16 bits or 64";
                Object::unread(error!(Unsupported, "{why}"), size)
            }
            _ => long,
        }
    }
}
