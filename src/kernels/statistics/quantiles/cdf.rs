//! The mean of K((at - x) / h), whose pseudo-values are those terms.

use std::sync::Arc;

use super::steps::Steps;
use super::{quantile, sort_varying};
use crate::kernels::design::FullSample;
use crate::kernels::numeric::linalg::dot;
use crate::kernels::numeric::prefix_sums;
use crate::kernels::shared::grid::{GridData, GridPlan};
use crate::kernels::shared::means;
use crate::kernels::shared::smoothing::Kernel;
use crate::kernels::statistic::prelude::*;

#[derive(Clone)]
pub struct SmoothCdf {
    pub at: Vec<f64>,
    /// One for each point.
    pub bandwidths: Option<Vec<f64>>,
    pub kernel: Kernel,
}

impl Statistic for SmoothCdf {
    fn tags(&self) -> Tags {
        Tags { takes_weights: true, ..Tags::DEFAULT }
    }

    fn prepare<'a>(&self, data: Data<'a>, design: &Design) -> Result<Box<dyn Fitted + 'a>> {
        let [values] = arguments(data);
        let sorted = sort_varying(&values)?;
        let bandwidths =
            self.bandwidths.clone().unwrap_or_else(|| match design.is_missing.as_slice() {
                [] => self.default_bandwidths(&sorted.values),
                is_missing => {
                    let pairs = sorted.values.iter().zip(&sorted.rows);
                    let observed = pairs.filter(|&(_, &row)| !is_missing[row as usize]);
                    self.default_bandwidths(&observed.map(|(&value, _)| value).collect::<Vec<_>>())
                }
            });
        let (prepared_on, full) = (design.full_sample(), Masses::of(&sorted, design.all_rows()));
        let frozen = Self { bandwidths: Some(bandwidths.clone()), ..self.clone() };
        let points = self.at.iter().zip(&bandwidths);
        GridPlan {
            data: Sample { sorted, kernel: self.kernel, prepared_on, full },
            points: points.map(|(&at, &bandwidth)| Ok(Point { at, bandwidth })).collect(),
            bandwidths,
            frozen: Box::new(move || Box::new(frozen.clone())),
        }
        .fit(design)
    }
}

impl SmoothCdf {
    fn default_bandwidths(&self, sorted: &[f64]) -> Vec<f64> {
        let Summary { count, m2, scale, .. } =
            Summary::of(sorted.into()).expect("the values are finite");
        let deviation = (m2 * count / (count - 1.0)).sqrt() / scale;
        let quartiles = (quantile(sorted, 0.75) - quantile(sorted, 0.25)) / 1.349;
        let spread = if quartiles > 0.0 { deviation.min(quartiles) } else { deviation };
        let widest = 0.5 * spread / count.cbrt() / self.kernel.standard_deviation();
        // A window that holds at most two standard errors of probability on each side cannot bias
        // the estimate by much, even at an atom or at the edge of the support.
        let narrowed = |&at: &f64| {
            let share = sorted.partition_point(|&value| value <= at) as f64 / count;
            let reach = 2.0 * (share * (1.0 - share) / count).sqrt();
            let [low, high] = [share - reach, share + reach].map(|q| quantile(sorted, q));
            widest.min(at - low).min(high - at).max(0.0)
        };
        self.at.iter().map(narrowed).collect()
    }
}

struct Point {
    at: f64,
    bandwidth: f64,
}

struct Sample {
    sorted: Sorted,
    kernel: Kernel,
    prepared_on: FullSample,
    full: Option<Arc<Masses>>,
}

/// In sorted order: each row's mass, and the total mass before each place.
struct Masses {
    each: Vec<f64>,
    before: Vec<f64>,
}

impl Masses {
    fn of(sorted: &Sorted, rows: Rows) -> Option<Arc<Self>> {
        (!matches!(rows, Rows::All)).then(|| {
            let each: Vec<f64> = sorted.rows.iter().map(|&row| rows.mass(row as usize)).collect();
            Arc::new(Self { before: prefix_sums(&each), each })
        })
    }
}

impl Sample {
    fn steps(&self, &Point { at, bandwidth }: &Point) -> Steps {
        if bandwidth == 0.0 {
            return Steps {
                first: self.sorted.values.partition_point(|&value| value <= at),
                values: Vec::new(),
            };
        }
        Steps::smooth(&self.sorted.values, self.kernel, at, 0.0, bandwidth)
    }
}

impl GridData for Sample {
    type Point = Point;
    type Tally = Option<Arc<Masses>>;
    const DEGENERACY: &str = "because `at` lies outside the data";

    fn tally(&self, rows: Rows) -> Result<Self::Tally> {
        Ok(if rows.is(self.prepared_on) {
            self.full.clone()
        } else {
            Masses::of(&self.sorted, rows)
        })
    }

    fn value(&self, point: &Point, masses: &Self::Tally) -> Result<f64> {
        let (steps, count) = (self.steps(point), self.sorted.values.len());
        let Some(masses) = masses else { return Ok(steps.sum() / count as f64) };
        if masses.before[count] == 0.0 {
            return refuse(Status::TooFewRows, "no row with a positive weight remains");
        }
        let inside = dot(&steps.values, &masses.each[steps.first..]);
        Ok(((masses.before[steps.first] + inside) / masses.before[count]).min(1.0))
    }

    fn windows(&self, point: &Point, _: f64, estimate: f64) -> Result<Vec<Window<'_>>> {
        Ok(vec![self.steps(point).into_window(&self.sorted.rows, estimate)])
    }

    fn tolerance(_: &Design) -> Tolerance {
        Tolerance::direct(1.0)
    }

    fn deletions(
        &self,
        point: &Point,
        design: &Design,
        _: f64,
        out: &mut [f64],
    ) -> Option<Result<()>> {
        let terms = self.steps(point).into_window(&self.sorted.rows, 0.0).in_row_order();
        Some(means::deletions_of_mean(&terms, design, out).map(drop))
    }
}
