//! The one door to OpenCL. The worker thread gives each job a thread, which drives helper
//! processes; so a job reads as straight-line code, and none can hold up another.

mod analysis;
mod capture;
mod examination;
mod fault;
pub mod job;
mod listing;
mod pool;
mod probe;
mod process;
mod reduction;
mod registry;
mod signatures;
mod trial;
mod work;

use std::cell::Cell;
use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;

pub use job::JobId;
use job::{Event, Fetch, Job, Reduction, Report, Status};
use pool::Pool;
use process::Watch;
pub use process::remove_scratch;

use crate::finding::Finding;
use crate::protocol::{Phase, Request};

enum Order {
    Start(JobId, Job),
    Cancel(JobId),
    Stop,
}

/// Dropping it cancels every job and ends every helper.
pub struct Worker {
    orders: mpsc::Sender<Order>,
    thread: Option<JoinHandle<()>>,
    started: u64,
}

/// What a job's thread works with.
struct Context<'a> {
    id: JobId,
    pool: &'a Pool,
    cancelled: &'a AtomicBool,
    emit: &'a (dyn Fn(Event) + Sync),
}

impl Worker {
    pub fn start(on_event: impl Fn(JobId, Event) + Send + Sync + 'static) -> Self {
        let (orders, inbox) = mpsc::channel();
        let thread = std::thread::spawn(move || supervise(&inbox, &on_event));
        Self { orders, thread: Some(thread), started: 0 }
    }

    pub fn submit(&mut self, job: Job) -> JobId {
        self.started += 1;
        let _ = self.orders.send(Order::Start(JobId(self.started), job));
        JobId(self.started)
    }

    pub fn cancel(&self, id: JobId) {
        let _ = self.orders.send(Order::Cancel(id));
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.orders.send(Order::Stop);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

fn supervise(inbox: &mpsc::Receiver<Order>, on_event: &(impl Fn(JobId, Event) + Sync)) {
    let pool = &Pool::default();
    let mut flags: HashMap<JobId, Arc<AtomicBool>> = HashMap::new();
    std::thread::scope(|scope| {
        for order in inbox {
            // A finished job has dropped its share of the flag.
            flags.retain(|_, flag| Arc::strong_count(flag) > 1);
            match order {
                Order::Start(id, job) => {
                    let cancelled = flags.entry(id).or_default().clone();
                    scope.spawn(move || {
                        perform(job, &Context { id, pool, cancelled: &cancelled, emit: &|event| on_event(id, event) })
                    });
                }
                Order::Cancel(id) => flags.get(&id).into_iter().for_each(|flag| flag.store(true, Ordering::Relaxed)),
                Order::Stop => break,
            }
        }
        flags.values().for_each(|flag| flag.store(true, Ordering::Relaxed));
    });
}

fn perform(job: Job, context: &Context) {
    let event = match job {
        Job::List { thorough } => {
            listing::list(thorough, context);
            Event::ListingDone
        }
        Job::Work(work) => {
            Event::Finished(Box::new(surviving_panics(|| work::perform(&work, context)).unwrap_or_else(|bug| Report {
                status: Status::LaunchFailed,
                findings: vec![bug],
                ..Report::default()
            })))
        }
        Job::Reduce(work) => {
            let reduce =
                || work.device.as_ref().map(|device| reduction::perform(&work, device, context)).unwrap_or_default();
            Event::Reduced(Box::new(
                surviving_panics(reduce)
                    .unwrap_or_else(|bug| Reduction { findings: vec![bug], ..Reduction::default() }),
            ))
        }
        Job::Examine => match examination::examine(context) {
            Ok(checkup) => Event::Examined(Box::new(checkup)),
            Err(trial::Cancelled) => return,
        },
        Job::Fetch(fetch) => {
            let bytes = fetch_bytes(&fetch, context);
            Event::Fetched(fetch, bytes)
        }
    };
    (context.emit)(event);
}

thread_local! {
    static CATCHES_PANICS: Cell<bool> = const { Cell::new(false) };
}

/// Whether a panic on this thread will become a finding, so that the session can go on.
pub fn catches_panics() -> bool {
    CATCHES_PANICS.get()
}

/// Whoever waits for a report must get one.
fn surviving_panics<T>(work: impl FnOnce() -> T) -> Result<T, Finding> {
    CATCHES_PANICS.set(true);
    std::panic::catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        let finding =
            Finding::bad_input(format!("cltui could not handle this input: {}", text.unwrap_or("it panicked")));
        finding.help("This is a bug in cltui. Please report it, with the files.")
    })
}

fn fetch_bytes(fetch: &Fetch, context: &Context) -> Option<Vec<u8>> {
    let slot = context.pool.slot(fetch.device);
    let mut slot = pool::claim(&slot, context.cancelled).ok().filter(|slot| slot.results_of == Some(fetch.run))?;
    let watch = Watch { cancelled: context.cancelled, limit: &|_| crate::limits::TRANSFER_TIME, on_phase: &drop };
    let request = Request::Read { position: fetch.position, offset: fetch.offset, length: fetch.length };
    let answer = slot.helper.as_mut()?.call::<Result<Vec<u8>, Finding>>(&request, Phase::Downloading, &watch);
    let bytes = answer.ok().and_then(Result::ok);
    if bytes.is_none() {
        *slot = pool::Slot::default();
    }
    bytes
}
