//! The local maximum of the sum of the user's log densities.

use std::sync::Arc;

use super::derivatives;
use super::function::{Function, RowsAt};
use super::linearization::Linearization;
use super::newton::{self, Iterate, MOST_HALVINGS, MOST_STEPS};
use super::refits::Refits;
use crate::kernels::error::contain;
use crate::kernels::numeric::linalg::{self, Matrix, Vector};
use crate::kernels::statistic::prelude::*;

/// The ascent hands over to Newton's method on the score once its steps are this short.
const NEAR: f64 = 1e-3;
/// An eigenvalue of the standardized information below this is the error of its differences.
const LEAST_INFORMATION: f64 = 1e-8;
const NO_MAXIMUM: &str = "the log-likelihood has no maximum with positive definite information: \
    the maximum is on a boundary, the parameters are not identified, or the search did not \
    converge and needs another `start`";

pub struct MaximumLikelihood {
    pub logpdf: Arc<dyn UserFunction>,
    pub start: Vec<f64>,
}

impl Statistic for MaximumLikelihood {
    fn tags(&self) -> Tags {
        Tags { minimum_rows: self.start.len() + 2, calls_python: true, ..Tags::DEFAULT }
    }

    fn prepare<'a>(&self, data: Data<'a>, _: &Design) -> Result<Box<dyn Fitted + 'a>> {
        let function = Function::new(self.logpdf.clone(), data, &self.start, "logpdf")?;
        let logpdf = |theta: &[f64]| function.at(theta);
        // A density's formula often stays finite, and is unbounded, for a negative shape or scale.
        let with_signs_kept = |theta: &[f64]| {
            let crosses = theta.iter().zip(&self.start).any(|(value, start)| value * start < 0.0);
            if crosses { Ok(None) } else { logpdf(theta) }
        };
        let linear = match contain(maximise(&logpdf, Iterate::start(&self.start)))? {
            Ok(linear) => linear,
            Err(_) => maximise(&logpdf, ascend(&with_signs_kept, Iterate::start(&self.start))?)?,
        };
        let log_likelihood = total(&logpdf, &linear.iterate.theta)?;
        Ok(Box::new(MleFit { function, linear, log_likelihood }))
    }
}

fn total(logpdf: RowsAt, theta: &Vector) -> Result<f64> {
    Ok(logpdf(theta.as_slice())?.map_or(f64::NEG_INFINITY, |rows| linalg::totals(&rows)[0]))
}

fn side_by_side(columns: &[Matrix]) -> Matrix {
    linalg::from_columns(columns.iter().map(Matrix::as_slice))
}

fn scores(logpdf: RowsAt, steps: &[f64], theta: &[f64]) -> Result<Option<Matrix>> {
    Ok(derivatives::derivatives(logpdf, theta, steps)?.map(|partials| side_by_side(&partials)))
}

/// The eigenvalues of minus a Hessian that is scaled to a unit diagonal, and as columns the changes
/// of the parameters that they belong to.
fn information_axes(hessian: &Matrix, steps: &[f64]) -> Option<(Vector, Matrix)> {
    let size = |k: usize| hessian[(k, k)].abs().sqrt();
    let units =
        Vector::from_fn(steps.len(), |k, _| if size(k) > 0.0 { 1.0 / size(k) } else { steps[k] });
    let entry = |i, j| -(hessian[(i, j)] + hessian[(j, i)]) / 2.0 * units[i] * units[j];
    let scaled = linalg::from_fn(steps.len(), steps.len(), entry);
    let is_finite = scaled.iter().all(|entry| entry.is_finite());
    let eigen = is_finite.then(|| scaled.try_symmetric_eigen(f64::EPSILON, 100_000))??;
    Some((eigen.eigenvalues, Matrix::from_diagonal(&units) * eigen.eigenvectors))
}

/// Newton steps with the curvature made negative, as long as the log-likelihood rises by them.
fn ascend(logpdf: RowsAt, mut iterate: Iterate) -> Result<Iterate> {
    let Some(shape) = logpdf(iterate.theta.as_slice())?.map(|rows| rows.shape()) else {
        return Ok(iterate);
    };
    let mut highest = total(logpdf, &iterate.theta)?;
    for _ in 0..MOST_STEPS {
        let theta = iterate.theta.as_slice();
        let rows = side_by_side(&derivatives::tuned(logpdf, theta, &mut iterate.steps, shape)?);
        let f = |theta: &[f64]| scores(logpdf, &iterate.steps, theta);
        let Some(partials) = derivatives::derivatives(&f, theta, &iterate.steps)? else { break };
        let Some((values, axes)) =
            information_axes(&derivatives::jacobian(&partials), &iterate.steps)
        else {
            break;
        };
        let inverses = values.iter().map(|value| 1.0 / value.abs().max(LEAST_INFORMATION));
        let inverse_information = linalg::scale_columns(axes.clone(), inverses) * axes.transpose();
        iterate.measure(&rows, &inverse_information);
        let step = inverse_information * linalg::totals(&rows);
        if values.min() > 0.0 && iterate.is_within(&step, NEAR) {
            break;
        }
        let (mut length, mut best) = (1.0, None);
        for _ in 0..MOST_HALVINGS {
            let theta = &iterate.theta + &step * length;
            let reached = total(logpdf, &theta)?;
            if reached > highest {
                (highest, best) = (reached, Some(theta));
                if length < 1.0 {
                    break;
                }
                length *= 2.0;
            } else if best.is_some() || theta == iterate.theta {
                break;
            } else {
                length /= 2.0;
            }
        }
        let Some(higher) = best else { break };
        iterate.theta = higher;
    }
    Ok(iterate)
}

/// The scores linearized at the maximum that is reached from `start`.
fn maximise(logpdf: RowsAt, start: Iterate) -> Result<Linearization> {
    let no_maximum = || refuse(Status::NotConverged, NO_MAXIMUM);
    let mut near = ascend(logpdf, start)?.with_fresh_steps();
    let Some(rows) = logpdf(near.theta.as_slice())? else { return no_maximum() };
    derivatives::tuned(logpdf, near.theta.as_slice(), &mut near.steps, rows.shape())?;
    let steps = near.steps.clone();
    let f = |theta: &[f64]| scores(logpdf, &steps, theta);
    let Ok(root) = contain(newton::solve(&f, near, None))? else { return no_maximum() };
    match Linearization::new(&f, Iterate { steps: steps.clone(), ..root })? {
        Some(linear) if is_maximum(logpdf, &linear)? => Ok(linear),
        _ => no_maximum(),
    }
}

/// Whether the information is positive definite, and the log-likelihood falls as it predicts. The
/// second test catches a plateau, as for separated classes, where derivatives are rounding error.
fn is_maximum(logpdf: RowsAt, linear: &Linearization) -> Result<bool> {
    let Linearization { iterate, rows: scores, jacobian, .. } = linear;
    let (Some((values, axes)), Some(top)) =
        (information_axes(jacobian, &iterate.steps), logpdf(iterate.theta.as_slice())?)
    else {
        return Ok(false);
    };
    let errors = linalg::norms(&linalg::product(scores, &axes)).component_div(&values);
    for ((axis, &value), error) in axes.column_iter().zip(&values).zip(&errors) {
        for length in [-0.1 * error, 0.1 * error] {
            let rows = logpdf((&iterate.theta + axis * length).as_slice())?;
            let fall = rows.map_or(f64::INFINITY, |rows| linalg::totals(&(&top - rows))[0]);
            if !(value > LEAST_INFORMATION && fall > value * length * length / 40.0) {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

struct MleFit<'a> {
    function: Function<'a>,
    linear: Linearization,
    log_likelihood: f64,
}

impl MleFit<'_> {
    fn on_refits<T>(&self, work: impl FnOnce(&Refits) -> Result<T>) -> Result<T> {
        let (iterate, logpdf) = (&self.linear.iterate, |theta: &[f64]| self.function.at(theta));
        let solve_afresh = |kept: &[usize]| {
            let logpdf = |theta: &[f64]| Ok(logpdf(theta)?.map(|rows| linalg::take(&rows, kept)));
            Ok(maximise(&logpdf, iterate.clone())?.iterate.theta)
        };
        work(&Refits {
            system: &|theta| scores(&logpdf, &iterate.steps, theta),
            linear: &self.linear,
            solve_afresh: &solve_afresh,
            components: &Vec::from_iter(0..iterate.theta.len()),
            singular: NO_MAXIMUM,
        })
    }
}

impl Fitted for MleFit<'_> {
    fn estimate(&self, rows: Rows, out: &mut [f64]) -> Result<()> {
        if let Some(counts) = rows.unweighted()? {
            return self.on_refits(|refits| refits.estimate(counts, out));
        }
        out.copy_from_slice(self.linear.iterate.theta.as_slice());
        Ok(())
    }

    fn deletions(&self, design: &Design, _: &[f64], out: &mut [f64]) -> Result<Tolerance> {
        self.on_refits(|refits| refits.deletions(design, out))
    }

    fn info(&self, _: &Design) -> FitInfo {
        let Linearization { rows, jacobian, .. } = &self.linear;
        let information = (jacobian + jacobian.transpose()) / -2.0;
        let extras = vec![
            ("log_likelihood", vec![self.log_likelihood]),
            ("scores", Vec::from(rows.as_slice())),
            ("information", Vec::from(information.as_slice())),
        ];
        FitInfo { extras, ..FitInfo::default() }
    }
}
