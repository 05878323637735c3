//! Quantiles as smooth weighted means of order statistics, and differences between two of them.

use super::{limits, quantile_of_copies, sort_varying};
use crate::kernels::design::Remainder;
use crate::kernels::shared::floors::{self, Sides};
use crate::kernels::shared::grid::{GridData, GridPlan};
use crate::kernels::shared::l_statistic::{LStatistic, Tally};
use crate::kernels::shared::smooth_step::{Scale, SmoothStep, require_row_beyond};
use crate::kernels::statistic::prelude::*;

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
    /// Found along with a default bandwidth.
    is_tied: bool,
}

/// A smooth quantile lies between the attainable values of tied data, so a point with a tied term
/// takes the plain quantiles. Its deletions stay smooth, since those give a standard error.
struct Point {
    terms: Vec<(Term, LStatistic)>,
    is_tied: bool,
}

impl SmoothQuantiles {
    pub fn new(qs: &[f64], bandwidth: Option<f64>, contrast: Contrast) -> Self {
        let term = |sample, q| Term { sample, q, bandwidth, is_tied: false };
        Self(match contrast {
            Contrast::None => qs.iter().map(|&q| vec![term(0, q)]).collect(),
            Contrast::Range => vec![qs.iter().rev().map(|&q| term(0, q)).collect()],
            Contrast::Samples => qs.iter().map(|&q| vec![term(0, q), term(1, q)]).collect(),
        })
    }
}

impl Statistic for SmoothQuantiles {
    fn prepare<'a>(&self, data: Data<'a>, design: &Design) -> Result<Box<dyn Fitted + 'a>> {
        let sorted =
            data.iter().map(|array| sort_varying(&array.values)).collect::<Result<Vec<_>>>()?;
        let step = |term: &Term| {
            SmoothStep::new(term.q, term.bandwidth, Scale::Logit, sorted[term.sample].values.len())
        };
        let mut frozen = self.clone();
        for term in frozen.0.iter_mut().flatten().filter(|term| term.bandwidth.is_none()) {
            term.is_tied = limits::is_tied(&sorted[term.sample].values, term.q);
            term.bandwidth = Some(step(term).bandwidth);
        }
        let mut bandwidths = Vec::new();
        let point = |terms: &Vec<Term>| {
            let is_tied = terms.iter().any(|term| term.is_tied);
            bandwidths.extend(terms.iter().map(|t| if is_tied { 0.0 } else { step(t).bandwidth }));
            let terms = terms.iter().map(|term| {
                require_row_beyond("q", term.q, sorted[term.sample].values.len(), "observations")?;
                Ok((*term, LStatistic::new(step(term))))
            });
            Ok(Point { terms: terms.collect::<Result<_>>()?, is_tied })
        };
        let points = frozen.0.iter().map(point).collect();
        let has_ties = frozen.0.iter().flatten().any(|term| term.is_tied);
        GridPlan {
            data: Samples { sorted, has_ties, terms: frozen.0[0].len() },
            points,
            bandwidths,
            frozen: Box::new(move || Box::new(frozen.clone())),
        }
        .fit(design)
    }
}

struct Samples {
    sorted: Vec<Sorted>,
    has_ties: bool,
    /// In each point.
    terms: usize,
}

impl Samples {
    fn term(
        &self,
        (term, smooth): &(Term, LStatistic),
        tally: Option<&Tally>,
        is_plain: bool,
    ) -> Result<f64> {
        let values = &self.sorted[term.sample].values;
        if is_plain {
            quantile_of_copies(values, tally, term.q)
        } else {
            smooth.value(values, tally)
        }
    }

    fn contrast(&self, point: &Point, tallies: &[Option<Tally>], is_plain: bool) -> Result<f64> {
        let signed = point.terms.iter().zip([1.0, -1.0]);
        signed
            .map(|(term, sign)| {
                Ok(sign * self.term(term, tallies[term.0.sample].as_ref(), is_plain)?)
            })
            .sum()
    }

    fn floors(&self, point: &Point, index: usize, design: &Design) -> [Sides; 2] {
        let term @ &(Term { sample, q, .. }, _) = &point.terms[index];
        let estimate = || self.term(term, None, point.is_tied).unwrap_or(f64::NAN);
        let floors = limits::floors(&self.sorted[sample], design, sample, q, estimate);
        floors.map(|[below, above]| if index == 0 { [below, above] } else { [above, below] })
    }
}

impl GridData for Samples {
    type Point = Point;
    type Tally = Vec<Option<Tally>>;
    const DEGENERACY: &str =
        "because every value near the quantile is tied (`jel` with `Quantile` handles ties)";

    fn tally(&self, rows: Rows) -> Result<Self::Tally> {
        let (counts, first_rows) = (rows.unweighted()?, [0, self.sorted[0].rows.len()]);
        let samples = self.sorted.iter().zip(first_rows);
        Ok(samples.map(|(sorted, first)| Tally::new(&sorted.rows, counts, first)).collect())
    }

    fn value(&self, point: &Point, tallies: &Self::Tally) -> Result<f64> {
        self.contrast(point, tallies, point.is_tied)
    }

    fn windows(&self, point: &Point, pv_scale: f64, _: f64) -> Result<Vec<Window<'_>>> {
        let signed = point.terms.iter().zip([pv_scale, -pv_scale]);
        let windows = signed
            .map(|((term, smooth), pv_scale)| smooth.window(&self.sorted[term.sample], pv_scale));
        let windows = windows.collect::<Result<Vec<_>>>()?;
        let is_range = windows.len() > self.sorted.len();
        Ok(if is_range { vec![windows[0].plus(&windows[1])] } else { windows })
    }

    fn tolerance(_: &Design) -> Tolerance {
        Tolerance { relative: 64.0 * f64::EPSILON, absolute: 0.0 }
    }

    /// Ordinary refits would take the plain quantiles of a tied point.
    fn deletions(
        &self,
        point: &Point,
        design: &Design,
        _: f64,
        out: &mut [f64],
    ) -> Option<Result<()>> {
        self.has_ties.then(|| {
            let smooth = |rows: Rows| self.contrast(point, &self.tally(rows)?, false);
            let (full, cost) = (smooth(design.all_rows())?, 2 * design.row_count());
            design.for_each_unit(out, cost, 1, |remainder: &mut Remainder, unit, out| {
                out[0] = smooth(design.delete(unit, remainder))?;
                as_deletions(out, &[full], design.pseudo_value_scale());
                Ok(())
            })
        })
    }

    fn describe(&self, points: &[Option<&Point>], design: &Design, info: &mut FitInfo) {
        let floors = points.iter().flat_map(|point| {
            let of_term = move |term| point.map(|point| self.floors(point, term, design));
            (0..self.terms).flat_map(move |term| of_term(term).unwrap_or_default())
        });
        info.extras.extend(floors::as_extra(&floors.collect::<Vec<_>>()));
        let is_tied = points.iter().map(|point| point.is_some_and(|point| point.is_tied));
        info.extras.extend(limits::ties_as_extra(is_tied));
    }
}
