//! The pseudo-maximum-likelihood estimate of a copula's parameter: the root of the mean score L.

mod likelihood;
mod roots;

use std::sync::OnceLock;

use super::families::{Family, Scores};
use super::pairs::{Margin, NAMES, Pairs, Ranks};
use super::sweep::Lattice;
use crate::kernels::error::Refusal;
use crate::kernels::likelihood::equation::Likelihood;
use crate::kernels::statistic::prelude::*;

/// Ties bias the fit. A column needs as many distinct values as the root of its rows, within these.
const FEWEST_LEVELS: [f64; 2] = [6.0, 10.0];
/// Scores are summed in runs of this length, and the runs' sums added up.
const RUN: usize = 1 << 9;

pub struct CopulaParameter {
    pub family: Family,
    /// On a resample, an estimate at the edge of the range is not refused.
    pub is_resample: bool,
}

impl Statistic for CopulaParameter {
    fn tags(&self) -> Tags {
        Tags { minimum_rows: 10, fixed_cost: 20_000, ..Tags::DEFAULT }
    }

    fn prepare<'a>(&self, data: Data<'a>, _: &Design) -> Result<Box<dyn Fitted + 'a>> {
        let model = Model::fit(self.family, data)?;
        if !self.is_resample && self.family.is_one_sided() && model.theta == self.family.origin() {
            let advice = "the data show no positive dependence: use \"gaussian\" or \"frank\"";
            return refuse(Status::NoDependence, advice);
        }
        Ok(Box::new(model))
    }
}

struct Model {
    family: Family,
    pairs: Pairs,
    ranks: Ranks,
    scores: Scores,
    /// The scores in a sample of one row fewer.
    fewer_scores: Scores,
    theta: f64,
    centre_and_error: OnceLock<(f64, f64)>,
}

impl Model {
    fn fit(family: Family, data: Data) -> Result<Self> {
        let [x, y] = arguments(data);
        let pairs = Pairs::new(&x, &y)?;
        let [scores, fewer_scores] = [0, 1].map(|lost| Scores::new(family, pairs.len() - lost));
        let (ranks, centre_and_error) = (pairs.ranks(None)?, OnceLock::new());
        let theta = family.origin();
        let model = Self { family, pairs, ranks, scores, fewer_scores, theta, centre_and_error };
        Ok(Self { theta: model.solve(&model.ranks)?, ..model })
    }

    /// Calls `work` on the scores of a sample of this size.
    fn with_scores<T>(&self, ranks: &Ranks, work: impl FnOnce(&Scores) -> T) -> T {
        match self.ranks.total - ranks.total {
            0.0 => work(&self.scores),
            1.0 => work(&self.fewer_scores),
            _ => work(&Scores::new(self.family, ranks.total as usize)),
        }
    }

    fn mean_score(&self, scores: &Scores, ranks: &Ranks, theta: f64) -> Result<f64> {
        let score = scores.at(theta);
        let term = |point: usize| {
            let count = ranks.counts.as_ref().map_or(1.0, |counts| counts[point]);
            let doubled =
                [ranks.x[point], ranks.y[point]].map(|a| (a + ranks.total + 1.0) as usize);
            if count == 0.0 { 0.0 } else { count * score(doubled) }
        };
        let runs = parallel::ranges(self.pairs.len(), RUN);
        let sums = parallel::try_map(runs, self.family.cost() * RUN, |points| {
            Ok(points.map(term).sum::<f64>())
        })?;
        Ok(sums.into_iter().sum::<f64>() / ranks.total)
    }

    /// The first root on the way out from independence, or independence if that is an edge and the
    /// likelihood falls away from it.
    fn solve(&self, ranks: &Ranks) -> Result<f64> {
        self.with_scores(ranks, |scores| {
            let (family, origin) = (self.family, self.family.origin());
            let mean_score = |theta| self.mean_score(scores, ranks, theta);
            let at_origin = mean_score(origin)?;
            let known = (self.theta - origin).abs();
            let stride = if known > 0.01 { known } else { 0.5 };
            let edge = family.edge(at_origin);
            match roots::next(origin, at_origin, stride, edge, f64::EPSILON, mean_score)? {
                Some(theta) => Ok(theta),
                None if edge == origin => Ok(origin),
                None => {
                    refuse(Status::Perfect, "the likelihood has no maximum: perfect dependence")
                }
            }
        })
    }

    /// How fast L falls at the estimate.
    fn information(&self) -> Result<f64> {
        let step = 1e-4 * self.theta.abs().max(1.0).min(self.family.edge(1.0) - self.theta.abs());
        let at = |theta| self.mean_score(&self.scores, &self.ranks, theta);
        Ok(((at(self.theta)? - at(self.theta + step)?) / step).abs().max(f64::MIN_POSITIVE))
    }

    /// n L - (n - 1) L(-point), for each point.
    fn sweep(&self, theta: f64) -> Result<Buffer<f64>> {
        let Pairs { x, y, .. } = &self.pairs;
        let (full, fewer) = (self.scores.at(theta), self.fewer_scores.at(theta));
        let doubled = |point: usize| [x, y].map(|margin| margin.doubled(margin.level[point]));
        Lattice { x: &x.level, y: &y.level, y_levels: y.levels() }.pseudo_values(
            self.family.cost(),
            |point| full(doubled(point)),
            |point, [p, q]| {
                let [r, s] = doubled(point);
                fewer([r - p, s - q])
            },
        )
    }
}

impl Fitted for Model {
    fn estimate(&self, rows: Rows, out: &mut [f64]) -> Result<()> {
        out[0] = match rows.unweighted()? {
            None => self.theta,
            counts => self.solve(&self.pairs.ranks(counts)?)?,
        };
        Ok(())
    }

    fn deletions(&self, design: &Design, estimate: &[f64], out: &mut [f64]) -> Result<Tolerance> {
        if !design.is_plain() {
            return refit_deletions(self, design, estimate, out);
        }
        self.pairs.require_deletable()?;
        let (roots, pv_scale) = (roots::of_deletions(self, design)?, design.pseudo_value_scale());
        self.pairs.scatter(&roots, out);
        out.iter_mut().for_each(|root| *root = pv_scale * (self.theta - *root));
        Ok(Tolerance::refitted(design))
    }

    fn frozen(&self) -> Option<Box<dyn Statistic>> {
        Some(Box::new(CopulaParameter { family: self.family, is_resample: true }))
    }

    fn likelihood<'a>(&'a self, design: &'a Design) -> Result<Box<dyn Likelihood + 'a>> {
        Ok(Box::new(likelihood::ScoreEquation { model: self, design }))
    }

    fn info(&self, _: &Design) -> FitInfo {
        let mut columns = self.pairs.margins().map(Margin::levels).into_iter().zip(NAMES);
        let fewest = self.ranks.total.sqrt().clamp(FEWEST_LEVELS[0], FEWEST_LEVELS[1]);
        let refusal = columns.find(|&(levels, _)| (levels as f64) < fewest).map(|(levels, name)| {
            let message = format!(
                "`{name}` has only {levels} distinct values, and such ties bias the fit: use `Kendall` or `Spearman`"
            );
            (0, Refusal { status: Status::Tied, message, unit: None })
        });
        FitInfo { refusals: Vec::from_iter(refusal), ..FitInfo::default() }
    }
}
