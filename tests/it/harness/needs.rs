//! What a test needs from the machine, and how it says that something is missing.

use std::io::{self, Write};
use std::{env, thread};

/// Says that a test cannot run, past the test runner's capture. In CI that is a failure.
#[track_caller]
pub fn skip(reason: &str) {
    let test = thread::current().name().unwrap_or_default().to_owned();
    assert!(env::var_os("CI").is_none(), "{test} cannot run: {reason}");
    let line = format!("\nSKIPPED {test}: {reason}\n");
    io::stderr().write_all(line.as_bytes()).unwrap();
}

/// The value of a variable such as `PAKFS_PYTHON`. If it is not set, this calls [`skip`].
#[track_caller]
pub fn setting(variable: &str) -> Option<String> {
    let value = env::var(variable).ok();
    if value.is_none() {
        skip(&format!("{variable} is not set"));
    }
    value
}
