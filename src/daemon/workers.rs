//! Threads for requests that may take time. A source can hang, so no one view or folder may take them all.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::cores::STACK_SIZE;

const MAX_WORKERS: usize = 64;
const MAX_WORKERS_PER_FOLDER: usize = 16;
/// A worker with nothing to do for this long ends, which gives its memory back.
const IDLE_LIFE: Duration = Duration::from_secs(2);

/// What a job is about. Jobs about one subject run in turn, so that many readers of a slow view build it once.
#[derive(Clone, PartialEq)]
pub struct Subject {
    pub folder: u64,
    pub name: String,
}

type Job = Box<dyn FnOnce() + Send>;

#[derive(Default)]
struct Queue {
    waiting: VecDeque<(Subject, Job)>,
    running: Vec<Subject>,
    threads: usize,
}

impl Queue {
    fn may_run(&self, subject: &Subject) -> bool {
        let in_folder = self.running.iter().filter(|running| running.folder == subject.folder);
        in_folder.count() < MAX_WORKERS_PER_FOLDER && !self.running.contains(subject)
    }

    fn take_next(&mut self) -> Option<(Subject, Job)> {
        let position = self.waiting.iter().position(|(subject, _)| self.may_run(subject))?;
        let (subject, job) = self.waiting.remove(position)?;
        self.running.push(subject.clone());
        Some((subject, job))
    }
}

pub struct Workers {
    queue: Mutex<Queue>,
    has_work: Condvar,
    /// Run after each job, and before a worker ends. It is told whether any job is running.
    tidy: Box<dyn Fn(bool) + Send + Sync>,
}

impl Workers {
    pub fn new(tidy: impl Fn(bool) + Send + Sync + 'static) -> Arc<Workers> {
        Arc::new(Workers { queue: Mutex::default(), has_work: Condvar::new(), tidy: Box::new(tidy) })
    }

    pub fn run(self: &Arc<Self>, subject: Subject, job: impl FnOnce() + Send + 'static) {
        let mut queue = self.queue.lock();
        let may_run = queue.may_run(&subject);
        queue.waiting.push_back((subject, Box::new(job)));
        // Otherwise the worker that is in its way takes it next.
        if !may_run {
            return;
        }
        if self.has_work.notify_one() || queue.threads == MAX_WORKERS {
            return;
        }
        queue.threads += 1;
        drop(queue);
        let workers = self.clone();
        let thread = std::thread::Builder::new().name("worker".into()).stack_size(STACK_SIZE);
        if let Err(error) = thread.spawn(move || workers.work()) {
            tracing::error!("can't start a thread, so a request has to wait for another: {error}");
            self.queue.lock().threads -= 1;
        }
    }

    fn work(&self) {
        let (mut queue, mut has_rested) = (self.queue.lock(), false);
        loop {
            if let Some((subject, job)) = queue.take_next() {
                MutexGuard::unlocked(&mut queue, job);
                queue.running.retain(|running| *running != subject);
                has_rested = false;
                if queue.waiting.is_empty() {
                    self.tidy(&mut queue);
                }
            } else if has_rested {
                queue.threads -= 1;
                return self.tidy(&mut queue);
            } else {
                has_rested = self.has_work.wait_for(&mut queue, IDLE_LIFE).timed_out();
            }
        }
    }

    fn tidy(&self, queue: &mut MutexGuard<Queue>) {
        let is_busy = !queue.running.is_empty();
        MutexGuard::unlocked(queue, || (self.tidy)(is_busy));
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::channel;

    use super::*;

    #[test]
    fn jobs_that_hang_in_one_folder_leave_workers_for_the_others() {
        let (workers, gate, (done, finished)) = (Workers::new(|_| ()), Arc::new(Mutex::new(())), channel());
        let closed = gate.lock();
        for index in 0..10 * MAX_WORKERS {
            let (gate, done) = (gate.clone(), done.clone());
            workers.run(Subject { folder: 1, name: index.to_string() }, move || {
                drop(gate.lock());
                done.send(1).unwrap();
            });
        }
        workers.run(Subject { folder: 2, name: String::new() }, move || done.send(2).unwrap());
        assert_eq!(finished.recv(), Ok(2));
        assert!(workers.queue.lock().threads <= MAX_WORKERS);
        drop(closed);
        assert_eq!(finished.iter().count(), 10 * MAX_WORKERS);
    }
}
