//! What a launch left behind, in a size that does not grow with its buffers.

use std::hash::{DefaultHasher, Hasher};

use serde::{Deserialize, Serialize};

use super::number::{Number, lanes};
use super::picture::Picture;
use crate::source::types::{Element, Scalar};

const HEAD_ELEMENTS: usize = 64;
const PLOT_POINTS: u64 = 256;
const MAP_SIDE: u64 = 128;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub buffers: Vec<Summary>,
    pub upload_ns: u64,
    pub download_ns: u64,
    pub kernel_ns: u64,
    /// The driver's event clock could not be believed, so kernel times include launch overhead.
    pub by_wall_clock: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub name: String,
    /// The parameter's position.
    pub position: usize,
    pub element: Element,
    pub count: u64,
    pub is_writable: bool,
    /// Over every lane, NaN aside.
    pub minimum: Option<(Scalar, Number)>,
    pub maximum: Option<(Scalar, Number)>,
    pub nan_count: u64,
    /// Whether it met its `[expect]`, if it has one.
    pub as_expected: Option<bool>,
    /// Of a buffer that the kernel may write.
    pub digest: Option<u64>,
    /// The first elements' bytes.
    pub head: Vec<u8>,
    /// Means of equal stretches, in one row.
    pub plot: Grid,
    /// Width and height, where the buffer is laid out in rows.
    pub shape: Option<(u64, u64)>,
    pub map: Option<Grid>,
    /// Of an image, or of a buffer that holds one.
    pub picture: Option<Picture>,
    /// The same before the launch, if the kernel may change it and it was not blank.
    pub before: Option<Picture>,
}

/// Means of the finite numbers in each cell; NaN where there are none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Grid {
    pub width: usize,
    pub cells: Vec<f64>,
}

impl Grid {
    pub fn height(&self) -> usize {
        self.cells.len() / self.width.max(1)
    }

    pub fn range(&self) -> (f64, f64) {
        let bounds = (f64::INFINITY, f64::NEG_INFINITY);
        self.cells.iter().fold(bounds, |(low, high), &cell| (low.min(cell), high.max(cell)))
    }
}

/// Shrinks rows of elements, given in order, to a [`Grid`].
struct Shrinker {
    from: (u64, u64),
    to: (u64, u64),
    sums: Vec<(f64, u64)>,
    /// The last cell, and the index at which it ends; this saves four divisions an element.
    current: (usize, u64),
}

impl Shrinker {
    fn new(from: (u64, u64), most: u64) -> Self {
        let to = (from.0.min(most), from.1.min(most));
        Self { from, to, sums: vec![(0.0, 0); (to.0 * to.1) as usize], current: (0, 0) }
    }

    fn add(&mut self, index: u64, sum: f64, count: u64) {
        if index >= self.current.1 {
            let (row, column) = (index / self.from.0, index % self.from.0);
            let x = column * self.to.0 / self.from.0;
            let end = index - column + ((x + 1) * self.from.0).div_ceil(self.to.0);
            self.current = ((row * self.to.1 / self.from.1 * self.to.0 + x) as usize, end);
        }
        if let Some(cell) = self.sums.get_mut(self.current.0) {
            *cell = (cell.0 + sum, cell.1 + count);
        }
    }

    fn grid(self) -> Grid {
        Grid { width: self.to.0 as usize, cells: self.sums.iter().map(|&(sum, count)| sum / count as f64).collect() }
    }
}

/// Tells whether two launches left the same numbers in a buffer. Padding does not count.
#[derive(Default)]
pub struct Digest(DefaultHasher);

impl Digest {
    pub fn add(&mut self, element: &Element, bytes: &[u8]) {
        if element.packed_size() == element.size {
            return self.0.write(bytes);
        }
        for whole in bytes.chunks_exact(element.size) {
            element.lanes.iter().for_each(|lane| self.0.write(&whole[lane.offset..][..lane.scalar.size()]));
        }
    }

    pub fn finish(self) -> u64 {
        self.0.finish()
    }
}

/// Takes a buffer piece by piece.
pub struct Summariser {
    digest: Option<Digest>,
    summary: Summary,
    seen: u64,
    plot: Shrinker,
    map: Option<Shrinker>,
}

impl Summariser {
    pub fn new(position: usize, argument: &super::plan::Argument, buffer: &super::plan::Buffer) -> Self {
        let summary = Summary {
            name: argument.name.clone(),
            position,
            element: argument.element.clone(),
            count: buffer.data.count,
            is_writable: buffer.is_writable,
            minimum: None,
            maximum: None,
            nan_count: 0,
            as_expected: None,
            digest: None,
            head: Vec::new(),
            plot: Grid::default(),
            shape: buffer.shape,
            map: None,
            picture: None,
            before: None,
        };
        let map = buffer.shape.map(|shape| Shrinker::new(shape, MAP_SIDE));
        Self {
            plot: Shrinker::new((summary.count, 1), PLOT_POINTS),
            map,
            summary,
            seen: 0,
            digest: buffer.is_writable.then(Digest::default),
        }
    }

    pub fn add(&mut self, bytes: &[u8]) {
        let summary = &mut self.summary;
        self.digest.iter_mut().for_each(|digest| digest.add(&summary.element, bytes));
        if self.seen == 0 {
            summary.head = bytes[..bytes.len().min(HEAD_ELEMENTS * summary.element.size)].to_vec();
        }
        for element in bytes.chunks_exact(summary.element.size) {
            let (mut sum, mut finite) = (0.0, 0);
            for (scalar, number) in lanes(&summary.element, element) {
                let value = number.as_f64();
                if value.is_nan() {
                    summary.nan_count += 1;
                    continue;
                }
                if summary.minimum.is_none_or(|(_, least)| number.less_than(least)) {
                    summary.minimum = Some((scalar, number));
                }
                if summary.maximum.is_none_or(|(_, most)| most.less_than(number)) {
                    summary.maximum = Some((scalar, number));
                }
                if value.is_finite() {
                    (sum, finite) = (sum + value, finite + 1);
                }
            }
            self.plot.add(self.seen, sum, finite);
            if let Some(map) = &mut self.map {
                map.add(self.seen, sum, finite);
            }
            self.seen += 1;
        }
    }

    pub fn finish(self, as_expected: Option<bool>) -> Summary {
        Summary {
            plot: self.plot.grid(),
            map: self.map.map(Shrinker::grid),
            as_expected,
            digest: self.digest.map(Digest::finish),
            ..self.summary
        }
    }
}

impl Summary {
    pub fn bytes(&self) -> u64 {
        self.count * self.element.size as u64
    }

    /// "float[1024]", or "float[64 × 48]".
    pub fn dimensions(&self) -> String {
        match self.shape {
            Some((width, height)) => format!("{}[{width} × {height}]", self.element.name),
            None => format!("{}[{}]", self.element.name, self.count),
        }
    }

    pub fn statistics(&self) -> String {
        let show =
            |bound: Option<(Scalar, Number)>| bound.map_or("none".to_owned(), |(scalar, number)| number.show(scalar));
        let range = format!("min {}  max {}", show(self.minimum), show(self.maximum));
        match self.element.lanes.iter().any(|lane| lane.scalar.is_float()) {
            true => format!("{range}  NaN {}", self.nan_count),
            false => range,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_grid_holds_the_mean_of_each_block() {
        let mut shrinker = Shrinker::new((4, 4), 2);
        (0..16).for_each(|index| shrinker.add(index, index as f64, 1));
        assert_eq!(shrinker.grid(), Grid { width: 2, cells: vec![2.5, 4.5, 10.5, 12.5] });
        let mut uneven = Shrinker::new((5, 1), 2);
        (0..5).for_each(|index| uneven.add(index, index as f64, 1));
        assert_eq!(uneven.grid().cells, [1.0, 3.5]);
    }
}
