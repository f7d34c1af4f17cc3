//! The text of numbers, vectors and matrices, as .NET writes it.

use std::fmt::Write;
use std::num::IntErrorKind;
use std::str::FromStr;

use crate::base::cursor::Cursor;
use crate::base::error::{Error, Result, error, fail};
use crate::formats::larian::lsf::Number;

/// The most digits before the point with which .NET still writes a float without an exponent.
const FLOAT_DIGITS: i32 = 9;
const DOUBLE_DIGITS: i32 = 17;

/// A vector has spaces between its numbers. A matrix has one after each, and a line for each row.
pub fn show(
    value: &mut Cursor,
    number: Number,
    rows: usize,
    columns: usize,
    text: &mut String,
) -> Result<()> {
    let stored = value.records((rows * columns) as u64, number.bytes() as u64)?;
    for row in 0..rows {
        for column in 0..columns {
            let offset = (column * rows + row) * number.bytes();
            show_one(&mut stored.ahead(offset as u64)?, number, text)?;
            text.push(' ');
        }
        match rows {
            1 => drop(text.pop()),
            _ => text.push_str("\r\n"),
        }
    }
    Ok(())
}

fn show_one(stored: &mut Cursor, number: Number, text: &mut String) -> Result<()> {
    let mut buffer = zmij::Buffer::new();
    match number {
        Number::Float => push_real(buffer.format(stored.f32()?), FLOAT_DIGITS, text),
        Number::Double => {
            let double = f64::from_bits(stored.u64()?);
            push_real(buffer.format(double), DOUBLE_DIGITS, text);
        }
        Number::Unsigned(len) | Number::Signed(len) => {
            // The bytes go to the top, so that shifting them down extends the sign.
            let mut bytes = [0; 8];
            bytes[8 - len..].copy_from_slice(stored.take(len as u64)?);
            let shift = 64 - 8 * len;
            // Writing to a string cannot fail.
            let _ = match number {
                Number::Signed(_) => write!(text, "{}", i64::from_le_bytes(bytes) >> shift),
                _ => write!(text, "{}", u64::from_le_bytes(bytes) >> shift),
            };
        }
    }
    Ok(())
}

/// Respells the `shortest` digits that read back alike.
///
/// The digits come from `zmij`, since it rounds a tie to the even digit as .NET does, and `std` does not.
fn push_real(shortest: &str, most_whole_digits: i32, text: &mut String) {
    let unsigned = shortest.trim_start_matches('-');
    text.push_str(&shortest[..shortest.len() - unsigned.len()]);
    if unsigned == "inf" {
        return text.push_str("Infinity");
    }
    let (mantissa, exponent) = unsigned.split_once('e').unwrap_or((unsigned, ""));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let is_moderate = whole.len() as i32 <= most_whole_digits && !mantissa.starts_with("0.0000");
    if exponent.is_empty() && is_moderate {
        return text.push_str(mantissa.strip_suffix(".0").unwrap_or(mantissa));
    }

    let padded = [whole, fraction].concat();
    let leading_zeros = padded.len() - padded.trim_start_matches('0').len();
    let exponent = exponent.parse().unwrap_or(0) + whole.len() as i32 - 1 - leading_zeros as i32;
    let digits = padded.trim_matches('0');
    let spelled = match digits.split_at_checked(1).unwrap_or_default() {
        _ if (0..most_whole_digits).contains(&exponent) => {
            format!("{digits:0<width$}", width = exponent as usize + 1)
        }
        (first, "") => format!("{first}E{exponent:+03}"),
        (first, rest) => format!("{first}.{rest}E{exponent:+03}"),
    };
    text.push_str(&spelled);
}

/// Takes the numbers row by row, with any spaces between them. One that is empty counts as 0.
pub fn parse(text: &str, number: Number, rows: usize, columns: usize) -> Result<Vec<u8>> {
    let count = rows * columns;
    let words = match count {
        1 => vec![text.trim()],
        _ => text.split_whitespace().collect(),
    };
    if words.len() != count {
        fail!(Damaged, "it needs {count} numbers, and has {}", words.len());
    }
    let mut stored = Vec::new();
    for column in 0..columns {
        for row in 0..rows {
            parse_one(words[row * columns + column], number, &mut stored)?;
        }
    }
    Ok(stored)
}

fn parse_one(word: &str, number: Number, stored: &mut Vec<u8>) -> Result<()> {
    match number {
        Number::Float => stored.extend(real::<f32>(word)?.to_le_bytes()),
        Number::Double => stored.extend(real::<f64>(word)?.to_le_bytes()),
        Number::Unsigned(len) | Number::Signed(len) => {
            let span = 1_i128 << (8 * len);
            let least = match number {
                Number::Signed(_) => -span / 2,
                _ => 0,
            };
            let most = least + span - 1;
            let value: i128 = whole(word)?;
            if !(least..=most).contains(&value) {
                fail!(
                    Damaged,
                    "{word} is out of range, which is {least} to {most}"
                );
            }
            stored.extend(&value.to_le_bytes()[..len]);
        }
    }
    Ok(())
}

/// A whole number in decimal, or after `0x` in hexadecimal. An empty one is 0.
pub fn whole<T: TryFrom<i128>>(text: &str) -> Result<T> {
    let word = text.trim();
    let parsed = match word.strip_prefix("0x").or(word.strip_prefix("0X")) {
        Some(digits) => i128::from_str_radix(digits, 16),
        None if word.is_empty() => Ok(0),
        None => word.parse(),
    };
    let value = parsed.map_err(|cause| match cause.kind() {
        IntErrorKind::PosOverflow | IntErrorKind::NegOverflow => out_of_range(word),
        _ => error!(Damaged, "\"{word}\" is not a whole number"),
    })?;
    T::try_from(value).map_err(|_| out_of_range(word))
}

fn real<T: FromStr + Into<f64> + Copy>(word: &str) -> Result<T> {
    let decimal = match word.is_empty() || word.starts_with("0x") {
        true => whole::<u64>(word)?.to_string(),
        // LSLib writes this sign in some locales.
        false => word.replace('∞', "inf"),
    };
    let Ok(value) = decimal.parse::<T>() else {
        fail!(Damaged, "\"{word}\" is not a number such as -1.5 or 2E-05");
    };
    if value.into().is_infinite() && word.contains(|it: char| it.is_ascii_digit()) {
        return Err(out_of_range(word));
    }
    Ok(value)
}

fn out_of_range(word: &str) -> Error {
    error!(Damaged, "{word} is out of range")
}
