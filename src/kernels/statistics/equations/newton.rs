//! Damped Newton steps to the root of a sum of rows, or to its least weighted length.

use super::derivatives;
use super::function::RowsAt;
use crate::kernels::error::{Result, Status, refuse};
use crate::kernels::likelihood::profile::dependent_equations;
use crate::kernels::numeric::Vec;
use crate::kernels::numeric::linalg::{self, Matrix, Vector};

pub const MOST_STEPS: usize = 500;
pub const MOST_HALVINGS: usize = 200;
/// The tolerance on a step, in units of the scales.
pub const TOLERANCE: f64 = 1e-11;
/// If a step this short does not help, the search has reached the limit of rounding.
pub const ROUNDING: f64 = 1e-6;

/// A parameter value, with each parameter's scale and finite-difference step.
#[derive(Clone)]
pub struct Iterate {
    pub theta: Vector,
    /// sqrt(n) times the sandwich standard errors, which follow units and ignore offsets.
    pub scales: Vector,
    /// The steps of the finite differences.
    pub steps: Vec<f64>,
}

impl Iterate {
    pub fn start(theta: &[f64]) -> Self {
        let theta = Vector::from_column_slice(theta);
        Self { steps: Vec::new(), scales: theta.abs(), theta }.with_fresh_steps()
    }

    pub fn with_fresh_steps(self) -> Self {
        let steps = self.scales.iter().map(|&scale| derivatives::step_for(scale)).collect();
        Self { steps, ..self }
    }

    /// Sets the scales from the rows and the inverse Jacobian of their sum.
    pub fn measure(&mut self, rows: &Matrix, inverse_jacobian: &Matrix) {
        let shares = linalg::product(rows, &inverse_jacobian.transpose());
        self.scales = linalg::norms(&shares) * (rows.nrows() as f64).sqrt();
    }

    /// A change in units of the scales.
    pub fn relative(&self, change: &Vector) -> Vector {
        change.zip_map(&self.scales, |change, scale| if scale > 0.0 { change / scale } else { 0.0 })
    }

    /// Whether a change is within `tolerance` of the scales, or too small to be made.
    pub fn is_within(&self, change: &Vector, tolerance: f64) -> bool {
        let reach = &self.scales * tolerance + self.theta.abs() * f64::EPSILON;
        change.iter().zip(&reach).all(|(change, &reach)| change.abs() <= reach)
    }

    /// The inverse Jacobian of the rows' sum, and whether it has full rank. Tunes the steps.
    pub fn inverse_jacobian(
        &mut self,
        f: RowsAt,
        rows: &Matrix,
        weighting: Option<&Matrix>,
    ) -> Result<(Matrix, bool)> {
        let partials = derivatives::tuned(f, self.theta.as_slice(), &mut self.steps, rows.shape())?;
        let steps = || self.steps.iter().copied();
        let jacobian = linalg::scale_columns(derivatives::jacobian(&partials), steps());
        let (inverse, has_full_rank) = match weighting {
            None => linalg::pseudo_inverse(&jacobian),
            Some(weighting) => {
                let (inverse, has_full_rank) = linalg::pseudo_inverse(&weighting.tr_mul(&jacobian));
                (inverse * weighting.transpose(), has_full_rank)
            }
        };
        Ok((linalg::scale_columns(inverse.transpose(), steps()).transpose(), has_full_rank))
    }
}

/// The root of the rows' sum. With a `weighting`, a rough minimum of the weighted sum's length,
/// which serves only as a start for GMM.
pub fn solve(f: RowsAt, mut iterate: Iterate, weighting: Option<&Matrix>) -> Result<Iterate> {
    let Some(mut rows) = f(iterate.theta.as_slice())? else { return not_converged() };
    let (start, mut has_full_rank) = (iterate.theta.clone(), true);
    for _ in 0..MOST_STEPS {
        let inverse_jacobian;
        (inverse_jacobian, has_full_rank) = iterate.inverse_jacobian(f, &rows, weighting)?;
        iterate.measure(&rows, &inverse_jacobian);
        let total = linalg::totals(&rows);
        let step = -(&inverse_jacobian * &total);
        // For a root, the length of the next step is a measure that no choice of units affects.
        let merit = |total: &Vector| match weighting {
            None => iterate.relative(&(&inverse_jacobian * total)).norm(),
            Some(weighting) => weighting.tr_mul(total).norm(),
        };
        let is_short = iterate.is_within(&step, ROUNDING);
        let mut next = None;
        if !(iterate.is_within(&step, TOLERANCE) || (is_short && weighting.is_some())) {
            let (halvings, required) = if is_short { (1, 0.5) } else { (MOST_HALVINGS, 1e-4) };
            for length in (0..halvings).map(|halving| 0.5f64.powi(halving as i32)) {
                let theta = &iterate.theta + &step * length;
                if theta == iterate.theta {
                    break;
                }
                let bound = (1.0 - required * length) * merit(&total);
                let is_better = |rows: &Matrix| merit(&linalg::totals(rows)) < bound;
                next = f(theta.as_slice())?.filter(is_better).map(|rows| (theta, rows));
                if next.is_some() {
                    break;
                }
            }
        }
        match next {
            Some(better) => (iterate.theta, rows) = better,
            None if is_short && has_full_rank => {
                iterate.theta += step;
                return Ok(iterate);
            }
            None => break,
        }
    }
    // Rows can also look dependent where a search has diverged, so check at the start too.
    let are_dependent = |rows: &Matrix| Ok(!linalg::whitening(rows, None)?.1);
    let at_start = || f(start.as_slice())?.map_or(Ok(false), |rows| are_dependent(&rows));
    match (has_full_rank, weighting) {
        (true, Some(_)) => Ok(iterate),
        _ if are_dependent(&rows)? && at_start()? => dependent_equations(),
        (true, None) => not_converged(),
        (false, _) => not_identified(),
    }
}

fn not_converged<T>() -> Result<T> {
    refuse(
        Status::NotConverged,
        "the equations did not converge to a root: there may be none, or try another `start`",
    )
}

pub fn not_identified<T>() -> Result<T> {
    refuse(
        Status::NotIdentified,
        "the derivative of `g` has rank below the number of parameters: they are not identified, \
         `g` is a step function, there is no finite root, or the search needs another `start`",
    )
}
