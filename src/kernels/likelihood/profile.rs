//! The likelihood of any estimating equation, with the parameters that are not tested profiled out.

use std::sync::OnceLock;

use super::descent::{Descent, Equation, Point};
use super::equation::{Joint, Likelihood, crossing};
use super::vector::{Maximum, OUTSIDE};
use crate::kernels::error::{Result, Status, refuse};
use crate::kernels::numeric::linalg::{self, Matrix, Vector};
use crate::kernels::numeric::{Vec, parallel};

/// The tolerance on the predicted decrease of the ratio. The last step removes most of that.
const TOLERANCE: f64 = 1e-10;
/// Looser, because an intermediate stage only gives the next one its start.
const STAGE_TOLERANCE: f64 = 1e-4;
/// The relative difference allowed between the critical value and the ratio at an interval's end.
const AGREEMENT: f64 = 1e-7;
const MOST_STAGES: usize = 2000;
/// A stage this short, as a share of the way gone, has met the edge of the hull.
const SHORTEST_STAGE: f64 = 1e-4;

/// What all tests and intervals of one fit share, computed when first needed.
#[derive(Default)]
pub struct ProfileCache {
    sandwich: OnceLock<Sandwich>,
    /// Where the plain and the adjusted ratio are least, and their values there.
    centres: [OnceLock<(Vector, f64)>; 2],
}

/// Unlike `get_or_init`, this never blocks, so `make` may use the thread pool.
pub fn get_or_try_init<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(known) => Ok(known),
        None => make().map(|made| cell.get_or_init(|| made)),
    }
}

/// The equation linearized at the estimate, which gives the sandwich covariance.
struct Sandwich {
    rows: Matrix,
    /// A row times this is its unit's share of the estimate's error.
    bread: Matrix,
    errors: Vector,
    correlation: Matrix,
}

impl Sandwich {
    fn new(equation: &dyn Equation, estimate: &[f64]) -> Result<Self> {
        let all: Vec<usize> = (0..estimate.len()).collect();
        let Some(rows) = equation.rows(estimate)? else { return not_finite() };
        require_units(rows.nrows(), rows.ncols())?;
        let (whitening, is_independent) = linalg::whitening(&rows, None)?;
        if !is_independent {
            return dependent_equations();
        }
        let Some(jacobian) = equation.jacobian(estimate, &vec![1.0; rows.nrows()], &all)? else {
            return not_finite();
        };
        let (inverse, has_full_rank) =
            linalg::pseudo_inverse(&linalg::cross(&whitening, &jacobian));
        if !has_full_rank {
            return refuse(
                Status::NotIdentified,
                "the derivative of the equations is singular at the estimate",
            );
        }
        let root = inverse.transpose();
        let (errors, bread) = (linalg::norms(&root), -whitening * &root);
        let root = linalg::scale_columns(root, errors.iter().map(|error| 1.0 / error));
        Ok(Self { rows, bread, errors, correlation: linalg::cross(&root, &root) })
    }
}

fn not_finite<T>() -> Result<T> {
    refuse(Status::Undefined, "the equations are not finite around the estimate")
}

pub fn dependent_equations<T>() -> Result<T> {
    refuse(
        Status::Collinear,
        "the equations are linearly dependent: one is zero, or a combination of the others, in every unit",
    )
}

pub fn require_units(units: usize, equations: usize) -> Result<()> {
    if units > equations + 1 {
        return Ok(());
    }
    let needed = equations + 2;
    let message = format!(
        "too few units: {equations} equations need at least {needed} rows, clusters or blocks, not {units}"
    );
    refuse(Status::TooFewUnits, message)
}

pub struct Profiled<'a, E> {
    pub equation: E,
    pub estimate: Vector,
    /// The parameter that each component is.
    pub components: Vec<usize>,
    pub cache: &'a ProfileCache,
    /// Whether the block correction reads the equation's own rows, not the components' errors.
    pub correct_by_rows: bool,
    /// The equation to use instead when every parameter is tested at once.
    pub joint_equation: Option<E>,
}

impl<E: Equation> Profiled<'_, E> {
    fn sandwich(&self) -> Result<&Sandwich> {
        get_or_try_init(&self.cache.sandwich, || {
            Sandwich::new(&self.equation, self.estimate.as_slice())
        })
    }

    /// Where the ratio is least, and its value there. Pseudo-values correct the equation's bias, so
    /// that is near the estimate and not at it.
    pub fn centre(&self, adjusted: bool) -> Result<&(Vector, f64)> {
        get_or_try_init(&self.cache.centres[usize::from(adjusted)], || {
            let (sandwich, all) = (self.sandwich()?, Vec::from_iter(0..self.estimate.len()));
            let (equation, scales) = (&self.equation, &sandwich.errors);
            let descent = Descent { equation, adjusted, free: &all, scales };
            let Some(start) = descent.at(self.estimate.clone(), None)? else {
                return refuse(
                    Status::OutsideHull,
                    "even at the estimate, no weighting of the units solves the equations: there are too few units, or one alone decides a parameter",
                );
            };
            let least = descent.finite_minimum(start, TOLERANCE)?;
            match (sandwich.rows.ncols() > all.len(), least.maximum.ratio) {
                (true, floor) => Ok((least.theta, floor)),
                (false, ..1e-6) => Ok((least.theta, 0.0)),
                _ => refuse(
                    Status::NotConverged,
                    "the pseudo-values have mean zero nowhere near the estimate",
                ),
            }
        })
    }

    /// The path on which the `fixed` parameters move by `shift` for each unit of distance.
    fn path(&self, fixed: &[usize], shift: &Vector, adjusted: bool) -> Result<Path<'_>> {
        let (Sandwich { errors, correlation, .. }, (centre, floor)) =
            (self.sandwich()?, self.centre(adjusted)?);
        // To first order the other parameters follow their regression on the fixed ones.
        let across = correlation.select_columns(fixed);
        let (inverse, _) = linalg::pseudo_inverse(&across.select_rows(fixed));
        let tangent = across * (inverse * shift.component_div(&errors.select_rows(fixed)));
        Ok(Path {
            equation: &self.equation,
            adjusted,
            errors,
            floor: *floor,
            fixed: Vec::from(fixed),
            free: (0..centre.len()).filter(|k| !fixed.contains(k)).collect(),
            tangent: tangent.component_mul(errors),
            known: vec![(0.0, centre.clone(), None)],
        })
    }

    fn maximum(
        &self,
        equation: &E,
        components: &[usize],
        values: &[f64],
        adjusted: bool,
    ) -> Result<Maximum> {
        if !values.iter().all(|value| value.is_finite()) {
            return Ok(OUTSIDE);
        }
        let fixed: Vec<usize> =
            components.iter().map(|&component| self.components[component]).collect();
        let shift =
            Vector::from_column_slice(values) - self.centre(adjusted)?.0.select_rows(&fixed);
        let mut path = Path { equation, ..self.path(&fixed, &shift, adjusted)? };
        let found =
            path.reach(1.0, values)?.map(|point| path.descent().lowest_nearby(point, TOLERANCE));
        Ok(path.excess(found.transpose()?))
    }
}

/// The minima over the free parameters, as the fixed ones move away from the centre on a line.
struct Path<'a> {
    equation: &'a dyn Equation,
    adjusted: bool,
    errors: &'a Vector,
    floor: f64,
    fixed: Vec<usize>,
    free: Vec<usize>,
    tangent: Vector,
    /// The distances solved so far, with their parameters and multipliers. The first is the centre.
    known: Vec<(f64, Vector, Option<Vector>)>,
}

impl Path<'_> {
    fn descent(&self) -> Descent<'_> {
        let Self { equation, adjusted, errors, .. } = *self;
        Descent { equation, adjusted, free: &self.free, scales: errors }
    }

    fn excess(&self, point: Option<Point>) -> Maximum {
        point.map_or(OUTSIDE, |Point { maximum, .. }| Maximum {
            ratio: (maximum.ratio - self.floor).max(0.0),
            ..maximum
        })
    }

    /// Extrapolates a start from the two nearest solved points. `None` if its ratio is infinite.
    fn start(&self, distance: f64, values: Option<&[f64]>) -> Result<Option<Point>> {
        let mut nearest: Vec<_> = self.known.iter().collect();
        #[allow(clippy::disallowed_methods, reason = "the solved points are few")]
        nearest.sort_by(|a, b| (a.0 - distance).abs().total_cmp(&(b.0 - distance).abs()));
        let (from, theta, multiplier) = nearest[0];
        let slope = match nearest.iter().find(|other| other.0 != *from) {
            Some((other, there, _)) => (there - theta) / (other - from),
            None => self.tangent.clone(),
        };
        let mut theta = theta + slope * (distance - from);
        for (place, &k) in self.fixed.iter().enumerate() {
            let on_line = self.known[0].1[k] + distance * self.tangent[k];
            theta[k] = values.map_or(on_line, |values| values[place]);
        }
        self.descent().at(theta, multiplier.as_ref())
    }

    /// The minimum at `distance`, where the fixed parameters have these `values`. If the start is
    /// outside the hull, the minimum may still be inside, so it is approached in stages.
    fn reach(&mut self, distance: f64, values: &[f64]) -> Result<Option<Point>> {
        let behind = self.known.iter().map(|known| known.0).filter(|&known| known <= distance);
        let mut gone = behind.fold(0.0, f64::max);
        let mut stage = distance - gone;
        // A distance that moves no parameter by more than its standard error.
        let short = 1.0 / self.tangent.component_div(self.errors).amax();
        for _ in 0..MOST_STAGES {
            let is_last = stage >= distance - gone;
            let next = if is_last { distance } else { gone + stage };
            let Some(start) = self.start(next, is_last.then_some(values))? else {
                stage = (next - gone) / 2.0;
                if self.free.is_empty() || stage <= SHORTEST_STAGE * gone.max(short) {
                    return Ok(None);
                }
                continue;
            };
            let point = match is_last {
                true => self.descent().minimum(start, TOLERANCE)?,
                false => self.descent().descend(start, STAGE_TOLERANCE)?.0,
            };
            self.known.push((next, point.theta.clone(), Some(point.multiplier.clone())));
            if is_last {
                return Ok(Some(point));
            }
            (gone, stage) = (next, 2.0 * stage);
        }
        refuse(Status::NotConverged, "the profile did not converge on its way to the tested value")
    }
}

impl<E: Equation> Likelihood for Profiled<'_, E> {
    fn joint(&self, components: &[usize], values: &[f64], adjusted: bool) -> Result<Joint> {
        let stand_in =
            self.joint_equation.as_ref().filter(|_| components.len() == self.estimate.len());
        let equation = stand_in.unwrap_or(&self.equation);
        Ok((self.maximum(equation, components, values, adjusted)?, components.len()))
    }

    fn centre_and_error(&self, component: usize) -> Result<(f64, f64)> {
        let parameter = self.components[component];
        Ok((self.centre(false)?.0[parameter], self.sandwich()?.errors[parameter]))
    }

    fn influence(&self, component: usize, out: &mut [f64]) -> Result<()> {
        let Sandwich { rows, bread, .. } = self.sandwich()?;
        let bread = bread.columns(self.components[component], 1) * rows.nrows() as f64;
        out.copy_from_slice(linalg::product(rows, &bread).as_slice());
        Ok(())
    }

    fn equation_count(&self) -> Option<usize> {
        let known = self.cache.sandwich.get().filter(|_| self.correct_by_rows);
        known.map(|sandwich| sandwich.rows.ncols())
    }

    fn equation(&self, index: usize, out: &mut [f64]) -> Result<()> {
        out.copy_from_slice(linalg::column(&self.sandwich()?.rows, index));
        Ok(())
    }

    fn signed_ratio(&self, component: usize, value: f64, adjusted: bool) -> Result<f64> {
        let ratio = self.maximum(&self.equation, &[component], &[value], adjusted)?.ratio;
        let is_above = value > self.centre(adjusted)?.0[self.components[component]];
        Ok(if is_above { -ratio } else { ratio })
    }

    fn interval(&self, component: usize, critical: [f64; 2], adjusted: bool) -> Result<[f64; 2]> {
        let parameter = self.components[component];
        let (centre, error) =
            (self.centre(adjusted)?.0[parameter], self.sandwich()?.errors[parameter]);
        let cost = self.equation.cost().saturating_mul(20);
        let sides = [(-error, critical[0]), (error, critical[1])];
        let ends = parallel::try_map(sides, cost, |(shift, critical)| {
            let mut path = self.path(&[parameter], &Vector::from_element(1, shift), adjusted)?;
            let at = |distance: f64| [centre + distance * shift];
            let quick = |distance| {
                path.reach(distance, &at(distance)).map(|found| path.excess(found).ratio)
            };
            let tested = |distance| {
                Ok(self.maximum(&self.equation, &[component], &at(distance), adjusted)?.ratio)
            };
            let distance = crossing(critical, f64::INFINITY, quick)?;
            // Each solve started from the one before, and may have followed a different local
            // minimum from the one that a test finds. The interval must agree with the test.
            let agrees = self.estimate.len() == 1
                || distance.is_infinite()
                || (tested(distance)? - critical).abs() <= AGREEMENT * critical;
            Ok(at(if agrees { distance } else { crossing(critical, f64::INFINITY, tested)? })[0])
        })?;
        Ok([ends[0], ends[1]])
    }
}
