//! Counts the views that cannot be made, so that thousands of them do not flood the log.

use std::sync::Mutex;

use crate::base::error::Error;
use crate::base::text::counted;
use crate::base::threads::lock;

#[derive(Default)]
pub struct Failures(Mutex<Tally>);

#[derive(Default)]
struct Tally {
    count: u64,
    first: Option<Error>,
    /// The count that the last warning gave.
    reported: u64,
}

impl Failures {
    pub fn note(&self, error: Error) {
        log::info!("no view: {error}");
        let mut tally = lock(&self.0);
        tally.count += 1;
        tally.first.get_or_insert(error);
    }

    /// Warns of the failures so far, unless there has been a warning.
    pub fn warn_once(&self) {
        let mut tally = lock(&self.0);
        if tally.reported == 0 {
            tally.warn();
        }
    }
}

/// A mount meets its failures one folder at a time, so their total is known only at its end.
impl Drop for Failures {
    fn drop(&mut self) {
        lock(&self.0).warn();
    }
}

impl Tally {
    fn warn(&mut self) {
        match &self.first {
            Some(_) if self.count == self.reported => {}
            Some(only) if self.count == 1 => log::warn!("{only}; it gets no view"),
            Some(first) => log::warn!(
                "{} cannot be made, and a verbose log names each; the first: {first}",
                counted(self.count, "view")
            ),
            None => {}
        }
        self.reported = self.count;
    }
}
