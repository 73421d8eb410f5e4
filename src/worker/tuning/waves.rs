//! Races the candidates in waves: all of a wave are built at once, then timed one at a time with nothing
//! else at work, then verified at once.

use std::collections::VecDeque;

use super::lane::{Lane, Setback};
use super::reference::Reference;
use super::screen::{Entrant, screen};
use super::{Search, Stop};
use crate::bench::{self, Samples};
use crate::device::DeviceKind;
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

impl<'a> Search<'a> {
    fn lane_count(&self, reference: &Reference) -> usize {
        if self.work.task.spec.tune.defines.is_empty() && !self.device.is_pocl() {
            // There is one program, and nothing to compile for each local size.
            return 1;
        }
        let memory = self.device.properties.number("CL_DEVICE_GLOBAL_MEM_SIZE").unwrap_or(0);
        let worthwhile = match self.device.kind() {
            // Its driver starts and ends contexts one at a time, each in about the time of two builds.
            DeviceKind::Gpu => (self.grid.size / 2).isqrt(),
            _ => self.grid.size / LEAST_PER_LANE,
        };
        let fitting = (memory / 2 / (2 * reference.buffer_bytes + CONTEXT_BYTES)).min(worthwhile);
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        cores.min(MOST_LANES).min(fitting as usize).max(1)
    }

    /// Adds candidates that are worth building, up to `count`. Those that are not go into `finished`.
    fn line_up(
        &mut self,
        queue: &mut VecDeque<Runner>,
        count: usize,
        finished: &mut Vec<Candidate>,
    ) -> Result<(), Stop> {
        while queue.len() < count
            && let Some(mut candidate) = self.next_candidate()?
        {
            match screen(&candidate.settings, self.work, self.context) {
                Ok(entrant) => queue.push_back(Runner { candidate, entrant, needs_new_helper: false }),
                Err(setback) => {
                    candidate.disqualify(setback.verdict()?);
                    finished.push(candidate);
                }
            }
        }
        Ok(())
    }

    /// Gives the lanes, whose helpers still live.
    pub(super) fn race(&mut self, reference: &'a Reference) -> Result<Vec<Lane<'a>>, Stop> {
        let (count, mut queue) = (self.lane_count(reference), VecDeque::<Runner>::new());
        let mut lanes = Vec::from_iter((0..count).map(|_| Lane::new(self.device, reference, self.context)));
        loop {
            let mut finished = Vec::new();
            if !self.should_go_on()? {
                queue.retain(|runner| runner.needs_new_helper);
            }
            self.line_up(&mut queue, count, &mut finished)?;
            let wave = Vec::from_iter(queue.drain(..count.min(queue.len())));
            // The rules see the next wave while this one is built.
            let (prepared, lined_up) = std::thread::scope(|scope| {
                let lining_up = scope.spawn(|| self.line_up(&mut queue, count, &mut finished));
                (prepare(&mut lanes, &wave), lining_up.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            });
            lined_up?;
            let best = self.fastest().and_then(Candidate::best_ns).unwrap_or(reference.kernel_ns);
            let (is_last, results) = (wave.is_empty(), run_wave(prepared, best));
            for (mut runner, (result, was_helper_used)) in wave.into_iter().zip(results) {
                match result.map_err(Setback::verdict) {
                    Ok(samples) => {
                        self.tuning.by_wall_clock |= samples.by_wall_clock;
                        runner.candidate.times = bench::thinned(samples.nanoseconds);
                    }
                    // An earlier candidate may have damaged the inputs, or the helper itself.
                    Err(Ok((Fate::Wrong | Fate::Crashed, _))) if was_helper_used => {
                        queue.push_front(Runner { needs_new_helper: true, ..runner });
                        continue;
                    }
                    Err(verdict) => runner.candidate.disqualify(verdict?),
                }
                finished.push(runner.candidate);
            }
            self.record(finished);
            if is_last {
                return Ok(lanes);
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

/// Whether a runner is ready, and whether its helper had launched another before it.
type Prepared<'a, 'b> = (Result<(), Setback>, bool, &'a mut Lane<'b>);

fn prepare<'a, 'b>(lanes: &'a mut [Lane<'b>], wave: &[Runner]) -> Vec<Prepared<'a, 'b>> {
    in_parallel(lanes.iter_mut().zip(wave), |(lane, runner)| {
        if runner.needs_new_helper && lane.entered > 0 {
            lane.replace_helper();
        }
        let was_used = lane.entered > 0;
        (lane.prepare(0, &runner.entrant, wave.len() > 1).map(drop), was_used, lane)
    })
}

/// Each runner's times, and whether its helper had launched another before it.
fn run_wave(prepared: Vec<Prepared>, best: u64) -> Vec<(Result<Samples, Setback>, bool)> {
    // The device has idled during the builds, and may have lowered its clock.
    let mut is_cold = true;
    let timed = prepared.into_iter().map(|(prepared, was_used, lane)| {
        (prepared.and_then(|()| time(lane, best, std::mem::take(&mut is_cold))), was_used, lane)
    });
    in_parallel(Vec::from_iter(timed), |(samples, was_used, lane)| {
        let verified = samples.and_then(|samples| lane.verify().map(|()| samples));
        if matches!(verified, Err(Setback::Out((Fate::Wrong, _)))) {
            lane.replace_helper();
        }
        (verified, was_used)
    })
}
