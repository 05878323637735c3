//! Quantiles as smooth weighted means of order statistics, and differences between two of them.

use super::sort_varying;
use crate::kernels::shared::grid::{GridData, GridPlan};
use crate::kernels::shared::l_statistic::{LCoefficients, LStatistic, Tally};
use crate::kernels::shared::smooth_step::{Scale, SmoothStep, require_row_beyond, thin_tail_note};
use crate::kernels::statistic::prelude::*;

const FEW_BEYOND: f64 = 10.0;
const FEW_DISTINCT: usize = 5;

pub enum Contrast {
    /// Each q on its own.
    None,
    /// The second q minus the first.
    Range,
    /// Each q of the first sample minus that of the second.
    Samples,
}

/// Each point is its first term minus any second.
#[derive(Clone)]
pub struct SmoothQuantiles(Vec<Vec<Term>>);

#[derive(Clone, Copy)]
struct Term {
    sample: usize,
    q: f64,
    bandwidth: Option<f64>,
}

impl SmoothQuantiles {
    pub fn new(qs: &[f64], bandwidth: Option<f64>, contrast: Contrast) -> Self {
        let term = |sample, q| Term { sample, q, bandwidth };
        Self(match contrast {
            Contrast::None => qs.iter().map(|&q| vec![term(0, q)]).collect(),
            Contrast::Range => vec![qs.iter().rev().map(|&q| term(0, q)).collect()],
            Contrast::Samples => qs.iter().map(|&q| vec![term(0, q), term(1, q)]).collect(),
        })
    }
}

impl Statistic for SmoothQuantiles {
    fn prepare<'a>(&self, data: Data<'a>, design: &Design) -> Result<Box<dyn Fitted + 'a>> {
        let samples =
            data.iter().map(|array| sort_varying(&array.values)).collect::<Result<Vec<_>>>()?;
        let (mut frozen, mut notes, mut bandwidths) = (self.clone(), Vec::new(), Vec::new());
        let mut prepare_term = |term: &mut Term| {
            let values = &samples[term.sample].values;
            let step = SmoothStep::new(term.q, term.bandwidth, Scale::Logit, values.len());
            term.bandwidth = Some(step.bandwidth);
            bandwidths.push(step.bandwidth);
            require_row_beyond("q", term.q, values.len(), "observations")?;
            notes.extend(caveat(step, values));
            Ok((term.sample, LStatistic::new(step)))
        };
        // Every term is prepared before a refusal is passed on, so that each gets its bandwidth.
        let point = |terms: &mut Vec<Term>| {
            terms.iter_mut().map(&mut prepare_term).collect::<Vec<_>>().into_iter().collect()
        };
        let points = frozen.0.iter_mut().map(point).collect();
        GridPlan {
            data: Samples(samples),
            points,
            notes,
            bandwidths,
            frozen: Box::new(move || Box::new(frozen.clone())),
        }
        .fit(design)
    }
}

fn caveat(step: SmoothStep, sorted: &[f64]) -> Option<String> {
    let q = step.at;
    if let Some(note) = thin_tail_note("q", q, sorted.len(), "observations", FEW_BEYOND) {
        return Some(note);
    }
    let support = step.support(sorted.len());
    let weighted = &sorted[support.start - 1..support.end];
    let distinct = weighted.chunk_by(|a, b| a == b).take(FEW_DISTINCT).count();
    (distinct < FEW_DISTINCT && distinct < weighted.len()).then(|| {
        format!("the data near q={q} are too discrete for smoothing, with ties and fewer than {FEW_DISTINCT} distinct values: use `jel` with `Quantile`")
    })
}

struct Samples(Vec<Sorted>);

impl GridData for Samples {
    type Point = Vec<(usize, LStatistic)>;
    type Tally = Vec<Option<Tally>>;
    const DEGENERACY: &str =
        "because every value near the quantile is tied (`jel` with `Quantile` handles ties)";

    fn tally(&self, rows: Rows) -> Result<Self::Tally> {
        let (counts, first_rows) = (rows.unweighted()?, [0, self.0[0].rows.len()]);
        let samples = self.0.iter().zip(first_rows);
        Ok(samples.map(|(sorted, first)| Tally::new(&sorted.rows, counts, first)).collect())
    }

    fn value(&self, terms: &Self::Point, tallies: &Self::Tally) -> Result<f64> {
        let signed = terms.iter().zip([1.0, -1.0]);
        signed
            .map(|(&(sample, ref statistic), sign)| {
                Ok(sign * statistic.value(&self.0[sample].values, tallies[sample].as_ref())?)
            })
            .sum()
    }

    fn windows(&self, terms: &Self::Point, pv_scale: f64, _: f64) -> Result<Vec<Window<'_>>> {
        let signed = terms.iter().zip([pv_scale, -pv_scale]);
        let windows = signed.map(|(&(sample, ref statistic), pv_scale)| {
            statistic.window(&self.0[sample], pv_scale)
        });
        let windows = windows.collect::<Result<Vec<_>>>()?;
        Ok(if windows.len() > self.0.len() { vec![windows[0].plus(&windows[1])] } else { windows })
    }

    fn tolerance(_: &Design) -> Tolerance {
        Tolerance { relative: 64.0 * f64::EPSILON, absolute: 0.0 }
    }
}
