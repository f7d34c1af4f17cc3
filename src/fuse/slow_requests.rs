//! Answers slow requests on threads of their own, so that they hold up no others.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use fuser::{Request, RequestId};

use super::read_ahead::Delay;
use crate::base::pool::Pool;
use crate::base::threads::{catch_panic, lock};

/// There may be more threads than the kernel has reads outstanding, so that stalled downloads
/// cannot use them all.
const MAX_THREADS: usize = 2048;
const WATCH_INTERVAL: Duration = Duration::from_millis(50);

/// A request that has no answer yet.
struct Pending {
    /// The id of the thread that made the request.
    thread: u32,
    /// The reply, whose type depends on the call. Dropping it answers EIO.
    reply: Box<dyn std::any::Any + Send>,
}

pub struct SlowRequests {
    pool: Pool,
    pending: Arc<Mutex<HashMap<RequestId, Pending>>>,
}

impl SlowRequests {
    pub fn new() -> Self {
        Self {
            pool: Pool::new("slow-request", MAX_THREADS),
            pending: Arc::default(),
        }
    }

    /// After any `delay`, runs `work`, and has `send` put its result into `reply`.
    pub fn answer<Reply: Send + 'static, T: 'static>(
        &self,
        request: &Request,
        delay: Option<Delay>,
        work: impl FnOnce() -> T + Send + 'static,
        reply: Reply,
        send: impl FnOnce(Reply, T) + Send + 'static,
    ) {
        let id = request.request_id();
        let waiting = Pending {
            thread: request.pid(),
            reply: Box::new(reply),
        };
        lock(&self.pending).insert(id, waiting);
        let pending = Arc::clone(&self.pending);
        let is_started = self.pool.run(move || {
            if let Some(delay) = delay {
                delay.wait();
            }
            let result = catch_panic(work);
            // The request is gone if its program was killed meanwhile.
            let waiting = lock(&pending).remove(&id);
            if let (Some(result), Some(waiting)) = (result, waiting)
                && let Ok(reply) = waiting.reply.downcast()
            {
                send(*reply, result);
            }
        });
        if !is_started {
            lock(&self.pending).remove(&id);
        }
    }

    /// Runs `work`, which sends its own reply, to its end whatever becomes of its program.
    pub fn carry_through(&self, work: impl FnOnce() + Send + 'static) {
        self.pool.run(work);
    }

    /// Fails a request once the program that made it is being killed.
    ///
    /// The kernel lets a killed program go only when its request has an answer. Any other signal
    /// must not fail the request, since in a mapped file that would be SIGBUS. Only the first
    /// signal is reported to us, so the program is watched from then on.
    pub fn interrupt(&self, id: RequestId) {
        let pending = Arc::clone(&self.pending);
        self.pool.run(move || {
            loop {
                let thread = lock(&pending).get(&id).map(|waiting| waiting.thread);
                match thread {
                    Some(thread) if !is_being_killed(thread) => std::thread::sleep(WATCH_INTERVAL),
                    _ => break,
                }
            }
            lock(&pending).remove(&id);
        });
    }
}

/// The kernel turns every fatal signal into a pending SIGKILL for each thread.
fn is_being_killed(thread: u32) -> bool {
    const SIGKILL_BIT: u64 = 1 << (libc::SIGKILL - 1);
    let status = procfs::process::Process::new(thread as i32).and_then(|thread| thread.status());
    status.is_ok_and(|status| status.sigpnd & SIGKILL_BIT != 0)
}
