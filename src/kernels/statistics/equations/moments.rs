//! The estimate from more equations than parameters.

use super::derivatives;
use super::function::RowsAt;
use super::newton::{self, Iterate};
use crate::kernels::error::{Result, Status, refuse};
use crate::kernels::likelihood::descent::{Descent, Equation, Point, side_by_side};
use crate::kernels::likelihood::profile::{dependent_equations, require_units};
use crate::kernels::numeric::Vec;
use crate::kernels::numeric::linalg::{self, Matrix, Vector};

/// The tolerance on the ratio. The error in standard errors is about its square root.
const TOLERANCE: f64 = 1e-19;

/// An equation with fourth-order derivatives, which locating a minimum accurately needs.
struct Exact<'a> {
    f: RowsAt<'a>,
    steps: &'a [f64],
}

impl Equation for Exact<'_> {
    fn rows(&self, theta: &[f64]) -> Result<Option<Matrix>> {
        (self.f)(theta)
    }

    fn step(&self, parameter: usize) -> f64 {
        self.steps[parameter]
    }

    fn jacobian(&self, theta: &[f64], weights: &[f64], free: &[usize]) -> Result<Option<Matrix>> {
        side_by_side(free, |k| {
            let partials = derivatives::derivative(self.f, theta, k, self.steps[k])?;
            Ok(partials.map(|partials| linalg::weighted_totals(&partials, weights)))
        })
    }
}

/// The generalized method of moments. The first round weights each equation by its size alone, and
/// two more with estimated weights remove the dependence on the start.
pub fn gmm(f: RowsAt, mut iterate: Iterate) -> Result<Iterate> {
    for round in 0..3 {
        let Some(rows) = f(iterate.theta.as_slice())? else { break };
        require_units(rows.nrows(), rows.ncols())?;
        let weighting = if round == 0 {
            Matrix::from_diagonal(
                &linalg::norms(&rows).map(|size| if size > 0.0 { 1.0 / size } else { 1.0 }),
            )
        } else {
            let (whitening, true) = linalg::whitening(&rows, None)? else {
                return dependent_equations();
            };
            whitening
        };
        iterate = newton::solve(f, iterate, Some(&weighting))?;
    }
    Ok(iterate)
}

/// The least ratio, reached from `iterate`.
pub fn least_ratio(f: RowsAt, iterate: &Iterate) -> Result<Point> {
    let (equation, all) =
        (Exact { f, steps: &iterate.steps }, Vec::from_iter(0..iterate.theta.len()));
    let descent =
        Descent { equation: &equation, adjusted: false, free: &all, scales: &iterate.scales };
    match descent.at(iterate.theta.clone(), None)? {
        Some(start) => descent.finite_minimum(start, TOLERANCE),
        None => refuse(
            Status::OutsideHull,
            "the equations contradict the data: no weighting of the units solves them all at the GMM estimate",
        ),
    }
}

/// The rows of the square system that the parameters and the multiplier solve together, which are
/// the derivatives of log(1 + lambda'g). With them, refits need no minimisation.
pub fn saddle(f: RowsAt, steps: &[f64], point: &[f64]) -> Result<Option<Matrix>> {
    let (theta, multiplier) = point.split_at(steps.len());

    let Some(rows) = f(theta)? else { return Ok(None) };
    let divisors = linalg::apply(&rows, multiplier).add_scalar(1.0);
    if !divisors.iter().all(|&divisor| divisor > 0.0) {
        return Ok(None);
    }
    let Some(partials) = derivatives::derivatives(f, theta, steps)? else { return Ok(None) };
    let mut values = Vec::with_capacity(rows.nrows() * point.len());
    let mut push =
        |column: &[f64]| values.extend(column.iter().zip(divisors.as_slice()).map(|(a, b)| a / b));
    partials.iter().for_each(|partials| push(linalg::apply(partials, multiplier).as_slice()));
    linalg::columns(&rows).for_each(push);
    Ok(Some(linalg::from_vec(rows.nrows(), point.len(), values)))
}

/// `iterate` with the multiplier appended, as the root of `saddle`. `rows` are those at `iterate`.
pub fn saddle_point(iterate: &Iterate, multiplier: &Vector, rows: &Matrix) -> Result<Iterate> {
    let count = (rows.nrows() as f64).sqrt();
    let scales = linalg::norms(&linalg::whitening(rows, None)?.0.transpose()) * count;
    // A step must keep every 1 + lambda'g positive, so it follows the largest row.
    let step = |column: &[f64]| {
        derivatives::step_for(1.0 / column.iter().fold(0.0, |most, value| value.abs().max(most)))
    };
    let join = |first: &Vector, second: &Vector| {
        Vector::from_vec(Vec::joined(&[first.as_slice(), second.as_slice()]).into_std())
    };
    Ok(Iterate {
        theta: join(&iterate.theta, multiplier),
        scales: join(&iterate.scales, &scales),
        steps: iterate.steps.iter().copied().chain(linalg::columns(rows).map(step)).collect(),
    })
}
