//! Keeps the kernel's cache right in a mount that changes.
//!
//! The kernel keeps each name for good, and follows the changes that it asks for itself. But it
//! does not know that `A` and `a` are one file, or that saving a file takes its views away. So after
//! such a call we tell it to drop the names that are now stale.
//!
//! That needs the folder's lock, which the calling program holds until it has our reply. The program
//! could thus use a stale name before it is dropped. To prevent that, the folder's attributes are
//! invalidated before the reply, which needs no lock. Any path through the folder then has to ask
//! for them, to check its permissions, and gets its answer only once the names are gone.

use std::collections::HashMap;
use std::sync::{Condvar, Mutex, OnceLock};
use std::time::Duration;

use fuser::{INodeNo, Notifier};

use crate::base::threads::lock;
use crate::changes::{Changes, Number};

/// A program that already holds the folder's lock may ask for its attributes too.
const LONGEST_WAIT: Duration = Duration::from_secs(1);
/// With this offset, the kernel drops an inode's attributes and keeps its pages.
const ONLY_ATTRIBUTES: i64 = -1;

#[derive(Default)]
pub struct KernelCache {
    /// It is known only once the mount exists.
    pub notifier: OnceLock<Notifier>,
    /// How often the kernel was given each inode that it still has.
    references: Mutex<HashMap<Number, u64>>,
    /// The folder of each stale name that is yet to be dropped.
    unsettled: Mutex<Vec<Number>>,
    has_settled: Condvar,
}

impl KernelCache {
    /// Notes that a reply is about to give the kernel an inode.
    pub fn remember(&self, number: Number) {
        *lock(&self.references).entry(number).or_default() += 1;
    }

    /// Gives whether the kernel has thereby let go of the inode, so that no program has it open.
    pub fn forget(&self, number: Number, count: u64) -> bool {
        let mut references = lock(&self.references);
        let left = references
            .remove(&number)
            .unwrap_or(0)
            .saturating_sub(count);
        if left > 0 {
            references.insert(number, left);
        }
        left == 0
    }

    /// Has `reply` answer a call that has changed something, and drops the names that it made stale.
    pub fn reply_and_settle(&self, changes: &Changes, reply: impl FnOnce()) {
        let Some(notifier) = self.notifier.get() else {
            return reply();
        };
        // With this lock, no call is answered while another has taken its names but not yet got here.
        let mut unsettled = lock(&self.unsettled);
        let stale = changes.take_stale();
        // These notifications fail only if the mount has ended.
        for place in &stale {
            unsettled.push(place.folder);
            let _ = notifier.inval_inode(INodeNo(place.folder), ONLY_ATTRIBUTES, 0);
        }
        drop(unsettled);
        reply();

        for place in &stale {
            let folder = INodeNo(place.folder);
            let _ = notifier.inval_entry(folder, place.name.as_ref());
            // A folder's pages hold its listing.
            let _ = notifier.inval_inode(folder, 0, 0);
            let mut unsettled = lock(&self.unsettled);
            if let Some(at) = unsettled.iter().position(|&it| it == place.folder) {
                unsettled.swap_remove(at);
            }
            self.has_settled.notify_all();
        }
    }

    pub fn is_settled(&self) -> bool {
        lock(&self.unsettled).is_empty()
    }

    /// Waits until the kernel has dropped the stale names in a folder.
    pub fn wait_until_settled(&self, folder: Number) {
        let unsettled = lock(&self.unsettled);
        let has_stale_names = |unsettled: &mut Vec<Number>| unsettled.contains(&folder);
        let _ = self
            .has_settled
            .wait_timeout_while(unsettled, LONGEST_WAIT, has_stale_names);
    }
}
