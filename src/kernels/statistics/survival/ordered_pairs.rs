//! Sums over the pairs of a failure i and a later row j, in vector lanes and without storing them.
//!
//! A pair's term is b_ij (x_i - x_j) w_j / (w_i + w_j), with w = exp(x'beta) and the weight
//! b_ij = clamp(key_j - key_i + offset, 0, 1).

use std::array;

use crate::kernels::error::Result;
use crate::kernels::numeric::linalg::{self, Matrix, Vector};
use crate::kernels::numeric::simd::{self, LANES, greater, lesser};
use crate::kernels::numeric::{Vec, parallel};

/// Each task needs its own matrix of sums, so the tasks are kept few.
const MOST_TASKS: usize = 16;
/// The sum of two exponentials of this size is still finite.
const LARGEST_EXPONENT: f64 = 700.0;

type Lanes = [f64; LANES];

/// Rows in order of time.
pub struct OrderedPairs {
    pub x: Matrix,
    keys: Vec<f64>,
    /// The rows that fail.
    pub failures: Vec<usize>,
    /// Their predictors, and their keys less the offset, filled up to whole vectors.
    failed_x: Matrix,
    failed_keys: Vec<f64>,
    /// For each row, how many vectors of failures hold its pairs.
    lengths: Vec<usize>,
}

/// The pairs at one value of the coefficients.
pub struct Risks<'a> {
    pairs: &'a OrderedPairs,
    /// Whether the risks are too far apart for floats, and are kept as their logarithms.
    are_logs: bool,
    of_rows: Vec<f64>,
    of_failures: Vec<f64>,
}

fn padded(values: impl Iterator<Item = f64>, filler: f64) -> Vec<f64> {
    let mut values: Vec<f64> = values.collect();
    values.resize(values.len().next_multiple_of(LANES), filler);
    values
}

#[inline(always)]
fn vectors(values: &[f64], length: usize) -> &[Lanes] {
    &values.as_chunks().0[..length]
}

#[inline(always)]
fn weight(later_key: f64, failed_key: f64) -> f64 {
    lesser(1.0, greater(0.0, later_key - failed_key))
}

impl OrderedPairs {
    /// The keys must not fall.
    pub fn new(x: Matrix, keys: Vec<f64>, offset: f64, failures: Vec<usize>) -> Self {
        let failed_keys = padded(failures.iter().map(|&row| keys[row] - offset), f64::INFINITY);
        let failed_x = linalg::take(&x, &failures).resize_vertically(failed_keys.len(), 0.0);
        let length = |key: &f64| failed_keys.partition_point(|failed| failed < key).div_ceil(LANES);
        let lengths = keys.iter().map(length).collect();
        Self { lengths, x, keys, failures, failed_x, failed_keys }
    }

    /// A value for each failure, in the form that `Risks` takes.
    pub fn by_failure(&self, value: impl Fn(usize) -> f64) -> Vec<f64> {
        padded(self.failures.iter().map(|&row| value(row)), 0.0)
    }

    /// About how many nanoseconds a pass over the pairs takes.
    pub fn cost(&self) -> usize {
        (self.lengths.iter().sum::<usize>() + 4 * self.keys.len()) * (2 + self.x.ncols())
    }

    pub fn at(&self, beta: &Vector) -> Risks<'_> {
        let predictor = linalg::apply(&self.x, beta.as_slice());
        let are_logs = predictor.amax() > LARGEST_EXPONENT;
        let of_rows: Vec<f64> =
            predictor.iter().map(|&log| if are_logs { log } else { log.exp() }).collect();
        Risks { pairs: self, are_logs, of_failures: self.by_failure(|row| of_rows[row]), of_rows }
    }
}

impl Risks<'_> {
    /// Writes b_ij w_j / (w_i + w_j) for row j and each failure, times `factor(vector, lane, the
    /// chance that is left)`.
    #[inline(always)]
    fn coefficients(
        &self,
        row: usize,
        out: &mut [Lanes],
        factor: impl Fn(usize, usize, f64) -> f64,
    ) {
        let (key, risk) = (self.pairs.keys[row], self.of_rows[row]);
        let (keys, risks) =
            (vectors(&self.pairs.failed_keys, out.len()), vectors(&self.of_failures, out.len()));
        if self.are_logs {
            for (vector, out) in out.iter_mut().enumerate() {
                *out = array::from_fn(|lane| {
                    let odds = (risks[vector][lane] - risk).min(LARGEST_EXPONENT).exp();
                    weight(key, keys[vector][lane]) / (1.0 + odds)
                        * factor(vector, lane, odds / (1.0 + odds))
                });
            }
            return;
        }
        for vector in 0..out.len() {
            out[vector] = array::from_fn(inline!(|lane| {
                let share = 1.0 / (risks[vector][lane] + risk);
                weight(key, keys[vector][lane])
                    * (risk * share)
                    * factor(vector, lane, risks[vector][lane] * share)
            }));
        }
    }

    /// The sum of one predictor's terms for one row, each times its failure's weight. `keep(vector,
    /// terms)` sees them without it.
    #[inline(always)]
    fn column_sum(
        &self,
        (row, column): (usize, usize),
        coefficients: &[Lanes],
        weights: &[f64],
        mut keep: impl FnMut(usize, Lanes),
    ) -> f64 {
        let (length, own) = (coefficients.len(), self.pairs.x[(row, column)]);
        let (x, weights) = (
            vectors(linalg::column(&self.pairs.failed_x, column), length),
            vectors(weights, length),
        );
        let mut sums = [0.0; LANES];
        for vector in 0..length {
            let mut terms = [0.0; LANES];
            for lane in 0..LANES {
                terms[lane] = (x[vector][lane] - own) * coefficients[vector][lane];
                sums[lane] += terms[lane] * weights[vector][lane];
            }
            keep(vector, terms);
        }
        simd::across(std::hint::black_box(sums), |a, b| a + b)
    }

    /// The terms summed for each failure, and summed with the failures' `weights` for each row.
    /// `fill(row, out)` writes a row's coefficients.
    fn sweep(
        &self,
        weights: &[f64],
        fill: impl Fn(usize, &mut [Lanes]) + Sync,
    ) -> Result<(Matrix, Matrix)> {
        let OrderedPairs { x, failed_x, lengths, failures, .. } = self.pairs;
        let (count, width, cost) = (x.nrows(), x.ncols(), self.pairs.cost());
        let tasks = (cost / 50_000).clamp(1, MOST_TASKS);
        // Later rows have more pairs, so the tasks take the rows in turn.
        let parts = parallel::try_map(0..tasks, cost / tasks, |task| {
            let mut by_failure = linalg::zeros(failed_x.nrows(), width);
            let mut by_row = Vec::with_capacity(count.div_ceil(tasks) * width);
            let mut coefficients = vec![[0.0; LANES]; failed_x.nrows() / LANES];
            for row in (task..count).step_by(tasks) {
                parallel::check()?;
                let coefficients = &mut coefficients[..lengths[row]];
                fill(row, coefficients);
                simd::dispatch(inline!(|| {
                    for (column, sums) in linalg::columns_mut(&mut by_failure).enumerate() {
                        let sums: &mut [Lanes] = &mut sums.as_chunks_mut().0[..coefficients.len()];
                        by_row.push(self.column_sum(
                            (row, column),
                            coefficients,
                            weights,
                            inline!(|vector, terms| sums[vector] = simd::add(sums[vector], terms)),
                        ));
                    }
                }));
            }
            Ok((by_failure, by_row))
        })?;
        let by_row = linalg::from_fn(count, width, |row, column| {
            parts[row % tasks].1[row / tasks * width + column]
        });
        let by_failure =
            parts.into_iter().map(|part| part.0).reduce(|a, b| a + b).expect("there is a task");
        Ok((by_failure.resize_vertically(failures.len(), 0.0), by_row))
    }

    fn plain_coefficients(&self, row: usize, out: &mut [Lanes]) {
        simd::dispatch(inline!(|| self.coefficients(row, out, |_, _, _| 1.0)));
    }

    /// For each failure the sum of its terms, and for each later row that of its terms times the
    /// failures' `weights`.
    pub fn sums(&self, weights: &[f64]) -> Result<(Matrix, Matrix)> {
        self.sweep(weights, |row, out| self.plain_coefficients(row, out))
    }

    /// Takes from `out` what `sums` gives for one later row.
    pub fn subtract_row(
        &self,
        row: usize,
        weights: &[f64],
        scratch: &mut Vec<Lanes>,
        out: &mut [f64],
    ) {
        scratch.resize(self.pairs.lengths[row], [0.0; LANES]);
        self.plain_coefficients(row, scratch);
        simd::dispatch(inline!(|| {
            for (column, out) in out.iter_mut().enumerate() {
                *out -= self.column_sum((row, column), scratch, weights, |_, _| ());
            }
        }));
    }

    /// Minus the derivative of the sum of all terms, each times `own[i] + shared[i] * later[j]`.
    pub fn jacobian(&self, own: &[f64], shared: &[f64], later: &[f64]) -> Result<Matrix> {
        let (by_failure, by_row) = self.sweep(&self.pairs.by_failure(|_| 1.0), |row, out| {
            simd::dispatch(inline!(|| {
                let (own, shared, later) =
                    (vectors(own, out.len()), vectors(shared, out.len()), later[row]);
                self.coefficients(
                    row,
                    out,
                    inline!(|vector, lane, left| {
                        left * (own[vector][lane] + shared[vector][lane] * later)
                    }),
                );
            }));
        })?;
        let OrderedPairs { x, failures, .. } = self.pairs;
        let jacobian =
            linalg::cross(&linalg::take(x, failures), &by_failure) - linalg::cross(x, &by_row);
        Ok((jacobian.transpose() + jacobian) / 2.0)
    }
}
