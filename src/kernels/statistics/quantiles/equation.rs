//! The likelihood of a quantile, whose rows are q - K((theta - x) / h).

use super::quantile;
use super::steps::Steps;
use crate::kernels::likelihood::equation::{Joint, Likelihood, crossing};
use crate::kernels::likelihood::scalar::ScalarEl;
use crate::kernels::likelihood::vector::VectorEl;
use crate::kernels::numeric::Points;
use crate::kernels::numeric::root::{self, Probe};
use crate::kernels::shared::means;
use crate::kernels::shared::smoothing::Kernel;
use crate::kernels::statistic::prelude::*;

#[derive(Clone, Copy)]
pub struct QuantileEquation {
    pub q: f64,
    /// Zero for the plain step function.
    pub bandwidth: f64,
    /// The data value nearest the root, from which theta is measured.
    anchor: f64,
    /// About one standard error.
    error: f64,
}

impl QuantileEquation {
    pub fn new(sorted: &[f64], q: f64, bandwidth: Option<f64>) -> Self {
        let (count, last) = (sorted.len(), (sorted.len() - 1) as f64);
        let share = (q * (1.0 - q) / count as f64).sqrt();
        let error = (quantile(sorted, q + share) - quantile(sorted, q - share)) / 2.0;
        // Smoothing across an atom would give intervals that hold no attainable value.
        let place = |shares: f64| last * (q + shares * share).clamp(0.0, 1.0);
        let near = &sorted[place(-2.0).floor() as usize..=place(2.0).ceil() as usize];
        let has_ties = near.windows(2).any(|pair| pair[0] == pair[1]);
        let bandwidth = bandwidth.unwrap_or(if has_ties { 0.0 } else { error });
        let error = if error > 0.0 { error } else { (sorted[count - 1] - sorted[0]) * share };
        Self { q, bandwidth, anchor: sorted[Self::centre(count, q)], error }
    }

    fn centre(count: usize, q: f64) -> usize {
        ((count as f64 * q - 1e-9).ceil() as usize).clamp(1, count) - 1
    }
}

pub struct Equations<'a> {
    pub sorted: &'a Sorted,
    pub design: &'a Design,
    pub equations: &'a [Option<QuantileEquation>],
}

/// One quantile's equation, with theta given as its distance from the anchor.
#[derive(Clone, Copy)]
struct Single<'a> {
    sorted: &'a Sorted,
    design: &'a Design,
    equation: QuantileEquation,
}

impl<'a> Single<'a> {
    fn steps(self, anchor: f64, shift: f64) -> Steps {
        let (values, QuantileEquation { q, bandwidth, .. }) = (&self.sorted.values, self.equation);
        if bandwidth > 0.0 {
            return Steps::smooth(values, Kernel::Biweight, anchor, shift, bandwidth);
        }
        // Values equal to theta count as much as brings the share below it nearest to q.
        let theta = anchor + shift;
        let first = values.partition_point(|&value| value < theta);
        let tied = values[first..].partition_point(|&value| value == theta);
        let share = ((values.len() as f64 * q - first as f64) / tied as f64).clamp(0.0, 1.0);
        Steps { first, values: vec![share; tied] }
    }

    fn window(self, anchor: f64, shift: f64) -> Window<'a> {
        self.steps(anchor, shift).into_window(&self.sorted.rows, self.equation.q)
    }

    /// The equation's pseudo-values, which are positive on average where the data lie above theta.
    fn rows(self, anchor: f64, shift: f64) -> Result<Vec<f64>> {
        let mut terms = self.window(anchor, shift).in_row_order();
        terms.iter_mut().for_each(|term| *term = -*term);
        if self.design.is_plain() {
            return Ok(terms);
        }
        let mut rows = vec![0.0; self.design.unit_count()];
        let mean = means::deletions_of_mean(&terms, self.design, &mut rows)?;
        let scale = self.design.pseudo_value_scale();
        for (unit, row) in rows.iter_mut().enumerate() {
            *row = self.design.equation_row(unit, mean, *row / scale);
        }
        Ok(rows)
    }

    fn signed_ratio(self, anchor: f64, shift: f64, adjusted: bool) -> Result<f64> {
        let solve = |points: Points| {
            ScalarEl::new(points).map_or(f64::NAN, |el| el.solve(0.0, adjusted).signed_ratio())
        };
        if !self.design.is_plain() {
            return Ok(solve(self.rows(anchor, shift)?.as_slice().into()));
        }
        let window = self.window(anchor, shift);
        Ok(-solve(Points { values: &window.values, repeated: &window.outside() }))
    }

    /// Where the smoothed share below theta is q. That is within a bandwidth of the anchor.
    fn root(self) -> f64 {
        let QuantileEquation { q, bandwidth, anchor, .. } = self.equation;
        if bandwidth == 0.0 {
            return 0.0;
        }
        let (wanted, mut last) = (q * self.sorted.values.len() as f64, (f64::NAN, f64::NAN));
        let place = root::search(1.0, 2.0, |place| {
            let excess = self.steps(anchor, (place - 1.0) * bandwidth).sum() - wanted;
            let proposal = place - excess * (place - last.0) / (excess - last.1);
            last = (place, excess);
            Probe {
                answer: place,
                converged: excess.abs() < 1e-7,
                root_is_above: excess < 0.0,
                proposal,
            }
        });
        (place - 1.0) * bandwidth
    }

    /// The outermost data value on one side whose ratio is at most `critical`.
    fn last_accepted(self, upwards: bool, critical: f64, adjusted: bool) -> Result<f64> {
        let values = &self.sorted.values;
        let centre = QuantileEquation::centre(values.len(), self.equation.q);
        let at = |steps: usize| values[if upwards { centre + steps } else { centre - steps }];
        let (mut accepted, mut rejected) =
            (0, if upwards { values.len() - centre } else { centre + 1 });
        while accepted + 1 < rejected {
            let trial = (2 * accepted + 1).min(accepted.midpoint(rejected));
            let is_inside = at(trial) == at(accepted)
                || self.signed_ratio(at(trial), 0.0, adjusted)?.abs() <= critical.min(f64::MAX);
            *(if is_inside { &mut accepted } else { &mut rejected }) = trial;
        }
        Ok(at(accepted))
    }
}

impl Equations<'_> {
    fn single(&self, component: usize) -> Result<Single<'_>> {
        match self.equations[component] {
            Some(equation) => Ok(Single { sorted: self.sorted, design: self.design, equation }),
            None => refuse(Status::TooFewRows, "too few observations for this quantile"),
        }
    }
}

impl Likelihood for Equations<'_> {
    fn joint(&self, components: &[usize], values: &[f64], adjusted: bool) -> Result<Joint> {
        memory::require([2 * components.len(), self.design.unit_count()], "the joint equations");
        let tested = components.iter().zip(values);
        let rows = tested.map(|(&component, &value)| self.single(component)?.rows(value, 0.0));
        let rows = rows.collect::<Result<Vec<_>>>()?;
        let rows: Vec<&[f64]> = rows.iter().map(Vec::as_slice).collect();
        let el = VectorEl::new(&rows)?;
        let maximum = el.solve(&vec![0.0; rows.len()], adjusted)?;
        let rank = if maximum.ratio.is_finite() { el.rank().max(1) } else { rows.len() };
        Ok((maximum, rank))
    }

    fn centre_and_error(&self, component: usize) -> Result<(f64, f64)> {
        let single = self.single(component)?;
        Ok((single.equation.anchor + single.root(), single.equation.error))
    }

    fn influence(&self, component: usize, out: &mut [f64]) -> Result<()> {
        let single = self.single(component)?;
        out.copy_from_slice(&single.rows(single.equation.anchor, single.root())?);
        Ok(())
    }

    fn signed_ratio(&self, component: usize, value: f64, adjusted: bool) -> Result<f64> {
        self.single(component)?.signed_ratio(value, 0.0, adjusted)
    }

    fn interval(&self, component: usize, critical: [f64; 2], adjusted: bool) -> Result<[f64; 2]> {
        let single = self.single(component)?;
        let QuantileEquation { bandwidth, anchor, error, .. } = single.equation;
        if bandwidth == 0.0 {
            return Ok([
                single.last_accepted(false, critical[0], adjusted)?,
                single.last_accepted(true, critical[1], adjusted)?,
            ]);
        }
        let root = single.root();
        let end = |step: f64, critical: f64| {
            let ratio =
                |steps: f64| Ok(single.signed_ratio(anchor, root + steps * step, adjusted)?.abs());
            Ok(anchor + (root + step * crossing(critical, f64::INFINITY, ratio)?))
        };
        Ok([end(-error, critical[0])?, end(error, critical[1])?])
    }
}
