//! The smoothed ROC curve and the partial AUC.
//!
//! Both are the mean over the cases of a credit f(a, b, n), where a of the n controls score above the
//! case and b at least as high. The credit is full for small a and b and zero for large ones, so
//! only the cases between need visiting.

use std::ops::Range;
use std::sync::Arc;

use super::pooled::Pooled;
use crate::kernels::numeric::simd::{greater, lesser};
use crate::kernels::shared::grid::{GridData, GridPlan};
use crate::kernels::shared::l_statistic::{CoefficientTable, LStatistic, Tally};
use crate::kernels::shared::smooth_step::{Scale, SmoothStep, require_row_beyond};
use crate::kernels::statistic::prelude::*;

/// The sensitivity at each false positive rate, given with its bandwidth.
#[derive(Clone)]
pub struct Roc {
    pub points: Vec<(f64, Option<f64>)>,
    pub scale: Scale,
}

/// The area under the empirical ROC polygon between two false positive rates.
#[derive(Clone, Copy)]
pub struct PartialAuc {
    pub low: f64,
    pub high: f64,
    pub normalize: bool,
}

impl Statistic for Roc {
    fn tags(&self) -> Tags {
        Tags { minimum_rows: 2, ..Tags::DEFAULT }
    }

    fn prepare<'a>(&self, data: Data<'a>, design: &Design) -> Result<Box<dyn Fitted + 'a>> {
        let controls = design.sizes[1];
        let step = |&(fpr, bandwidth): &_| SmoothStep::new(fpr, bandwidth, self.scale, controls);
        let steps = self.points.iter().map(step);
        let point = |step: SmoothStep| {
            require_row_beyond("fpr", step.at, controls, "controls").map(|()| LStatistic::new(step))
        };
        let frozen = Self {
            points: steps.clone().map(|step| (step.at, Some(step.bandwidth))).collect(),
            ..*self
        };
        GridPlan {
            data: Ranks::<LStatistic>::new(data)?,
            points: steps.clone().map(point).collect(),
            bandwidths: steps.map(|step| step.bandwidth).collect(),
            frozen: Box::new(move || Box::new(frozen.clone())),
        }
        .fit(design)
    }
}

impl Statistic for PartialAuc {
    fn tags(&self) -> Tags {
        Tags { minimum_rows: 2, ..Tags::DEFAULT }
    }

    fn prepare<'a>(&self, data: Data<'a>, design: &Design) -> Result<Box<dyn Fitted + 'a>> {
        let area = *self;
        GridPlan {
            data: Ranks::<Self>::new(data)?,
            points: vec![Ok(area)],
            bandwidths: Vec::new(),
            frozen: Box::new(move || Box::new(area)),
        }
        .fit(design)
    }
}

/// f(a, b, n) for every n.
trait Credits: Send + Sync + 'static {
    type Credit: Credit;
    fn among(&self, controls: usize) -> Result<Self::Credit>;
}

/// f(a, b, n) for one n.
trait Credit {
    /// The credit is full where b is below this range, and zero where a is beyond it.
    fn support(&self) -> Range<usize>;
    fn full(&self) -> f64;
    fn of(&self, above: usize, at_least: usize) -> f64;
}

impl Credits for LStatistic {
    type Credit = Arc<CoefficientTable>;

    fn among(&self, controls: usize) -> Result<Arc<CoefficientTable>> {
        self.table(controls)
    }
}

/// The mean over all ways to break the ties.
impl Credit for Arc<CoefficientTable> {
    fn support(&self) -> Range<usize> {
        self.support.clone()
    }

    fn full(&self) -> f64 {
        1.0
    }

    #[inline(always)]
    fn of(&self, above: usize, at_least: usize) -> f64 {
        self.mean(above, at_least)
    }
}

/// The range in numbers of controls, and the credit for one of them.
#[derive(Clone, Copy)]
struct Area {
    low: f64,
    high: f64,
    unit: f64,
}

impl Credits for PartialAuc {
    type Credit = Area;

    fn among(&self, controls: usize) -> Result<Area> {
        let (n, whole) = (controls as f64, if self.normalize { self.high - self.low } else { 1.0 });
        Ok(Area { low: self.low * n, high: self.high * n, unit: 1.0 / (n * whole) })
    }
}

impl Credit for Area {
    fn support(&self) -> Range<usize> {
        self.low as usize..self.high as usize + 1
    }

    fn full(&self) -> f64 {
        (self.high - self.low) * self.unit
    }

    #[inline(always)]
    fn of(&self, above: usize, at_least: usize) -> f64 {
        let (Self { low, high, unit }, a, b) =
            (*self, f64::from(above as u32), f64::from(at_least as u32));
        if above == at_least {
            return (high - lesser(high, greater(low, a))) * unit;
        }
        let (start, end) = (low.clamp(a, b), high.clamp(a, b));
        ((start - a) * (high - low) + (end - start) * (high - (start + end) / 2.0)) / (b - a) * unit
    }
}

/// Each sample's rows in rising order, and for each case the controls below it and at most it.
struct Ranks<C> {
    cases: Buffer<u32>,
    controls: Buffer<u32>,
    spans: Buffer<[u32; 2]>,
    credits: std::marker::PhantomData<C>,
}

impl<C> Ranks<C> {
    fn new(data: Data) -> Result<Self> {
        let pooled = Pooled::<2>::new(data)?;
        let (count, total) = (pooled.starts[1], pooled.row_count());
        // To avoid a branch, each row goes to both lists and one advances: hence the spare slots.
        let (mut cases, mut controls) =
            (Buffer::stale(count + 1), Buffer::stale(total - count + 1));
        let (mut spans, mut next_case, mut next_control) = (Buffer::stale(count + 1), 0, 0);
        pooled.for_each_score(inline!(|rows| {
            let (first_case, below) = (next_case, next_control as u32);
            for &row in rows {
                (cases[next_case], controls[next_control]) = (row, row.wrapping_sub(count as u32));
                let is_control = pooled.sample_of(row as usize);
                (next_case, next_control) = (next_case + 1 - is_control, next_control + is_control);
            }
            let written = if rows.len() == 1 { first_case + 1 } else { next_case };
            spans[first_case..written].fill([below, next_control as u32]);
        }));
        cases.pop();
        controls.pop();
        spans.pop();
        Ok(Self { cases, controls, spans, credits: std::marker::PhantomData })
    }

    /// The cases whose (a, b) meets `support`, given how many controls are at or beyond each place.
    fn cases_within(&self, support: Range<usize>, beyond: impl Fn(u32) -> usize) -> Range<usize> {
        let first = self.spans.partition_point(|&[_, at_most]| beyond(at_most) >= support.end);
        first..self.spans.partition_point(|&[below, _]| beyond(below) >= support.start).max(first)
    }
}

impl<C: Credits> GridData for Ranks<C> {
    type Point = C;
    type Tally = Option<(Tally, Tally)>;
    const DEGENERACY: &str =
        "because the samples are perfectly separated or all tied in this range";

    fn tally(&self, rows: Rows) -> Result<Self::Tally> {
        let counts = rows.unweighted()?;
        let cases = Tally::new(&self.cases, counts, 0);
        Ok(cases.zip(Tally::new(&self.controls, counts, self.cases.len())))
    }

    fn value(&self, credits: &C, tally: &Self::Tally) -> Result<f64> {
        fn mean<C: Credits>(
            ranks: &Ranks<C>,
            credits: &C,
            cases: impl Fn(usize) -> usize,
            controls: impl Fn(usize) -> usize,
        ) -> Result<f64> {
            let (m, n) = (cases(ranks.cases.len()), controls(ranks.controls.len()));
            if m == 0 || n == 0 {
                return refuse(Status::TooFewRows, "no row remains in a sample");
            }
            let (credit, beyond) = (credits.among(n)?, |place: u32| n - controls(place as usize));
            let within = ranks.cases_within(credit.support(), beyond);
            let credited = ranks.spans[within.clone()].iter().zip(within.clone()).map(
                |(&[below, at_most], case)| {
                    f64::from((cases(case + 1) - cases(case)) as u32)
                        * credit.of(beyond(at_most), beyond(below))
                },
            );
            Ok((credited.sum::<f64>() + (m - cases(within.end)) as f64 * credit.full()) / m as f64)
        }
        match tally {
            None => mean(self, credits, |place| place, |place| place),
            Some((cases, controls)) => {
                mean(self, credits, |place| cases.before(place), |place| controls.before(place))
            }
        }
    }

    fn windows(&self, credits: &C, pv_scale: f64, estimate: f64) -> Result<Vec<Window<'_>>> {
        let (m, n) = (self.cases.len(), self.controls.len());
        let (all, fewer) = (credits.among(n)?, credits.among(n - 1)?);
        let support = all.support().start.min(fewer.support().start)
            ..all.support().end.max(fewer.support().end + 1);
        let within = self.cases_within(support, |place| n - place as usize);
        let spans = &self.spans[within.clone()];
        let first = spans.first().map_or(0, |span| span[0] as usize);
        let end = spans.last().map_or(0, |span| span[1] as usize);

        // The change from deleting a control, as increments from each control to the next.
        let (mut lowest, mut rises) = (0.0, vec![0.0; end - first + 1]);
        let (case_scale, control_scale) = (pv_scale / (m - 1) as f64, pv_scale / m as f64);
        let case = |&[below, at_most]: &[u32; 2]| {
            let (below, at_most) = (below as usize, at_most as usize);
            let (a, b) = (n - at_most, n - below);
            let credit = all.of(a, b);
            let if_lower = if below > 0 { credit - fewer.of(a, b) } else { 0.0 };
            let if_higher = if a > 0 { credit - fewer.of(a - 1, b - 1) } else { 0.0 };
            lowest += if_lower;
            if a < b {
                let if_tied = credit - fewer.of(a, b - 1);
                rises[below - first] += if_tied - if_lower;
                rises[at_most - first] += if_higher - if_tied;
            } else {
                rises[below - first] += if_higher - if_lower;
            }
            case_scale * (credit - estimate)
        };
        let of_cases = spans.iter().map(case).collect();
        let mut change = lowest;
        for rise in &mut rises {
            change += *rise;
            *rise = control_scale * change;
        }
        rises.pop();
        Ok(vec![
            Window {
                order: &self.cases,
                start: within.start,
                before: -case_scale * estimate,
                values: of_cases,
                after: case_scale * (all.full() - estimate),
            },
            Window {
                order: &self.controls,
                start: first,
                before: control_scale * lowest,
                values: rises,
                after: control_scale * change,
            },
        ])
    }

    fn tolerance(design: &Design) -> Tolerance {
        Tolerance::direct((design.row_count() as f64).sqrt())
    }
}
