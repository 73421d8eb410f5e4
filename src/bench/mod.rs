//! Statistics of repeated timings.

use crate::text;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spread {
    pub median: u64,
    pub lower_quartile: u64,
    pub upper_quartile: u64,
    pub minimum: u64,
    pub samples: usize,
}

impl Spread {
    pub fn of(samples: &[u64]) -> Option<Self> {
        let mut sorted = samples.to_vec();
        sorted.sort_unstable();
        let last = sorted.len().checked_sub(1)?;
        let quantile = |quarters: usize| sorted[last * quarters / 4].midpoint(sorted[(last * quarters).div_ceil(4)]);
        Some(Self {
            median: quantile(2),
            lower_quartile: quantile(1),
            upper_quartile: quantile(3),
            minimum: sorted[0],
            samples: last + 1,
        })
    }
}

impl std::fmt::Display for Spread {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [median, low, high, minimum] =
            [self.median, self.lower_quartile, self.upper_quartile, self.minimum].map(text::nanoseconds);
        write!(f, "median {median} of {} launches; middle half {low} to {high}; best {minimum}", self.samples)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outlier_moves_neither_median_nor_quartiles() {
        let spread = Spread::of(&[30, 10, 9000, 20, 40]).unwrap();
        assert_eq!(spread, Spread { median: 30, lower_quartile: 20, upper_quartile: 40, minimum: 10, samples: 5 });
        assert_eq!(Spread::of(&[10, 20]).unwrap().median, 15);
        assert_eq!(Spread::of(&[]), None);
    }
}
