//! Threads for requests that may take time. There is always one more, so no job waits behind another.

use std::io;
use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};

use parking_lot::Mutex;

use crate::cores::STACK_SIZE;

/// Starting a thread costs more than most jobs, so a few stay.
const MAX_IDLE: usize = 4;

type Job = Box<dyn FnOnce() + Send>;

/// The idle workers. The one that ran last is taken first, since its caches are warm.
#[derive(Clone, Default)]
pub struct Workers(Arc<Mutex<Vec<Sender<Job>>>>);

impl Workers {
    pub fn run(&self, job: impl FnOnce() + Send + 'static) -> io::Result<()> {
        let idle = self.0.lock().pop();
        idle.map_or_else(|| self.start(), Ok)?
            .send(Box::new(job))
            .map_err(|_| io::Error::other("the worker has stopped"))
    }

    fn start(&self) -> io::Result<Sender<Job>> {
        let (inbox, jobs) = channel::<Job>();
        let (idle, own_inbox) = (self.0.clone(), inbox.clone());
        std::thread::Builder::new().name("worker".into()).stack_size(STACK_SIZE).spawn(move || {
            for job in jobs {
                job();
                let mut idle = idle.lock();
                if idle.len() >= MAX_IDLE {
                    return;
                }
                idle.push(own_inbox.clone());
            }
        })?;
        Ok(inbox)
    }
}
