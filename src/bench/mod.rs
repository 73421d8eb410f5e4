//! Repeated timings: when to stop taking them, what they say, and how they are saved.

pub mod peak;
pub mod picture;
pub mod saved;
mod spread;

use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use spread::{Spread, Verdict};

/// Long enough for a GPU to raise its clock.
pub const WARM_UP: Duration = Duration::from_millis(100);
/// A shorter look would miss drift.
const SHORTEST: Duration = Duration::from_millis(300);
const FEWEST_SAMPLES: usize = 5;
const MOST_SAMPLES: usize = 50_000;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Sampling {
    pub budget: Duration,
    /// The caches are filled with other data before each launch.
    pub is_cold: bool,
}

impl Default for Sampling {
    fn default() -> Self {
        Self { budget: Duration::from_secs(3), is_cold: false }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Samples {
    /// In the order in which they were taken.
    pub nanoseconds: Vec<u64>,
    pub by_wall_clock: bool,
    /// The median of what the host waited beyond the kernel's own time.
    pub overhead_ns: Option<u64>,
}

/// Decides when there are enough samples.
pub struct Stopper {
    budget: Duration,
    /// Sorting after every launch would cost more than the launches.
    next_look: usize,
}

impl Stopper {
    pub fn new(sampling: Sampling) -> Self {
        Self { budget: sampling.budget, next_look: 0 }
    }

    pub fn is_done(&mut self, samples: &[u64], spent: Duration) -> bool {
        if samples.len() >= MOST_SAMPLES || spent >= self.budget {
            return samples.len() >= FEWEST_SAMPLES;
        }
        if spent < SHORTEST || samples.len() < self.next_look {
            return false;
        }
        self.next_look = samples.len() + samples.len() / 4;
        Spread::of(samples).is_some_and(|spread| spread.is_settled())
    }
}

impl Samples {
    pub fn summary(&self) -> Option<String> {
        Some(format!("{}{}", Spread::of(&self.nanoseconds)?, if self.by_wall_clock { " (wall clock)" } else { "" }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sampling_ends_when_settled_or_out_of_budget() {
        let is_done =
            |samples: &[u64], ms| Stopper::new(Sampling::default()).is_done(samples, Duration::from_millis(ms));
        let noisy = Vec::from_iter((0..100).map(|nth| 1000 + nth * 37 % 500));
        assert!(is_done(&[1000; 100], 400) && is_done(&noisy, 3000));
        assert!(!is_done(&[1000; 100], 10) && !is_done(&noisy, 400) && !is_done(&[1000; 4], 9000));
    }
}
