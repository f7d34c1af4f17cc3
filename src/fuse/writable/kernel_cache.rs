//! Keeps the kernel's cache right in a mount that changes.
//!
//! The kernel keeps each name for good, and follows the changes that it asks for itself. But it
//! does not know that `A` and `a` are one file, or that saving a file takes its views away. So after
//! such a call we make it drop the names that are now stale.
//!
//! That needs the folder's lock, which the calling program holds until it has our reply. The program
//! could thus use a stale name before it is dropped. To prevent that, the folder's attributes are
//! invalidated before the reply, which needs no lock. Any path through the folder then has to ask
//! for them, to check its permissions, and gets its answer only once the names are gone.
//!
//! Another program may have taken the lock meanwhile, and ask for the attributes too. It cannot be
//! told from one that is only passing through, so all but the calling thread wait just a moment.

use std::sync::{Arc, Condvar, Mutex, OnceLock};
use std::time::Duration;

use fuser::{INodeNo, Notifier};

use super::revalidation::Revalidation;
use crate::base::threads::lock;
use crate::changes::{Changes, Number, Place};
use crate::fuse::read_ahead::OwnMount;

const CALLERS_WAIT: Duration = Duration::from_secs(5);
const OTHERS_WAIT: Duration = Duration::from_millis(100);
/// With this offset, the kernel drops an inode's attributes and keeps its pages.
const ONLY_ATTRIBUTES: i64 = -1;

pub struct KernelCache {
    /// It is known only once the mount exists.
    pub notifier: OnceLock<Notifier>,
    revalidation: Revalidation,
    unsettled: Mutex<Vec<StaleName>>,
    has_settled: Condvar,
}

/// Stands for a name that the kernel is yet to drop.
#[derive(Clone, Copy, PartialEq)]
struct StaleName {
    folder: Number,
    /// The id of the thread whose call made it stale.
    caller: u32,
}

impl KernelCache {
    pub fn new(mount: Arc<OwnMount>) -> Self {
        Self {
            notifier: OnceLock::new(),
            revalidation: Revalidation::new(mount),
            unsettled: Mutex::default(),
            has_settled: Condvar::new(),
        }
    }

    /// Has `reply` answer a call that has changed something, and drops the names that it made stale.
    pub fn reply_and_settle(&self, changes: &Changes, caller: u32, reply: impl FnOnce()) {
        let stale = changes.take_stale();
        let Some(notifier) = self.notifier.get().filter(|_| !stale.is_empty()) else {
            return reply();
        };
        // These notifications fail only if the mount has ended.
        for &Place { folder, .. } in &stale {
            lock(&self.unsettled).push(StaleName { folder, caller });
            let _ = notifier.inval_inode(INodeNo(folder), ONLY_ATTRIBUTES, 0);
        }
        reply();

        if let Err(cause) = self.revalidation.run(changes, &stale) {
            log::debug!("stale names are dropped by notification: {cause}");
            for place in &stale {
                let _ = notifier.inval_entry(INodeNo(place.folder), place.name.as_ref());
            }
        }
        for &Place { folder, .. } in &stale {
            // A folder's pages hold its listing.
            let _ = notifier.inval_inode(INodeNo(folder), 0, 0);
            let dropped = StaleName { folder, caller };
            let mut unsettled = lock(&self.unsettled);
            if let Some(at) = unsettled.iter().position(|&it| it == dropped) {
                unsettled.swap_remove(at);
            }
        }
        self.has_settled.notify_all();
    }

    pub fn is_settled(&self) -> bool {
        lock(&self.unsettled).is_empty()
    }

    pub fn has_stale_names(&self, folder: Number) -> bool {
        lock(&self.unsettled).iter().any(|it| it.folder == folder)
    }

    /// Makes the thread `caller` wait until the kernel has dropped the stale names in a folder.
    pub fn wait_until_settled(&self, folder: Number, caller: u32) {
        if self.revalidation.has_thread(caller) {
            return;
        }
        let own = StaleName { folder, caller };
        self.wait_while(CALLERS_WAIT, |name| *name == own);
        self.wait_while(OTHERS_WAIT, |name| name.folder == folder);
    }

    fn wait_while(&self, longest: Duration, is_awaited: impl Fn(&StaleName) -> bool) {
        let unsettled = lock(&self.unsettled);
        let has_awaited = |names: &mut Vec<StaleName>| names.iter().any(&is_awaited);
        drop(
            self.has_settled
                .wait_timeout_while(unsettled, longest, has_awaited),
        );
    }
}
