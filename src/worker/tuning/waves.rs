//! Races the candidates in waves: all of a wave are built at once, then timed one at a time with nothing
//! else at work, then verified at once.

use std::collections::VecDeque;

use super::lane::{Lane, Setback};
use super::reference::Reference;
use super::screen::{Entrant, screen};
use super::{Search, Stop};
use crate::bench::{self, Samples};
use crate::tune::{Candidate, Fate, race};
use crate::worker::trial::in_parallel;

const MOST_LANES: usize = 16;
/// What a helper's context may take of the device's memory.
const CONTEXT_BYTES: u64 = 512 << 20;
/// Starting a helper costs about as much as a build.
const LEAST_PER_LANE: u64 = 3;

struct Runner {
    candidate: Candidate,
    entrant: Entrant,
    needs_new_helper: bool,
}

impl Search<'_> {
    fn lane_count(&self, reference: &Reference) -> usize {
        if self.work.task.spec.tune.defines.is_empty() && !self.device.is_pocl() {
            // There is one program, and nothing to compile for each local size.
            return 1;
        }
        let memory = self.device.properties.number("CL_DEVICE_GLOBAL_MEM_SIZE").unwrap_or(0);
        let fitting = (memory / 2 / (2 * reference.buffer_bytes + CONTEXT_BYTES)).min(self.grid.size / LEAST_PER_LANE);
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        cores.min(MOST_LANES).min(fitting as usize).max(1)
    }

    /// The next candidate that is worth building. Those that are not go into `finished`.
    fn next_runner(&mut self, finished: &mut Vec<Candidate>) -> Result<Option<Runner>, Stop> {
        while let Some(mut candidate) = self.next_candidate()? {
            match screen(&candidate.settings, self.work, self.context) {
                Ok(entrant) => return Ok(Some(Runner { candidate, entrant, needs_new_helper: false })),
                Err(setback) => candidate.disqualify(setback.verdict()?),
            }
            finished.push(candidate);
        }
        Ok(None)
    }

    pub(super) fn race(&mut self, reference: &Reference) -> Result<(), Stop> {
        let mut lanes =
            Vec::from_iter((0..self.lane_count(reference)).map(|_| Lane::new(self.device, reference, self.context)));
        let mut again: VecDeque<Runner> = VecDeque::new();
        loop {
            let (mut wave, mut finished) = (Vec::from_iter(again.drain(..)), Vec::new());
            while wave.len() < lanes.len()
                && let Some(runner) = self.next_runner(&mut finished)?
            {
                wave.push(runner);
            }
            let best = self.fastest().and_then(Candidate::best_ns).unwrap_or(reference.kernel_ns);
            let (is_last, results) = (wave.is_empty(), run_wave(&mut lanes, &wave, best));
            for (mut runner, (result, was_helper_used)) in wave.into_iter().zip(results) {
                match result.map_err(Setback::verdict) {
                    Ok(samples) => {
                        self.tuning.by_wall_clock |= samples.by_wall_clock;
                        runner.candidate.times = bench::thinned(samples.nanoseconds);
                    }
                    // An earlier candidate may have damaged the inputs, or the helper itself.
                    Err(Ok((Fate::Wrong | Fate::Crashed, _))) if was_helper_used => {
                        again.push_back(Runner { needs_new_helper: true, ..runner });
                        continue;
                    }
                    Err(verdict) => runner.candidate.disqualify(verdict?),
                }
                finished.push(runner.candidate);
            }
            self.record(finished);
            if is_last {
                // A GPU's driver takes its time over each context that ends.
                in_parallel(lanes, drop);
                return Ok(());
            }
        }
    }
}

fn time(lane: &mut Lane, best: u64, warms_up: bool) -> Result<Samples, Setback> {
    let mut timings = lane.time(if warms_up { bench::WARM_UP / 2 } else { race::TURN }, true)?;
    loop {
        let samples = Samples::of(&timings);
        if !race::deserves_more(&samples.nanoseconds, best, samples.by_wall_clock) {
            return Ok(samples);
        }
        timings.extend(lane.time(std::time::Duration::ZERO, false)?);
    }
}

/// Each runner's times, and whether its helper had launched another before it.
fn run_wave(lanes: &mut [Lane], wave: &[Runner], best: u64) -> Vec<(Result<Samples, Setback>, bool)> {
    let primes = wave.len() > 1;
    let prepared = in_parallel(lanes.iter_mut().zip(wave), |(lane, runner)| {
        if runner.needs_new_helper && lane.entered > 0 {
            lane.replace_helper();
        }
        let was_used = lane.entered > 0;
        (lane.prepare(0, &runner.entrant, primes), was_used, lane)
    });
    // The device has idled during the builds, and may have lowered its clock.
    let mut is_cold = true;
    let timed = prepared.into_iter().map(|(prepared, was_used, lane)| {
        (prepared.and_then(|_| time(lane, best, std::mem::take(&mut is_cold))), was_used, lane)
    });
    in_parallel(Vec::from_iter(timed), |(samples, was_used, lane)| {
        let verified = samples.and_then(|samples| lane.verify().map(|()| samples));
        if matches!(verified, Err(Setback::Out((Fate::Wrong, _)))) {
            lane.replace_helper();
        }
        (verified, was_used)
    })
}
