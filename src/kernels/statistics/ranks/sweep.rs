//! The pseudo-values of a mean of scores of two ranks, all from one sweep.
//!
//! A deletion lowers another point's rank by 0, 1/2 or 1 in each column, as that point is below,
//! tied with or above the deleted one. So each point has nine lowered scores. They are split into a
//! constant, a part for each column and an interaction. The interactions of points below in both
//! columns are a dominance sum, and everything else is a running sum.

use super::dominance::earlier_below;
use super::pairs::runs;
use crate::kernels::error::Result;
use crate::kernels::numeric::{Buffer, parallel};

/// A point's state is how many half ranks it loses.
const BELOW: usize = 0;
const TIED: usize = 1;
const ABOVE: usize = 2;
const CHUNK: usize = 1 << 11;

/// The levels of points that are in the order of x, then y.
pub struct Lattice<'a> {
    pub x: &'a [u32],
    pub y: &'a [u32],
    pub y_levels: usize,
}

/// The score that the point's own deletion takes out of the sums below, and the parts that hold
/// where it is below in x, in y, and in both.
type Parts = [f64; 4];
/// The parts that hold where it is tied in x, tied in y, tied in x and below in y, the reverse, and
/// tied in both.
type TieParts = [f64; 5];

impl Lattice<'_> {
    /// For each point i, the sum of the `full` scores minus that of the others' scores without i.
    /// `lowered(point, [p, q])` is a score in the smaller sample, with the ranks p and q halves
    /// lower. It must be finite even where no deletion could lower them so.
    pub fn pseudo_values(
        &self,
        cost_per_score: usize,
        full: impl Fn(usize) -> f64 + Sync,
        lowered: impl Fn(usize, [usize; 2]) -> f64 + Sync,
    ) -> Result<Buffer<f64>> {
        let Self { x, y, y_levels } = *self;
        let mut y_sizes = Buffer::<u32>::zeros(y_levels);
        y.iter().for_each(|&level| y_sizes[level as usize] += 1);
        let ties_of = |point: usize| {
            let shares_x = |other: usize| x.get(other) == Some(&x[point]);
            [shares_x(point.wrapping_sub(1)) || shares_x(point + 1), y_sizes[y[point] as usize] > 1]
        };
        let has_ties = x.windows(2).any(|x| x[0] == x[1]) || y_sizes.iter().any(|&size| size > 1);

        let mut parts = Buffer::<Parts>::stale(x.len());
        let mut tie_parts = Buffer::<TieParts>::stale(if has_ties { x.len() } else { 0 });
        let mut tie_chunks = tie_parts.chunks_mut(CHUNK);
        let chunks = parts.chunks_mut(CHUNK).map(|parts| (parts, tie_chunks.next())).enumerate();
        let cost = 5 * cost_per_score * CHUNK.min(x.len());
        let constants = parallel::try_map(chunks, cost, |(chunk, (parts, mut tie_parts))| {
            let mut constant = 0.0;
            for (offset, parts) in parts.iter_mut().enumerate() {
                let point = chunk * CHUNK + offset;
                let ties = if has_ties { ties_of(point) } else { [false; 2] };
                let s = nine_scores(ties, |states| lowered(point, states));
                let in_x = |p: usize| s[p][ABOVE] - s[ABOVE][ABOVE];
                let in_y = |q: usize| s[ABOVE][q] - s[ABOVE][ABOVE];
                let in_both = |p: usize, q: usize| (s[p][q] - s[p][ABOVE]) - in_y(q);
                constant += full(point) - s[ABOVE][ABOVE];
                *parts = [s[TIED][TIED], in_x(BELOW), in_y(BELOW), in_both(BELOW, BELOW)];
                if let Some(tie_parts) = &mut tie_parts {
                    let (beneath, left) = (in_both(TIED, BELOW), in_both(BELOW, TIED));
                    tie_parts[offset] =
                        [in_x(TIED), in_y(TIED), beneath, left, in_both(TIED, TIED)];
                }
            }
            Ok(constant)
        })?;
        let constant: f64 = constants.into_iter().sum();

        let mut sums = earlier_below(y, y_levels, |point| parts[point][3])?;
        let mut by_level = Buffer::<f64>::zeros(y_levels);
        y.iter().zip(&parts).for_each(|(&level, parts)| by_level[level as usize] += parts[2]);
        let mut below = 0.0;
        by_level.iter_mut().for_each(|sum| (*sum, below) = (below, below + *sum));
        let (mut left, mut passed) = (0.0, 0.0);
        for (point, sum) in sums.iter_mut().enumerate() {
            if point > 0 && x[point] != x[point - 1] {
                left = passed;
            }
            (*sum, passed) = (*sum + left, passed + parts[point][1]);
        }
        if has_ties {
            self.add_ties(&parts, &tie_parts, &mut by_level, &mut sums);
        }
        Ok(parallel::collect(x.len(), |point| {
            parts[point][0] + (constant - sums[point] - by_level[y[point] as usize])
        }))
    }

    fn add_ties(&self, parts: &[Parts], ties: &[TieParts], by_level: &mut [f64], sums: &mut [f64]) {
        let mut to_the_left = vec![0.0; self.y_levels];
        for column in runs(self.x, 0..self.x.len()) {
            let mut in_column: f64 = ties[column.clone()].iter().map(|ties| ties[0]).sum();
            for cell in runs(self.y, column) {
                let level = self.y[cell.start] as usize;
                let in_cell: f64 = ties[cell.clone()].iter().map(|ties| ties[4]).sum();
                let shared = in_column + to_the_left[level] + in_cell;
                for point in cell {
                    sums[point] += shared;
                    by_level[level] += ties[point][1];
                    // The dominance sum took the column's lower points as below in both.
                    in_column += ties[point][2] - parts[point][3];
                    to_the_left[level] += ties[point][3];
                }
            }
        }
    }
}

/// An untied point is tied only with itself, and that score cancels, so it is not computed.
#[inline(always)]
fn nine_scores([tied_x, tied_y]: [bool; 2], score: impl Fn([usize; 2]) -> f64) -> [[f64; 3]; 3] {
    let row = |p: usize| {
        let above = score([p, ABOVE]);
        [score([p, BELOW]), if tied_y { score([p, TIED]) } else { above }, above]
    };
    let above = row(ABOVE);
    [row(BELOW), if tied_x { row(TIED) } else { above }, above]
}
