//! The signs that stand for control characters.
//!
//! XML 1.0 has no way to spell most control characters. A view shows each as its sign from the
//! block "Control Pictures", and the reader turns the signs back.

const FIRST_SIGN: u32 = 0x2400;

pub fn sign_for(control: char) -> Option<char> {
    if control >= ' ' || matches!(control, '\t' | '\n' | '\r') {
        return None;
    }
    char::from_u32(FIRST_SIGN + u32::from(control))
}

pub fn control_for(sign: char) -> Option<char> {
    let control = char::from_u32(u32::from(sign).checked_sub(FIRST_SIGN)?)?;
    sign_for(control).map(|_| control)
}
