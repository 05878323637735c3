//! Expected shortfall: the mean of q + max(x - q, 0) / (1 - level), with q the quantile at the level.
//!
//! A resample finds its own q. A deletion keeps the sample's, since a q that jumps between two
//! order statistics adds variance that spoils the coverage.

use std::ops::Range;
use std::sync::Arc;

use crate::kernels::error::too_large;
use crate::kernels::shared::l_statistic::{LCoefficients, LStatistic};
use crate::kernels::shared::l_statistic_fit::LStatisticFit;
use crate::kernels::shared::means::Means;
use crate::kernels::statistic::prelude::*;

/// With fewer rows beyond the quantile, it is refused.
const FEWEST_BEYOND: usize = 2;

pub struct ExpectedShortfall {
    level: f64,
    statistics: Arc<[LStatistic]>,
    holds_quantile: bool,
}

impl ExpectedShortfall {
    pub fn new(level: f64, holds_quantile: bool) -> Self {
        Self { level, statistics: [LStatistic::new(TailMean { level })].into(), holds_quantile }
    }
}

struct TailMean {
    level: f64,
}

/// The quantile's rank, from 1. A product that rounds to just above an integer is that integer.
fn rank(level: f64, rows: usize) -> usize {
    let position = rows as f64 * level;
    (position - (2.0 * f64::EPSILON * position).max(1e-9)).ceil().max(1.0) as usize
}

impl LCoefficients for TailMean {
    fn total(&self) -> f64 {
        1.0
    }

    fn support(&self, m: usize) -> Range<usize> {
        rank(self.level, m)..m
    }

    fn fill(&self, m: usize, first: usize, out: &mut [f64]) -> Result<()> {
        let tail = m as f64 * (1.0 - self.level);
        out.iter_mut().zip(first..).for_each(|(weight, j)| *weight = (m - j) as f64 / tail);
        Ok(())
    }
}

impl Statistic for ExpectedShortfall {
    fn prepare<'a>(&self, data: Data<'a>, design: &Design) -> Result<Box<dyn Fitted + 'a>> {
        let values = &data[0].values;
        let rank = rank(self.level, values.len());
        let beyond = values.len() - rank;
        if beyond < FEWEST_BEYOND {
            let message = format!(
                "too few rows beyond the level: {beyond} of {}, and {FEWEST_BEYOND} are needed",
                values.len()
            );
            return refuse(Status::TooFewRows, message);
        }
        if !self.holds_quantile {
            return Ok(Box::new(LStatisticFit::new(values, &self.statistics)?));
        }
        let mut terms = Vec::from(&values[..]);
        let quantile = *terms.select_nth_unstable_by(rank - 1, f64::total_cmp).1;
        let factor = (1.0 - self.level).recip();
        simd::fill(
            &mut terms,
            [values],
            inline!(move |[value]| quantile + simd::greater(0.0, value - quantile) * factor),
        );
        if !Extent::of(&terms).width().is_finite() {
            return too_large();
        }
        Ok(Box::new(FixedQuantile { mean: Means.prepare(vec![Array::vector(terms)], design)? }))
    }
}

/// The mean of the terms at the sample's quantile.
struct FixedQuantile<'a> {
    mean: Box<dyn Fitted + 'a>,
}

impl Fitted for FixedQuantile<'_> {
    fn estimate(&self, rows: Rows, out: &mut [f64]) -> Result<()> {
        // The mean could take weights, but the quantile was found without them.
        rows.unweighted()?;
        self.mean.estimate(rows, out)
    }

    fn deletions(&self, design: &Design, estimate: &[f64], out: &mut [f64]) -> Result<Tolerance> {
        self.mean.deletions(design, estimate, out)
    }

    fn row_terms(&self) -> Option<&[f64]> {
        self.mean.row_terms()
    }

    fn degeneracy(&self, _: &Design, _: f64) -> (Status, &'static str) {
        (Status::NoVariation, "as when no loss exceeds the quantile")
    }
}
