//! NumPy's sample quantile, which `bootstrap` resamples and `jel` tests through its equation.

use super::equation::{Equations, QuantileEquation};
use super::{interpolate, limits, quantile, quantile_of_copies, sort_varying};
use crate::kernels::error::{Error, contain};
use crate::kernels::likelihood::equation::Likelihood;
use crate::kernels::sampling::Scheme;
use crate::kernels::shared::floors;
use crate::kernels::shared::l_statistic::Tally;
use crate::kernels::shared::smooth_step::require_row_beyond;
use crate::kernels::statistic::prelude::*;

/// With fewer rows, drawing them is quick, and gives the same replicates as a column of a batch.
const ROWS_WORTH_SKIPPING: usize = 5000;

pub struct Quantile {
    pub qs: Vec<f64>,
    pub bandwidth: Option<f64>,
}

impl Statistic for Quantile {
    fn prepare<'a>(&self, data: Data<'a>, _: &Design) -> Result<Box<dyn Fitted + 'a>> {
        let [values] = arguments(data);
        let sorted = sort_varying(&values)?;
        let (mut info, mut equations) = (FitInfo::default(), Vec::new());
        for (component, &q) in self.qs.iter().enumerate() {
            let checked = contain(require_row_beyond("q", q, values.len(), "observations"))?;
            equations.push(
                checked.is_ok().then(|| QuantileEquation::new(&sorted.values, q, self.bandwidth)),
            );
            info.refusals.extend(checked.err().map(|refusal| (component, refusal)));
        }
        if info.refusals.len() == equations.len() {
            return Err(Error::Refused(Box::new(info.refusals.swap_remove(0).1)));
        }
        let bandwidths =
            equations.iter().map(|equation| equation.map_or(f64::NAN, |e| e.bandwidth));
        info.extras.push(("bandwidth", bandwidths.collect()));
        Ok(Box::new(Sample { sorted, equations, info }))
    }
}

struct Sample {
    sorted: Sorted,
    equations: Vec<Option<QuantileEquation>>,
    info: FitInfo,
}

impl Fitted for Sample {
    fn estimate(&self, rows: Rows, out: &mut [f64]) -> Result<()> {
        let (values, tally) =
            (&self.sorted.values, Tally::new(&self.sorted.rows, rows.unweighted()?, 0));
        for (equation, out) in self.equations.iter().zip(out) {
            *out = equation
                .map_or(Ok(f64::NAN), |e| quantile_of_copies(values, tally.as_ref(), e.q))?;
        }
        Ok(())
    }

    /// The j-th smallest of n uniform draws is Beta(j, n + 1 - j), and the next one is the smallest
    /// of the n - j above it. They index the sorted data, so no row need be drawn.
    fn shortcut<'a>(&'a self, scheme: &'a Scheme) -> Option<Shortcut<'a>> {
        let (values, count) = (&self.sorted.values, self.sorted.values.len());
        let &[Some(QuantileEquation { q, .. })] = self.equations.as_slice() else { return None };
        if !scheme.serves_one_column || !scheme.design.is_plain() || count < ROWS_WORTH_SKIPPING {
            return None;
        }
        Some(Box::new(move |mut stream, out| {
            out[0] = interpolate(q, count, |rank, _| {
                let above = (count - rank - 1) as f64;
                let low = stream.beta(rank as f64 + 1.0, above + 1.0);
                let high =
                    if above > 0.0 { low + (1.0 - low) * stream.beta(1.0, above) } else { low };
                [low, high].map(|share| values[((share * count as f64) as usize).min(count - 1)])
            });
            true
        }))
    }

    fn likelihood<'a>(&'a self, design: &'a Design) -> Result<Box<dyn Likelihood + 'a>> {
        Ok(Box::new(Equations { sorted: &self.sorted, design, equations: &self.equations }))
    }

    fn info(&self, design: &Design) -> FitInfo {
        let (sorted, mut info) = (&self.sorted, self.info.clone());
        let qs = self.equations.iter().map(|equation| equation.map(|equation| equation.q));
        let floors_at = |q| limits::floors(sorted, design, 0, q, || quantile(&sorted.values, q));
        let floors: Vec<_> =
            qs.clone().flat_map(|q| q.map(floors_at).unwrap_or_default()).collect();
        info.extras.extend(floors::as_extra(&floors));
        let is_tied = qs.map(|q| q.is_some_and(|q| limits::is_tied(&sorted.values, q)));
        info.extras.extend(limits::ties_as_extra(is_tied));
        info
    }
}
