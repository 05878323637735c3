//! What the regressions on censored times share. Each is the root of a mean U over the ordered pairs
//! of rows, which is the gradient of a convex function.

use std::sync::OnceLock;

use super::basis::Basis;
use super::check_events;
use crate::kernels::design::Units;
use crate::kernels::likelihood::descent::{Equation, central_jacobian};
use crate::kernels::likelihood::equation::Likelihood;
use crate::kernels::likelihood::profile::{ProfileCache, Profiled, get_or_try_init};
use crate::kernels::numeric::linalg::{self, Matrix, Vector};
use crate::kernels::statistic::prelude::*;

const MOST_STEPS: usize = 200;
const MOST_HALVINGS: usize = 50;
/// The tolerance on a Newton step, in units of the model's reach. That last step is still taken.
const TOLERANCE: f64 = 1e-8;
/// The derivative's least eigenvalue times the reach, below which it is rounding.
const SINGULAR: f64 = 1e-11;

/// A model on whitened predictors, with coefficients to match.
pub trait Model: Send + Sync {
    /// About the change of a coefficient over which the term of a pair stays linear.
    fn reach(&self) -> f64;

    /// About how many nanoseconds `rows` takes.
    fn cost(&self) -> usize;

    /// U and its derivative.
    fn score(&self, beta: &Vector) -> Result<(Vector, Matrix)>;

    /// The root for these counts of the rows, searched from a nearby `start`.
    fn refit(&self, counts: &[u32], start: &Vector) -> Result<Vector>;

    /// The pseudo-values of U, a row for each unit.
    fn rows(&self, beta: &Vector, design: &Design) -> Result<Matrix>;

    /// The derivative of their weighted sum, where the units are single rows.
    fn jacobian(&self, beta: &Vector, weights: &[f64]) -> Result<Matrix>;

    /// As `Equation::minima_spacing`.
    fn minima_spacing(&self) -> f64 {
        0.0
    }

    /// The model that a test of all coefficients uses, if not this one.
    fn for_joint_tests(&self) -> Option<&dyn Model> {
        None
    }

    fn frozen(&self) -> Option<Box<dyn Statistic>> {
        None
    }

    fn info(&self) -> FitInfo {
        FitInfo::default()
    }
}

/// The arguments, checked.
pub struct Sample {
    pub times: Vec<f64>,
    pub events: Vec<f64>,
    /// Whitened.
    pub x: Matrix,
    pub basis: Basis,
}

impl Sample {
    pub fn new(data: Data) -> Result<Self> {
        let [times, events, x] = arrays(data);
        check_events(&events.values)?;
        let (width, failures) = (x.columns().len(), events.values.iter().sum::<f64>() as usize);
        if width == 0 {
            return refuse(Status::Undefined, "`X` has no columns");
        }
        if failures < width + 2 {
            let needed = width + 2;
            let message = format!(
                "too few events: {width} coefficients need at least {needed}, and there are {failures}"
            );
            return refuse(Status::TooFewEvents, message);
        }
        let x = linalg::from_vec(x.rows, width, x.values.into());
        let (basis, x) =
            Basis::new(x, " (the model has no intercept, and the origin of `X` does not matter)")?;
        Ok(Self { times: times.values.into(), events: events.values.into(), x, basis })
    }
}

/// The inverse of a derivative of U, unless that is singular.
pub fn inverse(derivative: Matrix, reach: f64) -> Option<Matrix> {
    let floor = linalg::identity(derivative.nrows(), derivative.nrows()) * (SINGULAR / reach);
    let factor = |matrix| linalg::cholesky(matrix, |_| true);
    factor(&derivative - floor).and(factor(derivative)).map(linalg::inverse)
}

pub enum Search {
    Root(Vector),
    /// The derivative is singular at the start.
    SingularStart,
    /// The steps lead to where it is singular, or on without end.
    SingularEnd,
}

/// Damped Newton steps. Along a step the convex function has fallen if its slope is still negative,
/// so it need never be computed.
pub fn newton(model: &impl Model, mut beta: Vector) -> Result<Search> {
    let reach = model.reach();
    let (mut score, derivative) = model.score(&beta)?;
    let Some(mut inverse_jacobian) = inverse(derivative, reach) else {
        return Ok(Search::SingularStart);
    };
    'steps: for _ in 0..MOST_STEPS {
        let step = -(&inverse_jacobian * &score);
        if step.amax() <= TOLERANCE * reach + 16.0 * f64::EPSILON * beta.amax() {
            return Ok(Search::Root(beta + step));
        }
        let mut was_singular = false;
        for halving in 0..MOST_HALVINGS {
            parallel::check()?;
            let next = &beta + &step * 0.5f64.powi(halving as i32);
            let (there, derivative) = model.score(&next)?;
            let is_much_nearer =
                there.dot(&(&inverse_jacobian * &there)) <= -0.25 * score.dot(&step);
            if there.dot(&step) <= 0.0 || is_much_nearer {
                match inverse(derivative, reach) {
                    Some(inverse) => {
                        (beta, score, inverse_jacobian) = (next, there, inverse);
                        continue 'steps;
                    }
                    // Still falling, but the derivative is singular even after a short step.
                    None if was_singular && halving > 8 => return Ok(Search::SingularEnd),
                    None => was_singular = true,
                }
            }
        }
        break;
    }
    refuse(Status::NotConverged, "the coefficients did not converge")
}

/// A row for each unit, of the pseudo-values of a mean over ordered pairs. `rest` has a row for each
/// unit too: the sum over the pairs that its deletion leaves.
pub fn pseudo_values(design: &Design, total: &Vector, mut rest: Matrix) -> Result<Matrix> {
    let (rows, pv_scale) = (design.row_count(), design.pseudo_value_scale());
    let pairs = |rows: usize| rows as f64 * (rows as f64 - 1.0);
    let factor = |unit: usize| {
        let mut left = rows;
        design.for_each_row(unit, |_| left -= 1);
        match left {
            0 | 1 => refuse(Status::TooFewRows, "no pair of rows remains")
                .map_err(|error| error.without(unit)),
            _ => Ok(design.remainder_scale(unit) / pairs(left)),
        }
    };
    let factors: Vec<f64> = (0..rest.nrows()).map(factor).collect::<Result<_>>()?;
    for (values, total) in linalg::columns_mut(&mut rest).zip(total) {
        let whole = (pv_scale + 1.0) * total / pairs(rows);
        for (value, factor) in values.iter_mut().zip(&factors) {
            *value = whole - factor * *value;
        }
    }
    Ok(rest)
}

pub struct Regression<M> {
    model: M,
    basis: Basis,
    beta: Vector,
    bread: OnceLock<Matrix>,
    cache: ProfileCache,
}

impl<M: Model> Regression<M> {
    pub fn new(model: M, basis: Basis, beta: Vector) -> Self {
        Self { model, basis, beta, bread: OnceLock::new(), cache: ProfileCache::default() }
    }
}

impl<M: Model> Fitted for Regression<M> {
    fn estimate(&self, rows: Rows, out: &mut [f64]) -> Result<()> {
        let refit =
            rows.unweighted()?.map(|counts| self.model.refit(counts, &self.beta)).transpose()?;
        out.copy_from_slice(
            (&self.basis.restoring * refit.as_ref().unwrap_or(&self.beta)).as_slice(),
        );
        Ok(())
    }

    /// One Newton step for each unit.
    fn deletions(&self, design: &Design, _: &[f64], out: &mut [f64]) -> Result<Tolerance> {
        let bread = get_or_try_init(&self.bread, || {
            match inverse(self.model.score(&self.beta)?.1, self.model.reach()) {
                Some(inverse) => Ok(-(&self.basis.restoring * inverse).transpose()),
                None => refuse(
                    Status::Singular,
                    "the derivative of the estimating function is singular",
                ),
            }
        })?;
        out.copy_from_slice(
            linalg::product(&self.model.rows(&self.beta, design)?, bread).as_slice(),
        );
        Ok(Tolerance::COPIED)
    }

    fn frozen(&self) -> Option<Box<dyn Statistic>> {
        self.model.frozen()
    }

    fn likelihood<'a>(&'a self, design: &'a Design) -> Result<Box<dyn Likelihood + 'a>> {
        let equation = |model| Jackknifed { model, basis: &self.basis, design };
        Ok(Box::new(Profiled {
            equation: equation(&self.model),
            estimate: &self.basis.restoring * &self.beta,
            components: (0..self.beta.len()).collect(),
            cache: &self.cache,
            correct_by_rows: false,
            joint_equation: self.model.for_joint_tests().map(equation),
        }))
    }

    fn info(&self, _: &Design) -> FitInfo {
        self.model.info()
    }
}

/// The pseudo-values of U as an equation in the user's own coefficients.
struct Jackknifed<'a> {
    model: &'a dyn Model,
    basis: &'a Basis,
    design: &'a Design,
}

impl Jackknifed<'_> {
    fn whitened(&self, theta: &[f64]) -> Vector {
        &self.basis.whitening * Vector::from_column_slice(theta)
    }
}

impl Equation for Jackknifed<'_> {
    fn rows(&self, theta: &[f64]) -> Result<Option<Matrix>> {
        let beta = self.whitened(theta);
        // Beyond this the times are lost in the linear predictor's rounding error.
        let is_near = beta.iter().all(|value| value.abs() < 1e14 * self.model.reach());
        is_near.then(|| self.model.rows(&beta, self.design)).transpose()
    }

    fn step(&self, parameter: usize) -> f64 {
        1e-5 * self.model.reach() / self.basis.whitening.column(parameter).amax()
    }

    fn jacobian(&self, theta: &[f64], weights: &[f64], free: &[usize]) -> Result<Option<Matrix>> {
        if !matches!(self.design.units, Units::Rows) {
            return central_jacobian(self, theta, weights, free);
        }
        let jacobian = self.model.jacobian(&self.whitened(theta), weights)?;
        Ok(Some(jacobian * self.basis.whitening.select_columns(free)))
    }

    fn minima_spacing(&self) -> f64 {
        self.model.minima_spacing()
    }

    fn cost(&self) -> usize {
        self.model.cost()
    }
}
