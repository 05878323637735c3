//! Logistic regression by Newton's method, on a few standardized columns.

use nalgebra::{Cholesky, Dyn};

use crate::kernels::error::Result;
use crate::kernels::numeric::linalg::{self, Matrix, Vector, dot};
use crate::kernels::numeric::{Summary, Vec, parallel};

const MOST_STEPS: usize = 30;
const ROWS_PER_TASK: usize = 4096;

/// A one and the standardized predictors, row after row.
pub struct Predictors {
    entries: Vec<f64>,
    pub width: usize,
}

pub struct Logistic {
    pub coefficients: Vector,
    pub information: Matrix,
}

pub enum Failure {
    Collinear,
    Separated,
}

impl Predictors {
    pub fn new(columns: &[&[f64]]) -> Self {
        let width = columns.len() + 1;
        let mut entries = vec![1.0; columns[0].len() * width];
        for (index, &column) in columns.iter().enumerate() {
            let summary = Summary::of(column.into()).expect("the values are finite");
            let unit = if summary.m2 > 0.0 { summary.m2.sqrt().recip() } else { 0.0 };
            let slots = entries[index + 1..].iter_mut().step_by(width);
            slots.zip(column).for_each(|(slot, &value)| *slot = summary.standardize(value) * unit);
        }
        Self { entries, width }
    }

    #[inline]
    pub fn row(&self, row: usize) -> &[f64] {
        &self.entries[row * self.width..][..self.width]
    }

    #[inline]
    pub fn probability(&self, row: usize, coefficients: &Vector) -> f64 {
        1.0 / (1.0 + (-dot(self.row(row), coefficients.as_slice())).exp())
    }

    /// `observation(row)` gives the row's response and how many times it counts.
    pub fn fit(
        &self,
        mut coefficients: Vector,
        observation: impl Fn(usize) -> (f64, f64) + Sync,
    ) -> Result<std::result::Result<Logistic, Failure>> {
        let (width, count) = (self.width, self.entries.len() / self.width);
        for step in 0..MOST_STEPS {
            let cost = count.min(ROWS_PER_TASK) * (10 + width * width);
            let parts = parallel::try_map(parallel::ranges(count, ROWS_PER_TASK), cost, |rows| {
                let mut sums = vec![0.0; width * (width + 1)];
                for row in rows {
                    if row % 64 == 0 {
                        parallel::check()?;
                    }
                    let (response, copies) = observation(row);
                    if copies > 0.0 {
                        let fitted = self.probability(row, &coefficients);
                        self.add_terms(row, response, fitted, copies, &mut sums);
                    }
                }
                Ok(sums)
            })?;
            let add = |mut total: Vec<f64>, part: Vec<f64>| {
                linalg::add_scaled(&mut total, 1.0, &part);
                total
            };
            let sums = parts.into_iter().reduce(add).expect("there is a row");
            let (score, information) = self.unpack(sums.as_slice());
            let Some(cholesky) = decompose(information.clone()) else {
                return Ok(Err(if step == 0 { Failure::Collinear } else { Failure::Separated }));
            };
            let change = cholesky.solve(&score);
            if score.dot(&change) < 1e-20 {
                return Ok(Ok(Logistic { coefficients, information }));
            }
            coefficients += change;
        }
        Ok(Err(Failure::Separated))
    }

    /// Adds copies of a row's score and information to `sums`, laid out as `unpack` reads them.
    #[inline]
    pub fn add_terms(&self, row: usize, response: f64, fitted: f64, copies: f64, sums: &mut [f64]) {
        let (z, curvature) = (self.row(row), copies * fitted * (1.0 - fitted));
        let factors =
            std::iter::once(copies * (response - fitted)).chain(z.iter().map(|z| z * curvature));
        for (sums, factor) in sums.chunks_exact_mut(self.width).zip(factors) {
            sums.iter_mut().zip(z).for_each(|(sum, z)| *sum += factor * z);
        }
    }

    pub fn unpack(&self, sums: &[f64]) -> (Vector, Matrix) {
        let (score, information) = sums[..self.width * (self.width + 1)].split_at(self.width);
        (
            Vector::from_column_slice(score),
            linalg::from_vec(self.width, self.width, information.into()),
        )
    }
}

/// `None` if the matrix is singular to rounding.
pub fn decompose(information: Matrix) -> Option<Cholesky<f64, Dyn>> {
    let least = 1e-6 * information.diagonal().max().sqrt();
    linalg::cholesky(information, |pivot| pivot > least)
}
