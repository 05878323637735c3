//! The empirical likelihood of "the pseudo-values of the mean score at theta have mean zero".

use super::{Model, roots};
use crate::kernels::design::{Design, Remainder};
use crate::kernels::error::{Result, Status, refuse};
use crate::kernels::likelihood::equation::{Joint, Likelihood, crossing};
use crate::kernels::likelihood::scalar::{ScalarEl, Solution};
use crate::kernels::likelihood::vector::Maximum;
use crate::kernels::numeric::{Buffer, Summary, Vec};
use crate::kernels::statistics::ranks::families::Family;

pub struct ScoreEquation<'a> {
    pub model: &'a Model,
    pub design: &'a Design,
}

impl ScoreEquation<'_> {
    /// The pseudo-values. Those of single rows are in the order of the points.
    fn rows(&self, theta: f64) -> Result<Buffer<f64>> {
        let Self { model, design } = *self;
        if design.is_plain() {
            model.pairs.require_deletable()?;
            return model.sweep(theta);
        }
        let full = model.mean_score(&model.scores, &model.ranks, theta)?;
        let mut rows = Buffer::zeros(design.unit_count());
        let cost = (10 + model.family.cost()) * model.pairs.len();
        design.for_each_unit(&mut rows, cost, 1, |remainder: &mut Remainder, unit, row| {
            let ranks = model.pairs.ranks(design.delete(unit, remainder).unweighted()?)?;
            let rest =
                model.with_scores(&ranks, |scores| model.mean_score(scores, &ranks, theta))?;
            row[0] = design.equation_row(unit, full, full - rest);
            Ok(())
        })?;
        Ok(rows)
    }

    fn in_unit_order(&self, values: &[f64], out: &mut [f64]) {
        match self.design.is_plain() {
            true => self.model.pairs.scatter(values, out),
            false => out.copy_from_slice(values),
        }
    }

    fn summary(&self, theta: f64) -> Result<Summary> {
        Summary::of(self.rows(theta)?.as_slice().into()).map_or_else(overflow, Ok)
    }

    /// The maximum at a theta that the user asks for, and its rows.
    fn solve(&self, theta: f64, adjusted: bool) -> Result<(Solution, Buffer<f64>)> {
        let family = self.model.family;
        let (is_inside, range) = match family {
            Family::Gaussian => (theta.abs() < 1.0, "between -1 and 1"),
            Family::Clayton => (theta >= 0.0, "finite and at least 0"),
            Family::Gumbel => (theta >= 1.0, "finite and at least 1"),
            Family::Frank => (true, "finite"),
        };
        if !(is_inside && theta.is_finite()) {
            let message = format!("{theta} is outside the range: the parameter is {range}");
            return refuse(Status::OutsideRange, message);
        }
        let rows = self.rows(self.confine(theta))?;
        let solution = ScalarEl::new(rows.as_slice().into()).map(|el| el.solve(0.0, adjusted));
        Ok((solution.map_or_else(overflow, Ok)?, rows))
    }

    fn confine(&self, theta: f64) -> f64 {
        theta.clamp(self.model.family.edge(-1.0), self.model.family.edge(1.0))
    }
}

fn overflow<T>() -> Result<T> {
    refuse(Status::Overflow, "the scores are not finite")
}

impl Likelihood for ScoreEquation<'_> {
    fn joint(&self, _: &[usize], values: &[f64], adjusted: bool) -> Result<Joint> {
        let (solution, rows) = self.solve(values[0], adjusted)?;
        let mut weights = Vec::new();
        if solution.ratio.is_finite() {
            let mut ordered = vec![0.0; rows.len()];
            self.in_unit_order(&rows, &mut ordered);
            weights.resize(rows.len() + usize::from(adjusted), 0.0);
            solution.weights(&ordered, &mut weights);
        }
        Ok((Maximum { ratio: solution.ratio, weights }, 1))
    }

    fn centre_and_error(&self, _: usize) -> Result<(f64, f64)> {
        let model = self.model;
        if let Some(&centre_and_error) = model.centre_and_error.get() {
            return Ok(centre_and_error);
        }
        let (summary, information) = (self.summary(model.theta)?, model.information()?);
        if summary.min == summary.max {
            return refuse(Status::NoVariation, "no variation: the pseudo-values are all equal");
        }
        let error = (summary.m2 / summary.count).sqrt() / summary.scale / information;
        let mean = summary.mean_minus(0.0);
        let (stride, edge) = (mean.abs() / information, model.family.edge(mean));
        let mean_at = |theta| Ok(self.summary(theta)?.mean_minus(0.0));
        let centre =
            roots::next(model.theta, mean, stride, edge, 1e-6 * error, mean_at)?.unwrap_or(edge);
        Ok(*model.centre_and_error.get_or_init(|| (centre, error)))
    }

    fn influence(&self, _: usize, out: &mut [f64]) -> Result<()> {
        self.in_unit_order(&self.rows(self.model.theta)?, out);
        Ok(())
    }

    fn signed_ratio(&self, component: usize, theta: f64, adjusted: bool) -> Result<f64> {
        let ratio = self.solve(theta, adjusted)?.0.ratio;
        Ok(if theta > self.centre_and_error(component)?.0 { -ratio } else { ratio })
    }

    fn interval(&self, component: usize, critical: [f64; 2], adjusted: bool) -> Result<[f64; 2]> {
        let ((centre, error), family) = (self.centre_and_error(component)?, self.model.family);
        let end = |side: f64, critical: f64| {
            let at = |steps: f64| self.confine(centre + side * steps * error);
            let limit = (family.edge(side) - centre).abs() / error;
            let ratio = |steps| Ok(self.solve(at(steps), adjusted)?.0.ratio);
            let steps = if limit == 0.0 { limit } else { crossing(critical, limit, ratio)? };
            // The interval is clipped to the range, which turns an end never reached into its edge.
            Ok(if steps < limit { at(steps) } else { side * f64::INFINITY })
        };
        Ok([end(-1.0, critical[0])?, end(1.0, critical[1])?])
    }
}
