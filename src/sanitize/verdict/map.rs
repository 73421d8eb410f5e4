//! Which work-items failed, in a size that does not grow with the launch.

use serde::{Deserialize, Serialize};

use crate::text;

const COLUMNS: u64 = 64;
const ROWS: u64 = 16;

/// The range as rows of cells. A third dimension's planes lie one below another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FailureMap {
    /// In work-items: across, and down.
    size: [u64; 2],
    dimensions: usize,
    cell: [u64; 2],
    counts: Vec<u64>,
    pub failed: u64,
}

impl FailureMap {
    /// `items` are linear ids. `None` if there are none.
    pub fn new(global: &[u64], items: impl Iterator<Item = u64>) -> Option<Self> {
        let size = [*global.first()?, global[1..].iter().product()];
        let most = if size[1] == 1 { [COLUMNS * ROWS, 1] } else { [COLUMNS, 2 * ROWS] };
        let cell = [0, 1].map(|axis| size[axis].div_ceil(most[axis]).next_power_of_two());
        let [across, down] = [0, 1].map(|axis| size[axis].div_ceil(cell[axis]));
        let mut counts = vec![0; (across * down) as usize];
        items.for_each(|item| counts[(item / size[0] / cell[1] * across + item % size[0] / cell[0]) as usize] += 1);
        let failed = counts.iter().sum();
        (failed > 0).then_some(Self { size, dimensions: global.len(), cell, counts, failed })
    }

    /// `None` past the end of the range.
    fn mark(&self, column: u64, row: u64) -> Option<char> {
        let side = |axis: usize, nth: u64| {
            self.size[axis].checked_sub(nth * self.cell[axis]).map(|rest| rest.min(self.cell[axis]))
        };
        let all = Some(side(0, column)? * side(1, row)?).filter(|&all| all > 0)?;
        Some(match self.counts[(row * self.size[0].div_ceil(self.cell[0]) + column) as usize] {
            0 => '·',
            failed if failed == all => '█',
            _ => '▒',
        })
    }
}

impl std::fmt::Display for FailureMap {
    /// One dimension is folded into rows. Each row starts with its first id.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let is_folded = self.size[1] == 1;
        let block = self.cell;
        let (each, all) = (
            if is_folded { block[0].to_string() } else { format!("{} × {}", block[0], block[1]) },
            self.size[0] * self.size[1],
        );
        writeln!(
            f,
            "{} of {} failed. A mark stands for {each}: █ all, ▒ some, · none.",
            self.failed,
            text::counted(all, "work-item")
        )?;
        match self.dimensions {
            _ if is_folded => {}
            2 => writeln!(f, "Dimension 0 runs across, and dimension 1 down.")?,
            _ => writeln!(f, "Dimension 0 runs across, and dimension 1 down, one plane after another.")?,
        }
        let (end, step) = if is_folded { (self.size[0], COLUMNS * block[0]) } else { (self.size[1], block[1]) };
        for (row, start) in (0..).zip((0..end).step_by(step as usize)) {
            let marks = (0..COLUMNS).map_while(|column| {
                if is_folded { self.mark(row * COLUMNS + column, 0) } else { self.mark(column, row) }
            });
            write!(f, "\n{start:>width$} {}", String::from_iter(marks), width = end.to_string().len())?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_failure_among_millions_stays_in_its_block() {
        let map = FailureMap::new(&[3000, 2000], [2999 + 3000 * 1999].into_iter()).unwrap();
        let text = map.to_string();
        assert!(text.starts_with("1 of 6000000 work-items failed. A mark stands for 64 × 64"), "{text}");
        assert!(text.ends_with(&format!("\n1984 {}▒", "·".repeat(46))), "{text}");
    }

    #[test]
    fn one_dimension_is_folded_into_rows() {
        let text = FailureMap::new(&[70], 68..70).unwrap().to_string();
        assert!(text.ends_with(&format!("\n 0 {}\n64 ····██", "·".repeat(64))), "{text}");
    }
}
