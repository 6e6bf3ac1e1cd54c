//! The requests that wait for a worker's answer. The kernel lets no process die until its request is answered, so one
//! that waits on a hung path is answered here, when its process is killed or its time is up.

use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use fuser::{Errno, RequestId};
use parking_lot::{Condvar, Mutex};

use crate::fs::Caller;

const DEADLINE: Duration = Duration::from_secs(30);
/// Few programs expect EINTR from `stat`, so a signal that does not kill ends only a wait that is this long.
const LONG_WAIT: Duration = Duration::from_secs(5);

struct Waiting {
    caller: Caller,
    since: Instant,
    has_deadline: bool,
    fail: Box<dyn FnOnce(Errno) + Send>,
}

#[derive(Default)]
pub struct Pending {
    requests: Mutex<HashMap<RequestId, Waiting>>,
    has_requests: Condvar,
}

/// A reply that either the worker or [`Pending`] will send, whichever takes it first.
pub struct Awaited<R> {
    pending: Arc<Pending>,
    request: RequestId,
    reply: Arc<Mutex<Option<R>>>,
}

impl<R> Awaited<R> {
    pub fn is_abandoned(&self) -> bool {
        self.reply.lock().is_none()
    }

    pub fn take(self) -> Option<R> {
        self.pending.requests.lock().remove(&self.request);
        self.reply.lock().take()
    }
}

impl Pending {
    pub fn add<R: Send + 'static>(
        self: &Arc<Self>,
        request: RequestId,
        caller: Caller,
        has_deadline: bool,
        reply: R,
        fail: fn(R, Errno),
    ) -> Awaited<R> {
        let reply = Arc::new(Mutex::new(Some(reply)));
        let shared = reply.clone();
        let fail = Box::new(move |errno| {
            let reply = shared.lock().take();
            if let Some(reply) = reply {
                fail(reply, errno);
            }
        });
        self.requests.lock().insert(request, Waiting { caller, since: Instant::now(), has_deadline, fail });
        self.has_requests.notify_one();
        Awaited { pending: self.clone(), request, reply }
    }

    /// EAGAIN has fuser ask again a little later.
    pub fn interrupt(&self, request: RequestId) -> Result<(), Errno> {
        let waiting = self.requests.lock().get(&request).map(|waiting| (waiting.caller, waiting.since));
        let (caller, since) = waiting.ok_or(Errno::EAGAIN)?;
        if since.elapsed() < LONG_WAIT && !is_being_killed(&caller) {
            return Err(Errno::EAGAIN);
        }
        let waiting = self.requests.lock().remove(&request);
        if let Some(waiting) = waiting {
            (waiting.fail)(Errno::EINTR);
        }
        Ok(())
    }

    /// A second reader of a name waits inside the kernel for the first one's answer, where no signal reaches it.
    pub fn enforce_deadlines(&self) -> ! {
        loop {
            self.has_requests.wait_while(&mut self.requests.lock(), |requests| requests.is_empty());
            std::thread::sleep(Duration::from_secs(1));
            let is_overdue =
                |_: &RequestId, waiting: &mut Waiting| waiting.has_deadline && waiting.since.elapsed() > DEADLINE;
            let overdue: Vec<_> = self.requests.lock().extract_if(is_overdue).collect();
            for (_, waiting) in overdue {
                tracing::error!("a read had no answer in {} s; \"effectivefs status\" names it", DEADLINE.as_secs());
                (waiting.fail)(Errno::EIO);
            }
        }
    }
}

/// The kernel turns every signal that will end a process into a pending SIGKILL.
fn is_being_killed(caller: &Caller) -> bool {
    let signals = caller.status("SigPnd:").and_then(|mask| u64::from_str_radix(&mask, 16).ok());
    signals.is_some_and(|signals| signals >> (libc::SIGKILL - 1) & 1 == 1)
}
