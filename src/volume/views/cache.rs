//! Keeps plans in the memory budget, so that a view that was made to learn its size is made once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use crate::base::error::Result;
use crate::base::memory::{Cache, Key};
use crate::base::threads::lock;
use crate::formats::converter::Plan;
use crate::tree::Id;

/// What a plan or a view is taken to hold, besides what it declares.
const OVERHEAD: u64 = 1 << 10;

#[derive(Default)]
pub struct Plans {
    cache: Cache,
    /// A lock for each plan that is being made, since the kernel sends several reads at once.
    turns: Mutex<HashMap<Key, Arc<Mutex<()>>>>,
}

impl Plans {
    /// One converter's plan of a file, which `make` gives unless it is at hand.
    pub fn get_or_make(
        &self,
        original: Id,
        converter: usize,
        make: impl FnOnce() -> Result<Plan>,
    ) -> Result<Arc<Plan>> {
        let key = key_of(original, converter);
        if let Some(plan) = self.cache.get(key) {
            return Ok(plan);
        }
        let turn = Arc::clone(lock(&self.turns).entry(key).or_default());
        let _turn = lock(&turn);
        let plan = match self.cache.get(key) {
            Some(plan) => Ok(plan),
            None => make().map(|plan| self.keep(key, plan)),
        };
        lock(&self.turns).remove(&key);
        plan
    }

    pub fn get(&self, original: Id, converter: usize) -> Option<Arc<Plan>> {
        self.cache.get(key_of(original, converter))
    }

    fn keep(&self, key: Key, plan: Plan) -> Arc<Plan> {
        let held: u64 = plan.views().map(|view| OVERHEAD + view.held_bytes()).sum();
        let plan = Arc::new(plan);
        if held > 0 {
            self.cache.keep_views(key, Arc::clone(&plan), held);
        }
        plan
    }
}

fn key_of(original: Id, converter: usize) -> Key {
    (original.into(), converter as u64)
}
