//! The parameters at which the user's equations have mean zero.

use std::sync::{Arc, OnceLock};

use super::function::{Function, RowsAt, by_unit};
use super::linearization::Linearization;
use super::newton::{self, Iterate};
use super::nuisance::Jackknifed;
use super::refits::{self, Refits};
use super::{derivatives, moments};
use crate::kernels::design::Units;
use crate::kernels::likelihood::descent::{Equation, Point};
use crate::kernels::likelihood::equation::Likelihood;
use crate::kernels::likelihood::profile::{
    ProfileCache, Profiled, dependent_equations, get_or_try_init, require_units,
};
use crate::kernels::numeric::linalg::{self, Matrix, Vector};
use crate::kernels::statistic::prelude::*;

/// How the likelihood gets rid of the nuisance parameters.
#[derive(Clone, Copy, PartialEq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum Method {
    Profile,
    Jackknife,
    OneStep,
}

#[derive(Clone)]
pub struct EstimatingEquations {
    pub g: Arc<dyn UserFunction>,
    pub start: Vec<f64>,
    pub interest: Vec<usize>,
    /// `None` if the likelihood will not be asked for.
    pub method: Option<Method>,
}

impl Statistic for EstimatingEquations {
    fn tags(&self) -> Tags {
        Tags { calls_python: true, ..Tags::DEFAULT }
    }

    fn prepare<'a>(&self, data: Data<'a>, design: &Design) -> Result<Box<dyn Fitted + 'a>> {
        let function = Function::new(self.g.clone(), data, &self.start, "g")?;
        let (equations, parameters) = (function.width, self.start.len());
        if equations < parameters {
            let message = format!(
                "fewer equations than parameters: `g` returns {equations} columns, and `start` has {parameters} values"
            );
            return refuse(Status::NotIdentified, message);
        }
        require_units(function.rows, equations)?;
        // With more equations than parameters, the estimate depends on how the rows form units.
        let has_spare = equations > parameters;
        let by_units = has_spare && matches!(design.units, Units::Clusters { .. });
        let mut system = System { function, design: design.clone(), by_units };
        let mut found = system.solve(Iterate::start(&self.start))?;
        let mut single_rows = None;
        // Deleting or drawing rows breaks up blocks, so those enter only the likelihood's estimate.
        if has_spare && self.method.is_some() && matches!(design.units, Units::Blocks { .. }) {
            single_rows = system.at(found.0.theta.as_slice())?;
            system.by_units = true;
            found = system.solve(found.0)?;
        }
        let (iterate, jacobian, overidentification) = found;
        let solved = Solved {
            statistic: self.clone(),
            system,
            iterate,
            jacobian,
            overidentification,
            single_rows,
            linear: OnceLock::new(),
            cache: ProfileCache::default(),
        };
        if self.method.is_some() {
            // Solve now, so that `jel` itself is refused and not a later test or interval.
            solved.likelihood(design)?.centre_and_error(0)?;
        }
        Ok(Box::new(solved))
    }
}

/// Tunes the steps, refuses equations that are dependent, unidentified or not smooth, and returns
/// the Jacobian of their sum.
fn examine(f: RowsAt, rough: Iterate) -> Result<(Iterate, Matrix)> {
    let mut iterate = rough.with_fresh_steps();
    let theta = iterate.theta.as_slice();
    let Some(rows) = f(theta)? else { return newton::not_identified() };
    let (whitening, true) = linalg::whitening(&rows, None)? else { return dependent_equations() };
    let partials = derivatives::tuned(f, theta, &mut iterate.steps, rows.shape())?;
    let jacobian = derivatives::jacobian(&partials);
    if !linalg::pseudo_inverse(&whitening.tr_mul(&jacobian)).1 {
        return newton::not_identified();
    }
    let is_constant = |partials: &Matrix, equation| {
        linalg::column(partials, equation).iter().all(|&slope| slope == 0.0)
    };
    for (k, partials) in partials.iter().enumerate() {
        let constant: Vec<usize> =
            (0..rows.ncols()).filter(|&equation| is_constant(partials, equation)).collect();
        for errors in if constant.is_empty() { [].as_slice() } else { &[-3.0, 3.0] } {
            let mut moved = Vec::from(theta);
            moved[k] += errors * iterate.scales[k] / (rows.nrows() as f64).sqrt();
            let nearby = derivatives::derivative(f, &moved, k, iterate.steps[k] / 1024.0)?;
            let (Some(moved), Some(nearby)) = (f(&moved)?, nearby) else { continue };
            let (sizes, changes) = (linalg::norms(&rows), linalg::norms(&(moved - &rows)));
            // An equation that has changed with a zero derivative at both places has jumped.
            let jumps = |&&equation: &&usize| {
                changes[equation] > 1e-9 * sizes[equation] && is_constant(&nearby, equation)
            };
            if let Some(equation) = constant.iter().find(jumps) {
                let message = format!(
                    "equation {equation} of `g` is a step function of parameter {k}, and must be smooth"
                );
                return refuse(Status::NotSmooth, message);
            }
        }
    }
    Ok((iterate, jacobian))
}

/// The rows that the estimate is made from.
struct System<'a> {
    function: Function<'a>,
    design: Design,
    by_units: bool,
}

impl System<'_> {
    fn units_at(&self, theta: &[f64]) -> Result<Option<Matrix>> {
        self.function.at(theta)?.map(|rows| by_unit(&self.design, rows)).transpose()
    }

    fn at(&self, theta: &[f64]) -> Result<Option<Matrix>> {
        if self.by_units { self.units_at(theta) } else { self.function.at(theta) }
    }

    /// The estimate, the derivative of the equations' sum, and any over-identification.
    fn solve(&self, start: Iterate) -> Result<(Iterate, Matrix, Option<Overidentification>)> {
        let f = |theta: &[f64]| self.at(theta);
        if self.function.width == start.theta.len() {
            let (iterate, jacobian) = examine(&f, newton::solve(&f, start, None)?)?;
            return Ok((iterate, jacobian, None));
        }
        let (iterate, jacobian) = examine(&f, moments::gmm(&f, start)?)?;
        let Point { theta, maximum, multiplier, .. } = moments::least_ratio(&f, &iterate)?;
        Ok((Iterate { theta, ..iterate }, jacobian, Some((maximum.ratio, multiplier))))
    }
}

/// The least ratio and its multiplier, where there are more equations than parameters.
type Overidentification = (f64, Vector);

struct Solved<'a> {
    statistic: EstimatingEquations,
    system: System<'a>,
    iterate: Iterate,
    jacobian: Matrix,
    overidentification: Option<Overidentification>,
    /// The equations at the estimate made without blocks, if that is another one.
    single_rows: Option<Matrix>,
    linear: OnceLock<Linearization>,
    cache: ProfileCache,
}

impl Solved<'_> {
    fn on_refits<T>(&self, work: impl FnOnce(&Refits) -> Result<T>) -> Result<T> {
        let f = |theta: &[f64]| self.system.at(theta);
        let saddle = |point: &[f64]| moments::saddle(&f, &self.iterate.steps, point);
        let system: RowsAt = if self.overidentification.is_some() { &saddle } else { &f };
        let linear = get_or_try_init(&self.linear, || {
            let iterate = match (&self.overidentification, f(self.iterate.theta.as_slice())?) {
                (Some((_, multiplier)), Some(rows)) => {
                    moments::saddle_point(&self.iterate, multiplier, &rows)?
                }
                _ => self.iterate.clone(),
            };
            Linearization::new(system, iterate)?.map_or_else(newton::not_identified, Ok)
        })?;
        let solve_afresh = |kept: &[usize]| {
            let f = |theta: &[f64]| Ok(f(theta)?.map(|rows| linalg::take(&rows, kept)));
            Ok(match self.overidentification {
                None => newton::solve(&f, self.iterate.clone(), None)?.theta,
                Some(_) => {
                    moments::least_ratio(&f, &moments::gmm(&f, self.iterate.clone())?)?.theta
                }
            })
        };
        let singular = "the parameters are not identified: the derivative of `g` is singular";
        work(&Refits {
            system,
            linear,
            solve_afresh: &solve_afresh,
            components: &self.statistic.interest,
            singular,
        })
    }

    fn profiled<E>(
        &self,
        equation: E,
        estimate: Vector,
        components: Vec<usize>,
    ) -> Profiled<'_, E> {
        let (cache, correct_by_rows) = (&self.cache, true);
        Profiled { equation, estimate, components, cache, correct_by_rows, joint_equation: None }
    }
}

impl Equation for &Solved<'_> {
    fn rows(&self, theta: &[f64]) -> Result<Option<Matrix>> {
        self.system.units_at(theta)
    }

    fn step(&self, parameter: usize) -> f64 {
        self.iterate.steps[parameter]
    }
}

impl Fitted for Solved<'_> {
    fn estimate(&self, rows: Rows, out: &mut [f64]) -> Result<()> {
        let Some(counts) = rows.unweighted()? else {
            refits::report(&self.iterate.theta, &self.statistic.interest, out);
            return Ok(());
        };
        let design = &self.system.design;
        match &design.units {
            Units::Clusters { members, .. } if self.system.by_units => {
                let count = |cluster| counts[members.of(cluster)[0] as usize];
                let counts: Vec<u32> = (0..design.unit_count()).map(count).collect();
                self.on_refits(|refits| refits.estimate(&counts, out))
            }
            _ => self.on_refits(|refits| refits.estimate(counts, out)),
        }
    }

    fn deletions(&self, design: &Design, _: &[f64], out: &mut [f64]) -> Result<Tolerance> {
        let of_sums = self.system.by_units.then(|| Design::plain(vec![design.unit_count()]));
        self.on_refits(|refits| refits.deletions(of_sums.as_ref().unwrap_or(design), out))
    }

    fn likelihood<'a>(&'a self, design: &'a Design) -> Result<Box<dyn Likelihood + 'a>> {
        let (EstimatingEquations { interest, method, .. }, theta) =
            (&self.statistic, &self.iterate.theta);
        let method = method.filter(|_| interest.len() < theta.len()).unwrap_or(Method::Profile);
        if method == Method::Profile {
            return Ok(Box::new(self.profiled(self, theta.clone(), interest.clone())));
        }
        let (function, estimate) = (&self.system.function, (&self.iterate, &self.jacobian));
        let equation =
            Jackknifed::new(function, design, estimate, interest, method == Method::Jackknife)?;
        let components = (0..interest.len()).collect();
        Ok(Box::new(self.profiled(equation, theta.select_rows(interest), components)))
    }

    fn info(&self, _: &Design) -> FitInfo {
        let mut extras = vec![("parameters", Vec::from(self.iterate.theta.as_slice()))];
        if let Some((ratio, multiplier)) = &self.overidentification {
            extras.push((
                "model_test",
                vec![*ratio, (multiplier.len() - self.iterate.theta.len()) as f64],
            ));
        }
        extras
            .extend(self.single_rows.iter().map(|rows| ("equations", Vec::from(rows.as_slice()))));
        FitInfo { extras, ..FitInfo::default() }
    }
}
