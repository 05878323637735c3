//! The smooth step W(p), from 1 down to 0 around a probability, that quantiles and ROC curves share.

use std::ops::Range;

use super::l_statistic::LCoefficients;
use super::smoothing::biweight;
use crate::kernels::error::{Result, Status, refuse};

#[derive(Clone, Copy, PartialEq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Scale {
    /// The window cannot leave (0, 1), so it needs no correction at the ends.
    Logit,
    Linear,
}

#[derive(Clone, Copy)]
pub struct SmoothStep {
    pub at: f64,
    pub bandwidth: f64,
    pub scale: Scale,
}

impl SmoothStep {
    /// Uses the default bandwidth for this many rows unless one is given.
    pub fn new(at: f64, bandwidth: Option<f64>, scale: Scale, rows: usize) -> Self {
        let (n, spread) = (rows as f64, at * (1.0 - at));
        let bandwidth = bandwidth.unwrap_or_else(|| match scale {
            Scale::Logit => 3.0 / (n * spread).cbrt(),
            Scale::Linear => (3.0 * (spread * spread / n).cbrt()).min(at).min(1.0 - at),
        });
        Self { at, bandwidth, scale }
    }
}

impl LCoefficients for SmoothStep {
    fn total(&self) -> f64 {
        1.0
    }

    fn support(&self, m: usize) -> Range<usize> {
        let edge = |shift: f64| match self.scale {
            Scale::Logit => 1.0 / (1.0 + (1.0 - self.at) / self.at * (-shift).exp()),
            Scale::Linear => self.at + shift,
        };
        let first = ((edge(-self.bandwidth) * m as f64).ceil() as usize).clamp(1, m);
        first..((edge(self.bandwidth) * m as f64) as usize + 1).clamp(first, m)
    }

    fn fill(&self, m: usize, first: usize, out: &mut [f64]) -> Result<()> {
        let odds = self.at / (1.0 - self.at);
        for (j, weight) in (first..).zip(out) {
            let distance = match self.scale {
                Scale::Logit => (odds * (m - j) as f64 / j as f64).ln(),
                Scale::Linear => self.at - j as f64 / m as f64,
            };
            *weight = biweight(distance / self.bandwidth);
        }
        Ok(())
    }
}

/// How many of `rows` are expected on the thinner side of a probability, such as 5 for 0.9 of 50.
fn rows_beyond(at: f64, rows: usize) -> f64 {
    rows as f64 * at.min(1.0 - at) * (1.0 + 1e-9)
}

/// Refuses a probability beyond which less than one row is expected.
pub fn require_row_beyond(name: &str, at: f64, rows: usize, of: &str) -> Result<()> {
    if rows_beyond(at, rows) >= 1.0 {
        return Ok(());
    }
    let needed = rows_beyond(at, 1).recip().ceil();
    let message =
        format!("too few {of} for {name}={at}: it needs at least {needed}, and there are {rows}");
    refuse(Status::TooFewRows, message)
}
