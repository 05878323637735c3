//! Minimises the ratio of an estimating equation over some of its parameters.
//!
//! The first step is Gauss-Newton's. Far from the estimate that misjudges the curvature, so BFGS
//! updates correct it from there on.

use super::adjustment;
use super::vector::{self, Maximum};
use crate::kernels::error::{Result, Status, refuse};
use crate::kernels::numeric::linalg::{self, Matrix, Vector};
use crate::kernels::numeric::{Vec, parallel};

const MOST_STEPS: usize = 500;
const MOST_HALVINGS: usize = 60;
/// The rounding error of a ratio, as a share of it or of 1.
const ROUNDING: f64 = 1e-12;
/// Local minima that are fewer standard errors apart than this have almost the same ratio.
const LEAST_SPACING: f64 = 0.01;
/// A minimum that is this many scales from its start has run off to infinity.
const RUNAWAY: f64 = 1e3;
/// A ratio this small is zero.
const NEGLIGIBLE: f64 = 1e-20;

/// Rows that depend on a parameter, and have mean zero at its true value.
pub trait Equation: Sync {
    /// A finite row for each unit, or `None` outside the parameter space.
    fn rows(&self, theta: &[f64]) -> Result<Option<Matrix>>;

    /// A change of this parameter over which the rows are close to linear.
    fn step(&self, parameter: usize) -> f64;

    /// The derivatives of the rows' weighted sum, with a column for each `free` parameter.
    fn jacobian(&self, theta: &[f64], weights: &[f64], free: &[usize]) -> Result<Option<Matrix>> {
        central_jacobian(self, theta, weights, free)
    }

    /// If the rows have kinks: how many standard errors apart the ratio's local minima may lie.
    fn minima_spacing(&self) -> f64 {
        0.0
    }

    /// About how many nanoseconds `rows` takes.
    fn cost(&self) -> usize {
        0
    }
}

/// `Equation::jacobian` by central differences. Their error enters a minimum only as its square.
pub fn central_jacobian(
    equation: &(impl Equation + ?Sized),
    theta: &[f64],
    weights: &[f64],
    free: &[usize],
) -> Result<Option<Matrix>> {
    let column = |parameter: usize| {
        let mut step = equation.step(parameter);
        for _ in 0..MOST_HALVINGS / 2 {
            let (mut above, mut below) = (Vec::from(theta), Vec::from(theta));
            above[parameter] += step;
            below[parameter] -= step;
            let width = above[parameter] - below[parameter];
            if width == 0.0 {
                step = 4.0 * f64::EPSILON * theta[parameter].abs();
                continue;
            }
            if let (Some(above), Some(below)) = (equation.rows(&above)?, equation.rows(&below)?) {
                return Ok(Some(linalg::weighted_totals(&(above - below), weights) / width));
            }
            step /= 2.0;
        }
        Ok(None)
    };
    side_by_side(free, column)
}

/// The matrix with a column for each parameter, unless one of them has none.
pub fn side_by_side(
    parameters: &[usize],
    column: impl Fn(usize) -> Result<Option<Vector>>,
) -> Result<Option<Matrix>> {
    let columns: Option<Vec<_>> = parameters.iter().map(|&k| column(k)).collect::<Result<_>>()?;
    Ok(columns.map(|columns| Matrix::from_columns(&columns)))
}

/// A parameter value whose ratio is finite.
pub struct Point {
    pub theta: Vector,
    pub maximum: Maximum,
    pub multiplier: Vector,
    /// The equation's rows, and then the adjusting row if there is one.
    rows: Matrix,
}

#[derive(Clone, Copy)]
pub struct Descent<'a> {
    pub equation: &'a dyn Equation,
    pub adjusted: bool,
    pub free: &'a [usize],
    /// A typical change of every parameter, which keeps the arithmetic free of their units.
    pub scales: &'a Vector,
}

impl Descent<'_> {
    /// `None` where the ratio is infinite. `hint` is the multiplier of a point nearby.
    pub fn at(&self, theta: Vector, hint: Option<&Vector>) -> Result<Option<Point>> {
        parallel::check()?;
        if !theta.iter().all(|value| value.is_finite()) {
            return Ok(None);
        }
        let Some(mut rows) = self.equation.rows(theta.as_slice())? else { return Ok(None) };
        if self.adjusted {
            let units = rows.nrows();
            let extra = linalg::totals(&rows) * (-adjustment(units as f64) / units as f64);
            rows = rows.insert_row(units, 0.0);
            rows.set_row(units, &extra.transpose());
        }
        let columns = linalg::scaled_columns(&rows);
        let scales = Vector::from_iterator(columns.len(), columns.iter().map(|c| c.scale));
        let hint = hint.map(|hint| hint.component_div(&scales)).filter(|h| h.norm().is_normal());
        let found = vector::maximise(columns, rows.nrows(), hint)?;
        Ok(found.map(|(maximum, multiplier)| Point {
            theta,
            maximum,
            multiplier: multiplier.component_mul(&scales),
            rows,
        }))
    }

    /// The local minimum, to within about `tolerance` of the ratio or of 1.
    pub fn minimum(&self, start: Point, tolerance: f64) -> Result<Point> {
        match self.descend(start, tolerance)? {
            (point, true) => Ok(point),
            _ => refuse(
                Status::NotConverged,
                "the minimum of the ratio over the parameters did not converge",
            ),
        }
    }

    /// As `minimum`, but refuses a ratio that keeps falling as the parameters grow without bound.
    pub fn finite_minimum(&self, start: Point, tolerance: f64) -> Result<Point> {
        let from = start.theta.clone();
        let least = self.minimum(start, tolerance)?;
        if (&least.theta - from).component_div(self.scales).amax() > RUNAWAY {
            return refuse(
                Status::NotIdentified,
                "the ratio keeps falling as the parameters grow, so they are too weakly identified to have a finite estimate",
            );
        }
        Ok(least)
    }

    /// The lowest of the local minima around this one, where kinks give the ratio several.
    pub fn lowest_nearby(&self, mut point: Point, tolerance: f64) -> Result<Point> {
        let lengths = std::iter::successors(Some(LEAST_SPACING), |length| Some(2.0 * length));
        let lengths: Vec<f64> =
            lengths.take_while(|&length| length <= self.equation.minima_spacing()).collect();
        for _ in 0..if lengths.is_empty() || self.free.is_empty() { 0 } else { MOST_HALVINGS } {
            let Some(jacobian) = self.jacobian(&point)? else { break };
            let Some(axes) = (gauss_newton(&point, &jacobian)? * 2.0).cholesky() else { break };
            let mut lowest: Option<Point> = None;
            for axis in axes.l().column_iter() {
                for length in lengths.iter().flat_map(|&length| [-length, length]) {
                    let bound = lowest.as_ref().unwrap_or(&point).maximum.ratio * (1.0 - 1e-9);
                    let other = self.beside(&point, &(axis * length))?;
                    lowest = other.filter(|other| other.maximum.ratio < bound).or(lowest);
                }
            }
            let Some(lower) = lowest else { break };
            point = self.minimum(lower, tolerance)?;
        }
        Ok(point)
    }

    /// The point at which the free parameters have moved by `shift`, in units of `scales`.
    fn beside(&self, from: &Point, shift: &Vector) -> Result<Option<Point>> {
        let mut theta = from.theta.clone();
        self.free.iter().zip(shift).for_each(|(&k, step)| theta[k] += step * self.scales[k]);
        self.at(theta, Some(&from.multiplier))
    }

    /// The lowest point found, and whether it is the minimum.
    pub fn descend(&self, mut point: Point, tolerance: f64) -> Result<(Point, bool)> {
        // The last gradient, move and inverse Hessian, unless that is to be made afresh.
        let mut last: Option<(Vector, Vector, Matrix)> = None;
        let mut last_decrement = f64::INFINITY;
        // The longest first step of the next line search. It shrinks at a kink.
        let mut radius = f64::INFINITY;
        for _ in 0..MOST_STEPS {
            let ratio = point.maximum.ratio;
            if self.free.is_empty() || ratio <= NEGLIGIBLE {
                return Ok((point, true));
            }
            let Some(jacobian) = self.jacobian(&point)? else { break };
            let gradient = 2.0 * jacobian.tr_mul(&point.multiplier);
            if gradient.amax() <= ROUNDING * ROUNDING {
                // A plateau, as where a model's terms have all saturated.
                return Ok((point, true));
            }
            let updated = last.take().and_then(|(before, moved, inverse)| {
                update(inverse, &moved, &(&gradient - before))
            });
            let is_fresh = updated.is_none();
            let inverse = updated.map_or_else(|| gauss_newton(&point, &jacobian), Ok)?;
            let direction = -(&inverse * &gradient);
            let (decrement, size) = (-gradient.dot(&direction), ratio.max(1.0));
            if !decrement.is_finite() {
                break;
            }
            // Once the decrease is lost in rounding, only the gradient shows any progress.
            let is_blind = decrement <= 100.0 * ROUNDING * size;
            let is_last =
                decrement <= tolerance * size || (is_blind && decrement >= last_decrement);
            let first = (radius / direction.norm()).min(1.0);
            let Some((next, length)) = self.search(&point, &direction, decrement, first)? else {
                if is_fresh || is_last {
                    return Ok((point, true));
                }
                continue;
            };
            let has_stalled = !is_blind && ratio - next.maximum.ratio <= 10.0 * ROUNDING * size;
            if is_last || (has_stalled && is_fresh) {
                return Ok((next, true));
            }
            radius = if length < 1.0 { 4.0 * length * direction.norm() } else { f64::INFINITY };
            last = (!has_stalled).then(|| (gradient, direction * length, inverse));
            (point, last_decrement) = (next, decrement);
        }
        Ok((point, false))
    }

    /// The derivatives of the rows, each over its 1 + lambda'g, summed and in units of `scales`.
    fn jacobian(&self, point: &Point) -> Result<Option<Matrix>> {
        let count = point.rows.nrows() as f64;
        let mut factors: Vec<f64> = point.maximum.weights.iter().map(|w| w * count).collect();
        if self.adjusted
            && let Some(extra) = factors.pop()
        {
            let share = extra * adjustment(count - 1.0) / (count - 1.0);
            factors.iter_mut().for_each(|factor| *factor -= share);
        }
        let jacobian = self.equation.jacobian(point.theta.as_slice(), &factors, self.free)?;
        Ok(jacobian.map(|jacobian| {
            linalg::scale_columns(jacobian, self.free.iter().map(|&k| self.scales[k]))
        }))
    }

    /// A line search from `length * direction`. Returns a lower point and its own `length`.
    fn search(
        &self,
        from: &Point,
        direction: &Vector,
        decrement: f64,
        mut length: f64,
    ) -> Result<Option<(Point, f64)>> {
        let go = |length: f64| self.beside(from, &(direction * length));
        let fall = |point: &Point| from.maximum.ratio - point.maximum.ratio;
        let rounding = ROUNDING * from.maximum.ratio.max(1.0);
        for halving in 0..MOST_HALVINGS {
            let found =
                go(length)?.filter(|next| fall(next) >= 1e-4 * length * decrement - rounding);
            if let Some(mut best) = found {
                // If the ratio fell almost linearly, a longer step will lower it further.
                for _ in 0..if halving == 0 { MOST_HALVINGS } else { 0 } {
                    if fall(&best) < 0.9 * length * decrement + rounding {
                        break;
                    }
                    let further = go(2.0 * length)?.filter(|next| fall(next) > fall(&best));
                    let Some(further) = further else { break };
                    (best, length) = (further, 2.0 * length);
                }
                return Ok(Some((best, length)));
            }
            length /= if halving == 0 { 2.0 } else { 4.0 };
            if length * decrement <= rounding {
                break;
            }
        }
        Ok(None)
    }
}

/// The inverse of Gauss-Newton's Hessian.
fn gauss_newton(point: &Point, jacobian: &Matrix) -> Result<Matrix> {
    let (whitening, _) = linalg::whitening(&point.rows, Some(&point.maximum.weights))?;
    let root =
        linalg::pseudo_inverse(&linalg::cross(&whitening, jacobian)).0 * point.rows.nrows() as f64;
    Ok(&root * root.transpose() / 2.0)
}

/// The BFGS update of an inverse Hessian, unless the move showed no positive curvature.
fn update(inverse: Matrix, moved: &Vector, change: &Vector) -> Option<Matrix> {
    let curvature = moved.dot(change);
    (curvature > 0.0).then(|| {
        let projection =
            linalg::identity(moved.len(), moved.len()) - moved * change.transpose() / curvature;
        &projection * inverse * projection.transpose() + moved * moved.transpose() / curvature
    })
}
