//! The variance of the errors of a linear model.

use super::least_squares::LeastSquares;
use super::model::{Sample, Target};
use super::update::Update;
use crate::kernels::statistic::prelude::*;

pub struct ErrorVariance {
    fit: LeastSquares,
    /// Rows minus coefficients.
    df: f64,
    /// The variance of the scaled residuals.
    variance: f64,
}

impl ErrorVariance {
    fn unscaled(&self, square: f64) -> f64 {
        square / self.fit.scale / self.fit.scale
    }
}

impl Target for ErrorVariance {
    const TAKES_WEIGHTS: bool = false;

    fn new(sample: &Sample, rows: Rows) -> Result<Self> {
        rows.unweighted()?;
        let fit = sample.fit(rows)?;
        let count = fit.masses.as_ref().map_or(fit.rows as f64, |counts| counts.iter().sum());
        let df = count - fit.width as f64;
        if df < 1.0 {
            return refuse(Status::TooFewRows, "too few rows: there are no more than coefficients");
        }
        Ok(Self { variance: fit.rss / df, fit, df })
    }

    fn fit(&self) -> &LeastSquares {
        &self.fit
    }

    fn write(&self, out: &mut [f64]) {
        out[0] = self.unscaled(self.variance);
    }

    fn check(&self) -> Result<()> {
        if self.variance > 0.0 {
            return Ok(());
        }
        refuse(Status::NoVariation, "the fit is exact, so there is no residual variation")
    }

    fn terms(&self) -> Vec<f64> {
        vec![1.0; self.fit.rows]
    }

    fn write_change(&self, update: &Update, sums: &[f64], factor: f64, out: &mut [f64]) -> bool {
        let df = self.df + sums[0];
        out[0] = self.unscaled(factor * (update.rss_change - self.variance * sums[0]) / df);
        df >= 1.0
    }

    fn delete_rows(&self, design: &Design, press_residuals: &[f64], out: &mut [f64]) -> Result<()> {
        let (factor, variance) = (design.pseudo_value_scale() / (self.df - 1.0), self.variance);
        let unit = 1.0 / self.fit.scale;
        simd::fill(
            out,
            [self.fit.residuals(), press_residuals],
            inline!(move |[residual, press]| factor * (residual * press - variance) * unit * unit),
        );
        Ok(())
    }

    fn tolerance(&self, _design: &Design, _deletions: &mut [f64]) -> Tolerance {
        // Capped, so that residuals barely above their rounding error do not all count as equal.
        let relative = (self.fit.rounding / self.fit.rss.sqrt()).min(1e-3);
        Tolerance { relative, absolute: 0.0 }
    }
}
