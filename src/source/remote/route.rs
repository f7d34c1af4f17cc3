//! The way to a file: its address, and where that last redirected to.

use std::ops::Range;
use std::sync::Mutex;

use super::Address;
use super::http::{Client, RangeReply};
use super::marks::Marks;
use super::retry::Failure;
use crate::base::threads::lock;

pub struct Route {
    pub address: Address,
    /// Asking where the address last led saves a round trip, and stays with one mirror.
    shortcut: Mutex<Option<Address>>,
}

impl Route {
    /// `led_to` is where a request for `address` has just been answered.
    pub fn new(address: &Address, led_to: &Address) -> Self {
        let route = Self {
            address: address.clone(),
            shortcut: Mutex::default(),
        };
        route.remember(led_to);
        route
    }

    /// One attempt to get `range` of a file that agrees with the `pinned` marks.
    pub fn request(
        &self,
        client: &Client,
        range: &Range<u64>,
        pinned: &Marks,
    ) -> Result<RangeReply, Failure> {
        let shortcut = lock(&self.shortcut).clone();
        if let Some(shortcut) = shortcut {
            let outcome = client.get_range(&shortcut, range, pinned);
            if outcome.is_err() {
                self.forget_shortcut();
            }
            // A signed address expires, and the original one then leads to a new one.
            if !matches!(outcome, Err(Failure::Final(_))) {
                return outcome;
            }
        }
        let reply = client.get_range(&self.address, range, pinned)?;
        self.remember(&reply.from);
        Ok(reply)
    }

    pub fn forget_shortcut(&self) {
        *lock(&self.shortcut) = None;
    }

    fn remember(&self, led_to: &Address) {
        *lock(&self.shortcut) = (*led_to != self.address).then(|| led_to.clone());
    }
}
