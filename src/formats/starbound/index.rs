//! The index of a Starbound archive, and the JSON in it. Its numbers are big-endian.

use std::borrow::Cow;

use serde_json::{Map, Value};

use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};
use crate::base::limits;
use crate::source::Source;

pub const HEADER_SIGNATURE: &[u8] = b"SBAsset6";
pub const HEADER_BYTES: u64 = 16;
pub const SIGNATURE: &[u8] = b"INDEX";
const DEEPEST_METADATA: usize = 100;
/// A real mod's takes a few kilobytes. In memory, one byte of it may become a hundred.
const MAX_METADATA_BYTES: u64 = 1 << 20;

/// The first byte of a value. Null is also read from 0.
const NULL: u8 = 1;
const FLOAT: u8 = 2;
const BOOLEAN: u8 = 3;
const INTEGER: u8 = 4;
const STRING: u8 = 5;
const LIST: u8 = 6;
const MAP: u8 = 7;

/// The index's bytes after its signature. They run to the end of the file.
pub fn read(source: &Source) -> Result<Vec<u8>> {
    let header = source.read(0, source.len().min(HEADER_BYTES))?;
    let offset = number(&mut Cursor::new(&header, "the Starbound header").ahead(8)?)?;
    if !source.has_at(offset, SIGNATURE)? {
        fail!(
            Damaged,
            "there is no Starbound index at offset {offset}: the archive is cut short or damaged"
        );
    }
    let start = offset + SIGNATURE.len() as u64;
    limits::check_table(source.len() - start)?;
    source.read(start, source.len() - start)
}

/// The map that an index starts with. Nothing says how long it is, so all of it must be parsed to
/// get to the members.
pub fn metadata(index: &mut Cursor) -> Result<Map<String, Value>> {
    map(index, 0)
}

fn map(index: &mut Cursor, depth: usize) -> Result<Map<String, Value>> {
    let mut map = Map::new();
    for _ in 0..count(index)? {
        let key = string(index)?.into_owned();
        map.insert(key, value(index, depth)?);
    }
    Ok(map)
}

fn value(index: &mut Cursor, depth: usize) -> Result<Value> {
    if depth > DEEPEST_METADATA {
        fail!(
            Unsupported,
            "the Starbound metadata is nested past the limit of {DEEPEST_METADATA} levels"
        );
    }
    if index.position() > MAX_METADATA_BYTES {
        fail!(
            Unsupported,
            "the Starbound metadata is past the limit of 1 MiB"
        );
    }
    match index.u8()? {
        0 | NULL => Ok(Value::Null),
        FLOAT => Ok(f64::from_be_bytes(index.array()?).into()),
        BOOLEAN => Ok((index.u8()? != 0).into()),
        INTEGER => Ok(signed(count(index)?).into()),
        STRING => Ok(string(index)?.into()),
        LIST => (0..count(index)?)
            .map(|_| value(index, depth + 1))
            .collect(),
        MAP => map(index, depth + 1).map(Value::Object),
        kind => fail!(
            Damaged,
            "the Starbound index is damaged: its metadata has a value of type {kind}"
        ),
    }
}

/// The lowest bit is the sign.
fn signed(count: u64) -> i64 {
    let half = (count / 2) as i64;
    if count.is_multiple_of(2) {
        half
    } else {
        -half - 1
    }
}

pub fn number(index: &mut Cursor) -> Result<u64> {
    index.array().map(u64::from_be_bytes)
}

/// Seven bits to a byte, the highest first. The top bit says that another byte follows.
pub fn count(index: &mut Cursor) -> Result<u64> {
    let mut count: u64 = 0;
    loop {
        let byte = index.u8()?;
        let Some(shifted) = count.checked_mul(128) else {
            fail!(
                Damaged,
                "the Starbound index is damaged: a number has over 64 bits"
            );
        };
        count = shifted | u64::from(byte & 0x7F);
        if byte & 0x80 == 0 {
            return Ok(count);
        }
    }
}

pub fn string<'a>(index: &mut Cursor<'a>) -> Result<Cow<'a, str>> {
    let len = count(index)?;
    index.take(len).map(String::from_utf8_lossy)
}

pub fn put_map(index: &mut Vec<u8>, map: &Map<String, Value>) {
    put_count(index, map.len() as u64);
    for (key, value) in map {
        put_string(index, key.as_bytes());
        put_value(index, value);
    }
}

fn put_value(index: &mut Vec<u8>, value: &Value) {
    match value {
        Value::Null => index.push(NULL),
        Value::Bool(flag) => index.extend([BOOLEAN, u8::from(*flag)]),
        Value::Number(number) => match number.as_i64() {
            Some(whole) => {
                index.push(INTEGER);
                put_count(index, (whole << 1 ^ whole >> 63) as u64);
            }
            None => {
                index.push(FLOAT);
                index.extend(number.as_f64().unwrap_or_default().to_be_bytes());
            }
        },
        Value::String(text) => {
            index.push(STRING);
            put_string(index, text.as_bytes());
        }
        Value::Array(values) => {
            index.push(LIST);
            put_count(index, values.len() as u64);
            values.iter().for_each(|value| put_value(index, value));
        }
        Value::Object(map) => {
            index.push(MAP);
            put_map(index, map);
        }
    }
}

pub fn put_count(index: &mut Vec<u8>, count: u64) {
    let groups = count.max(1).ilog2() / 7 + 1;
    for group in (0..groups).rev() {
        let is_followed = if group > 0 { 0x80 } else { 0 };
        index.push((count >> (7 * group)) as u8 & 0x7F | is_followed);
    }
}

pub fn put_string(index: &mut Vec<u8>, text: &[u8]) {
    put_count(index, text.len() as u64);
    index.extend(text);
}
