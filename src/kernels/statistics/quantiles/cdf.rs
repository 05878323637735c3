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
    pub bandwidth: Option<f64>,
    pub kernel: Kernel,
}

impl Statistic for SmoothCdf {
    fn tags(&self) -> Tags {
        Tags { takes_weights: true, ..Tags::DEFAULT }
    }

    fn prepare<'a>(&self, data: Data<'a>, design: &Design) -> Result<Box<dyn Fitted + 'a>> {
        let [values] = arguments(data);
        let sorted = sort_varying(&values)?;
        let bandwidth = self.bandwidth.unwrap_or_else(|| match design.is_missing.as_slice() {
            [] => self.default_bandwidth(&sorted.values),
            is_missing => {
                let pairs = sorted.values.iter().zip(&sorted.rows);
                let observed = pairs.filter(|&(_, &row)| !is_missing[row as usize]);
                self.default_bandwidth(&observed.map(|(&value, _)| value).collect::<Vec<_>>())
            }
        });
        let (prepared_on, full) = (design.full_sample(), Masses::of(&sorted, design.all_rows()));
        let frozen = Self { bandwidth: Some(bandwidth), ..self.clone() };
        GridPlan {
            data: Sample { sorted, kernel: self.kernel, bandwidth, prepared_on, full },
            points: self.at.iter().copied().map(Ok).collect(),
            notes: Vec::new(),
            bandwidths: vec![bandwidth; self.at.len()],
            frozen: Box::new(move || Box::new(frozen.clone())),
        }
        .fit(design)
    }
}

impl SmoothCdf {
    fn default_bandwidth(&self, sorted: &[f64]) -> f64 {
        let Summary { count, m2, scale, .. } =
            Summary::of(sorted.into()).expect("the values are finite");
        let deviation = (m2 * count / (count - 1.0)).sqrt() / scale;
        let quartiles = (quantile(sorted, 0.75) - quantile(sorted, 0.25)) / 1.349;
        let spread = if quartiles > 0.0 { deviation.min(quartiles) } else { deviation };
        0.5 * spread / count.cbrt() / self.kernel.standard_deviation()
    }
}

struct Sample {
    sorted: Sorted,
    kernel: Kernel,
    bandwidth: f64,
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
    fn steps(&self, at: f64) -> Steps {
        if self.bandwidth == 0.0 {
            return Steps {
                first: self.sorted.values.partition_point(|&value| value <= at),
                values: Vec::new(),
            };
        }
        Steps::smooth(&self.sorted.values, self.kernel, at, 0.0, self.bandwidth)
    }
}

impl GridData for Sample {
    type Point = f64;
    type Tally = Option<Arc<Masses>>;
    const DEGENERACY: &str = "because `at` lies outside the data";

    fn tally(&self, rows: Rows) -> Result<Self::Tally> {
        Ok(if rows.is(self.prepared_on) {
            self.full.clone()
        } else {
            Masses::of(&self.sorted, rows)
        })
    }

    fn value(&self, &at: &f64, masses: &Self::Tally) -> Result<f64> {
        let (steps, count) = (self.steps(at), self.sorted.values.len());
        let Some(masses) = masses else { return Ok(steps.sum() / count as f64) };
        if masses.before[count] == 0.0 {
            return refuse(Status::TooFewRows, "no row with a positive weight remains");
        }
        let inside = dot(&steps.values, &masses.each[steps.first..]);
        Ok(((masses.before[steps.first] + inside) / masses.before[count]).min(1.0))
    }

    fn windows(&self, &at: &f64, _: f64, estimate: f64) -> Result<Vec<Window<'_>>> {
        Ok(vec![self.steps(at).into_window(&self.sorted.rows, estimate)])
    }

    fn tolerance(_: &Design) -> Tolerance {
        Tolerance::direct(1.0)
    }

    fn deletions(&self, &at: &f64, design: &Design, _: f64, out: &mut [f64]) -> Option<Result<()>> {
        let terms = self.steps(at).into_window(&self.sorted.rows, 0.0).in_row_order();
        Some(means::deletions_of_mean(&terms, design, out).map(drop))
    }
}
