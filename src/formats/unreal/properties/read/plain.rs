//! The values that can be read without knowing the package: numbers, bools, counts and strings.

use crate::base::cursor::Cursor;
use crate::base::error::{Kind, Result, fail};
use crate::formats::unreal::properties::types::{Number, Type, bits_of};
use crate::formats::unreal::properties::value::{Encoding, StoredString, Value};

pub fn read_bits(cursor: &mut Cursor, number: Number) -> Result<u64> {
    cursor.take(number.size() as u64).map(bits_of)
}

pub fn read_bool(cursor: &mut Cursor) -> Result<bool> {
    check_bool(cursor.u32()?)
}

pub fn check_bool(stored: u32) -> Result<bool> {
    match stored {
        0 | 1 => Ok(stored == 1),
        _ => fail!(Damaged, "a bool is {stored}"),
    }
}

/// The count of an array, each of whose items takes a byte or more.
pub fn read_count(cursor: &mut Cursor) -> Result<u64> {
    let count = cursor.count()?;
    if count > cursor.remaining() {
        fail!(Damaged, "an array has more items than bytes");
    }
    Ok(count)
}

/// The bytes that `skip` steps over, as an opaque value.
pub fn keep(
    cursor: &mut Cursor,
    ty: &Type,
    skip: impl FnOnce(&mut Cursor) -> Result<()>,
) -> Result<Value> {
    let mut start = cursor.clone();
    skip(cursor)?;
    let bytes = start.take(cursor.position() - start.position())?;
    Ok(Value::opaque(ty, bytes))
}

/// A string of any of the three types. It is opaque if its bytes are no Unicode.
pub fn read_string(cursor: &mut Cursor, ty: &Type) -> Result<Value> {
    let mut start = cursor.clone();
    let string = match ty {
        Type::String => fstring(cursor),
        _ => bare_string(cursor),
    };
    match string {
        Err(error) if error.kind == Kind::Unsupported => {
            let bytes = start.take(cursor.position() - start.position())?;
            Ok(Value::opaque(ty, bytes))
        }
        string => string.map(Value::String),
    }
}

pub fn fstring(cursor: &mut Cursor) -> Result<StoredString> {
    let len = cursor.i32()?;
    let units = u64::from(len.unsigned_abs());
    let (encoding, nul): (_, &[u8]) = match len {
        0 => return Ok(StoredString::new("")),
        1.. => (Encoding::Narrow, &[0]),
        ..0 => (Encoding::Wide, &[0, 0]),
    };
    let Some(bytes) = cursor.take(units * nul.len() as u64)?.strip_suffix(nul) else {
        fail!(Damaged, "a string lacks its NUL");
    };
    let text = match encoding {
        Encoding::Wide => {
            encoding_rs::UTF_16LE.decode_without_bom_handling_and_without_replacement(bytes)
        }
        _ => Some(encoding_rs::mem::decode_latin1(bytes)),
    };
    let Some(text) = text else {
        fail!(Unsupported, "a string is not UTF-16");
    };
    Ok(StoredString {
        text: text.into(),
        encoding,
    })
}

pub fn bare_string(cursor: &mut Cursor) -> Result<StoredString> {
    let len = cursor.count()?;
    match str::from_utf8(cursor.take(len)?) {
        Ok(text) => Ok(StoredString::bare(text)),
        Err(_) => fail!(Unsupported, "a string is not UTF-8"),
    }
}
