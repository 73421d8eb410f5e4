//! Times the last launch again and again.

use std::time::{Duration, Instant};

use super::buffers::{self, Transfer};
use super::launch::{Loaded, Timing, lost};
use super::{Announce, OpenDevice, Session, failed, out_of_order};
use crate::bench::{self, Samples, Sampling, Spread, Stopper};
use crate::finding::Finding;
use crate::launch::plan::Argument;
use crate::protocol::Phase;

/// Waking the worker for every launch would disturb short ones.
const ANNOUNCING: Duration = Duration::from_millis(500);
/// NVIDIA reports far less cache than it has.
const LEAST_EVICTED: u64 = 128 << 20;

impl Loaded {
    /// Two buffers that no cache holds. Copying reads through the caches, where a fill may bypass them.
    fn add_eviction(&mut self, open: &OpenDevice) -> Result<(), Finding> {
        let wanted = open.device.global_mem_cache_size().unwrap_or(0).saturating_mul(2).max(LEAST_EVICTED);
        let bytes = wanted.min(open.device.max_mem_alloc_size().unwrap_or(wanted)) / 4 * 4;
        let argument = Argument::bytes_of_zero("the cold cache", bytes);
        let (_, pair) = self.eviction.insert((
            bytes as usize,
            [buffers::create(&open.context, &argument)?, buffers::create(&open.context, &argument)?],
        ));
        buffers::fill(&open.queue, &mut pair[0], 0, bytes as usize)
    }

    fn restore(&mut self, open: &OpenDevice) -> Result<(), Finding> {
        let copy = |from: &buffers::Memory, to: &mut buffers::Memory, size: usize| {
            // SAFETY: both buffers have this size, and live in the session.
            unsafe { open.queue.enqueue_copy_buffer(from, to, 0, 0, size, &[]) }
                .map(drop)
                .map_err(failed("clEnqueueCopyBuffer"))
        };
        for (position, pristine) in &self.pristine {
            let memory = self.memory.get_mut(position).ok_or_else(out_of_order)?;
            copy(pristine, memory, self.launch.arguments[*position].bytes() as usize)?;
        }
        self.eviction.iter_mut().try_for_each(|(size, [from, to])| copy(from, to, *size))?;
        open.queue.finish().map_err(|error| lost("clFinish", error.0))
    }
}

/// One event that cannot be believed puts them all in doubt.
fn samples(timings: &[Timing]) -> Samples {
    let by_event: Option<Vec<u64>> = timings.iter().map(|timing| timing.event).collect();
    let waits = Vec::from_iter(timings.iter().map(|timing| timing.wall.saturating_sub(timing.nanoseconds())));
    Samples {
        overhead_ns: by_event.as_ref().and(Spread::of(&waits)).map(|spread| spread.median),
        by_wall_clock: by_event.is_none(),
        nanoseconds: by_event.unwrap_or_else(|| timings.iter().map(|timing| timing.wall).collect()),
    }
}

impl Session {
    /// Every repeat starts from the same inputs, restored outside the timing.
    pub fn repeat(&mut self, sampling: Sampling, announce: Announce) -> Result<Samples, Finding> {
        let (open, loaded) = self.open.as_ref().zip(self.loaded.as_mut()).ok_or_else(out_of_order)?;
        let mut transfer = Transfer { queue: &open.queue, announce, time: Duration::ZERO };
        for (position, argument) in loaded.launch.arguments.iter().enumerate() {
            if let Some(buffer) = argument.buffer().filter(|buffer| buffer.is_writable) {
                let pristine = loaded.pristine.entry(position).or_insert(buffers::create(&open.context, argument)?);
                transfer.upload(pristine, argument, buffer)?;
            }
        }
        if sampling.is_cold {
            loaded.add_eviction(open)?;
        }
        let mut announced: Option<Instant> = None;
        let mut time = || {
            if announced.is_none_or(|at| at.elapsed() > ANNOUNCING) {
                announce(Phase::Repeating);
                announced = Some(Instant::now());
            }
            loaded.restore(open)?;
            loaded.run(open, None)
        };
        let started = Instant::now();
        while started.elapsed() < bench::WARM_UP {
            time()?;
        }
        let (started, mut stopper, mut timings, mut taken) =
            (Instant::now(), Stopper::new(sampling), Vec::new(), Vec::new());
        while !stopper.is_done(&taken, started.elapsed()) {
            let timing = time()?;
            taken.push(timing.nanoseconds());
            timings.push(timing);
        }
        Ok(samples(&timings))
    }
}
