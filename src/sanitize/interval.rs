//! Ranges of integers, with arithmetic that never leaves out a possible value.

use crate::source::tree::{Shape, Type};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub low: i128,
    pub high: i128,
}

impl Interval {
    pub fn new(low: i128, high: i128) -> Self {
        Self { low, high }
    }

    pub fn exactly(value: i128) -> Self {
        Self::new(value, value)
    }

    /// The indices of `count` things.
    pub fn below(count: u64) -> Self {
        Self::new(0, i128::from(count) - 1)
    }

    pub fn of_type(ty: &Type) -> Option<Self> {
        match ty.shape {
            Shape::Bool => Some(Self::below(2)),
            Shape::Scalar(scalar) if !scalar.is_float() => {
                Some(Self::new(*scalar.range().start(), *scalar.range().end()))
            }
            _ => None,
        }
    }

    pub fn single(self) -> Option<i128> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn is_within(self, other: Self) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    pub fn join(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    pub fn min(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.min(other.high))
    }

    pub fn max(self, other: Self) -> Self {
        Self::new(self.low.max(other.low), self.high.max(other.high))
    }

    fn corners(self, other: Self, operation: fn(i128, i128) -> Option<i128>) -> Option<Self> {
        let pairs = [(self.low, other.low), (self.low, other.high), (self.high, other.low), (self.high, other.high)];
        pairs.into_iter().map(|(a, b)| operation(a, b).map(Self::exactly)).reduce(|a, b| Some(a?.join(b?)))?
    }

    /// The mathematical result, which the caller must fit to its type. Shifts count modulo a type's bits.
    pub fn apply(self, operator: &str, other: Self, bits: u64) -> Option<Self> {
        let are_natural = self.low >= 0 && other.low >= 0;
        match operator {
            "+" => self.corners(other, i128::checked_add),
            "-" => self.corners(other, i128::checked_sub),
            "*" => self.corners(other, i128::checked_mul),
            "/" if other.low > 0 => self.corners(other, i128::checked_div),
            "%" if other.low > 0 => {
                Some(Self::new(self.low.clamp(1 - other.high, 0), self.high.clamp(0, other.high - 1)))
            }
            "<<" if other.is_within(Self::below(bits)) => self.corners(other, |a, b| a.checked_mul(1 << b)),
            ">>" if other.is_within(Self::below(bits)) => self.corners(other, |a, b| Some(a >> b)),
            "&" => [self, other]
                .into_iter()
                .filter(|side| side.low >= 0)
                .map(|side| side.high)
                .min()
                .map(|high| Self::new(0, high)),
            "|" | "^" if are_natural => {
                Some(Self::new(0, (self.high.max(other.high) as u128 + 1).next_power_of_two() as i128 - 1))
            }
            "<" | "<=" | ">" | ">=" | "==" | "!=" | "&&" | "||" => Some(Self::below(2)),
            _ => None,
        }
    }

    /// What is left of it where `self comparison other` holds. Where that is nothing, it stays whole.
    pub fn given(self, comparison: &str, other: Self) -> Self {
        let Self { low, high } = self;
        let (low, high) = match comparison {
            "<" => (low, high.min(other.high - 1)),
            "<=" => (low, high.min(other.high)),
            ">" => (low.max(other.low + 1), high),
            ">=" => (low.max(other.low), high),
            "==" => (low.max(other.low), high.min(other.high)),
            "!=" => (low + i128::from(other.single() == Some(low)), high - i128::from(other.single() == Some(high))),
            _ => (low, high),
        };
        if low <= high { Self::new(low, high) } else { self }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// An interval, and a value in it.
    fn member() -> impl Strategy<Value = (Interval, i128)> {
        (-40i128..40, 0i128..20, 0i128..20)
            .prop_map(|(value, under, over)| (Interval::new(value - under, value + over), value))
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn no_result_is_left_out((left, a) in member(), (right, b) in member()) {
            let results = [("+", a + b), ("-", a - b), ("*", a * b), ("&", a & b), ("|", a | b), ("^", a ^ b), ("<<", a << (b & 31)), (">>", a >> (b & 31))];
            let divided = (b != 0).then(|| [("/", a / b), ("%", a % b)]);
            for (operator, result) in results.into_iter().chain(divided.into_iter().flatten()) {
                prop_assert!(left.apply(operator, right, 32).is_none_or(|all| Interval::exactly(result).is_within(all)), "{operator}");
            }
            for (comparison, holds) in [("<", a < b), ("<=", a <= b), (">", a > b), (">=", a >= b), ("==", a == b), ("!=", a != b)] {
                prop_assert!(!holds || Interval::exactly(a).is_within(left.given(comparison, right)), "{comparison}");
            }
        }
    }
}
