//! The jackknife of the equations that remain once the nuisance parameters have solved their own.

use super::function::Function;
use super::linearization::{self, FirstSteps, Linearization};
use super::newton::{self, Iterate};
use crate::kernels::design::Design;
use crate::kernels::error::{Result, Status, contain, refuse};
use crate::kernels::likelihood::descent::Equation;
use crate::kernels::numeric::Vec;
use crate::kernels::numeric::linalg::{self, Matrix, Vector};

const SINGULAR: &str = "the equations of the nuisance parameters have a singular derivative: \
    equation k must determine parameter k, so reorder the equations, or use `method=\"profile\"`";

/// An equation in the parameters of interest alone.
pub struct Jackknifed<'a> {
    function: &'a Function<'a>,
    design: &'a Design,
    estimate: &'a Iterate,
    interest: &'a [usize],
    nuisance: Vec<usize>,
    /// The nuisance parameters' equations, and then the others.
    order: Vec<usize>,
    /// How the nuisance parameters follow the others, to first order.
    drift: Matrix,
    /// Whether deletions are solved, or take one Newton step.
    is_exact: bool,
}

impl<'a> Jackknifed<'a> {
    /// `jacobian` is that of the sum of all equations at the estimate.
    pub fn new(
        function: &'a Function<'a>,
        design: &'a Design,
        (estimate, jacobian): (&'a Iterate, &Matrix),
        interest: &'a [usize],
        is_exact: bool,
    ) -> Result<Self> {
        let is_nuisance = |k: &usize| *k < estimate.theta.len() && !interest.contains(k);
        let (nuisance, others): (Vec<_>, Vec<_>) = (0..function.width).partition(is_nuisance);
        // Compared with the whole equation's derivative, so that rounding error counts as zero.
        let scaled =
            linalg::scale_columns(jacobian.select_rows(&nuisance), estimate.scales.iter().copied());
        let own = scaled.select_columns(&nuisance);
        let enters =
            own.row_iter().zip(scaled.row_iter()).all(|(own, all)| own.amax() > 1e-9 * all.amax());
        let ((inverse, true), true) = (linalg::pseudo_inverse(&own), enters) else {
            return refuse(Status::Singular, SINGULAR);
        };
        let drift = -inverse * scaled.select_columns(interest);
        let order = Vec::joined(&[&nuisance, &others]);
        Ok(Self { function, design, estimate, interest, nuisance, order, drift, is_exact })
    }

    /// The nuisance parameters predicted, to first order, for these values of the others.
    fn start(&self, values: &[f64]) -> Iterate {
        let Iterate { theta, scales, steps } = self.estimate;
        let change = Vector::from_column_slice(values) - theta.select_rows(self.interest);
        let shift = &self.drift * change.component_div(&scales.select_rows(self.interest));
        let scales = scales.select_rows(&self.nuisance);
        Iterate {
            theta: theta.select_rows(&self.nuisance) + shift.component_mul(&scales),
            scales,
            steps: self.nuisance.iter().map(|&k| steps[k]).collect(),
        }
    }
}

impl Equation for Jackknifed<'_> {
    fn rows(&self, values: &[f64]) -> Result<Option<Matrix>> {
        let count = self.nuisance.len();
        let first = |width: usize, nuisance: &[f64]| {
            let mut theta = vec![0.0; self.estimate.theta.len()];
            let indices = self.interest.iter().chain(&self.nuisance);
            indices.zip(values.iter().chain(nuisance)).for_each(|(&k, &value)| theta[k] = value);
            Ok(self.function.at(&theta)?.map(|rows| {
                linalg::from_columns(self.order[..width].iter().map(|&k| linalg::column(&rows, k)))
            }))
        };
        let (own, all) = (|at: &[f64]| first(count, at), |at: &[f64]| first(self.order.len(), at));
        let mut start = self.start(values);
        if own(start.theta.as_slice())?.is_none() {
            start.theta = self.estimate.theta.select_rows(&self.nuisance);
            if own(start.theta.as_slice())?.is_none() {
                return Ok(None);
            }
        }
        let scales = start.scales.clone();
        let Ok(root) = contain(newton::solve(&own, start, None))? else { return no_root() };
        let Some(linear) = Linearization::new(&all, Iterate { scales, ..root })? else {
            return refuse(Status::Singular, SINGULAR);
        };
        let steps = FirstSteps::new(&linear, self.design)?;
        let shifts = steps.shifts(SINGULAR)?;
        let mut losses = steps.losses(&shifts);
        for unit in (0..losses.nrows()).filter(|_| self.is_exact) {
            let (removal, kept) = linearization::deletion(self.design, unit);
            let row =
                match linear.solve_without(&all, &removal, Some(shifts.row(unit).transpose()))? {
                    Some(effect) => effect.losses,
                    None => {
                        let kept = kept();
                        let rest = |at: &[f64]| Ok(own(at)?.map(|rows| linalg::take(&rows, &kept)));
                        let root = contain(newton::solve(&rest, linear.iterate.clone(), None))?;
                        let rows = root.ok().map(|root| all(root.theta.as_slice())).transpose()?;
                        let Some(rows) = rows.flatten() else {
                            return no_root().map_err(|error| error.without(unit));
                        };
                        let lost = linalg::totals(&linear.rows)
                            - linalg::totals(&linalg::take(&rows, &kept));
                        lost.remove_rows(0, count)
                    }
                };
            losses.set_row(unit, &row.transpose());
        }
        Ok(losses.iter().all(|loss| loss.is_finite()).then_some(losses))
    }

    fn step(&self, parameter: usize) -> f64 {
        self.estimate.steps[self.interest[parameter]]
    }
}

fn no_root<T>() -> Result<T> {
    refuse(
        Status::NotConverged,
        "the equations of the nuisance parameters did not converge to a root at a tested value: use `method=\"profile\"`",
    )
}
