//! Distortion risk measures: the integral over the losses of g(the share of rows above).

use std::sync::{Arc, OnceLock};

use crate::kernels::numeric::{chebyshev, linalg, normal};
use crate::kernels::shared::l_statistic::{LCoefficients, LStatistic};
use crate::kernels::shared::l_statistic_fit::LStatisticFit;
use crate::kernels::statistic::prelude::*;

pub enum Distortion {
    /// s^r.
    ProportionalHazards { r: f64 },
    /// s^r - s.
    RightTail { r: f64 },
    /// Phi(Phi^-1(s) + shift).
    Wang { shift: f64 },
    /// The user's function at 0, 1 / m, ..., 1, for every size m that will be needed.
    Tabulated(Vec<Buffer<f64>>),
    /// The same when the sizes are not known beforehand. `at_one` is learnt from the first call.
    User { function: Arc<dyn UserFunction>, at_one: OnceLock<f64> },
}

impl LCoefficients for Distortion {
    fn total(&self) -> f64 {
        match self {
            Self::ProportionalHazards { .. } | Self::Wang { .. } => 1.0,
            Self::RightTail { .. } => 0.0,
            Self::Tabulated(tables) => tables[0][tables[0].len() - 1],
            Self::User { at_one, .. } => *at_one.get().expect("a table is filled first"),
        }
    }

    fn fill(&self, m: usize, first: usize, out: &mut [f64]) -> Result<()> {
        let above = |j: f64| (m as f64 - j) / m as f64;
        match self {
            Self::ProportionalHazards { r } => {
                chebyshev::tabulate(|j| above(j).powf(*r), m, first, out)
            }
            Self::RightTail { r } => {
                // This form keeps its digits when r is near 1.
                let excess = |s: f64| s * ((r - 1.0) * s.ln()).exp_m1();
                chebyshev::tabulate(|j| excess(above(j)), m, first, out);
            }
            Self::Wang { shift } => {
                let score = |j: f64| match above(j) {
                    s if s <= 0.5 => normal::quantile(s),
                    _ => -normal::quantile(j / m as f64),
                };
                chebyshev::tabulate(|j| normal::cdf(score(j) + shift), m, first, out);
            }
            Self::Tabulated(tables) => {
                let table = tables.iter().find(|table| table.len() == m + 1);
                copy_falling(table.expect("the design gives no other size"), first, out);
            }
            Self::User { function, at_one } => {
                let table = tabulate(function.as_ref(), m)?;
                at_one.get_or_init(|| table[m]);
                copy_falling(&table, first, out);
            }
        }
        Ok(())
    }

    fn fills_at_once(&self) -> bool {
        matches!(self, Self::User { .. })
    }
}

/// The user's distortion of 0, 1 / m, ..., 1.
pub fn tabulate(function: &dyn UserFunction, m: usize) -> Result<Vec<f64>> {
    let shares: Buffer<f64> = (0..m + 1).map(|rows| rows as f64 / m as f64).collect();
    function.call(&[as_view(&shares, m + 1)]).map(linalg::into_entries)
}

fn copy_falling(table: &[f64], first: usize, out: &mut [f64]) {
    let values = table[..table.len() - first].iter().rev();
    out.iter_mut().zip(values).for_each(|(out, value)| *out = *value);
}

pub struct DistortionRisk {
    statistics: Arc<[LStatistic]>,
    calls_python: bool,
}

impl DistortionRisk {
    pub fn new(distortion: Distortion) -> Self {
        let calls_python = distortion.fills_at_once();
        Self { statistics: [LStatistic::new(distortion)].into(), calls_python }
    }
}

impl Statistic for DistortionRisk {
    fn tags(&self) -> Tags {
        Tags { calls_python: self.calls_python, ..Tags::DEFAULT }
    }

    fn prepare<'a>(&self, data: Data<'a>, _: &Design) -> Result<Box<dyn Fitted + 'a>> {
        Ok(Box::new(LStatisticFit::new(&data[0].values, &self.statistics)?))
    }
}
