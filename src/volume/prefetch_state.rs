//! What a volume keeps between its downloads of dependencies.

use std::collections::HashSet;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use crate::base::pool::Pool;
use crate::source::remote::SIDE_BY_SIDE;
use crate::tree::Id;

pub(super) struct PrefetchState {
    pub pass: Mutex<Arc<Pass>>,
    pub pool: Pool,
}

/// One pass over the dependencies, which all assets share until a download fails.
#[derive(Default)]
pub(super) struct Pass {
    pub started: Mutex<HashSet<Id>>,
    pub has_failed: AtomicBool,
}

impl Default for PrefetchState {
    fn default() -> Self {
        Self {
            pass: Mutex::default(),
            pool: Pool::new("dependencies", SIDE_BY_SIDE),
        }
    }
}
